"""Warns about text that is valid here, but that another tool or a rulebook reads differently.

For example, `5d10 >= 8` compares the total here, while some rollers count the dice that pass. The
notice says so, and offers `(5d10 count >=8)`. Each finder below looks at one node of the AST, and
returns a finding or None.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from math import comb, prod

from oddsmith.errors import Fix
from oddsmith.limits import tick
from oddsmith.model.operators import COMPARISONS
from oddsmith.notices import Notice
from oddsmith.source import Span
from oddsmith.syntax import nodes as n

_REPEATED_ROLL = re.compile(r" *# *(\d*d\d[^\s#]*) *$", re.IGNORECASE)
_LONGEST_STATEMENT = 2_000
"""The notice for a longer statement offers no corrected text, since that repeats the statement."""
_SURELY_ENOUGH_DICE = 5
"""With this many dice, the total is under the die's highest face less than once in 100 rolls.

Comparing that total with a face is then surely a mistake, and the odds need not be computed.
"""

_Finding = tuple[Span, str, str | None]
"""The span, a message that says what it means here, and any text for the other meaning."""
AS_ROLL20 = 'To read the whole text as Roll20 does, use --from roll20, or dialect="roll20".'


def lookalikes(program: n.Program) -> Iterator[Notice]:
    """Yields the program's notices. A translated statement has only those of its translation."""
    for statement in program.statements:
        if isinstance(statement, n.Output) and isinstance(statement.label, n.Verbatim):
            yield from statement.notices if isinstance(statement, n.Translated) else ()
            continue
        for node in statement.walk():
            tick()
            for find in (
                _roll20_critical,
                _repeated_roll,
                _inline_roll,
                _d66,
                _compared_total,
                impossible_test,
                _remainder_over_a_line_end,
            ):
                if found := find(node):
                    notice = _notice(statement.span, *found)
                    yield _with_roll20s_meaning(notice, node) if find is _compared_total else notice


def _notice(statement: Span, span: Span, message: str, other: str | None) -> Notice:
    if other is None or statement.end - statement.start > _LONGEST_STATEMENT:
        return Notice(message, span)
    return Notice.advising(message, span, Fix("For that, write", span, other, context=statement))


def _with_roll20s_meaning(notice: Notice, node: n.Node) -> Notice:
    """Adds to the notice for `5d10>8` that Roll20 counts the dice that show 8 or more."""
    assert isinstance(node, n.Compare)
    if node.operator not in ("<", ">") or not notice.fixes:
        return notice
    number, (strict,) = node.right.span.text, notice.fixes
    inclusive = strict._replace(
        title=f"Roll20 counts {number} as well. For that, write",
        text=f"({node.left.span.text} count {node.operator}={number})",
    )
    fixes = strict, inclusive
    hint = "\n".join([*map(str, fixes), AS_ROLL20])
    return replace(notice, hint=hint, readings=tuple([fix.reading for fix in fixes]), fixes=fixes)


def _integer_literal(node: n.Node | None) -> int | None:
    return node.value if isinstance(node, n.Literal) and type(node.value) is int else None


def _written_dice(node: n.Node) -> list[tuple[int, int]]:
    """Returns (count, sides) for each term of a sum of literal dice, or [] for any other node."""
    node = n.ungrouped(node)
    added = isinstance(node, n.Arithmetic) and set(node.operators) == {"+"}
    found = []
    for part in node.children() if added else [node]:
        if not isinstance(part, n.Dice) or not isinstance(part.die, n.SidedDie):
            return []
        count, sides = (
            _integer_literal(part.count) if part.count else 1,
            _integer_literal(part.die.sides),
        )
        if not count or not sides:
            return []
        found.append((count, sides))
    return found


def _roll20_critical(node: n.Node) -> _Finding | None:
    """Finds `d20cs>=19 + 5`, in which Roll20's `cs` would only colour the roll."""
    for part in node.operands[:-1] if isinstance(node, n.Arithmetic) else ():
        if isinstance(part, n.Count) and part.short:
            if [count for count, _ in _written_dice(part.subject)] == [1]:
                message = "`cs` counts this die as 0 or 1; in Roll20 it only colours the roll"
                return part.span, message, part.subject.span.text
    return None


