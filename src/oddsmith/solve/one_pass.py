"""Finds where a chain with only short cycles ends, in one pass from its start to its ends.

Fractions are slow, because every addition needs a greatest common divisor. So the pass starts
with one large integer, which every later division is known to divide, and uses only integers.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from math import lcm, prod
from operator import mul
from typing import NamedTuple

from oddsmith.limits import check_bits, check_bytes, tick
from oddsmith.maths.odds import Odds
from oddsmith.solve.chain import END, Chain, Row
from oddsmith.solve.elimination import Equation, eliminate

LONGEST_CYCLE = 12
"""The most nodes in a component that is inverted. The cost grows with the cube of this."""

Division = tuple[Sequence[int], Sequence[int], int]
"""A set of nodes that are solved together, the nodes that they move to, and their divisor."""
_Shape = tuple[tuple[int, tuple[tuple[int, int], ...]], ...]
"""For each node of a component: its total, and the index and weight of each move inside."""


class _Inverse(NamedTuple):
    """Solves one component. For each unit of weight that enters it at node j, node i is visited
    `total * matrix[i][j] / denominator` times, where `total` is that of node i's row.
    """

    matrix: list[list[int]]
    denominator: int


def common_denominator(divisions: Iterable[Division]) -> int:
    """Returns a number that the product of the divisors along any path divides.

    Each division must come after those that it moves to. Its level is the largest number of
    divisors on any path from it. No path passes two divisions on the same level, so it is enough
    to multiply the least common multiples of the levels.
    """
    levels, factors = defaultdict[int, int](int), dict[int, int]()
    for count, (members, targets, divisor) in enumerate(divisions):
        if not count % 256:
            tick()
        level = max(map(levels.__getitem__, targets)) if targets else 0
        if divisor > 1:
            level += 1
            factors[level] = lcm(factors.get(level, 1), divisor)
        for member in members:
            levels[member] = level
    check_bits(sum([factor.bit_length() - 1 for factor in factors.values()]))
    return prod(factors.values())


def in_one_pass(chain: Chain) -> Odds[int]:
    """Returns the odds of each end of a closed chain."""
    rows, order, inverses = chain.rows, chain.components(), dict[int, _Inverse]()
    denominator = common_denominator(_divisions(chain, inverses))
    arriving, ended, bits = [0] * len(rows), dict[int, int](), denominator.bit_length()
    for node, weight in chain.start.weights.items():
        arriving[node] = weight * denominator
    # A weight is freed when it is passed on, so only the front of the pass takes memory.
    between_checks, is_large = max(len(order) // 100, 1), len(rows) * bits > 2**28
    for count, members in enumerate(reversed(order)):
        if is_large or not count % 256:
            tick()
            if is_large and not count % between_checks:
                check_bytes((len(rows) - arriving.count(0) + len(ended)) * bits // 8)
        if (node := members[0]) in inverses:
            matrix, divisor = inverses[node]
            shares = [arriving[member] // divisor for member in members]
            shares = [sum(map(mul, line, shares)) for line in matrix]
        elif chain.heights[node] == END:
            ended[node], shares = arriving[node], [0]
        else:
            shares = [arriving[node] // rows[node][2] if rows[node][2] > 1 else arriving[node]]
        for member, share in zip(members, shares):  # noqa: B905
            for target, weight in zip(*rows[member][:2]):  # noqa: B905
                arriving[target] += share if weight == 1 else share * weight
        for member in members:
            arriving[member] = 0
    return Odds(ended, denominator * chain.start.total)


def _divisions(chain: Chain, inverses: dict[int, _Inverse]) -> Iterator[Division]:
    """Yields a division for each component, and notes each cycle's inverse under its first node."""
    rows, inverse = chain.rows, cache(_inverse)  # most cycles of one chain have the same shape
    for members in chain.components():
        targets, _, divisor = rows[node := members[0]]
        if len(members) > 1 or node in targets:
            inverses[node] = inverse(_shape(members, rows))
            targets = [target for member in members for target in rows[member][0]]
            divisor = inverses[node].denominator
        yield members, targets, divisor


def _shape(members: list[int], rows: list[Row]) -> _Shape:
    shape = []
    for member in members:
        targets, weights, total = rows[member]
        inner = [(i, weights[targets.index(m)]) for i, m in enumerate(members) if m in targets]
        shape.append((total, tuple(inner)))
    return tuple(shape)


def _inverse(shape: _Shape) -> _Inverse:
    """Returns the inverse of a component of this shape, by Gaussian elimination."""
    # The key `size + i` stands for the weight that enters at node i.
    size = len(shape)
    rows: dict[int, Equation] = {i: {size + i: Fraction(1, shape[i][0])} for i in range(size)}
    for source, (_, moves) in enumerate(shape):
        for target, weight in moves:
            rows[target][source] = Fraction(weight, shape[target][0])
    eliminate(rows, range(size), wanted=range(size))
    common = lcm(*[share.denominator for row in rows.values() for share in row.values()])
    matrix = [[int(rows[i].get(size + j, 0) * common) for j in range(size)] for i in range(size)]
    return _Inverse(matrix, common)
