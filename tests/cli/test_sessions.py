"""Whatever a session accepts, its saved file runs and gives the same answers."""

import io
from contextlib import redirect_stderr, redirect_stdout, suppress

import pytest
from hypothesis import example, given, note, settings
from hypothesis import strategies as st

import oddsmith
from oddsmith.cli import workbook
from oddsmith.cli.arguments import read_arguments
from oddsmith.cli.repl import Repl

NAME = st.sampled_from("abf")
VALUE = st.sampled_from(
    ["2", "-1", "d4", "a", "b + 1", "f", "f(d2)", "_", "_ + a", "[x: d2]", "a.x", "b.y", '"t"']
)
PART = st.one_of(
    VALUE,
    st.builds("let {} = {}".format, NAME, VALUE),
    st.builds("def {} = {}".format, NAME, VALUE),
    st.builds("def f(k) = k * {}".format, VALUE),
    st.builds("{} for n in 1..2".format, VALUE | st.just("n d2")),
    st.builds('"{{a}}": {}'.format, VALUE),
    st.sampled_from(
        [
            'table "t" by n',
            "table summary",
            'table "u" at least',
            "table highest 1",
            "table closest 1 to a",
            "(a)d2",
            "def b = if d2 == 1 then 0 else f; def f = if d2 == 1 then 1 else 2",
            "let [a, b] = [1, d2]",
        ]
    ),
)
SET = st.builds(":set {} = {}".format, NAME, VALUE | st.just("if d2 == 1 then 3 else b"))
LINE = SET | st.builds(
    lambda parts, end: "; ".join(parts) + end,
    st.lists(PART, min_size=1, max_size=2),
    st.sampled_from(["", "", "  # why"]),
)
TAKING_TURNS = "def b = if d2 == 1 then 0 else f; def f = if d2 == 1 then a else b"


def answers(report):
    return [(r.label, r.distribution) for table in report.tables for r in table.rows]


def session(lines, path, arguments=()):
    repl, shown = Repl(read_arguments(arguments), typed=False), []
    with redirect_stdout(screen := io.StringIO()), redirect_stderr(io.StringIO()):
        for line in lines:
            before = repl.report
            with suppress(oddsmith.OddsmithError):
                repl.obey(line)
            shown += answers(repl.report) if repl.report is not before else []
        path.unlink(missing_ok=True)
        with suppress(oddsmith.OddsmithError):
            repl.obey(f":save {path}")
    return shown, screen.getvalue()


@pytest.mark.slow
@settings(max_examples=300)
@given(st.lists(LINE, max_size=10), st.booleans())
@example(["def b = a + 1", "b", ":set a = 5", "b", ":set a = 7", ":set a = 8", "_ + b"], True)
@example(["let b = d4", "def f = a + b", "let b = 9", "f", ":set a = 5", "f + b"], False)
@example(["def f = 0", ":set a = 5", "let a = 9", "a", ":set a = 5", "a", ":set f = 6"], False)
@example([TAKING_TURNS, "b", ":set a = 5", "b; f", ":set f = 2", "b"], False)
@example(['table "t" by n', "n d6 for n in 1..2", "d6"], False)
@example(["table highest 1", "d4; d6", "d2", "d3"], False)
@example(["def f(k) = k.z", "def b = f(1)", "d2"], False)
def test_a_saved_session_gives_the_same_answers(tmp_path_factory, lines, with_a_setting):
    path = tmp_path_factory.getbasetemp() / "session.dice"
    shown, _ = session(["let a = 1", "d3", *lines], path, ["--set", "a=3"] * with_a_setting)
    note(path.read_text())
    report = oddsmith.load(path).run()
    assert report.render()
    assert [odds for _, odds in answers(report)] == [odds for _, odds in shown]


def test_a_value_that_set_replaces_is_kept_for_the_answers_that_used_it(tmp_path):
    lines = ["let ac = 9", "let dmg = 4", ":set ac = 10", "def hit = d20 >= ac", "hit  # easy"]
    session([*lines, ":set ac = 18", "hit"], path := tmp_path / "s.dice")
    assert path.read_text().splitlines() == [
        *["let ac = 10", "let dmg = 4", "def hit = d20 >= ac", "hit  # easy"],
        *["let ac = 18", "def hit = d20 >= ac", "hit"],
    ]


def test_a_definition_is_not_repeated_where_it_would_call_another_function(tmp_path):
    lines = ["let a = 1", "def f = max(a, 3)", "def max(x, y) = 99", "f", ":set a = 5", "f"]
    _, said = session(lines, path := tmp_path / "s.dice")
    assert answers(oddsmith.load(path).run()) == [("f", {3: 1})]
    assert "# def f = max(a, 3)" in path.read_text()
    assert "needs the built-in `max`" in said


def test_dice_from_the_command_line_are_saved_as_the_one_roll_that_they_replace(tmp_path):
    session(["let r = d20", "r == r"], path := tmp_path / "s.dice", ["--set", "r=d4"])
    assert oddsmith.load(path).evaluate() == {True: 1}


def test_a_variant_of_a_file_is_saved_with_its_settings(tmp_path):
    (rules := tmp_path / "rules.dice").write_text("let [n, s] = [1, 6]\ndef roll = n d(s)")
    session([f'use "{rules}" with n = 3', "roll"], path := tmp_path / "s.dice")
    assert oddsmith.load(path).evaluate().mean == 10.5


@pytest.mark.parametrize(("ending", "other"), [("dice", "anydice"), ("anydice", "dice")])
def test_save_says_which_notation_it_left_out(tmp_path, ending, other):
    _, said = session(["d4", ":from anydice", "output d6"], tmp_path / f"m.{ending}")
    assert f"left out. To save those: :save {tmp_path / f'm.{other}'}" in said


def test_anydice_lines_get_settings_and_an_else_of_their_own(tmp_path):
    lines = ["N: 1", "if N = 1 { X: 4 }", "else { X: 6 }", "output NdX"]
    path, arguments = tmp_path / "m.anydice", ["--from", "anydice", "--set", "N=3"]
    shown, _ = session(lines, path, arguments)
    assert [odds for _, odds in shown] == [oddsmith.evaluate("3d6")]
    assert oddsmith.load(path).evaluate() == oddsmith.evaluate("3d6")


def test_a_line_is_checked_with_only_the_definitions_that_it_needs(tmp_path, monkeypatch):
    sizes, check = [], workbook.check_names

    def counting(program, names):
        sizes.append(len(program.statements))
        return check(program, names)

    monkeypatch.setattr(workbook, "check_names", counting)
    session([line for k in range(30) for line in (f"let x{k} = d4", f"x{k} + 1")], tmp_path / "s")
    assert sizes == [1, 2] * 30
