"""Text that is valid here, but that another tool or a rulebook reads in another way."""

from __future__ import annotations

import re
from collections.abc import Iterator
from math import comb, prod

from oddsmith.errors import Fix
from oddsmith.limits import tick
from oddsmith.model.operators import COMPARISONS
from oddsmith.notices import Notice
from oddsmith.source import Span
from oddsmith.syntax import nodes as n

_REPEATED_ROLL = re.compile(r" *# *(\d*d\d[^\s#]*) *$", re.IGNORECASE)
_LONGEST_STATEMENT = 2_000
_SURELY_ENOUGH_DICE = 5
"""So many dice fall short of a number that one of them can show less than once in 100."""

_Finding = tuple[Span, str, str | None]
"""A place, what it means here, and the text for the other meaning."""


def lookalikes(program: n.Program) -> Iterator[Notice]:
    for statement in program.statements:
        if isinstance(statement, n.Output) and isinstance(statement.label, n.Verbatim):
            yield from statement.notices if isinstance(statement, n.Translated) else ()
            continue
        for node in statement.walk():
            tick()
            for find in (_coloured, _repeated, _inline, _two_digits, _counted, _never_passed):
                if found := find(node):
                    yield _notice(statement.span, *found)


def _notice(statement: Span, span: Span, message: str, other: str | None) -> Notice:
    if other is None or statement.end - statement.start > _LONGEST_STATEMENT:
        return Notice(message, span)
    return Notice.advising(message, span, Fix("For that, write", span, other, context=statement))


def _whole(node: n.Node | None) -> int | None:
    return node.value if isinstance(node, n.Literal) and type(node.value) is int else None


def _written_dice(node: n.Node) -> list[tuple[int, int]]:
    """The number and sides of each of some dice that are added up, if all are written out."""
    node = n.ungrouped(node)
    added = isinstance(node, n.Arithmetic) and set(node.operators) == {"+"}
    found = []
    for part in node.children() if added else [node]:
        if not isinstance(part, n.Dice) or not isinstance(part.die, n.SidedDie):
            return []
        count, sides = _whole(part.count) if part.count else 1, _whole(part.die.sides)
        if not count or not sides:
            return []
        found.append((count, sides))
    return found


def _coloured(node: n.Node) -> _Finding | None:
    for part in node.operands[:-1] if isinstance(node, n.Arithmetic) else ():
        if isinstance(part, n.Count) and part.short:
            if [count for count, _ in _written_dice(part.subject)] == [1]:
                message = "`cs` counts this die as 0 or 1; in Roll20 it only colours the roll"
                return part.span, message, part.subject.span.text
    return None


def _repeated(node: n.Node) -> _Finding | None:
    if isinstance(node, n.Output) and node.span.text.isdigit():
        if roll := _REPEATED_ROLL.match(node.span.after):
            message = "`#` starts a comment; some rollers take it to repeat the roll"
            return node.span, message, f"{roll[1]} for roll in 1..{node.span.text}"
    return None


def _inline(node: n.Node) -> _Finding | None:
    inner = node.items[0] if isinstance(node, n.ListOf) and len(node.items) == 1 else None
    if isinstance(inner, n.ListOf) and len(inner.items) == 1:
        roll = inner.items[0]
        if any(isinstance(part, n.Dice) for part in (roll, *roll.children())):
            message = "this is a list in a list; in Roll20 and Foundry it is just the roll"
            return node.span, message, f"({roll.span.text})"
    return None


def _two_digits(node: n.Node) -> _Finding | None:
    if isinstance(node, n.Dice) and node.span.text.lower().endswith("d66"):
        message = (
            "this die has the faces 1 to 66; in many games it is a d6 of tens and one of units"
        )
        count = f"{node.count.span.text} of " if node.count else ""
        return node.span, message, f"({count}(10 * d6 + d6))" if count else "(10 * d6 + d6)"
    return None


def _counted(node: n.Node) -> _Finding | None:
    if not isinstance(node, n.Compare) or node.operator == "in":
        return None
    dice, number = _written_dice(node.left), _whole(node.right)
    count = sum(count for count, _ in dice)
    if count < 2 or not number or number > max(sides for _, sides in dice):
        return None
    if count < min(_SURELY_ENOUGH_DICE, number):
        # Each way to fall short is a choice of the running totals.
        if 100 * comb(number - 1, count) >= prod(sides**count for count, sides in dice):
            return None
    message = "this compares the total of the dice; some rollers count the dice that pass"
    return (
        node.span,
        message,
        f"({node.left.span.text} count {node.operator}{node.right.span.text})",
    )


def _never_passed(node: n.Node) -> _Finding | None:
    if isinstance(node, n.Count):
        tests: list[n.Node | None] = [rule.test for rule in node.rules]
    elif isinstance(node, n.Keep | n.Reroll | n.Explode):
        tests = [node.test if isinstance(node, n.Explode) else node.choice]
    else:
        return None
    dice = _written_dice(node.subject)
    if not dice or any(_may_pass(test, 1, max(sides for _, sides in dice)) for test in tests):
        return None
    message = "no face of these dice passes this test, which looks at each die"
    least, most = sum(count for count, _ in dice), sum(count * sides for count, sides in dice)
    if not any(_may_pass(test, least, most) for test in tests):
        return node.span, message, None
    total = node.span.replacing(node.subject.span, f"(1 of ({node.subject.span.text}))")
    return node.span, message + " and not at their total", total


def _may_pass(test: n.Node | None, low: int, high: int) -> bool:
    if not isinstance(test, n.Test):
        return True
    operand = test.operand
    if test.sign not in (None, "==", "="):
        number = _whole(operand)
        compare = COMPARISONS[test.sign or ""]
        return number is None or any(compare(end, number) for end in (low, high))
    for item in operand.items if isinstance(operand, n.ListOf) else [operand]:
        ends = (item.low, item.high) if isinstance(item, n.Range) else (item, item)
        first, last = map(_whole, ends)
        if first is None or last is None or (first <= high and last >= low):
            return True
    return False
