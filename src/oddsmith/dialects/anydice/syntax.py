"""Parses an AnyDice program, and has helpers for reading its parse tree."""

from __future__ import annotations

from collections.abc import Iterable

from oddsmith.dialects.trees import Part, parse
from oddsmith.errors import EvaluationError, ParseError, did_you_mean
from oddsmith.source import Span
from oddsmith.syntax.words import PLAIN_SIGNS

Signature = tuple[str, ...]
"""The words of a function's name, with "?" for each slot: `("highest", "?", "of", "?")`."""

_UNCLOSED = {
    "\\": "this comment is never closed",
    **dict.fromkeys('"“”„', "this text has no closing quote"),
}


def parse_anydice(text: Span) -> Part:
    """Returns the parse tree, after checking that each statement is allowed where it stands."""
    program = parse("anydice.lark", "basic", text, _refusal)
    waiting = [(program, False)]
    while waiting:
        part, in_function = waiting.pop()
        _check(part, in_function)
        waiting += [(inner, in_function or part.kind == "function") for inner in part.parts[::-1]]
    return program


def _refusal(span: Span) -> ParseError:
    if not span.text:
        return ParseError("the program ends too soon", span)
    hint = "In AnyDice a result is shown by `output`, variables are in capitals, and words are not."
    if span.text in _UNCLOSED:
        return ParseError(_UNCLOSED[span.text], span)
    return ParseError(f"`{span.text}` cannot stand here", span, hint)


def _check(part: Part, in_function: bool) -> None:
    if part.kind in ("output", "setting", "function") and in_function:
        word = part.kind.removesuffix("ting")
        raise ParseError(f"`{word}` cannot stand inside a function", part.span)
    if part.kind == "result" and not in_function:
        raise ParseError("`result` can stand only inside a function", part.span)
    if part.kind == "block" and (early := [p for p in part.parts[:-1] if p.kind == "result"]):
        raise ParseError("`result` must come last in its block", early[0].span)
    if part.kind == "parameter" and kind_taken(part) not in ("n", "s", "d", "?"):
        raise ParseError("a parameter's type is `n`, `s`, `d` or `?`", part.span)


def symbol_of(operator: Part) -> str:
    """Returns an operator's plain spelling, even if it was pasted as a typographic sign."""
    return "-" if operator.kind == "MINUS" else PLAIN_SIGNS.get(operator.text, operator.text)


def variables_of(trees: Iterable[Part]) -> set[str]:
    return {part.text for tree in trees for part in tree.walk() if part.kind == "VARIABLE"}


def kind_taken(parameter: Part) -> str:
    """Returns a parameter's kind, which is "?" if it declares none."""
    return parameter.parts[1].text if parameter.parts[1:] else "?"


def _heading(part: Part) -> tuple[Part, ...]:
    return part.parts[:-1] if part.kind == "function" else part.parts


def signature(part: Part) -> Signature:
    """Returns the signature of a function's definition or of a call."""
    return tuple(word.text if word.kind.isupper() else "?" for word in _heading(part))


def slots(part: Part) -> list[Part]:
    """Returns the parameters of a function, or the arguments of a call."""
    return [slot for slot in _heading(part) if not slot.kind.isupper()]


def unset_variable(use: Part, known: Iterable[str] = ()) -> EvaluationError:
    name = use.parts[0].text
    hint = did_you_mean(name, known, use.span)
    return EvaluationError(f"the variable `{name}` is not set", use.span, hint)


def unknown_function(call: Part, known: Iterable[Signature] = ()) -> EvaluationError:
    name = " ".join(signature(call))
    hint = did_you_mean(name, map(" ".join, known))
    return EvaluationError(f"there is no function [{name}]", call.span, hint)
