"""Room on Python's stack for a text that is nested very deeply. Nothing else gets any."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_MOST_FRAMES_PER_LEVEL = 30
_LEAST_RISE = 250
_LOCK = threading.Lock()
_RISES: list[int] = []
"""By how much each call that is running needs Python's limit raised."""


def with_headroom(work: Callable[[], T], nesting: Callable[[], int]) -> T:
    """Run `work`. If it overflows, raise Python's limit a step at a time and run it again."""
    rise = 0
    while True:
        try:
            if not rise:
                return work()
            with _raised_by(rise):
                return work()
        except RecursionError:
            if rise >= nesting() * _MOST_FRAMES_PER_LEVEL:
                raise
            rise += max(rise // 2, _LEAST_RISE)


@contextmanager
def _raised_by(rise: int) -> Iterator[None]:
    _change(lambda: _RISES.append(rise))
    try:
        yield
    finally:
        _change(lambda: _RISES.remove(rise))


def _change(edit: Callable[[], None]) -> None:
    with _LOCK:
        usual = sys.getrecursionlimit() - max(_RISES, default=0)
        edit()
        sys.setrecursionlimit(usual + max(_RISES, default=0))


def reset_after_a_fork() -> None:
    """In a forked process, releases the lock that a thread of the parent may have held."""
    if _LOCK.locked():
        _LOCK.release()
