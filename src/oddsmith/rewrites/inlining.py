"""Inlines a small `def`, so that the rules for pools can see what it does with its arguments.

    before    def ranks(h) = [c.rank for c in h]; matches(ranks(hand))
    after     matches([c.rank for c in hand])

A call gets its arguments whole and gives its result whole. That is slow for a list that is made
from a pool, because every hand then has to be listed. `comprehensions.py` and `deals.py` decide
when to inline.
"""

from __future__ import annotations

from itertools import islice
from typing import TypeGuard

from oddsmith.core.analysis import is_shallow
from oddsmith.core.ir import Call, Node, Pattern, Read, Variable, walk
from oddsmith.core.substitution import block_of, copied

_MOST_NODES = 300
"""A larger body is not inlined. This keeps a chain of `def`s from growing exponentially."""


def can_be_inlined(node: Node) -> TypeGuard[Call]:
    if not isinstance(node, Call) or not is_shallow(node.procedure):
        return False
    beyond = islice(walk(node.procedure.body, into_procedures=False), _MOST_NODES, None)
    return not any(beyond)


def inlined(call: Call) -> Node:
    """Returns a copy of the called body, below a `let` for each argument that is not a name."""
    lets: list[tuple[Pattern, Node]] = []
    renamed: dict[Variable, Variable] = {}
    for parameter, argument in zip(call.procedure.parameters, call.parts, strict=True):
        if isinstance(argument, Read):
            renamed[parameter] = argument.variable
        else:
            lets.append((Pattern((parameter,)), argument))
    return copied(block_of(call, lets, call.procedure.body), renamed)
