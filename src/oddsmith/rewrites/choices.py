"""Turns comprehensions and clauses that contain a choice into tail recursion.

The graph of a game has instructions for calls, but none for comprehensions, `N of`, `count` or
`given`. So `graph/lowering.py` asks for these forms to be rewritten. In outline:

    before    [choose([x, -x]) for x in xs]
    after     def f(left, so_far) =
                if left is empty then so_far
                else f(REST(left), join(so_far, [{ let x = left[0]; choose([x, -x]) }]))
              f(xs, [])
"""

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
from oddsmith.model.checks import as_list, particular
from oddsmith.model.conditions import Chooser
from oddsmith.model.questions import as_score
from oddsmith.model.values import FALSE, TRUTHS, Value, Values, in_order
from oddsmith.source import Span


def as_recursion(node: Node) -> Node | None:
    """Returns a node that contains a choice as recursion, or None if it repeats no choice."""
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


_Recurse = Callable[..., Node]
"""Takes the nodes of the arguments, and returns a recursive call."""


def _recursion(span: Span, start: dict[Variable, Node], body: Callable[[_Recurse], Node]) -> Node:
    """Returns a call of a new recursive procedure.

    `start` has its parameters and first arguments.
    """
    procedure = Procedure("", tuple(start))
    procedure.recursive = True
    procedure.body = body(lambda *arguments: Call(span, procedure, arguments))
    summarise([procedure])
    return Call(span, procedure, start.values())


def _pure(span: Span, function: Callable[..., Result], *parts: Node) -> Node:
    """Returns a node that applies a Python function, which must roll no dice, to the parts."""
    return Apply(span, Operation("", function), *parts)


def _fold_list(
    span: Span,
    items: Node,
    first: Value,
    finish: Callable[[Node], Node],
    step: Callable[[Node, Node], Node],
) -> Node:
    """Returns a recursion that folds a list from the left, starting with the value `first`.

    `step` builds the next result from the result so far and an item. `finish` builds the final
    result from the last one.
    """
    remaining, so_far = Variable("left"), Variable("so far")

    def body(recurse: _Recurse) -> Node:
        following = Variable("so far")
        item = _pure(span, lambda items: items[0], Read(span, remaining))
        onward = recurse(
            _pure(span, lambda items: items[1:], Read(span, remaining)), Read(span, following)
        )
        turn = Block(span, [(Pattern((following,)), step(Read(span, so_far), item))], onward)
        is_done = _pure(span, lambda items: TRUTHS[not items], Read(span, remaining))
        return Branch(span, [is_done, turn, finish(Read(span, so_far))])

    return _recursion(span, {remaining: items, so_far: Constant(span, first)}, body)


def _in_any_order(*lists: Values) -> Values:
    """Joins the lists and sorts the result, so that positions that differ only in order merge."""
    return as_list(in_order([item for items in lists for item in items]))


def _each(node: Each, *, in_any_order: bool = False) -> Node:
    """Returns a comprehension as a fold that appends the result for each item that passes."""
    span, (items, condition, body) = node.span, node.parts
    join = Operation("", _in_any_order) if in_any_order else ops.JOIN_LISTS

    def step(so_far: Node, item: Node) -> Node:
        longer = Apply(span, join, so_far, body if node.flattens else Apply(span, ops.LIST, body))
        return Block(
            span, [(node.pattern, item)], Branch(span, [condition, copied(so_far), longer])
        )

    return _fold_list(span, items, (), lambda gathered: gathered, step)


def _copies(node: Apply, mechanic: Node) -> Node:
    """Returns `N of X` as a fold that evaluates X once for each number from 1 to N."""
    span = node.span
    turns = Apply(span, ops.RANGE, Constant(span, 1), _pure(span, particular, node.parts[0]))

    def step(so_far: Node, _: Node) -> Node:
        return _pure(span, _in_any_order, so_far, Apply(span, ops.LIST, mechanic))

    return _fold_list(span, turns, (), lambda faces: Apply(span, ops.AS_POOL, faces), step)


def _score(node: Apply, values: Sequence[Node]) -> Node:
    """Returns a `count` with computed values as a recursion that adds each face's score."""
    span, (pool, chooser, *_) = node.span, node.parts
    faces, rules = Variable(""), Variable("")

    def rule(face: Value, chooser: Chooser) -> int:
        return len(values) if (found := chooser.choose(face)) is None else found

    def step(so_far: Node, face: Node) -> Node:
        rule_index = _pure(span, rule, face, Read(span, rules))
        value = Branch(span, [rule_index, *values, Constant(span, FALSE)])
        return Sum(span, ("+", "+"), [so_far, _pure(span, as_score, value)])

    lets = [(Pattern((faces,)), Apply(span, ops.ITEMS, pool)), (Pattern((rules,)), chooser)]
    return Block(span, lets, _fold_list(span, Read(span, faces), 0, lambda total: total, step))


def _accepted(value: Operand) -> Operand:
    """Returns the value, or raises an error if it is the marker of a rejected roll.

    An optimisation may evaluate the code after the test early, and that code must not get the
    marker.
    """
    if value is Marker.REJECTED:
        raise EvaluationError("this roll was rejected")
    return value


_ACCEPTED = Operation("accepted", _accepted, Gives.EITHER)


def _until_accepted(attempt: Node) -> Node:
    """Returns a `given` as a recursion that repeats the attempt until it is not rejected."""
    span, result = attempt.span, Variable("")

    def body(recurse: _Recurse) -> Node:
        rejected = _pure(span, lambda value: TRUTHS[value is Marker.REJECTED], Read(span, result))
        return Block(
            span,
            [(Pattern((result,)), attempt)],
            Branch(span, [rejected, Apply(span, _ACCEPTED, Read(span, result)), recurse()]),
        )

    return _recursion(span, {}, body)
