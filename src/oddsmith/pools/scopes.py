"""Rolls a pool without looking at it, and goes through only the answers that are asked for.

A scope is a block or a call that has rolled dice. It works on one case at a time: one set of
answers to what has been asked about them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar, cast

from oddsmith.accounts import working_on
from oddsmith.limits import check_bytes, check_length, tick
from oddsmith.maths.cache import Cache
from oddsmith.maths.odds import Mixer, Odds, as_odds, product_of, simplest
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Tail
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import (
    Answers,
    Batch,
    Conditioned,
    Dealt,
    Exploded,
    Inquiry,
    LazyPool,
    Pool,
    Rolled,
    leaves_of,
)
from oddsmith.model.pool_constructors import in_cases, rebuilt, replacing
from oddsmith.model.questions import FACES, Answer
from oddsmith.pools.costs import TO_HAND_ON, TO_LABEL, have_few_hands
from oddsmith.pools.hands import hands_of_batch, unfolded
from oddsmith.pools.labels import Labeller
from oddsmith.pools.observations import Observations, Unobserved

T = TypeVar("T")
U = TypeVar("U")
T_co = TypeVar("T_co", covariant=True)

_BYTES_PER_CASE = 200


class Scope:
    __slots__ = ("answers", "level", "observed", "shown")

    def __init__(self, level: int, observed: Observations) -> None:
        self.level = level
        self.observed = observed
        self.answers: Answers = ()
        self.shown: dict[LazyPool, Pool] = {}
        """Pools with the faces filled in that are known in this case."""


class Case(NamedTuple, Generic[T_co]):
    """A case's weight leaves out the chance of its answers, until their dice are forgotten."""

    value: T_co
    observed: Observations
    answers: Answers
    weight: int
    total: int


