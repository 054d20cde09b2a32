"""`Script`, which is a parsed program with the methods to run it, and the functions that load one.

Each method checks its arguments, starts the clock, builds a `Plan` of the program with `frontend/`,
and passes that to `runner/`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike, fsdecode
from random import Random
from typing import TYPE_CHECKING, TypeVar

from oddsmith.core.recursion_limit import with_headroom
from oddsmith.dialects.hints import reviewing_errors
from oddsmith.dialects.reader import dialect_of, read
from oddsmith.distribution import Distribution
from oddsmith.errors import OddsmithError
from oddsmith.frontend.files import Reader
from oddsmith.frontend.plan import Plan, is_a_value
from oddsmith.limits import Limits, budget, exceeded, within
from oddsmith.notices import noticing
from oddsmith.report.formats import Report
from oddsmith.report.tables import Row
from oddsmith.rolling.story import Roll
from oddsmith.rolling.tape import Entropy
from oddsmith.runner.answers import (
    Answerer,
    ExactRows,
    Method,
    PartlyExact,
    RepeatedEstimate,
    SerialAnswerer,
)
from oddsmith.runner.backends import Roller, exactly, planned
from oddsmith.runner.outputs import Reporter, every_roll, last, only_row
from oddsmith.runner.parameters import Params, own_exceptions, parameters_of
from oddsmith.runner.timed_estimates import usual_limits, with_the_most_trials
from oddsmith.scalars import unboxed
from oddsmith.spreadsheets.advice import naming_cells
from oddsmith.syntax import nodes as n
from oddsmith.syntax.parser import with_bare_expectations

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
Seed = int | str | None

_MOST_ROLLERS = 64
"""How many compiled rolls a script keeps. More would save compiling, but hold more memory."""


@dataclass(frozen=True)
class Script:
    """A parsed program, which can be run many times with different parameters.

    The methods share these arguments. `params` gives values to names in the program, and `limits`
    caps the time and memory of the call. An `expression` is evaluated in place of the program's own
    outputs, and can use the program's definitions.
    """

    program: n.Program
    dialect: str = "oddsmith"
    """The notation that the program was written in. An `expression` is read in the same one."""

    def with_outputs(self, *sources: str, limits: Limits | None = None) -> Script:
        """Returns a script with this one's definitions, and `sources` in place of its outputs."""
        statements = definitions(self.program.statements)
        added: list[n.Statement] = []
        with within(limits):
            for source in sources:
                added += read(source, None, self.dialect).statements
        return Script(n.Program(self.program.span, (*statements, *added)), self.dialect)

    def run(
        self,
        params: Params = None,
        *,
        limits: Limits | None = None,
        trials: int | None = None,
        seconds: float | None = None,
        seed: Seed = None,
        explain: bool = False,
        strategy: bool = False,
        exact_rows: int = 0,
        on_row: Callable[[Row[Distribution]], object] | None = None,
        executor: Executor | None = None,
    ) -> Report[Distribution]:
        """Returns a report with the distribution of every output.

        The odds are exact, unless `trials` or `seconds` asks for an estimate. `explain` records the
        techniques that were used, and `strategy` keeps each solved game, so that `Report.strategy`
        need not solve it again. An `executor` computes the rows in parallel.

        `on_row` is called with each row as it is finished. If an exact run is too slow, an estimate
        can keep the rows that it had finished, by being given their number as `exact_rows`.
        """
        trials, seconds = unboxed(trials), unboxed(seconds)
        if type(exact_rows := unboxed(exact_rows)) is not int or exact_rows < 0:
            raise ValueError(f"`exact_rows` must be a whole number, 0 or more, not {exact_rows!r}")
        method = Method(trials, _seed_or_a_new_one(seed), explain, strategy, exact_rows)

        def reported(plan: Plan, answerer: Answerer) -> Report[Distribution]:
            return Reporter(plan, answerer, on_row).report()

        with noticing() as notices, _within(limits, trials, seconds):
            report = self._answered(None, params, method, seconds, executor, reported)
        return replace(report, notices=tuple(notices))

    def evaluate(
        self, expression: str | None = None, params: Params = None, *, limits: Limits | None = None
    ) -> Distribution:
        """Returns the exact distribution of the `expression`, or else of the last output."""
        return self._planned(expression, params, limits, lambda plan: exactly(last(plan)))

    def simulate(
        self,
        expression: str | None = None,
        params: Params = None,
        *,
        trials: int | None = None,
        seconds: float | None = None,
        seed: Seed = None,
        limits: Limits | None = None,
        executor: Executor | None = None,
    ) -> Distribution:
        """Like `evaluate`, but estimates from a number of `trials`, or from `seconds` of them."""
        if trials is None and seconds is None:
            raise TypeError("`simulate` needs `trials` or `seconds`")
        trials, seconds = unboxed(trials), unboxed(seconds)
        with _within(limits, trials, seconds):
            method = Method(trials, _seed_or_a_new_one(seed))
            return self._answered(expression, params, method, seconds, executor, _last_row)

    def roll(
        self,
        expression: str | None = None,
        params: Params = None,
        *,
        seed: Seed = None,
        limits: Limits | None = None,
    ) -> Roll:
        """Rolls the `expression`, or else the last output, once. A `seed` repeats the roll."""
        try:
            with within(limits):
                return self._roll(expression, params, unboxed(seed))
        except OddsmithError:
            with own_exceptions(), reviewing_errors():  # a good roll does not pay for these
                raise

    def _roll(self, expression: str | None, params: Params, seed: Seed) -> Roll:
        """Rolls with compiled code that is kept for the next call, since a bot rolls very often."""
        values = parameters_of(params) if params else {}
        key = expression, seed is None, *values.items()
        # A roller is taken out while it is in use, so threads never share one.
        roller = self._rollers.pop(key, None)
        if roller is None or not roller.has_the_limits_in_force():
            random = Entropy() if seed is None else Random()
            roller = self._planned(expression, params, None, lambda p: Roller(last(p), random))
        roll = _rolled(roller, seed)
        if not values or all(map(is_a_value, values.values())):
            if len(self._rollers) >= _MOST_ROLLERS:
                self._rollers.clear()
            self._rollers[key] = roller
        return roll

    @cached_property
    def _rollers(self) -> dict[Hashable, Roller]:
        return {}

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_rollers"}

    def rolls(
        self,
        params: Params = None,
        *,
        times: int = 1,
        seed: Seed = None,
        limits: Limits | None = None,
    ) -> list[Roll]:
        """Rolls each row of each output `times` times, and returns all the rolls in order."""
        if not isinstance(times := unboxed(times), int):
            raise TypeError(f"`times` must be a whole number, not {type(times).__name__}")
        chosen = _seed_or_a_new_one(seed)

        def rolled(plan: Plan) -> list[Roll]:
            budget().simulating = True
            return every_roll(plan, times, Random(chosen))

        return self._planned(None, params, limits, rolled)

    def _answered(
        self,
        expression: str | None,
        params: Params,
        method: Method,
        seconds: float | None,
        executor: Executor | None,
        ask: Callable[[Plan, Answerer], T],
    ) -> T:
        """Returns the result of `ask`, to which it gives the plan and a way to answer its rows.

        For a timed estimate, `ask` is called several times, with more trials each time.
        """

        def work(plan: Plan) -> T:
            """Runs `ask` on the plan, in this thread or on the executor."""

            exact, repeated = ExactRows(plan, method), RepeatedEstimate()

            def answerer(own: Method) -> AbstractContextManager[Answerer]:
                if executor is None:
                    solver = repeated.solver(own) if seconds else own.solver()
                    return nullcontext(SerialAnswerer(plan, own, solver))
                from oddsmith.runner.parallel import ParallelAnswerer  # start-up time counts

                return ParallelAnswerer(
                    executor, plan, params if plan.has_parameters else None, own
                )

            def by(trials: int | None) -> T:
                with answerer(method._replace(trials=trials)) as others:
                    return ask(plan, PartlyExact(exact, others))

            budget().simulating = bool(method.trials or seconds)
            return by(method.trials) if seconds is None else with_the_most_trials(seconds, by)

        if executor is not None and not hasattr(executor, "submit"):
            raise TypeError(f"the executor must be an Executor, not {type(executor).__name__}")
        if start_workers := getattr(executor, "start_workers", None):
            with budget().paused():
                start_workers()
        return self._planned(expression, params, None, work)

    def _planned(
        self,
        expression: str | None,
        params: Params,
        limits: Limits | None,
        work: Callable[[Plan], T],
    ) -> T:
        """Builds the plan for the script or the `expression`, and returns `work(plan)`."""
        with own_exceptions(), within(limits), reviewing_errors():
            program = (self if expression is None else self.with_outputs(expression)).program
            parameters = parameters_of(params)
            if any(isinstance(statement, n.AnyDice) for statement in program.statements):
                from oddsmith.dialects.anydice.outputs import with_results  # start-up time counts

                with reviewing_errors("anydice"):
                    program, parameters = with_results(program, parameters), {}
            statements = with_bare_expectations(program.statements, parameters)
            with naming_cells(program):
                return planned(replace(program, statements=statements), parameters, work)


