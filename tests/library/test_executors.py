import _thread
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction
from functools import cached_property
from multiprocessing import active_children, get_context, get_start_method
from pathlib import Path

import pytest

import oddsmith
from oddsmith import LimitError, Limits, OddsmithError, Workers, loads
from oddsmith.runner import timed_estimates

PROGRAM = """
let foes = [[name: "orc", def hit: d12], [name: "elf", def hit: 2d4]]
table "Sweep" by n
n d6 count >= 5 for n in 1..7
table "Kinds"
"{f.name}": f.hit > bonus for f in foes
[d2 > 1, d{"x", "a"}]
2d{0, [b: 1], [a: 1]}
d4 explode 4
chance(d6 > 4)
best(2d4 reroll any)
table closest 3 to d12
a d(s) + k for a in 1..3 for s in [4, 6, 8] for k in -2..2 if a + k != 2
table highest 4
w for def w in [d8, 2d4, d6 + 1, d6 + 1]
d(s) for s in 6..9
"""
PARAMS = {"bonus": oddsmith.evaluate("d3")}
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and a memory cap")


@pytest.fixture(scope="module")
def workers():
    with Workers(2) as pool:
        yield pool


@pytest.mark.slow
def test_exact_odds_are_as_without_an_executor(workers):
    script = loads(PROGRAM)
    alone = script.run(PARAMS, explain=True, limits=Limits(seconds=99))
    with ProcessPoolExecutor(3, get_context("spawn")) as spawned, ThreadPoolExecutor(1) as threads:
        for executor in (workers, spawned, threads):
            spread = script.run(PARAMS, explain=True, limits=Limits(seconds=99), executor=executor)
            assert spread == alone
            assert spread.render("json") + str(spread) == alone.render("json") + str(alone)
            assert spread.explanation() == alone.explanation()
            assert str(spread.strategy()) == str(alone.strategy())
            assert spread.tables[0].rows[0].distribution.limits.seconds == 99


@pytest.mark.parametrize("trials", [1, 7, 150])
def test_a_seed_gives_the_same_estimates_for_any_number_of_workers(workers, trials):
    script = loads(PROGRAM)
    first = script.run(PARAMS, trials=trials, seed=5, executor=workers)
    assert {row.distribution.trials for table in first.tables for row in table.rows} == {trials}
    for count in (1, 5):
        with ThreadPoolExecutor(count) as threads:
            again = script.run(PARAMS, trials=trials, seed=5, executor=threads)
        assert again.render("json") == first.render("json")


def test_spread_trials_are_independent(workers):
    report = loads("d(10^12); d(10^12)").run(trials=500, seed=1, executor=workers)
    assert len({face for row in report.tables[0].rows for face in row.distribution}) == 1_000
    two = oddsmith.simulate("2d6", trials=40_000, seed=1, executor=workers)
    assert all(abs(two[k] - Fraction(6 - abs(k - 7), 36)) < 2 * two.margin for k in range(2, 13))


def test_anydice_and_deep_nesting_can_be_spread(workers):
    text = "output XdX"
    assert oddsmith.run(text, {"x": 2}, dialect="anydice", executor=workers) == oddsmith.run(
        text, {"x": 2}, dialect="anydice"
    )
    deep = "abs(" * 400 + "d2" + ")" * 400
    assert list(oddsmith.run(deep, executor=workers).tables[0].rows[0].distribution) == [1, 2]


@pytest.mark.parametrize(
    "source",
    [
        "6 // (n - 3) + 1 // (n - 30) for n in 1..40",
        "1 // 0; n for n in d6",
        "d6; n for n in d6",
        "n d100 for n in 1..9",
        "n for n in 1..60; n for n in 1..60",
        "table highest 1; 6 // (n - 6) + 1 // (n - 9) for n in 1..40",
        "table highest; n for n in 1..60; n for n in 1..60",
        "table highest 1; [a: n] for n in 1..4",
    ],
)
def test_errors_are_as_without_an_executor(workers, source):
    errors = []
    for executor in (None, workers):
        with pytest.raises(OddsmithError) as raised:
            oddsmith.run(source, limits=Limits(outcomes=300, rows=100), executor=executor)
        errors.append((type(raised.value), str(raised.value), vars(raised.value).get("limit")))
    assert errors[0] == errors[1]


