"""Checks the invariants of basic blocks, on which the passes and the code generator rely."""

from __future__ import annotations

from oddsmith.core.analysis import is_random, reads
from oddsmith.core.verifier import BrokenInvariant
from oddsmith.graph.blocks import (
    BasicBlock,
    Branch,
    Call,
    End,
    Function,
    Instruction,
    Jump,
    Register,
    Reward,
    Roll,
    Step,
    Terminator,
    Unpack,
)
from oddsmith.graph.dataflow import Dominators
from oddsmith.graph.printer import printed
from oddsmith.maths.graphs import components


def verify(function: Function, stage: str) -> None:
    """Raises `BrokenInvariant`, with the printed blocks, if the stage has broken the function."""
    blocks = function.blocks()
    if problem := _in_assignments(blocks) or _in_instructions(blocks) or _in_steps(blocks):
        raise BrokenInvariant(f"after {stage}, {problem}:\n{printed(function)}")


def _in_assignments(blocks: list[BasicBlock]) -> str | None:
    dominators, homes = Dominators(blocks), dict[Register, BasicBlock]()
    for block in blocks:
        above, targets = set(dominators.of(block)), block.parameters
        for instruction in block.body:
            if not homes.keys().isdisjoint(targets):
                return "a register is assigned twice"
            homes.update(dict.fromkeys(targets, block))
            if not above.issuperset(map(homes.get, instruction.reads)):
                return "a register may be read before it is assigned"
            targets = instruction.targets
    return None


def _in_instructions(blocks: list[BasicBlock]) -> str | None:
    for block in blocks:
        if any(isinstance(instruction, Terminator) for instruction in block.instructions):
            return "a block goes on after its terminator"
        for instruction in block.body:
            if problem := _in_one_instruction(instruction):
                return problem
    return None


def _in_one_instruction(instruction: Instruction) -> str | None:
    node, inputs = instruction.expression
    if reads(node) != {variable for variable, _ in inputs}:
        return "an expression does not have one input for each variable"
    if is_random(node) and not isinstance(instruction, (Roll, Reward, End)):
        return "dice are rolled outside a roll, a reward or an end"
    if isinstance(instruction, (Branch, Unpack)) and instruction.expression.source is None:
        return "a branch or an unpacking computes its own operand"
    if isinstance(instruction, Terminator) and not isinstance(instruction, Call):
        given = len(instruction.arguments) if isinstance(instruction, Jump) else 0
        if any(len(block.parameters) != given for block in instruction.successors):
            return "a block does not get one argument for each parameter"
    return None


def _in_steps(blocks: list[BasicBlock]) -> str | None:
    steps = [block for block in blocks if isinstance(block.terminator, Step)]
    if any(block.instructions for block in steps):
        return "a step is not alone in its block"
    if sum(isinstance(b.terminator, Step) and b.terminator.is_counted for b in blocks) > 1:
        return "the steps of two loops are counted"
    index = {block: place for place, block in enumerate(blocks)}
    edges = [[] if b in steps else [index[s] for s in b.terminator.successors] for b in blocks]
    if any(len(members) > 1 or members[0] in edges[members[0]] for members in components(edges)):
        return "a cycle passes no step"
    return None
