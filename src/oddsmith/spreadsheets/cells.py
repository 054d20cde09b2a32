"""Reads the text of one cell as a number, a truth or some dice.

A number is written as a spreadsheet program would show it, in English or in German settings:

    12    -3    65%    1/2    1.5    1,5    1,234.5    1.234,5    2E+03

Only one form is in doubt. `1,250` and `1.250` are each a decimal in one language, and a number of
thousands in the other. `records.py` decides those from the rest of the file.
"""

from __future__ import annotations

import re
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from oddsmith.errors import ParseError
from oddsmith.limits import check_bits
from oddsmith.maths.tail import Number, tidy
from oddsmith.model.values import FALSE, TRUE
from oddsmith.source import Span
from oddsmith.syntax import nodes as n
from oddsmith.syntax.parser import program_in

MARKS = ".", ","
"""The two characters that can mark the decimals of a number."""
TRUTHS = {"true": TRUE, "false": FALSE, "wahr": TRUE, "falsch": FALSE}
"""The truths as spreadsheet programs save them, in English and in German."""

_SPACES = " \u00a0\u202f"
_FRACTION = re.compile(r"([-+−]?)(?:([0-9]+) )?([0-9]+)/(0*[1-9][0-9]*)")
_DECIMALS = {
    mark: re.compile(
        rf"([-+−]?)(?=[{mark}]?[0-9])([1-9][0-9]{{0,2}}(?:[{other}{_SPACES}][0-9]{{3}})+|[0-9]*)"
        rf"(?:[{mark}]([0-9]+))?([eE][-+][0-9]{{1,3}})?[{_SPACES}]?(%?)"
    )
    for mark, other in (MARKS, MARKS[::-1])
}
"""For each decimal mark, the pattern of a number. The other mark may separate its thousands."""

_IN_DICE = n.Dice, n.SidedDie, n.OwnDie, n.Face, n.Range, n.Clause, n.Rank, n.Test, n.Rule
_IN_ARITHMETIC = n.Literal, n.Arithmetic, n.Negate, n.Power, n.Group
_MAY_BE_DICE = re.compile(r"d[0-9f%({]|^[0-9\s()]+[+*][0-9\s()+*]+$", re.IGNORECASE)
"""Arithmetic without dice may only add and multiply, since `1-3` or `1/2/26` is a range or a date.
"""


def marks_for(text: str) -> list[str]:
    """Returns each decimal mark with which the text is a number. `12` is one with either mark."""
    if _FRACTION.fullmatch(text):
        return list(MARKS)
    return [mark for mark in MARKS if _DECIMALS[mark].fullmatch(text)]


def is_an_amount(text: str) -> bool:
    return bool(marks_for(text))


def number_in(text: str, mark: str) -> Number:
    """Returns the exact value of a number. `mark` must be one of its `marks_for`."""
    check_bits(3.32 * len(text))
    if fraction := _FRACTION.fullmatch(text):
        sign, *parts = fraction.groups("0")
        whole, top, bottom = [Fraction(Decimal(part)) for part in parts]
        value = whole + top / bottom
    else:
        decimal = _DECIMALS[mark].fullmatch(text)
        assert decimal
        sign, grouped, places, exponent, percent = decimal.groups("")
        digits = "".join(filter(str.isdigit, grouped))
        value = Fraction(Decimal(f"0{digits}.{places}{exponent}")) / (100 if percent else 1)
    return tidy(-value if sign in ("-", "−") else value)


def dice_in(cell: Span) -> n.Node | None:
    """Returns the AST of a cell such as `2D6+1`, or None if it has anything but dice and numbers.

    A cell is data. So it can have no name, no call, no text and no statement.
    """
    if not _MAY_BE_DICE.search(cell.text):
        return None
    with suppress(ParseError):
        match program_in(cell.source).statements:
            case [n.Output(expression=dice)] if dice.span == cell:
                return dice if all(map(_is_allowed, dice.walk())) else None
    return None


def _is_allowed(node: n.Node) -> bool:
    is_a_text = isinstance(node, n.Literal) and isinstance(node.value, str)
    return isinstance(node, (*_IN_DICE, *_IN_ARITHMETIC)) and not is_a_text
