"""The operations to which operators, lists, records and the use of recipes are lowered.

Most of them only wrap a function of `model/` with what the analysis needs to know about it.
"""

from __future__ import annotations

from typing import TypeVar, cast

from oddsmith.core.backend import Pools
from oddsmith.core.ir import Effect, Fault, Gives, Operand, Operation, Recipe, Recipes, Result
from oddsmith.errors import EvaluationError, LimitError
from oddsmith.maths.odds import then
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Tail
from oddsmith.model import lists, operators
from oddsmith.model.bags import Bag
from oddsmith.model.cards import are_cards, as_pool, is_a_deck
from oddsmith.model.checks import as_list, items_of, truth
from oddsmith.model.conditions import among, equal_to
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import POOLS, Dealt, LazyPool, Pool, faces_of
from oddsmith.model.pool_constructors import adds_up
from oddsmith.model.questions import FACES, TOTAL, Has, Outcome, Question, Through
from oddsmith.model.values import TRUE, TRUTHS, Value, Values, canonical, canonicals, in_order

T = TypeVar("T", bound=Operand)


def settle(pools: Pools, value: T | Pool) -> T | Outcome:
    """Turns a pool into its total, and a deck into its list. Any other operand stays as it is."""
    if type(value) is Bag:
        return value.settled()
    if type(value) is Hand:
        return operators.total(value.faces)
    return pools.total(as_pool(value)) if isinstance(value, LazyPool) else cast("T", value)


def total_early(pools: Pools, value: T) -> T | Outcome:
    """Settles a pool that will only be added or settled, unless that could change the result.

    A `Dealt` draw is left alone, because it depends on earlier draws, whose scope must label it
    first.
    """
    pool = as_pool(value) if are_cards(value) and not is_a_deck(value) else value
    if isinstance(pool, POOLS) and type(pool) is not Dealt and adds_up(pool):
        try:
            return pools.total(pool)
        except EvaluationError:
            return value
    return value


def _ask(pools: Pools, pool: Pool, question: Question) -> Result:
    return question.of(pool.faces) if type(pool) is Hand else pools.ask(pool, question)


def _items(pools: Pools, value: Value | Pool) -> Result:
    """Returns the items of a `for`: a list in its order, or a pool's faces from the lowest."""
    if type(value) is Bag:
        return value.listed
    return value if isinstance(value, tuple) else pools.ask(as_pool(value), FACES)


def _contains(pools: Pools, value: Value, within: Value | Pool) -> Result:
    if type(within) is Bag:
        if value in within.counts:
            return TRUE
        within = tuple(within.counts)
    if not isinstance(within, tuple):
        return pools.ask(as_pool(within), Has(equal_to(value)))
    if isinstance(value, Tail):
        return TRUTHS[among(within).passes(value)]
    return TRUTHS[canonical(value) in canonicals(within)]


def _field(pools: Pools, value: Value | Pool, name: str) -> Result:
    """Returns a field of a record, or the total of that field over a pool of records."""
    if not isinstance(value, (Hand, Bag, LazyPool)):
        return lists.field_of(value, name)
    pool = as_pool(value)

    def of(faces: Values) -> Value:
        return operators.total(in_order([lists.field_of(face, name) for face in faces]))

    if isinstance(pool, Hand):
        return of(pool.faces)
    try:
        table = {face: (lists.field_of(face, name),) for face in faces_of(pool)}
    except EvaluationError:  # an error only if that face can show
        return then(pools.faces(pool), of)
    return pools.ask(pool, Through(TOTAL, table))


def _field_pool(pools: Pools, value: Value | Pool, name: str) -> Result:
    """Returns a field of a record, or the pool of that field's values over a pool of records.

    Fields that are lists are added up, so that `"fire" in card.tags` looks into the list.
    """
    if not isinstance(value, (Hand, Bag, LazyPool)):
        return lists.field_of(value, name)

    def of(faces: Values) -> Value | Hand:
        fields = Hand.showing([lists.field_of(face, name) for face in faces])
        return operators.total(fields.faces) if tuple in map(type, fields.faces) else fields

    return then(pools.faces(as_pool(value)), of)


