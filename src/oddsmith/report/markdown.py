"""Writes tables in GitHub's Markdown, escaping whatever in a label would be read as markup."""

from __future__ import annotations

import re
from html import escape

from oddsmith.limits import spend
from oddsmith.report.cells import Cell
from oddsmith.report.expectations import summary_lines
from oddsmith.report.grids import Contents, FileName, Grid, Sheet, as_text_grid
from oddsmith.report.sections import Kind, Section
from oddsmith.report.tables import Style
from oddsmith.source import printable

_MARKUP = re.compile(r"[\\`*_\[\]|~$#@{}]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_STARTS_A_BLOCK = re.compile(r"^(\d*)((?<!\d)[-+=]|(?<=\d)[.)](?!\S))")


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


def _paragraph(text: str) -> str:
    """Like `_text`, but also escapes a start that would make a list or a rule, such as `- `."""
    return _STARTS_A_BLOCK.sub(r"\1\\\2", _text(text.strip()))


def render_markdown(contents: Contents, style: Style) -> str:
    blocks = []
    for block in contents.blocks():
        if not isinstance(block, Sheet):
            blocks.append(("## " if isinstance(block, FileName) else "") + _paragraph(block.text))
            continue
        blocks += [f"### {_text(block.title)}"] if block.title else []
        blocks += [_paragraph(note.text) for note in block.intro]
        if isinstance(section := block.content, Section) and section.kind is Kind.PAIRS:
            blocks.append(_paragraph(section.rows[0].label))
        blocks += _blocks(block.grid(style), style, block.words)
    if summary := list(map(_text, summary_lines(contents.expectations, style))):
        blocks += [f"**{summary[0]}**", "\n".join([f"- {line}" for line in summary[1:]])]
    return "\n\n".join(filter(None, blocks)) + "\n"
