"""Rules that avoid building a list of hands, such as the one that `deal` gives.

A list can only hold known cards, so building one means going through every hand. If the list is
only taken apart again, these rules hand each item straight to its user, and the hands stay lazy.
"""

from __future__ import annotations

from functools import partial
from typing import cast

from oddsmith.core import cards
from oddsmith.core import operations as ops
from oddsmith.core.analysis import is_random, may_be_pool, reads
from oddsmith.core.ir import (
    Apply,
    Block,
    Constant,
    Each,
    Node,
    Pattern,
    Read,
    Variable,
)
from oddsmith.core.substitution import block_of, copied, lets_of, operands, substituted
from oddsmith.core.value_flow import key_of

_MOST_UNROLLED = 16
"""A comprehension over more hands is left alone, since each hand needs a copy of its body."""


def unpack_in_place(node: Node) -> Node | None:
    """Gives each item its own `let`, if a list of cards is made only to be unpacked.

        before    let [hand, rest] = [STORE(h), STORE(without(pack, h))]
        after     let hand = HOLD(h); let rest = HOLD(without(pack, h))

    The rest of a deal is dropped if nothing reads it.
    """
    for index, (pattern, value) in enumerate(lets_of(node)):
        match operands(value, ops.UNPACK):
            case (Apply(operation=ops.LIST, parts=items), Constant(value=count)):
                if count != len(items) or not any(map(_is_stored_or_the_rest, items)):
                    continue
                later = frozenset[Variable]().union(*map(reads, node.parts[index + 1 :]))
                own = [
                    (Pattern((variable,)), _held(item))
                    for variable, item in zip(pattern.variables, items, strict=True)
                    if variable in later or not _is_the_rest(item)
                ]
                lets = lets_of(node)
                lets[index : index + 1] = own
                # The variables were known never to hold a pool, so they need new ones.
                result = copied(block_of(node, lets, node.parts[-1]))
                for new, held in lets_of(result)[index : index + len(own)]:
                    new.variables[0].settled = not may_be_pool(held)
                return result
    return None


def _is_the_rest(item: Node) -> bool:
    """Whether the item is a `without` that rolls nothing, as the last item of a deal is."""
    parts = operands(item, cards.STORE, ops.SETTLE)
    return bool(parts and operands(parts[0], cards.WITHOUT)) and not is_random(item)


def _is_stored_or_the_rest(item: Node) -> bool:
    return bool(operands(item, cards.STORE)) or _is_the_rest(item)


def _held(item: Node) -> Node:
    return Apply(item.span, cards.HOLD, *item.parts) if operands(item, cards.STORE) else item


def drop_needless_retrieving(node: Node) -> Node | None:
    """Rewrites `RETRIEVED(x)` to `x`, once `x` is a variable that is known to hold pools."""
    parts = operands(node, cards.RETRIEVED)
    return parts[0] if parts and isinstance(parts[0], Read) and may_be_pool(parts[0]) else None


def _listed_hands(node: Node) -> tuple[Node, ...]:
    """Returns the items if the node builds a list of cards that are already named, or else none."""
    items = operands(node, ops.LIST)
    are_named = all(_is_the_rest(item) or _is_a_name(item) for item in items)
    return items if are_named and any(map(_is_stored_or_the_rest, items)) else ()


def _is_a_name(item: Node) -> bool:
    return isinstance((operands(item, cards.STORE, ops.SETTLE) or [item])[0], Read)


def inline_a_list_of_hands(node: Node) -> Node | None:
    """Builds a named list of hands anew at each use, if the next two rules can then remove it."""
    for index, (pattern, value) in enumerate(lets_of(node)):
        variable, later = pattern.variables[0], node.parts[index + 1 :]
        if pattern.unpacks or not _listed_hands(value):
            continue

        parts = [substituted(part, partial(_with_the_list, variable, value)) for part in later]
        if not any(variable in reads(part) for part in parts):
            lets = lets_of(node)
            lets[index:] = zip([own for own, _ in lets[index + 1 :]], parts, strict=False)
            return block_of(node, lets, parts[-1])
    return None


def _with_the_list(variable: Variable, listed: Node, node: Node) -> Node | None:
    """Puts the list in its variable's place, if the node indexes it or goes through it."""
    if _has_a_fixed_index(node) or operands(node, cards.ITEMS_WITH_CARDS):
        (target,) = operands(node.parts[0], ops.SETTLE) or node.parts[:1]
        if isinstance(target, Read) and target.variable is variable:
            return node.having([copied(listed), *node.parts[1:]])
    return None


def _has_a_fixed_index(node: Node) -> bool:
    return bool(operands(node, ops.INDEX)) and isinstance(key_of(node.parts[1]), int)


def pick_a_hand(node: Node) -> Node | None:
    """Rewrites `[a, b][0]` to `a`, and so also `deal(pack, 5)[0]`, so that no hand has to land."""
    if not _has_a_fixed_index(node):
        return None
    listed, index = node.parts
    if isinstance(listed, Block) and _listed_hands(listed.parts[-1]):
        return listed.having([*listed.parts[:-1], node.having([listed.parts[-1], index])])
    items, place = _listed_hands(listed), cast("int", key_of(index))
    return _held(items[place]) if place < len(items) else None


def unroll_over_hands(node: Node) -> Node | None:
    """Rewrites `[max(h) for h in [a, b]]` to `{ let [x, y] = [a, b]; [max(x), max(y)] }`."""
    assert isinstance(node, Each)
    span, (items, condition, body) = node.span, node.parts
    keeps_all = isinstance(condition, Constant) and condition.value and not node.flattens
    if not keeps_all or not node.ordered or not operands(items, cards.ITEMS_WITH_CARDS):
        return None
    if isinstance(listed := items.parts[0], Block) and _listed_hands(listed.parts[-1]):
        inner = node.having([items.having(listed.parts[-1:]), condition, body])
        return listed.having([*listed.parts[:-1], inner])
    if not 0 < len(hands := _listed_hands(listed)) <= _MOST_UNROLLED:
        return None
    names = tuple([Variable("", settled=True) for _ in hands])
    bodies = [copied(body, {node.pattern.variables[0]: name}) for name in names]
    unpacked = Apply(span, ops.UNPACK, listed, Constant(span, len(names)))
    return Block(span, [(Pattern(names, True), unpacked)], Apply(span, ops.LIST, *bodies))
