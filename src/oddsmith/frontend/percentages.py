"""Finds the parts of a result that are probabilities, so that they are shown as percentages.

The value of `chance(d6 > 3)` is just the number 1/2. Only the IR shows that it is a chance.
"""

from __future__ import annotations

from collections.abc import Callable

from oddsmith.core import operations as ops
from oddsmith.core.builtins import CHANCE, DISTANCE, MAXIMIZE, MINIMIZE
from oddsmith.core.ir import Block, Branch, Call, Constant, Node
from oddsmith.core.substitution import operands
from oddsmith.source import Span


def chances_in(root: Node, gives_truths: Callable[[Span], bool]) -> frozenset[str]:
    """Returns the names of the result's fields that are chances, or {""} if the result is one.

    `gives_truths` says whether the game at a span ends in `true` or `false`, which makes its value
    a chance. If the result can be one of several records, a field must be a chance in all that have
    it.
    """

    def is_a_chance(node: Node) -> bool:
        node = _result_node(node)
        if operands(node, MAXIMIZE, MINIMIZE):
            return gives_truths(node.span)
        return bool(operands(node, CHANCE, DISTANCE))

    if is_a_chance(root):
        return frozenset([""])
    fields: dict[str, bool] = {}
    ends, seen = [root], {root}
    for end in map(_result_node, ends):
        onward = end.parts[1:] if isinstance(end, Branch) else ()
        onward = (end.procedure.body,) if isinstance(end, Call) else onward
        ends += [node for node in onward if node not in seen]
        seen.update(onward)
        match operands(end, ops.RECORD):
            case [Constant(value=tuple(names)), *values]:
                for name, value in zip(map(str, names), values, strict=True):
                    fields[name] = fields.get(name, True) and is_a_chance(value)
    return frozenset([name for name in fields if fields[name]])


def _result_node(node: Node) -> Node:
    """Returns the node that gives this node's result, looking through blocks and settling."""
    while isinstance(node, Block) or operands(node, ops.SETTLE):
        node = node.parts[-1]
    return node
