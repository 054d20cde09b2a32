"""Sums of independent dice, whose faces may be integers, fractions or tails.

`sum_of_dice` is the main entry point. It scales fractions to integers and sets tails aside. Dice
with close faces then become polynomials for `polynomials.py`, so that `3d6` is the cube of x + x^2
+ ... + x^6. Dice with faces that lie far apart stay as dictionaries.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import comb, gcd, lcm, prod
from typing import cast

from oddsmith.limits import check_bits, reserve, tick
from oddsmith.maths.odds import Mixer, Odds, combine, sure
from oddsmith.maths.polynomials import Polynomial, horner, multiply, product_of_powers
from oddsmith.maths.tail import Amount, Number, Tail, merged, sized

Weights = dict[int, int]

Amounts = Odds[Amount]
_Summary = Odds[tuple[bool, Tail]]
"""A die reduced to its bounds and moments. See `_summary`."""
_LONGEST_ALWAYS_DENSE = 5_000
"""A sum with a range of up to this many values is held as a list, however many gaps it has.

A list wastes work on its zeros, but its arithmetic is much faster than that of a dictionary.
"""


def power_bits(total: int, count: int) -> int:
    """Returns an upper bound on the bits of `total ** count`, without computing that power.

    Raises `LimitError` if the power would be too long, so some callers use it only as a check.
    """
    bits = (
        count * ((total**16 - 1).bit_length() if total < 2**64 else 16 * total.bit_length()) // 16
    )
    check_bits(bits)
    return bits + 1


def sum_of_dice(groups: Sequence[tuple[Amounts, int]]) -> Amounts:
    """Returns the odds of the total of some dice. Each group is a die and how many are rolled."""
    groups = [(die, count) for die, count in groups if count]
    bits = sum(power_bits(die.total, count) for die, count in groups)
    check_bits(bits)
    total = prod([die.total**count for die, count in groups])
    listed = [(die.split_tails()[0], count) for die, count in groups]
    sums: Amounts = Odds({}, total)
    if all(die.weights for die, _ in listed):
        scale = common_denominator(value for die, _ in listed for value in die.weights)
        whole = [(_scaled(die, scale), count) for die, count in listed]
        sums = unscaled(_integer_sum(whole, bits), scale, total)
    if any(die is not whole for (die, _), (whole, _) in zip(listed, groups, strict=True)):
        return Odds(sums.weights | _tail_of_sum(groups), total)
    return sums


def common_denominator(values: Iterable[Amount]) -> int:
    """Returns the least common denominator of the values. Tails are ignored."""
    scale = 1
    for value in values:
        if type(value) is Fraction:
            scale = lcm(scale, value.denominator)
            check_bits(scale.bit_length())
            tick()
    return scale


def whole_weights(odds: Odds[object]) -> Weights | None:
    """Returns the weights if every outcome is an `int`, and otherwise None."""
    return cast("Weights", odds.weights) if odds.kinds <= {int} else None


def _scaled(die: Amounts, scale: int) -> Weights:
    """Returns the die's weights, with each outcome multiplied by `scale` to make it whole."""
    if scale == 1:
        return cast("Weights", die.weights)
    reserve(len(die.weights), 0, scale.bit_length())
    return cast("Odds[Number]", die).then(lambda value: int(value * scale)).weights


def unscaled(weights: Weights, scale: int, total: int) -> Odds[Number]:
    """Returns the odds of outcomes that had been multiplied by `scale` to make them whole."""
    odds = Odds(weights, total)
    return odds if scale == 1 else odds.then(lambda value: sized(Fraction(value, scale)))


def _dense(weights: Weights, low: int, stride: int) -> Polynomial:
    """Returns the weights of low, low + stride and so on as a polynomial. `spread` undoes it."""
    return [weights.get(value, 0) for value in range(low, max(weights) + 1, stride)]


def spread(coefficients: Polynomial, low: int, stride: int = 1) -> Weights:
    """Returns a polynomial's coefficients as the weights of low, low + stride and so on."""
    reserve(len(coefficients), 0, (abs(low) + abs(stride)).bit_length())
    outcomes = range(low, low + stride * len(coefficients), stride)
    return {value: w for value, w in zip(outcomes, coefficients, strict=True) if w}


