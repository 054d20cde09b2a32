"""Where a finite Markov chain ends, and what it gains on the way, from its equations."""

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


def _equations(chain: Chain, *, forwards: bool) -> Equations:
    """Forwards, an unknown draws on the nodes that move to it; otherwise on those it moves to."""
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
    """The odds of each end of a closed chain: exact, unless it is too large for that."""
    if max(map(len, chain.components()), default=0) <= LONGEST_CYCLE:
        note("one sweep of a chain", len(chain.rows))
        return in_one_pass(chain).reduced()
    chain = quotient(chain)
    equations = _equations(chain, forwards=True)
    try:
        odds = _exactly(chain, equations).reduced()
        note("the equations of a chain", len(chain.rows))
    except TooLarge:
        precision().fall_short()
        odds = _from_below(chain, equations, precision().bits)
        note("lower bounds, by Gauss-Seidel", len(chain.rows))
    return odds


def _exactly(chain: Chain, equations: Equations) -> Odds[int]:
    visits, ends = equations.solved(_sources(chain)), _ends(chain)
    weights, total = over_one_denominator([[visits[end]] for end in ends])
    return Odds(dict(zip(ends, weights, strict=True)), total * chain.start.total)


def _from_below(chain: Chain, system: Equations, bits: int) -> Odds[int]:
    visits = _visits_from_below(chain, system, bits)
    total = chain.start.total << bits + _SPARE_BITS
    return Odds({end: visits[end] for end in _ends(chain) if visits[end]}, total)


def expected_visits(chain: Chain, bits: int) -> list[float]:
    """To each node of a closed chain, approximately."""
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
        nodes, entering = _in_turn(members, inflow), 0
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


def _in_turn(members: list[int], inflow: Sequence[dict[int, int]]) -> list[int]:
    """If the component has a period, as a table of players does, one sweep then goes all round."""
    places = {node: place for place, node in enumerate(members)}
    backwards = cyclic_classes([[places[j] for j in inflow[i] if j in places] for i in members])
    return [node for alike in reversed(backwards) for node in sorted([members[p] for p in alike])]


def moments(
    chain: Chain, gains: Mapping[int, tuple[Number, Number]], *, variance: bool
) -> tuple[Fraction, Fraction | None]:
    """Of the sum of the gains, each of which has a mean and a mean square. Nothing may leak."""
    rows, scale = chain.rows, common_denominator([g for both in gains.values() for g in both])
    whole = {i: (int(mean * scale), int(square * scale**2)) for i, (mean, square) in gains.items()}
    shares = _equations(chain, forwards=True).solved(_sources(chain))
    visits = {i: (shares[i][0] * rows[i][2], shares[i][1]) for i in whole if shares[i][0]}
    out_of = scale * chain.start.total
    mean = _total([(v * whole[i][0], d) for i, (v, d) in visits.items()]) / out_of
    if not variance:
        return mean, None

    # A gain g, with t still to come from its node, itself included, adds E[g^2] + 2g(t - g).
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
    """For each end: its chance, and the mean and variance of N among the walks that end there.

    N is the number of visits to states. A walk that is started again from each such visit
    reaches its end N times. If those walks are started again in the same way, they reach it
    N(N + 1)/2 times. So each further moment is one more solution of the same equations.
    """
    equations, ends = _equations(chain, forwards=True), _ends(chain)
    sources, out_of = _sources(chain), chain.start.total
    arrivals: list[dict[int, Fraction]] = []
    for _ in range(3 if variance else 2):
        shares = equations.solved(sources)
        arrivals.append({end: Fraction(shares[end][0], shares[end][1] * out_of) for end in ends})
        visits = [
            [(top * row[2], bottom)] if height == STATE else []
            for (top, bottom), row, height in zip(shares, chain.rows, chain.heights, strict=True)
        ]
        sources, scale = over_one_denominator(visits)
        out_of *= scale
    found = {}
    for end, chance in arrivals[0].items():
        tick()
        mean = arrivals[1][end] / chance
        spread = 2 * arrivals[2][end] / chance - mean - mean**2 if variance else None
        found[end] = chance, mean, spread
    return found


def _total(ratios: list[Ratio]) -> Fraction:
    (numerator,), denominator = over_one_denominator([ratios])
    return Fraction(numerator, denominator)
