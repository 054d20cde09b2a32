"""Parses text in any dialect into a `Program`. This is the entry point of the folder."""

from __future__ import annotations

from oddsmith.dialects.hints import reviewing_errors
from oddsmith.errors import OddsmithError
from oddsmith.source import Span
from oddsmith.syntax import nodes as n
from oddsmith.syntax.parser import parse_program, source_of

DIALECTS = ("oddsmith", "anydice", "roll20", "foundry", "avrae")


def dialect_of(dialect: str | None, name: str | None = None) -> str:
    """Returns the dialect that is asked for, or else the one that the file's extension names."""
    if dialect is None:
        _, dot, ending = (name or "").lower().rpartition(".")
        return ending if dot and ending in DIALECTS else "oddsmith"
    if not isinstance(dialect, str):
        raise TypeError(f"the dialect must be text, not {type(dialect).__name__}")
    if dialect.lower() not in DIALECTS:
        raise ValueError(f"the dialects are {', '.join(DIALECTS)}; not {dialect!r}")
    return dialect.lower()


def read(text: str, name: str | None = None, dialect: str | None = None) -> n.Program:
    """Returns the program in the text. `name` is the file name that errors will mention.

    An AnyDice program is only checked here. It becomes one statement, which is interpreted later.
    """
    if (dialect := dialect_of(dialect, name)) == "oddsmith":
        with reviewing_errors():
            return parse_program(text, name)
    source = source_of(text, name)
    whole = Span(source, 0, len(source.text))
    if dialect == "anydice":
        from oddsmith.dialects.anydice.syntax import parse_anydice  # imported late, for start-up

        with reviewing_errors(dialect):
            parse_anydice(whole)
        return n.Program(whole, (n.AnyDice(whole, True),))
    from oddsmith.dialects.rollers.programs import program_of

    with reviewing_errors(dialect):
        return program_of(source, dialect)


def translation(text: str, dialect: str) -> str:
    """Returns a roller's text in oddsmith's own language."""
    if (dialect := dialect_of(dialect)) == "anydice":
        hint = 'Its scopes are not ours. Run it as it is, with dialect="anydice".'
        raise OddsmithError("an AnyDice program has no translation", hint=hint)
    return read(text, None, dialect).span.text
