"""Refuses the forms that parse but have two plausible readings.

The grammar accepts these forms on purpose, so that the error can offer each reading as a fix:

    5d10 count >=8 + 1      could be    (5d10 count >=8) + 1
                            or          5d10 count >=(8 + 1)

`parser.py` calls `refuse_ambiguous` on every node. Ambiguities that show only after names are
resolved are refused in `frontend/ambiguity.py`.
"""

from __future__ import annotations

from oddsmith.errors import Fix, OddsmithError, ParseError
from oddsmith.source import Span
from oddsmith.syntax import nodes as n

Reading = tuple[str, str]
"""The title of one reading, and the text that spells that reading unambiguously."""


def refuse_ambiguous(node: n.Node) -> None:
    """Raises `ParseError` if this node is ambiguous. Its ancestors must have been checked first."""
    match node:
        case n.Output() if n.makes_rows(node):
            refuse_assignment(node)
        case n.Each():
            _refuse_subtraction_as_list(node.items)
        case n.Compare():
            if node.operator == "in":
                _refuse_subtraction_as_list(node.right)
            _refuse_chained_comparison(node)
            _refuse_match_after_comparison(node)
        case n.Arithmetic() | n.Power():
            _refuse_arithmetic_after_clause(node)
        case n.OwnDie(faces=faces) | n.Deck(faces=faces):
            for face in faces:
                _refuse_hyphen_as_range(face.value)
        case n.Test(sign=None, operand=n.ListOf(items=items)):
            for item in items:
                _refuse_hyphen_as_range(item)
        case n.Clause():
            _check_clause(node)


def _refusal(message: str, span: Span, *readings: Reading) -> ParseError:
    """Returns an error that offers each reading as a replacement for `span`."""
    return ParseError.ambiguous(message, span, *[Fix(why, span, text) for why, text in readings])


def _is_number(node: n.Node | None) -> bool:
    return isinstance(node, n.Literal) and not isinstance(node.value, str | bool)


def _is_worded_clause(node: n.Node) -> bool:
    return isinstance(node, n.Clause) and not node.short


def _clause_text(clause: n.Clause) -> str:
    """Returns the clause's own text, without its subject."""
    return clause.span.source.text[clause.subject.span.end : clause.span.end]


def _leftmost(node: n.Node) -> n.Node:
    """Returns the first operand of some arithmetic, such as the `a` of `a * b + c`."""
    while isinstance(node, n.Arithmetic | n.Power):
        node = node.operands[0] if isinstance(node, n.Arithmetic) else node.base
    return node


def refuse_assignment(output: n.Output) -> None:
    """Refuses an output such as `x = d6`, which compares but was probably meant to define `x`."""
    node = output.expression
    while isinstance(node, n.Logic):
        node = node.operands[0]
    while isinstance(node, n.Compare) and not (output.label or output.given):
        if node.operator == "=" and isinstance(node.left, n.Name | n.Call | n.ListOf):
            text = output.span.text
            readings = [("For one roll that every use sees", f"let {text}")]
            readings.append(("For a recipe, rolled afresh at each use", f"def {text}"))
            if not isinstance(node.left, n.Name):
                between = Span(node.span.source, node.left.span.end, node.right.span.start)
                # Only `let` can unpack a list, and only `def` can take parameters.
                impossible = 1 if isinstance(node.left, n.ListOf) else 0
                readings[impossible] = "To compare", output.span.replacing(between, " == ")
            raise _refusal("a definition needs `let` or `def`", output.span, *readings)
        node = node.left


