"""Computes something for each die of a lazy pool, where that may roll further dice.

This serves a `count` whose values are random, such as `5d6 count 6 as d8`, and a comprehension over
fresh dice, such as `[x + d4 for x in 5d6]`. Both can often just change the odds of each die.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import comb

from oddsmith.maths.multinomials import binomial_terms
from oddsmith.maths.odds import Odds, as_odds, each_case, simplest
from oddsmith.maths.sums import power_bits
from oddsmith.model.checks import as_list, particular
from oddsmith.model.conditions import Chooser
from oddsmith.model.dice import Die
from oddsmith.model.hand import EMPTY, Hand
from oddsmith.model.lazy_pools import Batch, LazyPool, Pool, is_fresh, terms_of, unfiltered
from oddsmith.model.pool_constructors import join
from oddsmith.model.questions import Outcome, Scoring, as_score
from oddsmith.model.values import Value, Values
from oddsmith.pools.formulas import copies_of, total_score
from oddsmith.pools.solvers import Asker
from oddsmith.pools.totals import added, applied

Table = Mapping[Value, "Values | Odds[Values]"]
"""For each face, a list of the one item that it gives, or an empty list if it is filtered out."""


def score(
    asker: Asker, pool: Pool, chooser: Chooser, values: Sequence[Callable[[], Outcome]]
) -> Outcome:
    """Returns the sum, over the dice, of the value of each one's rule.

    A rule's value is evaluated only if the rule can apply, since it might be an error.
    """

    def of_face(face: Value) -> Outcome:
        rule = chooser.choose(face)
        return 0 if rule is None else applied(as_score, values[rule]())

    if all(map(_is_plain_roll, terms_of(pool))) and (odds := total_score(pool, of_face)):
        return simplest(odds)

    def by_rule(rolled: Sequence[Pool]) -> Outcome:
        groups = []
        for rule, value in enumerate(values):
            only = Scoring(chooser, tuple([int(i == rule) for i in range(len(values))]))
            if dice := asker.count(rolled[0], only):
                groups.append(copies_of(as_odds(value()).then(as_score), dice))
        return simplest(added(groups))

    return asker.scopes.with_rolled([pool], by_rule) if is_fresh(pool) else by_rule([pool])


def _is_plain_roll(term: Pool) -> bool:
    """Whether the term is fresh dice with nothing but tests applied to them."""
    core = unfiltered(term)[0]
    return isinstance(core, LazyPool) and core.fresh and not core.parts


def pool_of(items: Sequence[Outcome]) -> Pool:
    """Returns independent results as a pool of dice that cannot be rolled again."""
    rolled = Counter([item for item in items if isinstance(item, Odds)])
    for odds in rolled:
        as_list([face for face in odds.weights if isinstance(face, tuple)])
    known = as_list([item for item in items if not isinstance(item, Odds)])
    return join(
        [*[Batch(Die.of(odds), n, None) for odds, n in rolled.items()], Hand.showing(known)]
    )


def can_map(pool: Pool, table: Table) -> bool:
    """Whether the pool is made only of batches that `mapped` can handle."""
    certain = not any(isinstance(items, Odds) for items in table.values())
    return all(isinstance(t, Batch) and (certain or not t.drawn) for t in terms_of(pool))


def mapped(pool: Pool, table: Table) -> Pool | Odds[Pool]:
    """Returns the pool of the items that the table gives for the dice of fresh batches."""
    return each_case([_mapped(t, table) for t in terms_of(pool) if isinstance(t, Batch)], join)


def _mapped(batch: Batch, table: Table) -> Odds[Pool]:
    """Splits a batch by how many of its dice give an item. Each case is a batch of those items."""
    lists: Odds[Values] = batch.die.odds.then(lambda face: table[particular(face)])
    count, failing = batch.count, lists.weights.get((), 0)
    items = {one[0]: weight for one, weight in lists.weights.items() if one}
    passing = lists.total - failing
    if batch.drawn:
        cards = Hand.showing(items).faces
        die = Die(cards, tuple([items[card] for card in cards]), passing)
        ways = [(n, comb(passing, n) * comb(failing, count - n)) for n in range(count + 1)]
    else:
        die = Die.of(Odds(items, passing or 1))
        power_bits(lists.total, count)
        terms = binomial_terms(count, passing, 0 if failing else count, count)
        ways = [(n, weight * failing ** (count - n)) for n, weight in terms]
    pools: dict[Pool, int] = {
        Batch(die, n, None, drawn=batch.drawn) if n else EMPTY: weight
        for n, weight in ways
        if weight
    }
    return Odds(pools, sum(pools.values()))
