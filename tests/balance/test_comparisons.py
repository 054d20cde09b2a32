"""What has changed between two versions of a file."""

import csv
import json
import pickle
from fractions import Fraction
from pathlib import Path

import pytest

import oddsmith
from oddsmith.cli.notebook import dice

OLD = """let units = [[name: "Orc", hp: 9, def dmg: d8], [name: "Rat", hp: 1, def dmg: d2]]
"damage": u.dmg for u in units
"hits": d20 > 10
"spread": 2d6
"word": d{"a", "b"}
"gone": d4
"same": d6!
expect "hits often": chance(d20 > 10) >= 50%
expect "cheap": 2 < 1
expect "dropped": true
"""
NEW = """let units = [[name: "Rat", hp: 2, def dmg: d2], [name: "Orc", hp: 9, def dmg: d10]]
"damage": u.dmg for u in units
"hits": d20 > 18
"spread": d{6, 8}
"word": d{"a": 3, "b": 2}
"fresh": d4
"same": d6 compound 6
expect "hits often": chance(d20 > 18) >= 50%
expect "cheap": 1 < 2
expect "<b>new</b>": true
"""


def compared(new, old):
    return oddsmith.run(new).against(oddsmith.run(old))


def test_rows_are_paired_and_sorted_by_their_relative_change():
    changes = compared(NEW, OLD)
    assert [(c.place.name, c.figure, c.old, c.new, c.change) for c in changes.changed] == [
        ("hits", "chance", Fraction(1, 2), Fraction(1, 10), Fraction(-2, 5)),
        ("spread", "distance", 7, 7, 1 - Fraction(10, 36)),
        ("damage (u = Orc)", "mean", Fraction(9, 2), Fraction(11, 2), 1),
        ("word", "distance", None, None, Fraction(1, 10)),
    ]
    assert [place.label for place in changes.added + changes.removed] == ["fresh", "gone"]
    assert changes.unchanged == 2
    labels = [[one.label for one in own] for own in changes.expectation_changes]
    assert labels == [["hits often"], ["cheap"], ["<b>new</b>"], ["dropped"]]
    assert str(pickle.loads(pickle.dumps(changes))) == str(changes)


def test_the_text_shows_old_new_and_change():
    lines = [" ".join(line.split()) for line in str(compared(NEW, OLD)).splitlines()]
    assert lines[2:6] == [
        "hits chance 50.00% 10.00% -40.00% -80.00%",
        "spread distance 7.00 7.00 72.22%",
        "damage (u = Orc) mean 4.50 5.50 +1.00 +22.22%",
        "word distance 10.00%",
    ]
    assert "newly broken hits often: 10.00% is below 50.00%" in lines
    assert "2 rows are unchanged." in lines


def test_titles_and_repeated_labels_keep_rows_apart():
    old = "table 'A'; 'x': 1; 'x': 2; table 'B'; 'x': 0"
    changes = compared("table 'B'; 'x': 5; table 'A'; 'x': 1; 'x': 2.001", old)
    assert [(c.place.title, c.new) for c in changes.changed] == [("B", 5), ("A", Fraction("2.001"))]
    assert str(changes).split("\n")[2].split() == [
        "B",
        "x",
        "mean",
        "0.00",
        "5.00",
        "+5.00",
        "from",
        "0",
    ]
    assert "2.000  2.001" in str(changes)


def test_a_table_of_means_is_compared_by_its_odds_where_the_means_are_equal():
    table = "table by n; 'x': {} for n in 2..3"
    changes = compared(table.format("n * d2 + 0"), table.format("n d2 + 0"))
    assert [(c.figure, c.change) for c in changes.changed] == [
        ("distance", Fraction(3, 4)),
        ("distance", Fraction(1, 2)),
    ]
    assert "No odds differ." in str(compared(table.format("n of d2"), table.format("n d2")))


def test_values_that_have_no_mean_are_shown():
    assert "[p: 1]  [p: 2]" in str(compared("'x': [p: 2]", "'x': [p: 1]"))


def test_csv_and_json_have_the_figures():
    changes = compared(NEW.replace('"fresh"', '"=1+1"'), OLD)
    lines = list(csv.reader(changes.render("csv").splitlines()))
    assert lines[1] == ["changed", "", "hits", "chance", "0.5", "0.1", "-0.4", "-0.8"]
    assert lines[5][:3] == ["added", "", "'=1+1"]
    found = json.loads(changes.render("json"))["comparison"]
    assert (found["changed"][0]["change"], found["unchanged"]) == ("-2/5", 2)


@pytest.mark.parametrize("format", ["markdown", "html", "tsv"])
def test_the_other_formats_show_the_same(format):
    text = compared(NEW, OLD).render(format)
    assert all(
        word in text for word in ("damage (u = Orc)", "newly broken", "2 rows are unchanged")
    )
    assert "<b>new" not in text or format == "tsv"


def test_what_cannot_be_compared_is_refused():
    report = oddsmith.run("d6")
    with pytest.raises(oddsmith.OddsmithError, match="only exact odds"):
        report.against(oddsmith.loads("d6").run(trials=9))
    with pytest.raises(TypeError, match="takes a Report"):
        report.against("d6")
    with pytest.raises(ValueError, match="formats are"):
        report.against(report).render("svg")


@pytest.fixture
def versions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.dice").write_text("let bonus = 1; let sides = 6; def hit = d(sides) + bonus")
    Path("old.dice").write_text("use 'rules.dice'; hit")
    Path("new.dice").write_text("use 'rules.dice' with bonus = 2; hit; expect mean(hit) < 5")


@pytest.mark.usefixtures("versions")
def test_the_command_the_repl_and_a_notebook_compare_files(call):
    status, out, _ = call("new.dice --against old.dice")
    assert (status, out.splitlines()[0]) == (3, "Changes from old.dice to new.dice")
    assert "hit mean 4.50 5.50" in out
    assert "hit mean 2.50 3.50" in call("new.dice --against old.dice --set sides=2")[1]
    assert "2 * hit mean 9.00 11.00" in call("new.dice '2 * hit' --against old.dice")[1]
    assert "hit mean 4.50 5.50" in call("", ":load new.dice\n:against old.dice\n")[1]
    assert "+22.22%" in dice("--against old.dice", Path("new.dice").read_text())._repr_html_()


@pytest.mark.usefixtures("versions")
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("new.dice --against missing.dice", 1, "cannot read missing.dice"),
        ("new.dice --against old.dice --format csv -o old.dice", 1, "is an input"),
        ("d6 --against old.dice", 1, "needs two files"),
        ("--against old.dice", 2, "use :against"),
        ("new.dice --against old.dice --simulate 9", 2, "cannot go with --simulate"),
        ("new.dice --against old.dice -o a.svg", 2, "has no chart"),
    ],
)
def test_mistakes_on_the_command_line(call, line, status, message):
    found, _, error = call(line)
    assert (found, message in error) == (status, True)


def test_csv_says_for_which_value_an_expectation_has_changed():
    program = "expect 'small': n < {} for n in 1..3"
    assert "newly broken,,small (n = 3)," in compared(*map(program.format, (3, 4))).render("csv")
