"""Means that are found without a distribution, and the statistics of lists."""

import json
from fractions import Fraction
from unittest.mock import patch

import pytest
from agreement import agree

import oddsmith
from oddsmith.exact import measures

TIGHT = oddsmith.Limits(outcomes=500)
"""Too few outcomes for the distribution of any of the large mechanics below."""


@pytest.mark.parametrize(
    ("mechanic", "mean"),
    [
        ("300d100", 15150),
        ("d100 * d100 * d100", Fraction(101, 2) ** 3),
        ("-(99d100) / 9 + d2", -554),
        ("sum(sum(3 of d100) of (d100 + 1))", Fraction(303, 2) * Fraction(103, 2)),
        ("sum([k * d100 for k in 1..20 for j in 1..2 if k > 10])", 310 * Fraction(101, 2)),
        ("if d2 == 1 then 100d100 else 0", 2525),
        ("{ let n = d4; (10 * n)d100 + n }", 1265),
        ("(100 of d6!) + 100d100", 5470),
        ("volley(40) + volley(60)", 5050),
    ],
)
def test_a_mean_needs_no_distribution(mechanic, mean):
    volley = "def volley(n) = n of d100\n"
    assert oddsmith.evaluate(f"{volley}mean({mechanic})", limits=TIGHT) == {mean: 1}
    for items in ("[1]", "[[a: 1]]"):
        report = oddsmith.run(f"{volley}table by i; {mechanic} for i in {items}", limits=TIGHT)
        (row,) = report.tables[0].rows
        assert row.distribution.mean == mean
        assert report.render()
        with pytest.raises(oddsmith.LimitError):
            len(row.distribution)


@pytest.mark.parametrize(
    "mechanic",
    [
        "{ let r = d6; r * (r + d2) }",
        "{ let r = 3d3; (r count 3) * d2 + max(r) d2 }",
        "{ let r = 2d3; r + d4 given r > 4 }",
        "6 / (d2 + d2) + (d2 + d3) ^ 2",
        "(d2 - 1) of (1 / (d2 - 1))",
        "0 of (1 / (d1 - 1))",
        "(d3 - 2) of d6",
        "0d(0) + d6",
        "d{-1, 1} + d{[a: 1]} - d{[a: 1]}",
        "2 of (d4 > 1) + (d2 == 1)",
        "sum([d2, 'a'])",
        "sum(d2 + 1)",
        "{ let [a, b, rest] = deal(1..4, 1, 1); a * b + draw(1, rest) }",
    ],
)
def test_dependent_parts_and_errors_are_as_in_the_distribution(mechanic):
    agree(f"mean({mechanic})", 10**5)
    agree(mechanic, 10**5)


def test_a_roll_without_an_end_keeps_its_dependence():
    # For r = d6!, E[r] = 21/5 and Var[r] = 266/25.
    mechanic = "{ let r = d6!; r + d2 * 2 + r }"
    assert oddsmith.evaluate(f"mean({mechanic})") == {Fraction(57, 5): 1}
    (row,) = (
        oddsmith.run("let r = d6!; table by n; (r + d1) * (r + d1) for n in [1]").tables[0].rows
    )
    assert row.distribution.mean == pytest.approx(266 / 25 + (26 / 5) ** 2)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("mean([1, 2, 9])", 4),
        ("mean([1, 1, 0.5, true])", Fraction(7, 8)),
        ("median([9, 1, 2, 5])", 2),
        ("median([3, 3, 3, 1, 9])", 3),
        ("quantile(1..10, 90%)", 9),
        ("variance([1, 3])", 1),
        ("variance([3])", 0),
        ("mean([mean(d(n)) for n in [4, 8]])", Fraction(7, 2)),
    ],
)
def test_the_statistics_of_a_list_are_those_of_a_die_with_those_faces(source, value):
    assert oddsmith.evaluate(source) == {value: 1}
    assert oddsmith.roll(source).value == value


def test_a_list_can_come_from_an_earlier_roll():
    assert oddsmith.evaluate("let r = 2d2; mean(sorted(r))") == oddsmith.evaluate("2d2 / 2")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("mean([])", "this list is empty"),
        ("median(['a'])", "needs a number"),
        ("mean([d6, d6])", "rolls nothing"),
        ("quantile([[1], [2]], 0.5)", "needs a number"),
        ("chance([true])", "must be true or false"),
    ],
)
def test_other_lists_are_refused(source, message):
    with pytest.raises(oddsmith.EvaluationError, match=message):
        oddsmith.evaluate(source)


@pytest.mark.parametrize(
    ("source", "means", "times"),
    [
        ("let m = median([u for u in 1..3]); u + m for u in 1..3", [3, 4, 5], 1),
        ("let xs = [[def a: d6]]; let m = median(xs[0].a); m + n for n in 1..2; m", [4, 5, 3], 1),
        ("let n = 1; let m = median(d(n)); m for n in [3, 5] for k in 1..2; m", [2, 2, 3, 3, 1], 3),
        ("def f = d(n); let m = median(f); m for n in [3, 5]", [2, 3], 2),
        ("let m = median(w); m for n in [3, 5] for def w in [d(n)]", [2, 3], 2),
        (
            "let u = [def a: d1]; let m = median(u.a); m for u in [[def a: d3], [def a: d5]]",
            [2, 3],
            2,
        ),
    ],
)
def test_a_constant_is_computed_once_for_each_value_of_what_it_reads(source, means, times):
    calls, median = [], measures.MEASURES["median"]
    with patch.dict(measures.MEASURES, median=lambda *given: calls.append(1) or median(*given)):
        rows = oddsmith.run(source).tables[0].rows
    assert ([row.distribution.mean for row in rows], len(calls)) == (means, times)


def test_an_estimated_mean_has_a_margin_that_covers_the_true_one():
    estimates = [oddsmith.simulate("d20", trials=20, seed=seed) for seed in range(200)]
    covered = sum(abs(odds.mean - 10.5) <= odds.mean_margin for odds in estimates)
    assert 180 <= covered <= 198
    # The deviation of a d20 is 5.77, so 400 trials have a margin near 1.97 * 5.77 / 20.
    odds = oddsmith.simulate("d20", trials=400, seed=1)
    assert odds.mean_margin == pytest.approx(0.567, abs=0.03)
    for format in ("text", "markdown", "html", "tsv"):
        assert "±0.5" in odds.render(format)
    assert "estimate: 95% margin of the mean,,0.5" in odds.render("csv")
    assert json.loads(odds.render("json"))["tables"][0]["rows"][0]["estimate"]["mean_margin"]
    assert oddsmith.evaluate("d20").mean_margin is (odds + odds).mean_margin is None
