"""The total of the dice that are kept from a sorted pool, as in `4d6 keep highest 3`.

`kept_total` is the entry point, and picks the fastest of the methods below that applies. Most of
them split the hands by the last face that is kept. If that face is 2 in the example, then every
kept die is either above 2 or exactly 2, and the dropped die only needs to be 2 or less.

Throughout, the faces are given in the order in which dice are kept. The first `skip` dice are
dropped, and the next `take` are kept. `steps` are the scores, shifted and divided to be small
numbers that start at 0, and `size` is the bytes per coefficient of a packed polynomial.
"""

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
"""`keep_after_a_few` is used if more than this many dice are kept for each that is skipped.

Its cost grows quickly with the number skipped, while `keep_identical` is slow when many are kept.
"""


def kept_total(
    groups: Sequence[Group], scores: Sequence[int], skip: int, take: int
) -> dict[int, int]:
    """Returns the weight of each total of the kept dice.

    The dice are sorted in the order of the faces, `skip` of them are dropped, and the scores of the
    next `take` are added. For the higher of two coins that score 1 or 0, `kept_total([Group([1, 1],
    2)], [1, 0], 0, 1)` is `{1: 3, 0: 1}`.
    """
    bits = sum(power_bits(sum(group.weights), group.size) for group in groups)
    low, high = min(scores), max(scores)
    if low == high:
        return {take * low: prod([sum(group.weights) ** group.size for group in groups])}
    if take == 1:
        return keep_one(groups, scores, skip)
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
        sums = keep_identical(dice, weights, steps, skip, take, bits // 8 + 1)
    else:
        sums = keep_packed(groups, steps, skip, take, bits // 8 + 1)
    return spread(sums, take * start, stride)


def _recurrence_terms(weights: Sequence[int], steps: Sequence[int]) -> int:
    """Returns an estimate of the number of terms in the recurrence of `keep_by_recurrence`.

    A run of neighbouring faces with equal weights costs no more than its two ends.
    """
    runs = {
        (weight, step - index)
        for index, (weight, step) in enumerate(zip(weights, steps, strict=True))
    }
    return min(len(steps), 2 * len(runs) + 4 + 2 * sum(map(ne, weights, weights[1:])))


def keep_one(groups: Sequence[Group], scores: Sequence[int], skip: int) -> dict[int, int]:
    """Returns the weight of each score of the single die that follows the `skip` dropped ones.

    That die shows one of the first n faces exactly when more than `skip` dice do.
    """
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
    """Returns the weight of each kept total of identical dice, when only a few are skipped.

    The hands are split by the face of the last die that is skipped. Each case then reduces to keeps
    that skip nothing, for which there are faster methods.
    """

    @cache
    def first_kept(face: int, dealt: int) -> dict[int, int]:
        if face == len(weights):
            return {}
        return kept_total(
            [Group(weights[face:], dice - dealt)], scores[face:], 0, skip + take - dealt
        )

    found: Counter[int] = Counter()
    for face, (weight, score) in enumerate(zip(weights, scores, strict=True)):
        for before, ways in binomial_terms(dice, sum(weights[:face]), 0, skip - 1):
            # All hands of the other dice, less those with too few on this face.
            parts = [(ways, face, before)]
            for few, more in binomial_terms(dice - before, weight, 0, skip - before - 1):
                parts.append((-ways * more, face + 1, before + few))
            for factor, start, dealt in parts if ways else ():
                tick()
                for total, hands in first_kept(start, dealt).items():
                    found[total - (skip - dealt) * score] += factor * hands
    return {total: ways for total, ways in found.items() if ways}


def keep_identical(
    dice: int, weights: Sequence[int], steps: Sequence[int], skip: int, take: int, size: int
) -> Polynomial:
    """Returns the polynomial of the kept total of identical dice, for any `skip` and `take`.

    `placed[n]` is the packed polynomial of the sums so far when n dice have been dealt. Dealing
    more dice to a face is a binomial transform of that list, which Pascal's rule does by additions.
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
    """Counts the ways in which a face of weight `at` is the lowest face that is kept.

    `below` is the weight of all the lower faces. Item j of the result assumes that j dice lie above
    the face, for each j < `take`, and counts the ways for the other dice to fall.
    """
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
    """Returns the polynomial of the sum of the highest `take` fair dice, whose faces start at 0.

    The hands are split by the lowest face that is kept. If j dice lie on the m faces above it,
    their sum is ((1 - x^m) / (1 - x))^j. The numerators have few terms, and all the faces share the
    divisions by 1 - x, which are prefix sums.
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
            degrees = range(take * face + above, length, max(sides - 1 - face, 1))
            for degree, factor in zip(degrees, signed, strict=False):
                result[degree] += factor * weight
        if above:
            result = list(accumulate(result))
    return result


def keep_by_recurrence(
    dice: int, weights: Sequence[int], values: Sequence[int], take: int
) -> Polynomial:
    """Returns the polynomial of the sum of the highest `take` of some identical dice.

    The `values` must fall to 0. The hands are split by the lowest face that is kept. Say that this
    face has weight w, the faces below it have weight b, and those above it have the polynomial A.
    When k of n dice are kept, the polynomial F of their excess over that face satisfies

        (w + b + A) F' = n A' F + C(n, k) (b^(n-k+1) (A + w)^k - (w + b)^(n-k+1) A^k)'

    So each coefficient of F follows from a few earlier ones, as cheaply as those of a plain power.
    """
    result = [0] * (take * values[0] + 1)
    below, previous_power = sum(weights), list[int]()
    for index, (value, weight) in enumerate(zip(values, weights, strict=True)):
        below -= weight
        above = {values[i] - value: weights[i] for i in range(index)}
        base = [weight] + [above.get(degree, 0) for degree in range(1, values[0] - value + 1)]
        scale = comb(dice, take) * below ** (dice - take + 1)
        power = [scale * ways for ways in product_of_powers([(base, take)])] if below else []
        # The last term of the equation is the `power` that was computed for the face above.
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
    """Returns whether each die has just the first faces of the largest die, with the same weights.

    That holds for fair dice such as a d4 and a d6, when the faces are taken from the lowest up.
    """
    largest = max((group.weights for group in groups), key=sum)
    return all(
        list(group.weights) == [*largest[:sides], *[0] * (len(largest) - sides)]
        for group in groups
        for sides in [len(largest) - group.weights.count(0)]
    )


def keep_nested(groups: Sequence[Group], steps: Sequence[int], take: int, size: int) -> Polynomial:
    """Returns the polynomial of the sum of the first `take` dice, if the dice are `_nested`.

    The hands are split by the last face that is kept. All the dice that have that face agree on the
    faces before it, so it only matters how many of them fall there, and not which.
    """
    earlier, spent, finished = 0, 1, 0
    for face, step in enumerate(steps):
        at, unit = max(group.weights[face] for group in groups), 8 * size * step
        later = [(sum(g.weights[face + 1 :]), g.size) for g in groups if g.weights[face]]
        forced = sum(dice for rest, dice in later if not rest)
        # reaching[i] counts the ways to pick i dice that show this face or an earlier one, with
        # all the other dice on later faces.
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
    """Returns the polynomial of the kept total for any dice. This is the slowest, general method.

    The dice are dealt to one face after another. Each state says how many dice of each group are
    undealt, and has a packed polynomial of the sums so far.
    """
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
