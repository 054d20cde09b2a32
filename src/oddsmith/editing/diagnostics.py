"""Errors and notices as an editor shows them: with their places, and their fixes as edits."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from typing import NamedTuple

from oddsmith.dialects.reader import DIALECTS, read
from oddsmith.dialects.rollers.chat import TOOLS, guessed
from oddsmith.errors import OddsmithError, ParseError
from oddsmith.frontend.plan import check_names
from oddsmith.limits import Limits, within
from oddsmith.notices import Notice
from oddsmith.source import Source, Span, as_read

_FOR_A_PROGRAMMER = re.compile(r"--[a-z]{3}|Limits\(|oddsmith\.")
_OFFER = re.compile(r"(?P<title>.*):\n(?P<reading>(?:  .*\n?)+)|(?P<advice>.+)")
_GUESS = re.compile(r"Did you mean `([^`]+)`\?")
_LONGEST_FOREIGN_TEXT = 20_000


class Fix(NamedTuple):
    """Put `text` from `start` up to `end`. The `reading` is how its lines then look."""

    title: str
    reading: str
    start: int
    end: int
    text: str


class Diagnostic(NamedTuple):
    message: str
    place: tuple[int, int] | None
    """None if it is about the whole text, or about a file that the text uses."""
    advice: tuple[str, ...]
    """The sentences of its hint that are no fixes, and that do not need the command or Python."""
    fixes: tuple[Fix, ...]
    notations: tuple[str, ...]
    """The other notations in which the text can be read, if it cannot in its own."""


def diagnostic(problem: OddsmithError | Notice, text: str, dialect: str = "oddsmith") -> Diagnostic:
    """`text` is the one that was read, in that `dialect`."""
    span, message = problem.span, problem.message
    if span and span.source.name:
        message = f"in {span.source.name}, line {span.line}: {message}"
        span = None
    advice, fixes = [], []
    for offer in _OFFER.finditer(problem.hint or ""):
        said = offer["advice"] or offer["title"]
        if span and offer["reading"]:
            reading = offer["reading"].rstrip("\n")[2:].replace("\n  ", "\n")
            fixes.append(_fix(said, _replaced_by(reading, problem) or span.lines, reading, text))
        elif span and (guess := _GUESS.search(said)) and (word := _misspelt(span, guess[1])):
            fixes.append(_fix(said.replace(guess[0], "Did you mean"), word, guess[1], text))
        elif not _FOR_A_PROGRAMMER.search(said):
            advice.append(offer[0].replace(":\n  ", ": ").strip())
    place = (_offset(text, span.start), _offset(text, span.end)) if span else None
    is_unread = isinstance(problem, ParseError) or message.endswith("is not defined")
    notations = tuple(_notations(text, dialect)) if is_unread else ()
    return Diagnostic(message, place, tuple(advice), tuple(fixes), notations)


def _replaced_by(reading: str, problem: OddsmithError | Notice) -> Span | None:
    return problem.place if isinstance(problem, Notice) else problem.places.get(reading)


def _fix(title: str, place: Span, reading: str, text: str) -> Fix:
    """The edit is cut down to what changes."""
    old = place.text
    head = _shared(old, reading)
    tail = _shared(old[head:][::-1], reading[head:][::-1])
    start, end = _offset(text, place.start + head), _offset(text, place.end - tail)
    return Fix(title, reading, start, end, reading[head : len(reading) - tail])


def _shared(a: str, b: str) -> int:
    """The length of the start that they have in common."""
    differences = (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differences, min(len(a), len(b)))


def _misspelt(span: Span, meant: str) -> Span | None:
    """The likeliest of the error's own text and the words of its line; of equals, the nearest."""
    line = span.lines
    words = [
        Span(span.source, line.start + word.start(), line.start + word.end())
        for word in re.finditer(r"\w+", line.text[:1_000])
    ]

    def likeness(word: Span) -> tuple[float, int]:
        own = word.text[:100].lower()
        ratio = 0 if own == meant.lower() else SequenceMatcher(None, own, meant.lower()).ratio()
        return ratio, -abs(word.start - span.start)

    if span.text.isidentifier() and likeness(span)[0] >= 0.65:
        return span
    best = max([span, *words], key=likeness)
    return best if likeness(best)[0] >= 0.65 and best.text[0] not in '["' else None


def _offset(text: str, place: int) -> int:
    """Reading drops a byte order mark, and joins line ends and accents."""
    if text.isascii() and "\r" not in text:
        return min(place, len(text))
    beyond = bisect_left(range(len(text) + 1), place + 1, key=lambda end: len(as_read(text[:end])))
    return beyond - 1


def _notations(text: str, own: str) -> Iterator[str]:
    for dialect in DIALECTS if len(text) <= _LONGEST_FOREIGN_TEXT else ():
        with suppress(OddsmithError), within(Limits(seconds=2)):
            if dialect != own and _is_written_in(text, dialect):
                yield dialect


def _is_written_in(text: str, dialect: str) -> bool:
    """A roller would take a slip of ours for a comment, so that alone is no sign of it."""
    program = read(text, None, dialect)
    if dialect in TOOLS and not re.search(r"\[\[.*d\d", text, re.IGNORECASE):
        for line in text.splitlines():
            if line := line.strip():
                guessed(Span(Source(line), 0, len(line)), TOOLS[dialect])
    if dialect == "oddsmith":
        check_names(program, ())
    return bool(program.statements)
