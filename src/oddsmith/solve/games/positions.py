"""What best play needs to know of a game's graph."""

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
    """A story also tells each roll as the text has it."""


class Move(Enum):
    """What kind of choice, or of roll, a position is."""

    PLAIN = auto()
    SECRET = auto()
    """Its options are pairs, row by row."""
    REROLL = auto()
    """Its options are the faces to roll again, or it is the roll of one of those dice."""


class Position(NamedTuple):
    span: Span
    names: dict[str, Operand]
    """What can still be read from here, from the outermost name to the innermost."""
    opposed: bool
    values: Operands
    """The options of a choice, or the outcomes of a roll."""
    weights: Sequence[int]
    """Those of a roll."""
    move: Move
    listing: Collection[str]
    """The names that are only its list of options."""
    sources: Collection[str]
    """Those that nothing reads later, from which the options were made."""

    def __str__(self) -> str:
        names = ", ".join(f"{name} = {shown(value)}" for name, value in self.names.items())
        return f"`{' '.join(self.span.text.split())}`" + (f" with {names}" if names else "")


class Board(Protocol):
    @property
    def chain(self) -> Chain:
        """It is closed. The row of a choice has no weights."""

    @property
    def sides(self) -> Sequence[int]:
        """At each node: 1 if the player chooses, -1 if the other side does, and otherwise 0."""

    @property
    def secrets(self) -> Mapping[int, int]:
        """For each secret choice, how many options the second list has."""

    @property
    def rewards(self) -> Mapping[int, Odds[Amount]]:
        """What each end, and some other nodes, add to the result."""

    def position(self, node: int) -> Position: ...

    def following(self, node: int, place: int) -> int:
        """Where the value at this place of a position leads."""


def open_ended(span: Span | None = None) -> EvaluationError:
    hint = "Bound it, with `depth N`, `limit N` or a cap such as `min(..., N)`."
    return EvaluationError("best play must be exact, and this has no last outcome", span, hint)
