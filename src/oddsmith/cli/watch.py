"""Runs again whenever a file that was read is saved."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from oddsmith.cli.terminal import complain
from oddsmith.errors import OddsmithError
from oddsmith.frontend.files import Reader
from oddsmith.limits import watched_by

_SECONDS_BETWEEN_LOOKS = 0.2
_Stamp = tuple[int, int, int] | None


def _stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class _Outdated(Exception):
    """Ends a run whose files have been saved again."""


def watch(run: Callable[[Reader], None]) -> NoReturn:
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
            complain(error)
        while not has_changed():
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        time.sleep(_SECONDS_BETWEEN_LOOKS / 2)  # an editor may save in more than one step
