"""Computes with the sorted dice of a pool: sums at some positions, and the sorted rolls.

Positions start at 1, which is the highest die unless `lowest_first` is true.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from itertools import accumulate
from typing import TypeVar

from oddsmith.dialects.anydice.values import EMPTY, Die, Sequence, die_of
from oddsmith.limits import check_length, reserve, tick
from oddsmith.maths.kept_dice import kept_total
from oddsmith.maths.multinomials import Group
from oddsmith.maths.sums import power_bits

State = TypeVar("State", bound=Hashable)


def kept_sum(dice: Iterable[Die], skip: int, take: int, *, lowest_first: bool) -> Die:
    """Sorts the dice of all the pools together, skips some, and returns the sum of the next."""
    pools = [die for die in dice if die is not EMPTY]
    take = min(take, sum(die.size for die in pools) - skip)
    if take <= 0:
        return die_of({0: 1}) if pools else EMPTY
    faces = sorted({face for die in pools for face in die.odds.weights}, reverse=not lowest_first)
    groups = [
        Group(weights=tuple(die.odds.weights.get(face, 0) for face in faces), size=die.size)
        for die in pools
    ]
    return die_of({s: ways for s, ways in kept_total(groups, faces, skip, take).items() if ways})


def sum_at(die: Die, positions: Sequence, *, lowest_first: bool) -> Die:
    """Returns the sum of the sorted dice at these positions, which may repeat."""
    if die is EMPTY:
        return EMPTY
    present = sorted(position for position in positions if 1 <= position <= die.size)
    first = present[0] if present else 1
    if present == list(range(first, first + len(present))):
        return kept_sum([die], first - 1, len(present), lowest_first=lowest_first)
    before = _counts_up_to(present)
    return die_of(
        _dealt(
            die,
            present[-1],
            0,
            lambda total, face, start, end: total + face * (before[end] - before[start]),
            lowest_first,
        )
    )


def rolls(die: Die, last: int, *, lowest_first: bool) -> dict[Sequence, int]:
    """Returns the weight of each sorted roll, cut off after the `last` position."""
    start: Sequence = ()
    return _dealt(
        die,
        last,
        start,
        lambda roll, face, start, end: roll + (face,) * (end - start),
        lowest_first,
    )


def _counts_up_to(positions: list[int]) -> list[int]:
    """Returns a list whose item n is the number of the positions that are at most n."""
    check_length(positions[-1], "dice")
    counts = Counter(positions)
    return list(accumulate(counts[position] for position in range(positions[-1] + 1)))


def _dealt(
    die: Die,
    last: int,
    first: State,
    step: Callable[[State, int, int, int], State],
    lowest_first: bool,
) -> dict[State, int]:
    """Folds over the sorted dice up to the `last` position, and returns each final state's weight.

    The dice are dealt to one face after another. `step(state, face, start, end)` returns the state
    after that face has filled the positions from `start + 1` to `end`.
    """
    reserve(last, bits := power_bits(die.odds.total, die.size))
    unfinished: dict[int, dict[State, int]] = {0: {first: 1}}
    done: dict[State, int] = {}
    rest = die.odds.total
    for face, weight in sorted(die.odds.weights.items(), reverse=not lowest_first):
        rest -= weight
        following: dict[int, dict[State, int]] = {}
        for placed, states in unfinished.items():
            left = die.size - placed
            # The ways to finish with this face are all the ways, less those that fall short.
            finishing, ways = (weight + rest) ** left, 1
            moves = []
            for count in range(last - placed if rest else 0):
                tick()
                moves.append((placed + count, ways, following.setdefault(placed + count, {})))
                finishing -= ways * rest ** (left - count)
                ways = ways * weight * (left - count) // (count + 1)
            for end, factor, into in [*moves, (last, finishing, done)]:
                for state, before in states.items():
                    after = step(state, face, placed, end)
                    into[after] = into.get(after, 0) + before * factor
                held = len(done) + len(following) * len(into)
                reserve(len(into), bits)
                reserve(held // 2, bits, 128 * last * isinstance(first, tuple))
        unfinished = following
    return done
