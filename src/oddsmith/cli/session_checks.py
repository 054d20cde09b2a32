"""Finds the statements that the REPL accepted, but that would stop a saved file from running.

The REPL accepts a definition that reads a field before any record has it, and the heading of a
search before its rows. `session_text.py` saves those as comments if they were never completed.
"""

from __future__ import annotations

from collections.abc import Sequence

from oddsmith.cli.workbook import Workbook, idle_searches
from oddsmith.errors import EvaluationError
from oddsmith.frontend.fields import fields_in, refuse_unknown_fields
from oddsmith.syntax import nodes as n
from oddsmith.syntax.parser import parse_program

Faults = dict[int, tuple[str, str]]
"""Maps the `id` of each statement that cannot run to its first line and the reason."""


def faults_of(versions: Sequence[Workbook]) -> list[Faults]:
    """Returns the faults of each version of a workbook. The last version is the current one."""
    settings = [parse_program(text) for version in versions for text in version.settings.values()]
    fields = fields_in([*settings, *[own for version in versions for own in version.statements]])
    return [_faults(version, fields) for version in versions]


def _faults(book: Workbook, fields: list[str]) -> Faults:
    """Returns the faults of one version, given the fields that the whole session defines."""
    statements, idle = book.statements, idle_searches(book.entries)
    reasons = dict.fromkeys(idle, "it has no rows to search")
    for statement in statements:
        try:
            refuse_unknown_fields([statement], lambda: fields)
        except EvaluationError as error:
            reasons[id(statement)] = error.message

    # A definition that uses a faulty one is left out with it.
    uses = book.uses() if reasons else {}
    faulty = [statement for statement in statements if id(statement) in reasons]
    for statement in faulty:
        lost = {id(name) for name in n.defined_by(statement) if name.name not in book.settings}
        for user in [own for own in statements if n.defined_by(own) and id(own) not in reasons]:
            if any(id(uses.get(id(node))) in lost for node in user.walk()):
                reasons[id(user)] = reasons[id(statement)]
                faulty.append(user)
    return {id(own): (own.span.text.partition("\n")[0], reasons[id(own)]) for own in faulty}
