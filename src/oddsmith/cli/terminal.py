"""Adapts output to the terminal, and writes errors, notices and progress to standard error."""

from __future__ import annotations

import io
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypedDict

from oddsmith.limits import watched_by
from oddsmith.notices import Notice
from oddsmith.source import printable

_ERASE_LINE = "\r\x1b[K"


def prepare_streams() -> None:
    """Makes printing safe for any character, and for errors even if standard error is closed."""
    sys.stderr = sys.stderr or io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


class Screen(TypedDict, total=False):
    """The arguments of `Report.render` that describe a terminal."""

    width: int
    colour: bool
    ascii_only: bool


def text_options() -> Screen:
    """Returns the arguments of `Report.render` that suit standard output."""
    return {
        "width": shutil.get_terminal_size().columns,
        "colour": sys.stdout.isatty()
        and not os.environ.get("NO_COLOR")
        and os.environ.get("TERM") != "dumb",
        "ascii_only": not (sys.stdout.encoding or "").lower().startswith("utf"),
    }


def print_error(error: object) -> None:
    print(end="", flush=True)
    print(f"error: {error}", file=sys.stderr, flush=True)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Shows a progress line on standard error, if that is a terminal, after a second of work."""
    shown = False

    def show(seconds: float, activity: str) -> None:
        nonlocal shown
        shown = True
        line = printable(f"{seconds:.0f} s: {activity}")[: shutil.get_terminal_size().columns - 1]
        print(_ERASE_LINE + line, end="", file=sys.stderr, flush=True)

    try:
        with watched_by(show if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else None):
            yield
    finally:
        if shown:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)


def print_notices(notices: Iterable[Notice]) -> None:
    for notice in notices if sys.stderr else ():
        print(f"notice: {notice}", file=sys.stderr, flush=True)
