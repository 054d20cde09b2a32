"""Guesses whether a loop has finitely many states, to decide how long to go on exploring them.

The *size* of a state is the largest number or length in it. A finite loop is held in by numbers
that it can see, such as the 100 in `until x >= 100`. So a loop whose states outgrow the product of
the two largest such numbers is taken to be endless. It is then walked step by step, to within the
tolerance, so a wrong guess cannot give a wrong probability.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction

from oddsmith.core.analysis import is_random, reads
from oddsmith.core.compiler import Compiler
from oddsmith.core.ir import Apply, Constant, Node, Recipe, Sum, walk
from oddsmith.core.operations import ARITHMETIC
from oddsmith.errors import speculating
from oddsmith.model.bags import Bag
from oddsmith.model.hand import Hand
from oddsmith.model.records import Record
from oddsmith.model.values import RecipeField, StatBlock


def size_of(value: object) -> int:
    """Returns the largest number or length anywhere in the value."""
    if isinstance(value, int):
        return abs(value)
    if type(value) is StatBlock:
        value = value.fields
    if type(value) is RecipeField:
        value = value.captured
    elif isinstance(value, Hand):
        value = value.faces
    elif type(value) is Bag:
        return max([value.size, *[abs(card) for card in value.counts if type(card) is int]])
    elif isinstance(value, Recipe):
        value = value.values
    elif type(value) is Record:
        value = tuple(value.values())
    if isinstance(value, tuple):
        return max([len(value), *[abs(v) if type(v) is int else size_of(v) for v in value]])
    return max(abs(value.numerator), value.denominator) if type(value) is Fraction else 0


def horizon(node: Node, values: Iterable[object], compiler: Compiler) -> int:
    """Returns the size beyond which the loop is taken to be endless. `values` are its inputs."""
    sizes = {2, *map(size_of, values)}
    for part in walk(node):
        computes = isinstance(part, Apply) and part.operation in ARITHMETIC.values()
        if (
            (computes or isinstance(part, (Constant, Sum)))
            and not reads(part)
            and not is_random(part)
        ):
            with speculating():
                sizes.add(size_of(compiler.compile(part)({})))
    *_, second, largest = [1, *sorted(sizes)]
    return (largest + 1) * (second + 1)
