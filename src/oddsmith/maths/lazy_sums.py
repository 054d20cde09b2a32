"""A sum that is not worked out until its weights are needed, so that like terms become a power."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import cast

from oddsmith.maths.odds import Odds
from oddsmith.maths.sums import sum_of_dice, whole_weights

_MOST_KINDS = 8


class PendingSum(Odds[int]):
    """The total of whole-numbered dice that leave nothing unresolved, and of a constant."""

    __slots__ = ("dice", "shift")

    def __init__(self, dice: Counter[Odds[int]], shift: int) -> None:
        self.dice = dice
        self.shift = shift

    def __getattr__(self, name: str) -> object:
        """Is called only while `weights` and `total` are not set."""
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
    """None unless the terms are whole-numbered, complete and of few kinds."""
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
    return PendingSum(dice, shift) if 0 < len(dice) <= _MOST_KINDS else None
