"""The language's arithmetic and comparisons, on settled values.

Each function also accepts a `Tail`. It then works on the tail's bounds, or raises `Undecided` if
those do not determine the result. Most begin with a quick path for two `int`s.
"""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import cast

from oddsmith.errors import DoubtfulError, EvaluationError
from oddsmith.limits import check_bits, tick
from oddsmith.maths.large_values import added_up
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Amount, Number, Tail, larger, magnitude, side, sized, smaller
from oddsmith.model.checks import number, unranked, whole
from oddsmith.model.records import Record
from oddsmith.model.value_text import described, quoted
from oddsmith.model.values import (
    FALSE,
    NUMBERS,
    TRUE,
    TRUTHS,
    Truth,
    Value,
    canonical,
    in_order,
)

Binary = Callable[[Value, Value], Value]
_are_whole = frozenset({int}).issuperset
_COMPOUND = (tuple, Record)


def _sized(result: Amount) -> Amount:
    return result if isinstance(result, Tail) else sized(result)


def _part_by_part(a: Value, b: Value, symbol: str) -> Value:
    """Adds or subtracts two lists item by item, or two records field by field.

    The number 0 can stand for either, as the total of no dice.
    """
    each = add if symbol == "+" else subtract
    if isinstance(a, tuple) and isinstance(b, tuple):
        if len(a) != len(b):
            message = f"`{symbol}` needs lists of one length, but got {quoted(a)} and {quoted(b)}"
            raise DoubtfulError(message, hint="To join lists as pools, use `pool(a) + pool(b)`.")
        return tuple([each(x, y) for x, y in zip(a, b, strict=True)])
    if type(a) is Record and type(b) is Record:
        fields = dict(a)
        for name in b:
            fields[name] = field_sum(fields.get(name, 0), b[name], symbol)
        return Record(fields)
    if b == 0 or b is FALSE:
        return a
    if a == 0 or a is FALSE:
        return b if symbol == "+" else negate(b)
    message = f"`{symbol}` cannot combine {described(a)} with {described(b)}"
    lists = tuple in (type(a), type(b))
    hint = "To add a list's items to dice, use `pool(list)`." if lists else ""
    raise DoubtfulError(message, hint=hint)


def field_sum(a: Value, b: Value, symbol: str) -> Value:
    """Adds or subtracts two fields.

    A 0 counts as a missing field, so the other may even be text.
    """
    if b == 0:
        return a
    if symbol == "+":
        return b if a == 0 else add(a, b)
    return subtract(a, b)


def add(a: Value, b: Value) -> Value:
    if type(a) is int and type(b) is int:
        return a + b
    if type(a) is tuple and type(b) is tuple and len(a) == len(b) and _are_whole(map(type, a + b)):
        return tuple(map(operator.add, a, b))
    if type(a) in _COMPOUND or type(b) in _COMPOUND:
        return _part_by_part(a, b, "+")
    if isinstance(a, str) or isinstance(b, str):
        text = a if isinstance(a, str) else b
        raise DoubtfulError(f"`+` needs a number, but got {described(text)}")
    return _sized(number(a, "`+`") + number(b, "`+`"))


def subtract(a: Value, b: Value) -> Value:
    if type(a) is int and type(b) is int:
        return a - b
    if type(a) is tuple and type(b) is tuple and len(a) == len(b) and _are_whole(map(type, a + b)):
        return tuple(map(operator.sub, a, b))
    if type(a) in _COMPOUND or type(b) in _COMPOUND:
        return _part_by_part(a, b, "-")
    return _sized(number(a, "`-`") + number(b, "`-`") * -1)


def negate(a: Value) -> Value:
    if isinstance(a, tuple):
        return tuple([negate(item) for item in a])
    if type(a) is Record:
        return Record([(name, negate(a[name])) for name in a])
    return number(a, "`-`") * -1


def absolute(value: Value) -> Value:
    amount = number(value, "`abs`")
    return amount * side(amount, 0) if isinstance(amount, Tail) else magnitude(amount)


def multiply(a: Value, b: Value) -> Value:
    if type(a) is int and type(b) is int and a.bit_length() + b.bit_length() < 64:
        return a * b
    return _sized(number(a, "`*`") * number(b, "`*`"))


def _definite(value: Value, role: str) -> Number:
    """Returns the value as a particular number. For a tail, raises `Undecided`."""
    amount = number(value, role)
    if isinstance(amount, Tail):
        raise Undecided
    return amount


def _divisor(b: Value, role: str) -> Number:
    if (divisor := _definite(b, role)) == 0:
        raise EvaluationError("this can divide by zero")
    return divisor


def divide(a: Value, b: Value) -> Amount:
    return _sized(number(a, "`/`") * (1 / Fraction(_divisor(b, "`/`"))))


