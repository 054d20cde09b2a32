"""A leaf is a part of a graph that is worked out whole: by the exact back end, if it rolls.

Its table is keyed by what it reads. This finds the leaves and their keys.
"""

from __future__ import annotations

from collections.abc import Set

from oddsmith.core import operations as ops
from oddsmith.core.analysis import facts, is_random, may_be_pool, reads
from oddsmith.core.flow import Flow
from oddsmith.core.functions import APPLIED
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    Each,
    Effect,
    Gives,
    Loop,
    Node,
    Operation,
    Pattern,
    Read,
    Recipes,
    Sum,
    Variable,
    walk,
)
from oddsmith.core.trees import operands

Lets = list[tuple[Pattern, Node]]

UNLANDED = Operation("unlanded", lambda value: value, Gives.EITHER, Effect.ROLLS)
"""Reads a variable that may hold fresh dice. Nothing else reads that variable."""

_MOST_TERMS = 8


def chooses(node: Node) -> bool:
    return facts(node).chooses


def has_fresh_dice(node: Node) -> bool:
    """Whether it can give a pool that it has rolled itself. To land that could take very long."""
    if not is_random(node) or not may_be_pool(node):
        return False
    for origin in filter(is_random, Flow(node).origins([node])):
        if isinstance(origin, Each) and not origin.ordered:
            return True
        if isinstance(origin, Apply) and origin.operation is not ops.TOTAL_EARLY:
            if origin.operation.gives is not Gives.VALUE:
                return True
    return False


def _certain(node: Node) -> int:
    """How many of its first parts are always worked out."""
    if isinstance(node, (Branch, Each, Loop)):
        return 1
    return len(node.parts)


def _in_two(node: Node) -> Node:
    """A long sum as its last term and the sum before it, which can then be named."""
    if isinstance(node, Sum) and not node.keeps_dice and 2 < len(node.parts) <= _MOST_TERMS:
        first = Sum(node.span, node.signs[:-1], node.parts[:-1])
        return Sum(node.span, ("+", node.signs[-1]), [first, node.parts[-1]])
    return node


def _totalled(parent: Node, part: Node) -> Node:
    if isinstance(parent, Sum) and not parent.keeps_dice and has_fresh_dice(part):
        return Apply(part.span, ops.TOTAL_EARLY, part)
    return part


def _named(part: Node, lets: Lets, *, read_once: bool = False) -> Node:
    variable = Variable("" if read_once else " ".join(part.span.text.split()))
    lets.append((Pattern((variable,)), part))
    return Read(part.span, variable)


def with_keys(root: Node, varying: Set[Variable], lets: Lets) -> Node:
    """Names the parts that roll nothing. Their values are fewer than those of what they read."""

    def keyed(node: Node) -> Node:
        node = node if is_random(node) else _in_two(node)
        parts, named = list(node.parts), len(lets)
        for place, part in enumerate(parts[: _certain(node)]):
            inner = (operands(part, ops.SETTLE, ops.TOTAL_EARLY, ops.AS_POOL) or [part])[0]
            if isinstance(inner, (Read, Defer)) or reads(part).isdisjoint(varying):
                continue
            is_value = not may_be_pool(part) or (isinstance(part, Sum) and not part.keeps_dice)
            if is_value and not is_random(part) and reads(part) <= reads(root):
                parts[place] = _named(part, lets)
            else:
                parts[place] = keyed(part)
        return node.having(parts) if len(lets) > named else node

    return keyed(root)


def with_rolls_named(node: Node, lets: Lets) -> Node:
    """Names the rolled values that an operation is given. Dice stay with what looks at them."""
    if not isinstance(node, (Apply, Sum, Call)):
        return node
    node = _in_two(node)
    parts = [_totalled(node, part) for part in node.parts]
    for place, part in enumerate(parts):
        if has_fresh_dice(part):
            parts[place] = with_rolls_named(part, lets)
        elif is_random(part):
            parts[place] = _named(part, lets, read_once=not isinstance(node, Call))
    return node.having(parts)


