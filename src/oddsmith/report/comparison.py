"""The public `Comparison` class, which shows what has changed between two versions of a report.

`changes.py` pairs the rows and measures them. This module lays the result out as sheets for the
usual writers, or as CSV or JSON.

Stored pickles name this class and its fields, so neither can be renamed.
"""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from oddsmith.limits import Limits, budget, showing
from oddsmith.model.value_text import counted, fraction_text, plain_text
from oddsmith.model.values import Value
from oddsmith.report.cells import Cell, Compared, Share
from oddsmith.report.changes import Change, Place, change_between, expectations_by_key, rows_by_key
from oddsmith.report.data import json_document, json_expectation, json_params, json_value
from oddsmith.report.decimals import plain_decimal
from oddsmith.report.expectations import Expectation
from oddsmith.report.grids import Contents, Grid, Sheet
from oddsmith.report.page import render_fragment
from oddsmith.report.spreadsheets import as_csv_text
from oddsmith.report.strategy import WRITERS
from oddsmith.report.tables import Style, checked_style

FORMATS = (*WRITERS, "csv", "json")


class ExpectationChanges(NamedTuple):
    """The expectations that differ between two versions.

    `removed` comes from the old report, and the other three fields come from the new one.
    """

    newly_broken: tuple[Expectation, ...]
    newly_met: tuple[Expectation, ...]
    added: tuple[Expectation, ...]
    removed: tuple[Expectation, ...]


@dataclass(frozen=True)
class Comparison:
    """The differences between two reports, as `Report.against` finds them.

    `changed` has the rows whose odds differ, with the largest relative change first. `added` and
    `removed` have the rows that only one version has, and `unchanged` counts the other rows.
    `expectations` holds all those of the new version.
    """

    changed: tuple[Change, ...]
    added: tuple[Place, ...]
    removed: tuple[Place, ...]
    unchanged: int
    expectation_changes: ExpectationChanges
    expectations: tuple[Expectation, ...]
    title: str
    has_several_titles: bool = field(default=False, repr=False)
    """Whether the rows come from tables with different titles, which must then be shown."""
    _limits: Limits | None = field(default=None, compare=False, repr=False)

    @staticmethod
    def of(new: Contents, old: Contents) -> Comparison:
        rows, old_rows = rows_by_key(new.tables), rows_by_key(old.tables)
        paired = [
            change_between(place, old_rows[key][1], row)
            for key, (place, row) in rows.items()
            if key in old_rows
        ]
        now, before = expectations_by_key(new.expectations), expectations_by_key(old.expectations)
        flipped = [now[key] for key in now if key in before and now[key].holds != before[key].holds]
        is_named = new.name and old.name and new.name != old.name
        return Comparison(
            tuple(sorted(filter(None, paired), key=_largest_first)),
            tuple([place for key, (place, _) in rows.items() if key not in old_rows]),
            tuple([place for key, (place, _) in old_rows.items() if key not in rows]),
            paired.count(None),
            ExpectationChanges(
                tuple([one for one in flipped if not one.holds]),
                tuple([one for one in flipped if one.holds]),
                tuple([now[key] for key in now if key not in before]),
                tuple([before[key] for key in before if key not in now]),
            ),
            tuple(new.expectations),
            f"Changes from {old.name} to {new.name}" if is_named else "Changes from old to new",
            len({place.title for place, _ in [*rows.values(), *old_rows.values()]}) > 1,
            budget().limits_set,
        )

    def render(
        self,
        format: str = "text",
        *,
        exact: bool = False,
        digits: int = 2,
        width: int = 80,
        colour: bool = False,
        ascii_only: bool = False,
        limits: Limits | None = None,
    ) -> str:
        """Returns the comparison in any format but "svg". The options are `Report.render`'s."""
        style = checked_style(exact, digits, width, colour, ascii_only)
        if format not in FORMATS:
            raise ValueError(f"a comparison's formats are {', '.join(FORMATS)}; not {format!r}")
        with showing(limits, self._limits):
            if format not in WRITERS:
                return self._csv() if format == "csv" else self._json()
            contents = self._contents(style)
            if format == "html":  # a page has the title as its heading
                first, *others = contents.sheets
                contents = Contents((), [first._replace(title=""), *others], *contents[2:])
            return WRITERS[format](contents, style)

    def fragment(self, *, exact: bool = False, digits: int = 2) -> str:
        """Returns the comparison as HTML, to be put into another page."""
        style = Style(exact, digits)
        with showing(None, self._limits):
            return render_fragment(self._contents(style), style)

    def __str__(self) -> str:
        return self.render().rstrip("\n")

    def _repr_html_(self) -> str:
        return self.fragment()

    def _contents(self, style: Style) -> Contents:
        heading = ["row", "figure", "old", "new", "change", "relative"]
        places = [change.place for change in self.changed]
        changes = self._lines([heading, *map(_cells, self.changed)], places)
        text_columns = changes[0].index("old") if changes else 1
        notes = [] if changes else ["No odds differ."]
        sheets = [Sheet(self.title, Grid(changes, notes), text_columns)]
        for title, own in (("Rows added", self.added), ("Rows removed", self.removed)):
            if lines := self._lines([["row"], *[[place.name] for place in own]], own):
                sheets.append(Sheet(title, Grid(lines, []), 2))
        if cells := [[status, one.text(style)] for status, one in self._expectation_changes()]:
            sheets.append(Sheet("Expectations", Grid([["status", "expectation"], *cells], []), 2))
        verb = "is" if self.unchanged == 1 else "are"
        sheets.append(Sheet("", Grid([], [f"{counted(self.unchanged, 'row')} {verb} unchanged."])))
        return Contents((), sheets, self.expectations, self.title)

    def _lines(
        self, lines: Sequence[Sequence[Cell]], places: Sequence[Place]
    ) -> list[Sequence[Cell]]:
        """Returns a heading and a line for each place, with its table's title if needed."""
        if not self.has_several_titles or not places:
            return list(lines) if places else []
        titles = ["table", *[place.title or "" for place in places]]
        return [[title, *line] for title, line in zip(titles, lines, strict=True)]

    def _expectation_changes(self) -> Iterator[tuple[str, Expectation]]:
        for status, expectations in self.expectation_changes._asdict().items():
            yield from [(status.replace("_", " "), one) for one in expectations]

    def _csv(self) -> str:
        lines: list[list[Value | None]] = []
        for change in self.changed:
            place, figures = change.place, [change.old, change.new, change.change, change.relative]
            lines.append(["changed", place.title, place.name, change.figure, *figures])
        lines += [["added", place.title, place.name] for place in self.added]
        lines += [["removed", place.title, place.name] for place in self.removed]
        for status, one in self._expectation_changes():
            lines.append([status, None, one.full_label or one.label, "expectation"])
        lines.append(["unchanged", None, None, "rows", self.unchanged, self.unchanged])
        heading = ["status", "table", "row", "figure", "old", "new", "change", "relative"]
        writer = csv.DictWriter(text := io.StringIO(), heading, lineterminator="\n")
        writer.writeheader()
        writer.writerows(dict(zip(heading, map(_csv_cell, line), strict=False)) for line in lines)
        return text.getvalue()

    def _json(self) -> str:
        changes = self.expectation_changes._asdict().items()
        comparison = {
            "changed": list(map(_json_change, self.changed)),
            "added": list(map(_json_place, self.added)),
            "removed": list(map(_json_place, self.removed)),
            "unchanged": self.unchanged,
            "expectations": {status: list(map(json_expectation, own)) for status, own in changes},
        }
        expectations = list(map(json_expectation, self.expectations))
        return json_document({"comparison": comparison, "expectations": expectations})


