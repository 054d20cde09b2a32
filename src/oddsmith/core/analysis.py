"""Computes the `Facts` of each node: which variables it reads, whether it rolls, and its depth.

The compiler, the rewrites and the graph all decide what to do from these facts. They are computed
on demand and cached in the node, which is safe because nodes never change.
"""

from __future__ import annotations

from collections.abc import Sequence

from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    Each,
    Effect,
    Facts,
    Gives,
    Loop,
    Node,
    Procedure,
    Read,
    Recipes,
    Sum,
    Variable,
    bound_by,
    in_sequence,
    walk,
)
from oddsmith.limits import tick
from oddsmith.model.bags import Bag
from oddsmith.model.lazy_pools import POOLS

SHALLOW = 30
"""A depth of calls that certainly fits on Python's stack. Deeper code uses `stack.py`.

Any greater depth is recorded as `SHALLOW + 1`, so the analysis of a recursion comes to an end.
"""

_NOTHING = Facts()


def facts(node: Node) -> Facts:
    if node.facts is None:
        node.facts = _NOTHING if isinstance(node, Constant) else _computed(node)
    return node.facts


def reads(node: Node) -> frozenset[Variable]:
    return facts(node).reads


def is_random(node: Node) -> bool:
    return facts(node).is_random


def is_shallow(procedure: Procedure) -> bool:
    """Whether calls of the procedure are certain to fit on Python's stack."""
    return procedure.facts.depth <= SHALLOW


def _computed(node: Node) -> Facts:
    """Computes a node's facts from those of its parts, and of the procedures that it runs."""
    if isinstance(node, Read):
        return Facts(frozenset([node.variable]))
    tick()
    read: set[Variable] = set()
    random = chooses = False
    slow = isinstance(node, Loop)
    height = depth = 0
    for part in node.parts:
        if (own := facts(part)) is not _NOTHING:
            read |= own.reads
            random, chooses = random or own.is_random, chooses or own.chooses
            slow |= own.may_be_slow
            height, depth = max(height, own.height), max(depth, own.depth)

    run: list[Procedure] = []
    if isinstance(node, Apply):
        effect, use = node.operation.effect, node.operation.recipes
        random, chooses = random or effect >= Effect.ROLLS, chooses or effect is Effect.CHOOSES
        recipes = [part.procedure for part in node.parts if isinstance(part, Defer)]
        slow |= use in (Recipes.PLAYED, Recipes.MEASURED)
        if use is Recipes.RELAYED and not recipes:
            depth = SHALLOW
        if use is Recipes.PLAYED:
            random = random or any(recipe.facts.is_random for recipe in recipes)
        elif use not in (Recipes.MEASURED, Recipes.KEPT):
            run = recipes
    elif isinstance(node, (Call, Defer)):
        read |= node.procedure.facts.reads
        slow |= node.procedure.facts.may_be_slow
        depth = SHALLOW if node.procedure.recursive else max(depth, node.procedure.facts.depth)
        run = [node.procedure] if isinstance(node, Call) else []
    else:
        read.difference_update(bound_by(node))
    for procedure in run:
        random, chooses = random or procedure.facts.is_random, chooses or procedure.facts.chooses
    return Facts(frozenset(read), random, chooses, height + 1, min(depth, SHALLOW) + 1, slow)


def summarise(procedures: Sequence[Procedure], *, in_order: bool = True) -> None:
    """Computes the facts and the captures of some procedures whose bodies are complete.

    `in_order` promises that each procedure calls only earlier ones, or one that encloses it. Then a
    single pass is enough, unless there is recursion. Otherwise passes repeat until nothing changes.
    """
    recurs = not in_order or any(procedure.recursive for procedure in procedures)
    changed = True
    while changed:
        changed = False
        for procedure in procedures:
            for node in walk(procedure.body, into_procedures=False) if recurs else ():
                node.facts = None
            body = facts(procedure.body)
            found = body._replace(reads=body.reads.difference(procedure.parameters))
            changed |= recurs and found != procedure.facts
            procedure.facts, procedure.captures = found, in_sequence(found.reads)


def deferred(body: Node, *parameters: Variable) -> Defer:
    """Returns a node that gives `body` as a recipe. Procedures within it must be summarised."""
    procedure = Procedure("", parameters)
    procedure.body = body
    summarise([procedure])
    return Defer(body.span, procedure)


def is_quick(node: Node) -> bool:
    """Whether the node is sure to end soon, because it neither loops, recurses nor
    computes odds.
    """
    return facts(node).depth <= SHALLOW and not facts(node).may_be_slow


def is_a_pool(node: Node) -> bool:
    """Whether the node is certain to give a plain pool."""
    return isinstance(node, Apply) and node.operation.gives is Gives.POOL


def may_be_pool(node: Node) -> bool:
    """Whether the node might give a pool, and so must be settled before it is used as a value."""
    match node:
        case Apply():
            return node.operation.gives is not Gives.VALUE
        case Sum():
            terms = [term for term in node.parts if not isinstance(term, Sum)]
            return "-" not in node.signs and all(map(may_be_pool, terms))
        case Read():
            return not node.variable.settled and not node.variable.is_recipe
        case Each():
            return not node.ordered
        case Constant():
            return isinstance(node.value, (*POOLS, Bag))
        case Branch() if all(isinstance(part, Constant) for part in node.parts[1:]):
            return any(map(may_be_pool, node.parts[1:]))
        case Block() if not isinstance(node.parts[-1], Block):
            return may_be_pool(node.parts[-1])
    return not isinstance(node, Defer)
