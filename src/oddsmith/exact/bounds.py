"""Proves a lowest and a highest value for a program, without rolling its dice.

An open-ended result lists only some of its outcomes, so the list cannot tell whether the others
lie above it or below it. This analysis runs the IR on intervals in place of numbers. For
`repeat hp = 10 until d6 == 6 do hp - 1` it finds that no outcome is above 10, and no lower bound.
Whatever it does not understand gives `UNKNOWN`, so a bound that it does give is always true.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from typing import NamedTuple, TypeAlias

from oddsmith.core import clauses
from oddsmith.core import operations as ops
from oddsmith.core.analysis import facts, is_quick, is_random, is_shallow, reads
from oddsmith.core.choices import BEST
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Defer,
    Effect,
    Loop,
    Marker,
    Node,
    Operand,
    Pattern,
    Procedure,
    Read,
    Sum,
    Variable,
)
from oddsmith.errors import speculating
from oddsmith.exact.backend import value_of
from oddsmith.limits import tick
from oddsmith.maths.intervals import highest, hull, interval_of, sum_of_several, widened
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Tail
from oddsmith.model import operators, questions
from oddsmith.model.dice import Die
from oddsmith.model.hand import Ranks
from oddsmith.model.values import Value

_EXACT_ROUNDS = 20
"""A loop or a recursion is followed for this many rounds before its moving bounds are given up."""
_MOST_VISITS = 20_000
"""After this many nodes the analysis gives up, since calls and nested loops can multiply them."""
_TALLEST = 100
"""The analysis recurses, so it does not enter an expression that is nested more deeply."""


class Numeric(NamedTuple):
    """A number, or a pool of numbers, which settles to a value in the interval `total`."""

    total: Tail
    faces: Tail | None = None
    """If the value can be a pool, the interval of its faces and of those that a reroll could give.
    """
    size: Tail | None = None


class Items(NamedTuple):
    """A list of a fixed length, such as the state of a loop."""

    items: tuple[Abstract, ...]


UNKNOWN = "unknown"
Abstract: TypeAlias = "Numeric | Items | str | None"
"""All that is known of a value. None means that the expression never gives a value."""
_Frame: TypeAlias = "dict[Variable, Abstract]"
_TRUTH, _ZERO = Numeric(Tail(0, 1)), Tail(0, 0)


def bounds_of(root: Node) -> Tail:
    """Returns an interval that holds every outcome. It is unbounded if one may not be a number."""
    found = _Analysis().settled(root)
    return found.total if isinstance(found, Numeric) else Tail()


class _Analysis:
    """An abstract interpreter of the IR, whose values are `Abstract`."""

    def __init__(self) -> None:
        self._visits = self._rounds = 0
        self._inputs: dict[Procedure, Abstract] = {}
        """For each recursive procedure, what its arguments and captures can be, as `Items`."""
        self._results: dict[Procedure, Abstract] = {}
        self._constants: dict[Node, Operand] = {}

    def settled(self, root: Node) -> Abstract:
        """Analyses the program again and again, until no procedure can give anything new."""
        while True:
            before = dict(self._inputs), dict(self._results)
            found = self._of(root, {})
            for procedure, inputs in list(self._inputs.items()):
                frame: _Frame = {}
                _bind(frame, Pattern(procedure.parameters + procedure.captures, True), inputs)
                self._grow(self._results, procedure, self._of(procedure.body, frame))
            if before == (self._inputs, self._results):
                return found
            self._rounds += 1

    def _grow(self, known: dict[Procedure, Abstract], procedure: Procedure, new: Abstract) -> None:
        merge = hull if self._rounds < _EXACT_ROUNDS else widened
        known[procedure] = _either(known.get(procedure), new, merge)

    def _constant(self, node: Node) -> Operand:
        """Returns the node's value if that is fixed and quick to find, and otherwise None."""
        if node not in self._constants:
            self._constants[node] = None
            if not reads(node) and not is_random(node) and is_quick(node):
                with speculating(), suppress(Undecided):
                    self._constants[node] = value_of(node)({})
        return self._constants[node]

    def _of(self, node: Node, frame: _Frame) -> Abstract:
        """Returns what is known of the node's value, given what is known of the variables."""
        tick()
        self._visits += 1
        if self._visits > _MOST_VISITS or facts(node).height > _TALLEST:
            return UNKNOWN
        match node:
            case Read():
                return frame[node.variable]
            case Defer():
                return UNKNOWN
            case Block():
                frame = dict(frame)
                for pattern, value in node.lets:
                    _bind(frame, pattern, self._of(value, frame))
                return self._of(node.parts[-1], frame)
            case Branch():
                test, ways = self._of(node.parts[0], frame), enumerate(node.parts[1:])
                taken = [self._of(way, frame) for index, way in ways if _can_be(test, index)]
                return reduce(_either, taken, None)
            case Loop():
                return self._loop(node, dict(frame))
        if (constant := self._constant(node)) is not None:
            return _abstracted(constant)
        if not isinstance(node, Apply | Sum | Call):
            return UNKNOWN
        parts = [self._of(part, frame) for part in node.parts]
        if None in parts:
            return None
        if isinstance(node, Call):
            return self._call(node.procedure, parts, frame)
        return _sum(node, parts) if isinstance(node, Sum) else self._apply(node, parts, frame)

    def _call(self, procedure: Procedure, arguments: list[Abstract], frame: _Frame) -> Abstract:
        inputs = Items((*arguments, *[frame[variable] for variable in procedure.captures]))
        if is_shallow(procedure):
            variables = procedure.parameters + procedure.captures
            return self._of(procedure.body, dict(zip(variables, inputs.items, strict=True)))
        self._grow(self._inputs, procedure, inputs)
        return self._results.get(procedure)

    def _loop(self, node: Loop, frame: _Frame) -> Abstract:
        """Follows the loop round by round, and then widens its state until that stops growing."""
        start, limit, until, step, result = node.parts
        state, most, steps = self._of(start, frame), self._of(limit, frame), 0
        has_a_limit = bool(limit.parts)
        found: Abstract = None
        while state is not None:
            _bind(frame, node.pattern, state)
            is_summary = steps >= _EXACT_ROUNDS  # then `state` stands for all the later rounds
            frame[node.steps] = Numeric(
                Tail(min(steps, _EXACT_ROUNDS), None if is_summary else steps)
            )
            is_done = self._of(until, frame)
            if _can_be(is_done, 1) or (has_a_limit and (is_summary or _can_be(most, steps))):
                found = _either(found, self._of(result, frame))
            following = self._of(step, frame) if _can_be(is_done, 0) else None
            if is_summary and (following := _either(state, following, widened)) == state:
                break
            state, steps = following, steps + 1
        return found

    def _apply(self, node: Apply, parts: list[Abstract], frame: _Frame) -> Abstract:
        """Returns what is known of an operation's result, given what is known of its operands."""
        operation, first = node.operation, parts[0] if parts else UNKNOWN
        if isinstance(recipe := node.parts[-1] if parts else None, Defer):
            if operation in (ops.GIVEN, BEST):
                return self._call(recipe.procedure, [], frame)
            if operation is clauses.COPIES:
                die = self._call(recipe.procedure, [], frame)
                return _dice(first, die) if die else _dice(first, Numeric(_ZERO))
        if operation is clauses.DICE:
            return _dice(first, parts[1])
        if operation is ops.LIST:
            return Items(tuple(parts))
        if operation is ops.UNPACK:
            return first
        if isinstance(first, Numeric) and first.faces and first.size:
            setting = self._constant(node.parts[-1])
            return _of_a_pool(node, Numeric(first.total, first.faces, first.size), setting, parts)
        return _of_values(node, parts)


