"""Enumerates only the highest and lowest dice of a pool, and leaves those between them unseen.

Some mechanics repeatedly take the top die off a pool. Once it is known how many dice show the top
face, the others are again independent dice, with fewer faces. So `10d6` with a top die of 5 can be
the hand `[?, ?, ?, ?, ?, ?, ?, ?, ?, 5]`, where each `?` is a placeholder for a d4.

Such a hand has the right size and the right ends, and stands for many full hands at once.
`rewrites/peels.py` finds the programs that look at nothing else.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeVar, cast

from oddsmith.accounts import note
from oddsmith.limits import check_length
from oddsmith.maths.odds import Mixer, Odds, as_odds, product_of, simplest, sure, then
from oddsmith.maths.tail import Number
from oddsmith.model.conditions import equal_to
from oddsmith.model.dice import Die
from oddsmith.model.hand import EMPTY, Ends, Hand
from oddsmith.model.lazy_pools import Batch, Pool, Unseen, has_placeholders, kinds_of, terms_of
from oddsmith.model.pool_constructors import join, one_hand
from oddsmith.model.questions import counting
from oddsmith.pools.hands import conditional
from oddsmith.pools.solvers import Asker

T = TypeVar("T")


def unpeeled(value: T) -> T | Pool:
    """Returns the pool with fresh dice in place of its placeholders. Each call rolls those anew."""
    if not isinstance(value, Hand) or not has_placeholders(value):
        return value
    low, middle, high = _in_three(value)
    return join([low, high, *_batches(middle)])


def peeled(asker: Asker, pool: Pool, ends: Ends) -> Pool | Odds[Pool]:
    """Returns the odds of each hand that has at least `ends` true faces at its two ends.

    A pool that is not made of plain dice with numbers for faces is returned as it is.
    """
    if isinstance(pool, Hand):
        return _showing(asker, pool, ends)
    batches: list[Batch] = []
    for term in terms_of(pool):
        if isinstance(term, Hand):
            known = Counter(term.dice).items()
            batches += [Batch(Die((face,), None, 1), n, origin) for (face, origin), n in known]
        elif isinstance(term, Batch) and not term.die.open_ended:
            batches.append(term)
        else:
            return pool
    if not kinds_of(pool) <= {int, Fraction}:
        return pool
    check_length(pool.size or 0, "dice")
    return _showing(asker, one_hand(list(map(_placeholders, batches))), ends)


def _showing(asker: Asker, hand: Hand, ends: Ends) -> Hand | Odds[Hand]:
    """Reveals more dice of a hand with placeholders, until it has `ends` true faces at its ends."""
    if not has_placeholders(hand):
        return hand
    low, middle, high = _in_three(hand)
    lacking = Ends(max(ends.low - low.size, 0), max(ends.high - high.size, 0))
    if not any(lacking):
        return hand
    found = asker.cache.get_or_compute(
        ("peeled", middle, lacking), lambda: _peel(asker, middle, lacking)
    )
    return then(found, lambda inner: _in_a_row(low, inner, high))


def _peel(asker: Asker, unseen: Hand, ends: Ends) -> Hand | Odds[Hand]:
    """Splits a hand of placeholders by its outermost face, and by the dice that show that face."""
    hands: Mixer[Hand] = Mixer()
    weight = total = 1
    while weight:
        batches = _batches(unseen)
        faces = cast("list[Number]", [b.die.faces[-1 if ends.high else 0] for b in batches])
        face = max(faces) if ends.high else min(faces)
        cases = product_of([_split(asker, batch, face) for batch in batches])
        reaching, weight, total = weight, 0, total * cases.total
        for parts, ways in cases.weights.items():
            shown, rest = map(one_hand, zip(*parts, strict=True))
            if shown.size:
                hand = _in_a_row(EMPTY, rest, shown) if ends.high else _in_a_row(shown, rest, EMPTY)
                hands.add_odds(as_odds(_showing(asker, hand, ends)), reaching * ways, total)
            else:
                unseen, weight = rest, reaching * ways
    odds = hands.odds().reduced()
    note("peeling the ends off a pool", len(odds.weights))
    return simplest(odds)


def _split(asker: Asker, batch: Batch, face: Number) -> Odds[tuple[Hand, Hand]]:
    """Returns the odds of each pair of the dice that show the face, and placeholders
    for the rest.
    """

    def compute() -> Odds[tuple[Hand, Hand]]:
        others = {other: w for other, w in batch.die.odds.weights.items() if other != face}
        if not others:
            return sure((Hand.showing([face] * batch.count, batch.origin), EMPTY))
        cards = Die(tuple(others), tuple(others.values()), sum(others.values()))
        die = cards if batch.drawn else conditional(cards.odds)

        def parted(dice: int) -> tuple[Hand, Hand]:
            rest = Batch(die, batch.count - dice, batch.origin, drawn=batch.drawn)
            return Hand.showing([face] * dice, batch.origin), _placeholders(rest)

        counts = cast("int | Odds[int]", asker.ask(batch, counting(equal_to(face))))
        return as_odds(counts).then(parted)

    return asker.cache.get_or_compute(("split", batch, face), compute)


def _placeholders(batch: Batch) -> Hand:
    return Hand((batch.die.faces[0],) * batch.count, (Unseen(batch),) * batch.count)


def _batches(placeholders: Hand) -> list[Batch]:
    """Returns the batches that the placeholders stand for. Two equal draws stay two batches."""
    dice = Counter(cast("Sequence[Unseen]", placeholders.origins))
    return [batch for (batch,), count in dice.items() for _ in range(count // batch.count)]


def _in_three(hand: Hand) -> tuple[Hand, Hand, Hand]:
    """Returns the true dice below the placeholders, the placeholders, and the true dice above."""
    faces, origins, kinds = hand.faces, hand.origins, list(map(type, hand.origins))
    start = kinds.index(Unseen)
    stop = start + kinds.count(Unseen)
    return (
        Hand(faces[:start], origins[:start]),
        Hand(faces[start:stop], origins[start:stop]),
        Hand(faces[stop:], origins[stop:]),
    )


def _in_a_row(low: Hand, middle: Hand, high: Hand) -> Hand:
    return Hand(low.faces + middle.faces + high.faces, low.origins + middle.origins + high.origins)
