"""The REPL's input loop, which reads typed or piped lines and passes them to `Repl`."""

from __future__ import annotations

import io
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from oddsmith.cli.line_editor import line_editing
from oddsmith.cli.repl import Repl
from oddsmith.cli.settings import EXPECTATION_FAILED
from oddsmith.cli.terminal import print_error
from oddsmith.errors import OddsmithError, ParseError
from oddsmith.version import VERSION


def run_repl(options: Namespace, files: list[str], mechanics: list[str]) -> int:
    """Loads the files, runs the mechanics, and then reads lines. Returns the exit status.

    Piped input is treated like typed lines, except that any error makes the status 1, and a failed
    expectation makes it 3.
    """
    if sys.stdin is None:
        raise OddsmithError("standard input is closed")
    repl = Repl(options, typed=(typed := sys.stdin.isatty()))
    starts = [partial(repl.read, path, quietly=True) for path in files]
    failed = False
    for start in starts + [partial(repl.obey, mechanic) for mechanic in mechanics]:
        try:
            start()
        except OddsmithError as error:
            print_error(error)
            failed = True
    if (
        isinstance(sys.stdin, io.TextIOWrapper)
        and not sys.stdin.closed
        and "-" not in options.inputs
    ):
        sys.stdin.reconfigure(errors="surrogateescape")
    if typed:
        print(f"oddsmith {VERSION}. Type a mechanic such as 4d6kh3, or :help.")
    with line_editing(repl.words) if typed else nullcontext(lambda: None) as save_history:
        failed |= _read_lines(repl, save_history, typed=typed)
    if typed:
        return 0
    return 1 if failed else EXPECTATION_FAILED if repl.has_failed_expectations else 0


def _read_lines(repl: Repl, save_history: Callable[[], None], *, typed: bool) -> bool:
    """Executes lines until the input ends or the user quits. Returns whether any line failed.

    A line that stops in the middle of a statement is kept, and is joined to the next one.
    """
    failed = False
    pending: tuple[str, ParseError] | None = None
    while not repl.finished:
        unfinished, pending = pending, None
        text = ""
        try:
            line = input(("... " if unfinished else "> ") if typed else "")
            save_history()
            text = f"{unfinished[0]}\n{line}" if unfinished else line
            if unfinished and line.lstrip().startswith(":"):
                print_error(unfinished[1])
                failed, text = True, line
            repl.obey(text)
        except EOFError:
            if typed:
                print()
            if not unfinished:
                break
            print_error(unfinished[1])
            failed = True
        except KeyboardInterrupt:
            if not typed:
                raise
            print("\nAbandoned.", file=sys.stderr)
        except OddsmithError as error:
            if (
                isinstance(error, ParseError)
                and error.unfinished
                and not text.lstrip().startswith(":")
            ):
                pending = text, error
            else:
                print_error(error)
                failed = True
    return failed
