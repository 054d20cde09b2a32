"""Moves probability along a chain one step at a time.

Solving a chain's equations tells where it ends. A walk also tells when, so it serves loops that
read `steps` or have a `limit`. It also serves chains without end, because it only needs the nodes
that it comes to.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import count
from math import inf, lcm
from typing import NamedTuple

from oddsmith.limits import budget, reserve, tick
from oddsmith.maths.odds import Mixer, Odds
from oddsmith.maths.precision import precision
from oddsmith.solve.chain import END, STATE, Chain

Mass = dict[int, int]
"""The weight at each node."""
Stop = tuple[int, int]
"""The node at which a walk ends, and the number of steps that it took, or 0 if none is counted."""

_MOST_INNER_ROUNDS = 64
"""How often one step may go round an inner loop. A larger number wastes more time on a cycle."""
_EXACT_BITS_PER_BIT = 400
"""A walk that may round stays exact until its weights are this many times longer than the
precision asked for. At the default tolerance that is about 5,000 digits."""
_BYTES_PER_WEIGHT = 80
"""The estimated overhead of a recorded weight. A higher figure stops the recording sooner."""
_SPARE_BITS = 60
"""Rounded weights are this much finer than the precision, so that the losses stay negligible."""


class EndlessStep(Exception):
    """Raised if a step keeps going round an inner loop, which must then be solved on its own."""


class Moment(NamedTuple):
    """The state of a walk that has taken so many `steps`. All weights are out of `total`."""

    steps: int
    ended: Mass
    """The weight that ends here, without taking another step."""
    moving: Mass
    """The weight that has taken one more step, at the states where that left it."""
    left: int
    """The sum of the moving weights."""
    total: int
    is_exact: bool


def walk(chain: Chain, start: Odds[int], *, may_round: bool = False) -> Iterator[Moment]:
    """Yields a moment for each step, until nothing moves any more.

    Exact weights grow longer with every step, so a long walk takes quadratic time and memory. If
    the walk `may_round`, long weights are rounded down, and what that takes off is lost.
    """
    moving, total, is_exact = start.weights, start.total, True
    longest = _EXACT_BITS_PER_BIT * precision().bits if may_round else inf
    grid = 1 << precision().bits + _SPARE_BITS
    for steps in count():
        if not is_exact or total.bit_length() > longest:
            moving = {node: r for node, weight in moving.items() if (r := weight * grid // total)}
            total, is_exact = grid, False
            precision().record_shortfall()
        moving, ended, scale = _step(chain, moving)
        total *= scale
        reserve(len(moving), total.bit_length())
        yield Moment(steps, ended, moving, sum(moving.values()), total, is_exact)
        if not moving:
            return


class Walks:
    """A cache of the walks on one chain, so that a repeated start is not walked again."""

    def __init__(self) -> None:
        self._walks: dict[Hashable, tuple[list[Moment], Iterator[Moment]]] = {}
        self.bytes = 0

    def recorded(self, chain: Chain, start: Odds[int]) -> Iterator[Moment]:
        """Yields the same moments as `walk`. It stops recording when memory gets short."""
        key = frozenset(start.weights.items()), start.total
        past, rest = self._walks.setdefault(key, ([], walk(chain, start)))
        yield from past[:]
        for moment in rest:
            size = len(moment.moving) + len(moment.ended) + 4
            self.bytes += size * (moment.total.bit_length() // 8 + _BYTES_PER_WEIGHT)
            if self.bytes < budget().limits.megabytes * 10**6 // 8:
                past.append(moment)
            else:
                self._walks.pop(key, None)
            yield moment


def _step(chain: Chain, moving: Mass) -> tuple[Mass, Mass, int]:
    """Returns the weight at the next states, the weight at the ends, and how the total grew.

    The highest nodes move first, so a node moves once, after all its weight has arrived.
    """
    height_of, scale, last, inner_rounds = chain.heights.__getitem__, 1, inf, 0
    waiting: Mass = {}
    while True:
        moving, common = _moved(chain, moving, waiting)
        scale, heights = scale * common, set(map(height_of, moving))
        if (highest := max(heights, default=STATE)) <= STATE:
            break
        inner_rounds, last = inner_rounds + (highest >= last), highest
        if inner_rounds > _MOST_INNER_ROUNDS:
            raise EndlessStep
        waiting = _taken_out(moving, [node for node in moving if height_of(node) != highest])
    ends = [node for node in moving if height_of(node) == END] if END in heights else []
    return moving, _taken_out(moving, ends), scale


def _moved(chain: Chain, leaving: Mass, waiting: Mass) -> tuple[Mass, int]:
    """Moves the `leaving` weight along its rows, and adds the `waiting` weight, which stays put.

    Returns the new weights, and the factor by which their total grew.
    """
    rows = list(map(chain.rows.__getitem__, leaving))
    if not (common := lcm(*{row[2] for row in rows})):  # some rows are still unknown
        rows = list(map(chain.row, leaving))
        common = lcm(*{row[2] for row in rows})
    following = {node: weight * common for node, weight in waiting.items()}
    moves = 0
    for weight, (targets, weights, total) in zip(leaving.values(), rows, strict=True):
        if total != common:
            weight *= common // total
        if len(targets) == total:  # every weight is 1
            for target in targets:
                following[target] = following[target] + weight if target in following else weight
        else:
            for target, ways in zip(targets, weights):  # noqa: B905
                moved = weight * ways
                following[target] = following[target] + moved if target in following else moved
        if (moves := moves + len(targets)) > 1_000:
            moves = 0
            tick()
    return following, common


def _taken_out(mass: Mass, nodes: list[int]) -> Mass:
    return {node: mass.pop(node) for node in nodes}


class Tally:
    """Adds up the weight that ends at each node during a walk.

    If `counts` is true, walks with different numbers of steps are kept apart.
    """

    def __init__(self, *, counts: bool) -> None:
        self._counts, self._stops = counts, Mixer[Stop]()
        self.last: Moment | None = None
        self.exact_steps = 0
        """Every walk of fewer steps than this is in the tally with its exact weight."""

    def odds(self) -> Odds[Stop]:
        return self._stops.odds()

    def _add(self, ended: Iterable[tuple[int, int]], steps: int, weight: int, total: int) -> None:
        for node, ways in ended:
            ways = ways if weight == 1 else ways * weight
            if ways:
                self._stops.add((node, steps if self._counts else 0), ways, total)

    def follow(self, moments: Iterable[Moment], *, is_endless: bool) -> None:
        """Adds every moment. An endless walk is stopped when the moving weight is negligible."""
        attempt = precision()
        for moment in moments:
            self._add(moment.ended.items(), moment.steps, 1, moment.total)
            self.last, self.exact_steps = moment, self.exact_steps + moment.is_exact
            if is_endless and moment.left and attempt.negligible(moment.left, moment.total):
                attempt.record_shortfall()
                return

    def follow_to_a_limit(
        self,
        start: Odds[int],
        moments: Iterator[Moment],
        limits: Odds[int],
        stopped: Callable[[int], int | None],
    ) -> None:
        """Adds a walk that is stopped after a rolled number of steps.

        `stopped` gives the end for a state at which the limit is reached, or None if that is
        unresolved. One walk serves every limit, and it takes no step beyond the largest.
        """
        moving, total, beyond, steps = start.weights, start.total, limits.mass, 0
        while moving and beyond:
            if weight := limits.weights.get(steps, 0):
                ends = zip(map(stopped, moving), moving.values(), strict=True)
                resolved = [(end, ways) for end, ways in ends if end is not None]
                self._add(resolved, steps, weight, total * limits.total)
                beyond -= weight
            if beyond:
                _, ended, moving, _, total, _ = next(moments)
                self._add(ended.items(), steps, beyond, total * limits.total)
                steps += 1
