"""The odds of a loop or a tail recursion, from its graph."""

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
    Operand,
    Operands,
    Recipe,
    Result,
    in_sequence,
)
from oddsmith.errors import LimitError
from oddsmith.exact.continuations import Add
from oddsmith.exact.graph import Graph
from oddsmith.exact.horizons import horizon, size_of
from oddsmith.exact.leaves import gives_several, is_plain_loop
from oddsmith.exact.loop_sites import outermost_loop
from oddsmith.exact.plans import all_but_the_plan
from oddsmith.exact.pools import ExactPools
from oddsmith.exact.program import Program
from oddsmith.exact.refining import still_unresolved
from oddsmith.exact.sites import Site
from oddsmith.maths.odds import Odds, as_odds, either, simplest, sure
from oddsmith.maths.precision import precision
from oddsmith.maths.tail import Tail, remainder
from oddsmith.solve.absorption import endings, moments, visits_by_end
from oddsmith.solve.chain import END, STATE, Chain
from oddsmith.solve.elimination import TooLarge
from oddsmith.solve.quotient import quotient
from oddsmith.solve.walks import Moment, Tally, walk

# A loop with fewer moves than this is found to be finite, whatever its horizon.
_MOVES_TO_EXPLORE = 40_000
_EXPLORED_PER_STEP = 16

_Stop: TypeAlias = "tuple[int, int | Tail]"
"""The node at which a walk ends, and its steps, or 0 if nothing reads those."""


def loop(node: Loop, pools: ExactPools, parts: Sequence[Code]) -> Code:
    start, limit, _, _, result = parts
    read = reads(node.parts[-1])
    kept = in_sequence(read.intersection(node.pattern.variables))
    places = [node.pattern.variables.index(variable) for variable in kept]

    @cache
    def lowered() -> tuple[Program, Site]:
        program = pools.program()
        return program, outermost_loop(program, node)

    def run(outer: Frame) -> Result:
        program, head = lowered()
        first, limits = as_odds(start(outer)), as_odds(limit(outer))

        def begun() -> Graph:
            graph = pools.graph(program, node, outer)
            states = first.then(graph.tables.landed)
            graph.begin(
                head, states.then(lambda s: cast("Operands", s if node.pattern.unpacks else (s,)))
            )
            return graph

        def view(number: int) -> Operands:
            values = graph.taken(number)
            return tuple([values[i] for i in places]) if graph.sites[number] is head else values

        def outcome(stop: tuple[Operands, int | Tail]) -> Result:
            values, steps = stop
            frame = outer | dict(zip(kept, values, strict=True))
            frame[node.steps] = steps.named() if isinstance(steps, Tail) else steps
            return result(frame)

        counts = node.steps in read
        if None not in limits.weights:
            graph = begun()
            stops = _walked_to_a_limit(graph.chain, cast("Odds[int]", limits), counts=counts)
        else:
            graph = _explored(begun, node, [outer[v] for v in reads(node)], pools)
            if is_plain_loop(node):
                return _results(graph)
            # A list cannot hold a tail, so the equations for each end would be solved in vain.
            wants_tails = not kept or not gives_several(node.parts[-1])
            stops = _stops(graph, counts=True, wants_tails=wants_tails)
        return simplest(stops.then(lambda stop: (view(stop[0]), stop[1])).then(outcome))

    return run


def tail_calls(first: Recipe, program: Program, pools: ExactPools) -> Result:
    """Of a tail-recursive procedure."""
    procedure = first.procedure
    head = program.procedure(procedure, Add())

    def begun() -> Graph:
        graph = pools.graph(program, first.procedure.body, {})
        graph.begin(head, sure(all_but_the_plan(first)))
        return graph

    return _results(_explored(begun, first.procedure.body, [], pools))


def _results(graph: Graph) -> Result:
    ends = _stops(graph, counts=False).then(lambda stop: graph.keys[stop[0]][-1])
    return simplest(ends.then(graph.tables.result))


