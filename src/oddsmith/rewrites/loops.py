"""The rewrites for loops."""

from __future__ import annotations

from oddsmith.core.analysis import deferred, facts, is_random, reads
from oddsmith.core.backend import Pools
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Gives,
    Loop,
    Marker,
    Node,
    Operation,
    Pattern,
    Recipe,
    Result,
)
from oddsmith.core.operations import TOTAL_EARLY
from oddsmith.core.substitution import copied, operands
from oddsmith.errors import DoubtfulError, EvaluationError


def _until_it_holds(pools: Pools, recipe: Recipe) -> Result:
    try:
        return pools.given(recipe)
    except (
        EvaluationError
    ) as error:  # if the condition cannot hold, the loop has the better message
        raise DoubtfulError(error.message, error.span) from None


_UNTIL_IT_HOLDS = Operation("until it holds", _until_it_holds, Gives.EITHER, on_pools=True)


def start_afresh_as_given(node: Node) -> Node | None:
    """A step that ignores the state is rolled until the condition holds, which is a `given`."""
    assert isinstance(node, Loop)
    start, limit, until, step, result = node.parts
    endless = isinstance(limit, Constant) and limit.value is None
    ignores_the_state = reads(step).isdisjoint(node.pattern.variables) and is_random(step)
    if not endless or not ignores_the_state or node.steps in reads(result) or is_random(until):
        return None
    span, rejected = node.span, Constant(node.span, Marker.REJECTED)
    attempt = copied(Block(span, [(node.pattern, step)], Branch(span, [until, rejected, result])))
    again = Apply(span, _UNTIL_IT_HOLDS, deferred(attempt))
    return Block(span, [(node.pattern, start)], Branch(span, [until, again, result]))


def enter_a_loop_with_odds(node: Node) -> Node | None:
    """Inlines a `def` that is one loop, if it is called with a rolled start or limit.

    As a call, `fight(3d6, 2d6)` would solve the loop once for each pair of totals. Inlined, the
    rolls move into the loop's start and limit, and one walk serves all their outcomes.
    """
    assert isinstance(node, Call)
    procedure = node.procedure
    (body,) = operands(procedure.body, TOTAL_EARLY) or (procedure.body,)
    if not isinstance(body, Loop) or procedure.recursive:
        return None
    arguments = dict(zip(procedure.parameters, node.parts, strict=True))
    entries = reads(body.parts[0]) | reads(body.parts[1])
    is_rolled = any(is_random(arguments[name]) for name in entries.intersection(arguments))
    if not is_rolled or any(facts(part).may_be_slow for part in body.parts):
        # Copies of loops within loops would multiply.
        return None
    lets = [(Pattern((parameter,)), argument) for parameter, argument in arguments.items()]
    return copied(Block(node.span, lets, procedure.body))
