"""The value of a zero-sum matrix game, and a best mix for each side, by the simplex method."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from oddsmith.limits import check_bits, tick
from oddsmith.maths.tail import Number


class Equilibrium(NamedTuple):
    """Each mix is whole weights with no common factor."""

    value: Fraction
    rows: list[int]
    columns: list[int]


def equilibrium(matrix: Sequence[Sequence[Number]]) -> Equilibrium:
    """The rows want the most. To add to all entries, or to scale them up, changes no mix."""
    floors, ceilings = list(map(min, matrix)), list(map(max, zip(*matrix, strict=True)))
    if (value := max(floors)) == min(ceilings):
        pure = [
            _only(floors.index(value), len(floors)),
            _only(ceilings.index(value), len(ceilings)),
        ]
        return Equilibrium(Fraction(value), *pure)
    least = min(floors)
    scale = lcm(*[(entry - least).denominator for row in matrix for entry in row])
    whole = [[int((entry - least) * scale) for entry in row] for row in matrix]
    unit = gcd(*[entry for row in whole for entry in row])
    positive, rows, columns = _solved([[entry // unit + 1 for entry in row] for row in whole])
    return Equilibrium((positive - 1) * unit / scale + least, _reduced(rows), _reduced(columns))


def _only(place: int, size: int) -> list[int]:
    return [int(other == place) for other in range(size)]


def _reduced(weights: list[int]) -> list[int]:
    common = gcd(*weights)
    return [weight // common for weight in weights]


def _solved(matrix: list[list[int]]) -> Equilibrium:
    """Maximizes the sum of y where matrix * y <= 1. The rows' mix is the dual's solution.

    The tableau is whole numbers over the last pivot. Bland's rule keeps it from cycling.
    """
    width, height = len(matrix[0]), len(matrix)
    tableau = [[*row, 1] for row in matrix] + [[-1] * width + [0]]
    free, basic, divisor = list(range(width)), list(range(width, width + height)), 1
    while gaining := [column for column in range(width) if tableau[-1][column] < 0]:
        column = min(gaining, key=free.__getitem__)
        _, _, row = min(
            (Fraction(line[-1], line[column]), basic[place], place)
            for place, line in enumerate(tableau[:-1])
            if line[column] > 0
        )
        chosen, pivot = tableau[row], tableau[row][column]
        check_bits(pivot.bit_length() // min(width, height))
        for place, line in enumerate(tableau):
            tick()
            if place != row:
                factor = line[column]
                line[:] = [
                    (a * pivot - factor * b) // divisor for a, b in zip(line, chosen, strict=True)
                ]
                line[column] = -factor
        chosen[column], divisor = divisor, pivot
        free[column], basic[row] = basic[row], free[column]
    amounts = {variable: line[-1] for variable, line in zip(basic, tableau, strict=False)}
    prices = dict(zip(free, tableau[-1], strict=False))
    rows = [prices.get(width + row, 0) for row in range(height)]
    columns = [amounts.get(column, 0) for column in range(width)]
    return Equilibrium(Fraction(divisor, tableau[-1][-1]), rows, columns)
