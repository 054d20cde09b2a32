"""The ends, the median and the moments of an open-ended result are right, or said to be unknown."""

import csv
import io
import json
import re
from fractions import Fraction as F
from functools import cache

import pytest

import oddsmith

COUNT = "repeat n = 0 until d2 == 1 do n + 1 yield "
"""n is k with the probability 1/2^(k + 1), so the mean of x^n is 1/(2 - x) if |x| < 2."""
WILD = "def f = { let r = d6; if r == 6 then 6 + f else r }; "
evaluate = cache(oddsmith.evaluate)


@pytest.mark.parametrize(
    ("source", "low", "high", "shown"),
    [
        ("repeat hp = 10 until d6 == 6 do hp - 1", None, 10, "10 and down"),
        ("repeat x = 0 until d6 == 6 do x + d{-1, 1}", None, None, "open"),
        ("repeat x = 1 until x == 0 do x + d{-1: 9, 1} yield steps", 1, None, "1 and up"),
        ("repeat [a, b] = [0, 0] until b == 1 do [a - d4, d3] yield a", None, -1, "-1 and down"),
        ("d6! - d6!", None, None, "open"),
        ("d6! * d{-1, 1}", None, None, "open"),
        ("abs(d6! - d6!)", 0, None, "0 and up"),
        ("5d10 explode 10 keep highest 3", 3, 30, "3 to 30"),
        ("matches(3d6!)", 1, None, "1 and up"),
        (WILD + "f", 1, None, "1 and up"),
        (WILD + "1 - f", None, 0, "0 and down"),
        ("def f = if d2 == 1 then 0 else 1 - 2 * f; f", None, None, "open"),
    ],
)
def test_no_outcome_passes_an_end(source, low, high, shown):
    odds = evaluate(source)
    assert (odds.minimum, odds.maximum) == (low, high)
    assert f"range {shown}\n" in odds.render(width=200)
    (row,) = json.loads(odds.render("json"))["tables"][0]["rows"]
    assert (row["minimum"], row["maximum"]) == (low, high)
    measures = summary(odds)
    assert ("minimum" in measures, "maximum" in measures) == (low is not None, high is not None)


def summary(odds):
    lines = csv.DictReader(io.StringIO(odds.render("csv", view="summary")))
    return {line["measure"]: line["value"] for line in lines}


def test_a_function_of_an_open_ended_result_has_no_known_end():
    assert evaluate("d6!").map(lambda x: -x).minimum is None


def test_a_median_does_not_depend_on_a_guess_about_what_is_unresolved():
    # Exactly half of the probability is at 9 or below, but only with the unresolved part.
    assert evaluate("repeat hp = 10 until d2 == 1 do hp - 1").median in (9, None)
    assert evaluate("repeat hp = 10 until d6 == 6 do hp - 1").median == 7


@pytest.mark.parametrize(
    ("source", "mean"),
    [
        pytest.param(COUNT + "(19/10)^n", 10, marks=pytest.mark.slow),
        ("def n = if d2 == 1 then 0 else 1 + n; (19/10)^n", 10),
        ("def n = if d2 == 1 then 0 else 1 + n; (-3/2)^n", F(2, 7)),
        ("d6! * d6!", F(21, 5) ** 2),
        ("d6! * d6! * 10^15", F(21, 5) ** 2 * 10**15),
        ("d6! % 3", F(6, 5)),
    ],
)
def test_an_approximate_mean_is_right_to_the_digits_shown(source, mean):
    odds = evaluate(source)
    assert odds.mean == pytest.approx(mean, rel=1e-5)
    (row,) = json.loads(odds.render("json"))["tables"][0]["rows"]
    texts = [re.search(r"mean ≈(\S+),", odds.render(digits=d))[1] for d in (0, 2, 9, 30)]
    for text in [*texts, row["mean"]["approximately"], summary(odds)["mean"]]:
        digits, _, exponent = text.partition("e")
        unit = F(10) ** (int(exponent or 0) - len(digits.partition(".")[2]))
        assert abs(F(text) - mean) <= unit / 2


@pytest.mark.parametrize("payout", ["2^n", "(-2)^n", "2^n / (n + 1)", "3^n / 1000"])
def test_a_mean_that_does_not_settle_is_unknown(payout):
    odds = evaluate(f"def roll = if d2 == 1 then 0 else 1 + roll; let n = roll; {payout}")
    assert "mean unknown, deviation unknown" in str(odds)
    assert {"mean unknown", "variance unknown"} <= summary(odds).keys()
    (row,) = json.loads(odds.render("json"))["tables"][0]["rows"]
    assert (row["mean"], row["unknown"]) == (None, ["mean", "variance"])
    assert "\t\t" in odds.render("tsv", view="summary")
    for figure in ("mean", "variance", "stdev"):
        with pytest.raises(oddsmith.EvaluationError, match="unknown"):
            getattr(odds, figure)


def test_the_mean_of_the_doubling_loop_is_unknown():
    assert "mean unknown" in str(evaluate(COUNT + "2^n"))


def test_a_variance_can_be_unknown_beside_a_known_mean():
    assert "mean ≈2.00, deviation unknown" in str(evaluate(COUNT + "(3/2)^n"))


def test_odds_that_python_has_composed_are_judged_too():
    with pytest.raises(oddsmith.EvaluationError, match="unknown"):
        _ = (2 ** evaluate("d6!")).mean