def _explored(
    begun: Callable[[], Graph], root: Node, held: list[Operand], pools: ExactPools
) -> Graph:
    """All of the graph, unless it looks endless."""
    graph = begun()
    first = [value for node in graph.chain.start.weights for value in graph.taken(node)]
    if (root, *first, *held) in pools.endless or graph.chain.explore(_MOVES_TO_EXPLORE):
        return graph
    _refuse_traps(graph, graph.chain)
    size = cache(lambda number: size_of(graph.tables.values[number]))
    try:
        graph.chain.explore_within(
            lambda node: (
                max(map(size, graph.keys[node]), default=0)
                if graph.chain.heights[node] == STATE
                else None
            ),
            horizon(root, [*first, *held], pools.compiler),
        )
    except LimitError as error:
        if error.limit not in ("states", "megabytes"):
            raise
        graph = begun()
    if not graph.chain.explore(0):
        pools.endless.add((root, *first, *held))
    return graph


def _stops(graph: Graph, *, counts: bool, wants_tails: bool = False) -> Odds[_Stop]:
    chain = graph.chain
    if not chain.explore(0) and (stops := _walked_while_open(graph, counts=counts)):
        return stops
    note("a graph of rolls", graph.states)
    if not counts:
        _refuse_traps(graph, chain)
        return endings(chain).then(lambda node: (node, 0))
    chain = quotient(chain)
    _refuse_traps(graph, chain)
    note("a walk, step by step", len(chain.components()))
    return _walked(chain, wants_tails=wants_tails)


def _refuse_traps(graph: Graph, chain: Chain) -> None:
    """Names the first state of the outermost loop that is caught."""
    if trap := [node for node in chain.trap() if graph.sites[node].stuck]:
        node = min(trap, key=lambda node: (graph.sites[node].serial, node))
        stuck = graph.sites[node].stuck
        assert stuck
        raise stuck(graph.taken(node))


def _walked_to_a_limit(chain: Chain, limits: Odds[int], *, counts: bool) -> Odds[_Stop]:
    tally = Tally(counts=counts)
    tally.follow_to_a_limit(chain.start, walk(chain, chain.start), limits, lambda node: node)
    note("a walk, step by step", chain.heights.count(STATE))
    return tally.odds()


def _walked_while_open(graph: Graph, *, counts: bool) -> Odds[_Stop] | None:
    """Until little enough is still moving. None if all the states turn up on the way."""
    chain, tally = graph.chain, Tally(counts=counts)

    def while_open() -> Iterator[Moment]:
        checked = graph.states
        for moment in walk(chain, chain.start):
            if chain.explore(_EXPLORED_PER_STEP):
                return
            if graph.states > 2 * checked:
                _refuse_traps(graph, chain)
                checked = graph.states
            yield moment

    _follow(tally, while_open(), is_endless=True)
    if chain.explore(0):
        return None
    _refuse_traps(graph, chain)
    note("a walk, step by step", graph.states)
    return tally.odds()


def _follow(tally: Tally, moments: Iterator[Moment], *, is_endless: bool) -> None:
    try:
        tally.follow(moments, is_endless=is_endless)
    except LimitError as error:
        last = tally.last if is_endless else None
        raise still_unresolved(error, (last.left, last.total) if last else None) from None


def _walked(chain: Chain, *, wants_tails: bool) -> Odds[_Stop]:
    """Of a closed chain. If it can go on for ever, what is left is a tail with exact moments."""
    tally, recurs = Tally(counts=True), bool(chain.cycles())
    _follow(tally, walk(chain, chain.start, may_round=recurs), is_endless=recurs)
    odds = tally.odds()
    if odds.mass < odds.total and wants_tails and not chain.leaks:
        with suppress(TooLarge):
            return either(odds, *_tails(chain, odds, tally.exact_steps))
    return odds


def _tails(chain: Chain, listed: Odds[_Stop], fewest_steps: int) -> Iterator[Odds[_Stop]]:
    """For each end, the walks that take too many steps to be listed, as one `Tail` of steps."""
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
