"""The built-in functions of the language, such as `max` and `mean`.

`FUNCTIONS` is the only list of them. The front end, `:help` and the editor all read it, so to add a
function, add an entry there.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from enum import Enum, auto
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from oddsmith.core import cards, choices, operations
from oddsmith.core.backend import Pools
from oddsmith.core.clauses import with_ranks
from oddsmith.core.ir import (
    Apply,
    Block,
    Constant,
    Gives,
    Node,
    Operation,
    Pattern,
    Read,
    Recipes,
    Result,
    Variable,
)
from oddsmith.errors import EvaluationError
from oddsmith.maths.tail import Number, Tail, magnitude
from oddsmith.model import operators, pool_constructors, questions
from oddsmith.model.checks import number
from oddsmith.model.lazy_pools import Pool
from oddsmith.model.questions import Answer, Question
from oddsmith.model.values import Value
from oddsmith.source import Span


class Takes(Enum):
    """How the front end lowers an argument before the function gets it."""

    VALUE = auto()
    """The argument is settled, so `2d6` arrives as its total."""
    POOL = auto()
    """The argument stays a pool. A list is turned into one."""
    POOL_OR_CARDS = auto()
    """Like `POOL`, but cards stay cards, and a single value is passed on as it is."""
    CONTAINER = auto()
    """The argument is settled, but any cards that are inside it stay cards."""
    ITEM = auto()
    """The argument is to go into a list. So dice are settled, and cards stay cards."""
    RECIPE = auto()
    """The argument is not evaluated. It arrives as a recipe for its settled value."""
    UNSETTLED_RECIPE = auto()
    """Like `RECIPE`, but the recipe may give a pool."""
    ITEMS = auto()
    """The argument arrives as a list. A pool gives its faces, from the lowest."""


class Function(NamedTuple):
    """A built-in function: how it takes its arguments, and the IR for a call of it."""

    takes: tuple[Takes, ...]
    lower: Callable[[Span, Sequence[Node]], Node]
    """Builds the IR of a call from the call's span and its lowered arguments."""
    by_rank: bool = False
    """Whether it picks dice by rank, which is ambiguous after the shorthand `!`."""
    variadic: bool = False
    """Whether its last argument may be followed by more, which are all taken in the same way."""
    gives_way: bool = False
    """Whether a program's own function of this name wins even if it is defined further down. The
    name was free in language version 1, so a stored program may call such a function."""
    signature: str = ""
    """How a call is written, for `:help` and for editors."""
    help: str = ""


_VALUE, _POOL, _TWO_POOLS = (Takes.VALUE,), (Takes.POOL,), (Takes.POOL, Takes.POOL)


def _applying(
    takes: tuple[Takes, ...], operation: Operation, *, by_rank: bool = False, variadic: bool = False
) -> Function:
    return Function(takes, lambda span, parts: Apply(span, operation, *parts), by_rank, variadic)


def _on_a_number(name: str, function: Callable[[Value], Value]) -> Function:
    return _applying(_VALUE, Operation(name, function, gives_a_number=True))


def _ask(span: Span, pool: Node, question: Question) -> Node:
    return Apply(span, operations.ASK, pool, Constant(span, question))


def _asking(question: Question) -> Function:
    """Returns a function that takes one pool, and answers the question about it."""
    return Function(_POOL, lambda span, parts: _ask(span, parts[0], question))


def _present(name: str, face: Answer) -> Value:
    if face is None:
        hint = "Check `len(...) > 0` first; `keep highest` and `keep lowest` give 0 for none."
        raise EvaluationError(f"`{name}` can be left with no dice here", hint=hint)
    return face


PRESENT = {name: Operation("present", partial(_present, name)) for name in ("min", "max", "mode")}
"""For each function that picks a face, the operation that fails if the pool had no dice."""


def _asking_a_face(name: str, question: Question, *, by_rank: bool) -> Function:
    check = PRESENT[name]
    return Function(_POOL, lambda span, p: Apply(span, check, _ask(span, p[0], question)), by_rank)


def _rounding(name: str, rounded: Callable[[Number], int]) -> Function:
    def apply(value: Value) -> Value:
        amount = number(value, f"`{name}`")
        return amount.rounded(rounded) if isinstance(amount, Tail) else rounded(amount)

    return _on_a_number(name, apply)


def _measure(statistic: str) -> Operation:
    """Returns the operation that computes an exact statistic of a recipe."""
    return Operation(
        statistic,
        lambda pools, recipe, *settings: pools.measure(statistic, recipe, *settings),
        recipes=Recipes.MEASURED,
        on_pools=True,
        gives_a_number=statistic not in ("outcomes", "distance"),
    )


