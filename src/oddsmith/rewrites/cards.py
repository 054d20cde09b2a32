"""Takes out the operations on cards that a program turns out not to need.

The front end allows for cards in every list, and for a pool in every field; `core/cards.py` says
how. The other rewrites and the graph do much better with plain totals and sums. So this pass runs
before them, and keeps cards only where something can tell them from their total:

    before    SETTLE_INSIDE(LIST(STORE(draw(2, pack)), ADD_OR_SHUFFLE(d6, 2)))
    after     LIST(SETTLE(draw(2, pack)), d6 + 2)

If the program asked for `max` of that first item, the `STORE` would stay.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial, reduce
from typing import cast

from oddsmith.core import cards
from oddsmith.core import operations as ops
from oddsmith.core.analysis import is_a_pool, may_be_pool, summarise
from oddsmith.core.ir import (
    Apply,
    Block,
    Call,
    Constant,
    Defer,
    Each,
    Loop,
    Node,
    Operand,
    Pattern,
    Read,
    Sum,
    Variable,
    walk,
)
from oddsmith.core.shapes import (
    CARD_KINDS,
    POOL_KINDS,
    Atom,
    Kind,
    Part,
    Shape,
    Shapes,
    Site,
    may_be_a_list,
    sites_in,
)
from oddsmith.core.substitution import operands, settled, sum_of
from oddsmith.core.value_flow import ValueFlow, key_of
from oddsmith.core.verifier import verified
from oddsmith.errors import EvaluationError
from oddsmith.model.operators import total
from oddsmith.model.questions import SIZE
from oddsmith.model.values import TRUE, Truth, Value, in_order
from oddsmith.pools.costs import MAX_HANDS_FOR_A_CALL, MAX_HANDS_FOR_A_NAME
from oddsmith.rewrites.engine import Rewriter

_LONGEST_CHAIN = 8
"""A longer sum of cards stays one operation, since a deep tree could overflow the stack."""
_PRECAUTIONS = frozenset(
    {
        ops.FIELD_POOL,
        cards.ADD_OR_SHUFFLE,
        cards.DRAW,
        cards.SETTLE_FOR_INDEX,
        cards.ITEMS_WITH_CARDS,
        cards.LENGTH_WITH_CARDS,
        cards.RETRIEVED,
        cards.SETTLE_INSIDE,
        cards.SETTLE_ITEMS,
        cards.STORE,
    }
)


def allows_for_cards(root: Node) -> bool:
    """Whether the program has any operation for `simplify_cards` to look at."""
    return any(isinstance(node, Apply) and node.operation in _PRECAUTIONS for node in walk(root))


def simplify_cards(flow: ValueFlow, replacements: Mapping[Node, Operand]) -> Node:
    """Returns the program that `flow` has analysed, without the operations that it does not need.

    `replacements` gives other values for some of its constants.
    """
    simplifier, constants = _Simplifier(flow), {**flow.constants, **replacements}

    def visit(original: Node, node: Node) -> Node:
        if original in constants:
            return Constant(node.span, constants[original])
        if isinstance(node, Sum) and node.parts != original.parts:
            return sum_of(node.span, node.signs, node.parts)
        is_analysed = original in flow.nodes and isinstance(node, Apply)
        return simplifier.simplified(original, cast("Apply", node)) if is_analysed else node

    root = Rewriter(visit).rewritten(flow.root)
    # The procedures have become less deep, and their depth decides how they are called.
    called = {node.procedure: None for node in walk(root) if isinstance(node, (Call, Defer))}
    summarise(list(reversed(called)), in_order=False)
    for node in walk(root, into_procedures=False):
        node.facts = None
    return verified(root, "simplify_cards", flow.root)


class _Simplifier:
    """Knows which pools are *needed*, which means that their total would not do."""

    def __init__(self, flow: ValueFlow) -> None:
        """Finds the needed pools, and which of them a loop carries or a sum joins."""
        self._flow, result = flow, _unsettled_result(flow)
        pools = sites_in(flow.sites.values(), POOL_KINDS)
        needed = [*flow.opened, *sites_in(result, POOL_KINDS)]
        needed += [pool for _, pool in flow.nested_pools(result)]
        self._opened = {pool.maker for pool in self._with_their_sources(needed)}
        needed += [pool for pool in pools if _is_a_sum_or_stored(pool) and not self._adds_up(pool)]
        self._needed = self._with_their_sources(needed)
        self._makers = {pool.maker for pool in self._needed}

        states = set[Shape]().union(*map(flow.of, _carried_variables(flow)))
        carried = [*sites_in(states, CARD_KINDS), *[pool for _, pool in flow.nested_pools(states)]]
        self._carried = {
            p.maker for p in self._with_their_sources(self._needed.intersection(carried))
        }
        """The nodes whose cards end up in the state of a loop or a recursion."""
        sums = [p for p in self._needed if p.maker and operands(p.maker, cards.ADD_OR_SHUFFLE)]
        self._joined = {source.maker for pool in sums for source in flow.made_from(pool)}

    def _with_their_sources(self, pools: Iterable[Site]) -> set[Site]:
        """Returns the pools, and all the pools that they are made from."""
        waiting = list(found := set(pools))
        for pool in waiting:
            waiting += [source for source in self._flow.made_from(pool) if source not in found]
            found.update(self._flow.made_from(pool))
        return found

    def _adds_up(self, pool: Site) -> bool:
        """Whether it is safe to add up the pool early, and to add other totals to that."""
        faces = self._flow.inside(pool)
        if pool.kind is Kind.DECK:
            return False
        values = self._known_faces(faces)
        if pool.kind is Kind.HAND:
            is_known = all(face is Atom.NUMBER or type(face) is Part for face in faces)
            return is_known and Truth not in map(type, values) and _can_be_added(values)
        return _can_be_added(values)

    def _any_stay_cards(self, sites: Iterable[Site]) -> bool:
        """Whether any of the sites is cards, and still will be once this pass is done."""
        return any(
            site in self._needed or not (site.maker and operands(site.maker, cards.STORE))
            for site in sites_in(sites, CARD_KINDS)
        )

    def _may_be_cards(self, node: Node) -> bool:
        return self._any_stay_cards(sites_in(self._flow.of(node), CARD_KINDS))

    def _may_contain_cards(self, node: Node) -> bool:
        return self._any_stay_cards(
            [pool for _, pool in self._flow.nested_pools(self._flow.of(node))]
        )

    def simplified(self, original: Node, node: Apply) -> Node:
        """Returns the node to use for an operation whose parts have been simplified."""
        span, first = node.span, original.parts[0] if original.parts else original
        match node.operation:
            case ops.SETTLE if not may_be_pool(node.parts[0]):
                return node.parts[0]
            case cards.STORE if original not in self._makers:
                return settled(node.parts[0])
            case cards.SETTLE_FOR_INDEX if not self._may_be_several_texts(first):
                return settled(node.parts[0])
            case cards.RETRIEVED if not self._may_be_cards(first):
                return node.parts[0]
            case cards.SETTLE_INSIDE | cards.SETTLE_ITEMS if not self._may_contain_cards(first):
                return node.parts[0]
            case cards.ITEMS_WITH_CARDS if not self._may_contain_cards(first):
                return Apply(span, ops.ITEMS, *node.parts)
            case cards.LENGTH_WITH_CARDS if not (
                self._may_contain_cards(first) or self._may_be_cards(first)
            ):
                return Apply(span, ops.ASK, _as_pool(node.parts[0]), Constant(span, SIZE))
            case ops.AS_POOL if is_a_pool(node.parts[0]):
                return node.parts[0]
            case cards.ADD_OR_SHUFFLE:
                return self._sum(original, node)
            case cards.DRAW:
                return self._draw(original, node)
            case ops.FIELD_POOL:
                return self._field(original, node)
        return node

    def _may_be_several_texts(self, node: Node) -> bool:
        hands = sites_in(self._flow.of(node), {Kind.HAND})
        return any(not hand.is_single and not self._adds_up(hand) for hand in hands)

    def _sum(self, original: Node, node: Apply) -> Node:
        signs, terms = cast("tuple[str, ...]", self._flow.known(node.parts[0])), node.parts[1:]
        if not any(map(self._may_be_cards, original.parts[1:])):
            return sum_of(node.span, signs, terms)
        if original not in self._flow.shuffles and original not in self._makers:
            return Sum(node.span, signs, map(settled, terms))
        is_simple = "-" not in signs and len(terms) <= _LONGEST_CHAIN
        total = reduce(partial(Apply, node.span, cards.PLUS), terms) if is_simple else node
        if original in self._flow.shuffles or original in self._opened:
            return total
        # Nothing looks at these cards, but only the run can tell whether they add up. Unless they
        # do so then, a running total in a loop would have a state for every hand.
        has_text = not _can_be_added(self._known_faces(self._flow.faces(self._flow.of(original))))
        return total if has_text else Apply(node.span, ops.TOTAL_EARLY, total)

    def _known_faces(self, faces: Shapes) -> list[Value]:
        """Returns the values of the faces that come from constants, with "" for any other text."""
        values = [value for face in faces if type(face) is Part for value in face.values]
        return [*values, *[""] * (Atom.TEXT in faces)]

    def _draw(self, original: Node, node: Apply) -> Node:
        """Returns a `DRAW_NOW` if the hands are going to be listed anyway, or are very few.

        A single card that is added to other cards stays lazy, or the cases would multiply.
        """
        if original in self._carried:
            most = MAX_HANDS_FOR_A_CALL
        elif key_of(node.parts[0]) == 1 and original not in self._joined:
            most = MAX_HANDS_FOR_A_NAME
        else:
            return node
        return Apply(node.span, cards.DRAW_NOW, *node.parts, Constant(node.span, most))

    def _field(self, original: Node, node: Apply) -> Node:
        """Returns a plain `FIELD` if that will do, or else a comprehension if there is a pool.

        `max(hand.cost)` becomes `max([c.cost for c in hand])`, which `comprehensions.py` can answer
        without going through the hands.
        """
        span, (target, name), flow = node.span, node.parts, self._flow
        if original not in self._makers:
            return Apply(span, ops.FIELD, target, name)
        pools = sites_in(shapes := flow.of(original.parts[0]), POOL_KINDS)
        fields = flow.faces(flow.of(original))
        if len(pools) < len(shapes) or any(map(may_be_a_list, fields)):
            return node
        card = Variable("", settled=True)
        field = Apply(span, ops.FIELD, Read(span, card), name)
        parts = Apply(span, ops.ITEMS, target), Constant(span, TRUE), field
        return _as_pool(Each(span, Pattern((card,)), parts))


def _unsettled_result(flow: ValueFlow) -> Shapes:
    """Returns the shapes of the program's result, or none if that is settled through and through.

    The analysis does not take the cards out of a list's shape when it is settled.
    """
    result = flow.root
    while isinstance(result, Block) or operands(result, ops.AS_IT_IS):
        result = result.parts[-1]
    return set() if operands(result, cards.SETTLE_INSIDE) else flow.of(flow.root)


def _carried_variables(flow: ValueFlow) -> Iterator[Variable]:
    for node in flow.nodes:
        if isinstance(node, Loop):
            yield from node.pattern.variables
        elif isinstance(node, Call) and node.procedure.recursive:
            yield from node.procedure.parameters


def _as_pool(node: Node) -> Node:
    return node if is_a_pool(node) else Apply(node.span, ops.AS_POOL, node)


def _is_a_sum_or_stored(pool: Site) -> bool:
    maker = pool.maker
    return isinstance(maker, Sum) or bool(
        maker and operands(maker, cards.STORE, cards.ADD_OR_SHUFFLE)
    )


def _can_be_added(values: list[Value]) -> bool:
    try:
        return str not in map(type, values) and total(in_order(values * 2)) is not None
    except EvaluationError:
        return False
