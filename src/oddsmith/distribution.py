"""`Distribution`, the result that users of the library hold.

Its statistics are inherited from `report/statistics.py`. This module adds construction, pickling,
display, and the operators that combine two distributions as independent rolls. Inside the engine a
distribution is an `Odds`; `distribution_of` and `odds_of` convert between the two.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from numbers import Real
from random import Random
from typing import Any, cast

from oddsmith.core.clauses import count_of_dice
from oddsmith.errors import EvaluationError
from oddsmith.exact.backend import Exact
from oddsmith.limits import budget, check_length, footprint, tick, within
from oddsmith.maths.odds import Odds, as_odds, pairwise, sure
from oddsmith.maths.sums import common_denominator
from oddsmith.maths.tail import Tail
from oddsmith.model.dice import Die
from oddsmith.model.hand import EMPTY
from oddsmith.model.operators import ARITHMETIC, COMPARISONS, absolute
from oddsmith.model.python_values import as_outcomes, as_value
from oddsmith.model.value_text import fraction_text, written
from oddsmith.model.values import CANONICAL, Value
from oddsmith.model.word_orders import WordOrder
from oddsmith.pools.totals import added, amounts, compared, negated
from oddsmith.report.figures import scientific
from oddsmith.report.formats import Report
from oddsmith.report.statistics import Moment, Statistics
from oddsmith.report.tables import Row, Table
from oddsmith.scalars import unboxed
from oddsmith.source import printable

_OUTCOMES_IN_REPR = 12
_BYTES_OF_A_LAZY_ROW = 1_000


def _operator(
    symbol: str, *, reflected: bool = False
) -> Callable[[Distribution, object], Distribution]:
    """Returns the method for one of Python's binary operators. `symbol` is our language's sign."""

    def apply(self: Distribution, other: object) -> Distribution:
        if not _is_an_operand(other):
            return NotImplemented  # type: ignore[no-any-return]
        return _applied(self, symbol, other, reflected=reflected)

    return apply


def _is_an_operand(other: object) -> bool:
    return isinstance(unboxed(other), Distribution | Real | Decimal)


def _applied(
    own: Distribution, symbol: str, other: object, *, reflected: bool = False
) -> Distribution:
    """Returns the distribution of `own <symbol> other`, or of the reverse if `reflected`."""
    with within(None, own.limits or getattr(other, "limits", None)):
        a = odds_of(own)
        b = odds_of(other) if isinstance(other, Distribution) else sure(as_value(other))
        odds = _combined(b, symbol, a) if reflected else _combined(a, symbol, b)
        trials = _fewest_trials(own, other)
        return distribution_of(odds, "", trials, is_comparison=symbol in COMPARISONS)


def _fewest_trials(*parts: object) -> int | None:
    """Returns the trials of the roughest estimate among the parts, or None if all are exact."""
    return min([p.trials for p in parts if isinstance(p, Distribution) and p.trials], default=None)


class _FunctionFailed(Exception):
    """The function that was given to `Distribution.map` has raised an exception."""


class Distribution(Statistics):
    """An immutable mapping from each possible outcome to its probability, as a `Fraction`.

    The outcomes are in rising order. An outcome that cannot happen is not a key.
    """

    _is_comparison = False
    __array_ufunc__ = None
    """Tells numpy to leave `numpy.int64(1) + odds` to us, and not to make an array of outcomes."""

    def __init__(self, weights: Mapping[Any, Any] | Iterable[object]) -> None:
        """Takes a list of faces, such as `[1, 1, 2]`, or weights of any scale, `{1: 2, 2: 1}`."""
        if isinstance(weights, Distribution):
            vars(self).update(vars(weights.odds if isinstance(weights, _Lazy) else weights))
            return
        if isinstance(weights, str | bytes) or not isinstance(weights, Iterable):
            kind = type(weights).__name__
            raise TypeError(
                f"a Distribution takes a list of faces or a mapping of weights, not {kind}"
            )
        given = weights.items() if hasattr(weights, "items") else [(face, 1) for face in weights]
        pairs = [(as_value(outcome), as_value(weight)) for outcome, weight in given]
        shares = [(o, w) for o, w in pairs if isinstance(w, int | Fraction) and w >= 0]
        if len(shares) < len(pairs) or not any(w for _, w in shares):
            raise ValueError("weights must be numbers from 0 up, and at least one above 0")
        scale = common_denominator(weight for _, weight in shares)
        whole: dict[Value, int] = {}
        for outcome, weight in shares:
            if weight:
                whole[outcome] = whole.get(outcome, 0) + int(weight * scale)
        texts = [outcome for outcome in whole if type(outcome) is str]
        vars(self).update(vars(distribution_of(Odds(whole, sum(whole.values())), "", None, texts)))

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickled, (
            _weights_of(self),
            self.total,
            self.label,
            self.trials,
            self.texts,
            self.is_value,
            self._is_comparison,
            self.word_orders,
        )

    def __eq__(self, other: object) -> Distribution | bool:  # type: ignore[override]
        if _is_an_operand(other) or isinstance(other, str):
            return _Equality(self, "==", other)
        return super().__eq__(other)

    def __ne__(self, other: object) -> Distribution | bool:  # type: ignore[override]
        if _is_an_operand(other) or isinstance(other, str):
            return _Equality(self, "!=", other)
        return equal if (equal := super().__eq__(other)) is NotImplemented else not equal

    __hash__ = Statistics.__hash__

    def __bool__(self) -> bool:
        if self._is_comparison:
            raise TypeError(
                "a comparison of distributions has no one truth: call `.probability(True)` for "
                "its chance, or `.map(...)` to do one thing if it holds and another if not"
            )
        return bool(self.weights)

    def map(self, function: Callable[[Any], object]) -> Distribution:
        """Returns the distribution of `function(outcome)`.

        If the function returns a `Distribution`, that stands for a further, independent roll.
        """
        if not callable(function):
            raise TypeError(f"`map` takes a function, not {type(function).__name__}")
        texts: list[str] = []
        estimates: list[Distribution] = []
        failures: list[Exception] = []
        # The function is to see the caller's limits, and not the clock of this call.
        context = copy_context()

        def step(outcome: Value) -> Value | Odds[Value]:
            try:
                result = context.run(function, outcome)
            except Exception as error:
                failures.append(error)  # raised as it is below, where no limit can be blamed for it
                raise _FunctionFailed from None
            if isinstance(result, Distribution):
                texts.extend(result.texts)
                estimates.extend([result] if result.trials else [])
                return odds_of(result)
            if type(value := as_value(result)) is str:
                texts.append(value)
            return value

        with suppress(_FunctionFailed), within(None, self.limits):
            odds: Odds[Value] = Odds(dict(self.weights), self.total).then(step)
            trials = _fewest_trials(self, *estimates)
            return distribution_of(odds, "", trials, list(dict.fromkeys(texts)))
        raise failures[0]

    def sample(self, n: int, seed: int | str | None = None) -> list[Any]:
        """Returns `n` outcomes, drawn independently. The same `seed` gives the same outcomes."""
        if type(n := unboxed(n)) is not int:
            raise TypeError(f"`n` must be a whole number, not {type(n).__name__}")
        if n < 0:
            raise ValueError(f"`n` must be 0 or more, not {n}")
        with within(None, self.limits):
            return _drawn(self, n, Random(unboxed(seed)))

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", reflected=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)
    __pow__, __rpow__ = _operator("^"), _operator("^", reflected=True)
    __matmul__, __rmatmul__ = _operator("of"), _operator("of", reflected=True)
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")

    def __neg__(self) -> Distribution:
        return 0 - self

    def __abs__(self) -> Distribution:
        with within(None, self.limits):
            return distribution_of(odds_of(self).then(absolute), "", self.trials)

    def render(self, format: str = "text", **options: Any) -> str:
        """Returns the distribution as a table or a chart. The options are `Report.render`'s."""
        return self._report().render(format, **options)

    def _report(self) -> Report[Distribution]:
        return Report((Table(None, "exactly", (Row(self.label or "outcome", self),)),))

    def __str__(self) -> str:
        return str(self._report())

    def __repr__(self) -> str:
        first = [outcome for outcome, _ in zip(self, range(_OUTCOMES_IN_REPR), strict=False)]
        parts = [f"{written(outcome)}: {fraction_text(self[outcome])}" for outcome in first]
        if len(self) > len(first):
            parts.append(f"and {len(self) - len(first):,} more")
        parts += [f"unresolved {scientific(self.unresolved)}"] if self.unresolved_weight else []
        parts += [f"an estimate from {self.trials:,} trials"] if self.trials else []
        return f"<Distribution {printable(', '.join(parts))}>"

    def _repr_html_(self) -> str:
        return self._report()._repr_html_()


