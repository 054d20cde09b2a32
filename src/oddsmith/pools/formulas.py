"""Answers one question about fresh dice by a formula, where `maths/` has one that fits.

For example, the total of `100d6` is a power of a polynomial, and `max(5d6)` follows from running
totals. A formula ignores all else about the dice, so it serves only if nothing else looks at them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction

from oddsmith.limits import tick
from oddsmith.maths import patterns
from oddsmith.maths.explosions import chains_total, limited_chain
from oddsmith.maths.extremes import last_in_order
from oddsmith.maths.odds import Mixer, Odds, as_odds, sure
from oddsmith.maths.precision import Shortfall, Undecided, precision
from oddsmith.maths.sums import Amounts, unknown_number_of, whole_weights
from oddsmith.maths.tail import Tail
from oddsmith.model import questions
from oddsmith.model.conditions import Condition
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import (
    Batch,
    Beaten,
    Exploded,
    Pool,
    Ranked,
    Uncounted,
    kinds_of,
    terms_of,
    unfiltered,
)
from oddsmith.model.questions import Answer, Outcome, Question
from oddsmith.model.records import Record
from oddsmith.model.values import CANONICAL, Value, in_order
from oddsmith.pools.keeps import kept_score
from oddsmith.pools.reducers import face_value, score_of
from oddsmith.pools.totals import added, amounts, ranking

RolledScore = Callable[[Value], Outcome]
"""Returns what a face adds to a sum, which may itself be random."""
_MOST_RUN_WEIGHT = 1_000
"""For a die with a larger total weight, the formula for runs is not used, and a fold answers."""


def by_formula(pool: Pool, question: Question) -> Odds[Answer] | None:
    """Returns the odds of each answer, or None if no formula fits."""
    if question is questions.TOTAL and isinstance(pool, Batch) and pool.count == 1:
        return pool.die.odds
    if isinstance(pool, Beaten):
        return _duel(pool.parts[0], pool.parts[1])
    if score := score_of(question, kinds := kinds_of(pool)):
        return total_score(pool, score)
    if question in (questions.HIGHEST, questions.LOWEST) and Record not in kinds:
        return _extreme(pool, highest=question is questions.HIGHEST)
    return _pattern(batch, question) if (batch := _plain_dice(pool)) else None


def total_score(pool: Pool, score: RolledScore) -> Odds[Value] | None:
    """Returns the odds of the sum of each die's score, or None if some term has no formula."""
    dice = [scored(term, score) for term in terms_of(pool)]
    return None if None in dice else added([die for die in dice if die])


def scored(term: Pool, score: RolledScore) -> tuple[Odds[Value], int] | None:
    """Returns what one term adds to a sum, as a die and the number of times that it is rolled.

    The result is None if no formula fits the term.
    """
    core, tests = unfiltered(term)
    if tests:
        score = _if_passing(tests, score)
    match core:
        case Hand():
            return added([(as_odds(score(face)), 1) for face in core.faces]), 1
        case Batch(drawn=False):
            return core.die.odds if score is face_value else core.die.odds.then(score), core.count
        case Uncounted():
            return copies_of(core.die.odds.then(score), core.count)
        case Exploded():
            return _scored_chains(core, score)
        case Ranked():
            return (kept, 1) if (kept := kept_score(core, score)) else None
    return None


def copies_of(die: Odds[Value], count: int | Tail) -> tuple[Odds[Value], int]:
    """Returns `count` rolls of the die as a term of a sum. A tail of rolls becomes one tail."""
    if not isinstance(count, Tail):
        return die, count
    if (numbers := amounts(die)) is None or die.mass != die.total:
        raise Undecided
    return sure(unknown_number_of(count, numbers)), 1


def _scored_chains(chains: Exploded, score: RolledScore) -> tuple[Odds[Value], int] | None:
    stop, again = [amounts(part.then(score)) for part in split(chains.die.odds, chains.test)]
    if stop is None or again is None:
        return None
    if stop.total != again.total:
        stop, again = _scaled(stop, again.total), _scaled(again, stop.total)
    if chains.depth is None:
        return chains_total(chains.count, stop, again), 1
    return limited_chain(chains.depth, stop, again), chains.count


def _scaled(odds: Amounts, factor: int) -> Amounts:
    return Odds({value: w * factor for value, w in odds.weights.items()}, odds.total * factor)


