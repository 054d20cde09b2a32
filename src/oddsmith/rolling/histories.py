"""Tracks what happens to each single die, so that a story can show it.

A die's history is a short text: `1->5` was rerolled, `6!` exploded, and `6!+3` compounded. Each die
carries its history as its origin in the hand, so the history survives clauses such as `keep` that
know nothing about stories.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from random import Random
from typing import NamedTuple

from oddsmith.limits import check_bytes, check_length, tick
from oddsmith.model.dice import Die, Origin, rollable
from oddsmith.model.hand import Hand, Landed
from oddsmith.model.python_values import as_python
from oddsmith.model.value_text import written
from oddsmith.model.values import Value, order, sorts_natively
from oddsmith.rolling.story import RolledDie
from oddsmith.rolling.throws import FEW_DICE, Mechanic, Thrower

_MOST_DICE_IN_A_LINE = 200
"""A line lists this many dice and only counts the rest, so that it stays readable."""
_LONGEST_HISTORY = 200
"""A longer history keeps only its last characters. Otherwise a long chain takes quadratic time."""
_BYTES_PER_DIE = 300
"""The estimated size of a tracked die. A higher figure reaches the memory limit sooner."""


class TrackedDie:
    """The origin of one particular die, with its history so far. `kind` is its plain origin."""

    rerolled = exploded = False
    within: Sequence[Throw | Play] = ()
    """For a die made with `of`, the throws that gave its face."""
    undone: Sequence[Throw | Play] = ()
    """For a die made with `of`, the throws that gave the faces that it had before any rerolls."""

    def __init__(self, kind: Origin | None, history: str) -> None:
        self.kind, self.history = kind, history
        self.identity = object()
        """A token that all the versions of one die share."""

    @property
    def die(self) -> Die:
        return rollable(self).die

    def followed_by(self, text: str) -> TrackedDie:
        """Returns a later version of this die, with the text added to its history."""
        later, history = TrackedDie(None, ""), self.history + text
        vars(later).update(vars(self))
        later.history = (
            history if len(history) <= _LONGEST_HISTORY else "..." + history[-_LONGEST_HISTORY:]
        )
        return later


Fate = tuple[Value, TrackedDie, bool]
"""A die's face, its last version, and whether it is kept."""


class Throw(NamedTuple):
    """The dice of one line of a story."""

    hands: list[Hand]
    """The hand after each clause of the line, in order."""
    named: list[Hand]
    """The pools that the line read from variables."""

    def fates(self) -> list[Fate]:
        """Returns the fate of each die, highest first. A die is kept if it is in the last hand."""
        kept = set(self.hands[-1].origins)
        latest = {
            origin.identity: (face, origin, origin in kept)
            for hand in self.hands
            for face, origin in zip(hand.faces, hand.origins, strict=True)
            if type(origin) is TrackedDie
        }
        if sorts_natively([face for face, _, _ in latest.values()]):
            return sorted(latest.values(), key=itemgetter(0, 2), reverse=True)
        return sorted(latest.values(), key=lambda die: (order(die[0]), die[2]), reverse=True)

    def text(self) -> str:
        """Returns the dice as a story lists them, with those that are not kept in parentheses.

        The text is empty if no die was thrown, as when the hand holds only the items of a list.
        """
        last = self.hands[-1]
        if len(self.hands) == 1 and not self.named:  # dice that have just been thrown
            texts = [
                origin.history for origin in reversed(last.origins) if type(origin) is TrackedDie
            ]
        else:
            fates = self.fates()
            texts = [
                tracked.history if kept else f"({tracked.history})" for _, tracked, kept in fates
            ]
            if texts and None in last.origins:
                pairs = [
                    (face, history) for (face, _, _), history in zip(fates, texts, strict=True)
                ]
                pairs += [(face, written(face)) for face, origin in last.dice if origin is None]
                pairs.sort(key=lambda pair: (order(pair[0]), pair[1][0] != "("), reverse=True)
                texts = [history for _, history in pairs]
        if len(texts) > _MOST_DICE_IN_A_LINE:
            texts[_MOST_DICE_IN_A_LINE:] = [f"and {len(texts) - _MOST_DICE_IN_A_LINE:,} more"]
        return ", ".join(texts)


class Play:
    """Stands for the throws of one play of a game. They are slow to find, so that is put off."""

    def __init__(self, find: Callable[[Random], list[Throw | Play]]) -> None:
        self._find = find
        self._found: list[Throw] | None = None

    def throws(self, random: Random) -> list[Throw]:
        if self._found is None:
            self._found = _flattened(self._find(random), random)
        return self._found


