"""A game as a graph of numbered nodes, at each of which chance or one of two players moves."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from oddsmith.limits import tick
from oddsmith.maths.tail import Number


class Arena(NamedTuple):
    """A node with no moves ends the game. The value of a node is the mean of the gains to come."""

    moves: list[Sequence[int]]
    weights: list[Sequence[int]]
    """Of each move, where chance picks one."""
    sides: list[int]
    """1 for the player who wants the most, -1 for the other, and 0 for chance."""
    gains: dict[int, Number]


class RecurringSecret(Exception):
    """Play can come back to a secret choice, whose value then need not be a fraction."""

    def __init__(self, node: int) -> None:
        self.node = node


class Endless(Exception):
    """Play can stay among these nodes for ever: whatever is done, or `by_choice`."""

    def __init__(self, nodes: Iterable[int], *, by_choice: bool) -> None:
        self.nodes, self.by_choice = list(nodes), by_choice


def stalling(
    arena: Arena, nodes: Sequence[int], options: Callable[[int], Sequence[int]]
) -> set[int]:
    """The nodes among which the players, with these options, can keep the game for certain."""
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
