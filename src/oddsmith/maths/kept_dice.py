"""The total of the dice at some ranks of a pool."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, starmap, zip_longest
from math import comb, gcd, prod
from operator import add, lshift, mul, ne, sub

from oddsmith.limits import check_bytes, reserve, tick
from oddsmith.maths.multinomials import Dealer, Group, States, binomial_terms, regrouped
from oddsmith.maths.polynomials import Polynomial, product_of_powers, solve_recurrence, unpack
from oddsmith.maths.sums import power_bits, spread

_TAKEN_PER_SKIPPED = 12


def kept_total(
    groups: Sequence[Group], scores: Sequence[int], skip: int, take: int
) -> dict[int, int]:
    """Line the dice up in the order of the faces, skip some, and add the scores of the next."""
    bits = sum(power_bits(sum(group.weights), group.size) for group in groups)
    low, high = min(scores), max(scores)
    if low == high:
        return {take * low: prod([sum(group.weights) ** group.size for group in groups])}
    if take == 1:
        return one_rank(groups, scores, skip)
    stride = gcd(*[score - low for score in scores])
    reserve(take * (high - low) // stride, bits)
    # Count from the first face, so that the early polynomials are short.
    start, stride = (high, -stride) if scores[0] >= scores[-1] else (low, stride)
    steps = [(score - start) // stride for score in scores]
    weights, dice = groups[0].weights, groups[0].size
    in_order = len(groups) == 1 and steps == sorted(set(steps))
    if in_order and 0 < _TAKEN_PER_SKIPPED * skip < take:
        return keep_after_a_few(dice, weights, scores, skip, take)
    ranked = in_order and not skip
    if ranked and steps[-1] == len(steps) - 1 and len(set(weights)) == 1:
        sums = keep_fair(dice, len(steps), take)[::-1]
        if weights[0] != 1:
            scale = weights[0] ** dice
            sums = [ways * scale for ways in sums]
    elif ranked and take > _recurrence_terms(weights, steps) // 2 + 4:
        sums = keep_by_recurrence(dice, weights, [steps[-1] - step for step in steps], take)[::-1]
    elif len(groups) > 1 and not skip and _nested(groups):
        sums = keep_nested(groups, steps, take, bits // 8 + 1)
    elif len(groups) == 1 and skip:
        sums = keep_like(dice, weights, steps, skip, take, bits // 8 + 1)
    else:
        sums = keep_packed(groups, steps, skip, take, bits // 8 + 1)
    return spread(sums, take * start, stride)


def _recurrence_terms(weights: Sequence[int], steps: Sequence[int]) -> int:
    """A run of neighbouring faces with equal weights costs no more than its two ends."""
    runs = {
        (weight, step - place)
        for place, (weight, step) in enumerate(zip(weights, steps, strict=True))
    }
    return min(len(steps), 2 * len(runs) + 4 + 2 * sum(map(ne, weights, weights[1:])))


def one_rank(groups: Sequence[Group], scores: Sequence[int], skip: int) -> dict[int, int]:
    """The die after `skip` others shows one of the first faces if more than `skip` dice do."""
    found: dict[int, int] = {}
    reached, before = [0] * len(groups), 0
    for face, score in enumerate(scores):
        reached = [so_far + g.weights[face] for so_far, g in zip(reached, groups, strict=True)]
        sides = [(sum(g.weights) - a, a, g.size) for a, g in zip(reached, groups, strict=True)]
        certain = sum([dice for later, _, dice in sides if not later])
        scale = prod([(later + a) ** dice for later, a, dice in sides if not later or not a])
        by_count = product_of_powers([([b, a], dice) for b, a, dice in sides if a and b])
        ways = scale * sum(by_count[max(skip + 1 - certain, 0) :])
        if ways > before:
            found[score], before = found.get(score, 0) + ways - before, ways
    return found


def keep_after_a_few(
    dice: int, weights: Sequence[int], scores: Sequence[int], skip: int, take: int
) -> dict[int, int]:
    """Like dice, by the face of the last one skipped. What is left is a keep that skips none."""

    @cache
    def first_kept(face: int, gone: int) -> dict[int, int]:
        if face == len(weights):
            return {}
        return kept_total(
            [Group(weights[face:], dice - gone)], scores[face:], 0, skip + take - gone
        )

    found: Counter[int] = Counter()
    for face, (weight, score) in enumerate(zip(weights, scores, strict=True)):
        for before, ways in binomial_terms(dice, sum(weights[:face]), 0, skip - 1):
            # All hands of the other dice, less those with too few on this face.
            parts = [(ways, face, before)]
            for few, more in binomial_terms(dice - before, weight, 0, skip - before - 1):
                parts.append((-ways * more, face + 1, before + few))
            for factor, start, gone in parts if ways else ():
                tick()
                for total, hands in first_kept(start, gone).items():
                    found[total - (skip - gone) * score] += factor * hands
    return {total: ways for total, ways in found.items() if ways}


def keep_like(
    dice: int, weights: Sequence[int], steps: Sequence[int], skip: int, take: int, size: int
) -> Polynomial:
    """Like dice and any ranks. For each number of dice placed, the sums so far are one integer.

    To place more on a face is a binomial transform, which Pascal's rule does by additions.
    """
    end, later, finished = skip + take, sum(weights), 0
    placed, choices = (
        [1] + [0] * (end - 1),
        [ways for _, ways in binomial_terms(dice, 1, 0, end - 1)],
    )
    for weight, step in zip(weights, steps, strict=True):
        later -= weight
        check_bytes(2 * end * size * take * max(steps))
        shifts = [8 * size * step * (end - max(used, skip)) for used in range(end)]
        row = list(map(lshift, placed, shifts))
        endings = map(mul, choices, _threshold_ways(dice, end, weight, later))
        finished += sum(map(lshift, map(mul, placed, endings), shifts))
        for used in range(end if later else 0):
            tick()
            placed[used] = row[0] >> shifts[used]
            row = list(map(add, row[1:], row if weight == 1 else [weight * sums for sums in row]))
    return unpack(finished, size)


def _threshold_ways(dice: int, take: int, at: int, below: int) -> list[int]:
    """For each number j < `take` of dice above a face: the ways that it is the lowest one kept."""
    dropped = dice - take
    ways, spill = (at + below) ** dropped, below ** (dropped + 1)
    found = []
    for others in range(dropped, dice):
        tick()
        # `ways` becomes those in which at most `dropped` of others + 1 dice lie below the face.
        ways = (at + below) * ways - spill
        spill = spill * (others + 1) // (others + 1 - dropped) * at
        found.append(ways)
    return found[::-1]


def keep_fair(dice: int, sides: int, take: int) -> Polynomial:
    """The highest `take` of fair dice numbered from 0, by the lowest face that is kept.

    With j dice on the m faces above it, their sum is ((1 - x^m) / (1 - x))^j. The numerators
    have few terms, and all faces share the divisions by 1 - x, which are prefix sums.
    """
    length = take * (sides - 1) + 1
    ways = [_threshold_ways(dice, take, 1, face) for face in range(sides)]
    result = [0] * length
    for above in reversed(range(take)):
        signed = [factor for _, factor in binomial_terms(above, -1, 0, above)]
        choices = comb(dice, above)
        for face in range(sides - 1 if above else sides):
            tick()
            weight = choices * ways[face][above]
            places = range(take * face + above, length, max(sides - 1 - face, 1))
            for place, factor in zip(places, signed, strict=False):
                result[place] += factor * weight
        if above:
            result = list(accumulate(result))
    return result


def keep_by_recurrence(
    dice: int, weights: Sequence[int], values: Sequence[int], take: int
) -> Polynomial:
    """The highest `take` of like dice, whose `values` fall to 0, by the lowest face kept.

    For a face of weight w, with b below it and the polynomial A above it, the kept dice's excess
    F obeys (w + b + A) F' = n A' F + C(n, k) (b^(n-k+1) (A + w)^k - (w + b)^(n-k+1) A^k)',
    so its coefficients cost no more than those of a plain power.
    """
    result = [0] * (take * values[0] + 1)
    below, previous_power = sum(weights), list[int]()
    for index, (value, weight) in enumerate(zip(values, weights, strict=True)):
        below -= weight
        above = {values[i] - value: weights[i] for i in range(index)}
        base = [weight] + [above.get(degree, 0) for degree in range(1, values[0] - value + 1)]
        scale = comb(dice, take) * below ** (dice - take + 1)
        power = [scale * ways for ways in product_of_powers([(base, take)])] if below else []
        # The equation's last term is the one before it, as the face above left it.
        lifted = [0] * (take * (len(base) - 1) + 1 - len(previous_power)) + previous_power
        excess = solve_recurrence(
            {0: weight + below, **above},
            {degree: dice * degree * w for degree, w in above.items()},
            _threshold_ways(dice, take, weight, below)[0],
            (take - 1) * (values[0] - value) + 1,
            list(starmap(sub, zip_longest(power, lifted, fillvalue=0))),
        )
        window = slice(take * value, take * value + len(excess))
        result[window] = map(add, result[window], excess)
        previous_power = power
    return result


def _nested(groups: Sequence[Group]) -> bool:
    """Whether each die is the largest one cut short, as fair dice are from the lowest face up."""
    largest = max((group.weights for group in groups), key=sum)
    return all(
        list(group.weights) == [*largest[:sides], *[0] * (len(largest) - sides)]
        for group in groups
        for sides in [len(largest) - group.weights.count(0)]
    )


def keep_nested(groups: Sequence[Group], steps: Sequence[int], take: int, size: int) -> Polynomial:
    """The first `take` of nested dice, by the last face that is kept.

    All dice that reach a face are alike before it, so which of them fall there is only a count.
    """
    earlier, spent, finished = 0, 1, 0
    for face, step in enumerate(steps):
        at, unit = max(group.weights[face] for group in groups), 8 * size * step
        later = [(sum(g.weights[face + 1 :]), g.size) for g in groups if g.weights[face]]
        forced = sum(dice for rest, dice in later if not rest)
        # The ways that so many dice show this face or an earlier one, and the others a later one.
        reaching = [0] * forced + product_of_powers([([r, 1], dice) for r, dice in later if r])
        check_bytes(size * take * step)
        sums = 0
        for before in reversed(range(take)):
            tick()
            counts = range(take, len(reaching))
            ways = sum([reaching[i] * comb(i, before) * at ** (i - before) for i in counts])
            sums = sums * earlier + (ways << unit * (take - before))
        finished += sums * spent
        earlier += at << unit
        if (take := take - forced) <= 0:
            break
        spent *= earlier**forced
    return unpack(finished, size)


def keep_packed(
    groups: Sequence[Group], steps: Sequence[int], skip: int, take: int, size: int
) -> Polynomial:
    """For all dice and ranks: go down the faces, with each state's polynomial in one int."""
    dealer = Dealer(groups)
    dice, end = sum(dealer.start), skip + take
    states: States = {dealer.start: 1}
    finished = 0
    for face, step in enumerate(steps):
        states = regrouped(states, dealer.merges(face))
        unit = 8 * size * step
        for g, weights in enumerate(dealer.weights):
            if not weights[face]:
                continue
            dealer.left[g] -= weights[face]
            left = dealer.left
            check_bytes(len(states) * size * take * step)
            dealt: States = {}
            for remaining, sums in states.items():
                tick()
                used, mine = dice - sum(remaining), remaining[g]
                counted = max(used, skip)
                ending = (weights[face] + left[g]) ** mine
                head, rest = remaining[:g], remaining[g + 1 :]
                for count, ways in dealer.deals(g, face, mine, end - used - 1):
                    ending -= ways * left[g] ** (mine - count)
                    key = (*head, mine - count, *rest)
                    moved = sums * ways if ways != 1 else sums
                    if used + count > counted:
                        moved <<= unit * (used + count - counted)
                    dealt[key] = dealt[key] + moved if key in dealt else moved
                if ending:
                    ending *= prod([left[h] ** r for h, r in enumerate(remaining) if h != g])
                    finished += sums * ending << unit * (end - counted)
            states = dealt
    return unpack(finished, size)
