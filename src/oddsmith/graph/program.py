"""Runs the stages of the compiler, from lowering to code generation."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from oddsmith.accounts import account, note_blocks
from oddsmith.core.ir import Procedure
from oddsmith.core.verifier import VERIFYING
from oddsmith.graph.blocks import Convention, Expression, Function, Step
from oddsmith.graph.codegen import Code
from oddsmith.graph.evaluator import Evaluator
from oddsmith.graph.lowering import Lowering
from oddsmith.graph.options import Options, Pass
from oddsmith.graph.passes.cleanup import clean_up
from oddsmith.graph.passes.demand import find_demands
from oddsmith.graph.passes.folding import fold_rolls
from oddsmith.graph.passes.inlining import Mistakes, inline, rolls_that_land_dice
from oddsmith.graph.passes.propagation import propagate
from oddsmith.graph.passes.reuse import reuse_values
from oddsmith.graph.positions import mark_positions
from oddsmith.graph.printer import printed
from oddsmith.graph.verifier import verify
from oddsmith.source import Span

Lower = Callable[[Lowering], Function]


class Program:
    """The compiled code of one loop or game. Any number of graphs can be explored with it."""

    def __init__(self, span: Span, lower: Lower, options: Options, evaluator: Evaluator) -> None:
        self.options, self._evaluator = options, evaluator
        self.main = Code(self._optimised(span, lower), has_a_stack=False)
        self.callees: dict[tuple[Procedure, Convention], Code] = {}

    def callee(self, procedure: Procedure, convention: Convention) -> Code:
        """Returns the code for calls through the stack, which is compiled at the first of them."""
        if (procedure, convention) not in self.callees:
            span = procedure.body.span
            function = self._optimised(
                span, lambda lowering: lowering.callee(procedure, convention)
            )
            self.callees[procedure, convention] = Code(function, has_a_stack=convention.returns)
        return self.callees[procedure, convention]

    @cached_property
    def lands_dice(self) -> bool:
        """Whether the graph goes through every hand of some pool."""
        return bool(rolls_that_land_dice(self.main.function))

    @property
    def counts_without_limit(self) -> bool:
        steps = [block.terminator for block in self.main.function.blocks()]
        return any(isinstance(step, Step) and step.counts_without_limit for step in steps)

    def _optimised(self, span: Span, lower: Lower) -> Function:
        """Returns the function after all the passes. It is compiled again after any wrong guess."""
        mistakes = Mistakes()
        while True:
            function = self._simplified(lower, self.options, mistakes)
            if Pass.FOLDING in self.options.passes:
                fold_rolls(function)
                _verified(function, "folding")
            if not mistakes.learn_from(function):
                break
        if Pass.DEMAND in self.options.passes:
            find_demands(function, self._evaluator, self._opened)
        if account():
            note_blocks(printed(function), span)
        return function

    def _opened(self, expression: Expression) -> Function:
        options = Options(self.options.passes, is_analysed_only=True)
        return self._simplified(
            lambda lowering: lowering.expression(expression), options, Mistakes()
        )

    def _simplified(self, lower: Lower, options: Options, mistakes: Mistakes) -> Function:
        """Lowers a function, and runs the enabled passes that come before folding."""
        passes, evaluator = options.passes, self._evaluator
        function = lower(Lowering(options, evaluator))
        if options.showing:
            mark_positions(function)
        _verified(function, "lowering")
        if Pass.INLINING in passes:
            inline(function, options, evaluator, mistakes)
            _verified(function, "inlining")
        if Pass.PROPAGATION in passes:
            function = propagate(function, evaluator, options)
            _verified(function, "propagation")
        if Pass.CLEANUP in passes:
            clean_up(function)
            _verified(function, "cleanup")
        if Pass.REUSE in passes:
            reuse_values(function)
            _verified(function, "reuse")
        return function


def _verified(function: Function, stage: str) -> None:
    if VERIFYING.get():
        verify(function, stage)
