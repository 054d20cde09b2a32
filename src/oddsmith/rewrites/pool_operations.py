"""The operations by which rewrites read a list made from a pool without going through its hands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import cast

from oddsmith.core.backend import Pools
from oddsmith.core.ir import Gives, Operation, Recipe, Result
from oddsmith.core.operations import AS_POOL, as_pool
from oddsmith.errors import DoubtfulError, EvaluationError, LimitError
from oddsmith.limits import check_length
from oddsmith.maths.odds import Odds, each_case, then
from oddsmith.maths.tail import Tail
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


def _on_faces(pools: Pools, pool: Pool, step: Callable[[Values], Result]) -> Result:
    faces = pools.faces(pool)
    return faces.then(step) if isinstance(faces, Odds) else step(faces)


def _asked(pools: Pools, made: Result, question: Question | None) -> Result:
    """The pool that was made, or the answer about it if there is a question."""
    return then(made, lambda pool: pools.ask(cast("Pool", pool), question)) if question else made


def _at_once(
    pools: Pools, pool: Pool, whole: Callable[[Question], Question], question: Question | None
) -> Result:
    if question:
        return pools.ask(pool, whole(question))
    return then(pools.ask(pool, whole(FACES)), lambda faces: Hand.showing(cast("Values", faces)))


def _try_on_each(question: Question | None, lists: Iterable[Values]) -> None:
    """A fold looks at every item, so it must be known first that the question refuses none."""
    for items in lists:
        (question or FACES).of(items)


def _window(pool: Pool, places: Value) -> Pool | None:
    """The dice at one place of the sorted pool, or at a run of places, if its size is known."""
    size, run = pool.size or 0, places if isinstance(places, tuple) else (places,)
    starts = [place % size for place in run if type(place) is int and -size <= place < size]
    if not run or len(starts) < len(run) or starts != list(range(starts[0], starts[-1] + 1)):
        return None
    if starts[0] >= size - 1 - starts[-1]:
        return ranked(ranked(pool, Ranks("highest", size - starts[0])), Ranks("lowest", len(run)))
    return ranked(ranked(pool, Ranks("lowest", starts[-1] + 1)), Ranks("highest", len(run)))


def _item_by_rank(pools: Pools, pool: Pool, index: Value, question: Question | None) -> Result:
    """`sorted(pool)[index]`, or the answer to a question about that."""
    if (
        isinstance(pool, LazyPool)
        and kinds_of(pool) <= CANONICAL
        and (dice := _window(pool, index))
    ):
        if isinstance(index, tuple) or not question:
            return pools.ask(dice, (question or FACES) if isinstance(index, tuple) else TOTAL)
    found = _on_faces(pools, pool, lambda faces: item_at(faces, index))
    return _asked(pools, then(found, AS_POOL.function), question) if question else found


def _map(pools: Pools, source: Value | Pool, recipe: Recipe, question: Question | None) -> Result:
    """The recipe takes a face, and gives a list of one item or of none."""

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
    except (EvaluationError, LimitError):  # an error only if that face can show
        table = {}
    if table and len(certain) == len(table):
        summed = question and score_of(Through(question, certain), set())
        if summed or not can_map(pool, table):
            return _at_once(pools, pool, lambda inner: Through(inner, certain), question)
    if table and can_map(pool, table):
        return _asked(pools, mapped(pool, table), question)
    return _on_faces(pools, pool, one_by_one)


def _with_odds_inside(
    items: _Items,
) -> tuple[Value | Odds[Value], ...] | Odds[tuple[Odds[Value], ...]]:
    """Whether there is an item makes cases, but what it is does not."""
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
    """The recipe takes a face and how many dice show it. With no list, it takes those shown."""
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
        return _on_faces(pools, pool, of_a_hand)
    copies, most = Counter(faces_of(pool) if listed is None else listed), most_dice(pool)
    try:
        check_length(len(copies) * most, "cases to follow")
        table = {f: tuple([items(f, n) * k for n in range(most + 1)]) for f, k in copies.items()}
        _try_on_each(question, {one for row in table.values() for one in row})
    except (EvaluationError, LimitError):  # an error only if that count can come up
        return _on_faces(pools, pool, of_a_hand)
    return _at_once(pools, pool, lambda inner: PerFace(inner, table), question)


ITEM_BY_RANK = Operation("item by rank", _item_by_rank, on_pools=True)
MAP = Operation("map", _map, Gives.POOL, on_pools=True)
PER_FACE = Operation("per face", _per_face, Gives.POOL, on_pools=True)
MAP_THEN_ASK = replace(MAP, name="map, then ask", gives=Gives.VALUE)
PER_FACE_THEN_ASK = replace(PER_FACE, name="per face, then ask", gives=Gives.VALUE)
