"""Merges the cards that a program cannot tell apart, so that its decks have fewer kinds of card.

    let library = deck{[name: "Elf", type: "creature"]: 4, [name: "Bear", type: "creature"]: 4,
                       [name: "Forest", type: "land"]: 7, [name: "Bolt", type: "instant"]: 5}
    draw(7, library).type count "land"

This never reads a name, and only asks whether a type is "land". So the Bears and the Bolts are
replaced by Elves, and there are 8 possible hands in place of 96.

`core/value_flow.py` finds which parts of the cards are exposed, and which tests they meet. Two
cards are of one kind if they agree in all those parts and all those tests.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple, cast

from oddsmith.accounts import note
from oddsmith.core import cards, choices
from oddsmith.core.ir import Constant, Node, Operand, Procedure, Read, Variable
from oddsmith.core.shape_sets import is_a_structure
from oddsmith.core.shapes import Key, Part, Shape, Site
from oddsmith.core.substitution import operands
from oddsmith.core.value_flow import Test, ValueFlow
from oddsmith.errors import speculating
from oddsmith.limits import tick
from oddsmith.model.bags import Bag
from oddsmith.model.cards import as_pool
from oddsmith.model.hand import Hand
from oddsmith.model.records import Record
from oddsmith.model.values import Value, Values, canonical
from oddsmith.rewrites.inclusion import proven_removals

_MOST_CARDS = 2_000
"""A list with more different cards is left alone, since each card has to meet each test."""

_View = Callable[[Value], Hashable]
"""Gives what the program can find out about one part of a card."""


class Kinds(NamedTuple):
    """The result of merging."""

    replacements: dict[Node, Operand]
    """The new value for each constant whose cards have been merged."""
    hint: str
    """Says what still keeps the cards apart, in case the program takes too long. May be empty."""


def merge_cards(flow: ValueFlow) -> Kinds:
    """Returns the constants with each card replaced by the first card of its kind."""
    decks = [node.parts[1] for node in flow.nodes if operands(node, cards.DRAW)]
    drawn = {face for deck in decks for face in flow.faces(flow.of(deck))}
    sources = [p for p in flow.parts.values() if p in drawn and len(p.items) <= _MOST_CARDS]
    sources = [whole for whole in sources if not whole.path]
    views = _views(flow) if sources else {}
    firsts: dict[Hashable, Value] = {}
    merged: dict[Operand, Operand] = {}
    for whole in sources:
        seen = [(part, view) for part, view in views if part.source == whole.source]
        # Cards of two sources can be merged if the program does the same things to both.
        uses = frozenset([(part.path, view) for part, view in seen])
        kinds = {}
        for card in whole.items:
            tick()
            answers = frozenset([(p.path, view, _seen(p, view, card)) for p, view in seen])
            kinds[card] = firsts.setdefault((uses, isinstance(card, tuple), answers), card)
        if any(card != first for card, first in kinds.items()):
            merged[whole.source] = _with_cards(whole.source, kinds.__getitem__)

    replacements = {}
    for node in flow.nodes if merged else ():
        if isinstance(node, Constant) or node in flow.constants:
            if (value := _with_sources(flow.known(node), merged)) is not flow.known(node):
                replacements[node] = value
                note("merging like cards", len(firsts), node.span)
    read = [part for part, view in views if view is not _outline]
    read = [part for part in read if any(part.source == whole.source for whole in sources)]
    return Kinds(replacements, _hint(list(firsts.values()), {part.path[:1] for part in read}))


def _views(flow: ValueFlow) -> dict[tuple[Part, _View], None]:
    """Returns all that the program finds out about the parts of constants."""
    views: dict[tuple[Part, _View], None] = {}
    exposed = [*flow.exposed, *flow.of(flow.root)]
    proven = proven_removals(flow)
    # Among equally good options `best` takes the first, so there the order of cards matters.
    is_played = any(operands(node, choices.BEST) for node in flow.nodes)
    for node in flow.nodes:
        if is_played and operands(node, choices.CHOOSE, choices.SECRETLY):
            exposed += flow.of(node.parts[0])
        if operands(node, cards.WITHOUT) and node not in proven:
            pile, removed = [flow.faces(flow.of(part)) for part in node.parts]
            exposed += removed
            if (view := _removal_of(flow.known(node.parts[1]))) is None:
                exposed += pile
            else:
                exposed += [face for face in pile if type(face) is not Part]
                views |= {(face, view): None for face in pile if type(face) is Part}
    for test, parts in flow.tests.items():
        view = _outcome_of(test, flow) if parts else _whole
        views |= {(part, view): None for part in parts}
    for part in flow.parts.values():
        if part.path:
            views[flow.parts[part.source, part.path[:-1]], _outline] = None
    return views | {(part, _whole): None for part in _parts_within(exposed, flow)}


def _parts_within(shapes: list[Shape], flow: ValueFlow) -> list[Part]:
    """Returns the parts of constants that are among the shapes or inside them, at any depth."""
    seen = set(shapes)
    for shape in shapes:
        inner: set[Shape] = set()
        if type(shape) is Site:
            inner = flow.orders([shape]).union(flow.inside(shape))
        elif type(shape) is Procedure:
            inner = set(flow.of(shape.body))
        shapes += inner - seen
        seen |= inner
    return [shape for shape in seen if type(shape) is Part]


def _seen(part: Part, view: _View, card: Value) -> Hashable:
    return None if (value := part.of(card)) is None else view(value)


def _whole(value: Value) -> Hashable:
    return value


def _outline(value: Value) -> Hashable:
    """Returns what decides whether reading an item or a field of the value is an error."""
    return len(value) if isinstance(value, tuple) else (type(value) is Record, value == 0)


def _outcome_of(test: Test, flow: ValueFlow) -> _View:
    """Returns the view that puts a value to the test. A value that is an error stays apart."""
    variable, parts = Variable(""), list(test.node.parts)
    parts[test.place] = Read(test.node.span, variable)
    code = flow.compiled(test.node.having(parts))

    def outcome(value: Value) -> Hashable:
        with speculating():
            result = code({variable: Hand.showing([value]) if test.is_for_each_face else value})
            return True, result.size if isinstance(result, Hand) else result
        return False, value

    return outcome


def _removal_of(removed: Operand) -> _View | None:
    """Returns a view that tells each removed card from all other cards.

    The result is None if `removed` is not a constant pile.
    """
    if not isinstance(removed, (Hand, Bag)):
        return None
    named = set(map(canonical, cast("Hand", as_pool(removed)).faces))
    return lambda value: (value,) if canonical(value) in named else ()


def _with_cards(source: Operand, first_of: Callable[[Value], Value]) -> Operand:
    if isinstance(source, Hand):
        return Hand.showing(map(first_of, source.faces))
    if not isinstance(source, Bag):
        return tuple(map(first_of, cast("Values", source)))
    listed = tuple(map(first_of, source.listed))
    bag = Bag.deck(listed) if source.is_deck else Bag.of(listed)
    bag.of_lists = source.of_lists
    return bag


def _with_sources(value: Operand, merged: dict[Operand, Operand]) -> Operand:
    """Returns a constant with each source in it replaced, or the same object if it has none."""
    if not is_a_structure(value):
        return merged.get(value, value)
    whole = cast("Values | Record[Value]", value)
    old = list(whole if isinstance(whole, tuple) else whole.values())
    new = [cast("Value", _with_sources(item, merged)) for item in old]
    if all(a is b for a, b in zip(old, new, strict=True)):
        return value
    return tuple(new) if isinstance(whole, tuple) else Record(zip(whole, new, strict=True))


def _hint(kinds: list[Value], read: set[tuple[Key, ...]]) -> str:
    """Returns the advice for a time-out. `read` has the first key of each path that is seen."""
    records = [card for card in kinds if type(card) is Record]
    names = dict.fromkeys([name for card in records for name in card])
    differing = [name for name in names if len({card.get(name, 0) for card in records}) > 1]
    fields = ", ".join([f"`{name}`" for name in differing if {(), (name,)} & read])
    if not fields:
        return ""
    hint = f"The program has to tell {len(set(kinds)):,} kinds of card apart, by {fields}."
    if () in read:
        hint += (
            " Every field counts if it compares whole cards or has them in its result, picks a card"
            " by its position or inside `best`, or takes cards out of a pile that they may not have"
            " come from."
        )
    return hint + " With fewer kinds it would be faster."
