"""Draws the sections that are not plain distributions: `by` tables, joint odds and values.

Each drawing function returns the notes to show below its chart. `charts.py` calls them.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from math import ceil
from typing import NamedTuple

from oddsmith.model.value_text import plain_text
from oddsmith.model.values import Value
from oddsmith.report.bands import round_step
from oddsmith.report.canvas import COLOURS, LEFT, LETTER_WIDTH, PLOT_HEIGHT, Canvas, clipped, markup
from oddsmith.report.cells import Cell, Figure
from oddsmith.report.cross_tables import axes_of, curves_of, pairs_of, shades_of
from oddsmith.report.decimals import formatted
from oddsmith.report.figures import chance, percent
from oddsmith.report.grids import Grid, as_text_grid, figure_of, grid_of
from oddsmith.report.sections import Section
from oddsmith.source import display_width

MOST_DOTS = 45
"""The most points on a curve that get dots. More would be crowded."""
_CELL_HEIGHT, _SMALLEST_FONT = 26, 8


def curves(canvas: Canvas, section: Section) -> list[str]:
    """Draws each line of a table `by` a name as a curve. The name's values must be numbers."""
    values, lines = curves_of(section)
    figure = section.table.figure
    heights = [
        {
            v: f
            for v, r in points.items()
            if (f := Figure(figure, r.distribution).plain()) is not None
        }
        for _, points in lines
    ]
    low, high = _draw_y_axis(
        canvas, [Fraction(0), *[f for line in heights for f in line.values()]], section.has_chances
    )
    base = canvas.y + PLOT_HEIGHT

    along = [value for value in values if isinstance(value, int | Fraction)]
    span = max(along) - min(along)
    xs = {
        value: LEFT
        + 24
        + (canvas.right - LEFT - 48) * (float((at - min(along)) / span) if span else 0.5)
        for value, at in zip(values, along, strict=True)
    }
    values = sorted(values, key=xs.__getitem__)
    canvas.labels([plain_text(value) for value in values], [xs[v] for v in values], base, None)
    for series, line in enumerate(heights):
        points = [
            (xs[v], base - PLOT_HEIGHT * float((line[v] - low) / (high - low)))
            for v in values
            if v in line
        ]
        canvas.curve(points, series, dots=len(values) <= MOST_DOTS)
    cell_of = partial(figure_of, figure, as_a_chance=section.has_chances)

    def tip(value: Value) -> list[str]:
        figures = [
            f"{clipped(label, 240)}: {cell_of(rows[value]).text(canvas.style)}"
            for label, rows in lines[:MOST_DOTS]
            if value in rows
        ]
        return [clipped(f"{section.table.by} = {plain_text(value)}", 240), *figures]

    canvas.tooltips([xs[v] for v in values], list(map(tip, values)))
    canvas.text((LEFT + canvas.right) / 2, base + 35, section.table.by or "", "middle")
    canvas.y = base + 40
    canvas.legend([label for label, _ in lines], as_curves=True)
    return []


