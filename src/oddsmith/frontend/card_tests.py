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
from itertools import pairwise
from typing import NamedTuple, cast

from oddsmith.core import cards, clauses
from oddsmith.core import operations as ops
from oddsmith.core.ir import Constant, Node, Operand, walk
from oddsmith.core.shapes import POOL_KINDS, Part, Shapes, sites_in
from oddsmith.core.substitution import operands
from oddsmith.core.value_flow import Compile, Test, ValueFlow
from oddsmith.errors import EvaluationError, Fix
from oddsmith.model.bags import Bag
from oddsmith.model.cards import holds_cards
from oddsmith.model.records import Record
from oddsmith.model.value_text import written
from oddsmith.model.values import Value, Values, canonical, stat_block_in
from oddsmith.source import Span
from oddsmith.syntax import nodes as n

_MOST_FIXES = 3
_CLAUSES = clauses.COUNT, clauses.KEEP_PASSING, clauses.RULE_FOR
_SEEKING = *_CLAUSES, ops.COMPARISONS["=="], ops.COMPARISONS["!="], ops.CONTAINS, cards.WITHOUT


class _Wording(NamedTuple):
    """A test to suggest, which compares some `fields` of a card with a value.

    The value is that of the one field, or a record of the fields. With no fields it is a card.
    """

    fields: tuple[str, ...]
    value: Value


def refuse_near_misses(
    root: Node, compiled: Compile, elsewhere: Callable[[], Set[Hashable]]
) -> None:
    """Raises an error for the first such test in the IR.

    `elsewhere` gives the `possible_cards` of the rest of the file, which the IR does not have.
    """
    if not any(operands(node, *_SEEKING) for node in walk(root)):
        return
    checker = _Checker(flow := ValueFlow(root, compiled), elsewhere)
    for test in flow.tests:
        if test.node.operation in _SEEKING:
            checker.check_a_test(test)
    for node in flow.nodes:
        if parts := operands(node, cards.WITHOUT):
            checker.check_a_removal(*parts)


class _Checker:
    """Knows all the cards in the IR."""

    def __init__(self, flow: ValueFlow, elsewhere: Callable[[], Set[Hashable]]) -> None:
        self._flow, self._elsewhere = flow, elsewhere
        decks = [node.parts[1] for node in flow.nodes if operands(node, cards.DRAW)]
        drawn = {face for deck in decks for face in flow.faces(flow.of(deck))}
        wholes = [part for part in flow.parts.values() if not part.path]
        self._wholes = [whole for whole in wholes if whole in drawn or type(whole.source) is Bag]

    def _cards(self, shapes: Shapes) -> list[Part]:
        """Returns the shapes if they are all known cards or parts of them, and otherwise none."""
        sources = {whole.source for whole in self._wholes}
        parts = [p for p in self._flow.parts.values() if p in shapes and p.source in sources]
        return parts if len(parts) == len(shapes) else []

    def _can_pass(self, value: Value, parts: list[Part]) -> bool:
        """Whether any card at all has the value, at the same path as one of the parts."""
        everywhere = [Part(w.source, w.items, part.path) for w in self._wholes for part in parts]
        return canonical(value) in {canonical(own) for part in everywhere for own in part.values}

    def _wordings(self, node: Node, parts: list[Part]) -> list[_Wording]:
        """Returns what may have been meant, if the node is a value that no card can pass."""
        value = _written_value(node, self._flow)
        if value is None or self._can_pass(value, parts):
            return []
        found = [near for part in parts for face in part.values for near in _near(value, face)]
        return list(dict.fromkeys(found)) if found and _key(value) not in self._elsewhere() else []

    def check_a_test(self, test: Test) -> None:
        """Refuses a near miss. A fix that changes the subject must suit every rule of a clause."""
        subject = self._flow.of(test.node.parts[test.place])
        parts = self._cards(self._flow.faces(subject) if test.is_for_each_face else subject)
        wordings = {node.span: self._wordings(node, parts) for node in _sought(test)}
        for span, own in [(span, own) for span, own in wordings.items() if own][:1]:
            fixes = [_respelt(span, wording) for wording in own if not wording.fields]
            for fields in dict.fromkeys([wording.fields for wording in own if wording.fields]):
                alike = {s: [w for w in ws if w.fields == fields] for s, ws in wordings.items()}
                if all(alike.values()):
                    values = {s: ws[0].value for s, ws in alike.items()}
                    fixes.append(_by_fields(test, fields, values, self._is_a_pool(test)))
            raise _refusal(span, fixes)

    def _is_a_pool(self, test: Test) -> bool:
        """Whether the subject is written as a pool, which has fields, and not as a list."""
        subject = test.node.parts[test.place]
        subject = (operands(subject, ops.AS_POOL, clauses.DICE_ONLY) or [subject])[0]
        return len(sites_in(shapes := self._flow.of(subject), POOL_KINDS)) == len(shapes)

    def check_a_removal(self, pile: Node, removal: Node) -> None:
        """Refuses `without(pile, "Bolt")`, and a list that is one card where a pile is expected."""
        flow, (node,) = self._flow, removal.parts
        span, parts = node.span, self._cards(flow.faces(flow.of(pile)))
        if wordings := self._wordings(node, parts):
            sought = cast("Value", flow.known(node))
            faces = dict.fromkeys([face for part in parts for face in part.values])
            meant = [card for card in faces if any(w in wordings for w in _near(sought, card))]
            raise _refusal(span, [Fix("To take out this card", span, written(c)) for c in meant])
        known = flow.known(node)
        lists = [known] if known else [v for p in self._cards(flow.of(node)) for v in p.values]
        if lists and all(self._is_a_card_and_no_pile(value, parts) for value in lists):
            message = f"`{span.text}` is one card, but `without` takes a list for several cards"
            raise EvaluationError.ambiguous(
                message, span, Fix("To take out that card", span, f"[{span.text}]")
            )

    def _is_a_card_and_no_pile(self, value: Operand, parts: list[Part]) -> bool:
        if not isinstance(value, tuple) or holds_cards(value) or stat_block_in(value):
            return False
        items = cast("Values", value)
        return self._can_pass(items, parts) and not any(self._can_pass(i, parts) for i in items)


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
    if test.node.operation not in _CLAUSES:
        return [other]
    found: list[Node] = []
    for node in walk(other, into_procedures=False):
        match operands(node, clauses.SIGNED_TEST) or operands(node, clauses.BARE_TEST)[:1]:
            case (Constant(value="==" | "!="), value):
                found.append(value)
            case (value,):
                (listed,) = operands(value, cards.SETTLE_INSIDE) or (value,)
                found += operands(listed, ops.LIST) or [value]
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
            first, *others = fields.values()
            is_plain = not others and isinstance(first, (str, int))
            yield _Wording(tuple(fields), first if is_plain else fields)
    elif type(card) is Record:
        yield from [_Wording((k,), card[k]) for k in card if _are_alike(sought, card[k])]
    elif _are_alike(sought, card):
        yield _Wording((), card)


