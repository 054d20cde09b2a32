"""`Arena`, the form of a game that the solver works on: nodes, moves and numbers only.

The file also has the solver's two exceptions, which `game.py` turns into messages.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from oddsmith.limits import tick
from oddsmith.maths.tail import Number


class Arena(NamedTuple):
    """A game as a graph. At each node, either chance or one of two players picks a move.

    A node with no moves ends the game. The value of a node is the mean of the gains from there on.
    """

    moves: list[Sequence[int]]
    """For each node, the nodes that it can move to."""
    weights: list[Sequence[int]]
    """For each node at which chance moves, the weight of each move."""
    sides: list[int]
    """For each node, 1 if the maximizing player moves, -1 if the other does, and 0 for chance."""
    gains: dict[int, Number]
    """The mean reward of each node that has one."""


class RecurringSecret(Exception):
    """Raised if play can return to a secret choice, whose value may then be irrational."""

    def __init__(self, node: int) -> None:
        self.node = node


class Endless(Exception):
    """Raised if play can stay among these nodes for ever.

    `by_choice` is true if best play could do so, and false if there is no way out at all.
    """

    def __init__(self, nodes: Iterable[int], *, by_choice: bool) -> None:
        self.nodes, self.by_choice = list(nodes), by_choice


def stalling(
    arena: Arena, nodes: Sequence[int], options: Callable[[int], Sequence[int]]
) -> set[int]:
    """Returns the largest subset of `nodes` in which the players together can keep play for ever.

    `options` gives the nodes that a player may move to. Every chance move must stay in the subset.
    """
    inside, before = set(nodes), None
    while inside and len(inside) != before:
        before = len(inside)
        for node in [node for node in nodes if node in inside]:
            tick()
            if arena.sides[node]:
                leaves = inside.isdisjoint(options(node))
            else:
                leaves = not inside.issuperset(arena.moves[node])
            if leaves:
                inside.remove(node)
    return inside
