"""Solves a Markov chain's linear equations exactly, one component at a time.

Equation i is `diagonal[i] * x[i] = source[i] + sum(w * x[j])`, with integer coefficients. For
example, 2 x0 = 1 + x1 and 2 x1 = x0 give x0 = 2/3 and x1 = 1/3. A large sparse component is solved
by elimination, and any other by `lifting.py`. Each solution is put back into its equations before
it is used.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from oddsmith.limits import budget, check_bits, check_bytes, tick
from oddsmith.maths.graphs import components, cycle_breakers, narrow_order
from oddsmith.maths.polynomials import unpack
from oddsmith.solve.elimination import TooLarge, solve_linear
from oddsmith.solve.lifting import lift

Ratio = tuple[int, int]
"""A numerator and a denominator. It is not reduced, so that a component can share a denominator."""
Inflow = Sequence[dict[int, int]]
"""For each unknown i, the weight w of every other unknown j in its equation."""
Solution = tuple[list[int], int]
"""The numerators of some unknowns, and their common denominator."""

_SMALL_COMPONENT = 150
"""A component with at most this many states is lifted, without a search for a sparse order.

Lifting takes cubic time, but for small systems it beats arithmetic on fractions.
"""
_MOST_FILL_IN = 100
"""Elimination is used only if no pivot changes more terms than this. Beyond that, lifting wins."""
_LARGEST_DENSE = 4_000
"""The most states in a component that is lifted. A larger dense one raises `TooLarge`.

A higher figure gives more exact answers, at a cubic cost in time.
"""
_MOST_TERMS_PER_SPARSE_ROW = 8
"""If a component is too large to lift and has more terms per row than this, it is refused at once.

