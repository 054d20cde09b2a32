"""A data-flow analysis that follows cards through lists, records, calls and loops.

Lists can hold cards, so this analysis looks inside them, unlike `dice_flow.py`. It is a points-to
analysis, which gives each node a set of the shapes in `shapes.py`. This file has a rule for each
form and operation, and `shape_sets.py` repeats those rules until nothing changes.

On the way the rules record three kinds of use:

- A pool is `opened` if its faces are used, and not only its total.
- A value meets one of the `tests` if it is compared or combined with a constant.
- A value is `exposed` if it is used in any other way, which the analysis does not follow. That is
  what happens to the operands of most operations that have no rule here.

For example, in

    let hand = draw(2, pack); [hand, 0][0].type count "land"

the hand is opened, the field `type` of its cards meets a test, and nothing is exposed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple, TypeAlias, cast

from oddsmith.core import cards, choices, clauses, recipes
from oddsmith.core import operations as ops
from oddsmith.core.analysis import is_quick, is_random, reads
from oddsmith.core.builtins import PRESENT
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    DefiniteCode,
    Each,
    Gives,
    Loop,
    Node,
    Operand,
    Operation,
    Pattern,
    Procedure,
    Read,
    Recipes,
    Sum,
    Variable,
    walk,
)
from oddsmith.core.shape_sets import ShapeSets
from oddsmith.core.shapes import (
    ANYTHING,
    CARD_KINDS,
    CONTAINER_KINDS,
    NUMBER,
    POOL_KINDS,
    TRUTH,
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
from oddsmith.core.substitution import operands
from oddsmith.errors import speculating
from oddsmith.limits import short_lists_only
from oddsmith.model import questions
from oddsmith.model.bags import Bag
from oddsmith.model.dice import Die
from oddsmith.model.values import stat_block_in
from oddsmith.source import folded

Compile: TypeAlias = Callable[[Node], DefiniteCode]
"""Compiles a node that rolls nothing."""


class Test(NamedTuple):
    """An operation with two operands, of which only the one at `place` is not constant."""

    node: Apply
    place: int
    is_for_each_face: bool
    """Whether that operand is a pool, whose faces the operation tests one by one."""


def is_closed(node: Node) -> bool:
    """Whether the node always gives the same value, which is quick to find."""
    return not reads(node) and not is_random(node) and is_quick(node)


def key_of(node: Node) -> Key | None:
    """Returns the index or the field that a node names, or None if that is not a plain constant."""
    key = node.value if isinstance(node, Constant) else None
    if isinstance(key, str):
        return folded(key)
    return key if type(key) is int and key >= 0 else None


class ValueFlow(ShapeSets):
    """The shapes of all the nodes below a root, and the uses that are made of them."""

    def __init__(self, root: Node, compiled: Compile) -> None:
        """Runs the analysis. Any free variable of the root may hold anything."""
        super().__init__(root)
        self.root, self.compiled = root, compiled
        self.nodes: dict[Node, None] = {}
        self.constants: dict[Node, Operand] = {}
        """The value of each node that was evaluated, and whose own parts were not looked at."""
        self.opened: set[Site] = set()
        """The pools whose faces are used, and not just their total."""
        self.tests: dict[Test, set[Part]] = defaultdict(set)
        self.shuffles: set[Node] = set()
        """The sums that may have a deck for a term, or may add a list to cards."""
        self.arithmetic: set[Node] = set()
        """The sums that may do something other than put pools together."""
        self._known: dict[Node, Operand] = {}
        self._options: set[Node] = set()
        """The lists that are only chosen from, so that it does not matter how often an item is in
        them."""
        self._has_cards = any(operands(node, cards.DRAW, cards.DECK) for node in walk(root))
        for variable in reads(root):
            self.add(variable, self.unknown())
        self._reach(root)
        self.solve(self._shapes_of)

    def known(self, node: Node) -> Operand:
        """Returns the value of a closed node, or None if it has none or is not closed."""
        if isinstance(node, Constant):
            return node.value
        if node not in self._known:
            self._known[node] = None
            if is_closed(node):
                with speculating(), short_lists_only():
                    self._known[node] = self.compiled(node)({})
        return self._known[node]

    def _reach(self, root: Node) -> None:
        """Queues a node and its parts, with the parts first, so that few need a second look."""
        waiting, order = [root], list[Node]()
        while waiting:
            if (node := waiting.pop()) not in self.nodes:
                self.nodes[node] = None
                order.append(node)
                waiting += () if self._is_evaluated(node) else node.parts
                # A comprehension that rolls gives an item another chance for each copy of it.
                is_certain = isinstance(node, Each) and not is_random(node)
                passes_on = is_certain or operands(node, *_ITEMS, cards.SETTLE_ITEMS)
                if operands(node, choices.CHOOSE) or (passes_on and node in self._options):
                    self._options.add(node.parts[0])
        self.queue(reversed(order))

    def _is_evaluated(self, node: Node) -> bool:
        """Evaluates the node if it builds a constant list or deck that might be drawn from."""
        builds = operands(node, ops.LIST, ops.JOIN_LISTS, cards.DECK)
        if self._has_cards and (builds or isinstance(node, (Each, Call))):
            if isinstance(value := self.known(node), (tuple, Bag)) and not stat_block_in(value):
                self.constants[node] = value
        return node in self.constants

    # The forms of node

    def _shapes_of(self, node: Node) -> Iterable[Shape]:
        """Returns the node's shapes, as far as those of its parts are known so far."""
        if isinstance(node, Constant) or node in self.constants:
            return [self.constant(self.known(node))]
        parts = [self.of(part) for part in node.parts]
        match node:
            case Read():
                return self.of(node.variable)
            case Branch():
                return _union(parts[1:])
            case Block():
                for pattern, shapes in zip(node.patterns, parts, strict=False):
                    self._bind(pattern, shapes)
            case Loop():
                self._bind(node.pattern, parts[0] | parts[3])
                self.add(node.steps, NUMBER)
            case Each():
                self._bind(node.pattern, self.items(parts[0]))
                if node.flattens:
                    return [self.listed(self.items(parts[2]), parts[0] | parts[2])]
                return [self.listed(parts[2], parts[0])]
            case Call():
                return self._called(node.procedure, node.procedure.parameters, parts)
            case Defer():
                self._reach(node.procedure.body)
                return [node.procedure]
            case Sum():
                return self._sum(node.signs, parts)
            case Apply():
                return _RULES.get(node.operation, ValueFlow._any_operation)(self, node, *parts)
        return parts[-1]

    def _bind(self, pattern: Pattern, shapes: Shapes) -> None:
        if pattern.unpacks:
            self.exposed |= self.orders(shapes)
        for index, variable in enumerate(pattern.variables):
            self.add(variable, self.items(shapes, index) if pattern.unpacks else shapes)

    def _called(
        self, procedure: Procedure, parameters: Sequence[Variable], arguments: Sequence[Shapes]
    ) -> Shapes:
        self._reach(procedure.body)
        for parameter, shapes in zip(parameters, arguments, strict=False):
            self.add(parameter, shapes)
        return self.of(procedure.body)

    def _sum(self, signs: Sequence[str], terms: Sequence[Shapes]) -> Shapes:
        total = terms[0]
        for place, (sign, term) in enumerate(zip(signs[1:], terms[1:], strict=True)):
            pairs = product(total, term)
            total = {shape for a, b in pairs for shape in self._added(sign, a, b, place)}
        return total

    def _added(self, sign: str, a: Shape, b: Shape, place: int) -> Iterable[Shape]:
        """Yields the shapes of `a + b` or `a - b`. This mirrors `cards.ADD_OR_SHUFFLE`."""
        pools, lists = sites_in((a, b), POOL_KINDS), sites_in((a, b), {Kind.LIST})
        kinds = {pool.kind for pool in pools}
        takes_a_list = sign == "+" and kinds & CARD_KINDS and any(map(may_be_a_list, (a, b)))
        if takes_a_list or Kind.DECK in kinds:
            self.shuffles.add(self.current)
            self.opened.update(pools)
        if takes_a_list or (sign == "+" and len(pools) == 2):
            faces = self.faces({a, b})
            for kind in {Kind.DECK} & kinds or kinds - {Kind.POOL} or kinds:
                yield self.pool(kind, faces, pools, role=place)
            if len(pools) == 2 or (lists and not any(map(may_be_a_list, faces))):
                return
        if len(lists) == 2 and not all(map(self.inside, lists)):
            # A pile often starts as `[]`. Only another empty list can be added to that list.
            yield self.listed(set(), role="empty")
            return
        self.arithmetic.add(self.current)
        self.exposed |= (values := self.settled({a, b}))
        if len(lists) == 2:
            yield self.listed(ANYTHING)
        else:
            are_numbers = all(is_a_number(value) or value is Atom.TRUTH for value in values)
            yield Atom.NUMBER if are_numbers else Atom.ANYTHING

    def _open(self, shapes: Shapes) -> set[Shape]:
        """Records that the shapes are used as a pool, and returns the shapes of the faces."""
        self.opened.update(sites_in(shapes, POOL_KINDS))
        return self.faces(shapes)

    def _record_a_test(self, test: Test, shapes: Shapes) -> None:
        parts = {shape for shape in shapes if type(shape) is Part}
        self.tests[test] |= parts
        self.exposed |= shapes - parts

    def _results(self, recipes: Shapes) -> Shapes:
        return _union([self.of(recipe.body) for recipe in recipes if type(recipe) is Procedure])

    # The operations. Each of these methods takes the node, and the shapes of its operands.

    def _any_operation(self, node: Apply, *shapes: Shapes) -> Shapes:
        """Handles an operation whose result has no cards in it."""
        operation = node.operation
        if operation.recipes is Recipes.RELAYED:
            return self._results(shapes[0])
        closed = [is_closed(part) for part in node.parts] if operation in _TESTS else []
        for place, own in enumerate(shapes):
            if sorted(closed) == [False, True] and not closed[place]:
                self._record_a_test(Test(node, place, False), own)
            else:
                self.exposed |= own
        if operation.passes_dice_on:
            return self._like(shapes[0], self._open(shapes[0]))
        if operation.gives is not Gives.VALUE:
            return ANYTHING | {self.pool(Kind.DICE, ANYTHING)}
        if operation in _TRUTHS:
            return TRUTH
        negates_numbers = operation is ops.NEGATE and all(map(is_a_number, shapes[0]))
        return NUMBER if operation.gives_a_number or negates_numbers else ANYTHING

    def _like(self, pool: Shapes, faces: Shapes) -> Shapes:
        """Returns the shapes of a pool that is made of some of the faces of a plain pool."""
        return {self.pool(site.kind, faces) for site in sites_in(pool, POOL_KINDS)}

    def _test_each_face(self, node: Apply, place: int, shapes: Sequence[Shapes]) -> Shapes:
        """Records that the faces of one operand are tested against the other, and returns them."""
        faces = self._open(shapes[place])
        self.exposed |= shapes[1 - place]
        if is_closed(node.parts[1 - place]):
            self._record_a_test(Test(node, place, True), faces)
        else:
            self.exposed |= faces
        return faces

    def _count(self, node: Apply, *shapes: Shapes) -> Shapes:
        self._test_each_face(node, 0, shapes)
        scores = _union(map(self.of, operands(node.parts[1], clauses.SCORING)[1:]))
        return NUMBER if scores <= NUMBER else ANYTHING

    def _keep_passing(self, node: Apply, *shapes: Shapes) -> Shapes:
        return self._like(shapes[0], self._test_each_face(node, 0, shapes))

    def _contains(self, node: Apply, *shapes: Shapes) -> Shapes:
        if is_closed(node.parts[1]) and not is_closed(node.parts[0]):
            self._open(shapes[1])
            return self._any_operation(node, *shapes)
        self._test_each_face(node, 1, shapes)
        return TRUTH

    def _ask(self, node: Apply, pool: Shapes, _: Shapes) -> Shapes:
        """Handles a question about a pool. All but the first four questions expose its faces."""
        question, faces = self.known(node.parts[1]), self._open(pool)
        if question is questions.SIZE:
            return NUMBER
        if question is questions.TOTAL:
            return self.settled(pool)
        if question is questions.FACES:
            return {self.listed(faces, pool)}
        if question is questions.SUBSETS and node in self._options:
            return {self.listed({self.listed(faces, pool, role="subset")}, pool)}
        self.exposed |= faces
        if question in (questions.HIGHEST, questions.LOWEST, questions.MODE):
            return faces
        if question in (questions.MATCHES, questions.STRAIGHT):
            return NUMBER
        return TRUTH if question in (questions.ANY, questions.ALL) else ANYTHING

    def _extreme(self, node: Apply, *shapes: Shapes) -> Shapes:
        self.exposed |= (values := _union(shapes))
        return values

    def _dice(self, node: Apply, count: Shapes, die: Shapes) -> Shapes:
        faces, sides = ANYTHING, operands(node.parts[1], clauses.SIDED_DIE)
        if node.operation is clauses.COPIES:
            faces = self._results(die)
        elif sides and all(map(is_a_number, self.of(sides[0]))):
            faces = NUMBER
        elif isinstance(known := self.known(node.parts[1]), Die):
            listed = known.faces[:1] if isinstance(known.faces, range) else known.faces
            faces = self.items([self.constant(tuple(listed))])
        self.exposed |= count | faces
        return {self.pool(Kind.DICE, faces)}

    def _range(self, node: Apply, low: Shapes, high: Shapes) -> Shapes:
        self.exposed |= low | high
        return {self.listed(NUMBER)}

    def _applied(self, node: Apply, recipe: Shapes, _: Shapes, *arguments: Shapes) -> Shapes:
        for procedure in [shape for shape in recipe if type(shape) is Procedure]:
            self._called(procedure, procedure.parameters[1:], arguments)
        return recipe

    def _first(self, node: Apply, first: Shapes, *_: Shapes) -> Shapes:
        return first

    def _settle(self, node: Apply, value: Shapes, *_: Shapes) -> Shapes:
        return self.settled(value)

    def _store(self, node: Apply, value: Shapes) -> Shapes:
        held = sites_in(value, CARD_KINDS)
        stored = {self.pool(pool.kind, self.inside(pool), [pool], pool.is_single) for pool in held}
        return stored | self.settled(value - {*held})

    def _settle_inside(self, node: Apply, value: Shapes) -> Shapes:
        """Returns the same containers, with the settled shape of each pile added as an item."""
        for container, pool in self.nested_pools(value):
            self.put(container, None, self.settled({pool}))
        return value

    def _as_a_pool(self, node: Apply, value: Shapes, *_: Shapes) -> Shapes:
        """Handles the operations that make a pool of their operand. Some let cards stay cards."""
        found: set[Shape] = set()
        for shape in value:
            faces, pools = self._open({shape}), sites_in([shape], POOL_KINDS)
            if node.operation is cards.TO_REMOVE and not sites_in(
                [shape], {Kind.LIST, *POOL_KINDS}
            ):
                faces.add(shape)
            if node.operation in KEEPING_CARDS and sites_in(pools, CARD_KINDS):
                found.add(shape)
            else:
                kind = Kind.DICE if sites_in(pools, {Kind.DICE}) else Kind.POOL
                found.add(self.pool(kind, faces, pools, any(pool.is_single for pool in pools)))
        return found

    def _deck(self, node: Apply, _: Shapes, *parts: Shapes) -> Shapes:
        self.exposed |= _union(parts[1::2])
        return {self.put(self.site(Kind.DECK), None, self.faces(_union(parts[::2])))}

    def _draw(self, node: Apply, count: Shapes, deck: Shapes) -> Shapes:
        self.exposed |= count
        return {self.pool(Kind.HAND, self.faces(deck), (), key_of(node.parts[0]) == 1)}

    def _without(self, node: Apply, pool: Shapes, removed: Shapes) -> Shapes:
        """Gives a pool of the same faces. `rewrites/kinds.py` works out what a removal exposes."""
        found: set[Shape] = set()
        for a, b in product(sites_in(pool, POOL_KINDS), sites_in(removed, POOL_KINDS)):
            kinds = {Kind.HAND if CARD_KINDS & {a.kind, b.kind} else a.kind} | {a.kind} & {
                Kind.DICE
            }
            found |= {self.pool(kind, self.inside(a), (a, b)) for kind in kinds}
        return found

    def _add_or_shuffle(self, node: Apply, signs: Shapes, *terms: Shapes) -> Shapes:
        self.exposed |= signs
        return self._sum(cast("Sequence[str]", self.known(node.parts[0])), terms)

    def _field(self, node: Apply, value: Shapes, _: Shapes) -> Shapes:
        name, pools = key_of(node.parts[1]), sites_in(value, POOL_KINDS)
        found = self.items(value - {*pools}, name)
        for pool in pools:
            fields = self.items(self.faces({pool}), name)
            fields.difference_update(sites_in(fields, POOL_KINDS))
            found.add(own := self.pool(Kind.POOL, fields, [pool], pool.is_single))
            if not all(map(is_a_number, fields)):  # the field of a total is then something else
                self.opened.add(pool)
            if any(map(may_be_a_list, fields)):
                found |= self.settled({own})
        return found

    def _new_list(self, node: Apply, *items: Shapes) -> Shapes:
        listed = self.site(Kind.LIST)
        for index, shapes in enumerate(items):
            self.put(listed, index, shapes)
        return {listed}

    def _new_record(self, node: Apply, names: Shapes, *values: Shapes) -> Shapes:
        # Equal constants share a site, so merging a deck could otherwise rewrite these names.
        self.exposed |= names
        record, fields = self.site(Kind.RECORD), cast("Sequence[str]", self.known(node.parts[0]))
        for name, shapes in zip(fields, values, strict=True):
            self.put(record, name, shapes)
        return {record}

    def _joined(self, node: Apply, *lists: Shapes) -> Shapes:
        return {self.listed(self.items(_union(lists)), _union(lists))}

    def _items_of(self, node: Apply, value: Shapes) -> Shapes:
        pools = set(sites_in(value, POOL_KINDS))
        return value - pools | ({self.listed(self._open(pools), pools)} if pools else set())

    def _unpack_each(self, node: Apply, listed: Shapes, _: Shapes) -> Shapes:
        return {self.listed(self.settled(self.items(listed)), listed)}

    def _length(self, node: Apply, value: Shapes) -> Shapes:
        self.exposed.update([shape for shape in value if type(shape) is Part])
        self.opened.update(sites_in(value, POOL_KINDS))
        return NUMBER

    def _index(self, node: Apply, listed: Shapes, index: Shapes) -> Shapes:
        self.exposed |= index | self.orders(listed)
        found = self.items(listed, key_of(node.parts[1]))
        return found | {self.listed(found)} if any(map(may_be_a_list, index)) else found

    def _changed(self, node: Apply, whole: Shapes, place: Shapes, value: Shapes) -> Shapes:
        """Handles `put`, by adding the new item to the sites that it may be put in."""
        sites = sites_in(whole, CONTAINER_KINDS)
        self.exposed |= place | self.orders(whole) | (others := whole - {*sites})
        if others:
            sites.append(self.put(self.site(Kind.RECORD), None, ANYTHING))
        if any(map(may_be_a_list, others)):
            sites.append(self.listed(ANYTHING))
        return {self.put(site, key_of(node.parts[1]), value) for site in sites}

    def _choose(self, node: Apply, options: Shapes) -> Shapes:
        return self.items(options)

    def _pairs(self, node: Apply, first: Shapes, second: Shapes) -> Shapes:
        pair = self.put(self.site(Kind.LIST, role="pair"), 0, self.items(first))
        return {self.listed({self.put(pair, 1, self.items(second))}, first | second)}

    def _recipe_at(self, node: Apply, record: Shapes, _: Shapes) -> Shapes:
        return self.items(record, key_of(node.parts[1]))


