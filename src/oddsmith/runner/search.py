"""Ranks the rows of a table such as `table summary highest 3`.

A search may try millions of rows. So each output is compiled once for all its rows, and only the
best rows so far are held in memory.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from heapq import nsmallest
from operator import attrgetter
from typing import NamedTuple

from oddsmith.distribution import Distribution
from oddsmith.errors import EvaluationError, did_you_mean
from oddsmith.exact.measures import inexact
from oddsmith.frontend.addresses import Address, output_at
from oddsmith.frontend.labels import Labels
from oddsmith.frontend.plan import Experiment, Parameters, Plan, result_of
from oddsmith.frontend.sweeps import ForAllRows, every_row
from oddsmith.limits import budget, exceeded
from oddsmith.model.lists import field_of
from oddsmith.model.operators import distance
from oddsmith.model.records import Record
from oddsmith.runner.backends import code_for_odds
from oddsmith.syntax import nodes as n

Estimator = Callable[[Address, Experiment], Distribution]


class Candidate(NamedTuple):
    """A row with its score, of which the lowest is the best."""

    score: Fraction
    address: Address
    row: Parameters
    estimate: Distribution | None


class Search:
    """The search of one ranked table.

    The table's heading is the statement at `index`, and its outputs are at `indexes`. `wanted` is
    the distribution to come closest to, if the table has one.
    """

    def __init__(
        self, plan: Plan, index: int, indexes: Sequence[int], wanted: Distribution | None
    ) -> None:
        table = plan.statements[index]
        assert isinstance(table, n.TableRanked)
        self._plan, self._table = plan, table
        self.index, self.indexes, self.wanted = index, indexes, wanted
        self.tried = 0
        if table.field and table.field not in (known := plan.fields()):
            hint = did_you_mean(table.field, known, table.span)
            hint = hint or "In a ranking, `by` takes a field of records."
            raise EvaluationError(f"no record has a field `{table.field}`", table.span, hint)
        if wanted is not None and wanted.unresolved_weight:
            raise _at(table.wanted or table, inexact("closest"))

    def best(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Returns the candidates that the table keeps, with the best first."""
        most, keep = budget().limits.rows, self._table.keep
        kept = nsmallest(min(keep or most + 1, most + 1), candidates, attrgetter("score"))
        if len(kept) > most:
            raise exceeded("rows", "this keeps too many rows", self._table.span)
        return kept

    def scored(
        self, estimator: Estimator | None, share: int = 0, shares: int = 1
    ) -> Iterator[Candidate]:
        """Yields rows with their scores, which are exact unless an `estimator` is given.

        In parallel, rows are dealt in turn to `shares` tasks, of which this is number `share`.
        """
        plan, most = self._plan, budget().limits.rows
        keeps_all = (self._table.keep or most + 1) > most
        for index in self.indexes:
            node = result_of(output := output_at(plan, index))
            exactly = ForAllRows(plan, node, [node], partial(code_for_odds, output))
            for number, row in enumerate(every_row(plan, output, most if keeps_all else None)):
                if self.tried % shares == share:
                    budget().activity = f"searching: {self.tried:,} rows tried"
                    address = Address(index, number)
                    try:
                        if estimator:
                            odds = estimator(address, Experiment(plan, output, row, {"": ""}))
                        else:
                            odds = exactly(row)
                        score = self._score(odds)
                    except EvaluationError as error:
                        error.message += f", in the row {Labels(plan, output).of(row)['']}"
                        raise _at(output.expression, error) from None
                    yield Candidate(score, address, row, odds if estimator else None)
                self.tried += 1

    def _score(self, odds: Distribution) -> Fraction:
        """Returns the distance from the wanted odds, or else the mean, negated for `highest`."""
        table = self._table
        if self.wanted is not None:
            if odds.unresolved_weight:
                raise inexact("closest")
            return Fraction(distance(odds.weights.items(), self.wanted.weights.items()))
        if table.field:
            odds = odds.map(partial(field_of, name=table.field))
        elif Record in odds.kinds:
            hint = f"Name the field to go by: {table.order} ... by FIELD"
            raise EvaluationError("records have no mean", hint=hint)
        mean, is_exact = odds.precise_mean[:2]
        if odds.has_no_mean:
            raise EvaluationError("the mean of this is infinite")
        if not is_exact and not odds.trials:
            raise inexact(table.order)
        return mean if table.order == "lowest" else -mean


def _at(node: n.Node, error: EvaluationError) -> EvaluationError:
    error.locate(node.span)
    return error
