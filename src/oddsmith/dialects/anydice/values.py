"""AnyDice's three kinds of value, which are numbers, sequences and dice, and their conversions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import TypeAlias, cast

from oddsmith.limits import reserve
from oddsmith.maths.large_values import added_up, checked_size
from oddsmith.maths.odds import Mixer, Odds
from oddsmith.maths.sums import sum_of_dice
from oddsmith.maths.tail import Amount
from oddsmith.model.value_text import written


class Die:
    """A pool of `size` identical dice, each with these `odds`.

    It is compared by identity, which makes it quick to use as a key.
    """

    def __init__(self, odds: Odds[int], size: int = 1) -> None:
        self.odds, self.size = odds, size

    def __sizeof__(self) -> int:
        return self.odds.__sizeof__()

    @cached_property
    def totals(self) -> Odds[int]:
        return self.odds if self.size <= 1 else added((self.odds, self.size))


Sequence: TypeAlias = tuple[int, ...]
Value: TypeAlias = int | Sequence | Die
EMPTY = Die(Odds({}, 1), 0)
"""The die with no faces, `d{}`. A function that reaches no `result` returns it."""


def added(*dice: tuple[Odds[int], int]) -> Odds[int]:
    return cast("Odds[int]", sum_of_dice(cast("list[tuple[Odds[Amount], int]]", dice)))


def die_of(weights: Mapping[int, int]) -> Die:
    if not weights:
        return EMPTY
    return checked_size(Die(Odds(dict(weights), sum(weights.values())).reduced()))


def summed(value: int | Sequence) -> int:
    return value if isinstance(value, int) else added_up(value)


def as_die(value: Value) -> Die:
    return value if isinstance(value, Die) else Die(Odds({summed(value): 1}, 1))


def with_faces(value: Value) -> Die:
    """Returns the value of `d value`.

    `d6` has the faces 1 to 6, `d-6` has -6 to -1, and `d0` has only 0. A sequence gives its items
    as faces, and a die is unchanged.
    """
    if isinstance(value, int):
        reserve(abs(value), 1)
        value = tuple(range(min(value, 1), max(value, -1) + 1))
    return value if isinstance(value, Die) else die_of(Counter(value))


def mixed(results: Mapping[int | Die, int]) -> Die:
    """Returns one die that mixes the weighted results. The empty die's weight is left out."""
    mixer: Mixer[int] = Mixer()
    total = sum([weight for result, weight in results.items() if result is not EMPTY])
    for result, weight in results.items():
        mixer.check()
        if isinstance(result, int):
            mixer.add(result, weight, total)
        elif result is not EMPTY:
            mixer.add_odds(result.totals, weight, total)
    return Die(mixer.odds().reduced()) if total else EMPTY


def kind_of(value: Value) -> str:
    return (
        "a number"
        if isinstance(value, int)
        else "a die"
        if isinstance(value, Die)
        else "a sequence"
    )


def in_a_name(value: Value) -> str:
    """Returns the text that AnyDice shows for a value in the name of an output."""
    if not isinstance(value, Die):
        return written(value) if isinstance(value, int) else "{?}"
    faces, count = value.odds.weights, written(value.size) if value.size > 1 else ""
    if not faces or len(set(faces.values())) > 1 or max(faces) - min(faces) >= len(faces):
        return count + "d{?}"
    low, high = written(min(faces)), written(max(faces))
    return f"{count}d{high}" if low == "1" else f"{count}d{{{low}..{high}}}"
