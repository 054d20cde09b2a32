"""Proves tight bounds on the values of a game's nodes, in fixed-point arithmetic.

Exact values are long fractions, which are slow to compute. But if one option is worth between 0.51
and 0.52 and another between 0.60 and 0.61, the first need never be evaluated exactly. The real
bounds are far tighter, so that usually only tied options are left.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import floor
from operator import ge, le, mul, sub

from oddsmith.maths.tail import Number
from oddsmith.solve.fixed_point import System
from oddsmith.solve.games.arena import Arena

ONE = 1 << 100
"""The fixed-point form of 1. More bits make rounding errors smaller, and sweeps slower."""
_CONVERGED_BITS = 70
"""Sweeps stop when no value changes in its first so many bits. More bits take more sweeps."""
_MARGIN_BITS = 56
"""The bounds are tried at a relative distance of 2^-this from the estimate.

A narrower margin rules out more options, but must stay well above the error of the estimate.
"""
_MOST_SWEEPS = 2_000
"""After this many sweeps a component is left to exact policy iteration, with all its options."""


class Bounds:
    """Bounds on the value of each node, which are filled in from the ends of the game backwards.

    A node's value lies between `low[node]` and `low[node] + slack`, in units of 1 / `ONE`.
    """

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        totals = [sum(weights) or 1 for weights in arena.weights]
        gains = {i: g.numerator * ONE // g.denominator for i, g in arena.gains.items()}
        self._system = System(arena.moves, arena.weights, totals, arena.sides, gains)
        self.low = [0] * len(arena.moves)
        self.slack = 0

    def set(self, values: Mapping[int, Number]) -> None:
        """Sets the bounds of nodes whose exact values are known."""
        for node, value in values.items():
            self.low[node] = floor(value * ONE)
        self.slack += 1

    def contenders(self, node: int) -> list[int]:
        """Returns the indexes of the options that the bounds do not prove worse than another."""
        lows = list(map(self.low.__getitem__, self._arena.moves[node]))
        if self._arena.sides[node] > 0:
            least = max(lows) - self.slack
            return [option for option, low in enumerate(lows) if low >= least]
        most = min(lows) + self.slack
        return [option for option, low in enumerate(lows) if low <= most]

    def extend(self, nodes: Sequence[int]) -> None:
        """Bounds nodes that are on no cycle. Each must come after the nodes that it moves to.

        Each node rounds down once, which adds one unit to the slack.
        """
        self._system.sweep(self.low, nodes)
        self.slack += len(nodes)

    def enclose(self, nodes: Sequence[int], guessed: Sequence[int]) -> bool:
        """Bounds a component in which play cannot stall, and returns whether that succeeded.

        `guessed` are the nodes that a sweep reads before it sets them. Sweeps only ever move
        towards the true values. So a guess that they raise everywhere is a lower bound, and one
        that they lower everywhere is an upper bound. Both are tried, just to either side of an
        estimate. Nodes outside the component are taken at their lower bounds in both cases, since
        the slack already covers them.
        """
        if (guess := self._fixed_point(nodes, guessed)) is None:
            return False
        margin = max([ONE, *map(abs, guess)]) >> _MARGIN_BITS
        if not self._is_a_bound(nodes, guessed, [value + margin for value in guess], up=1):
            return False
        high = list(map(self.low.__getitem__, nodes))
        if not self._is_a_bound(nodes, guessed, [value - margin for value in guess], up=0):
            return False
        self.slack += max(map(sub, high, map(self.low.__getitem__, nodes)))
        return True

    def _is_a_bound(
        self, nodes: Sequence[int], guessed: Sequence[int], start: list[int], up: int
    ) -> bool:
        """Returns whether sweeps prove `start` a lower bound, or an upper one if `up` is 1."""
        for node, value in zip(guessed, start, strict=True):
            self.low[node] = value
        for _ in range(len(guessed) + 50):
            self._system.sweep(self.low, nodes, up)
            if all(map(ge if up else le, start, map(self.low.__getitem__, guessed))):
                return True
        return False

    def _fixed_point(self, nodes: Sequence[int], guessed: Sequence[int]) -> list[int] | None:
        """Returns estimates of the `guessed` nodes' values, or None if they do not converge.

        The sweeps are accelerated by the secant method whenever their changes are shrinking.
        """
        values, guess = self.low, [0] * len(guessed)
        last: tuple[list[int], list[int]] | None = None
        for _ in range(_MOST_SWEEPS):
            for node, value in zip(guessed, guess, strict=True):
                values[node] = value
            self._system.sweep(values, nodes)
            swept = [values[node] for node in guessed]
            change = [new - old for new, old in zip(swept, guess, strict=True)]
            if max(map(abs, change)) <= max([ONE, *map(abs, swept)]) >> _CONVERGED_BITS:
                return swept
            guess = swept
            if last and sum(map(mul, change, change)) < sum(map(mul, last[1], last[1])):
                difference = [new - old for new, old in zip(change, last[1], strict=True)]
                numerator, denominator = (
                    sum(map(mul, change, difference)),
                    sum(map(mul, difference, difference)),
                )
                guess = [
                    new - (new - old) * numerator // denominator
                    for new, old in zip(swept, last[0], strict=True)
                ]
            last = swept, change
        return None
