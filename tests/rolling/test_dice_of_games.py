"""`Roll.dice` has the dice that are rolled within `best`."""

import pickle
import re
from collections import Counter

import pytest

import oddsmith

TRIES = "def tries(n) = { let r = d6; if n == 1 or choose([0, 1]) == 0 then r else tries(n - 1) }\n"


def kept(roll):
    return [die.face for die in roll.dice if die.kept]


def rolls(source, times=40):
    script = oddsmith.loads(source)
    return [script.roll(seed=seed) for seed in range(times)]


@pytest.mark.parametrize(
    ("source", "sides"),
    [
        ("best(2d6 reroll any)", [6, 6]),
        ("best(d4 + d8 reroll any)", [4, 8]),
        ("best(3d6 reroll any limit 1 reroll any)", [6, 6, 6]),
        ("best(4d4 reroll any keep highest 3)", [4, 4, 4, 4]),
        ("let p = 3d6; best(p reroll any)", [6, 6, 6]),
        (
            "best({ let a = 2d2; let b = 2d2; choose([0]) + (a keep highest) + (b keep highest) })",
            [2, 2, 2, 2],
        ),
        ("best(3d6 keep highest (choose([1, 2])))", [6, 6, 6]),
        ("best(3d6 keep >=(choose([3, 4])))", [6, 6, 6]),
        ("best(choose([1, 3]) d6)", [6, 6, 6]),
        ("best((if choose([0, 1]) == 1 then 3d8 else 2d4) keep highest 1)", [8, 8, 8]),
        ("best((2 of 2d3) reroll any)", None),
        ("best(2 of (d6 reroll any))", [6, 6]),
        ("3 of best(d6 reroll any) keep highest 2", [6, 6, 6]),
        ("best(best(d4 reroll any) + (d6 reroll any))", [4, 6]),
        ("best(sum([(d(s) reroll any) for s in [4, 6]]))", [4, 6]),
        (
            "def f(n) = if n == 0 then 0 else max(0, (d4 reroll any) + f(n - 1))\nbest(f(3))",
            [4] * 3,
        ),
        ("best(repeat t = 0 until false limit 2 do t + choose([1, 2]) d3)", [3] * 4),
    ],
)
def test_the_kept_dice_make_the_result(source, sides):
    for roll in rolls(source):
        assert not sides or sorted(die.sides for die in roll.dice) == sides
        assert sum(kept(roll)) == roll.value


def test_the_dice_that_were_rolled_again_are_marked():
    for roll in rolls("best(2d6 reroll any)"):
        first = sorted(map(int, re.findall(r"\d", roll.story[0].split(":")[1])))
        assert sorted(d.face for d in roll.dice if not d.rerolled) == [f for f in first if f > 3]


def test_the_dice_are_those_of_the_story():
    for roll in rolls(TRIES + "best(tries(3))"):
        told = [int(line[-1]) for line in roll.story if line.startswith("d6:")]
        assert [die.face for die in roll.dice] == told


def test_the_dice_behind_a_total_are_fair_and_a_seed_repeats_them():
    source = "best(2d3 + choose([0, 1]))"
    hands = Counter(tuple(sorted(kept(roll))) for roll in rolls(source, 900))
    assert 150 < hands[1, 3] < 250
    assert 60 < hands[2, 2] < 140
    assert [r.dice for r in rolls(source)] == [r.dice for r in rolls(source)]
    assert len(pickle.loads(pickle.dumps(oddsmith.roll(source))).dice) == 2


@pytest.mark.parametrize("result", ["p count >= 5", "max(p)"])
def test_a_story_has_true_faces_where_the_odds_need_only_some(result):
    source = f"best(repeat p = 4d6 until choose([true]) limit 1 do 4d6 yield {result})"
    faces = Counter(die.face for roll in rolls(source, 150) for die in roll.dice)
    assert all(65 < faces[face] < 135 for face in range(1, 7))


def test_dice_are_found_where_only_one_back_end_adds_them_up_early():
    for roll in rolls("best({ let q = 2d{[0, 1], [[a: 0], 2], [1, 2]}; choose([0, 1]) })"):
        assert [die.sides for die in roll.dice] == [3, 3]
