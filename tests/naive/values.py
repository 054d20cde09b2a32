"""What values are, said plainly and apart from oddsmith's own account of them."""

import math
import operator
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce


class Invalid(Exception):
    """The mechanic has a chance of an error. Each argument is a pattern for a possible message."""


def need(condition, cause):
    if not condition:
        raise Invalid(cause)


class Truth(int):
    """Unlike a bool, it is not the same key as its number."""

    def __eq__(self, other):
        return isinstance(other, Truth) and int(self) == int(other)

    def __ne__(self, other):
        return not self == other

    __hash__ = int.__hash__


class Fields(frozenset):
    """A record, as (name, value) pairs."""

    def get(self, name):
        return dict(self).get(name, 0)


class Unrolled:
    """A recipe argument, or a `def` field."""

    def __init__(self, node, scope):
        self.node, self.scope = node, scope


class Pool(frozenset):
    """((face, die), copies) for each kind of landed die; a die is ((face, chance), ...) or None."""

    def __eq__(self, other):
        return type(self) is type(other) and frozenset.__eq__(self, other)

    def __ne__(self, other):
        return not self == other

    __hash__ = frozenset.__hash__

    @classmethod
    def of(cls, dice):
        return cls(Counter(dice).items())

    @property
    def dice(self):
        """By face, and on one face the die that would stay comes first."""
        listed = [die for die, copies in self for _ in range(copies)]
        listed.sort(key=lambda landed: precedence(landed[1]), reverse=True)
        return sorted(listed, key=lambda landed: order(landed[0]))

    @property
    def faces(self):
        return [face for face, _ in self.dice]


class Hand(Pool):
    """A pool of cards."""


class HandOfLists(Hand):
    """A hand from a deck that has lists for cards."""


@dataclass(frozen=True)
class Deck:
    cards: tuple
    of_lists: bool


def are_cards(value):
    return isinstance(value, Hand | Deck)


def has_lists(value):
    if are_cards(value):
        return value.of_lists if isinstance(value, Deck) else isinstance(value, HandOfLists)
    return any(isinstance(face, tuple) for face in as_pool(value).faces)


def has_dice(value):
    return isinstance(value, Pool) and any(die for _, die in value.dice)


def hand_of(pool, of_lists):
    return (HandOfLists if of_lists else Hand)(pool)


def is_number(value):
    return isinstance(value, int | Fraction)


def plain(value):
    """The form in which equal values are the same."""
    need(not isinstance(value, Unrolled), "recipe")
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    if isinstance(value, Fields):
        return Fields((name, plain(v)) for name, v in value if plain(v) != 0) or 0
    return int(value) if isinstance(value, Truth) else value


FIELDS = sorted([*"abcdefghijklmnopqrstuvwxyz", "cost", "name", "type"])
"""The names of all the fields by which a test sorts records."""


def order(value):
    if isinstance(value, Fields):
        plain(value)
        return 3, [order(plain(value.get(name))) for name in FIELDS]
    if isinstance(value, tuple):
        return 2, [order(plain(item)) for item in value]
    return int(isinstance(value, str)), plain(value)


def ranked(faces):
    need(not any(isinstance(face, Fields) for face in faces), "rank")
    return faces


def precedence(die):
    if die is None:
        return ()
    return sum(f * p for f, p in die if is_number(f)), [(order(f), p) for f, p in reversed(die)]


def whole(value, least=-math.inf):
    need(is_number(value) and plain(value) == int(value), "whole number")
    need(value >= least, "or more")
    return int(value)


def truth(value):
    need(isinstance(value, Truth), "true or false")
    return value


def number(value):
    need(is_number(value), "number")
    return plain(value)


def a_list(value):
    need(isinstance(value, tuple), "list")
    return value


def arithmetic(symbol, a, b):
    unfit = "needs a number|cannot combine|one length|cannot be added"
    if symbol in "+-" and (isinstance(a, Fields) or isinstance(b, Fields)):
        need(all(isinstance(side, Fields) or plain(side) == 0 for side in (a, b)), unfit)
        a, b = (side if isinstance(side, Fields) else Fields() for side in (a, b))
        return Fields((n, arithmetic(symbol, a.get(n), b.get(n))) for n, _ in a | b)
    if symbol in "+-" and (isinstance(a, tuple) or isinstance(b, tuple)):
        if plain(b) == 0 or (plain(a) == 0 and symbol == "+"):
            return a if plain(b) == 0 else b
        a = (0,) * len(b) if plain(a) == 0 else a
        need(isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b), unfit)
        return tuple(arithmetic(symbol, x, y) for x, y in zip(a, b, strict=True))
    need(is_number(a) and is_number(b), unfit)
    need(plain(b) != 0 or symbol in "+-*", "by zero")
    if symbol == "/":
        return Fraction(int(a) if isinstance(a, Truth) else a) / plain(b)
    usual = {"+": operator.add, "-": operator.sub, "*": operator.mul, "%": operator.mod}
    return usual.get(symbol, operator.floordiv)(plain(a), plain(b))


