import pickle
from contextlib import nullcontext
from fractions import Fraction
from random import Random

import pytest
from agreement import without_rewrites
from naive.games import GameWriter, mean, solved

import oddsmith

TRIES = """
def tries(n) = {
  let r = d6
  if n == 1 or choose(["keep", "reroll"]) == "keep" then r else tries(n - 1)
}
"""
PIG = """
def turn(t, need) =
  if t >= need or (t > 0 and choose(["hold", "roll"]) == "hold") then t
  else { let r = d6; if r == 1 then 0 else turn(t + r, need) }
"""


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(0, marks=pytest.mark.slow),
        *[pytest.param(seed, marks=pytest.mark.longest) for seed in range(1, 8)],
    ],
)
def test_generated_games_agree_with_their_trees(seed):
    writer = GameWriter(Random(seed))
    for _ in range(120):
        text, play = writer.part([], 2)
        high, low = solved(play, 1), solved(play, -1)
        for mode in (nullcontext, without_rewrites):
            with mode():
                assert oddsmith.evaluate(f"maximize({text})") == {mean(high): 1}, text
                assert oddsmith.evaluate(f"minimize({text})") == {mean(low): 1}, text
                assert oddsmith.evaluate(f"best({text})") == high, text
        assert oddsmith.roll(f"best({text})", seed=seed).value in high


def test_a_strategy_folds_runs_and_leaves_out_names_that_do_not_matter():
    lines = str(oddsmith.run(PIG + "maximize(turn(0, 100))").strategy()).splitlines()
    assert [line.split()[:4] for line in lines[1:]] == [
        ["take", "t", "share"],
        ['"roll"', "2", "to", "19"],
        ['"hold"', "20", "to", "25"],
    ]


def test_each_option_has_its_exact_value():
    (choice,) = oddsmith.run(TRIES + "maximize(tries(3))").strategy()
    assert len(choice.decisions) == 12
    for decision in choice.decisions:
        r, again = decision.position["r"], {2: Fraction(7, 2), 3: Fraction(17, 4)}
        assert decision.values == {"keep": r, "reroll": again[decision.position["n"]]}
        assert decision.option == ("keep" if r > again[decision.position["n"]] else "reroll")


def test_the_opponent_has_a_table_of_its_own():
    strategy = oddsmith.run("def c = choose([1, 2]); maximize(c + opponent(c))").strategy()
    assert [(c.by_opponent, c.decisions[0].option) for c in strategy] == [(False, 2), (True, 1)]


def test_a_report_with_no_game_has_no_choices():
    assert str(oddsmith.run("3d6").strategy()) == "There is no choice to make."


def test_a_report_of_a_game_can_be_pickled():
    report = oddsmith.run(TRIES + "best(tries(2))")
    copy = pickle.loads(pickle.dumps(report))
    assert copy == report
    with pytest.raises(oddsmith.OddsmithError, match="no strategy"):
        copy.strategy()


def test_rolls_follow_the_strategy_and_tell_it():
    for seed in range(20):
        story = str(oddsmith.roll(TRIES + "best(tries(2))", seed=seed)).splitlines()
        assert story[1].endswith('"keep"' if int(story[0][-1]) > 3 else '"reroll"')
    estimate = oddsmith.simulate(TRIES + "best(tries(2))", trials=4000, seed=1)
    assert abs(estimate.mean - Fraction(17, 4)) < 0.15


def test_a_long_solve_stops_at_the_limits():
    game = PIG + "minimize(repeat s = 0 until s >= 500 do s + turn(0, 500 - s) yield steps)"
    with pytest.raises(oddsmith.LimitError) as refusal:
        oddsmith.evaluate(game, limits=oddsmith.Limits(states=1000))
    assert refusal.value.limit == "states"
