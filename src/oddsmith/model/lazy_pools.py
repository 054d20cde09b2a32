"""A lazy pool is how some dice were made, kept until a question is asked about them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from math import comb, prod
from operator import is_
from typing import NamedTuple, TypeAlias

from oddsmith.limits import check_length, tick
from oddsmith.maths.tail import Tail
from oddsmith.model.conditions import Condition
from oddsmith.model.dice import Die, Origin
from oddsmith.model.hand import Hand, Ranks
from oddsmith.model.questions import Answer, Question
from oddsmith.model.values import Value

COUNTLESS = 10**9
_NONE: frozenset[Rolled] = frozenset()


class LazyPool:
    """Immutable, and equal to another that was made in the same way."""

    def __init__(self, parts: tuple[Pool, ...], *details: Hashable) -> None:
        self.parts = parts
        self._details = type(self), len(parts), details
        self._hash = hash((parts, self._details))
        self.size: int | None = None
        """The number of dice, if it is certain."""
        self.fresh = False
        """Whether it has dice that are rolled anew each time it is asked something."""
        self.rolled = _NONE
        """Its dice that have been rolled, and so give every question the same answer."""
        self.level = -1
        """The level of the innermost scope that has rolled any of them."""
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
Answers: TypeAlias = "tuple[Answer, ...]"


class Batch(LazyPool):
    """Like dice. `die` has the odds of each, which rerolls may have made unlike its `origin`."""

    def __init__(self, die: Die, count: int, origin: Origin | None, *, drawn: bool = False) -> None:
        super().__init__((), die, count, origin, drawn)
        self.die, self.count, self.origin = die, count, origin
        self.drawn = drawn
        """The die's weights are numbers of cards, drawn without replacement."""
        self.size, self.fresh = count, True

    @property
    def hands(self) -> int:
        """In how many ways, at most, the dice can fall."""
        faces = self.die.total if self.die.weights is None else len(self.die.faces)
        fewer, more = sorted((self.count, max(faces - 1, 0)))
        return comb(fewer + more, fewer) if fewer < 40 and more < COUNTLESS else COUNTLESS


class Rolled(LazyPool):
    """A batch that has been rolled. Its `era` is how much its scope had observed by then.

    A hand of a deal comes `after` another, and its `rolled` has all the hands up to it.
    """

    def __init__(
        self, batch: Batch, level: int, label: Hashable, era: int, after: Rolled | None = None
    ) -> None:
        super().__init__((), batch, level, label, era, after)
        self.batch, self.level, self.era, self.after = batch, level, era, after
        self.earlier: tuple[Rolled, ...] = (*after.earlier, after) if after else ()
        """The hands of its deal that came before it, in order."""
        self.size, self.rolled = batch.count, frozenset([self, *self.earlier])

    @property
    def cards_left(self) -> int:
        """Of a draw: how many cards there were to draw from."""
        return self.batch.die.total - sum([hand.batch.count for hand in self.earlier])


class Dealt(LazyPool):
    """A fresh draw from the cards that a deal has left. Seen alone, it has the odds of `batch`."""

    def __init__(self, cards: Pool, batch: Batch) -> None:
        super().__init__((cards,), batch)
        self.batch = batch
        self.size, self.fresh = batch.count, True


class Exploded(LazyPool):
    """`count` plain rolls of a die, and all that they lead to."""

    def __init__(self, origin: Origin, count: int, test: Condition, depth: int | None) -> None:
        super().__init__((), origin, count, test, depth)
        self.origin, self.count, self.test, self.depth = origin, count, test, depth
        self.die, self.fresh = origin.die, True


class Uncounted(LazyPool):
    """Like dice, too many to follow: their number is a tail."""

    def __init__(self, die: Die, count: Tail, origin: Origin | None) -> None:
        super().__init__((), die, count, origin)
        self.die, self.count, self.origin = die, count, origin


class Join(LazyPool):
    """The dice of all its parts, which are called its terms."""

    def __init__(self, parts: tuple[Pool, ...]) -> None:
        super().__init__(parts)
        sizes = [part.size for part in parts]
        self.size = None if None in sizes else sum(filter(None, sizes))


class Passing(LazyPool):
    def __init__(self, pool: Pool, test: Condition) -> None:
        super().__init__((pool,), test)
        self.test = test


class Ranked(LazyPool):
    def __init__(self, pool: Pool, ranks: Ranks) -> None:
        super().__init__((pool,), ranks)
        self.ranks = ranks
        self.size = None if pool.size is None else ranks.size(pool.size)


class Unique(LazyPool):
    pass


class Without(LazyPool):
    pass


class Beaten(LazyPool):
    """The dice of the second pool that lose to their partner in the first."""


class Conditioned(LazyPool):
    """A pool that has left the scope that rolled its dice, with what was observed there.

    It is fresh again: one roll, on the condition that the inquiries have these answers.
    """

    def __init__(
        self, pool: Pool, scope: int, inquiries: tuple[Inquiry, ...], answers: Answers
    ) -> None:
        super().__init__((pool,), scope, inquiries, answers)
        self.scope, self.inquiries, self.answers = scope, inquiries, answers
        self.rolled = frozenset([dice for dice in self.rolled if dice.level != scope])
        self.level = max([dice.level for dice in self.rolled], default=-1)
        self.size, self.fresh = pool.size, True


Leaf: TypeAlias = Hand | Batch | Exploded | Uncounted


def is_fresh(value: object) -> bool:
    return isinstance(value, LazyPool) and value.fresh


def last_hand(cards: LazyPool) -> Rolled | None:
    """The latest in its deal, of the rolled batches that these cards depend on."""
    return max(cards.rolled, key=lambda hand: len(hand.earlier), default=None)


def terms_of(pool: Pool) -> tuple[Pool, ...]:
    return pool.parts if isinstance(pool, Join) else (pool,)


def unfiltered(term: Pool) -> tuple[Pool, tuple[Condition, ...]]:
    """What lies under a term's tests, and the tests, innermost first."""
    tests: tuple[Condition, ...] = ()
    while isinstance(term, Passing):
        tests = (term.test, *tests)
        term = term.parts[0]
    return term, tests


def leaves_of(pool: Pool, *, showing: bool = False) -> Iterator[Leaf]:
    """Its hands and batches; if `showing`, only those whose dice can be in it."""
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
    """Every face that the pool can show, and perhaps more."""
    faces: list[Value] = []
    for leaf in leaves_of(pool, showing=True):
        faces += leaf.faces if isinstance(leaf, Hand) else leaf.die.odds.weights
    return list(dict.fromkeys(faces))


def kinds_of(pool: Pool) -> set[type]:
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
    """In how many ways these leaves can fall, or very many if not all can be listed."""
    counts = []
    for leaf in leaves:
        if isinstance(leaf, Batch) and not leaf.die.open_ended:
            counts.append(leaf.hands)
        elif not isinstance(leaf, Hand):
            return COUNTLESS
    return prod(sorted(counts)[-64:])


class Unseen(NamedTuple):
    """The origin of the placeholders for a batch."""

    batch: Batch

    @property
    def die(self) -> Die:
        return self.batch.die

    @property
    def kind(self) -> None:
        return None


def has_placeholders(hand: Hand) -> bool:
    return Unseen in map(type, hand.origins)