def _largest_first(change: Change) -> tuple[bool, Fraction]:
    """Returns a sort key by which changes from 0 come first, and then the largest relative ones."""
    return change.relative is not None, -abs(change.relative or change.change)


def _cells(change: Change) -> list[Cell]:
    """Returns the line of the table for a row that has changed."""
    is_a_chance, is_rough = change.figure == "chance", not change.is_exact
    pair = [value for value in (change.old, change.new) if value is not None]
    cells: list[Cell] = [Compared(value, pair, is_a_chance, is_rough) for value in pair]
    old, new = cells or ["", ""]
    if change.figure == "distance":
        return [change.place.name, "distance", old, new, Share(change.change, is_rough), ""]
    difference = Compared(change.change, [0, change.change], is_a_chance, is_rough, is_signed=True)
    share = change.relative
    relative = "from 0" if share is None else Compared(share, [0, share], True, is_rough, True)
    return [change.place.name, change.figure, old, new, difference, relative]


def _csv_cell(value: Value | None) -> str:
    if isinstance(value, int | Fraction) and not isinstance(value, bool):
        return plain_decimal(Fraction(value))
    return "" if value is None else as_csv_text(plain_text(value))


def _json_place(place: Place) -> dict[str, object]:
    return {"table": place.title, "label": place.label, "params": json_params(place.params)}


def _json_change(change: Change) -> dict[str, object]:
    def figure(value: Value | None) -> object:
        if not isinstance(value, Fraction):
            return None if value is None else {"value": json_value(value)}
        return fraction_text(value) if change.is_exact else {"approximately": plain_decimal(value)}

    names = "old", "new", "change", "relative"
    figures = {name: figure(getattr(change, name)) for name in names}
    return _json_place(change.place) | {"figure": change.figure} | figures
