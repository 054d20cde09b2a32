"""The ways to follow recursion that rolls dice. A plan is the last argument of each call."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from oddsmith.core.ir import Operand, Operands, Plan, Recipe


class ToTheEnd(Plan):
    """Every call is made."""


TO_THE_END = ToTheEnd()


class Rounding:
    """Whether the odds of calls have grown so long that they are now rounded down."""

    has_begun = False


@dataclass(frozen=True)
class Fuel(Plan):
    """Each call burns one unit, and a call with none `left` is unresolved."""

    left: int
    rounding: Rounding


@dataclass(frozen=True)
class Instead(Plan):
    """No call is made: each gives what `value_for` does."""

    value_for: Callable[[Recipe], Operand]


def with_plan(call: Recipe, plan: Plan | None) -> Operands:
    place = len(call.procedure.parameters) - 1
    return *call.values[:place], plan, *call.values[place + 1 :]


def without_plans(recipe: Recipe) -> Recipe:
    """For whatever needs the recipe's whole odds, wherever its caller may be cut short."""
    values = [without_plans(v) if isinstance(v, Recipe) else v for v in recipe.values]
    return Recipe(recipe.procedure, tuple([None if isinstance(v, Plan) else v for v in values]))
