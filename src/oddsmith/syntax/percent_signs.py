"""Decides whether each `%` makes a percentage, or takes a remainder.

A `%` makes a percentage if it directly follows a number, and no operand follows it. The number and
the `%` then become one `NUMBER` token, so the grammar needs no rule for percentages:

    60% * 2      NUMBER(60%) TIMES(*) NUMBER(2)
    7%4          NUMBER(7) TIMES(%) NUMBER(4)
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat

from oddsmith.errors import Fix, ParseError
from oddsmith.source import Span

Token = tuple[str, Span]
"""A terminal of the grammar, and the text that it matched."""

_STARTS_OPERAND = {"NUMBER", "NAME", "TRUE", "FALSE", "D", "PERCENT_DIE"}
_STARTS_OPERAND |= {"LPAR", "LBRACKET", "LBRACE", "DIE_OPEN", "DECK_OPEN"}
_BLANK = re.compile(r"\s*(#.*)?")


def with_percentages(tokens: Iterable[Token]) -> Iterator[Token]:
    """Yields the tokens, with the number and the `%` of each percentage joined into one."""
    tokens = iter(tokens)
    waiting: list[Token] = []
    """The tokens that have been read ahead, with the next one last."""
    brackets: list[str] = []
    first: Span | None = None
    """The first token of the current statement on the current line."""

    def take() -> Token | None:
        return waiting.pop() if waiting else next(tokens, None)

    while token := take():
        kind, span = token
        first = None if kind in ("NEWLINE", "SEMICOLON", "LBRACE") else first or span
        if kind in ("RPAR", "RBRACKET", "RBRACE"):
            del brackets[-1:]
        elif kind in ("LPAR", "LBRACKET", "LBRACE", "DIE_OPEN", "DECK_OPEN"):
            brackets.append(kind)
        elif kind == "NUMBER" and _is_followed_by_percent(span):
            # Read the `%` and four more tokens, with blanks in place of any beyond the text's end.
            ahead: list[Token] = []
            words = (own for own in _recorded(iter(take, None), ahead) if own[0] != "NEWLINE")
            _, *following = islice(chain(words, repeat(("", span))), 5)
            percentage = Span(span.source, span.start, span.end + 1)
            statement = first if brackets[-1:] in ([], ["LBRACE"]) else None
            if _is_a_percentage(percentage, following, statement):
                token, ahead = (kind, percentage), ahead[1:]
            waiting += reversed(ahead)
        yield token


def _is_followed_by_percent(number: Span) -> bool:
    return number.text != "" and number.source.text.startswith("%", number.end)


def _recorded(tokens: Iterator[Token], record: list[Token]) -> Iterator[Token]:
    for token in tokens:
        record.append(token)
        yield token


def _is_a_percentage(written: Span, following: list[Token], statement: Span | None) -> bool:
    """Whether text such as `60%` is a percentage, given the four tokens that follow it.

    `statement` is the start of its statement. That is None inside brackets, where a line break
    means nothing. Four tokens are needed for `60% - 5% x`, where they are `-`, `5`, `%` and `x`.
    """
    first, (kind, span), _, fourth = following
    if first[0] != "MINUS":
        return not _is_an_operand(first, written, statement)
    if (
        kind == "NUMBER"
        and _is_followed_by_percent(span)
        and not _is_an_operand(fourth, span, statement)
    ):
        return True  # as in `60% - 5%`
    sign = Span(written.source, written.end - 1, written.end)
    raise ParseError.ambiguous(
        "this `%` could make a percentage, or take a remainder",
        sign,
        Fix("To subtract from a percentage", written, f"({written.text})"),
        Fix("For the remainder after dividing by a negative number", sign, " %"),
    )


def _is_an_operand(token: Token, number: Span, statement: Span | None) -> bool:
    """Whether the token starts the right operand of the `%` that follows `number`.

    A token on a later line starts a new statement instead. The exceptions are a line that is
    indented further, and a line that is only a number, which would be a pointless statement.
    """
    kind, span = token
    if kind not in _STARTS_OPERAND:
        return False
    if not statement or "\n" not in span.source.text[number.end : span.start]:
        return True
    is_a_lone_number = kind == "NUMBER" and bool(_BLANK.fullmatch(span.after))
    is_a_keyword = span.text.lower() in ("expect", "note", "use")
    return is_a_lone_number or (span.column > statement.column and not is_a_keyword)
