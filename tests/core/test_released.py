"""What earlier releases stored still opens, whole and with the same meaning."""

import csv
import pickle
from fractions import Fraction
from pathlib import Path

import pytest

import oddsmith
from oddsmith import editing

RELEASED = Path(__file__).parents[1] / "released"
SECOND, THIRD = RELEASED / "be6ebd6", RELEASED / "7b207d0"


def released(kind, folder=RELEASED):
    return pickle.loads((folder / f"{kind}.pickle").read_bytes())


def test_a_released_distribution_opens():
    odds = released("distribution")
    assert (odds.mean, odds[7], odds.label) == (Fraction(21, 5), Fraction(1, 36), "d6!")
    assert (odds + 1).mean == Fraction(26, 5)


def test_a_released_report_and_script_mean_what_their_file_does():
    fresh = oddsmith.load(RELEASED / "game.dice").run()
    assert released("script").run() == fresh
    assert released("report").render() == fresh.render()
    # That release did not keep the values of `for` names, which fill the columns after the sixth.
    old, new = (csv.reader(r.render("csv").splitlines()) for r in (released("report"), fresh))
    assert list(old) == [line[:6] for line in new]
    assert released("report").notices == ()


@pytest.mark.parametrize("folder", [RELEASED, SECOND, THIRD])
def test_a_released_roll_opens(folder):
    assert released("roll", folder) == oddsmith.roll("4d6kh3", seed=1)


def exact_figures(text):
    """Leaves out the minimum, since be6ebd6 gave one for which it had no proof."""
    lines = [line for line in csv.reader(text.splitlines()[1:]) if line[2] != "minimum"]
    return [(*line[:4], Fraction(line[5])) for line in lines if line[5]]


def test_a_report_of_the_second_release_has_the_figures_that_it_had():
    report = released("report", SECOND)
    written = (SECOND / "report.csv").read_text("utf-8")
    assert exact_figures(report.render("csv")) == exact_figures(written)
    _, *closed = (SECOND / "report.txt").read_text("utf-8").split("\n\n")
    # The corner of a table `by` a name now has the name of its other axis too.
    now = report.render().replace("w \\ ac", "ac").split("\n\n")[1:]
    assert [block.split() for block in now] == [block.split() for block in closed]
    assert report.expectations == []
    assert "a formula" in report.explanation()
    assert released("table", SECOND) == report.tables[2]
    assert released("row", SECOND).params == {"w": "d20", "ac": 8}
    assert released("notice", SECOND) == report.notices[0]


def test_its_scripts_run():
    rows = [row for table in released("script", SECOND).run().tables for row in table.rows]
    assert rows[0].distribution.mean == Fraction(15, 4)
    assert rows[-2].distribution.mean == Fraction(17, 4)
    assert released("anydice", SECOND).evaluate().mean == 7
    assert released("program", SECOND) == oddsmith.parse("let r = 3d6; [a: r count 6]")


def test_its_distributions_keep_what_they_know():
    assert released("distribution", SECOND).mean == Fraction(15, 4)
    assert released("estimate", SECOND).trials == 100
    with pytest.raises(oddsmith.EvaluationError, match="infinite"):
        _ = released("infinite", SECOND).mean


def test_its_small_things_open():
    assert released("record", SECOND) == {"hits": 2, "banes": 1}
    assert released("limits", SECOND) == oddsmith.Limits(seconds=2, states=99)
    assert list(released("strategy", SECOND)) == []


def test_its_errors_open():
    assert "missing.dice" in released("error", SECOND).message
    assert released("parse_error", SECOND).readings[0] == "4d6 keep highest 3"
    assert released("evaluation_error", SECOND).message == "this can divide by zero"
    assert released("limit_error", SECOND).limit == "outcomes"


def test_a_script_and_a_report_of_the_third_release_mean_what_their_file_does():
    fresh = oddsmith.load(THIRD / "game.dice").run()
    assert released("script", THIRD).run() == fresh
    assert released("report", THIRD).tables[1:] == fresh.tables[1:]
    assert "≈17.64" in released("report", THIRD).render()
    text = 'use "rules.dice"; let r = [1..3, 9]; d6 in r'
    assert released("program", THIRD) == oddsmith.parse(text)


def test_the_distributions_of_the_third_release_open():
    assert released("exploding", THIRD).mean == Fraction(21, 5)
    assert released("falling", THIRD)[10] == Fraction(1, 6)
    assert released("words", THIRD)["hit"] == Fraction(1, 6)
    assert released("estimate", THIRD).trials == 100
    with pytest.raises(TypeError, match="no one truth"):
        bool(released("comparison", THIRD))


def test_the_small_things_of_the_third_release_open():
    assert released("limits", THIRD) == oddsmith.Limits(seconds=2, states=99)
    assert released("strategy", THIRD).all_positions
    assert released("notice", THIRD).span.text
    assert "the player" in str(released("played_roll", THIRD))


def test_released_records_open():
    odds = released("records", THIRD)
    assert [(dict(record), chance) for record, chance in odds.items()] == [
        ({"hits": 1, "kind": "axe"}, Fraction(1, 2)),
        ({"hits": 2, "kind": "axe"}, Fraction(1, 2)),
    ]


def test_the_errors_of_the_third_release_keep_their_hints():
    ambiguous, misspelt, endless = released("errors", THIRD)
    assert ambiguous.readings == ("4d6 keep highest 3", "4d6 keep ==3")
    assert "For that many dice:\n  4d6 keep highest 3" in str(ambiguous)
    assert (misspelt.hint, misspelt.column) == ("Did you mean `bonus`?", 16)
    assert endless.limit == "call_depth"
    assert editing.diagnostic(misspelt, "let bonus = 1; bonsu").place == (15, 20)


def test_a_notice_of_the_third_release_keeps_its_reading():
    notice = released("notice_with_a_reading", THIRD)
    assert notice.readings == ("def f(a, b) = a; f(1, b: 2) for b in [2]",)
    assert notice.hint.endswith(notice.readings[0])


def test_what_the_third_release_gave_to_editors_opens():
    diagnostic, keyword, parameter = released("editing", THIRD)
    assert diagnostic.fixes[0].reading == "4d6 keep highest 3"
    assert (keyword.text, keyword.kind) == ("let", "keyword")
    assert parameter == ("a", "number", 8, 9)
