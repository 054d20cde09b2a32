"""A finished distribution and its statistics: probabilities, moments, quantiles and extremes.

`Statistics` is the base class of the public `Distribution`. An open-ended result has some
unresolved probability, so each statistic must allow for what the unlisted outcomes could change.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from types import MappingProxyType
from typing import Any, NamedTuple, Self, cast

from oddsmith.errors import EvaluationError
from oddsmith.limits import Limits, budget, showing, tick
from oddsmith.maths.odds import Odds
from oddsmith.maths.tail import Number, Tail, magnitude, sized, weighted_sum
from oddsmith.model.lists import field_of, item_at
from oddsmith.model.python_values import as_outcome
from oddsmith.model.records import Record
from oddsmith.model.value_text import quoted
from oddsmith.model.values import NUMBERS, Value, canonical, in_order, order
from oddsmith.model.word_orders import WordOrder, ranking
from oddsmith.report.convergence import missing_part
from oddsmith.report.decimals import DECIMALS, as_decimal
from oddsmith.scalars import unboxed
from oddsmith.source import folded

_MOST_RELATIVE_ERROR = Fraction(1, 100)
"""A figure that may be further off than this has too few right digits to be shown."""
_FEWEST_TRIALS = 5
"""With fewer trials, the series that `mean_margin` uses for Student's t would be too small."""


class Moment(NamedTuple):
    """A mean or a variance. If it is not exact, it covers the listed outcomes or the trials."""

    value: Fraction
    is_exact: bool
    error: Fraction | None = Fraction(0)
    """How far the unresolved probability could move the value, or None if that is unknown."""
    size: Fraction = Fraction(0)
    """The size that the error is compared with. For a mean, which may well be 0, this is E[|X|]."""

    def is_within(self, share: Fraction) -> bool:
        """Whether the error is at most this share of the size. A size of 0 counts as 1."""
        return self.error is not None and self.error <= share * (self.size or 1)

    @property
    def is_known(self) -> bool:
        return self.is_within(_MOST_RELATIVE_ERROR)


