"""Interval arithmetic, with which `exact/bounds.py` proves the minimum and maximum of a result.

An interval is a `Tail` that has only its bounds. A bound of None means that it is unbounded.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from oddsmith.maths.tail import Amount, Number, Tail


def interval_of(amount: Amount) -> Tail:
    """Returns the interval of a number or a tail. Multiplying by 1 turns a truth into a number."""
    return (
        Tail(amount.low, amount.high) if isinstance(amount, Tail) else Tail(amount * 1, amount * 1)
    )


def _bound(pick: Callable[[list[Number]], Number], ends: Iterable[Number | None]) -> Number | None:
    """Returns the bound that `pick` chooses, or None if any of the ends is unbounded."""
    listed = list(ends)
    return None if None in listed else pick([end for end in listed if end is not None])


def hull(*intervals: Tail) -> Tail:
    """Returns the smallest interval that contains all the given ones."""
    return Tail(_bound(min, [i.low for i in intervals]), _bound(max, [i.high for i in intervals]))


def overlap(a: Tail, b: Tail) -> tuple[Number | None, Number | None]:
    """Returns the lower and upper bounds of the intersection of two intervals."""
    low = max([end for end in (a.low, b.low) if end is not None], default=None)
    return low, min([end for end in (a.high, b.high) if end is not None], default=None)


def widened(old: Tail, new: Tail) -> Tail:
    """Returns an interval that contains both, and is loose enough to make an iteration end.

    A bound that has moved jumps to 0 if it can, and is otherwise dropped. So each bound can change
    at most twice.
    """
    both = hull(old, new)
    low = 0 if both.low is not None and both.low >= 0 else None
    high = 0 if both.high is not None and both.high <= 0 else None
    return Tail(
        old.low if both.low == old.low else low, old.high if both.high == old.high else high
    )


def highest(*intervals: Tail) -> Tail:
    """Returns the interval of the maximum of one number from each interval."""
    low = max([i.low for i in intervals if i.low is not None], default=None)
    return Tail(low, hull(*intervals).high)


def sum_of_several(count: Tail, each: Tail) -> Tail:
    """Returns the interval of the sum of `count` numbers that all lie in the interval `each`."""

    def highest_sum(end: Number | None) -> Number | None:
        if end is None or (end > 0 and count.high is None):
            return None
        return end * ((count.high if end > 0 else count.low) or 0)

    low = highest_sum(each.scaled(-1).high)
    return Tail(None if low is None else -low, highest_sum(each.high))
