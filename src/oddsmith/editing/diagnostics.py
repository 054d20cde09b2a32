"""Errors and notices as an editor shows them: with their places, and their fixes as edits."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from oddsmith.dialects.reader import DIALECTS, read
from oddsmith.dialects.rollers.chat import TOOLS, guessed
from oddsmith.errors import OddsmithError, ParseError
from oddsmith.frontend.plan import check_names
from oddsmith.limits import Limits, within
from oddsmith.notices import Notice
from oddsmith.source import Source, Span, as_read

_FOR_A_PROGRAMMER = re.compile(r"--[a-z]{3}|Limits\(|oddsmith\.")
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
    fixes = [
        Fix(fix.title, fix.reading, *_offsets(text, fix.span), fix.text)
        for fix in problem.fixes
        if span and fix.span.source == span.source
    ]
    if problem.fixes:  # those that are about another file can only be shown as advice
        advice = [] if fixes else [str(fix).replace(":\n  ", ": ") for fix in problem.fixes]
    else:
        lines = (problem.hint or "").splitlines()
        advice = [line for line in lines if not _FOR_A_PROGRAMMER.search(line)]
    place = _offsets(text, span) if span else None
    is_unread = isinstance(problem, ParseError) or message.endswith("is not defined")
    notations = tuple(_notations(text, dialect)) if is_unread else ()
    return Diagnostic(message, place, tuple(advice), tuple(fixes), notations)


def _offsets(text: str, span: Span) -> tuple[int, int]:
    return _offset(text, span.start), _offset(text, span.end)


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
