"""The built-in functions. A new one is an entry in `FUNCTIONS`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from enum import Enum, auto
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from oddsmith.core import choices, operations
from oddsmith.core.backend import Pools
from oddsmith.core.clauses import with_ranks
from oddsmith.core.ir import Apply, Constant, Effect, Gives, Node, Operation, Recipes, Result
from oddsmith.errors import EvaluationError
from oddsmith.maths.tail import Number, Tail, magnitude
from oddsmith.model import operators, pool_constructors, questions
from oddsmith.model.checks import items_of, number, whole
from oddsmith.model.lazy_pools import Pool
from oddsmith.model.questions import Answer, Question
from oddsmith.model.values import Value
from oddsmith.source import Span


class Takes(Enum):
    """How an argument is read."""

    VALUE = auto()
    """Settled."""
    POOL = auto()
    """As a pool, for which a list may stand in."""
    RECIPE = auto()
    """Not yet rolled, as a recipe for its settled value."""
    UNSETTLED_RECIPE = auto()
    ITEMS = auto()
    """As a list in its order, or a pool's faces from the lowest."""


class Function(NamedTuple):
    takes: tuple[Takes, ...]
    lower: Callable[[Span, Sequence[Node]], Node]
    """From the call's place and its arguments."""
    by_rank: bool = False
    variadic: bool = False
    """It takes any number of arguments from one up, all read alike."""


_VALUE, _POOL, _TWO_POOLS = (Takes.VALUE,), (Takes.POOL,), (Takes.POOL, Takes.POOL)


def _applying(takes: tuple[Takes, ...], operation: Operation, **traits: bool) -> Function:
    return Function(takes, lambda span, parts: Apply(span, operation, *parts), **traits)


def _on_values(name: str, function: Callable[..., Result], count: int = 1) -> Function:
    return _applying(_VALUE * count, Operation(name, function))


def _ask(span: Span, pool: Node, question: Question) -> Node:
    return Apply(span, operations.ASK, pool, Constant(span, question))


def _asking(question: Question) -> Function:
    return Function(_POOL, lambda span, parts: _ask(span, parts[0], question))


def _present(name: str, face: Answer) -> Value:
    if face is None:
        hint = "Check `len(...) > 0` first; `keep highest` and `keep lowest` give 0 for none."
        raise EvaluationError(f"`{name}` can be left with no dice here", hint=hint)
    return face


PRESENT = {name: Operation("present", partial(_present, name)) for name in ("min", "max", "mode")}
"""For each function that picks a face: the check that there was one to pick."""


def _asking_a_face(name: str, question: Question, *, by_rank: bool) -> Function:
    check = PRESENT[name]
    return Function(_POOL, lambda span, p: Apply(span, check, _ask(span, p[0], question)), by_rank)


def _rounding(name: str, rounded: Callable[[Number], int]) -> Function:
    def apply(value: Value) -> Value:
        amount = number(value, f"`{name}`")
        return amount.rounded(rounded) if isinstance(amount, Tail) else rounded(amount)

    return _on_values(name, apply)


def _measure(statistic: str) -> Operation:
    return Operation(
        statistic,
        lambda pools, recipe, *settings: pools.measure(statistic, recipe, *settings),
        recipes=Recipes.MEASURED,
        on_pools=True,
    )


def _measuring(statistic: str) -> Function:
    return _applying((Takes.RECIPE,), _measure(statistic))


def _half_away_from_zero(value: Number) -> int:
    size = math.floor(magnitude(value) + Fraction(1, 2))
    return size if value >= 0 else -size


def _beats(pools: Pools, pool: Pool, rival: Pool) -> Result:
    won = pool_constructors.beaten(with_ranks(pools, pool), with_ranks(pools, rival))
    return pools.ask(won, questions.SIZE)


def _draw(pools: Pools, count: Value, cards: Pool) -> Result:
    return pools.draw(whole(count, "the number of cards", 0), cards)


DRAW = Operation("draw", _draw, Gives.POOL, Effect.ROLLS, on_pools=True, told=True)
MEAN, CHANCE, MAXIMIZE, MINIMIZE = map(_measure, ["mean", "chance", "maximize", "minimize"])
DISTANCE = Operation("distance", operators.distance)
_WEIGHTS = _measure("distance")
UNIQUE = Operation("unique", pool_constructors.unique, Gives.POOL, passes_dice_on=True)
WITHOUT = Operation("without", pool_constructors.without, Gives.POOL, passes_dice_on=True)

FUNCTIONS: dict[str, Function] = {
    "abs": _on_values("abs", operators.absolute),
    "floor": _rounding("floor", math.floor),
    "ceil": _rounding("ceil", math.ceil),
    "round": _rounding("round", _half_away_from_zero),
    "min": _asking_a_face("min", questions.LOWEST, by_rank=True),
    "max": _asking_a_face("max", questions.HIGHEST, by_rank=True),
    "mode": _asking_a_face("mode", questions.MODE, by_rank=False),
    "sum": _asking(questions.TOTAL),
    "len": _asking(questions.SIZE),
    "sorted": _asking(questions.FACES),
    "matches": _asking(questions.MATCHES),
    "sets": _asking(questions.SETS),
    "straight": _asking(questions.STRAIGHT),
    "pool": Function(_POOL, lambda span, parts: parts[0]),
    "unique": _applying(_POOL, UNIQUE),
    "without": _applying(_TWO_POOLS, WITHOUT),
    "beats": _applying(_TWO_POOLS, Operation("beats", _beats, on_pools=True), by_rank=True),
    "draw": _applying((Takes.VALUE, Takes.POOL), DRAW),
    "any": _asking(questions.ANY),
    "all": _asking(questions.ALL),
    "join": _applying(_VALUE, operations.JOIN_LISTS, variadic=True),
    "reverse": _on_values("reverse", lambda value: items_of(value, "`reverse`")[::-1]),
    "put": _applying(_VALUE * 3, operations.PUT),
    "mean": _applying((Takes.RECIPE,), MEAN),
    "median": _measuring("median"),
    "variance": _measuring("variance"),
    "chance": _applying((Takes.RECIPE,), CHANCE),
    "quantile": _applying((Takes.RECIPE, Takes.VALUE), _measure("quantile")),
    "outcomes": _measuring("outcomes"),
    "distance": Function(
        (Takes.RECIPE, Takes.RECIPE),
        lambda span, sides: Apply(span, DISTANCE, *[Apply(s.span, _WEIGHTS, s) for s in sides]),
    ),
    "subsets": _asking(questions.SUBSETS),
    "choose": _applying((Takes.ITEMS,), choices.CHOOSE),
    "secretly": Function(
        (Takes.ITEMS, Takes.ITEMS),
        lambda span, lists: Apply(span, choices.SECRETLY, Apply(span, choices.PAIRS, *lists)),
    ),
    "opponent": _applying((Takes.UNSETTLED_RECIPE,), choices.OPPONENT),
    "maximize": _applying((Takes.RECIPE,), MAXIMIZE),
    "minimize": _applying((Takes.RECIPE,), MINIMIZE),
    "best": _applying((Takes.RECIPE,), choices.BEST),
}


def built_in(name: str, arguments: int) -> Function:
    """The function for a call with this many arguments."""
    function = FUNCTIONS[name]
    if name in ("min", "max") and arguments > 1:
        extreme = operations.HIGHEST_OF if name == "max" else operations.LOWEST_OF
        function = _applying(_VALUE, extreme, variadic=True)
    return (
        function._replace(takes=function.takes * max(arguments, 1))
        if function.variadic
        else function
    )
