"""Finds what each step of a loop adds to its result, if that is the same for all steps.

A loop that ends with `yield 10 - 2 * steps` need not count its steps. It can pay a reward of -2
for each of them, and end with 10. The slope of the result is then -2.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from fractions import Fraction

from oddsmith.core import operations as ops
from oddsmith.core.analysis import reads
from oddsmith.core.builtins import MEAN
from oddsmith.core.ir import Apply, Block, Branch, Call, Defer, Node, Read, Sum, Variable
from oddsmith.limits import tick
from oddsmith.maths.tail import Number, sized

Constants = Callable[[Node], Number | None]
"""Gives the value of a node, if that is a number which is known before play."""
_Rises = Mapping[Variable, Number]
"""By how much each variable rises with one step."""


def multiple(node: Node, constant: Constants) -> tuple[Node, Number] | None:
    """Returns the part and the factor, if the node is a constant times that part."""
    match node:
        case Apply(operation=ops.NEGATE, parts=(part,)):
            return part, -1
        case Apply(parts=(left, right)) if node.operation is ops.ARITHMETIC["*"]:
            for part, other in ((left, right), (right, left)):
                if (factor := constant(other)) is not None:
                    return part, factor
        case Apply(parts=(left, right)) if node.operation is ops.ARITHMETIC["/"]:
            if divisor := constant(right):
                return left, 1 / Fraction(divisor)
    return None


class Slopes:
    """Computes the slopes of expressions, and caches them."""

    def __init__(self, constant: Constants) -> None:
        self._constant = constant
        self._known: dict[Hashable, Number | None] = {}
        """Without this cache, a chain of `def`s that each call the next twice would never end."""

    def of(self, node: Node, rises: _Rises) -> Number | None:
        """Returns by how much the node rises with one step, or None if that varies."""
        tick()
        if not (own := {variable: rises[variable] for variable in reads(node) & rises.keys()}):
            return 0
        if (key := (node, frozenset(own.items()))) not in self._known:
            self._known[key] = self._slope_of(node, own)
        return self._known[key]

    def _slope_of(self, node: Node, rises: _Rises) -> Number | None:
        """Returns the slope of a node that reads a rising variable, or None if it varies."""
        if found := multiple(node, self._constant):
            return None if (own := self.of(found[0], rises)) is None else sized(own * found[1])
        match node:
            case Read():
                return rises[node.variable]
            case Apply(operation=ops.SETTLE | ops.TOTAL_EARLY, parts=(part,)):
                return self.of(part, rises)
            case Apply(parts=(Defer() as recipe,)) if node.operation is MEAN:
                return self.of(recipe.procedure.body, rises)
            case Sum():
                total: Number = 0
                for sign, term in zip(node.signs, node.parts, strict=True):
                    if (own := self.of(term, rises)) is None:
                        return None
                    total += own if sign == "+" else -own
                return sized(total)
            case Branch() if reads(node.parts[0]).isdisjoint(rises):
                ways = {self.of(way, rises) for way in node.parts[1:]}
                return ways.pop() if len(ways) == 1 else None
            case Block():
                lets = [(pattern.variables[0], value) for pattern, value in node.lets]
                return self._within(lets, node.parts[-1], rises)
            case Call() if not node.procedure.recursive:
                lets = list(zip(node.procedure.parameters, node.parts, strict=True))
                return self._within(lets, node.procedure.body, rises)
        return None

    def _within(
        self, lets: list[tuple[Variable, Node]], body: Node, rises: _Rises
    ) -> Number | None:
        inner = dict(rises)
        for variable, value in lets:
            if not reads(value).isdisjoint(inner):
                if (own := self.of(value, inner)) is None:
                    return None
                inner[variable] = own
        return self.of(body, inner)
