"""Finds the line on which a bracket is missing.

A line break inside brackets means nothing, so the parser reads on past a missing bracket, and fails
some lines later. Indentation shows where the writer meant the bracket to be. Here the parser stops
at `}`, but line 3 is indented no further than line 2, so line 2 should have closed its `(`:

    def turn = {
      let r = max(d6, d6
      r + 1
    }
"""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from oddsmith.errors import OddsmithError, ParseError
from oddsmith.repairs.spelling import ODDSMITH
from oddsmith.source import Span

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OPENERS = {closer: opener for opener, closer in _CLOSERS.items()}


class _Line(NamedTuple):
    """A line that has code. `span` leaves out its indentation and any comment."""

    span: Span
    indent: int
    brackets: list[Span]


class _Loss(NamedTuple):
    """A bracket that has no partner, and the place where that partner probably belongs."""

    bracket: Span
    place: Span


def point_at_a_lost_bracket(error: OddsmithError, place: Span) -> bool:
    """Moves a syntax error to the line that lacks a bracket. Returns whether it was moved."""
    if not isinstance(error, ParseError) or error.readings:
        return False
    lines = _lines(place)
    counts = Counter([bracket.text for line in lines for bracket in line.brackets])
    uneven = [pair for pair in _CLOSERS.items() if counts[pair[0]] != counts[pair[1]]]
    if len(uneven) != 1:
        return False
    ((opener, closer),) = uneven
    is_closer_lost = counts[opener] > counts[closer]
    loss = _unclosed(lines, opener) if is_closer_lost else _unopened(lines)
    if not loss or loss.place.line == place.line:
        return False
    if loss.place.line > place.line and "never closed" not in error.message:
        return False  # the parser has found another mistake, further up
    bracket = loss.bracket
    if bracket.line == loss.place.line and is_closer_lost:
        error.span, error.message = bracket, f"this `{opener}` is never closed"
        error.advise(f"Close it with `{closer}`.")
    else:
        error.span = loss.place
        lost = closer if is_closer_lost else opener
        error.message = (
            f"this line lacks the `{lost}` for the `{bracket.text}` on line {bracket.line}"
        )
        error.advise(None)
    return True


def _lines(place: Span) -> list[_Line]:
    source = place.source
    code = ODDSMITH.prose.sub(lambda m: (" " if m[0][0] == "#" else "_") * len(m[0]), source.text)
    lines = []
    for found in re.finditer(r"^([^\S\n]*)(\S(?:.*\S)?)", code, re.MULTILINE):
        start, end = found.span(2)
        brackets = [Span(source, at, at + 1) for at in range(start, end) if code[at] in "()[]{}"]
        lines.append(_Line(Span(source, start, end), len(found[1]), brackets))
    return lines


def _unclosed(lines: list[_Line], opener: str) -> _Loss | None:
    """Finds the first such bracket that is still open where the layout says it is closed."""
    opened: list[tuple[Span, _Line]] = []
    for previous, line in zip([None, *lines], [*lines, None], strict=True):
        if previous and opened and opened[-1][0].text == opener:
            bracket, own = opened[-1]
            # A line that starts with a closing bracket may be level with the line that opened it.
            is_closing = line is not None and line.span.text[0] == _CLOSERS[opener]
            if line is None or line.indent + is_closing <= own.indent:
                is_a_block = bracket.end == own.span.end and previous is not own
                return _Loss(bracket, _below(previous) if is_a_block else bracket)
        for bracket in line.brackets if line else ():
            assert line
            if bracket.text in _CLOSERS:
                opened.append((bracket, line))
            elif opened and _CLOSERS[(inner := opened.pop()[0]).text] != bracket.text:
                return _Loss(inner, inner)
    return None


def _unopened(lines: list[_Line]) -> _Loss | None:
    """Finds the first closing bracket that has no partner.

    If it starts its line, the partner belongs on the nearest line above that is level with it.
    """
    opened: list[tuple[Span, _Line]] = []
    for index, line in enumerate(lines):
        for bracket in line.brackets:
            if bracket.text in _CLOSERS:
                opened.append((bracket, line))
                continue
            fits = bool(opened) and opened[-1][0].text == _OPENERS[bracket.text]
            is_first = bracket.start == line.span.start
            if is_first and (not fits or opened[-1][1].indent < line.indent):
                level = [above for above in lines[:index] if above.indent <= line.indent]
                return _Loss(bracket, _end_of(level[-1])) if level else None
            if not fits:
                return None  # the parser's own error is as good as any guess
            partner, own = opened.pop()
            if not is_first and partner.end == own.span.end and line.indent > own.indent:
                return _Loss(bracket, bracket)  # it would end a block in the middle of a line
    return None


def _end_of(line: _Line) -> Span:
    return Span(line.span.source, line.span.end, line.span.end)


def _below(line: _Line) -> Span:
    """Returns the empty span at the start of the next line."""
    source = line.span.source
    start = min(line.span.end + len(line.span.after) + 1, len(source.text))
    return Span(source, start, start)
