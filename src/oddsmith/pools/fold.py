"""Computes the joint odds of any questions about some rolled dice, by dynamic programming.

The fold visits the faces one at a time, and at each face it tries every number of dice that could
show it. It keeps only a small state, such as the total so far and the number of sixes, and merges
the ways that reach the same state. `maths/folds.py` has the loop and the weights.

This module builds the step from one state to the next. `wiring.py` finds how many dice each pool
has on the current face, and a reducer from `reducers.py` updates each question's part of the state.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import product
from math import comb, prod
from typing import Any, NamedTuple

from oddsmith.accounts import note
from oddsmith.limits import check_bytes, check_length, reserve, tick
from oddsmith.maths.folds import Counts, Step, fold
from oddsmith.maths.multinomials import Group
from oddsmith.maths.odds import Odds
from oddsmith.maths.polynomials import unpack
from oddsmith.maths.precision import Undecided
from oddsmith.maths.sums import power_bits
from oddsmith.model.hand import Ranks
from oddsmith.model.lazy_pools import Answers, Inquiry, LazyPool, Ranked, Rolled, faces_of, kinds_of
from oddsmith.model.questions import LOWEST, Question
from oddsmith.model.values import CANONICAL, Value, canonical, with_equals_together
from oddsmith.pools.items import reducer
from oddsmith.pools.reducers import Reducer, Summing
from oddsmith.pools.wiring import Wiring, most_dice

_WIDEST_PACKED_SUM = 20_000
"""The widest range of a sum that is kept in the weights, which saves states but lengthens them."""


class _Tap(NamedTuple):
    """A question's reducer, with the wire and trait that it reads and the slot of its state."""

    wire: int
    trait: int
    slot: int
    reducer: Reducer[Any, Any]


class _Class(NamedTuple):
    """Faces that no question tells apart, and the traits that they share. A class is one step."""

    traits: tuple[Any, ...]
    faces: list[Value]


class _Packing(NamedTuple):
    """Names one sum that is kept out of the state, and gives that sum's range.

    Each weight is then a polynomial packed into one long integer, with a coefficient for each value
    of the sum. Adding to the sum is a shift, which is much quicker than having more states.
    """

    tap: _Tap | None = None
    lowest: int = 0
    width: int = 3


def by_folding(inquiries: Sequence[Inquiry]) -> Odds[Answers]:
    """Returns the odds of each combination of answers to the inquiries."""
    inquiries = [_narrowed(*inquiry) for inquiry in inquiries]
    wiring = Wiring([pool for pool, _ in inquiries])
    batches = wiring.batches
    shown = {face for batch in batches for face in batch.die.odds.weights}
    faces = with_equals_together(shown.union(*[hand.faces for hand in wiring.hands]))
    faces = faces[:: -1 if wiring.descending else 1]
    taps = [_tap(wiring, inquiry, faces) for inquiry in inquiries]
    classes = _classes(wiring, faces, any(tap.reducer.tells_faces_apart for tap in taps))

    check_length(max([batch.count for batch in batches]), "dice")
    bits = sum([power_bits(batch.die.total, batch.count) for batch in batches])
    reserve(max([batch.count for batch in batches]), bits)
    total = prod(map(_ways, wiring.stream))
    groups = []
    for dice, stream in wiring.stream.items():
        weight = dice.batch.die.odds.weights.get
        weights = [sum([weight(face, 0) for face in alike.faces]) for alike in classes]
        after = tuple([wiring.stream[hand] for hand in dice.earlier])
        groups.append(Group(weights, dice.batch.count, stream, dice.batch.drawn, after))
    if not all(any(group.weights) for group in groups):
        return Odds({}, 1)

    packing, size = _packing(inquiries, taps, classes), bits // 8 + 1
    check_bytes(packing.width * size)
    check_length(prod(map(len, wiring.starts)), "cases to follow")
    step = _stepper(wiring, taps, packing.tap, classes, 8 * size)
    idle = not wiring.hands and not any(tap.reducer.counts_absence for tap in taps)
    unit = 1 << -8 * size * packing.lowest
    finals = fold(
        groups,
        len(classes),
        product(*wiring.starts),
        step,
        unit,
        stops_with_the_dice=idle,
        ignores=partial(_is_ignored, taps) if _is_a_plain_deal(wiring) else None,
    )
    note("a fold over the faces", len(finals))
    return Odds(_answers(finals, wiring, taps, packing, size), total)


def _is_a_plain_deal(wiring: Wiring) -> bool:
    """Whether the dice are several hands of a deal, and each question reads one hand directly."""
    is_a_deal = any(dice.earlier for dice in wiring.stream)
    return is_a_deal and not wiring.gates and wiring.descending


def _is_ignored(taps: list[_Tap], state: tuple[Any, ...], stream: int) -> bool:
    """Whether every question about this stream has its answer, as `max` has after one card."""
    return all(tap.reducer.is_final(state[tap.slot]) for tap in taps if tap.wire == stream)


