"""The first fix that an error offers must be the one that was meant."""

from pathlib import Path
from random import Random

import pytest
from typos import with_a_slip, without_each_bracket

import oddsmith
from oddsmith.editing import diagnostic

COOKBOOK = sorted((Path(__file__).parents[2] / "examples" / "cookbook").glob("*.dice"))


def refusal(source, params=None, **options):
    with pytest.raises(oddsmith.OddsmithError) as caught:
        oddsmith.run(source, params, **options)
    return caught.value


def with_each_fix(problem, text):
    return [text[: f.start] + f.text + text[f.end :] for f in diagnostic(problem, text).fixes]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("5d6 count 5,6 >= 2", "5d6 count [5, 6] >= 2"),
        ("5d6 count 5 or 6", "5d6 count [5, 6]"),
        ("5d6 count 4, 5 or 6 at least 2", "5d6 count [4, 5, 6] >= 2"),
        ("4d6 reroll 1,2 keep highest 3", "4d6 reroll [1, 2] keep highest 3"),
        ("d6 == 5 or 6", "d6 in [5, 6]"),
        ("n d6 for n in 1,2,3", "n d6 for n in [1, 2, 3]"),
        ("d4 match 1,2 as 0, 3,4 as 1", "d4 match [1, 2] as 0, [3, 4] as 1"),
        ("5*d6 count >=5", "5d6 count >=5"),
        ("let n = 3; n * d6 count 6", "let n = 3; n d6 count 6"),
        ("10 - 3d6 count 6", "10 - (3d6 count 6)"),
        ("5d6 count 5+", "5d6 count >=5"),
        ("5d6 count 5+\nd6", "5d6 count >=5\nd6"),
        ("5d6 count 5+1", "(5d6 count 5)+1"),
        ("'hits': 5d6 count 5+ as 1", "'hits': 5d6 count >=5 as 1"),
        ("4d6 reroll 2 or less", "4d6 reroll <=2"),
        ("d20 + 3 >= 15+", "d20 + 3 >= 15"),
        ("5d6 count >=5 at least 2", "5d6 count >=5 >= 2"),
        ("max(d6 count 5, 6) is more than 3", "max(d6 count 5, 6) > 3"),
        ("5d6 count 5 or 6 >= 2", "5d6 count [5, 6] >= 2"),
        ("[d6 == 5 or 6, 2]", "[d6 in [5, 6], 2]"),
        ("2d6 match 10+ as 2, 7-9 as 1, 6- as 0", "2d6 match >=10 as 2, 7..9 as 1, <=6 as 0"),
        ("2d6 is between 7 and 9", "2d6 in 7..9"),
        ("d20+5 15+", "d20+5 >= 15"),
        ("4d6 drop the lowest", "4d6 drop lowest"),
        ("4d6 reroll 1s keep best 3", "4d6 reroll 1 keep highest 3"),
        ("3d6x10", "3d6 * 10"),
        ("d6 * 1,000,000", "d6 * 1000000"),
        ("d6 * 0,125", "d6 * 0.125"),
        ("let dice = 3; d6 + diced6", "let dice = 3; d6 + dice d6"),
        ("five d6", "5d6"),
        ("five d6 count 5+", "5d6 count >=5"),
        ("4d6 keep highest three", "4d6 keep highest 3"),
        ("4d6 kep 3", "4d6 keep highest 3"),
        ("let bset = 3\nbest + 1", "let best = 3\nbest + 1"),
        ("let bnous = 3; bonus + bonus", "let bonus = 3; bonus + bonus"),
        ("let a = [hist: 2]; a.hits + a.hits", "let a = [hits: 2]; a.hits + a.hits"),
        ("draw(1, dekc{1, 2})", "draw(1, deck{1, 2})"),
        ("table 'T' yb n\nn for n in 1..2", "table 'T' by n\nn for n in 1..2"),
    ],
)
def test_the_first_fix_gives_what_was_meant(typed, meant):
    assert with_each_fix(refusal(typed), typed)[0] == meant
    assert oddsmith.run(meant).tables


