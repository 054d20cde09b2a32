"""Compiles AnyDice's expressions into Python closures that take the variables and give a value."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from typing import Protocol

from oddsmith.dialects.anydice import operators
from oddsmith.dialects.anydice.settings import Settings
from oddsmith.dialects.anydice.syntax import symbol_of, unset_variable
from oddsmith.dialects.anydice.values import Die, Sequence, Value, summed
from oddsmith.dialects.trees import ABSENT, Part
from oddsmith.errors import EvaluationError, Located
from oddsmith.limits import check_bits, reserve, tick
from oddsmith.maths.cache import Cache
from oddsmith.maths.large_values import LEDGERS, LONG_LIST, checked_size

Variables = dict[str, Value]
Code = Callable[[Variables], Value]


class Context(Protocol):
    """The parts of `Functions` that an expression needs. A protocol avoids a cycle of imports."""

    settings: Settings
    cache: Cache

    def call(self, part: Part, arguments: list[Code]) -> Code: ...


def compiled(part: Part, context: Context) -> Code:
    """Returns the code that evaluates an expression."""
    if part.kind == "number":
        check_bits(3 * len(part.text))
        number = checked_size(int(Decimal(part.parts[0].text)))
        return lambda _: number
    if part.kind == "variable":
        return _variable(part)
    if part.kind == "call":
        arguments = [compiled(slot, context) for slot in part.parts if not slot.kind.isupper()]
        return _weighing(context.call(part, arguments))
    if part.kind == "sequence":
        return _sequence(part, [_items(inner, context) for inner in part.parts])
    if part.kind == "prefix":
        return _prefix(part, compiled(part.parts[1], context), context)
    return _chain(part, [compiled(operand, context) for operand in part.parts[::2]], context)


def _weighing(code: Code) -> Code:
    """Returns code that also checks its result against the limits, if large values are in use."""
    return lambda variables: checked_size(code(variables)) if LEDGERS else code(variables)


def _variable(part: Part) -> Code:
    name = part.parts[0].text

    def read(variables: Variables) -> Value:
        try:
            return variables[name]
        except KeyError:
            raise unset_variable(part, variables) from None

    return read


def _prefix(part: Part, operand: Code, context: Context) -> Code:
    """Returns the code for a unary operator. Results that involve dice are cached."""
    symbol = symbol_of(part.parts[0])

    def apply(variables: Variables) -> Value:
        value = operand(variables)
        try:
            if symbol != "d" and not isinstance(value, Die):
                value = operators.prefixed(symbol, value)
                return checked_size(value) if LEDGERS else value
            return context.cache.get_or_compute(
                (symbol, value), lambda: operators.prefixed(symbol, value)
            )
        except Located as error:
            error.locate(part.span)
            raise

    return apply


def _chain(part: Part, operands: list[Code], context: Context) -> Code:
    """Returns the code for a run of binary operators, which are applied from left to right."""
    first = operands[0]
    steps = [
        (symbol_of(sign), operators.ON_NUMBERS.get(symbol_of(sign)), operand)
        for sign, operand in zip(part.parts[1::2], operands[1:], strict=True)
    ]

    def apply(variables: Variables) -> Value:
        """Evaluates the run. Two plain numbers, the commonest case, take the shortest path."""
        a = first(variables)
        try:
            for symbol, on_numbers, operand in steps:
                b = operand(variables)
                if on_numbers and type(a) is int and type(b) is int:
                    a = on_numbers(a, b)
                elif on_numbers and not isinstance(a, Die) and not isinstance(b, Die):
                    a = operators.on_plain(symbol, a, b)
                else:
                    a = _with_dice(symbol, a, b, context)
                if LEDGERS:
                    checked_size(a)
        except Located as error:
            error.locate(part.span)
            raise
        return a

    return apply


def _with_dice(symbol: str, a: Value, b: Value, context: Context) -> Value:
    """Applies `d`, `@`, or any operator that has a die as an operand.

    Dice are compared by identity. Caching makes equal work give the very same die, so that later
    work on it is found in the cache too.
    """
    tick()
    if symbol == "d":
        return context.cache.get_or_compute((symbol, a, b), lambda: operators.dice(a, b))
    if symbol != "@":
        return context.cache.get_or_compute((symbol, a, b), lambda: operators.on_dice(symbol, a, b))
    order = context.settings.lowest_first
    if not isinstance(b, Die):
        return operators.at(a, b, order)
    return context.cache.get_or_compute((symbol, a, b, order), lambda: operators.at(a, b, order))


def _items(part: Part, context: Context) -> Callable[[Variables], Sequence]:
    """Returns the code for one entry of a sequence: a value or a range, with an optional repeat."""
    first, last, times = [None if p is ABSENT else compiled(p, context) for p in part.parts]

    def items(variables: Variables) -> Sequence:
        """Returns the entry's items. A die gives each of its totals once, in rising order."""
        assert first
        value = first(variables)
        if last:
            low, high = _number(value, "a range"), _number(last(variables), "a range")
            reserve(max(high - low + 1, 0), 0, max(low.bit_length(), high.bit_length()))
            value = tuple(range(low, high + 1))
        elif isinstance(value, Die):
            value = tuple(sorted(value.totals.weights))
        elif isinstance(value, int):
            value = (value,)
        if not times:
            return value
        count = max(_number(times(variables), "a repeat"), 0)
        reserve(count * len(value), 0)
        return value and value * count

    return items


def _number(value: Value, role: str) -> int:
    if isinstance(value, Die):
        raise EvaluationError(f"{role} needs a number, not a die")
    return summed(value)


def _sequence(part: Part, parts: list[Callable[[Variables], Sequence]]) -> Code:
    def join(variables: Variables) -> Value:
        items: list[int] = []
        try:
            for more in parts:
                items += more(variables)
                if len(items) > 100:
                    reserve(len(items), 0)
            return checked_size(tuple(items)) if LEDGERS or len(items) > LONG_LIST else tuple(items)
        except Located as error:
            error.locate(part.span)
            raise

    return join
