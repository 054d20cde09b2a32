"""The totals of exploding dice, which are rolled again and added when they show certain faces.

A chain is one die with all its extra rolls. Chains are not followed one by one. Each ends with
exactly one roll that stops, and the number of explosions in all of them is negative binomial. For
example, `3d6!` is three rolls of 1 to 5, plus 6 times the number of explosions.
"""

from __future__ import annotations

from fractions import Fraction

from oddsmith.limits import reserve
from oddsmith.maths.odds import Odds, either, sure
from oddsmith.maths.precision import precision
from oddsmith.maths.sums import Amounts, add, power_bits, random_sum, sum_of_dice
from oddsmith.maths.tail import Tail, remainder


def explosion_counts(
    dice: int, stop: int, again: int, total: int, among: int = 1
) -> Odds[int | Tail]:
    """Returns the odds of the total number of explosions of `dice` dice.

    One roll stops with weight `stop` and explodes with weight `again`, out of `total`. Counts are
    listed until the rest is negligible, and the rest becomes a tail. `among` is the number of such
    rolls that share the tolerance.
    """
    power_bits(total, dice)
    if not again or not dice:
        return Odds({0: stop**dice}, total**dice)
    attempt = precision()
    attempt.record_shortfall()
    # If the die has an unresolved part, `stop + again` is less than `total`. A chain that rolls
    # that part ends there, and its weight is left out of the result.
    not_again = total - again
    terms, ways, denominator = [], 1, total**dice
    ending, stopping = not_again**dice, stop**dice
    unlisted = denominator
    while True:
        terms.append(ways * stopping)
        unlisted -= ways * ending
        if attempt.negligible(unlisted, denominator, among):
            break
        reserve(len(terms), denominator.bit_length())
        ways = ways * (dice + len(terms) - 1) // len(terms) * again
        unlisted, denominator = unlisted * total, denominator * total
    weights: dict[int, int] = {}
    scale = 1
    for count in reversed(range(len(terms))):
        if terms[count]:
            weights[count] = terms[count] * scale
        scale *= total
    listed = Odds(weights, denominator)
    if stop != not_again:
        return listed
    mean, variance = Fraction(dice * again, not_again), Fraction(dice * again * total, not_again**2)
    tail = remainder(mean, variance, weights, denominator, len(terms))
    return either(listed, Odds({tail: unlisted}, denominator))


def _normalised(part: Amounts) -> Amounts:
    """Returns the odds of the part's outcomes, given that one of them is rolled."""
    return Odds(part.weights, part.mass).reduced()


def chains_total(dice: int, stop: Amounts, again: Amounts, among: int = 1) -> Amounts:
    """Returns the odds of the total score of `dice` chains that may explode without limit.

    `stop` has the scores of the faces that end a chain, and `again` those of the faces that
    explode. Both are out of the total of the whole die.
    """
    # Explosions that score nothing are summed out, so that the tail's bound rises with depth.
    total = stop.total - again.weights.get(0, 0)
    scoring = Odds({score: w for score, w in again.weights.items() if score != 0}, total)
    if not stop.weights:
        return Odds({}, 1)
    counts = explosion_counts(dice, stop.mass, scoring.mass, total, among)
    extras = random_sum(counts, _normalised(scoring)) if scoring.weights else counts
    return add(sum_of_dice([(_normalised(stop), dice)]), extras)


def limited_chain(depth: int, stop: Amounts, again: Amounts) -> Amounts:
    """Returns the odds of the score of one chain that may explode at most `depth` times.

    The last roll counts as it lands, even on a face that would explode.
    """
    power_bits(stop.total, depth + 1)
    chain: Amounts = sure(0)
    for _ in range(depth + 1):
        chain = either(stop, add(again, chain))
    return chain
