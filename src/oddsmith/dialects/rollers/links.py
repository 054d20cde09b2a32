"""Reads the links that Foundry's D&D 5e system allows between double brackets.

`[[/damage 2d6 fire]]` and `[[/heal 2d4 + 2]]` roll a formula that is mixed with other words. A link
such as `[[/save dex 15]]` only makes a button, and has nothing for us to roll.
"""

from __future__ import annotations

import re

_WITH_A_FORMULA = re.compile(r"/(damage|heal|healing)\b", re.IGNORECASE)
_WITHOUT_ONE = re.compile(
    r"(/(attack|award|check|concentration|item|save|skill|tool)|lookup|language)\b", re.IGNORECASE
)
_OPTION = re.compile(
    r"""(?<=\s)(formula=|\w+=("[^"]*"|\S*)|[a-z][a-z/|]{2,}(?!\S))|"|(?<=\s)&(?=\s)""",
    re.IGNORECASE,
)
"""Matches whatever is not part of the formula: `formula=`, `type=fire`, `fire`, a quote or `&`."""


def only_the_formula(link: str) -> str:
    """Returns the text of a damage or healing link with blanks in place of its other words.

    Any other text is returned as it is. The length stays the same, so that spans remain right.
    """
    if not _WITH_A_FORMULA.match(link):
        return link
    return _OPTION.sub(lambda option: "+" if option[0] == "&" else " " * len(option[0]), link)


def rolls_nothing(link: str) -> bool:
    """Whether the text between the double brackets is a link that has no formula."""
    if _WITH_A_FORMULA.match(link):
        return len(only_the_formula(link).split()) == 1
    return bool(_WITHOUT_ONE.match(link)) and not re.search(r"\b\d*d\d", link)
