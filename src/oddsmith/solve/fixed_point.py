"""The Gauss-Seidel sweep, which bounds the solution of equations that are too large to solve.

The values are fixed-point numbers: integers that count a tiny unit. Every division rounds in the
same direction, so the results are true bounds, and not just approximations.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from operator import mul
from typing import NamedTuple

from oddsmith.limits import tick

_NODES_BETWEEN_TICKS = 256
"""How often a sweep checks the clock. Checking more often stops sooner, but slows the sweep."""


class System(NamedTuple):
    """A system with one equation for each node, in terms of the nodes in its `others`.

    If the node's side is 0, x = (constant + sum(weight * x[other])) / total. If it is 1 or -1, a
    player chooses, and x is the largest or the smallest x[other].
    """

    others: Sequence[Sequence[int]]
    weights: Sequence[Sequence[int]]
    totals: Sequence[int]
    sides: Sequence[int]
    constants: Mapping[int, int]

    def sweep(self, values: list[int], nodes: Sequence[int], up: int = 0) -> None:
        """Updates each node's value in turn. It rounds down, or up if `up` is 1."""
        (others, weights, totals, sides, constants), at = self, values.__getitem__
        for start in range(0, len(nodes), _NODES_BETWEEN_TICKS):
            tick()
            for node in nodes[start : start + _NODES_BETWEEN_TICKS]:
                if side := sides[node]:
                    values[node] = (max if side > 0 else min)(map(at, others[node]))
                else:
                    terms = map(mul, weights[node], map(at, others[node]))
                    values[node] = sum(terms, constants.get(node, 0)) // totals[node] + up
