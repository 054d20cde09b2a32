"""The operations on cards, to which the front end lowers a program that has a deck or a draw.

Such a program may have cards in any list or record. As a precaution, the front end puts `STORE`
wherever a value goes into a list, `RETRIEVED` wherever one comes out, and `SETTLE_INSIDE` wherever
a settled value is needed. `[hand, 0][0] > 3` becomes:

    SETTLE_INSIDE(SETTLE(RETRIEVED(INDEX(LIST(STORE(hand), 0), 0)))) > 3

`rewrites/cards.py` then takes out whatever the program turns out not to need.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias, cast

from oddsmith.core.backend import Pools
from oddsmith.core.ir import Effect, Gives, Operation, Refusal, Result
from oddsmith.core.operations import ITEMS, settle
from oddsmith.core.recipes import LENGTH
from oddsmith.errors import EvaluationError, Fix
from oddsmith.limits import check_length
from oddsmith.maths.odds import Odds, each_case, pairwise, then
from oddsmith.model import cards, operators
from oddsmith.model.bags import Bag
from oddsmith.model.cards import are_cards, as_pool, is_a_deck
from oddsmith.model.checks import as_list, particular, whole
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import POOLS, LazyCards, LazyPool, Pool
from oddsmith.model.questions import Outcome
from oddsmith.model.values import Value, Values, stat_block_in
from oddsmith.source import Span

_Term: TypeAlias = "Value | Pool"
_COUNT = "the number of cards"


def _draw(pools: Pools, count: Value, source: Pool | Bag) -> Result:
    hand = pools.draw(whole(count, _COUNT, 0), source)
    return cards.wrapped(hand, cards.has_lists(source))


def _draw_now(pools: Pools, count: Value, source: Pool | Bag, most: int) -> Result:
    if type(source) is Bag and (hands := pools.hands(whole(count, _COUNT, 0), source, most)):
        return hands
    return _draw(pools, count, source)


def _deck(refusal: Refusal | None, *parts: Value) -> Value:
    """Builds a `deck{...}`. `parts` alternates lists of cards and their numbers of copies.

    `refusal` is given if just one card is written, as `deck{[1, 2]}` could mean one card or two.
    """
    pile: list[Value] = []
    for listed, copies in zip(cast("Sequence[Values]", parts[::2]), parts[1::2], strict=True):
        if refusal and isinstance(listed[0], tuple):
            raise refusal()
        count = whole(copies, "the number of copies", 0) if listed else 0
        check_length(len(pile) + count * len(listed), "cards")
        pile += [card for card in listed for _ in range(count)]
    # Records with recipes cannot be sorted or drawn, so a deck of them is only a list.
    return as_list(pile) if stat_block_in(tuple(pile)) else Bag.deck(as_list(pile))


def _as_a_deck(value: _Term) -> Pool | Bag:
    """Returns what a `draw` takes its cards from: a bag if they are known, and else a lazy pool."""
    if type(value) is Bag:
        return value
    return Bag.of(value) if isinstance(value, tuple) else _pool_or_cards(value)


def _pool_or_cards(value: _Term) -> Pool | Bag:
    return value if type(value) is Bag or type(value) is LazyCards else as_pool(value)


def _to_remove(value: _Term) -> Pool | Bag:
    """Returns the second argument of `without`, which may also be one single value."""
    if type(value) is Bag:
        return value
    if isinstance(value, (tuple, Hand, LazyPool)):
        return _pool_or_cards(value)
    return Hand.showing([particular(value)])


def _landed(pools: Pools, pool: LazyPool) -> Pool | Bag | Odds[Pool | Bag]:
    def land(lazy: LazyPool) -> Hand | Odds[Hand]:
        return then(pools.faces(lazy), lambda faces: Hand(faces, (None,) * len(faces)))

    return cards.landed(pool, land)


def _store(pools: Pools, value: _Term) -> Result:
    """Returns a value as a list holds it. Dice settle. Cards stay cards, but must be known."""
    if type(value) is LazyCards:
        return _landed(pools, value)
    return value if type(value) is Bag else settle(pools, value)


def _hold(pools: Pools, value: _Term) -> Result:
    return value if are_cards(value) else settle(pools, value)


def _settle_for_index(pools: Pools, value: _Term, whole: Span, target: Span) -> Result:
    """Settles the target of an index, and refuses a hand of several texts, which has no order."""

    def checked(settled: Value) -> Value:
        if type(settled) is tuple:
            raise EvaluationError.ambiguous(
                "a hand has no order, so this would go by the alphabet and not from the top",
                whole,
                Fix("For one of its cards at random", whole, f"draw(1, {target.text})"),
                Fix("For the alphabetical order", target, f"sorted({target.text})"),
            )
        return settled

    if not are_cards(value) or is_a_deck(value) or value.of_lists:
        return settle(pools, value)
    total = pools.total(as_pool(value))
    return total.then(checked) if isinstance(total, Odds) else checked(total)


def _add_or_shuffle(pools: Pools, signs: Sequence[str], *terms: _Term) -> Result:
    """Works through a chain of `+` and `-` whose terms may be cards, from left to right."""
    result: _Term | Odds[_Term] = terms[0]
    for sign, term in zip(signs[1:], terms[1:], strict=True):
        result = pairwise(result, term, partial(_plus if sign == "+" else _minus, pools))
    return result


def _plus(pools: Pools, a: _Term, b: _Term) -> _Term | Odds[_Term]:
    if type(a) is Bag and type(b) is Bag:
        return a.plus(b)
    if not cards.shuffle_together(a, b):
        if _is_a_pool(a) and _is_a_pool(b):
            return pools.join([as_pool(a), as_pool(b)])
        return _arithmetic(pools, operators.add, a, b)
    if not is_a_deck(a) and not is_a_deck(b):
        return cards.shuffled(a, b)
    # A deck is never lazy.
    known = [_landed(pools, term) if isinstance(term, LazyPool) else term for term in (a, b)]
    return each_case(known, lambda pair: cards.shuffled(*cast("tuple[_Term, ...]", pair)))


def _minus(pools: Pools, a: _Term, b: _Term) -> _Term | Odds[_Term]:
    if is_a_deck(a) or is_a_deck(b):
        hint = "To take cards out of a deck, write `without(deck, cards)`."
        raise EvaluationError("`-` does not work on a deck", hint=hint)
    return _arithmetic(pools, operators.subtract, a, b)


def _arithmetic(pools: Pools, operator: operators.Binary, a: _Term, b: _Term) -> Outcome:
    values = cast("list[Outcome]", [settle(pools, a), settle(pools, b)])
    return each_case(values, lambda pair: operator(*cast("Values", pair)))


def _is_a_pool(term: _Term) -> bool:
    return isinstance(term, POOLS) or (type(term) is Bag and not term.is_deck)


DECK = Operation("deck", _deck, Gives.EITHER)
DRAW = Operation("draw", _draw, Gives.EITHER, Effect.ROLLS, on_pools=True, told=True)
DRAW_NOW = replace(DRAW, function=_draw_now)
"""A `DRAW` that lists its hands, if there are at most as many as its third operand says."""
WITHOUT = Operation("without", cards.without, Gives.EITHER, passes_dice_on=True)
AS_A_DECK = Operation("as a deck", _as_a_deck, Gives.EITHER)
POOL_OR_CARDS = Operation("pool or cards", _pool_or_cards, Gives.EITHER, passes_dice_on=True)
TO_REMOVE = Operation("to remove", _to_remove, Gives.EITHER, passes_dice_on=True)

ADD_OR_SHUFFLE = Operation("add or shuffle", _add_or_shuffle, Gives.EITHER, on_pools=True)
"""A `Sum` whose terms may be cards. The first operand is the sign of each term."""
PLUS = Operation("plus", _plus, Gives.EITHER, on_pools=True)
"""A quicker `ADD_OR_SHUFFLE` for one `+`."""

STORE = Operation("store", _store, on_pools=True)
HOLD = Operation("hold", _hold, Gives.EITHER, on_pools=True)
"""A `STORE` for a value that goes straight into a variable, where cards can stay lazy."""
RETRIEVED = Operation("retrieved", lambda value: value, Gives.EITHER)
"""Changes nothing, but tells the analysis that an item of a list may be cards, and need settling.
"""
SETTLE_FOR_INDEX = Operation("in order", _settle_for_index, on_pools=True)
"""Settles what is about to be indexed. Its other operands are the spans for its error."""

SETTLE_INSIDE = Operation("settle inside", cards.settled_inside)
SETTLE_ITEMS = replace(SETTLE_INSIDE, gives=Gives.EITHER, passes_dice_on=True)
"""A `SETTLE_INSIDE` whose operand may also be a pool, which it leaves alone."""

ITEMS_WITH_CARDS, LENGTH_WITH_CARDS = replace(ITEMS), replace(LENGTH)
"""The forms of `ITEMS` and `LENGTH` for a list that may hold cards.

A `Bag` has no place in the order of values, so no rewrite may make a pool of such a list.
"""
