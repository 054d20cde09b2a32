"""Solves a zero-sum matrix game by the simplex method, for secret choices.

One side picks a row and the other a column, at the same time. For the matrix [[2, 0], [0, 1]], each
side should pick its first option once in three times, and the game is worth 2/3.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from oddsmith.limits import check_bits, tick
from oddsmith.maths.tail import Number


class Equilibrium(NamedTuple):
    """The value of a matrix game, and a best mix for each side as weights in lowest terms."""

    value: Fraction
    rows: list[int]
    columns: list[int]


def equilibrium(matrix: Sequence[Sequence[Number]]) -> Equilibrium:
    """Returns an equilibrium of the game in which the side that picks the row maximizes.

    A saddle point is tried first. Otherwise the entries are shifted and scaled to be positive
    integers, which changes neither side's mix.
    """
    floors, ceilings = list(map(min, matrix)), list(map(max, zip(*matrix, strict=True)))
    if (value := max(floors)) == min(ceilings):
        pure = [
            _pure_mix(floors.index(value), len(floors)),
            _pure_mix(ceilings.index(value), len(ceilings)),
        ]
        return Equilibrium(Fraction(value), *pure)
    least = min(floors)
    scale = lcm(*[(entry - least).denominator for row in matrix for entry in row])
    whole = [[int((entry - least) * scale) for entry in row] for row in matrix]
    unit = gcd(*[entry for row in whole for entry in row])
    positive, rows, columns = _simplex([[entry // unit + 1 for entry in row] for row in whole])
    return Equilibrium((positive - 1) * unit / scale + least, _reduced(rows), _reduced(columns))


def _pure_mix(index: int, size: int) -> list[int]:
    """Returns the mix that always takes the option at this index."""
    return [int(other == index) for other in range(size)]


def _reduced(weights: list[int]) -> list[int]:
    common = gcd(*weights)
    return [weight // common for weight in weights]


def _simplex(matrix: list[list[int]]) -> Equilibrium:
    """Solves a game with positive integer entries. The mixes are not reduced.

    It maximizes the sum of y subject to matrix * y <= 1. The columns' mix is y, and the rows' mix
    is the solution of the dual. The tableau holds integers, all over the previous pivot. Bland's
    rule keeps the method from cycling.
    """
    width, height = len(matrix[0]), len(matrix)
    tableau = [[*row, 1] for row in matrix] + [[-1] * width + [0]]
    free, basic, divisor = list(range(width)), list(range(width, width + height)), 1
    while gaining := [column for column in range(width) if tableau[-1][column] < 0]:
        column = min(gaining, key=free.__getitem__)
        _, _, row = min(
            (Fraction(line[-1], line[column]), basic[index], index)
            for index, line in enumerate(tableau[:-1])
            if line[column] > 0
        )
        chosen, pivot = tableau[row], tableau[row][column]
        check_bits(pivot.bit_length() // min(width, height))
        for index, line in enumerate(tableau):
            tick()
            if index != row:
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
