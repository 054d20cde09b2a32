import copy
import multiprocessing
import pickle
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import oddsmith
from oddsmith import EvaluationError, LimitError, Limits, loads
from oddsmith.runner import backends

FORMULAS = [
    "1d20+5",
    "4d6kh3",
    "2d20kl1+d4-1",
    "3d6! reroll 1",
    "def f(n) = if n == 0 then 0 else d6 + f(n - 1); f(d4)",
    "best(3d6 reroll any)",
    "let r = 2d6; r given r > 7",
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_script_that_has_rolled_before_rolls_as_a_new_one_does(formula):
    script = loads(formula)
    for seed in [1, 2, None, 1, "text"]:
        rolled = script.roll(seed=seed)
        assert seed is None or rolled == script.rolls(seed=seed)[0]


def test_a_script_is_compiled_once_for_each_set_of_parameters(monkeypatch):
    plans, plan = [], backends.Plan
    monkeypatch.setattr(backends, "Plan", lambda *given: plans.append(1) or plan(*given))
    script = loads("[d1 + 1, b]")
    values = [script.roll(params={"b": b}).value for b in [1, True, 2, 1, True, 2]]
    assert repr(values) == repr([(2, 1), (2, True), (2, 2)] * 2)
    assert len(plans) == 3


def test_each_roll_has_its_own_limits_and_an_error_leaves_no_trace():
    script = loads("50d6; 6 // (d2 - 1)")
    assert 50 <= script.roll("50d6").value <= 300
    with pytest.raises(LimitError):
        script.roll("50d6", limits=Limits(outcomes=10))
    stories = set()
    for _ in range(60):
        try:
            stories.add(script.roll().story)
        except EvaluationError:
            stories.add("error")
    assert stories == {"error", ("d2: [2] = 2", "6 // (d2 - 1) = 6")}


@pytest.mark.parametrize("sides", [6, 300])
def test_rolls_without_a_seed_are_fair(sides):
    script = loads(f"100d{sides}")
    counts = Counter(die.face * 6 // (sides + 1) for _ in range(120) for die in script.roll().dice)
    share = Counter(face * 6 // (sides + 1) for face in range(1, sides + 1))
    expected = {part: 12_000 * share[part] / sides for part in share}
    chi_squared = sum((counts[part] - mean) ** 2 / mean for part, mean in expected.items())
    assert chi_squared < 55  # passed by chance once in 10^10


SHARED = loads("20d1000")


def story_of_shared():
    return SHARED.roll().story


def test_threads_and_forks_do_not_share_their_dice():
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda seed: SHARED.roll(seed=seed), range(200)))
    assert found == [oddsmith.roll("20d1000", seed=seed) for seed in range(200)]
    SHARED.roll()
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        assert child.submit(story_of_shared).result() != story_of_shared()


def test_a_script_and_its_roll_can_be_pickled_after_rolling():
    script = loads("4d6kh3")
    rolled = script.roll(seed=1)
    assert pickle.loads(pickle.dumps(script)) == script == copy.deepcopy(script)
    assert pickle.loads(pickle.dumps(rolled)).dice == rolled.dice


@pytest.mark.parametrize(
    "formula",
    [
        "4d6kh3",
        "(2d6 + 2d8) keep lowest 2",
        "3d4 explode 4 drop lowest",
        "3d4!! reroll <3",
        "let r = 4d6; r kh3",
        "let r = 2d6 + d8; let s = r kh2; s kl1",
        "let r = 3d1000; (r kh1) + (r kl1)",
        "(3 of 2d6) kh1",
        "let r = 3 of 2d1000; (r kh1) + (r kl1)",
        "(2 of ((2 of 2d4) kh1)) reroll <6 keep lowest",
        "def f(n) = if n == 0 then 0 else 2d6kh1 + f(n - 1); f(3)",
        "let r = 2d6; r given r > 9",
        "draw(3, 1..9) kh2",
    ],
)
def test_the_kept_dice_add_up_to_the_roll(formula):
    script = loads(formula)
    for seed in range(40):
        rolled = script.roll(seed=seed)
        assert sum(die.face for die in rolled.dice if die.kept) == rolled.value, rolled


def test_each_die_says_what_happened_to_it():
    assert oddsmith.roll("(d{1} + d{2, 2} + d{3: 1, 4: 0}) drop lowest").dice == (
        (1, 3, True, False, False),
        (1, 2, True, False, False),
        (1, 1, False, False, False),
    )
    for seed in range(40):
        rolled = oddsmith.roll("5d4 reroll 1 explode 4 keep highest 3", seed=seed)
        tales = rolled.story[0].partition("[")[2].partition("]")[0].split(", ")
        assert [(die.sides, die.kept, die.rerolled, die.exploded) for die in rolled.dice] == [
            (4, "(" not in tale, "->" in tale, "!" in tale) for tale in tales
        ]
    assert [die.sides for die in oddsmith.roll("draw(1, 1..5) + d20 + dF").dice] == [None, 20, 3]
    assert oddsmith.roll("d{true}").dice[0].face is True
