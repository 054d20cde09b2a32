"""Comparisons, maxima and minima of independent `Odds`, in one pass over the sorted outcomes.

Running totals take the place of all pairs of outcomes. For example, the higher of two d6 is at most
4 in 4 * 4 ways and at most 3 in 3 * 3 ways, so it is exactly 4 in 7 ways.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate
from math import prod
from typing import TypeVar, cast

from oddsmith.limits import reserve, tick
from oddsmith.maths.odds import Odds, combine, either
from oddsmith.maths.sums import power_bits
from oddsmith.maths.tail import Number, rising

T = TypeVar("T")
U = TypeVar("U")


def with_tails(
    a: Odds[T],
    b: Odds[T],
    on_listed: Callable[[Odds[T], Odds[T]], Odds[U]],
    on_pair: Callable[[T, T], U],
) -> Odds[U]:
    """Returns the odds of a binary operation on two rolls that may have tails.

    The fast method `on_listed` gets the listed outcomes of both. A tail cannot be sorted, so each
    pair of outcomes that includes one goes to `on_pair`.
    """
    (a_listed, a_tails), (b_listed, b_tails) = a.split_tails(), b.split_tails()
    if not a_tails.weights and not b_tails.weights:
        return on_listed(a, b)
    pairs = cast("list[list[Odds[T]]]", [[a_tails, b], [a_listed, b_tails]])
    paired: list[Odds[U]] = [combine(two, lambda both: on_pair(*both)) for two in pairs]
    return either(on_listed(a_listed, b_listed), *paired).with_one_tail()


def signs(a: Odds[Number], b: Odds[Number]) -> Odds[int]:
    """Returns the odds of the sign of `a - b`, which is -1, 0 or 1."""
    below = above = equal = 0
    for value in rising(a.weights.keys() | b.weights.keys()):
        tick()
        weight, rival = a.weights.get(value, 0), b.weights.get(value, 0)
        above += weight * below
        equal += weight * rival
        below += rival
    weights = {-1: a.mass * below - above - equal, 0: equal, 1: above}
    return Odds({sign: w for sign, w in weights.items() if w}, a.total * b.total)


def last_in_order(groups: Sequence[tuple[Odds[T], int]], order: Sequence[T]) -> Odds[T]:
    """Returns the odds of the rolled outcome that comes last in `order`.

    Each group is a die and the number of times that it is rolled. With a rising order the result is
    the maximum, and with a falling order it is the minimum.
    """
    reserve(len(order), sum(power_bits(die.total, count) for die, count in groups))
    running = [list(accumulate(die.weights.get(value, 0) for value in order)) for die, _ in groups]
    weights, before = {}, 0
    for index, value in enumerate(order):
        tick()
        up_to = prod(
            [sums[index] ** count for sums, (_, count) in zip(running, groups, strict=True)]
        )
        if up_to != before:
            weights[value], before = up_to - before, up_to
    return Odds(weights, prod([die.total**count for die, count in groups]))