def floor_divide(a: Value, b: Value) -> Value:
    if type(a) is int and type(b) is int and b:
        return a // b
    dividend, divisor = number(a, "`//`"), _divisor(b, "`//`")
    if isinstance(dividend, Tail):
        return dividend.scaled(1 / Fraction(divisor)).floor()
    tick()
    return dividend // divisor


def modulo(a: Value, b: Value) -> Value:
    if type(a) is int and type(b) is int and b:
        return a % b
    return sized(_definite(a, "`%`") % _divisor(b, "`%`"))


def power(a: Value, b: Value) -> Value:
    exponent, base = whole(b, "an exponent"), _definite(a, "`^`")
    if exponent < 0:
        base, exponent = 1 / Fraction(_divisor(base, "`^`")), -exponent
    if base in (0, 1, -1):
        return sized(int(base) ** min(exponent, 2 + exponent % 2))
    check_bits((max(abs(base.numerator), base.denominator).bit_length() - 1) * exponent)
    return sized(base**exponent)


def equal(a: Value, b: Value) -> Truth:
    if type(a) is int is type(b):
        return TRUE if a == b else FALSE
    if isinstance(a, Tail) or isinstance(b, Tail):
        numbers = {type(a), type(b)} <= {Tail, *NUMBERS}
        return TRUTHS[numbers and not side(number(a, "`==`"), number(b, "`==`"))]
    return TRUTHS[canonical(a) == canonical(b)]


def _ordering(symbol: str, holds: Callable[[Number, Number], bool]) -> Binary:
    role = f"`{symbol}`"

    def compare(a: Value, b: Value) -> Truth:
        if isinstance(a, int) and isinstance(b, int):
            return TRUE if holds(a, b) else FALSE
        x, y = number(a, role), number(b, role)
        if isinstance(x, Tail) or isinstance(y, Tail):
            return TRUTHS[holds(side(x, y), 0)]
        return TRUTHS[holds(x, y)]

    return compare


ARITHMETIC: dict[str, Binary] = {
    "+": add,
    "-": subtract,
    "*": multiply,
    "/": divide,
    "//": floor_divide,
    "%": modulo,
    "^": power,
}

COMPARISONS: dict[str, Binary] = {
    "==": equal,
    "!=": lambda a, b: TRUTHS[not equal(a, b)],
    "<": _ordering("<", operator.lt),
    "<=": _ordering("<=", operator.le),
    ">": _ordering(">", operator.gt),
    ">=": _ordering(">=", operator.ge),
}


def extreme(values: Sequence[Value], highest: bool) -> Value:
    """Returns the highest or the lowest of the values, in the order in which outcomes sort."""
    if len(values) == 2 and type(a := values[0]) is int and type(b := values[1]) is int:
        return a if (a > b) == highest else b
    definite = in_order([value for value in values if type(value) is not Tail])
    if definite and type(definite[-1]) is Record:
        raise unranked(definite[-1], "`max`" if highest else "`min`")
    tails = [value for value in values if isinstance(value, Tail)]
    best = definite[-1 if highest else 0] if definite else tails.pop()
    for tail in tails:
        if isinstance(best, str | tuple):
            best = best if highest else tail
        else:
            best = (larger if highest else smaller)(number(best, "a rank"), tail)
    return best


def total(faces: Sequence[Value]) -> Value:
    """Returns the value that a pool with these sorted faces settles to.

    That is their sum, except that several text faces give a list.
    """
    if len(faces) == 1:
        return faces[0]
    if _are_whole(map(type, faces)):
        return added_up(cast("Sequence[int]", faces))
    if str in map(type, faces):
        return _text_total(faces)
    result: Value = 0
    for face in faces:
        tick()
        result = add(result, face)
    return result


def _text_total(faces: Sequence[Value]) -> Value:
    for face in faces:
        if type(face) is not str:
            hint = "Use `count` to score the faces, or `sorted` to list them."
            # This is doubtful, because a rewrite may add up a pool that the program never settles.
            raise DoubtfulError(f"a text face cannot be added to {described(face)}", hint=hint)
    return tuple(faces)


def distance(first: Iterable[tuple[Value, int]], second: Iterable[tuple[Value, int]]) -> Number:
    """Returns the total variation distance of two distributions, given as (outcome,
    weight) pairs.
    """
    mine, theirs = Counter[Value](), Counter[Value]()
    for weights, pairs in ((mine, first), (theirs, second)):
        for outcome, weight in pairs:
            weights[canonical(outcome)] += weight
    a, b = mine.total(), theirs.total()
    shared = sum([min(weight * b, theirs[outcome] * a) for outcome, weight in mine.items()])
    return sized(1 - Fraction(shared, a * b))