def test_the_time_limit_is_for_the_whole_call(workers):
    with pytest.raises(LimitError, match=r"`seconds` is 0\.3"):
        oddsmith.simulate("d6", trials=10**12, limits=Limits(seconds=0.3), executor=workers)
    assert workers.submit(abs, -1).result() == 1


def inverse(n):
    return Fraction(1, n)


def test_functions_as_parameters(workers):
    report = oddsmith.run("f(d2)", {"f": inverse}, executor=workers)
    assert list(report.tables[0].rows[0].distribution) == [Fraction(1, 2), 1]
    for source in ("f(d2 - 1)", "table lowest 1; f(k) for k in 0..3"):
        with pytest.raises(ZeroDivisionError) as raised:
            oddsmith.run(source, {"f": inverse}, executor=workers)
        assert "in the call `f(0)`" in raised.value.__notes__[0]
    with ProcessPoolExecutor(1) as processes, ThreadPoolExecutor(1) as threads:
        for executor in (workers, processes):
            with pytest.raises(OddsmithError, match="parameter `f` cannot be sent to a worker"):
                oddsmith.run("f(d2)", {"f": lambda n: n}, executor=executor)
        with pytest.raises(TypeError):
            oddsmith.run("f(d2)", {"f": lambda n: len(n)}, executor=threads)


def test_ctrl_c_cancels_what_has_not_started():
    class Stalled(Executor):
        def submit(self, *_):
            futures.append(Future())
            return futures[-1]

    futures = []
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        oddsmith.run("n d6 for n in 1..9", executor=Stalled())
    signal.signal(signal.SIGINT, before)
    assert [future.cancelled() for future in futures] == [True] * 9


@pytest.mark.parametrize("spread", [False, True])
def test_a_simulation_by_the_clock_is_repeated_by_its_trials(workers, spread):
    script, executor = (
        loads("n d6 for n in 1..3; best(2d4 reroll any)"),
        (spread and workers) or None,
    )
    timed = script.run(seconds=0.3, seed=4, executor=executor)
    (trials,) = {row.distribution.trials for row in timed.tables[0].rows}
    assert timed == script.run(trials=trials, seed=4, executor=executor)
    assert timed.strategy().choices
    one = oddsmith.simulate("d6", seconds=0.05, seed=4, executor=executor)
    assert one == oddsmith.simulate("d6", trials=one.trials, seed=4, executor=executor)


@pytest.mark.parametrize(("setup", "each"), [(0, 1e-6), (0.001, 1e-5), (2, 1e-4), (0, 0.4)])
def test_the_trials_fill_most_of_the_time_and_no_more(monkeypatch, setup, each):
    clock = []
    monkeypatch.setattr(timed_estimates, "monotonic", lambda: sum(clock))

    def run(count):
        clock.append(count * each + setup * (not clock))
        return count

    trials = timed_estimates.with_the_most_trials(10, run)
    assert 7.5 < sum(clock) <= 10
    assert trials * each > 0.6 * (10 - setup)


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        ({}, TypeError),
        ({"trials": 1, "seconds": 1}, ValueError),
        ({"seconds": 0}, ValueError),
        ({"seconds": "1"}, ValueError),
        ({"seconds": float("nan")}, ValueError),
        ({"seconds": 5, "limits": Limits(seconds=2)}, LimitError),
        ({"trials": 1, "executor": 2}, TypeError),
    ],
)
def test_bad_arguments_to_a_simulation(arguments, kind):
    with pytest.raises(kind):
        oddsmith.simulate("d6", **arguments)


@pytest.mark.slow
def test_a_task_that_takes_too_long_is_killed_and_others_go_on():
    with Workers(2, seconds=2) as pool:
        slow, quick = pool.submit(time.sleep, 600), [pool.submit(pow, 2, k) for k in range(9)]
        assert [future.result() for future in quick] == [2**k for k in range(9)]
        assert (type(slow.exception()), slow.exception().limit) == (LimitError, "seconds")
        assert list(pool.map(abs, [-1, -2, -3])) == [1, 2, 3]


