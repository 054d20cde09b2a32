"""Reads the command's files and mechanics, and joins them into one script."""

from __future__ import annotations

import os
import sys

from oddsmith.dialects.reader import dialect_of, read
from oddsmith.errors import OddsmithError
from oddsmith.frontend.files import Reader, read_text
from oddsmith.script import Script, definitions
from oddsmith.source import NOWHERE
from oddsmith.syntax import nodes as n

_STANDARD_INPUT = "standard input"


def read_input(path: str, reader: Reader, dialect: str | None = None) -> n.Program:
    """Returns the program in a file, or in standard input if the path is `-`."""
    if path != "-":
        return read(reader.text(path), path, dialect)
    if sys.stdin is None:
        raise OddsmithError("standard input is closed")
    return read(read_text(sys.stdin.buffer, _STANDARD_INPUT), _STANDARD_INPUT, dialect)


def combined_script(
    files: list[str],
    programs: list[n.Program],
    mechanics: list[str],
    reader: Reader,
    dialect: str | None,
) -> Script:
    """Returns one script of the files' `programs` in order, followed by the mechanics.

    Each of several files starts a new table, under its name. If there are mechanics, the files
    supply only their definitions.
    """
    statements: list[n.Statement] = []
    for path, program in zip(files, programs, strict=True):
        name = _STANDARD_INPUT if path == "-" else path
        statements += [n.FileStart(program.span, None, "exactly", name)] if files[1:] else []
        statements += reader.expanded(program, path).statements
        reader.read.add(os.path.realpath(path))
    if mechanics:
        statements = definitions(statements)
    for mechanic in mechanics:
        statements += reader.expanded(
            read(mechanic, None, dialect_of(dialect, files[-1] if files else None))
        ).statements
    return Script(n.Program(programs[0].span if programs else NOWHERE, tuple(statements)))


def old_script(path: str, mechanics: list[str], reader: Reader, dialect: str | None) -> Script:
    """Returns the script of the file for `--against`, which uses its own files afresh."""
    own = reader.afresh()
    script = combined_script([path], [read_input(path, own, dialect)], mechanics, own, dialect)
    reader.read |= own.read
    return script
