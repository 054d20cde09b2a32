"""Finds the odds of a loop or a tail recursion from its graph, with the solver that fits it.

| The loop                        | The method                                                |
|---------------------------------|-----------------------------------------------------------|
| has a `limit`                   | a walk of that many steps                                 |
| has finitely many states        | the chain's equations, or a walk if `steps` is read       |
| seems to have no last state     | a walk, until what is still moving is within the tolerance|
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import TypeAlias, cast

from oddsmith.accounts import note
from oddsmith.core.analysis import reads
from oddsmith.core.ir import (
    Code,
    Frame,
    Loop,
    Node,
    Operands,
    Procedure,
    Recipe,
    Result,
    bound_by,
    in_sequence,
)
from oddsmith.core.tail_calls import all_but_the_plan, written_parameters
from oddsmith.errors import LimitError
from oddsmith.exact.finiteness import horizon, size_of
from oddsmith.exact.graph_cache import Shared, Versions
from oddsmith.exact.pools import ExactPools
from oddsmith.exact.refinement import still_unresolved
from oddsmith.graph.blocks import Step
from oddsmith.graph.explorer import Graph
from oddsmith.graph.lowering import has_a_limit, reads_steps
from oddsmith.graph.operands import gives_a_collection
from oddsmith.graph.options import Pass, WrongGuess
from oddsmith.maths.odds import Odds, as_odds, either, simplest, sure
from oddsmith.maths.precision import precision
from oddsmith.maths.tail import Tail, remainder
from oddsmith.solve.absorption import endings, moments, visits_by_end
from oddsmith.solve.chain import END, STATE, Chain
from oddsmith.solve.elimination import TooLarge
from oddsmith.solve.quotient import quotient
from oddsmith.solve.walks import EndlessStep, Moment, Tally, walk

_MOVES_TO_EXPLORE = 40_000
"""A loop with fewer moves than this is explored in full before any guess that it is endless."""
_EXPLORED_PER_STEP = 16
"""While an endless-looking loop is walked, each step explores this many more moves, in case the
graph turns out to be finite after all."""

_Stop: TypeAlias = "tuple[int, int | Tail]"
"""The node at which the loop ends, and its number of steps, which is 0 if nothing reads that."""


def loop(node: Loop, pools: ExactPools, parts: Sequence[Code]) -> Code:
    """Returns the code of a `repeat` that rolls dice, given the code of its parts."""
    start, limit, *_ = parts
    outer = in_sequence(
        {v for part in node.parts[2:] for v in reads(part)}.difference(bound_by(node))
    )
    names = [variable.name for variable in node.pattern.variables]
    versions = Versions(node, names, outer, lambda by, *given: by.loop(node, *given), pools)

    def run(frame: Frame) -> Result:
        """Evaluates the start and the limit, and solves the loop from there."""
        first, limits = as_odds(start(frame)), cast("Odds[int]", as_odds(limit(frame)))
        starts = first.then(lambda s: cast("Operands", s if node.pattern.unpacks else (s,)))

        def solve(shared: Shared) -> Result:
            """Picks the method from the table above, and returns the odds of the loop's result."""
            visit = _Visit(shared, node, starts, pools)
            try:
                if has_a_limit(node):
                    stops = visit.to_a_limit(limits, counts=reads_steps(node))
                elif reads_steps(node):
                    # A list cannot hold a tail, so the equations for each end would be in vain.
                    is_a_list = reads(node.parts[-1]) != {node.steps} and gives_a_collection(
                        node.parts[-1]
                    )
                    stops = visit.with_steps(wants_tails=not is_a_list)
                else:
                    stops = visit.without_steps()
            except EndlessStep:
                raise WrongGuess(Pass.INNER_LOOPS) from None
            return visit.results(stops, node if reads_steps(node) else None)

        return versions.solved(frame, starts, solve) if starts.weights else first

    return run


