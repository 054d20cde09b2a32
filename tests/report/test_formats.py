import csv
import json
import re
from fractions import Fraction
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from oddsmith import evaluate, run, simulate
from oddsmith.report.formats import FORMATS

TEXTS = ["<script>a()</script>", "=SUM(A1)", "@x", "-1+1", "a|*b*[c](d)", "&amp;", "\x1b[2J\x07"]


def everywhere(text):
    return run(f'table "{text}"\n"{text}": d{{"{text}", "b"}}\n"other": d{{"b", "c"}}')


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_says_what_is_unresolved_or_estimated(format):
    assert "unresolved" in evaluate("d6!").render(format)
    estimate = simulate("d6", trials=250, seed=1).render(format)
    assert all(word in estimate for word in ("estimate", "250", "margin"))


def test_json():
    document = json.loads(run('table "T"\n"a": d{0.5, 2: 2}\n"b": d6!').render("json"))
    half, endless = document["tables"][0]["rows"]
    assert (document["format"], half["mean"], half["unresolved"]) == (1, "3/2", "0")
    assert half["outcomes"] == [
        {"outcome": {"number": "1/2"}, "probability": "1/3"},
        {"outcome": 2, "probability": "2/3"},
    ]
    listed = sum(Fraction(entry["probability"]) for entry in endless["outcomes"])
    assert (listed + Fraction(endless["unresolved"]), endless["maximum"]) == (1, None)


def test_csv():
    assert run('table "T" at least\n"a": d{-1, 2: 3}').render("csv").splitlines() == [
        "table,label,measure,outcome,value,exact",
        "T,a,at least,-1,1,1",
        "T,a,at least,2,0.75, 3/4",
    ]


def test_markdown():
    assert run("d2; d{2, 3}").render("markdown").splitlines()[:3] == [
        "| exactly | 1 | 2 | 3 | mean |",
        "| :-- | --: | --: | --: | --: |",
        "| d2 | 50.00% | 50.00% |  | 1.50 |",
    ]


def test_a_page_has_a_chart_for_each_table_and_loads_nothing():
    text = run('table "A"; 2d6; d12; table "B"; d6 > 2').render("html")
    page = Page(text)
    assert page.tags.count("svg") == page.tags.count("table") == 2
    assert not page.attributes & {"src", "href"}
    assert not re.search(r"url\(|@import|<script", text)
    assert "prefers-color-scheme:dark" in text


def test_bars_are_as_tall_as_their_chances():
    chart = ElementTree.fromstring(evaluate("d{1, 2: 3}").render("svg"))
    low, high = (float(r.get("height")) for r in chart.findall("{*}rect[@x]"))
    assert high == pytest.approx(3 * low)


def test_notebooks_get_a_table_and_a_chart():
    for shown in (evaluate("2d6"), run("d4; d6")):
        assert {"svg", "table"} <= set(Page(shown._repr_html_()).tags)


@pytest.mark.parametrize("text", TEXTS, ids=ascii)
def test_text_stays_text(text):
    report, plain = everywhere(text), everywhere("plain")
    shown = text.replace("\x1b", "\\x1b").replace("\x07", "\\x07")
    for format in FORMATS:
        assert not re.search("[\x07\x1b]", report.render(format))
    for format in ("html", "svg"):
        page = Page(report.render(format))
        assert (page.tags, shown in page.texts) == (Page(plain.render(format)).tags, True)
    ElementTree.fromstring(report.render("svg"))
    cells = [cell for row in csv.reader(report.render("csv").splitlines()) for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert json.loads(report.render("json"))["tables"][0]["title"] == text
    unescaped = re.sub(r"\\.", "", report.render("markdown"))
    assert unescaped.count("|") == plain.render("markdown").count("|")
    assert not re.search(r"[<*\[]|&(?!amp;|lt;|gt;)|&amp;(?!amp;)", unescaped)
