"""Chains whose states recur, against Gaussian elimination."""

from fractions import Fraction
from unittest.mock import patch

import pytest
from brute import solved
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsmith.solve import absorption, equations
from oddsmith.solve.chain import END, STATE, Chain

STOP = "stop"


@st.composite
def chains(draw):
    """Each state's moves. All can reach the last, which can stop; some chains are periodic."""
    random, size = draw(st.randoms(use_true_random=True)), draw(st.integers(2, 12))
    period = random.choice([p for p in (1, 1, 2, 3) if p <= size])
    moves = []
    for state in range(size):
        following = range((state + 1) % period, size, period)
        row = {random.choice(following): random.randint(1, 50) for _ in range(3)}
        row[state + 1 if state + 1 < size else STOP] = random.randint(1, 5)
        moves.append(row | ({STOP: 1} if random.random() < 0.3 else {}))
    return moves


def expected_totals(moves, gain):
    """From each state: the expected sum of `gain` over the states visited."""
    rows = [
        [(i == j) - Fraction(row.get(j, 0), sum(row.values())) for j in range(len(moves))]
        + [gain(i)]
        for i, row in enumerate(moves)
    ]
    return solved(rows)


def explored(moves):
    """After its states, the chain has an end for the even ones and an end for the odd ones."""

    def row_of(state):
        row = moves[state]
        targets = [len(moves) + state % 2 if target == STOP else target for target in row]
        return targets, list(row.values()), sum(row.values())

    chain = Chain(row_of)
    for height in [STATE] * len(moves) + [END, END]:
        chain.add(height)
    assert chain.explore()
    return chain


@pytest.mark.parametrize("longest_cycle", [0, 12])
@settings(max_examples=60)
@given(chains())
def test_where_it_ends(longest_cycle, moves):
    def stops_odd(state):
        return Fraction(moves[state].get(STOP, 0), sum(moves[state].values())) * (state % 2)

    with patch.object(absorption, "LONGEST_CYCLE", longest_cycle):
        endings = absorption.endings(explored(moves))
    assert endings.mass == endings.total
    odd = Fraction(endings.weights.get(len(moves) + 1, 0), endings.total)
    assert odd == expected_totals(moves, stops_odd)[0]


@settings(max_examples=30)
@given(chains())
def test_lower_bounds_on_where_it_ends(moves):
    chain = explored(moves)
    least = absorption._endings_from_below(chain, absorption._equations(chain, forwards=True), 20)
    exact = absorption.endings(chain)
    for end, weight in exact.weights.items():
        short = Fraction(weight, exact.total) - Fraction(least.weights.get(end, 0), least.total)
        assert 0 <= short <= Fraction(1, 2**20)


@settings(max_examples=60)
@given(chains(), st.sampled_from([lambda state: 1, lambda state: Fraction(state - 3, 2)]))
def test_what_it_gains(moves, gain):
    totals = expected_totals(moves, gain)
    squares = expected_totals(moves, lambda state: gain(state) * (2 * totals[state] - gain(state)))
    gains = {state: (gain(state), gain(state) ** 2) for state in range(len(moves))}
    expected = totals[0], squares[0] - totals[0] ** 2
    assert absorption.moments(explored(moves), gains, variance=True) == expected


@settings(max_examples=60)
@given(chains())
def test_elimination(moves):
    diagonal = [sum(row.values()) - row.get(i, 0) for i, row in enumerate(moves)]
    onward = [{j: w for j, w in row.items() if j not in (i, STOP)} for i, row in enumerate(moves)]
    sources = [sum(row.values()) for row in moves]
    tops, bottom = equations.by_elimination(diagonal, onward, sources, list(range(len(moves))))
    assert [Fraction(top, bottom) for top in tops] == expected_totals(moves, lambda _: 1)


def test_a_wrong_solution_is_never_returned(monkeypatch):
    monkeypatch.setattr(equations, "by_lifting", lambda *_: [([1, 1], 3)])
    with pytest.raises(AssertionError, match="does not satisfy"):
        chain = explored([{1: 1, STOP: 1}, {0: 1, STOP: 1}])
        absorption._exact_endings(chain, absorption._equations(chain, forwards=True))
