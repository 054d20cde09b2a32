"""Writes tables in GitHub's Markdown, escaping whatever in a label would be read as markup."""

from __future__ import annotations

import re
from collections.abc import Sequence
from html import escape

from oddsmith.limits import spend
from oddsmith.report.cells import Cell
from oddsmith.report.grids import Grid, Sheet, as_text_grid, sheets_of
from oddsmith.report.sections import Kind, Section
from oddsmith.report.tables import Style, Tables
from oddsmith.source import printable

_MARKUP = re.compile(r"[\\`*_\[\]|~$#@{}]|:(?=\S)|(?<=www)\.", re.IGNORECASE)


def _text(text: str) -> str:
    spend(len(text) + 50)
    return escape(_MARKUP.sub(r"\\\g<0>", printable(text)), quote=False)


def _blocks(grid: Grid[Cell], style: Style, words: int) -> list[str]:
    """Returns a table and its notes as paragraphs. The first columns hold text and align left."""
    cells = [[_text(cell) for cell in line] for line in as_text_grid(grid, style).lines]
    if not cells:
        return list(map(_text, grid.notes))
    cells.insert(1, [":--" if column < words else "--:" for column in range(len(cells[0]))])
    return ["\n".join(f"| {' | '.join(line)} |" for line in cells), *map(_text, grid.notes)]


def render_markdown(tables: Tables, style: Style, advice: Sequence[Sheet] = ()) -> str:
    blocks = []
    for sheet in [*sheets_of(tables), *advice]:
        blocks += [f"### {_text(sheet.title)}"] if sheet.title else []
        if isinstance(section := sheet.content, Section) and section.kind is Kind.PAIRS:
            blocks.append(_text(section.rows[0].label))
        blocks += _blocks(sheet.grid(style), style, sheet.words)
    return "\n\n".join(blocks) + "\n"