def _last_row(plan: Plan, answerer: Answerer) -> Distribution:
    return answerer.answer(*only_row(plan)).odds


def _rolled(roller: Roller, seed: Seed) -> Roll:
    budget().simulating = True
    roller.random.seed(seed)
    start = roller.random.getstate()

    def roll() -> Roll:
        roller.random.setstate(start)
        return roller.roll()

    return with_headroom(roll, lambda: max(map(n.nesting, roller.experiment.written)))


def _seed_or_a_new_one(seed: Seed) -> int | str:
    """Returns the seed, or picks one if there is none.

    Work that has to start over must throw the same dice again, or it would favour some results.
    """
    return Random().getrandbits(128) if seed is None else unboxed(seed)


@contextmanager
def _within(limits: Limits | None, trials: int | None, seconds: float | None) -> Iterator[None]:
    """Checks the arguments of an estimate, and runs under limits that leave time for it."""
    if trials is not None and (type(trials) is not int or trials < 1):
        raise ValueError(f"the trials must be a whole number from 1 up, not {trials!r}")
    if trials is not None and seconds is not None:
        raise ValueError("give `trials` or `seconds`, not both")
    with within(limits, usual_limits(seconds)):
        if seconds is not None and seconds >= budget().limits.seconds:
            error = exceeded("seconds", f"there is no time to simulate for {seconds:g} s")
            error.hint = "Raise it with --timeout SECONDS or Limits(seconds=...)."
            raise error
        yield


