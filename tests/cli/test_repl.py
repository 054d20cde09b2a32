"""The REPL, with its lines piped in."""

import io
import re
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import oddsmith
from oddsmith.cli.command import main
from oddsmith.cli.help import OVERVIEW, TOPICS
from oddsmith.core.builtins import FUNCTIONS


@pytest.fixture
def typing(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*lines, arguments=()):
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines) + "\n"))
        status = main(arguments)
        out, error = capsys.readouterr()
        assert status == bool(error)
        return re.sub(" +", " ", out), error

    return run


def test_definitions_are_remembered_and_there_is_no_prompt(typing):
    assert typing("def hit = d20 >= 11", "hit") == ("hit: 50.00%\n", "")


def test_an_unfinished_statement_goes_on(typing):
    assert typing("(d4 +", "1) > 4")[0].endswith("25.00%\n")
    assert "never closed" in typing("(d4 +")[1]


def test_the_last_mechanic_is_a_recipe(typing):
    out, _ = typing("d2", "_ + _", "_ + _ == 8")
    assert out.endswith("6.25%\n")


def test_a_failed_line_changes_nothing(typing):
    out, error = typing("let n = 1", "d2", "let n = 2; d0", "let m = oops", ":names", "_ > n")
    assert out.endswith("let n = 1\n_ > n: 50.00%\n")
    assert error.count("error:") == 2


def test_view_exact_roll_and_quit(typing):
    out, error = typing("d3", ":view at-least", ":exact", ":roll 2d1", ":quit", "d0")
    assert all(text in out for text in ("2 66.67%", "2 2/3", "2d1: [1, 1] = 2"))
    assert not error


def test_what_is_saved_runs_and_loads(typing):
    typing(
        "def hit = d20 >= 11", "2 of hit", "oops", "_ + n", ":save mine", arguments=["--set", "n=1"]
    )
    assert oddsmith.load("mine.dice").evaluate()[3] == Fraction(1, 4)
    assert typing(":load mine.dice", "hit")[0].endswith("hit: 50.00%\n")
    assert typing("hit", arguments=["-i", "mine.dice"]) == ("hit: 50.00%\n", "")
    assert "exists already" in typing("d6", ":save mine.dice")[1]


def test_a_chart_is_saved(typing):
    typing("2d6; d12", ":save chart.svg")
    assert Path("chart.svg").read_text(encoding="utf-8") == oddsmith.run("2d6; d12").render("svg")


def test_a_misspelt_command(typing):
    assert "Did you mean `:help`?" in typing(":hlep")[1]


@pytest.mark.parametrize("topic", ["", *TOPICS])
def test_the_examples_in_the_help_run(typing, topic):
    text = TOPICS.get(topic, OVERVIEW)
    assert typing(f":help {topic}")[0] == re.sub(" +", " ", text)
    out, error = typing(*re.findall("^  .*", text, re.MULTILINE))
    assert ("%" in out, error) == (True, "")


def test_the_help_describes_every_function(typing):
    assert typing(":help FLOOR")[0] == "floor(x): Rounds a number down.\n"
    assert set(FUNCTIONS) <= set(typing(":help functions")[0].split())


def test_set_replaces_a_definition_where_it_stands(typing):
    out, _ = typing("let n = 1", "def x = n d1", ":set n = 7", "x + 0 * d2", ":names")
    assert "range 7 to 7" in out or "mean 7.00" in out
    assert "let n = 1" not in out


def test_defining_a_name_again_says_what_uses_the_old_one(typing):
    assert "x still uses the old n" in typing("let n = 1", "def x = n d6", "let n = 2")[0]


def test_digits_by_and_simulate_show_the_last_result_again(typing):
    out, _ = typing('"{n}d6": n d6 for n in 1..2', ":by n", ":digits 1", ":simulate 50")
    assert "nd6 3.5 7.0\n" in out
    assert "50 trials" in out


def test_strategy_shows_the_last_game(typing):
    assert "take share\n 3 100.00%\n" in typing("maximize(choose([1, 3, 2]))", ":strategy")[0]
    game = "maximize({ let r = d40; choose([r + 100, r]) })"
    assert "Left out: 15" in typing(f":strategy {game}")[0]
    assert "Left out" not in typing(game, ":strategy --all-positions --show r")[0]


def test_other_notations_can_be_typed_and_saved(typing):
    out, _ = typing(
        ":from roll20", "2d6r<2", ":from anydice", "X: d4", "output X/4", ":s a", ":s a.anydice"
    )
    assert "mean 9.00" in out
    assert oddsmith.load("a.dice").evaluate().mean == 9
    assert oddsmith.load("a.anydice").evaluate().mean == Fraction(1, 4)


@pytest.mark.parametrize("name", [".", "x" * 300, "loop.dice"], ids=["dot", "long", "loop"])
def test_a_save_that_fails_loses_nothing(typing, name):
    Path("loop.dice").symlink_to("loop.dice")
    out, error = typing("def x = d6", f":save {name}", "x")
    assert "cannot write" in error
    assert "mean 3.50" in out
    with pytest.raises(oddsmith.OddsmithError, match="cannot read"):
        oddsmith.load(name)


def test_save_keeps_comments(typing):
    Path("x.dice").write_text("# Rules\nlet n = 2  # dice\n")
    typing(":load x.dice", "n d6  # the roll", ":save y.dice")
    assert all(
        f"# {words}" in Path("y.dice").read_text() for words in ("Rules", "dice", "the roll")
    )


def test_save_refuses_to_overwrite_edits(monkeypatch, capsys, tmp_path):
    path = tmp_path / "x.dice"

    def lines():
        yield from ["d6", f":save {path}"]
        path.write_text("d8\n")
        yield from [f":save {path}", ":quit"]

    typed = lines()
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    monkeypatch.setattr("builtins.input", lambda _: next(typed))
    assert main([]) == 1
    assert path.read_text() == "d8\n"
    assert "has been edited" in capsys.readouterr().err


def test_a_faulty_file_is_reported_and_the_repl_opens(typing):
    Path("bad.dice").write_text("let x = \n")
    out, error = typing("d2 > 1", arguments=["-i", "bad.dice"])
    assert (out, "bad.dice, line 1" in error) == ("d2 > 1: 50.00%\n", True)


def test_very_long_commands_are_plain_errors(typing):
    assert "takes its two options" in typing(":strategy " * 600)[1]
    lines = ":from anydice", 'set "explode depth" to 10^5000', "output [explode d6]"
    assert "the limit `digits`" in typing(*lines)[1]


def test_an_else_of_anydice_may_open_its_block_on_its_own_line(typing):
    lines = ":from anydice", "if 0 {", "output 1", "}", "else {", "output d2 > 1", "}"
    assert "1 50.00%" in typing(*lines)[0]
