"""A range is an interval where a value is tested against it, and a list everywhere else."""

from fractions import Fraction as F

import pytest

import oddsmith


@pytest.mark.parametrize(
    ("source", "holds"),
    [
        ("mean(d6) in 3..4", True),
        ("4.5 in 3..4", False),
        ("3.5 in 4..3", False),
        ("0.7 in 0.6..0.7", True),
        ("1 in 0.5..1.5", True),
        ("2.5 in [1..3, 9]", True),
        ("2.5 in [1..2, 3..4]", False),
        ("0.65 in [0.6..0.7, 9]", True),
        ("3.5 in [3, 4]", False),
        ('"a" in [1..3, "a"]', True),
        ("[1, 2] in [1..3, 9]", False),
        ("let r = 3..4; 3.5 in r", True),
        ("let r = 3..4; let s = (r); 3.5 in s", True),
        ("let r = 3..4; def f(x) = x in r; f(3.5)", True),
        ("let r = [1..2, 3..4]; 1.5 in r and not 2.5 in r", True),
        ("{ let r = [d2..3, 9]; 2.5 in r and (1.5 in r) == (r[0] == 1) }", True),
        ("let r = 3..4; let r = [3, 4]; 3.5 in r", False),
        ("let r = 3..4; def f(r) = 3.5 in r; f([3, 4])", False),
        ("let r = [1..3, 9]; r == [1, 2, 3, 9]", True),
        ("3.5 in pool(3..4)", False),
    ],
)
def test_in(source, holds):
    assert oddsmith.evaluate(source) == {holds: 1}


@pytest.mark.parametrize("test", ["1..2", "[1..2, 9]", "r", "0.9..2.1"])
@pytest.mark.parametrize(
    ("clause", "mean"),
    [
        ("count {}", F(3, 5)),
        ("keep {}", F(9, 10)),
        ("drop {}", F(3, 5)),
        ("reroll while {}", F(3, 2)),
        ("explode {} depth 1 count >0", F(8, 5)),
        ("match {} as 1, other as 0", F(3, 5)),
    ],
)
def test_each_clause(test, clause, mean):
    source = "let r = 1..2; d{0.5, 1, 1.5, 2, 2.5} " + clause.format(test)
    assert oddsmith.evaluate(source).mean == mean


@pytest.mark.parametrize(
    ("value", "narrow", "wide"),
    [
        (1, "1..2", "[1, 2, 3]"),
        (1, "1..2", "!=1.5"),
        (1.5, "1..2", "1..3"),
        (1.5, "1..2", ">=1"),
        (1.5, "[1.5, 2]", "1..2"),
        (1.5, "1..3", "[1..2, 2..4]"),
        (1, "0.5..1.5", "0..2"),
        (1, "1..2", "0.5..2.5"),
        (0.65, "0.6..0.7", "0.5..0.8"),
    ],
)
def test_the_narrowest_rule_wins(value, narrow, wide):
    for rules in (f"{narrow} as 1, {wide} as 0", f"{wide} as 0, {narrow} as 1"):
        assert oddsmith.evaluate(f"d{{{value}}} match {rules}") == {1: 1}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("d{1.5} match 1..3 as 1, [1..2, 3..4] as 0", "neither is narrower"),
        ("d1 match 1..2 as 1, [1, 2] as 0", "neither is narrower"),
        ("let r = 0.6..0.7; 0.65 in r", "must be a whole number"),
        ('1 in "a".."b"', "needs a number"),
    ],
)
def test_refusals(source, cause):
    with pytest.raises(oddsmith.EvaluationError, match=cause):
        oddsmith.evaluate(source)