def _measuring(statistic: str) -> Function:
    return _applying((Takes.RECIPE,), _measure(statistic))


def _half_away_from_zero(value: Number) -> int:
    size = math.floor(magnitude(value) + Fraction(1, 2))
    return size if value >= 0 else -size


def _beats(pools: Pools, pool: Pool, rival: Pool) -> Result:
    won = pool_constructors.beaten(with_ranks(pools, pool), with_ranks(pools, rival))
    return pools.ask(won, questions.SIZE)


MEAN, CHANCE, MAXIMIZE, MINIMIZE = map(_measure, ["mean", "chance", "maximize", "minimize"])
DISTANCE = Operation("distance", operators.distance)
_WEIGHTS = _measure("distance")
UNIQUE = Operation("unique", pool_constructors.unique, Gives.POOL, passes_dice_on=True)


def _draw(span: Span, parts: Sequence[Node]) -> Node:
    count, deck = parts
    return Apply(span, cards.DRAW, count, Apply(deck.span, cards.AS_A_DECK, deck))


def _without(span: Span, parts: Sequence[Node]) -> Node:
    pool, removed = parts
    return Apply(
        span,
        cards.WITHOUT,
        Apply(pool.span, cards.POOL_OR_CARDS, pool),
        Apply(removed.span, cards.TO_REMOVE, removed),
    )


def _deal(span: Span, parts: Sequence[Node]) -> Node:
    """Returns the IR for `deal(pack, 5, 5)`, which is that of this block:

    { let a = draw(5, pack); let rest = without(pack, a); let b = draw(5, rest)
      [a, b, without(rest, b)] }
    """
    lets: list[tuple[Pattern, Node]] = []

    def named(value: Node) -> Variable:
        lets.append((Pattern((variable := Variable(""),)), value))
        return variable

    rest, hands = parts[0], list[Node]()
    for count in parts[1:]:
        pile = named(rest)
        hand = named(_draw(span, [count, Read(span, pile)]))
        hands.append(Read(span, hand))
        rest = _without(span, [Read(span, pile), Read(span, hand)])
    items = [Apply(span, cards.STORE, item) for item in [*hands, rest]]
    return Block(span, lets, Apply(span, operations.LIST, *items))


def _entry(signature: str, help: str, function: Function) -> tuple[str, Function]:
    return signature.partition("(")[0], function._replace(signature=signature, help=help)


