"""Lowers dice, tests and clauses from the AST to the IR."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol, cast

from oddsmith.core import clauses as ops
from oddsmith.core.analysis import is_a_pool
from oddsmith.core.choices import REROLL_ANY
from oddsmith.core.ir import Apply, Branch, Constant, Defer, Node, Operand, Operation, Result
from oddsmith.core.operations import AS_POOL
from oddsmith.errors import EvaluationError, Fix
from oddsmith.frontend.ambiguity import Suspect, only_face_is_a_list
from oddsmith.frontend.names import Names
from oddsmith.frontend.ranges import RangeTests
from oddsmith.limits import check_length
from oddsmith.model.conditions import Chooser, RuleText
from oddsmith.model.dice import Die, deck, own_die
from oddsmith.model.values import TRUTHS, Value
from oddsmith.notices import Notice, notify
from oddsmith.source import NOWHERE
from oddsmith.syntax import nodes as n
from oddsmith.syntax.ambiguity import bare_number_kept, number_among_dice


class Lowerer(Protocol):
    """What lowers the expressions inside a clause."""

    names: Names
    ranges: RangeTests
    suspects: list[Suspect]

    def lower(self, node: n.Node) -> Node: ...

    def value(self, node: n.Node) -> Node: ...

    def recipe(self, node: n.Node) -> Defer: ...


def lower(by: Lowerer, node: n.Node) -> Node:
    span = node.span
    match node:
        case n.Dice():
            return Apply(span, ops.DICE, _number_of_dice(by, node.count), _die(by, node))
        case n.Supplied():
            return Apply(span, ops.DICE, Constant(span, 1), Constant(span, Die.of(node.odds)))
        case n.PythonCall():
            return Apply(span, ops.calling(node.function), *map(by.value, node.arguments))
        case n.Omitted():
            return Constant(span, None)
        case n.Of():
            count, mechanic = _number_of_dice(by, node.count), by.recipe(node.mechanic)
            by.suspects.append(Suspect(node, (mechanic.procedure.body,)))
            return Apply(span, ops.COPIES, count, mechanic)
        case n.Deck():
            return _faces(by, node)
        case n.Keep(choice=n.Rank() as rank):
            subject = _subject(by, node)
            by.suspects.append(Suspect(replace(rank, span=span), (subject,)))
            return Apply(span, ops.KEEP_RANKS, subject, _ranks(by, rank, keeps=node.keeps))
        case n.Keep(choice=n.Test() as written):
            subject, test = _subject(by, node), _test(by, written, node)
            test = test if node.keeps else Apply(span, ops.OPPOSITE, test)
            return Apply(span, ops.KEEP_PASSING, subject, test)
        case n.Reroll():
            return _reroll(by, node)
        case n.Explode():
            return _explode(by, node)
        case n.Count():
            return _count(by, node)
        case n.Match():
            return _match(by, node)
    raise TypeError(f"{type(node).__name__} is not an expression")


def as_pool(node: Node) -> Node:
    return node if is_a_pool(node) else Apply(node.span, AS_POOL, node)


def amount(by: Lowerer, node: n.Node | None, role: str) -> Node:
    if node is None:
        return Constant(NOWHERE, None)
    return Apply(node.span, ops.AMOUNT, by.value(node), Constant(node.span, role))


def _number_of_dice(by: Lowerer, node: n.Node | None) -> Node:
    if node is None:
        return Constant(NOWHERE, 1)
    count = by.value(node)
    known = isinstance(count, Constant) and type(count.value) is int and count.value >= 0
    return count if known else Apply(node.span, ops.NUMBER_OF_DICE, count)


def _die(by: Lowerer, dice: n.Dice) -> Node:
    if isinstance(dice.die, n.OwnDie):
        return _faces(by, dice.die)
    sides = by.value(dice.die.sides)
    if not isinstance(sides, Constant):
        by.suspects.append(Suspect(dice, (sides,)))
    return Apply(dice.die.span, ops.SIDED_DIE, sides)


def _faces(by: Lowerer, node: n.OwnDie | n.Deck) -> Node:
    parts: list[Node] = []
    for face in node.faces:
        pair = (
            by.value(face.value),
            by.value(face.weight) if face.weight else Constant(face.span, 1),
        )
        if not all(isinstance(part, Constant) for part in pair):
            by.suspects.append(Suspect(face, pair))
        parts += pair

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
        return own_die(faces) if isinstance(node, n.OwnDie) else deck(faces)

    return Apply(node.span, Operation("faces", build), *parts)


def _subject(by: Lowerer, node: n.Clause) -> Node:
    subject = by.lower(node.subject)
    if not isinstance(n.ungrouped(node.subject), n.Arithmetic):
        return as_pool(subject)
    refusal = Constant(node.span, partial(number_among_dice, node, EvaluationError))
    return Apply(subject.span, ops.DICE_ONLY, subject, refusal)


def _ranks(by: Lowerer, rank: n.Rank, *, keeps: bool) -> Node:
    span = rank.span
    dice = amount(by, rank.amount, "the number of dice") if rank.amount else Constant(span, 1)
    return Apply(span, ops.RANKS, Constant(span, rank.end), dice, Constant(span, TRUTHS[keeps]))


def _test(by: Lowerer, node: n.Test, keep: n.Keep | None = None) -> Node:
    span = node.span
    if node.sign:
        return Apply(span, ops.SIGNED_TEST, Constant(span, node.sign), by.value(node.operand))
    if test := by.ranges.test(node.operand, span):
        return test
    refusal = Constant(span, partial(bare_number_kept, keep, EvaluationError) if keep else None)
    return Apply(span, ops.BARE_TEST, by.lower(node.operand), Constant(span, span), refusal)


def _reroll(by: Lowerer, node: n.Reroll) -> Node:
    subject = _subject(by, node)
    match node.choice:
        case n.Test(sign=None, operand=n.Name(name="any") as name) if by.names.is_free(name):
            if node.repeatedly:
                hint = "For two rerolls, write `reroll any reroll any`; for more, use a loop."
                raise EvaluationError("`reroll while` takes a test, not a choice", node.span, hint)
            return Apply(node.span, REROLL_ANY, subject, amount(by, node.limit, "the limit"))
        case n.Test(sign=None, operand=operand) if _picks_a_subset(n.ungrouped(operand), by.names):
            message = "this picks faces, and rolls again every die that shows one of them"
            meant = Fix("To pick the dice, write", operand.span, "any")
            notify(Notice.advising(message, operand.span, meant))
    if isinstance(node.choice, n.Rank):
        by.suspects.append(Suspect(replace(node.choice, span=node.span), (subject,)))
        choice = _ranks(by, node.choice, keeps=True)
    else:
        choice = _test(by, node.choice)
    limit, again = amount(by, node.limit, "the limit"), Constant(node.span, TRUTHS[node.repeatedly])
    return Apply(node.span, ops.REROLL, subject, choice, limit, again)


def _picks_a_subset(node: n.Node, names: Names) -> bool:
    match node:
        case n.Call(function=n.Name(name="choose"), arguments=(n.Call(function=inner),)):
            return inner.name == "subsets" and names.is_free(inner) and names.is_free(node.function)
    return False


def _explode(by: Lowerer, node: n.Explode) -> Node:
    span, subject = node.span, _subject(by, node)
    test = _test(by, node.test) if node.test else Constant(span, None)
    depth, compounds = amount(by, node.depth, "the depth"), Constant(span, TRUTHS[node.compounds])
    exploded = Apply(span, ops.EXPLODE, subject, test, depth, compounds)
    if node.short and not node.compounds:
        by.suspects.append(Suspect(node, (exploded,)))
    return exploded


def _count(by: Lowerer, node: n.Count) -> Node:
    subject, chooser = _subject(by, node), _chooser(by, node)
    recipes = [by.recipe(rule.value) for rule in node.rules]
    values = [recipe.procedure.body for recipe in recipes]
    if all(isinstance(value, Constant) for value in values):
        return Apply(node.span, ops.COUNT, subject, Apply(node.span, ops.SCORING, chooser, *values))
    return Apply(node.span, ops.SCORE, subject, chooser, *recipes)


def _match(by: Lowerer, node: n.Match) -> Node:
    operands = [by.value(node.subject), _chooser(by, node)]
    values = [by.lower(rule.value) for rule in node.rules]
    words = [v.value if isinstance(v, Constant) and type(v.value) is str else None for v in values]
    if len(set(words) - {None}) > 1:
        operands.append(Constant(node.span, cast("Operand", tuple(words))))
    return Branch(node.span, [Apply(node.span, ops.RULE_FOR, *operands), *values])


def _chooser(by: Lowerer, node: n.Count | n.Match) -> Node:
    tests = [rule.test for rule in node.rules if rule.test]
    texts: Sequence[RuleText] = [_rule_text(test) for test in tests] if len(tests) > 1 else ()
    other = (None,) * (len(node.rules) - len(tests))
    operation = Operation("chooser", lambda *conditions: Chooser(conditions + other, texts))
    return Apply(node.span, operation, *[_test(by, test) for test in tests])


def _rule_text(test: n.Test) -> RuleText:
    kinds = {type(node) for node in test.walk()}
    return RuleText(test.span, n.Name in kinds, not kinds & {n.Name, n.Dice})
