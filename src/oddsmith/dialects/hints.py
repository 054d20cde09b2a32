"""Reviews each error on its way to the user, and gives it the best fixes that can be found.

If a roller can read the line, the hint gives its translation. If the text is AnyDice, the hint says
how to run that. Otherwise `repairs/` looks for a habit of writing, a misspelling or a lost bracket.
"""

from __future__ import annotations

import re
from contextlib import suppress

from oddsmith.dialects.lookalikes import impossible_test
from oddsmith.errors import Fix, LimitError, OddsmithError
from oddsmith.source import CellSource, Source, Span, Translation
from oddsmith.syntax.parser import parse_program

_LONGEST_LINE, _LONGEST_PROGRAM = 300, 20_000
"""Longer text gets no such hint. Trying each dialect takes time, and long hints do not help."""
_LONGEST_TO_REPAIR = 50_000
"""A longer text keeps the fixes that its error came with, since trying each one reads all of it."""


class reviewing_errors:
    """A context manager that improves any error raised inside it, in a text of the given dialect.

    An error in translated text is moved to the text that the user typed.
    """

    def __init__(self, dialect: str = "oddsmith") -> None:
        self._dialect = dialect

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if not isinstance(error, OddsmithError) or not error.span or error.is_reviewed:
            return
        error.is_reviewed = True
        if isinstance(source := error.span.source, Translation):
            error.span = source.typed(error.span)
            error.advise(None if error.readings else error.hint)  # its fixes would edit our text
        elif not isinstance(error, LimitError) and not isinstance(source, CellSource):
            with suppress(LimitError):  # the error itself matters more than its fixes
                if not (error.may_be_foreign and _offers_another_notation(error, error.span)):
                    _repair(error, error.span, self._dialect)


def _repair(error: OddsmithError, place: Span, dialect: str) -> None:
    """Gives the error the fixes that mend its text. The imports are late, for start-up time."""
    from oddsmith.repairs import brackets, faults, offers, spelling

    if not 0 < len(place.source.text) <= _LONGEST_TO_REPAIR:
        return
    if dialect == "anydice":
        from oddsmith.dialects.anydice import mistakes

        repairer = offers.Repairer(error, place, mistakes.faults_in)
        repairer.offer_a_spelling(mistakes.VOCABULARY)
    elif dialect == "oddsmith" and not brackets.point_at_a_lost_bracket(error, place):
        repairer = offers.Repairer(error, place, faults.faults_in)
        if not repairer.offer_our_notation():
            repairer.keep_what_parses()
            repairer.offer_a_spelling(spelling.ODDSMITH)


def _offers_another_notation(error: OddsmithError, span: Span) -> bool:
    """Returns whether the error's line is in another notation. If so, its hint is replaced."""
    start = span.start - len(span.before)
    line = Span(span.source, start, span.start + len((span.text + span.after).partition("\n")[0]))
    if error.readings and not _needs_a_tools_reading(error, line):
        return False
    if len(line.text) <= _LONGEST_LINE and (found := _translations(line)):
        error.offer_readings(found)
        return True
    is_a_call = re.match(r"\s*\[[a-z]+ [^,]*$", line.text)
    if not error.readings and (
        _is_anydice(span.source.text)
        or (is_a_call and _is_anydice("output " + line.text, calls=True))
    ):
        error.advise(
            'This is AnyDice\'s notation. Run it with --from anydice, or dialect="anydice".'
        )
        return True
    return False


def _needs_a_tools_reading(error: OddsmithError, line: Span) -> bool:
    """Returns whether the error's own readings should give way to the rollers' translations.

    They are enough for one plain tabletop modifier. With more than that, the tools differ.
    """
    plain = re.fullmatch(r"\s*\d*d\d+([rd]|(ro|rr|cs|!!?)[<>=]+)\d+\s*", line.text, re.IGNORECASE)
    return "tabletops" in error.message and not plain


def _translations(line: Span) -> list[Fix]:
    """Returns a fix for each valid translation of the line, which names the tools that give it."""
    from oddsmith.dialects.rollers.chat import TOOLS, guessed  # imported late, for start-up

    found: dict[str, list[str]] = {}
    for tool in TOOLS.values():
        with suppress(OddsmithError):
            text = guessed(line, tool)
            # Nobody means `3d6x10` as dice that explode on a 10.
            if text != line.text.strip() and not _has_an_impossible_test(text):
                found.setdefault(text, []).append(tool.name)
    return [
        Fix(f"From {' or '.join(tools)}? Here that is written", line.lines, text)
        for text, tools in found.items()
    ]


def _has_an_impossible_test(text: str) -> bool:
    """Whether the text has a test that no die can pass. Raises an error if it does not parse."""
    return any(map(impossible_test, parse_program(text).walk()))


def _is_anydice(text: str, *, calls: bool = False) -> bool:
    """Returns whether the text parses as AnyDice.

    With `calls`, it must also call one of AnyDice's built-in functions.
    """
    from oddsmith.dialects.anydice.builtins import BUILT_INS
    from oddsmith.dialects.anydice.syntax import parse_anydice, signature

    with suppress(OddsmithError):
        if len(text) <= _LONGEST_PROGRAM:
            parts = list(parse_anydice(Span(Source(text), 0, len(text))).walk())
            known = any(part.kind == "call" and signature(part) in BUILT_INS for part in parts)
            return known if calls else len(parts) > 1
    return False
