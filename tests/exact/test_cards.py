"""Cards: the rules that generated programs cannot check, and the cases that must stay quick."""

import gc
import pickle
import re
from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import comb

import pytest
from agreement import agree
from brute import shares

import oddsmith
from oddsmith.model.bags import Bag

LIBRARY = """let library = deck{
  [name: "Bolt", type: "spell", cost: 1]: 2, [name: "Elf", type: "creature", cost: 1]: 2,
  [name: "Forest", type: "land"]: 3, [name: "Island", type: "land"]: 1
}
"""
PACK = 'let pack = [[rank: r, suit: s] for r in 1..13 for s in ["C", "D", "H", "S"]]\n'
SMALL = oddsmith.Limits(outcomes=50_000)
"""These limits stop a program that lists the hands of a large draw."""


def refusal(source):
    with pytest.raises(oddsmith.EvaluationError) as error:
        oddsmith.run(source)
    return error.value


def kinds_in(source):
    """The number of kinds that the cards are merged into, or None if none are merged."""
    found = re.search(
        r"merging like cards.*: (\d+)", oddsmith.loads(source).run(explain=True).explanation()
    )
    return found and int(found[1])


@pytest.mark.parametrize(
    ("question", "kinds"),
    [
        ("len(draw(2, library))", 1),
        ('draw(2, library).type count "land"', 2),
        ('draw(1, library).type == "land"', 2),
        ("draw(2, library).cost", 2),
        ("matches(draw(2, library).type)", 3),
        ('def f(h) = "Elf" in h.name; f(draw(2, without(library, draw(0, library))))', 2),
        ("let [a, b, rest] = deal(library, 2, 2); [a.cost, b.cost, rest.cost]", 2),
        ("repeat h = draw(1, library) limit 2 do h + draw(1, without(library, h)) yield h.cost", 2),
        ("let h = draw(3, library); maximize(without(h, choose(subsets(h))).cost)", 2),
        ("matches(draw(2, library))", None),
        ("sorted(draw(2, library))[0].cost", None),
        ("without(draw(3, library), draw(3, library)).cost", None),
        ("without(library, draw(1, library) + draw(1, library)).cost", None),
        ("let h = draw(3, library); best(choose(h).cost)", None),
    ],
)
def test_cards_are_merged_just_when_nothing_can_tell_them_apart(question, kinds):
    assert kinds_in(LIBRARY + question) == kinds
    assert agree(LIBRARY + question, 10**6)


@pytest.mark.parametrize(
    "source",
    [
        'len(draw(1, deck{[tags: ["a", "b"]], [tags: ["c"]]}).tags)',
        "let h = draw(2, deck{[t: [1]], [t: [1, 2]], [t: [1, 2, 3]]}); sum([len(c.t) for c in h])",
        "maximize({ let c = choose(draw(1, deck{[1], [1, 2]})); len(c) })",
        "maximize(choose([len(s) for s in subsets(draw(2, [1, 2, 3])) if len(s) == 0 or d2 == 1]))",
        'let p = deck{[1, "H"], [2, "S"]}; [r for [r, s] in [draw(1, p), draw(1, p)]]',
        '[x for [x, y] in [draw(2, deck{"a", "b", "c"})]]',
        'draw(2, deck{"a", "b", "c"})[d2 - 1]',
    ],
)
def test_programs_that_once_failed(source):
    assert agree(source, 10**5)


@pytest.mark.parametrize(
    "source",
    [
        "repeat [t, n] = [draw(1, p), 0] until t > 1 do [t + draw(1, p), n]",
        "repeat t = draw(1, q) until t > 1 do t + draw(1, q) yield [t, 0]",
    ],
)
def test_a_running_total_of_cards_has_few_states(source):
    assert oddsmith.evaluate("let p = deck{0, 1}; let q = deck{true, false}; " + source) == {
        (2, 0): 1
    }


def test_cards_in_an_outcome_are_added_up_without_listing_their_hands():
    odds = oddsmith.evaluate("[draw(26, deck{1..13: 4}), 0]", limits=SMALL)
    assert odds.marginal(0).mean == 26 * 7


def test_a_time_out_names_the_fields_that_keep_cards_apart():
    source = PACK + "[[c.rank, c.suit] for c in draw(7, pack)]"
    with pytest.raises(oddsmith.LimitError) as error:
        oddsmith.evaluate(source, limits=oddsmith.Limits(outcomes=2_000))
    assert "52 kinds of card apart" in error.value.hint
    assert "`rank`, `suit`" in error.value.hint


@pytest.mark.parametrize(
    "wording",
    [
        "matches(draw(13, pack).rank) == 4",
        "matches(deal(pack, 13)[0].rank) == 4",
        "let hands = deal(pack, 13); matches(hands[0].rank) == 4 and len(hands[0]) > 0",
        "def ranks(h) = [c.rank for c in h]; matches(ranks(draw(13, pack))) == 4",
        "def four(xs) = matches(xs) == 4; let h = draw(13, pack); four([c.rank for c in h])",
        "def four(xs) = matches(xs) == 4; let rs = [c.rank for c in draw(13, pack)]; four(rs)",
        "def take(p) = deal(p, 13); let [h, rest] = take(pack); matches(h.rank) == 4",
    ],
)
def test_a_helper_does_not_list_the_hands(wording):
    ways = sum((-1) ** (k + 1) * comb(13, k) * comb(52 - 4 * k, 13 - 4 * k) for k in (1, 2, 3))
    assert oddsmith.evaluate(PACK + wording, limits=SMALL)[True] == Fraction(ways, comb(52, 13))


