"""Converts errors and notices for an editor, with offsets into its text and fixes as edits."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from oddsmith.dialects.lookalikes import AS_ROLL20
from oddsmith.dialects.reader import DIALECTS, read
from oddsmith.dialects.rollers.chat import TAKEN_FOR_A_COMMENT, TOOLS, guessed
from oddsmith.errors import OddsmithError, ParseError
from oddsmith.frontend.plan import check_names
from oddsmith.limits import Limits, within
from oddsmith.notices import Notice
from oddsmith.source import CellSource, Source, Span, as_read

_FOR_A_PROGRAMMER = re.compile(r"--[a-z]{3}|Limits\(|oddsmith\.")
"""Matches a hint that mentions a command-line option or Python, which an editor cannot use."""
_LIMIT = re.compile(r"the limit `(\w+)` is (\S+)$")
_UNITS = {"source_bytes": "bytes", "nesting": "levels", "call_depth": "nested calls"}
"""The unit of each limit whose name is not itself the unit."""
_LONGEST_FOREIGN_TEXT = 20_000
"""The longest text that is tried in other notations. Trying more would delay the diagnostic."""


class Fix(NamedTuple):
    """An edit that replaces the offsets from `start` up to `end` with `text`.

    `title` says what the edit achieves, and `reading` shows the affected lines after it.
    """

    title: str
    reading: str
    start: int
    end: int
    text: str


class Diagnostic(NamedTuple):
    """An error or a notice, in the form that an editor shows."""

    message: str
    place: tuple[int, int] | None
    """The start and end offsets, or None if the problem is in the whole text or in a used file."""
    advice: tuple[str, ...]
    """The lines of the hint, except for fixes and for advice about the command or Python. A fix for
    another file appears here as text, since it cannot be applied.
    """
    fixes: tuple[Fix, ...]
    notations: tuple[str, ...]
    """The other notations in which the text is valid, if it seems not to be in its own."""


def diagnostic(problem: OddsmithError | Notice, text: str, dialect: str = "oddsmith") -> Diagnostic:
    """Returns the diagnostic for a `problem` that arose from reading `text` in this `dialect`."""
    span, message = problem.span, _LIMIT.sub(_without_its_name, problem.message)
    if span and span.source.name:
        line = "" if isinstance(span.source, CellSource) else f", line {span.line}"
        message = f"in {span.source.name}{line}: {message}"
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
    notations = tuple(_notations(text, dialect, _notations_to_try(problem)))
    return Diagnostic(message, place, tuple(advice), tuple(fixes), notations)


def _without_its_name(limit: re.Match[str]) -> str:
    """Returns "the limit here is 30 seconds", since an editor's user cannot set `seconds`."""
    return f"the limit here is {limit[2]} {_UNITS.get(limit[1], limit[1])}"


def _offsets(text: str, span: Span) -> tuple[int, int]:
    return _offset(text, span.start), _offset(text, span.end)


def _offset(text: str, offset: int) -> int:
    """Converts an offset in the normalised source to an offset in the original text.

    They can differ, because reading drops a byte order mark, turns CRLF into LF, and composes
    accents.
    """
    if text.isascii() and "\r" not in text:
        return min(offset, len(text))
    beyond = bisect_left(range(len(text) + 1), offset + 1, key=lambda end: len(as_read(text[:end])))
    return beyond - 1


def _notations_to_try(problem: OddsmithError | Notice) -> Sequence[str]:
    """Returns the notations that the problem suggests the text may really be in."""
    if isinstance(problem, ParseError) or "is not defined" in problem.message:
        return DIALECTS
    if (problem.hint or "").endswith(AS_ROLL20):
        return ["roll20"]
    # A comment that starts with `#` is a comment in our own notation too.
    is_dropped = problem.message.endswith(TAKEN_FOR_A_COMMENT) and problem.span
    return ["oddsmith"] if is_dropped and not is_dropped.text.startswith("#") else []


def _notations(text: str, own: str, dialects: Sequence[str]) -> Iterator[str]:
    for dialect in dialects if len(text) <= _LONGEST_FOREIGN_TEXT else ():
        with suppress(OddsmithError), within(Limits(seconds=2)):
            if dialect != own and _is_written_in(text, dialect):
                yield dialect


def _is_written_in(text: str, dialect: str) -> bool:
    """Whether the text is plausibly in this dialect. A text that is not may also raise an error.

    A chat roller treats whatever it cannot parse as a comment, so it would accept most mistyped
    oddsmith programs. Its lines must therefore pass the stricter test of `guessed` as well.
    """
    program = read(text, None, dialect)
    if dialect in TOOLS and not re.search(r"\[\[.*d\d", text, re.IGNORECASE):
        for line in text.splitlines():
            if line := line.strip():
                guessed(Span(Source(line), 0, len(line)), TOOLS[dialect])
    if dialect == "oddsmith":
        check_names(program, ())
    return bool(program.statements)
