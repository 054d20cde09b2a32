"""`expect` and `note`, in each format and in each way of running a program."""

import json
import pickle
from fractions import Fraction
from pathlib import Path

import pytest

import oddsmith
from oddsmith.cli.notebook import dice

TARGETS = 'd2; expect "d{n} is fair": mean(d(n)) <= 3 for n in 4..7 if n != 5'
FAILURES = ["Failed: d6 is fair: 3.50 is above 3", "Failed: d7 is fair: 4 is above 3"]


def test_a_report_lists_each_expectation():
    report = oddsmith.run(TARGETS)
    assert [(one.label, one.holds, one.params) for one in report.expectations] == [
        ("d4 is fair", True, {"n": 4}),
        ("d6 is fair", False, {"n": 6}),
        ("d7 is fair", False, {"n": 7}),
    ]
    assert str(report).splitlines()[-3:] == ["1 of 3 expectations holds.", *FAILURES]
    assert str(pickle.loads(pickle.dumps(report))) == str(report)
    assert oddsmith.evaluate(TARGETS).mean == Fraction(3, 2)
    assert len(oddsmith.loads(TARGETS).rolls()) == 1
    assert oddsmith.loads(TARGETS).run(trials=10).expectations == report.expectations


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        ("chance(d20 >= 10) in 60%..70%", "55.00% is not in 60.00%..70.00%"),
        ("chance(d20 >= 10) > 0.6", "55.00% is not above 60.00%"),
        ("1/3 == 0.3333", "0.33333 is not equal to 0.33330"),
        ("5 in [1..3, 9]", "5 is not in [1..3, 9]"),
        ("5 in [1, 2]", "5 is not in [1, 2]"),
        ("'a' = 'b'", '"a" is not equal to "b"'),
        ("1 < 2 and 3 < 2 and 1 / 0 > 1", "3 is not below 2"),
        ("1 > 2 or 2 != 2", "1 is not above 2, and 2 is equal to 2"),
        ("not (1 >= 2 or 3 >= 2)", "3 is at least 2"),
        ("if 1 < 2 then 3 >= 4 else 1 / 0 > 1", "3 is below 4"),
        ("maximize((d2 reroll any) == 2) < 0.5", "75.00% is not below 50.00%"),
    ],
)
def test_a_failure_shows_the_values_that_were_compared(condition, reason):
    assert str(oddsmith.run(f"expect 'x': {condition}")).splitlines()[-1] == f"Failed: x: {reason}"


def test_an_expectation_without_a_label_is_named_by_its_text():
    source = "def fair(u) = u.n < 2; expect fair(u) for u in [[name: 'Orc', n: 3]]"
    assert str(oddsmith.run(source)) == "0 of 1 expectation holds.\nFailed: fair(u) (u = Orc)"
    assert str(oddsmith.run("expect 'x': n < 2 for n in 1..2")).endswith(
        "x (n = 2): 2 is not below 2"
    )


@pytest.mark.parametrize("condition", ["(1 + 2) * 2 > 5", "-1 < 0", "[1][0] == 1", "[1, 2] != [2]"])
def test_a_condition_can_start_with_a_bracket_or_a_minus(condition, call):
    assert oddsmith.run(f"expect {condition}").expectations[0].holds
    assert call("", f"expect {condition}\n") == (0, "1 of 1 expectation holds.\n", "")


@pytest.mark.parametrize(
    ("source", "mean"),
    [
        ("let expect = 2; expect", 2),
        ("let expect = 2; expect d6", 7),
        ("let expect = 2; expect -1", 1),
        ("let expect = [4, 5]; expect [1]", 5),
        ("def expect(a, b) = a + b; expect (1, 2)", 3),
        ("expect d1 for expect in [3]", 3),
        ("let note = 2; let use = 3\nnote\n'x': note + use", 5),
    ],
)
def test_the_new_words_can_still_be_names(source, mean):
    assert oddsmith.evaluate(source).mean == mean


def test_a_parameter_or_a_used_file_can_define_expect_too(call):
    assert oddsmith.evaluate("expect d1", {"expect": 4}) == {4: 1}
    files = {"a.dice": "def expect(x) = x + 1"}
    assert oddsmith.loads("use 'a.dice'; expect (2)", files=files).evaluate() == {3: 1}
    assert call("", "def expect(x) = x + 1\nexpect (2)\n")[1] == "expect (2): 3\n"


