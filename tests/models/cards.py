"""Card, tile and bag games, each solved by a plain script that owes nothing to oddsmith."""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from math import comb


def plus(a, b):
    return tuple(x + y for x, y in zip(a, b, strict=True))


def minus(a, b):
    return tuple(x - y for x, y in zip(a, b, strict=True))


def bump(counts, i, by):
    return (*counts[:i], counts[i] + by, *counts[i + 1 :])


def picks(counts, n):
    """Each way to take n cards from a pile given as counts, as (counts taken, number of ways)."""
    if len(counts) == 1:
        return [((n,), comb(counts[0], n))] if n <= counts[0] else []
    return [
        ((k, *rest), comb(counts[0], k) * ways)
        for k in range(min(n, counts[0]) + 1)
        for rest, ways in picks(counts[1:], n - k)
    ]


def draws(counts, n):
    """The same, as (counts taken, probability)."""
    total = comb(sum(counts), n)
    return [(taken, Fraction(ways, total)) for taken, ways in picks(counts, n)]


def certain(value):
    return {Fraction(value, 1): Fraction(1)}


def limited_mana_curve(opening=7, turns=5):
    # lands, creatures that cost 1 (the elves) to 5, instants
    cards = (16, 2, 5, 5, 4, 3, 5)
    states = {(cards, (0,) * 7, 0, 0): Fraction(1)}
    deal = cache(draws)
    for turn in range(1, turns + 1):
        before, states = states, defaultdict(Fraction)
        for (library, held, sources, spent), p in before.items():
            for drawn, q in deal(library, opening if turn == 1 else 1):
                hand = list(plus(held, drawn))
                land = min(1, hand[0])
                hand[0] -= land
                mana = left = sources + land
                elves = 0
                for cost in range(5, 0, -1):
                    while hand[cost] and cost <= left:
                        hand[cost] -= 1
                        left -= cost
                        elves += cost == 1
                states[minus(library, drawn), tuple(hand), mana + elves, spent + mana - left] += (
                    p * q
                )
    odds = defaultdict(Fraction)
    for state, p in states.items():
        odds[state[3]] += p
    return dict(odds)


def sushi_go_maki(players=4, size=8):
    @cache
    def hands(pile):
        return [
            (minus(pile, hand), hand[1] + 2 * hand[2] + 3 * hand[3], ways)
            for hand, ways in picks(pile, size)
        ]

    states = Counter({((82, 6, 12, 8), 0): 1})  # cards with 0 to 3 maki; the most so far
    for _ in range(players):
        before, states = states, Counter()
        for (pile, most), n in before.items():
            for rest, maki, ways in hands(pile):
                states[rest, max(most, maki)] += n * ways
    odds = Counter()
    for (_, most), n in states.items():
        odds[most] += n
    return {most: Fraction(n, odds.total()) for most, n in odds.items()}


def quacks_potion(most=7):
    chips = {
        ("white", 1): 4, ("white", 2): 2, ("white", 3): 1, ("orange", 1): 4,
        ("plain", 1): 4, ("plain", 2): 1, ("plain", 4): 1, ("red", 1): 2, ("red", 2): 1,
    }  # fmt: skip

    @cache
    def brew(bag, space, whites, oranges, flask):
        if not any(bag):
            return space
        total = 0
        for i, (colour, value) in enumerate(chips):
            if not bag[i]:
                continue
            rest = bump(bag, i, -1)
            if colour != "white":
                bonus = 0 if colour != "red" or oranges == 0 else 1 if oranges <= 2 else 2
                worth = brew(
                    rest, space + value + bonus, whites, oranges + (colour == "orange"), flask
                )
            elif whites + value > most:
                worth = (space + value) // 2
            else:
                worth = brew(rest, space + value, whites + value, oranges, flask)
                if flask:
                    worth = max(worth, brew(bag, space, whites, oranges, False))
            total += bag[i] * worth
        return max(space, Fraction(total, sum(bag)))

    return certain(brew(tuple(chips.values()), 0, 0, 0, True))
