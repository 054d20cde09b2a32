"""Goes through the outputs of a program row by row, to build a report or to make rolls.

An output is identified by its index among the program's statements.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from os.path import basename
from random import Random

from oddsmith.dialects.lookalikes import lookalikes
from oddsmith.distribution import Distribution, size_of
from oddsmith.errors import EvaluationError, OddsmithError, did_you_mean
from oddsmith.frontend.addresses import Address, experiments_of, output_at
from oddsmith.frontend.fields import notices_of_fields_rolled_once
from oddsmith.frontend.idle_sweeps import notices_of_idle_sweeps
from oddsmith.frontend.plan import Experiment, Parameters, Plan, shown
from oddsmith.frontend.sweeps import rows_of
from oddsmith.limits import budget, check_bytes, exceeded, footprint
from oddsmith.model.python_values import as_python
from oddsmith.notices import notify
from oddsmith.report.expectations import Expectation
from oddsmith.report.formats import Report
from oddsmith.report.tables import Note, Ranking, Row, Sweep, Table
from oddsmith.rolling.story import Roll
from oddsmith.runner.answers import Answer, Answerer
from oddsmith.runner.backends import Roller, exactly
from oddsmith.runner.expectations import Checker
from oddsmith.runner.search import Search
from oddsmith.source import NOWHERE
from oddsmith.spreadsheets.advice import notices_of_text_columns
from oddsmith.syntax import nodes as n


@dataclass
class _Group:
    """A table of the program: its heading, the heading's index, and its outputs' indexes."""

    start: n.TableStart
    start_index: int
    file: str | None
    notes: list[Note]
    """The table's notes. Their positions count outputs, since the rows are not known yet."""
    outputs: list[int] = field(default_factory=list)


def _outputs(plan: Plan) -> list[int]:
    """Returns the index of each output. A program that has none is an error."""
    indexes = [index for index, s in enumerate(plan.statements) if n.makes_rows(s)]
    if not indexes:
        name = plan.program.span.source.name or "this"
        problem = (
            "has definitions but no output" if plan.statements else "is empty: it has no output"
        )
        hint = "Add a line with a mechanic, such as `3d6`."
        raise EvaluationError(f"{name} {problem}", hint=hint)
    return indexes


def _by_file(plan: Plan) -> Iterator[tuple[str | None, list[tuple[int, n.Statement]]]]:
    """Yields the name of each file that is run, with its statements and their indexes.

    The name is None if only one file is run.
    """
    name, statements = None, list[tuple[int, n.Statement]]()
    for index, statement in enumerate(plan.statements):
        if isinstance(statement, n.FileStart):
            yield name, statements
            name, statements = statement.name, []
        else:
            statements.append((index, statement))
    yield name, statements


def _groups(plan: Plan) -> list[_Group]:
    """Groups the outputs into tables, and gives the notices that concern the whole program."""
    program = plan.program
    notify(*lookalikes(program), *notices_of_fields_rolled_once(program))
    notify(*notices_of_text_columns(program))
    return [group for file in _by_file(plan) for group in _groups_of_a_file(*file)]


def _groups_of_a_file(file: str | None, statements: list[tuple[int, n.Statement]]) -> list[_Group]:
    groups: list[_Group] = []
    untitled, first_notes = n.TableStart(NOWHERE, None, "exactly"), list[Note]()
    for index, statement in statements:
        if isinstance(statement, n.TableStart):
            groups.append(_Group(statement, index, file, [] if groups else first_notes))
        elif isinstance(statement, n.Note) and groups:
            groups[-1].notes.append(Note(len(groups[-1].outputs), statement.text))
        elif isinstance(statement, n.Note):
            first_notes.append(Note(-1, statement.text))
        elif n.makes_rows(statement):
            groups = groups or [_Group(untitled, index, file, first_notes)]
            groups[-1].outputs.append(index)
    return groups or ([_Group(untitled, 0, file, first_notes)] if first_notes else [])


def _rows(plan: Plan, indexes: Iterable[int]) -> Iterator[tuple[Address, Parameters]]:
    for index in indexes:
        for number, row in enumerate(rows_of(plan, output_at(plan, index))):
            yield Address(index, number), row


def only_row(plan: Plan, index: int | None = None) -> tuple[Address, Experiment]:
    """Returns the one row of the output at this index, or of the last output if that is None."""
    if index is None:
        index = next(p for p in reversed(_outputs(plan)) if not _is_further(plan.statements[p]))
    if len(rows := list(_rows(plan, [index]))) != 1:
        message = f"this output has {len(rows):,} rows, and exactly one is needed"
        raise EvaluationError(message, output_at(plan, index).span, "For every row, use `run`.")
    return next(experiments_of(plan, rows))


def _is_further(output: n.Node) -> bool:
    """Whether the output is a later roll on a line of chat, whose first roll stands for
    the line.
    """
    return isinstance(output, n.Translated) and output.is_further


def last(plan: Plan) -> Experiment:
    """Returns the experiment of the program's last output, which must have exactly one row."""
    return only_row(plan)[1]


def every_roll(plan: Plan, times: int, random: Random) -> list[Roll]:
    """Rolls each row `times` times. Of a ranked table, only the rows that it keeps are rolled."""
    found: list[Roll] = []
    _outputs(plan)
    for group in _groups(plan):
        start, index, outputs = group.start, group.start_index, group.outputs
        rows = _rows(plan, outputs)
        if isinstance(start, n.TableRanked):
            wanted = exactly(only_row(plan, index)[1]) if start.wanted else None
            search = Search(plan, index, outputs, wanted)
            kept = search.best(search.scored(None))
            rows = ((candidate.address, candidate.row) for candidate in kept)
        for _, experiment in experiments_of(plan, rows):
            if len(found) + times > budget().limits.rows:
                raise exceeded("rows", "these are too many rolls to show", experiment.output.span)
            roller = Roller(experiment, random)
            found += [roller.roll() for _ in range(times)]
    return found