def _refuse_chained_comparison(node: n.Compare) -> None:
    """Refuses `1 < x < 5`."""
    if isinstance(first := node.left, n.Compare):
        middle, last = first.right.span.text, f"{node.operator} {node.right.span.text}"
        left = first.left.span.text
        both = f"{first.span.text} and {middle} {last}"
        if not isinstance(first.right, n.Name | n.Literal):
            both = f"{{ let x = {middle}; {left} {first.operator} x and x {last} }}"
        readings = [("For both comparisons", both)]
        if _is_number(first.left) and _is_number(node.right) and first.operator[0] == "<":
            low, high = first.left.span.text, node.right.span.text
            if node.operator[0] == "<" and (low + high).isdigit() and len(low + high) < 100:
                ends = int(low) + (first.operator == "<"), int(high) - (node.operator == "<")
                readings.append(
                    ("For whole numbers in a range", f"{middle} in {ends[0]}..{ends[1]}")
                )
        if len(readings) == 1:
            readings.append(("To compare the first answer", f"({first.span.text}) {last}"))
        raise _refusal("comparisons cannot be chained", node.span, *readings)


def _refuse_match_after_comparison(node: n.Compare) -> None:
    """Refuses `a > b match ...`, where the `match` could take `a > b` or only `b`."""
    right = node.right
    while isinstance(right, n.Clause) and not right.short:
        if isinstance(right, n.Match):
            compared = node.span.to(right.subject.span)
            alone = right.span.text
            if _is_number(right.subject):
                alone = f"({right.subject.span.text}){_clause_text(right)}"
            raise _refusal(
                "`match` could apply to the comparison, or to its right side",
                node.span,
                ("To match the comparison", node.span.replacing(compared, f"({compared.text})")),
                ("To match the right side", node.span.replacing(right.span, f"({alone})")),
            )
        right = right.subject


def _refuse_hyphen_as_range(node: n.Node) -> None:
    """Refuses `1-6` as a face or in a test's list, where a range and a number are both valid."""
    match node:
        case n.Arithmetic(operands=(low, high), operators=("-",)) if _is_number(
            high
        ) and _is_number(low):
            raise _refusal(
                f"`{node.span.text}` could be a range or a subtraction",
                node.span,
                ("For a range", f"{low.span.text}..{high.span.text}"),
                ("To subtract", f"({node.span.text})"),
            )


def _refuse_subtraction_as_list(node: n.Node) -> None:
    """Refuses `1-6` where only a list is valid, as in `for n in 1-6`.

    `0 - xs` is allowed, since it can give a list. `0-6` is refused.
    """
    match node:
        case n.Arithmetic(operands=(n.Literal() as low, high), operators=("-",)) if _is_number(low):
            if low.value or _is_number(high):
                ranged = f"{low.span.text}..{high.span.text}"
                raise _refusal(
                    "this subtracts, and gives no list", node.span, ("For a range", ranged)
                )


def _last_operand(clause: n.Clause) -> n.Node | None:
    """Returns the operand that a clause ends in.

    Returns None for a rank such as `highest 3` or `lowest`, which arithmetic may safely follow.
    """
    last = clause.children()[-1]
    if isinstance(last, n.Rule):
        last = last.test if last.test and last.test.span == last.span else last.value
    if isinstance(last, n.Rank):
        return None if _is_number(last.amount) else last.amount
    return last


def _refuse_arithmetic_after_clause(node: n.Arithmetic | n.Power) -> None:
    """Refuses `5d10 count >=8 + 1`, where the `+ 1` could be part of the test."""
    clause = _leftmost(node)
    if not isinstance(clause, n.Clause) or (last := _last_operand(clause)) is None:
        return
    rest = node.span.source.text[clause.span.end : node.span.end]
    if isinstance(last, n.Test):
        if isinstance(node, n.Arithmetic) and node.operators[0] == "-" and last.sign is None:
            _refuse_hyphen_after_test(clause, last.operand, node.operands[1])
        last = last.operand.high if isinstance(last.operand, n.Range) else last.operand
    if not clause.short:
        raise _refusal(
            "this arithmetic could belong to the clause, or apply to its result",
            node.span,
            ("To apply it to the result", f"({clause.span.text}){rest}"),
            (
                "To make it part of the clause",
                clause.span.replacing(last.span, f"({last.span.text}{rest})"),
            ),
        )


