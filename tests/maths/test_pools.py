"""Each technique for keeps and patterns, called directly, against going through the hands."""

from collections import Counter

import pytest
from brute import fair, tally
from hypothesis import given
from hypothesis import strategies as st

from oddsmith.maths.kept_dice import (
    keep_after_a_few,
    keep_by_recurrence,
    keep_fair,
    keep_nested,
    keep_packed,
    kept_total,
)
from oddsmith.maths.multinomials import Group
from oddsmith.maths.patterns import duel, largest_set, longest_run

weighted = st.dictionaries(st.integers(0, 9), st.integers(1, 4), min_size=1, max_size=5)
dice = weighted | st.builds(fair, st.integers(1, 5))


def terms(polynomial):
    return {degree: weight for degree, weight in enumerate(polynomial) if weight}


def highest(take):
    return lambda hand: sum(hand[-take:])


@given(st.integers(1, 5), st.integers(1, 6), st.integers(0, 5))
def test_keep_fair(sides, take, spare):
    expected = tally(highest(take), (take + spare, dict.fromkeys(range(sides), 1)))
    assert terms(keep_fair(take + spare, sides, take)) == expected


@given(dice, st.integers(1, 8), st.integers(0, 4))
def test_keep_by_recurrence(die, take, spare):
    die = {face - min(die): die[face] for face in sorted(die, reverse=True)}
    found = keep_by_recurrence(take + spare, list(die.values()), list(die), take)
    assert terms(found) == tally(highest(take), (take + spare, die))


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 5)), min_size=1, max_size=3), st.data())
def test_keep_nested(sizes, data):
    weights = data.draw(st.lists(st.integers(1, 3), min_size=5, max_size=5))
    take = data.draw(st.integers(1, sum(count for count, _ in sizes)))
    groups = [Group(weights[:sides] + [0] * (5 - sides), count) for count, sides in sizes]
    pool = [(count, dict(enumerate(weights[:sides]))) for count, sides in sizes]
    expected = tally(lambda *hands: sum(sorted(sum(hands, ()))[:take]), *pool)
    assert terms(keep_nested(groups, range(5), take, 8)) == expected


@given(st.lists(st.tuples(st.integers(1, 3), dice), min_size=1, max_size=3), st.data())
def test_any_ranks_of_any_dice(pool, data):
    size, downwards = sum(count for count, _ in pool), data.draw(st.booleans())
    skip = data.draw(st.integers(0, size - 1))
    take = data.draw(st.integers(1, size - skip))
    faces = sorted({face for _, die in pool for face in die}, reverse=downwards)
    groups = [Group([die.get(face, 0) for face in faces], count) for count, die in pool]

    def kept(*hands):
        return sum(sorted(sum(hands, ()), reverse=downwards)[skip : skip + take])

    assert kept_total(groups, faces, skip, take) == tally(kept, *pool)


@given(st.integers(1, 9), dice)
def test_largest_set(count, die):
    expected = tally(lambda hand: max(Counter(hand).values()), (count, die))
    assert largest_set(count, list(die.values())) == expected


@given(st.integers(1, 7), dice)
def test_longest_run(count, die):
    def run(hand):
        return max(k for low in hand for k in range(1, 8) if set(range(low, low + k)) <= set(hand))

    faces = sorted(die)
    assert longest_run(count, faces, [die[face] for face in faces]) == tally(run, (count, die))


@given(st.integers(1, 4), dice, st.integers(1, 4), dice)
def test_duel(count, die, rivals, rival_die):
    def wins(ours, theirs):
        return sum(a > b for a, b in zip(ours[::-1], theirs[::-1], strict=False))

    faces = sorted({*die, *rival_die}, reverse=True)
    ours, theirs = ([d.get(face, 0) for face in faces] for d in (die, rival_die))
    assert duel(count, ours, rivals, theirs) == tally(wins, (count, die), (rivals, rival_die))


@given(dice, st.integers(1, 3), st.integers(1, 4), st.integers(0, 2))
def test_keep_after_a_few(die, skip, take, spare):
    die, count = dict(sorted(die.items())), skip + take + spare
    expected = tally(lambda hand: sum(hand[skip : skip + take]), (count, die))
    assert keep_after_a_few(count, list(die.values()), list(die), skip, take) == expected


@pytest.mark.parametrize("weights", [[1] * 9 + [3], [*range(1, 11)], [2] * 5 + [1] * 5])
def test_a_long_keep_of_dice_with_regular_weights(weights):
    """Their recurrences are thinned. The packed keep, which has none, is tested above."""
    groups, falling = [Group(weights, 30)], list(range(9, -1, -1))
    expected = keep_packed(groups, range(10), 0, 20, 40)
    assert keep_by_recurrence(30, weights, falling, 20) == expected[::-1]
