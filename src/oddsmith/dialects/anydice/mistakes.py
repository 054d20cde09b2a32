"""Tells `repairs/` what it needs to know to correct the spelling of an AnyDice program."""

from __future__ import annotations

import re

from oddsmith.dialects.anydice.builtins import BUILT_INS
from oddsmith.dialects.anydice.syntax import (
    parse_anydice,
    signature,
    unknown_function,
    unset_variable,
)
from oddsmith.errors import OddsmithError, ParseError
from oddsmith.repairs.faults import Faults
from oddsmith.repairs.spelling import Vocabulary
from oddsmith.source import Source, Span

VOCABULARY = Vocabulary(
    ("if", "else", "loop", "over", "output", "named", "set", "to", "function", "result"),
    {word for name in BUILT_INS for word in name if word != "?"},
    re.compile(r"[A-Z]?[a-z]{2,}|[a-z]|[A-Z_]+"),  # `NdS` is three words, and `Output` is one
    re.compile(r'\\[^\\]*\\|"[^"]*"'),
    ignores_case=False,
)


def faults_in(source: Source) -> Faults:
    """Returns the syntax error, or else each variable and function that is never defined."""
    try:
        parts = list(parse_anydice(Span(source, 0, len(source.text))).walk())
    except ParseError as error:
        return error
    variables = {p.parts[0].text for p in parts if p.kind in ("assign", "loop", "parameter")}
    functions = {*BUILT_INS, *[signature(part) for part in parts if part.kind == "function"]}
    faults: list[OddsmithError] = []
    for part in parts:
        if part.kind == "variable" and part.parts[0].text not in variables:
            faults.append(unset_variable(part))
        elif part.kind == "call" and signature(part) not in functions:
            faults.append(unknown_function(part))
    return faults
