"""`Tail`, a number of which only the bounds and the moments are known, and its arithmetic.

An endless roll such as `d6!` cannot list all its outcomes. If it lists those below 18, the rest is
one `Tail` with the lower bound 19, and with the exact mean and variance of that rest. Adding 2
moves the bound to 21, and the comparison `> 10` is then still decided exactly.

The file also has the helpers for exact numbers that tails need. Stored pickles name `Tail` and its
fields, so those must keep their names.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cmp_to_key
from typing import final

from oddsmith.limits import check_bits, tick
from oddsmith.maths.affine import Affine
from oddsmith.maths.large_values import checked_size
from oddsmith.maths.precision import Undecided

Number = int | Fraction
Mean = Number | Affine
"""The mean of a tail. It is `Affine` only while the means of recursive calls are being solved."""

_SHORT_BITS = 4096
"""A number of up to this many bits is not checked against the limits, which saves time."""


def tidy(number: Number) -> Number:
    """Returns the number as an `int` if it is whole, and otherwise unchanged."""
    return number.numerator if number.denominator == 1 else number


def magnitude(number: Number) -> Number:
    """Returns the absolute value."""
    return -number if number < 0 else number


def sized(number: Number) -> Number:
    """Checks a result of arithmetic against the limits if it is long, and returns it tidied."""
    bits = number.numerator.bit_length() + number.denominator.bit_length()
    if bits > _SHORT_BITS:
        check_bits(bits)
        checked_size(number)
    return number.numerator if number.denominator == 1 else number


def rising(numbers: Iterable[Number]) -> list[Number]:
    """Returns the numbers in ascending order.

    Comparing two fractions multiplies them, which can be slow, so each comparison checks the clock.
    """

    def compare(a: Number, b: Number) -> int:
        tick()
        return -1 if a < b else 0

    listed = list(numbers)
    return (
        sorted(listed, key=cmp_to_key(compare)) if Fraction in map(type, listed) else sorted(listed)
    )


def weighted_sum(terms: Iterable[tuple[Number, int]]) -> Number:
    """Returns the sum of each number times its weight."""
    numerators: dict[int, int] = {}
    for number, weight in terms:
        tick()
        bottom = number.denominator
        numerators[bottom] = numerators.get(bottom, 0) + number.numerator * weight
    result: Number = numerators.pop(1, 0)
    for bottom, top in numerators.items():
        result = sized(result + Fraction(top, bottom))
    return result


def _plus(a: Number | None, b: Number | None) -> Number | None:
    return None if a is None or b is None else sized(a + b)


def _times(a: Number | None, b: Number) -> Number | None:
    return None if a is None else sized(a * b)


def _sum_of_means(a: Mean | None, b: Mean | None) -> Mean | None:
    if isinstance(a, Affine) or isinstance(b, Affine):
        return None if a is None or b is None else a + b
    return _plus(a, b)


def _scaled_mean(mean: Mean | None, factor: Number) -> Mean | None:
    return mean * factor if isinstance(mean, Affine) else _times(mean, factor)


@final
@dataclass(frozen=True)
class Tail:
    """A single outcome that stands for all the outcomes that are not listed.

    `low` and `high` are inclusive bounds. Any of the first four fields is None if it is not known.
    """

    low: Number | None = None
    high: Number | None = None
    mean: Mean | None = None
    variance: Number | None = None
    shared: bool = False
    """Whether the roll is bound to a name. Two such tails may be the same roll, so their variances
    cannot be added.
    """
    infinite: bool = False
    """Whether the tail is known to have no finite mean."""

    def __getstate__(self) -> list[object]:
        """Returns the fields in the layout of stored pickles, whose sixth item is unused."""
        return [self.low, self.high, self.mean, self.variance, self.shared, (), self.infinite]

    def __setstate__(self, state: list[object]) -> None:
        """Restores the fields. A pickle may lack the last ones, which then keep their defaults."""
        names = [field.name for field in fields(self)]
        vars(self).update(zip(names, state[:5] + state[6:], strict=False))

    @property
    def known_mean(self) -> Number | None:
        return None if isinstance(self.mean, Affine) else self.mean

    @staticmethod
    def of(value: Number | Tail) -> Tail:
        return value if isinstance(value, Tail) else Tail(value, value, value, 0)

    def named(self) -> Tail:
        """Returns the tail as it is once a variable holds it, and it can be read more than once."""
        return replace(self, shared=True)

    def __add__(self, other: Number | Tail) -> Tail:
        other = Tail.of(other)
        entangled = self.shared and other.shared
        return Tail(
            _plus(self.low, other.low),
            _plus(self.high, other.high),
            _sum_of_means(self.mean, other.mean),
            None if entangled else _plus(self.variance, other.variance),
            self.shared or other.shared,
            (self.infinite and other.mean is not None)
            or (other.infinite and self.mean is not None),
        )

    __radd__ = __add__

    def __mul__(self, factor: Number | Tail) -> Number | Tail:
        if isinstance(factor, Tail):
            if self.low is None or factor.low is None or min(self.low, factor.low) < 0:
                return Tail()
            return Tail(self.low * factor.low)
        return self.scaled(factor) if factor else 0

    __rmul__ = __mul__

    def scaled(self, factor: Number) -> Tail:
        low, high = _times(self.low, factor), _times(self.high, factor)
        return Tail(
            *((low, high) if factor > 0 else (high, low)),
            _scaled_mean(self.mean, factor),
            _times(self.variance, factor * factor),
            self.shared,
            self.infinite,
        )

    def floor(self) -> Tail:
        return self.rounded(math.floor)

    def rounded(self, to_whole: Callable[[Number], int]) -> Tail:
        low, high = (None if end is None else to_whole(end) for end in (self.low, self.high))
        return Tail(low, high)


Amount = Number | Tail


def side(a: Amount, b: Amount) -> int:
    """Returns 1 if `a` is certainly above `b`, and -1 if it is certainly below.

    Raises `Undecided` if the bounds show neither.
    """
    (a_low, a_high), (b_low, b_high) = _bounds(a), _bounds(b)
    low = None if a_low is None or b_high is None else a_low - b_high
    high = None if a_high is None or b_low is None else a_high - b_low
    if low is not None and low > 0:
        return 1
    if high is not None and high < 0:
        return -1
    if (low is None) == (high is None):
        raise Undecided
    raise Undecided(magnitude(low or high or 0) + 1)


def _bounds(amount: Amount) -> tuple[Number | None, Number | None]:
    return (amount.low, amount.high) if isinstance(amount, Tail) else (amount, amount)


def larger(a: Amount, b: Amount) -> Amount:
    """Returns the maximum of two values, at least one of which is a tail."""
    first, second = Tail.of(a), Tail.of(b)
    for winner, floor, ceiling in ((a, first.low, second.high), (b, second.low, first.high)):
        if floor is not None and ceiling is not None and floor >= ceiling:
            return winner
    lows = [low for low in (first.low, second.low) if low is not None]
    if not lows or (isinstance(a, Tail) != isinstance(b, Tail) and len(lows) == 1):
        side(a, b)  # a falling tail against a number: following it further decides
    highs = None if first.high is None or second.high is None else max(first.high, second.high)
    return Tail(max(lows), highs)


def smaller(a: Amount, b: Amount) -> Amount:
    """Returns the minimum of two values, at least one of which is a tail."""
    if isinstance(a, Tail) and isinstance(b, Tail) and a.low is not None and b.low is not None:
        return Tail(min(a.low, b.low))
    return larger(a * -1, b * -1) * -1


def merged(parts: Iterable[tuple[Amount, int]]) -> Tail:
    """Returns one tail with the bounds and moments of a weighted mixture of numbers and tails."""
    lows: list[Number | None] = []
    highs: list[Number | None] = []
    first: Mean | None = 0
    second: Number | None = 0
    mass, shared, infinite = 0, False, False
    for value, weight in parts:
        tick()
        mass += weight
        if isinstance(value, Tail):
            low, high, mean, variance = value.low, value.high, value.mean, value.variance
            shared, infinite = shared or value.shared, infinite or value.infinite
        else:
            low, high, mean, variance = value, value, value, 0
        lows.append(low)
        highs.append(high)
        first = _sum_of_means(first, _scaled_mean(mean, weight))
        square = None if mean is None or isinstance(mean, Affine) else _plus(variance, mean**2)
        second = _plus(second, _times(square, weight))
    mean = _scaled_mean(first, Fraction(1, mass))
    variance = None
    if second is not None and isinstance(mean, int | Fraction):
        variance = Fraction(second, mass) - mean**2
    return Tail(
        None if None in lows else min(low for low in lows if low is not None),
        None if None in highs else max(high for high in highs if high is not None),
        mean,
        variance,
        shared,
        infinite,
    )


def remainder(
    mean: Number,
    variance: Number | None,
    listed: Mapping[int, int] | Mapping[Fraction, int],
    total: int,
    low: Number | None,
    high: Number | None = None,
) -> Tail:
    """Returns the tail that is left when the `listed` outcomes are taken from a distribution.

    `mean` and `variance` are those of the whole distribution, and the listed weights are out of
    `total`. `low` and `high` become the bounds of the tail.
    """
    left = total - sum(listed.values())
    rest_mean = Fraction(mean * total - weighted_sum(listed.items()), left)
    if variance is None:
        return Tail(low, high, rest_mean)
    square = (variance + mean**2) * total - sum(v * v * w for v, w in listed.items())
    return Tail(low, high, rest_mean, Fraction(square, left) - rest_mean**2)