class TailCalls:
    """Solves a tail-recursive procedure as a loop, in which each call is a step."""

    def __init__(self, procedure: Procedure, pools: ExactPools) -> None:
        self._procedure, self._pools = procedure, pools
        self._names = [variable.name for variable in written_parameters(procedure)]
        self._versions = Versions(
            procedure.body,
            self._names,
            procedure.captures,
            lambda by, *given: by.tail_calls(procedure, *given),
            pools,
        )

    def _inputs(self, first: Recipe) -> tuple[Frame, Odds[Operands]]:
        values, count = all_but_the_plan(first), len(self._names)
        return dict(zip(self._procedure.captures, values[count:], strict=True)), sure(
            values[:count]
        )

    def lands_dice(self, first: Recipe) -> bool:
        """Whether the graph would enumerate the hands of a pool that calls could leave lazy."""
        return self._versions.program(*self._inputs(first)).lands_dice

    def result(self, first: Recipe) -> Result:
        frame, starts = self._inputs(first)

        def solve(shared: Shared) -> Result:
            visit = _Visit(shared, self._procedure.body, starts, self._pools)
            return visit.results(visit.without_steps(), None)

        return self._versions.solved(frame, starts, solve)


class _Visit:
    """A single use of a graph, which solves it from some starting states."""

    def __init__(
        self, shared: Shared, root: Node, starts: Odds[Operands], pools: ExactPools
    ) -> None:
        self._shared, self._root, self._starts, self._pools = shared, root, starts, pools
        self._states_before = shared.graph.states
        self._begin(shared.graph)

    def _begin(self, graph: Graph) -> None:
        self._graph, self._chain = graph, graph.chain
        self._original: Callable[[int], int] = lambda node: node
        """Maps a node of `_chain` to the same node of the graph."""
        starts = self._starts
        if len(next(iter(starts.weights))) == 1:  # only a state that is not a list can hold dice
            starts = starts.then(lambda s: as_odds(graph.tables.landed(s[0])).then(lambda v: (v,)))
        self._landed = starts
        graph.chain.begin_at(starts.then(lambda state: graph.enter(graph.program.main, state)))

    def _note(self, technique: str) -> None:
        note(technique, max(self._graph.states - self._states_before, 0))

    def results(self, stops: Odds[_Stop], counted: Loop | None) -> Result:
        """Turns the odds of where the loop stops into the odds of its result.

        `counted` is the loop if its `yield` reads `steps`. That `yield` is then evaluated here.
        """
        graph = self._graph
        if counted is None:
            return simplest(
                stops.then(lambda s: graph.keys[self._original(s[0])][-1]).then(graph.tables.result)
            )

        @cache
        def ending(node: int) -> tuple[Code, Frame]:
            site, carried = next(graph.call_stack(self._original(node)))
            expression = site.instruction.expression
            code = self._pools.compiler.compile(expression.node)
            return code, graph.frame(expression, carried, {counted.steps: 0})

        def result(stop: _Stop) -> Result:
            (code, frame), steps = ending(stop[0]), stop[1]
            return code(
                frame | {counted.steps: steps.named() if isinstance(steps, Tail) else steps}
            )

        return simplest(stops.then(result))

    def to_a_limit(self, limits: Odds[int], *, counts: bool) -> Odds[_Stop]:
        """Walks the loop up to its limit, which may be random.

        `counts` says to record the steps.
        """
        tally, chain, shared = Tally(counts=counts), self._chain, self._shared
        # Recording a walk takes memory, which is worth it only for a loop that is used again.
        moments = (
            shared.walks.recorded(chain, chain.start) if shared.uses else walk(chain, chain.start)
        )
        tally.follow_to_a_limit(chain.start, moments, limits, self._graph.at_the_limit)
        self._note("a walk, step by step")
        return tally.odds()

    def without_steps(self) -> Odds[_Stop]:
        if stops := self._unless_finite(counts=False):
            return stops
        self._refuse_traps(self._chain)
        return endings(self._chain).then(lambda node: (node, 0))

    def with_steps(self, *, wants_tails: bool) -> Odds[_Stop]:
        """Returns the odds of each end together with the number of steps to it.

        If there is no bound on the steps, the walks that are not listed become tails with exact
        moments.
        """
        if stops := self._unless_finite(counts=True):
            return stops
        self._refuse_traps(chain := quotient(self._chain))
        note("a walk, step by step", len(chain.components()))
        tally, recurs = Tally(counts=True), bool(chain.cycles())
        _follow(tally, walk(chain, chain.start, may_round=recurs), is_endless=recurs)
        odds = tally.odds()
        if odds.mass < odds.total and wants_tails and not chain.leaks:
            with suppress(TooLarge):
                return either(odds, *_tails(chain, odds, tally.exact_steps))
        return odds

    def _unless_finite(self, *, counts: bool) -> Odds[_Stop] | None:
        """Walks a graph that looks endless. Otherwise, closes the chain and returns None."""
        self._explore()
        if not self._chain.is_closed and (stops := self._walked_while_open(counts=counts)):
            self._shared.is_reusable = False
            return stops
        self._note("a graph of rolls")
        if self._shared.uses:
            self._chain, nodes = self._chain.reachable_from(self._chain.start)
            self._original = nodes.__getitem__
        return None

    def _explore(self) -> None:
        """Explores all of the graph, unless its states outgrow the guess in `finiteness.py`."""
        graph, pools, chain = self._graph, self._pools, self._chain
        given = [
            *[v for state in self._landed.weights for v in state],
            *graph.tables.outer.values(),
        ]
        if (self._root, *given) in pools.endless or chain.explore(_MOVES_TO_EXPLORE):
            return
        self._refuse_traps(chain)
        size = cache(lambda index: size_of(graph.tables.values[index]))

        def size_of_a_state(node: int) -> int | None:
            is_a_state = isinstance(graph.site(node).instruction, Step)
            return max(map(size, graph.keys[node]), default=0) if is_a_state else None

        try:
            chain.explore_within(size_of_a_state, horizon(self._root, given, pools.compiler))
        except LimitError as error:
            if self._shared.uses or error.limit not in ("states", "megabytes"):
                raise
            self._shared.graph = pools.graph(graph.program, self._root, graph.tables.outer)
            self._begin(self._shared.graph)
        if not self._chain.is_closed:
            pools.endless.add((self._root, *given))

    def _walked_while_open(self, *, counts: bool) -> Odds[_Stop] | None:
        """Walks until little enough is still moving. Returns None if all states turn up first."""
        graph, chain, tally = self._graph, self._chain, Tally(counts=counts)

        def while_open() -> Iterator[Moment]:
            checked = graph.states
            for moment in walk(chain, chain.start):
                if chain.explore(_EXPLORED_PER_STEP):
                    return
                if graph.states > 2 * checked:
                    self._refuse_traps(chain)
                    checked = graph.states
                yield moment

        _follow(tally, while_open(), is_endless=True)
        if chain.is_closed:
            return None
        self._refuse_traps(chain)
        self._note("a walk, step by step")
        return tally.odds()

    def _refuse_traps(self, chain: Chain) -> None:
        """Raises an error that names the first state, of the outermost loop, that never ends."""
        graph = self._graph
        for node in sorted(map(self._original, chain.trap()), key=self._outermost_first):
            site, carried = next(graph.call_stack(node))
            if isinstance(step := site.instruction, Step) and step.stuck:
                raise step.stuck(graph.shown(site, carried))

    def _outermost_first(self, node: int) -> tuple[int, int]:
        site = self._graph.site(node)
        return site.code.order[site.block], node


