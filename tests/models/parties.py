"""A plain exact script for each model in parties.json, worked out without oddsmith."""

from collections import defaultdict
from fractions import Fraction
from functools import cache


def blow(chance, sides, plus=0):
    """The odds of each amount of damage."""
    return {0: 1 - chance, **{face + plus: chance / sides for face in range(1, sides + 1)}}


def added(a, b):
    odds = defaultdict(Fraction)
    for x, p in a.items():
        for y, q in b.items():
            odds[x + y] += p * q
    return odds


def spread(odds, step):
    following = defaultdict(Fraction)
    for state, p in odds.items():
        for later, q in step(state).items():
            following[later] += p * q
    return following


def hurt(side, index, damage):
    odds = defaultdict(Fraction)
    for amount, p in damage.items():
        odds[(*side[:index], max(0, side[index] - amount), *side[index + 1 :])] += p
    return odds


def front(side):
    return next(index for index, hp in enumerate(side) if hp)


def standing(side):
    return sum(hp > 0 for hp in side)


def fight(starts, one_round, result):
    """Follows states of two sides from the most hit points down. A round with no hit is redone."""
    waiting, ends = defaultdict(lambda: defaultdict(Fraction)), defaultdict(Fraction)
    for state, p in starts.items():
        waiting[sum(map(sum, state))][state] += p
    for total in range(max(waiting), -1, -1):
        for state, p in waiting[total].items():
            if not all(map(any, state)):
                ends[result(*state)] += p
                continue
            odds = one_round(*state)
            p /= 1 - odds.pop(state, 0)
            for later, q in odds.items():
                waiting[sum(map(sum, later))][later] += p * q
    return ends


def four_against_two_ogres():
    heroes = [(17, 5, 8), (14, 6, 6), (15, 4, 8), (12, 5, 10)]
    ogres = [(11, 6, 12), (11, 6, 12)]

    @cache
    def all_attack(is_up, side, by_heroes):
        attackers, defenders = (heroes, ogres) if by_heroes else (ogres, heroes)
        odds = {side: Fraction(1)}
        for up, (_, bonus, die) in zip(is_up, attackers, strict=True):

            def attack(side, bonus=bonus, die=die):
                if not any(side):
                    return {side: 1}
                chance = Fraction(21 - defenders[front(side)][0] + bonus, 20)
                return hurt(side, front(side), blow(chance, die, 2))

            odds = spread(odds, attack) if up else odds
        return odds

    def one_round(us, them):
        def answer(left):
            return {(ours, left): p for ours, p in all_attack(up(left), us, False).items()}

        return spread(all_attack(up(us), them, True), answer)

    def up(side):
        return tuple(hp > 0 for hp in side)

    return fight({((14, 11, 12, 8), (24, 24)): 1}, one_round, lambda us, _: standing(us))


def tower_defence():
    odds = {(9, 9, 14, 14, 20): Fraction(1)}
    for _ in range(10):
        for needs, die in [(3, 4), (4, 6), (5, 8), (4, 4)]:
            damage = blow(Fraction(7 - needs, 6), die)
            odds = spread(odds, lambda s, d=damage: hurt(s, front(s), d) if any(s) else {s: 1})
    return spread(odds, lambda raiders: {standing(raiders): 1})


def like_ships():
    salvos = [{0: 1}]
    for _ in range(3):
        salvos.append(added(salvos[-1], blow(Fraction(2, 3), 4)))

    def struck(fleet, shots):
        return hurt(fleet, fleet.index(min(filter(None, fleet))), salvos[shots])

    def one_round(blue, red):
        blues, reds = struck(blue, standing(red)), struck(red, standing(blue))
        return {(b, r): p * q for b, p in blues.items() for r, q in reds.items()}

    return fight({((12,) * 3, (12,) * 3): 1}, one_round, lambda blue, _: standing(blue))


def two_delvers():
    most, slain = (16, 10), defaultdict(Fraction)
    parties = {most: Fraction(1)}
    for room, (hp, die) in enumerate([(8, 4), (12, 6), (16, 6), (22, 8)]):

        def one_round(party, foe, die=die):
            knight = blow(Fraction(13, 20), 8) if party[0] else {0: 1}
            mage = blow(Fraction(1, 2), 10) if party[1] else {0: 1}

            def answer(left):
                if not left[0]:
                    return {(party, left): 1}
                bitten = hurt(party, front(party), blow(Fraction(11, 20), die))
                return {(after, left): p for after, p in bitten.items()}

            return spread(hurt(foe, 0, added(knight, mage)), answer)

        def rested(party):
            return {tuple(h and min(m, h + 3) for h, m in zip(party, most, strict=True)): 1}

        starts = {(party, (hp,)): p for party, p in parties.items()}
        parties = fight(starts, one_round, lambda party, _: party)
        slain[room] = parties.pop((0, 0))
        parties = spread(parties, rested)
    slain[4] = sum(parties.values())
    return slain


def three_chariots():
    @cache
    def wins(places, who):
        if max(places) >= 24:
            return tuple(int(place >= 24) for place in places)
        is_last = places[who] == min(places)
        leads = places[who] == max(places) and not is_last
        totals = [0, 0, 0]
        for roll in range(1, 7):
            place = places[who] + (0 if leads and roll == 1 else roll + is_last)
            later = wins((*places[:who], place, *places[who + 1 :]), (who + 1) % 3)
            totals = [total + chance for total, chance in zip(totals, later, strict=True)]
        return tuple(Fraction(total, 6) for total in totals)

    return dict(enumerate(wins((0, 0, 0), 0)))
