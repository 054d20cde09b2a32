"""Turns fresh dice into one particular roll, when a name is about to hold them.

In `let a = 3d6; let b = 3d6`, the two batches are equal, but they are different rolls. So each is
wrapped in a `Rolled` with a label of its own.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar, cast

from oddsmith.maths.tail import Tail
from oddsmith.model.cards import rewrapping
from oddsmith.model.lazy_pools import (
    Answers,
    Batch,
    Conditioned,
    Dealt,
    LazyPool,
    Pool,
    Rolled,
    Uncounted,
    last_hand,
)
from oddsmith.model.pool_constructors import replacing
from oddsmith.pools.observations import Observations

T = TypeVar("T")
_Showing = Callable[[Pool, frozenset[Rolled]], Pool]
_Renamed = dict[int, tuple[int, dict[Rolled, Rolled]]]
"""For each scope that a `Conditioned` pool has left: the era at which its answers start in the new
scope, and the new `Rolled` for each of its batches.
"""


class Labeller:
    """Labels the fresh batches of some values for one scope.

    What was observed of a `Conditioned` pool is added to `observed` and `answers`.
    """

    def __init__(
        self, level: int, label: int, observed: Observations, answers: Answers, shown: _Showing
    ) -> None:
        self._level, self._label, self._serial, self._shown = level, label, 0, shown
        self.observed, self.answers = observed, answers

    def held(self, value: T) -> T:
        """Returns the value as a name is to hold it. A tail is marked as shared, as a pool is."""
        if isinstance(value, Tail):
            return cast("T", value.named())
        if isinstance(value, LazyPool):
            return cast("T", rewrapping(value, lambda pool: self._labelled(pool, {})))
        return value

    def _new(self, batch: Batch, era: int, after: Rolled | None = None) -> Rolled:
        self._serial += 1
        return Rolled(batch, self._level, (self._label, self._serial), era, after)

    def _labelled(self, pool: Pool, renamed: _Renamed) -> Pool:
        """Returns the pool with each fresh batch in it replaced by a `Rolled`."""

        def replacement(part: LazyPool) -> Pool | None:
            """Returns the labelled form of one part, or None to go on into its own parts."""
            match part:
                case Batch():
                    return self._new(part, len(self.answers))
                case Dealt():
                    cards = self._labelled(part.parts[0], renamed)
                    assert isinstance(cards, LazyPool)
                    if cards.level == self._level:
                        return self._new(part.batch, len(self.answers), last_hand(cards))
                    # One scope must own a whole deal, so the cards of another are looked at.
                    return self._labelled(self._shown(part, part.rolled), renamed)
                case Uncounted():
                    return Uncounted(part.die, part.count.named(), part.origin)
                case Rolled() if part.level in renamed:
                    era, labels = renamed[part.level]
                    if part not in labels:
                        after = replacement(part.after) if part.after else None
                        assert isinstance(after, Rolled | None)
                        labels[part] = self._new(part.batch, era + part.era, after)
                    return labels[part]
                case Conditioned():
                    return self._taken_over(part, {**renamed, part.scope: (len(self.answers), {})})
            return None

        return replacing(pool, replacement)

    def _taken_over(self, pool: Conditioned, renamed: _Renamed) -> Pool:
        """Adds the pool's observations to this scope's, and returns the labelled pool inside it."""
        for (asked, question), answer in zip(pool.inquiries, pool.answers, strict=True):
            labelled = self._labelled(asked, renamed)
            assert isinstance(labelled, LazyPool)
            self.observed = self.observed.followed_by((labelled, question))
            self.answers = (*self.answers, answer)
        return self._labelled(pool.parts[0], renamed)
