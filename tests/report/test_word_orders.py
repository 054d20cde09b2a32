"""Words are ranked by the tests of the `match` that gives them, and otherwise have no order."""

import csv
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction as F

import pytest

import oddsmith

MOVE = '2d6 match >=10 as "hit", 7..9 as "partial", other as "miss"'
DEGREES = """def check(dc) = d20 match
  >=(dc + 10) as "critical", <=(dc - 10) as "fumble", >=dc as "success", other as "failure"
"""


def at_least(source):
    lines = oddsmith.run(source).render("csv", view="at-least").splitlines()[1:]
    return [(measure, word, F(exact)) for *_, measure, word, _, exact in csv.reader(lines)]


@pytest.mark.parametrize(
    ("source", "ranked"),
    [
        (MOVE, {"miss": 1, "partial": F(21, 36), "hit": F(6, 36)}),
        ('d6 match 1..3 as "z", 4..5 as "y", other as "x"', {"z": 1, "y": F(1, 2), "x": F(1, 6)}),
        (DEGREES + "check(11)", {"fumble": 1, "failure": F(19, 20), "success": F(1, 2)}),
        (
            'let foe = d2; d2 match >foe as "win", ==foe as "tie", other as "lose"',
            {"lose": 1, "tie": F(3, 4), "win": F(1, 4)},
        ),
        ('d6! match >=7 as "big", other as "small"', {"small": 1, "big": F(1, 6)}),
        ('(d4 >= 4) match true as "hit", false as "miss"', {"miss": 1, "hit": F(1, 4)}),
    ],
)
def test_the_words_of_a_match_are_ranked_by_their_tests(source, ranked):
    assert at_least(source) == [("at least", *pair) for pair in ranked.items()]
    odds = pickle.loads(pickle.dumps(oddsmith.evaluate(source)))
    for word, chance in ranked.items():
        assert odds.at_least(word) == chance
        assert odds.at_most(word) == 1 - chance + odds[word]
    assert [odds.minimum, odds.maximum] == [next(iter(ranked)), list(ranked)[-1]]
    assert odds.median == [word for word in ranked if ranked[word] > F(1, 2)][-1]


def test_a_word_that_cannot_come_up_still_has_its_rank():
    odds = oddsmith.evaluate(DEGREES + "check(11)")
    assert (odds.at_least("critical"), odds.at_most("critical")) == (0, 1)


def test_rows_that_share_no_word_are_ranked_together():
    report = oddsmith.run('"{n}": (n + d2) match >=9 as "hit", other as "miss" for n in [10, 0]')
    assert report.render(view="at-least").split()[:4] == ["at", "least", "miss", "hit"]


def test_a_field_and_an_estimate_keep_the_ranks():
    assert oddsmith.evaluate(f"[move: ({MOVE})]").marginal("move").at_least("hit") == F(1, 6)
    with ThreadPoolExecutor(2) as threads:
        for executor in (None, threads):
            estimate = oddsmith.simulate(MOVE, trials=400, seed=1, executor=executor)
            assert estimate.at_least("partial") == estimate["partial"] + estimate["hit"]


@pytest.mark.parametrize(
    "source",
    [
        'if d20 >= 10 then "hit" else "miss"',
        'd{"hit", "miss"}',
        'd6 match [1, 6] as "hit", other as "miss"',
        'd{"a", "b"} match "a" as "hit", other as "miss"',
        f'if d20 == 20 then "crit" else ({MOVE})',
        'def f(x) = x match >0 as "hit", other as "miss"; def g(x) = x match <1 as "hit", '
        'other as "miss"; if d2 == 1 then f(dF) else g(dF)',
    ],
)
def test_other_words_are_shown_exactly_with_a_note(source):
    odds = oddsmith.evaluate(source)
    assert {(word, chance) for _, word, chance in at_least(source)} == set(odds.items())
    assert {measure for measure, _, _ in at_least(source)} == {"exactly"}
    for format in ("text", "markdown", "html", "svg", "tsv"):
        assert odds.render(format, view="at-most").count("no order") == 1
    for question in (
        lambda: odds.at_least("hit"),
        lambda: odds.at_most("hit"),
        lambda: odds.median,
    ):
        with pytest.raises(oddsmith.EvaluationError, match="no order"):
            question()
