"""Finds whether a recursive `def` makes only tail calls, in which case it can run as a loop.

`def f(n) = if n <= 0 then n else f(n - d6)` does. `def g(n) = if n <= 0 then 0 else 1 + g(n - d6)`
does not, because it adds 1 after the call. The recursive calls are recognised by their last
argument, which passes on the caller's `RecursionPlan`.
"""

from __future__ import annotations

from typing import TypeGuard

from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Defer,
    Node,
    Operands,
    Procedure,
    Read,
    Recipe,
    Variable,
    walk,
)
from oddsmith.core.operations import TOTAL_EARLY


def tail_positions(body: Node) -> list[Node]:
    """Returns the nodes whose result becomes the body's result, with nothing more done to it."""
    found: list[Node] = []
    waiting = [body]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Branch):
            waiting += node.parts[1:]
        elif isinstance(node, Block) or (isinstance(node, Apply) and node.operation is TOTAL_EARLY):
            waiting.append(node.parts[-1])
        else:
            found.append(node)
    return found


def is_recursive_call(node: Node) -> TypeGuard[Call]:
    """Whether the node is a call that can lead back to the procedure that makes it."""
    return isinstance(node, Call) and bool(node.procedure.plan) and isinstance(node.parts[-1], Read)


def is_tail_recursive(procedure: Procedure) -> bool:
    """Whether every call on the procedure's cycles of calls is a tail call."""
    members = [procedure]
    for member in members:
        calls = list(filter(is_recursive_call, tail_positions(member.body)))
        members += dict.fromkeys([c.procedure for c in calls if c.procedure not in members])
        handed_on = {call.parts[-1] for call in calls}
        for node in walk(member.body, into_procedures=False):
            if isinstance(node, Read) and node.variable is member.plan and node not in handed_on:
                return False
            if isinstance(node, Call | Defer) and member.plan in node.procedure.captures:
                return False
    return True


def written_parameters(procedure: Procedure) -> list[Variable]:
    """Returns the parameters without the hidden plan that a recursive procedure takes last."""
    return [variable for variable in procedure.parameters if variable is not procedure.plan]


def all_but_the_plan(call: Recipe) -> Operands:
    """Returns the arguments and captures of a recursive call, without its plan."""
    procedure = call.procedure
    inputs = zip(procedure.parameters + procedure.captures, call.values, strict=True)
    return tuple([value for variable, value in inputs if variable is not procedure.plan])
