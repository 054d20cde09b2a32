"""Lazy pools, which describe how some dice were made, without saying what they show.

The exact back end never lists the rolls of `4d6 keep highest 3`. It builds a small tree,

    Ranked(Batch(d6, 4), Ranks("highest", 3))

and only when the program asks a question, such as the total, does `pools/` pick a way to answer it.

A `Batch` is *fresh*: each question about it is about a new, independent roll. Once a name holds the
dice, the batch becomes a `Rolled`, and all questions about it are about the same roll. Build pools
with `pool_constructors.py`, which keeps them in a normal form.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from math import comb, prod
from operator import is_
from typing import NamedTuple, TypeAlias, final

from oddsmith.limits import check_length, tick
from oddsmith.maths.tail import Tail
from oddsmith.model.conditions import Condition
from oddsmith.model.dice import Die, Origin
from oddsmith.model.hand import Hand, Ranks
from oddsmith.model.questions import Answer, Question
from oddsmith.model.values import Value

COUNTLESS = 10**9
"""Stands for a number of hands that is too large to enumerate, or is not known."""
_NONE: frozenset[Rolled] = frozenset()


class LazyPool:
    """The base class of lazy pools, which are immutable and are equal if they were built alike."""

    def __init__(self, parts: tuple[Pool, ...], *details: Hashable) -> None:
        """`parts` are the pools that this one is made from, and `details` all else that it has."""
        self.parts = parts
        self._details = type(self), len(parts), details
        self._hash = hash((parts, self._details))
        self.size: int | None = None
        """The number of dice, or None if that depends on what they show."""
        self.fresh = False
        """Whether the pool has dice that are rolled anew for each question."""
        self.rolled = _NONE
        """The batches in the pool that a name holds, and that all questions therefore share."""
        self.level = -1
        """The level of the innermost scope that owns any of those batches, or -1 if there are none.
        """
        self.leaves = 0 if parts else 1
        for part in parts:
            if isinstance(part, LazyPool):
                self.fresh |= part.fresh
                self.leaves += part.leaves
                if part.rolled:
                    self.rolled |= part.rolled
                    self.level = max(self.level, part.level)
        if self.leaves > 1000:
            check_length(self.leaves, "groups of dice")
            tick()

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        """Compares the two trees with a loop, since they can be very deep."""
        if not isinstance(other, LazyPool) or self._details != other._details:
            return False
        if all(map(is_, self.parts, other.parts)):
            return True
        # Comparing the tuples of parts would recurse in C, whose stack cannot be watched.
        pairs: list[tuple[object, object]] = [(self, other)]
        for a, b in pairs:
            if a is b:
                continue
            if isinstance(a, LazyPool) and isinstance(b, LazyPool):
                if a._hash != b._hash or a._details != b._details:
                    return False
                pairs += zip(a.parts, b.parts, strict=True)
            elif isinstance(a, LazyPool) or isinstance(b, LazyPool) or a != b:
                return False
        return True


Pool: TypeAlias = Hand | LazyPool
POOLS = (Hand, LazyPool)
Inquiry: TypeAlias = tuple[LazyPool, Question]
"""A question about one particular pool."""
Answers: TypeAlias = "tuple[Answer, ...]"


class Batch(LazyPool):
    """`count` dice of one type.

    `die` has the odds of each. After a reroll, those differ from the odds of their `origin`.
    """

    def __init__(self, die: Die, count: int, origin: Origin | None, *, drawn: bool = False) -> None:
        super().__init__((), die, count, origin, drawn)
        self.die, self.count, self.origin = die, count, origin
        self.drawn = drawn
        """Whether these are cards, drawn without replacement. The die's weights count the deck."""
        self.size, self.fresh = count, True

    @property
    def hands(self) -> int:
        """An upper bound on the number of different hands that the dice can show."""
        faces = self.die.total if self.die.weights is None else len(self.die.faces)
        return count_of_hands(faces, self.count)


