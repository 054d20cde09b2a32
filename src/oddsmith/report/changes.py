"""Pairs the rows of two versions of a report, and measures how each pair differs.

Rows are paired by their table's title, their label and their `for` values. `comparison.py` shows
the result.

Stored pickles name these classes and their fields, so neither can be renamed.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeVar

from oddsmith.errors import OddsmithError
from oddsmith.limits import tick
from oddsmith.model.value_text import label_text
from oddsmith.model.values import NUMBERS, Value, canonical
from oddsmith.report.expectations import Expectation
from oddsmith.report.statistics import Moment, Statistics
from oddsmith.report.tables import Row, Tables, full_label, kind_of

T = TypeVar("T")


@dataclass(frozen=True)
class Place:
    """Says which row is meant: the title of its table, its label and its `for` values."""

    title: str | None
    label: str
    params: dict[str, Any] = field(compare=False)
    name: str
    """The label, followed by any `for` values that the label does not show."""


@dataclass(frozen=True)
class Change:
    """A row whose odds differ between the two versions.

    `figure` is "mean", "chance" or "distance". For a mean or a chance, `change` is `new - old`. For
    a distance, `change` is the distance between the two distributions, and `old` and `new` are the
    equal means, or the values of a row that rolls nothing, or else None.
    """

    place: Place
    figure: str
    old: Value | None
    new: Value | None
    change: Fraction
    is_exact: bool = True
    """False if the figures come from an open-ended result, and are only very nearly right."""

    @property
    def relative(self) -> Fraction | None:
        """The change as a share of the old figure, or None if that figure was 0.

        A distance is already a share, and is returned as it is.
        """
        if self.figure == "distance":
            return self.change
        return self.change / abs(self.old) if isinstance(self.old, Fraction) and self.old else None


def rows_by_key(tables: Tables) -> dict[object, tuple[Place, Row[Statistics]]]:
    """Returns each row with its place, under the key by which it is paired."""
    rows = [(table.title, row) for table in tables for row in table.rows]
    if any(row.distribution.trials for _, row in rows):
        hint = "Two estimates differ by chance, even where nothing has changed."
        raise OddsmithError("only exact odds can be compared, and this is an estimate", hint=hint)
    return _numbered(
        ((title, row.label, _key_of(row.params)), (_place_of(title, row), row))
        for title, row in rows
    )


def expectations_by_key(expectations: Iterable[Expectation]) -> dict[object, Expectation]:
    return _numbered(((one.label, _key_of(one.params)), one) for one in expectations)


def _key_of(params: Mapping[str, Value]) -> object:
    """Returns a key for some `for` values, in which a record that has a name counts as that."""
    return frozenset([(name, label_text(value)) for name, value in params.items()])


def _numbered(entries: Iterable[tuple[object, T]]) -> dict[object, T]:
    """Returns the entries as a `dict`. Those with equal keys are told apart by their order."""
    counts, found = Counter[object](), dict[object, T]()
    for key, entry in entries:
        counts[key] += 1
        found[key, counts[key]] = entry
    return found


def _place_of(title: str | None, row: Row[Statistics]) -> Place:
    name = full_label(row.sweep.labels, row.params) if row.sweep else row.label
    return Place(title, row.label, row.params, name)


def change_between(place: Place, old: Row[Statistics], new: Row[Statistics]) -> Change | None:
    """Returns how a row has changed, or None if its odds are the same."""
    tick()
    before, after = _mean_of(old.distribution), _mean_of(new.distribution)
    if before and after:
        change = after.value - before.value
        if abs(change) > (before.error or 0) + (after.error or 0):
            is_a_chance = all(
                r.is_a_chance or kind_of(r.distribution) == "truth" for r in (old, new)
            )
            figure, is_exact = (
                "chance" if is_a_chance else "mean",
                before.is_exact and after.is_exact,
            )
            return Change(place, figure, before.value, after.value, change, is_exact)
    a, b = old.distribution, new.distribution
    # Whatever is unresolved may be listed on one side only, without being a real difference.
    if (distance := _distance(a, b)) <= a.unresolved + b.unresolved:
        return None
    figures: list[Value | None] = [None, None]
    if before and after and before.is_exact and after.is_exact:
        figures = [before.value, after.value]
    elif a.is_value and b.is_value:
        figures = [next(iter(a)), next(iter(b))]
    return Change(
        place, "distance", figures[0], figures[1], distance, not a.unresolved + b.unresolved
    )


def _mean_of(odds: Statistics) -> Moment | None:
    """Returns the mean, or None if the outcomes are not numbers or their mean is not known."""
    if not odds.kinds or not odds.kinds <= NUMBERS or odds.has_no_mean:
        return None
    return odds.precise_mean if odds.precise_mean.is_known else None


def _distance(a: Statistics, b: Statistics) -> Fraction:
    """Returns the total variation distance of the listed outcomes, without rescaling them."""
    apart = Counter[Value]()
    for odds, scale in ((a, b.total), (b, -a.total)):
        for outcome, weight in odds.weights.items():
            apart[canonical(outcome)] += weight * scale
    return Fraction(sum(map(abs, apart.values())), 2 * a.total * b.total)
