"""The tests that a face can pass, such as `>=5` or `1..3`, and the choice among several rules.

In `count >=6 as 1, >=10 as 2`, a 10 passes both tests. The narrowest test wins, which is the one
whose values all pass the other too. `Chooser` applies that rule, and refuses a tie.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple

from oddsmith.errors import EvaluationError, Fix
from oddsmith.limits import check_length, tick
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Amount, Number, Tail, side
from oddsmith.model.checks import number, particular, unranked
from oddsmith.model.records import Record
from oddsmith.model.value_text import quoted
from oddsmith.model.values import KnownCards, StatBlock, Value, canonical, never_a_list
from oddsmith.source import Span


@never_a_list
class Beyond(NamedTuple):
    """A test for the numbers above a bound, if `direction` is 1, or below it, if that is -1."""

    bound: Amount
    direction: int
    inclusive: bool

    def passes(self, face: Value) -> bool:
        bound = self.bound
        if not isinstance(face, int):
            if isinstance(face, str | tuple):
                return False
            if isinstance(face, (Record, StatBlock, KnownCards)):
                raise unranked(face, "a test with `<` or `>`")
        if isinstance(face, Tail) or isinstance(bound, Tail):
            return side(face, bound) == self.direction
        if face > bound:
            return self.direction > 0
        return self.direction < 0 if face < bound else self.inclusive


class Interval(NamedTuple):
    """All numbers from `low` to `high`, including both ends."""

    low: Number
    high: Number

    @property
    def has_whole_ends(self) -> bool:
        return self.low.denominator == 1 == self.high.denominator


@never_a_list
class Among(NamedTuple):
    """A test for one of some values, or for a number within one of some ranges.

    The `members` are in their canonical form. The whole numbers of an interval are also `members`,
    so only a fraction is sought in the intervals. For `[1..3, 9]` the members are 1, 2, 3 and 9,
    and the one interval is 1 to 3.
    """

    members: frozenset[Value] | range
    bare_list: Span | None = None
    """The test's span, if it is a flat list with no `==`. That is ambiguous for a face that is a
    list.
    """
    intervals: tuple[Interval, ...] = ()

    @property
    def corners(self) -> Sequence[Value]:
        """Values that pass the test, among which are the lowest and the highest that do."""
        ends = [end for interval in self.intervals for end in interval]
        if isinstance(self.members, range):
            return [self.members.start, self.members.stop - 1, *ends] if self.members else ends
        return [*self.members, *ends]

    def passes(self, face: Value) -> bool:
        """Whether the face passes. A tail can be judged only if it lies beyond all the members."""
        if type(face) is int or type(face) is str:
            return face in self.members if type(self.members) is frozenset else self.contains(face)
        if isinstance(face, Tail):
            ends = [corner for corner in self.corners if isinstance(corner, int | Fraction)]
            if ends and side(face, max(ends)) != side(face, min(ends)):
                raise Undecided
            return False
        if type(face) is tuple and (span := self.bare_list):
            raise EvaluationError.ambiguous(
                f"the list {quoted(face)} could be compared with `{span.text}`, or sought in it",
                span,
                Fix("To compare the lists", span, f"=={span.text}"),
                Fix("For one of several lists", span, f"[{span.text}]"),
            )
        return self.contains(canonical(face))

    def contains(self, face: Value) -> bool:
        """Whether a value, which must be in its canonical form, passes the test."""
        if type(face) is Fraction and any(low <= face <= high for low, high in self.intervals):
            return True
        # A range would look for anything but a whole number one member at a time.
        return (type(face) is int or type(self.members) is frozenset) and face in self.members


@never_a_list
class Except(NamedTuple):
    """A test that passes exactly what another test fails."""

    test: Condition

    def passes(self, face: Value) -> bool:
        return not self.test.passes(face)


Condition = Beyond | Among | Except


def among(values: Iterable[Value], bare_list: Span | None = None) -> Among:
    return Among(frozenset(map(canonical, values)), bare_list)


def between(low: Value, high: Value) -> Among:
    """Returns the test `low..high`. The ends need not be whole, and a backwards range is empty."""
    start, end = _end(low, "the start of a range"), _end(high, "the end of a range")
    intervals = (Interval(start, end),) if start <= end else ()
    return Among(range(ceil(start), floor(end) + 1), None, intervals)


def _end(value: Value, role: str) -> Number:
    if isinstance(end := number(value, role), Tail):
        raise Undecided
    return end


def any_of(parts: Sequence[Among], written: Span | None) -> Among:
    """Returns the test that passes whatever one of the parts passes, as for the list `[1..3, 9]`.

    `written` is the list's span, if it is the test of a clause and has no `==` before it.
    """
    members: set[Value] = set()
    for own in [part.members for part in parts]:
        check_length(len(members) + (own.stop - own.start if type(own) is range else 1), "items")
        members.update(own)
    is_flat = bool(members) and tuple not in map(type, members)
    intervals = tuple(sorted([interval for part in parts for interval in part.intervals]))
    return Among(frozenset(members), written if is_flat else None, intervals)


def equal_to(value: Value) -> Among:
    return Among(frozenset([canonical(particular(value))]))


def opposite(test: Condition) -> Condition:
    return test.test if isinstance(test, Except) else Except(test)


def signed(sign: str, operand: Value) -> Condition:
    """Returns the test for a sign and its operand, such as `>=` and 5."""
    if sign[0] in "<>":
        return Beyond(number(operand, f"`{sign}`"), 1 if sign[0] == ">" else -1, "=" in sign)
    return Except(equal_to(operand)) if sign == "!=" else equal_to(operand)


def inside(inner: Condition, outer: Condition) -> bool:
    """Whether every value that passes `inner` passes `outer`."""
    if isinstance(outer, Except):
        if isinstance(inner, Except):
            return inside(outer.test, inner.test)
        assert isinstance(outer.test, Among)
        return not any(inner.passes(value) for value in outer.test.members)
    if isinstance(inner, Among):
        if isinstance(outer, Among):
            covered = all(_covers(outer, interval) for interval in inner.intervals)
            if not covered or isinstance(outer.members, frozenset):
                return covered and all(map(outer.contains, inner.members))
        return all(outer.passes(corner) for corner in inner.corners)
    if isinstance(inner, Beyond) and isinstance(outer, Beyond):
        same_end = inner.bound == outer.bound and not inner.inclusive
        return inner.direction == outer.direction and (outer.passes(inner.bound) or same_end)
    return False


def _covers(test: Among, interval: Interval) -> bool:
    """Whether every number of the interval passes the test, whose intervals are in order."""
    reached = interval.low
    for low, high in test.intervals:
        if low <= reached:
            reached = max(reached, high)
    return reached >= interval.high and test.contains(interval.low)


def _as_compared(value: Value, tests: Sequence[Condition]) -> Sequence[Condition]:
    """Returns the tests that a value has passed, in the form in which the narrowest is found.

    A whole value sees a range with whole ends as the list of its whole numbers. So for the value 1,
    the test `1..2` is narrower than `[1, 2, 3]`, although only the range passes 1.5.
    """
    intervals = [each for test in tests if isinstance(test, Among) for each in test.intervals]
    if type(value) is Fraction or not all(each.has_whole_ends for each in intervals):
        return tests
    return [test._replace(intervals=()) if isinstance(test, Among) else test for test in tests]


class RuleText(NamedTuple):
    """How a rule's test was written.

    A later rule that uses a name may not silently override an earlier one that is a plain number.
    """

    span: Span
    uses_name: bool
    literal: bool


class Chooser:
    """Picks the rule of a `count` or a `match` that applies to a value. None stands for `other`."""

    def __init__(self, tests: tuple[Condition | None, ...], texts: Sequence[RuleText]) -> None:
        self.tests = tests
        self._texts = texts
        self._other = tests.index(None) if None in tests else None
        self._tested = [(i, test) for i, test in enumerate(tests) if test is not None]
        self._hash = hash(tests)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return type(other) is Chooser and (self.tests, self._texts) == (other.tests, other._texts)

    def choose(self, value: Value) -> int | None:
        """Returns the index of the narrowest rule that the value passes, or None if it
        passes none.
        """
        matching = [(i, test) for i, test in self._tested if test.passes(value)]
        if len(matching) < 2:
            return matching[0][0] if matching else self._other
        tick()
        indexes, tests = zip(*matching, strict=True)
        matching = list(zip(indexes, _as_compared(value, tests), strict=True))
        winner, narrowest = matching[0]
        for i, test in matching[1:]:
            if inside(test, narrowest):
                winner, narrowest = i, test
        for i, test in matching:
            if i != winner and (not inside(narrowest, test) or inside(test, narrowest)):
                raise self._clash(value, i, winner, "and neither is narrower")
            if i < winner and self._texts[winner].uses_name and self._texts[i].literal:
                raise self._clash(value, i, winner, "and the later one would override the first")
        return winner

    def _clash(self, value: Value, one: int, another: int, why: str) -> EvaluationError:
        first, second = (self._texts[i].span for i in sorted((one, another)))
        message = f"{quoted(value)} matches both `{first.text}` and `{second.text}`, {why}"
        hint = "Make the tests exclusive, or give the order with `if ... then ... else`."
        return EvaluationError(message, second, hint)
