"""Avrae's notation and modifiers, as its d20 package implements them.

A modifier is an operation with a selector. In `4d6kh3`, `k` is the operation and `h3` selects the
highest three dice. Letter case matters, so in `2d20KH1` the `KH1` is a comment.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import reduce

from oddsmith.dialects.rollers.terms import Die, Term, Test, Untranslatable, by_rank
from oddsmith.dialects.rollers.tools import Found, Modifier, Tool

ADVANTAGE = re.compile(r"(?<!\S)(adv|dis)(?!\S)")
"""Avrae removes the first of these words, wherever it stands, before it parses the rest."""
ITERATIONS = re.compile(r"(!(?:rr|multiroll)\s+)(\S*)", re.IGNORECASE)
"""Matches the start of `!rr 6 4d6kh3`, which makes the same roll six times."""

_VERBS = {"k": "keep", "p": "drop", "ro": "reroll", "rr": "reroll while", "e": "explode"}
_SELECTOR = r"[hl<>]?\d+"
_Rank = tuple[str, str]


def _select(term: Term, found: Found) -> None:
    """Applies an operation to the dice that its selectors pick.

    The same operation several times in a row counts as one, on the dice that any selector picks.
    """
    letters = found["verb"]
    selectors = list(dict.fromkeys(re.findall(r"([hl<>]?)(\d+)", found["selectors"])))
    ranks: list[_Rank] = [(end, number) for end, number in selectors if end in ("h", "l")]
    tests = [Test(sign or "==", number) for sign, number in selectors if sign not in ("h", "l")]
    if term.die is None and letters not in ("k", "p"):
        raise Untranslatable("a set can only be kept or dropped")
    if ranks and letters in ("rr", "e"):
        raise Untranslatable("a choice by rank that is made again and again is not followed")
    is_a_clause = letters in ("k", "p") or (term.has_origins and letters != "ra")
    if is_a_clause and len(selectors) == len(ranks) == 1:
        by_rank(term, _VERBS[letters], *ranks[0])
    elif is_a_clause and not ranks and (len(tests) == 1 or (term.die and term.has_origins)):
        term.clauses.append((_VERBS[letters], tests))
    else:
        _select_without_a_clause(term, letters, ranks, tests)


def _select_without_a_clause(
    term: Term, letters: str, ranks: Sequence[_Rank], tests: Sequence[Test]
) -> None:
    """Writes an operation with `let` and `without`, if no single clause can express it."""
    dice = term.named()
    choices = [f"{'highest' if end == 'h' else 'lowest'} {number}" for end, number in ranks]
    picks = [f"({dice} keep {choice})" for choice in [*choices, *map("".join, tests)]]
    # Take the union of the picks. Among equal dice, every selector starts from the same one.
    picked = reduce(lambda a, b: term.let(f"{a} + without({b}, {a})"), picks)
    if letters in ("k", "p"):
        term.become(picked if letters == "k" else f"without({dice}, {picked})")
        return
    new = term.new(f"min(1, len({picked}))" if letters == "ra" else f"len({picked})")
    if letters in ("rr", "e"):
        new = f"({new} {_VERBS[letters]} {term.written(tests)})"
    staying = dice if letters in ("ra", "e") else f"without({dice}, {picked})"
    term.become(f"({staying} + {new})")


def _clamp(term: Term, found: Found) -> None:
    """Applies `mi` or `ma`, which set a minimum or a maximum for each die."""
    if term.die is None:
        raise Untranslatable("a set can only be kept or dropped")
    function = "max" if found["name"] == "mi" else "min"
    term.become(f"pool([{function}(x, {found['number']}) for x in ({term.dice()})])")
    term.has_origins = False


AVRAE = Tool(
    "Avrae",
    r"!(r|roll|rr|multiroll)",
    r"""
    MODIFIERS.2: /(?<![\s\]])([a-z]+[<>]?[0-9]*)+/
    COMMENT.4: (_AFTER_A_SPACE | /[#:]|(?!D[0-9%])[A-Z]/ | /,\s*(?!d[0-9%])[a-z]/i) /.*/
    _AFTER_A_SPACE: /(?<=\s)(?!d[0-9]|[=!]=)([^-+*\/%<>),\[\s]|\*+(?!d[0-9%])[a-z])/i
    """,
    (
        Modifier(r"(?P<name>mi|ma)(?P<number>\d+)", _clamp),
        Modifier(
            rf"(?P<verb>k|p|ro|rr|ra|e)(?P<selectors>{_SELECTOR}(?:(?P=verb){_SELECTOR})*)", _select
        ),
    ),
    (),
    ("%", "//", "==", "!=", "<", "<=", ">", ">="),
    "items",
    {"%": Die("d{0, 10, 20, 30, 40, 50, 60, 70, 80, 90}", "0", "90")},
)
