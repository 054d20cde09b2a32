import re
from fractions import Fraction as F
from pathlib import Path

import pytest
from agreement import agree
from naive.mixes import neither_can_do_better

import oddsmith
from oddsmith.cli.command import main

COOKBOOK = Path(__file__).parents[2] / "examples" / "cookbook"
TRIES = """def tries(n) = {
  let r = d6
  if n == 1 or choose(["keep", "again"]) == "keep" then r else tries(n - 1) }
"three": maximize(tries(3))"""
PAGE = """maximize({ let [me, you] = secretly(["high", "low"], ["high", "low"])
  if me == you then 0 else if me == "high" then 2d6 else d6 })"""


def cells(strategy):
    return [re.split(r"\s{2,}", line.strip()) for line in str(strategy).splitlines()[1:]]


def test_rows_have_their_share_of_the_visits():
    # The second choice is reached two times in three, so of 5/3 visits a face has 1/6 and 1/9.
    assert cells(oddsmith.run(TRIES).strategy()) == [
        ["take", "n", "r", "share"],
        ['"again"', "2 to 3", "1 to 3", "50.00%"],
        ['"keep"', "2", "4", "6.67%"],
        ['"keep"', "2 to 3", "5 to 6", "33.33%"],
        ['"again"', "3", "4", "10.00%"],
    ]


def test_positions_can_be_grouped_by_some_names():
    assert cells(oddsmith.run(TRIES).strategy(show=["r"])) == [
        ["take", "r", "share", "in this position"],
        ['"again"', "1 to 3", "50.00%", "100.00%"],
        ['"again"', "4", "10.00%", "60.00%"],
        ['"keep"', "4", "6.67%", "40.00%"],
        ['"keep"', "5 to 6", "33.33%", "100.00%"],
    ]
    with pytest.raises(oddsmith.OddsmithError, match="no position has a name `rr`"):
        oddsmith.run(TRIES).strategy(show="n, rr")


def test_games_that_hold_earlier_rolls_count_by_the_chance_of_those():
    source = "let r = sum(2d2); if r < 4 then maximize(choose([1, -1]) * (2 * r - 5)) else 0"
    assert cells(oddsmith.run(source).strategy())[1:] == [
        ["-1", "2", "33.33%"],
        ["1", "3", "66.67%"],
    ]


def test_what_the_options_were_made_from_is_shown_and_their_list_is_not():
    report = oddsmith.load(COOKBOOK / "shut_the_box.dice").run({"tiles": 6}, strategy=True)
    heading, *rows = cells(str(report.strategy(all_positions=True)).split("\n\n")[-1])
    assert heading == ["take", "open", "roll", "share"]
    for taken, tiles, roll, _ in rows:
        assert sum(map(int, taken.split())) == int(roll)
        assert set(taken.split()) <= set(tiles.split())
    assert abs(sum(float(row[-1].strip("<%")) for row in rows) - 100) < 0.01 * len(rows)
    *shown, (note,), (hint,) = cells(str(report.strategy()).split("\n\n")[-1])[1:]
    assert "--show" in hint
    assert len(shown) == 25
    assert f"{len(rows) - 25} other rows" in note
    (choice,) = report.strategy()
    assert any(len(decision.values) == 1 for decision in choice.decisions)


def test_a_long_table_has_each_options_total_and_rows_for_every_option():
    strategy = oddsmith.load(COOKBOOK / "year_zero_push.dice").run().strategy()
    totals, positions = map(cells, str(strategy).split("\n\n"))
    # Pushing is best when none of five dice shows a 6 or a 1: (4/6)^5 is 13.17%.
    assert totals[1:] == [['"stand"', "86.83%"], ['"push"', "13.17%"]]
    assert {row[0] for row in positions[1:-2]} == {'"stand"', '"push"'}


def test_an_option_that_is_hardly_ever_taken_keeps_a_row():
    source = "maximize({ let r = 3d20; choose([0, 1, 2]) == (if r == 60 then 2 else r % 2) })"
    positions = cells(str(oddsmith.run(source).strategy()).split("\n\n")[-1])
    assert ["2", "60", "0.01%"] in positions


def test_a_deck_is_shown_by_its_counts():
    source = """let card = d2; let cards = without(deck{1: 5, 2: 5}, [card])
    maximize(choose([1, 2]) == draw(1, cards))"""
    assert [row[:2] for row in cells(oddsmith.run(source).strategy())[1:]] == [
        ["1", "1×5 2×4"],
        ["2", "1×4 2×5"],
    ]