That saves a search for a sparse order that would almost certainly fail.
"""


def over_one_denominator(rows: Sequence[Sequence[Ratio]]) -> Solution:
    """Returns the sum of each row of ratios, as numerators over one common denominator."""
    scales = dict.fromkeys([denominator for row in rows for _, denominator in row], 1)
    if len(scales) == 1:
        return [sum([numerator for numerator, _ in row]) for row in rows], next(iter(scales))
    common = 1
    for denominator in sorted(scales, reverse=True):
        tick()
        if common % denominator:
            common = lcm(common, denominator)
    for denominator in scales:
        scales[denominator] = common // denominator
    sums = []
    for row in rows:
        tick()
        by_denominator: dict[int, int] = {}
        for numerator, denominator in row:
            by_denominator[denominator] = by_denominator.get(denominator, 0) + numerator
        sums.append(
            sum([total * scales[denominator] for denominator, total in by_denominator.items()])
        )
    return sums, common


class Equations(NamedTuple):
    """A chain's equations without their sources, so that they can be solved for several."""

    diagonal: Sequence[int]
    inflow: Inflow
    order: Sequence[list[int]]
    """The components, each after those that it depends on."""
    states: Sequence[bool]
    """Whether each unknown is a state. Only states count towards the size of a component, since the
    other nodes form no cycles among themselves.
    """

    def solved(self, sources: Sequence[int]) -> list[Ratio]:
        """Returns the value of each unknown. No source may be negative.

        Raises `TooLarge` if an exact solution would take too long.
        """
        diagonal, inflow, order, states = self
        sizes = [sum(map(states.__getitem__, members)) for members in order]
        for members, size in zip(order, sizes, strict=True):
            terms = sum([len(inflow[i]) for i in members]) if size > _LARGEST_DENSE else 0
            if terms > _MOST_TERMS_PER_SPARSE_ROW * len(members):
                raise TooLarge
        solved: list[Ratio] = [(0, 1)] * len(diagonal)
        bytes_taken = 0
        for members, size in zip(order, sizes, strict=True):
            index_of = {member: index for index, member in enumerate(members)}
            arriving = [
                [
                    (w * solved[j][0], solved[j][1])
                    for j, w in inflow[i].items()
                    if j not in index_of
                ]
                + ([(sources[i], 1)] if sources[i] else [])
                for i in members
            ]
            numerators, common = over_one_denominator(arriving)
            if len(members) == 1:
                denominator = diagonal[members[0]]
            else:
                budget().activity = f"solving {size:,} recurring states"
                inner = [
                    {index_of[j]: w for j, w in inflow[i].items() if j in index_of} for i in members
                ]
                own = [diagonal[i] for i in members]
                numerators, denominator = _solve_component(own, inner, numerators, size)
            denominator *= common
            check_bits(denominator.bit_length())
            check_bytes(bytes_taken := bytes_taken + len(members) * denominator.bit_length() // 4)
            for member, numerator in zip(members, numerators, strict=True):
                solved[member] = numerator, denominator
        return solved


def _solve_component(
    diagonal: list[int], inflow: Inflow, sources: list[int], states: int
) -> Solution:
    """Returns the checked solution of one component, which has this many `states`."""
    order = narrow_order(inflow, _MOST_FILL_IN) if states > _SMALL_COMPONENT else None
    if not order and states > _LARGEST_DENSE:
        raise TooLarge
    if order:
        candidates: Iterable[Solution] = [by_elimination(diagonal, inflow, sources, order)]
    else:
        candidates = by_lifting(diagonal, inflow, sources)
    for candidate in candidates:
        if satisfies(diagonal, inflow, sources, candidate):
            return candidate
    raise AssertionError("a solution does not satisfy its equations")


def satisfies(diagonal: list[int], inflow: Inflow, sources: list[int], found: Solution) -> bool:
    numerators, denominator = found
    for own, factor, row, source in zip(numerators, diagonal, inflow, sources, strict=True):
        tick()
        if own * factor != source * denominator + sum([w * numerators[j] for j, w in row.items()]):
            return False
    return True


def by_elimination(
    diagonal: list[int], inflow: Inflow, sources: list[int], order: list[int]
) -> Solution:
    """Solves a component by sparse elimination on fractions.

    This suits long, thin components, such as a walk along a track.
    """
    rows = [
        {j: Fraction(w, d) for j, w in row.items()} for d, row in zip(diagonal, inflow, strict=True)
    ]
    constants = [Fraction(source, d) for source, d in zip(sources, diagonal, strict=True)]
    values = solve_linear(rows, constants, order)
    assert values is not None
    return over_one_denominator([[(value.numerator, value.denominator)] for value in values])


def by_lifting(diagonal: list[int], inflow: Inflow, sources: list[int]) -> Iterable[Solution]:
    """Yields candidate solutions of a component, which the caller must check.

    A few unknowns, the breakers, lie on all the cycles. Every other unknown is written in terms of
    them, which leaves a much smaller dense system for `lift`.
    """
    breakers = cycle_breakers(inflow)
    broken = set(breakers)
    rest = [() if i in broken else row for i, row in enumerate(inflow)]
    order = [i for (i,) in components(rest) if i not in broken]

    # Each unknown times its `scale` is a constant plus whole multiples of the breakers. The sum of
    # those `multiples` bounds each of them, and so gives the size of a slot in the packed `forms`.
    scale = [1] * len(diagonal)
    multiples = [1] * len(diagonal)
    constants = [0] * len(diagonal)
    factors: dict[int, dict[int, int]] = {}
    equations = []
    for i in [*order, *breakers]:
        tick()
        common = lcm(*[scale[j] for j in inflow[i]])
        factors[i] = {j: w * (common // scale[j]) for j, w in inflow[i].items()}
        constant = sources[i] * common + sum([f * constants[j] for j, f in factors[i].items()])
        bound = sum([f * multiples[j] for j, f in factors[i].items()])
        if i in broken:
            equations.append((diagonal[i] * common, constant, bound))
        else:
            scale[i], constants[i], multiples[i] = diagonal[i] * common, constant, bound

    size = max(bound for _, _, bound in equations).bit_length() // 8 + 1
    check_bytes(len(diagonal) * len(breakers) * size + 100 * len(breakers) ** 2)
    forms = {i: 1 << 8 * size * index for index, i in enumerate(breakers)}

    def form(i: int) -> int:
        tick()
        return sum([f * forms[j] for j, f in factors[i].items()])

    for i in order:
        forms[i] = form(i)
    rows = [unpack(form(i), size, len(breakers)) for i in breakers]
    forms.clear()

    common = lcm(*set(scale))
    for found, denominator in lift([e[0] for e in equations], rows, [e[1] for e in equations]):
        denominator *= common
        numerators = [0] * len(diagonal)
        for i, numerator in zip(breakers, found, strict=True):
            numerators[i] = numerator * common
        for i in order:
            tick()
            arriving = sum([w * numerators[j] for j, w in inflow[i].items()])
            numerators[i] = (sources[i] * denominator + arriving) // diagonal[i]
        yield numerators, denominator
