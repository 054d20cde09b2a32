"""A rule for loops whose step starts afresh."""

from __future__ import annotations

from oddsmith.core.analysis import deferred, is_random, reads
from oddsmith.core.backend import Pools
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Constant,
    Gives,
    Loop,
    Marker,
    Node,
    Operation,
    Recipe,
    Result,
)
from oddsmith.core.trees import copied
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
