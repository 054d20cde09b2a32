"""Builds pools from other pools, as the clauses and some built-in functions do.

Given hands, each function computes a hand. Given lazy pools, it builds a lazy pool in a normal
form, which is a flat join with equal dice merged and with tests applied to each term. So `(2d6 + d8
+ d6) keep >=5` becomes `Join(Passing(3d6), Passing(d8))`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import cast

from oddsmith.maths.odds import Odds, each_case
from oddsmith.maths.tail import Tail
from oddsmith.model.conditions import Condition
from oddsmith.model.dice import Die, Origin, too_few_cards
from oddsmith.model.hand import EMPTY, Hand, Ranks
from oddsmith.model.lazy_pools import (
    Batch,
    Beaten,
    Conditioned,
    Dealt,
    Join,
    LazyPool,
    Passing,
    Pool,
    Ranked,
    Uncounted,
    Unique,
    Without,
    kinds_of,
    terms_of,
)
from oddsmith.model.values import Truth, Value


def like_dice(die: Die, count: int | Tail, origin: Origin | None) -> Pool:
    """Returns a pool of `count` dice of one type."""
    if isinstance(count, Tail):
        return Uncounted(die, count, origin)
    return Batch(die, count, origin) if count else EMPTY


def drawn(count: int, copies: Mapping[Value, int]) -> Pool:
    """Returns `count` cards, drawn without replacement from so many copies of each card."""
    if count > (size := sum(copies.values())):
        raise too_few_cards(count, size)
    die = Die(tuple(copies), tuple(copies.values()), size)
    return Batch(die, count, None, drawn=True) if count else EMPTY


def adds_up(pool: Pool) -> bool:
    """Whether the pool can be replaced by its total in a sum.

    That would change the result if the pool were empty, had text faces, or were a single truth.
    """
    kinds = kinds_of(pool)
    return bool(kinds) and str not in kinds and (Truth not in kinds or (pool.size or 0) > 1)


def join(pools: Sequence[Pool]) -> Pool:
    """Returns the dice of all the pools as one pool."""
    hands: list[Hand] = []
    counts: dict[tuple[Die, Origin | None], int] = {}
    terms: list[Pool] = []
    for pool in pools:
        for term in terms_of(pool):
            if isinstance(term, Hand):
                hands += [term] if term.faces else []
            elif isinstance(term, Batch) and not term.drawn:
                counts[term.die, term.origin] = counts.get((term.die, term.origin), 0) + term.count
            else:
                terms.append(term)
    terms += [Batch(die, count, origin) for (die, origin), count in counts.items()]
    terms += [one_hand(hands)] if hands else []
    return Join(tuple(terms)) if len(terms) > 1 else terms[0] if terms else EMPTY


def one_hand(hands: Sequence[Hand]) -> Hand:
    """Merges hands.

    Equal faces are put in a fixed order of origin, so equal hands compare equal.
    """
    if len(hands) == 1:
        return hands[0]
    if not (origins := [origin for hand in hands for origin in hand.origins]):
        return EMPTY
    if origins.count(origins[0]) == len(origins):
        return Hand.showing([face for hand in hands for face in hand.faces], origins[0])
    return Hand.of(sorted([die for hand in hands for die in hand.dice], key=lambda d: hash(d[1])))


def passing(pool: Pool, test: Condition) -> Pool:
    if isinstance(pool, Join):
        return join([passing(term, test) for term in pool.parts])
    return pool.passing(test) if isinstance(pool, Hand) else Passing(pool, test)


def ranked(pool: Pool, ranks: Ranks) -> Pool:
    if isinstance(pool, Hand):
        return pool.picked(ranks.kept(pool.faces))
    if not ranks.amount or (pool.size is not None and ranks.amount >= pool.size):
        return pool if ranks.keeps == bool(ranks.amount) else EMPTY
    if isinstance(pool, Ranked) and pool.ranks.end == ranks.end != "middle":
        if not pool.ranks.keeps and not ranks.keeps:
            return Ranked(pool.parts[0], ranks._replace(amount=pool.ranks.amount + ranks.amount))
    return Ranked(pool, ranks)


def unique(pool: Pool) -> Pool:
    return pool.unique() if isinstance(pool, Hand) else Unique((pool,))


def without(pool: Pool, cancelling: Pool) -> Pool:
    if isinstance(pool, Hand) and isinstance(cancelling, Hand):
        return pool.without(cancelling)
    return Without((pool, cancelling))


def beaten(pool: Pool, rival: Pool) -> Pool:
    """Returns a pool with one die for each pair that the first pool wins."""
    if isinstance(pool, Hand) and isinstance(rival, Hand):
        return Hand.showing([0] * pool.beats(rival))
    return Beaten((pool, rival))


def rebuilt(pool: LazyPool, parts: Sequence[Pool]) -> Pool:
    """Returns the pool that the same operation makes from other parts."""
    match pool:
        case Join():
            return join(parts)
        case Passing():
            return passing(parts[0], pool.test)
        case Ranked():
            return ranked(parts[0], pool.ranks)
        case Unique():
            return unique(parts[0])
        case Without():
            return without(parts[0], parts[1])
        case Dealt() if isinstance(parts[0], Hand):
            return drawn(pool.batch.count, Counter(parts[0].faces))
        case Dealt():
            return Dealt(parts[0], pool.batch)
        case Conditioned():
            return Conditioned(parts[0], pool.scope, pool.inquiries, pool.answers)
    return beaten(parts[0], parts[1])


def replacing(pool: Pool, replacement: Callable[[LazyPool], Pool | None]) -> Pool:
    """Returns the pool with each outermost part replaced for which `replacement` returns a pool."""
    if isinstance(pool, Hand):
        return pool
    if (found := replacement(pool)) is not None:
        return found
    if not pool.parts:
        return pool
    return rebuilt(pool, [replacing(part, replacement) for part in pool.parts])


def in_cases(pool: Pool, cases_of: Callable[[LazyPool], Odds[Pool] | None]) -> Pool | Odds[Pool]:
    """Splits each leaf into the cases that `cases_of` gives, and returns the odds of each result.

    A leaf for which `cases_of` returns None stays as it is.
    """
    if isinstance(pool, Hand):
        return pool
    if not pool.parts:
        return cases_of(pool) or pool
    parts = [in_cases(part, cases_of) for part in pool.parts]
    return each_case(parts, lambda case: rebuilt(pool, cast("Sequence[Pool]", case)))
