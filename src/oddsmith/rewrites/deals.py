"""Rules that bring the draws of one deal into one block, where their hands can stay lazy.

    before    let a = draw(5, pack); max(a) > max(draw(5, without(pack, a)))
    after     let a = draw(5, pack); let b = draw(5, without(pack, a)); max(a) > max(b)

`pools/deals.py` follows several hands together if one block names them all. Otherwise it has to
list every first hand, and deal the second from each deck that could be left.
"""

from __future__ import annotations

from oddsmith.core import cards
from oddsmith.core import operations as ops
from oddsmith.core.analysis import is_random, reads
from oddsmith.core.ir import (
    Block,
    Branch,
    Each,
    Loop,
    Node,
    Pattern,
    Read,
    Variable,
)
from oddsmith.core.substitution import block_of, lets_of, operands
from oddsmith.limits import tick
from oddsmith.rewrites.inlining import can_be_inlined, inlined

_MOST_DRAWS = 16
"""A block with more draws is left alone, since so many hands cannot be followed together."""


def gather_the_draws(node: Node) -> Node | None:
    """Moves the draws in a block's inner blocks, calls and operands into `let`s of its own."""
    # Even one draw is worth moving if its hand goes into a list, for `hand_lists.py` to remove.
    lists = [value for pattern, value in lets_of(node) if pattern.unpacks or _ends_in_a_list(value)]
    draws = _certain_draws(node, {})
    if draws > _MOST_DRAWS or (draws < 2 and not any(_certain_draws(v, {}) for v in lists)):
        return None
    gatherer = _Gatherer()
    result = gatherer.within(node, is_outermost=True)
    return block_of(node, gatherer.lets, result) if gatherer.has_changed else None


def _ends_in_a_list(node: Node) -> bool:
    return isinstance(node, Block) and bool(operands(node.parts[-1], ops.LIST))


def _certain_parts(node: Node) -> int:
    """Returns how many of the node's first parts are sure to be evaluated, and just once."""
    return 1 if isinstance(node, (Branch, Each, Loop)) else len(node.parts)


def _certain_draws(node: Node, known: dict[Node, int]) -> int:
    if node not in known and is_random(node):
        tick()
        parts = list(node.parts[: _certain_parts(node)])
        parts += [node.procedure.body] if can_be_inlined(node) else []
        inner = sum([_certain_draws(part, known) for part in parts])
        known[node] = inner + bool(operands(node, cards.DRAW))
    return known.get(node, 0)


class _Gatherer:
    """Collects the `let`s of the new block."""

    def __init__(self) -> None:
        self.lets: list[tuple[Pattern, Node]] = []
        self.has_changed = False
        self._draws: dict[Node, int] = {}
        self._dealt: set[Variable] = set()
        """The variables of the new block that depend on a draw."""

    def within(self, node: Node, *, is_named: bool = False, is_outermost: bool = False) -> Node:
        """Adds the `let`s that are in the node, and returns what remains of it."""
        if not _certain_draws(node, self._draws):
            return node
        if isinstance(node, Block):
            self.has_changed |= not is_outermost
            for pattern, value in node.lets:
                self._add(pattern, self.within(value, is_named=True))
            return self.within(node.parts[-1], is_named=is_named)
        if can_be_inlined(node) and _certain_draws(node.procedure.body, self._draws):
            self.has_changed = True
            return self.within(inlined(node), is_named=is_named)
        count, names_its_part = _certain_parts(node), is_named and operands(node, ops.TOTAL_EARLY)
        parts = [self.within(part, is_named=bool(names_its_part)) for part in node.parts[:count]]
        node = node.having([*parts, *node.parts[count:]])
        if is_named or not operands(node, cards.DRAW) or reads(node).isdisjoint(self._dealt):
            return node
        self.has_changed = True
        self._add(Pattern((hand := Variable(""),)), node)
        return Read(node.span, hand)

    def _add(self, pattern: Pattern, value: Node) -> None:
        self.lets.append((pattern, value))
        if _certain_draws(value, self._draws) or not reads(value).isdisjoint(self._dealt):
            self._dealt.update(pattern.variables)
