"""A Markov chain whose nodes are found as they are needed.

A step of a loop starts at a state, and may pass through other nodes on its way to the next state.
Each roll is a node of its own, so two rolls in a row cost the sum of their outcomes, and not the
product. A chain is closed when the moves of all its nodes are known.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from heapq import heappop, heappush
from math import gcd
from typing import TypeAlias

from oddsmith.limits import tick
from oddsmith.maths.graphs import components
from oddsmith.maths.odds import Odds

Row: TypeAlias = "tuple[Sequence[int], Sequence[int], int]"
"""The moves of one node: their targets, their weights, and the total that those are out of.

If the weights fall short of the total, the difference is unresolved.
"""

STATE, END = 0, -1
"""The heights of a state, where a step begins, and of an end.

The nodes within a step have positive heights, which fall from one node to the next. Only a move
that goes round an inner loop can rise again.
"""
UNKNOWN: Row = (), (), 0
"""The row of a node that has not been explored yet. It is recognised by identity."""
NO_MOVES: Row = (), (), 1


def merged_row(targets: Iterable[int], weights: Iterable[int], total: int) -> Row:
    """Returns a row in which the moves to the same target are added together."""
    moves: dict[int, int] = {}
    for target, weight in zip(targets, weights, strict=True):
        moves[target] = moves[target] + weight if target in moves else weight
    return tuple(moves), tuple(moves.values()), total


def reduced_row(targets: Iterable[int], weights: Iterable[int], total: int) -> Row:
    """Merges the moves to the same target, and puts the weights in their lowest terms."""
    row = merged_row(targets, weights, total)
    common = gcd(*row[1], total)
    return (
        row if common == 1 else (row[0], [weight // common for weight in row[1]], total // common)
    )


def leaks(row: Row) -> bool:
    """Returns whether the row leaves some probability unresolved."""
    return sum(row[1]) != row[2]


class Chain:
    """A Markov chain, with a row and a height for each node that has been found so far.

    `row_of` computes the moves of a node, and must `add` each new node that it meets.
    """

    def __init__(self, row_of: Callable[[int], Row] = lambda node: NO_MOVES) -> None:
        self.start: Odds[int] = Odds({0: 1}, 1)
        self.rows: list[Row] = []
        self.heights: list[int] = []
        self._row_of = row_of
        self._explored = 0
        self._components: list[list[int]] | None = None

    def add(self, height: int) -> int:
        """Adds an unexplored node, and returns its id."""
        self.rows.append(NO_MOVES if height == END else UNKNOWN)
        self.heights.append(height)
        return len(self.rows) - 1

    def begin_at(self, start: Odds[int]) -> None:
        self.start, self._components = start, None

    def with_rows(self, rows: list[Row], start: Odds[int]) -> Chain:
        """Returns a closed chain with the same nodes and heights, but other moves."""
        other = Chain()
        other.rows, other.heights, other.start = rows, self.heights, start
        other._explored = len(rows)
        return other

    def row(self, node: int) -> Row:
        if (row := self.rows[node]) is UNKNOWN:
            row = self.rows[node] = self._row_of(node)
            self._components = None
        return row

    @property
    def is_closed(self) -> bool:
        return self.explore(0)

    def explore(self, moves: float = float("inf")) -> bool:
        """Computes about `moves` new moves, breadth first. Returns whether the chain is closed."""
        rows, row_of = self.rows, self._row_of
        while (node := self._explored) < len(rows):
            if rows[node] is UNKNOWN:
                if moves <= 0:
                    return False
                row = rows[node] = row_of(node)
                moves -= len(row[0]) or 1
                self._components = None
            self._explored += 1
        return True

    def explore_within(self, size: Callable[[int], int | None], horizon: int) -> bool:
        """Explores the largest state first, and gives up if one is larger than `horizon`.

        Returns whether the chain is closed. `size` gives the size of a node at the head of a loop,
        and None for any other node.
        """
        heap: list[tuple[int, int]] = []
        node = self._explored
        while True:
            while node < len(self.rows):
                if (own := size(node)) is not None:
                    heappush(heap, (-own, -node))
                else:
                    self.row(node)
                node += 1
            if not heap:
                return self.explore()
            if -heap[0][0] > horizon:
                return False
            self.row(-heappop(heap)[1])

    def components(self) -> list[list[int]]:
        """Returns the strongly connected components that the start leads to.

        Each comes after all those that it can reach.
        """
        if self._components is None:
            self._components = components([row[0] for row in self.rows], roots=self.start.weights)
        return self._components

    def cycles(self) -> list[list[int]]:
        """Returns the components that contain a cycle."""
        return [c for c in self.components() if len(c) > 1 or c[0] in self.rows[c[0]][0]]

    def trap(self) -> list[int]:
        """Returns a component that the chain can enter and never leave, or [] if none is known."""
        for members in self.cycles():
            inside, rows = set(members), map(self.rows.__getitem__, members)
            if all(inside.issuperset(row[0]) and not leaks(row) for row in rows):
                return members
        return []

    @property
    def leaks(self) -> bool:
        moving = [row for row, h in zip(self.rows, self.heights, strict=True) if h != END]
        return self.start.mass != self.start.total or any(map(leaks, moving))

    def reachable_from(self, start: Odds[int]) -> tuple[Chain, list[int]]:
        """Copies the part of a closed chain that can be reached from `start`.

        Returns the copy, and the node of this chain that each node of the copy stands for.
        """
        nodes = list(start.weights)
        ids = {node: index for index, node in enumerate(nodes)}
        rows: list[Row] = []
        for node in nodes:
            tick()
            targets, weights, total = self.rows[node]
            for target in targets:
                if target not in ids:
                    ids[target] = len(nodes)
                    nodes.append(target)
            rows.append((tuple(map(ids.__getitem__, targets)), weights, total))
        part = self.with_rows(rows, start.then(ids.__getitem__))
        part.heights = [self.heights[node] for node in nodes]
        return part, nodes
