"""Shapes, which are how `value_flow.py` describes the values that a node can give.

In `let pack = [[rank: 2], [rank: 3]]; [draw(1, pack).rank, 0]`, the result has one shape, which is
the `Site` of the last list. That site's item 0 has the shape `Part(pack, ("rank",))`, which stands
for "the rank of some item of `pack`". Its item 1 has the shape `Atom.NUMBER`.
"""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

from oddsmith.core.ir import Node, Operand, Procedure
from oddsmith.model.records import Record
from oddsmith.model.values import Value, Values


class Atom(Enum):
    """A shape that has no cards in it, and nothing that came from a card."""

    NUMBER = auto()
    TRUTH = auto()
    TEXT = auto()
    ANYTHING = auto()


class Kind(Enum):
    LIST = auto()
    RECORD = auto()
    DICE = auto()
    POOL = auto()
    """A pool that is neither cards nor dice, such as `pool([1, 2])` or `hand.rank`."""
    HAND = auto()
    DECK = auto()


CARD_KINDS = frozenset({Kind.HAND, Kind.DECK})
POOL_KINDS = CARD_KINDS | {Kind.DICE, Kind.POOL}
CONTAINER_KINDS = frozenset({Kind.LIST, Kind.RECORD})


@dataclass(eq=False)
class Site:
    """Stands for all the lists, records or pools of one kind that one node makes."""

    kind: Kind
    maker: Node | None
    """The node, or None for a constant."""
    is_single: bool = False
    """Whether this is a pool that always has exactly one face."""


Key: TypeAlias = int | str
"""An index of a list, or the name of a field."""


@dataclass(eq=False)
class Part:
    """Stands for what is found at some `path` within any item of a constant list or deck.

    With the empty path, it stands for the items themselves.
    """

    source: Operand
    items: Values
    """The different items of the source."""
    path: tuple[Key, ...] = ()

    def of(self, item: Value) -> Value | None:
        """Returns this part of one item, or None if the item has no such part."""
        for key in self.path:
            if isinstance(key, str) and type(item) is Record:
                item = item.get(key, 0)
            elif isinstance(key, int) and isinstance(item, tuple) and key < len(item):
                item = item[key]
            elif item != 0:
                return None
        return item

    @cached_property
    def values(self) -> list[Value]:
        found = dict.fromkeys(map(self.of, self.items))
        return [value for value in found if value is not None]

    @cached_property
    def types(self) -> set[type]:
        return set(map(type, self.values))


Shape: TypeAlias = Atom | Site | Part | Procedure
"""A procedure stands for the recipes that are made of it."""
Shapes: TypeAlias = Set[Shape]


NUMBER: Shapes = frozenset([Atom.NUMBER])
TRUTH: Shapes = frozenset([Atom.TRUTH])
ANYTHING: Shapes = frozenset([Atom.ANYTHING])


def sites_in(shapes: Iterable[Shape], kinds: Set[Kind]) -> list[Site]:
    return [shape for shape in shapes if type(shape) is Site and shape.kind in kinds]


def is_a_number(shape: Shape) -> bool:
    return shape.types <= {int, Fraction} if type(shape) is Part else shape is Atom.NUMBER


def may_be_a_list(shape: Shape) -> bool:
    if type(shape) is Site:
        return shape.kind is Kind.LIST
    return tuple in shape.types if type(shape) is Part else shape is Atom.ANYTHING
