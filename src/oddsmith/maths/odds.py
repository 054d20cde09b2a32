"""`Odds`, the engine's form of a distribution, and the ways to combine several of them.

Probabilities are integer weights over one total, because fractions would need a greatest common
divisor at every step. A d4 is `Odds({1: 1, 2: 1, 3: 1, 4: 1}, 4)`. Many functions here take or
return either `Odds` or a plain value, which stands for a certain result. Users see the public class
`Distribution` instead.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice, product
from math import gcd, lcm, prod
from time import monotonic
from typing import Generic, TypeVar, cast

from oddsmith.limits import check_bits, check_bytes, check_length, footprint, reserve, tick
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Tail, merged

T = TypeVar("T")
U = TypeVar("U")
T_co = TypeVar("T_co", covariant=True)

_SECONDS_BETWEEN_CHECKS = 0.01
"""How often a `Mixer` checks the limits. A shorter time overshoots them less, but costs more."""
_MOST_ENTRIES_BEFORE_UNIFYING = 250_000
"""A `Mixer` with more entries than this brings them to one denominator early.

That saves memory when the same outcomes occur under many denominators, but makes weights longer.
"""


class Odds(Generic[T_co]):
    """Outcomes with positive integer weights, out of `total`.

    If the weights add up to less than `total`, the difference is unresolved. An instance is never
    changed after it is made, and instances are compared by identity.
    """

    __slots__ = ("_kinds", "total", "weights")

    def __init__(self, weights: dict[T_co, int], total: int) -> None:
        self.weights = weights
        self.total = total
        self._kinds: set[type] | None = None

    def __repr__(self) -> str:
        return f"Odds({self.weights}, {self.total})"

    def __sizeof__(self) -> int:
        each = 28 if type(last := next(reversed(self.weights), 0)) is Tail else last.__sizeof__()
        return len(self.weights) * (self.total.bit_length() // 8 + 72 + each)

    @property
    def mass(self) -> int:
        """The sum of the weights, which is less than `total` if anything is unresolved."""
        return sum(self.weights.values())

    @property
    def kinds(self) -> set[type]:
        """The Python types of the outcomes."""
        if self._kinds is None:
            self._kinds = set(map(type, self.weights))
        return self._kinds

    @property
    def is_sure(self) -> bool:
        return len(self.weights) == 1 and self.mass == self.total

    def reduced(self) -> Odds[T_co]:
        """Returns the same odds in lowest terms."""
        common = self.total
        for weight in self.weights.values():
            if (common := gcd(common, weight)) == 1:
                return self
            tick()
        return Odds({v: w // common for v, w in self.weights.items()}, self.total // common)

    def then(self, step: Callable[[T_co], U | Odds[U]]) -> Odds[U]:
        """Returns the odds of applying `step` to the outcome.

        `step` returns a value or further `Odds`. If it raises `Undecided`, that case is left
        unresolved.
        """
        if self.total == 1 and self.weights:
            (value,) = self.weights
            try:
                return as_odds(step(value))
            except Undecided:
                return Odds({}, 1)
        mixer: Mixer[U] = Mixer()
        plain = mixer.part(self.total)
        for value, weight in self.weights.items():
            if monotonic() > mixer.due:
                mixer.check()
            try:
                result = step(value)
            except Undecided:
                continue
            if isinstance(result, Odds):
                mixer.add_odds(result, weight, self.total)
            elif result in plain:
                plain[result] += weight
            else:
                plain[result] = weight
        return mixer.odds()

    def split_tails(self) -> tuple[Odds[T_co], Odds[Tail]]:
        """Returns the listed outcomes and the tails separately, each over the same total."""
        if Tail not in self.kinds:
            return self, Odds({}, self.total)
        listed = dict(self.weights)
        tails: dict[Tail, int] = {v: listed.pop(v) for v in self.weights if isinstance(v, Tail)}
        return Odds(listed, self.total), Odds(tails, self.total)

    def with_one_tail(self) -> Odds[T_co]:
        """Returns the same odds with all their tails merged into one."""
        listed, tails = self.split_tails()
        if len(tails.weights) < 2:
            return self
        tail = cast("T_co", merged(tails.weights.items()))
        return Odds({**listed.weights, tail: tails.mass}, self.total)


def sure(value: T) -> Odds[T]:
    """Returns the odds of a value that is certain."""
    return Odds({value: 1}, 1)


def as_odds(result: T | Odds[T]) -> Odds[T]:
    return result if isinstance(result, Odds) else Odds({result: 1}, 1)


def simplest(odds: Odds[T]) -> T | Odds[T]:
    """Returns the plain value if it is certain, and otherwise the odds."""
    return next(iter(odds.weights)) if odds.is_sure else odds


def then(result: T | Odds[T], step: Callable[[T], U | Odds[U]]) -> U | Odds[U]:
    """Does the same as `Odds.then`, but also accepts a plain value."""
    return result.then(step) if isinstance(result, Odds) else step(result)


def pairwise(
    a: T | Odds[T], b: T | Odds[T], function: Callable[[T, T], U | Odds[U]]
) -> U | Odds[U]:
    """Returns the result of `function` on two independent results, each `Odds` or a value."""
    if not isinstance(a, Odds):
        return b.then(lambda value: function(a, value)) if isinstance(b, Odds) else function(a, b)
    if not isinstance(b, Odds):
        return a.then(lambda value: function(value, b))
    return combine([a, b], lambda pair: function(pair[0], pair[1]))


def each_case(
    results: Sequence[T | Odds[T]], step: Callable[[tuple[T, ...]], U | Odds[U]]
) -> U | Odds[U]:
    """Does the same as `combine`, but any of the results may be a plain value."""
    for result in results:
        if isinstance(result, Odds):
            return combine([as_odds(result) for result in results], step)
    return step(cast("tuple[T, ...]", tuple(results)))


def combine(parts: Sequence[Odds[T]], function: Callable[[tuple[T, ...]], U | Odds[U]]) -> Odds[U]:
    """Returns the odds of `function` over every combination of independent outcomes.

    The function may return `Odds`. If it raises `Undecided`, that case is left unresolved.
    """
    check_bits(sum([part.total.bit_length() - 1 for part in parts]))
    total = prod([part.total for part in parts])
    mixer: Mixer[U] = Mixer()
    plain = mixer.part(total)
    weights = map(prod, product(*[part.weights.values() for part in parts]))
    for values, weight in zip(product(*[part.weights for part in parts]), weights, strict=True):
        if monotonic() > mixer.due:
            mixer.check()
        try:
            result = function(values)
        except Undecided:
            continue
        if isinstance(result, Odds):
            mixer.add_odds(result, weight, total)
        elif result in plain:
            plain[result] += weight
        else:
            plain[result] = weight
    return mixer.odds()


def product_of(parts: Sequence[Odds[T]]) -> Odds[tuple[T, ...]]:
    """Returns the joint odds of independent parts, as tuples with one outcome from each."""
    bits = sum([part.total.bit_length() for part in parts])
    reserve(prod([len(part.weights) for part in parts]), bits - len(parts), 64 * len(parts))
    weights = [1]
    for part in parts:
        tick()
        own = part.weights.values()
        weights = [before * weight for before in weights for weight in own]
    found = dict(zip(product(*[part.weights for part in parts]), weights, strict=True))
    return Odds(found, prod([part.total for part in parts]))


def either(*parts: Odds[T]) -> Odds[T]:
    """Returns the union of mutually exclusive cases, each already weighted by its probability."""
    mixer: Mixer[T] = Mixer()
    for part in parts:
        mixer.add_odds(part, 1, 1)
    return mixer.odds()


class Mixer(Generic[T]):
    """Adds up mutually exclusive cases whose weights have different denominators.

    The weights for each denominator are kept apart, and are normally brought to a common one only
    at the end. The limits are checked every few milliseconds, which is too short a time to allocate
    much memory. A caller that fills a `part` itself must call `check` when the clock passes `due`.
    """

    __slots__ = ("_bytes", "_measured", "_parts", "due")

    def __init__(self) -> None:
        self._parts: dict[int, dict[T, int]] = {}
        self._measured: dict[int, int] = {}
        self._bytes = 0
        self.due = monotonic() + _SECONDS_BETWEEN_CHECKS

    def part(self, total: int) -> dict[T, int]:
        """Returns the table of weights that are out of `total`, for the caller to add to."""
        part = self._parts.get(total)
        if part is None:
            part = self._parts[total] = {}
        return part

    def add(self, value: T, weight: int, total: int) -> None:
        part = self._parts.get(total) or self.part(total)
        part[value] = part.get(value, 0) + weight
        if monotonic() > self.due:
            self.check()

    def add_odds(self, odds: Odds[T], weight: int, total: int) -> None:
        """Adds a case that has the probability `weight / total`, and in which `odds` is rolled."""
        total *= odds.total
        if len(odds.weights) > 1_000:
            reserve(len(odds.weights), total.bit_length())
        part = self.part(total)
        for value, inner in odds.weights.items():
            part[value] = part.get(value, 0) + weight * inner
        if monotonic() > self.due:
            self.check()

    def check(self) -> None:
        """Checks the limits, measuring only the new entries, and schedules the next check."""
        if sum(map(len, self._parts.values())) > _MOST_ENTRIES_BEFORE_UNIFYING:
            self._unify()
        for total, part in self._parts.items():
            if new := len(part) - self._measured.get(id(part), 0):
                self._measured[id(part)] = len(part)
                check_length(len(part), "outcomes")
                check_bits(total.bit_length())
                self._bytes += new * (total.bit_length() // 8 + 72)
                self._bytes += footprint(list(islice(reversed(part), new)))
        check_bytes(self._bytes)
        # A check visits every part, so check less often when there are many.
        self.due = monotonic() + _SECONDS_BETWEEN_CHECKS * (1 + len(self._parts) // 2_000)

    def _unify(self) -> None:
        """Moves all the weights into one part, whose total is the least common denominator."""
        totals = sorted([total for total, part in self._parts.items() if part], reverse=True)
        if len(totals) < 2:
            return
        # Each total often divides the one before it, and then no long division is needed.
        common = before = totals[0]
        for total in totals:
            if before % total:
                common = lcm(common, total)
                check_bits(common.bit_length())
            before = total
            tick()
        weights: dict[T, int] = {}
        before, scale = common, 1
        for total in totals:
            part = self._parts[total]
            reserve(len(weights) + len(part) // 2, common.bit_length())
            ratio, rest = divmod(before, total)
            before, scale = total, common // total if rest else scale * ratio
            for value, weight in part.items():
                weights[value] = weights.get(value, 0) + weight * scale
            part.clear()  # callers may still be filling it
        self.part(common).update(weights)
        self._measured, self._bytes = {}, 0

    def odds(self) -> Odds[T]:
        if len(self._parts) > 1:
            self._unify()
        for total, part in self._parts.items():
            if part:
                check_length(len(part), "outcomes")
                return Odds(part, total)
        return Odds({}, 1)
