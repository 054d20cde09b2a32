"""A whole roster, from its spreadsheet to its report, beside a plain script of the same rules."""

import csv
import json
import pickle
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import product
from pathlib import Path
from statistics import mean, median_low
from unittest.mock import patch
from xml.etree import ElementTree

import pytest
from brute import added, shares

import oddsmith
from oddsmith.exact import measures
from oddsmith.maths import sums

HERE = Path(__file__).parent
MATCHUPS = HERE / "matchups.dice"
SKIRMISH = HERE.parents[1] / "examples" / "skirmish"


def rolls(cell):
    """Lists the equally likely totals of a cell such as `2D6+1`."""
    count, sides, bonus = re.fullmatch(r"(?:(\d*)d(\d+))?\+?(\d*)", cell.lower()).groups()
    dice = [range(1, int(sides) + 1)] * int(count or 1) if sides else []
    return [Fraction(sum(faces) + int(bonus or 0)) for faces in product(*dice)]


def units_in(path):
    rows = csv.DictReader(path.read_text("utf-8").splitlines())
    return [{k: int(v) if v.isdigit() and k not in DICE else v for k, v in r.items()} for r in rows]


DICE = "Attacks", "Damage"
UNITS = units_in(HERE / "roster.csv")


def shot(a, b):
    s, t = a["Str"], b["Tough"]
    need = 2 if s >= 2 * t else 3 if s > t else 4 if s == t else 6 if 2 * s <= t else 5
    return shares(
        Counter(
            min(damage, b["Wounds"]) * (x >= a["Hit"] and y >= need and z < b["Save"] + a["AP"])
            for x, y, z in product(range(1, 7), repeat=3)
            for damage in rolls(a["Damage"])
        )
    )


def per_100_points(a, b):
    each = sum(damage * chance for damage, chance in shot(a, b).items())
    return a["Models"] * mean(rolls(a["Attacks"])) * each * 100 / a["Points"]


@pytest.fixture(scope="module")
def report():
    return oddsmith.load(MATCHUPS).run()


def test_the_means_and_the_expectations_equal_those_of_the_script(report):
    means = {(a["Name"], b["Name"]): per_100_points(a, b) for a in UNITS for b in UNITS}
    (table,) = report.tables
    assert {(r.label, r.params["target"].name): r.distribution.mean for r in table.rows} == means
    worth = {a["Name"]: mean(means[a["Name"], b["Name"]] for b in UNITS) for a in UNITS}
    typical = median_low(worth.values())
    holds = {one.params["u"].name: one.holds for one in report.expectations}
    assert holds == {name: own <= 2 * typical for name, own in worth.items()}
    failed = [one.comparisons[0] for one in report.expectations if not one.holds]
    assert [round(2 * s.left / s.right[0], 2) for s in failed] == [
        Fraction("2.63"),
        Fraction("2.03"),
    ]


def test_a_row_still_has_its_distribution(report):
    row = report.tables[0].rows[15 * 5 + 2]  # five snipers against the veterans
    volley = added(*[shot(UNITS[5], UNITS[2])] * 5)
    expected = {damage * 100 / 70: chance for damage, chance in volley.items()}
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(dict, [row.distribution] * 2)) == [expected] * 2
    assert pickle.loads(pickle.dumps(row)).distribution == expected
    assert oddsmith.Distribution(row.distribution) == expected


def test_the_report_adds_up_no_volley_and_finds_the_median_once():
    """Only the number of attacks needs a distribution, and that is one for each attacker."""
    medians = []
    median = measures.MEASURES["median"]
    counting = {"median": lambda *arguments: medians.append(1) or median(*arguments)}
    with (
        patch.dict(measures.MEASURES, counting),
        patch("oddsmith.exact.pools.random_sum", wraps=sums.random_sum) as rolled_counts,
    ):
        assert "15.69" in oddsmith.load(MATCHUPS).run().render("html")
    assert (len(medians), rolled_counts.call_count) == (1, 0)


def test_the_command_names_the_units_that_fail_and_exits_with_3(call):
    status, out, error = call(f"'{MATCHUPS}'")
    assert (status, error) == (3, "")
    assert out.startswith("One volley from each unit at every other.\n\nDamage per 100 points")
    assert "attacker \\ target Militia Pikemen" in out
    assert out.splitlines()[-3:] == [
        "13 of 15 expectations hold.",
        "Failed: Raiders is at most twice as good as the median: 6.93 is above 5.27",
        "Failed: Hero's Guard is at most twice as good as the median: 5.35 is above 5.27",
    ]


def test_the_page_is_a_shaded_table_under_the_name_of_the_file(report):
    page = report.render("html")
    assert "<title>matchups.dice</title>" in page
    assert ("<polyline" in page, page.count("<td style=")) == (False, 225)
    strongest = max(re.findall(r'background:#\w{6}(\w\w)">([\d.]+)', page))
    assert strongest[1] == "15.69"


def test_the_chart_is_a_heat_map(report):
    image = ElementTree.fromstring(report.render("svg"))
    tips = [rect[0].text for rect in image.iter("{http://www.w3.org/2000/svg}rect") if len(rect)]
    assert (len(tips), tips[1]) == (225, "attacker Militia, target Pikemen: 2.22")
    assert [text.text for text in image.iter()].count("Hero's Guard") == 2


def test_other_programs_get_names_in_csv_and_whole_records_in_json():
    script = oddsmith.load(MATCHUPS).with_outputs("u.damage for u in units[5..5]")
    assert script.run().render("csv").splitlines()[1].endswith(", 1/3,Snipers")
    (row,) = json.loads(script.run().render("json"))["tables"][0]["rows"]
    assert row["label"] == "u.damage (u = Snipers)"
    assert row["params"]["u"]["record"]["damage"] == "d3"


def test_the_skirmish_example_has_the_figures_of_its_rules():
    units, report = (
        units_in(SKIRMISH / "units.csv"),
        oddsmith.load(SKIRMISH / "skirmish.dice").run(),
    )

    def figure(a, b):
        wounds = mean(min(damage, Fraction(b["Wounds"])) for damage in rolls(a["Damage"]))
        lands = Fraction((7 - a["Hit"]) * (b["Armour"] - 1), 36)
        return a["Models"] * mean(rolls(a["Attacks"])) * lands * wounds * 100 / a["Points"]

    means = [row.distribution.mean for row in report.tables[0].rows]
    assert means == [figure(a, b) for a in units for b in units]
    assert [one.params["u"].name for one in report.expectations if not one.holds] == ["Berserkers"]
