"""The one estimate of what it costs to go through the hands of some dice, and when that is best."""

from __future__ import annotations

from collections.abc import Iterable

from oddsmith.model.lazy_pools import Leaf, hands_of

# Up to so many hands, it is quicker to go through them all than to do the other thing.
TO_LABEL = 20
"""Keep track of the questions about named dice."""
TO_HAND_ON = 500
"""Take their observations out of a scope, or their deal to the next hand."""
TO_ASK_AGAIN = 1_000
"""Add one more question to many."""
TO_CALL = 3_000
"""Make a recursive call whose result cannot be remembered."""


def have_few_hands(leaves: Iterable[Leaf], most: int) -> bool:
    return hands_of(leaves) <= most
