"""What the compiler needs of a back end."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias

from oddsmith.core.ir import Code, Node, Operands, Procedure, Recipe, Result
from oddsmith.maths.odds import Odds
from oddsmith.maths.tail import Tail
from oddsmith.model.conditions import Chooser
from oddsmith.model.dice import Die
from oddsmith.model.hand import Ends, Exploding, Rerolling
from oddsmith.model.lazy_pools import Pool
from oddsmith.model.questions import Outcome, Question, Reply
from oddsmith.model.values import Value, Values

Invoke: TypeAlias = "Callable[[Operands], Result]"
"""Runs a procedure on its arguments, followed by its captures."""


class Pools(Protocol):
    """The operations that differ between real dice and odds."""

    @property
    def throws(self) -> int:
        """Grows whenever real dice are thrown."""

    def ask(self, pool: Pool, question: Question) -> Reply: ...

    def faces(self, pool: Pool) -> Values | Odds[Values]: ...

    def join(self, pools: Sequence[Pool]) -> Pool: ...

    def dice(self, count: int | Tail, die: Die) -> Pool: ...

    def copies(self, count: int | Tail, mechanic: Recipe) -> Pool: ...

    def draw(self, count: int, cards: Pool) -> Pool | Odds[Pool]: ...

    def reroll(self, pool: Pool, how: Rerolling) -> Pool | Odds[Pool]: ...

    def explode(self, pool: Pool, how: Exploding) -> Pool | Odds[Pool]: ...

    def peel(self, pool: Pool, ends: Ends) -> Pool | Odds[Pool]:
        """The pool, in which all but the dice at its ends may be placeholders."""

    def score(self, pool: Pool, chooser: Chooser, values: Sequence[Recipe]) -> Outcome: ...

    def follow(self, recipe: Recipe, arguments: Operands = ()) -> Result: ...

    def to_keep(self, recipe: Recipe) -> Recipe:
        """The recipe, fit to outlast the scope and the call that it was made in."""

    def given(self, recipe: Recipe) -> Result:
        """The recipe's result, in the rolls in which that is not `REJECTED`."""

    def best(self, game: Recipe) -> Result:
        """The recipe's result, when it is played for the highest mean."""

    def measure(self, statistic: str, recipe: Recipe, *settings: Value) -> Value:
        """An exact figure about the recipe's odds, such as its mean."""


class Backend(Protocol):
    @property
    def pools(self) -> Pools: ...

    def build(self, node: Node, parts: Sequence[Code]) -> Code:
        """The code of a node, from that of its parts. `Compiler.definite` serves for most."""

    def invoker(self, procedure: Procedure, enter: Invoke) -> Invoke:
        """How to call a procedure that rolls dice. `enter` runs its body."""

    def looked_at(self, values: Operands) -> Operands:
        """The values as plain ones, with every face of their dice filled in."""
