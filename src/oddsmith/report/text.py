"""Writes tables as plain text that fits the width of a terminal.

A single distribution is drawn as bars. A grid that is too wide is transposed, binned, or cut into
panels, which are groups of columns printed one below another.
"""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from oddsmith.limits import spend
from oddsmith.report.bands import banded, shown_order, weights_in
from oddsmith.report.cells import Cell
from oddsmith.report.expectations import summary_lines
from oddsmith.report.figures import caveats, chance, chance_of_true, summary_line
from oddsmith.report.grids import (
    BINS,
    MOST_LINES,
    Contents,
    FileName,
    Grid,
    Paragraph,
    Sheet,
    as_text_grid,
    grid_of,
    notes_on_the_view,
    odds_grid,
    shown_view,
)
from oddsmith.report.sections import Kind, Section
from oddsmith.report.tables import Rows, Style
from oddsmith.source import display_width, printable

_NO_ROWS = "(no rows)"
_GAP = 2
_LONGEST_BAR = 50
"""The most columns in a bar. Longer bars show finer differences, but are harder to scan."""
_MOST_PANELS = 3
"""The most panels before many rows are binned instead. More keep detail, but are longer."""
_EIGHTHS = " ▏▎▍▌▋▊▉"
_ASCII = str.maketrans({"≈": "~", "≤": "<=", "≥": ">=", "±": "+/-", "…": "...", "×": "x"})
_BOLD, _DIM, _RED, _CYAN = "1", "2", "31", "36"


def render_text(contents: Contents, style: Style) -> str:
    page, blocks = _Page(style), []
    for block in contents.blocks():
        if isinstance(block, FileName):
            lines = [page.paint(page.safe(f"=== {block.text} ==="), _BOLD)]
        elif isinstance(block, Paragraph):
            lines = page.wrapped([block.text])
        else:
            lines = [page.paint(page.safe(block.title), _BOLD)] if block.title else []
            lines += page.wrapped([note.text for note in block.intro]) + page.lines_of(block)
        blocks.append("\n".join(lines))
    # A failure stays on one line, however long, so that a log can be searched for it.
    if summary := list(map(page.safe, summary_lines(contents.expectations, style))):
        failures = [page.paint(line, _RED) for line in summary[1:]]
        blocks.append("\n".join([page.paint(summary[0], _BOLD), *failures]))
    return "\n\n".join(blocks or [_NO_ROWS]) + "\n"


