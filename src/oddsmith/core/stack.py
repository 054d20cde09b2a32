"""Makes calls of any depth, by keeping a stack of our own beside Python's.

Calls nest on Python's stack while it has room. The first call that does not fit is postponed: an
exception abandons the calls that are open, and each is recorded as a task. The tasks are then run
one by one, innermost first. When a task makes the call that interrupted it, it finds the stored
result. So a call must be safe to run twice.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable
from contextvars import copy_context
from typing import NamedTuple, TypeVar, cast

from oddsmith.errors import LimitError, OddsmithError
from oddsmith.limits import budget, exceeded, tick
from oddsmith.maths.precision import Shortfall, Undecided, precision, precision_key

T = TypeVar("T")

# Python's usual limit is also about what a small C stack can take, so a higher one is not used.
_MOST_FRAMES = 1_000
_FRAMES_FOR_A_CALL = 450
"""A call starts only if this many frames are free. Fewer would postpone less, but risk overflow."""
_FRAMES_FOR_A_FEW_CALLS = 600


def _has_room(frames: int, limit: int) -> bool:
    """Whether Python's stack can grow by `frames` and still be within `limit`."""
    try:
        sys._getframe(max(limit - frames, 0))
    except ValueError:
        return True
    return False


class TooDeep(LimitError):
    """A call was made again within itself, or calls are nested beyond the limit `call_depth`."""


def too_deep() -> LimitError:
    return exceeded("call_depth", "these calls go too deep, or never end", kind=TooDeep)


class _Task:
    """A call that is waiting to be run, or to be run again."""

    def __init__(self, key: Hashable, work: Callable[[], object], depth: int) -> None:
        self.key, self.work, self.depth = key, work, depth
        self.context = copy_context()
        self.finished_calls: list[Hashable] = []


class _Postponed(Exception):
    """Unwinds Python's stack, and collects a task for each call that it abandons."""

    def __init__(self, task: _Task) -> None:
        self.tasks = [task]
        """The abandoned calls, innermost first."""


class _Ending(NamedTuple):
    """How a task ended: its result or its error, and whether it left probability unresolved."""

    result: object
    error: OddsmithError | Undecided | None
    shortfall: Shortfall | None

    def replayed(self) -> object:
        precision().record_shortfall(self.shortfall)
        if self.error:
            raise self.error.with_traceback(None)
        return self.result


class Stack:
    """The calls that are open in one evaluation."""

    def __init__(self) -> None:
        self._depth = 0
        self._deepest = budget().limits.call_depth
        self._open: set[Hashable] = set()
        self._endings: dict[Hashable, _Ending] = {}

    @property
    def has_room_to_spare(self) -> bool:
        """Whether Python's stack has room for a call that cannot be postponed."""
        return _has_room(_FRAMES_FOR_A_FEW_CALLS, sys.getrecursionlimit())

    def call(self, what: Hashable, work: Callable[[], T]) -> T:
        """Returns `work()`, however deep that goes.

        `what` must tell this call from every call that could give another result. A call that is
        made again within itself would never end, and so raises `TooDeep` at once.
        """
        tick()
        key = what, precision_key()
        if key in self._endings:
            return cast("T", self._endings[key].replayed())
        if key in self._open or self._depth >= self._deepest:
            raise too_deep()
        if not self._open:
            return cast("T", self._drive(_Task(key, work, 0)).replayed())
        if not _has_room(_FRAMES_FOR_A_CALL, min(sys.getrecursionlimit(), _MOST_FRAMES)):
            raise _Postponed(_Task(key, work, self._depth))
        self._open.add(key)
        self._depth += 1
        try:
            return work()
        except _Postponed as postponed:
            postponed.tasks.append(_Task(key, work, self._depth - 1))
            raise
        finally:
            self._depth -= 1
            self._open.discard(key)

    def _drive(self, first: _Task) -> _Ending:
        """Runs the outermost call, and every task that is postponed within it, until all end."""
        tasks = [first]
        self._open.add(first.key)
        try:
            while True:
                task = tasks[-1]
                self._depth = task.depth + 1
                try:
                    ending = task.context.run(_ending_of, task.work)
                except _Postponed as postponed:
                    tasks += reversed(postponed.tasks)
                    self._open.update([waiting.key for waiting in postponed.tasks])
                    continue
                self._open.discard(tasks.pop().key)
                for key in task.finished_calls:
                    self._endings.pop(key, None)
                if not tasks:
                    return ending
                self._endings[task.key] = ending
                tasks[-1].finished_calls.append(task.key)
        finally:
            self._depth = 0
            self._open.clear()
            self._endings.clear()


def _ending_of(work: Callable[[], object]) -> _Ending:
    attempt = precision()
    outer, attempt.shortfall = attempt.shortfall, None
    try:
        return _Ending(work(), None, attempt.shortfall)
    except (OddsmithError, Undecided) as error:
        return _Ending(None, error, attempt.shortfall)
    finally:
        attempt.shortfall = outer
