"""The rules for the exact back end, and their order."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from oddsmith.accounts import note
from oddsmith.core.analysis import facts
from oddsmith.core.games import may_play
from oddsmith.core.ir import Apply, Block, Call, Each, Loop, Node
from oddsmith.core.verifier import verified
from oddsmith.rewrites import comprehensions, lets, loops
from oddsmith.rewrites.engine import Rewriter
from oddsmith.rewrites.lumps import lump_faces
from oddsmith.rewrites.peels import peel_pools
from oddsmith.solve.games.game import positions_are_shown

Rule = Callable[[Node], Node | None]
"""Gives what is to stand for the node, or None if the rule does not fit it."""

RULES: dict[type, list[Rule]] = {
    Apply: [
        comprehensions.drop_needless_settling,
        comprehensions.length_of_a_list,
        comprehensions.index_by_rank,
        comprehensions.ask_at_the_source,
        comprehensions.list_as_a_pool,
    ],
    Each: [comprehensions.count_each_face, comprehensions.map_the_faces],
    Loop: [loops.start_afresh_as_given],
    Call: [loops.enter_a_loop_with_odds],
    Block: [comprehensions.name_the_pool, lets.inline_lets, lets.fold_lets],
}
"""By the form of the node. The first that fits is used, and its result is looked at again."""


class Rewrite(Protocol):
    def __call__(self, root: Node, /, *, true_faces: bool = False) -> Node:
        """A story shows faces, so with `true_faces` none is replaced by a stand-in."""


def as_written(root: Node, /, *, true_faces: bool = False) -> Node:
    return root


def for_odds(root: Node, /, *, true_faces: bool = False) -> Node:
    def visit(_: Node, node: Node) -> Node:
        # To move a roll past a choice would change what the player knows.
        if facts(node).chooses:
            return node
        # A strategy's shares count the games that each step plays, so the steps must stay.
        if isinstance(node, Each | Loop) and positions_are_shown() and may_play(node):
            return node
        for rule in RULES.get(type(node), ()):
            if (better := rule(node)) is not None:
                note("the rewrite " + rule.__name__.replace("_", " "), part=node.span)
                return rewriter.node(verified(better, rule.__name__, node, whole=False))
        return node

    rewriter = Rewriter(visit)
    for rewrite in (*([] if true_faces else [lump_faces, peel_pools]), rewriter.rewritten):
        root = verified(rewrite(root), rewrite.__name__, root)
    return root
