"""How many trials there is time for."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from time import monotonic

from oddsmith.limits import Limits
from oddsmith.scalars import unboxed

_SHARE_FOR_TIMING = 0.1
_SHARE_TO_FILL = 0.9
_MOST_GROWTH = 8
_MOST_TRIALS = 10**15


def usual_limits(seconds: float | None) -> Limits:
    """The time that a simulation is asked to take comes on top of the usual."""
    if (seconds := unboxed(seconds)) is None:
        return Limits()
    if type(seconds) is bool or not isinstance(seconds, int | float) or not 0 < seconds < inf:
        raise ValueError(f"the seconds must be a number above 0, not {seconds!r}")
    return Limits(seconds=Limits.seconds + seconds)


def trials_in(seconds: float, rehearse: Callable[[int], object]) -> int:
    """Times longer and longer rehearsals, and gives the trials that fit in what is then left.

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
