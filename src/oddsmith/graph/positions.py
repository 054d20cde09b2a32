"""Marks the names that a strategy shows at each choice, so that no pass removes their values.

A position has every name that play can still read, and those that the options were made from. In
`{ let roll = 2d6; let sums = f(roll); choose(sums) + bonus }` that is `bonus`, `sums` and `roll`.
The names are found in the blocks as they come from lowering, where each still has a register.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Set

from oddsmith.core import operations as ops
from oddsmith.core.ir import Read
from oddsmith.core.substitution import operands
from oddsmith.graph.blocks import (
    TOGETHER,
    Call,
    Choose,
    Expression,
    Function,
    Input,
    Instruction,
    Let,
    Register,
    Shown,
    oldest_first,
)
from oddsmith.graph.dataflow import Liveness

_Definitions = Mapping[Register, Expression]


def mark_positions(function: Function) -> None:
    """Sets `shown` on each choice, and on each call, since the callee may make choices."""
    blocks = function.blocks()
    lets = [i for block in blocks for i in block.instructions if isinstance(i, Let)]
    definitions = {let.targets[0]: let.expression for let in lets}
    points = [
        (block, index, instruction)
        for block in blocks
        for index, instruction in enumerate(block.body)
        if isinstance(instruction, (Choose, Call))
    ]
    # A name that one choice shows stays live until then, so an earlier choice must show it too.
    # The first round marks those names, and the second sees them as live.
    for _ in range(2):
        liveness = Liveness(blocks)
        later = [liveness.after(block, index) for block, index, _ in points]
        for (_, _, instruction), live in zip(points, later, strict=True):
            instruction.shown = _shown(instruction, live - {*instruction.targets}, definitions)


def _shown(instruction: Instruction, later: Set[Register], definitions: _Definitions) -> Shown:
    """Returns the names to show at a choice or a call. `later` has the registers live after it."""
    options = instruction.expression.registers if isinstance(instruction, Choose) else []
    direct = _made_from(options, definitions, lambda register: not register.name)
    seen = _made_from(direct, definitions, lambda register: register not in later)
    registers = oldest_first([register for register in {*seen, *later} if register.name])
    lists = {
        r for option in options if option in definitions for r in _lists_in(definitions[option])
    }
    listing = {r for r in lists - later if r in definitions and definitions[r].registers}

    values: list[Input] = list(registers)
    if instruction.shown and instruction.shown.names[:1] == ("",):  # the tray of a reroll
        values.insert(0, instruction.shown.expression.inputs[0][1])
    return Shown(
        Expression.applying(instruction.span, TOGETHER, *values),
        ("",) * (len(values) - len(registers)) + tuple([register.name for register in registers]),
        listing=frozenset(map(values.index, listing.intersection(registers))),
        sources=frozenset(map(values.index, (seen - direct - later).intersection(registers))),
    )


def _made_from(
    registers: Iterable[Register],
    definitions: _Definitions,
    is_followed: Callable[[Register], bool],
) -> set[Register]:
    """Returns the registers, together with the inputs of those that are followed, and so on."""
    found = list(registers)
    for register in found:
        if register in definitions and is_followed(register):
            found += [source for source in definitions[register].registers if source not in found]
    return set(found)


def _lists_in(options: Expression) -> list[Register]:
    """Returns the registers that are offered as they are, as `sums` is in `choose(sums)`."""
    node, scope = options.node, dict(options.inputs)
    lists = operands(node, ops.ITEMS) or [
        p for part in node.parts for p in operands(part, ops.ITEMS)
    ]
    held = [scope[part.variable] for part in lists if isinstance(part, Read)]
    return [register for register in held if isinstance(register, Register)]
