"""Both back ends, with all their fast paths, must agree with going through every roll."""

from random import Random

import pytest
from agreement import WITH_THE_NAIVE, WITH_TRIALS, agree, compared
from hypothesis import assume, given, settings
from programs import Program
from templates import Writer, programs


@pytest.mark.parametrize(
    "count",
    [
        25,
        pytest.param(120, marks=pytest.mark.longest),
        pytest.param(300, marks=pytest.mark.longest),
    ],
)
def test_generated_programs(count):
    @settings(max_examples=count)
    @given(programs())
    def check(source):
        assume(compared(Program(source, source)) in (WITH_THE_NAIVE, WITH_TRIALS))

    check()


@pytest.mark.longest
@pytest.mark.parametrize("seed", range(20))
def test_a_thousand_generated_programs(compare, seed):
    random = Random(seed)
    compare(lambda: Program(*[Writer(random.choice).program()] * 2), 1_000)


@pytest.mark.longest
def test_named_pools_that_have_many_hands():
    """The usual effort stops short of these."""
    random = Random(0)
    assert all(agree(Writer(random.choice).named_and_rolled(1), 10**7) for _ in range(30))


@pytest.mark.parametrize(
    "count",
    [pytest.param(15, marks=pytest.mark.slow), pytest.param(600, marks=pytest.mark.longest)],
)
@pytest.mark.parametrize("form", ["peeling", "cards", "deal"])
def test_forms_that_whole_programs_seldom_reach(form, count):
    random = Random(0)
    sources = [getattr(Writer(random.choice), form)(1) for _ in range(count)]
    assert sum(agree(source, 10**6) for source in sources) > count // 2


@pytest.mark.parametrize(
    ("start", "step"),
    [
        ("3d3", "max(p) - min(p) + 2 * f(p drop lowest reroll 1)"),
        ("3d3", "if sorted(p)[-1] > min(p) then f(p drop lowest reroll 1) else f(p drop middle)"),
        ("3d3", "{ let r = p drop lowest reroll 1; (p keep highest 2) + f(r) }"),
        ("3d2", "sorted(p)[0] + f(p drop lowest reroll 1) - f(p drop highest)"),
    ],
)
def test_recursion_that_drops_and_rerolls(start, step):
    """The generator's pools are too large for this, once none of them counts as small."""
    assert agree(f"def f(p) = if len(p) < 2 then sum(p) else {step}; f({start})", 10**6)


POOLS = [
    "3d4",
    "2d3 + 2d4",
    "3d{1: 2, 2, 5}",
    "2d{-1, 0.5, 1.5} + d3",
    "4d3 keep highest 3",
    "4d3 keep middle 2",
    "2d3 + d4 drop lowest",
    "4d3 drop middle",
    "3d4 keep >=2",
    "3d3 reroll 1",
    "2d3 + d2 reroll lowest",
    "2d3 + d4 reroll highest 2",
    "3d3 reroll <3 limit 2",
    "3d3 reroll while 1",
    "2d3 explode 3 depth 2",
    "2d3 compound >=2 depth 2",
    "unique(4d3)",
    "without(3d3, 2d3)",
    "draw(3, deck{1..3: 2, 4})",
    "2 of (d2 + d2)",
    "(d3)d3",
    "2d3 + pool([1, 4])",
]
QUESTIONS = [
    "r",
    "(r count >=2 as 1, >=3 as 3)",
    "(r keep lowest 2)",
    "max(r + pool([0]))",
    "len(r)",
    "1 in r",
    "matches(r)",
    "mode(r + pool([2]))",
    "sets(r)",
    "straight(r)",
    "beats(r, 2d3)",
    "sorted(r)",
]


@pytest.mark.slow
@pytest.mark.parametrize("pool", POOLS)
def test_each_question_about_each_kind_of_pool(pool):
    for question in QUESTIONS:
        agree(f"{{ def r = {pool}; {question} }}", effort=10**6)


@pytest.mark.slow
@pytest.mark.parametrize("pool", POOLS)
def test_several_questions_about_a_named_pool(pool):
    for first in range(4):
        agree(f"{{ let r = {pool}; [{', '.join(QUESTIONS[first::4])}] }}", effort=10**6)