def count_of_hands(faces: int, dice: int) -> int:
    """Returns how many different hands so many dice can show, or `COUNTLESS` if that is huge."""
    fewer, more = sorted((dice, max(faces - 1, 0)))
    return comb(fewer + more, fewer) if fewer < 40 and more < COUNTLESS else COUNTLESS


class Rolled(LazyPool):
    """A batch that a name holds, so that it is one particular roll.

    `level` is that of the scope that owns it, and `label` tells it from equal batches there. `era`
    is how many answers that scope had when it was rolled. If it is drawn from what an earlier draw
    left of a deck, it comes `after` that one, and its `rolled` includes all the draws up to it.
    """

    def __init__(
        self, batch: Batch, level: int, label: Hashable, era: int, after: Rolled | None = None
    ) -> None:
        super().__init__((), batch, level, label, era, after)
        self.batch, self.level, self.era, self.after = batch, level, era, after
        self.earlier: tuple[Rolled, ...] = (*after.earlier, after) if after else ()
        """The earlier draws from the same deck, in order."""
        self.size, self.rolled = batch.count, frozenset([self, *self.earlier])

    @property
    def cards_left(self) -> int:
        """For a draw, how many cards there were to draw from."""
        return self.batch.die.total - sum([hand.batch.count for hand in self.earlier])


class Dealt(LazyPool):
    """A fresh draw from the cards that earlier draws have left.

    Alone, it has the odds of `batch`.
    """

    def __init__(self, cards: Pool, batch: Batch) -> None:
        super().__init__((cards,), batch)
        self.batch = batch
        self.size, self.fresh = batch.count, True


class Exploded(LazyPool):
    """`count` rolls of a die, together with all the extra dice that their explosions add."""

    def __init__(self, origin: Origin, count: int, test: Condition, depth: int | None) -> None:
        super().__init__((), origin, count, test, depth)
        self.origin, self.count, self.test, self.depth = origin, count, test, depth
        self.die, self.fresh = origin.die, True


class Uncounted(LazyPool):
    """Dice of one type whose number is a tail, as in the unlisted cases of an explosion."""

    def __init__(self, die: Die, count: Tail, origin: Origin | None) -> None:
        super().__init__((), die, count, origin)
        self.die, self.count, self.origin = die, count, origin


class Join(LazyPool):
    """The dice of all its parts together. The parts of a join are called its *terms*."""

    def __init__(self, parts: tuple[Pool, ...]) -> None:
        super().__init__(parts)
        sizes = [part.size for part in parts]
        self.size = None if None in sizes else sum(filter(None, sizes))


class Passing(LazyPool):
    """The dice of a pool that pass a test."""

    def __init__(self, pool: Pool, test: Condition) -> None:
        super().__init__((pool,), test)
        self.test = test


class Ranked(LazyPool):
    """The dice of a pool that are selected by rank, such as its highest three."""

    def __init__(self, pool: Pool, ranks: Ranks) -> None:
        super().__init__((pool,), ranks)
        self.ranks = ranks
        self.size = None if pool.size is None else ranks.size(pool.size)


class Unique(LazyPool):
    """The pool with one die left for each of its different faces."""

    pass


class Without(LazyPool):
    """The first pool, less one die of an equal face for each die of the second."""

    pass


class Beaten(LazyPool):
    """The dice of the second pool that lose to their partner in the first."""


class Conditioned(LazyPool):
    """A pool that has left the scope that rolled its dice, with what was observed of them there.

    For example, `{ let r = 20d6; if r count 6 > 2 then r else 0 }` can give 20 dice that are known
    to have three sixes. Such a pool is fresh again. It is one roll, on the condition that the
    `inquiries` have these `answers`.
    """

    def __init__(
        self, pool: Pool, scope: int, inquiries: tuple[Inquiry, ...], answers: Answers
    ) -> None:
        super().__init__((pool,), scope, inquiries, answers)
        self.scope, self.inquiries, self.answers = scope, inquiries, answers
        self.rolled = frozenset([dice for dice in self.rolled if dice.level != scope])
        self.level = max([dice.level for dice in self.rolled], default=-1)
        self.size, self.fresh = pool.size, True


