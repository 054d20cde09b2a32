"""Postpones a sum of dice until its weights are needed, so that equal terms become one power.

If a recursion adds the same die 100 times, adding at once would take 99 convolutions. A
`PendingSum` only counts the terms, and then computes the 100th power in one step.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import cast

from oddsmith.maths.odds import Odds
from oddsmith.maths.sums import sum_of_dice, whole_weights

_MOST_DISTINCT_DICE = 8
"""A sum with more different dice than this is computed at once.

A higher figure finds more powers, but each pending sum is larger, and reuses no partial sum.
"""


class PendingSum(Odds[int]):
    """The odds of some `dice` plus the constant `shift`, computed when they are first read.

    Every die must have only whole outcomes, and nothing unresolved.
    """

    __slots__ = ("dice", "shift")

    def __init__(self, dice: Counter[Odds[int]], shift: int) -> None:
        self.dice = dice
        self.shift = shift

    def __getattr__(self, name: str) -> object:
        """Computes the sum. Python calls this only while `weights` and `total` are unset."""
        if name not in ("weights", "total"):
            raise AttributeError(name)
        odds = sum_of_dice([(Odds({self.shift: 1}, 1), 1), *self.dice.items()])
        self.weights, self.total = cast("dict[int, int]", odds.weights), odds.total
        self.dice, self.shift = Counter(), 0
        return getattr(self, name)

    def __sizeof__(self) -> int:
        return 500 if self.dice else super().__sizeof__()

    @property
    def kinds(self) -> set[type]:
        return {int}

    @property
    def is_sure(self) -> bool:
        return False


def pending_sum(terms: Sequence[Odds[object]]) -> PendingSum | None:
    """Returns the postponed sum of the terms, or None if the caller must add them now.

    A sum is postponed only if it has whole outcomes, nothing unresolved and few different dice.
    """
    dice: Counter[Odds[int]] = Counter()
    shift = 0
    for term in terms:
        if isinstance(term, PendingSum) and term.dice:
            dice, shift = dice + term.dice, shift + term.shift
        elif (weights := whole_weights(term)) is None or term.mass != term.total:
            return None
        elif len(weights) == 1:
            shift += min(weights)
        else:
            dice[cast("Odds[int]", term)] += 1
    return PendingSum(dice, shift) if 0 < len(dice) <= _MOST_DISTINCT_DICE else None
