"""A data-flow analysis that finds where the value of each variable, and the dice in it, come from.

In `let a = 3d6; let b = a keep highest; b`, the dice of the result come from the `3d6`, by way of
`a` and `b`. The front end uses this to refuse ambiguous text, and the optimisations use it to see
which dice anything can still look at.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from oddsmith.core.analysis import is_random, may_be_pool, reads
from oddsmith.core.cards import ADD_OR_SHUFFLE, PLUS
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    Each,
    Effect,
    Loop,
    Node,
    Read,
    Recipes,
    Sum,
    Variable,
    walk,
)
from oddsmith.core.recipes import APPLIED, RECIPE_AT, STAT_BLOCK
from oddsmith.core.substitution import operands
from oddsmith.limits import tick

_CALLS_REMEMBERED = 4
"""How many nested calls are told apart. More gives a more precise answer, but takes longer."""


class Flow:
    """The flow of values through the IR below some roots, including the procedures that
    it calls.
    """

    def __init__(self, *roots: Node) -> None:
        """Records the inputs of every variable."""
        self.nodes = list(walk(*roots))
        self._inputs: dict[Variable, list[Node]] = defaultdict(list)
        """For each variable, the nodes that its value is computed from."""
        self._fields: dict[object, list[Node]] = defaultdict(list)
        """For each name of a field, the recipes that records hold under it."""
        for node in self.nodes:
            match node:
                case Apply(parts=(Constant(value=tuple(names)), *values)) if (
                    node.operation is STAT_BLOCK
                ):
                    for name, value in zip(names, values, strict=True):
                        self._fields[name] += [value] if isinstance(value, Defer) else []
                case Block():
                    for pattern, value in node.lets:
                        self._note(pattern.variables, [value])
                case Call():
                    for parameter, argument in zip(
                        node.procedure.parameters, node.parts, strict=True
                    ):
                        self._note([parameter], [argument])
                case Each():
                    self._note(node.pattern.variables, node.parts[:1])
                case Loop():
                    self._note(node.pattern.variables, [node.parts[0], node.parts[3]])
                    self._note([node.steps], node.parts[:4])

    def _note(self, variables: Iterable[Variable], inputs: Iterable[Node]) -> None:
        for variable in variables:
            self._inputs[variable] += inputs

    def sources(self, node: Node) -> list[Node]:
        """Returns the nodes whose dice can directly become this node's value."""
        match node:
            case Read() if not node.variable.settled:
                return self._inputs[node.variable]
            case Call() | Defer():
                return [node.procedure.body]
            case Branch():
                return list(node.parts[1:])
            case Block() | Loop():
                return [node.parts[-1]]
            case Sum() if node.keeps_dice and "-" not in node.signs:
                return list(node.parts)
            case Apply(parts=(Constant(value=tuple(signs)), *terms)) if (
                node.operation is ADD_OR_SHUFFLE and "-" not in signs
            ):
                return terms
            case Apply() if node.operation is PLUS:
                return list(node.parts)
            case Apply(parts=(_, Constant(value=name))) if node.operation is RECIPE_AT:
                return self._fields[name]
            case Apply(operation=operation) if (
                operation.passes_dice_on
                or operation is APPLIED
                or operation.recipes is Recipes.RELAYED
            ):
                return [node.parts[0]]
        return []

    def origins(self, pools: Iterable[Node]) -> set[Node]:
        """Returns the nodes, and all their direct and indirect sources.

        Dice that enter a procedure at one call are known to leave it at the same call.
        """
        waiting: list[tuple[Node, tuple[Call, ...]]] = [(pool, ()) for pool in pools]
        seen = set(waiting)
        while waiting:
            tick()
            node, calls = waiting.pop()
            inner = (*calls, node)[-_CALLS_REMEMBERED:] if isinstance(node, Call) else calls
            found = [(source, inner) for source in self.sources(node)]
            for depth, call in enumerate(calls if isinstance(node, Read) else ()):
                if isinstance(node, Read) and node.variable in call.procedure.parameters:
                    argument = call.parts[call.procedure.parameters.index(node.variable)]
                    found = [(argument, calls[:depth])]
            waiting += [pair for pair in found if pair not in seen]
            seen.update(found)
        return {node for node, _ in seen}

    def rolls_behind(self, node: Node) -> set[Variable]:
        """Returns the variables that hold an earlier roll on which this node depends."""
        seen, waiting = set(reads(node)), list(reads(node))
        while waiting:
            tick()
            for source in self._inputs[waiting.pop()]:
                further = reads(source) - seen
                seen |= further
                waiting += further
        return {variable for variable in seen if any(map(is_random, self._inputs[variable]))}


def needs_origins(root: Node) -> bool:
    """Whether dice can be rolled again within the node, or can be part of its result.

    If not, a hand need not remember which die shows which face, so more hands are equal.
    """
    for node in walk(root):
        if operands(node, APPLIED)[2:]:
            return True
        if isinstance(node, Apply) and node.operation.passes_dice_on:
            if node.operation.effect >= Effect.ROLLS:
                return True
    ends = Flow(root).origins([root])
    return any(may_be_pool(node) for node in ends if isinstance(node, (Apply, Read, Sum)))
