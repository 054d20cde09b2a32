"""What each pass does to the printed blocks. The generated programs check that it is sound."""

import re
from fractions import Fraction
from pathlib import Path
from textwrap import dedent

import pytest
from agreement import agree, without_passes

import oddsmith
from oddsmith.cli.command import main
from oddsmith.core.verifier import BrokenInvariant
from oddsmith.graph.blocks import (
    BasicBlock,
    End,
    Expression,
    Function,
    Jump,
    Known,
    Let,
    Register,
    Step,
    nothing,
)
from oddsmith.graph.options import Pass
from oddsmith.graph.verifier import verify
from oddsmith.source import NOWHERE

ALL = ~Pass(0)
SPLITTING = Pass.INLINING | Pass.PROPAGATION | Pass.SPLITTING | Pass.CLEANUP
DUEL = "repeat [a, b] = [9, 9] until a <= 0 or b <= 0 do [a - d6, b - d8] yield a > 0"
PARTY = """repeat hp = [3, 3] until max(hp) <= 0
    do { let i = d2 - 1; if hp[i] > 0 then put(hp, i, hp[i] - d20) else hp } yield hp count >0"""


def blocks(source, passes, **options):
    """The printed lines, with every register's number left out."""
    with without_passes(~passes):
        text = oddsmith.loads(source).run(explain=True, **options).explanation(blocks=True)
    lines = text.split("The basic blocks of ")[1].splitlines()[1:]
    return [re.sub(r"\.\d+|(?<=%)\d+", "", line.strip()) for line in lines]


def starting(word, lines):
    return [line.split("  #")[0] for line in lines if line.startswith(word)]


def within(states, source):
    return oddsmith.evaluate(source, limits=oddsmith.Limits(states=states))


def test_lowering_opens_only_the_loop():
    assert blocks("repeat x = 0 until x >= 10 do x + d6", Pass(0)) == [
        "function(x):",
        "jump L1(x)",
        "L1(x):",
        "step L2",
        "L2:",
        "let % = x >= 10",
        "branch %: L4, L3",
        "L3:",
        "end x",
        "L4:",
        "roll x = x + d6",
        "jump L1(x)",
    ]


def test_only_the_outer_loop_has_a_counted_step():
    source = """repeat [a, b] = [4, 4] limit 2
        do repeat [c, e] = [a, b] limit 2 do [e, c - d2]"""
    assert [line.split(" L")[0] for line in starting("step", blocks(source, ALL))] == [
        "step and count",
        "step",
    ]


def test_inlining_makes_a_roll_of_each_item():
    assert len(starting("roll", blocks(DUEL, Pass(0)))) == 1
    assert starting("roll", blocks(DUEL, Pass.INLINING)) == ["roll % = a - d6", "roll % = b - d8"]


def test_propagation_removes_a_branch_that_a_constant_decides():
    source = """def hit(x, big) = if big then [x[0] + d8] else [x[0] + d4]
        repeat x = [0] until x[0] > 5 do hit(x, false)"""
    assert len(starting("roll", blocks(source, SPLITTING & ~Pass.PROPAGATION))) == 2
    assert starting("roll", blocks(source, SPLITTING)) == ["roll % = x[0] + d4"]


def test_splitting_gives_each_item_and_field_a_register():
    assert "L1(hp[0], hp[1]):" in blocks(PARTY, SPLITTING)
    assert "L1(hp):" in blocks(PARTY, SPLITTING & ~Pass.SPLITTING)
    source = 'repeat s = [hp: 5, luck: 2] until s.hp <= 0 do put(s, "hp", s.hp - d2) yield s.hp'
    assert "L1(s.hp):" in blocks(source, SPLITTING)  # `luck` never changes


def test_a_list_that_changes_its_length_stays_whole():
    source = "repeat xs = [1, 2] until len(xs) > 3 do join(xs, [d2])"
    assert "L1(xs):" in blocks(source, ALL)


def test_unrolling_removes_a_comprehension():
    source = "repeat hp = [3, 3] until all([h <= 0 for h in hp]) do [h - d2 for h in hp]"
    assert any("for h in" in line for line in blocks(source, SPLITTING))
    assert not any("for h in" in line for line in blocks(source, SPLITTING | Pass.UNROLLING))


def test_cleanup_leaves_one_branch_for_each_comparison():
    plain = Pass.INLINING | Pass.PROPAGATION
    assert any(line.endswith("(true)") for line in blocks(DUEL, plain))
    assert not any(line.endswith("(true)") for line in blocks(DUEL, plain | Pass.CLEANUP))