def _are_alike(a: Value, b: Value) -> bool:
    if isinstance(a, str) and isinstance(b, str):
        return a.casefold() == b.casefold()
    return canonical(a) == canonical(b)


def _refusal(span: Span, fixes: list[Fix]) -> EvaluationError:
    message = f"no card is `{span.text}`"
    if span.text.startswith("["):
        message = f"a card has to match exactly in all its fields, and {message}"
    if not fixes:
        hint = 'Test one field at a time, as in `hand.type count "land"`.'
        return EvaluationError(message, span, hint)
    return EvaluationError.ambiguous(message, span, *fixes[:_MOST_FIXES])


def _respelt(span: Span, wording: _Wording) -> Fix:
    return Fix("For the text as the cards have it", span, written(wording.value))


def _by_fields(
    test: Test, fields: tuple[str, ...], values: dict[Span, Value], is_a_pool: bool
) -> Fix:
    """Returns the edit that tests only some fields. `values` has the new value for each old one."""
    subject = test.node.parts[test.place].span
    title = "To test only " + " and ".join([f"`{name}`" for name in fields])
    text = (
        subject.text if re.fullmatch(r"[\w.]+(\([^()]*\))?", subject.text) else f"({subject.text})"
    )
    is_a_record = any(type(value) is Record for value in values.values())
    own = "[" + ", ".join([f"{name}: c.{name}" for name in fields]) + "]"
    own = own if is_a_record else f"c.{fields[0]}"
    if test.node.operation is clauses.KEEP_PASSING:
        passes = " or ".join([f"{own} == {written(value)}" for value in values.values()])
        is_opposed = subject.source.text[subject.end : min(s.start for s in values)].strip()
        keeps = is_opposed.endswith("!=") == bool(operands(test.node.parts[1], clauses.OPPOSITE))
        condition = passes if keeps else f"not ({passes})"
        return Fix(title, test.node.span, f"pool([c for c in {text} if {condition}])")
    if not is_a_record and (is_a_pool or not test.is_for_each_face):
        new_subject = f"{text}.{fields[0]}"
    elif test.is_for_each_face:
        new_subject = f"[{own} for c in {text}]"
    else:
        new_subject = f"{{ let c = {subject.text}; {own} }}"
    edits = [(subject, new_subject), *[(span, written(value)) for span, value in values.items()]]
    edits.sort(key=lambda edit: edit[0].start)
    pieces = [edits[0][1]]
    for (before, _), (span, new) in pairwise(edits):
        pieces += [span.source.text[before.end : span.start], new]
    return Fix(title, edits[0][0].to(edits[-1][0]), "".join(pieces))
