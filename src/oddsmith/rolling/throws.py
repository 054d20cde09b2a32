"""`Thrower`, which throws, rerolls, explodes and draws real dice with a random generator."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from random import Random

from oddsmith.core.ir import Recipe
from oddsmith.errors import EvaluationError
from oddsmith.limits import check_length, tick
from oddsmith.maths.tail import Tail
from oddsmith.model.conditions import Condition
from oddsmith.model.dice import Die, Origin, never_stops, rollable, too_few_cards
from oddsmith.model.hand import Exploding, Hand, Landed, Ranks, Rerolling
from oddsmith.model.operators import add
from oddsmith.model.values import Value

_SUSPICIOUS_RUN = 300
"""After this many rerolls or explosions in a row, the die is checked for whether it can ever stop.

The check may need the die's exact odds, so it is too slow to make for every run.
"""
FEW_DICE = 100
"""Up to this many dice are thrown in a fast loop that does not check the limits."""


class Mechanic:
    """The origin of a die made with `of`.

    Its exact odds are computed only if a clause needs them.
    """

    def __init__(
        self, recipe: Recipe, roll: Callable[[Recipe], Value], exact: Callable[[Recipe], Die]
    ) -> None:
        self.recipe = recipe
        self.roll = roll
        self._exact = exact

    def __hash__(self) -> int:
        return hash(self.recipe)

    def __eq__(self, other: object) -> bool:
        return type(other) is Mechanic and self.recipe == other.recipe

    @property
    def kind(self) -> Mechanic:
        return self

    @cached_property
    def die(self) -> Die:
        return self._exact(self.recipe)


class Thrower:
    """Throws dice, and counts its `throws`.

    `histories.py` overrides the methods that make or change a die, in order to track it.
    """

    def __init__(self, random: Random) -> None:
        self.throws = 0
        self.draw_from(random)

    def draw_from(self, random: Random) -> None:
        self.random, self._bits = random, random.getrandbits

    def face(self, origin: Origin) -> Value:
        """Returns one random face of the die."""
        self.throws += 1
        if isinstance(origin, Mechanic):
            tick()
            return origin.roll(origin.recipe)
        die = origin.die
        bits = (die.total - 1).bit_length()
        while (pick := self._bits(bits)) >= die.total:
            pass
        index = pick if die.weights is None else bisect_right(die.running_weights, pick)
        if (die.weights and index == len(die.faces)) or type(face := die.faces[index]) is Tail:
            raise EvaluationError("this roll fell in the unresolved part of a parameter's odds")
        return face

    def dice(self, count: int, die: Die | Mechanic) -> Hand:
        """Returns a hand of `count` newly thrown dice."""
        if count == 1:
            return Hand((self.face(die),), (die,))
        if count > FEW_DICE or isinstance(die, Mechanic) or (slots := die.slots) is None:
            check_length(count, "dice")
            return Hand.showing([self.throw(die)[0] for _ in range(count)], die)
        self.throws += count
        total, random_bits, picks = die.total, self._bits, []
        bits = (total - 1).bit_length()
        for _ in range(count):
            while (pick := random_bits(bits)) >= total:
                pass
            picks.append(pick)
        picks.sort()
        return Hand(tuple(map(slots.__getitem__, picks)), (die,) * count)

    def draw(self, count: int, cards: Hand) -> Hand:
        if count > len(cards.faces):
            raise too_few_cards(count, len(cards.faces))
        self.throws += 1
        return Hand.showing(self.random.sample(cards.faces, count))

    def throw(self, origin: Origin) -> Landed:
        tick()
        return self.face(origin), origin

    def rerolled(self, old: Landed) -> Landed:
        return self.throw(rollable(old[1]))

    def exploded(self, old: Landed) -> Landed:
        """Returns the die as it is after exploding. That is unchanged, unless dice are tracked."""
        return old

    def compounded(self, old: Landed, new: Landed) -> Landed:
        return add(old[0], new[0]), old[1]

    def reroll(self, hand: Hand, how: Rerolling) -> Hand:
        """Returns the hand after the chosen dice have been rerolled, once or until they fail the
        test.
        """
        test = how.choice
        if isinstance(test, Ranks):
            faces = test.kept(hand.faces)
        else:
            faces = tuple(filter(test.passes, hand.faces))[: how.limit]
        if not faces:
            return hand
        dice = hand.apart_from(faces).dice
        for old in hand.picked(faces).dice:
            new, run = self.rerolled(old), 0
            while how.repeatedly and not isinstance(test, Ranks) and test.passes(new[0]):
                new, run = self.rerolled(new), run + 1
                _refuse_endless(rollable(old[1]), test, run, "reroll")
            dice.append(new)
        return Hand.of(dice)

    def explode(self, pool: Hand, how: Exploding) -> Hand:
        """Returns the hand after all explosions. Extra rolls are new dice, unless they compound."""
        dice: list[Landed] = []
        for die in pool.dice:
            test = how.test or rollable(die[1]).die.highest_face()
            latest, run = die, 0
            while run != how.depth and test.passes(latest[0]):
                origin = rollable(die[1])
                latest, run = self.throw(origin), run + 1
                if how.compounds:
                    die = self.compounded(self.exploded(die), latest)
                else:
                    dice.append(self.exploded(die))
                    die = latest
                    check_length(len(dice), "dice")
                if how.depth is None:
                    _refuse_endless(origin, test, run, "explosion")
            dice.append(die)
        return Hand.of(dice)


def _refuse_endless(origin: Origin, test: Condition, run: int, action: str) -> None:
    if run == _SUSPICIOUS_RUN and origin.die.always(test):
        raise never_stops(action)
