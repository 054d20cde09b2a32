"""Writes basic blocks as text, for `--blocks` and for the tests of the passes.

A register is written as its name and a number, such as `hp.2`, or as `%7` if it has no name. An
expression that is more than operations on registers is written as its source text in backquotes,
followed by the inputs that it reads.
"""

from __future__ import annotations

import re
from fractions import Fraction

from oddsmith.core import ir
from oddsmith.core import operations as ops
from oddsmith.core.analysis import reads
from oddsmith.core.definite import shown
from oddsmith.graph.blocks import (
    BasicBlock,
    Branch,
    Call,
    End,
    Expression,
    Function,
    Input,
    Instruction,
    Jump,
    Known,
    Register,
    Reward,
    Split,
    Step,
)
from oddsmith.model.bags import Bag
from oddsmith.model.hand import Hand
from oddsmith.model.questions import Plain
from oddsmith.model.records import Record

_INFIX = {*ops.ARITHMETIC.values(), *ops.COMPARISONS.values()}
_UNWRITTEN = ops.SETTLE, ops.TOTAL_EARLY, ops.AS_POOL, ops.TRUTH
"""Conversions that the source text does not show either."""
_LONGEST_SOURCE = 60


def printed(function: Function) -> str:
    return "\n".join(_Printer(function).lines())


class _Printer:
    """Prints one function, and numbers its blocks and registers in the order of the text."""

    def __init__(self, function: Function) -> None:
        self._function, self._blocks = function, function.blocks()
        self._labels = {block: f"L{index}" for index, block in enumerate(self._blocks)}
        self._numbers: dict[Register, int] = {}

    def lines(self) -> list[str]:
        lines = []
        for block in self._blocks:
            parameters = ", ".join(map(self._input, block.parameters))
            if block is self._function.entry:
                lines.append(f"function({parameters}):")
            else:
                lines.append(self._labels[block] + (f"({parameters}):" if parameters else ":"))
            lines += [f"  {self._instruction(instruction)}" for instruction in block.body]
        return lines

    def _instruction(self, instruction: Instruction) -> str:
        """Returns the line for one instruction, without its indent."""
        words = [type(instruction).__name__.lower()]
        if instruction.targets:
            words += [", ".join(map(self._input, instruction.targets)), "="]
        if isinstance(instruction, Jump):
            arguments = ", ".join(map(self._input, instruction.arguments))
            words += [self._label(*instruction.successors) + (arguments and f"({arguments})")]
        elif isinstance(instruction, Step):
            words += ["and count"] * instruction.is_counted
            words += [", or at the limit ".join(map(self._label, instruction.successors))]
        else:
            words += [self._expression(instruction.expression)]
        if isinstance(instruction, Branch):
            words[-1] += ": " + ", ".join(map(self._label, instruction.successors))
        elif isinstance(instruction, Call) and instruction.successors:
            words += ["then", self._label(*instruction.successors)]
        elif isinstance(instruction, (Reward, End)) and instruction.scale != 1:
            words += ["times", str(instruction.scale)]
        if instruction.shown and not isinstance(instruction, Step):
            words += ["showing", ", ".join(filter(None, instruction.shown.names)) or "nothing"]
        if not self._function.classes.keys().isdisjoint(instruction.targets):
            words += [" # alike values merge"]
        return " ".join(words)

    def _label(self, block: BasicBlock) -> str:
        return self._labels[block]

    def _input(self, value: Input) -> str:
        if isinstance(value, Register):
            number = self._numbers.setdefault(value, len(self._numbers) + 1)
            is_a_name = re.fullmatch(r"\w+(\.\w+|\[\d+\])*", value.name)
            return f"{value.name}.{number}" if is_a_name else f"%{number}"
        if isinstance(value, Split):
            items = list(map(self._input, value.items))
            if value.names is not None:
                items = [f"{name}: {item}" for name, item in zip(value.names, items, strict=True)]
            return f"[{', '.join(items)}]"
        return _constant(value.value) if isinstance(value, Known) else value.name

    def _expression(self, expression: Expression) -> str:
        return self._node(expression.node, dict(expression.inputs), is_operand=False)

    def _node(self, node: ir.Node, scope: dict[ir.Variable, Input], is_operand: bool = True) -> str:
        """Returns the text of an IR node.

        An operator gets parentheses if it is itself an operand.
        """
        if isinstance(node, ir.Read):
            return self._input(scope[node.variable])
        if isinstance(node, ir.Constant):
            return _constant(node.value)
        if isinstance(node, ir.Apply) and node.operation in _UNWRITTEN:
            if not is_operand and isinstance(node.parts[0], ir.Read):
                return f"{node.operation.name}({self._node(node.parts[0], scope)})"
            return self._node(node.parts[0], scope, is_operand)
        is_operator = isinstance(node, ir.Apply) and node.operation in _INFIX
        if isinstance(node, ir.Sum) or is_operator:
            first, *rest = [self._node(part, scope) for part in node.parts]
            signs = node.signs[1:] if isinstance(node, ir.Sum) else [_name_of(node)]
            text = first + "".join([f" {s} {term}" for s, term in zip(signs, rest, strict=True)])
            return f"({text})" if is_operand else text
        if isinstance(node, ir.Apply) and reads(node) and node.operation.effect is ir.Effect.NONE:
            parts = [self._node(part, scope, isinstance(part, ir.Apply)) for part in node.parts]
            return f"{_name_of(node)}({', '.join(parts)})"
        return self._source(node, scope)

    def _source(self, node: ir.Node, scope: dict[ir.Variable, Input]) -> str:
        text = " ".join(node.span.text.split())
        text = text if len(text) <= _LONGEST_SOURCE else text[: _LONGEST_SOURCE - 3] + "..."
        inputs = [self._input(scope[variable]) for variable in ir.in_sequence(reads(node))]
        if not inputs and text.isalnum():
            return text
        return f"`{text}`" + (f"({', '.join(inputs)})" if inputs else "")


def _name_of(node: ir.Node) -> str:
    return node.operation.name.replace(" ", "_") if isinstance(node, ir.Apply) else ""


def _constant(value: ir.Operand) -> str:
    if isinstance(value, (int, Fraction, str, Record, Hand, Bag)) or type(value) is tuple:
        return shown(value)
    return value.name if isinstance(value, Plain) else f"<{type(value).__name__.lower()}>"
