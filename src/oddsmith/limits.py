"""The limits on the time and memory of one call, and the checks that enforce them.

Each public function enters `within(limits)`, which starts a `Budget`. The engine cannot be
interrupted from outside, so it checks for itself: loops call `tick()`, and code that is about to
build something large calls `reserve` or one of the `check_` functions first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from sys import getsizeof
from time import monotonic

from oddsmith.errors import LimitError, OddsmithError
from oddsmith.scalars import unboxed
from oddsmith.source import Span

_BITS_PER_DIGIT = 3.3220
_BYTES_PER_ENTRY = 100
"""About what one entry of a `dict` of weights takes, apart from the digits of its numbers."""
_LONGEST_EARLY_LIST = 1_000
"""An expression that builds a longer list is not evaluated until the program reaches it."""
_COPIES_OF_TEXT = 3
_SIZES = ("megabytes", "digits", "outcomes")
"""The limits that are lifted while a finished result is shown, unless the caller set them."""
_QUIET_SECONDS = 1.0
"""Progress is first reported after this long, so that a quick answer shows no progress line."""
_REPORT_SECONDS = 0.2
"""The time between reports. A shorter one gives a smoother display, but calls the watcher more."""


@dataclass(frozen=True)
class Limits:
    """How much one call may use. A call that needs more raises `LimitError`.

    docs/limits.md describes each field.
    """

    seconds: float = 60
    outcomes: int = 2_000_000
    states: int = 500_000
    tolerance: float | Fraction = Fraction(1, 10**12)
    source_bytes: int = 1_000_000
    nesting: int = 1_000
    call_depth: int = 5_000
    rows: int = 100_000
    digits: int = 200_000
    megabytes: int = 500

    def __post_init__(self) -> None:
        for limit in fields(self):
            object.__setattr__(self, limit.name, value := unboxed(getattr(self, limit.name)))
            if not isinstance(value, int | float | Fraction) or not value > 0:
                raise ValueError(f"the limit `{limit.name}` must be a number above 0: {value!r}")
        if self.tolerance >= 1:
            raise ValueError(f"the tolerance must be below 1: {self.tolerance!r}")

    @property
    def exact_tolerance(self) -> Fraction:
        """The tolerance as it was written: 1e-12 is one in 10^12, and not the nearest float."""
        written = self.tolerance
        return Fraction(repr(written) if isinstance(written, float) else written)


Watcher = Callable[[float, str], None]
"""A function that is told the seconds spent so far, and what they are being spent on."""


class Budget:
    """The limits of the call that is running, together with its clock."""

    def __init__(self, limits: Limits, watcher: Watcher | None = None) -> None:
        self.limits = limits
        self.limits_set: Limits | None = limits
        """The limits as the caller gave them, or None outside any call."""
        self.bits = limits.digits * _BITS_PER_DIGIT
        self.activity = "working"
        self.simulating = False
        self.written = 0
        """How many characters of output have been written so far."""
        self.when_done: Callable[[], object] | None = None
        self._watcher = watcher
        self._started = monotonic()
        self.alarm = self._started + min(limits.seconds, _QUIET_SECONDS)
        """The time on the monotonic clock at which `attend` must next be called."""

    @property
    def spent(self) -> float:
        return monotonic() - self._started

    def backdate(self, seconds: float) -> None:
        """Counts `seconds` as already spent. A worker uses this to share its caller's clock."""
        self._started -= seconds
        self.attend()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """A context whose time does not count against the limit."""
        spent = self.spent
        yield
        self._started = monotonic() - spent

    def attend(self) -> None:
        """Raises an error if the time is up. Otherwise, reports progress and resets the alarm."""
        spent = self.spent
        if spent >= self.limits.seconds:
            raise exceeded("seconds", "this takes too long")
        if self._watcher:
            self._watcher(spent, self.activity)
        self.alarm = self._started + min(self.limits.seconds, spent + _REPORT_SECONDS)


_USUAL = Limits()
# Outside any guarded call, sizes are still checked but no clock runs.
_UNGUARDED = Budget(Limits(seconds=float("inf")))
_UNGUARDED.limits_set = None
_BUDGET = ContextVar("budget", default=_UNGUARDED)
_WATCHER: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
budget = _BUDGET.get


def tick() -> None:
    """Raises an error if the time is up. Every loop whose length the user controls calls this."""
    if monotonic() > budget().alarm:
        budget().attend()


def exceeded(
    limit: str, problem: str, span: Span | None = None, kind: type[LimitError] = LimitError
) -> LimitError:
    """Returns the error for exceeding the field `limit` of `Limits`, with a hint to raise it."""
    value = getattr(budget().limits, limit)
    flag = "--timeout SECONDS" if limit == "seconds" else f"--limit {limit}=N"
    hint = f"Raise it with {flag} or Limits({limit}=...)."
    if limit in ("seconds", "outcomes", "states", "megabytes", "digits"):
        fewer, estimate = "Or run fewer trials.", "Or estimate with --simulate N or simulate()."
        hint += " " + (fewer if budget().simulating else estimate)
    shown = f"{value:,}" if isinstance(value, int) else f"{float(value):g}"
    error = kind(f"{problem}: the limit `{limit}` is {shown}", span, hint)
    error.limit = limit
    return error