@ON_LINUX
def test_a_task_that_takes_too_much_memory_gets_an_error_and_a_new_process():
    with Workers(1, megabytes=60) as pool:
        first = pool.submit(os.getpid).result()
        assert len(pool.submit(bytes, 5 * 10**6).result()) == 5 * 10**6
        assert pool.submit(os.getpid).result() == first
        for task in [(bytearray, 10**8), (oddsmith.evaluate, "[d1400, d1400]")]:
            error = pool.submit(*task).exception()
            assert (error.limit, "cap `megabytes` is 60" in str(error)) == ("megabytes", True)
        assert pool.submit(os.getpid).result() != first


def test_a_memory_cap_that_cannot_be_kept_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(OddsmithError, match="cannot cap the memory"):
        Workers(1, megabytes=100)


def test_whatever_goes_wrong_with_a_task_is_its_own(workers):
    assert workers.submit(oddsmith.evaluate, "d6 +").exception().column == 5
    assert "ended" in str(workers.submit(os._exit, 3).exception())
    assert "cannot be sent to" in str(workers.submit(lambda: 1).exception())
    assert "cannot be sent back" in str(workers.submit(threading.Lock).exception())
    assert workers.submit(oddsmith.roll, "2d1", seed=1).result().dice[0].face == 1


def test_no_process_outlives_its_workers():
    before = set(active_children())
    with Workers(2) as pool:
        list(pool.map(time.sleep, [0.1] * 3))
    with pytest.raises(RuntimeError):
        pool.submit(abs, 1)
    with pytest.raises(KeyboardInterrupt), Workers(1) as pool:
        futures = [pool.submit(time.sleep, 600) for _ in range(3)]
        raise KeyboardInterrupt
    assert futures[-1].cancelled()
    assert set(active_children()) <= before


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@ON_LINUX
@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_processes_of_jobs_end_with_the_command(how):
    start = (
        "import signal as s; s.signal(s.SIGINT, s.default_int_handler); import oddsmith.__main__"
    )
    arguments = ["d6", "--simulate", str(10**12), "--jobs", "2"]
    with subprocess.Popen([sys.executable, "-c", start, *arguments], stderr=subprocess.PIPE) as run:
        children = []
        while len(children) < 2 and run.poll() is None:
            time.sleep(0.05)
            lists = Path(f"/proc/{run.pid}/task").glob("*/children")
            children = [pid for path in lists for pid in path.read_text().split()]
        run.send_signal(how)
        assert run.communicate(timeout=50)[1] == b""  # it ends when all have closed the pipe
    assert run.returncode == (130 if how == signal.SIGINT else -how)
    time.sleep(0.2)
    assert not any(map(is_running, children))


class Held:
    """The property waits for an event. On Python 3.11 it holds the class's lock meanwhile."""

    def __init__(self, entered=None, released=None):
        self.entered, self.released = entered, released

    @cached_property
    def value(self):
        if self.entered:
            self.entered.set()
            self.released.wait()
        return 7


def held_value():
    return Held().value


@ON_LINUX
@pytest.mark.skipif(get_start_method() != "fork", reason="only a fork inherits locks")
def test_a_worker_does_not_inherit_a_lock_that_another_thread_holds():
    held = Held(threading.Event(), threading.Event())
    threading.Thread(target=lambda: held.value).start()
    held.entered.wait()
    try:
        with Workers(1, seconds=20) as pool:
            assert pool.submit(held_value).result() == 7
    finally:
        held.released.set()


def test_a_task_goes_to_a_new_process_if_the_idle_ones_have_died():
    before = set(active_children())
    with Workers(2) as pool:
        pool.start_workers()
        for process in set(active_children()) - before:
            process.kill()
        assert pool.submit(abs, -3).result() == 3


@pytest.mark.skipif(get_start_method() != "fork", reason="only a fork inherits the patch")
def test_starting_a_worker_is_on_no_clock(monkeypatch):
    monkeypatch.setattr("oddsmith.runner.workers.parse_program", lambda text: time.sleep(3))
    oddsmith.evaluate("d6")
    with Workers(1, seconds=2) as pool:
        report = oddsmith.run("2d6", executor=pool, limits=Limits(seconds=2))
    assert report.tables[0].rows[0].distribution.mean == 7
