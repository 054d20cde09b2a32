"""Turns a roller's whole text into a `Program`, with one output for each roll."""

from __future__ import annotations

import re

from oddsmith.dialects.rollers.chat import TOOLS, Formula, formulas_in, notice_of_unrolled_dice
from oddsmith.errors import ParseError
from oddsmith.notices import Notice
from oddsmith.source import Source, Span, Translation
from oddsmith.syntax import nodes as n
from oddsmith.syntax.parser import program_in, source_of


def program_of(source: Source, dialect: str) -> n.Program:
    """Returns the program for a roller's text.

    Each roll is translated into one line, and those lines are parsed as usual. Their source is a
    `Translation`, so that errors can point back at what the user typed.
    """
    formulas: list[Formula] = []
    further: set[int] = set()
    about_chat: list[Notice] = []
    for match in re.finditer(r"\S(.*\S)?", source.text):
        found = formulas_in(line := Span(source, *match.span()), TOOLS[dialect])
        if not found and (notice := notice_of_unrolled_dice(line)):
            about_chat.append(notice)
        if len(found) > 1:
            message = (
                f"this line has {len(found):,} rolls, and each is a row; "
                "where one result is asked for, it is the first"
            )
            found[1] = found[1]._replace(
                notices=(Notice(message, found[1].typed), *found[1].notices)
            )
        further.update(range(len(formulas) + 1, len(formulas) + len(found)))
        formulas += found
    if not formulas and source.text.strip():
        raise ParseError("this has no dice to roll", Span(source, 0, len(source.text)))
    # Without parentheses, a line that starts with a minus would continue the line above.
    lines = [f"({f.text})" if i and f.text[0] == "-" else f.text for i, f in enumerate(formulas)]
    text = source_of("\n".join(lines), None).text
    origins = tuple([(formula.typed, tuple(formula.pieces.items())) for formula in formulas])
    program = program_in(Translation(text, source.name, origins))
    outputs: list[n.Statement] = []
    for index, (output, formula) in enumerate(zip(program.statements, formulas, strict=True)):
        assert isinstance(output, n.Output)
        label = n.Verbatim(formula.typed, formula.label)
        parts = output.span, label, output.expression, None, (), None
        notices = formula.notices if index else (*about_chat, *formula.notices)
        outputs.append(n.Translated(*parts, notices, index in further))
    return n.Program(program.span, tuple(outputs))