def definitions(statements: Iterable[n.Statement]) -> list[n.Statement]:
    """Returns the statements without their outputs. An AnyDice program has its own turned off."""
    kept = [s for s in statements if isinstance(s, n.Let | n.Def | n.AnyDice)]
    return [n.AnyDice(s.span, False) if isinstance(s, n.AnyDice) else s for s in kept]


def script_of(
    source: str, name: str | None = None, limits: Limits | None = None, dialect: str | None = None
) -> Script:
    with within(limits):
        return Script(read(source, name, dialect), dialect_of(dialect))


def loads(
    text: str,
    *,
    limits: Limits | None = None,
    dialect: str | None = None,
    files: Mapping[str, str] | None = None,
) -> Script:
    """Parses a program from a text.

    Nothing is read from the disk. A `use` can find only the `files`, which map paths to texts.
    """
    with within(limits):
        script = script_of(text, dialect=dialect)
        if files is None:
            return script
        return replace(script, program=Reader(files=files).expanded(script.program))


def load(
    path: str | PathLike[str], *, limits: Limits | None = None, dialect: str | None = None
) -> Script:
    """Parses a `.dice` file, together with the files and the spreadsheets that it uses."""
    with within(limits):
        name, reader = fsdecode(path), Reader()
        return Script(
            reader.expanded(read(reader.text(name), name, dialect), name), dialect_of(dialect, name)
        )
