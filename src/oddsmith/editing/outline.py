"""Finds the names and the parameters of a text that is being typed.

Such a text seldom parses, so there is no AST in which to resolve its names. But it can be cut into
words and statements by the parser's own lexer, and that is enough to see what each statement
defines. `_outline` does this, and skips whatever the lexer refuses.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from heapq import merge
from typing import NamedTuple

from oddsmith.editing.vocabulary import Word
from oddsmith.errors import OddsmithError
from oddsmith.source import NOWHERE, Source, Span, folded
from oddsmith.syntax.parser import tokens_in
from oddsmith.syntax.words import CLOSERS, CLOSING, Words

_PLAIN_VALUE = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?%?|true|false", re.IGNORECASE)
_LONGEST_HELP = 100
"""The most characters of help for a name. More would crowd an editor's list of completions."""


class Parameter(NamedTuple):
    """A top-level `let` of a plain number or truth, with the offsets of its value."""

    name: str
    kind: str
    """Either "number" or "truth"."""
    start: int
    end: int


@dataclass
class _Part:
    """A word of a statement. An opening bracket holds the statements up to its closing one."""

    type: str
    span: Span
    inside: list[list[_Part]] = field(default_factory=lambda: [[]])


class _Level(NamedTuple):
    """The whole text, or one pair of brackets, as it is seen from the cursor inside it."""

    above: list[list[_Part]]
    """The statements that end before the cursor."""
    current: list[_Part]
    before_the_cursor: int
    """How many parts of the current statement start before the cursor."""


def parameters(text: str) -> list[Parameter]:
    """Returns each top-level statement like `let bonus = 3`, for which to show a control."""
    found = []
    for parts in _outline(text, len(text) + 1)[0]:
        if len(parts) > 3 and [part.type for part in parts[:3]] == ["LET", "NAME", "EQUALS"]:
            value = parts[3].span.to(parts[-1].span)
            if _PLAIN_VALUE.fullmatch(value.text):
                kind = "truth" if value.text.isalpha() else "number"
                found.append(Parameter(parts[1].span.text, kind, value.start, value.end))
    return found


def names_at(text: str, offset: int, files: Mapping[str, str] | None = None) -> list[Word]:
    """Returns the names in scope at the offset, including those of any `files` that are used."""
    found: list[Word] = []
    for level in _outline(text, offset)[1]:
        for parts in level.above:
            if parts[0].type == "USE" and len(parts) > 1:
                used = (files or {}).get(parts[1].span.text[1:-1], "")
                found += [
                    word for own in _outline(used, len(used) + 1)[0] for word in _defined(own)
                ]
            found += _defined(parts)
        found += _bound_within(level)
    return list({folded(word.text): word for word in found}.values())


def _outline(text: str, offset: int) -> tuple[list[list[_Part]], list[_Level]]:
    """Returns the text's statements, and the levels around the offset from the outermost in."""
    source = Source(text.replace("\ufeff", " "))
    # A value is put at the cursor, so the parser's rules decide which statement the cursor is in.
    cursor = Span(source, offset, offset)
    words = Words(merge([("NUMBER", cursor)], _tokens(source), key=lambda token: token[1].start))
    around, levels = [_Part("", NOWHERE)], list[_Level]()
    for word in words.skipping_errors():
        is_at_the_margin = text[word.span.start - 1 : word.span.start] == "\n"
        if is_at_the_margin and word.type in ("LET", "DEF", "TABLE"):
            # A definition at the margin is a new statement, whatever was left open above it.
            del around[1:], words.open_brackets[:]
            around[0].inside.append([])
        if word.span is cursor:
            for *above, current in [part.inside for part in around]:
                levels.append(_Level([*filter(None, above)], current, len(current)))
        elif word.type == "_END":
            around[-1].inside.append([])
        elif word.type not in CLOSING:
            around[-1].inside[-1].append(part := _Part(word.type, word.span))
            around += [part] if word.type in CLOSERS else []
        elif len(around) > 1:
            bracket = around.pop()
            bracket.span = bracket.span.to(word.span)
    return [*filter(None, around[0].inside)], levels


def _tokens(source: Source) -> Iterator[tuple[str, Span]]:
    """Lexes each line by itself, so that an unclosed quote spoils only the rest of its line."""
    for line in re.finditer("(.*)\n?", source.text):
        with suppress(OddsmithError):
            yield from tokens_in(Span(source, *line.span(1)))
        if line.end() > line.end(1):
            yield "NEWLINE", Span(source, line.end(1), line.end())


def _bound_within(level: _Level) -> Iterator[Word]:
    """Yields the names that the statement at the cursor brings into scope there."""
    parts = level.current
    if parts and parts[0].type == "DEF":
        yield from _defined(parts)
        for name in _arguments(parts):
            yield Word(name, "value", "", f"An argument of {parts[1].span.text}.")
    for index, part in enumerate(parts):
        is_behind = index < level.before_the_cursor
        if part.type == "FOR" or (part.type == "REPEAT" and is_behind):
            help = f"Named by {part.type.lower()}."
            yield from [Word(name, "value", "", help) for name in _pattern(parts, index + 1)]
        elif part.type == "_YIELD" and is_behind:
            yield Word("steps", "value", "", "How many rounds the loop took.")


def _pattern(parts: list[_Part], index: int) -> list[str]:
    """Returns the names of the pattern at the index, which is `a`, `def a` or `[a, b]`."""
    match parts[index : index + 2]:
        case [_Part("LBRACKET", _, [items, *_]), *_]:
            return [item.span.text for item in items if item.type == "NAME"]
        case [_Part("NAME", name), *_] | [_Part("DEF"), _Part("NAME", name)]:
            return [name.text]
    return []


def _arguments(statement: list[_Part]) -> list[str]:
    """Returns the names in the brackets of `def f(a, b = 2)`."""
    match statement:
        case [_Part("DEF"), _Part("NAME"), _Part("LPAR", _, [items, *_]), *_]:
            starts = [0, *[i + 1 for i, item in enumerate(items) if item.type == "_COMMA"]]
            return [name for start in starts for name in _pattern(items, start)]
    return []


def _defined(statement: list[_Part]) -> list[Word]:
    """Returns the names that a `let` or a `def` defines, and nothing for another statement."""
    if statement[0].type not in ("LET", "DEF"):
        return []
    names, help = _pattern(statement, 1), _help_for(statement[0].span)
    if _arguments(statement):
        return [Word(names[0], "function", names[0] + statement[2].span.text, help)]
    return [Word(name, "value", "", help) for name in names]


def _help_for(keyword: Span) -> str:
    """Returns the comment beside a definition, or the one above it, or else its own first line."""
    text, start = keyword.source.text, keyword.start
    line, _, comment = text[start : start + 1_000].partition("\n")[0].partition("#")
    *_, above, indent = ["", *text[max(start - 1_000, 0) : start].split("\n")]
    if not comment and not indent.strip() and re.match(r"\s*#\s*[A-Z]", above):
        comment = above.partition("#")[2]
    return (comment or line).strip()[:_LONGEST_HELP]
