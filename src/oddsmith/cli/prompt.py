"""Reads lines for the REPL, typed or piped, until there are no more."""

from __future__ import annotations

import io
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from oddsmith.cli.line_editor import line_editing
from oddsmith.cli.repl import Repl
from oddsmith.cli.terminal import complain
from oddsmith.errors import OddsmithError, ParseError
from oddsmith.version import VERSION


def run_repl(options: Namespace, files: list[str], mechanics: list[str]) -> int:
    """Piped input is read as lines typed; its exit status says whether any of them failed."""
    if sys.stdin is None:
        raise OddsmithError("standard input is closed")
    repl = Repl(options, typed=(typed := sys.stdin.isatty()))
    starts = [partial(repl.read, path, quietly=True) for path in files]
    failed = False
    for start in starts + [partial(repl.obey, mechanic) for mechanic in mechanics]:
        try:
            start()
        except OddsmithError as error:
            complain(error)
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
        failed |= _converse(repl, save_history, typed=typed)
    return int(failed and not typed)


def _converse(repl: Repl, save_history: Callable[[], None], *, typed: bool) -> bool:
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
                complain(unfinished[1])
                failed, text = True, line
            repl.obey(text)
        except EOFError:
            if typed:
                print()
            if not unfinished:
                break
            complain(unfinished[1])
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
                complain(error)
                failed = True
    return failed
