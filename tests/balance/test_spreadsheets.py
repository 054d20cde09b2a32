"""Spreadsheets as people save them, and the errors for those that cannot be read."""

from fractions import Fraction
from pathlib import Path

import pytest

import oddsmith
from oddsmith import Limits, editing
from oddsmith.cli.notebook import dice

USE = 'let rows = use "a.csv"\n'
CLEAN = 'Name,Max HP,Hit,Flying,Damage\nÖger,12.5,65%,TRUE,2D6+1\n"Rat, big",1250,1/2,FALSE,1\n'
RECORDS = [
    {"name": "Öger", "max_hp": Fraction(25, 2), "hit": Fraction(13, 20), "flying": True},
    {"name": "Rat, big", "max_hp": 1250, "hit": Fraction(1, 2), "flying": False},
]
GERMAN = "Name;Max HP;Hit;Flying;Damage\r\nÖger;12,5;65 %;WAHR;2D6+1\r\nRat, big;1.250;1/2;FALSCH;1"


def loaded(text, program="1 for r in rows", name="a.csv", **options):
    return oddsmith.loads(USE.replace("a.csv", name) + program, files={name: text}, **options)


def records(text, name="a.csv"):
    return [row.params["r"] for row in loaded(text, name=name).run().tables[0].rows]


def column(*cells, separator=","):
    text = "\n".join(f'x{separator}"{cell}"' for cell in ["v", *cells])
    return [record.v for record in records(text)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("Ö", "O\u0308"),
        CLEAN.replace("1250", ' "1,250"').replace("65%", " 65% "),
        CLEAN.replace("1250", "1.25E+03"),
        "Roster,,,,\nExported,2026-01-02,,,\n,,,,\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
        "Roster, second draft\n" + CLEAN,
        CLEAN + ",,,,\n" * 1000,
        "".join(f",{line},,\n" for line in CLEAN.splitlines()),
        GERMAN,
        "sep=;\n" + GERMAN,
        "Liste, Frühling;;;;\n;;;;\n" + GERMAN.replace(" %", "\u00a0%"),
        GERMAN.replace(";", "\t"),
        CLEAN.replace("12.5", '"12,5"').replace("1250", "1.250").replace("1/2", '"0,5"'),
    ],
)
def test_each_way_of_saving_a_sheet_gives_the_same_records(text):
    assert records(text) == [RECORDS[0] | {"damage": "2D6+1"}, RECORDS[1] | {"damage": "1"}]


def test_a_tsv_file_is_split_at_tabs_only():
    assert records("a,b;c\tn\nx,y;z\t2", "a.TSV") == [{"a_b_c": "x,y;z", "n": 2}]


def test_a_sheet_can_have_one_column_or_no_rows():
    assert records("Cost\n1,5\n2,5\n") == [{"cost": Fraction(3, 2)}, {"cost": Fraction(5, 2)}]
    assert records("Name\na;b\nc\nd\n") == [{"name": name} for name in ("a;b", "c", "d")]
    assert loaded("Name,Cost\n", "len(rows)").evaluate() == {0: 1}


def test_other_separators_inside_the_cells_or_the_title_do_not_mislead():
    assert records("Name,Tags\n" + "Orc,a;b;c;d\n" * 9) == [{"name": "Orc", "tags": "a;b;c;d"}] * 9
    assert records("Roster, spring\nName;HP\nOrc;1,5") == [{"name": "Orc", "hp": Fraction(3, 2)}]
    assert records("Roster,v2\nName,HP,AC\nOrc,5,12") == [{"name": "Orc", "hp": 5, "ac": 12}]


def test_headings_become_names_of_fields():
    (record,) = records("Max  HP,Größe,Cost (pts),2nd try,Count\n1,2,3,4,5")
    assert list(record) == ["max_hp", "grösse", "cost_pts_", "_2nd_try", "count"]
    assert loaded("Größe,Count\n2,5", "rows[0].Größe + rows[0].count").evaluate() == {7: 1}


def test_numbers_are_exact():
    cells = "-3", "+2", "−1", "0.1", ".5", "12.5%", "1 1/2", "1,234.5", "1 000", "2E-02", ""
    expected = "-3", "2", "-1", "0.1", "0.5", "0.125", "1.5", "1234.5", "1000", "0.02", "0"
    assert column(*cells) == list(map(Fraction, expected))


def test_an_empty_cell_fits_its_column():
    text = "n,t,b,d\n1,x,true,d6\n,,,\n2,,,\n,y,,"
    assert records(text)[1:] == [
        {"n": 2, "t": "", "b": False, "d": "0"},
        {"n": 0, "t": "y", "b": False, "d": "0"},
    ]
    assert loaded(text, "if rows[1].b then 9 else rows[1].d").evaluate() == {0: 1}