@pytest.mark.parametrize("source", ["expect d6 > 3", "let r = d6; expect r > 3", "expect 1d6 > 3"])
def test_a_condition_that_rolls_is_offered_a_chance(source):
    with pytest.raises(oddsmith.EvaluationError, match="depends on a roll") as refusal:
        oddsmith.run(source)
    (reading,) = refusal.value.readings
    assert "expect chance(" in reading
    assert "let" in source or oddsmith.run(reading).expectations[0].holds


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("expect chance(d6 > 3)", "must be true or false"),
        ("expect 1 > 2 given 1 > 0", "cannot have a `given`"),
        ("expect typo > 2", "`typo` is not defined"),
        ("expect 'x':", "stops short"),
        ("{ let a = 1; expect a > 0 }", "must end in a plain expression"),
        ("note 'x'", "no output"),
        ("note hello; d6", "cannot stand here"),
    ],
)
def test_mistakes_are_errors(source, message):
    with pytest.raises(oddsmith.OddsmithError, match=message):
        oddsmith.run(source)


def test_expectations_count_towards_the_limit_on_rows():
    with pytest.raises(oddsmith.LimitError, match="rows"):
        oddsmith.run("expect n > 0 for n in 1..3; " * 2, limits=oddsmith.Limits(rows=5))


@pytest.mark.parametrize("format", ["text", "markdown", "html", "json", "csv", "tsv", "svg"])
def test_every_format_exits_with_3_and_shows_the_failures_somewhere(call, format):
    status, out, error = call(f"'{TARGETS}' --format {format}")
    is_shown = format in ("text", "markdown", "html", "json")
    assert (status, "d7 is fair" in out) == (3, is_shown)
    assert error.splitlines()[1:] == ([] if is_shown else FAILURES)


def test_json_has_the_values_of_both_sides():
    listed = json.loads(oddsmith.run(TARGETS).render("json"))["expectations"]
    assert listed[1] == {
        "label": "d6 is fair",
        "holds": False,
        "params": {"n": 6},
        "comparisons": [{"left": {"number": "7/2"}, "sign": "<=", "right": 3}],
    }


def test_the_status_and_the_failures_in_other_ways_of_running(call, tmp_path):
    assert call("'expect 1 < 2'")[0] == 0
    status, out, error = call(f"'{TARGETS}' -o '{tmp_path}/a.html'")
    assert (status, out, error.splitlines()[1:]) == (3, "", FAILURES)
    assert call(f"'{TARGETS}' --jobs 2") == call(f"'{TARGETS}'") == call("", TARGETS + "\n")
    assert 'class="failed"' in dice("", TARGETS)._repr_html_()


def test_the_repl_saves_expectations_and_notes_and_they_leave_the_last_mechanic(call, tmp_path):
    typed = f"d4\nnote 'Hello.'\nexpect mean(_) > 2\n2 * _\n:save {tmp_path}/s.dice\n"
    assert call("", typed)[0] == 0
    report = oddsmith.load(tmp_path / "s.dice").run()
    assert ("Hello." in str(report), report.expectations[0].holds) == (True, True)
    assert report.tables[0].rows[-1].distribution.mean == 5


NOTED = "note 'n1'; table 'T1'; note 'n2'; 'r1': 1; note 'n3'; 'r2': 2; note 'n4'; table 'T2'; d2"


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_a_note_is_shown_where_it_stands(format):
    text = oddsmith.run(NOTED).render(format).rpartition("</style>\n<p")[2]
    places = [text.index(word) for word in ["n1", "T1", "n2", "r1", "n3", "r2", "n4", "T2"]]
    assert places == sorted(places)


@pytest.mark.parametrize("format", ["csv", "tsv", "json", "svg"])
def test_a_note_changes_nothing_in_the_other_formats(format):
    plain = "; ".join(part for part in NOTED.split("; ") if "note" not in part)
    assert oddsmith.run(NOTED).render(format) == oddsmith.run(plain).render(format)


@pytest.mark.parametrize(
    ("note", "markdown"),
    [("- <b>{x}*", "\\- &lt;b&gt;\\{x\\}\\*"), ("    1. a", "1\\. a"), ("1.5 a", "1.5 a")],
)
def test_a_note_stays_text(note, markdown):
    report = oddsmith.run(f"note '{note}'; d2")
    assert report.render("markdown").startswith(markdown + "\n")
    assert "<b>{" not in report.render("html")


def test_several_files_are_each_headed_by_their_name(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.dice").write_text("note 'First.'; 'x': 1; expect 1 > 2")
    Path("b.dice").write_text("'x': 2")
    assert call("a.dice b.dice")[1].split("\n\n") == [
        *["=== a.dice ===", "First.", "x: 1", "=== b.dice ===", "x: 2"],
        "0 of 1 expectation holds.\nFailed: a.dice: 1 > 2: 1 is not above 2\n",
    ]
    for format in ("markdown", "html", "json", "csv", "tsv", "svg"):
        out = call(f"a.dice b.dice --format {format}")[1]
        assert out.index("a.dice") < out.index("b.dice")
    assert "===" not in call("b.dice")[1]
