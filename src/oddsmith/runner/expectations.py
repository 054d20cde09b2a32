"""Checks the program's `expect` statements, and finds the values behind each that fails.

For `expect worth(u) <= 2 * typical for u in units`, the condition is compiled once and evaluated
for each unit. Only if it is false are `worth(u)` and `2 * typical` evaluated by themselves.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

from oddsmith.core.analysis import is_random
from oddsmith.core.ir import Frame, Node, plain_value
from oddsmith.errors import EvaluationError, Fix
from oddsmith.frontend.labels import Labels
from oddsmith.frontend.percentages import WHOLE, chances_in
from oddsmith.frontend.plan import Parameters, Plan, shown
from oddsmith.frontend.ranges import is_written_with_a_range
from oddsmith.frontend.sweeps import ForAllRows, rows_of
from oddsmith.limits import budget
from oddsmith.model.checks import truth
from oddsmith.model.python_values import as_python
from oddsmith.model.values import Value
from oddsmith.report.expectations import Expectation, Sides
from oddsmith.report.tables import full_label
from oddsmith.solve.games.game import keeping_games
from oddsmith.solve.games.positions import Showing
from oddsmith.syntax import nodes as n

_Side = tuple[Value, bool]
"""The value of an expression, and whether it is a chance."""


class Checker:
    """Checks one `expect` statement. `file` is the name to show with it, if any."""

    def __init__(self, plan: Plan, statement: n.Expect, file: str | None) -> None:
        self._plan, self._statement, self._file = plan, statement, file
        self._code_of = cache(lambda node: ForAllRows(plan, node, [node], self._compiled))

    def results(self) -> Iterator[Expectation]:
        """Yields the result for each combination of the statement's `for` values."""
        labels, condition = Labels(self._plan, self._statement), self._statement.expression
        for row in rows_of(self._plan, self._statement):
            variants = labels.of(row)
            label = variants[""]  # the variant in which no `for` name is left out
            budget().activity = f"checking {label}"
            holds = self._is_true(condition, row)
            params = {name: as_python(shown(value)) for name, value in row.items()}
            comparisons = () if holds else tuple(self._comparisons(condition, row))
            full = full_label(variants, params)
            yield Expectation(label, holds, params, comparisons, self._file, full)

    def _compiled(self, root: Node) -> Callable[[Frame], _Side]:
        if is_random(root):
            condition = self._statement.expression.span
            title = "To set a target for how often it is true, write for example"
            raise EvaluationError.ambiguous(
                "an expectation must be true or false for certain, but this depends on a roll",
                condition,
                Fix(title, condition, f"chance({condition.text}) >= 50%"),
            )
        code = self._plan.compiled(root)

        def run(frame: Frame) -> _Side:
            with keeping_games(Showing.NOTHING) as games:
                value = plain_value(code(frame))
            return value, chances_in(root, games) == WHOLE

        return run

    def _is_true(self, node: n.Node, row: Parameters) -> bool:
        try:
            return bool(truth(self._code_of(node)(row)[0]))
        except EvaluationError as error:
            error.locate(node.span)
            raise

    def _comparisons(self, node: n.Node, row: Parameters) -> Iterator[Sides]:
        """Yields the comparisons that decided whether the node is true."""
        match node := n.ungrouped(node):
            case n.Compare():
                yield self._sides(node, row)
            case n.Not():
                yield from self._comparisons(node.operand, row)
            case n.If():
                is_met = self._is_true(node.condition, row)
                yield from self._comparisons(node.then if is_met else node.otherwise, row)
            case n.Logic():
                # An `and` is decided by its first false operand, and an `or` by its first true one.
                deciding = node.operator == "or"
                first = next(
                    (one for one in node.operands if self._is_true(one, row) == deciding), None
                )
                for operand in [first] if first else node.operands:
                    yield from self._comparisons(operand, row)

    def _sides(self, node: n.Compare, row: Parameters) -> Sides:
        parts = [right := n.ungrouped(node.right)]
        if node.operator == "in" and is_written_with_a_range(right):
            parts = [right.low, right.high] if isinstance(right, n.Range) else []
        sides = [self._code_of(part)(row) for part in [node.left, *parts]]
        left, *values = [as_python(value) for value, _ in sides]
        return Sides(
            left,
            "==" if node.operator == "=" else node.operator,
            tuple(values),
            right.span.text,
            self._is_true(node, row),
            any(is_a_chance for _, is_a_chance in sides),
        )
