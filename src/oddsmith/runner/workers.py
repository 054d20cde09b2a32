"""`Workers`, an executor whose processes have hard caps, for running mechanics from strangers.

`Limits` relies on the engine's checking itself. These caps do not: a process that passes one is
killed and replaced. Each thread of a thread pool takes a process from `_Processes`, sends it a task
through a pipe, and waits for the reply.
"""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple, ParamSpec, TypeVar, cast

from oddsmith.core import recursion_limit
from oddsmith.errors import LimitError, OddsmithError
from oddsmith.scalars import unboxed
from oddsmith.syntax.parser import parse_program

P = ParamSpec("P")
T = TypeVar("T")

_LONGEST_WAIT = 10**6
"""The most seconds to wait on a pipe, since a much larger number would overflow the system call."""
_IMPORTED_LATE = (
    "difflib",
    "oddsmith.dialects.anydice.outputs",
    "oddsmith.dialects.rollers.programs",
    "oddsmith.runner.parallel",
)
# A process that is forked while another starts would hold that one's pipe open.
_STARTING = threading.Lock()


class Workers(Executor):
    """Runs `count` tasks at a time, each in a process that is killed if it passes a cap.

    `seconds` caps the time of one task. `megabytes` caps the memory that a task may take beyond
    what its process starts with.
    """

    def __init__(
        self,
        count: int | None = None,
        *,
        seconds: float | None = None,
        megabytes: float | None = None,
    ) -> None:
        """The `count` defaults to the number of processors, and either cap may be left out."""
        count, seconds, megabytes = unboxed(count), unboxed(seconds), unboxed(megabytes)
        if count is not None and (type(count) is not int or count < 1):
            raise ValueError(f"the count must be a whole number from 1 up, not {count!r}")
        for name, cap in {"seconds": seconds, "megabytes": megabytes}.items():
            if cap is not None and not (isinstance(cap, int | float) and 0 < cap < float("inf")):
                raise ValueError(f"the cap `{name}` must be a number above 0, not {cap!r}")
        if megabytes and sys.platform != "linux":
            hint = "Leave out `megabytes`, or run this on Linux."
            raise OddsmithError("this system cannot cap the memory of a process", hint=hint)
        self._max_workers = count or os.cpu_count() or 1
        self._threads = ThreadPoolExecutor(self._max_workers, "oddsmith")
        self._processes = _Processes(_Caps(seconds, megabytes))
        weakref.finalize(self, self._processes.dismiss)

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return self._threads.submit(self._processes.run, partial(fn, *args, **kwargs))

    def start_workers(self) -> None:
        """Starts every process now, and returns when they are all ready for a task."""
        self._processes.start(self._max_workers)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        try:
            self._threads.shutdown(wait, cancel_futures=cancel_futures)
        except KeyboardInterrupt:
            self.kill_workers()
            raise
        self._processes.dismiss()

    def kill_workers(self) -> None:
        """Shuts down at once. Waiting tasks are cancelled, and running ones fail."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._processes.dismiss(at_once=True)
        self._threads.shutdown()

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, KeyboardInterrupt):
            self.kill_workers()
        self.shutdown()


class _Caps(NamedTuple):
    seconds: float | None
    megabytes: float | None

    def passed(self, name: str) -> LimitError:
        """Returns the error for a task that has exceeded the cap with this name."""
        problem = "takes too long" if name == "seconds" else "needs too much memory"
        error = LimitError(f"this {problem}: the workers' cap `{name}` is {getattr(self, name):g}")
        error.limit = name
        return error


class _Processes:
    """The pool of processes.

    A new one is started when a task finds none idle, or finds one dead.
    """

    def __init__(self, caps: _Caps) -> None:
        self._caps = caps
        self._lock = threading.RLock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._is_dismissed = self._is_killed = False

    def run(self, task: Callable[[], T]) -> T:
        """Runs the task in some process, and returns its result or raises its error."""
        message = _pickled(task, "this task cannot be sent to a worker")
        while True:
            worker, was_idle = self._take()
            is_sound = False
            try:
                if not worker.accepts(message) and was_idle:
                    continue
                result, error = worker.answer()
                is_sound = not (isinstance(error, LimitError) and error.limit == "megabytes")
            finally:
                self._give_back(worker, is_sound=is_sound)
            if error:
                raise error
            return cast("T", result)

    def start(self, count: int) -> None:
        with self._lock:
            missing = 0 if self._is_dismissed else count - len(self._idle) - len(self._busy)
            new = [_Worker(self._caps) for _ in range(missing)]
            self._idle += new
            for worker in new:
                worker.wait_until_ready()

    def _take(self) -> tuple[_Worker, bool]:
        """Returns a worker for a task, and whether it was an idle one and not a new one."""
        with self._lock:
            if self._is_killed:
                raise OddsmithError("the workers were stopped")
            was_idle = bool(self._idle)
            self._busy.add(worker := self._idle.pop() if was_idle else _Worker(self._caps))
            return worker, was_idle

    def _give_back(self, worker: _Worker, *, is_sound: bool) -> None:
        with self._lock:
            self._busy.remove(worker)
            if is_sound and not self._is_dismissed:
                self._idle.append(worker)
            else:
                worker.end()

    def dismiss(self, *, at_once: bool = False) -> None:
        with self._lock:
            self._is_dismissed = True
            self._is_killed |= at_once
            while self._idle:
                self._idle.pop().end()
            for worker in self._busy if at_once else ():
                worker.process.kill()


class _Worker:
    """The parent's end of one worker process."""

    def __init__(self, caps: _Caps) -> None:
        self._caps, self._is_ready = caps, False
        _import_everything()
        with _STARTING:
            self._pipe, theirs = multiprocessing.Pipe()
            self.process = multiprocessing.Process(target=_serve, args=(theirs, caps), daemon=True)
            self.process.start()
            theirs.close()

    def wait_until_ready(self) -> None:
        with suppress(EOFError, OSError):  # the task that it is given will find that it has died
            self._is_ready = self._is_ready or self._pipe.recv()

    def accepts(self, task: bytes) -> bool:
        """Sends a task. False means that the process had died, so the task has not begun."""
        self.wait_until_ready()
        try:
            self._pipe.send_bytes(task)
            return bool(self._pipe.recv())
        except (EOFError, OSError):
            return False

    def answer(self) -> tuple[object, BaseException | None]:
        """Waits for the task's result and error. The cap on time runs only during this wait."""
        seconds = self._caps.seconds and min(self._caps.seconds, _LONGEST_WAIT)
        try:
            if not self._pipe.poll(seconds):
                raise self._caps.passed("seconds")
            reply = self._pipe.recv_bytes()
        except (EOFError, OSError):
            raise OddsmithError("the worker's process ended before its task did") from None
        return pickle.loads(reply) if reply else (None, self._caps.passed("megabytes"))

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self._pipe.close()


