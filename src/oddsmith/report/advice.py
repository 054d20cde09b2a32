"""The rows of advice for one choice: only the names that matter, and runs of positions as one."""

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
"""The first and last of some values of one name. None where a position lacks the name."""
Mix = tuple[tuple[Value, Fraction], ...]


class Line(NamedTuple):
    mix: Mix
    position: tuple[Run, ...]
    visits: float
    part: float | None = None
    """Where the position does not decide the option: this one's share of the visits there."""


def columns_of(decision: Decision) -> dict[str, Value]:
    return decision.advice.columns if decision.advice else decision.position


def lines_for(
    decisions: Sequence[Decision], show: Sequence[str] | None
) -> tuple[list[str], list[Line]]:
    """The names, and the lines in the order of their positions."""
    names = list(dict.fromkeys([name for decision in decisions for name in columns_of(decision)]))
    lines = [_line(decision, names) for decision in decisions]
    if show is None:
        sources = {name for d in decisions if d.advice for name in d.advice.sources}
        spare = [place for place, name in enumerate(names) if not name.isidentifier()]
        spare += [place for place, name in enumerate(names) if name in sources]
        kept = _deciding(lines, spare)
    else:
        kept = [names.index(name) for name in show if name in names]
    lines = _grouped([_narrowed(line, kept) for line in lines])
    folded = min([_folded(lines, first) for first in range(len(kept))] or [lines], key=len)
    ordered = sorted(folded, key=lambda line: (_place(line.position), -line.visits))
    shown = [names[place] for place in kept]
    plain = [name.rstrip("'") for name in shown]  # a prime tells a name from one that it hides
    return plain if len(set(plain)) == len(plain) else shown, ordered


def totals_of(lines: Sequence[Line]) -> list[Line]:
    """One line for each option, with no position, starting with the one that is taken most."""
    visits: dict[Value, float] = defaultdict(float)
    for line in lines:
        for option, chance in line.mix:
            visits[option] += line.visits * chance
    totals = [Line(((option, Fraction(1)),), (), own) for option, own in visits.items()]
    return [totals[place] for place in _largest_first(totals)]


def by_importance(lines: Sequence[Line]) -> list[int]:
    """The places of the lines: each option's largest, then each option's second, and so on.

    If the lines were ranked by size alone, a table that is cut short could lose a whole option.
    """
    standing = {line.mix[0][0]: place for place, line in enumerate(totals_of(lines))}
    so_far: Counter[Value] = Counter()
    keys = {}
    for place in _largest_first(lines):
        options = [option for option, _ in lines[place].mix]
        keys[place] = min([(so_far[option], standing[option]) for option in options])
        so_far.update(options)
    return sorted(keys, key=keys.__getitem__)


def _largest_first(lines: Sequence[Line]) -> list[int]:
    """Shares are rounded, so that equal ones keep their order whatever their last bits are."""
    total = sum([line.visits for line in lines]) or 1
    return sorted(range(len(lines)), key=lambda i: -round(lines[i].visits / total, 12))


def _line(decision: Decision, names: list[str]) -> Line:
    tick()
    values = [None if v is None else as_value(v) for v in map(columns_of(decision).get, names)]
    mix = decision.mix or {decision.option: Fraction(1)}
    options = tuple([(as_value(option), chance) for option, chance in mix.items()])
    return Line(options, tuple(zip(values, values, strict=True)), decision.visits)


def _narrowed(line: Line, places: Sequence[int]) -> Line:
    return line._replace(position=tuple([line.position[place] for place in places]))


def _deciding(lines: list[Line], spare: list[int]) -> list[int]:
    """The places of few names that tell as much of the option as all do. The `spare` go first."""

    def clashes(places: list[int]) -> int:
        tick()
        narrow = {(tuple([line.position[p] for p in places]), line.mix) for line in lines}
        return len(narrow) - len({position for position, _ in narrow})

    places = list(range(len(lines[0].position)))
    for place in dict.fromkeys([*spare, *places]):
        fewer = [other for other in places if other != place]
        if len({line.position[place] for line in lines}) == 1 or not clashes(fewer):
            places = fewer
    return places


def _grouped(lines: list[Line]) -> list[Line]:
    """A line for each position that decides its option, and one for each option of the others."""
    groups: dict[tuple[Run, ...], list[Line]] = defaultdict(list)
    for line in lines:
        groups[line.position].append(line)
    found = []
    for position, alike in groups.items():
        total = sum([line.visits for line in alike])
        if len({line.mix for line in alike}) == 1:
            found.append(alike[0]._replace(visits=total))
            continue
        visits: dict[Value, float] = defaultdict(float)
        for line in alike:
            for option, chance in line.mix:
                visits[option] += line.visits * chance
        for option, own in visits.items():
            part = own / total if total else 1 / len(visits)
            found.append(Line(((option, Fraction(1)),), position, own, part))
    return found


def _is_number(value: Value | None) -> TypeGuard[int | Fraction]:
    return type(value) in (int, Fraction)


_order = lru_cache(4096)(order)
"""A table is sorted several times, and its columns have few different values."""


def _place(position: Iterable[Run]) -> list[tuple[bool, object]]:
    tick()
    return [(first is not None, first is not None and _order(first)) for first, _ in position]


def _folded(lines: list[Line], first: int) -> list[Line]:
    """Along the `first` column a run may span values that play never reaches. Then the others."""
    folded = _runs(lines, first, None)
    for column in range(len(folded[0].position)):
        if column != first:
            values = {v for line in folded for v in line.position[column] if _is_number(v)}
            folded = _runs(folded, column, sorted(values))
    return folded


def _runs(lines: list[Line], column: int, values: Sequence[Value] | None) -> list[Line]:
    """Joins lines that differ only in a number. Given all its `values`, none may be skipped."""

    def others(line: Line) -> tuple[Run, ...]:
        return line.position[:column] + line.position[column + 1 :]

    def goes_on(last: Line, line: Line) -> bool:
        end, start = last.position[column][1], line.position[column][0]
        if last.mix != line.mix or last.part is not None or line.part is not None:
            return False
        return _is_number(end) and _is_number(start) and (not values or following.get(end) == start)

    if not any(_is_number(line.position[column][0]) for line in lines):
        return lines
    following: dict[Value, Value] = dict(pairwise(values or ()))
    joined: list[Line] = []
    ordered = sorted(lines, key=lambda line: _place([*others(line), line.position[column]]))
    for _, alike in groupby(ordered, others):
        first, *rest = alike
        joined.append(first)
        for line in rest:
            if not goes_on(last := joined[-1], line):
                joined.append(line)
                continue
            position = list(line.position)
            position[column] = last.position[column][0], line.position[column][1]
            joined[-1] = Line(line.mix, tuple(position), last.visits + line.visits)
    return joined
