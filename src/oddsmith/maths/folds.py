"""Every question about a pool, as a small state carried from face to face."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from oddsmith.limits import check_bytes, check_length, tick
from oddsmith.maths.multinomials import Dealer, Group, Remaining, States, regrouped

Counts = tuple[int, ...]
State = TypeVar("State", bound=Hashable)
After = TypeVar("After", bound=Hashable)
Step = Callable[[State, int, Counts], tuple[State | None, int]]
"""From a state, a face's index and each stream's dice on it: the next state and a bit shift.

A state of None is a dead end. The shift lets the weight be a packed polynomial that carries a sum.
"""

_BYTES_PER_STATE = 250


def fold(
    groups: Sequence[Group],
    faces: int,
    starts: Iterable[State],
    step: Step[State],
    unit: int = 1,
    *,
    stops_with_the_dice: bool = False,
) -> dict[State, int]:
    """The weight of each final state, over every way in which the dice can fall.

    If it `stops_with_the_dice`, a step with no dice changes nothing once all have been dealt.
    """
    finals: dict[State, int] = {}
    none_left = (0,) * len(groups)
    dealer = Dealer(groups)
    nothing = (0,) * (max([group.stream for group in groups], default=0) + 1)
    states: dict[State, States] = {start: {dealer.start: unit} for start in starts}
    for face in range(faces):
        merges = dealer.merges(face)
        pending = {(state, nothing): regrouped(table, merges) for state, table in states.items()}
        showing = [g for g, weights in enumerate(dealer.weights) if weights[face]]
        for g in showing[:-1]:
            pending = _deal(dealer, g, face, pending, lambda state, _, counts: ((state, counts), 0))
        states = _deal(dealer, showing[-1] if showing else None, face, pending, step)
        for state, table in list(states.items()) if stops_with_the_dice else ():
            if none_left in table:
                finals[state] = finals.get(state, 0) + table.pop(none_left)
                if not table:
                    del states[state]
    for state, table in states.items():
        finals[state] = finals.get(state, 0) + sum(table.values())
    return finals


def _deal(
    dealer: Dealer,
    g: int | None,
    face: int,
    pending: dict[tuple[State, Counts], States],
    step: Callable[[State, int, Counts], tuple[After | None, int]],
) -> dict[After, States]:
    """Deal group `g`, if there is one, to this face."""
    stream, earlier = (0, ()) if g is None else (dealer.groups[g].stream, dealer.groups[g].after)
    if g is not None:
        dealer.left[g] -= dealer.weights[g][face]
    all_moves: dict[int, dict[Remaining, list[tuple[int, Remaining, int]]]] = defaultdict(dict)
    dealt: dict[After, States] = {}
    for number, ((state, counts), table) in enumerate(pending.items()):
        if not number % 256:
            check_length(len(dealt), "cases to follow")
            size = next(iter(table.values())).bit_length() // 8 + _BYTES_PER_STATE
            check_bytes(len(dealt) * (len(table) * size + _BYTES_PER_STATE))
        gone = sum([counts[other] for other in earlier]) if earlier else 0
        moves = all_moves[gone]
        targets: dict[int, tuple[States | None, int]] = {}
        for remaining, weight in table.items():
            tick()
            if remaining not in moves:
                moves[remaining] = _moves(dealer, g, face, remaining, gone)
            for count, after, ways in moves[remaining]:
                if count in targets:
                    target, shift = targets[count]
                else:
                    shown = (*counts[:stream], counts[stream] + count, *counts[stream + 1 :])
                    following, shift = step(state, face, shown)
                    target = None if following is None else dealt.setdefault(following, {})
                    targets[count] = target, shift
                if target is not None:
                    moved = weight * ways
                    if shift:
                        moved = moved << shift if shift > 0 else moved >> -shift
                    target[after] = target[after] + moved if after in target else moved
                    if count % 32 == 31:
                        check_bytes(len(target) * moved.bit_length() // 8)
    return dealt


def _moves(
    dealer: Dealer, g: int | None, face: int, remaining: Remaining, gone: int
) -> list[tuple[int, Remaining, int]]:
    if g is None:
        return [(0, remaining, 1)]
    head, mine, rest = remaining[:g], remaining[g], remaining[g + 1 :]
    deals = dealer.deals(g, face, mine, mine, gone)
    return [(count, (*head, mine - count, *rest), ways) for count, ways in deals]
