"""Hostile sizes. How soon each is refused is measured by the benchmark."""

import gc
import json
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal, getcontext
from fractions import Fraction
from random import getstate

import pytest

import oddsmith
from oddsmith.cli.command import main

capped = pytest.importorskip("safety.capped", reason="it needs the resource module")


def ending(source):
    return source[-30:]


@pytest.fixture(scope="module")
def fates():
    if sys.platform == "darwin":
        pytest.skip("macOS cannot cap the address space")
    done = subprocess.run([sys.executable, capped.__file__, "0.05"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return {(f["way"], f["source"]): f for f in map(json.loads, done.stdout.splitlines())}


@pytest.mark.slow
@pytest.mark.parametrize("source", capped.TOO_LARGE, ids=ending)
def test_what_is_too_large_names_its_limit_and_its_place(fates, source):
    fate, limit = fates["run", source[-200:]], capped.TOO_LARGE[source]
    assert (fate["limit"], fate["line"]) == (limit, 1)
    assert f"--limit {limit}=N or Limits({limit}=...)" in fate["text"]
    assert len(fate["text"]) < 1000


@pytest.mark.slow
@pytest.mark.parametrize("way", capped.WAYS)
@pytest.mark.parametrize("source", capped.ENDLESS + capped.EASY_TO_ROLL, ids=ending)
def test_what_is_endless_is_stopped(fates, source, way):
    fate = fates[way, source[-200:]]
    if way == "roll" and source in capped.EASY_TO_ROLL:
        assert "answer" in fate
    else:
        assert fate["limit"]
        assert "Raise it with" in fate["text"]


@pytest.mark.slow
@pytest.mark.parametrize("source", capped.LONG_TO_SOLVE, ids=ending)
def test_a_long_solve_is_stopped(fates, source):
    assert fates["evaluate", source]["limit"] in ("seconds", "megabytes", "digits")


@pytest.mark.slow
@pytest.mark.parametrize("name", capped.EXPONENTIAL)
def test_exponential_work_is_avoided_or_stopped(fates, name):
    assert fates["exponential", name].get("limit", "seconds") == "seconds"


@pytest.mark.slow
@pytest.mark.parametrize("source", capped.LARGE, ids=ending)
def test_what_is_merely_large_is_answered(fates, source):
    assert fates["run", source[-200:]]["answer"] == capped.LARGE[source]


def test_a_fraction_too_long_for_str(capsys):
    assert main(["(6000d6 count 6) == 6000", "--exact"]) == 0
    assert f"1/{Decimal(6**6000)}" in capsys.readouterr().out


def test_threads_keep_their_own_limits_and_leave_no_setting_changed():
    def settings():
        return sys.getrecursionlimit(), sys.get_int_max_str_digits(), repr(getcontext()), getstate()

    def work(sides):
        source = f"def f(n) = if n == 0 then d{sides} else f(n - 1); f(1000)"
        try:
            odds = oddsmith.evaluate(source, limits=oddsmith.Limits(outcomes=20 + sides % 2 * 99))
        except oddsmith.LimitError:
            return None
        assert str(odds + oddsmith.simulate("d6", trials=5, seed=sides))
        return odds.mean

    before, sizes = settings(), range(30, 46)
    with ThreadPoolExecutor(4) as threads:
        means = list(threads.map(work, sizes))
    assert means == [Fraction(sides + 1, 2) if sides % 2 else None for sides in sizes]
    assert settings() == before
    assert gc.isenabled()


@pytest.mark.slow
def test_nothing_grows_over_ten_thousand_calls():
    def blocks_after(numbers):
        for n in numbers:
            oddsmith.evaluate(f"d{{{n}, 0}}" if n % 8 else f"let r{n} = 2d3; r{n} count >={n}")
        gc.collect()
        return sys.getallocatedblocks()

    settled = blocks_after(range(2_000))
    assert blocks_after(range(2_000, 10_000)) - settled < 1_000


@pytest.mark.parametrize("source", ['__import__("os")', 'open("x")', "d6.faces", 'eval("1")'])
def test_a_mechanic_cannot_reach_python(source):
    with pytest.raises(oddsmith.OddsmithError):
        oddsmith.evaluate(source)


def test_a_label_is_not_a_format_string():
    (table,) = oddsmith.run('"{n.__class__} {n}": d6 for n in [1]').tables
    assert table.rows[0].label == "{n.__class__} 1"


@pytest.mark.slow
@pytest.mark.parametrize("source", [s for s, _ in capped.HEAVY[:-1] + capped.FOREIGN], ids=ending)
def test_what_is_dear_to_work_out_or_to_show_is_stopped(fates, source):
    fate = fates.get(("render", source[-200:])) or fates["dialect", source[-200:]]
    assert fate["limit"] in ("seconds", "megabytes", "digits", "outcomes")


@pytest.mark.slow
def test_a_label_of_combining_marks_is_answered_or_stopped(fates):
    assert fates["render", capped.HEAVY[-1][0][-200:]].keys() & {"answer", "limit"}


def test_outcomes_count_towards_the_memory():
    with pytest.raises(oddsmith.LimitError) as refusal:
        oddsmith.evaluate("10^199000+d30000", limits=oddsmith.Limits(megabytes=100))
    assert refusal.value.limit == "megabytes"


def test_a_result_keeps_its_limits_and_render_takes_others():
    odds = oddsmith.evaluate("d2000", limits=oddsmith.Limits(outcomes=2000))
    with pytest.raises(oddsmith.LimitError, match="outcomes"):
        odds * odds
    with pytest.raises(oddsmith.LimitError, match="megabytes"):
        oddsmith.evaluate("1000d6").render("json", limits=oddsmith.Limits(megabytes=1))


def test_a_kept_error_does_not_hold_the_abandoned_work():
    oddsmith.evaluate("d2")
    tracemalloc.start()
    with pytest.raises(oddsmith.LimitError) as refusal:
        oddsmith.evaluate(capped.ENDLESS[0], limits=oddsmith.Limits(states=20_000))
    gc.collect()
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert refusal.value.limit == "states"
    assert held < peak / 10


def test_a_very_long_roll_has_a_repr():
    assert "1000" in repr(oddsmith.roll("10^5000"))
