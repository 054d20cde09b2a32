"""The errors that users can meet, and the fixes that those errors offer.

An error prints as its message, the line that caused it with carets under the cause, and a hint:

    line 2, column 7: `bonsu` is not defined
      d20 + bonsu
            ^^^^^
    Did you mean `bonus`?
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Self

from oddsmith.source import CellSource, Span, display_width, printable

_EXCERPT_WIDTH = 70
"""How many characters of a long line are shown on each side of the cause."""
_LONGEST_LINE = 400


class Fix(NamedTuple):
    """An edit that an error or a notice offers: write `text` in place of `span`.

    `str(fix)` gives the lines of the hint. For `4d6 keep 3`, the fix that replaces `3` with
    `highest 3` reads:

        For that many dice:
          4d6 keep highest 3
    """

    title: str
    span: Span
    text: str
    context: Span | None = None
    """The text to show with the edit made. By default this is the whole lines of `span`."""
    is_a_guess: bool = False
    """Whether the fix corrects the spelling of one word, and so is put as a short question."""

    @property
    def reading(self) -> str:
        """The text around the edit, as it will be once the edit is made."""
        if self.context:
            return self.context.replacing(self.span, self.text)
        return (self.span.before + self.text + self.span.after).strip()

    def __str__(self) -> str:
        if self.is_a_guess:
            return f"{self.title} `{self.text}`?"
        return "\n  ".join([f"{self.title}:", *self.reading.split("\n")])


Hint = str | Fix | None


class Located(Exception):
    """An exception that can be given its span by the code that it passes through.

    Operations such as division know nothing of the source, so their callers call `locate`.
    """

    span: Span | None = None

    def locate(self, span: Span | None) -> None:
        """Points the exception at `span`, unless an inner expression has already claimed it."""
        if self.span is None and span and span.source.text:
            self.span = span


class OddsmithError(Located):
    """The base class of every error that stops a mechanic from being answered."""

    may_be_foreign = False
    """Whether the text might be in another tool's notation. `dialects/hints.py` then checks."""

    is_reviewed = False
    """Whether `dialects/hints.py` has already looked for better fixes."""

    fixes: tuple[Fix, ...] = ()
    """The edits on offer. If there are any, `hint` is their text and nothing else."""

    def __init__(self, message: str, span: Span | None = None, hint: Hint = None) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.advise(hint)

    @classmethod
    def ambiguous(cls, message: str, span: Span, *readings: Fix) -> Self:
        """Returns an error for text with several possible meanings, with a fix for each."""
        error = cls(message, span)
        error.offer_readings(readings)
        return error

    def advise(self, hint: Hint) -> None:
        """Replaces the error's hint, and any fixes, with a sentence of advice or with one fix."""
        self.hint = None if hint is None else str(hint)
        self.fixes = (hint,) if isinstance(hint, Fix) else ()
        self.readings: tuple[str, ...] = ()

    def offer_readings(self, readings: Sequence[Fix]) -> None:
        """Replaces the error's hint with a fix for each thing that the text could mean."""
        self.hint = "\n".join(map(str, readings)) or None
        self.fixes = tuple(readings)
        self.readings = tuple([fix.reading for fix in readings if not fix.is_a_guess])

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
            place = str(name) if isinstance(self.span.source, CellSource) else place
            lines = [f"{place}: {_clipped(self.message)}", *_excerpt(self.span)]
        if self.hint:
            lines += map(_clipped, self.hint.split("\n"))
        return "\n".join(printable(line.replace("\t", " ")) for line in lines)


class ParseError(OddsmithError):
    """The text is not in the language, or could be read in two ways."""

    unfinished = False
    """Whether more text could complete the program, so that the REPL should read another line."""


class EvaluationError(OddsmithError):
    """The text is well formed, but has no answer."""


class NoOutputError(EvaluationError):
    """An AnyDice program ran to its end without reaching an `output`."""


class DoubtfulError(EvaluationError):
    """An error that an optimisation may have caused.

    `runner/backends.py` catches it, and runs the program again without rewrites. The user sees the
    error only if that run raises it too.
    """


class LimitError(OddsmithError):
    """The answer needs more than `Limits` allows."""

    limit: str | None = None
    """The name of the field of `Limits` that was exceeded."""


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


def similar_words(word: str, known: Iterable[str], likeness: float = 0.7) -> list[str]:
    """Returns the known words that `word` could be a misspelling of, with the closest first.

    Words that differ by one typing slip come first, as `if` does for `fi`. Then come the words that
    `difflib` rates at least as similar as `likeness`, which is a score from 0 to 1.
    """
    import difflib  # only errors need it, and start-up time counts

    # `dmg3` is more likely one more name than a misspelling of `dmg2`.
    word, letters = word[:80], re.sub("[0-9]", "0", word[:80])
    others = sorted({other for other in known if re.sub("[0-9]", "0", other) != letters})
    alike = difflib.get_close_matches(word, others, cutoff=likeness)
    return list(dict.fromkeys([*slips_for(word, others), *alike]))


def slips_for(typed: str, known: Iterable[str]) -> list[str]:
    """Returns the known words from which one slip gives the typed word, with the longest first."""
    found = {word for word in known if word != typed and _is_one_slip(typed, word)}
    return sorted(found, key=lambda word: (-len(word), word))


def _is_one_slip(typed: str, meant: str) -> bool:
    """Whether one letter was dropped or doubled, or two neighbouring letters were swapped."""
    return abs(len(typed) - len(meant)) <= 1 and any(
        typed in (meant[:at] + meant[at + 1 :], meant[: at + 1] + meant[at:])
        or typed == meant[:at] + meant[at : at + 2][::-1] + meant[at + 2 :]
        for at in range(len(meant))
    )


def closest_word(word: str, known: Iterable[str], likeness: float = 0.7) -> str | None:
    """Returns the known word that is spelt most like `word`, or None if none is close."""
    return next(iter(similar_words(word, known, likeness)), None)


def did_you_mean(word: str, known: Iterable[str], within: Span | None = None) -> Hint:
    """Returns a hint that names the closest known word, or None if none is close.

    If `word` is written `within` the given span, the hint is a fix that corrects it there.
    """
    if (meant := closest_word(word, known)) is None:
        return None
    found = within and [*re.finditer(rf"\b{re.escape(word)}\b", within.text, re.IGNORECASE)]
    if not within or not found:
        return f"Did you mean `{meant}`?"
    # A title comes first in a table's heading, and may happen to hold the same word.
    start, end = found[-1].span()
    return guess(Span(within.source, within.start + start, within.start + end), meant)


def guess(span: Span, meant: str, title: str = "Did you mean") -> Fix:
    """Returns a fix that corrects a misspelt word."""
    return Fix(title, span, meant, context=span, is_a_guess=True)


def _clipped(line: str) -> str:
    half = _LONGEST_LINE // 2
    return line if len(line) <= _LONGEST_LINE else f"{line[:half]} ... {line[-half:]}"


def _excerpt(span: Span) -> list[str]:
    """Returns the span's first line, and a line of carets to print under it."""
    marked, newline, _ = span.text.partition("\n")
    before, rest = span.before, marked + ("" if newline else span.after)
    if len(before) > _EXCERPT_WIDTH:
        before = "..." + before[-_EXCERPT_WIDTH:]
    if len(rest) > _EXCERPT_WIDTH:
        rest, marked = rest[:_EXCERPT_WIDTH] + "...", marked[:_EXCERPT_WIDTH]
    indent, length = (display_width(printable(t.replace("\t", " "))) for t in (before, marked))
    return [f"  {before}{rest}", "  " + " " * indent + "^" * max(length, 1)]
