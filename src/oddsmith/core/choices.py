"""The operations that make a mechanic a game, such as `choose` and `reroll any`.

A choice cannot be evaluated by itself. Inside `maximize`, `minimize` or `best`, `graph/` compiles
it to a node of the game. So the function of such an operation runs only outside a game, and all it
does is raise an error.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import NoReturn

from oddsmith.core.ir import Effect, Gives, Operation, Recipes
from oddsmith.core.operations import FOLLOW
from oddsmith.errors import EvaluationError
from oddsmith.limits import check_length
from oddsmith.model.checks import as_list
from oddsmith.model.trays import Tray
from oddsmith.model.values import Values


def _outside_a_game(name: str) -> Operation:
    def refuse(*_: object) -> NoReturn:
        hint = "Put the whole mechanic in `maximize`, `minimize` or `best`, with no `mean` between."
        raise EvaluationError(f"`{name}` needs a game to belong to", hint=hint)

    return Operation(name, refuse, effect=Effect.CHOOSES)


def _pairs(first: Values, second: Values) -> Values:
    """Returns every pair of distinct options, in the order of the rows of a payoff matrix."""
    if not first or not second:
        raise nothing_to_choose("secretly")
    check_length(len(first) * len(second), "pairs of options")
    return as_list(product(dict.fromkeys(first), dict.fromkeys(second)))


def nothing_to_choose(name: str) -> EvaluationError:
    hint = "Check `len(...) > 0` first."
    return EvaluationError(f"`{name}` can be left with nothing to choose from", hint=hint)


CHOOSE = _outside_a_game("choose")
SECRETLY = _outside_a_game("secretly")
"""The choice that both sides make at once. Its operand is the `PAIRS` of their two lists."""
REROLL_ANY = replace(_outside_a_game("reroll any"), gives=Gives.POOL, passes_dice_on=True)
OPPONENT = replace(_outside_a_game("opponent"), gives=Gives.EITHER, recipes=Recipes.RELAYED)

PAIRS = Operation("pairs", _pairs)

FOLLOW_A_CHOICE = replace(FOLLOW, effect=Effect.CHOOSES)
"""`FOLLOW`, for a program in which a recipe that is passed around may contain a choice."""
BEST = Operation(
    "best", lambda pools, game: pools.best(game), recipes=Recipes.PLAYED, on_pools=True
)

# The steps of a `reroll any`. Each takes a tray first, which `model/trays.py` explains.
TRAY = Operation("tray", Tray.of)
WHOLE = Operation("whole", Tray.whole)
KEEPS = Operation("keeps", Tray.keeps)
IS_WHOLE = Operation("is whole", Tray.is_whole)
THROW = Operation("throw", Tray.with_one_more, effect=Effect.ROLLS)
HAND = Operation("hand", lambda tray, part: tray.hand(part), Gives.POOL)
