"""Which parts of a result are chances, and so are shown as percentages."""

from __future__ import annotations

from collections.abc import Callable

from oddsmith.core import operations as ops
from oddsmith.core.builtins import CHANCE, DISTANCE, MAXIMIZE, MINIMIZE
from oddsmith.core.ir import Block, Branch, Call, Constant, Node
from oddsmith.core.substitution import operands
from oddsmith.source import Span


def chances_in(root: Node, gives_truths: Callable[[Span], bool]) -> frozenset[str]:
    """The fields that are, or "" for the whole. `gives_truths` tells of the game in a place."""

    def is_a_chance(node: Node) -> bool:
        node = _last(node)
        if operands(node, MAXIMIZE, MINIMIZE):
            return gives_truths(node.span)
        return bool(operands(node, CHANCE, DISTANCE))

    if is_a_chance(root):
        return frozenset([""])
    fields: dict[str, bool] = {}
    ends, seen = [root], {root}
    for end in map(_last, ends):
        onward = end.parts[1:] if isinstance(end, Branch) else ()
        onward = (end.procedure.body,) if isinstance(end, Call) else onward
        ends += [node for node in onward if node not in seen]
        seen.update(onward)
        match operands(end, ops.RECORD):
            case [Constant(value=tuple(names)), *values]:
                for name, value in zip(map(str, names), values, strict=True):
                    fields[name] = fields.get(name, True) and is_a_chance(value)
    return frozenset([name for name in fields if fields[name]])


def _last(node: Node) -> Node:
    while isinstance(node, Block) or operands(node, ops.SETTLE):
        node = node.parts[-1]
    return node