def _flattened(entries: Sequence[Throw | Play], random: Random) -> list[Throw]:
    return [t for one in entries for t in (one.throws(random) if isinstance(one, Play) else [one])]


def _tracked(die: Landed) -> TrackedDie:
    """Returns the tracked origin of a die, and starts one if it has none."""
    return die[1] if isinstance(die[1], TrackedDie) else TrackedDie(die[1], written(die[0]))


class TrackingThrower(Thrower):
    """A `Thrower` that gives each die a history.

    The constructor's argument `throws` is a function that returns the story's throws so far. The
    throws that are added to it while a die made with `of` is being rolled belong to that die.
    """

    def __init__(self, random: Random, throws: Callable[[], list[Throw | Play]]) -> None:
        super().__init__(random)
        self._throws_so_far = throws

    def dice(self, count: int, die: Die | Mechanic) -> Hand:
        check_length(count, "dice")
        check_bytes(count * _BYTES_PER_DIE)
        if count > FEW_DICE or isinstance(die, Mechanic) or die.slots is None:
            return Hand.of([self.throw(die) for _ in range(count)])
        faces = super().dice(count, die).faces
        return Hand(faces, tuple([TrackedDie(die, written(face)) for face in faces]))

    def draw(self, count: int, cards: Hand) -> Hand:
        tracked: list[Landed] = []
        for face in super().draw(count, cards).faces:
            tick()
            tracked.append((face, TrackedDie(None, written(face))))
        return Hand.of(tracked)

    def throw(self, origin: Origin) -> Landed:
        start = len(throws := self._throws_so_far())
        face, _ = super().throw(origin)
        tracked = TrackedDie(origin, written(face))
        tracked.within = throws[start:]
        return face, tracked

    def rerolled(self, old: Landed) -> Landed:
        face, new = super().rerolled(old)
        tracked = _tracked(old).followed_by(f"->{written(face)}")
        tracked.undone = [*tracked.undone, *tracked.within]
        tracked.rerolled, tracked.within = True, _tracked((face, new)).within
        return face, tracked

    def exploded(self, old: Landed) -> Landed:
        tracked = _tracked(old).followed_by("!")
        tracked.exploded = True
        return old[0], tracked

    def compounded(self, old: Landed, new: Landed) -> Landed:
        face, _ = super().compounded(old, new)
        tracked = _tracked(old).followed_by(f"+{_tracked(new).history}")
        tracked.within = [*tracked.within, *_tracked(new).within]
        return face, tracked


def dice_of(throws: Sequence[Throw | Play], seed: int) -> tuple[RolledDie, ...]:
    """Returns the value of `Roll.dice`: each real die once, as the last line that has it left it.

    A die made with `of` is not listed, but the dice inside it are. `seed` is used to find the dice
    of each `Play`.
    """

    def identities(entries: Sequence[Throw | Play]) -> list[object]:
        return [
            tracked.identity for t in _flattened(entries, random) for _, tracked, _ in t.fates()
        ]

    random = Random(seed)
    last: dict[object, Fate] = {}
    taken_from: dict[object, Hand] = {}
    for throw in _flattened(throws, random):
        spared = {}
        for hand in throw.named:
            for die_id in [
                o.identity for o in hand.origins if isinstance(o, TrackedDie) and o.identity in last
            ]:
                face, tracked, kept = last[die_id]
                # Where two lines take from one pool, a die is kept if either keeps it.
                if kept and taken_from.get(die_id) is hand:
                    spared[die_id] = last[die_id]
                last[die_id], taken_from[die_id] = (face, tracked, False), hand
        for die in throw.fates():
            last[die[1].identity] = die
        last.update(spared)

    dropped: set[object] = set()
    undone: set[object] = set()
    dice = []
    for face, tracked, kept in reversed(
        last.values()
    ):  # a die made with `of` comes after its parts
        if isinstance(tracked.kind, Mechanic):
            undone.update(identities(tracked.undone))
            dropped.update(
                identities(tracked.undone if kept else [*tracked.undone, *tracked.within])
            )
            continue
        kept, rerolled = (
            kept and tracked.identity not in dropped,
            tracked.rerolled or tracked.identity in undone,
        )
        dice.append(
            RolledDie(_sides(tracked.kind), as_python(face), kept, rerolled, tracked.exploded)
        )
    return tuple(reversed(dice))


def _sides(kind: Origin | None) -> int | None:
    """Returns the number of different faces of a die, or None for a card or an endless die."""
    if kind is None or (die := kind.die).open_ended:
        return None
    return die.total if die.weights is None else len(die.weights)
