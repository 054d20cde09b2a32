"""Applies `reroll`, `explode` and `compound` to lazy pools.

For fresh dice, a reroll just changes the odds of each die: `2d6 reroll 1` is a batch of two dice on
which a 1 has the probability 1/36. Dice that a name holds cannot be changed like that. There we ask
how many of them pass the test, and join that many fresh dice to those that fail it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from oddsmith.maths.explosions import chains_total, limited_chain
from oddsmith.maths.odds import Odds, as_odds, either, pairwise
from oddsmith.maths.precision import Undecided, precision
from oddsmith.maths.tail import Tail
from oddsmith.model.checks import particular, whole
from oddsmith.model.conditions import Condition, equal_to, opposite
from oddsmith.model.dice import Die, Origin, never_stops, rollable
from oddsmith.model.hand import EMPTY, Exploding, Hand, Ranks, Rerolling, joined
from oddsmith.model.lazy_pools import (
    Batch,
    Exploded,
    Pool,
    faces_of,
    is_fresh,
    origins_of,
    terms_of,
)
from oddsmith.model.operators import add
from oddsmith.model.pool_constructors import join, like_dice, passing, ranked
from oddsmith.model.values import Value
from oddsmith.pools.formulas import split
from oddsmith.pools.solvers import Asker
from oddsmith.pools.totals import added, amounts

Pools = Pool | Odds[Pool]


def _term_by_term(
    asker: Asker,
    pool: Pool,
    on_batch: Callable[[Batch], Pool | None],
    on_rolled: Callable[[Pool], Pool],
) -> Pools:
    """Applies `on_batch` to each fresh batch that it accepts, and `on_rolled` to all the others.

    `on_batch` returns None for a batch that it cannot change.
    """
    done, others = [], []
    for term in terms_of(pool):
        changed = on_batch(term) if isinstance(term, Batch) and term.origin else None
        done += [changed] if changed else []
        others += [] if changed else [term]
    if not others:
        return join(done)
    rest = _once_rolled(asker, join(others), on_rolled)
    return rest.then(lambda p: join([*done, p])) if isinstance(rest, Odds) else join([*done, rest])


def _once_rolled(asker: Asker, pool: Pool, step: Callable[[Pool], Pool]) -> Pools:
    """Returns `step(pool)`, where all the questions that `step` asks are about one roll."""
    return asker.scopes.with_rolled([pool], lambda p: step(p[0])) if is_fresh(pool) else step(pool)


def _by_origin(asker: Asker, rolled: Pool) -> dict[Origin | None, Pool]:
    """Splits rolled dice by the die that each would be rerolled as."""
    parts: dict[Origin | None, list[Pool]] = {}
    for term in terms_of(rolled):
        if len(origins := origins_of(term)) == 1:
            parts.setdefault(origins.pop(), []).append(term)
            continue
        hand = asker.as_hand(term)
        assert isinstance(hand, Hand)
        for origin in dict.fromkeys(hand.origins):
            indexes = [i for i, other in enumerate(hand.origins) if other == origin]
            parts.setdefault(origin, []).append(hand.at(indexes))
    return {origin: join(terms) for origin, terms in parts.items()}


def reroll(asker: Asker, pool: Pool, how: Rerolling) -> Pools:
    """Returns the pool after a `reroll`, or its odds if that depends on what the dice show."""
    test = how.choice
    if isinstance(test, Ranks) or how.limit is not None:
        return _once_rolled(asker, pool, lambda rolled: _reroll_by_rank(asker, rolled, how))

    def new_roll(origin: Origin | None) -> Die:
        die = rollable(origin).die
        if not how.repeatedly:
            return die
        return asker.cache.get_or_compute(("rerolled", die, test), lambda: _failing(die, test))

    def on_batch(batch: Batch) -> Pool:
        faces: Odds[Value] = batch.die.odds.then(
            lambda f: new_roll(batch.origin).odds if test.passes(f) else f
        )
        return Batch(Die.of(faces), batch.count, batch.origin)

    def on_rolled(rolled: Pool) -> Pool:
        result = [passing(rolled, opposite(test))]
        for origin, dice in _by_origin(asker, rolled).items():
            if count := asker.count(passing(dice, test)):
                result.append(like_dice(new_roll(origin), count, origin))
        return join(result)

    return _term_by_term(asker, pool, on_batch, on_rolled)


def _failing(die: Die, test: Condition) -> Die:
    """Returns the die that results from rolling `die` until it fails the test."""
    if die.always(test):
        raise never_stops("reroll")
    stop, again = split(die.odds, test)
    return Die.of(Odds(stop.weights, die.total - again.mass or 1))


def _reroll_by_rank(asker: Asker, pool: Pool, how: Rerolling) -> Pool:
    """Rerolls the highest or lowest dice, or at most `limit` of the lowest that pass a test."""
    result, ranks = [], how.choice
    if not isinstance(ranks, Ranks):
        result.append(passing(pool, opposite(ranks)))
        pool, ranks = passing(pool, ranks), Ranks("lowest", how.limit or 0)
    kinds = _by_origin(asker, pool)
    for (origin, dice), count in zip(
        kinds.items(), _counts_at_ranks(asker, kinds, ranks), strict=True
    ):
        result.append(ranked(dice, Ranks(ranks.end, count, keeps=False)))
        result += [Batch(rollable(origin).die, count, origin)] if count else []
    return join(result)


def _counts_at_ranks(asker: Asker, kinds: dict[Origin | None, Pool], ranks: Ranks) -> Sequence[int]:
    """Returns how many dice of each type are at these ranks."""
    if len(kinds) == 1:
        return [whole(asker.count(ranked(dice, ranks)), "a count") for dice in kinds.values()]
    ends = [Hand.showing(asker.showing(ranked(dice, ranks)), o) for o, dice in kinds.items()]
    candidates = joined(ends)
    chosen = candidates.picked(ranks.kept(candidates.faces))
    return [chosen.origins.count(origin) for origin in kinds]


def explode(asker: Asker, pool: Pool, how: Exploding) -> Pools:
    """Returns the pool after an `explode` or a `compound`, or its odds."""
    if how.depth == 0:
        return pool
    further = None if how.depth is None else how.depth - 1

    def compounded(first: Die, origin: Origin, test: Condition, dice: int) -> Die:
        key = "compounded", first, origin, test, further, dice
        return asker.cache.get_or_compute(
            key, lambda: _compounded(first, origin.die, test, further, dice)
        )

    def on_batch(batch: Batch) -> Pool | None:
        origin = rollable(batch.origin)
        test = how.test or origin.die.highest_face()
        if how.compounds:
            return Batch(compounded(batch.die, origin, test, batch.count), batch.count, origin)
        return _chains(origin, batch.count, test, how.depth) if batch.die == origin.die else None

    def on_rolled(rolled: Pool) -> Pool:
        result: list[Pool] = []
        for origin, dice in _by_origin(asker, rolled).items():
            if how.test is None and origin is None and not asker.count(dice):
                continue
            test = how.test or rollable(origin).die.highest_face()
            if not how.compounds:
                result += [dice, _chains(origin, asker.count(passing(dice, test)), test, further)]
                continue
            result.append(passing(dice, opposite(test)))
            for face in filter(test.passes, faces_of(dice)):
                if count := asker.count(passing(dice, equal_to(particular(face)))):
                    die = compounded(Die((face,), None, 1), rollable(origin), test, 1)
                    result.append(like_dice(die, count, origin))
        return join(result)

    return _term_by_term(asker, pool, on_batch, on_rolled)


def _compounded(first: Die, die: Die, test: Condition, depth: int | None, dice: int) -> Die:
    """Returns the die for a `first` roll plus, if that passes the test, a chain of further rolls.

    The chain may explode `depth` more times. `dice` is how many such dice share the tolerance.
    """
    kept, exploding = split(first.odds, test)
    if not exploding.weights:
        return Die.of(kept)
    return Die.of(either(kept, added([(exploding, 1), (_chain_total(die, test, depth, dice), 1)])))


def _chains(origin: Origin | None, count: int | Tail, test: Condition, depth: int | None) -> Pool:
    """Returns a pool of `count` new rolls of the die, with all that they explode into."""
    if isinstance(count, Tail):
        raise Undecided
    if not count:
        return EMPTY
    if depth is None and rollable(origin).die.always(test):
        raise never_stops("explosion")
    return Exploded(rollable(origin), count, test, depth)


def _chain_total(die: Die, test: Condition, depth: int | None, among: int) -> Odds[Value]:
    """Returns the odds of the total of one roll and its explosions, to at most this `depth`.

    An endless chain is followed until what is left is negligible `among` that many dice.
    """
    if depth is None and die.always(test):
        raise never_stops("explosion")
    stop, again = split(die.odds, test)
    if (stops := amounts(stop)) and (goes_on := amounts(again)):
        if depth is None:
            return chains_total(1, stops, goes_on, among)
        return limited_chain(depth, stops, goes_on)
    attempt, rolls = precision(), 0
    chain: Odds[Value] = Odds({}, 1) if depth is None else die.odds
    while rolls != depth:
        if depth is None and attempt.negligible(again.mass**rolls, die.total**rolls, among):
            attempt.record_shortfall()
            break
        chain, rolls = either(stop, as_odds(pairwise(again, chain, add))), rolls + 1
    return chain
