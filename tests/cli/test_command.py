import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

import oddsmith
from oddsmith.cli.command import main
from oddsmith.cli.notebook import dice

GAME = "let players = 2\ndef check(dice) = dice count >=6\nplayers d2\n"
COMMAND = [sys.executable, "-m", "oddsmith"]


@pytest.fixture(autouse=True)
def game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("game.dice").write_text(GAME)


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ('"d8+d12 count >=6 as 1, >=10 as 2" --exact', "0 25/96"),
        ("d2 d4", "d4 25.00% 25.00% 25.00% 25.00% 2.50"),
        ("game.dice", "range 2 to 4"),
        ("game.dice --set players=5", "range 5 to 10"),
        ("game.dice --set players=d3", "range 1 to 6"),
        ('game.dice "check(d8)"', "1 37.50%"),
        ("d3 --view at-least --digits 4", "2 66.6667%"),
        ("-d6", "range -6 to -1"),
        ("d6 --simulate 100 --seed 1", "An estimate from 100 trials"),
        ("d1 --roll 2", "d1: [1] = 1\nd1: [1] = 1\n"),
        ("--roll 2d1", "2d1: [1, 1] = 2\n"),
        ("--version", f"oddsmith {oddsmith.__version__}"),
    ],
)
def test_calls(call, line, shown):
    status, out, error = call(line)
    assert (status, error) == (0, "")
    assert shown in out


def test_standard_input(call):
    assert call("-", GAME) == call("game.dice")


def test_a_seed_repeats(call):
    assert call("9d20 --roll --seed 1") == call("9d20 --roll --seed 1") != call("9d20 --roll")


def test_the_tolerance_is_obeyed(call):
    left = re.search(r"of (\S+) is unresolved", call("d6! --tolerance 1e-30")[1])[1]
    assert 0 < float(left) <= 1e-30


def test_the_examples_in_the_help_run(call, capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    lines = re.findall(r"^  oddsmith ?(.*?)  ", capsys.readouterr().out, re.MULTILINE)
    for name in ("old.dice", "new.dice"):
        Path(name).write_text(GAME)
    assert [call(line)[0] for line in lines] == [0] * 9


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("d0", 1, "^"),
        ("d6 d0", 1, "^"),
        ("game.dice --set player=3", 1, "Did you mean `players`?"),
        ("d6 -o missing/chart.svg", 1, "cannot write"),
        ("d100 --limit outcomes=10", 1, "--limit outcomes=N"),
        ("sorted(100d100) --timeout 0.05", 1, "--simulate"),
        ("d6 --view sideways", 2, "at-least"),
        ("d6 --set n", 2, "NAME=VALUE"),
        ("d6 --simulate 0", 2, "from 1"),
        ("d6 --tolerance 2", 2, "below 1"),
        ("d6 -o chart.png", 2, ".svg"),
        ("d6 --roll --format csv", 2, "--roll"),
    ],
)
def test_failures(call, line, status, cause):
    found, out, error = call(line)
    assert (found, out) == (status, "")
    assert cause in error


@pytest.mark.parametrize(
    ("name", "format"),
    [("a.md", "markdown"), ("a.CSV", "csv"), ("a.svg", "svg"), ("a.html", "html")],
)
def test_the_ending_picks_the_format(call, name, format):
    assert call(f"2d6 -o {name}") == (0, "", "")
    assert Path(name).read_text(encoding="utf-8") == oddsmith.run("2d6").render(format)


def test_an_input_is_never_overwritten(call):
    Path("link.txt").symlink_to("game.dice")
    for target in ("game.dice --format text", "link.txt"):
        assert "is an input" in call(f"game.dice -o {target}")[2]
    assert Path("game.dice").read_text() == GAME


