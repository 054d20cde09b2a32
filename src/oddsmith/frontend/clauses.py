"""Lowers dice, tests and clauses from the AST to the IR.

Most become an `Apply` of an operation in `core/clauses.py`. In outline:

    4d6 keep highest 3    KEEP_RANKS(DICE(4, SIDED_DIE(6)), RANKS("highest", 3, true))

`lowering.py` calls `lower` for every node that it does not handle itself.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol, cast

from oddsmith.core import clauses as ops
from oddsmith.core.analysis import is_a_pool
from oddsmith.core.cards import DECK, RETRIEVED, SETTLE_ITEMS
from oddsmith.core.choices import REROLL_ANY
from oddsmith.core.ir import Apply, Branch, Constant, Defer, Node, Operand, Operation, Result
from oddsmith.core.operations import AS_POOL, FIELD_POOL, LIST
from oddsmith.core.substitution import operands, settled
from oddsmith.errors import EvaluationError, Fix
from oddsmith.frontend.ambiguity import Suspect, only_face_is_a_list
from oddsmith.frontend.names import Names
from oddsmith.frontend.ranges import RangeTests
from oddsmith.limits import check_length
from oddsmith.model.conditions import Chooser, RuleText
from oddsmith.model.dice import Die, own_die
from oddsmith.model.values import TRUTHS, Value
from oddsmith.notices import Notice, notify
from oddsmith.source import NOWHERE
from oddsmith.syntax import nodes as n
from oddsmith.syntax.ambiguity import bare_number_kept, number_among_dice


class Lowerer(Protocol):
    """The part of `Lowering` that this module needs, to lower the expressions inside a clause."""

    names: Names
    ranges: RangeTests
    suspects: list[Suspect]

    def lower(self, node: n.Node) -> Node: ...

    def value(self, node: n.Node) -> Node: ...

    def faces(self, node: n.Node) -> Node: ...

    def recipe(self, node: n.Node) -> Defer: ...


def lower(lowerer: Lowerer, node: n.Node) -> Node:
    """Returns the IR for dice, a deck, an `of`, a clause, or a node supplied from Python."""
    span = node.span
    match node:
        case n.Dice():
            return Apply(span, ops.DICE, _number_of_dice(lowerer, node.count), _die(lowerer, node))
        case n.Supplied():
            return Apply(span, ops.DICE, Constant(span, 1), Constant(span, Die.of(node.odds)))
        case n.PythonCall():
            return Apply(span, ops.calling(node.function), *map(lowerer.value, node.arguments))
        case n.Omitted():
            return Constant(span, None)
        case n.Of():
            count, mechanic = _number_of_dice(lowerer, node.count), lowerer.recipe(node.mechanic)
            lowerer.suspects.append(Suspect(node, (mechanic.procedure.body,)))
            return Apply(span, ops.COPIES, count, mechanic)
        case n.Deck():
            return _deck(lowerer, node)
        case n.Keep(choice=n.Rank() as rank):
            subject = _subject(lowerer, node)
            lowerer.suspects.append(Suspect(replace(rank, span=span), (subject,)))
            return Apply(span, ops.KEEP_RANKS, subject, _ranks(lowerer, rank, keeps=node.keeps))
        case n.Keep(choice=n.Test() as written):
            subject, test = _subject(lowerer, node), _test(lowerer, written, node)
            test = test if node.keeps else Apply(span, ops.OPPOSITE, test)
            return Apply(span, ops.KEEP_PASSING, subject, test)
        case n.Reroll():
            return _reroll(lowerer, node)
        case n.Explode():
            return _explode(lowerer, node)
        case n.Count():
            return _count(lowerer, node)
        case n.Match():
            return _match(lowerer, node)
    raise TypeError(f"{type(node).__name__} is not an expression")


def as_pool(node: Node) -> Node:
    return node if is_a_pool(node) else Apply(node.span, AS_POOL, node)


def amount(lowerer: Lowerer, node: n.Node | None, role: str) -> Node:
    """Returns the IR that checks an amount, such as a `limit`. `role` names it in errors.

    An amount that was left out becomes the constant None.
    """
    if node is None:
        return Constant(NOWHERE, None)
    return Apply(node.span, ops.AMOUNT, lowerer.value(node), Constant(node.span, role))


def _number_of_dice(lowerer: Lowerer, node: n.Node | None) -> Node:
    if node is None:
        return Constant(NOWHERE, 1)
    count = lowerer.value(node)
    known = isinstance(count, Constant) and type(count.value) is int and count.value >= 0
    return count if known else Apply(node.span, ops.NUMBER_OF_DICE, count)


def _die(lowerer: Lowerer, dice: n.Dice) -> Node:
    if isinstance(dice.die, n.OwnDie):
        return _own_die(lowerer, dice.die)
    sides = lowerer.value(dice.die.sides)
    if not isinstance(sides, Constant):
        lowerer.suspects.append(Suspect(dice, (sides,)))
    return Apply(dice.die.span, ops.SIDED_DIE, sides)


def _faces_and_weights(lowerer: Lowerer, node: n.OwnDie | n.Deck) -> list[Node]:
    """Returns the IR of each face or card, each followed by that of its weight."""
    parts: list[Node] = []
    for face in node.faces:
        pair = (
            lowerer.value(face.value),
            lowerer.value(face.weight) if face.weight else Constant(face.span, 1),
        )
        if not all(isinstance(part, Constant) for part in pair):
            lowerer.suspects.append(Suspect(face, pair))
        parts += pair
    return parts


def _deck(lowerer: Lowerer, node: n.Deck) -> Node:
    """Returns the IR that builds a deck. A written range gives several cards."""
    parts = _faces_and_weights(lowerer, node)
    parts[::2] = [
        card if isinstance(face.value, n.Range) else Apply(card.span, LIST, card)
        for face, card in zip(node.faces, parts[::2], strict=True)
    ]
    is_one_card = len(node.faces) == 1 and not isinstance(node.faces[0].value, n.Range)
    refusal = Constant(node.span, partial(only_face_is_a_list, node) if is_one_card else None)
    return Apply(node.span, DECK, refusal, *parts)


def _own_die(lowerer: Lowerer, node: n.OwnDie) -> Node:
    """Returns the IR that builds a custom die. A written range gives several faces."""

    def build(*values: Value) -> Result:
        faces: list[tuple[Value, Value]] = []
        for face, value, weight in zip(node.faces, values[::2], values[1::2], strict=True):
            if isinstance(face.value, n.Range) and isinstance(value, tuple):
                check_length(len(faces) + len(value), "faces")
                faces += [(item, weight) for item in value]
            elif isinstance(value, tuple) and len(node.faces) == 1:
                raise only_face_is_a_list(node)
            else:
                faces.append((value, weight))
        return own_die(faces)

    return Apply(node.span, Operation("faces", build), *_faces_and_weights(lowerer, node))


def _subject(lowerer: Lowerer, node: n.Clause) -> Node:
    """Returns the IR for a clause's subject as a pool. Arithmetic must consist only of dice."""
    subject = lowerer.faces(node.subject)
    if not isinstance(n.ungrouped(node.subject), n.Arithmetic):
        return as_pool(subject)
    refusal = Constant(node.span, partial(number_among_dice, node, EvaluationError))
    return Apply(subject.span, ops.DICE_ONLY, subject, refusal)