_ENTRIES = [
    _entry(
        "abs(x)",
        "Gives the size of a number, without its sign.",
        _on_a_number("abs", operators.absolute),
    ),
    _entry("floor(x)", "Rounds a number down.", _rounding("floor", math.floor)),
    _entry("ceil(x)", "Rounds a number up.", _rounding("ceil", math.ceil)),
    _entry(
        "round(x)",
        "Rounds to the nearest whole number, and halves away from 0.",
        _rounding("round", _half_away_from_zero),
    ),
    _entry(
        "min(dice)",
        "Gives the lowest face, or the lowest of several arguments.",
        _asking_a_face("min", questions.LOWEST, by_rank=True),
    ),
    _entry(
        "max(dice)",
        "Gives the highest face, or the highest of several arguments.",
        _asking_a_face("max", questions.HIGHEST, by_rank=True),
    ),
    _entry(
        "mode(dice)",
        "Gives the face that shows most often.",
        _asking_a_face("mode", questions.MODE, by_rank=False),
    ),
    _entry("sum(dice)", "Adds up some dice, or a list.", _asking(questions.TOTAL)),
    _entry("len(dice)", "Counts the dice, or the items of a list.", _asking(questions.SIZE)),
    _entry("sorted(dice)", "Lists the faces, from the lowest up.", _asking(questions.FACES)),
    _entry(
        "matches(dice)",
        "Gives the size of the largest set of equal faces.",
        _asking(questions.MATCHES),
    ),
    _entry(
        "sets(dice)",
        "Lists the sizes of all sets of equal faces, largest first.",
        _asking(questions.SETS),
    ),
    _entry(
        "straight(dice)",
        "Gives the length of the longest run, such as 3 for the faces 2, 3 and 4.",
        _asking(questions.STRAIGHT),
    ),
    _entry(
        "pool(list)",
        "Turns the items of a list into dice that have landed.",
        Function(_POOL, lambda span, parts: parts[0]),
    ),
    _entry("unique(dice)", "Keeps one die of each face.", _applying(_POOL, UNIQUE)),
    _entry(
        "without(dice, others)",
        "Takes out one die or card for each of the others, which may also be a single value.",
        Function((Takes.POOL_OR_CARDS, Takes.POOL_OR_CARDS), _without),
    ),
    _entry(
        "beats(dice, others)",
        "Pairs the dice off, highest against highest, and counts the wins of the first side.",
        _applying(_TWO_POOLS, Operation("beats", _beats, on_pools=True), by_rank=True),
    ),
    _entry(
        "draw(count, cards)",
        "Draws that many cards, without putting any back.",
        Function((Takes.VALUE, Takes.POOL_OR_CARDS), _draw),
    ),
    _entry(
        "deal(cards, count, ...)",
        "Lists a hand for each count, followed by the cards that are left.",
        Function((Takes.POOL_OR_CARDS, Takes.VALUE), _deal, variadic=True, gives_way=True),
    ),
    _entry(
        "any(truths)", "Is true if at least one item of the list is true.", _asking(questions.ANY)
    ),
    _entry("all(truths)", "Is true if every item of the list is true.", _asking(questions.ALL)),
    _entry(
        "join(list, ...)",
        "Joins lists end to end.",
        _applying((Takes.CONTAINER,), operations.JOIN_LISTS, variadic=True),
    ),
    _entry(
        "reverse(list)",
        "Gives the list backwards.",
        _applying((Takes.CONTAINER,), operations.REVERSE),
    ),
    _entry(
        "put(list, place, value)",
        "Gives a list with one item changed, or a record with one field changed.",
        _applying((Takes.CONTAINER, Takes.VALUE, Takes.ITEM), operations.PUT),
    ),
    _entry(
        "mean(mechanic)",
        "Gives the exact average of a mechanic or a list.",
        _applying((Takes.RECIPE,), MEAN),
    ),
    _entry(
        "median(mechanic)",
        "Gives the middle outcome of a mechanic or a list.",
        _measuring("median"),
    ),
    _entry("variance(mechanic)", "Gives the exact variance of a mechanic.", _measuring("variance")),
    _entry(
        "chance(condition)",
        "Gives the exact probability that the condition is true.",
        _applying((Takes.RECIPE,), CHANCE),
    ),
    _entry(
        "quantile(mechanic, share)",
        "Gives the lowest outcome that has this share of the rolls at or below it.",
        _applying((Takes.RECIPE, Takes.VALUE), _measure("quantile")),
    ),
    _entry(
        "outcomes(mechanic)",
        "Lists every outcome that the mechanic can give.",
        _measuring("outcomes"),
    ),
    _entry(
        "distance(mechanic, other)",
        "Measures how much the odds of two mechanics differ, from 0 to 1.",
        Function(
            (Takes.RECIPE, Takes.RECIPE),
            lambda span, sides: Apply(span, DISTANCE, *[Apply(s.span, _WEIGHTS, s) for s in sides]),
        ),
    ),
    _entry(
        "subsets(dice)", "Lists every way to select some of the faces.", _asking(questions.SUBSETS)
    ),
    _entry(
        "choose(options)",
        "Lets the player pick one of the options.",
        _applying((Takes.ITEMS,), choices.CHOOSE),
    ),
    _entry(
        "secretly(mine, theirs)",
        "Lets both sides pick at the same time, each from its own list.",
        Function(
            (Takes.ITEMS, Takes.ITEMS),
            lambda span, lists: Apply(span, choices.SECRETLY, Apply(span, choices.PAIRS, *lists)),
        ),
    ),
    _entry(
        "opponent(choice)",
        "Hands every choice inside it to the other side.",
        _applying((Takes.UNSETTLED_RECIPE,), choices.OPPONENT),
    ),
    _entry(
        "maximize(game)",
        "Gives the highest mean that the player can reach by choosing well.",
        _applying((Takes.RECIPE,), MAXIMIZE),
    ),
    _entry(
        "minimize(game)",
        "Gives the lowest mean that the player can reach by choosing well.",
        _applying((Takes.RECIPE,), MINIMIZE),
    ),
    _entry(
        "best(game)",
        "Gives the odds of the game when it is played for the highest mean.",
        _applying((Takes.RECIPE,), choices.BEST),
    ),
]
FUNCTIONS = dict(_ENTRIES)


def built_in(name: str, arguments: int) -> Function:
    """Returns the function for a call with this many arguments.

    `max(3d6)` picks a face of one pool, but `max(a, b)` is another function, which compares values.
    """
    function = FUNCTIONS[name]
    if name in ("min", "max") and arguments > 1:
        extreme = operations.HIGHEST_OF if name == "max" else operations.LOWEST_OF
        function = _applying(_VALUE, extreme, variadic=True)
    more = function.takes[-1:] * (arguments - len(function.takes)) if function.variadic else ()
    return function._replace(takes=function.takes + more)
