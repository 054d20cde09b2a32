"""Makes the list of records for a spreadsheet, with one field for each column.

    Name,Max HP,Damage        [[name: "Orc", max_hp: 15, def damage: d12],
    Orc,15,d12                 [name: "Rat", max_hp: 2, def damage: 1]]
    Rat,2,1

All the cells of a column get the same kind of field. One cell with dice makes it a `def` field in
every row, and one cell that is neither a number nor dice makes it text in every row.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TypeAlias, cast

from oddsmith.errors import LimitError, ParseError
from oddsmith.limits import tick
from oddsmith.maths.tail import magnitude
from oddsmith.model.lists import record_of
from oddsmith.model.value_text import written
from oddsmith.model.values import FALSE, Value
from oddsmith.source import Span, folded
from oddsmith.spreadsheets.cells import MARKS, TRUTHS, dice_in, marks_for, number_in
from oddsmith.spreadsheets.layout import Layout, Line, layout_of
from oddsmith.syntax import nodes as n

_Field: TypeAlias = "Value | n.RecipeField"


def spreadsheet_in(text: str, path: str, use: Span) -> n.Spreadsheet:
    """Returns the AST of the records in a file's text. `use` is where the program names it."""
    layout = layout_of(text, path)
    names = _field_names(layout)
    dice = {column: _dice_of(layout, column) for column in names}
    text_rows = {column: _text_rows(layout, column, dice[column]) for column in names}
    numbers = _Numbers(layout, [column for column in names if not text_rows[column]])
    columns: list[Sequence[_Field]] = []
    text_columns = []
    for column, name in names.items():
        if rows := text_rows[column]:
            columns.append(texts := [row.cells.get(column, "") for row in layout.rows])
            is_mostly_numbers = 2 * len(rows) <= len(texts) - texts.count("")
            first = layout.span_of(rows[0], column)
            text_columns.append(n.TextColumn(name, first, frozenset(texts), is_mostly_numbers))
        else:
            columns.append(_non_text_fields(layout, column, dice[column], numbers))
    fields = tuple(names.values())
    records = tuple([_record(fields, row, use) for row in zip(*columns, strict=True)])
    return n.Spreadsheet(use, records, path, tuple(text_columns))


def _field_names(layout: Layout) -> dict[int, str]:
    """Returns the name of the field for each column, such as `max_hp` for the heading `Max HP`."""
    columns: dict[str, int] = {}
    for column, heading in layout.headings.cells.items():
        letters = [letter if f"_{letter}".isidentifier() else " " for letter in folded(heading)]
        name = re.sub(" +", "_", "".join(letters))
        name = name if name.isidentifier() else f"_{name}"  # it starts with a digit
        if (first := columns.setdefault(name, column)) != column:
            other = layout.headings.cells[first]
            message = f"this heading and `{other}` both give the field `{name}`"
            raise ParseError(
                message, layout.span_of(layout.headings, column), "Rename one of them."
            )
    return {column: name for name, column in columns.items()}


def _is_plain(text: str) -> bool:
    """Whether a cell is empty, a number or a truth."""
    return not text or text.lower() in TRUTHS or bool(marks_for(text))


def _dice_of(layout: Layout, column: int) -> dict[int, n.Node]:
    """Returns the AST of each cell in the column that holds dice, by the number of its row."""
    found = {}
    for row in layout.rows:
        tick()
        if not _is_plain(row.cells.get(column, "")):
            if dice := dice_in(layout.span_of(row, column)):
                found[row.number] = dice
    return found


def _text_rows(layout: Layout, column: int, dice: dict[int, n.Node]) -> list[Line]:
    """Returns the rows whose cells make the column text."""
    others = [row for row in layout.rows if row.number not in dice]
    return [row for row in others if not _is_plain(row.cells.get(column, ""))]


class _Numbers:
    """Reads the numbers of one file, and decides what a number such as `1,250` means in it."""

    def __init__(self, layout: Layout, columns: list[int]) -> None:
        self._layout = layout
        self._marks_in: dict[int, set[str]] = {}
        """For each column, the decimal marks of its numbers that have one reading, as `1,5` has."""
        for column in columns:
            cells = {row.cells.get(column, "") for row in layout.rows}
            self._marks_in[column] = {m[0] for m in map(marks_for, cells) if len(m) == 1}
        self._marks = set().union(*self._marks_in.values())

    def read(self, row: Line, column: int) -> Value:
        text = row.cells[column]
        try:
            values = {mark: number_in(text, mark) for mark in marks_for(text)}
        except LimitError as error:
            error.locate(self._layout.span_of(row, column))
            raise
        if len(set(values.values())) == 1:
            return values.popitem()[1]
        usual = "," if self._layout.separator == ";" else "."
        # The cell's own column decides. Failing that, the file and its separator must agree.
        likely = self._marks_in[column] or self._marks | ({usual} if usual in text else set())
        if len(likely) == 1:
            return values[min(likely)]
        decimal, thousands = sorted([values[mark] for mark in MARKS], key=magnitude)
        message = f"this number could be {written(decimal)} or {written(thousands)}"
        hint = "Save it without a separator for thousands, or with one more decimal place."
        raise ParseError(message, self._layout.span_of(row, column), hint)


def _non_text_fields(
    layout: Layout, column: int, dice: dict[int, n.Node], numbers: _Numbers
) -> list[_Field]:
    """Returns the field of each row, for a column that is not text."""
    filled = [row.cells[column].lower() for row in layout.rows if column in row.cells]
    # An empty cell among truths is `false`, which equals 0 and can also be used in an `if`.
    empty = FALSE if filled and TRUTHS.keys() >= {*filled} else 0

    def value_of(row: Line) -> Value:
        tick()
        if (text := row.cells.get(column, "").lower()) in TRUTHS:
            return TRUTHS[text]
        return numbers.read(row, column) if text else empty

    def recipe_of(row: Line) -> n.RecipeField:
        span = layout.span_of(row, column)
        if not span.text:
            span = layout.span_of(row._replace(cells={column: "0"}), column)
        return n.RecipeField(span, dice.get(row.number) or n.Literal(span, value_of(row)))

    return [recipe_of(row) if dice else value_of(row) for row in layout.rows]


def _record(names: tuple[str, ...], fields: Sequence[_Field], span: Span) -> n.Node:
    """Returns the AST of one row. Without `def` fields it is one node, which is faster."""
    if n.RecipeField not in map(type, fields):
        return n.Literal(span, record_of(names, cast("Sequence[Value]", fields)))
    nodes = [field if isinstance(field, n.Node) else n.Literal(span, field) for field in fields]
    return n.RecordOf(span, names, tuple(nodes))
