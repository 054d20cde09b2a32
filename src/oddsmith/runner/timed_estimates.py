"""Finds how many trials fit in a given time, for an estimate such as `--simulate 10s`."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from time import monotonic

from oddsmith.limits import Limits
from oddsmith.scalars import unboxed

_SHARE_FOR_TIMING = 0.1
"""The share of the time for the longest rehearsal. A larger share measures the pace better, but
leaves time for fewer trials.
"""
_SHARE_TO_FILL = 0.9
"""The share of the remaining time that is planned for. The rest is a margin against running over.
"""
_MOST_GROWTH = 8
"""How many times longer each rehearsal may be than the last, whose timing may have been lucky."""
_MOST_TRIALS = 10**15


def usual_limits(seconds: float | None) -> Limits:
    """Returns the default limits, with a simulation's `seconds` added to the limit on time."""
    if (seconds := unboxed(seconds)) is None:
        return Limits()
    if type(seconds) is bool or not isinstance(seconds, int | float) or not 0 < seconds < inf:
        raise ValueError(f"the seconds must be a number above 0, not {seconds!r}")
    return Limits(seconds=Limits.seconds + seconds)


def trials_in(seconds: float, rehearse: Callable[[int], object]) -> int:
    """Times longer and longer rehearsals, and returns how many trials fit in the time then left.

    Rows share one sequence of random numbers, so the real run must know its trials beforehand.
    """

    def timed(trials: int) -> float:
        start = monotonic()
        rehearse(trials)
        return max(monotonic() - start, 1e-9)

    # The real run will need as long to compile as the first rehearsal does.
    end = monotonic() + seconds - timed(1)
    trials, pace = 1, inf
    while monotonic() < end and trials < _MOST_TRIALS:
        pace = timed(trials) / trials
        longer = int(min(seconds * _SHARE_FOR_TIMING / pace, trials * _MOST_GROWTH))
        if longer < 2 * trials:
            break
        trials = longer
    return max(int((end - monotonic()) * _SHARE_TO_FILL / pace), 1)
