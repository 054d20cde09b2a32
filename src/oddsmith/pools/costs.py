"""The thresholds below which it is quicker to enumerate every hand than to use a cleverer method.

Each is a number of hands. Raising one makes more programs enumerate, which costs time for each
hand. Lowering one makes more programs pay the fixed cost of the other method. No result depends on
them, and the tests lower them so that small programs take the paths of large ones.
"""

from __future__ import annotations

from collections.abc import Iterable

from oddsmith.model.bags import Bag
from oddsmith.model.lazy_pools import Leaf, count_of_hands, hands_of

# Up to so many hands, it is quicker to go through them all than to do the other thing.
MAX_HANDS_FOR_A_NAME = 20
"""Applies when a name is given some dice. With more hands, the pool stays lazy."""
MAX_HANDS_TO_PASS_ON = 500
"""Applies when dice leave the scope that rolled them, or when more cards are dealt from a deck.

With more hands, the pool stays lazy, and carries what has been observed of it.
"""
MAX_HANDS_FOR_MANY_QUESTIONS = 1_000
"""Applies when dice that have been asked many questions are asked another.

If it is more, `MAX_HANDS_FOR_A_NAME` for each existing case applies instead. With more hands than
that, the new question is added to the joint odds.
"""
MAX_HANDS_FOR_A_CALL = 3_000
"""Applies when a lazy pool is passed to a recursive `def`, or cards are drawn that will be.

With more hands, the pool stays lazy, and so the result of the call cannot be cached.
"""


def have_few_hands(leaves: Iterable[Leaf], most: int) -> bool:
    """Whether the dice can fall in at most `most` different ways."""
    return hands_of(leaves) <= most


def has_few_draws(cards: Bag, count: int, most: int) -> bool:
    """Whether drawing `count` of the cards can give at most `most` different hands."""
    return count_of_hands(len(cards.counts), count) <= most
