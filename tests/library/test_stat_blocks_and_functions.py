from fractions import Fraction as F

import pytest
from agreement import agree
from known import cases_in, decoded

import oddsmith

ORC = '[name: "orc", ac: 13, def dmg: d4 + 1]'
MONSTERS = f'let monsters = [{ORC}, [name: "imp", ac: 11, def dmg: d2]]\n'
HIT = "def hit(bonus, ac = 15) = d20 + bonus >= ac\n"


def refusal(source):
    with pytest.raises(oddsmith.OddsmithError) as caught:
        oddsmith.run(source)
    return caught.value


def labels(source):
    return [row.label for row in oddsmith.run(source).tables[-1].rows]


@pytest.mark.parametrize(
    "source",
    [
        "def f(p, k = 2) = [p for q in 2d2]; let m = [def act: f]; m.act(d4, d2)",
        "let r = 2d3; let m = [def top: max(r) + d2]; [m.top - m.top, r]",
        "let m = [def dice: 2d3]; def again(p) = p reroll 1; let c = [def go: again]; c.go(m.dice)",
        "def f(m, n) = if n <= 0 then choose([0, 1]) else m.go(m, n - d2); best(f([def go: f], 2))",
        "def chain(n) = [at: n, def next: chain(n + d2)]; chain(0).next.next.at",
        "def f(n, k = n) = n * k; def g(def h = f) = h(2) + h(2, d2); g()",
        MONSTERS + "sum([m.dmg for m in monsters if m.ac > 11]) + len([m for m in monsters])",
        "def f(p, k = choose([1, 2])) = p + k; def g(def h) = h(3d{1, 3: 2}); best(g(f))",
        MONSTERS + "maximize(monsters[choose(0..1)].dmg)",
    ],
)
def test_against_the_naive_evaluator(source):
    assert agree(source, 10**6)


@pytest.mark.parametrize(
    "use",
    [
        "m == m",
        "[m] == [m]",
        "m + m",
        "m < 1",
        "m in monsters",
        "sorted(monsters)[0].ac",
        "d(monsters).ac",
        "(2 of m).ac",
        "maximize(choose(monsters).ac)",
        "m",
        "[boss: m]",
        "if d2 == 1 then monsters else 0",
        'put(m, "dmg", 3).ac',
    ],
)
def test_what_a_stat_block_cannot_do_names_its_field(use):
    source = f"{MONSTERS}let m = monsters[0]\n{use}"
    for way in (oddsmith.run, lambda text: oddsmith.simulate(text, trials=20, seed=1)):
        with pytest.raises(oddsmith.EvaluationError, match="recipe `dmg`"):
            way(source)


def test_a_face_or_an_option_is_offered_a_place():
    assert "monsters[" in refusal(MONSTERS + "d(monsters).ac").hint
    assert "monsters[choose" in refusal(MONSTERS + "maximize(choose(monsters).ac)").hint


def test_a_sweep_has_the_text_of_a_recipe_and_a_story_has_its_dice():
    script = oddsmith.Script(oddsmith.parse(MONSTERS + '"{m.name}": m.dmg for m in monsters'))
    orc, imp = script.run().tables[0].rows
    assert orc.params == {"m": {"name": "orc", "ac": 13, "dmg": "d4 + 1"}}
    assert (orc.distribution.mean, imp.distribution.mean) == (F(7, 2), F(3, 2))
    assert '"dmg": "d2"' in script.run().render("json")
    assert str(script.rolls(seed=1)[0]).startswith("d4: [")


def test_a_later_for_may_go_through_a_field():
    source = "let c = [[arms: [[def w: d2], [def w: d4]]]]; a.w for m in c for a in m.arms"
    assert [r.distribution.mean for r in oddsmith.run(source).tables[0].rows] == [F(3, 2), F(5, 2)]


def test_a_distribution_in_a_dict_is_a_recipe():
    band = [{"n": 2, "dmg": oddsmith.evaluate("d4")}]
    odds = oddsmith.evaluate("band[0].dmg - band[0].dmg + band[0].n", {"band": band})
    assert odds == oddsmith.evaluate("d4 - d4 + 2")
    (row,) = oddsmith.run("m.dmg for m in band", {"band": band}).tables[0].rows
    assert row.params["m"] == {"n": 2, "dmg": "d4"}


def test_a_field_that_is_rolled_once_gets_advice():
    fight = "repeat hp = 9 until hp <= 0 do hp - m.dmg yield steps"
    (notice,) = oddsmith.run(f"let m = [dmg: d6]; {fight}").notices
    assert "`def dmg: d6`" in notice.hint
    assert not oddsmith.run(f"def m = [dmg: d6]; {fight}").notices
    assert not oddsmith.run(f"let r = d6; let m = [dmg: r]; {fight}").notices
    assert "`def dmg: d6`" in refusal("let all = [[dmg: d6]]; m.dmg for m in all").hint