class Scopes:
    """The scopes that are open, outermost first. A scope's place among them is its level."""

    def __init__(self, cache: Cache) -> None:
        self.open: list[Scope] = []
        self.nothing = Observations()
        self.cache = cache

    def enter(self) -> Scope:
        self.open.append(Scope(len(self.open), self.nothing))
        return self.open[-1]

    def answer(self, inquiry: Inquiry) -> Answer:
        scope = self.open[inquiry[0].level]
        if (place := scope.observed.places.get(inquiry)) is None:
            raise Unobserved(inquiry)
        return scope.answers[place]

    def answered(
        self, scope: Scope, observed: Observations, answers: Answers, work: Callable[[], T]
    ) -> list[tuple[Observations, Answers, T]]:
        """What `work` gives under each set of answers to the questions that it asks."""
        found: list[tuple[Observations, Answers, T]] = []
        waiting = [(observed, [answers])]
        while waiting:
            observed, cases = waiting.pop()
            if (count := len(found) + len(cases)) > 1:
                check_length(count, "cases to follow")
                check_bytes(count * _BYTES_PER_CASE)
            scope.observed = observed
            for answers in cases:
                tick()
                scope.answers = answers
                if scope.shown:
                    scope.shown.clear()
                try:
                    found.append((observed, answers, work()))
                except Undecided:
                    continue
                except Unobserved as missing:
                    if missing.inquiry[0].level != scope.level:
                        raise
                    further = observed.followed_by(missing.inquiry)
                    with working_on(missing.span):
                        waiting.append((further, further.continuations(answers)))
        return found

    def conclude(
        self, scope: Scope, case: Case[object], work: Callable[[], T | Odds[T]], mixer: Mixer[T]
    ) -> None:
        """Add what the scope's last expression gives in this case."""

        def leaving() -> T | Odds[T]:
            result = work()
            if not isinstance(result, Odds):
                return self._released(scope, result) if isinstance(result, LazyPool) else result
            if any(issubclass(kind, LazyPool) for kind in result.kinds):
                return result.then(lambda value: self._released(scope, value))
            return result

        for observed, answers, result in self.answered(scope, case.observed, case.answers, leaving):
            weight, total = observed.chance(answers) if answers else (1, 1)
            if isinstance(result, Odds):
                mixer.add_odds(result, weight * case.weight, total * case.total)
            else:
                mixer.add(result, weight * case.weight, total * case.total)

    def with_rolled(
        self, values: Sequence[T], step: Callable[[tuple[T, ...]], U | Odds[U]]
    ) -> U | Odds[U]:
        """`step` on the values, whose fresh pools are rolled once for all that it asks of them."""
        mixer: Mixer[U] = Mixer()
        scope = self.enter()
        try:
            for case in self.roll(values, scope, 0, self.nothing, ()):
                self.conclude(scope, case, lambda: step(case.value), mixer)  # noqa: B023
        finally:
            self.open.pop()
        return simplest(mixer.odds())

    def roll(
        self,
        values: Sequence[T],
        scope: Scope,
        label: int,
        observed: Observations,
        answers: Answers,
    ) -> list[Case[tuple[T, ...]]]:
        """The cases in which these values can be held by names."""
        ways: Odds[tuple[T, ...]] = product_of([as_odds(self._opened(value)) for value in values])
        cases = []
        for case, weight in ways.weights.items():
            if not any(isinstance(value, (LazyPool, Tail)) for value in case):
                cases.append(Case(case, observed, answers, weight, ways.total))
                continue
            labeller = Labeller(scope.level, label, observed, answers, self.shown)
            held = tuple([labeller.held(value) for value in case])
            new = range(len(observed.topics), len(labeller.observed.topics))
            # A conditioned pool's weight has its answers' chance in it, which is counted later.
            ways_of_answers, out_of = (
                labeller.observed.chance(labeller.answers, new) if new else (1, 1)
            )
            weight, total = weight * out_of, ways.total * ways_of_answers
            cases.append(Case(held, labeller.observed, labeller.answers, weight, total))
        return cases

    def _opened(self, value: T) -> T | Odds[T]:
        """A fresh pool as its few hands, or else as batches of known sizes."""
        if not isinstance(value, LazyPool) or not value.fresh:
            return value

        def work_out() -> Pool | Odds[Pool]:
            if have_few_hands(leaves_of(value), TO_LABEL):
                return in_cases(value, self.hands)
            return in_cases(value, lambda p: unfolded(p) if isinstance(p, Exploded) else None)

        return cast("T | Odds[T]", self.cache.recall(("opened", value), work_out))

    def hands(self, leaf: LazyPool) -> Odds[Pool] | None:
        if not isinstance(leaf, Batch):
            return None
        return self.cache.recall(("hands", leaf), lambda: hands_of_batch(leaf))

    def _released(self, scope: Scope, value: T) -> T:
        """The value as it leaves the scope, with none of the scope's rolled dice in it."""
        if not isinstance(value, LazyPool) or value.level != scope.level:
            return value
        own = frozenset([dice for dice in value.rolled if dice.level == scope.level])
        if have_few_hands([dice.batch for dice in own - scope.observed.shown], TO_HAND_ON):
            return cast("T", self.shown(value, own))
        kept, places, _ = scope.observed.narrowed(own)
        answers = tuple([scope.answers[place] for place in places])
        return cast("T", Conditioned(value, scope.level, kept.asked, answers))

    def shown(self, pool: Pool, batches: frozenset[Rolled]) -> Pool:
        """The pool with the faces of these batches filled in."""

        def replacement(part: LazyPool) -> Pool | None:
            if not part.rolled & batches or (isinstance(part, Rolled) and part not in batches):
                return part
            if isinstance(part, Dealt):
                return rebuilt(part, [self.shown(part.parts[0], part.rolled)])
            if isinstance(part, Rolled):
                faces = self.answer((part, FACES))
                assert isinstance(faces, tuple)
                return Hand(faces, (part.batch.origin,) * len(faces))
            if isinstance(part, Conditioned):
                return rebuilt(part, [self.shown(part.parts[0], part.rolled & batches)])
            return None

        return replacing(pool, replacement)