def compare(sign, a, b):
    if sign in ("=", "==", "!="):
        return Truth((plain(a) == plain(b)) != (sign == "!="))
    a, b = number(a), number(b)
    return Truth({"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}[sign])


def settle(value):
    """The value with no pool or cards anywhere in it."""
    value = container(value)
    if isinstance(value, Fields):
        return Fields((name, settle(field)) for name, field in value)
    return tuple(map(settle, value)) if isinstance(value, tuple) else value


def stored(value):
    """The value as an item of a list."""
    return value if are_cards(value) else container(value)


def container(value):
    """The settled value, in which there may still be cards."""
    if not isinstance(value, Pool):
        return value.cards if isinstance(value, Deck) else value
    faces = value.faces
    if len(faces) == 1:
        return faces[0]
    if faces and all(isinstance(face, str) for face in faces):
        return tuple(faces)
    return reduce(lambda a, b: arithmetic("+", a, b), faces, 0)


def as_pool(value):
    need(isinstance(value, Pool | Deck | tuple), "needs dice|not a pool")
    return Pool(value) if isinstance(value, Pool) else Pool.of((x, None) for x in settle(value))


def items_of(value):
    """What a `for` or a `choose` goes through."""
    return container(value) if isinstance(value, tuple | Deck) else tuple(as_pool(value).faces)


def add_or_subtract(symbol, a, b):
    def takes_in(cards, other):
        if isinstance(other, tuple):
            return isinstance(cards, Deck) or not has_lists(cards) or not other
        return isinstance(other, Pool | Deck) and not has_dice(other)

    has_a_deck = Deck in (type(a), type(b))
    need(symbol == "+" or not has_a_deck, "on a deck")
    if symbol == "+" and any(are_cards(x) and takes_in(x, y) for x, y in [(a, b), (b, a)]):
        both, of_lists = Pool.of(as_pool(a).dice + as_pool(b).dice), has_lists(a) or has_lists(b)
        return Deck(tuple(both.faces), of_lists) if has_a_deck else hand_of(both, of_lists)
    if symbol == "+" and isinstance(a, Pool) and isinstance(b, Pool):
        return Pool.of(a.dice + b.dice)
    return arithmetic(symbol, settle(a), settle(b))


def without(pool, others):
    rival = as_pool(others if isinstance(others, Pool | Deck | tuple) else (others,)).faces
    left = Counter(map(plain, as_pool(pool).faces)) - Counter(map(plain, rival))
    rest = Pool.of(pick(as_pool(pool), left.elements())[0])
    gives_cards = are_cards(pool) or (are_cards(others) and not has_dice(pool))
    return hand_of(rest, has_lists(pool)) if gives_cards else rest


def pick(pool, faces):
    """The dice with these faces, and the others."""
    wanted, picked, others = Counter(map(plain, faces)), [], []
    for die in pool.dice:
        (picked if wanted[plain(die[0])] > 0 else others).append(die)
        wanted[plain(die[0])] -= 1
    return picked, others


def at_ranks(faces, end, amount):
    aside = max(len(ranked(faces)) - amount, 0)
    start = {"highest": aside, "lowest": 0, "middle": math.ceil(aside / 2)}[end]
    return faces[start : start + amount]


def item_at(items, index):
    if isinstance(index, tuple):
        return tuple(item_at(a_list(items), whole(place)) for place in index)
    need(-len(a_list(items)) <= whole(index) < len(items), "no item")
    return items[int(index)]


def field_of(value, name):
    if isinstance(value, Pool | Deck):
        fields = as_pool(tuple(field_of(face, name) for face in as_pool(value).faces))
        return settle(fields) if has_lists(fields) else fields
    need(isinstance(value, Fields) or value == 0, "needs a record")
    return value.get(name) if value else 0
