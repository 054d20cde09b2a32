"""A pool that a recursion or a loop peels by rank is looked at only at its ends.

Its variable then holds a hand with placeholders. A glance at an end, or at the size, is answered
from that hand. Any other use spends it: the placeholders are rolled, which may happen only once.
"""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

from oddsmith.accounts import note
from oddsmith.core.analysis import facts, is_random, reads, summarise
from oddsmith.core.backend import Pools
from oddsmith.core.clauses import AMOUNT, KEEP_RANKS
from oddsmith.core.dice_flow import Flow
from oddsmith.core.ir import (
    Apply,
    Branch,
    Call,
    Constant,
    Defer,
    Each,
    Effect,
    Gives,
    Loop,
    Node,
    Operand,
    Operation,
    Read,
    Result,
    Variable,
    walk,
)
from oddsmith.core.operations import AS_POOL, ASK, INDEX
from oddsmith.core.substitution import operands, substituted
from oddsmith.model.hand import Ends, Ranks
from oddsmith.model.lazy_pools import POOLS
from oddsmith.model.questions import FACES, HIGHEST, LOWEST, SIZE
from oddsmith.pools.peeling import unpeeled
from oddsmith.rewrites.engine import Rewriter


def _peel(pools: Pools, value: Operand, ends: Ends) -> Result:
    return pools.peel(value, ends) if isinstance(value, POOLS) else value


_PEEL = Operation("peel", _peel, Gives.EITHER, Effect.ROLLS, on_pools=True, passes_dice_on=True)
_UNPEEL = Operation("unpeel", unpeeled, Gives.EITHER, Effect.ROLLS, passes_dice_on=True)
_DEEPEST = 12
"""To show more dice than this is little better than going through the hands."""


class _Way(NamedTuple):
    """What one way through a body does with the pool."""

    spends: int = 0
    glances: bool = False
    drops: bool = False

    def then(self, later: _Way) -> _Way:
        spends = min(self.spends + later.spends, 2)
        return _Way(spends, self.glances or later.glances, self.drops or later.drops)


def peel_pools(root: Node) -> Node:
    flow = Flow(root)
    peeled = {
        variable: ends
        for variable, body in _holders(flow).items()
        if (ends := _ends_needed(variable, body))
        and any(map(is_random, flow.origins([Read(root.span, variable)])))
        and not _is_rolled_again(variable, flow)
    }
    if not peeled or any(facts(node).chooses for node in flow.nodes):
        return root
    parameters = {n.procedure.body: n.procedure.parameters for n in flow.nodes if type(n) is Call}

    def entering(variable: Variable, value: Node) -> Node:
        if variable not in peeled:
            return value
        note("the rewrite peel pools", part=value.span)
        return Apply(value.span, _PEEL, value, Constant(value.span, peeled[variable]))

    def visit(original: Node, node: Node) -> Node:
        if isinstance(node, Call):
            node = node.having(map(entering, node.procedure.parameters, node.parts))
        if isinstance(node, Loop) and (state := node.pattern.variables[0]) in peeled:
            start, limit, until, step, result = node.parts
            parts = entering(state, start), limit, until, entering(state, step), result
            node = _spending(node.having(parts), state)
        return reduce(_spending, [p for p in parameters.get(original, ()) if p in peeled], node)

    result = Rewriter(visit).rewritten(root)
    # A procedure that only read its dice now rolls them.
    called = {node.procedure: None for node in walk(result) if isinstance(node, (Call, Defer))}
    summarise(list(reversed(called)), in_order=False)
    return result


def _holders(flow: Flow) -> dict[Variable, Node]:
    """The variables that are handed on, each with what is done in one round."""
    found: dict[Variable, Node] = {}
    for node in flow.nodes:
        if isinstance(node, Call) and node.procedure.recursive:
            found.update(dict.fromkeys(node.procedure.parameters, node.procedure.body))
        elif isinstance(node, Loop) and not node.pattern.unpacks:
            found[node.pattern.variables[0]] = Branch(node.span, node.parts[2:])
    return {v: body for v, body in found.items() if not v.settled and not v.is_recipe}


