"""Splits a lazy pool into the simpler cases that it can be.

A small batch is split into all its hands. An exploding pool is split by its number of explosions,
so that each case has a known number of dice.
"""

from __future__ import annotations

from math import comb

from oddsmith.accounts import note
from oddsmith.limits import reserve, tick
from oddsmith.maths.explosions import explosion_counts
from oddsmith.maths.odds import Odds
from oddsmith.maths.sums import power_bits
from oddsmith.maths.tail import Tail
from oddsmith.maths.vectors import vector_sum
from oddsmith.model.dice import Die
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import Batch, Exploded, Pool
from oddsmith.model.pool_constructors import join, like_dice
from oddsmith.model.values import Value, Values
from oddsmith.pools.formulas import split


def conditional(faces: Odds[Value]) -> Die:
    """Returns a die that shows only these faces, with their weights in proportion."""
    return Die.of(Odds(faces.weights, faces.mass or 1))


def unfolded(chains: Exploded) -> Odds[Pool]:
    """Splits an exploding pool into cases, each a batch that exploded and a batch that did not.

    For example, one case of `2d6!` is three dice that show 6, and two that show 1 to 5.
    """
    stop, again = split(chains.die.odds, chains.test)
    total, depth, count = stop.total, chains.depth, chains.count
    dice = conditional(stop), conditional(again)

    def batches(*sizes: int | Tail) -> Pool:
        return join([like_dice(die, n, chains.origin) for die, n in zip(dice, sizes, strict=True)])

    if depth is None:
        explosions = explosion_counts(count, stop.mass, again.mass, total)
        return explosions.then(lambda extra: batches(count, extra))
    reserve(depth, power_bits(total, depth + 1))
    ends, reaching = {}, total ** (depth + 1)
    for extra in range(depth + 1):
        tick()
        ends[1, extra] = reaching // total * stop.mass
        reaching = reaching // total * again.mass
    ends[0, depth + 1] = reaching
    chain = Odds({rolls: w for rolls, w in ends.items() if w}, total ** (depth + 1))
    return vector_sum([(chain, count)]).then(lambda rolls: batches(*map(int, rolls)))


def hands_of_batch(batch: Batch) -> Odds[Hand]:
    odds, origins = faces_of_batch(batch), (batch.origin,) * batch.count
    return Odds({Hand(faces, origins): ways for faces, ways in odds.weights.items()}, odds.total)


def faces_of_batch(batch: Batch) -> Odds[Values]:
    """Returns the odds of every sorted list of faces that the batch can show."""
    die, count = batch.die.odds, batch.count
    reserve(max(batch.hands, count), 0, 64 * count)
    hands: dict[Values, int] = {}
    partial: list[tuple[Values, int]] = [((), 1)]
    for index, (face, weight) in enumerate(die.weights.items(), 1):
        last, longer = index == len(die.weights), []
        for faces, ways in partial:
            tick()
            left = count - len(faces)
            for dice in range(left if last else 0, left + 1):
                more = comb(weight, dice) if batch.drawn else comb(left, dice) * weight**dice
                if more and dice == left:
                    hands[faces + (face,) * dice] = ways * more
                elif more:
                    longer.append((faces + (face,) * dice, ways * more))
        partial = longer
    note("going through the hands", len(hands))
    return Odds(hands, sum(hands.values()))
