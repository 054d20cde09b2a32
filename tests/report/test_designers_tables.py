import csv
import decimal
import json
import pickle
import re
from fractions import Fraction

import pytest

import oddsmith
from oddsmith.report.formats import FORMATS

ATTACK = """
def attack(ac, def weapon) = {
  let r = d20
  if r == 20 then (2 of weapon) + 3 else if r > 1 and r + 5 >= ac then weapon + 3 else 0
}
table "Damage per attack" by ac
"{w}": attack(ac, w) for def w in [d8, 2d6, d12] for ac in [10, 14, 18]
"""
SYMBOLS = "2d{0, [hits: 1], [hits: 1, banes: 1]}"


def cells(source, **options):
    return [line.split() for line in oddsmith.run(source).render(**options).splitlines()]


def test_a_table_by_a_parameter_is_a_grid():
    assert cells(ATTACK)[1:] == [
        ["w", "\\", "ac", "10", "14", "18"],
        ["d8", "6.23", "4.73", "3.23"],
        ["2d6", "8.35", "6.35", "4.35"],
        ["d12", "7.93", "6.03", "4.13"],
    ]
    assert len(oddsmith.run(ATTACK).tables[0].rows) == 9


def test_render_can_go_by_any_swept_name():
    assert cells('"{n}d6": n d6 for n in 1..2', by="n")[-1] == ["nd6", "3.50", "7.00"]
    with pytest.raises(ValueError, match="no output has a `for m`"):
        oddsmith.run("n d6 for n in 1..2").render(by="m")


def test_rows_know_their_parameters():
    report = oddsmith.run('"x": d(label) for label in [1, 2]')
    assert json.loads(report.render("json"))["tables"][0]["rows"][1]["params"] == {"label": 2}
    assert report.to_dicts()[1] == {
        "table": None,
        "label": "x",
        "label_": 2,
        "outcome": 1,
        "probability": Fraction(1, 2),
    }


def test_tsv_has_plain_decimals_and_text_stays_text():
    text = oddsmith.run('"=1+1": d8 > 3').render("tsv")
    assert list(csv.reader(text.splitlines(), delimiter="\t"))[-1] == ["'=1+1", "0.625"]


def test_what_rolls_nothing_is_a_value():
    assert cells("mean(4d6kh3)") == [["mean(4d6kh3):", "12.24"]]


def test_records_show_each_field_and_their_pairs():
    odds = oddsmith.evaluate(SYMBOLS)
    assert odds[oddsmith.Record({"hits": 2, "banes": 1})] == Fraction(2, 9)
    assert odds.marginal("banes") == {0: Fraction(4, 9), 1: Fraction(4, 9), 2: Fraction(1, 9)}
    assert pickle.loads(pickle.dumps(odds)) == odds
    assert ["2", "11.11%", "22.22%", "11.11%"] in cells(SYMBOLS)


def test_a_field_that_is_not_asked_for_is_zero():
    odds = oddsmith.evaluate("d{0, [a: 1], [a: 1, b: 1]: 2}")
    assert odds.probability({"a": 1}) == odds.probability(0) == Fraction(1, 4)
    assert odds.probability({"b": 1}) == 0


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("source", [ATTACK, SYMBOLS, "1; 2"], ids=["by", "records", "values"])
def test_every_format_shows_them_and_lets_no_markup_through(source, format):
    text = oddsmith.run(f'{source}\ntable "<b>x</b>"\nd2').render(format)
    assert re.search(r"6\.22?[35]|249/40|hits|value|exactly", text)
    assert "<b>" not in text or format not in ("svg", "html", "markdown")


def test_a_distribution_takes_faces_and_refuses_other_types():
    assert oddsmith.Distribution([1, 1, 2]) == {1: Fraction(2, 3), 2: Fraction(1, 3)}
    for call in (lambda: oddsmith.Distribution(3), lambda: oddsmith.evaluate(3)):
        with pytest.raises(TypeError, match="not int"):
            call()


def test_figures_do_not_follow_the_callers_decimal_context():
    report = oddsmith.run("d3")
    with decimal.localcontext(prec=2, rounding=decimal.ROUND_UP, traps=[decimal.Inexact]):
        assert ",0.333333333333333," in report.render("csv")


def test_an_explanation_names_techniques_and_states():
    script = oddsmith.Script(oddsmith.parse("repeat x = 0 until x >= 9 do x + d2 yield x"))
    assert re.search(r"repeat x.*: 11 states", script.run(explain=True).explanation())
