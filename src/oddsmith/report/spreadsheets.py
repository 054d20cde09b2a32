"""Keeps a spreadsheet from taking the text of a cell for a formula, a date or a number."""

from __future__ import annotations

import re

from oddsmith.source import normalised, printable

# What a sheet would read as a number, a date, a time or a truth, or would unquote.
_CONVERTED = re.compile(
    r"""\s*(?:["'].*|true|false|[$€£(]?[\d.][-\d\s.,/:%)]*(?:e[-+]?\d+|[ap]m)?"""
    r"""|[\d\s/-]*(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s/-]+\d+"""
    r"""|\d+[\s/-]+(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)\s*""",
    re.IGNORECASE,
)
_LONGEST_CONVERTED = 100
"""How much of a cell is matched against `_CONVERTED`, which would be slow on a long text."""
_BYTE_ORDER_MARK = "\ufeff"


def _not_a_formula(text: str) -> str:
    first = normalised(text, "NFKC").lstrip().lstrip('"').lstrip()[:1]
    return "'" + text if first in ("=", "+", "-", "@") else text


def as_text(text: str) -> str:
    """Returns the cell, with a leading `'` if a spreadsheet would not otherwise keep it as text."""
    text = printable(text)
    return "'" + text if _CONVERTED.fullmatch(text[:_LONGEST_CONVERTED]) else _not_a_formula(text)


def as_csv_text(text: str) -> str:
    """Like `as_text`, but also for a sheet that splits the line at semicolons.

    German settings do that, and would otherwise find the formula `=1+1` in the label `a;=1+1;`.
    """
    first, *others = as_text(text).split(";")
    return ";".join([first, *map(_not_a_formula, others)])


def not_a_date(number: str) -> str:
    """Returns `1/2` with a leading space, so it is not read as a date. `Fraction` accepts that."""
    return " " + number if "/" in number else number


def as_a_file(text: str, format: str) -> str:
    """Returns the text to save in a file of this format.

    CSV that is not ASCII gets a byte order mark, without which Excel would garble its accents.
    """
    return _BYTE_ORDER_MARK + text if format == "csv" and not text.isascii() else text
