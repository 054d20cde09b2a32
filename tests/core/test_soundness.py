"""Faults of a kind that the generated programs cannot write."""

import subprocess
import sys

import pytest

import oddsmith
from oddsmith.cli.command import main

IN_A_SMALL_THREAD = """
import sys, threading, oddsmith
def work():
    try:
        print(oddsmith.evaluate(sys.argv[1]).mean)
    except oddsmith.LimitError as error:
        print(error.limit)
    print(sys.getrecursionlimit())
threading.stack_size(512 * 1024)
threading.Thread(target=work).start()
"""


def test_a_call_inside_its_own_argument_rolls_rightly():
    source = "def f(p, k) = sum(p reroll lowest) + k; f(1 of f(d2, 0), 100)"
    assert {oddsmith.roll(source, seed=seed).value for seed in range(30)} == {101, 102}
    assert set(oddsmith.simulate(source, trials=100, seed=1)) == {101, 102}


def test_dice_given_with_set_are_a_pool(capsys):
    assert main(["--set", "p=3d6", "p count 6", "--exact"]) == 0
    assert "mean 1/2" in capsys.readouterr().out


def test_a_rolled_number_of_dice_less_itself_has_no_variance():
    variance = oddsmith.evaluate("def f(p) = sum(p) - sum(p); f((d6!)d6)").variance
    assert variance == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def f(n) = mean(mean(mean(mean(mean(f(n+1)))))); f(0)", "call_depth"),
        ("def f(n) = if n == 0 then 0 else 1 + f(n - 1); f(4000)", "4000"),
        ("def f(n) = if n == 0 then 0 else maximize(1 + f(n - 1)); f(300)", "300"),
        ("abs(" * 900 + "d2" + ")" * 900, "3/2"),
        ("-" * 900 + "d2", "3/2"),
        ("len(" + "[" * 900 + "1" + "]" * 900 + ")", "nesting"),
        ("1 of " * 400 + "d2", "3/2"),
        ("repeat x = 0 until x > 0 do " + "if x > 0 then 1 else " * 400 + "d2", "3/2"),
        ("maximize(" + "if choose([true, false]) then 1 else " * 300 + "d2)", "3/2"),
    ],
    ids=lambda text: text[:30],
)
def test_deep_work_fits_a_small_stack_and_leaves_the_recursion_limit(source, said):
    done = subprocess.run([sys.executable, "-c", IN_A_SMALL_THREAD, source], capture_output=True)
    assert (done.returncode, done.stdout.decode().split()) == (0, [said, "1000"])


def test_recursion_in_a_mechanic_does_not_touch_the_recursion_limit(monkeypatch):
    monkeypatch.setattr(sys, "setrecursionlimit", None)
    assert oddsmith.evaluate("def f(n) = if n == 0 then 0 else 1 + f(n - 1); f(3000)").mean == 3000


def test_a_given_in_a_def_that_nothing_calls_is_no_fault():
    assert oddsmith.evaluate("{ def f = { let r = d6; r given r > 2 }; 3 }") == {3: 1}
