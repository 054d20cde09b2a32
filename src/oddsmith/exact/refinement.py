"""Evaluates a mechanic at higher and higher precision, until little enough is left unresolved.

A precision of `n` bits lets each endless part, such as one exploding die, leave about 2^-n of its
probability unlisted. Those amounts add up, and a `given` can magnify them, so the first precision
may not meet the tolerance.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from itertools import islice
from typing import TypeVar

from oddsmith.core.ir import Marker, Operand
from oddsmith.errors import EvaluationError, LimitError
from oddsmith.limits import budget
from oddsmith.maths.odds import Odds, as_odds
from oddsmith.maths.precision import Precision, Shortfall, Undecided, using
from oddsmith.source import Span

T = TypeVar("T")

_MOST_BITS = 10_000
"""How far the precision may rise above its start before the mechanic is given up."""
_SPARE_BITS = 4
"""The first attempt has this many bits more than the tolerance, so that it is usually the last."""

NEVER_HOLDS = "this condition can never hold"


def _precisions(first: int) -> Iterator[int]:
    """Yields the precisions to try, from `first` up.

    They come from one fixed sequence, so a tighter tolerance never follows less than a looser one.
    """
    bits = 4
    while bits < first + _MOST_BITS:
        if bits >= first:
            yield bits
        bits += max(10, bits // 2) if bits > 40 else 10


def _first_precision(tolerance: Fraction) -> int:
    return (tolerance.denominator // tolerance.numerator - 1).bit_length() + _SPARE_BITS


def tighter_tolerances(tolerance: Fraction) -> Iterator[Fraction]:
    """Yields a tolerance for each precision above the one at which this tolerance starts."""
    for bits in islice(_precisions(_first_precision(tolerance)), 1, None):
        yield Fraction(1, 1 << bits - _SPARE_BITS)


def refined(
    work: Callable[[], T | Odds[T]],
    tolerance: Fraction,
    unresolved: Callable[[Odds[T]], Fraction],
    *,
    variance: bool = True,
) -> Odds[T]:
    """Returns the odds from `work` at a precision where `unresolved` of them is within tolerance.

    It goes on beyond that while a tail's bound is approaching the number that it is compared with.
    So `d6! >= 200` ends up exact. `variance` says whether tails should carry their variances.
    """
    enough: Odds[T] | None = None
    left: Fraction | None = None
    last_bits, last_gap = 0, Fraction(0)
    for bits in _precisions(_first_precision(tolerance)):
        try:
            with using(Precision(bits, wants_variance=variance)) as attempt:
                odds = _attempt(work)
        except LimitError as error:
            if enough and error.limit != "seconds":
                return enough
            raise still_unresolved(error, left.as_integer_ratio() if left else None) from None
        left, (gap, hopeless) = unresolved(odds), attempt.shortfall or Shortfall()
        if left <= tolerance and odds.mass == odds.total:
            return odds
        if left <= tolerance:
            enough = enough or odds
            closing = last_gap - gap if last_gap else None
            too_far = closing is not None and gap * (bits - last_bits) >= closing * _MOST_BITS
            if hopeless or not gap or too_far:
                return enough
        last_bits, last_gap = bits, Fraction(gap)
    if enough:
        return enough
    hint = "Raise it with --tolerance P or Limits(tolerance=...)."
    refusal = LimitError("this cannot be brought within the tolerance", hint=hint)
    refusal.limit = "tolerance"
    raise still_unresolved(refusal, left.as_integer_ratio() if left else None)


def _attempt(work: Callable[[], T | Odds[T]]) -> Odds[T]:
    try:
        return as_odds(work()).with_one_tail()
    except Undecided:
        return Odds({}, 1)


def accepted(odds: Odds[Operand], given: Span | None) -> Odds[Operand]:
    """Returns the odds without the cases that a `given` rejects.

    Unresolved cases count as if the condition held in them.
    """
    if given is None or Marker.REJECTED not in odds.weights:
        return odds
    weights = dict(odds.weights)
    if not (total := odds.total - weights.pop(Marker.REJECTED)):
        raise EvaluationError(NEVER_HOLDS, given if given.text else None)
    return Odds(weights, total)


def still_unresolved(error: LimitError, left: tuple[int, int] | None) -> LimitError:
    """Adds to the error how much probability was `left`, as a weight and a total, and
    returns it.
    """
    if left and left[0] and "unresolved" not in error.message:
        shift = max(left[0].bit_length() - 64, 0)
        chance = Context(3, ROUND_HALF_EVEN, traps=[]).divide(left[0] >> shift, left[1] >> shift)
        error.message += f"; a probability of {chance:.3g} was still unresolved"
        if error.limit != "tolerance" and chance < Decimal("0.01") and not budget().simulating:
            error.hint = f"{error.hint} A larger --tolerance needs less work."
    return error
