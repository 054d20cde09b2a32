"""Arranges the data of the two-way tables, for both `grids.py` and `plots.py`.

A table `by` a name has one figure for each value of that name. A record with two fields has a joint
probability for each pair of values.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from oddsmith.errors import EvaluationError
from oddsmith.limits import spend
from oddsmith.model.value_text import quoted
from oddsmith.model.values import NUMBERS, Value, order
from oddsmith.report.bands import Band, banded
from oddsmith.report.sections import Section
from oddsmith.report.statistics import Statistics
from oddsmith.report.tables import Row

MOST_BANDS = 24
"""The most bands on each side of a joint table. More show finer detail in a larger grid."""

Lines = list[tuple[str, dict[Value, Row[Statistics]]]]


class Curves(NamedTuple):
    """The data of a table `by` a name: that name's values, and the lines.

    Each line has a label and maps values to rows. A line may lack some of the values.
    """

    values: list[Value]
    lines: Lines


class Pairs(NamedTuple):
    """The joint weights of two fields. `weights[i][j]` is for the bands `down[i]`, `across[j]`."""

    names: list[str]
    down: list[Band]
    across: list[Band]
    weights: list[list[int]]
    notes: list[str]


def axes_of(section: Section) -> tuple[str, str]:
    """Returns the `for` names that go down a table `by` a name, and the one that goes across it."""
    by = section.table.by or ""
    others = dict.fromkeys([name for row in section.rows for name in row.params if name != by])
    return ", ".join(others), by


def has_numeric_columns(section: Section) -> bool:
    """Whether the values of the `by` name are numbers, so that a curve through them has meaning."""
    return all(type(row.params[section.table.by or ""]) in (int, Fraction) for row in section.rows)


def shades_of(figures: Sequence[Sequence[Value | None]]) -> list[list[float | None]]:
    """Returns how strongly to shade each figure of a heat map, from 0 to 1.

    The scale starts at 0 unless a figure is negative, so that small differences look small.
    """
    numbers = [x for line in figures for x in line if isinstance(x, int | Fraction)]
    low = min([0, *numbers])
    size = max(numbers, default=0) - low or 1
    return [
        [float((x - low) / size) if isinstance(x, int | Fraction) else None for x in line]
        for line in figures
    ]


def curves_of(section: Section) -> Curves:
    """Returns the section's rows grouped into lines, in which only the `by` name varies."""
    name = section.table.by or ""
    lines: dict[object, tuple[str, dict[Value, Row[Statistics]]]] = {}
    for row in section.rows:
        if not row.distribution.kinds <= NUMBERS:
            other = next(outcome for outcome in row.distribution if type(outcome) not in NUMBERS)
            hint = "Ask a question about it, or show the table without `by`."
            message = (
                f"a {section.table.figure} needs numbers, and {row.label} can be {quoted(other)}"
            )
            raise EvaluationError(message, hint=hint)
        label = row.sweep.labels[name] if row.sweep else row.label
        others = tuple([value for key, value in row.params.items() if key != name])
        line = lines.setdefault((row.sweep and row.sweep.output, label, others), (label, {}))
        line[1][row.params[name]] = row
    orders = [list(points) for _, points in lines.values()]
    values = list(dict.fromkeys([value for listed in orders for value in listed]))
    # If every line is sorted, so is the heading, even where the first line skips a value.
    for descending in (False, True) if NUMBERS.issuperset(map(type, values)) else ():
        if all(listed == sorted(listed, key=order, reverse=descending) for listed in orders):
            return Curves(sorted(values, key=order, reverse=descending), list(lines.values()))
    return Curves(values, list(lines.values()))


def pairs_of(row: Row[Statistics], digits: int | None, most: int | None = MOST_BANDS) -> Pairs:
    """Returns the joint weights of a row's two fields. `digits` and `most` are as in `banded`."""
    odds, names = row.distribution, list(next(iter(row.distribution)))
    down, across = [
        banded([Row(name, odds.marginal(name))], "exactly", digits, most, MOST_BANDS // 2)
        for name in names
    ]
    band_of = [
        {o: i for i, band in enumerate(side.bands) for o in band.outcomes}
        for side in (down, across)
    ]
    spend(8 * len(down.bands) * len(across.bands))
    weights = [[0] * len(across.bands) for _ in down.bands]
    for record in odds:
        weights[band_of[0][record[names[0]]]][band_of[1][record[names[1]]]] += odds.weights[record]
    return Pairs(
        names, down.bands, across.bands, weights, list(dict.fromkeys(down.notes + across.notes))
    )