def test_three_digits_after_a_mark_follow_the_rest_of_the_file():
    assert column("1.250") == column("1,250", separator=";") == [Fraction(5, 4)]
    assert column("1,250", "0.5")[0] == column("1.250", "0,5")[0] == 1250
    assert column("1,250", "0,5")[0] == Fraction(5, 4)
    for cells, separator in [(["1,250"], ","), (["1.250"], ";"), (["1.250", "0.5", "0,5"], ",")]:
        with pytest.raises(oddsmith.ParseError, match=r"row 2, column `v`: .* 1\.25 or 1250"):
            column(*cells, separator=separator)
    with pytest.raises(oddsmith.ParseError, match=r"1\.25 or 1250"):
        records('Scale,Crits\n1.250,"5,6"')


def test_a_column_with_dice_is_rolled_at_each_use():
    script = loaded("d\n4d6kh3\nD2+1\n3\n2*3\ndF", "rows[1].d - rows[1].d")
    assert script.evaluate() == {-1: Fraction(1, 4), 0: Fraction(1, 2), 1: Fraction(1, 4)}
    means = script.evaluate("[mean(r.d) for r in rows]")
    assert list(means) == [(Fraction(15869, 1296), Fraction(5, 2), 3, 6, 0)]


@pytest.mark.parametrize(
    "cell",
    [
        *["d6 + secret", "max(d6)", "d(secret)", "d6; let secret = 1", "let secret = d6"],
        *["use 'a.csv'", "use 'rules.dice'; d6", "repeat x = d6 limit 2 do x", "d{'a'}"],
        *["'x': d6", "d6 # note", "{secret}", "=1+1", "1-3", "2026-01-02", "1/2/26", "1/0", "3+"],
    ],
)
def test_a_cell_is_only_data(cell):
    text = f'name,n\n"{cell}",1\n'
    files = {"a.csv": text, "rules.dice": "let secret = 1"}
    script = oddsmith.loads(USE + 'let secret = 7; "{r}": r.name for r in rows', files=files)
    (row,) = script.run().tables[0].rows
    assert (row.label, list(row.distribution)) == (cell, [cell])


@pytest.mark.parametrize("format", ["text", "markdown", "html", "svg", "csv", "tsv"])
def test_the_text_of_a_cell_stays_text(format):
    program = (
        "table by b; a.n + b.n for a in rows for b in rows; expect '{a}': a.n > 9 for a in rows"
    )
    text = loaded('name,n\n<b>x</b>,1\n=1+1,2\n"\x1b[2J\n|",3', program).run().render(format)
    assert "\x1b" not in text
    assert "<b>x" not in text or format in ("text", "csv", "tsv")
    assert not any(start + "=1+1" in text for start in "\t\n,") or format == "text"


@pytest.mark.parametrize("cell", ["1O", "3+", "02-Jan", "01.02.2026"])
@pytest.mark.parametrize("use", ["r.cost * 2", "d6 >= r.cost", "r.cost of d6", "mean([r.cost])"])
def test_an_error_about_a_text_column_names_the_cell_that_made_it_text(cell, use):
    script = loaded(f"Title\n\nName,Cost\nA,5\nB,{cell}\nC,6", f"{use} for r in rows")
    with pytest.raises(oddsmith.EvaluationError) as refusal:
        script.run()
    assert f"a.csv, row 5, column `Cost` has `{cell}`" in str(refusal.value)


def test_a_text_column_that_gives_no_error_gives_a_notice():
    text = "Name,Cost,Spare\nA,5,1\nB,1O,x\nC,6,2"
    (notice,) = loaded(text, "'{r.name}': min(d6, r.cost) for r in rows").run().notices
    assert "a.csv, row 3, column `Cost` has `1O`" in notice.message
    assert notice.span.text == ".cost"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Max HP,max-hp\n1,2", "a.csv, row 1, column B: this heading and `Max HP` both give"),
        ("a,b\n1,2\n1,2,3", "a.csv, row 3, column C: this cell is under no heading"),
        (",Damage,Range\nLevy,d6,short\nOgre,3,long", "row 2, column A: this cell is under no"),
        ("Name,Points\nLevy,40,a,b\nOgre,9", "row 2, column C: this cell is under no heading"),
        ("1,2\n3,4", "a.csv, row 1, column A: this row should have the headings"),
        ('a,b\n1,"2\n3,4', "a.csv, row 2: unexpected end of data"),
        ("a,b\nx,2\nTotal,2", "a.csv, row 3, column `a`: this looks like a row of totals"),
        (",,\n\n", "a.csv is empty"),
        ("a,b\n1," + "x" * 140_000, "a.csv, row 2: field larger"),
        ("a\0,\0b\0\n\01\0,\02\0", "a.csv is not UTF-8"),
    ],
    ids=range(10),
)
def test_a_sheet_that_cannot_be_read_names_the_cause(text, message):
    with pytest.raises(oddsmith.ParseError) as refusal:
        loaded(text)
    assert message in str(refusal.value)


