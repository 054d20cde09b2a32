"""Points at the cell that has made a column text, when a program takes that column for numbers.

One mistyped cell, such as `1O`, turns all the cells of its column into texts. The error then comes
from a row that looks right, as in "`*` needs a number, but got the text "50"".
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from oddsmith.errors import EvaluationError
from oddsmith.model.value_text import quoted
from oddsmith.notices import Notice
from oddsmith.source import printable
from oddsmith.syntax import nodes as n

_MOST_COLUMNS = 3
"""How many columns one error names. Several can hold the text that the error is about."""


def _columns_read(program: n.Program) -> list[tuple[n.TextColumn, n.Field]]:
    """Returns each text column whose field the program reads, with its first such use."""
    values = [statement.value for statement in program.statements if isinstance(statement, n.Let)]
    sheets = [value for value in values if isinstance(value, n.Spreadsheet)]
    if not (columns := [column for sheet in sheets for column in sheet.text_columns]):
        return []
    reads = {node.name: node for node in reversed([*program.walk()]) if isinstance(node, n.Field)}
    return [(column, reads[column.field]) for column in columns if column.field in reads]


def _cause(column: n.TextColumn) -> str:
    cell = printable(column.cell.text[:60])
    return f"{column.cell.source.name} has `{cell}`, which is not a number or dice"


def notices_of_text_columns(program: n.Program) -> Iterator[Notice]:
    """Yields a notice for each column that is read, and is text though most cells are numbers.

    Not every use of such a column is an error. For example, `u.points == 50` is just false.
    """
    for column, field in _columns_read(program):
        if column.is_mostly_numbers:
            message = f"`.{column.field}` is text in every row, because {_cause(column)}"
            yield Notice(message, field.name_span, "If numbers are meant, correct that cell.")


@contextmanager
def naming_cells(program: n.Program) -> Iterator[None]:
    """A context that adds the cause to any error that is about a text from a spreadsheet."""
    try:
        yield
    except EvaluationError as error:
        causes = [
            f"The field `.{column.field}` is text in every row, because {_cause(column)}."
            for column, _ in sorted(
                _columns_read(program), key=lambda c: not c[0].is_mostly_numbers
            )
            if column.is_mostly_numbers or "number" in error.message
            if any(quoted(text) in error.message for text in column.texts)
        ]
        if causes:
            error.advise("\n".join(causes[:_MOST_COLUMNS]))
        raise
