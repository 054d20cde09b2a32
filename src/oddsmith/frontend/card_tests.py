"""Refuses a test that no card can pass, if a slightly different test was probably meant.

With cards such as `[name: "Bolt", type: "instant"]`, each of these would silently never be true:

    hand count [type: "instant"]       only some of a card's fields
    "Bolt" in hand                     the value of one field
    hand.type count "Instant"          a text in the wrong case

Any other test that never passes is allowed, since a deck may well lack the card that it asks for.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from typing import NamedTuple, cast

from oddsmith.core import cards, clauses
from oddsmith.core import operations as ops
from oddsmith.core.ir import Constant, Node, walk
from oddsmith.core.shapes import Part
from oddsmith.core.substitution import operands
from oddsmith.core.value_flow import Compile, Test, ValueFlow
from oddsmith.errors import EvaluationError, Fix
from oddsmith.model.bags import Bag
from oddsmith.model.records import Record
from oddsmith.model.value_text import written
from oddsmith.model.values import Value, canonical
from oddsmith.source import Span
from oddsmith.syntax import nodes as n

_EQUALITY = ops.COMPARISONS["=="], ops.COMPARISONS["!="]
_SEEKING = *_EQUALITY, ops.CONTAINS, clauses.COUNT, clauses.KEEP_PASSING


class _Wording(NamedTuple):
    """A test to suggest: `card.field == value`, or `card == value` if `field` is None."""

    field: str | None
    value: Value


def refuse_near_misses(
    root: Node, compiled: Compile, elsewhere: Callable[[], Set[Hashable]]
) -> None:
    """Raises an error for the first such test in the IR.

    `elsewhere` gives the `possible_cards` of the rest of the file, which the IR does not have.
    """
    if not any(operands(node, *_SEEKING) for node in walk(root)):
        return
    flow = ValueFlow(root, compiled)
    decks = [node.parts[1] for node in flow.nodes if operands(node, cards.DRAW)]
    drawn = {face for deck in decks for face in flow.faces(flow.of(deck))}
    wholes = [part for part in flow.parts.values() if not part.path]
    wholes = [whole for whole in wholes if whole in drawn or isinstance(whole.source, Bag)]
    for test, parts in flow.tests.items():
        shapes = flow.of(test.node.parts[test.place])
        shapes = flow.faces(shapes) if test.is_for_each_face else shapes
        are_cards = all(any(part.source == whole.source for whole in wholes) for part in parts)
        if test.node.operation not in _SEEKING or not are_cards or len(parts) < len(shapes):
            continue
        everywhere = [Part(w.source, w.items, part.path) for w in wholes for part in parts]
        passing = {canonical(value) for part in everywhere for value in part.values}
        for node in _sought(test):
            value = _written_value(node, flow)
            if value is not None and canonical(value) not in passing:
                wordings = [w for part in parts for face in part.values for w in _near(value, face)]
                if wordings and _key(value) not in elsewhere():
                    raise _refusal(test, node.span, value, list(dict.fromkeys(wordings)))


def possible_cards(statements: Iterable[n.Node], used: Iterable[n.Node]) -> set[Hashable]:
    """Returns the `_key` of each literal and record that the statements might use as cards.

    Whatever is within the `used` nodes is left out.
    """
    found: set[Hashable] = set()
    left_out = {id(node) for root in used for node in root.walk()}
    for statement in statements:
        roots: list[n.Node] = [statement] if isinstance(statement, (n.Let, n.Def)) else []
        if isinstance(statement, n.Output):
            roots = [*statement.loops, *[d for d in statement.walk() if isinstance(d, n.Deck)]]
        for node in [node for root in roots for node in root.walk() if id(node) not in left_out]:
            if isinstance(node, (n.Literal, n.RecordOf)):
                found.add(
                    _key(node.value) if isinstance(node, n.Literal) else frozenset(node.names)
                )
    return found


def _key(value: Value) -> Hashable:
    return frozenset(value) if type(value) is Record else value


def _sought(test: Test) -> list[Node]:
    """Returns the nodes of the single values that the test compares a card with."""
    other = test.node.parts[1 - test.place]
    if test.node.operation not in (clauses.COUNT, clauses.KEEP_PASSING):
        return [other]
    found = []
    for node in walk(other, into_procedures=False):
        match operands(node, clauses.SIGNED_TEST) or operands(node, clauses.BARE_TEST)[:1]:
            case (Constant(value="==" | "!="), value) | (value,):
                found.append(value)
    return found


def _written_value(node: Node, flow: ValueFlow) -> Value | None:
    """Returns the node's value if it is written out as a text, a whole number or a record.

    0 is left out, because every record has that in the fields that it lacks.
    """
    value = flow.known(node) if re.match(r"""["'\[\d-]""", node.span.text) else None
    return value if isinstance(value, (str, int, Record)) and value else None


