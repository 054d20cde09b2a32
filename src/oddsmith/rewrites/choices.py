"""Turns comprehensions and clauses that have a choice in them into tail recursion."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from oddsmith.core import clauses
from oddsmith.core import operations as ops
from oddsmith.core.analysis import facts, summarise
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    Each,
    Gives,
    Marker,
    Node,
    Operand,
    Operation,
    Pattern,
    Procedure,
    Read,
    Result,
    Sum,
    Variable,
)
from oddsmith.core.substitution import copied
from oddsmith.errors import EvaluationError
from oddsmith.model.checks import as_list, listed
from oddsmith.model.conditions import Chooser
from oddsmith.model.questions import as_score
from oddsmith.model.values import FALSE, TRUTHS, Value, Values, in_order
from oddsmith.source import Span


def as_recursion(node: Node) -> Node | None:
    """For a node that chooses. None unless it has a choice that is made again and again."""
    if isinstance(node, Each):
        return _each(node)
    if not isinstance(node, Apply):
        return None
    if node.operation is ops.AS_POOL and isinstance(each := node.parts[0], Each):
        return node.having([_each(each, in_any_order=True)])
    recipes = [Call(part.span, part.procedure) for part in node.parts if isinstance(part, Defer)]
    if not any(facts(recipe).chooses for recipe in recipes):
        return None
    if node.operation is clauses.COPIES:
        return _copies(node, recipes[0])
    if node.operation is clauses.SCORE:
        return _score(node, recipes)
    return _until_accepted(recipes[0]) if node.operation is ops.GIVEN else None


_Again = Callable[..., Node]


def _recursion(span: Span, start: dict[Variable, Node], body: Callable[[_Again], Node]) -> Node:
    procedure = Procedure("", tuple(start))
    procedure.recursive = True
    procedure.body = body(lambda *arguments: Call(span, procedure, arguments))
    summarise([procedure])
    return Call(span, procedure, start.values())


def _pure(span: Span, function: Callable[..., Result], *parts: Node) -> Node:
    return Apply(span, Operation("", function), *parts)


def _through(
    span: Span,
    items: Node,
    first: Value,
    finish: Callable[[Node], Node],
    step: Callable[[Node, Node], Node],
) -> Node:
    """A fold over a list. `step` gives the new result, from the one so far and an item."""
    left, so_far = Variable("left"), Variable("so far")

    def body(again: _Again) -> Node:
        following = Variable("so far")
        item = _pure(span, lambda items: items[0], Read(span, left))
        onward = again(
            _pure(span, lambda items: items[1:], Read(span, left)), Read(span, following)
        )
        turn = Block(span, [(Pattern((following,)), step(Read(span, so_far), item))], onward)
        is_done = _pure(span, lambda items: TRUTHS[not items], Read(span, left))
        return Branch(span, [is_done, turn, finish(Read(span, so_far))])

    return _recursion(span, {left: items, so_far: Constant(span, first)}, body)


def _in_any_order(*lists: Values) -> Values:
    return as_list(in_order([item for items in lists for item in items]))


def _each(node: Each, *, in_any_order: bool = False) -> Node:
    span, (items, condition, body) = node.span, node.parts
    join = Operation("", _in_any_order) if in_any_order else ops.JOIN_LISTS

    def step(so_far: Node, item: Node) -> Node:
        longer = Apply(span, join, so_far, body if node.flattens else Apply(span, ops.LIST, body))
        return Block(
            span, [(node.pattern, item)], Branch(span, [condition, copied(so_far), longer])
        )

    return _through(span, items, (), lambda gathered: gathered, step)


def _copies(node: Apply, mechanic: Node) -> Node:
    span = node.span
    turns = Apply(span, ops.RANGE, Constant(span, 1), _pure(span, listed, node.parts[0]))

    def step(so_far: Node, _: Node) -> Node:
        return _pure(span, _in_any_order, so_far, Apply(span, ops.LIST, mechanic))

    return _through(span, turns, (), lambda faces: Apply(span, ops.AS_POOL, faces), step)


def _score(node: Apply, values: Sequence[Node]) -> Node:
    span, (pool, chooser, *_) = node.span, node.parts
    faces, rules = Variable(""), Variable("")

    def rule(face: Value, chooser: Chooser) -> int:
        return len(values) if (found := chooser.choose(face)) is None else found

    def step(so_far: Node, face: Node) -> Node:
        place = _pure(span, rule, face, Read(span, rules))
        value = Branch(span, [place, *values, Constant(span, FALSE)])
        return Sum(span, ("+", "+"), [so_far, _pure(span, as_score, value)])

    lets = [(Pattern((faces,)), Apply(span, ops.ITEMS, pool)), (Pattern((rules,)), chooser)]
    return Block(span, lets, _through(span, Read(span, faces), 0, lambda total: total, step))


def _accepted(value: Operand) -> Operand:
    """An optimisation may evaluate what follows ahead of the test, and must not get the marker."""
    if value is Marker.REJECTED:
        raise EvaluationError("this roll was rejected")
    return value


_ACCEPTED = Operation("accepted", _accepted, Gives.EITHER)


def _until_accepted(attempt: Node) -> Node:
    span, result = attempt.span, Variable("")

    def body(again: _Again) -> Node:
        rejected = _pure(span, lambda value: TRUTHS[value is Marker.REJECTED], Read(span, result))
        return Block(
            span,
            [(Pattern((result,)), attempt)],
            Branch(span, [rejected, Apply(span, _ACCEPTED, Read(span, result)), again()]),
        )

    return _recursion(span, {}, body)
