"""Each recipe against its rule, written again in Python."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import comb
from pathlib import Path

import pytest
from brute import added, fair, hands, odds, shares
from known import models

import oddsmith

COOKBOOK = Path(__file__).parents[2] / "examples" / "cookbook"
D6, D8, D10, D20 = map(fair, (6, 8, 10, 20))


@pytest.fixture
def recipe(request):
    """The file that the test is named after."""
    return oddsmith.load(COOKBOOK / f"{request.node.name.removeprefix('test_')}.dice")


@pytest.fixture
def rows(recipe):
    """Rows by label; where tables repeat a label, the last."""
    return {row.label: row.distribution for table in recipe.run().tables for row in table.rows}


def test_each_recipe_states_its_rule_and_has_a_test():
    for path in COOKBOOK.iterdir():
        assert path.read_text(encoding="utf-8").startswith("# ")
        assert f"test_{path.stem}" in globals()


def test_bestiary(recipe):
    table, by_rounds = recipe.run().tables
    (ogre,) = table.rows[2].distribution
    assert (ogre.hits, ogre.damage) == (Fraction(12, 20), Fraction(12, 20) * 13)
    swing = added(D8, D8, {4: 1})
    two_hits = sum(p for total, p in added(swing, swing).items() if total >= 30)
    (row,) = [r for r in by_rounds.rows if (r.label, r.params["n"]) == ("ogre", 2)]
    assert row.distribution[True] == Fraction(12, 20) ** 2 * two_hits / 8**4


def test_damage_by_class(recipe):
    means = {(r.label, r.params["ac"]): r.distribution.mean for r in recipe.run().tables[0].rows}
    hit, critical = 1 - Fraction(8, 20) ** 2, 1 - Fraction(19, 20) ** 2
    assert means["rogue", 16] == hit * (15 + 4) + critical * 15
    dice = Fraction(25, 3)
    assert means["fighter", 16] == 2 * (Fraction(12, 20) * (dice + 4) + dice / 20)


def test_finding_dice(recipe):
    _, best, *_ = recipe.run().tables[0].rows
    ways = Counter((a + b >= 10) + (a + b >= 16) for a, b in product(range(1, 13), repeat=2))
    wanted = [Fraction(percent, 100) for percent in (25, 45, 30)]
    assert best.label == "2d12, 10 and 16"
    assert best.off_by == sum(abs(Fraction(ways[i], 144) - wanted[i]) for i in range(3)) / 2


def test_vampire_v5_with_fewer_dice_than_hunger():
    rows = oddsmith.load(COOKBOOK / "vampire_v5.dice").run({"dice": 4}).tables[0].rows
    assert [row.params["h"] for row in rows] == [0, 1, 2, 3, 4]


def test_blades_in_the_dark(rows):
    def grade(die):
        return "failure" if die <= 3 else "partial" if die <= 5 else "success"

    assert rows["0 dice"] == odds(lambda r: grade(min(r)), (2, D6))
    assert rows["3 dice"] == odds(lambda r: "critical" if r[1] == 6 else grade(max(r)), (3, D6))


def test_bluffing(rows):
    # To raise on two thirds of a losing face makes a call worth the same as a fold.
    faces = Fraction(2, 3)
    assert (
        (2 + faces - (4 - faces)) / 6 == (4 - 2 * faces - (4 - faces)) / 6 == rows["a bluff"].mean
    )


def test_king_of_tokyo(rows):
    def points(roll):
        return sum(n + roll.count(n) - 3 for n in (1, 2, 3) if roll.count(n) >= 3)

    assert rows["one roll"] == odds(points, (6, D6))
    # As the plain script for this turn in models/ has it.
    (model,) = [model for model in models() if model.name == "king-of-tokyo"]
    assert {rows["best play"].mean: 1} == model.script()


def test_card_hand(rows):
    ways = {"no pair": 1317888, "pair": 1098240, "two pairs": 123552, "three": 54912}
    assert rows["hand"] == shares(ways | {"full house": 3744, "four": 624})
    assert rows["an ace"][False] == Fraction(comb(48, 5), comb(52, 5))


def hypergeometric(size, wanted, drawn):
    ways = {k: comb(wanted, k) * comb(size - wanted, drawn - k) for k in range(drawn + 1)}
    return shares({k: n for k, n in ways.items() if n})


def test_playing_cards(rows):
    assert rows["a flush"][True] == Fraction(4 * comb(13, 5), comb(52, 5))
    for label, copies in [("a pair or better", 4), ("a pair or better from two packs", 8)]:
        assert rows[label][False] == Fraction(comb(13, 5) * copies**5, comb(13 * copies, 5))
    ways = Counter({(0, 0, 0, 0): 1})  # the honours and the points of each partner
    for points in (1, 2, 3, 4):
        before, ways = ways, Counter()
        for ((a, high, b, low), n), x, y in product(before.items(), range(5), range(5)):
            if x + y <= 4 and max(a + x, b + y) <= 13:
                state = a + x, high + x * points, b + y, low + y * points
                ways[state] += n * comb(4, x) * comb(4 - x, y)
    both = sum(
        n * comb(36, 13 - a) * comb(23 + a, 13 - b)
        for (a, high, b, low), n in ways.items()
        if min(high, low) >= 12
    )
    assert rows["both partners have 12 points"][True] == Fraction(both, comb(52, 13) * comb(39, 13))


def test_opening_hand(rows):
    first = hypergeometric(60, 24, 7)
    again = sum(p for lands, p in first.items() if not 2 <= lands <= 5)
    kept = {lands: p * (again + (2 <= lands <= 5)) for lands, p in first.items()}
    assert (rows["without a mulligan"], rows["with a mulligan"]) == (first, kept)
    assert rows["on curve"][True] == sum(
        p * q
        for lands, p in kept.items()
        for more, q in hypergeometric(53, 24 - lands, 2).items()
        if lands + more >= 3
    )


def test_deck_builder(rows):
    @cache
    def coins(pile, discards, turn):
        """A card is the number of its coins, and a pile is a sorted tuple of those."""
        held, pile, discards = (pile, discards, ()) if len(pile) < 5 else ((), pile, discards)
        found, draws = Counter(), Counter(combinations(pile, 5 - len(held)))
        for drawn, p in shares(draws).items():
            money = sum(held + drawn)
            left = tuple((Counter(pile) - Counter(drawn)).elements())
            used = sorted([*discards, *held, *drawn, *[3] * (money >= 6), *[2] * (3 <= money < 6)])
            later = {money: 1} if turn == 1 else coins(left, tuple(used), turn - 1)
            found.update({result: p * q for result, q in later.items()})
        return found

    assert rows["turn 7"] == coins((0,) * 3 + (1,) * 7, (), 7)


def test_modifier_deck(rows):
    def attacks(full, pile, times):
        found = Counter() if times else {0: 1}
        for card, p in shares(pile).items() if times else ():
            rest = full if isinstance(card, str) else pile - Counter([card])
            damage = {"miss": 0, "double": 6}[card] if isinstance(card, str) else 3 + card
            found.update({damage + n: p * q for n, q in attacks(full, rest, times - 1).items()})
        return found

    deck = Counter({-2: 1, -1: 5, 0: 6, 1: 5, 2: 1, "miss": 1, "double": 1})
    for label, cards in [
        ("as printed", deck),
        ("with two -1 cards removed", deck - Counter([-1, -1])),
        ("with a second miss", deck + Counter(["miss"])),
    ]:
        assert rows[label] == attacks(cards, cards, 4)


def test_push_your_luck_bag(rows):
    @cache
    def worth(bag, is_clever):
        """A skull is a token with no gems."""
        gems, skulls = 15 - sum(bag), 4 - bag.count(0)
        if skulls == 3:
            return 0
        onward = sum(worth(bag[:i] + bag[i + 1 :], is_clever) for i in range(len(bag)))
        onward = Fraction(onward, len(bag))
        return max(gems, onward) if is_clever else gems if skulls == 2 else onward

    bag = (0,) * 4 + (1,) * 5 + (2,) * 3 + (4,)
    assert rows["stop at the second skull"].mean == worth(bag, False)
    assert rows["best play"].mean == worth(bag, True)


def test_cortex(rows):
    def total(*parts):
        return sum(sorted(face for part in parts for face in part if face > 1)[-2:])

    assert rows["total"] == odds(total, (1, D6), (2, D8), (1, D10))
    assert rows["a botch"][True] == Fraction(1, 6 * 8 * 8 * 10)


def test_craps(rows):
    assert rows["the pass line wins"][True] == Fraction(244, 495)


def test_dnd_ability_scores(rows):
    assert rows["one score"] == odds(lambda r: sum(r[1:]), (4, D6))
    assert rows["best of six"][18] == rows["at least one 18"][True] == 1 - Fraction(1275, 1296) ** 6


def test_dnd_attack(rows):
    def damage(r):
        return 12 if r == 20 else Fraction(15, 2) * (r >= 10)

    for label, count, pick in [("disadvantage", 2, min), ("plain", 1, min), ("advantage", 2, max)]:
        assert rows[label].mean == sum(damage(r) * p for r, p in odds(pick, (count, D20)).items())


def test_farkle(rows):
    farkles = [Fraction(*p) for p in [(2, 3), (4, 9), (5, 18), (17, 108), (25, 324), (5, 216)]]
    assert [row[True] for row in rows.values()] == farkles


def test_genesys(rows):
    successes = added({0: 4, 1: 3, 2: 1}, {0: 4, 1: 6, 2: 2}, *[{0: 5, -1: 2, -2: 1}] * 2)
    assert rows["passes"][True] == sum(p for net, p in shares(successes).items() if net > 0)
    assert rows["a triumph"][True] == Fraction(1, 12)


def test_ironsworn(rows):
    def move(action, challenge):
        return ["miss", "weak hit", "strong hit"][sum(action[0] + 2 > die for die in challenge)]

    assert rows["+2"] == odds(move, (1, D6), (2, D10))


def test_legend_of_the_five_rings(rows):
    best = rows["3k1"]
    assert best[7] == Fraction(7**3 - 6**3, 10**3)
    assert 0 <= Fraction(93**3 - 92**3, 100**3) - best[13] <= best.unresolved
    assert rows["3k3"].mean == pytest.approx(3 * 5.5 / 0.9)


def test_one_roll_engine(rows):
    assert rows["5 dice"] == odds(lambda r: max(Counter(r).values()), (5, D10))
    widest = odds(lambda r: max((r.count(face), face) for face in r), (6, D10))
    heights = {h: sum(widest.get((w, h), 0) for w in range(2, 7)) for h in range(1, 11)}
    assert rows["height"] == shares(heights)


def test_pig(rows):
    @cache
    def mean(total):
        return total if total >= 20 else Fraction(sum(mean(total + r) for r in range(2, 7)), 6)

    assert rows["hold at 20"].mean == rows["best play"].mean == mean(0)


def test_risk(rows, recipe):
    assert rows["defenders lost in a round of 3 against 2"] == shares({0: 2275, 1: 2611, 2: 2890})
    battle = recipe.evaluate("battle > 0", {"attackers": 30, "defenders": 30})
    assert round(battle[True], 12) == Fraction("0.676113632632")


def test_savage_worlds(rows):
    fails, no_raise = Fraction(3, 8) * Fraction(3, 6), Fraction(7, 8) * Fraction(31, 36)
    assert rows["d8"] == {"failure": fails, "success": no_raise - fails, "raise": 1 - no_raise}


def test_shadowrun(rows):
    def trouble(r):
        return "clean" if r.count(1) <= 3 else "glitch" if max(r) >= 5 else "critical glitch"

    assert rows["6 dice"] == odds(trouble, (6, D6))


def test_shut_the_box(recipe):
    @cache
    def chance(tiles):
        subsets = [set(s) for n in range(1, 5) for s in combinations(tiles, n)]
        return not tiles or sum(
            p * max([chance(tiles - s) for s in subsets if sum(s) == roll], default=0)
            for roll, p in odds(sum, (2, D6)).items()
        )

    assert recipe.evaluate(None, {"tiles": 7}) == {chance(frozenset(range(1, 8))): 1}


def test_ten_again(rows):
    for again, mean in [(10, Fraction(1, 3)), (9, Fraction(3, 8)), (8, Fraction(3, 7))]:
        assert rows[f"{again}-again"].mean == 5 * mean
        assert rows[f"{again}-again"][0] == Fraction(7, 10) ** 5


def test_threes(rows):
    @cache
    def best(n):
        rolls = hands(n, dict.fromkeys([0, 1, 2, 4, 5, 6], Fraction(1, 6)))
        return n and sum(
            p * min(sum(r[:k]) + best(n - k) for k in range(1, n + 1)) for r, p in rolls
        )

    assert rows["best play"].mean == best(5)


def test_vampire_v5(rows):
    def result(plain, hunger):
        pairs = (plain + hunger).count(10) // 2
        if sum(die >= 6 for die in plain + hunger) + 2 * pairs < 3:
            return "bestial failure" if 1 in hunger else "failure"
        return "win" if not pairs else "messy critical" if 10 in hunger else "critical"

    die = {1: 1, 2: 4, 6: 4, 10: 1}
    assert rows["hunger 2"] == odds(result, (4, die), (2, die))


def test_warhammer(rows):
    for label, hit in [("plain", Fraction(2, 3)), ("rerolling hits of 1", Fraction(7, 9))]:
        unsaved = hit * Fraction(1, 2) * Fraction(2, 3)
        assert rows[label] == added(*[{0: 1 - unsaved, 1: unsaved}] * 10)


def test_yahtzee(rows):
    assert rows["of a kind, in three"][5] == Fraction(2783176, 6**10)
    assert rows["a full house in one roll"][True] == Fraction(300, 6**5)
    assert rows["a large straight in one roll"][True] == Fraction(240, 6**5)
    # The published chances of a player who aims at one box.
    assert round(rows["a large straight"].mean, 4) == Fraction("0.2611")


def test_year_zero_push(rows, recipe):
    only_skill = recipe.run({"dice": 0, "skill": 1}).tables[0].rows
    assert [row.distribution.mean for row in only_skill[1:3]] == [Fraction(11, 36), 0]
    ends = Counter(a if a in (1, 6) else b for a, b in product(D6, D6) if a != 6)
    assert rows["success at once"][False] == Fraction(5, 6) ** 5
    assert rows["success in the end"][False] == Fraction(ends.total() - ends[6], 36) ** 5
    assert rows["damage"][5] == Fraction(ends[1], 36) ** 5


def test_party_against_monsters(rows):
    fighter, rogue, goblin = (16, 5, added(D8, {3: 1})), (14, 5, added(D6, D6)), (13, 4, D6)
    stats = {"fighter": fighter, "rogue": rogue, "goblin": goblin}

    def turn(side, foes):
        states = Counter({foes: Fraction(1)})
        for _, aim, damage in [stats[name] for name, _ in side]:
            before, states = states, Counter()
            for left, p in before.items():
                hit = Fraction(21 + aim - stats[left[0][0]][0], 20) if left else 0
                states[left] += p * (1 - hit)
                for lost, q in shares(damage).items() if left else ():
                    (name, hp), *rest = left
                    states[(*[(name, hp - lost)] * (hp > lost), *rest)] += p * hit * q
        return states

    @cache
    def survivors(us, them):
        if not us or not them:
            return {len(us): 1}
        ends, again = Counter(), 0
        for left, p in turn(us, them).items():
            for still, q in turn(left, us).items():
                if (still, left) == (us, them):
                    again += p * q
                else:
                    ends.update({n: p * q * r for n, r in survivors(still, left).items()})
        return {n: p / (1 - again) for n, p in ends.items()}

    assert rows["2 goblins"] == survivors((("fighter", 12), ("rogue", 8)), (("goblin", 5),) * 2)