def _ranks(lowerer: Lowerer, rank: n.Rank, *, keeps: bool) -> Node:
    span = rank.span
    dice = amount(lowerer, rank.amount, "the number of dice") if rank.amount else Constant(span, 1)
    return Apply(span, ops.RANKS, Constant(span, rank.end), dice, Constant(span, TRUTHS[keeps]))


def _test(lowerer: Lowerer, node: n.Test, keep: n.Keep | None = None) -> Node:
    """Returns the IR that builds a test. `keep` is its clause, if that is a `keep` or a `drop`."""
    span = node.span
    if node.sign:
        return Apply(span, ops.SIGNED_TEST, Constant(span, node.sign), lowerer.value(node.operand))
    if test := lowerer.ranges.test(node.operand, span):
        return test
    refusal = Constant(span, partial(bare_number_kept, keep, EvaluationError) if keep else None)
    # A field or an item stands for its settled value here, so `count hand.suit` tests for a list.
    operand = lowerer.faces(node.operand)
    inner = (operands(operand, SETTLE_ITEMS) or [operand])[0]
    if operands(inner, RETRIEVED, FIELD_POOL):
        operand = settled(operand)
    return Apply(span, ops.BARE_TEST, operand, Constant(span, span), refusal)


def _reroll(lowerer: Lowerer, node: n.Reroll) -> Node:
    """Returns the IR for a `reroll`. `reroll any` is a choice, unless the user defined `any`."""
    subject = _subject(lowerer, node)
    match node.choice:
        case n.Test(sign=None, operand=n.Name(name="any") as name) if lowerer.names.is_free(name):
            if node.repeatedly:
                hint = "For two rerolls, write `reroll any reroll any`; for more, use a loop."
                raise EvaluationError("`reroll while` takes a test, not a choice", node.span, hint)
            return Apply(node.span, REROLL_ANY, subject, amount(lowerer, node.limit, "the limit"))
        case n.Test(sign=None, operand=operand) if _picks_a_subset(
            n.ungrouped(operand), lowerer.names
        ):
            message = "this picks faces, and rolls again every die that shows one of them"
            meant = Fix("To pick the dice, write", operand.span, "any")
            notify(Notice.advising(message, operand.span, meant))
    if isinstance(node.choice, n.Rank):
        lowerer.suspects.append(Suspect(replace(node.choice, span=node.span), (subject,)))
        choice = _ranks(lowerer, node.choice, keeps=True)
    else:
        choice = _test(lowerer, node.choice)
    limit, again = (
        amount(lowerer, node.limit, "the limit"),
        Constant(node.span, TRUTHS[node.repeatedly]),
    )
    return Apply(node.span, ops.REROLL, subject, choice, limit, again)


