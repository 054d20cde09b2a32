"""Applies the formula for `keep` and `drop`, as in the total of `20d6 keep highest 10`.

The formula itself is in `maths/kept_dice.py`. This module checks that a pool fits it, and turns the
pool's dice into plain lists of weights and scores.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate
from math import prod

from oddsmith.limits import tick
from oddsmith.maths.kept_dice import kept_total
from oddsmith.maths.multinomials import Group
from oddsmith.maths.odds import Odds, sure
from oddsmith.maths.sums import common_denominator, unscaled
from oddsmith.model.checks import particular
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import Batch, Pool, Ranked, terms_of
from oddsmith.model.questions import Outcome
from oddsmith.model.values import Value, in_order


def kept_score(kept: Ranked, score: Callable[[Value], Outcome]) -> Odds[Value] | None:
    """Returns the odds of the sum of the kept dice's scores, or None if the formula does not fit.

    It fits independent dice, of which one unbroken stretch of ranks is kept, if their scores are
    numbers that do not lie far apart.
    """
    pool, stretch = _stretch(kept)
    dice = _plain_dice(pool)
    if stretch is None or dice is None:
        return None
    if not all(die.weights for die, _ in dice):
        return Odds({}, 1)

    # Dice of different sizes merge on the way down, so a middle stretch is reached from the top.
    below, above = stretch.start, (pool.size or 0) - stretch.stop
    from_top = above <= below or (below > 0 and len(dice) > 1)
    faces = in_order({face for die, _ in dice for face in die.weights})[:: -1 if from_top else 1]
    scores = [s * 1 for s in map(score, faces) if isinstance(s, int | Fraction)]
    if len(scores) < len(faces):
        return None
    scale = common_denominator(scores)
    if len(stretch) > 1 and (max(scores) - min(scores)) * scale > 20 * len(scores) + 100:
        return None

    # Neighbouring faces that score alike act as one.
    starts = [i for i in range(len(faces)) if not i or scores[i] != scores[i - 1]]
    stops, groups = [*starts[1:], len(faces)], []
    for die, count in dice:
        tick()
        running = [0, *accumulate([die.weights.get(face, 0) for face in faces])]
        weights = [running[j] - running[i] for i, j in zip(starts, stops, strict=True)]
        groups.append(Group(weights, count))
    whole = [int(scores[i] * scale) for i in starts]
    sums = kept_total(groups, whole, above if from_top else below, len(stretch))
    return unscaled(sums, scale, prod([die.total**count for die, count in dice]))


def _stretch(pool: Pool) -> tuple[Pool, range | None]:
    """Returns the pool inside all the keeps and drops, and the range of its ranks that they leave.

    The range is None if those ranks have a gap.
    """
    chain = []
    while isinstance(pool, Ranked):
        chain.append(pool.ranks)
        pool = pool.parts[0]
    low, high = 0, pool.size or 0
    for ranks in reversed(chain):
        start, stop = ranks.window(high - low)
        if not ranks.keeps and start > 0 and stop < high - low:
            return pool, None
        if not ranks.keeps:
            start, stop = (0, start) if start else (stop, high - low)
        low, high = low + start, low + stop
    return pool, range(low, high)


def _plain_dice(pool: Pool) -> list[tuple[Odds[Value], int]] | None:
    """Returns each type of die in the pool with its count, or None if they are not independent."""
    dice: list[tuple[Odds[Value], int]] = []
    for term in terms_of(pool):
        if isinstance(term, Hand):
            dice += [(sure(face), count) for face, count in Counter(term.faces).items()]
        elif isinstance(term, Batch) and not term.drawn:
            die = term.die.odds
            dice.append((die.then(particular) if term.die.open_ended else die, term.count))
        else:
            return None
    return dice
