import operator
import pickle
import random
import secrets
from collections import Counter
from fractions import Fraction
from functools import partial
from itertools import count

import pytest
from brute import fair, odds
from hypothesis import given, settings
from hypothesis import strategies as st

import oddsmith
from oddsmith import Distribution, EvaluationError, LimitError, Limits, Record, evaluate

D6 = evaluate("d6")
OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "^": operator.pow,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "of": operator.matmul,
}
NUMBERS = st.integers(-3, 4) | st.sampled_from([Fraction(1, 2), Fraction(-5, 3)])
OTHERS = ["d6 > 2", 'd{"a", "b"}', "[d2, d2]", "d{[a: 1], [b: 2], 0}"]
DICE = st.lists(NUMBERS, min_size=1, max_size=4).map(Distribution) | st.sampled_from(OTHERS).map(
    evaluate
)


def outcome(work):
    try:
        found = work()
    except EvaluationError as error:
        return error.message
    return list(found.items()), found.kinds, found.unresolved


@pytest.mark.parametrize("symbol", OPERATORS)
@settings(max_examples=60)
@given(DICE, DICE | NUMBERS, st.booleans())
def test_each_operator_agrees_with_the_language(symbol, a, b, swapped):
    a, b = (b, a) if swapped else (a, b)
    ours = outcome(lambda: OPERATORS[symbol](a, b))
    theirs = outcome(lambda: evaluate(f"(a) {symbol} (b)", {"a": a, "b": b}))
    assert ours == theirs or (type(ours), type(theirs)) == (str, str)


@given(DICE)
def test_abs_agrees_with_the_language(a):
    assert outcome(lambda: abs(a)) == outcome(lambda: evaluate("abs(a)", {"a": a}))


@given(st.lists(st.integers(1, 5), min_size=1, max_size=4).map(Distribution))
def test_a_map_to_distributions_agrees_with_the_language(a):
    ours = a.map(lambda n: evaluate(f"d{n}") if n % 2 else -n)
    assert ours == evaluate("let n = a; if n % 2 == 1 then d(n) else -n", {"a": a})


def test_operators_against_counting():
    two = [(1, fair(6))] * 2
    assert (D6 > D6) == odds(lambda a, b: a[0] > b[0], *two)
    assert odds(lambda a, b: Fraction(a[0], b[0]), *two) == D6 / D6
    assert odds(lambda a, b: a[0] + b[0], *two) == 2 @ D6
    assert abs(D6 - D6) ** 2 % 5 == odds(lambda a, b: (a[0] - b[0]) ** 2 % 5, *two)


@pytest.mark.parametrize("symbol", OPERATORS)
def test_an_open_ended_side_loses_no_probability(symbol):
    endless = evaluate("d6!")
    ours = OPERATORS[symbol](endless, 2)
    assert sum(ours.values()) + ours.unresolved == 1
    theirs = evaluate(f"(a) {symbol} (2)", {"a": endless})
    assert (ours, ours.unresolved) == (theirs, theirs.unresolved)


def test_what_is_known_of_a_tail_is_used():
    endless = evaluate("d6!")
    assert (endless >= 7) == {False: Fraction(5, 6), True: Fraction(1, 6)}
    assert (3 @ endless).mean == Fraction(63, 5)
    assert (endless @ D6).mean == Fraction(21, 5) * Fraction(7, 2)
    assert abs(-endless).mean == Fraction(21, 5)
    assert D6.map(lambda n: endless if n > 3 else 0).unresolved == endless.unresolved / 2


def test_a_comparison_has_no_truth_of_its_own():
    for comparison in (D6 > 3, D6 <= 3, pickle.loads(pickle.dumps(D6 < D6))):
        with pytest.raises(TypeError, match=r"probability\(True\)"):
            bool(comparison)
    assert evaluate("d6 > 3")
    assert (D6 > 3) + 1
    assert evaluate("1d6") == D6
    plain = Distribution([False, True])
    for format in ("text", "markdown", "csv", "tsv", "json", "svg", "html"):
        assert (D6 > 3).render(format) == plain.render(format)


@pytest.mark.parametrize(
    "work", [lambda d: 500 @ d, lambda d: d**10**7, lambda d: d.map(lambda n: evaluate("d200"))]
)
def test_composing_obeys_the_limits(work):
    with pytest.raises(LimitError):
        work(evaluate("d6", limits=Limits(outcomes=100)))


