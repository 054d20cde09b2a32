"""Draws cards from a deck, or from what earlier draws have left of it.

In `let a = draw(5, pack); let b = draw(5, without(pack, a))`, enumerating every `a` would be far
too slow. Such draws are recognised as one *deal* to several hands, which a fold follows together.
"""

from __future__ import annotations

from collections import Counter

from oddsmith.maths.odds import Odds, then
from oddsmith.model.bags import Bag
from oddsmith.model.cards import as_pool
from oddsmith.model.dice import too_few_cards
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import (
    Batch,
    Dealt,
    LazyPool,
    Pool,
    Without,
    last_hand,
    leaves_of,
    terms_of,
)
from oddsmith.model.pool_constructors import drawn
from oddsmith.model.values import canonicals
from oddsmith.pools.costs import MAX_HANDS_TO_PASS_ON, have_few_hands
from oddsmith.pools.solvers import Asker


def draw(asker: Asker, count: int, source: Pool | Bag) -> Pool | Odds[Pool]:
    """Returns the pool for `draw(count, source)`, or its odds if the cards must be enumerated."""
    if isinstance(source, Bag):
        return drawn(count, source.ascending)
    cards = as_pool(source)
    if (
        count
        and isinstance(cards, Without)
        and not have_few_hands(leaves_of(cards), MAX_HANDS_TO_PASS_ON)
    ):
        if cards.fresh:
            return asker.scopes.with_rolled([cards], lambda held: draw(asker, count, held[0]))
        if dealt := _dealt(count, cards):
            return dealt
    return then(asker.faces(cards), lambda deck: drawn(count, Counter(deck)))


def _dealt(count: int, cards: LazyPool) -> Dealt | None:
    """Returns the next hand of a deal, if `cards` is a known deck less all the hands dealt so far.

    For any other cards it returns None.
    """
    deck: Pool = cards
    hands: list[Pool] = []
    while isinstance(deck, Without):
        hands += terms_of(deck.parts[1])
        deck = deck.parts[0]
    last = last_hand(cards)
    if not isinstance(deck, Hand) or not last or len(hands) != len(last.rolled):
        return None
    if last.rolled != set(hands) or last.batch.count > deck.size:
        return None
    die = last.batch.die
    if last.batch != drawn(last.batch.count, Counter(deck.faces)):
        return None
    if len(set(canonicals(tuple(die.faces)))) < len(die.faces):
        return None  # `without` may take a 1 for a true
    left = last.cards_left - last.batch.count
    if count > left:
        raise too_few_cards(count, left)
    return Dealt(cards, Batch(die, count, None, drawn=True))
