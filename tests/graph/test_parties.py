"""Generated fights with lists and records in their state, with each pass on and off."""

from collections import Counter
from random import Random

import pytest
from agreement import WITH_THE_NAIVE, WITH_TRIALS, compared, verifying, without_passes
from parties import fight
from programs import Program

import oddsmith
from oddsmith.graph.options import Pass


def check(seed, count, record_property):
    random, ways = Random(seed), Counter()
    for _ in range(count):
        text = fight(random)
        ways[compared(Program(text, text))] += 1
        odds = outcome_of(text)
        for left_out in Pass:
            with without_passes(left_out):
                assert outcome_of(text) == odds, f"{text}\nwithout {left_out}"
    record_property("generated programs", dict(ways))
    assert ways[WITH_THE_NAIVE] + ways[WITH_TRIALS] >= 0.9 * count


@verifying()
def outcome_of(text):
    try:
        return dict(oddsmith.evaluate(text))
    except oddsmith.EvaluationError as error:
        return type(error)


@pytest.mark.slow
def test_a_few_fights(record_property):
    check(0, 8, record_property)


@pytest.mark.longest
@pytest.mark.parametrize("seed", [1, 2])
def test_more_fights(seed, record_property):
    check(seed, 70, record_property)


@pytest.mark.longest
@pytest.mark.parametrize("seed", range(100, 104))
def test_hundreds_of_fights(seed, record_property):
    check(seed, 150, record_property)