class _Lazy(Distribution):
    """A distribution that computes its `odds` only when an attribute that needs them is read."""

    @cached_property
    def odds(self) -> Distribution:
        raise NotImplementedError

    def __getattr__(self, name: str) -> object:
        """Python calls this only for an attribute that is not set, such as `weights`."""
        if name not in Statistics.__annotations__:
            raise AttributeError(f"'Distribution' object has no attribute {name!r}")
        return getattr(self.odds, name)


class _KnownMean(_Lazy):
    """An exact distribution of numbers, of which only the mean has been computed so far."""

    _compute: Callable[[], Distribution]

    def __init__(self, mean: Fraction, label: str, compute: Callable[[], Distribution]) -> None:
        vars(self).update(_compute=compute, label=label, limits=budget().limits_set, trials=None)
        vars(self).update(precise_mean=Moment(mean, True), has_no_mean=False)
        # A table of means asks for these two. They are replaced once the outcomes are known.
        vars(self).update(kinds={int, Fraction}, unresolved_weight=0)

    @cached_property
    def odds(self) -> Distribution:
        with within(None, self.limits):
            odds = self._compute()
        vars(self).update(kinds=odds.kinds, unresolved_weight=odds.unresolved_weight)
        return odds

    @property
    def unresolved(self) -> Fraction:
        return self.odds.unresolved


