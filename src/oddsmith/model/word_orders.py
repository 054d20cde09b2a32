"""The order that a `match` on numbers gives to its words.

In `2d6 match >=10 as "hit", 7..9 as "partial", other as "miss"`, a miss is below a partial hit,
which is below a hit. A test may depend on a name or a roll, so the order is noted while the
program runs. Words that come from anywhere else have no order.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from itertools import groupby, pairwise

from oddsmith.errors import EvaluationError
from oddsmith.limits import tick
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Number, Tail
from oddsmith.model.conditions import Among, Beyond, Chooser, Condition
from oddsmith.model.values import Value

Words = tuple[str | None, ...]
"""For each rule of a `match`, its word, or None if it gives something else."""
WordOrder = tuple[str, ...]
"""Words from the lowest to the highest. A word that occurs twice cannot be ranked."""


class Sightings:
    """For each `match` that has been run, the lowest and highest number that gave each word."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[Chooser, Words], dict[str, tuple[Number, Number]]] = {}

    @contextmanager
    def recording(self) -> Iterator[None]:
        token = _SIGHTINGS.set(self)
        try:
            yield
        finally:
            _SIGHTINGS.reset(token)

    def add(self, chooser: Chooser, words: Words, word: str, number: Number) -> None:
        seen = self._numbers.setdefault((chooser, words), {})
        low, high = seen.get(word, (number, number))
        seen[word] = min(low, number), max(high, number)

    @property
    def orders(self) -> tuple[WordOrder, ...]:
        return tuple(dict.fromkeys([_order(*key, seen) for key, seen in self._numbers.items()]))


_SIGHTINGS: ContextVar[Sightings | None] = ContextVar("sightings", default=None)


def note_word(chooser: Chooser, words: Words, rule: int, value: Value) -> None:
    """Notes that a `match` has picked this rule for this value."""
    number = value
    if isinstance(value, Tail):
        number = value.low if value.low is not None else value.high or 0
    if (sightings := _SIGHTINGS.get()) and (word := words[rule]) is not None:
        if isinstance(number, int | Fraction):
            sightings.add(chooser, words, word, number * 1)


def _order(chooser: Chooser, words: Words, seen: dict[str, tuple[Number, Number]]) -> WordOrder:
    """Returns the order of one `match`'s words, given the numbers that were `seen` to give them.

    A word that never came up is placed by trying the numbers around the bounds of the tests.
    """
    points = [(number, word) for word, numbers in seen.items() for number in numbers]
    unseen: dict[str, list[tuple[Number, str]]] = {}
    for number in {bound + step for bound in _bounds(chooser.tests) for step in (-1, 0, 1)}:
        tick()
        with suppress(EvaluationError, Undecided):
            rule = chooser.choose(number)
            if rule is not None and (word := words[rule]) is not None and word not in seen:
                unseen.setdefault(word, []).append((number, word))
    for word in sorted(unseen):
        longer = _in_a_row(points + unseen[word])
        points += unseen[word] if len(set(longer)) == len(longer) else []
    return _in_a_row(points)


def _in_a_row(points: list[tuple[Number, str]]) -> WordOrder:
    """Returns the words in the order of their numbers, with each run of one word given once."""
    return tuple([word for word, _ in groupby([word for _, word in sorted(points)])])


def _bounds(tests: Iterable[Condition | None]) -> Iterator[Number]:
    for test in filter(None, tests):
        if isinstance(test, Beyond | Among):
            corners = [test.bound] if isinstance(test, Beyond) else test.corners
            yield from [corner for corner in corners if isinstance(corner, int | Fraction)]
        else:
            yield from _bounds([test.test])


def ranking(words: Collection[str], orders: Sequence[WordOrder]) -> WordOrder | None:
    """Returns the only order of the words that agrees with all the `orders`, or else None.

    The result also has the words that never came up, if those have a definite place.
    """
    related = [order for order in orders if not set(order).isdisjoint(words)]
    among_these = [tuple([word for word in order if word in words]) for order in related]
    for candidates in (related, among_these):
        steps = {pair for order in candidates for pair in pairwise(order) if pair[0] != pair[1]}
        sorter = TopologicalSorter[str](dict.fromkeys(words, ()))
        for lower, higher in steps:
            sorter.add(higher, lower)
        with suppress(CycleError):
            if steps.issuperset(pairwise(found := tuple(sorter.static_order()))):
                return found
    return None
