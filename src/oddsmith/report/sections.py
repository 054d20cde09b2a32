"""Splits a table into sections, each of which holds rows that can share one layout.

For example, the outputs `d6`, `d8` and `d6 > 3` give two sections: one with the odds of the two
numbers, and one with the chance of the comparison.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from oddsmith.maths.odds import Odds
from oddsmith.model.records import Record
from oddsmith.model.value_text import counted, label_text, plain_text
from oddsmith.model.values import Value
from oddsmith.report.bands import shown_order
from oddsmith.report.statistics import Statistics
from oddsmith.report.tables import Row, Rows, Table, kind_of


class Kind(Enum):
    """The layout that a section needs."""

    ODDS = auto()
    """The chance of each outcome, in the table's view."""
    VALUES = auto()
    """Outputs that roll nothing, or have no outcomes."""
    RECORDS = auto()
    """Consecutive outputs that roll nothing and give records, with a column for each field."""
    FIGURES = auto()
    """A figure for each value of a `for` name."""
    PAIRS = auto()
    """The joint chances of one row's two fields."""


class Section(NamedTuple):
    """Some rows that are shown together, and the table that they come from."""

    kind: Kind
    rows: Rows
    table: Table[Statistics]
    remark: str | None = None
    """A note about the whole table, to be shown below this section."""

    @property
    def title(self) -> str | None:
        title = self.table.title
        if self.kind is not Kind.FIGURES:
            return title
        figure = "chance" if self.has_chances else self.table.figure
        return f"{title} ({figure})" if title else f"{figure} by {self.table.by}"

    @property
    def has_chances(self) -> bool:
        """Whether all its figures are chances."""
        return self.table.figure == "mean" and all(map(_is_a_chance, self.rows))


def _is_a_chance(row: Row[Statistics]) -> bool:
    return kind_of(row.distribution) == "truth" or row.is_a_chance


def sections(table: Table[Statistics]) -> list[Section]:
    """Returns the table's sections, in the order of their first rows.

    A rolled record is split into one row for each field, and also gets a section of joint odds if
    it has exactly two fields. Chances and plain numbers get separate sections, so that no column
    has both `0.65` and `40.00%`.
    """
    groups: dict[tuple[Kind, object], list[Row[Statistics]]] = defaultdict(list)
    rows = _told_apart(table)
    texts = [r for r in rows if table.by in r.params and r.distribution.kinds == {str}]
    outcomes, others = shown_order(texts) if table.figure == "mean" else [], 0
    columns: dict[int, dict[str, bool]] = defaultdict(dict)
    """For each section of records, whether each of its fields is a chance."""
    for index, whole in enumerate(rows):
        fields, swept = _fields(whole), table.by in whole.params
        if fields and whole.distribution.is_value and not swept:
            own = {name: name in whole.chances for name in fields}
            if any(columns[others].get(name, own[name]) != own[name] for name in own):
                others += 1
            columns[others] |= own
            groups[Kind.RECORDS, others].append(whole)
            continue
        others += 1
        if (whole.distribution.is_value and not swept) or not whole.distribution.kinds:
            groups[Kind.VALUES, whole.is_a_chance].append(whole)
        elif swept and outcomes and whole.distribution.kinds == {str}:
            groups[Kind.FIGURES, None] += [_chance_of(outcome, whole) for outcome in outcomes]
        elif swept:
            groups[Kind.FIGURES, None] += fields.values() or [whole]
        else:
            for field, row in fields.items() if fields else [(None, whole)]:
                groups[Kind.ODDS, (field, kind_of(row.distribution))].append(row)
            if len(fields) == 2 and not table.ranking:
                groups[Kind.PAIRS, index] = [whole]
    found = [
        Section(kind, part, table)
        for (kind, _), rows in groups.items()
        for part in (_chances_apart(rows, table) if kind is Kind.FIGURES else [rows])
    ]
    if found and table.ranking:
        found[-1] = found[-1]._replace(remark=_about_the_search(table))
    return found


def _chances_apart(rows: Rows, table: Table[Statistics]) -> list[Rows]:
    """Separates the lines of a `by` table that hold only chances from its other lines."""
    plain = {_line_of(row, table.by) for row in rows if not _is_a_chance(row)}
    parts: dict[bool, list[Row[Statistics]]] = defaultdict(list)
    for row in rows:
        parts[table.figure == "mean" and _line_of(row, table.by) not in plain].append(row)
    return list(parts.values())


def _about_the_search(table: Table[Statistics]) -> str:
    assert table.ranking
    order, field, tried = table.ranking
    kept = len(table.rows) - (order == "closest")
    by = "" if order == "closest" else f", by the mean of {field}" if field else ", by the mean"
    best = order if kept == 1 else f"{kept:,} {order}"
    return f"The {best} of {counted(tried, 'row')} tried{by}."


def _told_apart(table: Table[Statistics]) -> Rows:
    """Returns the rows, adding to any equal labels the `for` values in which their rows differ."""
    alike: dict[str, list[Row[Statistics]]] = defaultdict(list)
    for row in table.rows:
        alike[_line_of(row, table.by)].append(row)
    differing = {
        label: [
            name
            for name in dict.fromkeys([name for row in rows for name in row.params])
            if name != table.by and len({row.params.get(name) for row in rows}) > 1
        ]
        for label, rows in alike.items()
    }

    def relabelled(row: Row[Statistics]) -> Row[Statistics]:
        names = [name for name in differing[_line_of(row, table.by)] if name in row.params]
        if not names:
            return row
        values = ", ".join([f"{name} = {label_text(row.params[name])}" for name in names])
        return row.followed_by(f" ({values})")

    return list(map(relabelled, table.rows))


def _line_of(row: Row[Statistics], by: str | None) -> str:
    """Returns the row's label without the value of the `by` name."""
    return row.sweep.labels[by] if by and by in row.params and row.sweep else row.label


def value_of(row: Row[Statistics]) -> Value:
    """Returns the only outcome of a row that rolls nothing."""
    return next(iter(row.distribution), "no outcomes")


def _fields(row: Row[Statistics]) -> dict[str, Row[Statistics]]:
    """Returns a row for each field if the outcomes are records, and otherwise nothing."""
    if row.distribution.kinds != {Record}:
        return {}
    first = next(iter(row.distribution))
    return {name: row.part(name, row.distribution.marginal(name)) for name in first}


def _chance_of(outcome: Value, row: Row[Statistics]) -> Row[Statistics]:
    """Returns a yes-or-no row for whether the given row has this outcome."""
    odds = row.distribution
    weight = odds.weights.get(outcome, 0)
    weights: dict[Value, int] = {True: weight, False: odds.total - odds.unresolved_weight - weight}
    truths = Odds({truth: w for truth, w in weights.items() if w}, odds.total)
    return replace(
        row.followed_by(f": {plain_text(outcome)}"), distribution=Statistics(truths, odds.trials)
    )
