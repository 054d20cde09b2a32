"""The operations on recipes that are held in fields, or are given arguments.

A recipe that takes arguments has these parameters: which of its arities is used, the arguments,
and a plan if it is recursive.
"""

from __future__ import annotations

from collections.abc import Sequence

from oddsmith.core.backend import Pools
from oddsmith.core.ir import NO_ARGUMENTS, Gives, Operand, Operation, Recipe, Recipes, Result
from oddsmith.core.operations import as_pool
from oddsmith.errors import EvaluationError
from oddsmith.model.lazy_pools import Pool
from oddsmith.model.lists import stat_block_of
from oddsmith.model.questions import SIZE
from oddsmith.model.value_text import counted
from oddsmith.model.values import TRUTHS, RecipeField, StatBlock, Truth, Value


def wrong_number(name: str, arities: range, given: int) -> EvaluationError:
    least = f"{arities[0]} to " if len(arities) > 1 else ""
    return EvaluationError(f"`{name}` takes {least}{counted(arities[-1], 'argument')}, not {given}")


def _applied(recipe: Recipe, plan: Operand, *arguments: Operand) -> Recipe:
    procedure, arities = recipe.procedure, recipe.procedure.arities
    if len(arguments) not in arities:
        name = procedure.name or " ".join(procedure.body.span.text.split()) or "a die"
        raise wrong_number(name, arities, len(arguments))
    values: list[Operand] = []
    if arities != NO_ARGUMENTS:
        values += [arities.index(len(arguments)), *arguments, *[0] * (arities[-1] - len(arguments))]
    if procedure.plan:
        values.append(plan)
    return Recipe(procedure, (*values, *recipe.values))


def _stat_block(pools: Pools, names: Sequence[str], *values: Value | Recipe) -> StatBlock:
    def field(value: Value | Recipe) -> Value | RecipeField:
        if not isinstance(value, Recipe):
            return value
        recipe, text = pools.to_keep(value), " ".join(value.procedure.body.span.text.split())
        return RecipeField(recipe, text or "a die", recipe.values)

    return stat_block_of(dict(zip(names, map(field, values), strict=True)))


def _has_recipe(value: Operand, name: str) -> Truth:
    return TRUTHS[type(value) is StatBlock and type(value.fields.get(name)) is RecipeField]


def _recipe_at(value: Operand, name: str) -> Recipe:
    field = value.fields.get(name) if type(value) is StatBlock else None
    if not isinstance(field, RecipeField) or not isinstance(field.recipe, Recipe):
        hint = f"Write the field as `def {name}: NAME`, with the name of a `def`."
        raise EvaluationError(f"`.{name}` is not a function here", hint=hint)
    return field.recipe


def _length(pools: Pools, value: Value | Pool) -> Result:
    return len(value) if isinstance(value, tuple) else pools.ask(as_pool(value), SIZE)


APPLIED = Operation("applied", _applied, Gives.EITHER)
"""Gives the recipe ready to be followed. Like a pool, that may hold dice of the current scope."""
STAT_BLOCK = Operation("stat block", _stat_block, recipes=Recipes.KEPT, on_pools=True)
HAS_RECIPE = Operation("has recipe", _has_recipe)
RECIPE_AT = Operation("recipe at", _recipe_at)
LENGTH = Operation("length", _length, on_pools=True)
"""`len` that does not make a pool of a list, which would sort it."""
