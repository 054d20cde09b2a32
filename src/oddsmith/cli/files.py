"""Tells file names from mechanics on the command line, and writes output files atomically."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from oddsmith.errors import OddsmithError, ParseError
from oddsmith.syntax.nodes import Dice
from oddsmith.syntax.parser import parse_program

_ENDING = re.compile(r"\.((any)?dice|roll20|foundry|avrae)$", re.IGNORECASE)
_PATH_LIKE = re.compile(r"[^\n\"']*\.dice|[\w~./\\ -]*[^\W\d]\.[^\W\d]\w*", re.IGNORECASE)


def files_among(arguments: Iterable[str]) -> list[str]:
    """Returns the arguments that name files. The others are mechanics."""
    files: list[str] = []
    for argument in arguments:
        files += [argument] if _names_a_file(argument, after_a_file=bool(files)) else []
    return files


def _names_a_file(argument: str, *, after_a_file: bool) -> bool:
    """Whether an argument is a file's name, judging by its form and by whether the file exists.

    `d6` is a die even if a file has that name. After a file, `r.hits` is a field of its `r`.
    """
    path_like = bool(_PATH_LIKE.fullmatch(argument[-300:])) and "#" not in argument
    exists = os.path.exists(argument)
    if argument == "-" or (path_like and (exists or not after_a_file or _ENDING.search(argument))):
        return True
    if not exists and not path_like:
        return False
    try:
        program = parse_program(argument)
    except ParseError:
        return True
    return exists and not any(isinstance(node, Dice) for node in program.walk())


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def refuse_to_overwrite(target: Path, inputs: Iterable[str | int]) -> None:
    """Raises an error if the target is one of the inputs, which are paths or file descriptors."""
    if os.path.isfile(target):
        for source in inputs:
            if os.path.exists(source) and os.path.samestat(os.stat(source), target.stat()):
                raise OddsmithError(f"{target} is an input, and will not be overwritten")


def _is_a_stream(target: Path) -> bool:
    """Whether the target must be appended to, rather than replaced.

    A device or a pipe cannot be replaced, and the file behind /dev/stdout must not be.
    """
    folder = os.path.realpath(target.parent)
    descriptor = folder == "/dev" or re.fullmatch(r"/dev/fd|/proc/.*/fd", folder)
    return bool(descriptor) or (os.path.exists(target) and not os.path.isfile(target))


def write_whole(target: Path, text: str) -> None:
    """Writes the text through a temporary file, so that a failure leaves the old file intact."""
    data = encoded(text)
    try:
        if _is_a_stream(target):
            with target.open("ab") as stream:
                stream.write(data)
            return
        with suppress(FileNotFoundError):
            target.stat()  # a loop of links is an error, and not a file to replace
        final = Path(os.path.realpath(target))
        draft = final.with_name(f".oddsmith-{os.urandom(8).hex()}.tmp")
        try:
            draft.write_bytes(data)
            if final.exists():
                shutil.copymode(final, draft)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OddsmithError(f"cannot write {target}: {(error.strerror or '').lower()}") from error
