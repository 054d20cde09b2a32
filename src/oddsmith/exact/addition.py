"""Builds the code of a sum whose terms are random, such as `2d6 + d8 - 1`.

The terms are independent, so the odds of the sum are the convolution of theirs. Pools are joined
first, so that `maths/` can add all their dice in one step.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeAlias, cast

from oddsmith.accounts import note
from oddsmith.core.analysis import SHALLOW, facts
from oddsmith.core.ir import Code, Frame, Result, Sum
from oddsmith.core.operations import settle
from oddsmith.errors import Located
from oddsmith.exact.pools import ExactPools
from oddsmith.maths.lazy_sums import pending_sum
from oddsmith.maths.odds import Odds, as_odds, pairwise
from oddsmith.model import operators
from oddsmith.model.lazy_pools import POOLS, Pool
from oddsmith.model.pool_constructors import adds_up, join
from oddsmith.model.values import Value
from oddsmith.pools.totals import added, amounts, negated, paired

_Term: TypeAlias = "Value | Pool | Odds[Value | Pool]"


def add_up(node: Sum, pools: ExactPools, parts: Sequence[Code]) -> Code:
    """Returns the code of the sum, given the code of its terms."""
    terms = cast("Sequence[Callable[[Frame], _Term]]", parts)
    recurs = facts(node).depth > SHALLOW and "-" not in node.signs

    def plus(a: Value | Pool, b: Value | Pool) -> _Term:
        if isinstance(a, POOLS) and isinstance(b, POOLS):
            return join([a, b])
        return paired(operators.add, settle(pools, a), settle(pools, b))

    def minus(a: Value | Pool, b: Value | Pool) -> _Term:
        return paired(operators.subtract, settle(pools, a), settle(pools, b))

    def total(results: list[_Term]) -> Result:
        """Adds the results of the terms, by convolution if they are numbers, or else in pairs."""
        signed = list(zip(results, node.signs, strict=True))
        dice = [result for result in results if isinstance(result, POOLS)]
        if len(dice) == len(results):
            return join(dice)
        if not node.keeps_dice:
            signed = _totalled(signed, pools)
        if any(isinstance(result, Odds) for result, _ in signed):
            if recurs and (pending := pending_sum([as_odds(result) for result, _ in signed])):
                return pending
            if (convolved := _convolved(signed)) is not None:
                return convolved
        found = signed[0][0]
        for term, sign in signed[1:]:
            step = cast("Callable[[object, object], _Term]", plus if sign == "+" else minus)
            found = pairwise(found, term, step)
        return found

    def run(frame: Frame) -> Result:
        try:
            return total([term(frame) for term in terms])
        except Located as error:
            error.locate(node.span)
            raise

    return run


def _totalled(signed: list[tuple[_Term, str]], pools: ExactPools) -> list[tuple[_Term, str]]:
    """Replaces pools by their totals. They are joined first, so that one formula serves
    them all.
    """
    dice = [term for term, _ in signed if isinstance(term, POOLS) and adds_up(term)]
    if len(dice) > 1:
        others = [(term, sign) for term, sign in signed if all(term is not d for d in dice)]
        signed = [(join(dice), "+"), *others]
    return [(cast("_Term", pools.total_each_early(term)), sign) for term, sign in signed]


def _convolved(signed: list[tuple[_Term, str]]) -> Odds[Value] | None:
    """Returns the odds of the sum if every term is a number, and otherwise None."""
    groups: list[tuple[Odds[Value], int]] = []
    for (term, sign), count in Counter(signed).items():
        if (numbers := amounts(as_odds(term))) is None:
            return None
        groups.append((numbers if sign == "+" else negated(numbers), count))
    odds = added(groups)
    note("convolution", len(odds.weights))
    return odds
