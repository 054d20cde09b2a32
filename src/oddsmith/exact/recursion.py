"""Evaluates a recursive `def` that rolls dice, and whose calls may therefore never end.

Normally each call is simply made, and its result is cached. If that goes too deep, a `def` that
makes only tail calls is solved as a loop. (Its very first call, and any that draws cards, goes
straight to the loop, unless lazy pools are involved.) Any other `def`, such as
`def f = if d6 == 6 then f + f else 1`, is given *fuel*, which limits the depth of its calls. The
fuel is raised until little enough probability runs out of it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from math import lcm

from oddsmith.accounts import note
from oddsmith.core.backend import Invoke
from oddsmith.core.compiler import Compiler
from oddsmith.core.ir import Operand, Operands, Procedure, Recipe, RecursionPlan, Result, are_plain
from oddsmith.core.stack import TooDeep, too_deep
from oddsmith.core.tail_calls import is_tail_recursive
from oddsmith.errors import LimitError
from oddsmith.exact.graph_cache import suggesting_symmetry
from oddsmith.exact.loops import TailCalls
from oddsmith.exact.pools import ExactPools
from oddsmith.exact.recursion_plans import TO_THE_END, Fuel, Instead, Rounding, with_plan
from oddsmith.exact.recursive_means import with_exact_mean
from oddsmith.exact.refinement import still_unresolved
from oddsmith.graph.operands import draws_known_hands
from oddsmith.limits import budget
from oddsmith.maths.odds import Odds, as_odds, simplest
from oddsmith.maths.precision import Undecided, precision, precision_key
from oddsmith.maths.tail import Tail
from oddsmith.model.bags import Bag
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import LazyPool, leaves_of
from oddsmith.pools.costs import MAX_HANDS_FOR_A_CALL, have_few_hands

_LONGEST_BITS = 4096
"""Once a denominator has more bits than this, exact weights cost too much, and rounding begins."""
_LEAST_BITS_FOR_A_MEAN = 30
"""The least precision to which calls are followed when only their mean is wanted."""
_SPARE_BITS = 61
"""Rounded weights keep this many extra bits, so that rounding loses far less than the tolerance."""


class Recursion:
    """Makes the calls of one recursive procedure. `invoke` is the way in."""

    def __init__(
        self, procedure: Procedure, enter: Invoke, compiler: Compiler, pools: ExactPools
    ) -> None:
        self._procedure, self._enter = procedure, enter
        self._compiler, self._pools = compiler, pools
        self._call = compiler.remembering(procedure, self._one_call)
        self._tail_calls = TailCalls(procedure, pools) if is_tail_recursive(procedure) else None
        self._has_been_called = False
        self._draws = draws_known_hands(procedure.body)
        self._roundings: dict[Hashable, Rounding] = {}

    def invoke(self, values: Operands) -> Result:
        """Makes a call as its plan says. A call from outside the recursion has no plan yet."""
        plan = values[len(self._procedure.parameters) - 1]
        if isinstance(plan, Instead):
            precision().record_shortfall()
            call = Recipe(self._procedure, self._pools.looked_at(values))
            return plan.value_for(Recipe(self._procedure, with_plan(call, None)))
        values = values if are_plain(values) else self._small_pools_looked_at(values)
        if plan is not None:
            return self._call(values)
        first = Recipe(self._procedure, values)
        with suggesting_symmetry(lambda: any(isinstance(v, (tuple, Hand, Bag)) for v in values)):
            if not first.is_plain:
                return self._outermost(first)
            return self._compiler.cache.get_or_compute(first, lambda: self._outermost(first))

    def _one_call(self, values: Operands) -> Result:
        """Runs the body once, and burns one unit of fuel if the call has any."""
        note("recursion", 1, self._procedure.body.span)
        fuel = values[len(self._procedure.parameters) - 1]
        if not isinstance(fuel, Fuel):
            result = self._enter(values)
        elif not fuel.left:
            precision().record_shortfall()
            return Odds({}, 1)
        else:
            less = Fuel(fuel.left - 1, fuel.rounding)
            try:
                result = self._enter(with_plan(Recipe(self._procedure, values), less))
            except Undecided:
                return Odds({}, 1)
            if isinstance(result, Odds):
                result = _pruned(result.with_one_tail(), fuel.rounding)
        return simplest(result) if isinstance(result, Odds) else result

    def _small_pools_looked_at(self, values: Operands) -> Operands:
        """Turns small pools into hands, so that calls with the same faces share a cached result."""
        pools = [value for value in values if isinstance(value, LazyPool)]
        few = have_few_hands(
            [leaf for pool in pools for leaf in leaves_of(pool)], MAX_HANDS_FOR_A_CALL
        )
        return self._pools.looked_at(values) if pools and few else values

    def _outermost(self, first: Recipe) -> Result:
        """Picks the way to evaluate a call from outside the recursion, and returns its result."""

        def planned(call: Recipe, plan: RecursionPlan) -> Result:
            return self._compiler.invoker(call.procedure)(with_plan(call, plan))

        def followed(call: Recipe) -> Odds[Operand]:
            # The stack may abandon this work and run it again. The second run must hand on equal
            # plans, or it would find none of the results that the first run left for it.
            rounding = self._roundings.setdefault((call, precision_key()), Rounding())
            return _with_fuel(lambda fuel: planned(call, fuel), rounding)

        # A graph enumerates the hands of its pools, and is solved again for each call. Plain
        # recursion keeps pools lazy and caches every inner call, so it is usually tried first.
        # But where cards are drawn, the graph's tables save more than solving it again costs.
        graph, prefers_the_graph = self._tail_calls, not self._has_been_called or self._draws
        self._has_been_called = True
        if not (graph and prefers_the_graph and first.is_plain and not graph.lands_dice(first)):
            with suppress(TooDeep):
                return planned(first, TO_THE_END)
        if graph:
            return graph.result(Recipe(self._procedure, self._pools.looked_at(first.values)))
        odds = followed(first)
        return with_exact_mean(odds, first, self._compiler, followed) if first.is_plain else odds


def _with_fuel(call: Callable[[Fuel], Result], rounding: Rounding) -> Odds[Operand]:
    """Repeats the call with more and more fuel, until little enough is left unresolved."""
    attempt, deepest = precision(), budget().limits.call_depth
    bits = attempt.bits if attempt.wants_variance else max(attempt.bits, _LEAST_BITS_FOR_A_MEAN)
    fuel, left, total = 1, 1, 1
    unrounded: Odds[Operand] = Odds({}, 1)
    try:
        while True:
            odds = as_odds(call(Fuel(fuel, rounding)))
            unrounded = unrounded if rounding.has_begun else odds
            shrinking = 2 * (odds.total - odds.mass) * total < left * odds.total
            left, total = odds.total - odds.mass, odds.total
            # What is left may be owed to something else, which more fuel does not help.
            stalled = not shrinking and fuel > 16 and left << bits // 2 <= total
            if left << bits <= total or stalled:
                return _best_of(odds, unrounded)
            if fuel >= deepest - 1:
                raise too_deep()
            fuel = min(fuel + fuel // 2 + 1, deepest - 1)
    except LimitError as error:
        raise still_unresolved(error, (left, total)) from None


def _pruned(odds: Odds[Operand], rounding: Rounding) -> Odds[Operand]:
    """Rounds the weights down once they are very long. What is rounded off counts as unresolved.

    A call that makes two further calls squares its denominator at each depth, so this cannot wait.
    """
    if odds.mass == odds.total:
        return odds
    rounding.has_begun |= odds.total.bit_length() > _LONGEST_BITS
    if not rounding.has_begun:
        return odds
    precision().record_shortfall()
    grid = 1 << max(precision().bits, _LEAST_BITS_FOR_A_MEAN) + _SPARE_BITS
    rounded = {value: weight * grid // odds.total for value, weight in odds.weights.items()}
    return Odds({value: weight for value, weight in rounded.items() if weight}, grid)


def _best_of(odds: Odds[Operand], earlier: Odds[Operand]) -> Odds[Operand]:
    """Returns the larger weight of each outcome, from rounded odds and earlier exact ones.

    Both are lower bounds, and rounding must not take back what a looser tolerance would report.
    """
    if odds is earlier or Tail in odds.kinds:
        return odds
    total = lcm(odds.total, earlier.total)
    weights: dict[Operand, int] = {}
    for bound in (odds, earlier.split_tails()[0]):
        scale = total // bound.total
        for value, weight in bound.weights.items():
            weights[value] = max(weights.get(value, 0), weight * scale)
    return Odds(weights, total)