def _ways(dice: Rolled) -> int:
    """Returns the total weight of all the ways in which the batch can fall."""
    batch = dice.batch
    return comb(dice.cards_left, batch.count) if batch.drawn else int(batch.die.total**batch.count)


def _narrowed(pool: LazyPool, question: Question) -> Inquiry:
    """Rewrites "the lowest face" as a question about the lowest die alone.

    Faces are usually visited from the highest, so the state need not then hold the lowest so far.
    """
    if question is LOWEST and pool.size and kinds_of(pool) <= CANONICAL:
        return Ranked(pool, Ranks("lowest", 1)), question
    return pool, question


def _tap(wiring: Wiring, inquiry: Inquiry, faces: list[Value]) -> _Tap:
    """Connects the inquiry's reducer to the wiring.

    The reducer is not shown the faces of other pools, on which it might raise an error.
    """
    pool, question = inquiry
    own = set(faces_of(pool))
    reduces = reducer(question, [face for face in faces if face in own], kinds_of(pool))
    twins = {canonical(face): face for face in faces if face in own}

    def sees(face: Value) -> Hashable:
        face = face if face in own else twins.get(canonical(face), face)
        seen: Hashable = reduces.sees(face) if face in own else 0
        return seen

    return _Tap(wiring.wire(pool), wiring.trait(sees), wiring.slot(reduces.start), reduces)


def _classes(wiring: Wiring, faces: Sequence[Value], apart: bool) -> list[_Class]:
    """Groups the faces by their traits, or keeps unequal faces `apart` if a question needs that.

    A tail whose traits cannot be decided is left out, and so its probability stays unresolved.
    """
    apart |= wiring.tells_faces_apart
    classes: list[_Class] = []
    found: dict[Hashable, _Class] = {}
    for face in faces:
        tick()
        try:
            traits = tuple([sees(face) for sees in wiring.traits])
        except Undecided:
            continue
        key = canonical(face) if apart else traits
        if key not in found:
            if wiring.ordered:
                found.clear()
            classes.append(found.setdefault(key, _Class(traits, [])))
        found[key].faces.append(face)
    return classes


def _packing(inquiries: Sequence[Inquiry], taps: list[_Tap], classes: list[_Class]) -> _Packing:
    """Picks the sum of whole numbers that has the widest range among those worth packing."""
    best = _Packing()
    for (pool, _), tap in zip(inquiries, taps, strict=True):
        scores = [0, *[alike.traits[tap.trait] for alike in classes]]
        if isinstance(tap.reducer, Summing) and set(map(type, scores)) == {int}:
            dice = most_dice(pool)
            width = dice * (max(scores) - min(scores))
            if best.width < width <= min(_WIDEST_PACKED_SUM, 8 * dice * len(scores)):
                best = _Packing(tap, dice * min(scores), width)
    return best


def _stepper(
    wiring: Wiring, taps: list[_Tap], packed: _Tap | None, classes: list[_Class], unit: int
) -> Step[tuple[Any, ...]]:
    """Returns the fold's step, which gives the next state and the shift of the packed sum.

    `unit` is the number of bits of one coefficient. The next state is None if a guess at the size
    of a pool has proved too small.
    """
    gates, sized = wiring.gates, wiring.sized
    readers: list[tuple[int, int, int, Callable[[object, object, int], object], bool]] = [
        (*tap[:3], tap.reducer.step, tap.reducer.counts_absence or tap.reducer.forgets)
        for tap in taps
        if tap is not packed
    ]

    def step(state: tuple[Any, ...], face: int, counts: Counts) -> tuple[Counts | None, int]:
        following, traits, wires = list(state), classes[face].traits, list(counts)
        for gate in gates:
            wires.append(gate(following, traits, wires))
        for slot in sized:
            if following[slot][1] > following[slot][0]:
                return None, 0
        for wire, trait, slot, read, always in readers:
            if wires[wire] or always:
                following[slot] = read(following[slot], traits[trait], wires[wire])
        return tuple(following), unit * wires[packed.wire] * traits[packed.trait] if packed else 0

    return step


def _answers(
    finals: dict[tuple[Any, ...], int],
    wiring: Wiring,
    taps: list[_Tap],
    packing: _Packing,
    size: int,
) -> dict[Answers, int]:
    """Turns the fold's final states into the weight of each combination of answers."""
    weights: dict[Answers, int] = {}
    packed = taps.index(packing.tap) if packing.tap else None
    for state, weight in finals.items():
        tick()
        if all(state[slot][0] == state[slot][1] for slot in wiring.sized):
            answers = [tap.reducer.answer(state[tap.slot]) for tap in taps]
            sums = [weight] if packed is None else unpack(weight, size)
            for score, ways in enumerate(sums, packing.lowest):
                if packed is not None:
                    answers[packed] = score
                if ways:
                    weights[tuple(answers)] = weights.get(tuple(answers), 0) + ways
            check_length(len(weights), "outcomes")
    return weights
