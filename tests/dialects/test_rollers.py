import itertools
from contextlib import suppress

import pytest
from brute import fair, odds
from hypothesis import given, settings
from hypothesis import strategies as st

import oddsmith

D4, D6, D20 = fair(4), fair(6), fair(20)
TOOLS = ("Roll20", "Foundry", "Avrae")


@pytest.mark.parametrize(
    ("dialect", "source", "rule", "dice"),
    [
        ("roll20", "{3d6+2}>7", lambda r: sum(x + 2 >= 7 for x in r), [(3, D6)]),
        ("roll20", "{2d6+d4}kh2", lambda a, b: sum(sorted(a + b)[1:]), [(2, D6), (1, D4)]),
        ("roll20", "2d6r1r>5", sum, [(2, {2: 1, 3: 1, 4: 1})]),
        ("roll20", "4d6mt", lambda r: sum(r.count(x) > 1 for x in set(r)), [(4, D6)]),
        ("roll20", "2d6>3f<4", lambda r: sum((x >= 3) - (x <= 4) for x in r), [(2, D6)]),
        ("roll20", "3d6>5k2", lambda r: sum(x >= 5 for x in r[1:]), [(3, D6)]),
        ("roll20", "round(-d6/2)", lambda r: -(r[0] // 2), [(1, D6)]),
        ("roll20", "(d6-4)%2", lambda r: [-1, 0, -1, 0, 1, 0][r[0] - 1], [(1, D6)]),
        ("foundry", "2d6sf<3", lambda r: sum(x if x >= 3 else -x for x in r), [(2, D6)]),
        ("foundry", "2d6ms>5", lambda r: sum(r) - 5, [(2, D6)]),
        ("foundry", "2d6max4odd", lambda r: sum(x % 2 for x in r), [(2, D6)]),
        ("foundry", "3d6cf<3", lambda r: sum(x < 3 for x in r), [(3, D6)]),
        ("foundry", "max(2d4, d6)", lambda a, b: max(sum(a), b[0]), [(2, D4), (1, D6)]),
        ("avrae", "3d6k>4k1", lambda r: sum(x for x in r if x in (1, 5, 6)), [(3, D6)]),
        ("avrae", "1d20>10+2", lambda r: r[0] > 12, [(1, D20)]),
        ("avrae", "!r dis 1d20 adv", lambda r: r[0], [(2, D20)]),
        ("avrae", "4d6kh1kl1", lambda r: sum({r[0], r[-1]}), [(4, D6)]),
        ("avrae", "1d4+5 dc 15", lambda r: r[0] + 5, [(1, D4)]),
        ("avrae", "(1d4, d1)kh1, please", lambda r: r[0], [(1, D4)]),
        ("avrae", "1d4 *sneaky*", lambda r: r[0], [(1, D4)]),
        ("avrae", "1d4 *d4", lambda a, b: a[0] * b[0], [(1, D4), (1, D4)]),
        ("foundry", "3d4rkh2", lambda r: r[-1], [(3, {1: 1, 2: 5, 3: 5, 4: 5})]),
        ("foundry", "(d4 - 3)d1ms>1", lambda r: r[0] - 4, [(1, D4)]),
        ("roll20", "3d6>[[d4]]", lambda r, t: sum(x >= t[0] for x in r), [(3, D6), (1, D4)]),
        ("roll20", "3d6kh[[1+1]]>4", lambda r: sum(x >= 4 for x in r[1:]), [(3, D6)]),
        ("roll20", "{2d6+[[d4]]}>7", lambda r, b: sum(x + b[0] > 6 for x in r), [(2, D6), (1, D4)]),
        ("roll20", "{[[2d6]]+1}>7", lambda r: sum(r) >= 6, [(2, D6)]),
        ("roll20", "[[[a] d4[b] + [c]2[d] to hit]]", lambda r: r[0] + 2, [(1, D4)]),
        ("roll20", "[[d4]] + [[2]]d6", lambda a, b: sum(a + b), [(1, D4), (2, D6)]),
        ("avrae", "-d6/2", lambda r: -(r[0] // 2), [(1, D6)]),
        ("avrae", "1d20+d4 dis", lambda a, b: a[0] + b[0], [(2, D20), (1, D4)]),
    ],
)
def test_modifiers(dialect, source, rule, dice):
    found = oddsmith.evaluate(source, dialect=dialect)
    assert found == odds(rule, *dice) == oddsmith.evaluate(oddsmith.translate(source, dialect))
    assert found.label == source


@pytest.mark.parametrize(
    ("dialect", "source", "named"),
    [
        ("avrae", "2d6eh1", "`eh1`"),
        ("avrae", "(d4)d6", "written-out number"),
        ("foundry", "3d6rr2<3", "`rr2<3`"),
        ("foundry", "3d6min2x6kh1", "`kh1`"),
        ("foundry", "[[/shout 2d6]]", "commands"),
        ("roll20", "[[1d20]] + @{str}", "`@{str}`"),
        ("roll20", "{{a=[[1d20 + ?{Bonus|0}]]}}", "`?{Bonus|0}`"),
        ("roll20", "[[2]]d6zz", "`zz`"),
        ("roll20", "Hit: [[1d20", "not closed"),
        ("roll20", "{d6 + d8 + 1}>3", "group"),
        ("roll20", "d6r1!", "`!`"),
        ("roll20", "sqrt(d6)", "`sqrt`"),
        ("roll20", "d6+#bonus", "`#bonus`"),
    ],
)
def test_what_we_lack_is_named(dialect, source, named):
    with pytest.raises(oddsmith.ParseError) as refusal:
        oddsmith.translate(source, dialect)
    assert named in refusal.value.message


def refusal_of(source):
    with pytest.raises(oddsmith.OddsmithError) as refusal:
        oddsmith.evaluate(source)
    return refusal.value


@pytest.mark.parametrize(
    ("source", "reading"),
    [
        ("/roll 5d10>8", "5d10 count >=8"),
        ("1d20+2d6r1", "1d20 + (2d6 reroll 1)"),
        ("let x = d20+2d6r1", "let x = d20+(2d6 reroll 1)"),
        ("1d8+1d6!>5", "1d8 + (1d6 explode >=5)"),
        ("let x = d8+1d6!>5", "let x = d8+(1d6 explode >5)"),
        ("1d20+2d6x6", "1d20 + (2d6 explode 6)"),
        ("d10e10", "d10 explode 10"),
        ("1d20 - 2d6 keep highest", "1d20 - (2d6 keep highest)"),
    ],
)
def test_an_error_offers_the_translation(source, reading):
    assert reading in refusal_of(source).readings


@pytest.mark.parametrize("source", ["output d6/2", "[highest 3 of 4d6]", "X: 3d6"])
def test_anydice_is_recognised(source):
    assert "--from anydice" in refusal_of(source).hint


MODIFIERS = "kh1 kl2 d1 dl r1 r<2 ro<2 rr1 xo4 x4 ! !! !>3 !p >3 <2 f1 cs>2 min2 mi2 e4 ph1 sd"
TERM = st.builds(
    lambda dice, modifiers: dice + "".join(modifiers),
    st.sampled_from(["d4", "2d4", "3d3", "{d4, 3}", "(d4, 2)"]),
    st.lists(st.sampled_from(MODIFIERS.split()), max_size=2),
)
FORMULA = st.builds(
    "{}{}{}{}".format,
    st.sampled_from(["", "", "/r ", "!r "]),
    st.sampled_from(["", "d3+", "2-"]),
    TERM,
    st.sampled_from(["", "", "+1", "/2", " [fire]", "**2"]),
)


@settings(max_examples=300)
@given(FORMULA)
def test_every_text_that_a_hint_offers_parses_and_means_what_it_claims(source):
    try:
        oddsmith.parse(source)
    except oddsmith.ParseError as error:
        lines = (error.hint or "").split("\n")
        offers = [(said, text) for said, text in itertools.pairwise(lines) if text[:2] == "  "]
        for said, text in offers:
            with suppress(oddsmith.EvaluationError):
                try:
                    ours = oddsmith.evaluate(text.strip())
                except oddsmith.ParseError as further:
                    raise AssertionError(f"{source} offers {text}") from further
                for tool in [tool for tool in TOOLS if tool in said]:
                    assert ours == oddsmith.evaluate(source, dialect=tool.lower())


@pytest.mark.parametrize(
    ("dialect", "source", "rows"),
    [
        ("roll20", "[[1d20]] and [[2d6]]", {"[[1d20]]": 10.5, "[[2d6]]": 7}),
        ("roll20", "[[1d20]], [[2d6]]", {"[[1d20]]": 10.5, "[[2d6]]": 7}),
        ("roll20", "/r 1d20 for [[2d6]] damage", {"/r 1d20": 10.5, "[[2d6]]": 7}),
        (
            "roll20",
            "&{template:default} {{name=@{who}}} {{attack=[[1d20+5]]}} {{damage=[[{2d6}]] $[[0]]}}",
            {"attack": 15.5, "damage": 7},
        ),
        ("roll20", "/em swings!\n{{a=[[d4]]}} [[ [[2]]d6 ]]", {"a": 2.5, "[[ [[2]]d6 ]]": 7}),
        ("foundry", "Hit [[/r d20]]{to hit} for [[2d6]]", {"to hit": 10.5, "[[2d6]]": 7}),
    ],
)
def test_each_inline_roll_is_a_row(dialect, source, rows):
    report = oddsmith.run(source, dialect=dialect)
    assert {row.label: row.distribution.mean for row in report.tables[0].rows} == rows
    assert oddsmith.evaluate(source, dialect=dialect).mean == next(iter(rows.values()))
    assert ["has 2 rolls" in notice.message for notice in report.notices] == [True]


@pytest.mark.parametrize(
    ("dialect", "source", "marked"),
    [
        ("roll20", "4d6 drop lowest", "drop lowest"),
        ("roll20", "/r 1d20 with advantage", "with advantage"),
        ("roll20", "/r 1d20 and 1d4", "and 1d4"),
        ("avrae", "!r 4d6 kh3", "kh3"),
        ("avrae", "!r 2d20 adv", "adv"),
        ("foundry", "4d6 # reroll 1s", "# reroll 1s"),
        ("foundry", "4d6xkh3", "3"),
        ("roll20", "/r 1d20 to keep the dragon down", None),
        ("avrae", "!r 1d20 Stealth adv", None),
        ("avrae", "!r 1d20+5 vs AC 15", "vs AC 15"),
    ],
)
def test_what_is_dropped_but_reads_as_a_mechanic_gets_a_notice(dialect, source, marked):
    notices = oddsmith.run(source, dialect=dialect).notices
    assert [notice.span.text for notice in notices] == [marked] * bool(marked)


@pytest.mark.parametrize(
    ("dialect", "source", "marked"),
    [
        ("avrae", "!r 1d0", "1d0"),
        ("roll20", "d6\n/roll 2d6r1 + 3d(1-2)[x] + 1", "3d(1-2)"),
        ("roll20", "{{a=[[d6]]}} {{b=[[1 + 6/(d2-1)]]}}", "6/(d2-1)"),
        ("foundry", "/r 5 + 1d6rr<7 # never", "1d6rr<7"),
        ("avrae", "!r 2 + 9999999d99999999 adv", "9999999d99999999"),
    ],
)
def test_an_error_points_into_what_was_typed(dialect, source, marked):
    for work in (oddsmith.run, lambda text, **how: oddsmith.loads(text, **how).rolls(times=40)):
        with pytest.raises(oddsmith.OddsmithError) as refusal:
            work(source, dialect=dialect)
        assert (refusal.value.span.source.text, refusal.value.span.text) == (source, marked)
