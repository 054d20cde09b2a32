"""What the graph leaves out of its nodes. A low limit on `states` shows that it does."""

from fractions import Fraction

import pytest
from agreement import without_rewrites

import oddsmith

DICE = "def f(n) = if n == 0 then 0 else { let k = choose([4, 6]); d(k) + f(n - 1) }\n"


def within(states, source):
    return oddsmith.evaluate(source, limits=oddsmith.Limits(states=states))


@pytest.mark.parametrize(
    ("source", "value"),
    [
        (
            DICE + "maximize(f(12))",
            42,
        ),
        (f"maximize({' + '.join(['choose([1, 2])'] * 20)})", 40),
        ("minimize(repeat x = 0 until x >= 30 do x + choose([1, 2]) yield steps)", 15),
    ],
)
def test_what_is_added_to_a_result_makes_no_positions(source, value):
    assert within(100, source) == {value: 1}


def test_a_reward_is_not_in_a_position_and_values_count_from_there():
    (choice,) = oddsmith.run(DICE + "maximize(f(2))").strategy()
    assert [(d.position, d.values) for d in choice.decisions] == [
        ({"n": 2}, {4: 6, 6: 7}),
        ({"n": 1}, {4: Fraction(5, 2), 6: Fraction(7, 2)}),
    ]


def test_the_hit_points_of_a_dead_fighter_are_forgotten():
    fight = """repeat [a, b] = [12, 12] until b <= 0 do
      if a > 0 then [a - d100, b] else [a, b - d6] yield steps"""
    with without_rewrites():
        plain = oddsmith.evaluate(fight)
        with pytest.raises(oddsmith.LimitError):
            within(200, fight)
    assert within(200, fight) == plain


def test_an_error_in_a_step_keeps_its_place_even_if_nothing_reads_it():
    with pytest.raises(oddsmith.EvaluationError, match="divide by zero") as refusal:
        oddsmith.evaluate("repeat x = 0 until x >= 4 do { let y = 1 / (x - 2); x + d2 }")
    assert refusal.value.span.text == "1 / (x - 2)"


def test_the_tables_count_towards_the_memory():
    with pytest.raises(oddsmith.LimitError) as refusal:
        source = "repeat [a, b] = [0, 0] until a + b > 900 do [a + d20, b + d20]"
        oddsmith.evaluate(source, limits=oddsmith.Limits(megabytes=5))
    assert refusal.value.limit == "megabytes"


def test_a_chain_of_doubling_defs_is_paid_step_by_step():
    defs = "".join(f"def f{i + 1}(x) = f{i}(x) + f{i}(x)\n" for i in range(60))
    game = "minimize(repeat x = 0 until x >= 3 do x + choose([1, 2]) yield f60(steps))"
    assert oddsmith.evaluate(f"def f0(x) = x\n{defs}{game}") == {2 * 2**60: 1}
