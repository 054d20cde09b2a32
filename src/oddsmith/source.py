"""Source text, places in it, and how to show it safely."""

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
    """A stretch of a source, from `start` up to but not including `end`."""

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
        """What precedes the span on its first line."""
        text = self.source.text
        return text[text.rfind("\n", 0, self.start) + 1 : self.start]

    @property
    def after(self) -> str:
        """What follows the span on its last line."""
        return self.source.text[self.end :].partition("\n")[0]

    @property
    def lines(self) -> Span:
        """The whole lines that it touches, without the blanks around them."""
        text, start = self.before + self.text + self.after, self.start - len(self.before)
        start += len(text) - len(text.lstrip())
        return Span(self.source, start, start + len(text.strip()))

    def to(self, last: Span) -> Span:
        return Span(self.source, self.start, last.end)

    @property
    def is_alone(self) -> bool:
        """Whether nothing else is written on the span's lines."""
        return not (self.before + self.after).strip()

    def replacing(self, inner: Span, replacement: str) -> str:
        """The span's text with `replacement` in place of `inner`."""
        text = self.source.text
        return text[self.start : inner.start] + replacement + text[inner.end : self.end]


class Reading(str):
    """The type of the `readings` in some stored notices, which cannot be unpickled without it."""


@dataclass(frozen=True, slots=True)
class Translation(Source):
    """Our text for another tool's."""

    origins: tuple[tuple[Span, tuple[tuple[str, Span], ...]], ...] = field(default=(), repr=False)
    """For each line: what was typed, and some pieces of the line with what each stands for."""

    def typed(self, span: Span) -> Span:
        """The least that was typed whose translation has the span in it."""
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


NOWHERE = Span(Source(""), 0, 0)


def normalised(text: str, form: Literal["NFC", "NFKC"]) -> str:
    """In pieces, since the time that a run of combining marks takes is the square of its length."""
    if text.isascii():
        return text
    return "".join([unicodedata.normalize(form, piece) for piece in _PIECE.findall(text)])


def composed(text: str) -> str:
    """The form in which text is kept, so that equal letters are equal however they were typed."""
    return normalised(text, "NFC")


def as_read(text: str) -> str:
    """With plain line ends, and no byte order mark."""
    return _LINE_END.sub("\n", composed(text.removeprefix("\ufeff")))


def folded(name: str) -> str:
    """The form by which names are compared."""
    return normalised(name, "NFKC").casefold()


def printable(text: str) -> str:
    """Spell out the characters that a terminal or an XML parser would act on."""
    if text.isascii() and text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def display_width(text: str) -> int:
    """How many terminal cells `text` takes."""
    if text.isascii():
        return len(text)
    return sum(
        count * (2 if unicodedata.east_asian_width(character) in "WF" else 1)
        for character, count in Counter(text).items()
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )
