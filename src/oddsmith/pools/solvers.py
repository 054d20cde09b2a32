"""Answers a question about any pool, by picking the first of `SOLVERS` that fits it.

`Asker.ask` is the way in. Each solver takes a pool and a question, and returns a `Method` that
gives the reply, or None if it does not fit. Most solvers reduce the question to simpler ones, and
ask those in turn.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import reduce
from typing import TypeAlias, cast

from oddsmith.accounts import note
from oddsmith.errors import EvaluationError
from oddsmith.limits import tick
from oddsmith.maths.odds import Odds, as_odds, pairwise, simplest, then
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Tail
from oddsmith.model import questions
from oddsmith.model.conditions import equal_to
from oddsmith.model.dice import Die
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import (
    Batch,
    Conditioned,
    Inquiry,
    Join,
    LazyPool,
    Pool,
    Ranked,
    Uncounted,
    faces_of,
    is_uncounted,
    kinds_of,
    origins_of,
    terms_of,
)
from oddsmith.model.operators import COMPARISONS
from oddsmith.model.pool_constructors import in_cases, join, ranked, rebuilt, replacing
from oddsmith.model.questions import (
    FACES,
    HIGHEST,
    LOWEST,
    SIZE,
    Has,
    Outcome,
    Question,
    Reply,
    Scoring,
    counting,
)
from oddsmith.model.records import Record
from oddsmith.model.values import CANONICAL, TRUE, Value, Values, canonical, in_order
from oddsmith.pools.costs import MAX_HANDS_FOR_A_NAME, MAX_HANDS_FOR_MANY_QUESTIONS, have_few_hands
from oddsmith.pools.formulas import by_formula
from oddsmith.pools.hands import faces_of_batch
from oddsmith.pools.observations import Unobserved
from oddsmith.pools.reducers import score_of
from oddsmith.pools.scopes import Scope, Scopes
from oddsmith.pools.totals import extreme_of, paired, sum_of

Method: TypeAlias = "Callable[[], Reply]"
"""Gives a reply. For dice that a name holds, it is picked once and is then run in every case."""

_MANY_QUESTIONS = 4
"""After this many questions about the same dice, enumerating their hands is considered.

