"""Tries a mechanic at higher and higher precision, until little enough is left unresolved."""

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
_SPARE_BITS = 4


def _rungs(first: int) -> Iterator[int]:
    """The same for every tolerance, so that a tighter one never follows less."""
    bits = 4
    while bits < first + _MOST_BITS:
        if bits >= first:
            yield bits
        bits += max(10, bits // 2) if bits > 40 else 10


def _first_rung(tolerance: Fraction) -> int:
    return (tolerance.denominator // tolerance.numerator - 1).bit_length() + _SPARE_BITS


def tighter_tolerances(tolerance: Fraction) -> Iterator[Fraction]:
    """A tolerance for each precision above the one at which this tolerance starts."""
    for bits in islice(_rungs(_first_rung(tolerance)), 1, None):
        yield Fraction(1, 1 << bits - _SPARE_BITS)


def refined(
    work: Callable[[], T | Odds[T]],
    tolerance: Fraction,
    unresolved: Callable[[Odds[T]], Fraction],
    *,
    variance: bool = True,
) -> Odds[T]:
    """Go on beyond the tolerance if a tail's bound is on its way to settling a comparison."""
    enough: Odds[T] | None = None
    left: Fraction | None = None
    last_bits, last_gap = 0, Fraction(0)
    for bits in _rungs(_first_rung(tolerance)):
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
    """Without the cases that a `given` rejects. Those that are unresolved count as if it held."""
    if given is None or Marker.REJECTED not in odds.weights:
        return odds
    weights = dict(odds.weights)
    if not (total := odds.total - weights.pop(Marker.REJECTED)):
        raise EvaluationError("this condition can never hold", given if given.text else None)
    return Odds(weights, total)


def still_unresolved(error: LimitError, left: tuple[int, int] | None) -> LimitError:
    """Add to the error how much probability had not been followed to its end."""
    if left and left[0] and "unresolved" not in error.message:
        shift = max(left[0].bit_length() - 64, 0)
        chance = Context(3, ROUND_HALF_EVEN, traps=[]).divide(left[0] >> shift, left[1] >> shift)
        error.message += f"; a probability of {chance:.3g} was still unresolved"
        if error.limit != "tolerance" and chance < Decimal("0.01") and not budget().simulating:
            error.hint = f"{error.hint} A larger --tolerance needs less work."
    return error
