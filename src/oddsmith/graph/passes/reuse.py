"""Computes each value once. This is known as common subexpression elimination.

    before                          after
    let %2 = position(i.1, 4)       let %2 = position(i.1, 4)
    branch %2: ...                  branch %2: ...
    ...                             ...
    let %7 = position(i.1, 4)       branch %2: ...
    branch %7: ...

Besides saving a lookup, this lets `demand.py` see that both branches go the same way. That is how
it learns that `if hp[i] > 0 then put(hp, i, hp[i] - 1)` never changes a dead fighter's hit points.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping

from oddsmith.core.ir import Apply, Constant, Node, Read, Sum, Variable
from oddsmith.graph.blocks import BasicBlock, Function, Held, Input, Jump, Known, Let, Register
from oddsmith.graph.dataflow import Dominators
from oddsmith.graph.evaluator import can_run_early
from oddsmith.limits import tick


def reuse_values(function: Function) -> None:
    """Removes each `let` that repeats one which is certain to have run before it, in place."""
    blocks = function.blocks()
    dominators, same = Dominators(blocks), dict[Register, Register]()
    computed = defaultdict[Hashable, dict[BasicBlock, Register]](dict)
    values: Mapping[Register, Held] = same
    for block in blocks:
        instructions, block.instructions = block.instructions, []
        for instruction in instructions:
            tick()
            instruction = instruction.having(values)
            if isinstance(instruction, Let) and can_run_early(instruction.expression):
                node, inputs = instruction.expression
                homes = computed[_structure(node, dict(inputs))]
                if homes and (home := next((b for b in dominators.of(block) if b in homes), None)):
                    same[instruction.targets[0]] = homes[home]
                    continue
                homes[block] = instruction.targets[0]
            block.instructions.append(instruction)
        block.terminator = last = block.terminator.having(values)
        if isinstance(last, Jump):
            last.arguments = tuple(
                [a if isinstance(a, Known) else same.get(a, a) for a in last.arguments]
            )


def _structure(node: Node, scope: Mapping[Variable, Input]) -> Hashable:
    """Returns a key that is equal for the same operations on the same inputs."""
    match node:
        case Constant():
            return Known(node.value)
        case Read():
            return scope[node.variable]
        case Apply():
            return node.operation, *[_structure(part, scope) for part in node.parts]
        case Sum():
            return node.signs, node.keeps_dice, *[_structure(part, scope) for part in node.parts]
    return node, *scope.items()