def _union(sets: Iterable[Shapes]) -> Shapes:
    return frozenset[Shape]().union(*sets)


KEEPING_CARDS = cards.AS_A_DECK, cards.POOL_OR_CARDS, cards.TO_REMOVE
_ITEMS = ops.ITEMS, cards.ITEMS_WITH_CARDS
_TRUTHS = {*ops.COMPARISONS.values(), ops.CONTAINS, ops.WITHIN, ops.TRUTH, ops.NOT}
_TESTS = {*_TRUTHS, *ops.ARITHMETIC.values(), clauses.RULE_FOR}
_UNCHANGING = ops.AS_IT_IS, ops.UNPACK, cards.RETRIEVED, *PRESENT.values()
_RULES: dict[Operation, Callable[..., Shapes]] = {
    **dict.fromkeys(_UNCHANGING, ValueFlow._first),
    **dict.fromkeys([ops.SETTLE, cards.SETTLE_FOR_INDEX], ValueFlow._settle),
    **dict.fromkeys([cards.SETTLE_INSIDE, cards.SETTLE_ITEMS], ValueFlow._settle_inside),
    **dict.fromkeys([ops.AS_POOL, clauses.DICE_ONLY, *KEEPING_CARDS], ValueFlow._as_a_pool),
    **dict.fromkeys([ops.RECORD, recipes.STAT_BLOCK], ValueFlow._new_record),
    **dict.fromkeys([ops.JOIN_LISTS, ops.REVERSE], ValueFlow._joined),
    **dict.fromkeys([ops.HIGHEST_OF, ops.LOWEST_OF], ValueFlow._extreme),
    **dict.fromkeys([recipes.LENGTH, cards.LENGTH_WITH_CARDS], ValueFlow._length),
    **dict.fromkeys([clauses.DICE, clauses.COPIES], ValueFlow._dice),
    **dict.fromkeys([choices.CHOOSE, choices.SECRETLY], ValueFlow._choose),
    **dict.fromkeys(_ITEMS, ValueFlow._items_of),
    cards.ADD_OR_SHUFFLE: ValueFlow._add_or_shuffle,
    cards.DECK: ValueFlow._deck,
    cards.DRAW: ValueFlow._draw,
    cards.STORE: ValueFlow._store,
    cards.WITHOUT: ValueFlow._without,
    choices.PAIRS: ValueFlow._pairs,
    clauses.COUNT: ValueFlow._count,
    clauses.KEEP_PASSING: ValueFlow._keep_passing,
    ops.ASK: ValueFlow._ask,
    ops.CONTAINS: ValueFlow._contains,
    ops.FIELD_POOL: ValueFlow._field,
    ops.INDEX: ValueFlow._index,
    ops.LIST: ValueFlow._new_list,
    ops.PUT: ValueFlow._changed,
    ops.RANGE: ValueFlow._range,
    ops.UNPACK_EACH: ValueFlow._unpack_each,
    recipes.APPLIED: ValueFlow._applied,
    recipes.HAS_RECIPE: lambda *_: TRUTH,
    recipes.RECIPE_AT: ValueFlow._recipe_at,
}
