"""Writes results for other programs to read, as CSV, JSON or dicts. No outcome is folded."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction

from oddsmith.limits import spend, tick
from oddsmith.model.records import Record
from oddsmith.model.value_text import fraction_text, plain_text
from oddsmith.model.values import NUMBERS, Value
from oddsmith.report.bands import banded, shown_order, weights_in
from oddsmith.report.decimals import formatted, plain_decimal
from oddsmith.report.figures import to_full_precision
from oddsmith.report.grids import shown_view
from oddsmith.report.spreadsheets import as_csv_text, not_a_date
from oddsmith.report.statistics import Moment, Statistics, with_floats
from oddsmith.report.tables import Row, Style, Table, Tables

JSON_FORMAT = 1
_COLUMNS = "table", "label", "measure", "outcome", "value", "exact"
_SAFE_INTEGER = 2**53
"""Integers from this size up are written as text, because JavaScript would round them."""
_BYTES_PER_OUTCOME = 100
"""An estimate of the memory that each outcome takes, to count against the limit."""


def _decimal(number: Fraction) -> str:
    """Returns up to 15 digits. Only a number below 1 or from 10^15 up can have an exponent."""
    return plain_decimal(number) if 1 <= abs(number) < 10**15 else formatted(number, ".15g")


def _moments(odds: Statistics) -> list[tuple[str, Moment]]:
    return [("mean", odds.precise_mean), ("variance", odds.precise_variance)]


def _measures(
    row: Row[Statistics], view: str
) -> Iterator[tuple[str, Value, Fraction | None, bool]]:
    """Yields a row's lines of CSV, as the measure, the outcome, the value and its exactness."""
    odds, view = row.distribution, shown_view([row], view)
    if not odds.weights:
        yield "no outcomes", "", Fraction(0), True
        return
    if view == "summary":
        for name, moment in () if odds.has_no_mean else _moments(odds):
            if (figure := to_full_precision(moment)) is None:
                yield f"{name} unknown", "", None, False
            else:
                yield name, "", figure, moment.is_exact
        for name in ("median", "minimum", "maximum"):
            if (value := getattr(odds, name)) is not None:
                yield name, "", Fraction(value), not odds.trials
    else:
        view = "exactly" if view == "chance" else view
        bands = banded([row], view, None).bands
        for band, weight in zip(bands, weights_in(bands, odds, view), strict=True):
            tick()
            yield view, band.outcomes[0], Fraction(weight, odds.total), not odds.trials
    if row.off_by is not None:
        yield "off by", "", row.off_by, not odds.trials
    if odds.unresolved_weight:
        yield "unresolved", "", odds.unresolved, True
    if odds.trials and odds.margin:
        yield "estimate: trials", "", Fraction(odds.trials), True
        yield "estimate: 95% margin", "", Fraction(odds.margin), False


def _cell(value: Value) -> str:
    return (
        not_a_date(plain_text(value)) if type(value) in NUMBERS else as_csv_text(plain_text(value))
    )


def _column_names(names: Sequence[str], taken: Collection[str]) -> list[str]:
    """Returns a column name for each `for` name. One that clashes gets a trailing `_`."""
    columns: list[str] = []
    for name in names:
        column = name
        while column in (*taken, *columns) or (column != name and column in names):
            column += "_"
        columns.append(column)
    return columns


def render_csv(tables: Tables, style: Style) -> str:
    """Returns the tables as one CSV file, with a line for each row and outcome or statistic."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    names = list(dict.fromkeys([name for t in tables for row in t.rows for name in row.params]))
    writer.writerow([*_COLUMNS, *_column_names(names, _COLUMNS)])
    for table in tables:
        for row in table.rows:
            start = [as_csv_text(table.title or ""), as_csv_text(row.label)]
            swept = [_cell(row.params.get(name, "")) for name in names]
            for measure, outcome, value, exact in _measures(row, table.view):
                decimal = "" if value is None else _decimal(value)
                fraction = not_a_date(fraction_text(value)) if value is not None and exact else ""
                cells = [*start, measure, _cell(outcome), decimal, fraction, *swept]
                spend(sum(map(len, cells)))
                writer.writerow(cells)
    return text.getvalue()


def _outcome(value: Value) -> object:
    """Returns a value in a form that JSON can hold without loss."""
    if type(value) is tuple:
        return [_outcome(item) for item in value]
    if type(value) is Record:
        return {"record": {name: _outcome(value[name]) for name in value}}
    if type(value) is Fraction or (type(value) is int and abs(value) >= _SAFE_INTEGER):
        return {"number": fraction_text(value)}
    return value


def _probability(odds: Statistics, outcome: Value) -> str:
    text = fraction_text(odds[outcome])
    spend(len(text) + _BYTES_PER_OUTCOME)
    return text


def _row(row: Row[Statistics]) -> dict[str, object]:
    """Returns the JSON object for one row."""
    odds = row.distribution
    found: dict[str, object] = {"label": row.label, "estimate": None}
    found["params"] = {name: _outcome(value) for name, value in row.params.items()}
    if odds.trials:
        found["estimate"] = {"trials": odds.trials, "margin": odds.margin, "confidence": 0.95}
    if odds.weights and odds.kinds <= NUMBERS:
        for name, moment in _moments(odds):
            if odds.has_no_mean or (value := to_full_precision(moment)) is None:
                found[name] = None
            elif moment.is_exact:
                found[name] = fraction_text(value)
            else:
                found[name] = {"approximately": _decimal(value)}
        if not odds.has_no_mean and (unknown := [n for n, _ in _moments(odds) if not found[n]]):
            found["unknown"] = unknown
        found.update(minimum=_outcome(odds.minimum), maximum=_outcome(odds.maximum))
    if row.off_by is not None:
        found["off_by"] = fraction_text(row.off_by)
    found["unresolved"] = fraction_text(odds.unresolved)
    found["outcomes"] = [
        {"outcome": _outcome(outcome), "probability": _probability(odds, outcome)}
        for band in banded([row], "exactly", None).bands
        for outcome in band.outcomes
    ]
    return found


def _table(table: Table[Statistics]) -> dict[str, object]:
    found: dict[str, object] = {"title": table.title, "view": table.view}
    if table.ranking:
        found["ranking"] = table.ranking._asdict()
    return found | {"rows": list(map(_row, table.rows))}


def render_json(tables: Tables, style: Style) -> str:
    listed = list(map(_table, tables))
    text = io.StringIO()
    for piece in json.JSONEncoder(indent=1).iterencode({"format": JSON_FORMAT, "tables": listed}):
        tick()
        text.write(piece)
    return text.getvalue() + "\n"


def as_dicts(tables: Tables, *, floats: bool) -> list[dict[str, object]]:
    """Returns the result of `Report.to_dicts`."""
    found: list[dict[str, object]] = []
    for table in tables:
        for row in table.rows:
            start: dict[str, object] = {"table": table.title, "label": row.label}
            columns = _column_names(list(row.params), [*start, "outcome", "probability"])
            start.update(zip(columns, row.params.values(), strict=True))
            for outcome in shown_order([row]):
                spend(_BYTES_PER_OUTCOME)
                found.append(start | {"outcome": outcome, "probability": row.distribution[outcome]})
    if floats:
        return [{key: with_floats(value) for key, value in entry.items()} for entry in found]
    return found