def _unpack_each(items: Values, count: int) -> Values:
    return tuple([lists.unpacked(i.settled() if type(i) is Bag else i, count) for i in items])


def _follow(pools: Pools, recipe: Recipe) -> Result:
    return pools.follow(recipe)


def _attempt(pools: Pools, recipe: Recipe) -> Result:
    try:
        return pools.follow(recipe)
    except (EvaluationError, LimitError, Undecided) as error:
        if isinstance(error, LimitError) and error.limit == "seconds":
            raise
        return Fault(error.with_traceback(None))


def _force(value: Operand) -> Operand:
    if type(value) is Fault:
        raise value.error.with_traceback(None)
    return value


SETTLE = Operation("settle", settle, on_pools=True)
TOTAL_EARLY = Operation("total early", total_early, Gives.EITHER, on_pools=True)
AS_IT_IS = Operation("as it is", lambda value: value, Gives.EITHER)
AS_POOL = Operation("as pool", as_pool, Gives.POOL, passes_dice_on=True)
ASK = Operation("ask", _ask, on_pools=True)
ITEMS = Operation("items", _items, on_pools=True)
CONTAINS = Operation("in", _contains, on_pools=True)
WITHIN = Operation("in ranges", lambda value, test: TRUTHS[test.passes(value)])
FIELD_POOL = Operation("field pool", _field_pool, Gives.EITHER, on_pools=True)
FIELD = Operation("field", _field, on_pools=True)
"""A `FIELD_POOL` that is settled at once. It takes that one's place wherever nothing can tell."""

TRUTH = Operation("truth", truth)
NOT = Operation("not", lambda value: TRUTHS[not value])
NEGATE = Operation("negate", operators.negate)
ARITHMETIC = {
    sign: Operation(sign, how, gives_a_number=sign not in "+-")
    for sign, how in operators.ARITHMETIC.items()
}
COMPARISONS = {sign: Operation(sign, how) for sign, how in operators.COMPARISONS.items()}
HIGHEST_OF = Operation("max", lambda *values: operators.extreme(values, True))
LOWEST_OF = Operation("min", lambda *values: operators.extreme(values, False))

LIST = Operation("list", lambda *values: as_list(values))
POOL_OF = Operation("pool of", lambda *values: Hand.showing(as_list(values)), Gives.POOL)
POOL_OF_LISTS = Operation(
    "pool of lists", lambda *parts: Hand.showing(lists.joined_lists(*parts)), Gives.POOL
)
JOIN_LISTS = Operation("join", lists.joined_lists)
RANGE = Operation("range", lists.listed_range)
REVERSE = Operation("reverse", lambda value: items_of(value, "`reverse`")[::-1])
INDEX = Operation("index", lists.item_at)
PUT = Operation("put", lists.put)
UNPACK = Operation("unpack", lists.unpacked)
UNPACK_EACH = Operation("unpack each", _unpack_each)
RECORD = Operation("record", lambda names, *values: lists.record_of(names, values))

FOLLOW = Operation("follow", _follow, Gives.EITHER, Effect.ROLLS, Recipes.RELAYED, on_pools=True)
"""Evaluates a recipe."""
GIVEN = Operation(
    "given",
    lambda pools, recipe: pools.given(recipe),
    Gives.EITHER,
    recipes=Recipes.RELAYED,
    on_pools=True,
)
ATTEMPT = Operation("attempt", _attempt, on_pools=True)
"""Evaluates a recipe before it is known to be needed. An error becomes a `Fault`."""
FORCE = Operation("force", _force)
"""Reads the result of an `ATTEMPT` where the program does need it, and raises any error there."""
