"""Removes the needless jumps that opening expressions leaves behind.

    before                          after
    L1:                             L1:
      jump L3(true)                   jump L5
    L2:                             L2:
      let %2 = b <= 0                 let %2 = b <= 0
      jump L3(%2)                     branch %2: L4, L5
    L3(%3):
      branch %3: L4, L5

A block that only branches on its parameter is replaced in each of its predecessors. Then a block
with one predecessor is joined to that predecessor. A block that only jumps may remain, since it
costs nothing in the generated code.
"""

from __future__ import annotations

from collections import Counter

from oddsmith.graph.blocks import (
    BasicBlock,
    Branch,
    Expression,
    Function,
    Jump,
    Known,
    Step,
)
from oddsmith.graph.dataflow import predecessors


def clean_up(function: Function) -> None:
    _join_blocks(function.blocks())
    _thread_jumps(function.blocks())
    _join_blocks(function.blocks())


def _thread_jumps(blocks: list[BasicBlock]) -> None:
    """Replaces each jump to a block that only branches on its parameter with that branch.

    If the argument is a constant, the jump goes straight to the successor that it picks.
    """
    sources = predecessors(blocks)
    uses = Counter([r for block in blocks for instruction in block.body for r in instruction.reads])
    for block in reversed(blocks):
        branch = block.terminator
        if block.instructions or not isinstance(branch, Branch):
            continue
        if block.parameters != (branch.expression.source,) or uses[block.parameters[0]] > 1:
            continue
        for source in sources[block]:
            if isinstance(source.terminator, Jump):
                (index,) = source.terminator.arguments
                if isinstance(index, Known) and isinstance(index.value, int):
                    source.terminator = Jump.to(branch.span, branch.successors[index.value])
                else:
                    test = Expression.reading(branch.span, index)
                    source.terminator = Branch(branch.span, test, successors=branch.successors)


def _join_blocks(blocks: list[BasicBlock]) -> None:
    sources, joined = predecessors(blocks), set[BasicBlock]()
    for block in blocks:
        while block not in joined and isinstance(block.terminator, Jump):
            (following,) = block.terminator.successors
            is_a_head = isinstance(following.terminator, Step)
            if is_a_head or following.parameters or len(sources[following]) > 1:
                break
            block.instructions += following.instructions
            block.terminator = following.terminator
            joined.add(following)
