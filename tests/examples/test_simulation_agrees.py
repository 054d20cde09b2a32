"""Rolling and solving share the rules and little else, so each checks the other."""

from math import log, sqrt
from pathlib import Path

import pytest
from hypothesis import given, reject, settings
from templates import programs

import oddsmith

FILES = sorted((Path(__file__).parents[2] / "examples").rglob("*.dice"))
FALSE_ALARM = 1e-6


def assert_close(estimate, exact):
    """By the Dvoretzky-Kiefer-Wolfowitz inequality, a true row fails once in a million seeds."""
    bound, gap = sqrt(log(2 / FALSE_ALARM) / (2 * estimate.trials)), 0
    assert exact.unresolved or all(map(exact.probability, estimate))
    for outcome, chance in exact.items():
        gap += estimate.probability(outcome) - chance
        assert abs(gap) <= bound + exact.unresolved


def example(path):
    is_longest = path.stem in ("finding_dice", "bestiary", "skirmish")
    return pytest.param(
        path, id=path.stem, marks=pytest.mark.longest if is_longest else pytest.mark.slow
    )


@pytest.mark.parametrize("path", list(map(example, FILES)))
def test_every_row_of_every_example(path):
    script = oddsmith.load(path)
    trials = 120 if path.stem == "left_center_right" else 1500
    estimates = script.run(trials=trials, seed=1, limits=oddsmith.Limits(seconds=600))
    for table, solved in zip(estimates.tables, script.run().tables, strict=True):
        for row, exact in zip(table.rows, solved.rows, strict=True):
            assert_close(row.distribution, exact.distribution)


@settings(max_examples=80)
@given(programs())
def test_generated_programs(source):
    try:
        exact = oddsmith.evaluate(source, limits=oddsmith.Limits(outcomes=3_000, seconds=0.3))
    except oddsmith.OddsmithError:
        reject()
    assert_close(oddsmith.simulate(source, trials=300, seed=1), exact)
    assert exact.probability(oddsmith.roll(source, seed=1).value) > 0
