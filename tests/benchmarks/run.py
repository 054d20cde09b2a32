"""Times oddsmith beside its peers, and prints Markdown tables. Needs the `bench` extra."""

import argparse
import importlib.util
import json
import resource
import subprocess
import sys
import tempfile
from itertools import zip_longest
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import hosting
import rosters
from workloads import SUITES

MEASURE = Path(__file__).with_name("measure.py")
WORST_RATIO, MOST_PUZZLES_MISSED = 10, 4
RUNS, PATIENCE_SECONDS, LONGEST_SECONDS = 5, 3, 120
MOST_START_UP_RATIO, MOST_SECONDS_TO_STOP, MOST_MEGABYTES_TO_STOP = 5, 2, 300
LEAST_SPEED_UP = 1.6
MEAN_RATIOS = {"models": 1.1, "parties": 2, "cards": 2}
GRAMMARS = Path(__file__).parents[2] / "grammars"
CAPPED = Path(__file__).parents[1] / "safety" / "capped.py"


class Result(NamedTuple):
    seconds: float
    megabytes: float
    answer: str | None


def measured(suite, number, contestant, timeout=LONGEST_SECONDS):
    """The results of a few fresh processes, one at a time, until one does not finish in time."""
    spent = 0
    for _ in range(RUNS):
        command = [sys.executable, MEASURE, suite, str(number), contestant]
        try:
            done = subprocess.run(command, stdout=subprocess.PIPE, timeout=timeout, check=True)
        except subprocess.TimeoutExpired:
            return
        result = Result(**json.loads(done.stdout))
        yield result
        spent += result.seconds
        if spent >= PATIENCE_SECONDS:
            return


def best_by_turns(suite, number, contestants):
    """They take turns, so that a slow spell of the machine does not fall on one of them alone."""
    best, running = {}, {}
    for name in contestants:
        # A peer that is far behind another is stopped.
        ahead = [r.seconds for n, r in best.items() if n != "oddsmith" and "by hand" not in n]
        timeout = min([2 * seconds + 2 for seconds in ahead], default=LONGEST_SECONDS)
        running[name] = measured(suite, number, name, timeout)
        if result := next(running[name], None):
            best[name] = result
    for turn in zip_longest(*running.values()):
        for name, result in zip(running, turn, strict=True):
            if result:
                best[name] = min(best[name], result)
    return best


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.2g} ms"


