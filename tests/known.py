"""Known answers. Each case names its origin: a game, a public question or the language's rules."""

import json
import runpy
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import pytest

import oddsmith

TOO_SLOW = (
    "donjon-5d10-by-without",
    "casinos-won",
    "poker-seven-cards",
    "armada-reroll-any",
    "cribbage-hand",
    "incan-gold",
    "limited-mana-curve",
    "sushi-go-maki",
)
"""Known gaps. Each is given a few seconds, and is expected to run out of them."""
SLOWEST = ("axis-allies-40v40", "bearing-off", "bridge-game-values", "twilight-imperium-fleets")
SLOWEST += ("arkham-chaos-bag", "backgammon-bear-off", "quacks-potion")
SLOWEST += ("knock-out-twelve", "long-countdown", "year-of-trading")
"""Each of these takes ten seconds or more, counting any script that it is compared with."""


def slow_case(case, name):
    gap = pytest.mark.xfail(name in TOO_SLOW, reason="too slow", raises=oddsmith.LimitError)
    speed = pytest.mark.longest if name in SLOWEST else pytest.mark.slow
    return pytest.param(case, id=name, marks=[speed, gap])


def limits_for(name):
    return oddsmith.Limits(seconds=5 if name in TOO_SLOW else 300)


def cases_in(*files):
    folder = Path(__file__).with_name("cases")
    return [
        case for name in files for case in json.loads((folder / f"{name}.json").read_text("utf-8"))
    ]


def decoded(value):
    if isinstance(value, list):
        return tuple(map(decoded, value))
    return Fraction(value["n"]) if isinstance(value, dict) else value


class Model(NamedTuple):
    name: str
    source: str
    file: Path

    @property
    def script(self):
        return runpy.run_path(str(self.file.with_suffix(".py")))[self.name.replace("-", "_")]


def models():
    files = sorted(Path(__file__).with_name("models").glob("*.json"))
    return [
        Model(model["name"], model["source"], file)
        for file in files
        for model in json.loads(file.read_text("utf-8"))
    ]
