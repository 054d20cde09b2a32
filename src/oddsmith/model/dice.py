"""`Die`, which has faces and their weights, and the functions that build dice."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Protocol

from oddsmith.errors import EvaluationError
from oddsmith.limits import reserve
from oddsmith.maths.odds import Odds
from oddsmith.maths.sums import common_denominator
from oddsmith.maths.tail import Number, Tail, weighted_sum
from oddsmith.model.checks import as_list, particular, whole
from oddsmith.model.conditions import Among, Condition, equal_to, inside
from oddsmith.model.value_text import described, quoted
from oddsmith.model.values import SortKey, Value, in_order, order

_MOST_SLOTS = 1_000
"""The largest total weight for which `Die.slots` is built. It makes rolls quicker, but takes
memory.
"""


class Origin(Hashable, Protocol):
    """The die that a landed face came from, and that a reroll or an explosion would roll again."""

    @property
    def die(self) -> Die: ...

    @property
    def kind(self) -> Origin | None:
        """An origin that is equal for all dice of one type, or None if it cannot be rerolled.

        In a story, each die has an origin of its own, which records what happened to it.
        """


class Die:
    """A die, with its faces in ascending order.

    A fair die has None for `weights`. Its `faces` can then be a `range` that is too large to list.
    """

    def __init__(self, faces: Sequence[Value], weights: tuple[int, ...] | None, total: int) -> None:
        self.faces = faces
        self.weights = weights
        self.total = total
        self._key = faces, weights, total
        self._hash = hash(self._key)

    @staticmethod
    def of(odds: Odds[Value]) -> Die:
        """Returns the die with these odds, in a normal form, so that equal odds give equal dice."""
        odds = odds.with_one_tail().reduced()
        faces = in_order(odds.weights)
        if len(faces) != odds.total:
            return Die(tuple(faces), tuple([odds.weights[face] for face in faces]), odds.total)
        if type(low := faces[0]) is int and faces == list(run := range(low, low + len(faces))):
            return Die(run, None, odds.total)
        return Die(tuple(faces), None, odds.total)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return type(other) is Die and self._key == other._key

    @property
    def die(self) -> Die:
        return self

    @property
    def kind(self) -> Die:
        return self

    @cached_property
    def running_weights(self) -> list[int]:
        return list(accumulate(self.weights or ()))

    @cached_property
    def slots(self) -> Sequence[Value] | None:
        """The faces of a fair die with the same odds, or None if that would be too large.

        A die with the weights `{1: 2, 6: 1}` has the slots `[1, 1, 6]`.
        """
        if self.weights is None:
            return None if Tail in self.kinds else self.faces
        if self.open_ended or self.total > _MOST_SLOTS:
            return None
        return [face for face, weight in self.odds.weights.items() for _ in range(weight)]

    @cached_property
    def odds(self) -> Odds[Value]:
        if self.weights is not None:
            return Odds(dict(zip(self.faces, self.weights, strict=True)), self.total)
        reserve(self.total, 0)
        return Odds(dict.fromkeys(self.faces, 1), self.total)

    @cached_property
    def kinds(self) -> set[type]:
        return {int} if isinstance(self.faces, range) else set(map(type, self.faces))

    @cached_property
    def open_ended(self) -> bool:
        """Whether some of the die's probability is in a tail, or is unresolved."""
        return Tail in self.kinds or (self.weights is not None and sum(self.weights) != self.total)

    @cached_property
    def precedence(self) -> SortKey:
        """The key that breaks ties between equal faces of different dice, which is mainly the mean.

        The die with the higher key is the one that is kept, and the one that is rerolled first.
        """
        weights = self.odds.weights.items()
        mean = Fraction(weighted_sum([(_worth(face), w) for face, w in weights]), self.total)
        return mean, *[(order(face), Fraction(w, self.total)) for face, w in reversed(weights)]

    def always(self, test: Condition) -> bool:
        """Whether every face is certain to pass the test."""
        if isinstance(self.faces, range):
            return inside(Among(self.faces), test)
        return not self.open_ended and all(map(test.passes, self.faces))

    def highest_face(self) -> Condition:
        """Returns the test on which the shorthand `!` explodes this die."""
        if self.open_ended:
            hint = "Say which faces explode, as in `explode >=6`."
            raise EvaluationError("this die has no highest face for `!` to explode on", hint=hint)
        return equal_to(self.faces[-1])


def _worth(face: Value) -> Number:
    if isinstance(face, Tail):
        return face.known_mean or face.low or 0
    return face if isinstance(face, int | Fraction) else 0


def rollable(origin: Origin | None) -> Origin:
    """Returns the kind of die to roll again, or raises an error if the face was not from a die."""
    if origin is None or origin.kind is None:
        raise EvaluationError("cards and the items of a list cannot be rolled again")
    return origin.kind


def never_stops(action: str) -> EvaluationError:
    hint = "Leave a face out of the test" + (", or add `depth N`." if action != "reroll" else ".")
    return EvaluationError(f"every face passes the test, so this {action} never stops", hint=hint)


def too_few_cards(count: int, cards: int) -> EvaluationError:
    return EvaluationError(f"this draws {quoted(count)} from only {cards} cards")


def sided_die(sides: Value) -> Die:
    """Returns the die `d(sides)`, where `sides` is a number of sides or a list of faces."""
    if isinstance(sides, tuple):
        return own_die([(face, 1) for face in sides])
    count = whole(sides, "the number of sides", 1)
    return Die(range(1, count + 1), None, count)


def own_die(faces: Sequence[tuple[Value, Value]]) -> Die:
    """Returns the die `d{...}` from pairs of a face and its weight, which may be a fraction."""
    as_list([face for face, _ in faces])
    shares = [(face, _weight(weight)) for face, weight in faces]
    scale = common_denominator(weight for _, weight in shares)
    weights: dict[Value, int] = {}
    for face, weight in shares:
        if weight:
            weights[face] = weights.get(face, 0) + int(weight * scale)
    if not weights:
        raise EvaluationError("a die needs at least one face with a weight above 0")
    return Die.of(Odds(weights, sum(weights.values())))


def _weight(weight: Value) -> Number:
    if not isinstance(weight := particular(weight), int | Fraction) or weight < 0:
        raise EvaluationError(f"a weight must be 0 or more, but it is {described(weight)}")
    return weight
