"""Notices, which are warnings about text that runs, but may not mean what its writer meant.

For example, `10d6 >= 5` compares the total, where some other tools would count the dice. Any code
can call `notify`, and whoever shows the result collects the notices with `noticing`.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from oddsmith.errors import Fix, Hint, OddsmithError
from oddsmith.source import Span


@dataclass(frozen=True)
class Notice:
    """A warning about a span of the text. It prints in the same way as an error."""

    message: str
    span: Span
    hint: str | None = None
    readings: tuple[str, ...] = ()
    """The statement, rewritten to mean what may have been intended."""
    fixes: tuple[Fix, ...] = field(default=(), compare=False, repr=False)
    """The edits on offer. If there are any, `hint` starts with their text."""

    @staticmethod
    def advising(message: str, span: Span, hint: Hint) -> Notice:
        """Returns a notice whose hint may be a fix."""
        if not isinstance(hint, Fix):
            return Notice(message, span, hint)
        return Notice(message, span, str(hint), () if hint.is_a_guess else (hint.reading,), (hint,))

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column

    def __str__(self) -> str:
        return str(OddsmithError(self.message, self.span, self.hint))


_LISTENERS: ContextVar[tuple[dict[Notice, None], ...]] = ContextVar("notices", default=())


def notify(*notices: Notice) -> None:
    for heard in _LISTENERS.get():
        heard.update(dict.fromkeys(notices))


@contextmanager
def noticing() -> Iterator[dict[Notice, None]]:
    """A context that collects the notices given inside it, without repeats, as keys of a `dict`."""
    heard: dict[Notice, None] = {}
    token = _LISTENERS.set((*_LISTENERS.get(), heard))
    try:
        yield heard
    finally:
        _LISTENERS.reset(token)


@contextmanager
def without_notices() -> Iterator[None]:
    """A context whose notices reach nobody, for checking a text that the user did not write."""
    token = _LISTENERS.set(())
    try:
        yield
    finally:
        _LISTENERS.reset(token)
