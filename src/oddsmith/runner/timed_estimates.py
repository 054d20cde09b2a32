"""Runs as many trials as fit in a given time, for an estimate such as `--simulate 10s`.

All rows draw from one sequence of random numbers, so a run cannot be extended once it has finished.
Instead the whole estimate is made again with more trials, for as long as there is time. The last
result is then exactly what its number of trials and its seed would give.
"""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from time import monotonic
from typing import TypeVar

from oddsmith.limits import Limits
from oddsmith.scalars import unboxed

T = TypeVar("T")

_SHARE_TO_FILL = 0.9
"""The share of the remaining time that is planned for. The rest is a margin against running over.
"""
_LEAST_GROWTH, _MOST_GROWTH = 1.2, 8
"""Another run needs time for 1.2 times the trials. After a brief run, it gets at most 8 times."""
_ENOUGH_SHARE, _ENOUGH_TRIALS = 0.02, 50
"""With less of the time or fewer trials than this, a run is too brief to tell the pace reliably."""
_MOST_TRIALS = 10**15


def usual_limits(seconds: float | None) -> Limits:
    """Returns the default limits, with a simulation's `seconds` added to the limit on time."""
    if (seconds := unboxed(seconds)) is None:
        return Limits()
    if type(seconds) is bool or not isinstance(seconds, int | float) or not 0 < seconds < inf:
        raise ValueError(f"the seconds must be a number above 0, not {seconds!r}")
    return Limits(seconds=Limits.seconds + seconds)


def with_the_most_trials(seconds: float, run: Callable[[int], T]) -> T:
    """Calls `run` with more and more trials until the time is used, and returns its last result."""
    end = monotonic() + seconds
    result, trials = run(1), 2  # this run also compiles, so its time says nothing about the pace
    while (start := monotonic()) < end and trials < _MOST_TRIALS:
        result = run(trials)
        took = max(monotonic() - start, 1e-9)
        # Some of that time did not depend on the trials, so this errs on the safe side.
        growth = (end - monotonic()) * _SHARE_TO_FILL / took
        if took < seconds * _ENOUGH_SHARE or trials < _ENOUGH_TRIALS:
            growth = min(growth, _MOST_GROWTH)
        if growth < _LEAST_GROWTH:
            break
        trials = max(int(trials * growth), trials + 1)
    return result