def round_marks(figures: Sequence[Fraction]) -> list[Fraction]:
    """Returns a few evenly spaced round numbers that span all the figures, for an axis."""
    step = round_step((max(figures) - min(figures) or Fraction(1)) / 5)
    first = min(figures) // step
    last = max(-(-max(figures) // step), first + 1)
    return [i * step for i in range(first, last + 1)]


def mark_text(mark: Fraction) -> str:
    return formatted(mark, "f" if Fraction(1, 1000) <= abs(mark) < 10**6 or not mark else ".1e")


def _draw_y_axis(
    canvas: Canvas, figures: list[Fraction], as_percent: bool
) -> tuple[Fraction, Fraction]:
    """Draws the y axis at round numbers, and returns the values at its bottom and its top."""
    marks = round_marks(figures)
    canvas.grid_lines(
        [f"{mark_text(100 * mark)}%" if as_percent else mark_text(mark) for mark in marks]
    )
    return marks[0], marks[-1]


class _Tile(NamedTuple):
    """A cell of a heat map: how strongly it is shaded, its text, and its figure for the tooltip."""

    shade: float
    text: str
    figure: str


def joint_heat_map(canvas: Canvas, section: Section) -> list[str]:
    """Draws the joint odds of two fields as a grid, in which likelier pairs are darker."""
    odds, pairs = section.rows[0].distribution, pairs_of(section.rows[0], canvas.style.digits)
    most, places = max(map(max, pairs.weights)), min(canvas.style.digits, 1)

    def tile(weight: int) -> _Tile:
        text = percent(weight, odds.total, places)
        return _Tile(weight / most, text, chance(weight, odds, canvas.style))

    tiles = [[tile(weight) if weight else None for weight in line] for line in pairs.weights]
    down, across = [[band.label for band in side] for side in (pairs.down, pairs.across)]
    _heat_map(canvas, pairs.names, down, across, tiles)
    return pairs.notes


def figures_heat_map(canvas: Canvas, section: Section) -> list[str]:
    """Draws a table `by` a name as a grid, in which higher figures are darker."""
    grid = grid_of(section, canvas.style)
    (_, *across), *lines = as_text_grid(grid, canvas.style).lines
    tiles = [
        [None if s is None else _Tile(s, text, text) for s, text in zip(shades, texts, strict=True)]
        for shades, (_, *texts) in zip(shades_in(grid), lines, strict=True)
    ]
    _heat_map(canvas, axes_of(section), [line[0] for line in lines], across, tiles)
    return []


def shades_in(grid: Grid[Cell]) -> list[list[float | None]]:
    """Returns the shade of each figure in the grid of a table `by` a name."""
    body = [line[1:] for line in grid.lines[1:]]
    return shades_of([[None if isinstance(c, str) else c.plain() for c in line] for line in body])


def _heat_map(
    canvas: Canvas,
    names: Sequence[str],
    down: Sequence[str],
    across: Sequence[str],
    tiles: Sequence[Sequence[_Tile | None]],
) -> None:
    """Draws the tiles, with the labels of their lines and columns and the names of the two axes."""
    left = 32 + min(max(map(display_width, [names[0], *down])) * LETTER_WIDTH, 140)
    width = min((canvas.right - left) / len(across), 90)
    middles = [left + width * (column + 0.5) for column in range(len(across))]
    canvas.text(left + width * len(across) / 2, canvas.y + 10, clipped(names[1], 300), "middle")
    top = canvas.y + 18 + _column_labels(canvas, across, middles, width)
    canvas.text(left - 8, top - 7, clipped(names[0], 140), "end")
    longest = max([len(tile.text) for line in tiles for tile in line if tile], default=1)
    font = min(width / (0.62 * longest + 0.3), 11)
    for index, (label, line) in enumerate(zip(down, tiles, strict=True)):
        y = top + index * _CELL_HEIGHT
        canvas.text(left - 8, y + 18, clipped(label, 140), "end")
        for heading, x, tile in zip(across, middles, line, strict=True):
            if not tile:
                continue
            tip = f"{names[0]} {label}, {names[1]} {heading}: {tile.figure}".strip()
            canvas.marks.append(
                f'<rect x="{x - width / 2 + 0.5:.1f}" y="{y + 0.5:.1f}" '
                f'width="{max(width - 1, width / 2):.1f}" height="{_CELL_HEIGHT - 1}" rx="2" '
                f'fill="{COLOURS[0]}" fill-opacity="{opacity_of(tile.shade):.2f}">'
                f"<title>{markup(tip)}</title></rect>"
            )
            if font >= _SMALLEST_FONT:
                look = f' font-size="{font:.1f}" pointer-events="none"'
                canvas.text(x, y + 17, tile.text, "middle", look)
    canvas.y = top + len(down) * _CELL_HEIGHT


def _column_labels(
    canvas: Canvas, labels: Sequence[str], xs: Sequence[float], slot: float
) -> float:
    """Draws the labels above a heat map, upright if they are too wide, and returns their height."""
    widest = min(max(map(display_width, labels)) * LETTER_WIDTH, 140)
    if widest <= max(slot, 3 * LETTER_WIDTH):
        canvas.labels(labels, xs, canvas.y + 12, slot)
        return 18
    base, step = canvas.y + 18 + widest, ceil(14 / slot)
    for label, x in zip(labels[::step], xs[::step], strict=True):
        turned = f' transform="rotate(-90 {x + 4:.1f} {base:.1f})"'
        canvas.text(x + 4, base, clipped(label, 140), extra=turned)
    return widest + 6


def opacity_of(shade: float) -> float:
    """Returns the opacity of a heat map's colour. Text stays readable on it in both themes."""
    return 0.04 + 0.66 * shade


def values(canvas: Canvas, section: Section) -> list[str]:
    """Draws the outputs that roll nothing, as lines of text."""
    (_, *names), *lines = as_text_grid(grid_of(section, canvas.style), canvas.style).lines
    for label, *cells in lines:
        named = [f"{name} {cell}" for name, cell in zip(names, cells, strict=True) if cell]
        canvas.line_of_text(f"{label}: {', '.join(cells if names == ['value'] else named)}")
    return []
