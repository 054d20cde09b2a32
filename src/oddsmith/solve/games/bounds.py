"""Bounds on the values of a game's nodes, in fixed-point integers that are rounded down."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import floor
from operator import ge, le, mul, sub

from oddsmith.maths.tail import Number
from oddsmith.solve.fixed_point import System
from oddsmith.solve.games.arena import Arena

ONE = 1 << 100
_CLOSE_BITS = 70
_MARGIN_BITS = 56
_MOST_SWEEPS = 2_000


class Bounds:
    """`low` has lower bounds of the values. No value is more than `slack` above its bound."""

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        totals = [sum(weights) or 1 for weights in arena.weights]
        gains = {i: g.numerator * ONE // g.denominator for i, g in arena.gains.items()}
        self._system = System(arena.moves, arena.weights, totals, arena.sides, gains)
        self.low = [0] * len(arena.moves)
        self.slack = 0

    def set(self, values: Mapping[int, Number]) -> None:
        for node, value in values.items():
            self.low[node] = floor(value * ONE)
        self.slack += 1

    def contenders(self, node: int) -> list[int]:
        """The places of the options that the bounds do not show to be worse than another."""
        lows = list(map(self.low.__getitem__, self._arena.moves[node]))
        if self._arena.sides[node] > 0:
            least = max(lows) - self.slack
            return [place for place, low in enumerate(lows) if low >= least]
        most = min(lows) + self.slack
        return [place for place, low in enumerate(lows) if low <= most]

    def extend(self, nodes: Sequence[int]) -> None:
        """For nodes on no cycle, each after those that it moves to. Each rounds down once."""
        self._system.sweep(self.low, nodes)
        self.slack += len(nodes)

    def enclose(self, nodes: Sequence[int], guessed: Sequence[int]) -> bool:
        """Bound a component in which play cannot stall. False if that did not come off.

        A sweep reads no node before it sets it, except the `guessed`. A guess that sweeps raise
        lies below the values, since sweeps only ever come closer to those, and one that they lower
        lies above. What lies beyond the component is taken at its lower bounds in both cases.
        """
        if (guess := self._fixed_point(nodes, guessed)) is None:
            return False
        margin = max([ONE, *map(abs, guess)]) >> _MARGIN_BITS
        if not self._holds(nodes, guessed, [value + margin for value in guess], up=1):
            return False
        high = list(map(self.low.__getitem__, nodes))
        if not self._holds(nodes, guessed, [value - margin for value in guess], up=0):
            return False
        self.slack += max(map(sub, high, map(self.low.__getitem__, nodes)))
        return True

    def _holds(
        self, nodes: Sequence[int], guessed: Sequence[int], start: list[int], up: int
    ) -> bool:
        for node, value in zip(guessed, start, strict=True):
            self.low[node] = value
        for _ in range(len(guessed) + 50):
            self._system.sweep(self.low, nodes, up)
            if all(map(ge if up else le, start, map(self.low.__getitem__, guessed))):
                return True
        return False

    def _fixed_point(self, nodes: Sequence[int], guessed: Sequence[int]) -> list[int] | None:
        """Sweeps, sped up by the secant method for as long as that helps."""
        values, guess = self.low, [0] * len(guessed)
        last: tuple[list[int], list[int]] | None = None
        for _ in range(_MOST_SWEEPS):
            for node, value in zip(guessed, guess, strict=True):
                values[node] = value
            self._system.sweep(values, nodes)
            swept = [values[node] for node in guessed]
            change = [new - old for new, old in zip(swept, guess, strict=True)]
            if max(map(abs, change)) <= max([ONE, *map(abs, swept)]) >> _CLOSE_BITS:
                return swept
            guess = swept
            if last and sum(map(mul, change, change)) < sum(map(mul, last[1], last[1])):
                turn = [new - old for new, old in zip(change, last[1], strict=True)]
                top, bottom = sum(map(mul, change, turn)), sum(map(mul, turn, turn))
                guess = [
                    new - (new - old) * top // bottom
                    for new, old in zip(swept, last[0], strict=True)
                ]
            last = swept, change
        return None
