"""Percentages in the text, and chances that are shown as percentages."""

from fractions import Fraction

import pytest

import oddsmith
from oddsmith import editing


def value(source):
    (outcome,) = oddsmith.evaluate(source)
    return outcome


def lines(source):
    return [" ".join(line.split()) for line in str(oddsmith.run(source)).splitlines()]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("60%", Fraction(3, 5)),
        ("12.5%", Fraction(1, 8)),
        ("200%", 2),
        ("-5%", Fraction(-1, 20)),
        ("60% - 5%", Fraction(11, 20)),
        ("60%-5%", Fraction(11, 20)),
        ("(60%) - 5", Fraction(-22, 5)),
        ("60% + 5", Fraction(28, 5)),
        ("50%*50%", Fraction(1, 4)),
        ("150%%1", Fraction(1, 2)),
        ("0.65 in 60%..70%", True),
        ("[10%, 20%][1]", Fraction(1, 5)),
        ("chance(d{1: 30%, 2: 70%} == 1)", Fraction(3, 10)),
        ("if 60% > 0.5 then 10% else 20%", Fraction(1, 10)),
        ("let p = 60%\np", Fraction(3, 5)),
        ("let p = 60%  # a comment\n\n1 - p", Fraction(2, 5)),
        ("let p = 60%\n'label': p", Fraction(3, 5)),
        ("{\n  let p = 60%\n  p\n}", Fraction(3, 5)),
        ("def f = { let p = 60%\n          p * 10 }; f", 6),
        ("7%4", 3),
        ("7 % 4", 3),
        ("7% 4", 3),
        ("7%(4)", 3),
        ("7 % -4", -1),
        ("let n = 4; 7%n", 3),
        ("7%d1", 0),
        ("7%\n4", 3),
        ("7%\n  2 + 2", 3),
        ("let n = 4; (7%\nn)", 3),
    ],
)
def test_a_percent_sign_makes_a_percentage_or_takes_a_remainder(source, expected):
    assert value(source) == expected


@pytest.mark.parametrize("rest", ["5", "d1 * 5", "(5)", "5%7"])
def test_a_minus_after_a_percentage_is_refused_with_both_readings(rest):
    with pytest.raises(oddsmith.ParseError) as refusal:
        oddsmith.evaluate(f"60% - {rest}")
    assert refusal.value.readings == (f"(60%) - {rest}", f"60 % - {rest}")
    assert [value(reading) for reading in refusal.value.readings] == [Fraction(-22, 5), 0]


def test_a_hyphen_between_percentages_is_not_taken_for_a_range():
    with pytest.raises(oddsmith.ParseError) as refusal:
        oddsmith.evaluate("0.65 in 60%-70%")
    assert refusal.value.readings == ("0.65 in 60%..70%",)


@pytest.mark.parametrize("rest", ["7", "  (d1 * 7)"])
def test_a_remainder_that_goes_over_a_line_end_gets_a_notice(rest):
    report = oddsmith.run(f"let p = 60%\n{rest}\np")
    assert (str(report).split()[1], report.notices[0].readings) == ("4", (f"let p = 60%;\n{rest}",))


def test_a_saved_percentage_does_not_join_the_next_line(call, tmp_path):
    assert call("", f"let p = 60%\n5\np\n:save {tmp_path}/s.dice\n")[0] == 0
    assert oddsmith.load(tmp_path / "s.dice").evaluate() == {Fraction(3, 5): 1}


def test_a_percentage_gets_a_control():
    assert editing.parameters("let p = 60%\np") == [("p", "number", 8, 11)]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("'x': 60%", "60.00%"),
        ("'x': 10% - 25%", "-15.00%"),
        ("let p = chance(d4 > 1); 'x': p", "75.00%"),
        ("def p = chance(d4 > 1); 'x': p", "75.00%"),
        ("let p = chance(d4 > 1); let q = 1 - p; 'x': q", "25.00%"),
        ("def miss(p) = 1 - p; 'x': miss(chance(d4 > 1))", "25.00%"),
        ("'x': { let p = chance(d4 > 1); 1 - (1 - p)^2 }", "93.75%"),
        ("let [p, m] = [chance(d4 > 1), mean(d4)]; 'x': p", "75.00%"),
        ("let [p, m] = [chance(d4 > 1), mean(d4)]; 'x': m", "2.50"),
        ("let r = [p: chance(d4 > 1), m: mean(d4)]; 'x': r.p", "75.00%"),
        ("let p = maximize((d2 reroll any) == 2); 'x': p", "75.00%"),
        ("let p = maximize(d2 reroll any); 'x': p", "1.75"),
        ("def f(n) = if n == 0 then 1 else chance(d2 > 1) * f(n - 1) ; 'x': 8 * f(2)", "2"),
        ("def p(n) = if n > 4 then 0 else chance(d4 >= n); 'x': p(2)", "75.00%"),
        ("def miss(p) = 1 - p; 'x': miss(0.25)", "0.75"),
        ("let one = 1; 'x': one + chance(d4 > 1)", "1.75"),
        ("'x': 100 * chance(d4 > 1)", "75"),
        ("'x': chance(d4 > 1) / chance(d4 > 2)", "1.50"),
    ],
)
def test_a_chance_stays_a_percentage_and_other_numbers_do_not_become_one(source, shown):
    assert lines(source) == [f"x: {shown}"]


@pytest.mark.parametrize(
    "source",
    [
        "'a': 0.65; 'b': chance(d10 > 6); 'c': 0.35; 'd': 10%",
        "table by n; 'a': 0.65 for n in 1..2; 'b': d10 > 6 for n in 1..2",
        "'a': [p: 0.65]; 'b': [p: chance(d10 > 6)]",
    ],
)
def test_no_column_mixes_decimals_with_percentages(source):
    plain, chances = str(oddsmith.run(source)).split("\n\n")
    assert ("0.65" in plain, "%" in plain) == (True, False)
    assert ("40.00%" in chances, "0.65" in chances) == (True, False)


def test_a_line_that_is_only_sometimes_a_chance_shows_plain_numbers():
    assert lines("table by n; 'hits': n of (d2 == 1) for n in 1..2")[-1] == "hits 0.50 1.00"