def test_a_mix_has_its_chances_and_neither_side_can_do_better():
    strategy = oddsmith.run(PAGE).strategy()
    (mine,), (yours,) = [choice.decisions for choice in strategy]
    assert [choice.by_opponent for choice in strategy] == [False, True]
    assert (mine.mix, mine.option) == ({"high": F(1, 3), "low": F(2, 3)}, "low")
    assert neither_can_do_better(
        [[0, 7], [F(7, 2), 0]], [*mine.mix.values()], [*yours.mix.values()]
    )
    assert mine.values == yours.values == {"high": F(7, 3), "low": F(7, 3)}
    assert '"high" (33.33%), "low" (66.67%)' in str(strategy)


def test_a_roll_tells_what_each_side_picked_and_estimates_follow_the_mix():
    game = PAGE.replace("maximize", "best")
    assert re.search("the player picks .*, and the opponent picks ", str(oddsmith.roll(game)))
    estimate = oddsmith.simulate(game, trials=4000, seed=1)
    assert abs(estimate[0] - F(4, 9)) < 2 * estimate.margin


@pytest.mark.parametrize(
    "seed", [0, 1, 2, *[pytest.param(seed, marks=pytest.mark.longest) for seed in range(3, 8)]]
)
def test_a_roll_tells_what_was_rolled_again(seed):
    roll = oddsmith.roll("best(3d6 reroll any)", seed=seed)
    lines = str(roll).splitlines()
    first, choice, _ = [list(map(int, re.findall(r"\d", x.split(":")[-1]))) for x in lines]
    low = [face for face in first if face < 4]
    assert choice[: len(low)] == low
    assert roll.value == sum(first) - sum(low) + sum(choice[len(low) :])


def test_dice_of_two_kinds_on_one_face_are_two_options():
    (choice,) = oddsmith.run("maximize(d2 + d4 reroll any)").strategy()
    (decision,) = [d for d in choice.decisions if d.position == {"dice": (2, 2)}]
    assert list(decision.values.items()) == [
        ((), 4),
        (("2 on d4",), F(9, 2)),
        (("2 on d2",), F(7, 2)),
        (("2 on d4", "2 on d2"), 4),
    ]


@pytest.mark.parametrize(
    "source",
    [
        "best(d2 + d3 + d{1, 2, 2} reroll any limit 2 count 2)",
        "best(2d2 compound 2 depth 1 reroll any)",
        "let r = d2 + d3; best(matches(r reroll any))",
        "best(pool([1, 2]) + d2 reroll any limit 0)",
        "best(0d6 reroll any)",
        'best(2d{true, 1, 0, "a"} reroll any count ==1)',
        "maximize(opponent(d2 + d3 reroll any limit (d2)) reroll any)",
        "maximize(repeat x = 0 limit 2 do { let [a, b] = secretly(1..2, 1..2); x + a * (a == b) })",
    ],
)
def test_against_the_naive_evaluator(source):
    assert agree(source, 10**6)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("2d6 reroll any", "needs a game"),
        ("secretly([1], [2])[0]", "needs a game"),
        ("best(2d6 reroll while any)", "takes a test"),
        ("best(d6!! reroll any)", "no last outcome"),
        ("best(secretly([], [1])[0])", "nothing to choose"),
        ("best(secretly([1], [d6, 2])[0])", "these options roll dice"),
    ],
)
def test_refusals(source, cause):
    with pytest.raises(oddsmith.EvaluationError, match=cause):
        oddsmith.evaluate(source)


def test_a_choice_of_faces_gets_a_notice():
    (notice,) = oddsmith.run("let r = 2d3; best(r reroll choose(subsets(r)))").notices
    assert notice.readings == ("let r = 2d3; best(r reroll any)",)


@pytest.mark.parametrize(
    ("format", "row"),
    [
        ("text", '"again"  2 to 3  1 to 3  50.00%'),
        ("markdown", '| "again" | 2 to 3 | 1 to 3 | 50.00% |'),
        ("html", '<td class="words">1 to 3</td><td>50.00%</td>'),
        ("tsv", "again\t3\t4\t0.1\n"),
    ],
)
def test_a_strategy_is_a_table_in_each_format(format, row, capsys):
    assert main([TRIES, "--strategy", "--format", format]) == 0
    printed = capsys.readouterr().out
    assert row in printed
    assert "what to take at line 3" in printed
    assert row in oddsmith.run(TRIES).strategy().render(format)


def test_an_option_stays_text():
    strategy = oddsmith.run('maximize(choose(["<b>", "=1"]) == "<b>")').strategy()
    assert "<b>" not in strategy.render("html") + strategy.render("markdown")


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(COOKBOOK.iterdir()), ids=lambda path: path.stem)
def test_every_strategy_of_the_cookbook_fits_a_screen(path):
    for table in str(oddsmith.load(path).run(strategy=True).strategy()).split("\n\n"):
        assert len(table.splitlines()) <= 30
        assert max(map(len, table.splitlines())) <= 100
