"""The errors a user can meet, each shown with its line, a caret and the fix."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from oddsmith.source import Reading, Span, display_width, printable

_CONTEXT = 70
_LONGEST_LINE = 400


class Located(Exception):
    """An exception that learns, on its way out, which part of the text it came from."""

    span: Span | None = None

    def locate(self, span: Span | None) -> None:
        """Point at `span`, unless something further in has been pointed at already."""
        if self.span is None and span and span.source.text:
            self.span = span


class OddsmithError(Located):
    """Anything that stops a mechanic from being answered."""

    may_be_foreign = False
    """Whether text in another tool's notation could be the cause."""

    def __init__(self, message: str, span: Span | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.hint = hint
        self.readings: tuple[str, ...] = ()
        self.places: dict[str, Span] = {}
        """What each reading replaces. One that is not here replaces the lines of the error."""

    @classmethod
    def ambiguous(cls, message: str, span: Span, *readings: tuple[str, str]) -> Self:
        """A refusal that offers each reading as (what it means, text to paste)."""
        lines = [f"{meaning}:\n{_indented(text)}" for meaning, text in readings]
        error = cls(message, span, "\n".join(lines))
        error.readings = tuple(str(text) for _, text in readings)
        error.places = {str(text): text.place for _, text in readings if isinstance(text, Reading)}
        return error

    @property
    def line(self) -> int | None:
        return self.span.line if self.span else None

    @property
    def column(self) -> int | None:
        return self.span.column if self.span else None

    def __str__(self) -> str:
        lines = [self.message]
        if self.span:
            name = self.span.source.name
            place = f"{name + ', ' if name else ''}line {self.line}, column {self.column}"
            lines = [f"{place}: {_clipped(self.message)}", *_excerpt(self.span)]
        if self.hint:
            lines += map(_clipped, self.hint.split("\n"))
        return "\n".join(printable(line.replace("\t", " ")) for line in lines)


class ParseError(OddsmithError):
    """The text is not in the language, or has two readings."""

    unfinished = False
    """Whether more text could complete it."""


class EvaluationError(OddsmithError):
    """The text is well formed, but has no answer."""


class NoOutputError(EvaluationError):
    """An AnyDice program ran to its end and showed nothing."""


class DoubtfulError(EvaluationError):
    """An error that a rewrite may have caused. It stands only if the plain program has it too."""


class LimitError(OddsmithError):
    """The answer needs more than `Limits` allows."""

    limit: str | None = None
    """The field of `Limits` that was passed."""


@contextmanager
def speculating() -> Iterator[None]:
    """Ignores the errors of work that is done ahead of time, and that may never be needed.

    If the program does reach that work, it is done again and fails then. Only running out of
    time ends the call at once.
    """
    try:
        yield
    except (EvaluationError, LimitError) as error:
        if isinstance(error, LimitError) and error.limit == "seconds":
            raise


def did_you_mean(word: str, known: Iterable[str], likeness: float = 0.65) -> str | None:
    """A hint that names the closest known word, if one is close."""
    import difflib  # only errors need it, and start-up time counts

    close = difflib.get_close_matches(word[:80], sorted(set(known) - {word}), n=1, cutoff=likeness)
    return f"Did you mean `{close[0]}`?" if close else None


def _indented(text: str) -> str:
    return "\n".join("  " + line for line in text.split("\n"))


def _clipped(line: str) -> str:
    half = _LONGEST_LINE // 2
    return line if len(line) <= _LONGEST_LINE else f"{line[:half]} ... {line[-half:]}"


def _excerpt(span: Span) -> list[str]:
    marked, newline, _ = span.text.partition("\n")
    before, rest = span.before, marked + ("" if newline else span.after)
    if len(before) > _CONTEXT:
        before = "..." + before[-_CONTEXT:]
    if len(rest) > _CONTEXT:
        rest, marked = rest[:_CONTEXT] + "...", marked[:_CONTEXT]
    indent, length = (display_width(printable(t.replace("\t", " "))) for t in (before, marked))
    return [f"  {before}{rest}", "  " + " " * indent + "^" * max(length, 1)]
