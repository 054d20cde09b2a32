"""Condenses the decisions at one choice of a game into a few lines of advice.

A solved game has a decision for every position. This module drops the names that do not affect the
option, and merges neighbouring numbers that have the same option:

    total  round  option            total    option
    1      1      roll              1 to 2   roll
    2      1      roll      ->      3        stop
    2      2      roll
    3      2      stop

`strategy.py` turns the lines into a table.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple, TypeGuard

from oddsmith.limits import tick
from oddsmith.model.python_values import as_value
from oddsmith.model.values import Value, order
from oddsmith.solve.games.strategy import Decision

Run = tuple["Value | None", "Value | None"]
"""The first and last value of a range in one column. Both are None if the name is absent."""
Mix = tuple[tuple[Value, Fraction], ...]
"""The options to take, each with its probability. Only a secret choice has more than one."""


class Line(NamedTuple):
    """A line of advice: what to take in some positions, and how often play visits them."""

    mix: Mix
    position: tuple[Run, ...]
    visits: float
    part: float | None = None
    """The option's share of the visits to this position, if the position does not decide it."""


def columns_of(decision: Decision) -> dict[str, Value]:
    """Returns the names and values with which to show a decision's position."""
    return decision.advice.columns if decision.advice else decision.position


def lines_for(
    decisions: Sequence[Decision], show: Sequence[str] | None
) -> tuple[list[str], list[Line]]:
    """Returns the names of the columns, and the lines sorted by position.

    `show` lists the names to use. If it is None, the names that decide the option are used.
    """
    names = list(dict.fromkeys([name for decision in decisions for name in columns_of(decision)]))
    lines = [_line(decision, names) for decision in decisions]
    if show is None:
        sources = {name for d in decisions if d.advice for name in d.advice.sources}
        spare = [index for index, name in enumerate(names) if not name.isidentifier()]
        spare += [index for index, name in enumerate(names) if name in sources]
        kept = _deciding_columns(lines, spare)
    else:
        kept = [names.index(name) for name in show if name in names]
    lines = _grouped([_narrowed(line, kept) for line in lines])
    merged = min([_merged(lines, first) for first in range(len(kept))] or [lines], key=len)
    ordered = sorted(merged, key=lambda line: (_sort_key(line.position), -line.visits))
    shown = [names[index] for index in kept]
    plain = [name.rstrip("'") for name in shown]  # a prime tells a name from one that it hides
    return plain if len(set(plain)) == len(plain) else shown, ordered


def totals_of(lines: Sequence[Line]) -> list[Line]:
    """Returns one line for each option, with no position, starting with the most taken."""
    visits = _visits_by_option(lines)
    totals = [Line(((option, Fraction(1)),), (), own) for option, own in visits.items()]
    return [totals[index] for index in _largest_first(totals)]


def _visits_by_option(lines: Sequence[Line]) -> dict[Value, float]:
    visits: dict[Value, float] = defaultdict(float)
    for line in lines:
        for option, chance in line.mix:
            visits[option] += line.visits * chance
    return visits


def by_importance(lines: Sequence[Line]) -> list[int]:
    """Returns the indexes of the lines: each option's largest, then each one's second, and so on.

    If the lines were ranked by size alone, a table that is cut short could lose a whole option.
    """
    standing = {line.mix[0][0]: index for index, line in enumerate(totals_of(lines))}
    so_far: Counter[Value] = Counter()
    keys = {}
    for index in _largest_first(lines):
        options = [option for option, _ in lines[index].mix]
        keys[index] = min([(so_far[option], standing[option]) for option in options])
        so_far.update(options)
    return sorted(keys, key=keys.__getitem__)


def _largest_first(lines: Sequence[Line]) -> list[int]:
    """Returns the indexes of the lines, from the most visited to the least.

    Shares are rounded, so that floating-point noise does not reorder equal ones.
    """
    total = sum([line.visits for line in lines]) or 1
    return sorted(range(len(lines)), key=lambda i: -round(lines[i].visits / total, 12))