def _near(sought: Value, card: Value) -> Iterator[_Wording]:
    """Yields the tests that the card passes, and that are nearly the test for `sought`."""
    if type(sought) is Record:
        if type(card) is Record and all(_are_alike(sought[k], card.get(k, 0)) for k in sought):
            fields = Record([(name, card.get(name, 0)) for name in sought])
            yield (
                _Wording(*next(iter(fields.items())))
                if len(fields) == 1
                else _Wording(None, fields)
            )
    elif type(card) is Record:
        yield from [_Wording(name, card[name]) for name in card if _are_alike(sought, card[name])]
    elif _are_alike(sought, card):
        yield _Wording(None, card)


def _are_alike(a: Value, b: Value) -> bool:
    if isinstance(a, str) and isinstance(b, str):
        return a.casefold() == b.casefold()
    return canonical(a) == canonical(b)


def _refusal(test: Test, span: Span, sought: Value, wordings: list[_Wording]) -> EvaluationError:
    problem = "no card is"
    if type(sought) is Record:
        problem = "a card has to match exactly in all its fields, and no card is"
    fixes = [_fix(test, span, wording) for wording in wordings[:3]]
    return EvaluationError.ambiguous(f"{problem} `{span.text}`", span, *fixes)


def _fix(test: Test, sought: Span, wording: _Wording) -> Fix:
    """Returns the edit that rewrites the whole test in the near wording."""
    whole, subject, (field, value) = test.node.span, test.node.parts[test.place].span, wording
    if field is None and type(value) is not Record:
        return Fix("For the text as the cards have it", sought, written(value))
    fields = {field: value} if field else dict(cast("Record[Value]", value))
    title = "To test only " + " and ".join([f"`{name}`" for name in fields])
    is_simple = re.fullmatch(r"[\w.]+(\([^()]*\))?", subject.text)
    cards_text = subject.text if is_simple else f"({subject.text})"
    if test.node.operation is clauses.KEEP_PASSING:
        passes = " and ".join([f"c.{name} == {written(own)}" for name, own in fields.items()])
        keeps = not operands(test.node.parts[1], clauses.OPPOSITE)
        keeps ^= whole.source.text[subject.end : sought.start].rstrip().endswith("!=")
        condition = passes if keeps else f"not ({passes})"
        return Fix(title, whole, f"pool([c for c in {cards_text} if {condition}])")
    new_subject = f"{cards_text}.{field}"
    if not field:
        card = "c" if test.is_for_each_face else cards_text
        record = "[" + ", ".join([f"{name}: {card}.{name}" for name in fields]) + "]"
        new_subject = f"[{record} for c in {cards_text}]" if test.is_for_each_face else record
    edits = sorted([(subject, new_subject), (sought, written(value))], key=lambda e: e[0].start)
    (first, text), (second, more) = edits
    between = whole.source.text[first.end : second.start]
    return Fix(title, first.to(second), text + between + more)
