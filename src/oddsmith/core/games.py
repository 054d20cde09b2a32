"""Which parts of a program can lead to a game being solved."""

from __future__ import annotations

from oddsmith.core.builtins import MAXIMIZE, MINIMIZE
from oddsmith.core.choices import BEST
from oddsmith.core.ir import Apply, Defer, Node, Recipes, walk

GAMES = {MAXIMIZE: (1, False), BEST: (1, True), MINIMIZE: (-1, False)}
"""For each operation that solves a game: its aim, and whether the game is then played."""


def follows_an_unknown_recipe(node: Apply) -> bool:
    """Whether it calls a function that was handed to it, which could do anything."""
    return node.operation.recipes is Recipes.RELAYED and not isinstance(node.parts[0], Defer)


def may_play(root: Node) -> bool:
    return any(
        isinstance(node, Apply) and (node.operation in GAMES or follows_an_unknown_recipe(node))
        for node in walk(root)
    )
