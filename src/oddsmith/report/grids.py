"""Lays out a section as a grid of typed cells, which the text, Markdown, TSV and HTML writers
share.

For example, the outputs `d2` and `d3` give this grid, in which the percentages are `Chance` cells:

    exactly       1       2       3  mean
    d2       50.00%  50.00%          1.50
    d3       33.33%  33.33%  33.33%  2.00
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Generic, NamedTuple, TypeVar

from oddsmith.limits import spend
from oddsmith.model.records import Record
from oddsmith.model.value_text import label_text
from oddsmith.model.values import Value
from oddsmith.report.bands import Band, banded, weights_in
from oddsmith.report.cells import Amount, Answer, Cell, Chance, Figure, Numeric, Outcomes, Share
from oddsmith.report.cross_tables import MOST_BANDS, axes_of, curves_of, pairs_of
from oddsmith.report.expectations import Expectation
from oddsmith.report.figures import SUMMARY, caveats, summary_line
from oddsmith.report.sections import Kind, Section, sections, value_of
from oddsmith.report.statistics import Statistics, ranked_outcomes
from oddsmith.report.tables import Row, Rows, Style, Table, Tables, kind_of

T_co = TypeVar("T_co", covariant=True)

MOST_LINES = 100
"""The most outcomes that are listed one by one. More give finer detail in a longer table."""
BINS = 40
"""About how many bands to make when there are too many outcomes. More give finer detail."""
_SHEET_SUMMARY = "mean", "deviation", "median", "minimum", "maximum"


class Grid(NamedTuple, Generic[T_co]):
    """Lines of cells, and notes to show below them.

    The first line is the heading, and the first cell of each line is its label.
    """

    lines: Sequence[Sequence[T_co]]
    notes: list[str]

    def transposed(self) -> Grid[T_co]:
        return Grid(list(zip(*self.lines, strict=True)), self.notes)


class Paragraph(NamedTuple):
    """The prose of a `note`."""

    text: str


class FileName(NamedTuple):
    """The heading above the tables of one file, if several files were run together."""

    text: str


class Sheet(NamedTuple):
    """A table as a format writes it: some odds, or some advice of a strategy, under a title."""

    title: str
    content: Section | Grid[Cell] | None
    """A section is laid out only when a format asks for that. None is a table with no rows."""
    words: int = 1
    """How many of the first columns hold words, which are aligned left. Figures align right."""
    intro: tuple[Paragraph, ...] = ()
    """The notes that go between the title and the table."""

    def grid(self, style: Style) -> Grid[Cell]:
        if isinstance(self.content, Section):
            return grid_of(self.content, style)
        return self.content or Grid([], [])


class Contents(NamedTuple):
    """Everything that a format is asked to write."""

    tables: Tables = ()
    sheets: Sequence[Sheet] = ()
    """Further tables that are already laid out, such as those of a strategy."""
    expectations: Sequence[Expectation] = ()
    name: str | None = None
    """The title for a page."""

    def blocks(self, *, has_notes: bool = True) -> Iterator[Sheet | Paragraph | FileName]:
        """Yields the sheets, notes and names of files, in the order in which to write them."""
        for file, tables in groupby(self.tables, attrgetter("file")):
            yield from [FileName(file)] if file else []
            for table in tables:
                yield from _blocks_of(table if has_notes else replace(table, notes=()))
        yield from self.sheets


def _blocks_of(table: Table[Statistics]) -> Iterator[Sheet | Paragraph]:
    """Yields a sheet for each section of the table. Only the first sheet has the table's title.

    A note between two rows cuts the table in two there.
    """
    notes: dict[int, tuple[Paragraph, ...]] = defaultdict(tuple)
    for position, text in table.notes:
        notes[position] += (Paragraph(text),)
    yield from notes.pop(-1, ())
    intro, is_first = notes.pop(0, ()), True
    if not table.rows:
        yield from [Sheet(table.title, None, intro=intro)] if table.title else intro
    for start, end in pairwise(sorted({0, *notes, len(table.rows)})):
        for section in sections(replace(table, rows=table.rows[start:end])):
            yield Sheet(section.title or "", section, 1, intro) if is_first else Sheet("", section)
            is_first = False
        yield from notes.get(end, ())


def as_text_grid(grid: Grid[Cell], style: Style) -> Grid[str]:
    """Returns the grid with every cell formatted as text."""
    lines = [[c if isinstance(c, str) else c.text(style) for c in line] for line in grid.lines]
    return Grid(lines, grid.notes)


def shown_view(rows: Rows, view: str) -> str:
    """Returns the view in which the rows can be shown, given the `view` that was asked for.

    Yes-or-no rows always get the view "chance". `summary` needs numbers, and `at least` and `at
    most` need outcomes that have an order; otherwise they become `exactly`.
    """
    kind = kind_of(rows[0].distribution)
    if kind == "truth":
        return "chance"
    return "exactly" if (view == "summary" and kind != "number") or _unordered(rows, view) else view


def _unordered(rows: Rows, view: str) -> bool:
    if view not in ("at least", "at most") or kind_of(rows[0].distribution) in ("number", "truth"):
        return False
    return ranked_outcomes([row.distribution for row in rows]) is None


def notes_on_the_view(rows: Rows, view: str) -> list[str]:
    """Returns a note if the rows cannot be shown in a cumulative view, for lack of an order."""
    if not _unordered(rows, view):
        return []
    return [f"These words have no order, so each is shown with its own chance, not `{view}`."]


def grid_of(section: Section, style: Style) -> Grid[Cell]:
    """Returns the grid of a section, laid out for a page of unlimited width."""
    grid = _LAYOUTS[section.kind](section, style)
    return Grid(grid.lines, [*grid.notes, section.remark]) if section.remark else grid


def _with_distances(lines: list[list[Cell]], rows: Rows) -> list[list[Cell]]:
    """Adds an "off by" column, if any row has one, to a heading and a line for each row."""
    if all(row.off_by is None for row in rows):
        return lines
    cells: list[Cell] = ["off by"]
    for row in rows:
        cells.append("" if row.off_by is None else Share(row.off_by, bool(row.distribution.trials)))
    return [[*line, cell] for line, cell in zip(lines, cells, strict=True)]


def odds_grid(
    rows: Rows, view: str, style: Style, most: int = MOST_LINES, bins: int = BINS
) -> Grid[Cell]:
    """Returns a grid with a line for each row. `most` and `bins` are as in `banded`."""
    view, notes = shown_view(rows, view), notes_on_the_view(rows, view) + caveats(rows, style)
    lines: list[list[Cell]]
    if view == "chance":
        lines = [[row.label, Answer(row.distribution)] for row in rows]
        return Grid(_with_distances([["", "chance"], *lines], rows), notes)
    if view == "summary":
        names = _SHEET_SUMMARY if style.for_a_sheet else list(SUMMARY)
        lines = [[row.label, *[Figure(name, row.distribution) for name in names]] for row in rows]
        return Grid(_with_distances([["", *names], *lines], rows), notes)
    bands, folds = banded(rows, view, *style.folding(most), bins)
    is_numeric = kind_of(rows[0].distribution) == "number"
    names = ["mean"] if is_numeric and len(rows) > 1 else []
    lines = [[view, *map(Outcomes, bands), *names]]
    for row in rows:
        odds = row.distribution
        spend(80 * len(bands))
        chances = [Chance(weight, odds) for weight in weights_in(bands, odds, view)]
        lines.append([row.label, *chances, *[Figure(name, odds) for name in names]])
    if is_numeric and len(rows) == 1 and not style.for_a_sheet:
        folds.insert(0, summary_line(rows[0].distribution, style))
    return Grid(_with_distances(lines, rows), folds + notes)


def _odds(section: Section, style: Style) -> Grid[Cell]:
    """Returns the grid of some distributions, transposed if there is one row or many outcomes."""
    rows, view = section.rows, section.table.view
    grid = odds_grid(rows, view, style)
    outcomes = sum([isinstance(cell, Outcomes) for cell in grid.lines[0]])
    if shown_view(rows, view) in ("chance", "summary"):
        return grid
    return grid.transposed() if len(rows) == 1 or outcomes > max(len(rows), 10) else grid


def _values(section: Section, style: Style) -> Grid[Cell]:
    lines: list[list[Cell]] = [["", "value"]]
    lines += [[row.label, _amount(value_of(row), row.is_a_chance)] for row in section.rows]
    return Grid(_with_distances(lines, section.rows), [])


def _amount(value: Value, is_a_chance: bool) -> Share | Amount:
    if is_a_chance and isinstance(value, int | Fraction):
        return Share(Fraction(value))
    return Amount(value)


def _records(section: Section, style: Style) -> Grid[Cell]:
    records: list[Record[Value]] = [next(iter(row.distribution)) for row in section.rows]
    names = list(dict.fromkeys([name for record in records for name in record]))
    lines: list[list[Cell]] = [["", *names]]
    for row, record in zip(section.rows, records, strict=True):
        spend(80 * len(names))
        cells = [_amount(record.get(name, 0), name in row.chances) for name in names]
        lines.append([row.label, *cells])
    return Grid(_with_distances(lines, section.rows), [])


def figure_of(name: str, row: Row[Statistics], *, as_a_chance: bool) -> Numeric:
    """Returns the cell for the row's statistic of this name, in a table `by` a name."""
    if not as_a_chance:
        return Figure(name, row.distribution)
    return _amount(value_of(row), True) if row.is_a_chance else Answer(row.distribution)


