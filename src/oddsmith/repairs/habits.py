"""Proposes our notation for what people write out of habit, from prose or from programming.

    5d6 count 5+ at least 2     becomes     5d6 count >=5 >= 2

Each habit is a pattern with a replacement. It applies only where it touches a fault, so a part of
the line that is already valid is left alone. `offers.py` checks the result.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from oddsmith.source import Span
from oddsmith.syntax.words import KEYWORDS

_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_WORDS_FOR_SIGNS = {
    "greater than or equal to": ">=",
    "less than or equal to": "<=",
    "no less than": ">=",
    "no more than": "<=",
    "plus": "+",
    "minus": "-",
    "times": "*",
    "at least": ">=",
    "at most": "<=",
    "more than": ">",
    "greater than": ">",
    "higher than": ">",
    "less than": "<",
    "fewer than": "<",
    "lower than": "<",
    "exactly": "==",
    "equals": "==",
    "is not": "!=",
    "is": "==",
}
_CLAUSE = r"\b(?:count|reroll|while|explode|compound|keep|drop|match)\s+"
_FACE = r"""(?:-?\d+\b(?![.\d])|"[^"]*"|'[^']*')"""
_WITH_COMMAS = rf"{_FACE}(?:\s*,\s*{_FACE})"
_FACES = rf"({_WITH_COMMAS}*(?:\s*,?\s*(?:or|and)\b\s*{_FACE})+|{_WITH_COMMAS}+)"
"""Matches `4, 5 or 6`, and `5, 6`. A comma after the `or` is not part of the list."""
_NO_OPERAND = rf"(?=[ \t]*(?:$|[\n,;)\]}}<>=!#]|(?:{'|'.join([*KEYWORDS, *_WORDS_FOR_SIGNS])})\b))"
"""Matches where no operand follows, to tell `5+` from `5+1`."""
_OR_MORE = rf"\s*(?:\+{_NO_OPERAND}|or (?:more|higher|better|above|greater)\b)"
_OR_LESS = rf"\s*(?:-{_NO_OPERAND}|or (?:less|fewer|lower|below|under)\b)"

_Replacement = str | Callable[[re.Match[str]], str]


def _listed(faces: str) -> str:
    return f"[{', '.join(re.findall(_FACE, faces))}]"


def _sign_for(words: str) -> str:
    return _WORDS_FOR_SIGNS[words.lower()]


def _in_digits(word: str) -> str:
    return str(_NUMBER_WORDS.index(word.lower()))


_HABITS: list[tuple[str, _Replacement]] = [
    # Several faces: `count 5,6`, `count 5 or 6`, `d6 == 5 or 6` and `for n in 1,2,3`.
    (rf"({_CLAUSE}|\bin\s+)(?:==?\s*)?{_FACES}", lambda found: found[1] + _listed(found[2])),
    (rf"(\bas\s+\S+,\s*){_FACES}(?=\s+as\b)", lambda found: found[1] + _listed(found[2])),
    (rf"\s*(?<![<>!=])==?\s*{_FACES}", lambda found: f" in {_listed(found[1])}"),
    # A target number: `count 5+`, `d20 >= 15+` and `reroll 2 or less`.
    (rf"({_CLAUSE}|,\s*)(\d+){_OR_MORE}", r"\1>=\2"),
    (rf"({_CLAUSE}|,\s*)(\d+){_OR_LESS}", r"\1<=\2"),
    (rf"(?:[>=]?=\s*|(?<=[\w)] ))(\d+){_OR_MORE}", r">= \1"),
    (rf"(?:[<=]?=\s*|(?<=[\w)] ))(\d+){_OR_LESS}", r"<= \1"),
    # A range: `7-9 as 1` and `between 7 and 9`.
    (r"(\d+)-(\d+)(?=\s+as\b)", r"\1..\2"),
    (r"\b(?:is\s+)?between\s+(\d+)\s+and\s+(\d+)", r"in \1..\2"),
    # Prose in a clause: `drop the lowest`, `keep best 3`, `explode on 10` and `reroll 1s`.
    (rf"({_CLAUSE})(?:the|on)\s+(?=[\d<>]|high|low|best|worst)", r"\1"),
    (rf"({_CLAUSE})(?:best|top)\b", r"\1highest"),
    (rf"({_CLAUSE})(?:worst|bottom)\b", r"\1lowest"),
    (rf"({_CLAUSE}\d+)s\b", r"\1"),
    # Words for signs and numbers.
    (rf"\b(?:is\s+)?({'|'.join(_WORDS_FOR_SIGNS)})\b", lambda found: _sign_for(found[1])),
    (r"(?<=\d)\s*x\s*(?=\d)", " * "),
    (rf"\b({'|'.join(_NUMBER_WORDS)})\b(?:\s+(?=d\d))?", lambda found: _in_digits(found[1])),
    # Signs from mathematics and from programming.
    (r"\*\*", "^"),
    (r"\s*&&?\s*", " and "),
    (r"\s*\|\|?\s*", " or "),
    ("<>|!==", "!="),
    ("===", "=="),
    ("=>", ">="),
    ("=<", "<="),
    (r"…|\.\.\.", ".."),
    ("—", "-"),
    ("^//", "#"),
    # Numbers: `1,000`, `2,5` and `.5`. After a clause, a comma is far more likely to list faces.
    (r"^[^\[({,]*\b[1-9]\d{0,2}(?:,\d{3})+\b", lambda found: found[0].replace(",", "")),
    (rf"^(?!.*{_CLAUSE})([^\[({{,]*\b\d+),(\d+)\b(?!,)", r"\1.\2"),
    (r"(?<![\w.])\.(\d)", r"0.\1"),
    # Dice: `3d 6`, `3dsides` and `nd6`.
    (r"(?<![\w)])(\d*)d\s+(\d+)", r"\1d\2"),
    (r"(?<![\w)])(\d+)d([a-eg-z]\w*)", r"\1d(\2)"),
    (r"^([a-ce-z])(d\d+)", r"\1 \2"),
]


def in_our_notation(fault: Span) -> str | None:
    """Returns the fault's lines with one habit rewritten, or None if no habit touches the fault."""
    lines = fault.lines
    # The fault is widened by the blanks around it, since the parser may stop just after a habit.
    start = fault.start - lines.start - (len(fault.before) - len(fault.before.rstrip()))
    end = fault.end - lines.start
    for pattern, replacement in _HABITS:
        for found in re.finditer(pattern, lines.text, re.IGNORECASE):
            if found.start() <= end and start <= found.end():
                ours = replacement(found) if callable(replacement) else found.expand(replacement)
                return lines.text[: found.start()] + ours + lines.text[found.end() :]
    return None
