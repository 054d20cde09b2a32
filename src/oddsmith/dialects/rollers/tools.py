"""`Tool`, the table that describes one roller, and the patterns that its modifiers share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from oddsmith.dialects.rollers.terms import Die, Term, Test, Untranslatable
from oddsmith.source import Span

Found = Mapping[str, str]
"""The named groups that a modifier's pattern matched. An absent group is empty."""
Step = Callable[[Term, Found], None]
"""Applies one modifier to a term, which it changes in place."""

INLINE = "§"
"""Replaces each character of an inline roll in a modifier, so that patterns can match it."""
NUMBER = rf"(?:\d+|{INLINE}+)"
RANK = rf"(?P<verb>[kd])(?P<end>[hl]?)(?P<count>{NUMBER})?"
COMPARE_POINT = rf"(?:(?P<sign>[<>]=?|=)?(?P<number>{NUMBER}))?"


class Modifier(NamedTuple):
    """The regular expression for one modifier, and the function that applies it."""

    pattern: str
    apply: Callable[[Term, Found], str | None]
    """Changes the term. It may return the message of a notice about how the modifier was read."""
    phase: int = 0
    """Modifiers of a lower phase are applied first, wherever they are written."""


class Written(NamedTuple):
    """A modifier as it stands in a formula, with the groups of its pattern and its place."""

    modifier: Modifier
    found: Found
    span: Span


def _by_phase(term: Term, written: list[Written]) -> list[Written]:
    return sorted(written, key=lambda one: one.modifier.phase)


class Tool(NamedTuple):
    """Describes one roller: how its formulas are written, and what its modifiers do."""

    name: str
    commands: str
    """A regular expression for the chat commands that roll, such as `/r`."""
    terminals: str
    """The terminals that this tool adds to `grammars/rollers.lark`."""
    modifiers: tuple[Modifier, ...]
    """The modifiers, in the order in which their patterns are tried."""
    functions: tuple[str, ...]
    operators: tuple[str, ...]
    """The binary operators that it has besides `+`, `-`, `*` and `/`."""
    groups: str
    """The name of the grammar's rule for a group in this tool."""
    dice: dict[str, Die]
    """The dice whose sides are not a number, such as `dF`, by the text after the `d`."""
    masked: Callable[[str], str] = lambda modifiers: modifiers
    """Takes a run of modifiers, and replaces the characters that the tool ignores."""
    arranged: Callable[[Term, list[Written]], list[Written]] = _by_phase
    """Takes the modifiers that are written on a term, and returns those to apply, in order."""


def test_in(found: Found, usual: str = "") -> Test:
    """Returns the test of a compare point. `usual` is the number to use if none is written."""
    if not (number := found["number"] or usual):
        raise Untranslatable("it needs a number")
    return Test("==" if found["sign"] in ("", "=") else found["sign"], number)


def verb_and_end(found: Found) -> tuple[str, str]:
    """Returns the verb and the end of the pool for a `RANK`.

    By default `k` keeps the highest, and `d` drops the lowest.
    """
    verb, usual = ("keep", "h") if found["verb"] == "k" else ("drop", "l")
    return verb, found["end"] or usual


def highest_face(term: Term) -> str:
    return term.die.highest if term.die else ""
