"""Rolls only the highest and lowest dice of a pool that a loop or a recursion takes apart by rank.

    repeat p = 8d6 until max(p) < 5 or len(p) == 1 do (p drop highest 1) yield len(p)

Each round looks at the highest die only. So the start and the step are wrapped in `PEEL`, which
gives that die a face and leaves placeholders for the others. There are then far fewer states than
hands. `pools/peeling.py` does that work, and this file finds where it is safe.

Each use of the variable is one of two kinds:

- A glance looks only at the size, or at a few dice at either end. The peeled hand answers it.
- Any other use spends the pool, after perhaps dropping some dice from its ends. `UNPEEL` then
  rolls the placeholders, unless the pool is just passed to the next round. A pool may be spent
  only once, because a second use would roll different faces.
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
from oddsmith.model.cards import are_cards
from oddsmith.model.hand import Ends, Ranks
from oddsmith.model.lazy_pools import POOLS
from oddsmith.model.questions import FACES, HIGHEST, LOWEST, SIZE
from oddsmith.pools.peeling import unpeeled
from oddsmith.rewrites.engine import Rewriter


def _peel(pools: Pools, value: Operand, ends: Ends) -> Result:
    return pools.peel(value, ends) if isinstance(value, POOLS) and not are_cards(value) else value


_PEEL = Operation("peel", _peel, Gives.EITHER, Effect.ROLLS, on_pools=True, passes_dice_on=True)
_UNPEEL = Operation("unpeel", unpeeled, Gives.EITHER, Effect.ROLLS, passes_dice_on=True)
_MOST_DICE_SHOWN = 12
"""The most dice that are given faces. Showing more is little better than enumerating the hands."""


class _Path(NamedTuple):
    """Summarises what one path through a body does with the pool. `spends` stops counting at 2."""

    spends: int = 0
    glances: bool = False
    drops: bool = False

    def then(self, later: _Path) -> _Path:
        spends = min(self.spends + later.spends, 2)
        return _Path(spends, self.glances or later.glances, self.drops or later.drops)


def peel_pools(root: Node) -> Node:
    """Returns the program with `PEEL` and `UNPEEL` added for each variable that can be peeled."""
    flow = Flow(root)
    peeled = {
        variable: ends
        for variable, body in _carried_variables(flow).items()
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
            node = _with_unpeeling(node.having(parts), state)
        return reduce(
            _with_unpeeling, [p for p in parameters.get(original, ()) if p in peeled], node
        )

    result = Rewriter(visit).rewritten(root)
    # A procedure that only read its dice now rolls them.
    called = {node.procedure: None for node in walk(result) if isinstance(node, (Call, Defer))}
    summarise(list(reversed(called)), in_order=False)
    return result


def _carried_variables(flow: Flow) -> dict[Variable, Node]:
    """Returns the loop states and recursive parameters that may hold pools.

    Each is mapped to the code of one round.
    """
    found: dict[Variable, Node] = {}
    for node in flow.nodes:
        if isinstance(node, Call) and node.procedure.recursive:
            found.update(dict.fromkeys(node.procedure.parameters, node.procedure.body))
        elif isinstance(node, Loop) and not node.pattern.unpacks:
            found[node.pattern.variables[0]] = Branch(node.span, node.parts[2:])
    return {v: body for v, body in found.items() if not v.settled and not v.is_recipe}


def _is_rolled_again(variable: Variable, flow: Flow) -> bool:
    """Returns whether a clause rerolls or explodes the variable's dice.

    Such a pool is not peeled. Its placeholders would have new odds in each round, so no state would
    ever recur.
    """
    clauses = [n for n in flow.nodes if isinstance(n, Apply) and n.operation.passes_dice_on]
    subjects = flow.origins(
        [clause for clause in clauses if clause.operation.effect >= Effect.ROLLS]
    )
    return any(isinstance(node, Read) and node.variable is variable for node in subjects)


def _with_unpeeling(root: Node, variable: Variable) -> Node:
    """Returns the code with `UNPEEL` around each use that spends the variable within this round."""

    def use(node: Node) -> Node | None:
        is_passed_on = (parts := operands(node, _PEEL)) and _dropped(parts[0], variable)
        if is_passed_on or _glance(node, variable):
            return node
        return Apply(node.span, _UNPEEL, node) if _dropped(node, variable) else None

    return substituted(root, use)


def _ends_needed(variable: Variable, body: Node) -> Ends | None:
    """Returns how many dice must have faces at each end, or None if the pool is not to be peeled.

    Peeling needs some path that both glances and drops, and no path that spends the pool twice.
    """
    depths: list[Ends] = []
    known: dict[Node, set[_Path]] = {}

    def paths(node: Node) -> set[_Path]:
        if node not in known:
            known[node] = paths_through(node) if variable in reads(node) else {_Path()}
        return known[node]

    def paths_through(node: Node) -> set[_Path]:
        if ends := _glance(node, variable):
            depths.append(ends)
            return {_Path(glances=any(ends))}
        if ends := _dropped(node, variable):
            depths.append(ends)
            return {_Path(spends=1, drops=any(ends))}
        if isinstance(node, (Call, Defer)) and variable in node.procedure.captures:
            return {_Path(spends=2)}
        steps = list(map(paths, node.parts))
        if isinstance(node, Branch):
            steps[1:] = [set().union(*steps[1:])]
        elif isinstance(node, (Each, Loop)):
            steps += steps[1:]
        return reduce(lambda firsts, nexts: {a.then(b) for a in firsts for b in nexts}, steps)

    found = paths(body)
    if any(path.spends > 1 for path in found) or not any(p.glances and p.drops for p in found):
        return None
    ends = Ends(*map(max, zip(*depths, strict=True)))
    return ends if sum(ends) <= _MOST_DICE_SHOWN else None


def _dropped(node: Node, variable: Variable) -> Ends | None:
    """Returns how many dice the node drops from each end of the variable's pool.

    Returns None if the node is anything other than that pool with some dice dropped from its ends.
    """
    if isinstance(node, Read):
        return Ends() if node.variable is variable else None
    if parts := operands(node, AS_POOL):
        return _dropped(parts[0], variable)
    return _at_an_end(node, variable, keeps=False)


def _glance(node: Node, variable: Variable) -> Ends | None:
    """Returns how many dice the node looks at from each end, or None if it is not a glance."""
    pool, question = _asked(node)
    if question is SIZE:
        return _dropped(pool, variable) and Ends()
    if question in (HIGHEST, LOWEST):
        return _further(pool, variable, Ranks("highest" if question is HIGHEST else "lowest", 1))
    match operands(node, INDEX):
        case (listed, Constant(value=index)) if type(index) is int and _asked(listed)[1] is FACES:
            ranks = Ranks("highest", -index) if index < 0 else Ranks("lowest", index + 1)
            return _further(listed.parts[0], variable, ranks)
    return _at_an_end(node, variable, keeps=True)


def _asked(node: Node) -> tuple[Node, Operand]:
    """Returns the pool and the question if the node asks a constant one, or else (node, None)."""
    match operands(node, ASK):
        case (pool, Constant(value=question)):
            return pool, question
    return node, None


def _at_an_end(node: Node, variable: Variable, *, keeps: bool) -> Ends | None:
    """Returns how far from each end a `keep` or a `drop` of a constant number of dice reaches.

    Returns None if the node is not a `keep`, or a `drop` if `keeps` is false, of the variable's
    dice.
    """
    match operands(node, KEEP_RANKS):
        case (pool, Apply(parts=(Constant(value=str(end)), amount, Constant(value=kept)))):
            dice = (operands(amount, AMOUNT) or [amount])[0]
            if isinstance(dice, Constant) and type(dice.value) is int and bool(kept) == keeps:
                return _further(pool, variable, Ranks(end, max(dice.value, 0)))
    return None


def _further(pool: Node, variable: Variable, ranks: Ranks) -> Ends | None:
    """Returns the dice that `pool` has already dropped from each end, plus these ranks."""
    if ranks.end == "middle" or not (ends := _dropped(pool, variable)):
        return None
    if ranks.end == "lowest":
        return ends._replace(low=ends.low + ranks.amount)
    return ends._replace(high=ends.high + ranks.amount)
