"""The built-in functions that give an exact statistic of a mechanic, such as `mean` and `chance`.

Their result is an ordinary number that the program goes on to use, so it may not be approximate. If
an open-ended mechanic has no exact statistic, that is an error.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import TypeVar, cast

from oddsmith.core.ir import Operand, Recipe
from oddsmith.errors import EvaluationError
from oddsmith.exact.averages import average
from oddsmith.exact.refinement import refined
from oddsmith.limits import budget
from oddsmith.maths.odds import Odds
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Amount, Tail, merged, rising, tidy
from oddsmith.model.checks import as_list, items_of, number, particular, truth
from oddsmith.model.lazy_pools import Batch, LazyPool, Uncounted, leaves_of
from oddsmith.model.questions import Outcome
from oddsmith.model.value_text import described
from oddsmith.model.values import Value, canonical, in_order
from oddsmith.pools.totals import odds_of

T = TypeVar("T")
_Work = Callable[[], Outcome]
Measure = Callable[..., Value]
"""Takes a function that evaluates the recipe, the recipe itself, and any further arguments."""


def _odds_or_items(result: Outcome, name: str) -> Odds[Value]:
    """Returns the odds of a result. A list that is certain stands for a die with those faces."""
    odds = odds_of(result)
    if name == "chance" or odds.kinds != {tuple} or list(odds.weights.values()) != [odds.total]:
        return odds
    if not (items := items_of(next(iter(odds.weights)), name)):
        raise EvaluationError(f"`{name}` needs at least one number, but this list is empty")
    return Odds(dict(Counter(items)), len(items))


def _amount(name: str, value: Value) -> Amount:
    """Returns an outcome as a number, for the statistic of this name."""
    try:
        return number(value, f"`{name}`")
    except EvaluationError as error:
        if isinstance(value, tuple):
            error.advise(
                f"`{name}` takes a list only if it is of numbers and rolls nothing. "
                "Ask about each roll first, as in `[mean(d6), mean(d8)]`."
            )
        raise


def _moment(name: str, check: Callable[[Value], Amount], *, variance: bool = False) -> Measure:
    """Returns the measure for a mean or a variance. `check` turns each outcome into a number."""

    def measure(work: _Work, recipe: Recipe) -> Value:
        """Needs no tolerance, since the figure is exact only if the tail knows its own moments."""
        odds: Odds[Amount] = refined(
            lambda: _odds_or_items(work(), name).then(check),
            Fraction(1),
            lambda _: Fraction(0),
            variance=variance,
        )
        if variance and not recipe.procedure.facts.is_random and len(odds.weights) == 1:
            return 0
        if not variance and odds.mass == odds.total and Tail not in odds.kinds:
            return average(cast("Odds[Operand]", odds))
        summary = merged(odds.weights.items()) if odds.mass == odds.total else Tail()
        figure = summary.variance if variance else summary.known_mean
        if (figure is None or summary.shared) and any(map(_is_open, recipe.values)):
            raise Undecided
        if summary.infinite:
            raise EvaluationError(f"`{name}` has no answer here: the mean is infinite")
        if figure is None:
            raise inexact(name)
        return tidy(figure)

    return measure


def _quantile(work: _Work, recipe: Recipe, share: Value, name: str = "quantile") -> Value:
    """Returns the lowest outcome with this share of the probability at or below it.

    The answer must be the same wherever the unresolved probability lies.
    """
    if not isinstance(share := particular(share), int | Fraction) or not 0 <= share <= 1:
        raise EvaluationError(f"`quantile` needs a chance from 0 to 1, but got {described(share)}")
    odds = _followed(lambda: _odds_or_items(work(), name).then(partial(_amount, name)))
    known, tails = odds.split_tails()
    needed, below = max(share * odds.total, Fraction(1, 2)), 0
    for outcome in rising([value for value in known.weights if not isinstance(value, Tail)]):
        ranges = [(tail.low, tail.high, weight) for tail, weight in tails.weights.items()]
        under = sum([w for _, high, w in ranges if high is not None and high < outcome])
        over = sum([w for low, _, w in ranges if low is not None and low >= outcome])
        if below + under + known.weights[outcome] >= needed:
            if below + odds.total - known.mass - over < needed:
                return outcome
            break
        below += known.weights[outcome]
    raise _unknown(name, recipe)


def _weights(name: str, work: _Work, recipe: Recipe) -> tuple[tuple[Value, int], ...]:
    """Returns each outcome with its weight. Equal outcomes, such as 1 and true, are merged."""
    odds = _followed(lambda: odds_of(work()))
    if _unlisted(odds):
        raise _unknown(name, recipe)
    firsts: dict[Value, Value] = {}
    return tuple(odds.then(lambda v: firsts.setdefault(canonical(v), v)).weights.items())


def _outcomes(work: _Work, recipe: Recipe) -> Value:
    return as_list(in_order([outcome for outcome, _ in _weights("outcomes", work, recipe)]))


def _unlisted(odds: Odds[object]) -> Fraction:
    return 1 - Fraction(odds.split_tails()[0].mass, odds.total)


def _followed(work: Callable[[], Odds[T]]) -> Odds[T]:
    return refined(work, budget().limits.exact_tolerance, _unlisted)


def _unknown(name: str, recipe: Recipe) -> Exception:
    """Returns the exception for a statistic that cannot be had exactly.

    If the cause may be a tail that the recipe captured, just this case is left unresolved.
    """
    return Undecided() if any(map(_is_open, recipe.values)) else inexact(name)


def inexact(name: str) -> EvaluationError:
    hint = "Give it a largest outcome, with `depth N`, `limit N` or `min(..., N)`."
    return EvaluationError(f"`{name}` must be exact, and this has no last outcome", hint=hint)


def _is_open(value: Operand) -> bool:
    """Whether the value holds an earlier roll that may have fallen in a tail."""
    if isinstance(value, Recipe):
        return any(map(_is_open, value.values))
    if not isinstance(value, LazyPool):
        return isinstance(value, Tail)
    return any(
        isinstance(leaf, Uncounted) or (isinstance(leaf, Batch) and leaf.die.open_ended)
        for leaf in leaves_of(value)
    )


MEASURES: dict[str, Measure] = {
    "mean": _moment("mean", partial(_amount, "mean")),
    "median": partial(_quantile, share=Fraction(1, 2), name="median"),
    "quantile": _quantile,
    "outcomes": _outcomes,
    "distance": partial(_weights, "distance"),
    "variance": _moment("variance", partial(_amount, "variance"), variance=True),
    "chance": _moment("chance", lambda value: int(truth(value))),
}
