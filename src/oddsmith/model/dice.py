"""One die: its faces and their weights."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Protocol

from oddsmith.errors import EvaluationError
from oddsmith.limits import check_length, reserve
from oddsmith.maths.odds import Odds
from oddsmith.maths.sums import common_denominator
from oddsmith.maths.tail import Number, Tail, weighted_sum
from oddsmith.model.checks import as_list, listed, whole
from oddsmith.model.conditions import Among, Condition, equal_to, inside
from oddsmith.model.value_text import described, quoted
from oddsmith.model.values import SortKey, Value, Values, in_order, order

_MOST_SLOTS = 1_000


class Origin(Hashable, Protocol):
    """What a landed die was rolled from, and would be rolled from again."""

    @property
    def die(self) -> Die: ...

    @property
    def kind(self) -> Origin | None:
        """The same for like dice, even where each has a story of its own. A card has none."""


class Die:
    """Faces in ascending order. A fair die has no `weights`, and may be too large to list."""

    def __init__(self, faces: Sequence[Value], weights: tuple[int, ...] | None, total: int) -> None:
        self.faces = faces
        self.weights = weights
        self.total = total
        self._key = faces, weights, total
        self._hash = hash(self._key)

    @staticmethod
    def of(odds: Odds[Value]) -> Die:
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
        """The faces of a fair die with the same odds, if there is a small one."""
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
        return Tail in self.kinds or (self.weights is not None and sum(self.weights) != self.total)

    @cached_property
    def precedence(self) -> SortKey:
        """Among equal faces, the die for which this is higher stays, and is rerolled first."""
        weights = self.odds.weights.items()
        mean = Fraction(weighted_sum([(_worth(face), w) for face, w in weights]), self.total)
        return mean, *[(order(face), Fraction(w, self.total)) for face, w in reversed(weights)]

    def always(self, test: Condition) -> bool:
        if isinstance(self.faces, range):
            return inside(Among(self.faces), test)
        return not self.open_ended and all(map(test.passes, self.faces))

    def highest_face(self) -> Condition:
        if self.open_ended:
            hint = "Say on what it explodes, as in `explode >=6`."
            raise EvaluationError("this die has no highest face for `!` to explode on", hint=hint)
        return equal_to(self.faces[-1])


def _worth(face: Value) -> Number:
    if isinstance(face, Tail):
        return face.known_mean or face.low or 0
    return face if isinstance(face, int | Fraction) else 0


def rollable(origin: Origin | None) -> Origin:
    if origin is None or origin.kind is None:
        raise EvaluationError("cards and the items of a list cannot be rolled again")
    return origin.kind


def never_stops(action: str) -> EvaluationError:
    hint = "Leave a face out of the test" + (", or add `depth N`." if action != "reroll" else ".")
    return EvaluationError(f"every face passes the test, so this {action} never stops", hint=hint)


def too_few_cards(count: int, cards: int) -> EvaluationError:
    return EvaluationError(f"this draws {quoted(count)} from only {cards} cards")


def sided_die(sides: Value) -> Die:
    if isinstance(sides, tuple):
        return own_die([(face, 1) for face in sides])
    count = whole(sides, "the number of sides", 1)
    return Die(range(1, count + 1), None, count)


def own_die(faces: Sequence[tuple[Value, Value]]) -> Die:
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
    if not isinstance(weight := listed(weight), int | Fraction) or weight < 0:
        raise EvaluationError(f"a weight must be 0 or more, but it is {described(weight)}")
    return weight


def deck(cards: Iterable[tuple[Value, Value]]) -> Values:
    pile: list[Value] = []
    for card, copies in cards:
        count = whole(copies, "the number of copies", 0)
        check_length(len(pile) + count, "cards")
        pile += [card] * count
    return as_list(pile)