Each further question needs a new fold over all the earlier ones, while hands answer any question.
"""


_BLIND_TO_FACES = (questions.MATCHES, questions.SETS)
"""The questions that depend only on which faces are equal, and not on what those faces are."""


class Asker:
    """Answers questions about pools, within the open scopes.

    The other methods narrow `ask`'s type.
    """

    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.cache = scopes.cache
        self._methods: dict[Inquiry, Method] = {}

    def ask(self, pool: Pool, question: Question) -> Reply:
        """Returns the odds of each answer, or just the answer if the pool has no fresh dice.

        In that second case, the answer is the one that holds in the scope's current case.
        """
        if isinstance(pool, Hand):
            return question.of(pool.faces)
        if not pool.rolled:
            pool = _faceless(pool) if question in _BLIND_TO_FACES else pool
            return self.cache.get_or_compute(
                (pool, question), lambda: method_for(self, pool, question)()
            )
        inquiry, scope = (pool, question), self.scopes.open[pool.level]
        if (index := scope.observed.indexes.get(inquiry)) is not None:
            return scope.answers[index]
        if scope.observed.lists_faces and (known := self._known(pool, scope)) is not None:
            return self.ask(known, question)
        if (method := self._methods.get(inquiry)) is None:
            method = self._methods[inquiry] = method_for(self, pool, question)
        return method()

    def value(self, pool: Pool, question: Question) -> Outcome:
        """Like `ask`, for a question that has an answer even if there are no dice."""
        return cast("Outcome", self.ask(pool, question))

    def count(self, rolled: Pool, question: Question = questions.SIZE) -> int | Tail:
        """Like `ask`, for a question that counts the dice of a pool that is not fresh."""
        return cast("int | Tail", self.ask(rolled, question))

    def faces(self, pool: Pool) -> Values | Odds[Values]:
        return cast("Values | Odds[Values]", self.ask(pool, FACES))

    def showing(self, rolled: Pool) -> Values:
        """Returns the faces that a pool that is not fresh shows in the current case."""
        return cast("Values", self.ask(rolled, FACES))

    def _known(self, pool: LazyPool, scope: Scope) -> Pool | None:
        """Returns the pool with the faces that this case knows filled in, or None if it
        knows none.
        """
        known = scope.shown.get(pool)
        if known is None and (pool, FACES) in scope.observed.indexes:
            faces = self.showing(pool)
            known = scope.shown[pool] = Hand(faces, (None,) * len(faces))
        elif known is None and (shown := pool.rolled & scope.observed.shown):
            known = scope.shown[pool] = self.scopes.shown(pool, shown)
        return None if known == pool else known

    def as_hand(self, pool: Pool) -> Hand | Odds[Hand]:
        """Returns the pool as a hand, with the origin of every face, or the odds of each hand."""
        if isinstance(pool, Hand):
            return pool
        if pool.rolled:
            return self._as_hand(pool)
        return self.cache.get_or_compute(("as hand", pool), lambda: self._as_hand(pool))

    def as_faces(self, pool: Pool) -> Hand | Odds[Hand]:
        """Like `as_hand`, but without the origins, for dice that will never be rolled again."""
        return then(self._all_faces(pool), lambda faces: Hand(faces, (None,) * len(faces)))

    def _all_faces(self, pool: Pool) -> Values | Odds[Values]:
        terms = terms_of(pool)
        if isinstance(pool, Batch) and not pool.die.open_ended:
            return self.cache.get_or_compute(("faces", pool), lambda: faces_of_batch(pool))
        if len(terms) == 1 or not all(isinstance(term, (Hand, Batch)) for term in terms):
            return self.faces(pool)
        return reduce(lambda a, b: pairwise(a, b, _merged), map(self._all_faces, terms))

    def _as_hand(self, pool: LazyPool) -> Hand | Odds[Hand]:
        lazy = [term for term in terms_of(pool) if not isinstance(term, Hand)]
        if all(
            isinstance(dice, Batch) and not (dice.drawn or dice.die.open_ended) for dice in lazy
        ):
            return cast("Odds[Hand]", in_cases(pool, self.scopes.hands))
        if len(origins := origins_of(pool)) == 1:
            (origin,) = origins
            return then(self.faces(pool), lambda faces: Hand(faces, (origin,) * len(faces)))
        if pool.fresh:
            return self.scopes.with_rolled([pool], lambda rolled: self.as_hand(rolled[0]))
        if not isinstance(hand := self.scopes.shown(pool, pool.rolled), Hand):
            raise Undecided
        return hand


def _merged(first: Values, second: Values) -> Values:
    return tuple(in_order(first + second))


def _faceless(pool: LazyPool) -> LazyPool:
    """Renames the faces of a batch to 0, 1, 2 and so on, so that like dice share a
    cached answer.
    """
    if not isinstance(pool, Batch) or not pool.die.weights or not pool.die.kinds <= CANONICAL:
        return pool
    weights = tuple(sorted(pool.die.weights))
    return Batch(
        Die(range(len(weights)), weights, pool.die.total), pool.count, None, drawn=pool.drawn
    )


def _known_size(asker: Asker, pool: LazyPool, question: Question) -> Method | None:
    """Answers the size of a pool whose number of dice is certain."""
    return (lambda: pool.size) if question is SIZE and pool.size is not None else None


def _sparing_faces(asker: Asker, pool: LazyPool, question: Question) -> Method | None:
    """Handles a `count` that would be an error for some faces, by checking that none can show."""
    if not isinstance(question, Scoring):
        return None
    unscored = [face for face in faces_of(pool) if not _has_a_score(face, question)]

    def sparing() -> Reply:
        for face in unscored:
            if TRUE in as_odds(asker.ask(pool, Has(equal_to(face)))).weights:
                question.score(face)
        return asker.ask(pool, Scoring(question.chooser, question.values, frozenset(unscored)))

    return sparing if unscored else None


def _as_a_count(asker: Asker, pool: LazyPool, question: Question) -> Method | None:
    """Answers whether any die passes a test by counting the dice that do, which has a formula."""
    if not isinstance(question, Has):
        return None
    if pool.rolled and (isinstance(pool, Join) or _were_rolled_together(pool)):
        return None
    count = counting(question.test)
    return lambda: paired(COMPARISONS[">"], asker.value(pool, count), 0)


def _formula(asker: Asker, pool: LazyPool, question: Question) -> Method | None:
    """Answers a question about wholly fresh dice, if `formulas.py` can."""
    if pool.rolled or (odds := by_formula(pool, question)) is None:
        return None
    note("a formula", len(odds.weights))
    return lambda: simplest(odds)


def _part_by_part(asker: Asker, pool: LazyPool, question: Question) -> Method | None:
    """Answers a sum or an extreme by asking each term of a join, and combining the replies.

    Dice that were rolled together are asked together, so that only their sum makes separate cases.
    """
    adds_up = score_of(question, kinds_of(pool))
    if not adds_up and not isinstance(question, Has) and question not in (HIGHEST, LOWEST):
        return None
    terms: dict[Hashable, list[Pool]] = {}
    for number, term in enumerate(terms_of(pool)):
        terms.setdefault(_occasions(term) or number, []).append(term)
    parts = [join(together) for together in terms.values()]

    def gathered() -> Reply:
        if adds_up:
            return sum_of([asker.value(part, question) for part in parts])
        found = [asker.ask(part, question) for part in parts]
        return extreme_of(found, highest=question is not LOWEST)

    return gathered if len(parts) > 1 else None


def _outer_dice_first(asker: Asker, pool: LazyPool, question: Question) -> Method | None:
    """Fills in the faces of dice from outer scopes, since one scope must own all that is asked."""
    if not pool.rolled or not (pool.fresh or len({dice.level for dice in pool.rolled}) > 1):
        return None

    def pinned() -> Reply:
        level = len(asker.scopes.open) if pool.fresh else pool.level
        return asker.ask(_pinned(asker, pool, level), question)

    return pinned


def _in_a_scope(asker: Asker, pool: LazyPool, question: Question) -> Method | None:
    """Opens a scope that owns the fresh dice, so that the solvers below can answer."""
    if not pool.fresh:
        return None
    return lambda: asker.scopes.with_rolled([pool], lambda held: asker.ask(held[0], question))


def _uncounted(asker: Asker, pool: LazyPool, question: Question) -> Method | None:
    """Handles dice whose number is a tail, for a question that is not a sum.

    `max` and `min` are known if the die has only one face. Anything else is `Undecided`.
    """

    def alike() -> Value:
        if isinstance(pool, Uncounted) and pool.count.low and len(pool.die.odds.weights) == 1:
            if question in (HIGHEST, LOWEST):
                return pool.die.faces[0]
        raise Undecided

    return alike if is_uncounted(pool) else None


def _hand_by_hand(asker: Asker, pool: LazyPool, question: Question) -> Method | None:
    """Enumerates the hands of a pool that can show both 0 and a record of zeros.

    A fold would treat those as one face because they are equal, but they sort into different
    places.
    """
    if Record not in kinds_of(pool) or (question is FACES and pool in pool.rolled):
        return None
    if {type(face) is Record for face in faces_of(pool) if canonical(face) == 0} != {True, False}:
        return None
    return lambda: asker.ask(asker.scopes.shown(pool, pool.rolled), question)


def _observation(asker: Asker, pool: LazyPool, question: Question) -> Method:
    """Makes the owning scope split its case by the answer. This solver fits every question."""

    def observe() -> Reply:
        observed = asker.scopes.open[pool.level].observed
        related = [i for i, topic in enumerate(observed.topics) if topic.rolled & pool.rolled]
        asked = sum([len(observed.topics[i].indexes) for i in related])
        if asked >= _MANY_QUESTIONS and not (question is FACES and pool in pool.rolled):
            cases = max([len(observed.tables[i].weights) for i in related])
            most = max(MAX_HANDS_FOR_MANY_QUESTIONS, MAX_HANDS_FOR_A_NAME * cases)
            if have_few_hands([dice.batch for dice in pool.rolled], most):
                return asker.ask(asker.scopes.shown(pool, pool.rolled), question)
        raise Unobserved((pool, question))

    return observe


SOLVERS = (
    _known_size,
    _sparing_faces,
    _as_a_count,
    _formula,
    _part_by_part,
    _outer_dice_first,
    _in_a_scope,
    _uncounted,
    _hand_by_hand,
    _observation,
)


def method_for(asker: Asker, pool: LazyPool, question: Question) -> Method:
    for solver in SOLVERS:
        if method := solver(asker, pool, question):
            return method
    raise AssertionError("the last solver fits every question")


def _has_a_score(face: Value, scoring: Scoring) -> bool:
    tick()
    try:
        if type(face) is not Tail:
            scoring.score(face)
    except EvaluationError:
        return False
    return True


def _occasions(pool: Pool) -> frozenset[tuple[int, int]] | None:
    """Returns the scope and the era of each batch of the pool, or None if it is not all rolled."""
    if isinstance(pool, Hand) or pool.fresh or is_uncounted(pool):
        return None
    return frozenset([(dice.level, dice.era) for dice in pool.rolled])


def _were_rolled_together(pool: LazyPool) -> bool:
    occasions = {_occasions(term) for term in terms_of(pool)}
    return len(occasions) == 1 and None not in occasions


def _pinned(asker: Asker, pool: Pool, below: int) -> Pool:
    """Returns the pool with the faces filled in for the dice of scopes at levels under `below`."""

    def outer(part: Pool) -> bool:
        return isinstance(part, LazyPool) and not part.fresh and 0 <= part.level < below

    def replacement(part: LazyPool) -> Pool | None:
        if outer(part):
            return Hand.showing(asker.showing(part))
        if isinstance(part, Conditioned):
            return rebuilt(part, [_pinned(asker, part.parts[0], min(below, part.scope))])
        if isinstance(part, Ranked) and part.ranks.keeps and part.ranks.end != "middle":
            terms = terms_of(part.parts[0])  # only the best of the rolled dice can be kept
            best = ranked(join(list(filter(outer, terms))), part.ranks)
            others = [term for term in terms if not outer(term)]
            return ranked(_pinned(asker, join([best, *others]), below), part.ranks)
        return None

    return replacing(pool, replacement)
