"""The `%%dice` cell magic for Jupyter, which takes the command's options and shows HTML."""

from __future__ import annotations

import shlex
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from html import escape

from oddsmith.cli.arguments import read_arguments
from oddsmith.cli.files import refuse_to_overwrite, write_whole
from oddsmith.cli.inputs import old_script
from oddsmith.cli.settings import print_expectations, render_options, results_of
from oddsmith.cli.terminal import Screen, print_error, print_notices
from oddsmith.errors import OddsmithError
from oddsmith.frontend.files import Reader
from oddsmith.limits import within
from oddsmith.notices import noticing
from oddsmith.report.spreadsheets import as_a_file
from oddsmith.script import script_of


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
                return _shown(cell, options)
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


def _shown(cell: str, options: Namespace) -> Shown:
    """Runs the cell, and returns what it should display."""
    script, reader = script_of(cell, dialect=options.dialect), Reader()
    script = replace(script, program=reader.expanded(script.program))
    old = options.against and old_script(options.against, [], reader, options.dialect)
    if options.output:
        refuse_to_overwrite(options.output, reader.read)
    with noticing() as notices:
        results = results_of(script, options, Screen(), old)
    text, aside, report, strategy, changes = results
    print_notices(() if options.quiet else notices)
    print_expectations(results, options)
    if options.output:
        write_whole(options.output, as_a_file(text, options.format))
        return Shown(f"Saved {options.output}.\n{aside}")
    page = text if options.format == "svg" else None
    as_html = options.format == "html" or not options.format_is_given
    if changes and as_html:
        page = changes.fragment(exact=options.exact, digits=options.digits)
    elif report and as_html:
        page = report.fragment(**render_options(options, report))
        page += strategy.fragment(exact=options.exact, digits=options.digits) if strategy else ""
    return Shown(text + aside, page and page + (f"<pre>{escape(aside)}</pre>" if aside else ""))


def register(shell: object) -> None:
    register_magic = getattr(shell, "register_magic_function", None)
    if register_magic is None:
        raise TypeError(f"this needs an IPython shell, not {type(shell).__name__}")
    register_magic(dice, magic_kind="cell", magic_name="dice")