def test_labels_fill_in_what_rolls_nothing_and_gives_a_number_or_a_text():
    label = "{n + k} {n / 2} d{1..n} d{1, 2} {n or more} {n + d6} {2 + 2} {1 / (n - 1)} {{n}}"
    assert labels(f'let k = 2; "{label}": d6 for n in [1]') == [
        "3 0.5 d{1..n} d{1, 2} {n or more} {n + d6} {2 + 2} {1 / (n - 1)} {1}"
    ]


def test_an_unknown_field_in_a_label_gets_a_notice():
    report = oddsmith.run(MONSTERS + '"{m.nme}": m.dmg for m in monsters')
    assert report.tables[0].rows[0].label == "{m.nme}"
    assert [notice.hint for notice in report.notices] == ["Did you mean `name`?"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (HIT + "hit()", "takes 1 to 2 arguments, not 0"),
        (HIT + "hit(ac: 3)", "not given its argument `bonus`"),
        (HIT + "hit(1, acc: 3)", "no parameter `acc`"),
        (HIT + "hit(ac: 3, 1)", "named arguments must come after"),
        ("def f(a = 1, b) = a; f(1, 2)", "defaults must come last"),
        ("def f(a = b, b = 1) = a; 1", "`b` is not defined"),
        ("max(a: 1)", "cannot take named arguments"),
        (HIT + "def f(def g) = g(1, ac: 2); f(hit)", "cannot take named arguments"),
        (HIT + "[g(1, ac: 2) for def g in [hit]]", "cannot take named arguments"),
        (HIT + "def f(def g) = g; f(hit)", "`hit` takes 1 to 2 arguments, not 0"),
        ("def f(def g) = g(1); f(d6)", "`d6` takes 0 arguments, not 1"),
        ("def t(def x) = x; def f(def g) = g(1); f(t)", "takes the recipe `x`"),
        ("[a: 1].a(2)", "not a function"),
        ("quantile(d6, 2)", "from 0 to 1"),
        ("outcomes(d6!)", "no last outcome"),
    ],
)
def test_refusals(source, cause):
    assert cause in refusal(source).message


def test_an_equals_sign_in_a_call():
    assert refusal(HIT + "hit(5, ac = 18)").readings == ("hit(5, ac: 18)", "hit(5, ac == 18)")
    report = oddsmith.run("let b = 2; def f(a, b) = a + b; f(1, b = 2)")
    assert report.tables[0].rows[0].distribution == {2: 1}
    assert report.notices[0].readings[0].endswith("f(1, b: 2)")


def test_a_built_in_keeps_its_meaning_before_a_def_of_its_name():
    report = oddsmith.run("def a(n) = max(n, 3); def max(x, y) = 0; a(1)")
    assert report.tables[0].rows[0].distribution == {3: 1}
    assert "built-in `max`" in report.notices[0].message


def test_functions_can_be_swept():
    source = "def axe(n) = n d4; def bow(n, k = 1) = n + k; w(2) for def w in [axe, bow]"
    assert [row.distribution.mean for row in oddsmith.run(source).tables[0].rows] == [5, 3]


def test_two_defs_that_call_each_other_for_ever_are_solved_exactly():
    duel = "def me = if d6 == 6 then true else you; def you = if d4 == 4 then false else me; me"
    # p = 1/6 + 5/6 * 3/4 * p
    assert oddsmith.evaluate(duel) == {True: F(4, 9), False: F(5, 9)}


def test_endless_recursion_through_a_field_has_an_exact_mean():
    source = "def f(m) = { let r = d6; if r == 6 then r + m.act(m) else r }; f([def act: f])"
    odds = oddsmith.evaluate(source)
    assert (odds.mean, odds[7]) == (F(21, 5), F(1, 36))
    assert 0 < odds.unresolved <= F(1, 10**12)


def test_a_game_may_come_back_through_a_field():
    source = """def turn(m) = if choose([true, false]) then 1
      else { let r = d3; if r == 1 then m.act(m) else if r == 2 then 0 else 4 }
    maximize(turn([def act: turn]))"""
    assert oddsmith.evaluate(source) == {2: 1}


@pytest.mark.parametrize(
    "case", [c for c in cases_in("designer") if "expect" in c], ids=lambda case: case["name"]
)
def test_a_roll_gives_a_possible_outcome(case):
    possible = [decoded(outcome) for outcome, _ in case["expect"]]
    assert oddsmith.roll(case["source"], seed=1).value in possible
