"""Parses the words after `table`, which the grammar delivers as a flat list.

A heading has one of three forms, and each gives its own node:

    table "Title" at least                    TableStart, with a view
    table "Title" median by ac                TableBy, with a figure and a `for` name
    table "Title" summary highest 3 by hits   TableRanked, with a view and a ranking
"""

from __future__ import annotations

from collections.abc import Sequence

from oddsmith.errors import Fix, ParseError, closest_word, did_you_mean
from oddsmith.source import Span
from oddsmith.syntax import nodes as n
from oddsmith.syntax.words import Word

VIEWS = ("exactly", "at least", "at most", "summary")
FIGURES = ("mean", "median", "deviation")
_ORDERS = ("lowest", "highest", "closest")
HEADING_WORDS = (*" ".join(VIEWS).split(), *FIGURES, *_ORDERS, "by", "to")
_MAX_DIGITS = 18
"""The most digits in a number of rows to keep. No search has more rows than that allows."""


def heading(
    span: Span, title: str | None, words: Sequence[Word], wanted: n.Output | None
) -> n.TableStart:
    """Returns the node for a `table` line. `wanted` is the output after `closest ... to`."""
    texts = [word.text for word in words]
    for index, word in enumerate(texts):
        if word in _ORDERS and "by" not in texts[:index]:
            view = _view(title, words[:index], words[index:])
            return _ranked(span, title, view, words[index:], wanted)
    if "by" not in texts:
        return n.TableStart(span, title, _view(title, words, ()))
    *figure, by, name = texts if len(texts) > 1 else ["", ""]
    if by != "by" or figure not in [[], *[[known] for known in FIGURES]]:
        _refuse_a_bare_title(title, words[: texts.index("by")], words[texts.index("by") :])
        hint = f'Write: table "Title" FIGURE by NAME. The figures are {", ".join(FIGURES)}.'
        raise ParseError("`by` takes a figure before it and a name after it", _span_of(words), hint)
    return n.TableBy(span, title, "exactly", figure[0] if figure else "mean", name)


def _span_of(words: Sequence[Word]) -> Span:
    return words[0].span.to(words[-1].span)


def _view(title: str | None, words: Sequence[Word], following: Sequence[Word]) -> str:
    """Returns the view that the words name. `following` is the rest of the heading."""
    if (view := " ".join([word.text for word in words]) or "exactly") in VIEWS:
        return view
    _refuse_a_bare_title(title, words, following)
    hint = did_you_mean(view, VIEWS, _span_of(words))
    hint = hint or did_you_mean(words[0].text, _ORDERS, words[0].span)
    if view in FIGURES:
        hint = f'Write: table "Title" {view} by NAME'
    hint = hint or 'Write: table "Title" at least'
    raise ParseError(f"the views are {', '.join(VIEWS)}", _span_of(words), hint)


def _refuse_a_bare_title(
    title: str | None, words: Sequence[Word], following: Sequence[Word]
) -> None:
    """Raises an error if the words look like a title without its quotes.

    The title is taken to be whatever precedes a view or a figure. Words that look like a misspelt
    view, figure or order are left for the caller to report.
    """
    texts, known = [word.text for word in words], (*VIEWS, *FIGURES)
    ends = [index for index in range(len(texts)) if " ".join(texts[index:]) in known]
    if title is not None or not words or 0 in ends:
        return
    if not ends and not following and closest_word(" ".join(texts), (*known, *_ORDERS), 0.8):
        return
    bare = _span_of(words[: ends[0]] if ends else words)
    quoted = Fix("Write", bare, f'"{bare.text}"')
    raise ParseError.ambiguous("a table's title needs quotes", bare, quoted)


def _ranked(
    span: Span, title: str | None, view: str, words: Sequence[Word], wanted: n.Output | None
) -> n.TableRanked:
    """Returns the node for a search. The `words` start at `lowest`, `highest` or `closest`."""
    order, *rest = [word.text for word in words]
    keep = None
    if rest and rest[0].isdecimal() and len(rest[0]) <= _MAX_DIGITS:
        if not (keep := int(rest.pop(0))):
            raise ParseError("a table must keep at least one row", words[1].span)
    field = rest[1] if len(rest) == 2 and rest[0] == "by" and order != "closest" else None
    if (rest and not field) or (order == "closest") != (wanted is not None):
        ending = "to MECHANIC" if order == "closest" else "by FIELD"
        hint = f'Write, for example: table "Title" summary {order} 3 {ending}'
        verb = "needs" if order == "closest" else "may have"
        message = f"`{order}` may have a written-out number, and then {verb} `{ending}`"
        raise ParseError(message, _span_of(words), hint)
    return n.TableRanked(span, title, view, order, keep, field, wanted)
