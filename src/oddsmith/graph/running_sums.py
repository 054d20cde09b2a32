"""Finds a recursion that only adds something to the result of its next call.

    def damage(pile, n) = if n == 0 then 0 else { let c = draw(1, pile); c + damage(..., n - 1) }

The odds of such a call need a whole distribution for each of its states. Its mean needs only one
number for each. The solver for games can find that mean, because it adds each term to the expected
total as it goes. Nothing is then left to do after the recursive call, so the call becomes a jump.
"""

from __future__ import annotations

from oddsmith.core import cards
from oddsmith.core import operations as ops
from oddsmith.core.analysis import is_random, reads
from oddsmith.core.ir import Block, Branch, Call, Constant, Node, Read, Sum, Variable, walk
from oddsmith.core.substitution import operands
from oddsmith.graph.operands import has_fresh_dice


def ends_in_a_running_sum(node: Node) -> bool:
    """Whether the node's value can be something plus a call of such a recursion."""
    return any(isinstance(last, Call) and _is_a_running_sum(last) for last in _last_terms(node))


def _last_terms(root: Node, *, within_sums: bool = True) -> list[Node]:
    """Returns the nodes that can give the root's value, or the last term that is added to it."""
    found, waiting = list[Node](), [root]
    for node in waiting:
        if isinstance(node, Branch):
            waiting += node.parts[1:]
        elif (
            isinstance(node, Block)
            or operands(node, ops.SETTLE, ops.TOTAL_EARLY)
            or (isinstance(node, Sum) and node.signs[-1] == "+" and within_sums)
        ):
            waiting.append(node.parts[-1])
        else:
            found.append(node)
    return found


def _is_a_running_sum(call: Call) -> bool:
    """Whether the procedure calls itself only in last terms, and looks as if it comes to an end.

    No `let` value or argument may be a lazy pool, because a graph would have to list its hands. A
    draw from a pile that is passed on is fine, since its hands are listed in any case.
    """
    procedure, body = call.procedure, call.procedure.body
    if not procedure.recursive or not is_random(body):
        return False
    nodes = list(walk(body, into_procedures=False))
    # Each recursive call, however indirect, reads the hidden parameter `plan` once.
    recursive_uses = [node for node in nodes if procedure.plan in reads(node) and not node.parts]
    calls = [node for node in _last_terms(body) if isinstance(node, Call)]
    calls = [own for own in calls if own.procedure is procedure]
    if len(calls) != len(recursive_uses) or set(calls) <= set(_last_terms(body, within_sums=False)):
        return False
    held = [value for node in nodes if isinstance(node, Block) for value in node.parts[:-1]]
    held += [argument for own in [call, *calls] for argument in own.parts]
    tested = {v for node in nodes if isinstance(node, Branch) for v in reads(node.parts[0])}
    return not any(map(has_fresh_dice, held)) and any(
        all(_runs_down(own.parts[index], parameter, tested) for own in calls)
        for index, parameter in enumerate(procedure.parameters)
    )


def _runs_down(argument: Node, parameter: Variable, tested: set[Variable]) -> bool:
    """Whether the argument is `without(parameter, ...)`, or `parameter - 1` or the like.

    A subtraction counts only if the parameter is among those that some branch has `tested`.
    """
    argument = _unwrapped(argument)
    if isinstance(argument, Sum) and argument.signs == ("+", "-"):
        is_less = parameter in tested and isinstance(argument.parts[1], Constant)
    else:
        is_less = bool(operands(argument, cards.WITHOUT))
    whole = _unwrapped(argument.parts[0]) if is_less else None
    return isinstance(whole, Read) and whole.variable is parameter


def _unwrapped(node: Node) -> Node:
    while parts := operands(node, ops.SETTLE, ops.TOTAL_EARLY, cards.POOL_OR_CARDS):
        node = parts[0]
    return node
