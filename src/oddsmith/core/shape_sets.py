"""The sets of shapes that `value_flow.py` fills in, and the worklist that keeps them up to date.

There is a set for each node, each variable, and each item or field of a site. A set only ever
grows. Whenever one does, the nodes that have read it are looked at again, until nothing changes.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from enum import Enum, auto
from fractions import Fraction
from typing import cast

from oddsmith.core.ir import Node, Operand
from oddsmith.core.shapes import (
    ANYTHING,
    CONTAINER_KINDS,
    NUMBER,
    POOL_KINDS,
    Atom,
    Key,
    Kind,
    Part,
    Shape,
    Shapes,
    Site,
    is_a_number,
    may_be_a_list,
    sites_in,
)
from oddsmith.limits import tick
from oddsmith.model.bags import Bag
from oddsmith.model.cards import holds_cards
from oddsmith.model.hand import Hand
from oddsmith.model.records import Record
from oddsmith.model.values import Truth, Value, Values, stat_block_in

_LONGEST_STRUCTURE = 16
"""A longer constant list gets one set of shapes for all its items, unless it holds cards."""
_ATOMS = {int: Atom.NUMBER, Fraction: Atom.NUMBER, Truth: Atom.TRUTH, str: Atom.TEXT}


class _Slot(Enum):
    """The sets that a site has, besides one for each index or field."""

    ANYWHERE = auto()
    """The items whose place is not known. A pool has all its faces here."""
    ALL = auto()
    ORDER = auto()
    """The values by which the items were sorted."""
    MADE_FROM = auto()
    """For a pool, the pools that its faces came from."""


def is_a_structure(value: Operand) -> bool:
    """Whether each position of a constant gets shapes of its own, as `[pile, 0]` needs.

    That is so for a record, a list with cards in it, and a short list of both lists and non-lists.
    """
    if not isinstance(value, tuple):
        return type(value) is Record
    is_mixed = 0 < [type(item) for item in value].count(tuple) < len(value) <= _LONGEST_STRUCTURE
    return is_mixed or holds_cards(value)


class ShapeSets:
    """Holds the sets. The methods that make sites do so for the node that is being looked at."""

    def __init__(self, root: Node) -> None:
        self.exposed: set[Shape] = set()
        """The shapes that are used in some way that the analysis does not follow."""
        self.sites: dict[Hashable, Site] = {}
        self.parts: dict[tuple[Hashable, tuple[Key, ...]], Part] = {}
        """Each part that the program reads, by its source and its path."""
        self.current = root
        self._sets: dict[Hashable, Shapes] = defaultdict(frozenset)
        self._readers: dict[Hashable, dict[Node, None]] = defaultdict(dict)
        self._waiting: deque[Node] = deque()
        self._is_waiting: set[Node] = set()

    # The worklist

    def solve(self, shapes_of: Callable[[Node], Iterable[Shape]]) -> None:
        while self._waiting:
            tick()
            self._is_waiting.remove(node := self._waiting.popleft())
            self.current = node
            self.add(node, shapes_of(node))

    def queue(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if node not in self._is_waiting:
                self._is_waiting.add(node)
                self._waiting.append(node)

    def of(self, key: Hashable) -> Shapes:
        """Returns the set of a node, of a variable, or of a pair of a site and a key."""
        self._readers[key][self.current] = None
        return self._sets[key]

    def add(self, key: Hashable, shapes: Iterable[Shape]) -> None:
        if more := frozenset(shapes) - self._sets[key]:
            self._sets[key] |= more
            self.queue(self._readers[key])

    # Making sites

    def site(self, kind: Kind, is_single: bool = False, role: Hashable = None) -> Site:
        """Returns the current node's site of this kind. A `role` tells several of them apart."""
        key = self.current, kind, is_single, role
        if key not in self.sites:
            self.sites[key] = Site(kind, self.current, is_single)
        return self.sites[key]

    def put(self, site: Site, key: Key | None, shapes: Shapes) -> Site:
        """Adds to an item or a field of the site, and returns the site. None stands for any key."""
        self.add((site, _Slot.ANYWHERE if key is None else key), shapes)
        self.add((site, _Slot.ALL), shapes)
        return site

    def pool(
        self,
        kind: Kind,
        faces: Shapes,
        made_from: Iterable[Shape] = (),
        is_single: bool = False,
        role: Hashable = None,
    ) -> Site:
        pool = self.put(self.site(kind, is_single, role), None, faces)
        self.add((pool, _Slot.ORDER), faces)
        self.add((pool, _Slot.MADE_FROM), sites_in(made_from, POOL_KINDS))
        return pool

    def listed(
        self, items: Shapes, ordered_like: Iterable[Shape] = (), role: Hashable = None
    ) -> Site:
        """Returns a list of the items, whose order depends on the order of some other shapes."""
        listed = self.put(self.site(Kind.LIST, role=role), None, items)
        self.add((listed, _Slot.ORDER), self.orders(ordered_like))
        return listed

    def unknown(self) -> Shapes:
        """Returns shapes that together stand for any value at all."""
        sites = [self.site(kind, role="unknown") for kind in Kind]
        for site in sites:
            self.put(site, None, ANYTHING | {*sites} if site.kind in CONTAINER_KINDS else ANYTHING)
        return ANYTHING | {*sites}

    def constant(self, value: Operand) -> Shape:
        """Returns the shape of a constant. Equal constants get the same site."""
        if type(value) not in (tuple, Record, Bag, Hand) or stat_block_in(value):
            return _ATOMS.get(type(value), Atom.ANYTHING)
        if value in self.sites:
            return self.sites[value]
        site = self.sites[value] = Site(_kind_of(value), None)
        if isinstance(value, Record):
            for name in value:
                self.put(site, name, {self.constant(value[name])})
        elif isinstance(value, tuple) and is_a_structure(value):
            for index, item in enumerate(cast("Values", value)):
                self.put(site, index, {self.constant(item)})
        elif items := _different_items(value):
            whole = self.parts[value, ()] = Part(value, items)
            self.put(site, None, {whole})
            self.add((site, _Slot.ORDER), [whole] if site.kind in (Kind.POOL, Kind.HAND) else [])
        return site

    # Taking sites apart

    def inside(self, site: Site) -> Shapes:
        """Returns the shapes of all the items, fields or faces of a site."""
        return self.of((site, _Slot.ALL))

    def orders(self, shapes: Iterable[Shape]) -> set[Shape]:
        """Returns the shapes of the values by which these lists and pools were sorted."""
        return {key for s in shapes if type(s) is Site for key in self.of((s, _Slot.ORDER))}

    def made_from(self, site: Site) -> list[Site]:
        return sites_in(self.of((site, _Slot.MADE_FROM)), POOL_KINDS)

    def items(self, shapes: Iterable[Shape], key: Key | None = None) -> set[Shape]:
        """Returns the shapes at an index or in a field. The key None stands for any index."""
        found: set[Shape] = set()
        for shape in shapes:
            if type(shape) is Site and key is None:
                found |= self.inside(shape) if shape.kind is Kind.LIST else set()
            elif type(shape) is Site:
                found |= self.of((shape, key)) | self.of((shape, _Slot.ANYWHERE))
                found |= NUMBER if shape.kind is Kind.RECORD else set()  # a missing field is 0
            elif type(shape) is Part and key is not None and shape.types & {tuple, Record}:
                part = Part(shape.source, shape.items, (*shape.path, key))
                found.add(self.parts.setdefault((part.source, part.path), part))
            elif may_be_a_list(shape) or key is not None:
                self.exposed.add(shape)
                found |= ANYTHING if may_be_a_list(shape) else NUMBER
        return found

    def faces(self, shapes: Shapes) -> set[Shape]:
        """Returns the shapes of the faces, if these shapes are used as a pool."""
        found = self.items(shapes)
        for pool in sites_in(shapes, POOL_KINDS):
            found |= self.inside(pool)
        # Any cards in a list have been settled by now, and their totals are among its items.
        return found.difference(sites_in(found, POOL_KINDS))

    def nested_pools(self, shapes: Shapes) -> list[tuple[Site, Site]]:
        """Returns each pool that is inside the shapes, paired with the site that holds it."""
        containers = sites_in(shapes, CONTAINER_KINDS)
        seen, found = set(containers), list[tuple[Site, Site]]()
        for container in containers:
            items = self.inside(container)
            found += [(container, pool) for pool in sites_in(items, POOL_KINDS)]
            deeper = [site for site in sites_in(items, CONTAINER_KINDS) if site not in seen]
            containers += deeper
            seen.update(deeper)
        return found

    def settled(self, shapes: Shapes) -> set[Shape]:
        """Returns the shapes after settling. Adding up several faces exposes them."""
        pools = sites_in(shapes, POOL_KINDS)
        found = set(shapes).difference(pools)
        for pool in pools:
            faces = self.inside(pool)
            if pool.kind is Kind.DECK:
                found.add(self.listed(faces, [pool], role="deck"))
            elif pool.is_single:
                found |= faces
            else:
                self.exposed |= faces
                found |= NUMBER if all(map(is_a_number, faces)) else ANYTHING
        return found


def _kind_of(value: Operand) -> Kind:
    if isinstance(value, Bag):
        return Kind.DECK if value.is_deck else Kind.HAND
    return {tuple: Kind.LIST, Hand: Kind.POOL}.get(type(value), Kind.RECORD)


def _different_items(value: Operand) -> Values:
    if isinstance(value, Bag):
        return tuple(value.counts)
    items = value.faces if isinstance(value, Hand) else cast("tuple[Value, ...]", value)
    return tuple(dict.fromkeys(items))
