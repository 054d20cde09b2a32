"""The data of a report, which is tables of labelled rows, and the `Style` in which to show it.

Stored pickles name these classes and their fields, so neither can be renamed.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Generic, NamedTuple, TypeVar

from oddsmith.accounts import Step
from oddsmith.errors import OddsmithError
from oddsmith.model.value_text import label_text
from oddsmith.model.values import NUMBERS, Value
from oddsmith.report.statistics import Statistics
from oddsmith.solve.games.strategy import Choice

Kind_co = TypeVar("Kind_co", bound=Statistics, covariant=True)

MOST_DIGITS = 1_000
"""The most decimal places that can be asked for, which bounds the size of the output."""


class Sweep(NamedTuple):
    """The id of the output that a row came from, and its label without each `for` name's value."""

    output: int
    labels: Mapping[str, str]


def _lost_in_pickling() -> list[Choice]:
    """Replaces `Row.play` in a pickled row, because the real function cannot be pickled."""
    raise OddsmithError("a copied or pickled report has no strategy", hint="Run the script again.")


@dataclass(frozen=True)
class Row(Generic[Kind_co]):
    """A result: the `distribution` of an output for one set of `for` values, with its `label`."""

    label: str
    distribution: Kind_co
    params: dict[str, Any] = field(default_factory=dict, compare=False)
    """The value of each of the output's `for` names in this row."""
    sweep: Sweep | None = field(default=None, compare=False, repr=False)
    steps: tuple[Step, ...] = field(default=(), compare=False, repr=False)
    """The techniques that evaluated the row, if the report was made with `explain=True`."""

    play: Callable[[], list[Choice]] | None = field(default=None, compare=False, repr=False)
    """A function that returns best play at each choice, or None if the row has no game."""

    chances: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """The fields of a value that are probabilities. The name "" stands for the whole value."""
    off_by: Fraction | None = field(default=None, repr=False)
    """The row's distance from the wanted odds, in a `table closest`."""

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"play": _lost_in_pickling if self.play else None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"params": {}} | state)

    @property
    def is_a_chance(self) -> bool:
        return "" in self.chances

    def followed_by(self, text: str) -> Row[Statistics]:
        """Returns a copy of the row with `text` appended to each form of its label."""
        sweep = self.sweep
        if sweep:
            sweep = sweep._replace(labels={key: own + text for key, own in sweep.labels.items()})
        return replace(self, label=self.label + text, sweep=sweep)

    def part(self, name: str, distribution: Statistics) -> Row[Statistics]:
        """Returns the row for the field `name`, given the `distribution` of that field."""
        chances = frozenset([""] if name in self.chances else [])
        return replace(self.followed_by(f": {name}"), distribution=distribution, chances=chances)


class Ranking(NamedTuple):
    """How a search ranked its rows. `field` is the field whose mean was compared, if any."""

    order: str
    """`lowest`, `highest` or `closest`"""
    field: str | None
    tried: int
    """The number of rows that were tried, including those that are not shown."""


class Note(NamedTuple):
    """A paragraph of prose in a table."""

    position: int
    """How many of the table's rows come before the note, or -1 if it is above the title too."""
    text: str


@dataclass(frozen=True)
class Table(Generic[Kind_co]):
    """Some `rows` that are shown together, under an optional `title`.

    `view` is "exactly", "at least", "at most" or "summary". `ranking` is set for a search.
    """

    title: str | None
    view: str
    rows: tuple[Row[Kind_co], ...]
    by: str | None = None
    """The `for` name whose values go across the columns, each with one `figure`."""
    figure: str = "mean"
    """The statistic to show in a table with `by`: "mean", "median" or "deviation"."""
    ranking: Ranking | None = field(default=None, repr=False)
    notes: tuple[Note, ...] = field(default=(), repr=False)
    file: str | None = field(default=None, repr=False)
    """The file that the table is from, if several files were run together."""


Rows = Sequence[Row[Statistics]]
Tables = Sequence[Table[Statistics]]


@dataclass(frozen=True)
class Style:
    """The options for rendering. `Report.render` describes them."""

    exact: bool = False
    digits: int = 2
    width: int = 80
    colour: bool = False
    ascii_only: bool = False
    for_a_sheet: bool = False
    """Whether the output is for a spreadsheet, with one plain value a cell and nothing folded."""

    def folding(self, most: int) -> tuple[int | None, int | None]:
        """Returns the `digits` and `most` to pass to `banded`, where None turns a reduction off."""
        if self.for_a_sheet:
            return None, None
        return self.digits, None if self.exact else most


def full_label(labels: Mapping[str, str], params: Mapping[str, Value]) -> str:
    """Returns a label with any `for` values that it does not show, as in `damage (u = Orc)`.

    `labels` has the label under "", and under each `for` name the label without that name's value.
    """
    unshown = [name for name in params if labels.get(name) == labels[""]]
    values = ", ".join([f"{name} = {label_text(params[name])}" for name in unshown])
    return f"{labels['']} ({values})" if values else labels[""]


def checked_style(exact: bool, digits: int, width: int, colour: bool, ascii_only: bool) -> Style:
    """Returns the style for arguments that come from a user of the library, after checking them."""
    if not isinstance(digits, int) or not isinstance(width, int | float):
        raise TypeError("`digits` and `width` must be whole numbers")
    if not 0 <= digits <= MOST_DIGITS:
        raise ValueError(f"the digits must be from 0 to {MOST_DIGITS}; not {digits!r}")
    return Style(exact, digits, max(width, 20), colour, ascii_only)


def kind_of(distribution: Statistics) -> str:
    """Returns "truth", "number" or "list" if all outcomes are of that kind, or else "text"."""
    kinds = distribution.kinds
    if kinds == {bool}:
        return "truth"
    return "number" if kinds <= NUMBERS else "list" if kinds == {tuple} else "text"
