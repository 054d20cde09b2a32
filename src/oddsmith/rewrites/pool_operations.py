"""The operations that the rules in `comprehensions.py` put into the IR.

Each reads a list that is made from a pool. Whether a shortcut applies depends on the dice, which
are known only at run time, so each falls back on enumerating the hands.

The last operand is a question or None. With a question, the operation returns the answer to it in
place of the list or pool.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import cast

from oddsmith.core.backend import Pools
from oddsmith.core.ir import Gives, Operation, Recipe, Result
from oddsmith.core.operations import AS_POOL
from oddsmith.errors import DoubtfulError, EvaluationError, LimitError
from oddsmith.limits import check_length
from oddsmith.maths.odds import Odds, each_case, then
from oddsmith.maths.tail import Tail
from oddsmith.model.cards import as_pool
from oddsmith.model.hand import Hand, Ranks
from oddsmith.model.lazy_pools import LazyPool, Pool, faces_of, kinds_of, leaves_of
from oddsmith.model.lists import item_at
from oddsmith.model.pool_constructors import ranked
from oddsmith.model.questions import FACES, TOTAL, PerFace, Question, Through
from oddsmith.model.values import CANONICAL, Value, Values
from oddsmith.pools.reducers import score_of
from oddsmith.pools.scoring import can_map, mapped, pool_of
from oddsmith.pools.wiring import most_dice

_Items = Values | Odds[Values]


def _for_each_hand(pools: Pools, pool: Pool, step: Callable[[Values], Result]) -> Result:
    """Returns the result of `step` on the sorted faces of every hand. This is the slow path."""
    faces = pools.faces(pool)
    return faces.then(step) if isinstance(faces, Odds) else step(faces)


def _asked(pools: Pools, made: Result, question: Question | None) -> Result:
    """Returns the answer about the pool that was made, or that pool if there is no question."""
    return then(made, lambda pool: pools.ask(cast("Pool", pool), question)) if question else made


def _ask_in_one_fold(
    pools: Pools, pool: Pool, whole: Callable[[Question], Question], question: Question | None
) -> Result:
    """Answers a question about a derived list by asking the original pool.

    `whole` turns a question about the list into one about the pool. With no question, the list is
    returned as a hand.
    """
    if question:
        return pools.ask(pool, whole(question))
    return then(pools.ask(pool, whole(FACES)), lambda faces: Hand.showing(cast("Values", faces)))


def _try_on_each(question: Question | None, lists: Iterable[Values]) -> None:
    """Raises an error if the question refuses any of these lists.

    A fold looks at every item, even one that is never rolled, so this has to be known before it
    starts.
    """
    for items in lists:
        (question or FACES).of(items)


def _window(pool: Pool, indexes: Value) -> Pool | None:
    """Returns the dice at one index of the sorted pool, or at a list of consecutive indexes.

    Returns None for any other indexes, or if the size of the pool is not known.
    """
    size, run = pool.size or 0, indexes if isinstance(indexes, tuple) else (indexes,)
    starts = [index % size for index in run if type(index) is int and -size <= index < size]
    if not run or len(starts) < len(run) or starts != list(range(starts[0], starts[-1] + 1)):
        return None
    if starts[0] >= size - 1 - starts[-1]:
        return ranked(ranked(pool, Ranks("highest", size - starts[0])), Ranks("lowest", len(run)))
    return ranked(ranked(pool, Ranks("lowest", starts[-1] + 1)), Ranks("highest", len(run)))


def _item_by_rank(pools: Pools, pool: Pool, index: Value, question: Question | None) -> Result:
    """Returns `sorted(pool)[index]`, or the answer to a question about it."""
    if (
        isinstance(pool, LazyPool)
        and kinds_of(pool) <= CANONICAL
        and (dice := _window(pool, index))
    ):
        if isinstance(index, tuple) or not question:
            return pools.ask(dice, (question or FACES) if isinstance(index, tuple) else TOTAL)
    found = _for_each_hand(pools, pool, lambda faces: item_at(faces, index))
    return _asked(pools, then(found, AS_POOL.function), question) if question else found


def _map(pools: Pools, source: Value | Pool, recipe: Recipe, question: Question | None) -> Result:
    """Returns the pool of the items that the recipe gives for each die, or an answer about it.

    The recipe takes a face, and returns a list with one item or none. If possible it is evaluated
    just once for each face, to make a table.
    """

    def items(face: Value) -> _Items:
        return cast("_Items", pools.follow(recipe, (face,)))

    def one_by_one(faces: Values) -> Result:
        pieces = [_with_odds_inside(items(face)) for face in faces]
        made: Result = each_case(pieces, lambda lists: pool_of([i for one in lists for i in one]))
        return _asked(pools, made, question)

    if isinstance(source, tuple | Hand):
        return one_by_one(source.faces if isinstance(source, Hand) else source)
    pool = as_pool(source)
    try:
        table = {} if Tail in kinds_of(pool) else {face: items(face) for face in faces_of(pool)}
        certain = {face: one for face, one in table.items() if not isinstance(one, Odds)}
        _try_on_each(question, certain.values())
    except (EvaluationError, LimitError):  # left to the slow path, in case that face never shows
        table = {}
    if table and len(certain) == len(table):
        summed = question and score_of(Through(question, certain), set())
        if summed or not can_map(pool, table):
            return _ask_in_one_fold(pools, pool, lambda inner: Through(inner, certain), question)
    if table and can_map(pool, table):
        return _asked(pools, mapped(pool, table), question)
    return _for_each_hand(pools, pool, one_by_one)


def _with_odds_inside(
    items: _Items,
) -> tuple[Value | Odds[Value], ...] | Odds[tuple[Odds[Value], ...]]:
    """Turns the odds of a list with at most one item into two cases: empty, and not empty.

    In the second case the item is itself `Odds`, so that it can become a die without more cases.
    """
    if not isinstance(items, Odds):
        return items
    some = {one[0]: weight for one, weight in items.weights.items() if one}
    present = sum(some.values())
    cases = {(Odds(some, present or 1),): present, (): items.weights.get((), 0)}
    return Odds({case: weight for case, weight in cases.items() if weight}, items.total)


def _per_face(
    pools: Pools,
    source: Value | Pool,
    listed: Values | None,
    recipe: Recipe,
    question: Question | None,
) -> Result:
    """Returns the pool of the items that the recipe gives for each face, or an answer about it.

    The recipe takes a face and the number of dice that show it, and returns a list. It is applied
    to each face in `listed`, or to each face that was rolled if that is None.
    """
    pool = as_pool(source)
    if not CANONICAL.issuperset(kinds_of(pool) | set(map(type, listed or ()))):
        raise DoubtfulError("these faces cannot be counted one by one")

    def items(face: Value, dice: int) -> Values:
        return (
            cast("Values", pools.follow(recipe, (face, dice))) if dice or listed is not None else ()
        )

    def of_a_hand(faces: Values) -> Result:
        counts = Counter(faces)
        found = [
            i for face in (counts if listed is None else listed) for i in items(face, counts[face])
        ]
        return _asked(pools, Hand.showing(found), question)

    if isinstance(pool, Hand) or any(leaf.size is None for leaf in leaves_of(pool)):
        return _for_each_hand(pools, pool, of_a_hand)
    copies, most = Counter(faces_of(pool) if listed is None else listed), most_dice(pool)
    try:
        check_length(len(copies) * most, "cases to follow")
        table = {f: tuple([items(f, n) * k for n in range(most + 1)]) for f, k in copies.items()}
        _try_on_each(question, {one for row in table.values() for one in row})
    except (EvaluationError, LimitError):  # left to the slow path, in case that count never occurs
        return _for_each_hand(pools, pool, of_a_hand)
    return _ask_in_one_fold(pools, pool, lambda inner: PerFace(inner, table), question)


ITEM_BY_RANK = Operation("item by rank", _item_by_rank, on_pools=True)
MAP = Operation("map", _map, Gives.POOL, on_pools=True)
PER_FACE = Operation("per face", _per_face, Gives.POOL, on_pools=True)
MAP_THEN_ASK = replace(MAP, name="map, then ask", gives=Gives.VALUE)
PER_FACE_THEN_ASK = replace(PER_FACE, name="per face, then ask", gives=Gives.VALUE)