def _repeated_roll(node: n.Node) -> _Finding | None:
    """Finds `6 # 3d6`, which some rollers read as six rolls."""
    if isinstance(node, n.Output) and node.span.text.isdigit():
        if roll := _REPEATED_ROLL.match(node.span.after):
            message = "`#` starts a comment; some rollers take it to repeat the roll"
            return node.span, message, f'"roll {{n}}": {roll[1]} for n in 1..{node.span.text}'
    return None


def _inline_roll(node: n.Node) -> _Finding | None:
    """Finds `[[2d6]]`, which is an inline roll on a virtual tabletop."""
    inner = node.items[0] if isinstance(node, n.ListOf) and len(node.items) == 1 else None
    if isinstance(inner, n.ListOf) and len(inner.items) == 1:
        roll = inner.items[0]
        if any(isinstance(part, n.Dice) for part in (roll, *roll.children())):
            message = "this is a list in a list; in Roll20 and Foundry it is just the roll"
            return node.span, message, f"({roll.span.text})"
    return None


def _remainder_over_a_line_end(node: n.Node) -> _Finding | None:
    """Finds `60%` at the end of a line, where the next line has made it a remainder."""
    if isinstance(node, n.Arithmetic):
        for left, right in pairwise(node.operands):
            between = Span(node.span.source, left.span.end, right.span.start)
            if left.span.text[-1].isdigit() and between.text[0] == "%" and "\n" in between.text:
                message = "this `%` takes a remainder with the next line, and is not a percentage"
                return Span(between.source, between.start, between.start + 1), message, "%;"
    return None


def _d66(node: n.Node) -> _Finding | None:
    """Finds `d66`, which in many games is two d6 read as tens and units."""
    if isinstance(node, n.Dice) and node.span.text.lower().endswith("d66"):
        message = (
            "this die has the faces 1 to 66; in many games it is a d6 of tens and one of units"
        )
        count = f"{node.count.span.text} of " if node.count else ""
        return node.span, message, f"({count}(10 * d6 + d6))" if count else "(10 * d6 + d6)"
    return None


def _compared_total(node: n.Node) -> _Finding | None:
    """Finds `5d10 >= 8`, where the number is so low that it was probably meant for each die."""
    if not isinstance(node, n.Compare) or node.operator == "in":
        return None
    dice, number = _written_dice(node.left), _integer_literal(node.right)
    count = sum(count for count, _ in dice)
    if count < 2 or not number or number > max(sides for _, sides in dice):
        return None
    if count < min(_SURELY_ENOUGH_DICE, number):
        # Comparing the total is plausible if it falls short at least once in 100 rolls. Each roll
        # that falls short is a set of `count` running totals below `number`.
        if 100 * comb(number - 1, count) >= prod(sides**count for count, sides in dice):
            return None
    message = "this compares the total of the dice; some rollers count the dice that pass"
    return (
        node.span,
        message,
        f"({node.left.span.text} count {node.operator}{node.right.span.text})",
    )


def impossible_test(node: n.Node) -> _Finding | None:
    """Finds a clause whose test no single die can pass, such as `2d6 reroll 7`."""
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
    """Returns whether a number from `low` to `high` may pass the test. If unsure, returns True."""
    if not isinstance(test, n.Test):
        return True
    operand = test.operand
    if test.sign not in (None, "==", "="):
        number = _integer_literal(operand)
        compare = COMPARISONS[test.sign or ""]
        return number is None or any(compare(end, number) for end in (low, high))
    for item in operand.items if isinstance(operand, n.ListOf) else [operand]:
        ends = (item.low, item.high) if isinstance(item, n.Range) else (item, item)
        first, last = map(_integer_literal, ends)
        if first is None or last is None or (first <= high and last >= low):
            return True
    return False
