"""One mechanic for each cause of a wrong answer that has been mended."""

from fractions import Fraction as F

import pytest
from naive import enumerate_rows

import oddsmith

LOOP = "repeat x = 0 until x >= 1 do choose([1, 2]) yield"


@pytest.mark.parametrize(
    ("source", "odds"),
    [
        (f"best({LOOP} d6 - steps)", dict.fromkeys(range(6), F(1, 6))),
        (f"def score(n) = mean(d6 - n); maximize({LOOP} score(steps))", {F(5, 2): 1}),
        ("max([false, 2], [0, 1])[1]", {2: 1}),
        (
            "let p = 5d{[a: 0], 0, 1, 2};"
            " [matches(p), sum(p keep [1, 2] keep highest 2)] == [2, 1]",
            {False: 1},
        ),
        (
            "def r = if d4 > 1 then 0 else { let x = r; if d2 == 1 then x else x + 1 }; mean(r)",
            {F(1, 6): 1},
        ),
        (
            "let a = d6-1; let b = d6-1; let c = d6-1; a > 0 and b > 0 and c > 0 and a/b > c",
            {False: F(199, 216), True: F(17, 216)},
        ),
        ("def f(k) = if d2 == 1 then d6 * k else 3 * f(0); mean(f(1))", {F(7, 4): 1}),
        (
            "def g = { let r = d6; if r == 1 then g else r }\n"
            "def f(n, t) = if n == 0 then t else f(n-1, t + g); f(2, 0)",
            {total: F(5 - abs(total - 8), 25) for total in range(4, 13)},
        ),
    ],
)
def test_the_odds(source, odds):
    assert oddsmith.evaluate(source) == odds


def test_a_call_within_its_own_arguments():
    source = "def f(xs, y) = xs[0] - xs[1] + y; f(sorted(2d6), f([d6, d6], 0))"
    assert oddsmith.evaluate(source).mean == F(-35, 18)


def test_a_played_roll_less_itself_has_no_variance():
    variance = oddsmith.evaluate("best({ let x = choose([1, 2]) * d6!; x - x })").variance
    assert variance == 0


def test_counting_each_face_of_exploding_dice():
    question = "max([r count x for x in 1..6])"
    odds = oddsmith.evaluate(f"let r = 3d6!; {question}")
    (cut,) = enumerate_rows(f"let r = 3d6 explode 6 depth 2; {question}", 10**7)
    # The two differ only if some die shows three sixes.
    assert all(abs(odds.probability(n) - cut.get(n, 0)) <= F(3, 216) for n in range(1, 12))
    # No face shows twice: there is no six, or one that explodes into a fourth face.
    assert 0 <= F(5 * 4 * 3, 216) + F(3 * 5 * 4 * 3, 1296) - odds[1] <= odds.unresolved


@pytest.mark.parametrize(
    ("outer", "odds"),
    [
        ("repeat a = 0 limit 1 do {}", {1: F(1, 2), 2: F(1, 2)}),
        ("repeat a = 0 until a >= 1 do {} yield steps", {1: 1}),
    ],
)
def test_an_inner_loop_takes_no_steps_of_the_outer_loop(outer, odds):
    assert oddsmith.evaluate(outer.format("(repeat b = a until b >= 1 do b + d2)")) == odds


@pytest.mark.parametrize(
    "source",
    [
        "repeat x = 0 limit 1 do choose([1, 2])",
        "repeat x = 0 until x > 0 do choose([1, 2])",
        "repeat x = 0 until x > 0 do (repeat y = x until y > 0 do d2 reroll any) yield steps",
        "def f(n) = if n > 0 then n else f(choose([1, 2])); f(0)",
    ],
)
def test_a_choice_in_a_loop_needs_a_game(source):
    with pytest.raises(oddsmith.EvaluationError, match="needs a game"):
        oddsmith.evaluate(source)


@pytest.mark.parametrize("caller", ["f", "mean(f)", "sum([f])", "repeat x = 0 limit 1 do f"])
def test_endless_recursion_that_is_called_through_another_def(caller):
    source = "def g(v) = if d2 == 1 then 1 else v + g(d2); def f = if d3 == 1 then 1 else g(1)\n"
    # g(v) has the mean (1 + v + m) / 2, where m = 5/2 is the mean of g(d2).
    assert oddsmith.evaluate(source + caller).mean == pytest.approx(F(1, 3) + F(2, 3) * F(9, 4))


@pytest.mark.parametrize(
    ("source", "mean"),
    [
        ("maximize(if choose([1, 2]) > 5 then 10^(10^10) * choose([1, 2]) else d2)", F(3, 2)),
        ("maximize(if choose([1]) > 5 then { let x = 1..10^9; choose(x) } else d2)", F(3, 2)),
        ("repeat x = 0 until d2 == 1 do (if x < 0 then 10^(10^10) else x + 1) yield x > 0", 0.5),
    ],
)
def test_a_limit_is_not_met_in_a_branch_that_is_never_taken(source, mean):
    limits = oddsmith.Limits(states=30_000)
    assert oddsmith.evaluate(source, limits=limits).mean == pytest.approx(mean)


@pytest.mark.parametrize(
    ("source", "mean", "variance"),
    [
        # The steps are geometric, with the mean 2 and the variance 6. The d2 has 3/2 and 1/4.
        ("repeat a = d2 until d3 == 1 do a yield a + steps", F(7, 2), F(25, 4)),
        # From 1 of 3 coins, the game is won after 2k steps with the chance 1/4^k. The sums of
        # 2k/4^k and of 4k^2/4^k are 8/9 and 80/27.
        (
            "repeat c = 1 until c in [0, 3] do c + d{-1, 1} yield if c == 3 then steps else 0",
            F(8, 9),
            F(80, 27) - F(8, 9) ** 2,
        ),
    ],
)
def test_the_steps_of_a_loop_with_several_ends_have_exact_moments(source, mean, variance):
    odds = oddsmith.evaluate(source)
    assert (odds.mean, odds.variance) == (mean, variance)
    assert oddsmith.evaluate(f"minimize(1 + ({source}))") == {1 + mean: 1}
