"""The operations to which dice and their clauses, such as `keep` and `reroll`, are lowered.

For example, `4d6 keep highest 3` is `KEEP_RANKS(DICE(4, SIDED_DIE(6)), RANKS("highest", 3, true))`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from oddsmith.core.backend import Pools
from oddsmith.core.ir import Effect, Gives, Operation, Recipe, Refusal, Result
from oddsmith.core.operations import ASK
from oddsmith.errors import EvaluationError, Fix
from oddsmith.maths.odds import Odds, as_odds, then
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Tail
from oddsmith.model import pool_constructors
from oddsmith.model.bags import Bag
from oddsmith.model.cards import as_pool
from oddsmith.model.checks import unranked, whole
from oddsmith.model.conditions import Chooser, Condition, among, equal_to, opposite, signed
from oddsmith.model.dice import Die, sided_die
from oddsmith.model.hand import Exploding, Hand, Ranks, Rerolling
from oddsmith.model.lazy_pools import POOLS, LazyPool, Pool, faces_of, kinds_of
from oddsmith.model.questions import SIZE, Has, Scoring
from oddsmith.model.records import Record
from oddsmith.model.value_text import quoted
from oddsmith.model.values import TRUE, Value
from oddsmith.model.word_orders import Words, note_word
from oddsmith.source import Span


def clause(name: str, function: Callable[..., Result], effect: Effect = Effect.NONE) -> Operation:
    """Returns an operation whose function takes the back end and a pool, and returns a pool."""
    return Operation(
        name, function, Gives.POOL, effect, on_pools=True, passes_dice_on=True, told=True
    )


def _roll(name: str, function: Callable[..., Result]) -> Operation:
    return Operation(name, function, Gives.POOL, Effect.ROLLS, on_pools=True, told=True)


def calling(function: Callable[..., Value | Die]) -> Operation:
    """Returns the operation that calls a Python function on values, and rolls any die
    it returns.
    """

    def call(pools: Pools, *values: Value) -> Result:
        if Tail in map(type, values):
            raise Undecided
        result = function(*values)
        return pools.dice(1, result) if isinstance(result, Die) else result

    return Operation("function", call, Gives.EITHER, Effect.ROLLS, on_pools=True, told=True)


def _dice_only(value: Value | Pool, refusal: Refusal) -> Pool:
    """Returns the subject of a clause as a pool, and refuses a number, as in `2d6 + 1 count 6`."""
    if not isinstance(value, (*POOLS, Bag, tuple)):
        raise refusal()
    return as_pool(value)


def _bare_test(pools: Pools, value: Value | Pool, span: Span, refusal: Refusal | None) -> Result:
    """Returns the condition for a test with no sign, such as the `6` in `count 6`.

    A `refusal` is given where a number would be ambiguous, as it is in `keep 3`.
    """

    def one_die(size: object) -> None:
        if size != 1:
            raise EvaluationError.ambiguous(
                f"`{span.text}` is not one die: the test could be each of its faces, "
                "or their total",
                span,
                Fix("For any of its faces", span, f"sorted({span.text})"),
                Fix("For their total", span, f"=={span.text}"),
            )

    def of_a_value(value: Value) -> Condition:
        if isinstance(value, tuple):
            flat = bool(value) and tuple not in map(type, value)
            return among(value, span if flat else None)
        if refusal and type(value) in (int, Fraction, Tail):
            raise refusal()
        return equal_to(value)

    if type(value) is Bag and value.is_deck:
        return of_a_value(value.listed)
    if not isinstance(value, (Hand, Bag, LazyPool)):
        return of_a_value(value)
    then(pools.ask(as_pool(value), SIZE), one_die)
    total = pools.total(as_pool(value))
    return total.then(of_a_value) if isinstance(total, Odds) else of_a_value(total)


def with_ranks(pools: Pools, pool: Pool) -> Pool:
    """Returns the pool, after checking that it cannot show a record, since records have no rank."""
    if isinstance(pool, Hand):
        if pool.faces and type(pool.faces[-1]) is Record:
            raise unranked(pool.faces[-1], "this")
    elif Record in kinds_of(pool):
        for face in faces_of(pool):
            if (
                type(face) is Record
                and TRUE in as_odds(pools.ask(pool, Has(equal_to(face)))).weights
            ):
                raise unranked(face, "this")
    return pool


def count_of_dice(count: Value) -> int | Tail:
    """Checks that a value can be a number of dice. A tail can, if it is never negative."""
    if type(count) is int and count >= 0:
        return count
    if isinstance(count, Tail) and count.low is not None and count.low >= 0:
        return replace(count, high=None)
    return whole(count, "the number of dice", 0)


def _keep_ranks(pools: Pools, pool: Pool, ranks: Ranks) -> Pool:
    if type(pool) is Hand and not (pool.faces and type(pool.faces[-1]) is Record):
        return pool.picked(ranks.kept(pool.faces))
    return pool_constructors.ranked(with_ranks(pools, pool), ranks)


def _reroll(
    pools: Pools, pool: Pool, choice: Condition | Ranks, limit: int | None, repeatedly: bool
) -> Result:
    pool = with_ranks(pools, pool) if isinstance(choice, Ranks) else pool
    return pools.reroll(pool, Rerolling(choice, limit, bool(repeatedly)))


def _explode(
    pools: Pools, pool: Pool, test: Condition | None, depth: int | None, compounds: bool
) -> Result:
    return pools.explode(pool, Exploding(test, depth, bool(compounds)))


def _score(pools: Pools, pool: Pool, chooser: Chooser, *values: Recipe) -> Result:
    return pools.score(pool, chooser, values)


def _rule_for(value: Value, chooser: Chooser, words: Words = ()) -> int:
    """Returns the index of the `match` rule that applies to the value."""
    rule = chooser.choose(value)
    if rule is None:
        hint = "Add a rule for it, or end with `other as ...`."
        raise EvaluationError(f"no rule matches {quoted(value)}", hint=hint)
    if words:
        note_word(chooser, words, rule, value)
    return rule


NUMBER_OF_DICE = Operation("number of dice", count_of_dice)
AMOUNT = Operation("amount", lambda value, role: whole(value, role, 0))
SIDED_DIE = Operation("sided die", sided_die)
DICE = _roll("dice", lambda pools, count, die: pools.dice(count, die))
COPIES = _roll("of", lambda pools, count, mechanic: pools.copies(count, mechanic))

DICE_ONLY = Operation("dice only", _dice_only, Gives.POOL, passes_dice_on=True)
BARE_TEST = Operation("bare test", _bare_test, on_pools=True)
SIGNED_TEST = Operation("signed test", signed)
OPPOSITE = Operation("opposite", opposite)
RANKS = Operation("ranks", lambda end, amount, keeps: Ranks(end, amount, bool(keeps)))

KEEP_RANKS = clause("keep ranks", _keep_ranks)
KEEP_PASSING = clause("keep passing", lambda _, pool, test: pool_constructors.passing(pool, test))
REROLL = clause("reroll", _reroll, Effect.ROLLS)
EXPLODE = clause("explode", _explode, Effect.ROLLS)

SCORING = Operation("scoring", lambda chooser, *values: Scoring(chooser, values))
COUNT = replace(ASK, told=True)
SCORE = Operation("score", _score, on_pools=True, told=True)
RULE_FOR = Operation("rule for", _rule_for)