def _if_passing(tests: Sequence[Condition], score: RolledScore) -> RolledScore:
    return lambda face: score(face) if all(test.passes(face) for test in tests) else 0


def split(die: Odds[Value], test: Condition) -> tuple[Odds[Value], Odds[Value]]:
    """Returns the faces that fail the test and those that pass it, each out of the die's total."""
    parts: tuple[dict[Value, int], ...] = {}, {}
    for face, weight in die.weights.items():
        tick()
        with suppress(Undecided):
            parts[test.passes(face)][face] = weight
    return Odds(parts[0], die.total), Odds(parts[1], die.total)


def _extreme(pool: Pool, *, highest: bool) -> Odds[Answer] | None:
    """Returns the odds of the highest or lowest face of equal dice, or None for any other pool."""
    core, tests = unfiltered(pool)
    die: Odds[Answer]
    if isinstance(core, Exploded) and core.depth is None and not tests and not core.die.open_ended:
        die = _extreme_of_a_chain(core, highest=highest)
    elif isinstance(core, Batch) and not core.drawn:
        die = core.die.odds.then(lambda face: face if all(t.passes(face) for t in tests) else None)
    else:
        return None
    if core.count == 1:
        return die
    faces, tails = die.split_tails()
    order = ranking([faces], highest=highest)
    if not tails.weights:
        return last_in_order([(die, core.count)], order)

    # A tail is never the lowest if it lies above every face, and the highest is at least any tail.
    (tail,) = tails.weights
    numbers = [face for face in order if isinstance(face, int | Fraction)]
    if (
        tail.low is None
        or len(numbers) < len(order) - 1
        or (not highest and any(face > tail.low for face in numbers))
    ):
        precision().record_shortfall(Shortfall(hopeless=True))
        return last_in_order([(faces, core.count)], order)
    order.insert(len(order) if highest else 1, tail)
    found = last_in_order([(die, core.count)], order)
    return found.then(lambda face: Tail(tail.low) if face is tail else face)


def _extreme_of_a_chain(chains: Exploded, *, highest: bool) -> Odds[Answer]:
    """Returns the odds of the highest or lowest roll of one exploding die and its extra dice.

    Take a set of faces, in which those that explode weigh `again` and the others `stop`. All the
    rolls stay within that set with the probability `stop / (total - again)`.
    """
    die = chains.die.odds
    mixer: Mixer[Answer] = Mixer()
    stop, again, before = 0, 0, Fraction(0)
    for face in in_order(die.weights)[:: 1 if highest else -1]:
        if chains.test.passes(face):
            again += die.weights[face]
        else:
            stop += die.weights[face]
        within = Fraction(stop, die.total - again)
        if within > before:
            mixer.add(face, *(within - before).as_integer_ratio())
        before = within
    return mixer.odds()


def _plain_dice(pool: Pool) -> Batch | None:
    """Returns the pool if it is a batch of dice with no tail, and with no two faces equal."""
    if isinstance(pool, Batch) and not pool.drawn and not pool.die.open_ended:
        return pool if pool.die.kinds <= CANONICAL else None
    return None


def _pattern(batch: Batch, question: Question) -> Odds[Answer] | None:
    """Returns the odds of `matches` or `straight`, or None for another question."""
    die = batch.die.odds
    weights = list(die.weights.values())
    if question is questions.MATCHES:
        return Odds(patterns.largest_set(batch.count, weights), die.total**batch.count)
    if question is questions.STRAIGHT and die.total <= _MOST_RUN_WEIGHT:
        if faces := whole_weights(die):
            runs = patterns.longest_run(batch.count, list(faces), weights)
            return Odds(runs, die.total**batch.count)
    return None


def _duel(first: Pool, second: Pool) -> Odds[Answer] | None:
    """Returns the odds of `beats` for two plain batches, or None for any other pools."""
    a, b = _plain_dice(first), _plain_dice(second)
    if a is None or b is None:
        return None
    mine, theirs = a.die.odds, b.die.odds
    faces = in_order({*mine.weights, *theirs.weights})[::-1]
    sides = [[die.weights.get(face, 0) for face in faces] for die in (mine, theirs)]
    wins = patterns.duel(a.count, sides[0], b.count, sides[1])
    return Odds(wins, mine.total**a.count * theirs.total**b.count)
