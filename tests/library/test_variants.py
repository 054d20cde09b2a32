"""Parameters, `use ... with`, and a `let` that only seems to change a used file."""

from fractions import Fraction as F

import pytest

import oddsmith
from oddsmith.cli.command import main

FILES = {
    "v1.dice": "let bonus = 2\nlet ac = 15\ndef hit = d20 + bonus >= ac\nhit",
    "v2.dice": 'use "v1.dice" with bonus = 4',
    "wrong.dice": 'use "v1.dice"\nlet bonus = 9',
    "rolls.dice": "let roll = d20\nlet [a, b] = [1, 2]\nlet band = 1..2",
}


def script(text):
    return oddsmith.loads(text, files=FILES)


@pytest.mark.parametrize(
    ("text", "mean"),
    [
        ('use "v1.dice" with bonus = 9; hit', F(15, 20)),
        ('use "v1.dice" WITH bonus = 9,\n  ac = 20\nhit', F(10, 20)),
        ('let ac = 20; use "v1.dice" with bonus = ac - 11; hit', F(15, 20)),
        ('let bonus = 8; use "v1.dice" with bonus = bonus + 1; hit', F(15, 20)),
        ('use "v2.dice"; hit', F(10, 20)),
        ('use "v2.dice" with bonus = 9; hit', F(15, 20)),
        ('use "v1.dice" with bonus = d4; bonus == bonus', F(1, 4)),
        ('def bless = d4; use "v1.dice" with bonus = bless; bonus == bonus', F(1, 4)),
        ('use "rolls.dice" with roll = d4; roll == roll', 1),
        ('use "rolls.dice" with a = 5; 10 * a + b', 52),
        ('use "rolls.dice" with b = 6, a = 5; 10 * a + b', 56),
        ('use "rolls.dice" with band = 3..4; 3.5 in band', 1),
        ('let with = 3; use "v1.dice"\nwith + bonus', 5),
        ('use "v1.dice"; let bonus = 9; bonus + hit', 9 + F(8, 20)),
        ('use "v1.dice"; let bonus = 9; ac', 15),
    ],
)
def test_the_mean(text, mean):
    assert script(text).evaluate().mean == mean


@pytest.mark.parametrize("above", ["", "let bonus = 0; "])
def test_a_parameter_wins_over_with(above):
    assert script(above + 'use "v1.dice" with bonus = 9; bonus').evaluate(None, {"bonus": 1}) == {
        1: 1
    }


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('use "v1.dice" with bonsu = 9; hit', "(?s)no top-level `let bonsu`.*Did you mean `bonus`"),
        ('use "v1.dice" with hit = true; hit', "no top-level `let hit`"),
        ('use "v1.dice"; use "v1.dice" with bonus = 9; hit', "already been used"),
        ('use "v1.dice" with ac = 1, AC = 2; hit', "named twice"),
        ('use "v1.dice" ac = 1', "expected `with`"),
        ('use "wrong.dice"; hit', 'use "v1.dice" with bonus = 9'),
        ('use "v1.dice"; hit; let ac = 9; hit', 'use "v1.dice" with ac = 9'),
        ('use "v1.dice" with ac = 1; let bonus = 9; hit', "with ac = 1, bonus = 9"),
    ],
)
def test_refusals(text, said):
    with pytest.raises(oddsmith.OddsmithError, match=said):
        script(text).run()


def test_the_refusal_of_an_idle_let_offers_a_program_that_works():
    with pytest.raises(oddsmith.EvaluationError, match="changes no odds") as refusal:
        script('use "v1.dice"; let bonus = 9; hit').run()
    assert refusal.value.readings == ('use "v1.dice" with bonus = 9; hit',)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("let b = 2; def hit = d20 + b; let b = 9; hit", ":set b = 9"),
        ('use "v1.dice"; let bonus = 9; "+{bonus}": hit', "with bonus = 9"),
        ('use "v1.dice" with bonus = 1; let bonus = 9; hit', "Change the first"),
        ('let bonus = 9; use "v1.dice"; hit', "with bonus = 9"),
    ],
)
def test_other_idle_lets_get_a_notice(text, hint):
    (notice,) = script(text).run().notices
    assert hint in notice.hint


@pytest.mark.parametrize(
    ("definitions", "chance"),
    [
        ("let roll = d20", 1),
        ("def attack = d20; let roll = attack", 1),
        ("let r = d20; let roll = r + 1", 1),
        ("let [roll, other_roll] = [d20, d20]", 1),
        ("let roll = 10", F(1, 4)),
        ("let roll = mean(d20)", F(1, 4)),
        ("def roll = d20", F(1, 4)),
        ("", F(1, 4)),
    ],
)
def test_dice_are_one_roll_if_they_replace_a_roll(definitions, chance, capsys):
    source = f"{definitions}\nroll == roll"
    assert oddsmith.evaluate(source, {"roll": oddsmith.evaluate("d4")}).mean == chance
    assert main([source, "--set", "roll=d4", "--exact"]) == 0
    assert capsys.readouterr().out == f"roll == roll: {chance}\n"


def test_a_range_from_the_command_line_is_an_interval(capsys):
    assert main(["let band = 1..2; 3.5 in band", "--set", "band=3..4"]) == 0
    assert capsys.readouterr().out == "3.5 in band: true\n"


def test_dice_that_win_over_a_setting_are_one_roll_if_the_file_had_one(tmp_path):
    (tmp_path / "rules.dice").write_text("let roll = d20")
    (main := tmp_path / "main.dice").write_text('use "rules.dice" with roll = 5; roll == roll')
    assert oddsmith.load(main).evaluate(params={"roll": oddsmith.evaluate("d4")}) == {True: 1}
