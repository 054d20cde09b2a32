"""Turns a leaf into a Python expression that looks it up."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import count
from typing import NamedTuple, TypeAlias

from oddsmith.core import operations as ops
from oddsmith.core.analysis import facts, is_quick, is_random, reads
from oddsmith.core.ir import (
    Branch,
    Defer,
    Each,
    Frame,
    Node,
    Operand,
    Read,
    Variable,
    in_sequence,
)
from oddsmith.core.trees import operands
from oddsmith.errors import speculating
from oddsmith.exact.leaves import Lets, with_keys
from oddsmith.exact.sites import Expression, Gathering, Lookup, Register, Yields, listed
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Number
from oddsmith.model.values import Truth

_TALLEST = 20
"""Python's parser and compiler recurse, so a taller expression is one table."""
_TESTS = *ops.COMPARISONS.values(), ops.NOT, ops.WITHIN, ops.CONTAINS


class Known(NamedTuple):
    """A value that is the same at every node. A strategy may still want a register to show it."""

    value: Operand
    register: Register | None = None


Environment: TypeAlias = "dict[Variable, Register | Known | Variable]"
"""Where each variable's value is. One that is missing, or maps to another, is outside the graph."""


def varying(node: Node, environment: Environment) -> dict[Variable, Register]:
    """The registers that the node reads."""
    found = {}
    for variable in in_sequence(reads(node)):
        place = environment.get(variable)
        place = place.register if isinstance(place, Known) else place
        if isinstance(place, Register):
            found[variable] = place
    return found


class Expressions:
    def __init__(self, work_out: Callable[[Node, Frame], Operand]) -> None:
        self._work_out = work_out
        self.serials: Iterator[int] = count()
        self.tables: list[Lookup | Gathering] = []
        self.functions: dict[str, str] = {}
        """The source of each comprehension, by the name of the table that remembers it."""

    def register(self, name: str = "") -> Register:
        return Register(next(self.serials), name)

    def known(self, node: Node, environment: Environment) -> Known | None:
        """The node's value, if it can be had now. An error is left for when it is reached."""
        places = {variable: environment.get(variable) for variable in reads(node)}
        frame = {v: place.value for v, place in places.items() if isinstance(place, Known)}
        if len(frame) < len(places) or is_random(node):
            return None
        if not isinstance(node, Defer) and not is_quick(node):
            return None
        with speculating(), suppress(Undecided):
            return Known(self._work_out(node, frame))
        return None

    def number(self, node: Node, environment: Environment) -> Number | None:
        value = known.value if (known := self.known(node, environment)) else None
        if isinstance(value, Truth):
            return int(value)
        return value if isinstance(value, int | Fraction) else None

    def of(self, node: Node, environment: Environment, yields: Yields = Yields.VALUE) -> Expression:
        registers = varying(node, environment)
        if isinstance(node, Read) and registers and yields is Yields.VALUE:
            return Expression.of(registers[node.variable])
        lets: Lets = []
        is_small = facts(node).height <= _TALLEST
        if is_small and len(registers) > 1 and not is_random(node):
            if isinstance(node, Branch) and len(node.parts) == 3:
                place = self.of(node.parts[0], environment, Yields.PLACE)
                no, yes = [self.of(way, environment, yields) for way in node.parts[1:]]
                text = f"({yes.text} if {place.text} else {no.text})"
                return Expression.around(text, [place, no, yes])
            if isinstance(node, Each) and yields is Yields.VALUE:
                return self._comprehension(node, environment)
        if is_small and (len(registers) > 1 or is_random(node)):
            node = with_keys(node, registers.keys(), lets)
        keys = {pattern.variables[0]: self.of(part, environment) for pattern, part in lets}
        keys |= {v: Expression.of(register) for v, register in varying(node, environment).items()}
        return self._lookup(node, keys, environment, yields)

    def _lookup(
        self, node: Node, keys: dict[Variable, Expression], environment: Environment, yields: Yields
    ) -> Expression:
        name = f"t{next(self.serials)}"
        places = {v: environment.get(v, v) for v in reads(node) if v not in keys}
        known = {v: place.value for v, place in places.items() if isinstance(place, Known)}
        outer = {v: place for v, place in places.items() if isinstance(place, Variable)}
        self.tables.append(Lookup(name, node, tuple(keys), known, outer, yields))
        parts = list(keys.values())
        found = Expression.around(_subscript(name, parts), parts)
        if len(parts) == 1 and (register := parts[0].register) and not is_random(node):
            inner = (operands(node, ops.SETTLE, ops.TOTAL_EARLY) or [node])[0]
            if (yields is Yields.PLACE or operands(inner, *_TESTS)) and is_quick(node):
                return found._replace(opaque=frozenset(), tests=((register, name),))
        return found

    def _comprehension(self, node: Each, environment: Environment) -> Expression:
        own = {variable: self.register() for variable in node.pattern.variables}
        items, inside = self.of(node.parts[0], environment), environment | own
        test, body = self.of(node.parts[1], inside, Yields.PLACE), self.of(node.parts[2], inside)
        source = f"items[{items.text}]"
        if node.pattern.unpacks:
            loop = f"for {listed(own.values())} in map(items.__getitem__, {source})"
        else:
            loop = f"for {own[node.pattern.variables[0]]} in {source}"
        gathered, table = f"t{next(self.serials)}", f"t{next(self.serials)}"
        operation = ops.JOIN_LISTS if node.flattens else ops.LIST
        if not node.ordered:
            operation = ops.POOL_OF_LISTS if node.flattens else ops.POOL_OF
        self.tables.append(Gathering(gathered, operation, node.span))
        registers = sorted(set(varying(node, environment).values()))
        result = f"{gathered}[tuple([{body.text} {loop} if {test.text}])]"
        self.functions[table] = f"lambda {listed(registers)}: {result}"
        read = frozenset(registers)
        return Expression(f"{table}[({listed(registers)})]", read, read)


def _subscript(table: str, keys: Sequence[Expression]) -> str:
    if len(keys) == 1:
        return f"{table}[{keys[0].text}]"
    return f"{table}[({listed([key.text for key in keys])})]"
