"""Encodes the dice of a `reroll any` as integers, so that a game can explore them quickly.

A *tray* belongs to one set of dice, such as five d6s. A *part* is some of those dice with their
faces, such as the three that the player keeps, and is encoded as one integer. Each die has a code,
and a part is the sum of the codes of its dice. So throwing one more die is an addition.

A part of `n` dice is `n * ONE - counts`, where `ONE` is larger than any `counts`. The number
`counts` is written in a base larger than the number of dice. Its leading digits count the dice on
each face, lowest face first. Its other digits split those counts by type of die, with the highest
mean first. With this layout, sorting the parts that can be kept puts them in the order in which
they are offered.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, reduce
from operator import and_

from oddsmith.limits import check_bytes, check_length, tick
from oddsmith.maths.odds import Odds
from oddsmith.maths.precision import Undecided
from oddsmith.model.dice import Die, rollable
from oddsmith.model.hand import Hand
from oddsmith.model.value_text import written
from oddsmith.model.values import TRUTHS, Truth, Value, Values, canonical, order

_Die = tuple[Value, Die]


class Tray:
    """The encoding for every hand of some dice.

    `counts` says how many dice there are of each type. `odd` are faces in the hand that their own
    dice cannot roll, such as a compounded 9 on a d6.
    """

    def __init__(self, counts: frozenset[tuple[Die, int]], odd: frozenset[_Die]) -> None:
        self._key, self._odd = (counts, odd), odd
        self._counts = dict(sorted(counts, key=lambda pair: pair[0].precedence, reverse=True))
        self._base = (
            sum(self._counts.values()) + 1 | 1
        )  # odd, so that the low bits make a good hash

    @staticmethod
    def of(hand: Hand) -> Tray:
        return Tray(*Tray.contents(hand))

    @staticmethod
    def contents(hand: Hand) -> tuple[frozenset[tuple[Die, int]], frozenset[_Die]]:
        """Returns the arguments of the tray for this hand."""
        dice = _dice_of(hand)
        counts = Counter([die for _, die in dice])
        if any(die.open_ended for die in counts):
            raise Undecided
        odd = [(face, die) for face, die in dice if face not in die.odds.weights]
        return frozenset(counts.items()), frozenset(odd)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return type(other) is Tray and self._key == other._key

    @cached_property
    def _dice(self) -> list[_Die]:
        """Each pair of a face and a type of die, in the order of their digits from the lowest."""
        dice = [(face, die) for die in self._counts for face in die.odds.weights]
        dice += self._odd
        check_bytes(len(dice) ** 2 * self._base.bit_length() // 4)
        kinds = list(self._counts)
        return sorted(dice, key=lambda die: (order(die[0]), kinds.index(die[1])), reverse=True)

    @cached_property
    def _one(self) -> int:
        """The place value of the digit that counts all the dice."""
        faces = {canonical(face) for face, _ in self._dice}
        return int(self._base ** (len(self._dice) + len(faces)))

    @cached_property
    def _codes(self) -> dict[_Die, int]:
        dice, base = self._dice, self._base
        faces = dict.fromkeys([canonical(face) for face, _ in dice])
        digits = {face: base**index for index, face in enumerate(faces, len(dice))}
        return {
            die: self._one - digits[canonical(die[0])] - base**index
            for index, die in enumerate(dice)
        }

    def whole(self, hand: Hand) -> int:
        """Returns the part that has all the dice of the hand."""
        return sum(map(self._codes.__getitem__, _dice_of(hand)))

    def keeps(self, part: int, limit: int | None, stage: int | None) -> tuple[int, ...]:
        """Returns each part of `part` that can be kept, if at most `limit` dice may be rerolled.

        The first is the whole part. The choice can be made in two stages, to have fewer options at
        once. At `stage` 0 only the type of die with the most faces in all is picked up, at 1 the
        others, and at None all.
        """
        parts = [part]
        for kind in self._stages[stage]:
            for digit, code in self._digits[kind]:
                if count := -part // digit % self._base:
                    check_length(len(parts) * (count + 1), "options")
                    parts += [
                        p - less for less in range(code, code * count + 1, code) for p in parts
                    ]
                if count and limit is not None:
                    least = (sum(self._counts.values()) - limit - 1) * self._one
                    parts = [kept for kept in parts if kept > least]
        return tuple(sorted(parts, reverse=True))

    @cached_property
    def _stages(self) -> dict[int | None, list[Die]]:
        kinds = sorted(self._counts, key=lambda die: -self._counts[die] * len(die.faces))
        return {0: kinds[:1], 1: kinds[1:], None: kinds}

    def hand(self, part: int) -> Hand:
        """Decodes a part as a hand, with equal faces in the order that any other hand
        gives them.
        """
        dice = sorted(self.dice_in(part), key=self._held.__getitem__)
        return Hand(tuple([face for face, _ in dice]), tuple([die for _, die in dice]))

    @cached_property
    def _held(self) -> dict[_Die, int]:
        dice = sorted(self._dice, key=lambda die: (order(die[0]), hash(die[1])))
        return {die: index for index, die in enumerate(dice)}

    def dice_in(self, part: int) -> list[_Die]:
        """Decodes a part as pairs of a face and its die, in rising order."""
        tick()
        digits, dice = -part, []
        for die in self._dice:
            digits, count = divmod(digits, self._base)
            dice += [die] * count
        return dice[::-1]

    def is_whole(self, part: int) -> Truth:
        return TRUTHS[part > (sum(self._counts.values()) - 1) * self._one]

    def with_one_more(self, part: int) -> Odds[int]:
        """Returns the odds of each part after one more of the missing dice is thrown."""
        base = self._base
        for die, count in self._counts.items():
            if sum([-part // digit % base for digit, _ in self._digits[die]]) < count:
                return Odds({part + code: weight for code, weight in self._throws[die]}, die.total)
        raise AssertionError("the part is whole")

    def faces_thrown(self, parts: Sequence[int]) -> Values:
        """Returns the face that was thrown to reach each of the outcomes of `with_one_more`."""
        dice = [Counter(self.dice_in(part)) for part in parts]
        before = reduce(and_, dice)
        return tuple([face for own in dice for face, _ in own - before])

    @cached_property
    def _throws(self) -> dict[Die, list[tuple[int, int]]]:
        return {
            die: [(self._codes[face, die], weight) for face, weight in die.odds.weights.items()]
            for die in self._counts
        }

    @cached_property
    def _digits(self) -> dict[Die, list[tuple[int, int]]]:
        """For each type of die, the place value and the code of each of its faces."""
        digits: dict[Die, list[tuple[int, int]]] = {die: [] for die in self._counts}
        for index, (face, die) in enumerate(self._dice):
            digits[die].append((self._base**index, self._codes[face, die]))
        return digits

    def faces(self, part: int, among: int) -> Values:
        """Returns the faces of a part, for showing to the user.

        A face that the part `among` has on several types of die names its die, as in "3 on d8".
        """
        kinds = Counter([canonical(face) for face, _ in set(self.dice_in(among))])
        dice = self.dice_in(part)
        return tuple([f if kinds[canonical(f)] < 2 else _on_its_die(f, die) for f, die in dice])


def _dice_of(hand: Hand) -> list[_Die]:
    return [(face, rollable(origin).die) for face, origin in hand.dice]


def _on_its_die(face: Value, die: Die) -> str:
    if die.faces == range(1, die.total + 1):
        return f"{written(face)} on d{die.total}"
    faces = [written(f) if w == 1 else f"{written(f)}: {w}" for f, w in die.odds.weights.items()]
    return f"{written(face)} on d{{{', '.join(faces)}}}"


def faces_with_their_dice(hand: Hand) -> Values:
    """Returns a text such as "3 on d8" for each die of the hand."""
    dice = sorted(_dice_of(hand), key=lambda die: (die[1].precedence, order(die[0])))
    return tuple([_on_its_die(face, die) for face, die in dice])
