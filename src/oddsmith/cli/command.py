"""The entry point of the `oddsmith` command, which runs its inputs once, or watches, or opens the
REPL.
"""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from time import strftime

from oddsmith.cli.arguments import read_arguments
from oddsmith.cli.files import encoded, files_among, refuse_to_overwrite, write_whole
from oddsmith.cli.inputs import combined_script, old_script, read_input
from oddsmith.cli.settings import EXPECTATION_FAILED, print_expectations, results_of
from oddsmith.cli.terminal import (
    Screen,
    prepare_streams,
    print_error,
    print_notices,
    showing_progress,
    text_options,
)
from oddsmith.cli.watch import watch
from oddsmith.errors import OddsmithError
from oddsmith.frontend.files import Reader
from oddsmith.limits import within
from oddsmith.notices import noticing
from oddsmith.report.spreadsheets import as_a_file

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command and returns its exit status. `arguments` defaults to `sys.argv[1:]`."""
    prepare_streams()
    try:
        options = read_arguments(sys.argv[1:] if arguments is None else arguments)
        if sys.stdout is None and not options.output:
            raise OddsmithError("standard output is closed")
        status = _run(options)
        print(end="", flush=True)
    except OddsmithError as error:
        print_error(error)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        # Python would try to flush the failed stream again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 0
        print_error(error.strerror)
        return 1
    return status


def _run(options: Namespace) -> int:
    """Starts the mode that the options select, and returns the exit status."""
    files = files_among(options.inputs)
    mechanics = [argument for argument in options.inputs if argument not in files]
    if options.interactive:
        from oddsmith.cli.prompt import run_repl  # imported late, for a faster start

        return run_repl(options, files, mechanics)
    if options.against and not files:
        raise OddsmithError("--against needs two files, as in: new.dice --against old.dice")
    if not options.watch:
        return _answer(options, files, mechanics, Reader())
    if not files or "-" in files:
        raise OddsmithError("--watch needs a file to watch")

    def again(reader: Reader) -> None:
        print(strftime("\n--- %H:%M:%S ---"), file=sys.stderr, flush=True)
        _answer(options, files, mechanics, reader)

    watch(again)
    return 0


def _answer(options: Namespace, files: list[str], mechanics: list[str], reader: Reader) -> int:
    """Runs the inputs once, writes the results, and returns the exit status."""
    with within(options.limits):
        programs = [read_input(path, reader, options.dialect) for path in files]
    with showing_progress(), within(options.limits), noticing() as notices:
        script = combined_script(files, programs, mechanics, reader, options.dialect)
        old = options.against and old_script(options.against, mechanics, reader, options.dialect)
        if options.output:
            inputs = [0 if path == "-" else path for path in [*files, *reader.read]]
            refuse_to_overwrite(options.output, inputs)
        results = results_of(script, options, Screen() if options.output else text_options(), old)
    text = results.text
    print_notices(() if options.quiet else notices)
    if options.output:
        write_whole(options.output, as_a_file(text, options.format))
    elif options.format == "text":
        sys.stdout.write(text)
    else:
        sys.stdout.buffer.write(encoded(text))
    # An aside must not corrupt output that another program will parse.
    stream = sys.stdout if options.format == "text" or options.output else sys.stderr
    print(end="", flush=True)
    print(results.aside, end="", file=stream, flush=True)
    print_expectations(results, options)
    return EXPECTATION_FAILED if results.has_failures else 0
