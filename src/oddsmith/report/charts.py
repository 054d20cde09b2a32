"""Draws an SVG chart for each section of a table.

This module picks the kind of chart, and draws distributions as bars or curves. `plots.py` draws the
other kinds.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import cast

from oddsmith.maths.tail import Number
from oddsmith.report import plots
from oddsmith.report.bands import Band, banded, weights_in
from oddsmith.report.canvas import LEFT, LETTER_WIDTH, PLOT_HEIGHT, Canvas, clipped
from oddsmith.report.cells import Share
from oddsmith.report.cross_tables import has_numeric_columns
from oddsmith.report.figures import caveats, chance, chance_of_true
from oddsmith.report.grids import Contents, FileName, Sheet, notes_on_the_view, shown_view
from oddsmith.report.sections import Kind, Section
from oddsmith.report.statistics import Statistics
from oddsmith.report.tables import Row, Rows, Style, Tables, kind_of
from oddsmith.source import display_width

_MOST_MARKS = 320
"""The most numbers that are drawn without binning. More give finer detail and thinner bars."""
_MOST_WORDS = 24
"""The most bars for outcomes that are not numbers. More leave less room for each label."""
_THINNEST_STEM = 3
"""The least width in pixels of a bar on an uneven axis. Wider bars overlap more often."""


def _chart(canvas: Canvas, section: Section, *, titled: bool) -> None:
    """Draws one section with its heading and notes.

    `titled` is true for an image that stands alone, and so needs the table's title and remarks.
    """
    rows, title = section.rows, section.title if titled else None
    is_plain = section.kind in (Kind.VALUES, Kind.RECORDS)
    if is_plain:
        canvas.heading(title or "Values")
        notes = plots.values(canvas, section)
    elif section.kind is Kind.FIGURES:
        canvas.heading(
            title or section._replace(table=replace(section.table, title=None)).title or ""
        )
        draw = plots.curves if has_numeric_columns(section) else plots.figures_heat_map
        notes = draw(canvas, section)
    elif section.kind is Kind.PAIRS:
        canvas.heading(": ".join(filter(None, [title, rows[0].label])))
        notes = plots.joint_heat_map(canvas, section)
    else:
        view = "exactly" if (shown := shown_view(rows, section.table.view)) == "summary" else shown
        canvas.heading(_heading(title, rows, view))
        notes = _chances(canvas, rows) if view == "chance" else _plot(canvas, rows, view)
        notes += notes_on_the_view(rows, section.table.view) if titled else []
    if not is_plain:
        notes += caveats(rows, canvas.style)
    if titled and not is_plain:  # in a page, the table below the chart shows these
        for row in [row for row in rows if row.off_by is not None]:
            share = Share(row.off_by or Fraction(0), bool(row.distribution.trials))
            notes.append(f"{row.label} is off by {share.text(canvas.style)}.")
    if titled and section.remark:
        notes.append(section.remark)
    for note in notes:
        canvas.line_of_text(note, ' font-size="12"')
    canvas.y += 16


def _heading(title: str | None, rows: Rows, view: str) -> str:
    if view == "chance":
        return title or "Chance"
    name = ": ".join(filter(None, [title, rows[0].label if len(rows) == 1 else None]))
    return f"{name} ({view})" if name else f"Chance, {view}"


def _chances(canvas: Canvas, rows: Rows) -> list[str]:
    """Draws a horizontal bar for each yes-or-no row. Returns an empty list of notes."""
    room = canvas.width * 5 // 12
    start = 28 + min(max(display_width(row.label) for row in rows) * LETTER_WIDTH, room)
    for row in rows:
        odds, figure = row.distribution, chance_of_true(row.distribution, canvas.style)
        length = (canvas.right - 60 - start) * (odds.weights.get(True, 0) / odds.total)
        canvas.text(start - 8, canvas.y + 13, clipped(row.label, room), "end")
        canvas.bar((start, canvas.y, length, 17), 0, f"{row.label}: {figure}")
        canvas.text(start + length + 6, canvas.y + 13, figure)
        canvas.y += 23
    return []


def _plot(canvas: Canvas, rows: Rows, view: str) -> list[str]:
    """Draws the rows' distributions, and returns the notes to show below them.

    Several rows of evenly spaced numbers are drawn as curves, and anything else as bars.
    """
    numeric = kind_of(rows[0].distribution) == "number"
    most = _MOST_MARKS if numeric else _MOST_WORDS
    bands, notes = banded(rows, view, canvas.style.digits, most, most // 2)
    weights = [weights_in(bands, row.distribution, view) for row in rows]
    shares = [
        [w / row.distribution.total for w in ws] for row, ws in zip(rows, weights, strict=True)
    ]
    base = canvas.y + PLOT_HEIGHT
    scale = PLOT_HEIGHT / _draw_y_axis(
        canvas, max([share for row in shares for share in row], default=1)
    )
    is_even = not numeric or _is_even(bands, rows)
    if is_even:
        xs, slot = _even_positions(canvas, bands, numeric=numeric, view=view)
        canvas.labels([band.label for band in bands], xs, base, slot if not numeric else None)
        width = max(0.85 * min(slot, 160) / len(rows), 1)
    else:
        xs = _on_a_round_axis(canvas, bands, base)
        closest = min([b - a for a, b in pairwise(xs)], default=0)
        width = 0.85 * min(closest, 40) / len(rows)
    as_curves = numeric and is_even and len(rows) > 1
    for series, row in enumerate(rows):
        odds = row.distribution
        marks = list(zip(xs, shares[series], weights[series], bands, strict=True))
        if as_curves:
            possible = [i for i, band in enumerate(bands) if _can_occur(band, row)] or [0]
            points = [(x, base - share * scale) for x, share, _, _ in marks]
            first, last = possible[0], possible[-1]
            dots = len(bands) <= plots.MOST_DOTS and len(possible) > last - first
            canvas.curve(points[first : last + 1], series, dots=dots)
            continue
        for x, share, weight, band in marks:
            if is_even or _can_occur(band, row):
                left, own = x + (series - len(rows) / 2) * width, width
                if not is_even and width < _THINNEST_STEM:  # each stem then lies on a wider one
                    own = _THINNEST_STEM * min(len(rows) - series, 4)
                    left = x - own / 2
                tip = f"{band.label}: {chance(weight, odds, canvas.style)}"
                canvas.bar((left, base - share * scale, own, share * scale), series, tip)
    canvas.tooltips(
        xs,
        [
            _tip(band, rows, [w[i] for w in weights], view, canvas.style)
            for i, band in enumerate(bands)
        ],
    )
    canvas.y = base + 24
    if len(rows) > 1:
        canvas.legend([row.label for row in rows], as_curves=as_curves)
    return notes


def _tip(band: Band, rows: Rows, weights: Sequence[int], view: str, style: Style) -> list[str]:
    chances = [
        f"{clipped(row.label, 240)}: {chance(weight, row.distribution, style)}"
        for row, weight in zip(rows[:_MOST_WORDS], weights, strict=False)
        if weight
    ]
    return [f"{view} {clipped(band.label, 240)}", *chances]


def _can_occur(band: Band, row: Row[Statistics]) -> bool:
    return any(outcome in row.distribution for outcome in band.outcomes)


def _is_binned(bands: Sequence[Band]) -> bool:
    return any(len(band.outcomes) > 1 and not band.folded for band in bands)


def _inner_end(band: Band) -> Number:
    """Returns the outcome at which a band is drawn: its first, or its last if it is the low end."""
    return cast("Number", band.outcomes[-1 if band.folded < 0 else 0])


def _is_even(bands: Sequence[Band], rows: Rows) -> bool:
    """Whether the outcomes are equally far apart, and no row skips one."""
    if _is_binned(bands):
        return True
    if len({b - a for a, b in pairwise(map(_inner_end, bands))}) > 1:
        return False
    owns = [[i for i, band in enumerate(bands) if _can_occur(band, row)] for row in rows]
    return all(len(own) > own[-1] - own[0] for own in owns if own)


def _on_a_round_axis(canvas: Canvas, bands: Sequence[Band], base: float) -> list[float]:
    """Labels the x axis with round numbers, and returns the x coordinate of each band."""
    values = [Fraction(_inner_end(band)) for band in bands]
    marks = plots.round_marks(values)

    def x_of(value: Fraction) -> float:
        return (
            LEFT
            + 24
            + (canvas.right - LEFT - 48) * float((value - marks[0]) / (marks[-1] - marks[0]))
        )

    canvas.labels(list(map(plots.mark_text, marks)), list(map(x_of, marks)), base, None)
    return list(map(x_of, values))


def _draw_y_axis(canvas: Canvas, highest: float) -> float:
    """Draws the y axis up to a round percentage, and returns the probability at its top."""
    steps = [m * 10.0**e for e in range(-9, 3) for m in (1, 2, 5)]
    step = next(step for step in steps if 5 * step >= 100 * highest - 1e-9)
    count = next(count for count in range(1, 6) if count * step >= 100 * highest - 1e-9)
    canvas.grid_lines([f"{i * step:g}%" for i in range(count + 1)])
    return count * step / 100


def _even_positions(
    canvas: Canvas, bands: Sequence[Band], *, numeric: bool, view: str
) -> tuple[list[float], float]:
    """Returns the x coordinate of each band, and the width of one. Numbers are drawn to scale."""
    values: list[Number] = list(range(len(bands)))
    if numeric:
        values = list(map(_inner_end, bands))
        for index, band in enumerate(bands):
            if view == "at most" and not band.folded:
                values[index] = _inner_end(band._replace(folded=-1))
    gaps = sorted(b - a for a, b in pairwise(values)) or [1]
    gap = gaps[len(gaps) // 2] if _is_binned(bands) else gaps[0]
    span = (values[-1] - values[0] if values else 0) + gap
    unit = Fraction(canvas.right - LEFT) / span
    return [LEFT + float((v - values[0] + Fraction(gap, 2)) * unit) for v in values], float(
        gap * unit
    )


def chart_of(section: Section, style: Style, width: int) -> str:
    """Returns the SVG of one section, with tooltips, for use in an HTML page."""
    canvas = Canvas(style, width)
    _chart(canvas, section, titled=False)
    canvas.marks += canvas.tips
    return canvas.svg(", ".join(row.label for row in section.rows[:5]))


def render_svg(contents: Contents, style: Style) -> str:
    """Returns one SVG image with the charts of all the tables, one below another."""
    canvas = Canvas(style)
    for block in contents.blocks(has_notes=False):
        if isinstance(block, FileName):
            canvas.heading(block.text)
        elif isinstance(block, Sheet) and isinstance(block.content, Section):
            _chart(canvas, block.content, titled=True)
    return canvas.svg(name_of(contents.tables)) + "\n"


def name_of(tables: Tables) -> str:
    """Returns a title for an image or a page, from the first table's title or labels."""
    names = [table.title or ", ".join(row.label for row in table.rows[:5]) for table in tables]
    return next(filter(None, names), "Odds")
