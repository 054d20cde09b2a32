"""The interface between a game's graph and the code that solves and shows it.

`exact/game_graphs.py` implements `Board`, so that this folder need not know how games are compiled.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from enum import Enum, IntEnum, auto
from typing import NamedTuple, Protocol

from oddsmith.core.definite import shown
from oddsmith.core.ir import Operand, Operands
from oddsmith.errors import EvaluationError
from oddsmith.maths.odds import Odds
from oddsmith.maths.tail import Amount
from oddsmith.solve.chain import Chain
from oddsmith.source import Span


class Showing(IntEnum):
    """How much of a game's play will be shown. Each level includes those before it."""

    NOTHING = 0
    POSITIONS = 1
    """A strategy shows the names at each choice."""
    STORY = 2
    """A story also shows each roll as it is written in the program."""


class Move(Enum):
    """The kind of choice or roll that is made at a position."""

    PLAIN = auto()
    SECRET = auto()
    """A secret choice. Its options are all pairs of the two sides' picks, row by row."""
    REROLL = auto()
    """A `reroll any`: either the choice of faces to roll again, or the roll of one such die."""


class Position(NamedTuple):
    """Describes one choice or roll of a game, for a strategy, a story or an error message."""

    span: Span
    names: dict[str, Operand]
    """The variables that can still be read from here, from the outermost to the innermost."""
    opposed: bool
    """Whether the choice is the opponent's."""
    values: Operands
    """The options of a choice, or the outcomes of a roll."""
    weights: Sequence[int]
    """The weight of each outcome of a roll. Empty for a choice."""
    move: Move
    listing: Collection[str]
    """The names that only hold the choice's list of options, and so need no column in a table."""
    sources: Collection[str]
    """The names from which the options were made, and which nothing reads afterwards."""

    def __str__(self) -> str:
        names = ", ".join(f"{name} = {shown(value)}" for name, value in self.names.items())
        return f"`{' '.join(self.span.text.split())}`" + (f" with {names}" if names else "")


class Board(Protocol):
    """The fully explored graph of a game. Play starts at node 0."""

    @property
    def chain(self) -> Chain:
        """The nodes and their moves, with every row already explored. The row of a choice has no
        weights.
        """

    @property
    def sides(self) -> Sequence[int]:
        """For each node, 1 if the player chooses, -1 if the opponent does, and otherwise 0."""

    @property
    def secrets(self) -> Mapping[int, int]:
        """For each secret choice, how many options the second list has."""

    @property
    def rewards(self) -> Mapping[int, Odds[Amount]]:
        """The odds of the amount that a node adds to the result. Every end has one."""

    def position(self, node: int) -> Position: ...

    def following(self, node: int, place: int) -> int:
        """Returns the node that follows when the position's value at index `place` is rolled."""


def open_ended_error(span: Span | None = None) -> EvaluationError:
    """Returns the error for a game with an endless roll in it, which cannot be solved exactly."""
    hint = "Give it a largest outcome, with `depth N`, `limit N` or `min(..., N)`."
    return EvaluationError("best play must be exact, and this has no last outcome", span, hint)
