"""Sums of dice whose faces are tuples of numbers, such as (hits, misses).

Each tuple is encoded as the digits of one integer, so that `sums.py` can do the work. For three
dice with the faces (0, 0), (1, 0) and (0, 1), no item can exceed 3. So base 4 never carries, the
faces become 0, 1 and 4, and a total of 9 is decoded as (1, 2).
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from oddsmith.limits import reserve
from oddsmith.maths.odds import Odds
from oddsmith.maths.sums import common_denominator, sum_of_dice, whole_weights
from oddsmith.maths.tail import Number, sized

Vectors = Odds[tuple[Number, ...]]


def vector_sum(groups: Sequence[tuple[Vectors, int]]) -> Vectors:
    """Returns the odds of the item-by-item total. Each group is a die and how many are rolled."""
    if not all(die.weights for die, _ in groups):
        return Odds({}, 1)
    dice = [(list(zip(*die.weights, strict=True)), count) for die, count in groups]
    packed = [[0] * len(die.weights) for die, _ in groups]
    digits, place_value = [], 1
    for item in range(len(dice[0][0])):
        scale = common_denominator(value for columns, _ in dice for value in columns[item])
        base, lowest = 1, 0
        for (columns, count), codes in zip(dice, packed, strict=True):
            column = [int(value * scale) for value in columns[item]]
            low = min(column)
            codes[:] = [
                code + (v - low) * place_value for code, v in zip(codes, column, strict=True)
            ]
            base, lowest = base + count * (max(column) - low), lowest + count * low
        digits.append((place_value, base, lowest, scale))
        place_value *= base
    coded = [
        (Odds(dict(zip(codes, die.weights.values(), strict=True)), die.total), count)
        for codes, (die, count) in zip(packed, groups, strict=True)
    ]
    sums = sum_of_dice(coded)
    codes_summed = whole_weights(sums) or {}
    items: list[Sequence[Number]] = []
    for place_value, base, lowest, scale in digits:
        reserve(len(sums.weights), 64 * len(digits), (abs(lowest) + base + scale).bit_length())
        column = [code // place_value % base + lowest for code in codes_summed]
        items.append(column if scale == 1 else [sized(Fraction(v, scale)) for v in column])
    vectors = zip(*items, strict=True) if items else [()]
    return Odds(dict(zip(vectors, sums.weights.values(), strict=True)), sums.total)
