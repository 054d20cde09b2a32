"""Says how far to follow endless rolls and loops, and records what was left unresolved.

An attempt is one evaluation of a mechanic at a fixed `Precision`, which is held in a context
variable. If too much is left unresolved, `exact/refinement.py` makes another attempt with more
bits.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from typing import NamedTuple


class Shortfall(NamedTuple):
    """Describes what a computation left unresolved.

    A computation with no shortfall gives the same result at every precision.
    """

    gap: int | Fraction = 0
    """How much further out the bound of a tail would have had to lie to decide a comparison."""
    hopeless: bool = False
    """Whether probability was lost that no precision would resolve."""


class Precision:
    """The settings of one attempt, and its shortfall so far.

    Each endless roll or loop is followed until about 2^-bits of its probability is left.
    """

    def __init__(self, bits: int, *, wants_variance: bool = True) -> None:
        self.bits = bits
        self.wants_variance = wants_variance
        self.shortfall: Shortfall | None = None

    def record_shortfall(self, more: Shortfall | None = Shortfall()) -> None:  # noqa: B008
        """Records that the result is not exact, by merging `more` into the shortfall so far."""
        if more is not None:
            old = self.shortfall or more
            self.shortfall = Shortfall(max(old.gap, more.gap), old.hopeless or more.hopeless)

    def negligible(self, weight: int, total: int, among: int = 1) -> bool:
        """Returns whether `weight / total` may be left out, if `among` dice each leave as much."""
        return (weight * among) << self.bits <= total


_CURRENT: ContextVar[Precision | None] = ContextVar("precision", default=None)


def precision() -> Precision:
    """Returns the precision of the current attempt, or a default one outside any attempt."""
    return _CURRENT.get() or Precision(44)


def precision_key() -> Hashable:
    """Returns the settings that an inexact result depends on, for use in the key of a cache."""
    attempt = precision()
    return attempt.bits, attempt.wants_variance


@contextmanager
def using(chosen: Precision) -> Iterator[Precision]:
    """Makes `chosen` the current precision inside a `with` block."""
    attempt = _CURRENT.set(chosen)
    try:
        yield chosen
    finally:
        _CURRENT.reset(attempt)


class Undecided(Exception):
    """Raised when the bounds of a tail do not decide a question, such as a comparison.

    The code that catches it leaves that case unresolved. Creating it records the shortfall. `gap`
    is how much further out the bound would have to lie, or None if that would not help.
    """

    def __init__(self, gap: int | Fraction | None = None) -> None:
        precision().record_shortfall(Shortfall(gap or 0, hopeless=gap is None))