class Statistics(Mapping[Any, Fraction]):
    """An immutable mapping from each outcome, in sorted order, to its probability.

    Probabilities are stored as integer `weights` over one `total`, and a `Fraction` is made only on
    request. If there is a `tail`, it holds what is known of the unlisted outcomes, and their
    weight.
    """

    weights: Mapping[Value, int]
    total: int
    tail: tuple[Tail, int] | None
    trials: int | None
    """The number of trials behind an estimate, or None if the result is exact."""
    texts: tuple[str, ...]
    """Text outcomes in the order in which to show them."""
    limits: Limits | None
    """The limits of the call that made this result. Each statistic or rendering gets them afresh.
    """
    is_value = False
    """Whether this is the result of an expression that rolls nothing."""
    label = ""
    word_orders: tuple[WordOrder, ...] = ()
    """The order that each `match` in the program gave to its text results."""

    def __init__(
        self, odds: Odds[Value], trials: int | None = None, texts: Sequence[str] = ()
    ) -> None:
        """Wraps `odds`. The arguments `trials` and `texts` set the attributes of those names."""
        listed, tails = odds.with_one_tail().split_tails()
        weights = listed.weights
        vars(self).update(
            weights=MappingProxyType({outcome: weights[outcome] for outcome in in_order(weights)}),
            total=odds.total,
            tail=next(iter(tails.weights.items()), None),
            trials=trials,
            texts=tuple(texts),
            limits=budget().limits_set,
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Distribution cannot be changed")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("a Distribution cannot be changed")

    def __getitem__(self, outcome: object) -> Fraction:
        return Fraction(self.weights[cast("Value", outcome)], self.total)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.weights)

    def __len__(self) -> int:
        return len(self.weights)

    def __contains__(self, outcome: object) -> bool:
        return outcome in self.weights

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Statistics):
            return super().__eq__(other)
        return self.weights.keys() == other.weights.keys() and all(
            weight * other.total == other.weights[outcome] * self.total
            for outcome, weight in self.weights.items()
        )

    def __hash__(self) -> int:
        return hash(tuple(self.weights))

    @cached_property
    def kinds(self) -> set[type]:
        """The Python types of the outcomes."""
        return set(map(type, self.weights))

    @cached_property
    def unresolved_weight(self) -> int:
        return self.total - sum(self.weights.values()) if self.weights or self.total > 1 else 0

    @property
    def unresolved(self) -> Fraction:
        """The probability of the cases that were not evaluated. With the rest, it sums to 1."""
        return Fraction(self.unresolved_weight, self.total)

    @property
    def margin(self) -> float | None:
        """The 95% margin of error of each probability in an estimate, or None if it is exact."""
        return 0.98 / self.trials**0.5 if self.trials else None

    @cached_property
    def mean_margin(self) -> Fraction | None:
        """The 95% margin of error of an estimated mean, by Student's t distribution.

        It is None for exact odds, for outcomes that are not numbers, and for too few trials. It is
        also None for a combination of several estimates, whose weights are no longer counts.
        """
        trials = self.trials or 0
        if trials < _FEWEST_TRIALS or self.total != trials or not self.kinds <= NUMBERS:
            return None
        freedom = Fraction(trials - 1)
        t = Fraction("1.96") + Fraction("2.38") / freedom + Fraction("3.6") / freedom**2
        square = self.precise_variance.value / freedom
        return t * Fraction(DECIMALS.sqrt(as_decimal(*square.as_integer_ratio())))

    def probability(self, outcome: object) -> Fraction:
        """Returns the probability of `outcome`, which is 0 if it cannot occur.

        Records are compared as by the language's `==`, so a missing field counts as 0.
        """
        odds = self if self.kinds.isdisjoint((Record, tuple)) else self._by_equality
        return Fraction(odds.weights.get(canonical(as_outcome(outcome)), 0), odds.total)

    @cached_property
    def _by_equality(self) -> Odds[Value]:
        with showing(None, self.limits):
            return Odds(dict(self.weights), self.total).then(canonical)

    def at_least(self, outcome: object) -> Fraction:
        """Returns the probability of a result that is equal to `outcome` or higher."""
        return self._beyond(as_outcome(outcome), 1)

    def at_most(self, outcome: object) -> Fraction:
        """Returns the probability of a result that is equal to `outcome` or lower."""
        return self._beyond(as_outcome(outcome), -1)

    def _beyond(self, bound: Value, direction: int) -> Fraction:
        """Returns the probability at or above the bound if `direction` is 1, or at or below if -1.

        As in a test, an outcome of another kind than the bound does not count.
        """
        key, weight = order(bound), self.tail_beyond(bound, direction)
        with showing(None, self.limits):
            if isinstance(bound, str):
                ranks = self._ranks(bound)[::direction]
                passing = [self.weights.get(word, 0) for word in ranks[ranks.index(bound) :]]
                return Fraction(sum(passing), self.total)
            if has_words(bound):
                raise _no_order()
            for outcome, ways in self.weights.items():
                tick()
                mine = order(outcome)
                if mine[0] == key[0] and (mine >= key if direction > 0 else mine <= key):
                    weight += ways
        return Fraction(weight, self.total)

    @property
    def words(self) -> list[str]:
        """The outcomes that are texts."""
        return [outcome for outcome in self.weights if isinstance(outcome, str)]

    def _ranks(self, *more: str) -> WordOrder:
        """Returns the text outcomes and `more` from the lowest, or raises if they have no order."""
        if (ranks := ranking({*self.words, *more}, self.word_orders)) is None:
            raise _no_order()
        return ranks

    @cached_property
    def _rising(self) -> list[Value]:
        """The outcomes from the lowest. Texts that have no order stay in alphabetical order."""
        ranks = ranking(self.words, self.word_orders) if self.kinds == {str} else None
        return [word for word in ranks if word in self.weights] if ranks else list(self.weights)

    def marginal(self, field: str | int) -> Self:
        """Returns the distribution of one part of each outcome.

        `field` is the name of a field if the outcomes are records, or an index if they are lists.
        """
        if not isinstance(field := unboxed(field), str | int):
            raise TypeError(f"a field is a name or an index, not {type(field).__name__}")
        name = folded(field) if isinstance(field, str) else ""
        if name and not any(type(o) is Record and name in o for o in self.weights):
            raise EvaluationError(f"no outcome has a field `{field}`")

        def part(outcome: Value) -> Value:
            if isinstance(field, str):
                return field_of(outcome, name)
            return 0 if outcome == 0 else item_at(outcome, field)

        made = object.__new__(type(self))
        with showing(None, self.limits):
            odds = Odds(dict(self.weights), self.total).then(part)
            Statistics.__init__(made, odds, self.trials, self.texts)
        vars(made).update(word_orders=self.word_orders)
        return made

    def to_floats(self) -> dict[Any, float]:
        """Returns a `dict` for plotting, with floats for probabilities and fractional outcomes."""
        weights = Counter[object]()
        for outcome, weight in self.weights.items():
            weights[with_floats(outcome)] += weight
        return {outcome: weight / self.total for outcome, weight in weights.items()}

    def tail_beyond(self, bound: Value | None, direction: int) -> int:
        """Returns the tail's weight if it is all known to lie at or beyond `bound`, or else 0.

        `direction` is 1 for above the bound, and -1 for below it.
        """
        if self.tail is None or not isinstance(bound, int | Fraction):
            return 0
        end = self.tail[0].low if direction > 0 else self.tail[0].high
        return self.tail[1] if end is not None and (end - bound) * direction >= 0 else 0

    def _power_sum(self, power: int) -> Fraction | int:
        if not self.kinds <= NUMBERS:
            other = next(outcome for outcome in self if type(outcome) not in NUMBERS)
            raise EvaluationError(f"a mean needs numbers, and one outcome is {quoted(other)}")
        numbers = cast("Mapping[Number, int]", self.weights).items()
        return weighted_sum((n if power == 1 else sized(n * n), weight) for n, weight in numbers)

    def _power_mean(self, power: int) -> tuple[Fraction, bool]:
        """Returns E[X^power] and whether it is exact. If not, it covers the listed outcomes."""
        listed = self._power_sum(power)
        if self.tail and self.tail[1] == self.unresolved_weight:
            tail, weight = self.tail
            spread = 0 if power == 1 else tail.variance
            if (mean := tail.known_mean) is not None and spread is not None:
                return Fraction(listed + weight * (mean**power + spread), self.total), True
        exact = not self.unresolved_weight and not self.trials
        return Fraction(listed, self.total - self.unresolved_weight or 1), exact

    @cached_property
    def precise_mean(self) -> Moment:
        """The mean as a `Moment`, which also says how far off it could be."""
        with showing(None, self.limits):
            mean, is_exact = self._power_mean(1)
            if is_exact or not self.unresolved_weight:
                return Moment(mean, is_exact)
            numbers = cast("Mapping[Number, int]", self.weights).items()
            size = Fraction(weighted_sum((magnitude(x), w) for x, w in numbers), self.total)
            return Moment(mean, False, self._missing_part(1), size)

    @cached_property
    def precise_variance(self) -> Moment:
        """The variance as a `Moment`, which also says how far off it could be."""
        with showing(None, self.limits):
            square, is_exact = self._power_mean(2)
            mean = self.precise_mean.value
            if self.precise_mean.is_exact and not is_exact:
                mean = Fraction(self._power_sum(1), self.total - self.unresolved_weight or 1)
            variance = Fraction(sized(square - sized(mean**2)))
            if is_exact or not self.unresolved_weight:
                return Moment(variance, is_exact)
            # The variance is E[(X - c)^2] - (E[X] - c)^2, for the centre c.
            first, second = self._missing_part(1), self._missing_part(2)
            if first is None or second is None:
                return Moment(variance, False, None)
            error = second + first * (2 * magnitude(mean - self._centre) + first)
            return Moment(variance, False, error, variance)

    @cached_property
    def _centre(self) -> Number:
        """The median of the listed outcomes."""
        half = (self.total - self.unresolved_weight + 1) // 2
        index = bisect_left(list(accumulate(self.weights.values())), half)
        return cast("list[Number]", [*self.weights, 0])[index] * 1

    def _missing_part(self, power: int) -> Fraction | None:
        """Returns how much the unresolved probability could add to E[|X - centre|^power].

        This is a bound if those outcomes are bounded, and otherwise an estimate. None means
        unknown.
        """
        weights, centre = cast("Mapping[Number, int]", self.weights), self._centre
        low, high = self._bounds_of_the_unresolved
        if low is not None and high is not None:
            ends = [low, high, next(iter(weights), 0) * 1, [0, *weights][-1] * 1]
            return self.unresolved * (max(ends) - min(ends)) ** power
        return missing_part(weights, self.total, centre, power) if weights else None

    @property
    def _bounds_of_the_unresolved(self) -> tuple[Number | None, Number | None]:
        if self.tail and self.tail[1] == self.unresolved_weight:
            return self.tail[0].low, self.tail[0].high
        return (0, 1) if self.kinds == {bool} else (None, None)

    @cached_property
    def has_no_mean(self) -> bool:
        """Whether the mean is known to be infinite."""
        return bool(self.tail and self.tail[0].infinite)

    def _known(self, moment: Moment, name: str) -> Moment:
        if self.has_no_mean:
            raise EvaluationError("the mean of this is infinite")
        if not moment.is_known:
            message = f"the {name} of this is unknown: it does not settle as more is followed"
            hint = "It may be infinite. Cap it with `depth N`, `limit N` or `min(..., N)`."
            raise EvaluationError(message, hint=hint)
        return moment

    @property
    def mean(self) -> Fraction | float:
        """The mean, as a `Fraction` if it is exact and otherwise as a float.

        Raises `EvaluationError` if the mean is infinite or unknown, or an outcome is not a number.
        """
        return _exact_or_float(*self._known(self.precise_mean, "mean")[:2])

    @property
    def variance(self) -> Fraction | float:
        """The variance, with the same types and errors as `mean`."""
        return _exact_or_float(*self._known(self.precise_variance, "variance")[:2])

    @property
    def stdev(self) -> float:
        """The standard deviation, as a float."""
        variance = self._known(self.precise_variance, "deviation").value
        return float(DECIMALS.sqrt(as_decimal(*variance.as_integer_ratio())))

    @property
    def median(self) -> Any:
        """The same as `quantile(0.5)`."""
        return self.quantile(Fraction(1, 2))

    def quantile(self, q: float | Fraction) -> Any:
        """Returns the lowest outcome that has a probability of at least `q` at or below it.

        `q` is from 0 to 1. Returns None if the answer depends on where the unresolved probability
        lies.
        """
        share = as_outcome(q)
        if not isinstance(share, int | Fraction):
            raise TypeError(f"a quantile is a number, not {type(q).__name__}")
        if not 0 <= share <= 1:
            raise ValueError(f"a quantile lies from 0 to 1, and {q} does not")
        needed, below = max(-(-self.total * share.numerator // share.denominator), 1), 0
        if len(self) > 1 and ranked_outcomes([self]) is None:
            raise _no_order()
        for outcome in self._rising:
            weight = self.weights[outcome]
            if below + weight + self._surely_beyond(outcome, -1) >= needed:
                perhaps_below = self.unresolved_weight - self._surely_beyond(outcome, 1)
                return outcome if below + perhaps_below < needed else None
            below += weight
        return None

    def _surely_beyond(self, outcome: Value, direction: int) -> int:
        """Returns how much of the unresolved weight is known to lie at or beyond this outcome."""
        if self.kinds == {bool} and outcome == (direction < 0):
            return self.unresolved_weight
        return self.tail_beyond(outcome, direction)

    @property
    def minimum(self) -> Any:
        """The lowest outcome, or None if an unresolved case could be lower."""
        return self._end(next(iter(self._rising), None), 1)

    @property
    def maximum(self) -> Any:
        """The highest outcome, or None if an unresolved case could be higher."""
        return self._end([None, *self._rising][-1], -1)

    def _end(self, outcome: Value | None, inwards: int) -> Value | None:
        if outcome is None or self._surely_beyond(outcome, inwards) < self.unresolved_weight:
            return None
        return outcome


def has_words(value: Value) -> bool:
    """Whether the value is a text, or a list or record that contains one."""
    if isinstance(value, tuple | Record):
        return any(map(has_words, value if isinstance(value, tuple) else value.values()))
    return isinstance(value, str)


def ranked_outcomes(distributions: Sequence[Statistics]) -> list[Value] | None:
    """Returns all the outcomes from the lowest to the highest, or None if texts have no order."""
    outcomes = {outcome for odds in distributions for outcome in odds}
    if all(odds.kinds <= NUMBERS for odds in distributions) or not any(map(has_words, outcomes)):
        return in_order(outcomes)
    words = [outcome for outcome in outcomes if isinstance(outcome, str)]
    orders = [order for odds in distributions for order in odds.word_orders]
    ranks = ranking(words, orders) if len(words) == len(outcomes) else None
    return None if ranks is None else [word for word in ranks if word in outcomes]


def _no_order() -> EvaluationError:
    hint = (
        "Only the words of a `match` on numbers are ranked. "
        "For other words, add up `probability(word)` for those that you want."
    )
    return EvaluationError("these words have no order", hint=hint)


def _exact_or_float(number: Fraction, exact: bool) -> Fraction | float:
    return number if exact else float(as_decimal(*number.as_integer_ratio()))


def with_floats(value: object) -> object:
    """Returns the value with each `Fraction` in it replaced by the nearest float."""
    if type(value) is tuple:
        return tuple(map(with_floats, value))
    if type(value) is Record:
        return Record({name: with_floats(value[name]) for name in value})
    return _exact_or_float(value, False) if type(value) is Fraction else value
