"""The gates of a fold, each of which computes how many dice one lazy pool has on the current face.

Such a count is called a *wire*. For example, if the wire of `5d6` says that two dice show the
current face, the gate for `unique(5d6)` returns 1. `wiring.py` connects the gates.

A gate is given the fold's state, which it may change, the traits of the current face, and the wires
so far. The arguments `slot`, `trait` and `wire` below are indexes into those three lists.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from oddsmith.model.hand import Ranks

Gate = Callable[[list[Any], Sequence[Any], list[int]], int]


def summed(inputs: Sequence[int]) -> Gate:
    return lambda state, traits, wires: sum([wires[i] for i in inputs])


def tested(wire: int, trait: int) -> Gate:
    """Returns the gate for the dice that pass a test, whose result is the face's `trait`."""
    return lambda state, traits, wires: wires[wire] if traits[trait] else 0


def constant(trait: int) -> Gate:
    """Returns the gate for a known hand, whose number of dice on the face is the `trait`."""
    return lambda state, traits, wires: traits[trait]


def at_most_one(wire: int) -> Gate:
    return lambda state, traits, wires: min(wires[wire], 1)


def less(wire: int, cancelling: int) -> Gate:
    return lambda state, traits, wires: max(wires[wire] - wires[cancelling], 0)


def duel(mine: int, theirs: int, slot: int) -> Gate:
    """Returns the gate for the dice of `theirs` that lose their pair. The faces must descend.

    The slot holds how many more of my dice than of theirs have been seen so far.
    """

    def gate(state: list[int], traits: object, wires: list[int]) -> int:
        unpaired = state[slot]
        state[slot] += wires[mine] - wires[theirs]
        return min(max(unpaired, 0), wires[theirs])

    return gate


def rank_from_the_near_end(ranks: Ranks, wire: int, slot: int) -> Gate:
    """Returns the gate for a `keep` or a `drop` at the end where the fold starts.

    The slot holds how many dice have been picked so far.
    """

    def gate(state: list[int], traits: object, wires: list[int]) -> int:
        inside = min(wires[wire], ranks.amount - state[slot])
        state[slot] += inside
        return inside if ranks.keeps else wires[wire] - inside

    return gate


def rank_by_size(ranks: Ranks, wire: int, slot: int, *, descending: bool) -> Gate:
    """Returns the gate for a `keep` or a `drop` in the middle, or at the far end.

    The slot holds the pool's size, which is known or guessed, and how many dice have been seen.
    """

    def gate(state: list[tuple[int, int]], traits: object, wires: list[int]) -> int:
        (size, seen), dice = state[slot], wires[wire]
        start, stop = ranks.window(size)
        if descending:
            start, stop = size - stop, size - start
        inside = max(min(seen + dice, stop) - max(seen, start), 0)
        state[slot] = size, seen + dice
        return inside if ranks.keeps else dice - inside

    return gate
