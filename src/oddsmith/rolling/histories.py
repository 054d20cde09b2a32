"""Dice that each remember what they did: their tale."""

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

_MOST_DICE = 200
_LONGEST_TALE = 200
_BYTES_PER_DIE = 300


class Told:
    """The origin of one particular die, with its tale so far."""

    rerolled = exploded = False
    within: Sequence[Throw | Play] = ()
    """Of a die made with `of`: the throws that gave its face."""
    undone: Sequence[Throw | Play] = ()
    """And those that gave the faces that it had before it was rerolled."""

    def __init__(self, kind: Origin | None, tale: str) -> None:
        self.kind, self.tale = kind, tale
        self.identity = object()
        """The same for all its forms."""

    @property
    def die(self) -> Die:
        return rollable(self).die

    def followed_by(self, text: str) -> Told:
        """The same die, later on."""
        later, tale = Told(None, ""), self.tale + text
        vars(later).update(vars(self))
        later.tale = tale if len(tale) <= _LONGEST_TALE else "..." + tale[-_LONGEST_TALE:]
        return later


Fate = tuple[Value, Told, bool]
"""A die's face, its last form, and whether it is kept."""


class Throw(NamedTuple):
    """The dice of one line of a story."""

    hands: list[Hand]
    """As each clause left them."""
    named: list[Hand]
    """The pools that the line took from names."""

    def fates(self) -> list[Fate]:
        """Each die in its last form, the highest first. Those in the last hand are kept."""
        kept = set(self.hands[-1].origins)
        latest = {
            origin.identity: (face, origin, origin in kept)
            for hand in self.hands
            for face, origin in zip(hand.faces, hand.origins, strict=True)
            if type(origin) is Told
        }
        if sorts_natively([face for face, _, _ in latest.values()]):
            return sorted(latest.values(), key=itemgetter(0, 2), reverse=True)
        return sorted(latest.values(), key=lambda die: (order(die[0]), die[2]), reverse=True)

    def text(self) -> str:
        """Dice that are not kept are in brackets. Empty if there are only the items of lists."""
        last = self.hands[-1]
        if len(self.hands) == 1 and not self.named:  # dice that have just been thrown
            tales = [origin.tale for origin in reversed(last.origins) if type(origin) is Told]
        else:
            fates = self.fates()
            tales = [told.tale if kept else f"({told.tale})" for _, told, kept in fates]
            if tales and None in last.origins:
                pairs = [(face, tale) for (face, _, _), tale in zip(fates, tales, strict=True)]
                pairs += [(face, written(face)) for face, origin in last.dice if origin is None]
                pairs.sort(key=lambda pair: (order(pair[0]), pair[1][0] != "("), reverse=True)
                tales = [tale for _, tale in pairs]
        if len(tales) > _MOST_DICE:
            tales[_MOST_DICE:] = [f"and {len(tales) - _MOST_DICE:,} more"]
        return ", ".join(tales)


class Play:
    """One play of a game. Its dice take some work to find, so that waits until they are wanted."""

    def __init__(self, find: Callable[[Random], list[Throw | Play]]) -> None:
        self._find = find
        self._found: list[Throw] | None = None

    def throws(self, random: Random) -> list[Throw]:
        if self._found is None:
            self._found = _flattened(self._find(random), random)
        return self._found


def _flattened(entries: Sequence[Throw | Play], random: Random) -> list[Throw]:
    return [t for one in entries for t in (one.throws(random) if isinstance(one, Play) else [one])]


def _told(die: Landed) -> Told:
    return die[1] if isinstance(die[1], Told) else Told(die[1], written(die[0]))


class TellingThrower(Thrower):
    def __init__(self, random: Random, throws: Callable[[], list[Throw | Play]]) -> None:
        super().__init__(random)
        self._throws_so_far = throws

    def dice(self, count: int, die: Die | Mechanic) -> Hand:
        check_length(count, "dice")
        check_bytes(count * _BYTES_PER_DIE)
        if count > FEW_DICE or isinstance(die, Mechanic) or die.slots is None:
            return Hand.of([self.throw(die) for _ in range(count)])
        faces = super().dice(count, die).faces
        return Hand(faces, tuple([Told(die, written(face)) for face in faces]))

    def draw(self, count: int, cards: Hand) -> Hand:
        told: list[Landed] = []
        for face in super().draw(count, cards).faces:
            tick()
            told.append((face, Told(None, written(face))))
        return Hand.of(told)

    def throw(self, origin: Origin) -> Landed:
        start = len(throws := self._throws_so_far())
        face, _ = super().throw(origin)
        told = Told(origin, written(face))
        told.within = throws[start:]
        return face, told

    def rerolled(self, old: Landed) -> Landed:
        face, new = super().rerolled(old)
        told = _told(old).followed_by(f"->{written(face)}")
        told.undone = [*told.undone, *told.within]
        told.rerolled, told.within = True, _told((face, new)).within
        return face, told

    def exploded(self, old: Landed) -> Landed:
        told = _told(old).followed_by("!")
        told.exploded = True
        return old[0], told

    def compounded(self, old: Landed, new: Landed) -> Landed:
        face, _ = super().compounded(old, new)
        told = _told(old).followed_by(f"+{_told(new).tale}")
        told.within = [*told.within, *_told(new).within]
        return face, told


def dice_of(throws: Sequence[Throw | Play], seed: int) -> tuple[RolledDie, ...]:
    """Each real die once, as the last line that has it leaves it. The seed is for a `Play`."""

    def identities(entries: Sequence[Throw | Play]) -> list[object]:
        return [told.identity for t in _flattened(entries, random) for _, told, _ in t.fates()]

    random = Random(seed)
    last: dict[object, Fate] = {}
    taken_from: dict[object, Hand] = {}
    for throw in _flattened(throws, random):
        spared = {}
        for hand in throw.named:
            for die_id in [
                o.identity for o in hand.origins if isinstance(o, Told) and o.identity in last
            ]:
                face, told, kept = last[die_id]
                # Where two lines take from one pool, a die is kept if either keeps it.
                if kept and taken_from.get(die_id) is hand:
                    spared[die_id] = last[die_id]
                last[die_id], taken_from[die_id] = (face, told, False), hand
        for die in throw.fates():
            last[die[1].identity] = die
        last.update(spared)

    dropped: set[object] = set()
    undone: set[object] = set()
    dice = []
    for face, told, kept in reversed(last.values()):  # a die made with `of` comes after its parts
        if isinstance(told.kind, Mechanic):
            undone.update(identities(told.undone))
            dropped.update(identities(told.undone if kept else [*told.undone, *told.within]))
            continue
        kept, rerolled = (
            kept and told.identity not in dropped,
            told.rerolled or told.identity in undone,
        )
        dice.append(RolledDie(_sides(told.kind), as_python(face), kept, rerolled, told.exploded))
    return tuple(reversed(dice))


def _sides(kind: Origin | None) -> int | None:
    if kind is None or (die := kind.die).open_ended:
        return None
    return die.total if die.weights is None else len(die.weights)
