"""Converts fractions of any size to decimals, whatever the caller's `decimal` context is."""

from __future__ import annotations

from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal, localcontext
from fractions import Fraction
from math import floor

from oddsmith.limits import tick

DECIMALS = Context(40, ROUND_HALF_EVEN, MIN_EMIN, MAX_EMAX, capitals=1, clamp=0, traps=[])
_KEPT_BITS = 200
"""How many leading bits of a long integer are divided: enough for 40 digits, and still fast."""
_NEGLIGIBLE = Fraction(1, 10**4)
"""An error below this share of the last digit's unit never causes that digit to be dropped."""


def as_decimal(top: int, bottom: int) -> Decimal:
    """Returns a quotient of any size to 40 digits. `float` overflows; `Decimal(int)` is slow."""
    tick()
    shifts = [max(part.bit_length() - _KEPT_BITS, 0) for part in (top, bottom)]
    ratio = DECIMALS.divide(Decimal(top >> shifts[0]), Decimal(bottom >> shifts[1]))
    return DECIMALS.multiply(ratio, DECIMALS.power(2, shifts[0] - shifts[1]))


def formatted(number: Fraction, spec: str) -> str:
    with localcontext(DECIMALS):
        return format(as_decimal(*number.as_integer_ratio()).normalize(), spec)


def plain_decimal(number: Fraction) -> str:
    """Returns the number with up to 15 digits, no exponent and no trailing zeros."""
    return format(DECIMALS.normalize(Decimal(formatted(number, ".15g"))), "f")


def right_digits(value: Fraction, error: Fraction, places: int) -> tuple[Fraction, int]:
    """Rounds to at most so many decimal places, and to fewer if the error could change the last.

    Returns the rounded value and its places, which are negative if it is rounded to tens or more.
    For example, with an error of 0.02, 8.98 gives 9.0 and one place. But 8.96 gives 9 and no
    places, since it could round to 8.9.
    """
    if error:
        places = min(places, -as_decimal(*error.as_integer_ratio()).adjusted())
    while True:
        scale = Fraction(10) ** places
        low, high = (floor((abs(value) + e) * scale + Fraction(1, 2)) for e in (-error, error))
        # A value that is all but exactly half-way is taken to be so, and is rounded up.
        if low == high or error * scale < _NEGLIGIBLE:
            return (high if value >= 0 else -high) / scale, places
        places -= 1
