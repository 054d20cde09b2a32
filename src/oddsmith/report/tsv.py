"""The tables as they are shown, with plain numbers and nothing folded, to paste into a sheet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from oddsmith.limits import spend
from oddsmith.model.value_text import digits, plain_text
from oddsmith.report.cells import Cell
from oddsmith.report.decimals import plain_decimal
from oddsmith.report.grids import Sheet, grid_of
from oddsmith.report.sections import sections
from oddsmith.report.spreadsheets import as_text
from oddsmith.report.tables import Style, Tables, kind_of


def _text(cell: Cell) -> str:
    value = cell if isinstance(cell, str) else cell.plain()
    if value is None:
        return ""
    if type(value) is int:
        return digits(value)
    if isinstance(value, Fraction):
        return plain_decimal(value)
    return plain_text(value) if isinstance(value, bool) else as_text(plain_text(value))


def _blocks(tables: Tables) -> Iterator[Sequence[Sequence[Cell]]]:
    for table in tables:
        for number, section in enumerate(sections(table)):
            lines, notes = grid_of(section, Style(for_a_sheet=True))
            numbers = [
                row.distribution for row in section.rows if kind_of(row.distribution) == "number"
            ]
            open_ended = [odds for odds in numbers if odds.unresolved_weight]
            if not all(odds.precise_variance.is_exact for odds in open_ended):
                notes.append("A mean or deviation may cover only the outcomes that were followed.")
            if not all(odds.precise_variance.is_known for odds in open_ended):
                notes.append("A mean or deviation is left blank if it is unknown or infinite.")
            title = [[section.title]] if section.title and not number else []
            yield [*title, *lines, *[[note] for note in notes]]


def render_tsv(tables: Tables, style: Style) -> str:
    return _written(_blocks(tables))


def tsv_of(sheets: Sequence[Sheet], style: Style) -> str:
    return _written(
        [*([[title]] if title else []), *grid.lines, *[[note] for note in grid.notes]]
        for title, grid, _ in sheets
    )


def _written(tables: Iterable[Sequence[Sequence[Cell]]]) -> str:
    blocks = []
    for lines in tables:
        texts = []
        for line in lines:
            texts.append("\t".join(map(_text, line)) + "\n")
            spend(len(texts[-1]))
        blocks.append("".join(texts))
    return "\n".join(blocks)
