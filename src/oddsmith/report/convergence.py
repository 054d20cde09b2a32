"""Estimates how far the mean and variance of the listed outcomes can be from the true figures.

The outcomes that are not listed are rare, but they may be so large that they still matter. So we
look at what the rarest listed outcomes add. Say that a probability u is unresolved. Counting
inwards from the extremes, one group of outcomes ends where their probabilities add up to u^(3/4),
and the next group ends at u^(1/2). The unlisted outcomes are then taken
to continue that series of groups geometrically.

For the outcome 2^n with the probability 1/2^n, each group adds as much as the one before, so the
series has no sum and the mean is unknown. This is an extrapolation and not a proof: it cannot see
a payout that begins only among the unlisted outcomes.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal, localcontext
from fractions import Fraction

from oddsmith.limits import tick
from oddsmith.maths.tail import Number, magnitude
from oddsmith.report.decimals import DECIMALS, as_decimal

_SAFETY_FACTOR = 10
"""Covers a series that shrinks more slowly than a geometric one, at the cost of one digit."""


def missing_part(
    weights: Mapping[Number, int], total: int, centre: Number, power: int
) -> Fraction | None:
    """Returns a cautious estimate of what the unlisted outcomes add to E[|X - centre|^power].

    The `weights` must be in rising order of outcome. Returns None if the sum does not converge.
    """
    with localcontext(DECIMALS):
        root = as_decimal(total - sum(weights.values()), total).sqrt()
        edge, reached = root * root.sqrt(), Decimal(0)
        outer = inner = Decimal(0)
        for outcome in _outermost_first(list(weights), centre):
            size = as_decimal(*magnitude(outcome - centre).as_integer_ratio()) ** power
            start, reached = reached, reached + as_decimal(weights[outcome], total)
            outer += size * max(min(reached, edge) - start, Decimal(0))
            inner += size * max(min(reached, root) - max(start, edge), Decimal(0))
            if reached >= root:
                break
        if outer >= inner:
            return None if outer else Fraction(0)
        return Fraction(_SAFETY_FACTOR * outer * outer / (inner - outer))


def _outermost_first(rising: Sequence[Number], centre: Number) -> Iterator[Number]:
    low, high = 0, len(rising) - 1
    while low <= high:
        tick()
        if centre - rising[low] > rising[high] - centre:
            yield rising[low]
            low += 1
        else:
            yield rising[high]
            high -= 1
