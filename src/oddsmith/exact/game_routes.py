"""Rewrites a part of a program so that it tells which games it plays, and how many times.

A route is the code that leads to one place in the program, with that place replaced by an
expression that gives its `Uses`. In `let n = d6; if n > 4 then best(g(n)) else 0`, the route to the
game is `let n = d6; if n > 4 then <the game g(n), once> else <nothing>`.

A route stops at anything that can be repeated, such as the body of a loop or of a recursive `def`.
It returns that body as a recipe, which the caller then follows along the body's own routes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, cast

from oddsmith.core import clauses
from oddsmith.core import operations as ops
from oddsmith.core.analysis import deferred, is_shallow, summarise
from oddsmith.core.backend import Pools
from oddsmith.core.games import GAMES, follows_an_unknown_recipe, may_play
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    Each,
    Loop,
    Node,
    Operand,
    Operation,
    Pattern,
    Procedure,
    Read,
    Recipe,
    Recipes,
    Result,
    Sum,
    Variable,
)
from oddsmith.limits import tick
from oddsmith.maths.tail import Tail
from oddsmith.model.values import Values
from oddsmith.source import Span


class Use(NamedTuple):
    """A recipe that is evaluated `times` times."""

    recipe: Recipe
    times: int = 1
    game: tuple[int, bool] | None = None
    """For a game: 1 to maximize or -1 to minimize, and whether `best` wants its outcomes."""
    until_accepted: bool = False
    """Whether the recipe is rolled again for as long as its `given` rejects it."""


Uses = tuple[Use, ...]


def routes(node: Node) -> Iterator[Node]:
    """Yields the route to each place within the node that may play a game."""
    tick()
    if not may_play(node):
        return
    span = node.span
    match node:
        case Block():
            for index, part in enumerate(node.parts):
                yield from [Block(span, node.lets[:index], route) for route in routes(part)]
        case Branch():
            test, *ways = node.parts
            yield from routes(test)
            for index, way in enumerate(ways):
                for route in routes(way):
                    others = [route if i == index else Constant(span, ()) for i in range(len(ways))]
                    yield Branch(span, [test, *others])
        case Each():
            yield from routes(node.parts[0])
            yield _for_each_item(node)
        case Loop():
            yield from _through_a_loop(node)
        case Apply() | Sum() | Call():
            for part in node.parts:
                yield from routes(part)
            if isinstance(node, Call):
                yield from _into_a_call(node)
            elif isinstance(node, Apply):
                yield from _into_recipes(node)


def _reporting(span: Span, uses: Callable[..., Uses], recipe: Node, *values: Node) -> Node:
    """Returns IR that calls `uses(recipe, *values)`, and fixes the faces of any dice in
    its result.
    """

    def function(pools: Pools, recipe: Recipe, *values: Operand) -> Result:
        found = uses(recipe, *values)
        return cast("Result", tuple([u._replace(recipe=pools.to_keep(u.recipe)) for u in found]))

    # Dice can be looked at only once a `let` has rolled them.
    names = [Variable("") for _ in values]
    lets = [(Pattern((name,)), value) for name, value in zip(names, values, strict=True)]
    operation = Operation("uses", function, recipes=Recipes.MEASURED, on_pools=True)
    return Block(span, lets, Apply(span, operation, recipe, *[Read(span, name) for name in names]))


def _called(recipe: Recipe, *arguments: Operand) -> Uses:
    return (Use(Recipe(recipe.procedure, arguments + recipe.values)),)


def _into_a_call(node: Call) -> Iterator[Node]:
    procedure = node.procedure
    if is_shallow(procedure):  # opening it in place leaves its dice unseen for as long as possible
        lets = [(Pattern((p,)), a) for p, a in zip(procedure.parameters, node.parts, strict=True)]
        yield from [Block(node.span, lets, route) for route in routes(procedure.body)]
    elif may_play(procedure.body):
        yield _reporting(node.span, _called, Defer(node.span, procedure), *node.parts)


def _into_recipes(node: Apply) -> Iterator[Node]:
    """Yields the routes to the recipes that an operation evaluates."""
    span, operation, parts = node.span, node.operation, node.parts

    def repeatedly(recipe: Recipe, times: int | Tail) -> Uses:
        return () if isinstance(times, Tail) else (Use(recipe, int(times)),)

    if operation in GAMES:
        yield _reporting(span, lambda recipe: (Use(recipe, game=GAMES[operation]),), parts[0])
    elif operation is ops.GIVEN:
        yield _reporting(span, lambda recipe: (Use(recipe, until_accepted=True),), parts[0])
    elif operation is clauses.COPIES:
        yield from [_reporting(span, repeatedly, parts[1], parts[0])] if may_play(parts[1]) else ()
    elif operation is clauses.SCORE:
        pool, chooser, *values = parts
        for value in filter(may_play, values):
            yield _reporting(span, repeatedly, value, _dice_scored_as(value, pool, chooser, values))
    elif operation.recipes in (Recipes.RELAYED, Recipes.MEASURED) or operation is ops.ATTEMPT:
        if may_play(parts[0]) or follows_an_unknown_recipe(node):
            yield _reporting(span, _called, parts[0])


def _dice_scored_as(value: Node, pool: Node, chooser: Node, values: Sequence[Node]) -> Node:
    """Returns IR for the number of dice to which a `count` applies the rule with this `value`."""
    scores = [Constant(value.span, int(other is value)) for other in values]
    return Apply(value.span, ops.ASK, pool, Apply(value.span, clauses.SCORING, chooser, *scores))


def _for_each_item(node: Each) -> Node:
    """Returns the route that uses a comprehension's body once for each of its items."""
    span, (items, condition, body), item = node.span, node.parts, Variable("")
    passing = Branch(span, [condition, Constant(span, ()), body])
    turn = deferred(Block(span, [(node.pattern, Read(span, item))], passing), item)

    def uses(recipe: Recipe, values: Values) -> Uses:
        return tuple([use for value in values for use in _called(recipe, value)])

    return _reporting(span, uses, turn, items)


def _through_a_loop(node: Loop) -> Iterator[Node]:
    """Yields a loop's routes. If its test or step plays, it is rewritten as a tail recursion."""
    span, (start, limit, until, step, result) = node.span, node.parts
    yield from routes(start)
    yield from routes(limit)
    yield from [node.having([start, limit, until, step, route]) for route in routes(result)]
    if not may_play(until) and not may_play(step):
        return
    state, left, nothing = Variable(""), Variable(""), Constant(span, ())
    one_less = Apply(span, Operation("", lambda n: n and n - 1), Read(span, left))
    is_spent = Apply(span, Operation("", lambda n: n == 0), Read(span, left))
    turn = Procedure("", (state, left))
    going_on = Branch(span, [until, Call(span, turn, [step, one_less]), nothing])
    turn.recursive = True
    turn.body = Block(
        span, [(node.pattern, Read(span, state))], Branch(span, [is_spent, going_on, nothing])
    )
    summarise([turn])
    yield _reporting(span, _called, Defer(span, turn), start, limit)
