"""Adds, compares and takes the extremes of independent results, which may be values or odds.

Trying every pair of outcomes always works. Each function here first looks for a quicker way in
`maths/`, such as a convolution for a sum of numbers.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from itertools import chain
from typing import TypeAlias, cast

from oddsmith.maths import sums
from oddsmith.maths.extremes import last_in_order, signs, with_tails
from oddsmith.maths.odds import Odds, as_odds, pairwise
from oddsmith.maths.sums import Amounts
from oddsmith.maths.tail import Number, Tail
from oddsmith.maths.vectors import Vectors, vector_sum
from oddsmith.model import operators
from oddsmith.model.questions import Answer, Outcome, Reply
from oddsmith.model.records import Record
from oddsmith.model.values import Truth, Value, Values, in_order

Groups: TypeAlias = "Sequence[tuple[Odds[Value], int]]"
"""Types of die, each with the number of times that it is rolled."""

_EXACT = frozenset({int, Fraction})
_AMOUNTS = _EXACT | {Tail}


def odds_of(outcome: Outcome) -> Odds[Value]:
    return outcome if isinstance(outcome, Odds) else Odds({outcome: 1}, 1)


def applied(function: Callable[[Value], Outcome], a: Outcome) -> Outcome:
    return a.then(function) if isinstance(a, Odds) else function(a)


def paired(function: operators.Binary, a: Outcome, b: Outcome) -> Outcome:
    """Applies a binary operator to every pair of outcomes."""
    return pairwise(a, b, cast("Callable[[object, object], Value]", function))


def amounts(odds: Odds[object]) -> Amounts | None:
    """Returns the odds with each truth as its number, or None if some outcome is not a number."""
    kinds = odds.kinds
    if Truth in kinds and kinds <= _AMOUNTS | {Truth}:
        odds = odds.then(lambda value: int(value) if isinstance(value, Truth) else value)
    elif not kinds <= _AMOUNTS:
        return None
    return cast("Amounts", odds)


def added(groups: Groups) -> Odds[Value]:
    """Returns the odds of the sum of the dice, whose faces may be numbers, lists or records."""
    groups = [(die, count) for die, count in groups if count]
    numbers = [(found, count) for die, count in groups if (found := amounts(die))]
    if len(numbers) == len(groups):
        if len(numbers) == 1 == numbers[0][1]:
            return numbers[0][0]
        if len(numbers) == 2 and numbers[0][1] == 1 == numbers[1][1]:
            return sums.add(numbers[0][0], numbers[1][0])
        return sums.sum_of_dice(numbers)
    if (found_at_once := _added_lists(groups) or _added_records(groups)) is not None:
        return found_at_once
    result: Outcome = 0
    for die, count in groups:
        for _ in range(count):
            result = paired(operators.add, result, die)
    return as_odds(result)


def _added_lists(groups: Groups) -> Odds[Value] | None:
    """Adds dice whose faces are 0 or lists of numbers of one length.

    Returns None for other dice.
    """
    faces = [face for die, _ in groups for face in die.weights]
    lists = [face for face in faces if isinstance(face, tuple)]
    if len(lists) + faces.count(0) < len(faces) or len({len(face) for face in lists}) != 1:
        return None
    if not _EXACT.issuperset(map(type, chain(*lists))):
        return None
    if len(lists) == len(faces):
        return vector_sum(cast("Sequence[tuple[Vectors, int]]", groups))

    # A total is 0, and not a list of zeros, if no die shows a list. A last item counts those.
    def marked(face: Value) -> Values:
        return (*face, 1) if isinstance(face, tuple) else (0,) * (len(lists[0]) + 1)

    vectors = [(cast("Vectors", die.then(marked)), count) for die, count in groups]
    return vector_sum(vectors).then(lambda total: total[:-1] if total[-1] else 0)


def _added_records(groups: Groups) -> Odds[Value] | None:
    """Adds dice whose faces are 0 or records of numbers. Returns None for other dice."""
    faces = [face for die, _ in groups for face in die.weights if face != 0]
    records = [face for face in faces if type(face) is Record]
    kinds = {type(value) for record in records for value in record.values()}
    if len(records) < len(faces) or not kinds <= _EXACT:
        return None
    names = list(dict.fromkeys(chain(*records)))

    # A total is 0, and not a record, if no die shows a record. That is added back at the end.
    def vector(face: Value) -> Values:
        return tuple([face.get(name, 0) if type(face) is Record else 0 for name in names])

    totals = vector_sum([(cast("Vectors", die.then(vector)), count) for die, count in groups])
    weights = totals.then(lambda total: Record(zip(names, total, strict=True))).weights
    found: dict[Value, int] = dict(weights.items())
    if blank := reduce(lambda ways, g: ways * g[0].weights.get(0, 0) ** g[1], groups, 1):
        zeros = Record(dict.fromkeys(names, 0))
        found[0], left = blank, found.pop(zeros) - blank
        found.update({zeros: left} if left else {})
    return Odds(found, totals.total)


def sum_of(results: Sequence[Outcome]) -> Outcome:
    total: Value = 0
    for result in results:
        if isinstance(result, Odds):
            return added([(as_odds(result), 1) for result in results])
        total = operators.add(total, result)
    return total


def compared(a: Outcome, b: Outcome, compare: operators.Binary) -> Outcome:
    if not (isinstance(a, Odds) and isinstance(b, Odds) and (x := amounts(a))):
        return paired(compare, a, b)

    def listed(first: Odds[Value], second: Odds[Value]) -> Odds[Value]:
        return signs(*cast("list[Odds[Number]]", [first, second])).then(
            lambda sign: compare(sign, 0)
        )

    return with_tails(x, y, listed, compare) if (y := amounts(b)) else paired(compare, a, b)


def extreme_of(results: Sequence[Reply], *, highest: bool) -> Reply:
    """Returns the highest or lowest of independent results, in which None stands for no dice."""

    def pair(a: Answer, b: Answer) -> Answer:
        return b if a is None else a if b is None else operators.extreme([a, b], highest)

    def listed(a: Odds[Answer], b: Odds[Answer]) -> Odds[Answer]:
        return last_in_order([(a, 1), (b, 1)], ranking([a, b], highest=highest))

    best = results[0]
    for result in results[1:]:
        if isinstance(best, Odds) and isinstance(result, Odds) and _rankable(best, result):
            best = with_tails(best, result, listed, pair)
        else:
            best = pairwise(best, result, pair)
    return best


def _rankable(a: Odds[Answer], b: Odds[Answer]) -> bool:
    """Whether the outcomes have one strict order.

    Records have no rank, and a tie between a truth and a number is settled by which came first.
    """
    kinds = a.kinds | b.kinds
    return Record not in kinds and not {Truth, int} <= kinds


def ranking(dice: Sequence[Odds[Answer]], *, highest: bool) -> list[Answer]:
    """Returns the outcomes from the least to the most extreme, starting with None for no dice."""
    faces = in_order({face for die in dice for face in die.weights if face is not None})
    return [None, *(faces if highest else reversed(faces))]


def negated(odds: Amounts) -> Amounts:
    return odds.then(lambda value: value * -1)