def test_what_is_made_of_an_estimate_is_one():
    estimate = oddsmith.simulate("d6", trials=50, seed=1)
    made = [estimate > 2, 2 @ estimate, abs(estimate), D6.map(lambda _: estimate)]
    assert [one.trials for one in made] == [50] * 4


def test_a_sample_follows_the_odds_and_its_seed():
    loaded = Distribution({"a": 1, (True, 2): 3})
    draws = loaded.sample(4_000, seed=1)
    assert draws == loaded.sample(4_000, seed=1) != loaded.sample(4_000, seed=2)
    assert abs(Counter(draws)[True, 2] - 3_000) < 110  # four standard deviations
    assert loaded.sample(0) == []
    with pytest.raises(ValueError, match="0 or more"):
        loaded.sample(-1)


def test_a_sample_does_not_leave_out_what_is_unresolved():
    with pytest.raises(EvaluationError, match="unresolved"):
        evaluate("d2!", limits=Limits(tolerance=0.4)).sample(100_000, seed=1)


def test_floats():
    assert evaluate("d2 / 2").to_floats() == {0.5: 0.5, 1: 0.5}
    assert Distribution([Fraction(1, 3), Fraction(10**30 + 1, 3 * 10**30)]).to_floats() == {
        1 / 3: 1
    }
    assert sum(evaluate("3000d2").to_floats().values()) == pytest.approx(1)
    (entry,) = oddsmith.run("[a: k] for k in [1/4]").to_dicts(floats=True)
    found = [entry["k"], entry["outcome"].a, entry["probability"]]
    assert (found, set(map(type, found))) == ([0.25, 0.25, 1], {float})


