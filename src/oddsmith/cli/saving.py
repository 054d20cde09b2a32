"""Saves files from the REPL, without overwriting the user's work by accident."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from oddsmith.cli.files import encoded, refuse_to_overwrite, write_whole
from oddsmith.errors import OddsmithError
from oddsmith.source import printable


class Saver:
    """Remembers what a session has saved, so that it can tell whether a file was edited since."""

    def __init__(self, *, may_ask: bool) -> None:
        self._may_ask = may_ask
        self._written: dict[str, bytes] = {}

    def save(self, path: Path, text: str, inputs: Iterable[str], *, precious: bool) -> bool:
        """Writes the file, and returns False if the user declines to replace an existing one.

        None of the `inputs` is ever overwritten. If the user cannot be asked, an existing file that
        this session did not write is replaced, unless `precious` is true, which makes that an
        error.
        """
        refuse_to_overwrite(path, inputs)
        real = os.path.realpath(path)
        if os.path.isfile(path) and real in self._written:
            if not _holds(path, self._written[real]):
                hint = "Choose another name, or delete the file first."
                raise OddsmithError(f"{path} has been edited since it was saved", hint=hint)
        elif os.path.isfile(path) and self._may_ask:
            if not _agrees(printable(f"Replace {path}? [y/N] ")):
                return False
        elif os.path.isfile(path) and precious:
            raise OddsmithError(
                f"{path} exists already", hint="Choose another name, or delete it first."
            )
        write_whole(path, text)
        self._written[real] = encoded(text)
        return True


def _holds(path: Path, data: bytes) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(data) + 1) == data
    return False


def _agrees(question: str) -> bool:
    with suppress(EOFError):
        return input(question).strip().lower() in ("y", "yes")
    return False
