"""The operations of a game. A choice means something only in the graph of one."""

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
    """Row by row, with each option once."""
    if not first or not second:
        raise nothing_to_choose("secretly")
    check_length(len(first) * len(second), "pairs of options")
    return as_list(product(dict.fromkeys(first), dict.fromkeys(second)))


def nothing_to_choose(name: str) -> EvaluationError:
    hint = "Check `len(...) > 0` first."
    return EvaluationError(f"`{name}` can be left with nothing to choose from", hint=hint)


CHOOSE = _outside_a_game("choose")
SECRETLY = _outside_a_game("secretly")
"""Takes the `PAIRS` of two lists."""
REROLL_ANY = replace(_outside_a_game("reroll any"), gives=Gives.POOL, passes_dice_on=True)
OPPONENT = replace(_outside_a_game("opponent"), gives=Gives.EITHER, recipes=Recipes.RELAYED)

PAIRS = Operation("pairs", _pairs)

FOLLOW_A_CHOICE = replace(FOLLOW, effect=Effect.CHOOSES)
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
