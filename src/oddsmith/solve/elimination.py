"""Gaussian elimination on sparse linear equations, in exact fractions.

An equation gives one unknown as a weighted sum of others. The row `{2: 1/2, 7: 1/3}` under the
key 1 means x[1] = x[2] / 2 + x[7] / 3. A key that has no row of its own stands for a quantity
that is already known, so it is never eliminated.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from fractions import Fraction
from math import inf

from oddsmith.limits import tick
from oddsmith.maths.graphs import components
from oddsmith.maths.tail import Number, sized

Equation = dict[int, Number]
CONSTANT = -1
"""The key of an equation's constant term."""

_MOST_WORK = 3 * 10**11
"""Beyond this, `solve_linear` gives up so that its caller can use lower bounds instead.

The work is estimated as the number of unknowns times the square of the fractions' length in bits.
"""


class TooLarge(Exception):
    """A system would take too long to solve in exact fractions."""


class Divergent(Exception):
    """An unknown depends on itself with a weight of 1 or more, so it has no finite solution."""


def eliminate(
    rows: dict[int, Equation], order: Iterable[int], wanted: Container[int], most_work: float = inf
) -> None:
    """Eliminates the unknowns in the given order, changing the rows in place.

    Afterwards the row of each `wanted` unknown has only known quantities in it. Any other row may
    still refer to unknowns that come later in the order.
    """
    users: dict[int, set[int]] = {unknown: set() for unknown in rows}
    for unknown, row in rows.items():
        for other in row.keys() & users.keys():
            users[other].add(unknown)
    finished: set[int] = set()
    for pivot in order:
        row = rows[pivot]
        if (leaving := Fraction(1 - row.pop(pivot, 0))) <= 0:
            raise Divergent
        if len(rows) * leaving.denominator.bit_length() ** 2 > most_work:
            raise TooLarge
        if leaving != 1:
            row = rows[pivot] = {other: sized(share / leaving) for other, share in row.items()}
        if pivot not in wanted:
            finished.add(pivot)
        for user in users.pop(pivot) - finished - {pivot}:
            tick()
            target = rows[user]
            factor = sized(target.pop(pivot))
            for other, share in row.items():
                added = factor * share
                target[other] = target[other] + added if other in target else added
                if other in users:
                    users[other].add(user)


def solve_linear(
    given: Sequence[Mapping[int, Number]], constants: Sequence[Number], order: Iterable[int] = ()
) -> list[Number] | None:
    """Solves x[i] = constants[i] + sum(given[i][j] * x[j]). Returns None if that diverges."""
    order = list(order) or [member for members in components(given) for member in members]
    rows = {i: {**row, CONSTANT: constants[i]} for i, row in enumerate(given)}
    try:
        eliminate(rows, order, (), _MOST_WORK)
    except Divergent:
        return None
    values: dict[int, Number] = {CONSTANT: 1}
    for unknown in reversed(order):
        tick()
        values[unknown] = sized(sum([share * values[j] for j, share in rows[unknown].items()]))
    return [values[unknown] for unknown in range(len(given))]
