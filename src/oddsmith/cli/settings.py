"""Applies the options to a script: evaluates `--set`, runs it, and renders the report.

The command, the REPL and the notebook share this code.
"""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, TypedDict

from oddsmith.cli.terminal import Screen
from oddsmith.distribution import Distribution
from oddsmith.errors import EvaluationError, OddsmithError
from oddsmith.frontend.ranges import is_written_with_a_range
from oddsmith.frontend.variants import rolls_dice
from oddsmith.report.comparison import Comparison
from oddsmith.report.expectations import summary_lines
from oddsmith.report.formats import Report
from oddsmith.report.strategy import WRITERS, Strategy
from oddsmith.report.tables import Style
from oddsmith.runner.parameters import Params
from oddsmith.script import Script, script_of
from oddsmith.source import printable
from oddsmith.syntax import nodes as n

EXPECTATION_FAILED = 3
"""The command's exit status if an expectation does not hold."""


def parameters(settings: Iterable[tuple[str, str]]) -> dict[str, object]:
    """Returns the library's parameters for `--set` values, which are written in the language."""
    return {name: _value(name, text) for name, text in settings}


def report_of(
    script: Script, params: Params, options: Namespace, seed: int | None
) -> Report[Distribution]:
    """Returns the report from running the script, with worker processes for `--jobs`."""
    trials, seconds = options.simulate or (None, None)
    workers = None
    if options.jobs:
        from oddsmith.runner.workers import Workers  # importing it would slow every start

        workers = Workers(options.jobs)
    try:
        return script.run(
            params,
            trials=trials,
            seconds=seconds,
            seed=seed,
            explain=options.explain,
            strategy=options.strategy,
            executor=workers,
        )
    finally:
        if workers:
            workers.kill_workers()


class RenderOptions(TypedDict):
    """The arguments that `Report.render` and `Report.fragment` both take from the options."""

    view: str | None
    exact: bool
    digits: int
    by: str | None


def render_options(options: Namespace, report: Report[Distribution]) -> RenderOptions:
    """Returns the rendering arguments, after checking that `--by` names a `for` of the report."""
    if options.by and not report.sweeps(options.by):
        raise OddsmithError(f"no output has a `for {options.by}`, so --by has no values to show")
    return RenderOptions(
        view=options.view, exact=options.exact, digits=options.digits, by=options.by
    )


def is_a_recipe(program: n.Program) -> bool:
    """Whether the text of a parameter ends in an expression that rolls dice."""
    expression = _as_a_block(program)
    return bool(expression and rolls_dice(expression))


def _as_a_block(program: n.Program) -> n.Block | None:
    """Returns the program as a block, or None if it does not end in a plain expression."""
    last = program.statements[-1] if program.statements else None
    if not isinstance(last, n.Output) or last.loops or last.given:
        return None
    definitions = tuple(s for s in program.statements if isinstance(s, n.Let | n.Def))
    return n.Block(program.span, definitions, last.expression)


def _value(name: str, text: str) -> object:
    """Returns the parameter for one `--set`: an expression if it rolls dice, or else its result.

    A value that is written with a range keeps its AST too, so that tests can read it as an
    interval.
    """
    script = script_of(text, f"--set {name}")
    nodes = list(script.program.walk())
    if len(nodes) == 3 and isinstance(nodes[-1], n.Name):
        hint = f"If it is text, quote it: --set '{name}=\"{text}\"'"
        raise EvaluationError(f"`{text}` is not a value", nodes[-1].span, hint)
    block = _as_a_block(script.program)
    if block and rolls_dice(block):
        return block
    odds = script.evaluate()
    if block and not block.definitions and is_written_with_a_range(block.result):
        return n.SuppliedRanges(block.span, block.result, next(iter(odds)))
    return next(iter(odds)) if len(odds) == 1 and not odds.unresolved else odds


def strategy_in(format: str, options: Namespace, report: Report[Distribution]) -> Strategy | None:
    """Returns the strategy if the options ask for one and the format can hold it, or else None."""
    if not options.strategy or format not in WRITERS:
        return None
    return report.strategy(options.show, all_positions=options.all_positions)


def asides(options: Namespace, report: Report[Distribution]) -> str:
    """Returns the text to follow the tables: a strategy that the format cannot hold, and
    `--explain`.
    """
    advice = None if options.format in WRITERS else strategy_in("text", options, report)
    strategy = f"\n{advice}\n" if advice else ""
    return strategy + ("\n" + report.explanation(blocks=options.blocks) if options.explain else "")


class Results(NamedTuple):
    """Everything that the command, or a notebook cell, has to show for one script."""

    text: str
    """The tables or the rolls, in the format that the options ask for."""
    aside: str = ""
    """Text to show after them that does not fit the format, such as an explanation."""
    report: Report[Distribution] | None = None
    strategy: Strategy | None = None
    comparison: Comparison | None = None

    @property
    def has_failures(self) -> bool:
        """Whether any expectation has failed."""
        return self.report is not None and not all(one.holds for one in self.report.expectations)


def results_of(
    script: Script, options: Namespace, screen: Screen, old: Script | None = None
) -> Results:
    """Runs or rolls the script as the options say, and renders the result.

    If there is an `old` version of the script, the result is what has changed since then.
    """
    params = parameters(options.set)
    if options.roll:
        rolls = script.rolls(params, times=options.roll, seed=options.seed)
        return Results("".join(f"{roll}\n" for roll in rolls))
    report = report_of(script, params, options, options.seed)
    if old:
        changes = report.against(report_of(old, params, options, options.seed))
        text = changes.render(options.format, exact=options.exact, digits=options.digits, **screen)
        return Results(text, "", report, None, changes)
    tables = [table for table in report.tables if table.rows or table.title or table.notes]
    report = replace(report, tables=tuple(tables))
    strategy = strategy_in(options.format, options, report)
    text = report.render(
        options.format, **render_options(options, report), **screen, strategy=strategy
    )
    return Results(text, asides(options, report), report, strategy)


def print_expectations(results: Results, options: Namespace) -> None:
    """Prints the expectations on standard error, unless the output on the screen has them.

    A failure makes the command's status 3, so the reason must be seen even if the report is saved.
    """
    is_shown = options.format in ("text", "markdown", "html", "json")
    if results.report and (not is_shown or (options.output and results.has_failures)):
        for line in summary_lines(
            results.report.expectations, Style(options.exact, options.digits)
        ):
            print(printable(line), file=sys.stderr, flush=True)