def test_a_failed_write_leaves_the_old_file(call, monkeypatch):
    def fill_the_disk(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    Path("a.csv").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    assert "no space left" in call("d6 -o a.csv")[2]
    assert (Path("a.csv").read_text(), sorted(os.listdir())) == ("old", ["a.csv", "game.dice"])


def test_ctrl_c(call, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(oddsmith.Script, "run", interrupt)
    assert call("d6") == (130, "", "")


def test_an_ascii_locale():
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    Path("game.dice").write_text('"é": d6!', encoding="utf-8")
    done = subprocess.run([*COMMAND, "game.dice"], env=os.environ | locale, capture_output=True)
    assert (done.returncode, done.stderr, done.stdout.isascii()) == (0, b"", True)
    assert b"16.67%  ###" in done.stdout


def test_a_closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "3d6"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_use_shares_definitions_and_names_a_circle(call):
    Path("more.dice").write_text('use "game.dice"\ncheck(d8)\n')
    assert "3/8" in call("more.dice --exact")[1]
    Path("game.dice").write_text('use "more.dice"\n')
    assert "in a circle" in call("more.dice")[2]


def test_from_names_the_notation(call):
    assert "mean 1.50" in call("--from roll20 '5d10>8'")[1]
    assert "mean 1.50" in call("--from anydice -", "output d6/2")[1]


def test_output_to_standard_output_is_appended():
    Path("log").write_text("before\n")
    with open("log", "a") as log:
        subprocess.run(
            [*COMMAND, "d2", "-o", "/dev/stdout", "--format", "csv"], stdout=log, check=True
        )
    assert Path("log").read_text().startswith("before\ntable,")


@pytest.mark.parametrize(("redirection", "stream"), [("- <&-", "input"), ("d6 >&-", "output")])
def test_a_closed_stream_is_an_error(redirection, stream):
    done = subprocess.run(f"{shlex.join(COMMAND)} {redirection}", shell=True, capture_output=True)
    assert done.stderr.decode() == f"error: standard {stream} is closed\n"


def test_watch_runs_again_after_an_error_in_a_used_file():
    Path("main.dice").write_text('use "game.dice"\nplayers * d1\n')
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*COMMAND, "main.dice", "--watch"], **options) as watcher:
        try:
            for awaited, saved in [("mean 2.00", "let = \n"), ("error", "let players = 77\n")]:
                assert any(awaited in line for line in watcher.stdout)
                Path("game.dice").write_text(saved)
            assert any("mean 77.00" in line for line in watcher.stdout)
        finally:
            watcher.kill()


def test_the_notebook_cell():
    cells = {}

    class Shell:
        def register_magic_function(self, function, magic_kind, magic_name):
            cells[magic_kind, magic_name] = function

    oddsmith.load_ipython_extension(Shell())
    assert "1/36" in cells["cell", "dice"]("--exact", "2d6")._repr_html_()


def test_a_simulation_for_a_time_reports_trials_that_repeat_it(call):
    status, timed, _ = call("2d6 d8 --simulate 0.1s --seed 3")
    trials = re.search(r"from ([\d,]+) trial", timed)[1].replace(",", "")
    assert (status, call(f"2d6 d8 --simulate {trials} --seed 3")[1]) == (0, timed)
    assert "An estimate from" in call("", typed="d6\n:simulate 0.05s\n")[1]
    assert "or a time such as 10s" in call("d6 --simulate 0s")[2]
    assert "no time to simulate" in call("d6 --simulate 5s --timeout 2")[2]


def test_jobs_change_no_result(call):
    assert call("game.dice 'n d6 for n in 1..4' --jobs 2") == call("game.dice 'n d6 for n in 1..4'")
    estimates = {call(f"d6 --set x=d4 x --simulate 500 --seed 1 --jobs {n}") for n in (1, 3)}
    assert [status for status, _, _ in estimates] == [0]
    assert "cannot go with --roll" in call("d6 --roll --jobs 2")[2]


def test_watch_drops_a_slow_run_when_the_file_is_saved_again():
    Path("slow.dice").write_text("repeat x = 0 until x < 0 do x + 1")
    arguments = ["slow.dice", "--watch", "--timeout", "9999", "--limit", f"states={10**15}"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*COMMAND, *arguments], **options) as watcher:
        try:
            assert any("---" in line for line in watcher.stdout)
            time.sleep(0.5)
            Path("slow.dice").write_text("d1 * 77")
            assert any("77" in line and "---" not in line for line in watcher.stdout)
        finally:
            watcher.kill()


def test_each_option_of_a_notebook_cell_works_or_is_refused(capsys):
    game = "maximize(d4 reroll any)"
    assert "Best play" in repr(shown := dice("--strategy", game))
    assert "Best play" in shown._repr_html_()
    assert "was worked out" in dice("--explain", "2d6")._repr_html_()
    assert repr(shown := dice("--format csv", "d2")).startswith("table,label")
    assert shown._repr_html_() is None
    assert repr(dice("-o out.svg", "d2")) == "Saved out.svg."
    assert "<svg" in Path("out.svg").read_text()
    for line, refusal in [
        ("'", "quote"),
        ("--watch", "--watch"),
        ("-i", "-i"),
        ("d6", "only options"),
    ]:
        assert dice(line, "d2") is None
        assert refusal in capsys.readouterr().err


@pytest.mark.parametrize("arguments", [["'2d6'"], ["'2d6", "+", "1'"]])
def test_single_quotes_that_the_shell_passes_on_are_explained(arguments, capsys):
    assert main(arguments) == 1
    assert "cmd.exe" in capsys.readouterr().err
