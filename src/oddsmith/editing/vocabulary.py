"""Lists the keywords and built-in functions, with their syntax and help, for completion."""

from __future__ import annotations

import re
from typing import NamedTuple

from oddsmith.core.builtins import FUNCTIONS
from oddsmith.syntax.words import ALL_KEYWORDS


class Word(NamedTuple):
    """A completion that an editor can offer, with how it is written and a line of help."""

    text: str
    kind: str
    """`keyword`, `function` or `value`"""
    signature: str = ""
    help: str = ""


_FORMS = (
    ("let NAME = VALUE", "Names one roll, which is the same wherever it is used."),
    ("def NAME(ARGUMENTS) = MECHANIC", "Names a recipe, which is rolled afresh at each use."),
    ("if CONDITION then A else B", "Picks one of two results."),
    ("for NAME in LIST", "Makes a row, or an item, for each value."),
    ("given CONDITION", "Counts only the rolls in which the condition holds."),
    ('table "TITLE" VIEW', "Starts a new table."),
    ("COUNT of MECHANIC", "Rolls a whole mechanic so many times."),
    ("keep highest 3", "Keeps some dice, by rank or by a test such as >=5."),
    ("drop lowest 1", "Sets some dice aside, by rank or by a test."),
    ("count >=5", "How many dice pass a test; with as, what they score."),
    ("match TEST as VALUE, ...", "Picks a result by rules."),
    ("reroll TEST", "Rolls each die that passes the test again, once."),
    ("explode TEST", "Each die that passes the test adds another die."),
    ("compound TEST", "Each die that passes the test is rolled again, and adds to its own face."),
    ("repeat NAME = START until CONDITION do NEXT", "Rolls round after round."),
    ('use "FILE"', "Brings in the definitions of a .dice file, or the rows of a spreadsheet."),
    ('expect "LABEL": CONDITION', "Sets a design target, which the report checks."),
    ('note "TEXT"', "Puts a paragraph of prose into the report."),
)


def vocabulary() -> list[Word]:
    """Returns every keyword and built-in function.

    Only a keyword that begins one of `_FORMS` has help.
    """
    forms = {re.findall("[a-z]+", form)[0]: (form, help) for form, help in _FORMS}
    return [Word(word, "keyword", *forms.get(word, ())) for word in ALL_KEYWORDS] + [
        Word(name, "function", entry.signature, entry.help) for name, entry in FUNCTIONS.items()
    ]
