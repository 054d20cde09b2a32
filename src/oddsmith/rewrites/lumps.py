"""Merges the faces that a program cannot tell apart, before a pool enters a loop or a recursion.

    repeat p = 5d6 until (p count 6) >= 3 do p reroll <6 yield steps

This loop only ever tests whether a die is a 6. So the start and the step are wrapped in `LUMP`,
which replaces each of the faces 1 to 5 with a 1. The pool then has 6 possible hands in place of
252. This file finds the tests that a pool can meet, and `pools/lumps.py` replaces the faces.
"""

from __future__ import annotations

from collections import defaultdict

from oddsmith.accounts import note
from oddsmith.core import clauses
from oddsmith.core.analysis import is_a_pool, is_quick, is_random, may_be_pool, reads
from oddsmith.core.dice_flow import Flow
from oddsmith.core.ir import (
    Apply,
    Call,
    Constant,
    Fault,
    Gives,
    Loop,
    Node,
    Operand,
    Operation,
    Sum,
)
from oddsmith.core.operations import AS_POOL, CONTAINS
from oddsmith.core.substitution import attempted, copied, operands
from oddsmith.model.conditions import Condition
from oddsmith.model.questions import SIZE, Scoring
from oddsmith.pools.lumps import lumped
from oddsmith.rewrites.engine import Rewriter


def _lumped(value: Operand, *tests: Condition | Scoring | Fault) -> Operand:
    """Returns the value with its faces merged, or unchanged if evaluating any test failed."""
    sound = [test for test in tests if not isinstance(test, Fault)]
    return lumped(value, *sound) if len(sound) == len(tests) else value


_LUMP = Operation("lump", _lumped, Gives.EITHER)


def lump_faces(root: Node) -> Node:
    """Returns the program with `LUMP` around each carried pool that meets only fixed tests."""
    flow = Flow(root)
    stored = [part for node in flow.nodes for part in _stored_by(node) if may_be_pool(part)]
    if not stored:
        return root
    onward: dict[Node, list[Node]] = defaultdict(list)
    users: dict[Node, list[Node]] = defaultdict(list)
    for node in flow.nodes:
        for source in flow.sources(node):
            onward[source].append(node)
        for part in node.parts if isinstance(node, (Apply, Sum)) else ():
            users[part].append(node)
    tests = {node: found for node in stored if (found := _all_tests(node, onward, users))}

    def visit(original: Node, node: Node) -> Node:
        if original not in tests:
            return node
        note("the rewrite lump faces", part=node.span)
        return Apply(node.span, _LUMP, node, *[attempted(copied(test)) for test in tests[original]])

    return Rewriter(visit).rewritten(root) if tests else root


def _stored_by(node: Node) -> tuple[Node, ...]:
    """Returns the parts that become the state of a loop, or the arguments of a recursive call."""
    if isinstance(node, Loop) and not node.pattern.unpacks:
        return node.parts[0], node.parts[3]
    return node.parts if isinstance(node, Call) and node.procedure.recursive else ()


def _all_tests(
    pool: Node, onward: dict[Node, list[Node]], users: dict[Node, list[Node]]
) -> list[Node] | None:
    """Returns all the tests and scorings that the pool's dice can meet.

    Returns None if one of them is not a constant that is quick to evaluate, or if anything else
    looks at the faces. `onward` gives the nodes that a node's dice flow to, and `users` the
    operations that have it as an operand.
    """
    tests: dict[Node, None] = {}
    reached = [pool]
    seen = {pool}
    for node in reached:
        for user in users[node]:
            found = _tests_of(user, node)
            if found is None or any(reads(t) or is_random(t) or not is_quick(t) for t in found):
                return None
            tests.update(dict.fromkeys(found))
        reached += [later for later in onward[node] if later not in seen]
        seen.update(onward[node])
    return list(tests)


def _tests_of(user: Node, pool: Node) -> list[Node] | None:
    """Returns the tests that `user` applies to the pool's faces, or None if it sees more."""
    if isinstance(user, Sum):
        # Adding anything but another pool would settle this one, which needs its true faces.
        return (
            [] if user.keeps_dice and all(p is pool or is_a_pool(p) for p in user.parts) else None
        )
    assert isinstance(user, Apply)
    first, last = user.parts[0], user.parts[-1]
    if operands(user, CONTAINS) and last is pool:
        return [Apply(first.span, clauses.SIGNED_TEST, Constant(first.span, "=="), first)]
    if first is not pool:
        return None
    if operands(user, AS_POOL, clauses.DICE_ONLY) or (
        isinstance(last, Constant) and last.value is SIZE
    ):
        return []
    if user.operation is clauses.REROLL:
        _, test, limit, _ = user.parts
        return None if operands(test, clauses.RANKS) or not isinstance(limit, Constant) else [test]
    return [last] if user.operation in (clauses.KEEP_PASSING, clauses.COUNT) else None
