"""What a report is made of, and how it is to be shown."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Generic, NamedTuple, TypeVar

from oddsmith.accounts import Step
from oddsmith.errors import OddsmithError
from oddsmith.model.values import NUMBERS
from oddsmith.report.statistics import Statistics
from oddsmith.solve.games.strategy import Choice

Kind_co = TypeVar("Kind_co", bound=Statistics, covariant=True)


class Sweep(NamedTuple):
    """Which output a row came from, and its label without the value of each `for` name."""

    output: int
    labels: Mapping[str, str]


def _lost_in_pickling() -> list[Choice]:
    raise OddsmithError("a copied or pickled report has no strategy", hint="Run the script again.")


@dataclass(frozen=True)
class Row(Generic[Kind_co]):
    label: str
    distribution: Kind_co
    params: dict[str, Any] = field(default_factory=dict, compare=False)
    """The values of its `for` names."""
    sweep: Sweep | None = field(default=None, compare=False, repr=False)
    steps: tuple[Step, ...] = field(default=(), compare=False, repr=False)
    """How it was worked out, if that was asked for."""

    play: Callable[[], list[Choice]] | None = field(default=None, compare=False, repr=False)
    """Gives what best play does, if it has a game."""

    chances: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """Of a value: the fields that are chances, or "" if it is one itself."""
    off_by: Fraction | None = field(default=None, repr=False)
    """In a table of the closest rows, its distance from the wanted odds."""

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"play": _lost_in_pickling if self.play else None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"params": {}} | state)

    @property
    def is_a_chance(self) -> bool:
        return "" in self.chances

    def followed_by(self, text: str) -> Row[Statistics]:
        """With the text after each form of its label."""
        sweep = self.sweep
        if sweep:
            sweep = sweep._replace(labels={key: own + text for key, own in sweep.labels.items()})
        return replace(self, label=self.label + text, sweep=sweep)

    def part(self, name: str, distribution: Statistics) -> Row[Statistics]:
        """The row of one of its fields."""
        chances = frozenset([""] if name in self.chances else [])
        return replace(self.followed_by(f": {name}"), distribution=distribution, chances=chances)


class Ranking(NamedTuple):
    order: str
    """`lowest`, `highest` or `closest`"""
    field: str | None
    tried: int
    """How many rows there were, with those that are left out."""


@dataclass(frozen=True)
class Table(Generic[Kind_co]):
    title: str | None
    view: str
    rows: tuple[Row[Kind_co], ...]
    by: str | None = None
    """The `for` name whose values go across the columns, each with one `figure`."""
    figure: str = "mean"
    ranking: Ranking | None = field(default=None, repr=False)


Rows = Sequence[Row[Statistics]]
Tables = Sequence[Table[Statistics]]


@dataclass(frozen=True)
class Style:
    exact: bool = False
    digits: int = 2
    width: int = 80
    colour: bool = False
    ascii_only: bool = False
    for_a_sheet: bool = False
    """Each cell is one plain value, and nothing is folded."""

    def folding(self, most: int) -> tuple[int | None, int | None]:
        """The digits below which the ends are folded, and the outcomes past which all are."""
        if self.for_a_sheet:
            return None, None
        return self.digits, None if self.exact else most


def kind_of(distribution: Statistics) -> str:
    kinds = distribution.kinds
    if kinds == {bool}:
        return "truth"
    return "number" if kinds <= NUMBERS else "list" if kinds == {tuple} else "text"
