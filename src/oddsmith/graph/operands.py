"""Gives names to the operands of an expression, so that each can become an instruction.

`max(0, hp - d6)` becomes `{ let t = hp - d6; max(0, t) }`. Dice are never named apart from the
operation that looks at them: a register would have to hold every hand of `20d6`, while
`20d6 count 6` has only 21 outcomes.
"""

from __future__ import annotations

from collections.abc import Callable, Set

from oddsmith.core import cards
from oddsmith.core import operations as ops
from oddsmith.core.analysis import facts, is_a_pool, is_random, may_be_pool, reads
from oddsmith.core.dice_flow import Flow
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
from oddsmith.core.substitution import operands

Lets = list[tuple[Pattern, Node]]

UNLANDED = Operation("unlanded", lambda value: value, Gives.EITHER, Effect.ROLLS)
"""Marks dice that pass through a register without their faces. Only one roll may read them."""

_NEVER_FRESH = ops.TOTAL_EARLY, cards.PLUS, cards.RETRIEVED, cards.DRAW_NOW
"""The operations that only hand on the dice of their operands, or give cards that land anyway."""

_MOST_TERMS = 8
"""A sum with more terms is not taken apart, because each partial sum would need an instruction."""


def has_fresh_dice(node: Node) -> bool:
    """Whether the node can give a pool that it has rolled itself, which may have many hands."""
    if not is_random(node) or not may_be_pool(node):
        return False
    for origin in filter(is_random, Flow(node).origins([node])):
        if isinstance(origin, Each) and not origin.ordered:
            return True
        if isinstance(origin, Apply) and origin.operation not in _NEVER_FRESH:
            if origin.operation.gives is not Gives.VALUE:
                return True
    return False


def draws_known_hands(node: Node) -> bool:
    """Whether the node has a draw in it whose hands are listed one by one."""
    return any(operands(part, cards.DRAW_NOW) for part in walk(node, into_procedures=False))


def gives_dice(node: Node) -> bool:
    """Whether the node gives fresh dice, or makes a pool from dice that have been rolled."""
    if is_a_pool(node) or (isinstance(node, Sum) and node.keeps_dice):
        return True
    return has_fresh_dice(node)


def gives_a_collection(root: Node, collections: Set[Variable] = frozenset()) -> bool:
    """Whether the result may be a list or a record. `collections` are variables that hold one."""
    sources: dict[Variable, list[Node]] = {}
    waiting, seen = [root], {root}
    for node in waiting:
        onward: list[Node] = list(operands(node, ops.SETTLE, ops.TOTAL_EARLY, ops.UNPACK)[:1])
        match node:
            case Apply(operation=ops.LIST | ops.RECORD | ops.PUT | ops.JOIN_LISTS):
                return True
            case Each() if node.ordered:
                return True
            case Read() if node.variable in collections:
                return True
            case Read():
                onward = sources.get(node.variable, [])
            case Sum():
                onward = list(node.parts)
            case Branch():
                onward = list(node.parts[1:])
            case Block():
                sources |= {p.variables[0]: [value] for p, value in node.lets if not p.unpacks}
                onward = [node.parts[-1]]
            case Loop():
                if not node.pattern.unpacks:
                    sources[node.pattern.variables[0]] = [node.parts[0], node.parts[3]]
                else:
                    start = (operands(node.parts[0], ops.UNPACK) or node.parts)[0]
                    items = zip(node.pattern.variables, operands(start, ops.LIST), strict=False)
                    sources |= {variable: [item] for variable, item in items}
                onward = [node.parts[-1]]
            case Call():
                pairs = zip(node.procedure.parameters, node.parts, strict=True)
                sources |= {parameter: [argument] for parameter, argument in pairs}
                onward = [node.procedure.body]
        waiting += [later for later in onward if later not in seen]
        seen.update(onward)
    return False


def named(part: Node, lets: Lets, name: str = "") -> Node:
    """Adds a `let` for the part, and returns the node that reads it."""
    variable = Variable(name, settled=not may_be_pool(part))
    lets.append((Pattern((variable,)), part))
    return Read(part.span, variable)


def with_operands_named(node: Node, lets: Lets, is_wanted: Callable[[Node], bool]) -> Node:
    """Names each wanted operand that is sure to be evaluated, and looks inside the others."""
    if isinstance(node, Block):
        return node
    before, split = len(lets), _in_two(node)
    parts = list(split.parts)
    for index, part in enumerate(parts[: 1 if isinstance(node, (Branch, Each, Loop)) else None]):
        if not isinstance(part, (Read, Constant, Defer)):
            if is_wanted(totalled := _totalled(split, part)):
                parts[index] = named(totalled, lets)
            else:
                parts[index] = with_operands_named(part, lets, is_wanted)
    return split.having(parts) if len(lets) > before else node


def _in_two(node: Node) -> Node:
    """Writes a long sum as its last term and the sum before that, which can then be named."""
    if isinstance(node, Sum) and not node.keeps_dice and 2 < len(node.parts) <= _MOST_TERMS:
        first = Sum(node.span, node.signs[:-1], node.parts[:-1])
        return Sum(node.span, ("+", node.signs[-1]), [first, node.parts[-1]])
    return node


def _totalled(parent: Node, part: Node) -> Node:
    if isinstance(parent, Sum) and not parent.keeps_dice and has_fresh_dice(part):
        return Apply(part.span, ops.TOTAL_EARLY, part)
    return part


def with_choices_named(node: Node, lets: Lets) -> Node:
    """Names the last operand that makes a choice, and all that the player sees before it.

    Each is named by its source text, which a strategy shows as the heading of a column.
    """

    def seen(part: Node) -> Node:
        return named(part, lets, " ".join(part.span.text.split()))

    last = max([index for index, part in enumerate(node.parts) if facts(part).chooses])
    parts = list(node.parts)
    for index, part in enumerate(parts[:last]):
        if not isinstance(part, (Read, Constant, Defer)) and (reads(part) or is_random(part)):
            parts[index] = seen(_totalled(node, part))
    part = _totalled(node, parts[last])
    if only_operands_choose(part) and not operands(part, ops.SETTLE, ops.TOTAL_EARLY):
        parts[last] = with_choices_named(part, lets)
    elif has_fresh_dice(part):
        parts[last] = Apply(part.span, UNLANDED, seen(Apply(part.span, UNLANDED, part)))
    else:
        parts[last] = seen(part)
    return node.having(parts)


def with_rolls_named(choice: Apply, lets: Lets) -> Node:
    """Names the rolled operands of a choice, because the player sees them before choosing."""
    return choice.having(
        [
            named(part, lets, "dice" if may_be_pool(part) else "options")
            if is_random(part)
            else part
            for part in choice.parts
        ]
    )


def only_operands_choose(node: Node) -> bool:
    """For a node with a choice in it: whether it is an operation that makes no choice itself."""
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