def _bind(frame: _Frame, pattern: Pattern, value: Abstract) -> None:
    count = len(pattern.variables)
    items: Sequence[Abstract] = [value]
    if pattern.unpacks:
        fits = isinstance(value, Items) and len(value.items) == count
        items = value.items if isinstance(value, Items) and fits else [value and UNKNOWN] * count
    frame.update(zip(pattern.variables, items, strict=True))


def _can_be(value: Abstract, number: int) -> bool:
    """Whether the value might be this number. False and true are 0 and 1."""
    if not isinstance(value, Numeric):
        return value is not None
    return hull(value.total, Tail(number, number)) == value.total


def _either(a: Abstract, b: Abstract, merge: Callable[[Tail, Tail], Tail] = hull) -> Abstract:
    """Describes a value that may be either of the two."""
    if a is None or b is None:
        return b if a is None else a
    if isinstance(a, Items) and isinstance(b, Items) and len(a.items) == len(b.items):
        return Items(tuple([_either(x, y, merge) for x, y in zip(a.items, b.items, strict=True)]))
    if not isinstance(a, Numeric) or not isinstance(b, Numeric):
        return UNKNOWN
    faces, size = (merge(x, y) if x and y else x or y for x, y in zip(a[1:], b[1:], strict=True))
    return Numeric(merge(a.total, b.total), faces, size)


def _abstracted(value: object) -> Abstract:
    """Describes a constant. A die stands for one of its faces."""
    if isinstance(value, int | Fraction | Tail):
        return Numeric(interval_of(value))
    if isinstance(value, Die) and (value.weights is None or sum(value.weights) == value.total):
        faces = value.faces
        ends = (faces[0], faces[-1]) if isinstance(faces, range) else faces
        return reduce(_either, map(_abstracted, ends), None)
    if type(value) is tuple and len(value) <= _TALLEST:
        return Items(tuple(map(_abstracted, value)))
    return None if value is Marker.REJECTED else UNKNOWN


