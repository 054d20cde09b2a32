"""Recovers the comments between statements, which the AST omits, so the REPL can save them."""

from __future__ import annotations

import re
from typing import NamedTuple

from oddsmith.syntax import nodes as n


class Comment(NamedTuple):
    text: str
    trails: bool
    """Whether the comment is on the same line as the end of the previous statement."""


def with_comments(program: n.Program) -> list[n.Statement | Comment]:
    """Returns the program's statements and the comments between them, in source order."""
    text, found, end = program.span.source.text, list[n.Statement | Comment](), 0
    for statement in [*program.statements, None]:
        gap = text[end : statement.span.start if statement else len(text)]
        for comment in re.finditer("#.*", gap):
            found.append(Comment(comment[0], end > 0 and "\n" not in gap[: comment.start()]))
        if statement:
            found.append(statement)
            end = statement.span.end
    return found
