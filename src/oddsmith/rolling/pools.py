"""The rolling back end's version of `Pools`, the interface through which operations use dice.

Every pool here is a hand of real dice, so most methods just pass their work to a `Thrower`. The
methods are described in `core/backend.py`.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import cast

from oddsmith.core.compiler import Compiler
from oddsmith.core.ir import Defer, Marker, Operands, Procedure, Recipe, Result
from oddsmith.errors import EvaluationError, Located
from oddsmith.exact.backend import Exact
from oddsmith.exact.refinement import NEVER_HOLDS
from oddsmith.limits import budget, tick, within
from oddsmith.maths.precision import precision, using
from oddsmith.maths.tail import Tail
from oddsmith.model.bags import Bag
from oddsmith.model.cards import as_pool
from oddsmith.model.conditions import Chooser
from oddsmith.model.dice import Die
from oddsmith.model.hand import Ends, Exploding, Hand, Rerolling, joined
from oddsmith.model.lazy_pools import Pool
from oddsmith.model.operators import add, total
from oddsmith.model.questions import Answer, Question, as_score
from oddsmith.model.values import Value, Values
from oddsmith.rewrites.rules import Rewrite
from oddsmith.rolling.throws import Mechanic, Thrower
from oddsmith.solve.games.game import Game, Step, keeping_games
from oddsmith.solve.games.positions import Board, Showing
from oddsmith.source import Span

_MOST_REJECTIONS = 200_000
"""A `given` that fails this often in a row is an error.

