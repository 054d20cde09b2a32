"""Counts how often each game is played in one roll of an output.

A strategy needs that for its *shares*, which say how often play reaches each position. A game is
solved once for each value of the rolls that it reads. In `1 of g(d{1: 99, 9: 1})`, the game in
`g(1)` is played 99 times as often as the one in `g(9)`, so its positions must count for more. The
counts are floats, because a strategy's shares are approximate.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple, cast

from oddsmith.core.compiler import Compiler
from oddsmith.core.games import may_play
from oddsmith.core.ir import Marker, Node, Operand, Operands, Recipe, Variable
from oddsmith.exact.game_graphs import GraphBoard
from oddsmith.exact.game_routes import Use, Uses, routes
from oddsmith.exact.pools import ExactPools
from oddsmith.exact.recursion_plans import without_plans
from oddsmith.exact.refinement import refined
from oddsmith.graph.blocks import End, Reward, Roll
from oddsmith.graph.tracing import BoundExpression, Tracer
from oddsmith.limits import budget, tick
from oddsmith.maths.odds import Odds
from oddsmith.solve.elimination import TooLarge, solve_linear
from oddsmith.solve.games.game import Game, games_so_far

_NEGLIGIBLE = 1e-14
"""Counting stops when this share of the tasks is still running. It is near a float's precision."""
_MANY_ROUNDS = 100
"""After this many rounds, equations are solved for the rest, which pays only for a long walk."""


class Task(NamedTuple):
    """A part of the program, with the values of the variables that it reads."""

    node: Node
    values: tuple[tuple[Variable, Operand], ...] = ()
    until_accepted: bool = False


Solve = Callable[[Recipe, int, bool], Game]
Sample = Callable[[Node, Task, float], Odds[Operand]]
"""Estimates a node's odds with a task's values. The float is the task's count, to size the sample.
"""


def weigh_games(
    root: Task, pools: ExactPools, solve: Solve | None = None, sample: Sample | None = None
) -> None:
    """Sets the weight of every game that has been solved.

    An estimate passes its own `solve` and `sample`, so that it needs no exact odds outside the
    games.
    """
    weights: dict[Game, float] = defaultdict(float)
    tasks, exact = {root: 1.0}, _Counter(pools, pools.game, None)
    counter = _Counter(pools, solve, sample) if solve else exact
    while tasks:  # each turn goes one level deeper into games that contain games
        plays = counter.plays(tasks)
        tasks, counter = defaultdict(float), exact
        for game, count in plays.items():
            weights[game] += count
            for leaf, times in _leaves_that_play(game, pools.compiler):
                tasks[Task(leaf.node, tuple(leaf.frame.items()))] += count * times
    for game in games_so_far():
        game.weight = weights[game]


class _Counter:
    """Follows tasks along their routes, to find the games and the further tasks that
    each starts.
    """

    def __init__(self, pools: ExactPools, solve: Solve, sample: Sample | None) -> None:
        self._compiler, self._solve, self._sample = pools.compiler, solve, sample
        self._routes = cache(lambda node: list(routes(node)))
        self._known: dict[Task, dict[Task | Game, Fraction]] = {}
        """The exact result of `_uses` for each task so far."""

    def plays(self, tasks: dict[Task, float]) -> dict[Game, float]:
        """Returns the expected number of plays of each game, given the expected count of each task.

        Each round takes one more step of every loop and recursion, until almost all have ended.
        """
        plays: dict[Game, float] = defaultdict(float)
        least, rounds = _NEGLIGIBLE * min(1, sum(tasks.values())), 0
        may_solve = not self._sample
        while sum(tasks.values()) > least:
            rounds, totals = rounds + 1, None
            if may_solve and rounds > _MANY_ROUNDS and tasks.keys() <= self._known.keys():
                may_solve, totals = False, self._in_all_rounds(tasks)
            following: dict[Task, float] = defaultdict(float)
            for task, count in (totals or tasks).items():
                tick()
                for used, times in self._uses(task, count).items():
                    if isinstance(used, Game):
                        plays[used] += count * times
                    elif not totals:
                        following[used] += count * times
            tasks = following
        return plays

    def _in_all_rounds(self, tasks: dict[Task, float]) -> dict[Task, float] | None:
        """Solves for the total count of each task, since a long walk would take too many rounds."""
        indexes = {task: index for index, task in enumerate(self._known)}
        sources: list[dict[int, Fraction]] = [{} for _ in indexes]
        for task, uses in self._known.items():
            for used, times in uses.items():
                if isinstance(used, Task) and used in indexes:
                    sources[indexes[used]][indexes[task]] = times
        with suppress(TooLarge):
            if totals := solve_linear(sources, [Fraction(tasks.get(task, 0)) for task in indexes]):
                return dict(zip(indexes, map(float, totals), strict=True))
        return None

    def _uses(self, task: Task, count: float) -> dict[Task | Game, Fraction]:
        """Returns how often, on average, one run of the task starts each game and each
        other task.
        """
        if task in self._known:
            return self._known[task]
        found: dict[Task | Game, Fraction] = defaultdict(Fraction)
        attempts = Fraction(1)
        if task.until_accepted:
            odds = self._odds(task.node, task, 1)
            attempts = Fraction(odds.total, odds.total - odds.weights.get(Marker.REJECTED, 0) or 1)
        for route in self._routes(task.node):
            cases = cast("Odds[Uses]", self._odds(route, task, count * attempts))
            for uses, weight in cases.weights.items():
                for use in filter(lambda use: use.times, uses):
                    used = self._solve(use.recipe, *use.game) if use.game else _task(use)
                    found[used] += attempts * use.times * Fraction(weight, cases.total)
        if not self._sample:
            self._known[task] = found
        return found

    def _odds(self, node: Node, task: Task, count: float) -> Odds[Operand]:
        if self._sample:
            return self._sample(node, task, count)
        work = partial(self._compiler.compile(node), dict(task.values))
        return refined(work, budget().limits.exact_tolerance, lambda _: Fraction(0))


def _task(use: Use) -> Task:
    procedure, values = use.recipe.procedure, without_plans(use.recipe).values
    inputs = zip(procedure.parameters + procedure.captures, values, strict=True)
    return Task(procedure.body, tuple(inputs), use.until_accepted)


def _leaves_that_play(game: Game, compiler: Compiler) -> Iterator[tuple[BoundExpression, float]]:
    """Yields each expression of a game that solves other games, and how often play reaches it."""
    board, plays = cast("GraphBoard", game.board), cache(may_play)
    if not plays(board.body):
        return
    seen: list[BoundExpression] = []

    def compute(leaf: BoundExpression) -> Operand:
        seen.append(leaf)
        return compiler.compile_definite(leaf.node)(leaf.frame)

    tracer, visits = Tracer(board.graph.program, compute), game.visits()
    nodes, stops = [0], {0: tracer.start()}
    for node in nodes:
        tick()
        outcomes: Operands = board.outcomes(node) or (None,)
        for index, target, chance in game.moves(node):
            seen.clear()
            stop = tracer.after(stops[node], outcomes[index])
            # Rolls with equal odds share a node, so a roll is counted on the move that leads to it.
            if isinstance(stop.site.instruction, (Roll, Reward, End)):
                seen.append(stop.leaf())
            yield from [(leaf, visits[node] * chance) for leaf in seen if plays(leaf.node)]
            if target not in stops:
                nodes.append(target)
                stops[target] = stop
