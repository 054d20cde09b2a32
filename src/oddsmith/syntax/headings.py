"""Reads the words after `table`: a view, and then a figure by a name, or a ranking."""

from __future__ import annotations

from collections.abc import Sequence

from oddsmith.errors import Fix, ParseError, closest_word, did_you_mean
from oddsmith.source import Span
from oddsmith.syntax import nodes as n
from oddsmith.syntax.words import Word

VIEWS = ("exactly", "at least", "at most", "summary")
FIGURES = ("mean", "median", "deviation")
_ORDERS = ("lowest", "highest", "closest")
_LONGEST_NUMBER = 18


def heading(
    span: Span, title: str | None, words: Sequence[Word], wanted: n.Output | None
) -> n.TableStart:
    said = [word.text for word in words]
    for place, word in enumerate(said):
        if word in _ORDERS and "by" not in said[:place]:
            view = _view(title, words[:place], words[place:])
            return _ranked(span, title, view, words[place:], wanted)
    if "by" not in said:
        return n.TableStart(span, title, _view(title, words, ()))
    *figure, by, name = said if len(said) > 1 else ["", ""]
    if by != "by" or figure not in [[], *[[known] for known in FIGURES]]:
        _refuse_a_bare_title(title, words[: said.index("by")], words[said.index("by") :])
        hint = f'Write: table "Title" FIGURE by NAME. The figures are {", ".join(FIGURES)}.'
        raise ParseError("`by` takes a figure before it and a name after it", _place(words), hint)
    return n.TableBy(span, title, "exactly", figure[0] if figure else "mean", name)


def _place(words: Sequence[Word]) -> Span:
    return words[0].span.to(words[-1].span)


def _view(title: str | None, words: Sequence[Word], following: Sequence[Word]) -> str:
    if (view := " ".join([word.text for word in words]) or "exactly") in VIEWS:
        return view
    _refuse_a_bare_title(title, words, following)
    hint = did_you_mean(view, VIEWS, _place(words))
    hint = hint or did_you_mean(words[0].text, _ORDERS, words[0].span)
    if view in FIGURES:
        hint = f'Write: table "Title" {view} by NAME'
    hint = hint or 'Write: table "Title" at least'
    raise ParseError(f"the views are {', '.join(VIEWS)}", _place(words), hint)


def _refuse_a_bare_title(
    title: str | None, words: Sequence[Word], following: Sequence[Word]
) -> None:
    """The title is what stands before a view or a figure, unless it all looks like a typo."""
    said, known = [word.text for word in words], (*VIEWS, *FIGURES)
    ends = [place for place in range(len(said)) if " ".join(said[place:]) in known]
    if title is not None or not words or 0 in ends:
        return
    if not ends and not following and closest_word(" ".join(said), (*known, *_ORDERS), 0.8):
        return
    bare = _place(words[: ends[0]] if ends else words)
    quoted = Fix("Write", bare, f'"{bare.text}"')
    raise ParseError.ambiguous("a table's title needs quotes", bare, quoted)


def _ranked(
    span: Span, title: str | None, view: str, words: Sequence[Word], wanted: n.Output | None
) -> n.TableRanked:
    order, *rest = [word.text for word in words]
    keep = None
    if rest and rest[0].isdecimal() and len(rest[0]) <= _LONGEST_NUMBER:
        if not (keep := int(rest.pop(0))):
            raise ParseError("a table must keep at least one row", words[1].span)
    field = rest[1] if len(rest) == 2 and rest[0] == "by" and order != "closest" else None
    if (rest and not field) or (order == "closest") != (wanted is not None):
        ending = "to MECHANIC" if order == "closest" else "by FIELD"
        hint = f'Write, for example: table "Title" summary {order} 3 {ending}'
        verb = "needs" if order == "closest" else "may have"
        message = f"`{order}` may have a written-out number, and then {verb} `{ending}`"
        raise ParseError(message, _place(words), hint)
    return n.TableRanked(span, title, view, order, keep, field, wanted)
