"""The language's type checks, which happen at run time.

Each function takes any value. It returns that value as the type that is needed, or raises an error
that says what was found. A `role` names the place in that error, as in "the number of sides".
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from fractions import Fraction
from itertools import chain
from typing import cast

from oddsmith.errors import EvaluationError
from oddsmith.limits import budget, check_length, exceeded, tick
from oddsmith.maths.large_values import LEDGERS, LONG_LIST, checked_size
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Amount, Tail
from oddsmith.model.records import Record
from oddsmith.model.value_text import described, quoted
from oddsmith.model.values import NUMBERS, RecipeField, StatBlock, Truth, Value, Values

_FLAT = NUMBERS | {str}
_SURELY_SHORT = 100
"""A list of flat lists with at most this many items in all skips the slower check of its size."""


def truth(value: Value) -> Truth:
    if type(value) is Truth:
        return value
    hint = "Compare it with something, as in `x > 0`."
    raise EvaluationError(f"this must be true or false, but it is {described(value)}", hint=hint)


def number(value: Value, role: str) -> Amount:
    if isinstance(value, int):
        return int(value)
    if isinstance(value, Tail | Fraction):
        return value
    raise EvaluationError(f"{role} needs a number, but got {described(value)}")


def whole(value: Value, role: str, least: int | None = None) -> int:
    """Returns the value as an `int`, which must be at least `least` if that is given."""
    if not isinstance(value, int):
        if isinstance(value, Tail):
            raise Undecided
        hint = "Round it with `floor`, `ceil` or `round`." if type(value) is Fraction else None
        message = f"{role} must be a whole number, but it is {described(value)}"
        raise EvaluationError(message, hint=hint)
    if least is not None and value < least:
        raise EvaluationError(f"{role} must be {least} or more, but it is {quoted(value)}")
    return int(value)


def items_of(value: Value, role: str) -> Values:
    if isinstance(value, tuple):
        return value
    hint = "For a pool's faces in ascending order, use `sorted(pool)`."
    raise EvaluationError(f"{role} needs a list, but got {described(value)}", hint=hint)


def particular(value: Value) -> Value:
    """Returns the value if it is one particular outcome. For a tail, raises `Undecided`."""
    if type(value) is Tail:
        raise Undecided
    return value


def as_list(items: Iterable[Value]) -> Values:
    """Returns settled values as a list, after checking that it is neither too long nor too deep."""
    result = tuple(items)
    for item in result:
        if type(item) is not int and type(item) not in _FLAT:
            short = type(item) is tuple and len(item) * len(result) <= _SURELY_SHORT
            if not (short and _FLAT.issuperset(map(type, cast("Values", item)))):
                _check_nested(result)
                break
    return checked_size(result) if LEDGERS or len(result) > LONG_LIST else result


def _check_nested(items: Values) -> None:
    """Checks the size and depth of a nested list, one level at a time. It may not hold a tail."""
    level, size = list[object](items), len(items)
    # Lists are hashed and compared by recursion in C, where no limit can be raised.
    for _ in range(budget().limits.nesting // 10 + 1):
        if Tail in (kinds := set(map(type, level))):
            raise Undecided
        groups = cast("list[Collection[object]]", level)
        if kinds != {tuple}:
            groups = [_parts_of(item) for item in level if type(item) not in _FLAT]
        check_length(size + sum(map(len, groups)), "items")
        below = list(chain.from_iterable(groups))
        if _FLAT.issuperset(map(type, below)):
            if size + len(below) > 10 * LONG_LIST:
                checked_size(items)
            return
        tick()
        level, size = below, size + len(below)
    raise exceeded("nesting", "lists may be nested only a tenth as deeply as brackets")


def _parts_of(item: object) -> Collection[object]:
    if type(item) is Record:
        return item.values()
    if type(item) is StatBlock:
        return item.fields.values()
    if type(item) is RecipeField:
        return item.captured
    return item if isinstance(item, tuple) else ()


def unranked(value: Value, role: str) -> EvaluationError:
    """Returns the error for ranking a record, since records are not higher or lower than others."""
    hint = "Compare one of its fields, as in `r.hits`."
    return EvaluationError(f"{role} needs a rank, and {described(value)} has none", hint=hint)
