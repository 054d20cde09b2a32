"""Whole fights and games, each against a plain script."""

import pytest
from known import limits_for, models, slow_case

import oddsmith


@pytest.mark.parametrize("model", [slow_case(model, model.name) for model in models()])
def test_a_model_gives_the_fractions_of_its_script(model):
    limits = limits_for(model.name)
    assert oddsmith.evaluate(model.source, limits=limits) == model.script()
