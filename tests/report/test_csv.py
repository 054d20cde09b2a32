"""CSV keeps its rows apart, and a spreadsheet that opens it changes no cell."""

import csv
import shutil
import subprocess
from fractions import Fraction
from xml.etree import ElementTree

import pytest

import oddsmith
from oddsmith.cli.command import main

AWKWARD = '"Épée": d2; "a;=1+1;": 10 * d1; "1/2": d{1/3, "2-3"}; \'b;"=2+2"\': d1'


def lines_of(source, **options):
    return list(csv.DictReader(oddsmith.run(source).render("csv", **options).splitlines()))


def test_each_for_name_has_a_column():
    lines = lines_of(
        '"x": d20 + b >= t for b in 0..2 for t in [10, 15]; "y": d1 for value in ["a"]'
    )
    assert list(lines[0])[6:] == ["b", "t", "value_"]
    hits = [line for line in lines if line["outcome"] == "true"]
    assert len(hits) == 6
    for line in hits:
        assert Fraction(line["exact"]) == Fraction(21 + int(line["b"]) - int(line["t"]), 20)
    assert [lines[-1][name] for name in ("b", "t", "value_")] == ["", "", "a"]


def test_a_round_number_has_no_exponent():
    mean, variance, *_ = lines_of("d{0, 20}", view="summary")
    assert (mean["value"], variance["value"]) == ("10", "100")


def test_no_cell_looks_like_a_date_or_a_formula():
    lines = lines_of(AWKWARD)
    assert {line["label"] for line in lines} == {"Épée", "a;'=1+1;", "'1/2", """b;'"=2+2\""""}
    assert {" 1/3", "'2-3"} < {line["outcome"] for line in lines}
    assert lines[0]["exact"] == " 1/2"


@pytest.mark.parametrize(("label", "start"), [("Épée", b"\xef\xbb\xbftable"), ("Sword", b"table")])
def test_only_a_file_that_is_not_ascii_has_a_byte_order_mark(label, start, tmp_path):
    assert main([f'"{label}": d2', "-o", str(path := tmp_path / "odds.csv")]) == 0
    assert path.read_bytes().startswith(start)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("separators", ["44", "59", "44/59"])
def test_libreoffice_finds_no_date_and_no_formula(separators, tmp_path):
    assert main([AWKWARD, "-o", str(tmp_path / "odds.csv")]) == 0
    # These are the import dialog's defaults. The character set is left for LibreOffice to find.
    settings = f"--infilter=CSV:{separators},34,,1,,0,false,false"
    options = [f"-env:UserInstallation={tmp_path.as_uri()}", settings]
    command = ["soffice", "--headless", *options, "--convert-to", "fods", "odds.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    cells = ElementTree.parse(tmp_path / "odds.fods").findall(".//{*}table-cell")
    details = {text for cell in cells for pair in cell.attrib.items() for text in pair}
    assert not any(text == "date" or text.endswith("}formula") for text in details)
    assert "Épée" in "".join([text for cell in cells for text in cell.itertext()])