def with_choices_named(node: Node, lets: Lets) -> Node:
    """Names the last choice in an operation's parts, and all that is seen before it is made."""
    last = max([place for place, part in enumerate(node.parts) if chooses(part)])
    parts = list(node.parts)
    for place, part in enumerate(parts[:last]):
        if not isinstance(part, (Read, Constant, Defer)) and (reads(part) or is_random(part)):
            parts[place] = _named(_totalled(node, part), lets)
    part = _totalled(node, parts[last])
    if only_its_parts_choose(part) and not operands(part, ops.SETTLE, ops.TOTAL_EARLY):
        parts[last] = with_choices_named(part, lets)
    elif has_fresh_dice(part):
        parts[last] = Apply(part.span, UNLANDED, _named(Apply(part.span, UNLANDED, part), lets))
    else:
        parts[last] = _named(part, lets)
    return node.having(parts)


def with_all_rolls_named(node: Apply, lets: Lets) -> Node:
    """For a choice, which is made when all that it is given has been seen."""
    parts = list(node.parts)
    for place, part in enumerate(parts):
        if is_random(part):
            variable = Variable("dice" if may_be_pool(part) else "options")
            lets.append((Pattern((variable,)), part))
            parts[place] = Read(part.span, variable)
    return node.having(parts)


def only_its_parts_choose(node: Node) -> bool:
    if isinstance(node, Call):
        return not node.procedure.facts.chooses
    if not isinstance(node, Apply):
        return isinstance(node, Sum)
    if node.operation.effect is Effect.CHOOSES:
        return False
    if node.operation is ops.AS_POOL and isinstance(node.parts[0], Each):
        return False
    recipes = [part.procedure for part in node.parts if isinstance(part, Defer)]
    own = node.operation.recipes in (Recipes.PLAYED, Recipes.MEASURED, Recipes.KEPT)
    return own or not any(recipe.facts.chooses for recipe in recipes)


def gives_several(node: Node) -> bool:
    """Whether it can end in a list or a record of several rolls, whose outcomes would multiply."""
    waiting, seen = [node], {node}
    for part in waiting:
        if operands(part, ops.LIST, ops.RECORD):
            return True
        onward = operands(part, ops.SETTLE, ops.TOTAL_EARLY, ops.UNPACK)[:1]
        if isinstance(part, Branch):
            onward = part.parts[1:]
        elif isinstance(part, Block):
            onward = part.parts[-1:]
        elif isinstance(part, Call) and not part.procedure.recursive:
            onward = (part.procedure.body,)
        waiting += [later for later in onward if later not in seen]
        seen.update(onward)
    return False


def is_plain_loop(node: Loop) -> bool:
    """Whether the loop's state is all that it needs: it counts no steps."""
    has_a_limit = not (isinstance(node.parts[1], Constant) and node.parts[1].value is None)
    return not has_a_limit and node.steps not in reads(node.parts[-1])


def enters_a_loop(node: Node) -> bool:
    """Whether it comes to such a loop from starts that differ, which can then share states."""
    if not is_random(node) or facts(node).depth > 30:
        return False
    if isinstance(node, Loop):
        return is_plain_loop(node) and bool(reads(node.parts[0]))
    if isinstance(node, Call) and not node.procedure.recursive:
        return any(map(enters_a_loop, [*node.parts, node.procedure.body]))
    return not isinstance(node, Each) and any(map(enters_a_loop, node.parts))


def needs_origins(root: Node) -> bool:
    """Whether dice can be rolled again within it, or can leave it."""
    for node in walk(root):
        if operands(node, APPLIED)[2:]:
            return True
        if isinstance(node, Apply) and node.operation.passes_dice_on:
            if node.operation.effect >= Effect.ROLLS:
                return True
    ends = Flow(root).origins([root])
    return any(may_be_pool(node) for node in ends if isinstance(node, (Apply, Read, Sum)))
