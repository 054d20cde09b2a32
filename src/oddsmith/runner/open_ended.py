"""Finishes an open-ended result, so that its ends, its mean and its variance can be trusted.

A result is open-ended if it has infinitely many outcomes, as `d6!` does. The back end lists the
likely ones and leaves a tiny probability unresolved. But rare outcomes can be so large that they
still matter to the mean.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache

from oddsmith.core.ir import Node
from oddsmith.distribution import Distribution
from oddsmith.errors import LimitError
from oddsmith.exact.bounds import bounds_of
from oddsmith.exact.refinement import tighter_tolerances
from oddsmith.limits import budget, within
from oddsmith.maths.intervals import overlap
from oddsmith.maths.odds import Odds
from oddsmith.maths.tail import Tail, merged
from oddsmith.model.values import NUMBERS, Value

_WANTED_ERROR = Fraction(1, 10**5)
"""A mean or a variance with a larger relative error is worth another run at a higher precision."""
_LOOSEST_WANTED_ERROR = Fraction(1, 200)
"""A loose tolerance raises the wanted error, but not above this, or no digit could be shown."""
_RUNS_FOR_A_DIVERGING_MEAN = 2
"""Terms that grow at first may shrink later, so such a mean is not given up at once."""
_TIGHTEST_TOLERANCE = Fraction(1, 10**100)
"""No run is made below this tolerance. A lower one might settle more means, in slower runs."""
_TIME_FOR_MORE_RUNS, _LEAST_SECONDS = 4, 2
"""All the further runs together get 4 times as long as the first run took, or 2 s if that is more.
They never get more than half of the time that is left.
"""


def with_converged_moments(
    root: Node, compute: Callable[[], Odds[Value]], finished: Callable[[Odds[Value]], Distribution]
) -> Distribution:
    """Computes the odds of `root`, and again with a smaller tolerance until its moments converge.

    `compute` computes the odds under the limits in force, and `finished` wraps them. For example,
    the mean of `(19/10)^n`, where n has the probability 1/2^(n+1), is 10. But the outcomes that the
    usual tolerance lists give only 8.95.
    """
    clock, bounds = budget(), cache(lambda: bounds_of(root))
    limits, began = clock.limits, clock.spent
    result = finished(_with_bounds(compute(), bounds))
    if not result.unresolved_weight or not result.kinds <= NUMBERS or result.has_no_mean:
        return result
    extra = max(_TIME_FOR_MORE_RUNS * (clock.spent - began), _LEAST_SECONDS)
    deadline = clock.spent + min(extra, (limits.seconds - clock.spent) / 2)
    wanted = min(max(_WANTED_ERROR, limits.exact_tolerance), _LOOSEST_WANTED_ERROR)
    for runs, tolerance in enumerate(tighter_tolerances(limits.exact_tolerance)):
        moments = result.precise_mean, result.precise_variance
        is_converging = any(m.error is not None and not m.is_within(wanted) for m in moments)
        is_in_doubt = moments[0].error is None and runs < _RUNS_FOR_A_DIVERGING_MEAN
        seconds = deadline - clock.spent
        if not (is_converging or is_in_doubt) or seconds <= 0 or tolerance < _TIGHTEST_TOLERANCE:
            break
        try:
            with within(replace(limits, seconds=seconds, tolerance=tolerance)):
                odds = compute()
        except LimitError:
            break
        result = finished(_with_bounds(odds, bounds))
    return result


def _with_bounds(odds: Odds[Value], proved: Callable[[], Tail]) -> Odds[Value]:
    """Returns the odds with all unlisted probability in one tail, if its bounds can be proved."""
    listed, tails = odds.split_tails()
    left = odds.total - listed.mass
    if not left or not listed.kinds <= {int, Fraction}:
        return odds
    if tails.mass == left and all(t.low is not None or t.high is not None for t in tails.weights):
        return odds
    if proved() == Tail():
        return odds
    parts = list(tails.weights.items())
    whole = merged(parts + [(Tail(), left - tails.mass)] * (left > tails.mass))
    low, high = overlap(whole, proved())
    return Odds({**listed.weights, replace(whole, low=low, high=high): left}, odds.total)
