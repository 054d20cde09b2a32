"""`Bag`, which is a deck or a hand of known cards, held as the number of copies of each card.

`deck{"land": 24, "spell": 36}` has two entries, however many cards it has. So taking a card out,
or comparing two piles, takes time in proportion to the number of different cards.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from math import comb
from typing import final

from oddsmith.limits import check_length, reserve, tick
from oddsmith.maths.odds import Odds
from oddsmith.model.hand import Hand, joined
from oddsmith.model.lazy_pools import Batch
from oddsmith.model.values import KnownCards, Value, Values, canonical, in_order


@final
class Bag(KnownCards):
    """An immutable multiset of cards. `counts` has its cards in ascending order, and no zeros.

    A *deck* settles to the list of its cards. Any other bag is a *hand*, and settles to its total.
    """

    __slots__ = ("_hand", "_hash", "_written", "counts", "is_deck", "of_lists", "size", "tracked")

    def __init__(self, counts: dict[Value, int], of_lists: bool, is_deck: bool = False) -> None:
        self.counts, self.size, self.is_deck = counts, sum(counts.values()), is_deck
        self.of_lists = of_lists
        """Whether the cards come from a deck that has lists for cards. A list is then added to
        the hand's total, position by position, and is not shuffled into the hand."""
        self.tracked: Hand | None = None
        """In the story of a roll, the same cards with the history of each."""
        self._written: Values | None = None
        self._hand: Hand | None = None
        self._hash = hash(frozenset(counts.items()))

    @staticmethod
    def of(cards: Iterable[Value]) -> Bag:
        """Returns a hand of these cards, which may come in any order."""
        counts = Counter(cards)
        return Bag({card: counts[card] for card in in_order(counts)}, tuple in map(type, counts))

    @staticmethod
    def deck(cards: Values) -> Bag:
        """Returns a deck that serves as this list."""
        bag = Bag.of(cards)
        bag.is_deck, bag._written = True, cards
        return bag

    @staticmethod
    def of_hand(hand: Hand, of_lists: bool) -> Bag:
        counts: dict[Value, int] = {}
        for card in hand.faces:
            counts[card] = counts.get(card, 0) + 1
        bag = Bag(counts, of_lists)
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
        if self.is_deck:
            return Bag.deck, (self.listed,)
        return Bag, (self.counts, self.of_lists)

    def __sizeof__(self) -> int:
        return self.counts.__sizeof__() + 128

    @property
    def hand(self) -> Hand:
        """The cards as a pool, one by one."""
        if self._hand is None:
            faces: list[Value] = []
            for card, copies in self.counts.items():
                faces += [card] * copies
            self._hand = Hand(tuple(faces), (None,) * self.size)
        return self._hand

    @property
    def listed(self) -> Values:
        return self.hand.faces if self._written is None else self._written

    def plus(self, other: Bag) -> Bag:
        """Returns the two bags shuffled together. The result is a deck if either of them is."""
        check_length(self.size + other.size, "cards")
        of_lists, is_deck = self.of_lists or other.of_lists, self.is_deck or other.is_deck
        if self.tracked or other.tracked:
            both = Bag.of_hand(joined([self.hand, other.hand]), of_lists)
            both.is_deck = is_deck
            return both
        counts = self.counts.copy()
        for card, copies in other.counts.items():
            counts[card] = counts.get(card, 0) + copies
        if len(counts) > len(self.counts):
            counts = {card: counts[card] for card in in_order(counts)}
        return Bag(counts, of_lists, is_deck)

    def without(self, removed: Mapping[Value, int]) -> Bag:
        """Returns the hand that is left if so many copies of each card are taken out.

        A card that is not there takes out an equal one, as `true` takes out a 1, or else nothing.
        """
        counts = self.counts.copy()
        for card, copies in removed.items():
            if (left := counts.get(card, 0) - copies) > 0:
                counts[card] = left
                continue
            counts.pop(card, None)
            if left:
                _remove_equal_cards(counts, canonical(card), -left)
        return Bag(counts, self.of_lists)


def _remove_equal_cards(counts: dict[Value, int], plain: Value, copies: int) -> None:
    for card in [card for card in counts if canonical(card) == plain]:
        taken = min(counts[card], copies)
        counts[card], copies = counts[card] - taken, copies - taken
        if not counts[card]:
            del counts[card]


def hands_of_a_draw(draw: Batch, of_lists: bool) -> Odds[Bag]:
    """Returns the odds of every hand that a draw can give.

    Two cards from `deck{"a": 2, "b": 1}` are two "a"s in 1 way, and one of each in 2 ways.
    """
    deck, count = draw.die.odds, draw.count
    reserve(draw.hands, 0, 200)
    hands: dict[Bag, int] = {}
    unfinished: list[tuple[dict[Value, int], int, int]] = [({}, count, 1)]
    cards_after = deck.total
    for card, copies in deck.weights.items():
        cards_after, longer = cards_after - copies, []
        for counts, missing, ways in unfinished:
            tick()
            if missing <= cards_after:
                longer.append((counts, missing, ways))
            for taken in range(max(1, missing - cards_after), min(copies, missing) + 1):
                more, more_ways = {**counts, card: taken}, ways * comb(copies, taken)
                if taken == missing:
                    hands[Bag(more, of_lists)] = more_ways
                else:
                    longer.append((more, missing - taken, more_ways))
        unfinished = longer
    return Odds(hands, comb(deck.total, count))
