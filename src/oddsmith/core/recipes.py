"""The operations on recipes that are stored in a record's fields, or that are given arguments.

A recipe that takes arguments has extra parameters. The first is the index, among its `arities`, of
the number of arguments in this call. Then come the arguments, padded to the largest number, and
last a plan if the recipe is recursive.
"""

from __future__ import annotations

from collections.abc import Sequence

from oddsmith.core.backend import Pools
from oddsmith.core.ir import NO_ARGUMENTS, Gives, Operand, Operation, Recipe, Recipes, Result
from oddsmith.errors import EvaluationError
from oddsmith.model.bags import Bag
from oddsmith.model.cards import as_pool
from oddsmith.model.lazy_pools import Pool
from oddsmith.model.lists import stat_block_of
from oddsmith.model.questions import SIZE
from oddsmith.model.value_text import counted
from oddsmith.model.values import TRUTHS, RecipeField, StatBlock, Truth, Value


def wrong_number(name: str, arities: range, given: int) -> EvaluationError:
    """Returns the error for a call with the wrong number of arguments."""
    least = f"{arities[0]} to " if len(arities) > 1 else ""
    return EvaluationError(f"`{name}` takes {least}{counted(arities[-1], 'argument')}, not {given}")


def _applied(recipe: Recipe, plan: Operand, *arguments: Operand) -> Recipe:
    """Returns the recipe with its arguments filled in, in the layout that is described above."""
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
    """Builds a record that has `def` fields, such as `[ac: 13, def dmg: d12]`."""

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
    if type(value) is Bag:
        return value.size
    return len(value) if isinstance(value, tuple) else pools.ask(as_pool(value), SIZE)


APPLIED = Operation("applied", _applied, Gives.EITHER)
"""Gives a recipe with its arguments, which, like a pool, may hold dice of the current scope."""
STAT_BLOCK = Operation("stat block", _stat_block, recipes=Recipes.KEPT, on_pools=True)
HAS_RECIPE = Operation("has recipe", _has_recipe)
RECIPE_AT = Operation("recipe at", _recipe_at)
LENGTH = Operation("length", _length, on_pools=True)
"""A `len` that does not turn a list into a pool, since records with recipes cannot be sorted."""