def _pool(size: Tail, faces: Tail) -> Numeric:
    return Numeric(sum_of_several(size, faces), faces, size)


def _dice(count: Abstract, die: Abstract) -> Abstract:
    if not isinstance(die, Numeric):
        return UNKNOWN
    return _pool(highest(count.total if isinstance(count, Numeric) else Tail(), _ZERO), die.total)


def _sum(node: Sum, terms: list[Abstract]) -> Abstract:
    numbers = [term for term in terms if isinstance(term, Numeric)]
    if len(numbers) < len(terms):
        return UNKNOWN
    signs = [1 if sign == "+" else -1 for sign in node.signs]
    total = sum([term.total.scaled(sign) for term, sign in zip(numbers, signs, strict=True)], _ZERO)
    faces = [term.faces for term in numbers if term.faces]
    if len(faces) < len(numbers):
        return Numeric(total)
    return Numeric(total, hull(*faces), sum([term.size or _ZERO for term in numbers], _ZERO))


def _of_a_pool(node: Apply, pool: Numeric, setting: Operand, parts: list[Abstract]) -> Abstract:
    """Bounds an operation whose first operand is a pool. `setting` is its last one, if known."""
    operation, (total, faces, size) = node.operation, pool
    assert faces and size
    if operation in (ops.AS_POOL, clauses.DICE_ONLY):
        return pool
    if operation is ops.SETTLE or setting is questions.TOTAL:
        return Numeric(total)
    if operation is clauses.KEEP_RANKS and isinstance(setting, Ranks):
        most = setting.amount if setting.keeps else None
        most = most if size.high is None else setting.size(int(size.high))
        return _pool(Tail(setting.size(int(size.low or 0)), most), faces)
    if operation in (clauses.KEEP_RANKS, clauses.KEEP_PASSING):
        return _pool(Tail(0, size.high), faces)
    if operation is clauses.REROLL:
        return _pool(size, faces)
    if operation is clauses.EXPLODE and setting:  # then it compounds
        return _pool(size, sum_of_several(Tail(1), faces))
    if operation is clauses.EXPLODE:
        return _pool(Tail(size.low), faces)
    if setting is questions.SIZE:
        return Numeric(size)
    if setting in (questions.HIGHEST, questions.LOWEST, questions.MODE):
        return Numeric(faces)
    if setting in (questions.MATCHES, questions.STRAIGHT):
        return Numeric(Tail(min(size.low or 0, 1), size.high))
    if isinstance(setting, questions.Scoring):
        score = reduce(_either, map(_abstracted, setting.values), _abstracted(0))
        return Numeric(sum_of_several(size, score.total)) if isinstance(score, Numeric) else UNKNOWN
    return _of_values(node, parts)


def _of_values(node: Apply, parts: list[Abstract]) -> Abstract:
    """Bounds an operation on settled values. Most work on intervals just as they do on tails."""
    operation = node.operation
    is_a_test = operation in (
        *ops.COMPARISONS.values(),
        ops.TRUTH,
        ops.NOT,
        ops.CONTAINS,
        ops.WITHIN,
    )
    numbers = [part.total for part in parts if isinstance(part, Numeric)]
    if operation in (ops.SETTLE, ops.TRUTH, clauses.AMOUNT) and parts[0] != UNKNOWN:
        return parts[0]
    if len(numbers) < len(parts) or not parts or operation.on_pools or operation is ops.NOT:
        return _TRUTH if is_a_test else UNKNOWN
    if operation is clauses.SIDED_DIE:
        return Numeric(Tail(1, numbers[0].high))
    if operation is ops.HIGHEST_OF:
        return Numeric(highest(*numbers))
    if operation is ops.LOWEST_OF:
        return Numeric(highest(*[number.scaled(-1) for number in numbers]).scaled(-1))
    if operation.function is operators.absolute:
        return Numeric(highest(numbers[0], numbers[0].scaled(-1), _ZERO))
    values: list[Value] = [x.low if x.low is not None and x.low == x.high else x for x in numbers]
    if operation.effect is Effect.NONE:
        with speculating(), suppress(Undecided):
            return _abstracted(operation.function(*values))
    lows = [number.low for number in numbers]
    if operation is ops.ARITHMETIC["%"] and (lows[1] or 0) > 0:
        return Numeric(Tail(0, numbers[1].high))
    if operation is ops.ARITHMETIC["^"] and lows[0] is not None and lows[0] >= 0:
        return Numeric(Tail(int(lows[0] >= 1 and lows[1] is not None and lows[1] >= 0)))
    return _TRUTH if is_a_test else UNKNOWN
