"""Finds the mean of a sum or a product without finding its distribution.

The mean of a sum is the sum of the means of its terms. The mean of a product is the product of the
means of its factors, because the parts of a node are independent rolls. So a part can be replaced
by its own mean, which leaves the mean of the whole unchanged:

    before    sum(d6 of shot) * 100
    after     AVERAGE(d6) * AVERAGE(shot) * 100

`AVERAGE` turns odds into a single number, so nothing is left to convolve. The rewritten code is
good only for its mean. If a part turns out not to be a number, it raises `NotAveraged`, and the
caller must evaluate the original code instead.
"""

from __future__ import annotations

from copy import copy
from fractions import Fraction
from typing import cast

from oddsmith.core import operations as ops
from oddsmith.core.analysis import facts, is_random
from oddsmith.core.clauses import COPIES, DICE
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    Each,
    Node,
    Operation,
    Procedure,
    Result,
    Sum,
)
from oddsmith.core.substitution import operands, settled
from oddsmith.limits import tick
from oddsmith.maths.odds import Odds
from oddsmith.maths.tail import Amount, Number, Tail, merged, tidy, weighted_sum
from oddsmith.model.operators import multiply
from oddsmith.model.questions import TOTAL
from oddsmith.model.values import NUMBERS

_GREATEST_HEIGHT = 60
"""Calls are rewritten until their bodies are nested this deeply, so that the stack cannot overflow.
"""


class NotAveraged(Exception):
    """A part of the rewritten code is not a number, or has no mean that is known exactly."""


def average(result: Result) -> Number:
    """Returns the mean of some odds, or a number as it is."""
    if type(result) is int or type(result) is Fraction:
        return result
    odds = cast("Odds[Amount]", result if isinstance(result, Odds) else Odds({result: 1}, 1))
    if odds.mass != odds.total or not odds.kinds <= {*NUMBERS, Tail}:
        raise NotAveraged
    if Tail not in odds.kinds:
        total = weighted_sum(cast("Odds[Number]", odds).weights.items())
        return tidy(Fraction(total, odds.total))
    summary = merged(odds.weights.items())
    # A shared tail is a roll that a `let` has named, and other parts may depend on that roll.
    # A tail that is given by itself, and not in odds, is such a roll too.
    if summary.known_mean is None or summary.shared or summary.infinite or result is not odds:
        raise NotAveraged
    return tidy(summary.known_mean)


AVERAGE = Operation("average", average, gives_a_number=True)
TIMES = Operation("times", multiply, gives_a_number=True)
"""Multiplies the means of N and X for `N of X`.

It differs from `*` only in that the exact back end skips X if N is always 0, as `N of X` does.
"""


class Averaging:
    """Rewrites code for its mean, and remembers the procedures that it has rewritten."""

    def __init__(self) -> None:
        self._procedures: dict[Procedure, Procedure] = {}
        self._height = 0

    def procedure(self, procedure: Procedure) -> Procedure:
        """Like `node`, for the body of a procedure."""
        if procedure not in self._procedures:
            self._procedures[procedure] = procedure
            outer, self._height = self._height, self._height + procedure.facts.height
            try:
                body = self.node(procedure.body)
            finally:
                self._height = outer
            if body is not procedure.body:
                self._procedures[procedure] = twin = copy(procedure)
                twin.body = body
        return self._procedures[procedure]

    def node(self, node: Node) -> Node:
        """Returns quicker code with the same mean as the node, or else the node itself.

        The node's result must be about to be settled, which turns a pool of dice into its total.
        Only arithmetic and totals are replaced. So a result that is a truth or a text stays one.
        """
        tick()
        if not is_random(node) or facts(node).chooses:
            return node
        match node:
            case Sum():
                return Sum(node.span, node.signs, map(self._term, node.parts))
            case Branch():
                return _having(node, node.parts[0], *map(self.node, node.parts[1:]))
            case Block():
                return _having(node, *node.parts[:-1], self.node(node.parts[-1]))
            case Call() if not node.procedure.recursive and self._height < _GREATEST_HEIGHT:
                if (procedure := self.procedure(node.procedure)) is not node.procedure:
                    return Call(node.span, procedure, node.parts)
            case Apply():
                return self._apply(node)
        return node

    def _term(self, node: Node) -> Node:
        """Returns code that gives the mean of the node as one number."""
        return Apply(node.span, AVERAGE, settled(self.node(node)))

    def _apply(self, node: Apply) -> Node:
        operation, parts = node.operation, node.parts
        if operation in (ops.SETTLE, ops.TOTAL_EARLY):
            return _having(node, self.node(parts[0]))
        if operation in (ops.ARITHMETIC["*"], ops.NEGATE):
            return node.having(map(self._term, parts))
        if operation is ops.ARITHMETIC["/"]:
            return node.having([self._term(parts[0]), parts[1]])
        if operation in (DICE, COPIES) and not _is_the_constant(parts[0], 1):
            return self._copies(node)
        if operation is ops.ASK and _is_the_constant(parts[1], TOTAL):
            (pool,) = operands(parts[0], ops.AS_POOL) or parts[:1]
            if operands(pool, DICE, COPIES):
                return node if (total := self.node(pool)) is pool else total
            if isinstance(pool, Each) or operands(pool, ops.LIST, ops.POOL_OF):
                items = self._items(pool)
                return node.having(
                    [items if pool is parts[0] else parts[0].having([items]), parts[1]]
                )
        return node

    def _items(self, node: Node) -> Node:
        """Returns a list or a comprehension in which each item is replaced by its mean."""
        if not isinstance(node, Each):
            return node.having(map(self._term, node.parts)) if _is_a_list(node) else node
        body = self._items(node.parts[2]) if node.flattens else self._term(node.parts[2])
        return node.having([*node.parts[:2], body])

    def _copies(self, node: Apply) -> Node:
        """Returns code for the mean of `N of X` or `N dX`, which is the product of two means."""
        span, (count, each) = node.span, node.parts
        if isinstance(each, Defer):
            return Apply(span, TIMES, self._term(count), self._term(Call(span, each.procedure)))
        one = node.having([Constant(span, 1), each])
        return Apply(span, ops.ARITHMETIC["*"], self._term(count), self._term(one))


def _is_a_list(node: Node) -> bool:
    return bool(operands(node, ops.LIST, ops.POOL_OF))


def _is_the_constant(node: Node, value: object) -> bool:
    return isinstance(node, Constant) and node.value == value


def _having(node: Node, *parts: Node) -> Node:
    return node if parts == node.parts else node.having(parts)
