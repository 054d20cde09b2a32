"""Finds the exact mean of an endless recursion, if each result is linear in the calls that it
makes.

Take `def f = if d6 == 6 then f + f else 1`. Its body is run once, with an unknown `m` in place of
the mean of each recursive call. That gives the equation m = 2m/6 + 5/6, and so m = 5/4. In general
there is one equation for each distinct call.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import NamedTuple

from oddsmith.accounts import note
from oddsmith.core.compiler import Compiler
from oddsmith.core.ir import Operand, Recipe
from oddsmith.errors import EvaluationError, LimitError
from oddsmith.exact.recursion_plans import Instead, with_plan
from oddsmith.limits import budget
from oddsmith.maths.affine import Affine
from oddsmith.maths.odds import Odds, as_odds
from oddsmith.maths.precision import Precision, Undecided, precision, using
from oddsmith.maths.tail import Number, Tail, merged, weighted_sum
from oddsmith.model.values import Truth
from oddsmith.pools.totals import amounts
from oddsmith.solve.elimination import TooLarge, solve_linear


class _Equation(NamedTuple):
    """The mean of one call, as a linear function of the means of the calls that it makes."""

    mean: Affine
    may_cancel: bool
    """Whether some call is both added and subtracted, so that the size of its factor is overstated.
    """
    value: Number | None
    """The call's result, if that is certain."""


def with_exact_mean(
    odds: Odds[Operand],
    first: Recipe,
    compiler: Compiler,
    followed: Callable[[Recipe], Odds[Operand]],
) -> Odds[Operand]:
    """Returns the odds with all unlisted probability in one tail, if that tail's mean can be found.

    `first` is the call that has these odds, and `followed` computes the odds of any other call.
    """
    listed = odds.split_tails()[0]
    left = odds.total - listed.mass
    if not left or Truth in listed.kinds or (numbers := amounts(listed)) is None:
        return odds
    try:
        with using(Precision(precision().bits, wants_variance=False)):
            equations = _equations(first, compiler, {})
            if equations and not _converge(equations):
                # The equations may diverge only because a constant call is scaled up.
                constants = _constants(equations, compiler, followed)
                equations = _equations(first, compiler, constants) if constants else equations
        if not equations:
            return odds
        note("a linear system for the mean", len(equations), first.procedure.body.span)
        mean = _solved(equations) if _converge(equations) else None
    except TooLarge:
        return odds
    if mean is not None:
        so_far = weighted_sum(
            [(v, w) for v, w in numbers.weights.items() if not isinstance(v, Tail)]
        )
        rest = Tail(mean=Fraction(mean * odds.total - so_far, left))
    elif len(listed.weights) > 1 and not any(e.may_cancel for e in equations.values()):
        rest = Tail(infinite=True)
    else:
        return odds
    return Odds({**listed.weights, rest: left}, odds.total)


def _converge(equations: Mapping[Recipe, _Equation]) -> bool:
    """Whether the means are finite, even if every term counts with its absolute size."""
    sizes = [{term.unknown: term.size for term in e.mean.terms} for e in equations.values()]
    return solve_linear(sizes, [0] * len(sizes)) is not None


def _solved(equations: Mapping[Recipe, _Equation]) -> Number | None:
    factors = [{term.unknown: term.factor for term in e.mean.terms} for e in equations.values()]
    means = solve_linear(factors, [equation.mean.constant for equation in equations.values()])
    return None if means is None else means[0]


def _constants(
    equations: Mapping[Recipe, _Equation],
    compiler: Compiler,
    followed: Callable[[Recipe], Odds[Operand]],
) -> dict[Recipe, Number]:
    """Returns the calls that always give one number.

    A call with one listed outcome is a candidate. It is kept if its body gives that number when
    every candidate is assumed to be constant, which is a proof by induction.
    """
    seen = {call: list(followed(call).weights) for call in equations}
    constants = {
        c: v[0] for c, v in seen.items() if len(v) == 1 and isinstance(v[0], int | Fraction)
    }
    while True:
        found = {call: _equations(call, compiler, constants) for call in constants}
        kept = {c: v for c, v in constants.items() if (own := found[c]) and own[c].value == v}
        if len(kept) == len(constants):
            return kept
        constants = kept


def _equations(
    first: Recipe, compiler: Compiler, constants: Mapping[Recipe, Number]
) -> dict[Recipe, _Equation] | None:
    """Returns the equation of each call that `first` leads to, or None if one is not linear.

    The unknowns are numbered in the order of the keys. A call in `constants` gets no unknown.
    """
    calls, numbers = [first], {first: 0}

    def unknown(call: Recipe) -> Operand:
        if call in constants:
            return constants[call]
        if numbers.setdefault(call, len(calls)) == len(calls):
            calls.append(call)
        return Tail(mean=Affine.unknown(numbers[call]))

    plan, equations = Instead(unknown), {}
    for call in calls:
        try:
            odds = as_odds(compiler.entering(call.procedure)(with_plan(call, plan)))
        except (Undecided, EvaluationError):
            return None
        except LimitError as error:
            if error.limit == "seconds":
                raise
            return None
        if odds.mass != odds.total or Truth in odds.kinds or (results := amounts(odds)) is None:
            return None
        whole = merged(results.weights.items())
        if whole.mean is None or len(calls) > budget().limits.call_depth:
            return None
        mean = Affine(0, ()) + whole.mean
        cancels = whole.shared and any(
            term.size not in (term.factor, -term.factor) for term in mean.terms
        )
        is_certain = odds.is_sure and Tail not in odds.kinds
        equations[call] = _Equation(mean, cancels, whole.known_mean if is_certain else None)
    return equations