def test_reuse_works_out_an_index_once():
    assert sum("position(" in line for line in blocks(PARTY, SPLITTING)) == 3
    assert sum("position(" in line for line in blocks(PARTY, SPLITTING | Pass.REUSE)) == 1


def test_folding_makes_one_roll_of_two_that_are_only_compared():
    source = """repeat [a, b] = [3, 3] until a == 0 or b == 0 do {
        let mine = 2d6; let theirs = 2d6
        if mine > theirs then [a, b - 1] else if theirs > mine then [a - 1, b] else [a, b] }"""
    assert len(starting("roll", blocks(source, ALL & ~Pass.FOLDING))) == 2
    assert len(starting("roll", blocks(source, ALL))) == 1


def test_a_large_named_pool_never_lands():
    source = """repeat [a, b] = [0, 0] limit 2 do {
        let r = 40d20; [a + (r count 20), b + (1 in r)] } yield b"""
    assert oddsmith.evaluate(source)[0] == Fraction(19, 20) ** 80


@pytest.mark.parametrize(
    "source",
    [
        PARTY,
        """def harm(hp) = sum([if hp[i] > 0 then d10 else 0 for i in 0..1])
        repeat hp = [3, 3] until all([h <= 0 for h in hp])
        do { let i = if hp[0] > 0 then 0 else 1; put(hp, i, hp[i] - harm(hp)) }
        yield hp[0] > 0""",
        """repeat us = [[hp: 3, die: 20], [hp: 3, die: 20]] until all([u.hp <= 0 for u in us])
        do [if u.hp > 0 then u - [hp: d(u.die)] else u for u in us] yield steps""",
    ],
)
def test_demand_merges_the_hit_points_of_the_dead(source):
    with without_passes(Pass.DEMAND):
        plain = oddsmith.evaluate(source)
        with pytest.raises(oddsmith.LimitError):
            within(20, source)
    assert dict(within(20, source)) == dict(plain)


def test_a_strategy_marks_the_names_that_it_shows():
    source = "maximize({ let r = d6; let s = d6; if choose([0, 1]) == 1 then r > 3 else s > 4 })"
    assert starting("choose", blocks(source, ALL, strategy=True)) == [
        "choose % = [0, 1] showing r, s"
    ]
    assert starting("choose", blocks(source, ALL)) == ["choose % = [0, 1]"]


def test_all_the_calls_of_a_loop_share_one_graph():
    source = """def fall(from) = { let h = from; repeat x = h until x <= 0 do x - d2 }
        sum([fall(n) for n in 1..30])"""
    steps = oddsmith.loads(source).run(explain=True).tables[0].rows[0].steps
    (graph,) = [step for step in steps if step.technique == "a graph of rolls"]
    assert (graph.uses, graph.states) == (30, 32)  # the states are -1 to 30


def test_earlier_calls_do_not_count_against_the_limit_on_states():
    source = """def climb(from) = repeat x = from until x % 100 > 20 do x + d2 yield x % 100
        max([climb(100 * n) for n in 1..10]) > 22"""
    assert within(40, source) == {False: 1}


@pytest.mark.parametrize(
    "source",
    [
        # A computed index that turns out to be a list.
        "repeat x = [1, 2, 3] limit 2 do x[0..x[0] % 2 + 1][0..1][[0, 1, 1]] + [d2, 0, 0]",
        "repeat xs = [1, 1] limit 1 do [d2, d2] yield xs[0..steps] == [1, 2]",
        "maximize({ let xs = [d3, d3, d3]; let n = choose([1, 2]); xs[0..d(n)] == [1, 2] })",
        "def f(n) = if n == 0 then 1 else"
        " (repeat xs = [1, 1] limit 1 do [f(n - 1), d2 - 1] yield xs[0..xs[1]][0]); f(2)",
        # A list that is read as a pool is sorted.
        "repeat xs = [2, 1] limit 1 do [x * d1 for x in pool(xs)]",
        "maximize({ let xs = [d2 + 1, 1]; [x * choose([1]) for x in pool(xs)][0] })",
        # A test in a register is not the list that has the same fields.
        "repeat [xs, s] = [[1], [1]] limit 1 do [d{[1, 1, 1], [2]}, [xs count >=s[0]]] yield xs",
        "repeat [s, xs] = [[1], [1]] limit 1 do [[xs count >=s[0]], d{[1, 1, 1], [2]}] yield xs",
        "repeat [xs, a, b] = [[1], 1, 1] limit 2"
        " do [d{[1, 1, 1], [2]}, (xs count >=(a * b)), d2] yield a",
        # Questions that are evaluated ahead of the test that guards them.
        "maximize({ def v(z) = choose([z, 2]); def w(def u) = u(1); w([def u: v].u) })",
        "repeat [a, b] = [0, 0] limit 2 do { let r = d3 - 1; [if r > 0 then 2 / r else a, b] }",
    ],
)
def test_a_guess_or_a_look_ahead_changes_nothing(source):
    assert agree(source, 10**5)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("[put([a, b], a + d2, 3)[0], b]", "there is no item"),
        ("{ let m = max(a, b); [d{1, [x: 1]}, d2] }", "needs a rank"),
        ("{ let m = max([a, b]); [d{1, [x: 1]}, d2] }", "needs a rank"),
        ("{ let m = min(b, max(1..a)) > 0; [d2 - 1, d2] }", "no dice"),
        ("{ let r = d3; if b > 0 then { let q = 1 / (r - 1); [a, b] } else [r > 1, b] }", "zero"),
    ],
)
def test_no_pass_hides_an_error(step, cause):
    with pytest.raises(oddsmith.EvaluationError, match=cause):
        oddsmith.evaluate(f"repeat [a, b] = [1, 1] limit 2 do {step} yield b")


