"""The `%%dice` cell magic for Jupyter, which takes the command's options and shows HTML."""

from __future__ import annotations

import shlex
from argparse import Namespace
from contextlib import suppress
from html import escape

from oddsmith.cli.arguments import read_arguments
from oddsmith.cli.files import write_whole
from oddsmith.cli.settings import render_options, results_of
from oddsmith.cli.terminal import Screen, print_error, print_notices
from oddsmith.errors import OddsmithError
from oddsmith.limits import within
from oddsmith.notices import noticing
from oddsmith.report.spreadsheets import as_a_file
from oddsmith.script import Script, script_of


class Shown:
    """The result of a cell. A notebook displays its HTML `page`, and a terminal its `text`."""

    def __init__(self, text: str, page: str | None = None) -> None:
        self._text, self._page = text, page

    def __repr__(self) -> str:
        return self._text.rstrip("\n")

    def _repr_html_(self) -> str | None:
        return self._page


def dice(line: str, cell: str) -> Shown | None:
    """Shows the odds of the cell's outputs. The first line takes options, as the command does."""
    with suppress(SystemExit):  # argparse has already printed the error
        try:
            options = _options_in(line)
            with within(options.limits):
                return _shown(script_of(cell, dialect=options.dialect), options)
        except OddsmithError as error:
            print_error(error)
    return None


def _options_in(line: str) -> Namespace:
    try:
        options = read_arguments(["-", *shlex.split(line)])
    except ValueError:
        raise OddsmithError("a quote on the first line is not closed") from None
    if options.interactive or options.watch:
        raise OddsmithError("a cell cannot take -i or --watch")
    if options.inputs[1:]:
        hint = "Write the mechanic on the lines below it."
        raise OddsmithError(
            f"the first line takes only options, not `{options.inputs[1]}`", hint=hint
        )
    return options


def _shown(script: Script, options: Namespace) -> Shown:
    """Runs the script, and returns what the cell should display."""
    with noticing() as notices:
        text, aside, report, strategy = results_of(script, options, Screen())
    print_notices(() if options.quiet else notices)
    if options.output:
        write_whole(options.output, as_a_file(text, options.format))
        return Shown(f"Saved {options.output}.\n{aside}")
    page = text if options.format == "svg" else None
    if report and (options.format == "html" or not options.format_is_given):
        page = report.fragment(**render_options(options, report))
        page += strategy.fragment(exact=options.exact, digits=options.digits) if strategy else ""
    return Shown(text + aside, page and page + (f"<pre>{escape(aside)}</pre>" if aside else ""))


def register(shell: object) -> None:
    register_magic = getattr(shell, "register_magic_function", None)
    if register_magic is None:
        raise TypeError(f"this needs an IPython shell, not {type(shell).__name__}")
    register_magic(dice, magic_kind="cell", magic_name="dice")