def test_a_sorted_pool_can_be_passed_to_a_def():
    odds = oddsmith.evaluate("def top(s) = s[-1]; top(sorted(20d10))", limits=SMALL)
    assert odds == {k: Fraction(k**20 - (k - 1) ** 20, 10**20) for k in range(1, 11)}


@pytest.mark.parametrize(
    "wording",
    [
        "def second(a) = max(draw(9, without(pack, a))); let a = draw(9, pack); "
        "[max(a), second(a)] == [12, 13]",
        "let a = draw(9, pack); [max(a), max(draw(9, without(pack, a)))] == [12, 13]",
        "let [a, b, rest] = deal(pack, 9, 9); [max(a), max(b)] == [12, 13]",
        "let [a, b, rest] = deal(pack, 9, 9); [max(h) for h in [a, b]] == [12, 13]",
        "let hands = deal(pack, 9, 9); [max(hands[0]), max(hands[1])] == [12, 13]",
    ],
)
def test_a_second_hand_needs_no_name(wording):
    first = Fraction(comb(48, 9) - comb(44, 9), comb(52, 9))
    expected = first * (1 - Fraction(comb(39, 9), comb(43, 9)))
    assert (
        oddsmith.evaluate("let pack = deck{1..13: 4}\n" + wording, limits=SMALL)[True] == expected
    )


@pytest.mark.parametrize("question", ["[max(a), max(c), 1 in b]", "[max(b), sum(a), 2 in c]"])
def test_a_fold_forgets_the_hands_that_have_their_answers(question):
    assert agree(f"let [a, b, c, rest] = deal(deck{{1..3: 2, 4}}, 2, 1, 2); {question}", 10**6)


def test_the_mean_of_a_running_sum_needs_no_distribution():
    source = "def f(n) = if n == 0 then 0 else d{0, 10^9} * n + f(n - 1); mean(f(300))"
    assert oddsmith.evaluate(source, limits=oddsmith.Limits(outcomes=5_000)) == {
        10**9 * 300 * 301 // 4: 1
    }


@pytest.mark.parametrize(
    ("source", "mean"),
    [
        ("def f(n) = if n == 0 then 0 else d6! + f(n - 1); mean(f(5))", 21),
        ("def f(n) = if n <= 0 then 0 else d2 + f(n - 2); mean(3 - f(4) + f(6))", Fraction(9, 2)),
    ],
)
def test_other_running_sums(source, mean):
    assert oddsmith.evaluate(source) == {mean: 1}


def test_a_running_sum_keeps_its_errors():
    assert (
        "by zero"
        in refusal("def f(n) = if n < 0 then 0 else d2 / n + f(n - 1); mean(f(3))").message
    )


def test_a_graph_leaves_the_garbage_collector_as_it_was():
    before = gc.get_threshold()
    oddsmith.evaluate("maximize(repeat x = 0 until x > 5 do x + choose([1, 2]) * d2)")
    assert gc.get_threshold() == before


def test_a_deck_stays_a_deck_in_a_sweep():
    report = oddsmith.run("len(pack + pack) for pack in [deck{1, 2}, deck{3: 3}]")
    assert [(r.params["pack"], dict(r.distribution)) for r in report.tables[0].rows] == [
        ((1, 2), {4: 1}),
        ((3, 3, 3), {6: 1}),
    ]


def test_a_list_from_python_takes_the_place_of_a_deck():
    script = oddsmith.loads("let pack = deck{1..4}; draw(1, pack + pack)")
    assert script.evaluate(params={"pack": [5, 7]}) == {5: Fraction(1, 2), 7: Fraction(1, 2)}


def test_a_bag_can_go_to_another_process():
    for bag in (Bag.deck(("b", "a", "b")), Bag.of([2, 1]), Bag.deck((2,)).plus(Bag.of([1]))):
        copy = pickle.loads(pickle.dumps(bag))
        assert (copy, copy.listed) == (bag, bag.listed)


@pytest.mark.parametrize(
    ("source", "params"),
    [
        ("def game = deal(3); def deal(n) = n + 1; game", {}),
        ("deal(3)", {"deal": lambda n: n + 1}),
        ("let deal = 4; deal", {}),
    ],
)
def test_a_program_may_have_its_own_deal(source, params):
    assert oddsmith.loads(source).evaluate(params=params) == {4: 1}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("deck{1, 2} - [1, 1]", "without(deck, cards)"),
        ("[1, 1] - deck{1, 2}", "without(deck, cards)"),
        ("deal(deck{1..3}, 2, 2)", "this draws 2 from only 1 cards"),
        ("deal(deck{1..3})", "`deal` takes 2 arguments"),
        ("draw(1, deck{})", "from only 0 cards"),
        (LIBRARY + 'draw(2, library) count "Bolt" as 1, "land" as 5', "one field at a time"),
        ("deal(3, 1)", "needs dice or a list"),
    ],
)
def test_errors(source, cause):
    assert cause in str(refusal(source))


