"""Counting formulas for sets, runs and duels of identical dice.

A fold could answer these questions too, but more slowly. `pools/formulas.py` uses them where it
can. Each function takes the weights of a die's faces, and returns the weight of each answer. For
example, `largest_set(2, [1] * 6)` is `{1: 30, 2: 6}`, since 6 of the 36 rolls of 2d6 are pairs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from operator import add

from oddsmith.limits import check_bytes, reserve, tick
from oddsmith.maths.polynomials import unpack
from oddsmith.maths.sums import power_bits, spread


def largest_set(dice: int, weights: Sequence[int]) -> dict[int, int]:
    """Returns the weight of each size of the largest set of matching dice."""
    reserve(dice, power_bits(sum(weights), dice))
    check_bytes(dice**3 // 16)
    choose = [[1]]
    for _ in range(dice):
        choose.append(list(map(add, [0, *choose[-1]], [*choose[-1], 0])))
    alike = Counter(weights)
    total = sum(weights)
    found, before = {}, 0
    for most in range(-(-dice // len(weights)), dice + 1):
        if 2 * most > dice:  # only one face can show this often
            found[most] = 0
            for weight, faces in alike.items():
                tick()
                others = (total - weight) ** (dice - most)
                found[most] += faces * choose[dice][most] * weight**most * others
        else:
            ways = _hands_with_at_most(most, dice, alike, choose)
            found[most], before = ways - before, ways
    return {size: ways for size, ways in found.items() if ways}


def _hands_with_at_most(most: int, dice: int, alike: Counter[int], choose: list[list[int]]) -> int:
    """Returns the weight of the rolls in which no face shows more than `most` times.

    That is a coefficient of a product of exponential series, one for each face, each cut off after
    the term of degree `most`. `alike` gives the number of faces with each weight, and `choose` is
    Pascal's triangle.
    """
    series: list[int] = []
    for weight, faces in alike.items():
        power = [1]  # Miller's recurrence for an exponential series
        for n in range(1, dice + 1):
            tick()
            row = choose[n]
            terms = [
                ((faces + 1) * k - n) * row[k] * power[n - k] for k in range(1, min(most, n) + 1)
            ]
            power.append(sum(terms) // n)
        power = [ways * weight**n for n, ways in enumerate(power)]
        for n in reversed(range(len(series))):
            tick()
            power[n] = sum([choose[n][k] * series[k] * power[n - k] for k in range(n + 1)])
        series = power
    return series[dice]


def longest_run(dice: int, faces: Sequence[int], weights: Sequence[int]) -> dict[int, int]:
    """Returns the weight of each length of the longest run. The `faces` are ascending integers.

    By inclusion and exclusion, the rolls that show exactly the set of faces S have the weight
    sum((-1)^|S - T| w(T)^dice) over the subsets T of S, where w(T) is the weight of those faces. So
    each state, which is the current run and the best run, carries a packed polynomial that counts
    subsets by w(T). The powers are taken only at the end.
    """
    reserve(sum(weights), power_bits(sum(weights), dice))
    size = len(faces) // 4 + 2
    states = {(0, 0): 1}
    for index, (face, weight) in enumerate(zip(faces, weights, strict=True)):
        check_bytes(len(states) * size * sum(weights))
        adjoins = index > 0 and faces[index - 1] == face - 1
        following: dict[tuple[int, int], int] = {}
        for (run, best), subsets in states.items():
            following[0, best] = following.get((0, best), 0) + subsets
            run = run + 1 if adjoins else 1
            if run <= dice:
                key = run, max(run, best)
                following[key] = following.get(key, 0) + (subsets << 8 * size * weight) - subsets
        states = following
    by_best: Counter[int] = Counter()
    for (_, best), subsets in states.items():
        by_best[best] += subsets
    slots, half = sum(weights) + 1, 1 << 8 * size - 1
    bias = int.from_bytes(half.to_bytes(size, "little") * slots, "little")  # so none is negative
    signed = {best: unpack(subsets + bias, size, slots) for best, subsets in by_best.items()}
    found = dict.fromkeys(signed, 0)
    for total in range(slots):
        tick()
        hands = total**dice
        for best, coefficients in signed.items():
            found[best] += (coefficients[total] - half) * hands
    return {best: ways for best, ways in found.items() if ways}


def duel(
    dice: int, weights: Sequence[int], rivals: int, rival_weights: Sequence[int]
) -> dict[int, int]:
    """Returns the weight of each number of pairs that the first pool wins.

    Both pools are sorted and paired, highest with highest, and a die wins if it is strictly higher.
    The weights are given from the highest face down. `grid[i][j]` is a packed polynomial in the
    number of wins, for the cases in which the two sides have dealt i and j dice.
    """
    bits = power_bits(sum(weights), dice) + power_bits(sum(rival_weights), rivals)
    size = bits // 8 + 1
    check_bytes((dice + 1) * (rivals + 1) * (size * min(dice, rivals) + 100))
    grid = [[0] * (rivals + 1) for _ in range(dice + 1)]
    grid[0][0] = 1
    for weight, rival_weight in zip(weights, rival_weights, strict=True):
        # Deal the rival's dice to this face first. Each loses if its partner in the first pool was
        # already dealt, because that partner shows a higher face.
        for placed, row in enumerate(grid):
            for before in reversed(range(rivals if rival_weight else 0)):
                tick()
                wins, ways = row[before], 1
                for count in range(1, rivals - before + 1) if wins else ():
                    ways = ways * (rivals - before - count + 1) // count * rival_weight
                    if before + count <= placed:
                        wins <<= 8 * size
                    row[before + count] += wins * ways
        for before in reversed(range(dice if weight else 0)):
            row, ways = grid[before], 1
            for count in range(1, dice - before + 1):
                tick()
                ways = ways * (dice - before - count + 1) // count * weight
                target = grid[before + count]
                grid[before + count] = [
                    old + new * ways for old, new in zip(target, row, strict=True)
                ]
    return spread(unpack(grid[dice][rivals], size), 0)
