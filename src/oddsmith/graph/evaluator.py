"""Evaluates the expressions of instructions, while compiling and while exploring."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

from oddsmith.core.analysis import is_quick, is_random
from oddsmith.core.compiler import Compiler
from oddsmith.core.ir import Defer, Frame, Operand, Variable
from oddsmith.errors import EvaluationError, LimitError
from oddsmith.graph.blocks import Expression, Input, Known, Register, Split
from oddsmith.graph.options import WrongGuess
from oddsmith.limits import short_lists_only
from oddsmith.maths.precision import Undecided, precision
from oddsmith.model.checks import as_list
from oddsmith.model.lists import record_of
from oddsmith.model.values import Values


def assembled(value: Input, value_in: Callable[[Register], Operand], outer: Frame) -> Operand:
    """Returns the value of an input. A split list or record is put together again."""
    if type(value) is Register:
        return value_in(value)
    if type(value) is Known:
        return value.value
    if type(value) is Split:
        items = cast("Values", [assembled(item, value_in, outer) for item in value.items])
        return as_list(items) if value.names is None else record_of(value.names, items)
    return outer[value]


def frame_for(
    expression: Expression, value_in: Callable[[Register], Operand], outer: Frame
) -> Frame:
    return {variable: assembled(value, value_in, outer) for variable, value in expression.inputs}


def is_closed(expression: Expression) -> bool:
    """Whether every input of the expression is known."""
    return not expression.registers and not any(type(v) is Variable for _, v in expression.inputs)


def can_run_early(expression: Expression) -> bool:
    """Whether it is harmless to evaluate the expression before play is known to reach it."""
    node = expression.node
    return not is_random(node) and (isinstance(node, Defer) or is_quick(node))


class Evaluator:
    """Evaluates expressions at compile time. An error is left for when play reaches it."""

    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self._constants: dict[Expression, Known | None] = {}

    def constant(self, expression: Expression) -> Known | None:
        """Returns the expression's value, or None if that cannot be had now."""
        if not is_closed(expression) or not can_run_early(expression):
            return None
        if expression not in self._constants:
            self._constants[expression] = self.attempt(expression, None)
        return self._constants[expression]

    def attempt(self, expression: Expression, value: Operand) -> Known | None:
        """Evaluates the expression with `value` in its only register. Returns None if it fails."""
        # Play may never reach the expression. So it may not build anything long, and a comparison
        # that a tail leaves undecided must not make the whole mechanic run again.
        current = precision()
        shortfall = current.shortfall
        try:
            with short_lists_only():
                frame = frame_for(expression, lambda _: value, {})
                return Known(self._compiler.compile_definite(expression.node)(frame))
        except (EvaluationError, LimitError, Undecided, WrongGuess) as error:
            if isinstance(error, LimitError) and error.limit == "seconds":
                raise
            current.shortfall = shortfall
            return None
