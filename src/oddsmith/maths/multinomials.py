"""Counts the ways to deal the dice of a pool to its faces, one face at a time.

`folds.py` and `kept_dice.py` are built on this. A state says how many dice of each group are still
undealt. Groups whose remaining faces have the same odds are merged, which leaves fewer states. In
`2d8 + 3d6`, for example, the d8s that show neither 8 nor 7 are just more d6s.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import comb, gcd
from typing import NamedTuple

from oddsmith.limits import check_bytes, tick

Remaining = tuple[int, ...]
"""The number of undealt dice in each group."""
States = dict[Remaining, int]


class Group(NamedTuple):
    """`size` identical dice, with a weight for each face, in the order in which faces are dealt."""

    weights: Sequence[int]
    size: int
    stream: int = 0
    """Groups with the same stream are counted together, as one pool, in a fold's step. Only groups
    of the same stream can merge.
    """
    drawn: bool = False
    """Whether these are cards drawn without replacement. The weights are then numbers of cards."""
    after: tuple[int, ...] = ()
    """The streams of the earlier groups that were drawn from the same cards."""


class Merge(NamedTuple):
    """Says that the undealt dice of group `source` join group `target`.

    The weights of both are reduced to lowest terms. To make up for that, a state's weight is
    multiplied by each group's scale once for each of its undealt dice.
    """

    source: int
    target: int
    source_scale: int
    target_scale: int


class Dealer:
    """Holds the weights of the groups, which change as faces are dealt and groups are merged."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self.groups = groups
        self.weights = [list(group.weights) for group in groups]
        self.left = [sum(group.weights) for group in groups]
        """Each group's weight on the faces that it has not been dealt to yet."""
        self.start: Remaining = tuple(group.size for group in groups)

    def merges(self, face: int) -> list[Merge]:
        """Merges the groups that have the same odds from this face on, and returns the merges.

        The caller must apply them to its states with `regrouped`.
        """
        live = [
            g for g, group in enumerate(self.groups) if self.weights[g][face] and not group.drawn
        ]
        found: list[Merge] = []
        alike: dict[tuple[int, ...], int] = {}
        for g in live if len(live) > 1 else ():
            scale = gcd(*self.weights[g][face:])
            shape = [weight // scale for weight in self.weights[g][face:]]
            target = alike.setdefault((self.groups[g].stream, *shape), g)
            if target != g:
                found.append(Merge(g, target, scale, self.left[target] // sum(shape)))
                self.weights[target][face:], self.left[target] = shape, sum(shape)
                self.weights[g][face:], self.left[g] = [0] * len(shape), 0
        return found

    def deals(
        self, g: int, face: int, remaining: int, most: int, already_drawn: int = 0
    ) -> list[tuple[int, int]]:
        """Returns (count, ways) for each number of dice of group `g` that can show this face.

        The group has `remaining` undealt dice, and counts above `most` are left out. The caller
        must first subtract the face's weight from `left`. For cards, `already_drawn` is the number
        with this face that earlier groups took.
        """
        weight, left = self.weights[g][face] - already_drawn, self.left[g]
        if self.groups[g].drawn:
            fewest = max(remaining - left, 0)
            return binomial_terms(weight, 1, fewest, min(remaining, weight, most))
        if not left:
            return [(remaining, weight**remaining)] if remaining <= most else []
        return binomial_terms(remaining, weight, 0, min(remaining, most))

    def with_the_rest_dealt(self, states: States, g: int) -> States:
        """Returns the states after the hand `g` has taken its undealt cards from any faces left.

        The order of dealing does not matter. So the hand picks among the cards that the other hands
        of its deal will leave, and those hands can go on as if it were not there.
        """
        first = [group.after[0] if group.after else group.stream for group in self.groups]
        deal = [other for other, stream in enumerate(first) if stream == first[g] and other != g]
        dealt: States = {}
        for remaining, weight in states.items():
            free = self.left[g] - sum([remaining[other] for other in deal])
            if free >= remaining[g]:
                after = (*remaining[:g], 0, *remaining[g + 1 :])
                dealt[after] = dealt.get(after, 0) + weight * comb(free, remaining[g])
        return dealt


def binomial_terms(things: int, weight: int, fewest: int, most: int) -> list[tuple[int, int]]:
    """Returns (k, C(things, k) * weight^k) for each k from `fewest` to `most`."""
    found: list[tuple[int, int]] = []
    ways = comb(things, fewest) * weight**fewest
    for count in range(fewest, most + 1):
        if count % 256 == 255:
            check_bytes(len(found) * ways.bit_length() // 8)
        found.append((count, ways))
        ways = ways * (things - count) // (count + 1) * weight
    return found


def regrouped(states: States, merges: Sequence[Merge]) -> States:
    """Returns the states after the merges, with the weights of equal states added."""
    tick()
    for source, target, source_scale, target_scale in merges:
        moved: States = {}
        for remaining, weight in states.items():
            tick()
            after = list(remaining)
            after[target], after[source] = after[target] + after[source], 0
            scale = source_scale ** remaining[source] * target_scale ** remaining[target]
            key = tuple(after)
            moved[key] = moved.get(key, 0) + (weight if scale == 1 else weight * scale)
        states = moved
    return states
