"""The stage between the lexer and the parser, which handles whatever depends on context.

It splits dice words, decides which line ends finish a statement, and recognises the words that are
special only in one position, such as `use`. For example:

    text      4d6kh3
    tokens    NUMBER(4) NAME(d6kh3)
    words     NUMBER(4) DIE(d6) SHORT_RANK(kh3)
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import NamedTuple

from oddsmith.errors import Fix, OddsmithError, ParseError
from oddsmith.limits import budget, exceeded, tick
from oddsmith.source import NOWHERE, Span, folded
from oddsmith.syntax.percent_signs import with_percentages


class Word(NamedTuple):
    """A token for the parser: its terminal in the grammar, its normalised text and its span."""

    type: str
    text: str
    span: Span


KEYWORDS = tuple(
    """let def if then else and or not in for given table of keep drop highest lowest middle count
    match as other reroll while explode compound depth limit repeat until do yield true false
    """.split()  # noqa: SIM905
)
ALL_KEYWORDS = (*KEYWORDS, "use", "expect", "note")
"""The reserved `KEYWORDS`, and the words that start a statement but can also be names."""
CLOSERS = {"LPAR": ")", "LBRACKET": "]", "LBRACE": "}", "DIE_OPEN": "}", "DECK_OPEN": "}"}
"""The closing bracket for each terminal that opens one."""

PLAIN_SIGNS = {"≥": ">=", "≤": "<=", "≠": "!=", "×": "*", "÷": "/", "−": "-", "–": "-"}
CLOSING = {"RPAR", "RBRACKET", "RBRACE"}
_VALUES = {"NAME", "NUMBER", "TEXT", "TRUE", "FALSE", "DIE"}
_ENDS_OPERAND = _VALUES | CLOSING | {"SHORT_RANK", "BANG", "FIELD"}
_ENDS_STATEMENT = _ENDS_OPERAND | {"HIGHEST", "LOWEST", "MIDDLE"}
_STARTS_STATEMENT = {
    *_VALUES,
    *CLOSERS,
    "PERCENT_DIE",
    "D",
    "LET",
    "DEF",
    "IF",
    "NOT",
    "REPEAT",
    "TABLE",
}

_RANK = r"[kd][hl][0-9]*|k[0-9]+"
_SHORTHAND = rf"(?:{_RANK}|(?:ro|rr|cs)[0-9]*)"
_DIE = r"d(?:[0-9]+|f)"
_DICE_WORD = re.compile(rf"{_DIE}{_SHORTHAND}*", re.ASCII | re.IGNORECASE)
_SHORTHAND_WORD = re.compile(rf"{_SHORTHAND}+", re.ASCII | re.IGNORECASE)
_PIECE = re.compile(
    rf"(?P<DIE>{_DIE})|(?P<SHORT_RANK>{_RANK})|(?P<SHORT_TEST>ro|rr|cs)|(?P<NUMBER>[0-9]+)"
)
_BARE_LETTER = re.compile(rf"(d[0-9]+{_SHORTHAND}*)(r[0-9]*|d[0-9]+)", re.ASCII | re.IGNORECASE)


def is_reserved(name: str) -> bool:
    return name in KEYWORDS or name == "d" or bool(_DICE_WORD.fullmatch(name))


class Words:
    """Converts the lexer's tokens into the words that the parser reads.

    `statement` holds the words of the current statement so far, and `open_brackets` the brackets
    that are not yet closed. `messages.py` uses both to explain an error.
    """

    def __init__(self, tokens: Iterable[tuple[str, Span]], *, expects: bool = False) -> None:
        """With `expects`, a leading `expect` is a keyword even where it could be a name."""
        self._expects = expects
        self._tokens = pairwise(chain(with_percentages(tokens), [("", NOWHERE)]))
        self.statement: list[Word] = []
        self.open_brackets: list[Word] = []
        self._has_seen_to = False

    def __iter__(self) -> Iterator[Word]:
        """Yields the words, with an `_END` between each statement and the next."""
        line_end = semicolon = None
        for (kind, span), following in self._tokens:
            tick()
            if kind == "NEWLINE":
                line_end = line_end or span
                continue
            if kind == "SEMICOLON":
                semicolon = semicolon or span
                continue
            if self.statement and self.statement[-1].type != "LBRACE":
                end = semicolon if kind != "RBRACE" else None
                if not semicolon and line_end and self._line_ends_statement(kind, span):
                    end = line_end
                if end:
                    yield Word("_END", "", end)
                    self.statement, self._has_seen_to = [], False
            line_end = semicolon = None
            for word in self._contextual_word(span, following) or self._pieces(kind, span):
                yield word
                self._record(word)
        if semicolon and self.statement and self.statement[-1].type not in _ENDS_STATEMENT:
            yield Word("_END", "", semicolon)

    def skipping_errors(self) -> Iterator[Word]:
        """Yields the same words as iterating does, but leaves out each token that is refused."""
        while True:
            with suppress(OddsmithError):
                yield from self
                return

    def _line_ends_statement(self, kind: str, span: Span) -> bool:
        """Whether the line break before this token ends the current statement."""
        if self.open_brackets and self.open_brackets[-1].type != "LBRACE":
            return False
        if self._is_in_a_heading():
            return True
        if self.statement[-1].type not in _ENDS_STATEMENT:
            return False
        if kind == "MINUS" and span.after[:1].strip():
            raise _leading_minus(span)
        return kind in _STARTS_STATEMENT

    def _contextual_word(self, span: Span, next_token: tuple[str, Span]) -> list[Word]:
        """Returns a list of one word if the token is special in this position, or else [].

        The special words are the key in `[hits: 2]`, `use` and its `with`, `note`, `expect`, and a
        table's heading.
        """
        following, text = next_token[0], span.text.lower()
        if following == "_COLON" and self.open_brackets and span.text.isidentifier():
            if self.open_brackets[-1].type in ("LBRACKET", "LPAR"):
                return [Word("KEY", folded(span.text), span)]
        if following == "TEXT" and (text == "use" or (text == "note" and not self.statement)):
            return [Word(text.upper(), text, span)]
        if text == "expect" and not self.statement:
            if self._expects or _cannot_follow_a_name(*next_token):
                return [Word("EXPECT", text, span)]
        if len(self.statement) == 2 and self.statement[0].type == "USE":
            return [Word("WITH", "with", span)] if span.text.lower() == "with" else []
        if self._is_in_a_heading() and span.text.isalnum():
            texts = [word.text for word in self.statement]
            is_to = span.text.lower() == "to" and "closest" in texts
            return [Word("TO" if is_to else "NAME", folded(span.text), span)]
        return []

    def _is_in_a_heading(self) -> bool:
        """Whether the next token is part of a `table` heading.

        Keywords and numbers there become plain names, which `headings.py` interprets.
        """
        if not self.statement or self.statement[0].type != "TABLE":
            return False
        return self.statement[-1].type in ("TABLE", "TEXT", "NAME") and not self._has_seen_to

    def _pieces(self, kind: str, span: Span) -> Iterator[Word]:
        """Yields the words of an ordinary token. Only dice and their shorthand give several."""
        text = span.text
        if kind == "PERCENT_DIE":
            yield Word("DIE", "d100", span)
        elif kind == "FIELD":
            _check_letters(Span(span.source, span.start + 1, span.end))
            yield Word(kind, folded(text[1:]), span)
        elif kind != "NAME":
            plain = text if kind == "TEXT" else PLAIN_SIGNS.get(text, text.lower())
            self._check_bang(plain, span)
            yield Word(kind, plain, span)
        elif _DICE_WORD.fullmatch(text) or (
            self.statement
            and self.statement[-1].type in _ENDS_OPERAND
            and _SHORTHAND_WORD.fullmatch(text)
        ):
            for piece in _PIECE.finditer(text.lower()):
                piece_span = Span(span.source, span.start + piece.start(), span.start + piece.end())
                yield Word(str(piece.lastgroup), piece[0], piece_span)
        else:
            _check_name(span)
            yield Word("NAME", folded(text), span)

    def _check_bang(self, text: str, span: Span) -> None:
        """Refuses `d6!>4`, which could compare the total or say which faces explode."""
        if not text.startswith(("<", ">")) or not self.statement:
            return
        bang = self.statement[-1]
        if bang.type == "BANG" and bang.span.end == span.start:
            both, clause = bang.span.to(span), "explode" if bang.text == "!" else "compound"
            raise ParseError.ambiguous(
                f"virtual tabletops disagree on `{both.text}`",
                both,
                Fix("To compare the total", both, f"{bang.text} {text} "),
                _in_words(f"To {clause} on those faces", both, f" {clause} {text}"),
            )

    def _record(self, word: Word) -> None:
        """Records a word that the parser has accepted, and tracks the open brackets."""
        self.statement.append(word)
        self._has_seen_to |= word.type == "TO"
        if word.type in CLOSING:
            del self.open_brackets[-1:]
        elif word.type in CLOSERS:
            self.open_brackets.append(word)
            if len(self.open_brackets) > budget().limits.nesting:
                raise exceeded("nesting", "brackets are nested too deeply", word.span)


def _cannot_follow_a_name(kind: str, span: Span) -> bool:
    """Whether the token starts an expression, and cannot continue one that is just a name.

    So `expect 1 < x` is an expectation, while `expect d6` may be a number of dice.
    """
    if kind == "NAME":
        return not _DICE_WORD.fullmatch(span.text) and not _SHORTHAND_WORD.fullmatch(span.text)
    return kind in ("TEXT", "NUMBER", "TRUE", "FALSE", "NOT", "IF", "REPEAT", "LBRACE", "DECK_OPEN")


def stray_character(span: Span) -> ParseError:
    """Returns the error for a character that cannot begin any token."""
    character = span.text
    if character in "\"'“”„‘’":
        return ParseError("this text has no closing quote on its line", span)
    name = unicodedata.name(character, "a control character").lower()
    return ParseError(f"`{character}` ({name}, U+{ord(character):04X}) means nothing here", span)


def _check_letters(span: Span) -> None:
    text = span.text
    if not text.isidentifier():
        at = next(i for i, c in enumerate(text) if not (f"_{c}" if i else c).isidentifier())
        raise stray_character(Span(span.source, span.start + at, span.start + at + 1))


def _check_name(span: Span) -> None:
    _check_letters(span)
    if found := _BARE_LETTER.fullmatch(span.text):
        raise _bare_letter(span, found[1], found[2][0].lower(), found[2][1:])


def _in_words(title: str, modifier: Span, clause: str) -> Fix:
    """Returns a fix that replaces a shorthand modifier with a clause in words.

    Such a clause takes the whole sum to its left. So if there is more on the line, the fix puts
    the dice and the clause in parentheses.
    """
    before = re.search(r"(?<![\w)])\d*(d[\df%]+)?$", modifier.before[-100:], re.IGNORECASE)
    after = re.match(r"[<>=]*\d*", modifier.after)
    if not before or not after:
        return Fix(title, modifier, clause)
    term = Span(modifier.source, modifier.start - len(before[0]), modifier.end + after.end())
    text = term.replacing(modifier, clause)
    return Fix(title, term, text if term.is_alone else f"({text})")


def _bare_letter(span: Span, dice: str, letter: str, number: str) -> ParseError:
    """Returns the error for `4d6r1` or `4d6d1`, whose letter has two possible meanings."""
    if letter == "r":
        once, again = f"{dice} reroll {number}", f"{dice} reroll while {number}"
        readings = (
            ("To reroll once, as Foundry does", once),
            ("To reroll until it stops coming up, as Roll20 does", again),
        )
    else:
        lowest, equal = f"{dice} drop lowest {number}", f"{dice} drop =={number}"
        readings = (
            ("To drop the lowest dice, as Roll20 and Foundry do", lowest),
            ("To drop dice showing that", equal),
        )
    return ParseError.ambiguous(
        f"virtual tabletops disagree on a bare `{letter}`",
        span,
        *[_in_words(meaning, span, text) for meaning, text in readings],
    )


def _leading_minus(minus: Span) -> ParseError:
    """Returns the error for a line such as `-d6`, which could continue the line above."""
    rest = re.split("[#;]", minus.after)[0].rstrip()
    whole = Span(minus.source, minus.start, minus.end + len(rest))
    return ParseError.ambiguous(
        "this line could go on from the one above, or start a new statement",
        minus,
        Fix("To subtract from the line above", minus, "- "),
        Fix("To start a new statement", whole, f"(-{rest})"),
    )