def check_length(count: int, things: str) -> None:
    """Refuses a list, a pool or a die that would have too many `things`, before it is built."""
    if count > budget().limits.outcomes:
        raise exceeded("outcomes", f"this has too many {things}")


def check_bits(bits: float) -> None:
    """Refuses a number that would have too many digits, before it is computed."""
    if bits > budget().bits:
        raise exceeded("digits", "this needs a number with too many digits")


def reserve(count: int, bits: int, outcome_bits: int = 0) -> None:
    """Refuses a table of `count` outcomes, with weights of `bits` each, if it would not fit."""
    check_length(count, "outcomes")
    check_bits(bits)
    check_bytes(count * ((bits + outcome_bits) // 8 + _BYTES_PER_ENTRY))


def check_bytes(size: int) -> None:
    if size > budget().limits.megabytes * 10**6:
        raise exceeded("megabytes", "this needs too much memory")
    tick()


@contextmanager
def short_lists_only() -> Iterator[None]:
    """Lowers the limit `outcomes`, for work that is done ahead of time and may never be needed."""
    clock = budget()
    limits = clock.limits
    clock.limits = _with_short_lists(limits)
    try:
        yield
    finally:
        clock.limits = limits


@lru_cache(8)
def _with_short_lists(limits: Limits) -> Limits:
    return replace(limits, outcomes=min(limits.outcomes, _LONGEST_EARLY_LIST))


def footprint(things: Sequence[object]) -> int:
    """Estimates how many bytes the objects take, including the parts of tuples and fractions."""
    size = 0
    while things:
        size += sum(map(getsizeof, things))
        nested = {id(thing): thing for thing in things if type(thing) is tuple}
        ratios = [thing.as_integer_ratio() for thing in things if type(thing) is Fraction]
        things = list(chain(*nested.values(), *ratios))
    return size


def spend(characters: int) -> None:
    """Counts output against the memory limit. Text is copied a few times before it is done."""
    current = budget()
    current.written += characters
    check_bytes(_COPIES_OF_TEXT * current.written)


class within:
    """A context that runs under `limits`, and turns Python's own exhaustion into a `LimitError`.

    If `limits` is None and a call is already running, its limits and its clock stay in force. If no
    call is running, `usual` applies, or else the default limits.
    """

    def __init__(self, limits: Limits | None, usual: Limits | None = None) -> None:
        if limits is not None and not isinstance(limits, Limits):
            raise TypeError(f"the limits must be a Limits, not {type(limits).__name__}")
        self._limits = limits or (usual or _USUAL if budget() is _UNGUARDED else None)

    def __enter__(self) -> None:
        if self._limits:
            self._token = _BUDGET.set(Budget(self._limits, _WATCHER.get()))

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        """Restores the outer budget, and reports a full stack or memory as a `LimitError`."""
        if not self._limits:
            return
        try:
            if error is None:
                return
            if isinstance(error, OddsmithError | RecursionError | MemoryError | OverflowError):
                # A caller who keeps the error would otherwise keep all the abandoned work.
                error.__traceback__ = error.__context__ = trace = None  # noqa: F841
            if isinstance(error, RecursionError):
                raise exceeded("call_depth", "this goes too deep") from None
            if isinstance(error, MemoryError | OverflowError):
                raise exceeded("megabytes", "this needs more memory than there is") from None
        finally:
            if when_done := budget().when_done:
                when_done()
            _BUDGET.reset(self._token)


class showing(within):
    """Like `within`, for computing the statistics or the output of a finished result.

    A result that was allowed to be computed should also be printable. So a limit on size applies
    here only if the caller has changed it from its default.
    """

    def __enter__(self) -> None:
        super().__enter__()
        current = budget()
        self._before = current.limits, current.bits, current.written
        usual = [size for size in _SIZES if getattr(current.limits, size) == getattr(Limits, size)]
        if usual:
            current.limits = replace(current.limits, **dict.fromkeys(usual, 2**62))
            current.bits = current.limits.digits * _BITS_PER_DIGIT

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        current, trace = budget(), None
        current.limits, current.bits, current.written = self._before
        super().__exit__(kind, error, trace)


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    """A context in which slow calls report their progress to `watcher`, as well as to
    any others.
    """
    outer = _WATCHER.get()

    def both(seconds: float, activity: str) -> None:
        for each in filter(None, [outer, watcher]):
            each(seconds, activity)

    token = _WATCHER.set(both)
    try:
        yield
    finally:
        _WATCHER.reset(token)
