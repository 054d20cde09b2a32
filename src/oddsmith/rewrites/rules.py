"""The list of rules for the exact back end, and `for_odds`, which applies them in order.

`cards.py`, `kinds.py` and `totals.py` are not listed here. They help both back ends, so
`runner/backends.py` applies them first.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from oddsmith.accounts import note
from oddsmith.core.analysis import facts
from oddsmith.core.games import may_play
from oddsmith.core.ir import Apply, Block, Call, Each, Loop, Node
from oddsmith.core.verifier import verified
from oddsmith.rewrites import comprehensions, deals, hand_lists, lets, loops
from oddsmith.rewrites.engine import Rewriter
from oddsmith.rewrites.lumps import lump_faces
from oddsmith.rewrites.peels import peel_pools
from oddsmith.solve.games.game import positions_are_shown

Rule = Callable[[Node], Node | None]
"""Returns the replacement for a node, or None if the rule does not apply to it."""

RULES: dict[type, list[Rule]] = {
    Apply: [
        comprehensions.drop_needless_settling,
        hand_lists.drop_needless_retrieving,
        hand_lists.pick_a_hand,
        comprehensions.length_of_a_list,
        comprehensions.index_by_rank,
        comprehensions.ask_at_the_source,
        comprehensions.list_as_a_pool,
    ],
    Each: [
        hand_lists.unroll_over_hands,
        comprehensions.count_each_face,
        comprehensions.map_the_faces,
    ],
    Loop: [loops.start_afresh_as_given],
    Call: [loops.enter_a_loop_with_odds, deals.gather_the_draws, comprehensions.inline_a_helper],
    Block: [
        deals.gather_the_draws,
        hand_lists.unpack_in_place,
        hand_lists.inline_a_list_of_hands,
        comprehensions.name_the_pool,
        lets.inline_lets,
        lets.fold_lets,
    ],
}
"""The rules for each form of node.

The first that applies is used, and its result is tried again.
"""


class Rewrite(Protocol):
    """A rewrite of a whole program: `for_odds`, or `as_written` if rewriting is switched off."""

    def __call__(self, root: Node, /, *, true_faces: bool = False) -> Node:
        """Returns the rewritten program.

        With `true_faces`, no face is replaced by a stand-in, because a story is going to show them.
        """


def as_written(root: Node, /, *, true_faces: bool = False) -> Node:
    return root


def for_odds(root: Node, /, *, true_faces: bool = False) -> Node:
    """Returns the program rewritten for the exact back end.

    Lumping and peeling come first, and then `RULES` is applied to each node from the leaves up.
    """

    def visit(_: Node, node: Node) -> Node:
        # Moving a roll past a choice would change what the player knows.
        if facts(node).chooses:
            return node
        # A strategy shows how often each game is played. That is counted from the steps of loops
        # and comprehensions, so those must stay as written.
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