def _pickled(value: object, problem: str) -> bytes:
    try:
        return pickle.dumps(value)
    except MemoryError:
        raise
    except Exception as error:
        raise OddsmithError(f"{problem}: {error}") from error


def _import_everything() -> None:
    """Imports what oddsmith otherwise imports only when it is needed.

    A process that is forked while another thread is in the middle of an import would inherit
    that module's lock, with nobody to release it.
    """
    for module in _IMPORTED_LATE:
        import_module(module)


def _release_inherited_locks() -> None:
    """Replaces the locks that the parent's other threads may have held when it forked.

    Before Python 3.12, each `functools.cached_property` has one lock for all its instances.
    """
    recursion_limit.reset_after_a_fork()
    classes, seen = [object], {id(object)}
    for cls in classes:
        for member in list(vars(cls).values()):
            if issubclass(type(member), cached_property) and hasattr(member, "lock"):
                member.lock = threading.RLock()
        new = [subclass for subclass in type.__subclasses__(cls) if id(subclass) not in seen]
        classes += new
        seen.update(map(id, new))


def _serve(pipe: Connection, caps: _Caps) -> None:
    """The main loop of a worker process. An empty reply says that it has run out of memory."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _release_inherited_locks()
    _import_everything()
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    parse_program("d6")  # builds the parser
    if caps.megabytes:
        _cap_memory(caps.megabytes)
    with suppress(EOFError, OSError):
        pipe.send(True)
        while True:
            try:
                reply = _reply(_accepted(pipe), is_capped=bool(caps.megabytes))
            except MemoryError:
                if not caps.megabytes:
                    raise
                reply = b""
            pipe.send_bytes(reply)


def _accepted(pipe: Connection) -> bytes:
    """Receives the next task.

    The parent is told that it arrived, even if it did not fit in memory.
    """
    try:
        return pipe.recv_bytes()
    finally:
        pipe.send(True)


def _reply(task: bytes, *, is_capped: bool) -> bytes:
    """Runs a pickled task, and returns the pickled pair of its result and its error."""
    ending: tuple[object, BaseException | None]
    try:
        ending = pickle.loads(task)(), None
    except BaseException as error:
        if is_capped and MemoryError in (type(error), type(error.__context__)):
            return b""
        ending = None, error
    try:
        return _pickled(ending, "what this task gave cannot be sent back")
    except OddsmithError as error:
        return pickle.dumps((None, error))


def _end_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _cap_memory(megabytes: float) -> None:
    import resource  # Windows has none

    pages = int(Path("/proc/self/statm").read_text().split()[0])
    cap = pages * resource.getpagesize() + int(megabytes * 10**6)
    _, most = resource.getrlimit(resource.RLIMIT_AS)
    cap = min(cap, sys.maxsize if most == resource.RLIM_INFINITY else most)
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
