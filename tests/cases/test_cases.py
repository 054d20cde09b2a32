"""The known answers under cases/."""

from decimal import Decimal
from fractions import Fraction

import pytest
from known import cases_in, decoded, limits_for, slow_case

import oddsmith

QUICK = cases_in("language", "faults", "additions", "rollers", "formulas", "wrong", "designer")
QUICK += cases_in("right-answers", "cards", "macros")
SLOW = cases_in("natural", "play", "choices", "slow", "card-speed")


def having(key):
    cases = [pytest.param(case, id=case["name"]) for case in QUICK if key in case]
    cases += [slow_case(c, c["name"]) for c in SLOW if key in c]
    return pytest.mark.parametrize("case", cases)


def fraction(text):
    """`int` refuses very long text."""
    return Fraction(*[int(Decimal(part)) for part in text.split("/")])


def answer(case):
    limits = limits_for(case["name"])
    return oddsmith.evaluate(case["source"], limits=limits, dialect=case.get("dialect"))


@having("expect")
def test_distribution(case):
    odds = answer(case)
    expected = {decoded(outcome): fraction(chance) for outcome, chance in case["expect"]}
    assert sum(odds.values()) + odds.unresolved == 1
    assert odds.unresolved <= (0 if case.get("exact", True) else Fraction(1, 10**12))
    for outcome in {*expected, *odds}:
        assert 0 <= expected.get(outcome, 0) - odds.probability(outcome) <= odds.unresolved


@having("mean")
def test_mean(case):
    mean = answer(case).mean
    assert type(mean) is Fraction
    assert mean == fraction(case["mean"])


@having("error")
def test_refusal(case):
    with pytest.raises(oddsmith.OddsmithError) as refusal:
        answer(case)
    assert case["cause"] in refusal.value.message