A higher figure allows rarer conditions, but takes longer to report an impossible one.
"""
_SUSPICIOUS_REJECTIONS, _SECONDS_TO_CHECK = 2_000, 1
"""After how many failures in a row a condition is checked exactly, and for how long at most."""


class RealPools:
    """Implements `Pools` with real dice.

    Statistics and games need exact odds even in a trial. They are rewritten by `for_odds`, and
    passed to the exact back end.
    """

    def __init__(self, thrower: Thrower, compiler: Compiler, for_odds: Rewrite) -> None:
        self.thrower = thrower
        self._compiler = compiler
        self._for_odds = for_odds
        self.exact = Exact(compiler.cache, compiler.stack).pools
        self._rewritten: dict[tuple[Procedure, bool], Procedure] = {}
        self._has_checked_a_condition = False
        self.attempting: Callable[[Callable[[], Result]], Result] = lambda roll: roll()
        """Makes one roll that a `given` may reject. A narrator replaces this, to drop rejected
        lines.
        """
        self.telling: Callable[[Board, list[Step]], None] | None = None
        """If a story is being written, this is called with the path of each play of a game."""

    @property
    def throws(self) -> int:
        return self.thrower.throws

    def ask(self, pool: Pool, question: Question) -> Answer:
        assert isinstance(pool, Hand)
        return question.of(pool.faces)

    def total(self, pool: Pool) -> Value:
        return total(_real(pool).faces)

    def faces(self, pool: Pool) -> Values:
        return _real(pool).faces

    def join(self, pools: Sequence[Pool]) -> Hand:
        return joined([_real(pool) for pool in pools])

    def dice(self, count: int | Tail, die: Die) -> Hand:
        assert type(count) is int
        return self.thrower.dice(count, die)

    def copies(self, count: int | Tail, mechanic: Recipe) -> Hand:
        assert isinstance(count, int)
        return self.thrower.dice(count, Mechanic(mechanic, self._value, self._die_of))

    def draw(self, count: int, cards: Pool | Bag) -> Hand:
        return self.thrower.draw(count, _real(as_pool(cards)))

    def hands(self, count: int, cards: Bag, most: int) -> None:
        return None

    def reroll(self, pool: Pool, how: Rerolling) -> Hand:
        return self.thrower.reroll(_real(pool), how)

    def explode(self, pool: Pool, how: Exploding) -> Hand:
        return self.thrower.explode(_real(pool), how)

    def peel(self, pool: Pool, ends: Ends) -> Pool:
        return pool

    def score(self, pool: Pool, chooser: Chooser, values: Sequence[Recipe]) -> Value:
        result: Value = 0
        for face in _real(pool).faces:
            if (rule := chooser.choose(face)) is not None:
                result = add(result, as_score(self._value(values[rule])))
        return result

    def follow(self, recipe: Recipe, arguments: Operands = ()) -> Result:
        return self._compiler.follow(recipe, arguments)

    def to_keep(self, recipe: Recipe) -> Recipe:
        return recipe

    def given(self, recipe: Recipe) -> Result:
        def exactly() -> Result:
            return self.exact.given(self.for_exact(recipe))

        return self.until_accepted(lambda: self.follow(recipe), None, exactly)

    def until_accepted(
        self, roll: Callable[[], Result], condition: Span | None, exactly: Callable[[], object]
    ) -> Result:
        """Repeats the roll until no `given` rejects it, and returns its result.

        `exactly` finds the roll's exact odds. It is tried after many rejections, since it can often
        tell at once that the condition is impossible.
        """
        for rejections in range(_MOST_REJECTIONS):
            tick()
            if (result := self.attempting(roll)) is not Marker.REJECTED:
                return result
            if rejections == _SUSPICIOUS_REJECTIONS and not self._has_checked_a_condition:
                self._has_checked_a_condition = True
                _refuse_the_impossible(exactly)
        message = f"this condition did not hold once in {_MOST_REJECTIONS:,} rolls"
        raise EvaluationError(message, condition)

    def measure(self, statistic: str, recipe: Recipe, *settings: Value) -> Value:
        return self.exact.measure(statistic, self.for_exact(recipe), *settings)

    def game(self, recipe: Recipe, aim: int, is_played: bool) -> Game:
        return self.exact.game(self.for_exact(recipe), aim, is_played)

    def best(self, game: Recipe) -> Value:
        """Solves the game exactly, plays it once with best play, and returns the result."""

        def pick(weights: Sequence[int]) -> int:
            self.thrower.throws += 1
            return bisect_right(
                list(accumulate(weights)), self.thrower.random.randrange(sum(weights))
            )

        if not self.telling:
            return self.game(game, 1, is_played=True).played(pick, None)
        solved = self.exact.game(self.for_exact(game, true_faces=True), 1, is_played=True)
        path: list[Step] = []
        result = solved.played(pick, path.append)
        self.telling(solved.board, path)
        return result

    def _value(self, recipe: Recipe) -> Value:
        return cast("Value", self._compiler.follow(recipe))

    def _die_of(self, recipe: Recipe) -> Die:
        with using(precision()):
            return self.exact.die_of(self.for_exact(recipe))

    def for_exact(self, recipe: Recipe, *, true_faces: bool = False) -> Recipe:
        """Returns the recipe rewritten for the exact back end.

        The rewritten procedure is cached.
        """
        procedure = recipe.procedure
        if (key := (procedure, true_faces)) not in self._rewritten:
            rewritten = self._for_odds(Defer(procedure.body.span, procedure), true_faces=true_faces)
            self._rewritten[key] = (
                rewritten.procedure if isinstance(rewritten, Defer) else procedure
            )
        return Recipe(self._rewritten[key], recipe.values)


def _refuse_the_impossible(exactly: Callable[[], object]) -> None:
    """Raises the exact back end's error if it quickly finds that a condition can never hold."""
    limits = budget().limits
    seconds = max(min(_SECONDS_TO_CHECK, limits.seconds - budget().spent), 0.001)
    try:
        with within(replace(limits, seconds=seconds)), keeping_games(Showing.NOTHING):
            exactly()
    except Located as error:
        if isinstance(error, EvaluationError) and error.message == NEVER_HOLDS:
            raise


def _real(pool: Pool) -> Hand:
    assert isinstance(pool, Hand)
    return pool
