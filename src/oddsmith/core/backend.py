"""The interfaces that a back end implements for the compiler.

There are two back ends. `rolling/` throws real dice, so its pools are always hands and its results
are plain values. `exact/` keeps pools lazy, and its results can be `Odds`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias

from oddsmith.core.ir import Code, Node, Operands, Procedure, Recipe, Result
from oddsmith.maths.odds import Odds
from oddsmith.maths.tail import Tail
from oddsmith.model.bags import Bag
from oddsmith.model.conditions import Chooser
from oddsmith.model.dice import Die
from oddsmith.model.hand import Ends, Exploding, Rerolling
from oddsmith.model.lazy_pools import Pool
from oddsmith.model.questions import Outcome, Question, Reply
from oddsmith.model.values import Value, Values

Invoke: TypeAlias = "Callable[[Operands], Result]"
"""Runs a procedure, given its arguments followed by the values of its captures."""


class Pools(Protocol):
    """The operations on pools and recipes that differ between real dice and exact odds."""

    @property
    def throws(self) -> int:
        """A counter that grows whenever real dice are thrown."""

    def ask(self, pool: Pool, question: Question) -> Reply:
        """Returns the answer to a question about the pool's faces, or the odds of each answer."""

    def total(self, pool: Pool) -> Outcome:
        """Returns the value that the pool settles to, or the odds of each."""

    def faces(self, pool: Pool) -> Values | Odds[Values]: ...

    def join(self, pools: Sequence[Pool]) -> Pool: ...

    def dice(self, count: int | Tail, die: Die) -> Pool: ...

    def copies(self, count: int | Tail, mechanic: Recipe) -> Pool:
        """Returns the pool for `count of mechanic`, in which each result is one die."""

    def draw(self, count: int, cards: Pool | Bag) -> Pool | Odds[Pool]: ...

    def hands(self, count: int, cards: Bag, most: int) -> Odds[Bag] | None:
        """Returns the odds of each hand of a draw, or None for real cards or over `most` hands."""

    def reroll(self, pool: Pool, how: Rerolling) -> Pool | Odds[Pool]: ...

    def explode(self, pool: Pool, how: Exploding) -> Pool | Odds[Pool]: ...

    def peel(self, pool: Pool, ends: Ends) -> Pool | Odds[Pool]:
        """Returns the pool, in which all but the dice at its `ends` may be placeholders."""

    def score(self, pool: Pool, chooser: Chooser, values: Sequence[Recipe]) -> Outcome:
        """Adds up, for each die, the value of the `count` rule that the chooser picks for it."""

    def follow(self, recipe: Recipe, arguments: Operands = ()) -> Result:
        """Evaluates the recipe."""

    def to_keep(self, recipe: Recipe) -> Recipe:
        """Returns a copy of the recipe that stays valid after the current scope and call end."""

    def given(self, recipe: Recipe) -> Result:
        """Returns the recipe's result, counting only the rolls that are not `REJECTED`."""

    def best(self, game: Recipe) -> Result:
        """Returns the recipe's result when its choices are made for the highest mean."""

    def measure(self, statistic: str, recipe: Recipe, *settings: Value) -> Value:
        """Returns an exact statistic of the recipe's odds, such as its mean."""


class Backend(Protocol):
    """The choices that the compiler leaves to a back end."""

    @property
    def pools(self) -> Pools: ...

    def build(self, node: Node, parts: Sequence[Code]) -> Code:
        """Returns a node's code, given that of its parts. `Compiler.definite` serves for most."""

    def invoker(self, procedure: Procedure, enter: Invoke) -> Invoke:
        """Returns the function that calls a procedure that rolls dice. `enter` runs its body."""

    def looked_at(self, values: Operands) -> Operands:
        """Returns the values with each lazy pool replaced by its hand in the current case."""
