"""Draws an SVG chart for each section of a table.

This module picks the kind of chart, and draws distributions as bars or curves. `plots.py` draws the
other kinds.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain, pairwise
from typing import NamedTuple, cast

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
_THINNEST_BAR = 2
"""The least width in pixels of a bar on an uneven axis. Wider bars overlap more often."""
_STRIP_HEIGHT, _ROOM_FOR_A_LABEL = 94, 34
"""The height in pixels of one row's strip, and how much of that is left free above its bars."""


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
    room, longest = canvas.width * 5 // 12, max(display_width(row.label) for row in rows)
    is_above = longest * LETTER_WIDTH > room  # such labels would be cut short beside their bars
    start = 16 if is_above else 28 + longest * LETTER_WIDTH
    for row in rows:
        odds, figure = row.distribution, chance_of_true(row.distribution, canvas.style)
        length = (canvas.right - 60 - start) * (odds.weights.get(True, 0) / odds.total)
        if is_above:
            canvas.y -= 6
            canvas.line_of_text(row.label)
            canvas.y += 6
        else:
            canvas.text(start - 8, canvas.y + 13, row.label, "end")
        canvas.bar((start, canvas.y, length, 17), 0, f"{row.label}: {figure}")
        canvas.text(start + length + 6, canvas.y + 13, figure)
        canvas.y += 23
    return []


def _plot(canvas: Canvas, rows: Rows, view: str) -> list[str]:
    """Draws the rows' distributions, and returns the notes to show below them.

    One row, or rows of words, are drawn as bars. Several rows of numbers are drawn as curves. But a
    curve of exact chances would zigzag where a row skips outcomes, so such rows get a strip each.
    """
    numeric = kind_of(rows[0].distribution) == "number"
    most = _MOST_MARKS if numeric else _MOST_WORDS
    bands, notes = banded(rows, view, canvas.style.digits, most, most // 2)
    weights = [weights_in(bands, row.distribution, view) for row in rows]
    highest = max(
        [max(own, default=0) / r.distribution.total for r, own in zip(rows, weights, strict=True)]
    )
    is_even, are_several = not numeric or _is_even(bands, rows), numeric and len(rows) > 1
    in_strips = are_several and not is_even and view == "exactly"
    height = len(rows) * _STRIP_HEIGHT if in_strips else PLOT_HEIGHT
    base = canvas.y + height
    if is_even:
        xs, slot = _even_positions(canvas, bands, numeric=numeric, view=view)
        below = canvas.labels([band.label for band in bands], xs, base, None if numeric else slot)
        width = max(0.85 * min(slot, 160) / len(rows), 1)
    else:
        xs, below = _on_a_round_axis(canvas, bands, base), 24
        closest = min([b - a for a, b in pairwise(xs)], default=0)
        width = max(0.85 * min(closest, 40), _THINNEST_BAR)
    tallest = _STRIP_HEIGHT - _ROOM_FOR_A_LABEL
    marks_of_y = _round_percentages(highest or 1)
    top = marks_of_y[-1] / 100
    scale = (tallest if in_strips else height) / top
    if not in_strips:
        canvas.grid_lines([f"{mark:g}%" for mark in marks_of_y])
    for series, (row, own) in enumerate(zip(rows, weights, strict=True)):
        marks = [
            _Mark(x, scale * (weight / row.distribution.total), weight, band)
            for x, weight, band in zip(xs, own, bands, strict=True)
        ]
        possible = [mark for mark in marks if _can_occur(mark.band, row)]
        if in_strips:
            floor = canvas.y + (series + 1) * _STRIP_HEIGHT
            canvas.strip(floor, tallest, row.label, f"{100 * top:g}%")
            _bars(canvas, row, series, possible, floor, -width / 2, width)
        elif are_several:
            _curve(canvas, series, marks, possible or marks[:1], base, None if is_even else view)
        else:
            offset = (series - len(rows) / 2) * width
            _bars(canvas, row, series, marks if is_even else possible, base, offset, width)
    tips = [_tip(b, rows, [w[i] for w in weights], view, canvas.style) for i, b in enumerate(bands)]
    canvas.tooltips(xs, tips, height)
    canvas.y = base + below
    if len(rows) > 1 and not in_strips:
        canvas.legend([row.label for row in rows], as_curves=are_several)
    return notes


class _Mark(NamedTuple):
    """The place and height in pixels of one row's chance for one band, and that chance's weight."""

    x: float
    height: float
    weight: int
    band: Band


def _bars(
    canvas: Canvas,
    row: Row[Statistics],
    series: int,
    marks: Sequence[_Mark],
    base: float,
    offset: float,
    width: float,
) -> None:
    for x, height, weight, band in marks:
        tip = f"{band.label}: {chance(weight, row.distribution, canvas.style)}"
        canvas.bar((x + offset, base - height, width, height), series, tip)


def _curve(
    canvas: Canvas,
    series: int,
    marks: Sequence[_Mark],
    possible: Sequence[_Mark],
    base: float,
    steps_for: str | None,
) -> None:
    """Draws a curve from the row's first possible outcome to its last.

    `steps_for` is a cumulative view whose outcomes are uneven. Its chance stays level between them.
    """
    shown = [mark for mark in marks if possible[0].x <= mark.x <= possible[-1].x]
    points = [(mark.x, base - mark.height) for mark in shown]
    if steps_for:
        corners = [
            (a[0], b[1]) if steps_for == "at least" else (b[0], a[1]) for a, b in pairwise(points)
        ]
        points = [*chain(*zip(points, corners, strict=False)), points[-1]]
    dots = not steps_for and len(marks) <= plots.MOST_DOTS and len(possible) == len(shown)
    canvas.curve(points, series, dots=dots)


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


def _round_percentages(highest: float) -> list[float]:
    """Returns the percentages for a y axis, from 0 to a round one that covers this probability."""
    steps = [m * 10.0**e for e in range(-9, 3) for m in (1, 2, 5)]
    step = next(step for step in steps if 5 * step >= 100 * highest - 1e-9)
    count = next(count for count in range(1, 6) if count * step >= 100 * highest - 1e-9)
    return [i * step for i in range(count + 1)]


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
