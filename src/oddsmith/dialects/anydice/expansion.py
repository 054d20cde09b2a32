"""Converts the arguments of a call, and expands the dice among them.

If a function takes `X:n` and is given 2d6, it runs once for each total from 2 to 12. With `X:s` it
runs once for each of the 21 sorted rolls. The results are mixed into one die.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from itertools import product
from math import prod
from typing import NamedTuple

from oddsmith.dialects.anydice.ranks import rolls
from oddsmith.dialects.anydice.values import EMPTY, Die, Value, as_die, mixed, summed
from oddsmith.limits import check_bytes, reserve, tick
from oddsmith.maths.odds import Odds


class Visibility(NamedTuple):
    """Says how much of one argument a function's body can observe.

    By default it sees everything.
    """

    of_a_face: Callable[[int], Hashable] | None = None
    """Returns a key for a face. The body cannot tell faces with equal keys apart."""
    last_position: int | None = None
    """The last position of a sequence that the body reads."""


def converted(kind: str, value: Value) -> Value:
    """Returns the value as a parameter of this kind takes it. A die is left to be expanded."""
    if kind == "d":
        return as_die(value)
    if kind == "?" or isinstance(value, Die):
        return value
    return summed(value) if kind == "n" else (value,) if isinstance(value, int) else value


def expands(kind: str, value: Value) -> bool:
    return isinstance(value, Die) and kind in "ns"


def cases(kind: str, value: Value, visibility: Visibility, lowest_first: bool) -> dict[Value, int]:
    """Returns the weight of each value that an argument takes, in AnyDice's order of running them.

    Positions that the body never reads are filled with zeros.
    """
    if not isinstance(value, Die) or not expands(kind, value):
        return {value: 1}
    if value is EMPTY:
        return {}
    odds = _merged(value.totals if kind == "n" else value.odds, visibility.of_a_face)
    if kind == "n":
        return {face: odds.weights[face] for face in sorted(odds.weights)}
    last = min(
        value.size, value.size if visibility.last_position is None else visibility.last_position
    )
    found = rolls(Die(odds, value.size), max(last, 1), lowest_first=lowest_first)
    check_bytes(len(found) * value.size * 8)
    unread = (0,) * (value.size - max(last, 1))
    order = sorted(found, reverse=value.size > 1 and not lowest_first)
    return {roll + unread: found[roll] for roll in order}


def _merged(odds: Odds[int], key_of: Callable[[int], Hashable] | None) -> Odds[int]:
    """Returns the odds with each face replaced by the first face that has the same key."""
    first: dict[Hashable, int] = {}
    return odds.then(lambda face: first.setdefault(key_of(face), face)) if key_of else odds


def expanded(
    run: Callable[[Iterable[Value]], Value], arguments: list[dict[Value, int]]
) -> tuple[Die, bool]:
    """Runs a function on every combination of the arguments' cases, the first varying fastest.

    Returns the mixed results, and whether some but not all were left out for being the empty die.
    """
    results: dict[int | Die, int] = {}
    backwards, size = arguments[::-1], 0
    for values, weights in zip(
        product(*backwards), product(*[each.values() for each in backwards]), strict=True
    ):
        tick()
        found = run(values[::-1])
        result = summed(found) if isinstance(found, tuple) else found
        if result in results:
            results[result] += prod(weights)
        else:
            results[result] = weight = prod(weights)
            reserve(len(results), weight.bit_length())
            check_bytes(size := size + result.__sizeof__())
    return mixed(results), EMPTY in results and len(results) > 1