def with_known_mean(
    mean: Fraction, label: str, compute: Callable[[], Distribution]
) -> Distribution:
    """Returns a distribution that calls `compute` only if more than its mean is asked for."""
    return _KnownMean(mean, label, compute)


class _Equality(_Lazy):
    """The result of `==` or `!=`: a distribution of truths, for two independent rolls.

    In an `if`, it says instead whether the two sides are the same distribution, as a `dict` or a
    test expects. The truths are worked out only when they are first needed, so that costs nothing.
    """

    _operands: tuple[Distribution, str, object]

    def __init__(self, left: Distribution, symbol: str, right: object) -> None:
        vars(self)["_operands"] = left, symbol, right

    @cached_property
    def odds(self) -> Distribution:
        return _applied(*self._operands)

    def __bool__(self) -> bool:
        left, symbol, right = self._operands
        are_the_same = isinstance(right, Distribution) and Statistics.__eq__(left, right)
        return are_the_same == (symbol == "==")

    def __reduce__(self) -> tuple[object, ...]:
        return _Equality, self._operands


def distribution_of(
    odds: Odds[Value],
    label: str = "",
    trials: int | None = None,
    texts: Sequence[str] = (),
    *,
    fields: Sequence[str] = (),
    is_value: bool = False,
    is_comparison: bool = False,
    word_orders: tuple[WordOrder, ...] = (),
) -> Distribution:
    """Wraps the engine's `Odds` as a `Distribution`.

    `texts` and `fields` give the order in which to show text outcomes and the fields of records.
    `is_value` marks the result of an expression that rolls nothing.
    """
    made = Distribution.__new__(Distribution)
    Statistics.__init__(made, as_outcomes(odds, fields), trials, texts)
    vars(made).update(label=label, is_value=is_value, _is_comparison=is_comparison)
    vars(made).update(word_orders=word_orders)
    return made


def size_of(odds: Distribution) -> int:
    """Estimates how many bytes a distribution takes, without computing one that is lazy."""
    if isinstance(odds, _KnownMean):
        return footprint([odds.mean]) + _BYTES_OF_A_LAZY_ROW
    return len(odds) * (odds.total.bit_length() // 16 + 100) + footprint([*odds.weights])


def _weights_of(distribution: Distribution) -> dict[Value, int]:
    """Returns the weights, including the tail's.

    Each use of a distribution is an independent roll, so its tail is marked as not shared.
    """
    weights = dict(distribution.weights)
    if distribution.tail:
        weights[replace(distribution.tail[0], shared=False)] = distribution.tail[1]
    return weights


def odds_of(distribution: Distribution) -> Odds[Value]:
    """Returns the distribution as `Odds` of the engine's own values."""
    odds = Odds(_weights_of(distribution), distribution.total)
    if distribution.kinds <= CANONICAL:
        return odds
    return odds.then(lambda outcome: outcome if type(outcome) is Tail else as_value(outcome))


def _unpickled(
    weights: dict[Value, int],
    total: int,
    label: str,
    trials: int | None,
    texts: Sequence[str],
    is_value: bool = False,
    is_comparison: bool = False,
    word_orders: tuple[WordOrder, ...] = (),
) -> Distribution:
    """Rebuilds a pickled distribution. Older pickles lack the last arguments."""
    odds = Odds(weights, total)
    return distribution_of(
        odds,
        label,
        trials,
        texts,
        is_value=is_value,
        is_comparison=is_comparison,
        word_orders=word_orders,
    )


def _combined(a: Odds[Value], symbol: str, b: Odds[Value]) -> Odds[Value]:
    """Returns the odds of an operator, written as in our language, on two independent rolls."""
    if symbol == "of":
        return _copies(a, b)
    if symbol in COMPARISONS:
        return as_odds(compared(a, b, COMPARISONS[symbol]))
    if symbol in ("+", "-") and amounts(a) and (numbers := amounts(b)):
        return added([(a, 1), (b if symbol == "+" else negated(numbers), 1)])
    return as_odds(pairwise(a, b, ARITHMETIC[symbol]))


def _copies(counts: Odds[Value], mechanic: Odds[Value]) -> Odds[Value]:
    """Returns the odds of `N of mechanic`, where N is rolled with the odds `counts`."""
    pools, die = Exact().pools, Die.of(mechanic)
    dice = counts.then(count_of_dice).then(lambda count: pools.dice(count, die) if count else EMPTY)
    return cast("Odds[Value]", as_odds(pools.settle_each(dice)))


def _drawn(odds: Statistics, count: int, random: Random) -> list[Value]:
    """Draws outcomes with integer arithmetic, so that even the rarest has exactly its chance."""
    check_length(count, "draws")
    outcomes, running = list(odds.weights), list(accumulate(odds.weights.values()))
    if not outcomes:
        raise EvaluationError("this has no outcomes to draw")
    draws = []
    for _ in range(count):
        tick()
        index = bisect_right(running, random.randrange(odds.total))
        if index == len(outcomes):
            hint = "Work the odds out with a smaller tolerance, or use `roll`."
            raise EvaluationError("a draw fell in the unresolved part of these odds", hint=hint)
        draws.append(outcomes[index])
    return draws
