"""Generated games in which play can come back to a position."""

from contextlib import nullcontext
from fractions import Fraction
from random import Random
from unittest.mock import patch

import pytest
from agreement import as_if_graphs_were_large, plays_alike, without_rewrites
from naive.cycles import may_never_end, random_table, value_of, wordings

import oddsmith

LIMITS = oddsmith.Limits(tolerance=1e-4)


def check(table, text):
    if may_never_end(table):
        with pytest.raises(oddsmith.EvaluationError, match=r"never ends|for ever"):
            oddsmith.evaluate(f"maximize({text})")
        return
    value = value_of(table)
    for mode in (nullcontext, without_rewrites, as_if_graphs_were_large):
        with mode():
            assert oddsmith.evaluate(f"maximize({text})") == {value: 1}
            assert oddsmith.evaluate(f"minimize(0 - ({text}))") == {-value: 1}
    # With too small a margin the bounds of a cycle do not hold, and the solver must do without.
    with patch("oddsmith.solve.games.bounds._MARGIN_BITS", 200):
        assert oddsmith.evaluate(f"maximize({text})") == {value: 1}
    odds = oddsmith.evaluate(f"best({text})", limits=LIMITS)
    assert odds.mean == value
    assert type(odds.mean) is Fraction
    plays_alike(oddsmith.loads(f"maximize({text})"))


@pytest.mark.parametrize(
    "seed",
    [
        0,
        pytest.param(1, marks=pytest.mark.slow),
        *[pytest.param(seed, marks=pytest.mark.longest) for seed in range(2, 25)],
    ],
)
def test_generated_cyclic_games_have_the_value_of_their_best_policies(seed):
    random = Random(seed)
    for _ in range(30 if seed else 8):
        table = random_table(random)
        for text in wordings(table):
            try:
                check(table, text)
            except BaseException as failure:
                failure.add_note(text)
                raise
