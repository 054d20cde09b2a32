"""The exact back end's operations on pools and recipes.

Most methods only forward to the folder `pools/`. This class also holds what one evaluation shares:
its cache, its open scopes and its graphs.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import cast

from oddsmith.accounts import note
from oddsmith.core.analysis import facts
from oddsmith.core.compiler import Compiler
from oddsmith.core.dice_flow import needs_origins
from oddsmith.core.ir import Frame, Node, Operand, Operands, Recipe, Result
from oddsmith.core.operations import settle, total_early
from oddsmith.errors import EvaluationError, speculating
from oddsmith.exact.averages import Averaging, NotAveraged
from oddsmith.exact.game_graphs import board_of
from oddsmith.exact.graph_cache import GraphStore, collecting_rarely, suggesting_symmetry
from oddsmith.exact.measures import MEASURES
from oddsmith.exact.recursion_plans import without_plans
from oddsmith.exact.refinement import accepted
from oddsmith.graph.evaluator import Evaluator
from oddsmith.graph.explorer import Graph
from oddsmith.graph.options import PASSES, Options, Pass
from oddsmith.graph.program import Lower, Program
from oddsmith.graph.running_sums import ends_in_a_running_sum
from oddsmith.maths.odds import Odds, as_odds, simplest
from oddsmith.maths.precision import Undecided
from oddsmith.maths.sums import random_sum
from oddsmith.maths.tail import Tail
from oddsmith.model.bags import Bag
from oddsmith.model.cards import as_pool, rewrapping
from oddsmith.model.conditions import Chooser
from oddsmith.model.dice import Die
from oddsmith.model.hand import EMPTY, Ends, Exploding, Hand, Rerolling
from oddsmith.model.lazy_pools import POOLS, Batch, LazyPool, Pool, Uncounted
from oddsmith.model.pool_constructors import adds_up, join, like_dice
from oddsmith.model.questions import TOTAL, Outcome, Question, Reply
from oddsmith.model.values import Truth, Value, Values
from oddsmith.pools import costs, deals, rerolls, scoring
from oddsmith.pools.peeling import peeled
from oddsmith.pools.scopes import Scopes
from oddsmith.pools.solvers import Asker
from oddsmith.pools.totals import amounts
from oddsmith.rewrites.engine import REWRITING
from oddsmith.solve.games.game import Game, what_is_shown
from oddsmith.solve.games.outcomes import odds_of
from oddsmith.source import NOWHERE, Span

_AIMS = {"maximize": 1, "minimize": -1}


class ExactPools:
    """Implements `core.backend.Pools`, and `GraphMaker` for loops and games."""

    throws = 0

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler
        self.cache = compiler.cache
        self.scopes = Scopes(self.cache)
        self.asker = Asker(self.scopes)
        self.kept = GraphStore()
        self._averaging = Averaging()
        self.endless: set[Hashable] = set()
        """The loops that look endless. A run at a higher precision need not find that out again."""

    def ask(self, pool: Pool, question: Question) -> Reply:
        return self.asker.ask(pool, question)

    def total(self, pool: Pool) -> Outcome:
        return self.asker.value(pool, TOTAL)

    def faces(self, pool: Pool) -> Values | Odds[Values]:
        return self.asker.faces(pool)

    def join(self, pools: Sequence[Pool]) -> Pool:
        return join(pools)

    def dice(self, count: int | Tail, die: Die) -> Pool:
        return like_dice(die, count, die)

    def copies(self, count: int | Tail, mechanic: Recipe) -> Pool:
        return self.dice(count, self.die_of(mechanic)) if count else EMPTY

    def die_of(self, mechanic: Recipe) -> Die:
        """Returns a die with the odds of the mechanic, as `N of mechanic` rolls it."""

        def compute() -> Die:
            return Die.of(as_odds(self.outcome(mechanic)))

        return (
            self.cache.get_or_compute(("die", mechanic), compute)
            if mechanic.is_plain
            else compute()
        )

    def draw(self, count: int, cards: Pool | Bag) -> Pool | Odds[Pool]:
        return deals.draw(self.asker, count, cards)

    def hands(self, count: int, cards: Bag, most: int) -> Odds[Bag] | None:
        return cards.draws(count) if costs.has_few_draws(cards, count, most) else None

    def reroll(self, pool: Pool, how: Rerolling) -> Pool | Odds[Pool]:
        return rerolls.reroll(self.asker, pool, how)

    def explode(self, pool: Pool, how: Exploding) -> Pool | Odds[Pool]:
        return rerolls.explode(self.asker, pool, how)

    def peel(self, pool: Pool, ends: Ends) -> Pool | Odds[Pool]:
        return peeled(self.asker, pool, ends)

    def score(self, pool: Pool, chooser: Chooser, values: Sequence[Recipe]) -> Outcome:
        thunks = [lambda value=value: self.outcome(value) for value in values]
        return scoring.score(self.asker, pool, chooser, thunks)

    def follow(self, recipe: Recipe, arguments: Operands = ()) -> Result:
        return self.compiler.follow(recipe, arguments)

    def outcome(self, recipe: Recipe, arguments: Operands = ()) -> Outcome:
        """Like `follow`, for a recipe that is known to settle its result."""
        return cast("Outcome", self.compiler.follow(recipe, arguments))

    def to_keep(self, recipe: Recipe) -> Recipe:
        return without_plans(Recipe(recipe.procedure, self.looked_at(recipe.values)))

    def given(self, recipe: Recipe) -> Result:
        return simplest(accepted(as_odds(self.follow(recipe)), NOWHERE))

    def measure(self, statistic: str, recipe: Recipe, *settings: Value) -> Value:
        """Returns an exact statistic of the recipe, or the value of its game."""
        if statistic in _AIMS:
            return self.game(recipe, _AIMS[statistic]).value
        recipe = without_plans(recipe)

        def compute() -> Value:
            if statistic == "mean" and self._is_a_sum_of_rewards(recipe):
                # A game without choices is worth its mean. It can fail where the odds do not, as
                # on an open-ended roll, and any real error is then met again.
                with suppress(Undecided), speculating():
                    return self._solved(
                        recipe, 1, Options(self.passes(), True, is_a_mean=True)
                    ).value
            if statistic == "mean" and REWRITING.get():
                averaged = Recipe(self._averaging.procedure(recipe.procedure), recipe.values)
                with suppress(NotAveraged):
                    return MEASURES[statistic](lambda: self.outcome(averaged), recipe)
            return MEASURES[statistic](lambda: self.outcome(recipe), recipe, *settings)

        key = statistic, recipe, settings
        return self.cache.get_or_compute(key, compute) if recipe.is_plain else compute()

    def _is_a_sum_of_rewards(self, recipe: Recipe) -> bool:
        """Whether a graph can find the mean by adding up means, and so needs no distributions."""
        body = recipe.procedure.body
        if not recipe.is_plain or not self.passes() or facts(body).chooses:
            return False
        return ends_in_a_running_sum(body)

    def best(self, game: Recipe) -> Result:
        solved = self.game(game, 1, is_played=True)
        return self.cache.get_or_compute(("best", solved), lambda: odds_of(solved))

    def game(self, recipe: Recipe, aim: int, is_played: bool = False) -> Game:
        """Returns the solved game. Both sides see the faces of any dice that the recipe captured.

        `aim` is 1 to maximize or -1 to minimize. `is_played` says that its outcomes are wanted too.
        """
        plain = self.to_keep(recipe)

        def solve() -> Game:
            return self._solved(
                plain, aim, Options(self.passes(), True, is_played, what_is_shown())
            )

        return self.cache.get_or_compute(("game", plain, aim, is_played), solve)

    def _solved(self, recipe: Recipe, aim: int, options: Options) -> Game:
        if any(isinstance(value, Tail) for value in recipe.values):
            raise Undecided
        with collecting_rarely():
            board = board_of(recipe, options, self)
            with suggesting_symmetry(lambda: board.graph.holds_lists):
                return Game(board, recipe.procedure.body.span, aim, is_kept=not options.is_a_mean)

    def passes(self) -> Pass:
        return PASSES.get() if REWRITING.get() else Pass(0)

    def program(self, span: Span, lower: Lower, options: Options) -> Program:
        return Program(span, lower, options, Evaluator(self.compiler))

    def graph(self, program: Program, root: Node, outer: Frame) -> Graph:
        keeps = self.cache.get_or_compute(("origins", root), lambda: needs_origins(root))
        return Graph(program, outer, self.compiler, self.asker, keeps_origins=keeps)

    def settle_each(self, result: Result) -> Result:
        """Like `settle`, for a result that may be odds of pools."""
        if not isinstance(result, Odds):
            return settle(self, result)
        if not _has_pools(result):
            return result
        return _rolled_count(result) or result.then(lambda value: settle(self, value))

    def total_each_early(self, result: Result) -> Result:
        """Like `total_early`, for a result that may be odds of pools."""
        if not isinstance(result, Odds):
            return total_early(self, result)
        if not _has_pools(result):
            return result
        pools = [as_pool(v) for v in result.weights if isinstance(v, (Hand, Bag, LazyPool))]
        if all(adds_up(pool) for pool in pools if pool != EMPTY):
            try:
                return self.settle_each(result)
            except EvaluationError:
                return result
        return result.then(lambda value: total_early(self, value))

    def looked_at(self, values: Operands) -> Operands:
        """Replaces each lazy pool by its hand in the current case. None of them may be fresh."""
        return tuple([self._looked_at(value) for value in values])

    def _looked_at(self, value: Operand) -> Operand:
        if isinstance(value, Recipe) and not value.is_plain:
            return Recipe(value.procedure, self.looked_at(value.values))
        if not isinstance(value, LazyPool):
            return value
        if not isinstance(hand := rewrapping(value, self.asker.as_hand), (Hand, Bag)):
            raise Undecided
        return hand


def _has_pools(odds: Odds[Operand]) -> bool:
    return any(issubclass(kind, (*POOLS, Bag)) for kind in odds.kinds)


def _rolled_count(pools: Odds[Operand]) -> Odds[Value] | None:
    """Returns the odds of the total for a roll such as `(d4)d6`, or None for any other pools.

    All the pools must be dice of one type, which differ only in their number.
    """
    counts: dict[int | Tail, int] = {}
    dice: set[Die] = set()
    for pool, weight in pools.weights.items():
        if isinstance(pool, Uncounted) or (isinstance(pool, Batch) and not pool.drawn):
            dice.add(pool.die)
            counts[pool.count] = counts.get(pool.count, 0) + weight
        elif pool == EMPTY:
            counts[0] = weight
        else:
            return None
    if len(dice) != 1 or Truth in (die := dice.pop()).kinds or not (faces := amounts(die.odds)):
        return None
    odds = random_sum(Odds(counts, pools.total), faces)
    note("a rolled number of dice", len(odds.weights))
    return odds
