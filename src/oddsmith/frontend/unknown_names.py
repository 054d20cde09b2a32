"""Builds the error for an undefined name, with a hint at what the user may have meant."""

from __future__ import annotations

import re
from collections.abc import Collection

from oddsmith.core.builtins import FUNCTIONS
from oddsmith.errors import EvaluationError, Hint, closest_word, did_you_mean, guess
from oddsmith.syntax import nodes as n

_NAME_AND_DICE = re.compile(r"(.+?)(d(?:[0-9]+|f)(?:[kd][hl][0-9]*|k[0-9]+)*)", re.IGNORECASE)


def unknown_name(
    use: n.Name, is_called: bool, known: Collection[str], program: n.Node | None
) -> EvaluationError:
    """Returns the error for an undefined name. `known` holds the names that are in scope."""
    known = [name.strip() for name in known]  # a parameter is declared with a space before it
    later = _defined_below(use, program)
    hint = _too_early(later) if later else _hint_for(use, is_called, known, program)
    error = EvaluationError(f"`{use.span.text}` is not defined", use.span, hint)
    error.may_be_foreign = not later
    return error


def _defined_below(use: n.Name, program: n.Node | None) -> n.Node | None:
    for node in program.walk() if program else ():
        below = node.span.source is use.span.source and node.span.start > use.span.start
        if below and any(name.name == use.name for name in n.defined_by(node)):
            return node
    return None


def _too_early(later: n.Node) -> str:
    word = "def" if isinstance(later, n.Def) else "let"
    hint = f"It is used above its `{word}` on line {later.line}. Move that above this line."
    if isinstance(later, n.Def):
        hint += " A `def` may call a later one only if there are just `def`s between them."
    return hint


def _hint_for(use: n.Name, is_called: bool, known: Collection[str], program: n.Node | None) -> Hint:
    """Returns the best hint for the name. It suggests only words that would be valid there."""
    if use.name == "steps":
        return "`steps` is known only in the `yield` of a loop."
    if use.span.before.rstrip().endswith("//") and not closest_word(use.name, known):
        return "`//` divides. A comment starts with `#`."
    nodes = list(program.walk()) if program else []
    swept = {name.name for node in nodes if isinstance(node, n.Each) for name in node.pattern.names}
    values, text = {*known, *swept} - {use.name}, use.span.text
    if (parts := _NAME_AND_DICE.fullmatch(text)) and (
        parts[1].lower() in values or len(parts[1]) == 1
    ):
        title = "For that many dice, put a space between. Did you mean"
        return guess(use.span, f"{parts[1]} {parts[2]}", title)
    if is_called:
        return (
            did_you_mean(use.name, [*known, *FUNCTIONS], use.span) or "Define it first with `def`."
        )
    is_a_count = any(isinstance(node, n.Dice) and node.count is use for node in nodes)
    words = [] if is_a_count else ["true", "false"]
    if any(isinstance(node, n.Keep | n.Reroll) and _is_the_test(use, node) for node in nodes):
        words += ["highest", "lowest", "middle"]
    if any(isinstance(node, n.Rule) and node.test and node.test.operand is use for node in nodes):
        words += ["other"]
    if hint := did_you_mean(use.name, [*values, *words], use.span):
        return hint
    if text.startswith("{"):
        return "In a label, braces show a `let` or a `for` name. For plain text, remove the braces."
    if is_a_count:
        return f"Define it first, as in `let {text} = 3`, or sweep it with `for {text} in 1..6`."
    return "Define it first with `let` or `def`, or put it in quotes if it is text."


def _is_the_test(use: n.Name, clause: n.Keep | n.Reroll) -> bool:
    return isinstance(clause.choice, n.Test) and clause.choice.span.start == use.span.start
