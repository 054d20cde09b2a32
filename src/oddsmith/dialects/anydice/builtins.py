"""AnyDice's built-in functions, such as `[highest 3 of 4d6]`.

Each takes the current settings, and then its arguments.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from oddsmith.dialects.anydice.operators import on_dice
from oddsmith.dialects.anydice.ranks import kept_sum
from oddsmith.dialects.anydice.settings import Settings
from oddsmith.dialects.anydice.syntax import Signature
from oddsmith.dialects.anydice.values import EMPTY, Die, Sequence, Value
from oddsmith.limits import reserve
from oddsmith.maths.odds import Odds
from oddsmith.maths.sums import power_bits


class BuiltIn(NamedTuple):
    kinds: str
    """The kind of each parameter, one letter for each."""
    function: Callable[..., Value]


def _count(_: Settings, wanted: Sequence, among: Value) -> Value:
    """Returns the value of `[count WANTED in AMONG]`.

    A pool is not expanded into sequences. Each die counts independently, so a sum of dice is
    enough.
    """
    times = Counter(wanted)
    if not isinstance(among, Die):
        return times[among] if isinstance(among, int) else sum([times[item] for item in among])
    if among is EMPTY:
        return EMPTY
    return Die(Die(among.odds.then(times.__getitem__).reduced(), among.size).totals)


def _contains(settings: Settings, among: Value, wanted: int) -> Value:
    count = _count(settings, (wanted,), among)
    return on_dice(">", count, 0) if isinstance(count, Die) else int(bool(count))


def _explode(settings: Settings, die: Die) -> Die:
    """Returns the die exploded on its highest total, at most "explode depth" times."""
    if die is EMPTY:
        return EMPTY
    faces, total, depth = die.totals.weights, die.totals.total, settings.explode_depth
    top, weights = max(faces), dict[int, int]()
    reserve((depth + 1) * len(faces), bits := power_bits(total, depth + 1))
    ways = total**depth
    for again in range(depth + 1):
        reserve(len(weights), bits, top.bit_length())
        for face, weight in faces.items():
            if face != top or again == depth:
                weights[again * top + face] = weights.get(again * top + face, 0) + ways * weight
        ways = ways // total * faces[top]
    return Die(Odds(weights, total ** (depth + 1)))


def _middle(settings: Settings, count: int, die: Die) -> Die:
    skip = max(die.size - count, 0) // 2
    return kept_sum([die], skip, count, lowest_first=settings.lowest_first)


def _keeping(*, lowest: bool) -> Callable[..., Value]:
    return lambda _, count, *dice: kept_sum(dice, 0, count, lowest_first=lowest)


_BY_NAME = {
    "absolute ?": BuiltIn("n", lambda _, number: abs(number)),
    "highest of ? and ?": BuiltIn("nn", lambda _, a, b: a if a > b else b),
    "lowest of ? and ?": BuiltIn("nn", lambda _, a, b: a if a < b else b),
    "? contains ?": BuiltIn("?n", _contains),
    "count ? in ?": BuiltIn("s?", _count),
    "reverse ?": BuiltIn("s", lambda _, items: items[::-1]),
    "sort ?": BuiltIn("s", lambda s, items: tuple(sorted(items, reverse=not s.lowest_first))),
    "maximum of ?": BuiltIn("d", lambda _, die: die.size * max(die.odds.weights, default=0)),
    "explode ?": BuiltIn("d", _explode),
    "middle ? of ?": BuiltIn("nd", _middle),
} | {
    f"{end} ? of ?" + " and ?" * more: BuiltIn("nd" + "d" * more, _keeping(lowest=end == "lowest"))
    for end in ("highest", "lowest")
    for more in range(3)
}
BUILT_INS: dict[Signature, BuiltIn] = {tuple(name.split()): f for name, f in _BY_NAME.items()}