def test_a_fault_in_the_dice_of_a_cell_names_the_cell():
    with pytest.raises(oddsmith.EvaluationError) as refusal:
        loaded("n,Damage\n1,d6\n2,d0", "r.damage for r in rows").run()
    assert str(refusal.value).startswith("a.csv, row 3, column `Damage`: ")
    assert editing.diagnostic(refusal.value, USE).message.startswith("in a.csv, row 3, column")


@pytest.mark.parametrize(
    ("limit", "text"),
    [
        ({"rows": 2}, "a\n1\n2\n3"),
        ({"outcomes": 5}, "a,b,c\n1\n2,2"),
        ({"source_bytes": 50}, "a\n" + "1\n" * 30),
        ({"digits": 9}, "a\n" + "9" * 30),
    ],
)
def test_the_limits_apply_to_the_file(limit, text):
    with pytest.raises(oddsmith.LimitError) as refusal:
        loaded(text, limits=Limits(**limit))
    assert [refusal.value.limit] == list(limit)
    assert "a.csv" in str(refusal.value)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('use "a.csv"', 'let rows = use "a.csv"'),
        ('let a = use "a.xlsx"', "Save the spreadsheet as CSV"),
        ('let a = use "a.dice"', 'write just `use "a.dice"`'),
        ('r.n for r in use "a.csv"', "Name the rows of a spreadsheet first"),
        ('{ let a = use "a.csv"; 1 }', "only at the top level"),
        ('let a = use "a.csv"; len(a)', "cannot read a file from here"),
    ],
)
def test_a_misplaced_use_says_what_to_write(source, message):
    with pytest.raises(oddsmith.OddsmithError) as refusal:
        oddsmith.run(source)
    assert message in str(refusal.value)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("game").mkdir()
    Path("game/a.csv").write_text("n\n1\n2\n")
    Path("game/rules.dice").write_text(USE + "def total = sum([r.n for r in rows])\ntotal")
    Path("b.csv").write_text("n\n40\n")


@pytest.mark.usefixtures("folder")
class TestOnDisk:
    def test_the_path_is_relative_to_the_file_and_a_variant_can_have_other_data(self, call):
        assert call("game/rules.dice")[1] == "total: 3\n"
        assert (
            call("""'use "game/rules.dice" with rows = use "b.csv"; total'""")[1] == "total: 40\n"
        )

    def test_a_file_that_is_not_utf8_says_how_to_save_it(self, call):
        Path("game/a.csv").write_bytes("n\nÖ".encode("cp1252"))
        status, _, error = call("game/rules.dice")
        assert (status, "a.csv, line 2" in error, "CSV UTF-8" in error) == (1, True, True)

    def test_the_output_never_replaces_the_data(self, call):
        assert "is an input" in call("game/rules.dice -o game/a.csv")[2]
        assert "is an input" in call("", ":load game/rules.dice\n:save game/a.csv\n")[2]
        assert Path("game/a.csv").read_text() == "n\n1\n2\n"

    def test_a_saved_session_finds_its_data(self, call):
        typed = ':load game/rules.dice\n:set rows = use "b.csv"\ntotal\n:save game/s.dice\n'
        assert call("", typed)[1].startswith("total: 3\ntotal: 40\n")
        assert [r.distribution.mean for r in oddsmith.load("game/s.dice").run().tables[0].rows] == [
            3,
            40,
        ]

    def test_a_cell_of_a_notebook_can_use_it(self):
        assert repr(dice("", 'let rows = use "b.csv"\nrows[0].n')) == "rows[0].n: 40"

    def test_watch_follows_it(self, call, monkeypatch):
        edits = iter(["n\n1\n2\n70\n", None])

        def sleep(seconds):
            if (text := next(edits, KeyboardInterrupt)) is KeyboardInterrupt:
                raise KeyboardInterrupt
            if text:
                Path("game/a.csv").write_text(text)

        monkeypatch.setattr("time.sleep", sleep)
        assert call("game/rules.dice --watch")[:2] == (130, "total: 3\ntotal: 73\n")
