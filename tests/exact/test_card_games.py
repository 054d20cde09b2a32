"""Generated card games, against the naive evaluator."""

from random import Random

import pytest
from card_games import card_game
from programs import Program


def games(seed):
    random = Random(seed)
    return lambda: Program(text := card_game(random), text)


@pytest.mark.slow
def test_a_few_card_games(compare):
    compare(games(0), 25)


@pytest.mark.longest
def test_more_card_games(compare):
    compare(games(1), 120)


@pytest.mark.longest
@pytest.mark.parametrize("seed", range(100, 106))
def test_thousands_of_card_games(compare, seed):
    compare(games(seed), 400)
