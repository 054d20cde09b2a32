"""`Hand`, which is a pool of dice that have landed, and the settings of the clauses that act on
one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple, TypeVar, cast, final

from oddsmith.limits import check_length, tick
from oddsmith.model.conditions import Condition
from oddsmith.model.dice import Origin
from oddsmith.model.values import (
    KnownCards,
    SortKey,
    Value,
    Values,
    canonicals,
    in_order,
    never_a_list,
    order,
    sorts_natively,
)

Landed = tuple[Value, Origin | None]
_Item = TypeVar("_Item")
_SMALL = 10
"""The origins of a hand up to this size go into its hash. That costs time, but avoids collisions.
"""


@never_a_list
class Ranks(NamedTuple):
    """A selection of dice by rank, such as `highest 3`.

    It is the `amount` dice at one `end`, or all the other dice if `keeps` is false.
    """

    end: str
    amount: int
    keeps: bool = True

    def window(self, size: int) -> tuple[int, int]:
        """Returns the slice of a sorted pool of this size that holds the dice at that end."""
        aside = size - self.amount if size > self.amount else 0
        start = aside if self.end == "highest" else 0 if self.end == "lowest" else (aside + 1) // 2
        return start, start + size - aside

    def kept(self, items: tuple[_Item, ...]) -> tuple[_Item, ...]:
        start, stop = self.window(len(items))
        return items[start:stop] if self.keeps else items[:start] + items[stop:]

    def size(self, size: int) -> int:
        """Returns how many dice are selected from a pool of this size."""
        return min(self.amount, size) if self.keeps else max(size - self.amount, 0)


@never_a_list
class Ends(NamedTuple):
    """A number of the lowest dice of a pool, and a number of its highest."""

    low: int = 0
    high: int = 0


class Rerolling(NamedTuple):
    """The settings of a `reroll`: which dice, at most how many, and whether it is
    `reroll while`.
    """

    choice: Condition | Ranks
    limit: int | None
    repeatedly: bool


class Exploding(NamedTuple):
    """The settings of an `explode` or a `compound`."""

    test: Condition | None
    """The faces that explode, or None for each die's highest face."""
    depth: int | None
    compounds: bool


@final
class Hand:
    """Dice that have landed: their faces in ascending order, and the origin of each.

    The origin is None for a card or for an item of a list, which cannot be rolled again.
    """

    __slots__ = ("_hash", "as_cards", "faces", "origins")

    def __init__(self, faces: Values, origins: tuple[Origin | None, ...]) -> None:
        self.faces = faces
        self.origins = origins
        self._hash: int | None = None
        self.as_cards: KnownCards | None = None
        """A cache for `cards.py`, since one list may serve as a deck thousands of times."""

    @staticmethod
    def showing(faces: Iterable[Value], origin: Origin | None = None) -> Hand:
        """Returns a hand with these faces, in any order, that all have one origin."""
        listed = tuple(in_order(faces))
        return Hand(listed, (origin,) * len(listed))

    @staticmethod
    def of(dice: Sequence[Landed]) -> Hand:
        """Returns a hand from pairs of a face and its origin, in any order."""
        check_length(len(dice), "dice")
        if sorts_natively([face for face, _ in dice]):
            ordered = sorted(dice, key=itemgetter(0))
        else:
            keys = {face: order(face) for face in {face for face, _ in dice}}
            ordered = sorted(dice, key=lambda die: keys[die[0]])
        tick()
        return Hand(tuple([face for face, _ in ordered]), tuple([origin for _, origin in ordered]))

    def __hash__(self) -> int:
        """Includes the origins only for a small hand of mixed dice.

        Such hands often have the same faces, and telling them apart with `==` is slow.
        """
        if self._hash is None:
            origins = self.origins
            is_mixed = 1 < len(origins) <= _SMALL and origins.count(origins[0]) < len(origins)
            self._hash = hash((self.faces, origins)) if is_mixed else hash(self.faces)
        return self._hash

    def __eq__(self, other: object) -> bool:
        return type(other) is Hand and self.faces == other.faces and self.origins == other.origins

    def __sizeof__(self) -> int:
        return 2 * self.faces.__sizeof__() + 64

    @property
    def size(self) -> int:
        return len(self.faces)

    @property
    def dice(self) -> list[Landed]:
        return list(zip(self.faces, self.origins, strict=True))

    def at(self, indexes: Sequence[int]) -> Hand:
        faces, origins = self.faces, self.origins
        return Hand(tuple([faces[i] for i in indexes]), tuple([origins[i] for i in indexes]))

    def passing(self, test: Condition) -> Hand:
        return self.at([i for i, face in enumerate(self.faces) if test.passes(face)])

    def unique(self) -> Hand:
        return self.picked(
            tuple(dict(zip(canonicals(self.faces), self.faces, strict=True)).values())
        )

    def without(self, cancelling: Hand) -> Hand:
        owed, left = Counter(canonicals(cancelling.faces)), []
        for face, plain in zip(self.faces, canonicals(self.faces), strict=True):
            if owed.get(plain):
                owed[plain] -= 1
            else:
                left.append(face)
        return self.picked(tuple(left))

    def beats(self, rival: Hand) -> int:
        """Pairs the two hands off from their highest faces down, and counts this hand's wins."""
        pairs = zip(reversed(self.faces), reversed(rival.faces), strict=False)
        return sum([order(mine) > order(theirs) for mine, theirs in pairs])

    def picked(self, faces: Values) -> Hand:
        """Returns the dice that show `faces`, which must be some of this hand's own."""
        origins, size = self.origins, len(faces)
        if size == len(origins):
            return self
        if origins.count(origins[0]) == len(origins):
            return Hand(faces, origins[:size])
        return self.at(self._indexes(faces))

    def apart_from(self, faces: Values) -> Hand:
        """Returns the dice that `picked` would leave behind."""
        taken = set(self._indexes(faces))
        return self.at([i for i in range(len(self.faces)) if i not in taken])

    def _indexes(self, faces: Values) -> list[int]:
        """Returns the indexes of dice that show `faces`. `Die.precedence` settles a tie."""
        if self._has_like_whole_dice():
            indexes, place = [], -1
            for number in sorted(cast("Sequence[int]", faces)):
                indexes.append(place := self.faces.index(number, place + 1))
            return indexes
        showing: dict[Value, list[int]] = {}
        for i, face in enumerate(canonicals(self.faces)):
            showing.setdefault(face, []).append(i)
        indexes = []
        for face, wanted in Counter(canonicals(faces)).items():
            tied = showing[face]
            if wanted < len(tied) and len({_kind(self.origins[i]) for i in tied}) > 1:
                tied.sort(key=lambda i: _precedence(self.origins[i]), reverse=True)
            indexes += tied[:wanted]
        return sorted(indexes)

    def _has_like_whole_dice(self) -> bool:
        kinds = [origin and origin.kind for origin in self.origins]
        return set(map(type, self.faces)) == {int} and kinds.count(kinds[0]) == len(kinds)


def _kind(origin: Origin | None) -> Origin | None:
    return origin.kind if origin else None


def _precedence(origin: Origin | None) -> SortKey:
    return origin.die.precedence if origin and origin.kind else ()


EMPTY = Hand((), ())


def joined(hands: Sequence[Hand]) -> Hand:
    return Hand.of([die for hand in hands for die in hand.dice])
