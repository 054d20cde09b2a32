"""Raises Python's recursion limit for a text that is nested very deeply, and for nothing else.

The parser's tree, the front end and the compiler recurse once for each level of nesting. Deep
*calls* are a separate matter, which `stack.py` handles without raising the limit.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_MOST_FRAMES_PER_LEVEL = 30
"""If one level of nesting seems to need more frames than this, the overflow has another cause."""
_LEAST_RISE = 250
"""The first rise. A larger one needs fewer retries, but goes further beyond what is needed."""
_LOCK = threading.Lock()
_RISES: list[int] = []
"""For each call that is running, by how much it needs the limit raised. Threads share the limit."""


def with_headroom(work: Callable[[], T], nesting: Callable[[], int]) -> T:
    """Returns `work()`. If that overflows the stack, raises the limit a step and runs it again.

    `nesting` returns the depth of the text, which bounds how far the limit is raised.
    """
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
