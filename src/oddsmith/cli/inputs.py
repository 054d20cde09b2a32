"""Reads the command's files and mechanics, and joins them into one script."""

from __future__ import annotations

import os
import re
import sys

from oddsmith.dialects.reader import dialect_of, read
from oddsmith.errors import OddsmithError, ParseError
from oddsmith.frontend.files import Reader, read_text
from oddsmith.script import Script, definitions
from oddsmith.source import NOWHERE, Source, Span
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
        _refuse_quotes_of_the_shell(mechanic)
        statements += reader.expanded(
            read(mechanic, None, dialect_of(dialect, files[-1] if files else None))
        ).statements
    return Script(n.Program(programs[0].span if programs else NOWHERE, tuple(statements)))


def _refuse_quotes_of_the_shell(argument: str) -> None:
    """Refuses an argument such as `'2d6'`, which would be a text and not dice.

    Windows' cmd.exe does not remove single quotes. It also splits at the spaces between them, so
    `'2d6 + 1'` arrives as three arguments, of which the first is `'2d6`.
    """
    if re.fullmatch(r"'[^']*'?", argument):
        hint = 'Some shells, such as cmd.exe, know only double quotes. Write: oddsmith "2d6 + 1"'
        span = Span(Source(argument), 0, len(argument))
        raise ParseError("the shell has passed on the single quotes around this", span, hint)


def old_script(path: str, mechanics: list[str], reader: Reader, dialect: str | None) -> Script:
    """Returns the script of the file for `--against`, which uses its own files afresh."""
    own = reader.afresh()
    script = combined_script([path], [read_input(path, own, dialect)], mechanics, own, dialect)
    reader.read |= own.read
    return script