@final
class LazyCards(LazyPool):
    """Wraps a lazy pool that is a hand of cards, which a list would hold whole and not add up.

    The wrapper is only ever the outermost layer, and `cards.py` takes it off before any solver sees
    the pool. `of_lists` is as for a `Bag`.
    """

    def __init__(self, pool: LazyPool, of_lists: bool) -> None:
        super().__init__((pool,), of_lists)
        self.pool, self.of_lists, self.size = pool, of_lists, pool.size


Leaf: TypeAlias = Hand | Batch | Exploded | Uncounted


def is_fresh(value: object) -> bool:
    return isinstance(value, LazyPool) and value.fresh


def last_hand(cards: LazyPool) -> Rolled | None:
    """Returns the latest draw that these cards depend on, or None if there is none."""
    return max(cards.rolled, key=lambda hand: len(hand.earlier), default=None)


def terms_of(pool: Pool) -> tuple[Pool, ...]:
    return pool.parts if isinstance(pool, Join) else (pool,)


def unfiltered(term: Pool) -> tuple[Pool, tuple[Condition, ...]]:
    """Returns the pool inside any layers of `Passing`, and their tests, innermost first."""
    tests: tuple[Condition, ...] = ()
    while isinstance(term, Passing):
        tests = (term.test, *tests)
        term = term.parts[0]
    return term, tests


def leaves_of(pool: Pool, *, showing: bool = False) -> Iterator[Leaf]:
    """Yields the hands and batches that the pool is made from.

    With `showing`, it leaves out those that only cancel other dice, and so are never in the pool.
    """
    waiting = [pool]
    while waiting:
        pool = waiting.pop()
        if isinstance(pool, (Rolled, Dealt)):
            yield pool.batch
        elif isinstance(pool, (Hand, Batch, Exploded, Uncounted)):
            yield pool
        else:
            waiting += pool.parts[:1] if showing and isinstance(pool, Without) else pool.parts


def is_uncounted(pool: Pool) -> bool:
    return Uncounted in map(type, leaves_of(pool))


def faces_of(pool: Pool) -> list[Value]:
    """Returns every face that the pool can show, and perhaps some that it cannot."""
    faces: list[Value] = []
    for leaf in leaves_of(pool, showing=True):
        faces += leaf.faces if isinstance(leaf, Hand) else leaf.die.odds.weights
    return list(dict.fromkeys(faces))


def kinds_of(pool: Pool) -> set[type]:
    """Returns the Python types of the faces that `faces_of` would give."""
    if isinstance(pool, Hand):
        return set(map(type, pool.faces))
    if isinstance(dice := pool.batch if isinstance(pool, Rolled) else pool, Batch):
        return dice.die.kinds
    kinds: set[type] = set()
    for leaf in leaves_of(pool, showing=True):
        kinds.update(map(type, leaf.faces) if isinstance(leaf, Hand) else leaf.die.kinds)
    return kinds


def origins_of(pool: Pool) -> set[Origin | None]:
    origins: set[Origin | None] = set()
    for leaf in leaves_of(pool, showing=True):
        origins.update(leaf.origins if isinstance(leaf, Hand) else [leaf.origin])
    return origins


def hands_of(leaves: Iterable[Leaf]) -> int:
    """Returns in how many ways these leaves can fall, or `COUNTLESS` if that has no bound."""
    counts = []
    for leaf in leaves:
        if isinstance(leaf, Batch) and not leaf.die.open_ended:
            counts.append(leaf.hands)
        elif not isinstance(leaf, Hand):
            return COUNTLESS
    return prod(sorted(counts)[-64:])


class Unseen(NamedTuple):
    """The origin of a placeholder, which stands for an unseen die of the batch.

    `pools/peeling.py` fills the middle of a hand with placeholders.
    """

    batch: Batch

    @property
    def die(self) -> Die:
        return self.batch.die

    @property
    def kind(self) -> None:
        return None


def has_placeholders(hand: Hand) -> bool:
    return Unseen in map(type, hand.origins)
