"""Five card games, each solved by a plain script that owes nothing to oddsmith."""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from itertools import product
from math import comb, prod


@cache
def draws(pile, size):
    """Each hand from a pile of counts, as (hand, what is left, probability)."""
    found = []
    for hand in product(*[range(min(size, copies) + 1) for copies in pile]):
        if sum(hand) == size:
            left = tuple(a - b for a, b in zip(pile, hand, strict=True))
            found.append((hand, left, Fraction(prod(map(comb, pile, hand)), comb(sum(pile), size))))
    return found


def together(*piles):
    return tuple(map(sum, zip(*piles, strict=True)))


def bridge_game_values():
    # North's cards and points, South's cards, and the points and the spades of both.
    states = Counter({(0, 0, 0, 0, 0): 1})
    for is_a_spade, points, copies in [
        *[(1, points, 1) for points in (1, 2, 3, 4)],
        (1, 0, 9),
        *[(0, points, 3) for points in (1, 2, 3, 4)],
        (0, 0, 27),
    ]:
        before, states = states, Counter()
        for (north, high, south, both, spades), ways in before.items():
            for a in range(min(copies, 13 - north) + 1):
                for b in range(min(copies - a, 13 - south) + 1):
                    state = (
                        *(north + a, min(12, high + a * points), south + b),
                        min(25, both + (a + b) * points),
                        min(8, spades + is_a_spade * (a + b)),
                    )
                    states[state] += ways * comb(copies, a) * comb(copies - a, b)
    odds = Counter()
    for (north, high, south, both, spades), ways in states.items():
        if north == south == 13:
            odds[high >= 12 and both >= 25 and spades >= 8] += ways
    return {result: Fraction(ways, odds.total()) for result, ways in odds.items()}


def event_deck_doom():
    # The kinds are calm, omen, raid, storm and festival.
    full, odds = (8, 5, 4, 3, 2), defaultdict(Fraction)
    states = {(full, 0): Fraction(1)}
    for _ in range(10):
        before, states = states, defaultdict(Fraction)
        for (pile, doom), p in before.items():
            for (_, omens, raids, storms, festivals), left, q in draws(pile, 2):
                now = max(0, doom + omens + 2 * raids + 3 * storms - 2 * festivals)
                if now >= 15:
                    odds[15] += p * q
                else:
                    states[full if festivals else left, now] += p * q
    for (_, doom), p in states.items():
        odds[doom] += p
    return dict(odds)


def space_traders_damage():
    # The kinds are scout, viper, explorer and cruiser.
    nothing = 0, 0, 0, 0
    states = {((8, 2, 0, 0), nothing, 0): Fraction(1)}
    for _ in range(9):
        before, states = states, defaultdict(Fraction)
        for (pile, discards, damage), p in before.items():
            kept, source, old = nothing, pile, discards
            if sum(pile) < 5:
                kept, source, old = pile, discards, nothing
            for drawn, left, q in draws(source, 5 - sum(kept)):
                hand = together(kept, drawn)
                trade = hand[0] + 2 * hand[2]
                bought = 0, 0, int(2 <= trade < 5), int(trade >= 5)
                states[left, together(old, hand, bought), damage + hand[1] + 4 * hand[3]] += p * q
    odds = defaultdict(Fraction)
    for (_, _, damage), p in states.items():
        odds[damage] += p
    return dict(odds)


def frustration_solitaire(ranks=6):
    @cache
    def survives(pile, call):
        if not any(pile):
            return Fraction(1)
        return Fraction(
            sum(
                copies * survives((*pile[:i], copies - 1, *pile[i + 1 :]), (call + 1) % ranks)
                for i, copies in enumerate(pile)
                if copies and i != call
            ),
            sum(pile),
        )

    chance = survives((4,) * ranks, 0)
    return {True: chance, False: 1 - chance}


def flip_until_a_pair():
    @cache
    def play(held):
        if len(held) == 7:
            return sum(held) + 15
        onward = sum(card * play(held | {card}) for card in range(1, 14) if card not in held)
        return max(sum(held), Fraction(onward, 91 - len(held)))

    return {play(frozenset()): Fraction(1)}
