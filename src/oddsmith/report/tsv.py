"""Writes tables as tab-separated values to paste into a spreadsheet.

The layout is that of the other tables, but the numbers are plain and no outcome is folded.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from oddsmith.limits import spend
from oddsmith.model.value_text import digits, plain_text
from oddsmith.report.cells import Cell
from oddsmith.report.decimals import formatted, plain_decimal
from oddsmith.report.grids import Contents, FileName, Sheet
from oddsmith.report.sections import Section
from oddsmith.report.spreadsheets import as_text
from oddsmith.report.tables import Rows, Style, kind_of


def _text(cell: Cell) -> str:
    value = cell if isinstance(cell, str) else cell.plain()
    if value is None:
        return ""
    if type(value) is int:
        return digits(value)
    if isinstance(value, Fraction):
        return plain_decimal(value)
    return plain_text(value) if isinstance(value, bool) else as_text(plain_text(value))


def _notes_on_moments(rows: Rows) -> list[str]:
    """Returns the notes that take the place of the `≈` and "unknown" of the other formats."""
    numbers = [row.distribution for row in rows if kind_of(row.distribution) == "number"]
    variances = [odds.precise_variance for odds in numbers if odds.unresolved_weight]
    notes = []
    if not all(variance.is_exact for variance in variances):
        notes.append("A mean or deviation may cover only the outcomes that were followed.")
    if not all(variance.is_known for variance in variances):
        notes.append("A mean or deviation is left blank if it is unknown or infinite.")
    for row in rows:
        if kind_of(row.distribution) == "number" and row.distribution.mean_margin is not None:
            margin = formatted(row.distribution.mean_margin, ".2g")
            notes.append(f"The mean of {row.label} has a 95% margin of ±{margin}.")
    return notes


def _line(cells: Sequence[Cell]) -> str:
    spend(len(line := "\t".join(map(_text, cells)) + "\n"))
    return line


def render_tsv(contents: Contents, style: Style) -> str:
    blocks = []
    for sheet in contents.blocks(has_notes=False):
        blocks += [_line([sheet.text])] if isinstance(sheet, FileName) else []
        if not isinstance(sheet, Sheet) or sheet.content is None:
            continue
        lines, notes = sheet.grid(Style(for_a_sheet=True))
        if isinstance(sheet.content, Section):
            notes = notes + _notes_on_moments(sheet.content.rows)
        title = [[sheet.title]] if sheet.title else []
        blocks.append("".join(map(_line, [*title, *lines, *[[note] for note in notes]])))
    return "\n".join(blocks)