def _refuse_hyphen_after_test(clause: n.Clause, low: n.Node, high: n.Node) -> None:
    """Refuses `4d6 reroll 1-2`, where `1-2` was probably meant as a range."""
    if not (_is_number(low) and _is_number(high) and low.span.end == clause.span.end):
        return
    head = clause.span.replacing(low.span, "")
    if clause.short:
        head = clause.subject.span.text + _keywords_for(clause)
    raise _refusal(
        f"`{low.span.to(high.span).text}` could be a range or a subtraction",
        clause.span.to(high.span),
        ("For a range", f"{head}{low.span.text}..{high.span.text}"),
        ("To subtract from the result", f"({clause.span.text}) - {high.span.text}"),
    )


def _keywords_for(clause: n.Clause) -> str:
    """Returns the keywords that spell out a shorthand reroll or count."""
    if isinstance(clause, n.Reroll):
        return " reroll while " if clause.repeatedly else " reroll "
    return " count "


def _check_clause(node: n.Clause) -> None:
    """Refuses a clause whose subject or test is ambiguous, or whose subject is not dice."""
    if node.short:
        _refuse_strict_sign_in_shorthand(node)
    else:
        _refuse_clause_after_arithmetic(node)
        _refuse_clause_after_of(node)
    subject = node.subject
    if _is_number(subject):
        hint = "A clause takes the sum to its left. To give it more, use parentheses."
        raise ParseError(f"`{subject.span.text}` is a number, not dice", subject.span, hint)
    if isinstance(node, n.Match):
        return
    total = n.ungrouped(subject)
    if isinstance(total, n.Arithmetic) and any(map(_is_number, total.operands)):
        raise number_among_dice(node, ParseError)
    if isinstance(node, n.Keep) and isinstance(test := node.choice, n.Test):
        operand = test.operand.operand if isinstance(test.operand, n.Negate) else test.operand
        if test.sign is None and _is_number(operand):
            raise bare_number_kept(node, ParseError)


def _refuse_strict_sign_in_shorthand(node: n.Clause) -> None:
    """Refuses `5d10cs>8`, because some virtual tabletops read that `>` as `>=`."""
    test = node.rules[0].test if isinstance(node, n.Count) else getattr(node, "choice", None)
    if isinstance(test, n.Test) and test.sign in ("<", ">"):
        number, subject = test.operand.span.text, node.subject.span.text
        strict = f"{subject}{_keywords_for(node)}{test.sign}{number}"
        raise _refusal(
            f"virtual tabletops disagree on whether `{test.sign}{number}` includes {number}",
            node.span,
            (f"To include {number}", node.span.replacing(test.span, f"{test.sign}={number}")),
            (f"To leave {number} out", strict if node.span.is_alone else f"({strict})"),
        )


def _refuse_clause_after_arithmetic(node: n.Clause) -> None:
    """Refuses arithmetic between two clauses, as in `4d6 keep highest 3 + 2d8 keep highest 1`."""
    total, first = node.subject, _leftmost(node.subject)
    if total is first or not _is_worded_clause(first):
        return
    assert isinstance(first, n.Clause)
    if isinstance(node, n.Match):
        return
    last = total.children()[-1]
    if _is_number(last) and isinstance(total, n.Arithmetic):
        raise number_among_dice(node, ParseError)
    between = total.span.source.text[first.span.end : last.span.start]
    rest = f"{between}({last.span.text}{_clause_text(node)})"
    other = (
        "For everything before it",
        f"(({first.span.text}){between}{last.span.text}){_clause_text(node)}",
    )
    operand = _last_operand(first)
    if isinstance(operand, n.Test):
        inside = first.span.replacing(operand.operand.span, f"({operand.operand.span.text}{rest})")
        other = "To make it part of the first clause", inside
    raise _refusal(
        "with arithmetic between two clauses, it is unclear what each applies to",
        node.span,
        ("For one clause on each side", f"({first.span.text}){rest}"),
        other,
    )


