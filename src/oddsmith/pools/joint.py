"""Computes the joint odds of several questions about the same rolled dice.

If every answer is a sum over the dice, as for `[r count 6, sum(r)]`, a convolution of vectors gives
those odds. Anything else takes the more general fold.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import comb

from oddsmith.accounts import note
from oddsmith.limits import reserve, tick
from oddsmith.maths.odds import Odds
from oddsmith.maths.tail import Number
from oddsmith.maths.vectors import Vectors, vector_sum
from oddsmith.model.lazy_pools import Answers, Inquiry, Rolled, kinds_of, terms_of, unfiltered
from oddsmith.model.questions import FACES, Has, counting
from oddsmith.model.values import TRUTHS, Value
from oddsmith.pools.fold import by_folding
from oddsmith.pools.reducers import score_of

_MOST_TALLIES = 20_000
"""If several yes-or-no questions would give more vectors of counts than this, a fold is quicker."""


def joint_odds(inquiries: Sequence[Inquiry]) -> Odds[Answers]:
    """Returns the odds of each combination of answers to the inquiries."""
    for pool, question in inquiries:
        if question is FACES and isinstance(pool, Rolled) and not pool.batch.drawn:
            reserve(pool.batch.hands, 0, 64 * pool.batch.count)
    return _by_tallying(inquiries) or by_folding(inquiries)


def _by_tallying(inquiries: Sequence[Inquiry]) -> Odds[Answers] | None:
    """Returns the joint odds if every answer is a sum over the dice, and otherwise None.

    Each face is then just a vector of what it adds to each sum.
    """
    if (tallies := _tallies(inquiries)) is None:
        return None
    yes_or_no = [index for index, (_, question) in enumerate(inquiries) if type(question) is Has]

    def clipped(sums: tuple[Number, ...]) -> tuple[Number, ...]:
        return tuple([min(s, 1) if index in yes_or_no else s for index, s in enumerate(sums)])

    def answers(sums: tuple[Number, ...]) -> Answers:
        found = list(sums)
        for index in yes_or_no:
            found[index] = TRUTHS[found[index] > 0]
        return tuple(found)

    dice = []
    for rolled, by_face in tallies.items():
        listed = {face: tuple(points) for face, points in by_face.items()}
        die: Vectors = rolled.batch.die.odds.then(listed.__getitem__)
        count = rolled.batch.count
        if any(face[index] for face in die.weights for index in yes_or_no):
            if len(yes_or_no) > 1 and comb(count + len(die.weights) - 1, count) > _MOST_TALLIES:
                return None
            die, count = vector_sum([(die, count)]).then(clipped), 1
        dice.append((die, count))
    sums = vector_sum(dice)
    note("several sums at once", len(sums.weights))
    return sums.then(answers) if yes_or_no else sums


def _tallies(inquiries: Sequence[Inquiry]) -> dict[Rolled, dict[Value, list[Number]]] | None:
    """Returns what each face of each batch adds to each answer, or None if some is not a sum."""
    tallies: dict[Rolled, dict[Value, list[Number]]] = {}
    for index, (pool, question) in enumerate(inquiries):
        summed = counting(question.test) if isinstance(question, Has) else question
        score = score_of(summed, kinds_of(pool))
        for term in terms_of(pool):
            dice, tests = unfiltered(term)
            if not score or not isinstance(dice, Rolled):
                return None
            if dice.batch.drawn or dice.batch.die.open_ended:
                return None
            if dice not in tallies:
                tallies[dice] = {face: [0] * len(inquiries) for face in dice.batch.die.odds.weights}
            for face, tally in tallies[dice].items():
                tick()
                if all(test.passes(face) for test in tests):
                    if not isinstance(points := score(face), int | Fraction):
                        return None
                    tally[index] += points
    return tallies
