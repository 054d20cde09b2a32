"""`Bag`, which is a deck or a hand of known cards, held as the number of copies of each card.

The counts of `deck{"land": 24, "spell": 36}` have just two entries. A game takes a card out of a
pile at almost every move, so that is kept cheap. The entries are in no particular order, and
the hash of a bag is the sum of a number for each card, which `plus` and `without` can update.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from math import comb
from operator import mul
from typing import cast, final

from oddsmith.limits import check_length, reserve, tick
from oddsmith.maths.odds import Odds
from oddsmith.model.dice import too_few_cards
from oddsmith.model.hand import Hand, joined
from oddsmith.model.lazy_pools import count_of_hands
from oddsmith.model.operators import total
from oddsmith.model.values import KnownCards, Value, Values, canonical, in_order, refuse_stat_blocks

_are_whole = frozenset({int}).issuperset
_SURELY_FEW = 100
"""A bag of up to this many cards is not checked against the limits, since that takes time."""


@final
class Bag(KnownCards):
    """An immutable multiset of cards. `counts` has no zeros.

    A *deck* settles to the list of its cards. Any other bag is a hand of cards, and settles to its
    total. The class `Hand` is something else: it is a plain pool, with one entry for each face.
    """

    __slots__ = (
        "_hand",
        "_hash",
        "_singles",
        "_written",
        "counts",
        "is_deck",
        "of_lists",
        "size",
        "tracked",
    )

    def __init__(self, counts: dict[Value, int], of_lists: bool, is_deck: bool = False) -> None:
        self.counts, self.size, self.is_deck = counts, sum(counts.values()), is_deck
        self.of_lists = of_lists
        """Whether the cards come from a deck that has lists for cards. A list is then added to
        the hand's total, position by position, and is not shuffled into the hand."""
        self.tracked: Hand | None = None
        """The same cards with their origins, if they have any, as in the story of a roll."""
        self._written: Values | None = None
        self._hand: Hand | None = None
        self._hash = sum([_share_of_the_hash(card) * copies for card, copies in counts.items()])
        self._singles: dict[Value, Bag] = {}
        """A cache of hands of one card, which is shared with the bags that are made from this."""

    def _changed(self, counts: dict[Value, int], size: int, hash_: int, is_deck: bool) -> Bag:
        """Returns a bag with other counts. The caller already knows its size and its hash."""
        bag = object.__new__(Bag)
        bag.counts, bag.size, bag._hash, bag.is_deck = counts, size, hash_, is_deck
        bag.of_lists, bag._singles = self.of_lists, self._singles
        bag.tracked = bag._written = bag._hand = None
        return bag

    @staticmethod
    def of(cards: Iterable[Value]) -> Bag:
        """Returns a bag of these cards that is not a deck."""
        counts = dict(Counter(cards))
        refuse_stat_blocks(tuple(counts))
        return Bag(counts, tuple in map(type, counts))

    @staticmethod
    def deck(cards: Values) -> Bag:
        """Returns a deck of these cards that remembers their order."""
        bag = Bag.of(cards)
        bag.is_deck, bag._written = True, cards
        return bag

    @staticmethod
    def of_hand(hand: Hand, of_lists: bool) -> Bag:
        bag = Bag(dict(Counter(hand.faces)), of_lists)
        bag._hand, bag.tracked = hand, hand if any(hand.origins) else None
        return bag

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return (
            type(other) is Bag
            and self.counts == other.counts
            and self.is_deck is other.is_deck
            and self.of_lists is other.of_lists
            and self._written == other._written
            and self.tracked == other.tracked
        )

    def __reduce__(self) -> tuple[object, ...]:
        """Leaves the hash out, since the hash of a text differs from one process to the next."""
        if self._written is not None:
            return Bag.deck, (self._written,)
        return Bag, (self.counts, self.of_lists, self.is_deck)

    def __sizeof__(self) -> int:
        return self.counts.__sizeof__() + 128

    @property
    def ascending(self) -> dict[Value, int]:
        """The counts, with the cards in ascending order."""
        return {card: self.counts[card] for card in in_order(self.counts)}

    @property
    def hand(self) -> Hand:
        """The cards as a pool, one by one."""
        if self._hand is None:
            faces: list[Value] = []
            for card in in_order(self.counts):
                faces += [card] * self.counts[card]
            self._hand = Hand(tuple(faces), (None,) * self.size)
        return self._hand

    @property
    def listed(self) -> Values:
        return self.hand.faces if self._written is None else self._written

    def settled(self) -> Value:
        if self.is_deck:
            return self.listed
        counts = self.counts
        if self.size == 1:
            return next(iter(counts))
        if _are_whole(map(type, counts)):
            return sum(map(mul, cast("Iterable[int]", counts), counts.values()))
        return total(self.hand.faces)

    def plus(self, other: Bag) -> Bag:
        """Returns the two bags shuffled together. The result is a deck if either of them is."""
        size, is_deck = self.size + other.size, self.is_deck or other.is_deck
        if size > _SURELY_FEW:
            check_length(size, "cards")
        if self.tracked or other.tracked:
            both = Bag.of_hand(joined([self.hand, other.hand]), self.of_lists or other.of_lists)
            both.is_deck = is_deck
            return both
        counts = self.counts.copy()
        for card, copies in other.counts.items():
            counts[card] = counts.get(card, 0) + copies
        model = other if other.of_lists else self
        return model._changed(counts, size, self._hash + other._hash, is_deck)

    def without(self, other: Bag) -> Bag:
        """Returns the hand that is left if the other cards are taken out.

        A card that is not there takes out an equal one, as `true` takes out a 1, or else nothing.
        """
        counts, missing = self.counts.copy(), list[tuple[Value, int]]()
        for card, copies in other.counts.items():
            if (left := counts.get(card, 0) - copies) > 0:
                counts[card] = left
            else:
                counts.pop(card, None)
                if left:
                    missing.append((card, -left))
        if not missing:
            return self._changed(counts, self.size - other.size, self._hash - other._hash, False)
        for card, copies in missing:
            _remove_equal_cards(counts, canonical(card), copies)
        return Bag(counts, self.of_lists)

    def draws(self, count: int) -> Odds[Bag]:
        """Returns the odds of every hand that `draw(count, self)` can give.

        Two cards from `deck{"a": 2, "b": 1}` are two "a"s in 1 way, and one of each in 2 ways.
        """
        if count > self.size:
            raise too_few_cards(count, self.size)
        if count == 1:
            return Odds({self._single(card): n for card, n in self.counts.items()}, self.size)
        reserve(count_of_hands(len(self.counts), count), 0, 200)
        hands = {} if count else {self._changed({}, 0, 0, False): 1}
        unfinished: list[tuple[dict[Value, int], int, int, int]] = [({}, count, 0, 1)]
        cards_after = self.size
        for card, copies in self.counts.items():
            share, cards_after, longer = _share_of_the_hash(card), cards_after - copies, []
            for counts, missing, hash_, ways in unfinished:
                tick()
                if missing <= cards_after:
                    longer.append((counts, missing, hash_, ways))
                for n in range(max(1, missing - cards_after), min(copies, missing) + 1):
                    more, more_ways = {**counts, card: n}, ways * comb(copies, n)
                    if n == missing:
                        hands[self._changed(more, count, hash_ + n * share, False)] = more_ways
                    else:
                        longer.append((more, missing - n, hash_ + n * share, more_ways))
            unfinished = longer
        return Odds(hands, comb(self.size, count))

    def _single(self, card: Value) -> Bag:
        hand = self._singles.get(card)
        if hand is None or hand.of_lists is not self.of_lists:
            hand = self._singles[card] = self._changed(
                {card: 1}, 1, _share_of_the_hash(card), False
            )
        return hand


def _share_of_the_hash(card: Value) -> int:
    # A small number is its own hash, so sums of plain hashes would make 1 + 3 collide with 2 + 2.
    return hash((card,)) ** 2 % 1_000_000_000_039


def _remove_equal_cards(counts: dict[Value, int], plain: Value, copies: int) -> None:
    for card in in_order([card for card in counts if canonical(card) == plain]):
        taken = min(counts[card], copies)
        counts[card], copies = counts[card] - taken, copies - taken
        if not counts[card]:
            del counts[card]
