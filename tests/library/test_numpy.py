"""The scalars of numpy can stand wherever Python's own can."""

from fractions import Fraction

import pytest

import oddsmith

np = pytest.importorskip("numpy", reason="numpy is no dependency; .ci/run installs it")
pytestmark = pytest.mark.slow
D4 = oddsmith.evaluate("d4")


@pytest.mark.parametrize("one", [np.int64(1), np.uint8(1), np.float64(1), np.float32(1), np.True_])
def test_a_scalar_is_an_operand_on_either_side(one):
    for odds in (one + D4, D4 + one):
        assert dict(odds) == dict.fromkeys([2, 3, 4, 5], Fraction(1, 4))
    assert (one >= D4)[True] == (one == D4)[True] == D4.at_most(one) == Fraction(1, 4)


def test_scalars_are_parameters():
    params = {"n": np.int32(2), "p": np.float32(0.1), "on": np.False_, "f": lambda x: np.square(x)}
    odds = oddsmith.evaluate("[n, p, not on, f(2)]", params)
    assert dict(odds) == {(2, Fraction(1, 10), True, 4): 1}


def test_scalars_are_seeds_trials_and_limits():
    seed, script = np.int64(7), oddsmith.loads("3d20")
    limits = oddsmith.Limits(seconds=np.float32(30), outcomes=np.int64(1_000))
    estimate = oddsmith.simulate("3d20", trials=np.int64(50), seed=seed, limits=limits)
    assert estimate == script.simulate(trials=50, seed=7)
    assert script.run(trials=np.int64(50), seed=seed) == script.run(trials=50, seed=7)
    assert script.roll(seed=seed) == script.roll(seed=7)
    assert script.rolls(times=np.int8(2), seed=seed) == script.rolls(times=2, seed=7)
    assert D4.sample(np.int64(5), seed) == D4.sample(5, 7)
    assert script.simulate(seconds=np.float32(0.01)).trials >= 1
