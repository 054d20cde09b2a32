"""Exact odds for dice mechanics, written as a game designer would say them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from oddsmith.dialects.reader import translation
from oddsmith.distribution import Distribution
from oddsmith.errors import EvaluationError, LimitError, OddsmithError, ParseError
from oddsmith.limits import Limits, within
from oddsmith.model.records import Record
from oddsmith.notices import Notice
from oddsmith.report.formats import Report
from oddsmith.report.strategy import Strategy
from oddsmith.report.tables import Row, Table
from oddsmith.rolling.story import Roll, RolledDie
from oddsmith.runner.parameters import Params
from oddsmith.runner.timed_estimates import usual_limits
from oddsmith.script import Script, Seed, load, loads, script_of
from oddsmith.syntax.nodes import Program
from oddsmith.version import VERSION

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from oddsmith.runner.workers import Workers

__version__ = VERSION
__all__ = [
    "Distribution",
    "EvaluationError",
    "LimitError",
    "Limits",
    "Notice",
    "OddsmithError",
    "ParseError",
    "Record",
    "Report",
    "Roll",
    "RolledDie",
    "Row",
    "Script",
    "Strategy",
    "Table",
    "Workers",
    "evaluate",
    "load",
    "loads",
    "parse",
    "roll",
    "run",
    "simulate",
    "translate",
]


def parse(source: str, *, limits: Limits | None = None, dialect: str | None = None) -> Program:
    """The AST: frozen, typed nodes, each with its place in the source."""
    return script_of(source, None, limits, dialect).program


def evaluate(
    source: str, params: Params = None, *, limits: Limits | None = None, dialect: str | None = None
) -> Distribution:
    """The exact distribution of the source's last output."""
    with within(limits):
        return script_of(source, dialect=dialect).evaluate(None, params)


def run(
    source: str,
    params: Params = None,
    *,
    limits: Limits | None = None,
    dialect: str | None = None,
    executor: Executor | None = None,
) -> Report[Distribution]:
    """The exact distributions of every output, in tables."""
    with within(limits):
        return script_of(source, dialect=dialect).run(params, executor=executor)


def roll(
    source: str,
    params: Params = None,
    *,
    seed: Seed = None,
    limits: Limits | None = None,
    dialect: str | None = None,
) -> Roll:
    """Roll the source's last output once. A seed repeats the roll."""
    with within(limits):
        return script_of(source, dialect=dialect).roll(None, params, seed=seed)


def simulate(
    source: str,
    params: Params = None,
    *,
    trials: int | None = None,
    seconds: float | None = None,
    seed: Seed = None,
    limits: Limits | None = None,
    dialect: str | None = None,
    executor: Executor | None = None,
) -> Distribution:
    """Estimate the source's last output by rolling it `trials` times, or for so many `seconds`."""
    with within(limits, usual_limits(seconds)):
        return script_of(source, dialect=dialect).simulate(
            None, params, trials=trials, seconds=seconds, seed=seed, executor=executor
        )


def translate(text: str, dialect: str, *, limits: Limits | None = None) -> str:
    """A formula of "roll20", "foundry" or "avrae" in our own notation."""
    with within(limits):
        return translation(text, dialect)


def load_ipython_extension(shell: object) -> None:
    """`%load_ext oddsmith` calls this, and gives a notebook the `%%dice` cell."""
    from oddsmith.cli.notebook import register  # only a notebook pays for it

    register(shell)


def __getattr__(name: str) -> type[Workers]:
    if name != "Workers":
        raise AttributeError(f"module 'oddsmith' has no attribute {name!r}")
    from oddsmith.runner.workers import Workers  # start-up time counts

    return Workers
