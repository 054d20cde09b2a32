"""The fold, which is the general way to answer a question about a pool without listing its hands.

A fold takes the faces one at a time, and tries each number of dice that could show that face. The
question carries a small state from face to face, and cases with equal states are merged. To count
the different faces in `10d6`, for example, the state is the count so far, and a step adds 1 if any
die shows the face. That needs at most 7 states for each number of undealt dice, although there are
3,003 hands. `pools/fold.py` builds the steps.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import product
from typing import TypeVar

from oddsmith.limits import check_bytes, check_length, tick
from oddsmith.maths.multinomials import Dealer, Group, Remaining, States, regrouped

Counts = tuple[int, ...]
"""The number of dice on one face, for each stream. See `Group.stream`."""
State = TypeVar("State", bound=Hashable)
After = TypeVar("After", bound=Hashable)
Step = Callable[[State, int, Counts], tuple[State | None, int]]
"""Takes a state, the index of a face and the counts on it. Returns the next state and a bit shift.

A next state of None discards the case. The case's weight is shifted left by the given number of
bits, which lets the weight be a packed polynomial that tracks a sum.
"""

_BYTES_PER_STATE = 250
"""The estimated overhead of a state. A higher figure reaches the memory limit sooner."""


def fold(
    groups: Sequence[Group],
    faces: int,
    starts: Iterable[State],
    step: Step[State],
    unit: int = 1,
    *,
    stops_with_the_dice: bool = False,
    ignores: Callable[[State, int], bool] | None = None,
) -> dict[State, int]:
    """Returns the weight of each final state, summed over all the ways that the dice can fall.

    Each of the `starts` begins with the weight `unit`. Pass `stops_with_the_dice` if no step
    changes a state once all the dice have been dealt, so that such cases can finish early.
    `ignores(state, stream)` may say that nothing more in a stream can change a state. The cards of
    that stream are then dealt all at once.
    """
    finals: dict[State, int] = {}
    none_left = (0,) * len(groups)
    dealer = Dealer(groups)
    nothing = (0,) * (max([group.stream for group in groups], default=0) + 1)
    states: dict[State, States] = {start: {dealer.start: unit} for start in starts}
    for face in range(faces):
        merges = dealer.merges(face)
        for state, g in product(states, range(len(groups))) if ignores else ():
            if ignores and groups[g].drawn and ignores(state, groups[g].stream):
                states[state] = dealer.with_the_rest_dealt(states[state], g)
        pending = {(s, nothing): regrouped(table, merges) for s, table in states.items() if table}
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
    """Deals the dice of group `g` to this face in every possible number, and returns the new
    states.

    `pending` is keyed by a state and the counts that earlier groups put on this face. `g` is None
    if no group has the face, and then `step` is still called.
    """
    stream, earlier = (0, ()) if g is None else (dealer.groups[g].stream, dealer.groups[g].after)
    if g is not None:
        dealer.left[g] -= dealer.weights[g][face]
    all_moves: dict[int, dict[Remaining, list[tuple[int, Remaining, int]]]] = defaultdict(dict)
    dealt: dict[After, States] = {}
    for index, ((state, counts), table) in enumerate(pending.items()):
        if not index % 256:
            check_length(len(dealt), "cases to follow")
            size = next(iter(table.values())).bit_length() // 8 + _BYTES_PER_STATE
            check_bytes(len(dealt) * (len(table) * size + _BYTES_PER_STATE))
        already_drawn = sum([counts[other] for other in earlier]) if earlier else 0
        moves = all_moves[already_drawn]
        targets: dict[int, tuple[States | None, int]] = {}
        for remaining, weight in table.items():
            tick()
            if remaining not in moves:
                moves[remaining] = _moves(dealer, g, face, remaining, already_drawn)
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
    dealer: Dealer, g: int | None, face: int, remaining: Remaining, already_drawn: int
) -> list[tuple[int, Remaining, int]]:
    """Returns (dice on this face, dice still undealt, ways) for each way to deal group `g`."""
    if g is None:
        return [(0, remaining, 1)]
    head, undealt, rest = remaining[:g], remaining[g], remaining[g + 1 :]
    deals = dealer.deals(g, face, undealt, undealt, already_drawn)
    return [(count, (*head, undealt - count, *rest), ways) for count, ways in deals]
