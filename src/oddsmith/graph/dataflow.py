"""The standard analyses of basic blocks, which the passes and the code generator share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set

from oddsmith.graph.blocks import BasicBlock, Instruction, Jump, Register
from oddsmith.limits import tick

Registers = frozenset[Register]


def predecessors(blocks: Sequence[BasicBlock]) -> dict[BasicBlock, list[BasicBlock]]:
    found = defaultdict[BasicBlock, list[BasicBlock]](list)
    for block in blocks:
        for successor in block.terminator.successors:
            found[successor].append(block)
    return found


class Liveness:
    """Finds the live registers at each point: those whose values may still be read.

    The blocks must be in reverse postorder. `beyond` is live wherever play leaves them.
    """

    def __init__(self, blocks: Sequence[BasicBlock], beyond: Set[Register] = frozenset()) -> None:
        self._beyond = frozenset(beyond)
        self._at_top: dict[BasicBlock, Registers] = dict.fromkeys(blocks, frozenset())
        self._points: dict[BasicBlock, list[Registers]] = {}
        effects = {block: _reads_and_writes(block) for block in blocks}
        has_changed = True
        while has_changed:
            has_changed = False
            for block in reversed(blocks):
                tick()
                read, written = effects[block]
                live = self._leaving(block) - written | read
                has_changed |= live != self._at_top[block]
                self._at_top[block] = live

    def at_top(self, block: BasicBlock) -> Registers:
        """Includes the block's live parameters."""
        return self._at_top.get(block, self._beyond)

    def _leaving(self, block: BasicBlock) -> Registers:
        terminator, live = block.terminator, set[Register]()
        for successor in terminator.successors:
            live |= self.at_top(successor).difference(successor.parameters)
        if isinstance(terminator, Jump):
            (successor,) = terminator.successors
            for parameter, argument in zip(successor.parameters, terminator.arguments, strict=True):
                if type(argument) is Register and parameter in self.at_top(successor):
                    live.add(argument)
        return frozenset(live)

    def after(self, block: BasicBlock, index: int) -> Registers:
        """Returns what is live after the instruction at this index of the block's body."""
        if block not in self._points:
            points = [self._leaving(block)]
            for instruction in block.body[:0:-1]:
                points.append(points[-1].difference(instruction.targets).union(_needs(instruction)))
            self._points[block] = points[::-1]
        return self._points[block][index]


def _needs(instruction: Instruction) -> list[Register]:
    """A jump needs an argument only if the parameter is live, which `_leaving` takes care of."""
    return [] if isinstance(instruction, Jump) else instruction.reads


def _reads_and_writes(block: BasicBlock) -> tuple[set[Register], set[Register]]:
    written = {target for instruction in block.instructions for target in instruction.targets}
    return {r for instruction in block.body for r in _needs(instruction)} - written, written


class Dominators:
    """Block A dominates block B if every path from the entry to B passes through A.

    The blocks must be in reverse postorder. This is the method of Cooper, Harvey and Kennedy.
    """

    def __init__(self, blocks: Sequence[BasicBlock]) -> None:
        self._index = {block: index for index, block in enumerate(blocks)}
        self._parent = {blocks[0]: blocks[0]}
        sources, has_changed = predecessors(blocks), True
        while has_changed:
            has_changed = False
            for block in blocks[1:]:
                tick()
                parent, *others = [source for source in sources[block] if source in self._parent]
                for other in others:
                    parent = self._common_ancestor(parent, other)
                has_changed |= self._parent.get(block) is not parent
                self._parent[block] = parent

    def _common_ancestor(self, a: BasicBlock, b: BasicBlock) -> BasicBlock:
        while a is not b:
            if self._index[a] > self._index[b]:
                a = self._parent[a]
            else:
                b = self._parent[b]
        return a

    def of(self, block: BasicBlock) -> Iterator[BasicBlock]:
        """Yields the block and all that dominate it, from the nearest up to the entry."""
        yield block
        while self._index[block]:
            yield (block := self._parent[block])
