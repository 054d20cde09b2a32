"""The options that say what a graph is built for, and the switches for its optimisations."""

from __future__ import annotations

from contextvars import ContextVar
from enum import Flag, auto
from typing import NamedTuple

from oddsmith.solve.games.positions import Showing


class Pass(Flag):
    """The optimisations. Every combination gives the same odds, and the tests check that."""

    INLINING = auto()
    INNER_LOOPS = auto()
    """Inlining also opens loops and tail recursions."""
    UNROLLING = auto()
    """Inlining also opens comprehensions over short lists."""
    PROPAGATION = auto()
    SPLITTING = auto()
    """Propagation also splits lists and records into registers."""
    CLEANUP = auto()
    REUSE = auto()
    FOLDING = auto()
    DEMAND = auto()


PASSES: ContextVar[Pass] = ContextVar("passes", default=~Pass(0))
"""The optimisations that are switched on."""


class Options(NamedTuple):
    passes: Pass
    is_game: bool = False
    is_played: bool = False
    """Whether the game's policy is needed, and not only its value."""
    showing: Showing = Showing.NOTHING
    is_a_mean: bool = False
    """Set for a game without choices, which finds a `mean` as `running_sums.py` describes."""
    is_probe: bool = False
    """A probe ends the game at each loop that would count its steps without a limit. It is built
    only to see whether such a loop can go on for ever."""
    is_analysed_only: bool = False
    """Set for a function that only shows `passes/demand.py` what a whole roll does. The function
    is never run, so all of it is opened, whatever that would cost in moves."""


class WrongGuess(Exception):
    """An optimisation assumed something that has turned out to be false for this program.

    Whoever builds the graph catches this, and starts again without the `culprit`.
    """

    def __init__(self, culprit: Pass) -> None:
        self.culprit = culprit
