"""Identifies each row of a program by two indexes, which are valid in any process.

A worker process receives the program and some addresses, and rebuilds those rows for itself.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

from oddsmith.frontend.labels import Labels
from oddsmith.frontend.plan import Experiment, Parameters, Plan
from oddsmith.frontend.sweeps import every_row
from oddsmith.syntax import nodes as n


class Address(NamedTuple):
    """The id of a row: the index of its statement, and its index among that statement's rows."""

    statement: int
    """The index of an output, or of a `table closest`, whose wanted odds are an output too."""
    row: int


def output_at(plan: Plan, index: int) -> n.Output:
    """Returns the output of the statement at this index."""
    statement = plan.statements[index]
    output = statement.wanted if isinstance(statement, n.TableRanked) else statement
    assert isinstance(output, n.Output)
    return output


def rows_at(plan: Plan, addresses: Iterable[Address]) -> dict[Address, Parameters]:
    """Returns the `for` values of each addressed row, enumerating each output's rows only once."""
    found = {}
    for index, group in groupby(sorted(addresses), attrgetter("statement")):
        wanted = {address.row for address in group}
        rows = enumerate(islice(every_row(plan, output_at(plan, index)), max(wanted) + 1))
        found.update(
            {Address(index, row_index): row for row_index, row in rows if row_index in wanted}
        )
    return found


def experiments_of(
    plan: Plan, rows: Iterable[tuple[Address, Parameters]]
) -> Iterator[tuple[Address, Experiment]]:
    """Yields the address and the labelled experiment of each row."""
    labels: dict[int, Labels] = {}
    for address, row in rows:
        output = output_at(plan, index := address.statement)
        if index not in labels:
            labels[index] = Labels(plan, output)
        yield address, Experiment(plan, output, row, labels[index].of(row))
