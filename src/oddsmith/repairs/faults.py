"""Lists what is wrong with a text, as far as that can be told without running it.

A text is checked by itself. So a name that comes from a used file, a parameter or an earlier line
of the REPL counts as a fault. That does no harm, because `offers.py` only compares the faults
before an edit with those after it.
"""

from __future__ import annotations

from functools import cache

from oddsmith.core.builtins import Function
from oddsmith.core.recursion_limit import with_headroom
from oddsmith.errors import EvaluationError, OddsmithError, ParseError
from oddsmith.frontend.fields import fields_in, unknown_fields
from oddsmith.frontend.lowering import Lowering
from oddsmith.frontend.names import Meaning, Names
from oddsmith.notices import without_notices
from oddsmith.source import Source
from oddsmith.syntax import nodes as n
from oddsmith.syntax.parser import program_in, with_bare_expectations

Faults = ParseError | list[OddsmithError]
"""The error of a text that does not parse, or else an error for each of its other faults."""


def faults_in(source: Source) -> Faults:
    """Returns the faults of a text in oddsmith's own language."""
    try:
        program = program_in(source)
        program = n.Program(program.span, with_bare_expectations(program.statements, ()))
    except ParseError as error:
        return error
    faults = with_headroom(lambda: _misused_names(program), lambda: n.nesting(program))
    faults += unknown_fields([program], cache(lambda: fields_in([program])))
    for node in program.walk():
        if isinstance(node, n.Logic) and any(map(_is_never_a_truth, node.operands)):
            faults.append(EvaluationError("this must be true or false", node.span))
    return faults


def _is_never_a_truth(node: n.Node) -> bool:
    if isinstance(node, n.Literal):
        return node.span.text.lower() not in ("true", "false")
    if isinstance(node, n.Count):
        return True
    return isinstance(node, n.Dice) and isinstance(node.die, n.SidedDie)


class _ForgivingNames(Names):
    """A symbol table that records each use of an unknown name, and carries on."""

    def __init__(self) -> None:
        super().__init__()
        self.unknown: list[OddsmithError] = []

    def meaning(self, use: n.Name, arguments: int | None) -> Meaning | Function | None:
        try:
            return super().meaning(use, arguments)
        except EvaluationError as error:
            self.unknown.append(error)
            return None


def _misused_names(program: n.Program) -> list[OddsmithError]:
    """Returns an error for each use of an unknown name, and for the first misuse of a known one."""
    names = _ForgivingNames()
    try:
        with without_notices():
            Lowering(None, names).check(program.statements)
    except (EvaluationError, ParseError) as error:
        return [*names.unknown, error]
    return names.unknown
