"""Source text, spans of it, and the Unicode rules for comparing names and showing text safely.

Every node of the AST and of the IR has a `Span`, so that any error can point at its cause.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

# Controls, lone surrogates, line separators and the marks that reorder text on screen.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LINE_END = re.compile("\r\n?|[\x85\u2028\u2029]")
# A piece ends before an ASCII character if it can: nothing combines across that.
_PIECE = re.compile(r".{1,1000}(?=[\0-\x7f]|\Z)|.{1,1000}", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Source:
    """A program's text, and the name of its file if it has one."""

    text: str
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a source, from the offset `start` up to but not including `end`."""

    source: Source = field(repr=False, compare=False)
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return len(self.before) + 1

    @property
    def before(self) -> str:
        """The text that precedes the span on its first line."""
        text = self.source.text
        return text[text.rfind("\n", 0, self.start) + 1 : self.start]

    @property
    def after(self) -> str:
        """The text that follows the span on its last line."""
        return self.source.text[self.end :].partition("\n")[0]

    @property
    def lines(self) -> Span:
        """The whole lines that the span touches, without the blanks around them."""
        text, start = self.before + self.text + self.after, self.start - len(self.before)
        start += len(text) - len(text.lstrip())
        return Span(self.source, start, start + len(text.strip()))

    def to(self, last: Span) -> Span:
        """Returns the span from the start of this one to the end of `last`."""
        return Span(self.source, self.start, last.end)

    @property
    def is_alone(self) -> bool:
        """Whether nothing else is written on the span's lines."""
        return not (self.before + self.after).strip()

    def replacing(self, inner: Span, replacement: str) -> str:
        """Returns the span's text, with `replacement` in place of the span `inner`."""
        text = self.source.text
        return text[self.start : inner.start] + replacement + text[inner.end : self.end]


class Reading(str):
    """The type of the `readings` in some stored notices, which cannot be unpickled without it."""


@dataclass(frozen=True, slots=True)
class Translation(Source):
    """A source that we wrote, by translating another tool's formulas into our notation.

    The user has never seen this text, so an error in it must be pointed back at what they typed.
    """

    origins: tuple[tuple[Span, tuple[tuple[str, Span], ...]], ...] = field(default=(), repr=False)
    """For each line: the span that was typed, and pieces of the line with the span of each."""

    def typed(self, span: Span) -> Span:
        """Returns the smallest span of the user's own text whose translation contains `span`."""
        whole, pieces = self.origins[span.line - 1]
        fitting = [
            (len(piece), place.start, place)
            for piece, place in pieces
            if 0 <= self.text.find(piece, max(span.end - len(piece), 0)) <= span.start
        ]
        return min(fitting, key=lambda found: found[:2])[2] if fitting else whole


@dataclass(frozen=True, slots=True, kw_only=True)
class UsedSource(Source):
    """The text of a file that a `use` statement has brought in."""

    use: Span


@dataclass(frozen=True, slots=True)
class CellSource(Source):
    """The text of one cell of a spreadsheet. Its `name` gives the file, the row and the column."""


NOWHERE = Span(Source(""), 0, 0)
"""The span of a node that stands for no text."""


def normalised(text: str, form: Literal["NFC", "NFKC"]) -> str:
    """Returns the text in a Unicode normal form.

    It is normalised in pieces, because a run of combining marks takes quadratic time.
    """
    if text.isascii():
        return text
    return "".join([unicodedata.normalize(form, piece) for piece in _PIECE.findall(text)])


def composed(text: str) -> str:
    """Returns the form in which we keep text, so that `é` is equal to `é` however it was typed."""
    return normalised(text, "NFC")


def as_read(text: str) -> str:
    """Returns the text as the parser gets it: with plain line ends, and no byte order mark."""
    return _LINE_END.sub("\n", composed(text.removeprefix("\ufeff")))


def folded(name: str) -> str:
    """Returns the form in which names are compared, which ignores letter case."""
    return normalised(name, "NFKC").casefold()


def printable(text: str) -> str:
    """Returns the text with escapes for the characters that a terminal or XML parser
    would act on.
    """
    if text.isascii() and text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def display_width(text: str) -> int:
    """Returns how many cells of a terminal the text takes."""
    if text.isascii():
        return len(text)
    return sum(
        count * (2 if unicodedata.east_asian_width(character) in "WF" else 1)
        for character, count in Counter(text).items()
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )
