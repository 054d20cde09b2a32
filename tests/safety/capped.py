"""Calls oddsmith under a 2 GB address-space cap, in a thread that is not the main one.

Run as a script, it prints what became of each call in `CALLS`, and how long it took, as JSON.
"""

import json
import resource
import sys
import threading
import time
from functools import partial, reduce
from pathlib import Path

import oddsmith

CAP_BYTES = 2 * 10**9
GAME = (Path(__file__).parents[2] / "examples" / "left_center_right.dice").read_text()

TOO_LARGE = {
    "1000000d1000000": "digits",
    "d1000000000000": "outcomes",
    "9^9^9": "digits",
    "1..1000000000000": "outcomes",
    "deck{1: 1000000000000}": "outcomes",
    "(" * 100_000 + "1" + ")" * 100_000: "nesting",
    "d6\n" * 3_400_000: "source_bytes",
    "n for n in 1..1000000000": "outcomes",
    "a + b + c for a in 1..1000 for b in 1..1000 for c in 1..1000": "rows",
    "-" * 100_000 + "1": "nesting",
    "d6" + " keep highest" * 20_000: "nesting",
    "def f(n) = f(n + 1); f(0)": "call_depth",
    "repeat x = [] until false do [x]": "nesting",
    "repeat x = 2 until false do x * x": "digits",
    "unique(1000000000d6 explode >=10) count ==1 as d10": "digits",
    f"min(unique({10**30}d6) reroll lowest 100)": "outcomes",
}

ENDLESS = [
    "repeat x = 0 until x < 0 do x + 1",
    "repeat x = 0 until x < 0 do x + d6",
    "def f(n) = f(n + d6); f(0)",
    "def f(n) = if n == 0 then d6 else f(n - 1) + f(n - 1) * d2; f(60)",
    "repeat x = [d6] until false do [y for y in x for copy in 1..2]",
    "repeat x = d6 until len(x) < 0 do x + x",
    "repeat x = [1] until false do [x, x]",
]
EASY_TO_ROLL = ["sorted(100d100)", GAME.replace("players = 3", "players = 8") + "\nwinner"]
"""These have far too many cases for exact odds, but a single roll of them ends."""
LONG_TO_SOLVE = [
    "2323d2dl2",
    "draw(3000, deck{1..3000: 100}) count 1..30",
    "let r = 1000dF; [r, max(r)]",
    "matches(1000d{1, 2: 3000, 3: 7})",
    "straight(50000d{1: 499, 2: 500})",
    "(pool(1..10000) + 1000000d2) keep middle 300 count >1",
]
BIG = "let x = 7^200000; let y = 3^200000; "
MANY_FIRSTS = " + ".join(f"a{k}[0]" for k in range(50))
HEAVY = [
    ("sum([1/(x+10^900) for x in 1..3000])", "text"),
    ("mean(1/(d2000+10^90))", "text"),
    ("10^199000+d30000", "text"),
    ("1/(d300+10^900)", "text"),
    ("3000d6", "json"),
    ('"' + "x" * 200_000 + '": d20000', "csv"),
    (f"[{'n' * 1900}: d200, b: d200]", "text"),
    (f"[{'n' * 1900}: d200, b: d200]", "json"),
    (BIG + "(" + " + ".join(["x % y"] * 100) + ") > 0", "text"),
    (
        BIG + "maximize({ let c = choose([1, 2]); " + " + ".join(["(x + c) % y"] * 100) + " })",
        "text",
    ),
    (BIG + "len([x + i for i in 1..100000])", "text"),
    (BIG + "sum([x for i in 1..500000]) > 0", "text"),
    ("let xs = 1..800000; " + " + ".join(["sum(xs)"] * 300), "text"),
    ("len([k..800000 for k in 1..100])", "text"),
    ("".join(f"let a{k} = {k}..800000; " for k in range(50)) + MANY_FIRSTS, "text"),
    ('"a' + "\u0301\u0316" * 100_000 + '": d6', "text"),
]
"""Each with the format in which it is dear to show."""
FOREIGN = [
    ("output d1000 * d1000 * d1000", "anydice"),
    ("function: f R:s { result: R } output [f 40d40]", "anydice"),
    ("loop A over {1..99999} { loop B over {1..99999} {} } output 1", "anydice"),
    ("output {1, 3, 900}@1000d1000", "anydice"),
    ("X: 7^200000 output {X, 1:800000} + 1", "anydice"),
    ("X: {1..800000} " + "Y: [sort X] " * 1000 + "output 1", "anydice"),
    ("X: 7^200000 Y: 3^200000 output " + " + ".join(["X / Y"] * 100), "anydice"),
    ("X: {1..800000} " + "".join(f"{'A' * k}: [reverse X] " for k in range(1, 200)), "anydice"),
    ('set "explode depth" to 10^5000 output [explode d6]', "anydice"),
    ("9999d9999kh5000", "roll20"),
    ("+".join(["d6"] * 300_000), "avrae"),
]


