"""Long walks, whose weights are rounded down once they grow too long."""

from fractions import Fraction
from math import comb
from unittest.mock import patch

import pytest

import oddsmith

RUIN = "repeat c = {0} until c <= 0 or c >= {1} do c + d{{-1: 19, 1: 18}} yield steps"


def mean_length(start, goal):
    """The textbook formula for the duration of a gambler's ruin."""
    ratio = Fraction(19, 18)
    return 37 * (start - goal * (1 - ratio**start) / (1 - ratio**goal))


@pytest.fixture
def rounding_early():
    with patch("oddsmith.solve.walks._EXACT_BITS_PER_BIT", 2):
        yield


def test_a_rounded_walk_gives_lower_bounds_and_an_exact_mean(rounding_early):
    odds = oddsmith.evaluate(RUIN.format(1, 3))
    assert odds.mean == mean_length(1, 3)
    assert 0 < odds.unresolved < Fraction(1, 10**12)
    # From 1, the walk goes up and down n times, and then falls to 0 or rises twice.
    up, down, is_rounded = Fraction(18, 37), Fraction(19, 37), False
    for steps, chance in odds.items():
        n, is_even = divmod(steps - 1, 2)
        right = (up * down) ** n * (up**2 if is_even else down)
        assert 0 <= right - chance < Fraction(1, 10**20)
        is_rounded |= chance < right
    assert is_rounded


def test_a_question_that_the_exact_part_cannot_decide_gets_a_longer_one(rounding_early):
    odds = oddsmith.evaluate(f"({RUIN.format(1, 3)}) > 30")
    assert (odds[True], odds.unresolved) == (Fraction(18 * 19, 37**2) ** 15, 0)


def test_a_walk_that_must_end_is_never_rounded(rounding_early):
    odds = oddsmith.evaluate("repeat x = 0 until x >= 200 do x + d2 yield steps")
    assert (odds[101], odds.unresolved) == (Fraction(comb(101, 2) + 100, 2**101), 0)


@pytest.mark.slow
def test_a_long_ruin_fits_in_little_memory():
    odds = oddsmith.evaluate(RUIN.format(50, 100), limits=oddsmith.Limits(megabytes=150))
    assert odds.mean == mean_length(50, 100)
    assert odds[50] == Fraction(19**50 + 18**50, 37**50)
