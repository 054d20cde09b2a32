"""Counts how often each game is played in one roll of an output, to weigh a strategy's shares.

A game is solved once for each value of the rolls that it reads. In `1 of g(d{1: 99, 9: 1})`, the
game in `g(1)` is played 99 times as often as the one in `g(9)`, so its positions must count for
more. The counts are floats, because a strategy's shares are approximate.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple, cast

from oddsmith.core.compiler import Compiler
from oddsmith.core.ir import Marker, Node, Operand, Operands, Recipe, Variable
from oddsmith.core.plays import may_play
from oddsmith.exact.boards import GraphBoard
from oddsmith.exact.plans import without_plans
from oddsmith.exact.pools import ExactPools
from oddsmith.exact.refining import refined
from oddsmith.exact.retracing import Held, Leaf, Retracer
from oddsmith.exact.routes import Uses, routes
from oddsmith.games.game import Game, games_so_far
from oddsmith.limits import budget, tick
from oddsmith.maths.odds import Odds

_NEGLIGIBLE = 1e-14


class Task(NamedTuple):
    """A part of the program, with the values of the variables that it reads."""

    node: Node
    values: tuple[tuple[Variable, Operand], ...] = ()
    until_accepted: bool = False


Evaluate = Callable[[Node, Task, float], Odds[Operand]]
"""Gives the odds of a node, with the values of a task that comes up so often."""
Solve = Callable[[Recipe, int, bool], Game]


def exactly(compiler: Compiler) -> Evaluate:
    @cache
    def odds(node: Node, task: Task) -> Odds[Operand]:
        work = partial(compiler.compile(node), dict(task.values))
        return refined(work, budget().limits.exact_tolerance, lambda _: Fraction(0))

    return lambda node, task, often: odds(node, task)


def weigh_games(root: Task, evaluate: Evaluate, solve: Solve, pools: ExactPools) -> None:
    """Sets the weight of every game that has been solved. `pools` is for games within games."""
    routes_of = cache(lambda node: list(routes(node)))
    weights: dict[Game, float] = defaultdict(float)
    tasks = {root: 1.0}
    while tasks:
        plays = _plays(tasks, routes_of, evaluate, solve)
        tasks, evaluate, solve = defaultdict(float), exactly(pools.compiler), pools.game
        for game, often in plays.items():
            weights[game] += often
            for leaf, times in _leaves_that_play(game, pools.compiler):
                tasks[Task(leaf.node, tuple(leaf.frame.items()))] += often * times
    for game in games_so_far():
        game.weight = weights[game]


def _plays(
    tasks: dict[Task, float],
    routes_of: Callable[[Node], list[Node]],
    evaluate: Evaluate,
    solve: Solve,
) -> dict[Game, float]:
    """Each round takes one more step of every loop and recursion, until almost all have ended."""
    plays: dict[Game, float] = defaultdict(float)
    least = _NEGLIGIBLE * min(1, sum(tasks.values()))
    while sum(tasks.values()) > least:
        following: dict[Task, float] = defaultdict(float)
        for task, often in tasks.items():
            tick()
            if task.until_accepted:
                attempt = evaluate(task.node, task, 1)
                often *= attempt.total / (
                    attempt.total - attempt.weights.get(Marker.REJECTED, 0) or 1
                )
            for route in routes_of(task.node):
                odds = cast("Odds[Uses]", evaluate(route, task, often))
                for uses, weight in odds.weights.items():
                    for use in uses:
                        times = often * use.times * (weight / odds.total)
                        if use.game:
                            plays[solve(use.recipe, *use.game)] += times
                        elif times:
                            following[_task(use.recipe, use.until_accepted)] += times
        tasks = following
    return plays


def _task(recipe: Recipe, until_accepted: bool) -> Task:
    procedure, values = recipe.procedure, without_plans(recipe).values
    inputs = zip(procedure.parameters + procedure.captures, values, strict=True)
    return Task(procedure.body, tuple(inputs), until_accepted)


def _leaves_that_play(game: Game, compiler: Compiler) -> Iterator[tuple[Leaf, float]]:
    """The parts of a game that solve other games, with how often best play works out each."""
    board, plays = cast("GraphBoard", game.board), cache(may_play)
    if not plays(board.body):
        return
    seen: list[Leaf] = []

    def work_out(leaf: Leaf) -> Operand:
        seen.append(leaf)
        return cast("Operand", compiler.compile(leaf.node)(leaf.frame))

    retracer, visits = Retracer(board.graph, work_out), game.visits()
    nodes, held = [0], {0: Held()}
    for node in nodes:
        tick()
        if held[node] and isinstance(rolled := held[node][-1], Leaf) and plays(rolled.node):
            yield rolled, visits[node]
        outcomes: Operands = board.outcomes(node) or (None,)
        for place, target, chance in game.moves(node):
            seen.clear()
            values = retracer.step(node, held[node], outcomes[place], target)
            yield from [(leaf, visits[node] * chance) for leaf in seen if plays(leaf.node)]
            if target not in held:
                nodes.append(target)
                held[target] = values