def chain_of_defs(count, first, body):
    """Each `def` has this body, in which F stands for the `def` before it."""
    defs = [f"def f{i + 1}(x) = {body.replace('F', f'f{i}')}" for i in range(count)]
    return "\n".join([f"def f0(x) = {first}", *defs, ""])


def evaluating(source, params=None):
    return lambda limits: oddsmith.evaluate(source, params, limits=limits)


def mapping(function):
    return lambda limits: oddsmith.evaluate("d9999", limits=limits).map(function)


PAYING = "maximize(repeat x = 0 until x >= 3 do x + choose([1, 2]) yield f60(steps))"
NESTED_LOOPS = "(repeat x = 0 until x >= 1 do x + " * 100 + "choose([1, 2])" + ")" * 100
EXPONENTIAL = {
    "defs that double steps": evaluating(chain_of_defs(60, "x", "F(x) + F(x)") + PAYING),
    "defs that call four times": evaluating(
        chain_of_defs(14, "[x[1] + d2, x[0]]", "F(F(F(F(x))))")
        + "repeat x = [0, 0] until x[0] >= 3 do f14(x)"
    ),
    "nested loops in a game": evaluating(f"maximize({NESTED_LOOPS})"),
    "a map to long tuples": mapping(lambda face: tuple(range(face, face + 20_000))),
    "a map to large distributions": mapping(lambda face: oddsmith.evaluate("d20000") + face),
    "a doubled list": evaluating("len(x)", {"x": reduce(lambda x, _: [x, x], range(60), [1])}),
}
"""Short inputs that stand for a vast amount of work. Each takes the limits."""
WAYS = {
    "evaluate": oddsmith.evaluate,
    "roll": oddsmith.roll,
    "simulate": partial(oddsmith.simulate, trials=10**9),
}

LARGE = {
    "+".join(["d2"] * 2000): "3000",
    "(" * 100 + "d6" + ")" * 100: "7/2",
    "let r = d200; " + "".join(f"if r == {i} then {i} else " for i in range(200)) + "0": "199/2",
    "def f(n) = if n == 0 then 0 else d{0, 1} + f(n - 1); f(1000)": "500",
    "def f(n) = if n == 0 then 0 else 1 + f(n - 1); f(4000)": "4000",
    "2323d1dl2": "2321",
    "".join(f"d2 + {i}\n" for i in range(5000)): "10001/2",
}


def last_mean(source):
    return oddsmith.run(source).tables[-1].rows[-1].distribution.mean


def shown(source, format, limits, dialect=None):
    return oddsmith.run(source, limits=limits, dialect=dialect).render(format)


def calls(seconds):
    """The stress that follows from an endless input lasts for `seconds`."""
    brief = oddsmith.Limits(seconds=seconds)
    for source in [*TOO_LARGE, *LARGE]:
        yield "run", source, partial(last_mean, source)
    for way, function in WAYS.items():
        for source in [*ENDLESS, *EASY_TO_ROLL]:
            # A call that is meant to succeed gets the usual time, since machines differ in speed.
            limits = None if way == "roll" and source in EASY_TO_ROLL else brief
            yield way, source, partial(function, source, limits=limits)
    for source in LONG_TO_SOLVE:
        yield "evaluate", source, partial(oddsmith.evaluate, source, limits=brief)
    for name, call in EXPONENTIAL.items():
        yield "exponential", name, partial(call, brief)
    small = oddsmith.Limits(seconds=seconds, megabytes=100)
    for source, format in HEAVY:
        yield "render", source, partial(shown, source, format, small)
    for source, dialect in FOREIGN:
        yield "dialect", source, partial(shown, source, "text", small, dialect)


def attempt(seconds):
    for way, source, call in calls(seconds):
        started = time.monotonic()
        try:
            found = {"answer": str(call())[:50]}
        except oddsmith.LimitError as error:
            found = {"limit": error.limit, "text": str(error), "line": error.line}
        found |= {"way": way, "source": source[-200:], "seconds": time.monotonic() - started}
        found["megabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(json.dumps(found), flush=True)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    threading.Thread(target=attempt, args=[float(sys.argv[1])]).start()