def _figures(section: Section, style: Style) -> Grid[Cell]:
    values, curves = curves_of(section)
    heading: list[Cell] = [
        text if isinstance(value, Record | tuple) else Outcomes(Band([value], text))
        for value, text in zip(values, map(label_text, values), strict=True)
    ]
    lines: list[list[Cell]] = [[" \\ ".join(filter(None, axes_of(section))), *heading]]
    cell_of = partial(figure_of, section.table.figure, as_a_chance=section.has_chances)
    for label, points in curves:
        spend(80 * len(values))
        lines.append([label, *[cell_of(points[v]) if v in points else "" for v in values]])
    return Grid(lines, caveats(section.rows, style))


def _pairs(section: Section, style: Style) -> Grid[Cell]:
    (row,) = section.rows
    pairs = pairs_of(row, *style.folding(MOST_BANDS))
    corner = " \\ ".join(pairs.names)
    if style.for_a_sheet:
        corner = f"{row.label}: {corner}"
    lines: list[list[Cell]] = [[corner, *map(Outcomes, pairs.across)]]
    for band, weights in zip(pairs.down, pairs.weights, strict=True):
        spend(80 * len(weights))
        lines.append([Outcomes(band), *[Chance(weight, row.distribution) for weight in weights]])
    return Grid(lines, pairs.notes + caveats(section.rows, style))


_LAYOUTS = {
    Kind.ODDS: _odds,
    Kind.VALUES: _values,
    Kind.RECORDS: _records,
    Kind.FIGURES: _figures,
    Kind.PAIRS: _pairs,
}