def _picks_a_subset(node: n.Node, names: Names) -> bool:
    """Whether the node is `choose(subsets(...))`, with both names meaning the built-ins."""
    match node:
        case n.Call(function=n.Name(name="choose"), arguments=(n.Call(function=inner),)):
            return inner.name == "subsets" and names.is_free(inner) and names.is_free(node.function)
    return False


def _explode(lowerer: Lowerer, node: n.Explode) -> Node:
    span, subject = node.span, _subject(lowerer, node)
    test = _test(lowerer, node.test) if node.test else Constant(span, None)
    depth, compounds = (
        amount(lowerer, node.depth, "the depth"),
        Constant(span, TRUTHS[node.compounds]),
    )
    exploded = Apply(span, ops.EXPLODE, subject, test, depth, compounds)
    if node.short and not node.compounds:
        lowerer.suspects.append(Suspect(node, (exploded,)))
    return exploded


def _count(lowerer: Lowerer, node: n.Count) -> Node:
    """Returns the IR for a `count`, in a simpler form if every rule's value is a constant."""
    subject, chooser = _subject(lowerer, node), _chooser(lowerer, node)
    recipes = [lowerer.recipe(rule.value) for rule in node.rules]
    values = [recipe.procedure.body for recipe in recipes]
    if all(isinstance(value, Constant) for value in values):
        return Apply(node.span, ops.COUNT, subject, Apply(node.span, ops.SCORING, chooser, *values))
    return Apply(node.span, ops.SCORE, subject, chooser, *recipes)


def _match(lowerer: Lowerer, node: n.Match) -> Node:
    """Returns the IR for a `match`: a branch on the index of the rule that applies.

    If the rules give several different texts, those are passed along so that they can be ranked.
    """
    operands = [lowerer.value(node.subject), _chooser(lowerer, node)]
    values = [lowerer.lower(rule.value) for rule in node.rules]
    words = [v.value if isinstance(v, Constant) and type(v.value) is str else None for v in values]
    if len(set(words) - {None}) > 1:
        operands.append(Constant(node.span, cast("Operand", tuple(words))))
    return Branch(node.span, [Apply(node.span, ops.RULE_FOR, *operands), *values])


def _chooser(lowerer: Lowerer, node: n.Count | n.Match) -> Node:
    """Returns the IR that builds a `Chooser`, which finds the rule that applies to a value."""
    tests = [rule.test for rule in node.rules if rule.test]
    texts: Sequence[RuleText] = [_rule_text(test) for test in tests] if len(tests) > 1 else ()
    other = (None,) * (len(node.rules) - len(tests))
    operation = Operation("chooser", lambda *conditions: Chooser(conditions + other, texts))
    return Apply(node.span, operation, *[_test(lowerer, test) for test in tests])


def _rule_text(test: n.Test) -> RuleText:
    kinds = {type(node) for node in test.walk()}
    return RuleText(test.span, n.Name in kinds, not kinds & {n.Name, n.Dice})
