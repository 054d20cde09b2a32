"""Replaces a file's top-level `let`s with settings, and reports `let`s that only seem to do so.

`use "rules.dice" with bonus = 9` changes the file's `bonus`. A later `let bonus = 9` does not,
because the file's definitions go on reading the `let` above them.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from oddsmith.core.analysis import is_random
from oddsmith.core.dice_flow import Flow
from oddsmith.errors import EvaluationError, Fix, did_you_mean
from oddsmith.frontend.lowering import Lowering
from oddsmith.frontend.names import Names
from oddsmith.notices import Notice, notify
from oddsmith.source import Source, Span, UsedSource
from oddsmith.syntax import nodes as n


def rolls_dice(
    node: n.Node, above: Sequence[n.Node] = (), *, or_reads_a_roll: bool = False
) -> bool:
    """Whether an expression rolls dice, given the statements `above` it. Nothing is evaluated.

    After `let r = d6`, the expression `r + 1` rolls nothing, but it does read a roll.
    """
    definitions = [statement for statement in above if isinstance(statement, n.Let | n.Def)]
    names = {x.name for part in [*definitions, node] for x in part.walk() if isinstance(x, n.Name)}
    lowering = Lowering(None, Names(excused=names))
    root, result = lowering.unevaluated(definitions, node)
    return is_random(result) or (or_reads_a_roll and bool(Flow(root).rolls_behind(result)))


def is_one_roll(index: int, statements: Sequence[n.Node]) -> bool:
    """Whether the statement at this index is a `let` whose value depends on dice.

    A parameter that replaces such a `let` is rolled once. Any other is rolled at each use.
    """
    let = statements[index]
    if isinstance(let, n.SettingOfARoll):
        return True
    return isinstance(let, n.Let) and rolls_dice(
        let.value, statements[:index], or_reads_a_roll=True
    )


def with_settings(
    use: n.UseWith, definitions: Sequence[n.Let | n.Def], above: Sequence[n.Node]
) -> list[n.Let | n.Def]:
    """Returns the definitions of a used file, with each setting replacing the `let` it names.

    The settings come first, so that their values see the names `above` the `use`, and not the
    file's own.
    """
    lets = {
        name.name: (index, let, name)
        for index, let in reversed(list(enumerate(definitions)))
        if isinstance(let, n.Let)
        for name in let.pattern.names
    }
    settings: list[n.Let | n.Def] = []
    remaining = dict(enumerate(definitions))
    for setting in use.settings:
        (name,), value = setting.pattern.names, setting.value
        if name.name not in lets:
            known = ", ".join(sorted(lets)) or "none"
            hint = did_you_mean(name.name, lets, name.span)
            hint = hint or f"The names that it has are: {known}."
            raise EvaluationError(f"{use.path} has no top-level `let {name.name}`", name.span, hint)
        index, old, old_name = lets[name.name]
        was_a_roll = is_one_roll(index, definitions)
        if rolls_dice(value, [*above, *settings]) and not was_a_roll:
            recipe = n.RecipeName(name.span, name.name)
            settings.append(
                n.RecipeSetting(_span_of(f"def {setting.span.text}"), recipe, (), value)
            )
        else:
            kind = n.SettingOfARoll if was_a_roll else n.Setting
            settings.append(kind(_span_of(f"let {setting.span.text}"), setting.pattern, value))
        if isinstance(let := remaining.pop(index), n.Let) and old.pattern.unpacks:
            remaining[index] = _without_the_name(let, old_name)
    return [*settings, *[remaining[index] for index in sorted(remaining)]]


def _span_of(text: str) -> Span:
    """Returns a span for a generated statement. The REPL saves a statement as its span's text."""
    return Span(Source(text), 0, len(text))


def _without_the_name(let: n.Let, name: n.Name) -> n.Let:
    """Returns `let [a, b] = ...` with `a` renamed, so that it still defines `b` once `a` is set."""
    unused = n.Name(name.span, f"replaced_{name.name}")
    names = tuple([unused if own is name else own for own in let.pattern.names])
    text = f"let [{', '.join([own.name for own in names])}] = {let.value.span.text}"
    return n.Let(_span_of(text), replace(let.pattern, names=names), let.value)


def report_hiding(name: n.Name, let: n.Let, hidden: n.Name, *, is_in_a_label: bool) -> None:
    """Refuses, or gives a notice of, a `let` that an output ignores in favour of a `hidden` one."""
    source, value = hidden.span.source, "..." if let.pattern.unpacks else let.value.span.text
    setting = f"{name.span.text} = {value}"
    location = f"line {hidden.line}" + (f" of {source.name}" if source.name else "")
    message = (
        f"this `let` changes no odds: the outputs below still use the `{name.name}` on {location}"
    )
    if not isinstance(source, UsedSource) or source is name.span.source:
        hint = f"Change the first `let` instead. In the REPL, type `:set {setting}`."
        notify(Notice(message, name.span, hint))
        return
    use = source.use
    while use.source is not let.span.source and isinstance(use.source, UsedSource):
        use = use.source.use
    mended = _use_with(use, setting)
    hint = f"Remove it, and give the value to the file: `{mended}`."
    if is_in_a_label:
        notify(Notice(message, name.span, hint))
        return
    between = let.span.source.text[use.end : let.span.start]
    if use.source is let.span.source and not between.strip("; \t\n") and not let.pattern.unpacks:
        reading = Fix("To give the value to the file", use.to(let.span), mended)
        raise EvaluationError.ambiguous(message, name.span, reading)
    raise EvaluationError(message, name.span, hint)


def report_being_hidden(let: n.Let, hiding: n.Name) -> None:
    """Gives a notice of a `let` that nothing reads, because a file used below it has the name."""
    source = hiding.span.source
    if isinstance(source, UsedSource) and source.use.source is let.span.source:
        mended = _use_with(source.use, f"{hiding.name} = {let.value.span.text}")
        message = f"this `let` changes no odds: {source.name} has a `{hiding.name}` of its own"
        hint = f"Remove it, and give the value to the file: `{mended}`."
        notify(Notice(message, let.pattern.span, hint))


def _use_with(use: Span, setting: str) -> str:
    """Returns the text of a `use` with one more setting."""
    has_settings = re.search(r"""\.dice["'”“’]\s*with\b""", use.text, re.IGNORECASE)
    return f"{use.text}{',' if has_settings else ' with'} {setting}"