def _refuse_clause_after_of(node: n.Clause) -> None:
    """Refuses `6 of 4d6 keep highest 3`, where the clause could take `4d6` or all six results."""
    last = node.subject
    while isinstance(last, n.Arithmetic):
        last = last.operands[-1]
    while isinstance(last, n.Of):
        dice = last.mechanic
        if isinstance(dice, n.Dice) and dice.count:
            tail = Span(node.span.source, dice.span.start, node.span.end)
            raise _refusal(
                "the clause could apply to each result, or to all of them together",
                tail,
                ("For each result", f"({tail.text})"),
                ("For the results together", f"({dice.span.text}){_clause_text(node)}"),
            )
        last = dice


def number_among_dice(node: n.Clause, kind: type[OddsmithError]) -> OddsmithError:
    """Returns the error for a clause on arithmetic that is not a pool, as in `2d6 + 1 count 6`.

    `kind` is the class of the error, because this mistake may also be found during evaluation.
    """
    total = n.ungrouped(node.subject)
    assert isinstance(total, n.Arithmetic)
    message = f"`{total.span.text}` is a number, not a pool of dice"
    return kind.ambiguous(message, total.span, *_as_a_count(total), *_as_a_pool(node, total))


def _as_a_count(total: n.Arithmetic) -> list[Fix]:
    """Returns the fix that reads `5 * d6` as five dice, or [] for any other arithmetic."""
    match total:
        case n.Arithmetic(operands=(count, n.Dice(count=None) as die), operators=("*",)):
            if isinstance(count, n.Literal | n.Name | n.Group):
                dice = count.span.text + " " * isinstance(count, n.Name) + die.span.text
                return [Fix("For that many dice", total.span, dice)]
    return []


def _as_a_pool(node: n.Clause, total: n.Arithmetic) -> list[Fix]:
    """Returns the fixes that keep the arithmetic, but move it to where the clause has a pool."""
    clause = _clause_text(node)
    if isinstance(last := n.ungrouped(total.operands[-1]), n.Dice) and total.operators[-1] != "+":
        has_no_bonus = _is_number(total.operands[0]) or not any(map(_is_number, total.operands))
        if not node.short and total is node.subject and has_no_bonus:
            alone = total.span.replacing(last.span, f"({last.span.text}{clause})")
            return [
                Fix("For the last dice alone", node.span, alone),
                Fix("For the total, as one die", node.span, f"1 of ({total.span.text}){clause}"),
            ]
    dice, rest = [], ""
    for sign, term in zip(("+", *total.operators), total.operands, strict=True):
        rolled = isinstance(n.ungrouped(term), n.Dice | n.Of | n.Clause)
        if sign == "+" and rolled and total.operators[0] in "+-":
            dice.append(term)
        else:
            rest += f" {sign} {term.span.text}"
    if not dice and _is_number(total.operands[0]):
        return []
    if not dice or not rest:
        dice, rest = [total.operands[0]], total.span.replacing(total.operands[0].span, "")

    def with_bonus(term: n.Node) -> str:
        if isinstance(term, n.Dice):
            return f"{term.count.span.text if term.count else 1} of ({term.die.span.text}{rest})"
        return f"pool([face{rest} for face in {term.span.text}])"

    plain = " + ".join(f"({t.span.text})" if _is_worded_clause(t) else t.span.text for t in dice)
    each = " + ".join(map(with_bonus, dice))
    if node.short:
        plain, each = f"({plain})", f"({each})"
    return [
        Fix("To change the result", node.span, f"({plain}{clause}){rest}"),
        Fix("To change each die", node.span, each + clause),
    ]


def bare_number_kept(node: n.Keep, kind: type[OddsmithError]) -> OddsmithError:
    """Returns the error for `keep 3`, which could mean three dice or the dice that show 3."""
    span, end = node.choice.span, "highest" if node.keeps else "lowest"
    amount = f"({span.text})" if span.text[0] in "-−–" else span.text
    return kind.ambiguous(
        f"`{span.text}` could be how many dice, or which face",
        span,
        Fix("For that many dice", span, f"{end} {amount}"),
        Fix("For dice showing that face", span, f"=={span.text}"),
    )