def _line(decision: Decision, names: list[str]) -> Line:
    tick()
    values = [None if v is None else as_value(v) for v in map(columns_of(decision).get, names)]
    mix = decision.mix or {decision.option: Fraction(1)}
    options = tuple([(as_value(option), chance) for option, chance in mix.items()])
    return Line(options, tuple(zip(values, values, strict=True)), decision.visits)


def _narrowed(line: Line, indexes: Sequence[int]) -> Line:
    """Returns the line with only these columns in its position."""
    return line._replace(position=tuple([line.position[index] for index in indexes]))


def _deciding_columns(lines: list[Line], spare: list[int]) -> list[int]:
    """Returns the indexes of a few columns that decide the option as well as all of them do.

    Columns are dropped greedily, and the `spare` ones are tried first.
    """

    def clashes(indexes: list[int]) -> int:
        tick()
        narrow = {(tuple([line.position[p] for p in indexes]), line.mix) for line in lines}
        return len(narrow) - len({position for position, _ in narrow})

    indexes = list(range(len(lines[0].position)))
    for index in dict.fromkeys([*spare, *indexes]):
        fewer = [other for other in indexes if other != index]
        if len({line.position[index] for line in lines}) == 1 or not clashes(fewer):
            indexes = fewer
    return indexes


def _grouped(lines: list[Line]) -> list[Line]:
    """Merges lines with equal positions. If their advice differs, each option gets a line."""
    groups: dict[tuple[Run, ...], list[Line]] = defaultdict(list)
    for line in lines:
        groups[line.position].append(line)
    found = []
    for position, alike in groups.items():
        total = sum([line.visits for line in alike])
        if len({line.mix for line in alike}) == 1:
            found.append(alike[0]._replace(visits=total))
            continue
        visits = _visits_by_option(alike)
        for option, own in visits.items():
            part = own / total if total else 1 / len(visits)
            found.append(Line(((option, Fraction(1)),), position, own, part))
    return found


def _is_number(value: Value | None) -> TypeGuard[int | Fraction]:
    return type(value) in (int, Fraction)


_order = lru_cache(4096)(order)
"""A cached sort key. A table is sorted several times, and its columns have few values."""


def _sort_key(position: Iterable[Run]) -> list[tuple[bool, object]]:
    tick()
    return [(first is not None, first is not None and _order(first)) for first, _ in position]


def _merged(lines: list[Line], first: int) -> list[Line]:
    """Returns the lines with neighbours merged into ranges, along `first` and then the others.

    Only in the `first` column may a range span values that play never reaches.
    """
    merged = _merged_along(lines, first, None)
    for column in range(len(merged[0].position)):
        if column != first:
            values = {v for line in merged for v in line.position[column] if _is_number(v)}
            merged = _merged_along(merged, column, sorted(values))
    return merged


def _merged_along(lines: list[Line], column: int, values: Sequence[Value] | None) -> list[Line]:
    """Returns the lines, merging neighbours that differ only in the number in one column.

    If the column's sorted `values` are given, a merged range may not skip any of them.
    """

    def others(line: Line) -> tuple[Run, ...]:
        return line.position[:column] + line.position[column + 1 :]

    def continues(last: Line, line: Line) -> bool:
        end, start = last.position[column][1], line.position[column][0]
        if last.mix != line.mix or last.part is not None or line.part is not None:
            return False
        return _is_number(end) and _is_number(start) and (not values or following.get(end) == start)

    if not any(_is_number(line.position[column][0]) for line in lines):
        return lines
    following: dict[Value, Value] = dict(pairwise(values or ()))
    joined: list[Line] = []
    ordered = sorted(lines, key=lambda line: _sort_key([*others(line), line.position[column]]))
    for _, alike in groupby(ordered, others):
        first, *rest = alike
        joined.append(first)
        for line in rest:
            if not continues(last := joined[-1], line):
                joined.append(line)
                continue
            position = list(line.position)
            position[column] = last.position[column][0], line.position[column][1]
            joined[-1] = Line(line.mix, tuple(position), last.visits + line.visits)
    return joined