@pytest.mark.parametrize(
    "dead_end", ["straight(r) * sorted(r)[3]", "sum([sum(1..999 * x) for x in 1..2000])"]
)
def test_a_costly_branch_that_is_never_taken_costs_nothing(dead_end):
    step = f"{{ let r = 30d20; [20 in r, if b > 5 then {dead_end} else b] }}"
    odds = oddsmith.evaluate(f"repeat [a, b] = [0, 0] limit 1 do {step} yield a")
    assert odds[False] == Fraction(19, 20) ** 30


def test_a_rejected_roll_is_not_asked_about():
    game = "maximize({ let c = choose([1, 2]); let x = d3; x given x > 1 } > 2)"
    assert oddsmith.evaluate(game) == {Fraction(1, 2): 1}


def test_an_inner_loop_whose_states_recur_is_solved_on_its_own():
    source = "repeat x = [0] limit 2 do repeat y = x until y[0] > x[0] do [y[0] + d{0, 1, 2}]"
    assert oddsmith.evaluate(source) == {(2,): 0.25, (3,): 0.5, (4,): 0.25}


def test_the_command_prints_the_blocks_only_if_asked(capsys):
    assert main([DUEL, "--explain"]) == 0
    assert "jump" not in capsys.readouterr().out
    assert main([DUEL, "--blocks"]) == 0
    assert re.search("a graph of rolls.*The basic blocks.*jump L1", capsys.readouterr().out, re.S)


def ending(block, value):
    block.terminator = End(NOWHERE, Expression.reading(NOWHERE, value))
    return block


def jumping(block, target, *arguments):
    block.terminator = Jump.to(NOWHERE, target, arguments)
    return block


def assigned_twice():
    block = BasicBlock(x := Register())
    block.instructions.append(Let(NOWHERE, Expression.reading(NOWHERE, Known(1)), (x,)))
    return ending(block, x)


def two_counted_loops():
    block = ending(BasicBlock(), Known(0))
    for _ in range(2):
        step = Step(NOWHERE, nothing(NOWHERE), successors=(block,), is_counted=True)
        block = BasicBlock()
        block.terminator = step
    return block


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        (assigned_twice(), "assigned twice"),
        (ending(BasicBlock(), Register()), "read before it is assigned"),
        (jumping(BasicBlock(), ending(BasicBlock(), Known(0)), Known(1)), "one argument for each"),
        (jumping(BasicBlock(), jumping(_cycle := BasicBlock(), _cycle)), "passes no step"),
        (two_counted_loops(), "two loops are counted"),
    ],
)
def test_the_verifier_finds_broken_blocks(entry, problem):
    with pytest.raises(BrokenInvariant, match=problem):
        verify(Function(entry), "a pass")


def test_the_manual_shows_the_blocks_that_are_printed():
    manual = (Path(__file__).parents[2] / "docs" / "how-it-works.md").read_text("utf-8")
    source = re.search(r"# duel.dice\n(.*?)```", manual, re.S)[1]
    for passes in (Pass(0), ALL):
        with without_passes(~passes):
            text = oddsmith.loads(source).run(explain=True).explanation(blocks=True)
        assert dedent(text[text.index("  function(") :]) in manual
