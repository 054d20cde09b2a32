"""Follows one path through a game's blocks, with real values in place of their ids.

A graph is fast because its code only looks up ids in tables. Afterwards it no longer knows which
expressions were evaluated on the way from one node to the next. `Tracer` interprets the same
blocks without the tables, so that its caller sees each of those expressions.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, cast

from oddsmith.core.ir import Frame, Node, Operand, Operands, Recipe
from oddsmith.core.tail_calls import all_but_the_plan
from oddsmith.graph.blocks import (
    BasicBlock,
    Call,
    Expression,
    Jump,
    Let,
    Register,
    Return,
    Unpack,
)
from oddsmith.graph.codegen import Code, Site
from oddsmith.graph.evaluator import assembled, frame_for
from oddsmith.graph.program import Program

_Values = dict[Register, Operand]


class BoundExpression(NamedTuple):
    """An expression, with the values of the variables that it reads."""

    node: Node
    frame: Frame


class Waypoint(NamedTuple):
    """A site that the path has reached, with the values there and the call that it returns to."""

    site: Site
    values: _Values
    caller: Waypoint | None

    def leaf(self, expression: Expression | None = None) -> BoundExpression:
        """Returns the site's own expression, or another one, with the values that it has here."""
        return _leaf(expression or self.site.instruction.expression, self.values)


def _leaf(expression: Expression, values: _Values) -> BoundExpression:
    return BoundExpression(expression.node, frame_for(expression, values.__getitem__, {}))


class Tracer:
    """Steps through a program's blocks. `evaluate` is called for each expression without dice."""

    def __init__(self, program: Program, evaluate: Callable[[BoundExpression], Operand]) -> None:
        self._program, self._evaluate = program, evaluate

    def start(self) -> Waypoint:
        return self._entered(self._program.main, (), None)

    def after(self, point: Waypoint, outcome: Operand) -> Waypoint:
        """Returns the next point, if the roll or the choice at this one has the given outcome."""
        (site, values, caller), instruction = point, point.site.instruction
        if isinstance(instruction, Call):
            recipe = cast("Recipe", self._evaluate(point.leaf()))
            code = self._program.callee(recipe.procedure, instruction.convention)
            return self._entered(
                code, all_but_the_plan(recipe), point if instruction.successors else caller
            )
        if isinstance(instruction, Return):
            assert caller
            outcome, (site, values, caller) = self._evaluate(point.leaf()), caller
        segment = site.segment
        received = dict.fromkeys(segment.received, outcome)
        return self._run(site.code, segment.block, segment.index, values | received, caller)

    def _entered(self, code: Code, arguments: Operands, caller: Waypoint | None) -> Waypoint:
        entry = code.function.entry
        return self._run(
            code, entry, 0, dict(zip(entry.parameters, arguments, strict=True)), caller
        )

    def _run(
        self, code: Code, block: BasicBlock, first: int, values: _Values, caller: Waypoint | None
    ) -> Waypoint:
        """Interprets the blocks from instruction `first` on, and returns the next site reached."""
        while True:
            for instruction in block.body[first:]:
                if site := code.sites.get(instruction):
                    return Waypoint(site, values, caller)
                if isinstance(instruction, (Let, Unpack)):
                    value = self._evaluate(_leaf(instruction.expression, values))
                    items = cast("Operands", value if isinstance(instruction, Unpack) else (value,))
                    values.update(zip(instruction.targets, items, strict=True))
            last, first = block.terminator, 0
            if isinstance(last, Jump):
                # A parameter that nothing reads may be given a register that has no value here.
                block, arguments = last.successors[0], last.arguments
                given = [assembled(argument, values.get, {}) for argument in arguments]
                values.update(zip(block.parameters, given, strict=True))
            else:
                block = last.successors[cast("int", self._evaluate(_leaf(last.expression, values)))]
