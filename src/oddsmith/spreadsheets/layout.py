"""Finds the table in the text of a CSV file: its separator, its headings and its rows.

People save spreadsheets with more in them than the table. All of this is passed over:

    Roster for spring;;          a title above the headings
    ;Name;Points                 an empty column
    ;;                           an empty row
    ;Militia;50
"""

from __future__ import annotations

import csv
import io
import re
from typing import NamedTuple

from oddsmith.errors import ParseError
from oddsmith.limits import budget, check_length, exceeded, tick
from oddsmith.source import CellSource, Span
from oddsmith.spreadsheets.cells import is_an_amount

_TOTALS = re.compile(r"((grand )?totals?|sum|average|summe|gesamt(summe)?|mittelwert):?", re.I)
"""The first cell of a row that sums up the table, in English or in German."""
_HEADING_SEARCH_ROWS = 10
"""How many rows are searched for the first one with numbers, which the headings must be above."""


class Line(NamedTuple):
    """A row of the file that is not empty, with the text of each filled cell by its column."""

    number: int
    cells: dict[int, str]
    is_split: bool
    """Whether the separator occurs in the row."""


class Layout(NamedTuple):
    """The table in a file. `path` is the file's name for errors."""

    path: str
    separator: str
    headings: Line
    rows: list[Line]

    def span_of(self, row: Line, column: int) -> Span:
        """Returns the span of a whole cell, whose errors name its file, row and column."""
        text, name = row.cells.get(column, ""), _letters(column)
        if row is not self.headings and column in self.headings.cells:
            name = f"`{self.headings.cells[column][:60]}`"
        return Span(CellSource(text, f"{self.path}, row {row.number}, column {name}"), 0, len(text))


def layout_of(text: str, path: str) -> Layout:
    """Returns the table in the text, or raises an error that says why there is none."""
    if "\0" in text:  # UTF-16 without a byte order mark can also be decoded as UTF-8
        hint = 'Save the file as UTF-8. In Excel, pick the file type "CSV UTF-8".'
        raise ParseError(f"{path} is not UTF-8 text", hint=hint)
    separators = "\t" if path.lower().endswith(".tsv") else ",;\t"
    separator = max(separators, key=lambda one: _fitness(text, path, one))
    headings, *rows = lines = _from_the_headings(_lines(text, path, separator, strict=True))
    layout = Layout(path, separator, headings, rows)
    if len(rows) > budget().limits.rows:
        raise exceeded("rows", f"{path} has too many rows")
    check_length(len(lines) * len(headings.cells), "cells")
    if not _could_be_headings(headings):
        hint = "Put a heading above each column."
        span = layout.span_of(headings, min(headings.cells))
        raise ParseError("this row should have the headings, but it has only numbers", span, hint)
    for row in rows:
        for column in sorted(row.cells.keys() - headings.cells.keys()):
            hint = (
                f"Give the column a heading in row {headings.number}, or empty it. If this cell is "
                "the end of the one before it, put that one in double quotes."
            )
            raise ParseError("this cell is under no heading", layout.span_of(row, column), hint)
    for last in rows[-1:]:
        if _TOTALS.fullmatch(last.cells[column := min(last.cells)]):
            message = "this looks like a row of totals, which would count as one more record"
            hint = "Delete the row before you save the file as CSV."
            raise ParseError(message, layout.span_of(last, column), hint)
    return layout


def _lines(text: str, path: str, separator: str, *, strict: bool) -> list[Line]:
    """Returns the rows that are not empty. With `strict`, a misplaced quote is an error."""
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    lines, number = [], 0
    try:
        for number, cells in enumerate(reader, 1):
            tick()
            if filled := {at: cell.strip() for at, cell in enumerate(cells) if cell.strip()}:
                lines.append(Line(number, filled, len(cells) > 1))
    except csv.Error as error:
        hint = "Check the double quotes in that row. A cell that starts with one must end with one."
        raise ParseError(f"{path}, row {number + 1}: {error}", hint=hint) from None
    if not lines:
        raise ParseError(f"{path} is empty", hint="It needs a row of headings, and rows below it.")
    return lines


def _from_the_headings(lines: list[Line]) -> list[Line]:
    """Returns the lines without the titles at the top.

    Leading rows that fill at most half of the columns are skipped. The headings are then the
    widest row above the next row that has a number.
    """
    widest = max([len(line.cells) for line in lines])
    start = next(index for index, line in enumerate(lines) if 2 * len(line.cells) > widest)
    for index in range(start + 1, min(len(lines), start + _HEADING_SEARCH_ROWS)):
        if _has_a_number(lines[index]):
            start = max(range(start, index), key=lambda above: len(lines[above].cells))
            break
    if start and _lacks_a_heading(lines[start - 1], lines[start]):
        start -= 1
    return lines[start:]


def _has_a_number(line: Line) -> bool:
    return any(map(is_an_amount, line.cells.values()))


def _lacks_a_heading(narrow: Line, wide: Line) -> bool:
    """Whether a row that seems to be a title is more likely the headings, with some left empty.

    That is so for `,Damage,Range` above `Levy,d6,short`, and for `Name,Points` above `Levy,40,a,b`.
    Skipping the first row would silently turn the first record into the headings.
    """
    is_indented = min(narrow.cells) > min(wide.cells)
    return len(narrow.cells) > 1 and (is_indented or _has_a_number(wide))


def _could_be_headings(line: Line) -> bool:
    return any(cell.strip(",;") and not is_an_amount(cell) for cell in line.cells.values())


def _fitness(text: str, path: str, separator: str) -> tuple[int, int]:
    """Returns a score for the separator, which is higher the more rows it splits.

    Ties go to the separator that gives more columns. A table of one column scores 0.
    """
    try:
        lines = _lines(text, path, separator, strict=False)
    except ParseError:
        return -1, 0
    headings, *_ = table = _from_the_headings(lines)
    if not _could_be_headings(headings):
        return -1, 0
    score = sum([1 if line.is_split else -1 for line in table]) if headings.is_split else 0
    if score <= 0 and headings.is_split:
        # Most rows fill only their first cell, as in `Name,Note`, `Levy`, `Ogre`. Trust the first
        # row of the file. A later row that is split is more likely to be a text with a comma in it.
        score = 1 if headings is lines[0] else -1
    return score, len(headings.cells)


def _letters(column: int) -> str:
    """Returns the name that a spreadsheet program gives to a column: A, B, ... Z, AA, AB, ..."""
    before, last = divmod(column, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
