"""Implements `--watch`, which runs the inputs again whenever a file that they read is saved."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from oddsmith.cli.terminal import print_error
from oddsmith.errors import OddsmithError
from oddsmith.frontend.files import Reader
from oddsmith.limits import watched_by

_POLL_SECONDS = 0.2
"""How often the files are polled. A shorter time reacts sooner, but uses more CPU while idle."""
_Stamp = tuple[int, int, int] | None


def _stamp(path: str) -> _Stamp:
    """Returns a value that changes when the file is saved, or None if the file is missing."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class _Outdated(Exception):
    """Raised to abandon a run, because one of its files has been saved again."""


def watch(run: Callable[[Reader], None]) -> NoReturn:
    """Calls `run` now and after each change to a file that it read, until interrupted."""
    stamps: dict[str, _Stamp] = {}

    def has_changed() -> bool:
        return any(_stamp(path) != stamp for path, stamp in stamps.items())

    def look(seconds: float, activity: str) -> None:
        if has_changed():
            raise _Outdated

    while True:
        stamps.clear()
        try:
            with suppress(_Outdated), watched_by(look):
                # Each file is stamped before it is read, so that a save during the run is seen.
                run(Reader(before_reading=lambda path: stamps.update({path: _stamp(path)})))
        except OddsmithError as error:
            print_error(error)
        while not has_changed():
            time.sleep(_POLL_SECONDS)
        time.sleep(_POLL_SECONDS / 2)  # an editor may save in more than one step
