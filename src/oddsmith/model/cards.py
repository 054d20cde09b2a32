"""The rules for cards: what counts as cards, when they settle, and what `+` and `without` do.

Dice turn into their total in a list, a record or the state of a loop, but cards stay cards. Known
cards are a `Bag`. A hand that is not known yet is a lazy pool that is wrapped in `LazyCards`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias, TypeGuard

from oddsmith.errors import EvaluationError
from oddsmith.limits import tick
from oddsmith.maths.odds import Odds
from oddsmith.model import pool_constructors
from oddsmith.model.bags import Bag
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import Batch, LazyCards, LazyPool, Pool, kinds_of, origins_of
from oddsmith.model.records import Record
from oddsmith.model.value_text import described
from oddsmith.model.values import NUMBERS, RecipeField, StatBlock, Value

Cards: TypeAlias = Bag | LazyCards
_FLAT = NUMBERS | {str}


def are_cards(value: object) -> TypeGuard[Cards]:
    return type(value) is Bag or type(value) is LazyCards


def is_a_deck(value: object) -> bool:
    return type(value) is Bag and value.is_deck


def as_cards(pool: Pool, of_lists: bool) -> Cards:
    return Bag.of_hand(pool, of_lists) if isinstance(pool, Hand) else LazyCards(pool, of_lists)


def wrapped(pools: Pool | Odds[Pool], of_lists: bool) -> Cards | Odds[Cards]:
    """Does the same as `as_cards`, but also accepts the odds of several pools."""
    if isinstance(pools, Odds):
        return pools.then(lambda pool: as_cards(pool, of_lists))
    return as_cards(pools, of_lists)


def as_pool(value: Value | Pool) -> Pool:
    """Returns dice as they are, and cards or a list as a plain pool. Anything else is an error."""
    if type(value) is Hand:
        return value
    if isinstance(value, LazyPool):
        return value.pool if type(value) is LazyCards else value
    if type(value) is Bag:
        return value.hand
    if isinstance(value, tuple):
        return Hand.showing(value)
    hint = "Arithmetic turns dice into a number; `1 of (...)` makes a die of any mechanic."
    raise EvaluationError(f"this needs dice or a list, but got {described(value)}", hint=hint)


def rewrapping(
    pool: LazyPool, change: Callable[[LazyPool], Pool | Odds[Pool]]
) -> Pool | Bag | Odds[Pool | Bag]:
    """Returns `change(pool)`. Cards are unwrapped for that call, and wrapped again afterwards."""
    if type(pool) is not LazyCards:
        return change(pool)
    return wrapped(change(pool.pool), pool.of_lists)


def landed(
    pool: LazyPool, land: Callable[[LazyPool], Pool | Odds[Pool]]
) -> Pool | Bag | Odds[Pool | Bag]:
    """Returns the odds of each hand of the pool. `land` finds them, except for a plain draw."""
    if type(pool) is LazyCards and type(draw := pool.pool) is Batch and draw.drawn:
        return Bag(draw.die.odds.weights, pool.of_lists).draws(draw.count)
    return rewrapping(pool, land)


def has_lists(value: Value | Pool) -> bool:
    """Whether some cards, or a pool or a list that is to become cards, have lists for cards."""
    if are_cards(value):
        return value.of_lists
    return tuple in (map(type, value) if isinstance(value, tuple) else kinds_of(as_pool(value)))


# Settling


def holds_cards(value: object) -> bool:
    """Whether the value is known cards, or has some in it at any depth."""
    if type(value) is StatBlock:
        value = value.fields
    if isinstance(value, tuple) or type(value) is Record:
        items = value if isinstance(value, tuple) else value.values()
        return not _FLAT.issuperset(map(type, items)) and any(map(holds_cards, items))
    return type(value) is Bag


def settled_inside(value: Value) -> Value:
    """Settles all cards inside a list or a record. Any other value is returned as it is."""

    def settled(item: Value) -> Value:
        return item.settled() if type(item) is Bag else settled_inside(item)

    if type(value) is Bag or not holds_cards(value):
        return value
    tick()
    if isinstance(value, tuple):
        return tuple(map(settled, value))
    if type(value) is Record:
        return Record([(name, settled(value[name])) for name in value])
    assert type(value) is StatBlock
    fields = value.fields.items()
    return StatBlock(
        Record({k: f if isinstance(f, RecipeField) else settled(f) for k, f in fields})
    )


# Adding and removing cards


def shuffle_together(a: Value | Pool, b: Value | Pool) -> bool:
    """Whether `a + b` gives cards. Otherwise it joins dice, or adds settled values."""
    return _takes_in(a, b) or _takes_in(b, a)


def _takes_in(cards: Value | Pool, other: Value | Pool) -> bool:
    if not are_cards(cards):
        return False
    if isinstance(other, tuple):
        return is_a_deck(cards) or not cards.of_lists or not other
    if isinstance(other, (Hand, LazyPool)) and not are_cards(other):
        return not _has_dice(other)
    return are_cards(other)


def _has_dice(pool: Pool) -> bool:
    return any(origin and origin.kind for origin in origins_of(pool))


def shuffled(a: Value | Pool, b: Value | Pool) -> Cards:
    """Returns the cards of both. If one of them is a deck, the other may not be lazy."""
    if isinstance(a, LazyPool) or isinstance(b, LazyPool):
        both = pool_constructors.join([as_pool(a), as_pool(b)])
        return as_cards(both, has_lists(a) or has_lists(b))
    return _as_a_bag(a).plus(_as_a_bag(b))


def _as_a_bag(value: Value | Hand) -> Bag:
    if type(value) is Bag:
        return value
    if isinstance(value, tuple):
        return Bag.of(value)
    assert isinstance(value, Hand)
    if not isinstance(bag := value.as_cards, Bag):
        # The bag gets a hand of its own, so that the two do not keep each other alive.
        bag = value.as_cards = Bag.of_hand(Hand(value.faces, value.origins), has_lists(value))
    return bag


def without(pool: Pool | Bag, removed: Pool | Bag) -> Pool | Bag:
    """Returns the pool without the removed faces.

    The result is cards if `pool` is, or if `removed` is and `pool` has no dice.
    """
    if Bag in (type(pool), type(removed)) and not isinstance(removed, LazyPool):
        if not isinstance(pool, LazyPool) and not (bag := _as_a_bag(pool)).tracked:
            return bag.without(_as_a_bag(removed))
    left = pool_constructors.without(as_pool(pool), as_pool(removed))
    if are_cards(pool) or (are_cards(removed) and not _has_dice(as_pool(pool))):
        return as_cards(left, has_lists(pool))
    return left
