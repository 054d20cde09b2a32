"""Writes results for other programs to read, as CSV, JSON or dicts. No outcome is folded."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from fractions import Fraction

from oddsmith.limits import spend, tick
from oddsmith.model.records import Record
from oddsmith.model.value_text import fraction_text, label_text, plain_text
from oddsmith.model.values import NUMBERS, Value
from oddsmith.report.bands import banded, shown_order, weights_in
from oddsmith.report.decimals import formatted, plain_decimal
from oddsmith.report.expectations import Expectation, Sides
from oddsmith.report.figures import to_full_precision
from oddsmith.report.grids import Contents, shown_view
from oddsmith.report.spreadsheets import as_csv_text, not_a_date
from oddsmith.report.statistics import Moment, Statistics, with_floats
from oddsmith.report.tables import Row, Style, Table, Tables, kind_of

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
    if kind_of(odds) == "number" and odds.mean_margin is not None:
        yield "estimate: 95% margin of the mean", "", odds.mean_margin, False


def _cell(value: Value, text_of: Callable[[Value], str] = plain_text) -> str:
    return not_a_date(text_of(value)) if type(value) in NUMBERS else as_csv_text(text_of(value))


def _column_names(names: Sequence[str], taken: Collection[str]) -> list[str]:
    """Returns a column name for each `for` name. One that clashes gets a trailing `_`."""
    columns: list[str] = []
    for name in names:
        column = name
        while column in (*taken, *columns) or (column != name and column in names):
            column += "_"
        columns.append(column)
    return columns


def render_csv(contents: Contents, style: Style) -> str:
    """Returns the tables as one CSV file, with a line for each row and outcome or statistic."""
    text, tables = io.StringIO(), contents.tables
    writer = csv.writer(text, lineterminator="\n")
    names = list(dict.fromkeys([name for t in tables for row in t.rows for name in row.params]))
    files = ["file"] if any(table.file for table in tables) else []
    writer.writerow([*_COLUMNS, *_column_names(names, [*_COLUMNS, *files]), *files])
    for table in tables:
        for row in table.rows:
            start = [as_csv_text(table.title or ""), as_csv_text(row.label)]
            swept = [_cell(row.params.get(name, ""), label_text) for name in names]
            swept += [as_csv_text(table.file or "")] if files else []
            for measure, outcome, value, exact in _measures(row, table.view):
                decimal = "" if value is None else _decimal(value)
                fraction = not_a_date(fraction_text(value)) if value is not None and exact else ""
                cells = [*start, measure, _cell(outcome), decimal, fraction, *swept]
                spend(sum(map(len, cells)))
                writer.writerow(cells)
    return text.getvalue()


def json_value(value: Value) -> object:
    """Returns a value in a form that JSON can hold without loss."""
    if type(value) is tuple:
        return [json_value(item) for item in value]
    if type(value) is Record:
        return {"record": {name: json_value(value[name]) for name in value}}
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
    found["params"] = json_params(row.params)
    if odds.trials:
        estimate: dict[str, object] = {"trials": odds.trials, "margin": odds.margin}
        if kind_of(odds) == "number" and odds.mean_margin is not None:
            estimate["mean_margin"] = _decimal(odds.mean_margin)
        found["estimate"] = estimate | {"confidence": 0.95}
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
        found.update(minimum=json_value(odds.minimum), maximum=json_value(odds.maximum))
    if row.off_by is not None:
        found["off_by"] = fraction_text(row.off_by)
    found["unresolved"] = fraction_text(odds.unresolved)
    found["outcomes"] = [
        {"outcome": json_value(outcome), "probability": _probability(odds, outcome)}
        for band in banded([row], "exactly", None).bands
        for outcome in band.outcomes
    ]
    return found


def _table(table: Table[Statistics]) -> dict[str, object]:
    found: dict[str, object] = {"title": table.title, "view": table.view}
    if table.file:
        found["file"] = table.file
    if table.ranking:
        found["ranking"] = table.ranking._asdict()
    return found | {"rows": list(map(_row, table.rows))}


def json_params(params: Mapping[str, Value]) -> dict[str, object]:
    return {name: json_value(value) for name, value in params.items()}


def json_expectation(expectation: Expectation) -> dict[str, object]:
    found: dict[str, object] = {"label": expectation.label, "holds": expectation.holds}
    found["params"] = json_params(expectation.params)
    found["comparisons"] = [
        {"left": json_value(sides.left), "sign": sides.sign, "right": _right_side(sides)}
        for sides in expectation.comparisons
    ]
    return found | ({"file": expectation.file} if expectation.file else {})


def _right_side(sides: Sides) -> object:
    if len(sides.right) == 1:
        return json_value(sides.right[0])
    return {"range": json_value(sides.right)} if sides.right else {"written": sides.right_text}


def render_json(contents: Contents, style: Style) -> str:
    fields: dict[str, object] = {"tables": list(map(_table, contents.tables))}
    if contents.expectations:
        fields["expectations"] = list(map(json_expectation, contents.expectations))
    return json_document(fields)


def json_document(fields: dict[str, object]) -> str:
    """Returns the text of a JSON file with these fields, after the version of its format."""
    text = io.StringIO()
    for piece in json.JSONEncoder(indent=1).iterencode({"format": JSON_FORMAT} | fields):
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