def _follow(tally: Tally, moments: Iterator[Moment], *, is_endless: bool) -> None:
    try:
        tally.follow(moments, is_endless=is_endless)
    except LimitError as error:
        last = tally.last if is_endless else None
        raise still_unresolved(error, (last.left, last.total) if last else None) from None


def _tails(chain: Chain, listed: Odds[_Stop], fewest_steps: int) -> Iterator[Odds[_Stop]]:
    """For each end, yields the walks that are not listed as one `Tail` of steps."""
    variance, by_end = precision().wants_variance, defaultdict[int, dict[int, int]](dict)
    for (end, steps), weight in listed.weights.items():
        by_end[end][cast("int", steps)] = weight
    if chain.heights.count(END) == 1:  # then the equations give the variance with shorter numbers
        states = {node: (1, 1) for node, height in enumerate(chain.heights) if height == STATE}
        ends = {chain.heights.index(END): (Fraction(1), *moments(chain, states, variance=variance))}
    else:
        ends = visits_by_end(chain, variance=variance)
    for end, (chance, visits, spread) in ends.items():
        weights = {steps: weight * chance.denominator for steps, weight in by_end[end].items()}
        total = listed.total * chance.numerator
        if left := total - sum(weights.values()):
            tail = remainder(visits - 1, spread, weights, total, fewest_steps)
            yield Odds({(end, tail): left}, listed.total * chance.denominator)
