"""The names in a text. It is only scanned, since a text that is being typed seldom parses."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from oddsmith.editing.vocabulary import Word
from oddsmith.source import folded
from oddsmith.syntax.words import KEYWORDS, is_reserved

_TOKEN = re.compile(r"""#.*|"[^"\n]*"?|'[^'\n]*'?|[“„][^“”\n]*[”“]?|\d+(?:\.\d+)?|\w+|\S|\n""")
_PLAIN = re.compile(r"[ \t]*(-?\d{1,15}(?:\.\d+)?|true|false)[ \t]*(?=[;#]|$)", re.I | re.M)
_STARTERS = ("let", "def", "table")
_FIRST_WORDS = (*_STARTERS, "if", "not", "repeat", "true", "false")
_LAST_WORDS = ("highest", "lowest", "middle", "true", "false", "least", "most")
_LONGEST_HELP = 100


class Parameter(NamedTuple):
    """A top-level `let` of a plain number or truth, and the place of its value."""

    name: str
    kind: str
    """`number` or `truth`"""
    start: int
    end: int


class _Token(NamedTuple):
    text: str
    start: int
    depth: int
    """How many brackets are open around it."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def word(self) -> str:
        return self.text.lower()


def _statements(text: str) -> Iterator[list[_Token]]:
    statement: list[_Token] = []
    depth, is_on_a_new_line = 0, False
    for found in _TOKEN.finditer(text):
        word = found[0].lower()
        if word == "\n" or word[0] == "#":
            is_on_a_new_line = True
            continue
        is_at_the_margin = text[found.start() - 1 : found.start()] == "\n"
        is_new = is_on_a_new_line and not depth and _is_a_break(statement, word)
        if is_new or (is_at_the_margin and word in _STARTERS) or (word == ";" and not depth):
            yield statement
            statement, depth = [], 0
        is_on_a_new_line = False
        depth = max(depth - (word in ")]}"), 0)
        if word != ";" or depth:
            statement.append(_Token(found[0], found.start(), depth))
        depth += word in "([{"
    yield statement


def _is_a_break(statement: list[_Token], word: str) -> bool:
    last = statement[-1].word if statement else ""
    can_end = last in _LAST_WORDS or (
        last not in KEYWORDS and re.search(r"""[\w)\]}!%"'”]$""", last)
    )
    can_start = word in _FIRST_WORDS or (word not in KEYWORDS and re.match(r"""[\w([{"'“]""", word))
    return bool(can_end and can_start)


def parameters(text: str) -> list[Parameter]:
    found = []
    for tokens in _statements(text):
        if len(tokens) > 3 and (tokens[0].word, tokens[2].word) == ("let", "="):
            value = _PLAIN.match(text, tokens[2].end)
            if value and value.end(1) == tokens[-1].end:
                kind = "truth" if value[1].isalpha() else "number"
                found.append(Parameter(tokens[1].text, kind, *value.span(1)))
    return found


def names_at(text: str, offset: int, files: Mapping[str, str] | None = None) -> list[Word]:
    """The names that are defined for that place, with those of the `files` that it uses."""
    found: list[Word] = []
    statements = list(filter(None, _statements(text)))
    for tokens, following in zip(statements, [*statements[1:], None], strict=False):
        if re.search("[;\n]", text[offset : tokens[0].start]):
            break
        is_current = offset <= tokens[-1].end or not (
            (following and following[0].start <= offset) or _has_ended(text, tokens, offset)
        )
        if tokens[0].word == "use" and len(tokens) > 1 and tokens[1].text[0] in "\"'“„":
            used = (files or {}).get(tokens[1].text[1:-1], "") + "\n;"
            found += names_at(used, len(used))
        elif tokens[0].word == "def" or (tokens[0].word == "let" and not is_current):
            found += _defined(text, tokens, 0)
        if is_current:
            found += _bound_within(text, tokens, offset)
    return list({folded(word.text): word for word in found}.values())


def _has_ended(text: str, tokens: list[_Token], offset: int) -> bool:
    gap, last = text[tokens[-1].end : offset], tokens[-1]
    return not last.depth and (";" in gap or ("\n" in gap and _is_a_break(tokens, "name")))


def _bound_within(text: str, tokens: list[_Token], offset: int) -> Iterator[Word]:
    """A name is known until the brackets around it close; that of a `for` also before it."""
    around = [0]
    scopes: dict[int, list[Word]] = {0: []}
    for place, token in enumerate(tokens):
        if token.text in ")]}" and len(around) > 1:
            opening = around.pop()
            if tokens[opening - 1].start < offset <= token.start:
                yield from scopes[opening]
        own = scopes[around[-1]]
        if token.word == "for":
            own += [Word(x.text, "value", "", "Named by for.") for x in _pattern(tokens, place + 1)]
        elif token.start < offset and token.word == "repeat":
            own += [
                Word(x.text, "value", "", "Named by repeat.") for x in _pattern(tokens, place + 1)
            ]
        elif token.start < offset and token.word == "yield":
            own.append(Word("steps", "value", "", "How many rounds the loop took."))
        elif token.start < offset and token.word in ("let", "def"):
            if place and tokens[place - 1].text not in "(,[" and tokens[place - 1].word != "for":
                own += _defined(text, tokens, place)
            for name in _arguments(tokens, place):
                own.append(
                    Word(name.text, "value", "", f"An argument of {tokens[place + 1].text}.")
                )
        if token.text in "([{":
            around.append(place + 1)
            scopes[place + 1] = []
    for opening in around:
        if not opening or tokens[opening - 1].start < offset:
            yield from scopes[opening]


def _is_a_name(token: _Token) -> bool:
    return token.text.isidentifier() and not is_reserved(folded(token.text))


def _inside(tokens: list[_Token], opening: int) -> list[_Token]:
    """Up to the bracket that closes this one."""
    closings = (
        i for i in range(opening + 1, len(tokens)) if tokens[i].depth <= tokens[opening].depth
    )
    return tokens[opening + 1 : next(closings, len(tokens))]


def _pattern(tokens: list[_Token], place: int) -> list[_Token]:
    first = tokens[place : place + 2]
    if first and first[0].text == "[":
        return list(filter(_is_a_name, _inside(tokens, place)))
    return list(filter(_is_a_name, first[1:] if first and first[0].word == "def" else first[:1]))


def _arguments(tokens: list[_Token], place: int) -> list[_Token]:
    if tokens[place].word != "def" or [t.text for t in tokens[place + 2 : place + 3]] != ["("]:
        return []
    inside = _inside(tokens, place + 2)
    return [
        token
        for before, token in zip([tokens[place + 2], *inside], inside, strict=False)
        if before.word in ("(", ",", "def") and token.depth == inside[0].depth and _is_a_name(token)
    ]


def _defined(text: str, tokens: list[_Token], place: int) -> list[Word]:
    """Its help is the comment beside it or above it, or else its own first line."""
    start = tokens[place].start
    line, _, comment = text[start : start + 1_000].partition("\n")[0].partition("#")
    *_, above, indent = ["", *text[max(start - 1_000, 0) : start].split("\n")]
    if not comment and not indent.strip() and re.match(r"\s*#\s*[A-Z]", above):
        comment = above.partition("#")[2]
    help, names = (comment or line).strip()[:_LONGEST_HELP], _pattern(tokens, place + 1)
    if not _arguments(tokens, place):
        return [Word(name.text, "value", "", help) for name in names]
    inside = text[tokens[place + 2].end : _inside(tokens, place + 2)[-1].end]
    return [Word(name.text, "function", f"{name.text}({inside})", help) for name in names]
