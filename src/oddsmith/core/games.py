"""Finds the parts of a program that can lead to a game being solved.

A strategy must count how often each game is played, so those parts get special care.
"""

from __future__ import annotations

from oddsmith.core.builtins import MAXIMIZE, MINIMIZE
from oddsmith.core.choices import BEST
from oddsmith.core.ir import Apply, Defer, Node, Recipes, walk

GAMES = {MAXIMIZE: (1, False), BEST: (1, True), MINIMIZE: (-1, False)}
"""For each operation that solves a game: 1 to maximize or -1 to minimize, and whether the game's
outcomes are wanted as well as its mean.
"""


def follows_an_unknown_recipe(node: Apply) -> bool:
    """Whether the node calls a function that was passed in, which could do anything."""
    return node.operation.recipes is Recipes.RELAYED and not isinstance(node.parts[0], Defer)


def may_play(root: Node) -> bool:
    """Whether evaluating the node might solve a game."""
    return any(
        isinstance(node, Apply) and (node.operation in GAMES or follows_an_unknown_recipe(node))
        for node in walk(root)
    )
