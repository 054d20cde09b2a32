"""Macros as people have them in their sheets, and the parts of a formula that a tool ignores."""

from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

import oddsmith


def rows(source, dialect):
    report = oddsmith.run(source, dialect=dialect)
    means = [row.distribution.mean for table in report.tables for row in table.rows]
    return means, [notice.span.text for notice in report.notices]


@pytest.mark.parametrize(
    ("dialect", "source", "means", "noticed"),
    [
        ("roll20", "/em draws a d8 sword\n/roll 1d4\n/w gm Done, 3 left!", [2.5], []),
        (
            "roll20",
            "/r 1d4\n2d6 fire damage\n1d8",
            [2.5, 4.5],
            ["2d6 fire damage"],
        ),
        ("roll20", "3 goblins attack for [[1d4]]", [2.5], []),
        ("roll20", "1d8 slashing + 3", [4.5], ["slashing + 3"]),
        ("roll20", "3d0 + 1", [1], []),
        ("foundry", "[[/damage 1d4 + 1 fire average]]", [3.5], []),
        ("foundry", '[[/damage formula="1d4 + 1" type=fire/cold]]', [3.5], []),
        ("foundry", "[[/damage 1d4 piercing & 1d6 poison]]", [6], []),
        ("foundry", "[[/attack +5]], then [[/damage]] and [[/heal 2d4 temp]]", [5], []),
        ("foundry", "[[/check dex 12]]\n/r 1d4", [2.5], []),
        ("foundry", "4dFcs>0", [0], ["cs>0"]),
        ("foundry", "3dckh", [1.5], ["kh"]),
        ("foundry", "1dcc0 + 1d4c1", [3], ["c1"]),
        ("foundry", "{1d4, 1d6}ms>3", [6], ["ms>3"]),
        ("foundry", "1d2adv1dis", [1.75], ["dis"]),
        ("foundry", "1d4 # level 3", [2.5], []),
        ("avrae", "2d20KH1", [21], ["KH1"]),
        ("avrae", "!multiroll 3 1d4+1: hits", [3.5], []),
    ],
)
def test_what_is_rolled_and_what_gets_a_notice(dialect, source, means, noticed):
    assert rows(source, dialect) == (means, noticed)


REROLLED = (1, *[2] * 5, *[3] * 5, *[4] * 5)
"""The equally likely results of a d4 whose first 1 is rolled again."""


@pytest.mark.parametrize(
    ("source", "faces", "dice", "rule"),
    [
        ("1d4adv2", range(1, 5), 3, max),
        ("2d3dis", range(1, 4), 4, lambda r: min(r[0] + r[1], r[2] + r[3])),
        ("1d4advr1", REROLLED, 2, max),
        ("1d4min3dis", range(1, 5), 2, lambda r: max(min(r), 3)),
        ("(1d2)d2adv", (1, 2), 5, lambda r: max(sum(r[1 : 1 + r[0]]), sum(r[3 : 3 + r[0]]))),
    ],
)
def test_advantage_keeps_the_best_of_several_totals(source, faces, dice, rule):
    counts = Counter(map(rule, product(faces, repeat=dice)))
    expected = {outcome: Fraction(ways, counts.total()) for outcome, ways in counts.items()}
    assert dict(oddsmith.evaluate(source, dialect="foundry").items()) == expected


@pytest.mark.parametrize(
    ("dialect", "source", "cause"),
    [
        ("roll20", "/rol 1d20\n/roll 1d6", "commands"),
        ("roll20", "Sneak attack:", "cannot stand here"),
        ("foundry", "2d6advkh", "no translation for several dice"),
        ("foundry", "[[/damage 1d8 + @mod fire]]", "only the sheet knows"),
        ("foundry", "1d20advmin10", "runs together"),
        ("foundry", "[[/save dex 15]]", "no dice to roll"),
        ("avrae", "!r 2D20", "small letters"),
        ("avrae", "!rr 4d6kh3", "how many times"),
        ("avrae", "!rr 101 1d6", "from 1 to 100"),
    ],
)
def test_refusals(dialect, source, cause):
    with pytest.raises(oddsmith.ParseError, match=cause):
        oddsmith.run(source, dialect=dialect)
