"""Estimates that fill a given time, and estimates that keep some exact rows."""

from fractions import Fraction

import pytest

import oddsmith
from oddsmith.runner import timed_estimates

GAME = """
"plain": 2d6
"played": best({ let r = d6; if choose([true, false]) then r else d6 })
"""


@pytest.mark.parametrize(("once", "each_run"), [(0, 0), (6, 0), (1, 1)])
def test_fixed_costs_do_not_count_as_the_pace_of_the_trials(monkeypatch, once, each_run):
    """The clock is simulated. A trial takes a millisecond, and the rest are fixed costs."""
    clock = [0.0]

    def run(trials):
        clock[0] += (0 if clock[0] else once) + each_run + trials / 1000
        return trials

    monkeypatch.setattr(timed_estimates, "monotonic", lambda: clock[0])
    assert timed_estimates.with_the_most_trials(10, run) > 500
    assert 8 < clock[0] <= 10


def test_a_timed_estimate_of_a_game_is_repeated_by_its_trials_and_keeps_its_strategy():
    script = oddsmith.loads(GAME)
    timed = script.run(seconds=0.3, seed=1, strategy=True)
    again = script.run(trials=timed.tables[0].rows[0].distribution.trials, seed=1, strategy=True)
    assert str(timed) == str(again)
    assert str(timed.strategy()) == str(again.strategy())
    assert timed.strategy().names == ("r",)


@pytest.mark.parametrize("method", [{"trials": 50}, {"seconds": 0.05}])
def test_an_estimate_keeps_the_rows_that_a_failed_run_had_finished(method):
    script, finished = oddsmith.loads("n d6 for n in 1..2\nd1000000000 % 7"), []
    with pytest.raises(oddsmith.LimitError):
        script.run(on_row=finished.append)
    (table,) = script.run(exact_rows=len(finished), **method).tables
    assert [bool(row.distribution.trials) for row in table.rows] == [False, False, True]
    assert table.rows[1].distribution[7] == Fraction(1, 6)


@pytest.mark.parametrize(
    "source", ["let r = d6; r given r == 9", "1 + { let r = d6; r given r > 9 }"]
)
def test_a_roll_finds_out_that_its_condition_is_impossible(source):
    with pytest.raises(oddsmith.EvaluationError, match="can never hold"):
        oddsmith.roll(source)


def test_a_condition_that_is_only_rare_is_still_rolled():
    assert oddsmith.roll("let r = d20000; r given r == 9", seed=1).value == 9