def line(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(*cells):
    line(*cells)
    line(":--", *["--:"] * (len(cells) - 1))


def label(workload):
    return workload.name if workload.name[0].isupper() else f"`{workload.name}`"


def race(suite, number, workload):
    """A peer that is hand-coded need only be beaten."""
    results = best_by_turns(suite, number, ["oddsmith", *workload.rivals])
    ours = results.pop("oddsmith")
    plain, by_hand = {}, {}
    for name, result in results.items():
        if result.answer != ours.answer:
            sys.exit(f"{workload.name}: {name} gives another answer")
        (by_hand if "by hand" in name else plain)[name] = result
    met = True
    for rivals, needed in ((plain, workload.lead), (by_hand, 1)):
        if rivals:
            name = min(rivals, key=rivals.get)
            lead = rivals[name].seconds / ours.seconds
            met &= lead >= needed
            line(
                label(workload) if rivals is plain else "the same",
                f"{duration(ours.seconds)}, {ours.megabytes:.0f} MB",
                f"{name} {duration(rivals[name].seconds)}, {rivals[name].megabytes:.0f} MB",
                f"{lead:.1f}x" if lead < 10 else f"{lead:.0f}x",
                f"{needed}x" * bool(needed) + " MISSED" * (lead < needed),
            )
    return met


def timed(suite, number, workload):
    ours = min(measured(suite, number, "oddsmith", max(LONGEST_SECONDS, 2 * workload.seconds)))
    cells = label(workload), duration(ours.seconds), f"{ours.megabytes:.0f} MB"
    if suite == "growth":
        line(*cells)
        return True
    met = ours.seconds < workload.seconds and ours.megabytes < workload.megabytes
    if ours.answer == "stopped":
        met, cells = False, (cells[0], "stopped", "")
    line(*cells, f"{workload.seconds} s, {workload.megabytes} MB" + " MISSED" * (not met))
    return met


def beside_scripts(suite, chosen):
    """A model that is stopped, or takes over ten times its script's time, counts as ten."""
    heading("model", "oddsmith", "script", "ratio")
    ratios, fits = [], True
    for number, workload in chosen:
        results = best_by_turns(suite, number, ["oddsmith", "script"])
        ours, script = results["oddsmith"], results["script"]
        if ours.answer == "stopped":
            ratios.append(WORST_RATIO)
            line(label(workload), "stopped", duration(script.seconds), "")
            continue
        if ours.answer != script.answer:
            sys.exit(f"{workload.name}: the script gives another answer")
        ratios.append(min(ratio := ours.seconds / script.seconds, WORST_RATIO))
        fits &= ours.megabytes < 500
        figures = f"{duration(ours.seconds)}, {ours.megabytes:.0f} MB", duration(script.seconds)
        line(label(workload), *figures, f"{ratio:.1f}x")
    near, typical = sum(ratio <= 3 for ratio in ratios), geometric_mean(ratios)
    print(f"\n{near} of {len(ratios)} within 3x; the geometric mean is {typical:.2f}x.")
    share = 0.9 if suite == "models" else 0.8
    return suite == "more" or (
        fits and typical <= MEAN_RATIOS[suite] and near >= share * len(ratios)
    )


def process_seconds(*command, status=0):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    assert subprocess.run(command, stdout=subprocess.DEVNULL).returncode == status
    return spent() - before


def start_up():
    commands = [
        (Path(sys.executable).with_name("oddsmith"), "3d6"),
        (sys.executable, "-c", "import lark"),
    ]
    turns = [[process_seconds(*command) for command in commands] for _ in range(2 * RUNS)]
    ours, lark = map(min, zip(*turns, strict=True))
    met = ours <= MOST_START_UP_RATIO * lark
    heading("`oddsmith 3d6`", '`python -c "import lark"`', "ratio", "at most")
    target = f"{MOST_START_UP_RATIO}x" + " MISSED" * (not met)
    line(duration(ours), duration(lark), f"{ours / lark:.1f}x", target)
    return met


def roster():
    """Whole processes. Each roster has an expectation that fails, so the status is 3."""

    def best(program, format, runs):
        command = Path(sys.executable).with_name("oddsmith"), program, "--format", format
        return min(process_seconds(*command, status=3) for _ in range(runs))

    heading("roster", "format", "time", "target")
    met = True
    with tempfile.TemporaryDirectory() as folder:
        for format in ("text", "html"):
            small = best(rosters.BALANCE / "matchups.dice", format, RUNS)
            large = best(rosters.large_roster(folder), format, 1)
            for name, seconds, most in [("15 units", small, 1), ("150 units", large, 100 * small)]:
                met &= seconds <= most
                line(name, format, duration(seconds), duration(most) + " MISSED" * (seconds > most))
    return met


def refusals():
    """By the clock on the wall, with Limits(seconds=1) for what is endless."""
    done = subprocess.run([sys.executable, CAPPED, "1"], stdout=subprocess.PIPE, check=True)
    stopped = [fate for fate in map(json.loads, done.stdout.splitlines()) if "limit" in fate]
    heading("call", "inputs stopped", "slowest", "peak memory so far", "target")
    met = True
    for way in dict.fromkeys(fate["way"] for fate in stopped):
        times = [fate["seconds"] for fate in stopped if fate["way"] == way]
        peak = max(fate["megabytes"] for fate in stopped if fate["way"] == way)
        late = max(times) > MOST_SECONDS_TO_STOP or peak > MOST_MEGABYTES_TO_STOP
        met &= not late
        target = f"{MOST_SECONDS_TO_STOP} s, {MOST_MEGABYTES_TO_STOP} MB" + " MISSED" * late
        line(f"`{way}`", str(len(times)), duration(max(times)), f"{peak} MB", target)
    return met


def bots():
    heading("formula", "`script.roll()`", "`oddsmith.roll`", "`d20.roll`", "ratio")
    ratios = []
    for formula, *times in hosting.rolls():
        ratios.append(times[0] / times[2])
        line(f"`{formula}`", *map(duration, times), f"{ratios[-1]:.2f}x")
    print(f"\nThe geometric mean is {geometric_mean(ratios):.2f}x.")
    return geometric_mean(ratios) <= 1


def cores():
    heading("workload", "executor", "alone", "spread", "speed-up", "target")
    met = True
    for name, executor, alone, spread in hosting.speed_ups():
        missed = executor != "Dask" and alone / spread < LEAST_SPEED_UP
        met &= not missed
        target = f"{LEAST_SPEED_UP}x" * (executor != "Dask") + " MISSED" * missed
        line(name, executor, duration(alone), duration(spread), f"{alone / spread:.1f}x", target)
    return met


WHOLE_PROCESSES = {"bots": bots, "cores": cores, "start": start_up, "limits": refusals}
WHOLE_PROCESSES["roster"] = roster


def run_suite(suite, only):
    print(f"\n{suite}\n")
    if suite in WHOLE_PROCESSES:
        return WHOLE_PROCESSES[suite]()
    chosen = [(i, w) for i, w in enumerate(SUITES[suite]) if only in w.name]
    if suite in ("models", "parties", "more", "cards"):
        return not chosen or beside_scripts(suite, chosen)
    if SUITES[suite][0].rivals:
        heading("workload", "oddsmith", "fastest peer", "lead", "target")
        return all([race(suite, *pair) for pair in chosen])  # noqa: C419
    heading("workload", "time", "peak memory", *["target"] * (suite != "growth"))
    missed = [pair for pair in chosen if not timed(suite, *pair)]
    return len(missed) <= (MOST_PUZZLES_MISSED if suite == "puzzles" else 0)


def main():
    suites = [*SUITES, *WHOLE_PROCESSES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(suites)}; all if none")
    parser.add_argument(
        "--only", default="", metavar="TEXT", help="workloads with this in the name"
    )
    options = parser.parse_args()
    if not set(options.suites) <= set(suites):
        parser.error(f"the suites are {', '.join(suites)}")
    # pip compiles what it installs, but an editable install has no bytecode yet.
    package = Path(importlib.util.find_spec("oddsmith").origin).parent
    subprocess.run([sys.executable, "-m", "compileall", "-q", package, GRAMMARS], check=True)
    missed = [suite for suite in options.suites or suites if not run_suite(suite, options.only)]
    sys.exit(f"\nTargets are missed in: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
