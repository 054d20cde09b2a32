"""Rules that avoid solving a loop, or that solve it once in place of many times.

Each rule returns the new node, or None if it does not apply.
"""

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
    except EvaluationError as error:
        # If the condition can never hold, the loop as written gives the better message.
        raise DoubtfulError(error.message, error.span) from None


_UNTIL_IT_HOLDS = Operation("until it holds", _until_it_holds, Gives.EITHER, on_pools=True)


def start_afresh_as_given(node: Node) -> Node | None:
    """Turns a loop whose step ignores the state into a `given`, which needs no Markov chain.

        before    repeat x = d6 until x > 2 do d8
        after     let x = d6; if x > 2 then x else { let y = d8; y given y > 2 }

    The loop must have no `limit`, must not read `steps`, and must roll nothing in its condition.
    """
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
        # A slow body is not inlined, because copies of loops within loops would multiply.
        return None
    lets = [(Pattern((parameter,)), argument) for parameter, argument in arguments.items()]
    return copied(Block(node.span, lets, procedure.body))
