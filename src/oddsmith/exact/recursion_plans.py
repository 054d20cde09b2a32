"""The plans that tell a recursive call how deep to go.

A recursive procedure takes a plan as a hidden last argument, and passes it on to its own recursive
calls. Because it is an argument, it is part of the key under which a call is cached.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from oddsmith.core.ir import Operand, Operands, Recipe, RecursionPlan


class ToTheEnd(RecursionPlan):
    """Every call is made, however deep it is."""


TO_THE_END = ToTheEnd()


class Rounding:
    """Records whether the weights of one recursion have grown so long that they are
    rounded down.
    """

    has_begun = False


@dataclass(frozen=True)
class Fuel(RecursionPlan):
    """Each level of calls burns one unit. A call with none `left` has an unresolved result."""

    left: int
    rounding: Rounding


@dataclass(frozen=True)
class Instead(RecursionPlan):
    """No recursive call is made. Each one gives the value that `value_for` returns for it."""

    value_for: Callable[[Recipe], Operand]


def with_plan(call: Recipe, plan: RecursionPlan | None) -> Operands:
    """Returns the arguments and captures of the call, with another plan."""
    index = len(call.procedure.parameters) - 1
    return *call.values[:index], plan, *call.values[index + 1 :]


def without_plans(recipe: Recipe) -> Recipe:
    """Returns the recipe with every plan that it captured removed.

    Something like `mean` needs the recipe's whole odds, even if the call around it is short of
    fuel.
    """
    values = [without_plans(v) if isinstance(v, Recipe) else v for v in recipe.values]
    return Recipe(
        recipe.procedure, tuple([None if isinstance(v, RecursionPlan) else v for v in values])
    )
