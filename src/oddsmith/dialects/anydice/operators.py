"""AnyDice's operators, on numbers, sequences and dice."""

from __future__ import annotations

import operator
from collections.abc import Callable

from oddsmith.dialects.anydice.ranks import sum_at
from oddsmith.dialects.anydice.values import (
    EMPTY,
    Die,
    Sequence,
    Value,
    added,
    as_die,
    die_of,
    mixed,
    summed,
    with_faces,
)
from oddsmith.errors import EvaluationError
from oddsmith.limits import check_bits, reserve, tick
from oddsmith.maths.large_values import LEDGERS, checked_size
from oddsmith.maths.odds import Odds
from oddsmith.model.value_text import written


def _multiply(a: int, b: int) -> int:
    if (bits := a.bit_length() + b.bit_length()) > 64:
        check_bits(bits - 1)
        return checked_size(a * b)
    return a * b


def _divide(a: int, b: int) -> int:
    """Divides as AnyDice does: the result is truncated towards zero, and dividing by 0 gives 0."""
    return 0 if not b else a // b if (a < 0) == (b < 0) else -(-a // b)


def _power(a: int, b: int) -> int:
    if not a and b < 0:
        raise EvaluationError("zero has no negative power")
    if abs(a) <= 1:
        return int(a ** (b and 2 - b % 2))
    check_bits((a.bit_length() - 1) * b)
    return checked_size(int(a**b)) if b >= 0 else 0


ON_NUMBERS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": _multiply,
    "/": _divide,
    "^": _power,
    "&": lambda a, b: 1 if a and b else 0,
    "|": lambda a, b: 1 if a or b else 0,
    "=": lambda a, b: 1 if a == b else 0,
    "!=": lambda a, b: 1 if a != b else 0,
    "<": lambda a, b: 1 if a < b else 0,
    "<=": lambda a, b: 1 if a <= b else 0,
    ">": lambda a, b: 1 if a > b else 0,
    ">=": lambda a, b: 1 if a >= b else 0,
}
COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")


def on_plain(symbol: str, a: int | Sequence, b: int | Sequence) -> int:
    """Applies a binary operator to numbers or sequences.

    Comparing a sequence with a number counts the items that pass, and two sequences are compared in
    dictionary order. Any other operator takes the sum of a sequence.
    """
    apply = ON_NUMBERS[symbol]
    tick()
    if symbol not in COMPARISONS:
        return apply(summed(a), summed(b))
    if isinstance(a, int):
        return apply(a, b) if isinstance(b, int) else sum([apply(a, item) for item in b])
    if isinstance(b, int):
        return a.count(b) if symbol == "=" else sum([apply(item, b) for item in a])
    return apply(a > b, a < b)


def on_dice(symbol: str, a: Value, b: Value) -> Die:
    """Applies a binary operator to the totals of two independent values, and returns a die.

    The empty die counts as 0 for `+`, `-` and `|`, unless both are empty. Otherwise it makes the
    result empty.
    """
    if a is EMPTY or b is EMPTY:
        if a is b or symbol not in ("+", "-", "|"):
            return EMPTY
        a, b = (0, b) if a is EMPTY else (a, 0)
    left, right = as_die(a).totals, as_die(b).totals
    if symbol in ("+", "-"):
        return Die(added((left, 1), (right if symbol == "+" else _negated(right), 1)))
    apply, weights = ON_NUMBERS[symbol], dict[int, int]()
    widest = sum(max(map(abs, odds.weights)).bit_length() for odds in (left, right))
    apply = operator.mul if symbol == "*" and widest <= 64 else apply
    bits, pairs = left.total.bit_length() + right.total.bit_length(), list(right.weights.items())
    # Work in short batches, so that the limits are checked often enough.
    run = 1 if symbol == "^" or widest + bits > 1_000 else 1_000
    runs = [pairs[start : start + run] for start in range(0, len(pairs), run)]
    for x, ways in left.weights.items():
        for some in runs:
            for y, more in some:
                outcome = apply(x, y)
                weights[outcome] = weights.get(outcome, 0) + ways * more
            widest = max(widest, outcome.bit_length())
            reserve(len(weights), bits, widest)
    return Die(Odds(weights, left.total * right.total).reduced())


def _negated(odds: Odds[int]) -> Odds[int]:
    return Odds({-face: weight for face, weight in odds.weights.items()}, odds.total)


def _digits(number: int) -> Sequence:
    return tuple(int(digit) * (-1 if number < 0 else 1) for digit in written(abs(number)))


def prefixed(symbol: str, value: Value) -> Value:
    """Applies one of the unary operators `#`, `+`, `-`, `d` and `!`."""
    if symbol == "#":
        if isinstance(value, Die):
            return value.size
        return len(_digits(value) if isinstance(value, int) else value)
    if symbol == "+" or value is EMPTY:
        return value
    if symbol == "d":
        return with_faces(value)
    if symbol == "-":
        return Die(_negated(value.odds), value.size) if isinstance(value, Die) else -summed(value)
    return on_dice("=", value, 0) if isinstance(value, Die) else int(not summed(value))


def dice(count: Value, sides: Value) -> Die:
    """Returns the value of `count d sides`. A rolled count gives one die of the totals."""
    die = with_faces(sides)
    if die is EMPTY:
        return EMPTY
    if isinstance(count, Die):
        results: dict[int | Die, int] = {}
        size = 0
        for number, ways in count.totals.weights.items():
            results[pool := dice(number, die)] = ways
            size += len(pool.totals.weights)
            reserve(size, pool.totals.total.bit_length())
        return mixed(results)
    if (number := summed(count)) < 0:
        die, number = Die(_negated(die.odds), die.size), -number
    return die_of({0: 1}) if not number else die if number == 1 else Die(die.totals, number)


def at(positions: Value, value: Value, lowest_first: bool) -> Value:
    """Returns the value of `positions @ value`: the sum of those digits, items or sorted dice."""
    if isinstance(positions, Die):
        raise EvaluationError("`@` needs a number or a sequence on its left, not a die")
    wanted = (positions,) if isinstance(positions, int) else positions
    if isinstance(value, Die):
        return sum_at(value, wanted, lowest_first=lowest_first)
    items = _digits(value)[:: -1 if lowest_first else 1] if isinstance(value, int) else value
    picked = [items[position - 1] for position in wanted if 1 <= position <= len(items)]
    return summed(checked_size(tuple(picked)) if LEDGERS else tuple(picked))