class Reporter:
    """Builds the report of a program, and holds its rows and their memory to the limits."""

    def __init__(
        self,
        plan: Plan,
        answerer: Answerer,
        on_row: Callable[[Row[Distribution]], object] | None = None,
    ) -> None:
        self._plan, self._answerer, self._on_row = plan, answerer, on_row
        self._count = self._size = 0

    def report(self) -> Report[Distribution]:
        plan, groups = self._plan, _groups(self._plan)
        notify(*notices_of_idle_sweeps(plan.program))  # for real rolls, equal rows are useful
        if not any(isinstance(statement, n.Expect) for statement in plan.statements):
            _outputs(plan)
        self._answerer.expect(islice(self._foreseen(groups), int(min(budget().limits.rows, 10**9))))
        tables = tuple([self._table(group) for group in groups])
        return Report(tables, expectations=self._expectations(), name=_name_of(plan))

    def _expectations(self) -> list[Expectation]:
        found: list[Expectation] = []
        for file, statements in _by_file(self._plan):
            for expect in [s for _, s in statements if isinstance(s, n.Expect)]:
                for expectation in Checker(self._plan, expect, file).results():
                    self._count_a_row(expect)
                    found.append(expectation)
        return found

    def _count_a_row(self, output: n.Output) -> None:
        self._count += 1
        if self._count > budget().limits.rows:
            raise exceeded("rows", "this makes too many rows", output.span)

    def _foreseen(self, groups: list[_Group]) -> Iterator[Address]:
        """Yields the rows that are certain to be needed. Those of a search are not known yet."""
        indexes = [p for g in groups if not isinstance(g.start, n.TableRanked) for p in g.outputs]
        with suppress(OddsmithError):  # it is raised when its turn comes
            for address, _ in _rows(self._plan, indexes):
                yield address

    def _table(self, group: _Group) -> Table[Distribution]:
        plan, start = self._plan, group.start
        rows_before = {-1: -1, 0: 0}
        """Maps a number of outputs to the number of their rows."""
        if isinstance(start, n.TableRanked):
            table = self._ranked(start, group)
        else:
            rows: list[Row[Distribution]] = []
            for count, index in enumerate(group.outputs, 1):
                _refuse_unswept(start, output_at(plan, index))
                rows += [self._row(*one) for one in experiments_of(plan, _rows(plan, [index]))]
                rows_before[count] = len(rows)
            table = Table(start.title, start.view, tuple(rows))
        if isinstance(start, n.TableBy):
            table = replace(table, by=start.by, figure=start.figure)
        # A search reorders its rows, so a note among its outputs goes below them all.
        notes = [Note(rows_before.get(at, len(table.rows)), text) for at, text in group.notes]
        return replace(table, notes=tuple(notes), file=group.file)

    def _ranked(self, start: n.TableRanked, group: _Group) -> Table[Distribution]:
        plan = self._plan
        rows = [self._row(*only_row(plan, group.start_index))] if start.wanted else []
        search = Search(
            plan, group.start_index, group.outputs, rows[0].distribution if rows else None
        )
        kept = self._answerer.best(search)
        self._answerer.expect([one.address for one in kept if one.estimate is None])
        experiments = experiments_of(plan, [(one.address, one.row) for one in kept])
        for candidate, (address, experiment) in zip(kept, experiments, strict=True):
            row = self._row(address, experiment, candidate.estimate)
            rows.append(replace(row, off_by=candidate.score) if start.wanted else row)
        ranking = Ranking(start.order, start.field, search.tried)
        return Table(start.title, start.view, tuple(rows), ranking=ranking)

    def _row(
        self, address: Address, experiment: Experiment, known: Distribution | None = None
    ) -> Row[Distribution]:
        """Answers the experiment, unless its odds are already `known`, and returns its row."""
        self._count_a_row(experiment.output)
        budget().activity = f"working on {experiment.label}"
        answer = self._answerer.answer(address, experiment) if known is None else Answer(known)
        odds = answer.odds
        self._size += size_of(odds) + footprint([*experiment.labels.values()])
        check_bytes(self._size)
        row = Row(
            experiment.label,
            odds,
            {name: as_python(shown(value)) for name, value in experiment.row.items()},
            Sweep(address.statement, experiment.labels),
            answer.steps,
            answer.play,
            answer.chances,
        )
        if self._on_row:
            self._on_row(row)
        return row


def _name_of(plan: Plan) -> str | None:
    """Returns the name of the program's file without its folder, or None if it has no one file."""
    if any(isinstance(statement, n.FileStart) for statement in plan.statements):
        return None
    name = plan.program.span.source.name or ""
    return basename(name) if "." in name else None


def _refuse_unswept(start: n.TableStart, output: n.Output) -> None:
    """Raises an error if the table is `by` a name for which the output has no `for`."""
    swept = [name.name for loop in output.loops for name in loop.pattern.names]
    if isinstance(start, n.TableBy) and start.by not in swept:
        hint = did_you_mean(start.by, swept, start.span)
        hint = hint or f"Add `for {start.by} in ...`, or start a new table."
        message = f"the table is by `{start.by}`, and this output has no `for {start.by}`"
        raise EvaluationError(message, output.span, hint)
