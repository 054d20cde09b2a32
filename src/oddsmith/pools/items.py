"""The reducers for a question about a list that is made from a pool's faces.

An example is `matches([card.rank for card in hand])`. A rewrite has turned the comprehension into a
table from faces to items, in a `Through` or a `PerFace` question. Each reducer here looks the face
up, and feeds its items to the reducer of the inner question.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from typing import Any

from oddsmith.model import questions
from oddsmith.model.checks import particular
from oddsmith.model.questions import Answer, PerFace, Question, Through
from oddsmith.model.values import (
    CANONICAL,
    Value,
    Values,
    canonical,
    in_order,
)
from oddsmith.pools.reducers import Collecting, Reducer, Seen, plain_reducer, score_of


class _OnItems(Reducer[Hashable, Seen]):
    """Feeds items to the inner question's reducer.

    If that needs them in order, they are collected.
    """

    def __init__(self, question: Question, items: Sequence[Value]) -> None:
        inner = plain_reducer(question, items, set(map(type, items)))
        self._inner = Collecting(question) if inner.tells_faces_apart else inner
        self.start = self._inner.start

    def _add(self, state: Any, items: Values, copies: int) -> Hashable:
        for item in items:
            state = self._inner.step(state, self._inner.sees(item), copies)
        found: Hashable = state
        return found

    def answer(self, state: Any) -> Answer:
        return self._inner.answer(state)


class Mapping(_OnItems[Values]):
    """The reducer for a `Through` question."""

    def __init__(self, question: Through) -> None:
        self._table = question.table
        super().__init__(question.question, [i for items in self._table.values() for i in items])

    def sees(self, face: Value) -> Values:
        return self._table.get(face, ())

    def step(self, state: Hashable, seen: Values, dice: int) -> Hashable:
        return self._add(state, seen, dice)


_Waiting = tuple[Any, tuple[int, ...]]
_Items = tuple[tuple[int, ...], int]
_REMEMBERED_STEPS = 10_000
"""The size of the cache of `Grouping`'s steps, which trades memory for time."""


class Grouping(Reducer[_Waiting, _Items]):
    """The reducer for a `Through` question that needs equal items together, and in order.

    Different faces can give the same item. So an item waits in the state, as its index in that
    order, until no later face can give it or any item before it.
    """

    forgets = True

    def __init__(self, question: Through, faces: Sequence[Value]) -> None:
        table = question.table
        last = {item: index for index, face in enumerate(faces) for item in table.get(face, ())}
        self._items = items = in_order(last)
        if items and last[items[0]] > last[items[-1]]:
            items.reverse()
        indexes = {item: index for index, item in enumerate(items)}
        complete = list(accumulate([last[item] for item in items], max))
        self._seen = {
            face: (tuple([indexes[item] for item in table.get(face, ())]), bisect_left(complete, i))
            for i, face in enumerate(faces)
        }
        self._inner = plain_reducer(question.question, items, set(map(type, items)))
        self.start = self._inner.start, ()
        self._after = lru_cache(_REMEMBERED_STEPS)(self._computed)

    def sees(self, face: Value) -> _Items:
        """Returns the face's items, and how many of all the items are complete before this face."""
        return self._seen[face]

    def step(self, state: _Waiting, seen: _Items, dice: int) -> _Waiting:
        return self._after(state, seen, dice)

    def _computed(self, state: _Waiting, seen: _Items, dice: int) -> _Waiting:
        (inner, waiting), (items, complete) = state, seen or ((), 0)
        ready = bisect_left(waiting, complete)
        for index, equal in groupby(waiting[:ready]):
            inner = self._inner.step(inner, self._items[index], len(list(equal)))
        return inner, tuple(sorted(waiting[ready:] + items * dice))

    def answer(self, state: _Waiting) -> Answer:
        return self._inner.answer(self.step(state, ((), len(self._items)), 0)[0])


class Counting(_OnItems[tuple[Values, ...]]):
    """The reducer for a `PerFace` question."""

    tells_faces_apart = counts_absence = True

    def __init__(self, question: PerFace, faces: Sequence[Value]) -> None:
        self._table, shown = question.table, set(map(canonical, faces))
        rows = [items for by_count in self._table.values() for items in by_count]
        super().__init__(question.question, [item for items in rows for item in items])
        for face, by_count in self._table.items():
            self.start = self.start if face in shown else self._add(self.start, by_count[0], 1)

    def sees(self, face: Value) -> tuple[Values, ...]:
        return self._table.get(canonical(particular(face)), ())

    def step(self, state: Hashable, seen: tuple[Values, ...], dice: int) -> Hashable:
        return self._add(state, seen[dice], 1) if seen else state


_ON_FACES = (questions.MATCHES, questions.SETS, questions.MODE, questions.STRAIGHT)


def _has_plain_items(question: Through) -> bool:
    return all(type(item) in CANONICAL for items in question.table.values() for item in items)


def reducer(question: Question, faces: Sequence[Value], kinds: set[type]) -> Reducer[Any, Any]:
    """Returns the reducer for any question, given the faces in the order in which they
    will come.
    """
    if isinstance(question, PerFace):
        return Counting(question, faces)
    if not isinstance(question, Through) or score_of(question, kinds):
        return plain_reducer(question, faces, kinds)
    if question.question in _ON_FACES and _has_plain_items(question):
        return Grouping(question, faces)
    return Mapping(question)
