"""Programs from the grammar, in every way of working and with the verifier on."""

import re
from collections import Counter
from contextlib import suppress
from itertools import cycle
from random import Random

import pytest
from agreement import WITH_THE_NAIVE, WITH_TRIALS, agree, compared
from card_games import card_game
from nestings import CONSTRUCTS, PAIRS, NestingWriter, pairs_in
from parties import fight
from programs import Writer
from rare_shapes import ENDLESS_SHAPES, SHAPES

import oddsmith
from oddsmith.rewrites import rules


def from_the_grammar(seed, *, open_ended=False):
    random = Random(seed)
    return lambda: Writer(random, open_ended).program()


def nested(seed, depth):
    """Goes through every pair of constructs in turn, with others inside them at random."""
    random, pairs = Random(seed), cycle(PAIRS)
    return lambda: NestingWriter(random).nested(
        [*next(pairs), *random.choices(CONSTRUCTS, k=depth - 2)]
    )


@pytest.mark.parametrize(
    "seed", [0, *[pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2)]]
)
def test_a_few_programs(compare, seed):
    compare(from_the_grammar(seed), 60)


@pytest.mark.slow
def test_a_few_open_ended_programs(compare):
    compare(from_the_grammar(0, open_ended=True), 20, open_ended=True)


@pytest.mark.slow
def test_each_pair_of_constructs(compare):
    compare(nested(0, 2), len(PAIRS))


def test_every_pair_is_generated_with_the_inner_one_reading_the_outer():
    write = nested(0, 2)
    found = set().union(*[pairs_in(write().text) for _ in range(2 * len(PAIRS))])
    assert found == set(PAIRS)


@pytest.mark.longest
@pytest.mark.parametrize("seed", [10, 11])
def test_more_programs(compare, seed):
    compare(from_the_grammar(seed), 400)
    compare(from_the_grammar(seed, open_ended=True), 40, open_ended=True)
    compare(nested(seed, 2), 200)
    compare(nested(seed, 3), 50)


@pytest.mark.longest
@pytest.mark.parametrize("shapes", [SHAPES, ENDLESS_SHAPES], ids=["closed", "open-ended"])
def test_each_rare_shape(shapes):
    writer, ways = Writer(Random(0)), Counter()
    for shape in shapes:
        for program in sorted({writer.shaped(shape) for _ in range(4)}):
            ways[compared(program, open_ended=shapes is ENDLESS_SHAPES)] += 1
    assert ways[WITH_THE_NAIVE] + ways[WITH_TRIALS] > 0.7 * ways.total()


@pytest.mark.longest
@pytest.mark.parametrize("seed", range(100, 140))
def test_twenty_thousand_programs(compare, seed):
    compare(from_the_grammar(seed), 500)
    compare(from_the_grammar(seed, open_ended=True), 25, open_ended=True)
    compare(nested(seed, 2), 100)
    compare(nested(seed, 3), 25)


@pytest.mark.longest
def test_the_programs_reach_every_rewrite_and_every_instruction(monkeypatch):
    reached, verified = set(), rules.verified

    def noting_rules(node, by, before, **options):
        reached.add(by if node is not before else None)
        return verified(node, by, before, **options)

    monkeypatch.setattr(rules, "verified", noting_rules)
    wanted = {"let", "unpack", "roll", "choose", "reward", "step", "branch", "jump", "call"}
    wanted |= {"return", "end", "lump_faces", "peel_pools"}
    wanted |= {rule.__name__ for listed in rules.RULES.values() for rule in listed}
    random, brief = Random(0), oddsmith.Limits(seconds=1)
    for _ in range(5_000):
        for text in (Writer(random).program().text, fight(random), card_game(random)):
            with suppress(oddsmith.OddsmithError):
                report = oddsmith.loads(text).run(limits=brief, explain=True)
                reached.update(re.findall(r"^    (\w+) ", report.explanation(blocks=True), re.M))
        if wanted <= reached:
            break
    assert wanted - reached == set()


@pytest.mark.parametrize(
    "source",
    [
        "best(opponent({ let x = 2d2; (if x > 3 then d2 else 4d3) given x > 2 })"
        " count ==(choose([1, 2])))",
        'best({ let p = (2d2 reroll any limit 1) + (2d{"a", 2} reroll any); choose([1, 2]) })',
        "sorted(unique(4d{[a: 0], 0, 1, 2}))",
        "{ let m = 4d{[a: 0], 0, 1}; [matches(m), sorted(m drop ==1), sorted(without(m, [1]))] }",
        "sorted(unique(draw(3, deck{[a: 0]: 2, 0: 2, 1})))",
        "def up(n) = n + choose([1, 2]) * d2; best(up(up(up(0))))",
        "def f(a, b) = a * b - choose([a, b]); best(f(d2, f(d3, choose([0, 2]))))",
    ],
)
def test_programs_that_once_failed(source):
    assert agree(source, 10**5)


def test_code_too_deep_for_one_function_pauses():
    """No generated program is long enough for that."""
    tests = "".join(f"if x == {n} then x + d2 else " for n in range(60))
    assert agree(f"repeat x = 55 until x >= 62 do {tests}x + d3", 10**5)
    assert agree(f"best({{ let x = choose([3, 59, 70]); {tests}choose([1, 2]) }})", 10**5)
