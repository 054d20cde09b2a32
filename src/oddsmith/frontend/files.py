"""Reads files, and replaces each `use` with the definitions or the records of its file."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from io import BufferedIOBase
from typing import BinaryIO

from oddsmith.errors import EvaluationError, OddsmithError, ParseError
from oddsmith.frontend.variants import with_settings
from oddsmith.limits import budget, exceeded
from oddsmith.source import Source, Span, UsedSource
from oddsmith.syntax import nodes as n
from oddsmith.syntax.parser import program_in, source_of


def read_text(file: BinaryIO | BufferedIOBase, name: str) -> str:
    """Returns the contents of a binary file as UTF-8, or raises an error if it is too long."""
    most = int(min(budget().limits.source_bytes, 2**31))
    data = file.read(most + 1)
    if len(data) > most:
        raise exceeded("source_bytes", f"{name} is too long")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        before = data[: error.start].decode()
        span = Span(Source(before + "\ufffd", name), len(before), len(before) + 1)
        hint = 'Save the file as UTF-8. In Excel, pick the file type "CSV UTF-8".'
        hint = hint if name.lower().endswith((".csv", ".tsv")) else "Save the file as UTF-8."
        raise ParseError("this is not UTF-8 text", span, hint) from None


def text_of(path: str, mention: Span | None = None) -> str:
    """Returns the text of the file at `path`. An error points at `mention`, such as a `use`."""
    try:
        with open(path, "rb") as file:
            return read_text(file, path)
    except (OSError, ValueError) as error:
        reason = error.strerror or "" if isinstance(error, OSError) else "that is not a path"
        reason = "it is a folder" if os.path.isdir(path) else reason.lower()
        raise OddsmithError(f"cannot read {path}: {reason}", mention) from error


class Reader:
    """Expands `use` statements. A file's definitions replace its first `use`, and appear once."""

    def __init__(
        self,
        read: frozenset[str] = frozenset(),
        before_reading: Callable[[str], None] = lambda path: None,
        files: Mapping[str, str] | None = None,
        *,
        for_the_repl: bool = False,
    ) -> None:
        """Makes a reader that treats the real paths in `read` as already used.

        `before_reading` is called with each path before it is read. If `files` maps paths to texts,
        the reader uses only those and never the disk. With `for_the_repl`, the definitions of a
        used file are treated as if they had been typed.
        """
        self._files, self._for_the_repl = files, for_the_repl
        self.read = set(read)
        """The real path of every file that has been used."""
        self._before_reading = before_reading
        self._open: list[str] = []

    def afresh(self) -> Reader:
        """Returns a reader like this one that has used no file yet."""
        return Reader(before_reading=self._before_reading, files=self._files)

    def text(self, path: str, mention: Span | None = None) -> str:
        self._before_reading(path)
        if self._files is None:
            return text_of(path, mention)
        if (text := self._files.get(os.path.normpath(path).replace(os.sep, "/"))) is None:
            raise OddsmithError(f"there is no file {path} to use here", mention)
        return text

    def expanded(self, program: n.Program, path: str | None = None) -> n.Program:
        """Returns the program with each `use` expanded. `path` is its own file, if any."""
        statements: list[n.Statement] = []
        for statement in program.statements:
            statements += self.replacements(statement, path, statements)
        return n.Program(program.span, tuple(statements))

    def replacements(
        self, statement: n.Statement, user: str | None, above: Sequence[n.Node]
    ) -> Sequence[n.Statement]:
        """Returns the statements that stand for this one, once any file that it names is read.

        `user` is the path of the file that has the statement, and `above` holds those before it.
        """
        if isinstance(statement, n.UseWith):
            settings = tuple([self._with_its_data(let, user) for let in statement.settings])
            statement = replace(statement, settings=settings)
        if isinstance(statement, n.Use):
            return self._used(statement, user, above)
        return [self._with_its_data(statement, user) if isinstance(statement, n.Let) else statement]

    def _with_its_data(self, let: n.Let, user: str | None) -> n.Let:
        """Returns the `let` with the records of the spreadsheet that it uses, if it uses one."""
        if not isinstance(data := let.value, n.DataFile):
            return let
        from oddsmith.spreadsheets.records import spreadsheet_in  # start-up time counts

        path = os.path.join(os.path.dirname(user or ""), data.path)
        self.read.add(os.path.realpath(path) if self._files is None else path)
        try:
            sheet = spreadsheet_in(
                source_of(self.text(path, data.span), path).text, path, data.span
            )
        except OddsmithError as error:
            error.locate(data.span)
            raise
        return replace(let, value=sheet)

    def _used(self, use: n.Use, user: str | None, above: Sequence[n.Node]) -> list[n.Let | n.Def]:
        """Returns the definitions that replace a `use`, or none if its file was already used."""
        path = os.path.join(os.path.dirname(user or ""), use.path)
        canonical = os.path.realpath if self._files is None else os.path.normpath
        real, users = canonical(path), [*self._open, canonical(user) if user else ""]
        if real in users:
            circle = " -> ".join(map(os.path.basename, [*users[users.index(real) :], real]))
            raise OddsmithError(f"these files use each other in a circle: {circle}", use.span)
        if real in self.read and isinstance(use, n.UseWith):
            hint = "Put the `with` on the first `use`. To compare several values, use a `for`."
            raise EvaluationError(f"{use.path} has already been used", use.span, hint)
        if real in self.read:
            return []
        self.read.add(real)
        outer, self._open = self._open, users
        try:
            source = source_of(self.text(path, use.span), path)
            if not self._for_the_repl:
                source = UsedSource(source.text, path, use=use.span)
            program = self.expanded(program_in(source), path)
        finally:
            self._open = outer
        definitions = [s for s in program.statements if isinstance(s, n.Let | n.Def)]
        return with_settings(use, definitions, above) if isinstance(use, n.UseWith) else definitions