def _stride(dice: Iterable[Weights]) -> int:
    """Returns the largest step that divides all differences between two faces of the same die."""
    return gcd(*[value - low for die in dice for low in [min(die)] for value in die]) or 1


def _integer_sum(groups: Sequence[tuple[Weights, int]], bits: int) -> Weights:
    """Returns the weights of the total of integer dice. `bits` bounds a weight's length."""
    stride = _stride(die for die, _ in groups)
    dense = [(die, count) for die, count in groups if _is_dense(die, count, stride)]
    result = {0: 1}
    if dense:
        length = sum((max(die) - min(die)) // stride * count for die, count in dense) + 1
        bases = [(_dense(die, min(die), stride), count) for die, count in dense]
        mirrored = all(base == base[::-1] for base, _ in bases)  # both halves share their weights
        reserve(length, bits // 2 if mirrored else bits)
        low = sum(min(die) * count for die, count in dense)
        result = spread(product_of_powers(bases), low, stride)
    for die, count in groups:
        if not any(die is other for other, _ in dense):
            result = convolve(result, sparse_power(die, count, bits), bits)
    return result


def _widest_gap(faces: list[int]) -> tuple[int, int]:
    """Returns the widest gap between the sorted faces, and the number of faces below it."""
    return max((faces[i] - faces[i - 1], i) for i in range(1, len(faces)))


def _is_dense(die: Weights, count: int, stride: int) -> bool:
    """Returns whether the sum of `count` dice fills enough of its range to be held as a list."""
    span = (max(die) - min(die)) // stride
    if span <= 4 * len(die) or (count > 1 and span * count <= _LONGEST_ALWAYS_DENSE):
        return True
    gap = _widest_gap(sorted(die))[0] // stride
    few_hands = 16 * comb(min(count, 100) + len(die) - 1, min(count, 100)) < span * count
    return not few_hands and 8 * gap <= count * (span - gap)


def sparse_power(die: Weights, count: int, bits: int) -> Weights:
    """Returns the weights of the total of `count` dice whose faces lie far apart.

    The die is split at its widest gap, so [1, 2, 1000, 1001] becomes [1, 2] and [1000, 1001]. The
    binomial theorem then gives one case for each number of dice in the upper part.
    """
    if count == 1:
        return die
    if _is_dense(die, count, _stride([die])):
        return _integer_sum([(die, count)], bits)
    if count == 2:
        return convolve(die, die, bits)
    faces = sorted(die)
    cut = _widest_gap(faces)[1]
    low, high = ({face: die[face] for face in part} for part in (faces[:cut], faces[cut:]))
    result: Weights = {}
    for above in range(count + 1):
        ways = comb(count, above)
        halves = [
            _integer_sum([(d, k)], bits) if k else {0: 1}
            for d, k in ((low, count - above), (high, above))
        ]
        for value, weight in convolve(halves[0], halves[1], bits).items():
            result[value] = result.get(value, 0) + ways * weight
        reserve(len(result), bits)
    return result


def convolve(a: Weights, b: Weights, bits: int) -> Weights:
    """Returns the weights of the sum of two independent rolls. `bits` bounds a weight's length."""
    if len(a) < len(b):
        a, b = b, a
    stride = _stride([a, b]) if len(b) > 8 else 0
    span = max(a) - min(a) + max(b) - min(b)
    if stride and span // stride <= 8 * len(a):
        reserve(span // stride, bits)
        product = multiply(_dense(a, min(a), stride), _dense(b, min(b), stride))
        return spread(product, min(a) + min(b), stride)
    result: Weights = {}
    largest = max(max(a), -min(a))
    for shift, factor in b.items():
        reserve(max(len(result), len(a)), bits, (abs(shift) + largest).bit_length())
        for value, weight in a.items():
            value += shift
            result[value] = result.get(value, 0) + weight * factor
    return result


def _summary(die: Amounts) -> _Summary:
    """Returns the die reduced to at most two outcomes, which keep only bounds and moments.

    `(False, t)` stands for all its listed outcomes, and `(True, t)` for all its tails.
    """
    parts = enumerate(die.split_tails())
    weights = {(bool(i), merged(p.weights.items())): p.mass for i, p in parts if p.weights}
    return Odds(weights, die.total)


def _add_summaries(a: _Summary, b: _Summary) -> _Summary:
    """Returns the summary of the sum of two dice. The sum is a tail if either term is."""
    sums: _Summary = combine([a, b], lambda two: (two[0][0] or two[1][0], two[0][1] + two[1][1]))
    weights = {}
    for endless in (False, True):
        if parts := [(tail, w) for (flag, tail), w in sums.weights.items() if flag == endless]:
            weights[endless, merged(parts)] = sum(w for _, w in parts)
    return Odds(weights, a.total * b.total)


def _tail_of_sum(groups: Sequence[tuple[Amounts, int]]) -> dict[Amount, int]:
    """Returns one tail, with its weight, for all the cases in which some die shows a tail."""
    result = _summary(sure(0))
    for die, count in groups:
        square = _summary(die)
        while count:
            if count & 1:
                result = _add_summaries(result, square)
            if count := count >> 1:
                square = _add_summaries(square, square)
    return {tail: weight for (endless, tail), weight in result.weights.items() if endless}


def random_sum(counts: Odds[int | Tail], die: Amounts) -> Amounts:
    """Returns the odds of the total of a rolled number of dice, as in `(d4)d6`.

    The number of dice may have a tail.
    """
    listed, tails = counts.split_tails()
    mixer: Mixer[Amount] = Mixer()
    if listed.weights:
        mixer.add_odds(_listed_random_sum(cast("Odds[int]", listed), die), 1, 1)
    for count, weight in tails.weights.items():
        mixer.add(unknown_number_of(count, die), weight, counts.total)
    return mixer.odds()


def _listed_random_sum(counts: Odds[int], die: Amounts) -> Amounts:
    """Does `random_sum` for counts without a tail.

    Horner's rule is used if the faces are small integers that are not negative, and the counts lie
    close together. Otherwise each count is summed separately.
    """
    fewest, most = min(counts.weights), max(counts.weights)
    faces = whole_weights(die) or {}
    plain = faces and min(faces) >= 0 and max(faces) <= 4 * len(faces)
    if faces and die.is_sure:
        return counts.then(lambda count: count * min(faces))
    if not plain or most - fewest > 8 * len(counts.weights):
        return counts.then(lambda count: sum_of_dice([(die, count)]))
    reserve(most * max(faces), power_bits(die.total, most) + counts.total.bit_length())
    scaled = {}
    for count, weight in counts.weights.items():
        tick()
        scaled[count - fewest] = weight * die.total ** (most - count)
    extra = spread(horner(scaled, _dense(faces, min(faces), 1), min(faces)), 0)
    rest = unscaled(extra, 1, counts.total * die.total ** (most - fewest))
    return sum_of_dice([(die, fewest), (rest, 1)]) if fewest else rest


def unknown_number_of(count: Tail, die: Amounts) -> Amount:
    """Returns the total of a number of dice that is itself a tail.

    The bounds come from the lowest and highest faces, and the moments from Wald's identities.
    """
    one = merged(die.weights.items())
    if one.low == one.high == 0:
        return 0
    least = count.low or 0
    low = least * one.low if one.low is not None and one.low >= 0 else None
    high = least * one.high if one.high is not None and one.high <= 0 else None
    if die.mass != die.total or count.mean is None or (each := one.known_mean) is None:
        return Tail(low, high)
    variance = None
    if (dice := count.known_mean) is not None and None not in (count.variance, one.variance):
        variance = dice * (one.variance or 0) + (count.variance or 0) * each**2
    return Tail(low, high, count.mean * each, variance, count.shared or one.shared)


def add(a: Amounts, b: Amounts) -> Amounts:
    """Returns the odds of the sum of two independent rolls."""
    if min(len(a.weights), len(b.weights)) == 1:
        x, y = whole_weights(a), whole_weights(b)
        if x and y:
            total = a.total * b.total
            return unscaled(convolve(x, y, total.bit_length()), 1, total)
    return sum_of_dice([(a, 1), (b, 1)])
