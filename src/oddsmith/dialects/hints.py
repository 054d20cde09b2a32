"""Improves the hint of an error when the text seems to be in another tool's notation.

If a roller can read the line, the hint gives its translation. If it is AnyDice, the hint says how
to run that. Otherwise common foreign spellings are replaced, so that `d6 <> 3` gets the hint `d6 !=
3`. A reading is a corrected text that an error offers.
"""

from __future__ import annotations

import re
from contextlib import suppress

from oddsmith.errors import Fix, OddsmithError
from oddsmith.source import Source, Span, Translation
from oddsmith.syntax.parser import parse_program

_LONGEST_LINE, _LONGEST_PROGRAM = 300, 20_000
"""Longer text gets no such hint. Trying each dialect takes time, and long hints do not help."""
_FOREIGN_SPELLINGS = (
    (r"\*\*", "^"),
    (r"\s*&&?\s*", " and "),
    (r"\s*\|\|?\s*", " or "),
    ("<>", "!="),
    ("=>", ">="),
    ("=<", "<="),
    (r"…|\.\.\.", ".."),
    ("—", "-"),
    ("^//", "#"),
    (r"^([^\[({]*\d),(\d{3})\b", r"\1\2"),
    (r"^([^\[({]*\d),(\d)", r"\1.\2"),
    (r"(?<![\w.])\.(\d)", r"0.\1"),
    (r"(?<![\w)])(\d*)d\s+(\d+)", r"\1d\2"),
    (r"(?<![\w)])(\d+)d([a-eg-z]\w*)", r"\1d(\2)"),
    (r"^([a-ce-z])(d\d+)", r"\1 \2"),
)
"""Patterns for spellings from mathematics and programming, each with its replacement."""


class offering_translations:
    """A context manager that adjusts any error raised inside it.

    An error in translated text is moved to the text that the user typed. An error in text that may
    be foreign gets a better hint.
    """

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if not isinstance(error, OddsmithError) or not error.span:
            return
        if isinstance(source := error.span.source, Translation):
            error.span, error.may_be_foreign = source.typed(error.span), False
            error.advise(None if error.readings else error.hint)  # its fixes would edit our text
        elif error.may_be_foreign:
            error.may_be_foreign = False
            _offer(error, error.span)
            if error.readings and _is_one_short_line(error.span.source.text):
                _offer_only_what_parses(error)


def _offer(error: OddsmithError, span: Span) -> None:
    """Replaces the error's hint if its line can be read as another notation."""
    start = span.start - len(span.before)
    line = Span(span.source, start, span.start + len((span.text + span.after).partition("\n")[0]))
    if error.readings and not _needs_a_tools_reading(error, line):
        return
    if len(line.text) <= _LONGEST_LINE and (found := _translations(line)):
        error.offer_readings(found)
    elif error.readings:
        return
    elif _is_anydice(span.source.text) or (
        re.match(r"\s*\[[a-z]+ [^,]*$", line.text)
        and _is_anydice("output " + line.text, calls=True)
    ):
        error.advise(
            'This is AnyDice\'s notation. Run it with --from anydice, or dialect="anydice".'
        )
    elif len(line.text) <= _LONGEST_LINE and '"' not in line.text and "'" not in line.text:
        text = line.text.strip()
        for foreign, ours in _FOREIGN_SPELLINGS:
            text = re.sub(foreign, ours, text)
        if text != line.text.strip() and _parses(text):
            error.advise(Fix("Here that is written", line.lines, text))


def _is_one_short_line(text: str) -> bool:
    return len(text) <= _LONGEST_LINE and "\n" not in text.strip()


def _offer_only_what_parses(error: OddsmithError) -> None:
    """Removes the readings that do not parse, because the line has a second fault.

    If the second fault has readings that do parse, those are offered instead.
    """
    offers = []
    for fix in error.fixes:
        try:
            parse_program(fix.reading)
        except OddsmithError as second:
            mended = filter(_parses, second.readings)
            offers += [Fix(fix.title, fix.span.lines, text) for text in mended]
        else:
            offers.append(fix)
    error.offer_readings(offers)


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
            if text != line.text.strip() and _parses(text):
                found.setdefault(text, []).append(tool.name)
    return [
        Fix(f"From {' or '.join(tools)}? Here that is written", line.lines, text)
        for text, tools in found.items()
    ]


def _parses(text: str) -> bool:
    with suppress(OddsmithError):
        return bool(parse_program(text))
    return False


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