@pytest.mark.parametrize(
    ("test", "mean"),
    [
        ('hand count [type: "land"]', 1),
        ('hand count [type: "spell", cost: 1]', Fraction(1, 2)),
        ('len(hand keep [type: "land"])', 1),
        ('len(hand drop "Bolt")', Fraction(3, 2)),
        ('len(hand keep !="Bolt")', Fraction(3, 2)),
        ('(hand + hand) count "land"', 2),
        ('hand.type count "Land" as 2, "spell" as 1', Fraction(5, 2)),
        ('"island" in hand', Fraction(1, 4)),
        ('"Island" in sorted(hand)', Fraction(1, 4)),
        ('"Island" in library', 1),
        ('hand count ["Bolt", "Elf"]', 1),
        ('len(hand keep ["Bolt", "Elf"])', 1),
        ('hand count [type: "land"] as 2, [type: "spell"] as 1', Fraction(5, 2)),
        ('draw(1, library) != [type: "spell", cost: 1]', Fraction(3, 4)),
        ('draw(1, library) match "Bolt" as 4, other as 0', 1),
        ('without(library, "Bolt").cost', 3),
        ("draw(2, deck{[a: [1, 2], b: 1], [a: [3, 4], b: 1]}) count [a: [1, 2]]", 1),
        ("len(without(deck{[1, 2], [3, 4]}, [1, 2]))", 1),
        ("let h = draw(2, deck{[1, 2], [3, 4]}); maximize(len(without(h, choose(h))))", 1),
        ('draw(1, hand) == "Island"', Fraction(1, 8)),
        ('len([c for c in hand if c.type == "Land"])', 1),
        ('let p = chance("Island" in draw(1, library)); p', Fraction(1, 8)),
    ],
)
def test_the_fix_for_a_near_miss_asks_what_was_meant(test, mean):
    source = f"{LIBRARY}let hand = draw(2, library)\n{test}"
    fix = refusal(source).fixes[0]
    mended = source[: fix.span.start] + fix.text + source[fix.span.end :]
    assert oddsmith.evaluate(mended).mean == mean


@pytest.mark.parametrize(
    "source",
    [
        LIBRARY + '"Dragon" in draw(2, library).name',
        LIBRARY + 'let wanted = "Land"; draw(2, library).type count wanted',
        'let spare = deck{"Land"}; draw(1, deck{"land"}) count "Land"',
        'let h = draw(1, deck{"land"}); (h count "Land") * len(draw(1, ["Land"]))',
        '2d{"land", "spell"} count "Land"',
    ],
)
def test_any_other_test_that_never_passes_counts_nothing(source):
    assert oddsmith.evaluate(source).mean == 0


def test_asking_for_a_strategy_does_not_stop_the_merging_if_nothing_is_chosen():
    script = oddsmith.loads(LIBRARY + "draw(2, library).cost")
    assert "merging like cards" in script.run(strategy=True, explain=True).explanation()


def test_a_running_sum_has_only_the_choices_of_the_games_in_it():
    source = "def f(n) = if n == 0 then 0 else best(choose([0, n]) * d2) + f(n - 1); mean(f(2))"
    report = oddsmith.loads(source).run(strategy=True)
    (choice,) = report.strategy()
    assert report.tables[0].rows[0].distribution == {Fraction(9, 2): 1}
    assert {decision.option for decision in choice.decisions} == {1, 2}


def test_a_story_shows_the_true_cards():
    script = oddsmith.loads(LIBRARY + "len(draw(8, library))")
    assert Counter(die.face.name for die in script.roll(seed=1).dice) == {
        "Bolt": 2,
        "Elf": 2,
        "Forest": 3,
        "Island": 1,
    }


def test_a_story_follows_cards_through_a_list():
    roll = oddsmith.roll("let [a, rest] = deal(deck{1..3}, 3); a keep highest")
    assert sorted((die.face, die.kept) for die in roll.dice) == [(1, False), (2, False), (3, True)]


def test_a_strategy_shows_a_pile_as_its_cards():
    source = """best(repeat [pile, n] = [deck{"a": 1, "b": 1}, 0]
      until len(pile) == 0 or choose([true, false])
      do { let c = draw(1, pile); [without(pile, c), n + 1] } yield n)"""
    (choice,) = oddsmith.loads(source).run(strategy=True).strategy()
    assert {each.position["pile"] for each in choice.decisions} == {("a", "b"), ("a",), ("b",)}


def test_the_hands_of_a_bag_against_combinations():
    cards = [1, 1, 1, 2, 2, 5]
    for count in range(7):
        odds = Bag.of(cards).draws(count)
        found = {hand.listed: Fraction(ways, odds.total) for hand, ways in odds.weights.items()}
        assert found == shares(Counter(combinations(cards, count)))
