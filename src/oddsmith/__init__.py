"""Exact odds for dice mechanics, written as a game designer would say them.

    >>> import oddsmith
    >>> oddsmith.evaluate("2d6").mean
    Fraction(7, 1)

The functions here are shortcuts that parse a text and run it once. To learn the source, read
`script.py` first, since every call passes through it. It parses the text with `syntax/`, turns that
into an intermediate representation (the IR) with `frontend/`, and has `runner/` hand the IR to one
of two back ends: `exact/` computes odds, and `rolling/` rolls real dice. `report/` then writes the
results.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from oddsmith.dialects.reader import translation
from oddsmith.distribution import Distribution
from oddsmith.errors import EvaluationError, LimitError, OddsmithError, ParseError
from oddsmith.limits import Limits, within
from oddsmith.model.records import Record
from oddsmith.notices import Notice
from oddsmith.report.comparison import Comparison
from oddsmith.report.expectations import Expectation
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
    "Comparison",
    "Distribution",
    "EvaluationError",
    "Expectation",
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
    """Returns the source's syntax tree, whose nodes are frozen and each have a span of the text."""
    return script_of(source, None, limits, dialect).program


def evaluate(
    source: str, params: Params = None, *, limits: Limits | None = None, dialect: str | None = None
) -> Distribution:
    """Returns the exact distribution of the source's last output.

    `params` gives values to names in the source. `limits` caps the time and memory of the call.
    `dialect` names another tool's notation, such as "anydice", if the source is written in that.
    """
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
    """Returns a report with the exact distribution of every output of the source.

    An `executor` computes the rows in parallel. The other arguments are as for `evaluate`.
    """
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
    """Rolls the source's last output once. The same `seed` always gives the same roll."""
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
    """Estimates the distribution of the source's last output by rolling it many times.

    Give either the number of `trials`, or the number of `seconds` to spend on them.
    """
    with within(limits, usual_limits(seconds)):
        return script_of(source, dialect=dialect).simulate(
            None, params, trials=trials, seconds=seconds, seed=seed, executor=executor
        )


def translate(text: str, dialect: str, *, limits: Limits | None = None) -> str:
    """Returns a formula of "roll20", "foundry" or "avrae", rewritten in our own notation."""
    with within(limits):
        return translation(text, dialect)


def load_ipython_extension(shell: object) -> None:
    """Adds the `%%dice` cell to a notebook. IPython calls this for `%load_ext oddsmith`."""
    from oddsmith.cli.notebook import register  # only a notebook pays for it

    register(shell)


def __getattr__(name: str) -> type[Workers]:
    if name != "Workers":
        raise AttributeError(f"module 'oddsmith' has no attribute {name!r}")
    from oddsmith.runner.workers import Workers  # start-up time counts

    return Workers
