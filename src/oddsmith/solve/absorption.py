"""Finds where a finite Markov chain ends, and the moments of what it gains on the way.

Everything follows from the expected number of visits to each node, which satisfy linear equations.
An end is visited at most once, so its visits are its probability. For example, a state that ends
with probability 1/6 and otherwise repeats has v = 1 + 5v/6, so v = 6 visits, and its end has 6 *
1/6 = 1. The unknowns are the visits divided by the total of the node's row, so that all
coefficients are integers.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from operator import mul

from oddsmith.accounts import note
from oddsmith.limits import budget, tick
from oddsmith.maths.graphs import cyclic_classes
from oddsmith.maths.odds import Odds
from oddsmith.maths.precision import precision
from oddsmith.maths.sums import common_denominator
from oddsmith.maths.tail import Number
from oddsmith.solve.chain import END, STATE, Chain
from oddsmith.solve.elimination import TooLarge
from oddsmith.solve.equations import Equations, Ratio, over_one_denominator
from oddsmith.solve.fixed_point import System
from oddsmith.solve.one_pass import LONGEST_CYCLE, in_one_pass
from oddsmith.solve.quotient import quotient

_SPARE_BITS = 50
"""Fixed-point values are this much finer than the precision, so that rounding loses little.

More bits make each sweep slower.
"""


def _equations(chain: Chain, *, forwards: bool) -> Equations:
    """Returns the chain's linear equations.

    If `forwards`, each unknown depends on the nodes that move to it, as visits do. Otherwise it
    depends on the nodes that it moves to, as the gains still to come do.
    """
    order = chain.components()
    diagonal = [total for _, _, total in chain.rows]
    inflow: list[dict[int, int]] = [{} for _ in diagonal]
    for i in [node for members in order for node in members]:
        tick()
        for j, weight in zip(*chain.rows[i][:2], strict=True):
            if i == j:
                diagonal[i] -= weight
            elif forwards:
                inflow[j][i] = weight
            else:
                inflow[i][j] = weight
    states = [height == STATE for height in chain.heights]
    return Equations(diagonal, inflow, order[::-1] if forwards else order, states)


def _sources(chain: Chain) -> list[int]:
    return [chain.start.weights.get(node, 0) for node in range(len(chain.rows))]


def _ends(chain: Chain) -> list[int]:
    return [members[0] for members in chain.components() if chain.heights[members[0]] == END]


def endings(chain: Chain) -> Odds[int]:
    """Returns the odds of each end of a closed chain.

    They are exact unless the chain is too large. Then they are lower bounds, and the rest is
    unresolved.
    """
    if max(map(len, chain.components()), default=0) <= LONGEST_CYCLE:
        note("one sweep of a chain", len(chain.rows))
        return in_one_pass(chain).reduced()
    chain = quotient(chain)
    equations = _equations(chain, forwards=True)
    try:
        odds = _exact_endings(chain, equations).reduced()
        note("the equations of a chain", len(chain.rows))
    except TooLarge:
        precision().record_shortfall()
        odds = _endings_from_below(chain, equations, precision().bits)
        note("lower bounds, by Gauss-Seidel", len(chain.rows))
    return odds


def _exact_endings(chain: Chain, equations: Equations) -> Odds[int]:
    visits, ends = equations.solved(_sources(chain)), _ends(chain)
    weights, total = over_one_denominator([[visits[end]] for end in ends])
    return Odds(dict(zip(ends, weights, strict=True)), total * chain.start.total)


def _endings_from_below(chain: Chain, equations: Equations, bits: int) -> Odds[int]:
    visits = _visits_from_below(chain, equations, bits)
    total = chain.start.total << bits + _SPARE_BITS
    return Odds({end: visits[end] for end in _ends(chain) if visits[end]}, total)


def expected_visits(chain: Chain, bits: int) -> list[float]:
    """Returns the approximate expected number of visits to each node of a closed chain."""
    bits += max([row[2] for row in chain.rows]).bit_length()
    visits = _visits_from_below(chain, _equations(chain, forwards=True), bits)
    total = chain.start.total << bits + _SPARE_BITS
    return [share * row[2] / total for share, row in zip(visits, chain.rows, strict=True)]


def _visits_from_below(chain: Chain, equations: Equations, bits: int) -> list[int]:
    """Returns lower bounds on each node's visits, divided by the total of its row.

    Each component is swept until nearly all the weight that entered it has left it, so the ends
    lack 2^-bits at most.
    """
    diagonal, inflow, order, _ = equations
    unit, visits = 1 << bits + _SPARE_BITS, [0] * len(diagonal)
    sources = {node: weight * unit for node, weight in chain.start.weights.items()}
    others, weights = [tuple(row) for row in inflow], [tuple(row.values()) for row in inflow]
    system = System(others, weights, diagonal, [0] * len(diagonal), sources)
    allowed = (chain.start.total << _SPARE_BITS) // (2 * len(chain.cycles()) + 1)
    at = visits.__getitem__
    acyclic: list[int] = []
    for members in order:
        if len(members) == 1:
            acyclic += members
            continue
        system.sweep(visits, acyclic)
        acyclic = []
        budget().activity = f"bounding {len(members):,} recurring states"
        nodes, entering = _sweep_order(members, inflow), 0
        leaving = {node: diagonal[node] for node in nodes}
        for node in nodes:
            tick()
            entering += sum(map(mul, weights[node], map(at, others[node])), sources.get(node, 0))
            for other in inflow[node].keys() & leaving.keys():
                leaving[other] -= inflow[node][other]
        before, counted = -1, 0
        while counted != before:
            system.sweep(visits, nodes)
            if entering - sum(map(mul, leaving.values(), map(at, leaving))) <= allowed:
                break
            before, counted = counted, sum(map(at, nodes))
    system.sweep(visits, acyclic)
    return visits


def _sweep_order(members: list[int], inflow: Sequence[dict[int, int]]) -> list[int]:
    """Returns a component's nodes in a good order for Gauss-Seidel sweeps.

    If the component has a period, as when players take turns, the nodes are ordered by their phase.
    One sweep then carries weight through a whole round.
    """
    indexes = {node: index for index, node in enumerate(members)}
    backwards = cyclic_classes([[indexes[j] for j in inflow[i] if j in indexes] for i in members])
    return [
        node
        for cyclic_class in reversed(backwards)
        for node in sorted([members[k] for k in cyclic_class])
    ]


def moments(
    chain: Chain, gains: Mapping[int, tuple[Number, Number]], *, variance: bool
) -> tuple[Fraction, Fraction | None]:
    """Returns the mean of the sum of all gains, and its variance if that is asked for.

    `gains` gives the mean and the mean square of what each visit to a node gains. The chain must
    not leak.
    """
    rows, scale = chain.rows, common_denominator([g for both in gains.values() for g in both])
    whole = {i: (int(mean * scale), int(square * scale**2)) for i, (mean, square) in gains.items()}
    shares = _equations(chain, forwards=True).solved(_sources(chain))
    visits = {i: (shares[i][0] * rows[i][2], shares[i][1]) for i in whole if shares[i][0]}
    out_of = scale * chain.start.total
    mean = _total([(v * whole[i][0], d) for i, (v, d) in visits.items()]) / out_of
    if not variance:
        return mean, None

    # Let g be the mean gain of a node, and t the mean of all gains from that node on, including g.
    # Each visit then adds E[gain^2] + 2g(t - g) to the mean square of the sum.
    sources = [whole[i][0] * rows[i][2] if i in whole else 0 for i in range(len(rows))]
    equations = _equations(chain, forwards=False)
    to_come = equations.solved([max(source, 0) for source in sources])
    if min(sources) < 0:  # the solvers take no negative source
        losses = equations.solved([max(-source, 0) for source in sources])
        to_come = [(t * f - u * e, e * f) for (t, e), (u, f) in zip(to_come, losses, strict=True)]
    products: dict[Ratio, int] = {}
    for i, (v, d) in visits.items():
        tick()
        (gain, square), (t, e) = whole[i], to_come[i]
        products[d, e] = products.get((d, e), 0) + v * (2 * gain * t + (square - 2 * gain**2) * e)
    squares = _total([(product, d * e) for (d, e), product in products.items()])
    return mean, squares / (out_of * scale) - mean**2


def visits_by_end(
    chain: Chain, *, variance: bool
) -> dict[int, tuple[Fraction, Fraction, Fraction | None]]:
    """Returns each end's probability, with the mean and variance of N for walks that end there.

    N is the number of visits to states. A walk that is started again from each such visit reaches
    its end N times. If those walks are started again in the same way, they reach it N(N + 1)/2
    times. So each further moment takes one more solution of the same equations.
    """
    equations, ends = _equations(chain, forwards=True), _ends(chain)
    sources, out_of = _sources(chain), chain.start.total
    arrivals: list[dict[int, Fraction]] = []
    for _ in range(3 if variance else 2):
        shares = equations.solved(sources)
        arrivals.append({end: Fraction(shares[end][0], shares[end][1] * out_of) for end in ends})
        visits = [
            [(numerator * row[2], denominator)] if height == STATE else []
            for (numerator, denominator), row, height in zip(
                shares, chain.rows, chain.heights, strict=True
            )
        ]
        sources, scale = over_one_denominator(visits)
        out_of *= scale
    found = {}
    for end, chance in arrivals[0].items():
        tick()
        mean = arrivals[1][end] / chance
        own_variance = 2 * arrivals[2][end] / chance - mean - mean**2 if variance else None
        found[end] = chance, mean, own_variance
    return found


def _total(ratios: list[Ratio]) -> Fraction:
    (numerator,), denominator = over_one_denominator([ratios])
    return Fraction(numerator, denominator)