def _is_rolled_again(variable: Variable, flow: Flow) -> bool:
    """Placeholders that are rerolled have new odds in each round, so no state would ever recur."""
    clauses = [n for n in flow.nodes if isinstance(n, Apply) and n.operation.passes_dice_on]
    subjects = flow.origins(
        [clause for clause in clauses if clause.operation.effect >= Effect.ROLLS]
    )
    return any(isinstance(node, Read) and node.variable is variable for node in subjects)


def _spending(root: Node, variable: Variable) -> Node:
    def use(node: Node) -> Node | None:
        handed_on = (parts := operands(node, _PEEL)) and _dropped(parts[0], variable)
        if handed_on or _glance(node, variable):
            return node
        return Apply(node.span, _UNPEEL, node) if _dropped(node, variable) else None

    return substituted(root, use)


def _ends_needed(variable: Variable, body: Node) -> Ends | None:
    """None unless some way both glances and drops, and no way spends the pool twice."""
    depths: list[Ends] = []
    known: dict[Node, set[_Way]] = {}

    def ways(node: Node) -> set[_Way]:
        if node not in known:
            known[node] = ways_through(node) if variable in reads(node) else {_Way()}
        return known[node]

    def ways_through(node: Node) -> set[_Way]:
        if ends := _glance(node, variable):
            depths.append(ends)
            return {_Way(glances=any(ends))}
        if ends := _dropped(node, variable):
            depths.append(ends)
            return {_Way(spends=1, drops=any(ends))}
        if isinstance(node, (Call, Defer)) and variable in node.procedure.captures:
            return {_Way(spends=2)}
        steps = list(map(ways, node.parts))
        if isinstance(node, Branch):
            steps[1:] = [set().union(*steps[1:])]
        elif isinstance(node, (Each, Loop)):
            steps += steps[1:]
        return reduce(lambda firsts, nexts: {a.then(b) for a in firsts for b in nexts}, steps)

    found = ways(body)
    if any(way.spends > 1 for way in found) or not any(w.glances and w.drops for w in found):
        return None
    ends = Ends(*map(max, zip(*depths, strict=True)))
    return ends if sum(ends) <= _DEEPEST else None


def _dropped(node: Node, variable: Variable) -> Ends | None:
    """How many dice are gone from each end, if the node is the pool less only those."""
    if isinstance(node, Read):
        return Ends() if node.variable is variable else None
    if parts := operands(node, AS_POOL):
        return _dropped(parts[0], variable)
    return _at_an_end(node, variable, keeps=False)


def _glance(node: Node, variable: Variable) -> Ends | None:
    """How far in from each end the node looks, if it looks no further."""
    pool, question = _asked(node)
    if question is SIZE:
        return _dropped(pool, variable) and Ends()
    if question in (HIGHEST, LOWEST):
        return _further(pool, variable, Ranks("highest" if question is HIGHEST else "lowest", 1))
    match operands(node, INDEX):
        case (listed, Constant(value=place)) if type(place) is int and _asked(listed)[1] is FACES:
            ranks = Ranks("highest", -place) if place < 0 else Ranks("lowest", place + 1)
            return _further(listed.parts[0], variable, ranks)
    return _at_an_end(node, variable, keeps=True)


def _asked(node: Node) -> tuple[Node, Operand]:
    match operands(node, ASK):
        case (pool, Constant(value=question)):
            return pool, question
    return node, None


def _at_an_end(node: Node, variable: Variable, *, keeps: bool) -> Ends | None:
    """For a `keep` or a `drop` of a written-out number of dice."""
    match operands(node, KEEP_RANKS):
        case (pool, Apply(parts=(Constant(value=str(end)), amount, Constant(value=kept)))):
            dice = (operands(amount, AMOUNT) or [amount])[0]
            if isinstance(dice, Constant) and type(dice.value) is int and bool(kept) == keeps:
                return _further(pool, variable, Ranks(end, max(dice.value, 0)))
    return None


def _further(pool: Node, variable: Variable, ranks: Ranks) -> Ends | None:
    if ranks.end == "middle" or not (ends := _dropped(pool, variable)):
        return None
    if ranks.end == "lowest":
        return ends._replace(low=ends.low + ranks.amount)
    return ends._replace(high=ends.high + ranks.amount)
