"""Two puzzles whose states differ only in their order, with the rewordings that the hint gives."""

from fractions import Fraction

import pytest
from known import cases_in

import oddsmith

PUZZLES = {case["name"]: case for case in cases_in("symmetric")}
REWORDED = {
    "orchard": PUZZLES["orchard"]["source"].replace(
        "put(trees, i, max(trees[i] - 1, 0))", "sorted(put(trees, i, max(trees[i] - 1, 0)))"
    ),
    # `same` cards have the rank that was drawn last, and `others` counts each other rank.
    "no-equal-neighbours": """def apart(others, same) =
      if len(others) == 0 then same == 0 else {
        let card = d(sum(others) + same)
        if card > sum(others) then false else {
          let i = [k for k in 0..len(others) - 1 if sum(others[0..k]) >= card][0]
          apart(sorted([n for n in put(others, i, same) if n > 0]), others[i] - 1) } }
      apart([4 for rank in 1..13], 0)""",
}


@pytest.mark.parametrize("name", PUZZLES)
def test_the_hint_suggests_sorting(name):
    with pytest.raises(oddsmith.LimitError) as refusal:
        oddsmith.evaluate(PUZZLES[name]["source"], limits=oddsmith.Limits(seconds=0.7, states=99))
    assert refusal.value.hint.count("keep the list `sorted`") == 1


def test_a_loop_without_lists_gets_no_such_hint():
    with pytest.raises(oddsmith.LimitError) as refusal:
        oddsmith.evaluate("repeat x = 0 limit 99 do x + d6", limits=oddsmith.Limits(states=9))
    assert "sorted" not in refusal.value.hint


@pytest.mark.slow
@pytest.mark.parametrize("name", PUZZLES)
def test_the_rewording_gives_the_known_answer(name):
    assert oddsmith.evaluate(REWORDED[name]).mean == Fraction(PUZZLES[name]["mean"])
