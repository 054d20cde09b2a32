"""Refuses the ambiguous forms that show only once names are resolved, or values are known.

For example, `3 of r` is fine after `def r = d6`. After `let r = d6` it would be three copies of one
roll, which is rarely meant. Lowering records each such form as a `Suspect`, and `refuse_ambiguous`
judges them all when the IR is complete.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from oddsmith.core.analysis import is_random
from oddsmith.core.dice_flow import Flow
from oddsmith.core.ir import Each, Node, Variable
from oddsmith.errors import EvaluationError, Fix
from oddsmith.source import Span
from oddsmith.syntax import nodes as n


class Suspect(NamedTuple):
    """A piece of syntax that may be ambiguous, with the IR nodes whose analysis decides that.

    The type of `written` selects the check. A `Rank` stands for anything that picks dice by rank,
    and a `Group` for a call that chooses among a written list of options.
    """

    written: n.Node
    parts: tuple[Node, ...]


def refuse_ambiguous(
    roots: Sequence[Node], suspects: Sequence[Suspect], lets: Mapping[frozenset[Variable], n.Let]
) -> None:
    """Raises an error for the first suspect that is ambiguous.

    `roots` is all of the program's IR. `lets` maps the variables of each `let` to its statement, so
    that a fix can turn that `let` into a `def`.
    """
    flow = cache(lambda: Flow(*roots, *[part for _, parts in suspects for part in parts]))
    bangs = {parts[0]: bang for bang, parts in suspects if isinstance(bang, n.Explode)}
    for node, parts in suspects:
        match node:
            case n.Of() if not is_random(parts[0]) and (made := flow().rolls_behind(parts[0])):
                raise _copies_of_one_roll(node, lets.get(frozenset(made)))
            case n.Dice(die=n.SidedDie(sides=sides)) if is_random(parts[0]):
                raise _rolled_sides(node, sides)
            case n.Face() if any(map(is_random, parts)):
                hint = "Roll it first with `let`; or, to choose between mechanics, use `match`."
                raise EvaluationError("faces and weights cannot roll dice", node.span, hint)
            case n.Rank() if bangs and (chains := bangs.keys() & flow().origins(parts)):
                raise _ranks_of_chains(node.span, [bangs[chain] for chain in chains])
            case n.Group(inner=options) if _items_roll(parts[0]):
                raise _rolled_options(node.span, options)
            case n.Given() if not flow().rolls_behind(parts[0]) & flow().rolls_behind(parts[1]):
                message = "this condition shares no roll with the output"
                hint = "Name the roll first, as in `let r = 2d6; r given r >= 7`."
                raise EvaluationError(message, node.condition.span, hint)


def _items_roll(listed: Node) -> bool:
    """Whether building the items of a list rolls dice.

    A comprehension may iterate over a roll, as long as its body rolls nothing more.
    """
    if not isinstance(listed, Each):
        return is_random(listed)
    return _items_roll(listed.parts[2]) if listed.flattens else is_random(listed.parts[2])


def _rolled_options(call: Span, options: n.Node) -> EvaluationError:
    """Returns the error for `choose([d6, d8])`, which could roll before the choice or after it."""
    text = options.span.text
    message = "these options roll dice: that could be before the choice, or after it"
    if not call.text.lower().startswith("choose"):
        named = f"{{ let options = {text}; {call.replacing(options.span, 'options')} }}"
        title = "To pick and then roll, pick among names, and roll afterwards. To roll first"
        return EvaluationError.ambiguous(message, options.span, Fix(title, call, named))
    if isinstance(options, n.ListOf) and n.Range not in map(type, options.items):
        rules = ", ".join(f"{i} as ({item.span.text})" for i, item in enumerate(options.items, 1))
        picking = f"(choose(1..{len(options.items)}) match {rules})"
    elif isinstance(options, n.Comprehension) and not options.condition:
        lets = "".join(
            f"let {e.variable.span.text} = choose({e.items.span.text}); " for e in options.loops
        )
        picking = f"{{ {lets}{options.body.span.text} }}"
    else:
        picking = ""
    rolling = f"{{ let options = {text}; choose(options) }}"
    readings = [Fix("To roll, and then pick", call, rolling)]
    readings += [Fix("To pick, and then roll", call, picking)] if picking else []
    return EvaluationError.ambiguous(message, options.span, *readings)


def _copies_of_one_roll(node: n.Of, let: n.Let | None) -> EvaluationError:
    """Returns the error for `3 of r`, where `r` is a roll that has already been made."""
    count, mechanic = node.count.span.text, node.mechanic.span.text
    title = "To roll afresh each time, use a `def`"
    afresh = Fix(title, node.span, f"{count} of (THE DICE THEMSELVES)", context=node.span)
    if let:
        keyword = Span(let.span.source, let.span.start, let.span.start + len("let"))
        afresh = Fix(title, keyword, "def")
    return EvaluationError.ambiguous(
        f"`{mechanic}` is a roll already made, and rolls nothing itself",
        node.mechanic.span,
        afresh,
        Fix("For the same roll each time", node.span, f"({count} * {mechanic})"),
    )


def _rolled_sides(node: n.Dice, sides: n.Node) -> EvaluationError:
    """Returns the error for `2d(d6)`, where the sides could be rolled once or for each die."""
    count = node.count.span.text if node.count else "1"
    named = f"{{ let sides = {sides.span.text}; {count} d(sides) }}"
    return EvaluationError.ambiguous(
        "the sides of a die cannot roll dice themselves",
        sides.span,
        Fix("To roll the number of sides once", node.span, named),
        Fix("For dice that each show that roll", node.span, f"({count} of ({sides.span.text}))"),
    )


def _ranks_of_chains(picker: Span, bangs: list[n.Explode]) -> EvaluationError:
    """Returns the error for `3d6!kh2`, which could rank single rolls or chains of explosions."""
    return EvaluationError.ambiguous(
        "`!` leaves open whether this picks among whole chains or among single rolls",
        picker,
        Fix("For whole chains", *_spelt_out(bangs, chains=True)),
        Fix("For single rolls", *_spelt_out(bangs, chains=False)),
    )


def _spelt_out(bangs: list[n.Explode], *, chains: bool) -> tuple[Span, str]:
    """Returns a span and its replacement, which spell out each `!` on the line of the first."""
    first = min(bangs, key=lambda bang: bang.span.start).span
    text, at = "", first.start
    for bang in sorted(bangs, key=lambda bang: bang.span.start):
        if bang.span.start >= at and "\n" not in first.source.text[at : bang.span.start]:
            dice = bang.subject.span.text
            spelt = f"{dice}!!" if chains else f"({dice} explode {_highest_face(bang.subject)})"
            text += first.source.text[at : bang.span.start] + spelt
            at = bang.span.end
    return Span(first.source, first.start, at), text


def _highest_face(dice: n.Node) -> str:
    """Returns the text of the dice's highest face for use in a fix, or else a placeholder."""
    for node in dice.walk():
        if isinstance(node, n.SidedDie) and isinstance(node.sides, n.Literal):
            return str(node.sides.value)
        if isinstance(node, n.SidedDie):
            return f"({node.sides.span.text})"
    return "HIGHEST_FACE"


def only_face_is_a_list(node: n.OwnDie | n.Deck) -> EvaluationError:
    """Returns the error for `d{xs}`, where the list `xs` could be the faces or a single face."""
    face = node.faces[0]
    items = face.value.span.text
    copies = face.weight.span.text if face.weight else "1"
    each = (
        f"d({items})"
        if isinstance(node, n.OwnDie)
        else f"[c for c in {items} for i in 1..{copies}]"
    )
    whole_list = (
        f"d([{items}])" if isinstance(node, n.OwnDie) else f"[{items} for i in 1..{copies}]"
    )
    return EvaluationError.ambiguous(
        f"`{items}` is a list: it could give the faces, or be the only face",
        face.span,
        Fix("For its items as faces", node.span, each),
        Fix("For the whole list as one face", node.span, whole_list),
    )