@pytest.mark.parametrize(
    ("typed", "typo", "keyword"),
    [
        ("df f(x) = x\nf(2)", "df", "def"),
        ("let r = d6\nfi r > 3 then 1 else 0", "fi", "if"),
        ("if d6 > 3 then 1\n# otherwise\nesle 0", "esle", "else"),
        ("lte x = 3\n4d6 kepe highest x", "lte", "let"),
    ],
)
def test_a_misspelt_keyword_is_pointed_at(typed, typo, keyword):
    error = refusal(typed)
    assert (error.span.text, error.hint) == (typo, f"Did you mean `{keyword}`?")


def test_a_misspelt_definition_is_named_in_place_of_the_built_in():
    assert refusal("let bset = 3\nbest + 1").message == "`best` is not defined, but `bset` is"


@pytest.mark.parametrize(
    "typed",
    [
        "d20 + 5 +",
        "3d6 fire",
        "5d6 r 1",
        "d6 thne 3",
        "giant d6",
        "man(d6, d6)",
        "d20+5,1d8",
        "let v1 = 1; v1 + v2",
    ],
)
def test_no_fix_is_offered_that_leaves_its_line_broken(typed):
    assert refusal(typed).fixes == ()


def test_a_name_from_outside_the_text_is_not_taken_for_a_typo():
    assert refusal("let sizes = 2; sizes / size", {"size": 0}).fixes == ()
    assert len(refusal("n d6 keep 3", {"n": 4}).fixes) == 2


def test_a_for_name_that_is_never_used_gets_a_notice():
    text = "let size = 3\nsize d6 for szie in 1..4"
    (notice,) = oddsmith.run(text).notices
    assert "`szie` is never used" in notice.message
    assert with_each_fix(notice, text) == [text.replace("szie", "size")]


@pytest.mark.parametrize(
    "text",
    [
        "let size = 3; def roll = size d6; roll for size in 1..2",
        "'score {n}': 3d6 for n in 1..2",
        "a d6 for [a, b] in [[1, 2]]",
        "sum([d6 for i in 1..2])",
    ],
)
def test_a_for_name_that_has_a_use_gets_none(text):
    assert oddsmith.run(text).notices == ()


def test_a_compared_total_is_also_offered_as_roll20_reads_it():
    (notice,) = oddsmith.run("5d10>8").notices
    assert with_each_fix(notice, "5d10>8") == ["(5d10 count >8)", "(5d10 count >=8)"]
    assert diagnostic(notice, "5d10>8").notations == ("roll20",)
    assert "--from roll20" in str(notice)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("outptu 3d6", "output 3d6"),
        ("Output 3d6", "output 3d6"),
        ("lop N over {1..2} { output N }", "loop N over {1..2} { output N }"),
        ("output [higest 3 of 4d6]", "output [highest 3 of 4d6]"),
        ("SIDES: 6 output 2dSIDS", "SIDES: 6 output 2dSIDES"),
        ("DAMAEG: d6 output DAMAGE + DAMAGE", "DAMAGE: d6 output DAMAGE + DAMAGE"),
        ("function: f { reslt: 1 } output [f]", "function: f { result: 1 } output [f]"),
    ],
)
def test_anydice_gets_fixes_too(typed, meant):
    assert with_each_fix(refusal(typed, dialect="anydice"), typed)[0] == meant


@pytest.mark.slow
def test_the_first_fix_undoes_nearly_every_typo_in_the_cookbook():
    random, restored = Random(1), []
    for text in [path.read_text("utf-8") for path in COOKBOOK]:
        for typed in [with_a_slip(text, random) for _ in range(8)]:
            try:
                oddsmith.run(typed)
            except oddsmith.OddsmithError as error:
                restored.append(with_each_fix(error, typed)[:1] == [text])
    assert len(restored) > 200
    assert sum(restored) >= 0.95 * len(restored)


@pytest.mark.slow
@pytest.mark.parametrize("path", COOKBOOK, ids=lambda path: path.stem)
def test_a_lost_bracket_is_reported_on_its_line(path):
    for typed, line in without_each_bracket(path.read_text("utf-8")):
        with pytest.raises(oddsmith.ParseError) as caught:
            oddsmith.parse(typed)
        assert caught.value.line == line, typed


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("def turn = {\n  let r = max(d6, d6\n  r + 1\n}", 2),
        ("def turn = {\n  d6\n\nturn", 3),
        ("let all =\n  [a: 1],\n  [a: 2]\n]", 1),
    ],
)
def test_the_layout_shows_where_a_bracket_is_missing(typed, line):
    assert refusal(typed).line == line
