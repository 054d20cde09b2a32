"""Draws the sections that are not plain distributions: `by` tables, joint odds and values.

Each drawing function returns the notes to show below its chart. `charts.py` calls them.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

from oddsmith.model.value_text import plain_text
from oddsmith.model.values import Value
from oddsmith.report.bands import round_step
from oddsmith.report.canvas import COLOURS, LEFT, LETTER_WIDTH, PLOT_HEIGHT, Canvas, clipped, markup
from oddsmith.report.cells import Figure
from oddsmith.report.cross_tables import curves_of, pairs_of
from oddsmith.report.decimals import formatted
from oddsmith.report.figures import chance, percent
from oddsmith.report.grids import as_text_grid, figure_of, grid_of
from oddsmith.report.sections import Section

MOST_DOTS = 45
"""The most points on a curve that get dots. More would be crowded."""
_CELL_HEIGHT = 26


def curves(canvas: Canvas, section: Section) -> list[str]:
    """Draws each line of a table `by` a name as a curve of its figure against that name."""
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

    numbers = [value for value in values if isinstance(value, int | Fraction)]
    along = numbers if len(numbers) == len(values) else range(len(values))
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


def heat_map(canvas: Canvas, section: Section) -> list[str]:
    """Draws the joint odds of two fields as a grid, in which likelier pairs are darker."""
    odds, pairs = section.rows[0].distribution, pairs_of(section.rows[0], canvas.style.digits)
    left = 32 + min(
        max(map(len, [pairs.names[0], *[b.label for b in pairs.down]])) * LETTER_WIDTH, 140
    )
    width, most = min((canvas.right - left) / len(pairs.across), 90), max(map(max, pairs.weights))
    top = canvas.y + 36
    canvas.text(
        left + width * len(pairs.across) / 2, top - 26, clipped(pairs.names[1], 300), "middle"
    )
    canvas.text(left - 8, top - 7, clipped(pairs.names[0], 140), "end")
    middles = [left + width * (column + 0.5) for column in range(len(pairs.across))]
    canvas.labels([band.label for band in pairs.across], middles, top - 24, width)
    for line, (down, weights) in enumerate(zip(pairs.down, pairs.weights, strict=True)):
        y = top + line * _CELL_HEIGHT
        canvas.text(left - 8, y + 18, clipped(down.label, 140), "end")
        for across, x, weight in zip(pairs.across, middles, weights, strict=True):
            if not weight:
                continue
            tip = f"{pairs.names[0]} {down.label}, {pairs.names[1]} {across.label}: "
            canvas.marks.append(
                f'<rect x="{x - width / 2 + 1:.1f}" y="{y + 1:.1f}" width="{width - 2:.1f}" '
                f'height="{_CELL_HEIGHT - 2}" rx="2" fill="{COLOURS[0]}" '
                f'fill-opacity="{0.07 + 0.73 * (weight / most):.2f}">'
                f"<title>{markup(tip + chance(weight, odds, canvas.style))}</title></rect>"
            )
            if width >= 36:
                text = percent(weight, odds.total, min(canvas.style.digits, 1))
                canvas.text(x, y + 17, text, "middle", ' font-size="11" pointer-events="none"')
    canvas.y = top + len(pairs.down) * _CELL_HEIGHT
    return pairs.notes


def values(canvas: Canvas, section: Section) -> list[str]:
    """Draws the outputs that roll nothing, as lines of text."""
    (_, *names), *lines = as_text_grid(grid_of(section, canvas.style), canvas.style).lines
    for label, *cells in lines:
        named = [f"{name} {cell}" for name, cell in zip(names, cells, strict=True) if cell]
        canvas.line_of_text(f"{label}: {', '.join(cells if names == ['value'] else named)}")
    return []
