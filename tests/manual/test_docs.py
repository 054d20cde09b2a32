"""Runs every example in the README and the manual, and checks what it prints.

A `console` block holds commands, or a REPL conversation, and their output. A `dice` block is a
program, saved under the name in its first line, and a `csv` block is saved under the name that
follows that word. `pycon` blocks are doctests. In a table, an
"Example" has its "Mean" beside it, and what is "Refused" has its readings. The benchmark
runs the one `py` block, which needs Dask.
"""

import doctest
import io
import re
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import fields
from fractions import Fraction
from pathlib import Path
from unittest.mock import patch

import pytest

import oddsmith
from oddsmith.cli.command import main
from oddsmith.core import builtins as functions
from oddsmith.model import operators, questions
from oddsmith.syntax.words import KEYWORDS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(.*?)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"`([^`]+)`")


def printed_by(command, transcript):
    """The REPL is given the transcript's own prompted lines."""
    program, *arguments = shlex.split(command)
    assert program == "oddsmith"
    typed = iter(re.findall(r"^(> |\.\.\. )(.*)", transcript, re.MULTILINE))

    def type_a_line(_):
        for prompt, line in typed:
            print(prompt + line)
            return line
        raise EOFError

    screen = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with (
        redirect_stdout(screen),
        redirect_stderr(screen),
        patch("sys.stdin", io.StringIO()),
        patch("builtins.input", type_a_line),
    ):
        main(arguments)
    return screen.buffer.getvalue().decode()


def replayed(block):
    commands = [part.split("\n", 1) for part in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
    return "".join(f"$ {command}\n{printed_by(command, shown)}" for command, shown in commands)


def saved(program):
    name = re.match(r"# (\S+\.dice)\n", program)
    (path := Path(name[1] if name else "unnamed.dice")).write_text(program, encoding="utf-8")
    return path


def rows_with(heading):
    for page in PAGES:
        for table in re.findall(r"(?:^\|.*\n)+", page.read_text("utf-8"), re.MULTILINE):
            headings, _, *rows = ([c.strip() for c in r.split("|")] for r in table.splitlines())
            if heading in headings:
                yield from (dict(zip(headings, row, strict=True)) for row in rows)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_block_prints_what_the_page_shows(page, tmp_path, monkeypatch):
    ignore = shutil.ignore_patterns("playground", "vscode")
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=ignore)
    (tmp_path / "docs").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    names = {}
    for kind, block in BLOCK.findall(page.read_text("utf-8")):
        if kind == "console":
            assert replayed(block) == block
        elif kind == "dice":
            assert oddsmith.load(saved(block)).run().tables
        elif kind.startswith("csv "):
            Path(kind.removeprefix("csv ")).write_text(block, encoding="utf-8")
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
            names = test.globs
        elif kind == "python":
            check_the_new_function(block)
        else:
            assert kind in ("sh", "text", "py")
    for chart in (tmp_path / "docs").iterdir():
        assert chart.read_text("utf-8") == (ROOT / "docs" / chart.name).read_text("utf-8")


def check_the_new_function(entry):
    added = eval(
        f"{{{entry}}}", {**vars(functions), "questions": questions, "operators": operators}
    )
    with patch.dict(functions.FUNCTIONS, added):
        assert oddsmith.evaluate("spread(2d6)").mean == Fraction(35, 18)
        assert oddsmith.evaluate("let r = 4d6; spread(r) == max(r) - min(r)") == {True: 1}
        assert oddsmith.roll("spread([1, 5, 3])").value == 4
        with pytest.raises(oddsmith.EvaluationError, match="needs a number"):
            oddsmith.evaluate('spread(2d{"a", "b"})')


@pytest.mark.parametrize("row", list(rows_with("Example")), ids=lambda row: row["Example"])
def test_an_example_has_the_mean_beside_it(row):
    means = [oddsmith.evaluate(source).mean for source in CODE.findall(row["Example"])]
    assert set(means) == {Fraction(row["Mean"])}


@pytest.mark.parametrize("row", list(rows_with("Refused")), ids=lambda row: row["Refused"])
def test_what_is_refused_has_the_readings_beside_it(row):
    with pytest.raises(oddsmith.OddsmithError) as refusal:
        oddsmith.evaluate(row["Refused"].strip("`"))
    assert list(refusal.value.readings) == CODE.findall(row["Readings"])


def test_the_manual_lists_every_function_keyword_and_limit():
    language = " ".join(CODE.findall((ROOT / "docs" / "language.md").read_text("utf-8")))
    assert {*functions.FUNCTIONS, *KEYWORDS} <= set(re.findall(r"\w+", language))
    stated = {
        row["Limit"].strip("`"): Fraction(row["Default"].replace(",", ""))
        for row in rows_with("Default")
    }
    assert stated == {limit.name: limit.default for limit in fields(oddsmith.Limits)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = CODE.sub("", BLOCK.sub("", page.read_text("utf-8")))
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    """The playground makes its table of contents from this list."""
    listed = re.findall(r"^\| \[.+?\]\(docs/(.+?)\) \|", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert sorted(listed) == [page.name for page in PAGES[1:]]


def test_the_questions_lead_to_every_file_of_the_cookbook():
    page = (ROOT / "docs" / "how-do-i.md").read_text("utf-8")
    linked = set(re.findall(r"\]\(\.\./examples/cookbook/(.+?)\)", page))
    assert linked == {path.name for path in (ROOT / "examples" / "cookbook").glob("*.dice")}


def test_each_program_of_the_tutorial_runs_in_the_playground():
    """The playground has only the text in its editor, so a program cannot `use` an earlier one."""
    blocks = BLOCK.findall((ROOT / "docs" / "tutorial.md").read_text("utf-8"))
    programs = [block for kind, block in blocks if kind == "dice"]
    assert programs
    for program in programs:
        assert oddsmith.loads(program).run().tables


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_mean_the_same_in_bash_and_cmd(page):
    for command in re.findall(r"^\$ (.*)", page.read_text("utf-8"), re.MULTILINE):
        unquoted = re.sub(r'"[^"]*"', "", command)
        assert re.fullmatch(r"[\w ./=,+-]*", unquoted), f"use double quotes: {command}"
        expanded = re.search(r"[$`\\]|![^ =]|%.*%", command)
        assert not expanded, f"a shell expands {expanded[0]} even in double quotes: {command}"


def test_the_page_on_balancing_shows_the_files_of_its_example():
    page = (ROOT / "docs" / "balancing.md").read_text("utf-8")
    for path in (ROOT / "examples" / "skirmish").iterdir():
        assert path.read_text("utf-8").partition("\n")[2] in page


def test_ci_calls_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest$", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text()