@pytest.mark.parametrize(
    ("source", "function", "definition"),
    [
        ("f(d4)", lambda n: D6 * n, "def f(n) = d6 * n"),
        ("f(2d4) - f(2d4)", lambda n: n // 2, "def f(n) = n // 2"),
        ("f + f", lambda: D6, "def f = d6"),
        ("f(1) + f(1, c: d2)", lambda a, b=2, c=5: a + b * c, "def f(a, b = 2, c = 5) = a + b * c"),
        ("f(d4, d4, 2)", max, "def f(a, b, c) = max(a, b, c)"),
        ("f(sorted(3d4))", lambda xs: xs[1], "def f(xs) = xs[1]"),
        ("f([a: d2 > 1])", lambda r: {"b": not r.a}, "def f(r) = [b: not r.a]"),
        ("(3 of f(1)) keep highest", lambda n: D6 + n, "def f(n) = d6 + n"),
        ("f(1) reroll 1", lambda n: D6, "def f(n) = d6"),
        ("def two(def g) = g(g(d2)); two(f)", lambda n: D6 + n, "def f(n) = d6 + n"),
        ("repeat x = 0 until x > 5 do f(x) yield steps", lambda x: D6 + x, "def f(x) = d6 + x"),
        ("best(f(choose([1, 2, 3])))", lambda n: D6 % n, "def f(n) = d6 % n"),
        ("def g(n) = if n > 6 then n else g(f(n)); g(0)", lambda n: D6 + n, "def f(n) = d6 + n"),
        ("let x = d3 - 1; x > 0 and f(x) > 3", lambda n: 6 // n, "def f(n) = 6 // n"),
        ("f(d2, d2)", lambda n, N: n - 2 * N, "def f(a, b) = a - 2 * b"),
    ],
)
def test_a_function_is_as_a_def(source, function, definition):
    expected = evaluate(f"{definition}; {source}")
    assert evaluate(source, {"f": function}) == expected
    assert evaluate(f"{definition}; {source}", {"f": function}) == expected
    assert set(oddsmith.simulate(source, {"f": function}, trials=50, seed=1)) <= set(expected)
    assert oddsmith.roll(source, {"f": function}, seed=1).value in expected


def test_a_function_replaces_a_def_and_gets_pythons_values():
    seen = []
    source = 'def f(a, b) = 0; f(true, [x: [1/2, "a"]])'
    assert list(evaluate(source, {"f": lambda *given: seen.append(given) or 7})) == [7]
    assert set(seen) == {(True, Record({"x": (Fraction(1, 2), "a")}))}
    assert seen[0][0] is True


def test_a_function_of_an_open_ended_roll_leaves_the_rest_unresolved():
    found = evaluate("f(d6!)", {"f": lambda n: n % 2})
    assert 0 < found.unresolved <= Fraction(1, 10**12)
    assert 0 < Fraction(3, 5) - found[1] <= found.unresolved


def test_a_function_may_use_the_library():
    def inner(n):
        return evaluate("best(if choose([true, false]) then d2 else n)", {"n": n})

    report = oddsmith.run("f(d2)", {"f": inner})
    assert report.tables[0].rows[0].distribution == {1: Fraction(1, 4), 2: Fraction(3, 4)}
    assert not report.strategy().choices


@pytest.mark.parametrize(
    "source",
    [
        "1 + f(d4 - 1)",
        "repeat x = 1 until x > 9 do x + f(d4 - 1)",
        "maximize(choose([1, 2]) + f(d4 - 1))",
        "def g(n) = if n == 0 then 0 else f(d4 - 1) + g(n - 1); g(3)",
    ],
)
def test_a_functions_exception_comes_with_the_place_of_the_call(source):
    for work in (evaluate, lambda *given: oddsmith.simulate(*given, trials=99, seed=1)):
        with pytest.raises(ZeroDivisionError) as raised:
            work(source, {"f": lambda n: 6 // n})
        place = f"line 1, column {source.index('f(d4') + 1}: in the call `f(0)`"
        assert raised.value.__notes__[0].startswith(place)


@pytest.mark.parametrize(
    ("source", "function", "message"),
    [
        ("f(1)", lambda n: None, r"the result of `f\(1\)`: a value must be"),
        ("f(1)", lambda n: oddsmith.simulate("d6", trials=9), "an estimate"),
        ("f(1, 2)", lambda n: n, "takes 1 argument"),
        ("f(1)", lambda n, *, k: n, "keyword-only"),
    ],
)
def test_a_function_that_does_not_fit(source, function, message):
    with pytest.raises(EvaluationError, match=message):
        evaluate(source, {"f": function})


def test_equality_gives_truths_as_the_other_comparisons_do():
    d6, coin = oddsmith.evaluate("d6"), oddsmith.Distribution(["heads", "tails"])
    assert dict((d6 == 6) * d6) == {0: Fraction(5, 6)} | dict.fromkeys(range(1, 7), Fraction(1, 36))
    assert dict(d6 != d6) == {False: Fraction(1, 6), True: Fraction(5, 6)}
    assert ("heads" == coin).probability(True) == Fraction(1, 2)  # noqa: SIM300
    assert (3 @ (d6 == 1.0)).mean == Fraction(1, 2)
    assert oddsmith.evaluate("2 of six", {"six": d6 == 6}).mean == Fraction(1, 3)
    assert str(d6 == 6) == "outcome: 16.67%"
    for copy in (pickle.loads(pickle.dumps(d6 == 6)), oddsmith.Distribution(d6 == 6)):
        assert copy[True] == Fraction(1, 6)


def test_equality_in_an_if_compares_the_distributions_and_rolls_nothing(monkeypatch):
    d6, also_d6, six = [oddsmith.evaluate(source) for source in ("d6", "7 - d6", "6")]
    monkeypatch.setattr("oddsmith.distribution._combined", None)
    assert [bool(d6 == x) for x in (also_d6, six, 6, "a", None)] == [True] + [False] * 4
    assert [bool(d6 != x) for x in (also_d6, six, 6, "a", None)] == [False] + [True] * 4
    assert not six == 6  # noqa: SIM201
    assert (six == {6: 1}, six != {6: 1}) == (True, False)
    assert len({d6, also_d6, six}) == 2


@pytest.mark.parametrize(
    ("source", "function"),
    [
        ("f", lambda: random.randint(1, 6)),
        ("f(d6)", lambda n: n + (random.random() < 0.05)),
        ("f(d20)", lambda n: random.randint(1, 6) if n == 20 else n),
        ("sum([f(x) for x in 9d6])", lambda n: n * secrets.randbelow(100)),
        ("f(1)", lambda n, counter=count(): D6 + next(counter)),  # noqa: B008
    ],
)
def test_a_function_that_rolls_its_own_dice_is_refused(source, function):
    for work in (evaluate, partial(oddsmith.simulate, trials=500, seed=1)):
        with pytest.raises(EvaluationError, match="different results"):
            work(source, {"f": function})


def test_a_function_may_use_random_if_its_results_repeat():
    def shuffled(n):
        random.shuffle(faces := list(range(n)))
        return sum(faces)

    assert evaluate("f(d4)", {"f": shuffled}).mean == Fraction(0 + 1 + 3 + 6, 4)


def test_an_exception_in_a_mapped_function_leaves_as_itself():
    with pytest.raises(OverflowError):
        oddsmith.evaluate("d6").map(lambda face: 10.0 ** (face * 400))
