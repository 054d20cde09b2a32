"""Replaces a pool with its total as soon as it is made, if nothing will look at its dice.

    before    let r = 10d6; if r > 30 then r + 2 else 0
    after     let r = TOTAL_EARLY(10d6); if r > 30 then r + 2 else 0

The variable then holds one of 51 numbers, and not one of 3,003 hands. That matters most for the
state of a loop and the arguments of a call. With `max(r)` in the program, `r` would stay a pool.
"""

from __future__ import annotations

from oddsmith.core.analysis import facts, may_be_pool
from oddsmith.core.dice_flow import Flow
from oddsmith.core.ir import Apply, Block, Branch, Call, Loop, Node, Read, Recipes, Sum
from oddsmith.core.operations import SETTLE, TOTAL_EARLY
from oddsmith.core.recipes import APPLIED
from oddsmith.core.verifier import verified
from oddsmith.rewrites.engine import Rewriter


def total_early(root: Node) -> Node:
    """Returns the program with `TOTAL_EARLY` around each stored pool whose dice do not matter.

    A sum whose dice do not matter is also marked to add totals, and not to join pools.
    """
    flow = Flow(root)
    stored = [node for holder in flow.nodes for node in _stored_by(holder) if may_be_pool(node)]
    sums = [node for node in flow.nodes if isinstance(node, Sum) and node.keeps_dice]
    if not stored and not sums:
        return root
    looked_at = _nodes_whose_dice_matter(flow)
    early = {
        node
        for node in stored
        if node not in looked_at and not _is_totalled_already(node, flow, looked_at)
    }

    def visit(original: Node, node: Node) -> Node:
        if isinstance(node, Sum) and node.keeps_dice and original not in looked_at:
            node = Sum(node.span, node.signs, node.parts, keeps_dice=False)
        return Apply(node.span, TOTAL_EARLY, node) if original in early else node

    return verified(Rewriter(visit).rewritten(root), "total_early", root)


def _stored_by(node: Node) -> tuple[Node, ...]:
    """Returns the nodes whose values this node binds to variables, or gives as its result."""
    match node:
        case Block():
            return node.parts
        case Branch() if facts(node).chooses:
            return node.parts[1:]
        case Loop():
            return node.parts[0], *node.parts[3:]
        case Call():
            return *node.parts, node.procedure.body
    return ()


def _nodes_whose_dice_matter(flow: Flow) -> set[Node]:
    """Returns the nodes whose dice, and not only their total, may reach some operation."""
    waiting = [
        part
        for node in flow.nodes
        if isinstance(node, Apply)
        and node.operation is not SETTLE
        and node.operation.recipes not in (Recipes.RELAYED, Recipes.KEPT)
        for part in (node.parts[1:] if node.operation is APPLIED else node.parts)
    ]
    found: set[Node] = set()
    variables = set()
    while waiting:
        node = waiting.pop()
        if node not in found:
            found.add(node)
            if not isinstance(node, Read) or node.variable not in variables:
                waiting += flow.sources(node)
            if isinstance(node, Read):
                variables.add(node.variable)
    return found


def _is_totalled_already(node: Node, flow: Flow, looked_at: set[Node]) -> bool:
    """Returns whether the node can do without `TOTAL_EARLY`, as its sources get their own."""
    if isinstance(node, (Call, Block, Branch, Loop)) and facts(node).chooses:
        return True  # in a game, a tail call must stay one
    if (
        isinstance(node, Apply)
        and node.operation.recipes is Recipes.RELAYED
        and facts(node).chooses
    ):
        return True
    stored = isinstance(node, (Read, Call, Block, Loop))
    return stored and looked_at.isdisjoint(flow.sources(node))