class _Page:
    """Turns sheets into lines of text in one style."""

    def __init__(self, style: Style) -> None:
        self.style = style

    def safe(self, text: str) -> str:
        """Returns the text without control characters, and with ASCII signs if the style asks."""
        spend(len(text))
        text = printable(text)
        return text.translate(_ASCII) if self.style.ascii_only else text

    def paint(self, text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.style.colour and text and code else text

    def wrapped(self, texts: Sequence[str], code: str = "") -> list[str]:
        width = self.style.width
        lines = [
            line
            for text in texts
            for line in textwrap.wrap(
                self.safe(text), width, break_long_words=False, break_on_hyphens=False
            )
        ]
        return [self.paint(line, code) for line in lines]

    def lines_of(self, sheet: Sheet) -> list[str]:
        """Returns the lines below the sheet's title. Advice is indented, and is never cut up."""
        if sheet.content is None:
            return [_NO_ROWS]
        if isinstance(sheet.content, Section):
            return self._section(sheet.content)
        cells, notes = as_text_grid(sheet.content, self.style)
        lines = _side_by_side([["", *map(self.safe, line)] for line in cells], 1 + sheet.words)
        return lines + self.wrapped(notes, _DIM)

    def _section(self, section: Section) -> list[str]:
        if section.kind is Kind.ODDS:
            rows, view = section.rows, section.table.view
            remarks = notes_on_the_view(rows, view) + ([section.remark] if section.remark else [])
            return self._odds(rows, view) + self.wrapped(remarks, _DIM)
        grid = grid_of(section, self.style)
        if section.kind is Kind.VALUES and len(grid.lines) == 2 and len(grid.lines[0]) == 2:
            value = ": ".join(as_text_grid(grid, self.style).lines[1])
            return self.wrapped([value], _BOLD) + self.wrapped(grid.notes, _DIM)
        label = self.wrapped([section.rows[0].label], _BOLD) if section.kind is Kind.PAIRS else []
        return label + self._panels(self._cleaned(grid)) + self.wrapped(grid.notes, _DIM)

    def _odds(self, rows: Rows, view: str) -> list[str]:
        view, style = shown_view(rows, view), self.style
        is_alone = len(rows) == 1 and rows[0].off_by is None
        if is_alone and view == "chance":
            answer = f"{rows[0].label}: {chance_of_true(rows[0].distribution, style)}"
            return self.wrapped([answer], _BOLD) + self.wrapped(caveats(rows, style), _DIM)
        if is_alone and view != "summary":
            return self._bars(rows, view)
        grid = self._fitted(rows, view)
        return self._panels(grid) + self.wrapped(grid.notes, _DIM)

    def _bars(self, rows: Rows, view: str) -> list[str]:
        """Returns the lines of a bar chart for a single row."""
        odds, style = rows[0].distribution, self.style
        bands, notes = banded(rows, view, *style.folding(MOST_LINES), BINS)
        weights = weights_in(bands, odds, view)
        labels = _aligned([self.safe(band.label) for band in bands], left=str in odds.kinds)
        chances = _aligned([self.safe(chance(weight, odds, style)) for weight in weights])
        heading = rows[0].label if view == "exactly" else f"{rows[0].label} ({view})"
        lines = self.wrapped([heading], _BOLD)
        largest = max(weights, default=1)
        for label, figure, weight in zip(labels, chances, weights, strict=True):
            line = f"  {label}  {figure}  "
            room = min(style.width - display_width(line), _LONGEST_BAR)
            whole, part = divmod(max(8 * room * weight // largest, 0), 8)
            bar = "#" * whole if style.ascii_only else "█" * whole + _EIGHTHS[part].strip()
            lines.append((line + self.paint(bar, _CYAN)).rstrip())
        lines += self.wrapped([summary_line(odds, style)], _BOLD)
        return lines + self.wrapped(notes + caveats(rows, style), _DIM)

    def _fitted(self, rows: Rows, view: str) -> Grid[str]:
        """Returns the grid in the layout that best fits the width.

        The preference is for outcomes across, then outcomes down, then a few panels, and then bins.
        """
        across = self._cleaned(odds_grid(rows, view, self.style))
        if view in ("chance", "summary") or len(self._cuts(across)) == 1:
            return across
        down = across.transposed()
        if len(self._cuts(down)) == 1:
            return down
        if self.style.exact or len(self._cuts(across)) <= _MOST_PANELS or len(rows) <= 12:
            return min(across, down, key=lambda grid: len(self._cuts(grid)) * len(grid.lines))
        for bins in range(min(len(shown_order(rows)), self.style.width // 8), 3, -1):
            across = self._cleaned(odds_grid(rows, view, self.style, bins, bins))
            if len(self._cuts(across)) == 1:
                break
        return across

    def _cleaned(self, grid: Grid[Cell]) -> Grid[str]:
        """Returns the grid as safe text, with long labels shortened if they remain distinct."""
        lines = [
            [self.safe(cell) for cell in cells] for cells in as_text_grid(grid, self.style).lines
        ]
        room = self.style.width - min(sum(_widths(lines)[1:]), self.style.width // 2)
        short = [self._shortened(cells[0], room) for cells in lines]
        if len(set(short)) == len({cells[0] for cells in lines}):
            lines = [[label, *cells[1:]] for label, cells in zip(short, lines, strict=True)]
        return Grid(lines, grid.notes)

    def _shortened(self, label: str, room: int) -> str:
        if display_width(label) <= room:
            return label
        half = max((room - 3) * len(label) // (2 * display_width(label)), 1)
        return label[:half] + self.safe("…") + label[-half:]

    def _cuts(self, grid: Grid[str]) -> list[list[int]]:
        """Returns the column indexes of each panel that the grid needs at this width."""
        widths = _widths(grid.lines)
        panels: list[list[int]] = [[]]
        used = widths[0] - _GAP
        for column in range(1, len(widths)):
            if panels[-1] and used + widths[column] > self.style.width:
                panels.append([])
                used = widths[0] - _GAP
            panels[-1].append(column)
            used += widths[column]
        return panels

    def _panels(self, grid: Grid[str]) -> list[str]:
        lines: list[str] = []
        for panel in self._cuts(grid):
            texts = _side_by_side([[line[i] for i in [0, *panel]] for line in grid.lines], 1)
            if lines:
                lines.append("")
            lines += [self.paint(texts[0], _BOLD), *texts[1:]]
        return lines


def _side_by_side(lines: Sequence[Sequence[str]], words: int) -> list[str]:
    """Returns the cells as lines of text in even columns, of which the first `words` align left."""
    columns = [_aligned(cells, left=i < words) for i, cells in enumerate(zip(*lines, strict=True))]
    return [(" " * _GAP).join(cells).rstrip() for cells in zip(*columns, strict=True)]


def _widths(lines: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(display_width, column)) + _GAP for column in zip(*lines, strict=True)]


def _aligned(cells: Sequence[str], *, left: bool = False) -> list[str]:
    width = max(map(display_width, cells), default=0)
    spend(width * len(cells))
    paddings = [" " * (width - display_width(cell)) for cell in cells]
    return [cell + pad if left else pad + cell for cell, pad in zip(cells, paddings, strict=True)]
