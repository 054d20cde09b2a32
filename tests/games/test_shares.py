"""A strategy's shares follow how often each game is played."""

from collections import Counter

import pytest

import oddsmith

# With n = 1 the player takes 5, and with n = 9 takes 9.
GAME = "def g(n) = best(choose([n, 5]))\ndef m(n) = maximize(choose([n, 5]))\n"
RARE = "d{1: 99, 9: 1}"

CASES = [
    (f"g({RARE})", 0.99, 0.01),
    (f"1 of g({RARE})", 0.99, 0.01),
    (f"3 of g({RARE}) + d4 of g(9)", 2.97, 2.53),
    (f"1 of m({RARE})", 0.99, 0.01),
    (f"mean(g({RARE}))", 0.99, 0.01),
    (f"chance(m({RARE}) > 6)", 0.99, 0.01),
    ("sum([g(n) for n in [1, 1, 1, 9]])", 3, 1),
    ("sum([m(n) for n in 4d{1: 3, 9: 1}])", 3, 1),
    ("len([n for n in [1, 9, 1] if g(n) > 5])", 2, 1),
    ("sum([g(n) for n in [1, 9] if d10 > n])", 0.9, 0.1),
    (f"repeat t = 0 until false limit 3 do t + g({RARE})", 2.97, 0.03),
    ("repeat t = 0 until t == 9 do g(d{1: 3, 9: 1})", 3, 1),
    ("repeat t = 1 until g(t) == 9 do d{1: 4, 9: 1}", 5, 1),
    ("repeat t = 1 until g(t) == 9 limit 2 do d{1, 9}", 1.5, 0.5),
    ("repeat t = 0 until d4 == 1 do 0 yield g(if steps == 0 then 9 else 1)", 0.75, 0.25),
    ("repeat [a, b] = [1, 9] until false limit 3 do [b, a + 0 * g(a)] yield a", 2, 1),
    ("def f = if g(d{1: 3, 9: 1}) == 9 then 0 else 1 + f\nf", 3, 1),
    ("def f(k) = if k == 0 then g(1) else f(k - 1) + f(k - 1) + g(9)\nf(2)", 4, 3),
    ("def f(a, b, k) = if k == 0 then 0 else m(a) + f(b, a, k - 1)\nf(1, 9, 5)", 3, 2),
    ("4d4 count 1 as g(9), >=2 as g(1)", 3, 1),
    ("let n = d10; g(if n == 10 then 9 else 1) given n > 5", 0.8, 0.2),
    ("2 of { let n = d10; g(if n == 10 then 9 else 1) given n > 5 }", 1.6, 0.4),
    (f"def twice(def x) = x + x\ntwice(g({RARE}))", 1.98, 0.02),
    (f"let a = [def hit: g({RARE})]; a.hit", 0.99, 0.01),
    (
        "let p = 30d10; g(if (p count 1) >= 0 and d4 > 1 then 1 else 9) + 0 * (p count 2)",
        0.75,
        0.25,
    ),
    (f"best(g({RARE}) + choose([0]))", 0.99, 0.01),
    (f"maximize({{ let n = {RARE}; choose([0]) + m(n) }})", 0.99, 0.01),
    ("best(repeat t = 0 until t == 9 do m(d{1: 3, 9: 1} + choose([0])))", 3, 1),
]


def times_taken(source, **options):
    times = Counter()
    for choice in oddsmith.loads(GAME + source).run(**options).strategy():
        for decision in choice.decisions:
            times[decision.option] += decision.visits
    return [times[5], times[9]]


@pytest.mark.parametrize(("source", "fives", "nines"), CASES)
def test_a_game_counts_as_often_as_it_is_played(source, fives, nines):
    assert times_taken(source) == pytest.approx([fives, nines], abs=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize(("source", "fives", "nines"), CASES)
def test_an_estimate_counts_them_too(source, fives, nines):
    found = times_taken(source, trials=2000, seed=1)
    assert found == pytest.approx([fives, nines], rel=0.1, abs=0.012)


def test_inner_games_of_equal_value_are_counted_apart():
    inner = "def same(n) = maximize(choose([5, 9]) == max(n, 5))\n"
    found = times_taken(f"{inner}maximize({{ let n = {RARE}; choose([0]) + same(n) }})")
    assert found == pytest.approx([0.99, 0.01])


def test_a_walk_of_thousands_of_steps_is_counted():
    # From the middle of 0..80 a fair walk takes 40 * 40 steps, of which 40 start in the middle.
    walk = "repeat s = 40 until s in [0, 80] do s + d{-1, 1} + 0 * m(if s == 40 then 9 else 1)"
    assert times_taken(walk) == pytest.approx([1560, 40])


def test_the_table_has_those_shares():
    table = str(oddsmith.run(f"{GAME}1 of g({RARE})").strategy())
    assert [line.split()[-1] for line in table.splitlines()[2:]] == ["99.00%", "1.00%"]


def test_asking_for_a_strategy_changes_no_estimate():
    script = oddsmith.loads(f"{GAME}g({RARE}) + d6; d20")
    assert script.run(trials=500, seed=1, strategy=True) == script.run(trials=500, seed=1)
