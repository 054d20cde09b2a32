"""Runs code that holds lazy pools once for each combination of the answers that it asks for.

A *scope* is a block or a call whose names hold dice. A *case* is one set of answers to the
questions that have been asked about those dice.

Take `let r = 10d6; if r count 6 > 0 then max(r) else 0`. The first run asks for the number of
sixes, which has no answer yet, and so raises `Unobserved`. The scope catches that, and runs the
code again for each answer from 0 to 10. Ten of those runs then ask for `max(r)`, and are split in
the same way. The results are mixed by the probabilities of their answers.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar, cast

from oddsmith.accounts import working_on
from oddsmith.limits import check_bytes, check_length, tick
from oddsmith.maths.cache import Cache
from oddsmith.maths.odds import Mixer, Odds, as_odds, product_of, simplest
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Tail
from oddsmith.model.bags import Bag
from oddsmith.model.cards import landed, rewrapping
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
from oddsmith.pools.costs import MAX_HANDS_FOR_A_NAME, MAX_HANDS_TO_PASS_ON, have_few_hands
from oddsmith.pools.hands import hands_of_batch, unfolded
from oddsmith.pools.labels import Labeller
from oddsmith.pools.observations import Observations, Unobserved

T = TypeVar("T")
U = TypeVar("U")
T_co = TypeVar("T_co", covariant=True)

_BYTES_PER_CASE = 200
"""About how much memory a waiting case takes, for the check against the limit."""


class Scope:
    """An open scope, with the questions and the answers of the case that it is running."""

    __slots__ = ("answers", "level", "observed", "shown")

    def __init__(self, level: int, observed: Observations) -> None:
        self.level = level
        self.observed = observed
        self.answers: Answers = ()
        self.shown: dict[LazyPool, Pool] = {}
        """A cache of pools with the faces filled in that are known in this case."""


class Case(NamedTuple, Generic[T_co]):
    """A value, together with the answers under which it holds.

    `weight / total` does not yet include the probability of `answers`. That is multiplied in when
    the dice go out of scope.
    """

    value: T_co
    observed: Observations
    answers: Answers
    weight: int
    total: int


class Scopes:
    """The stack of open scopes, outermost first. A scope's index in it is its *level*."""

    def __init__(self, cache: Cache) -> None:
        self.open: list[Scope] = []
        self.nothing = Observations()
        self.cache = cache

    def enter(self) -> Scope:
        self.open.append(Scope(len(self.open), self.nothing))
        return self.open[-1]

    def answer(self, inquiry: Inquiry) -> Answer:
        """Returns the inquiry's answer in the current case, or raises `Unobserved`."""
        scope = self.open[inquiry[0].level]
        if (index := scope.observed.indexes.get(inquiry)) is None:
            raise Unobserved(inquiry)
        return scope.answers[index]

    def answered(
        self, scope: Scope, observed: Observations, answers: Answers, work: Callable[[], T]
    ) -> list[tuple[Observations, Answers, T]]:
        """Runs `work` once for each set of answers that it needs, beyond those already given.

        Returns the inquiries, the answers and the result of each run. A run that a tail leaves
        undecided is dropped, so its probability stays unresolved.
        """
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
        """Runs `work`, the scope's last expression, in this case, and adds its results
        to `mixer`.
        """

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
        """Returns `step(values)` in a new scope, in which each fresh pool is one
        particular roll.
        """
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
        """Returns the cases in which names of the scope hold these values.

        Fresh dice become hands if they can fall in few ways, and are labelled as `Rolled`
        otherwise.
        """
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
        """Splits a fresh pool into its hands if those are few, or else into batches of
        known sizes.
        """
        if not isinstance(value, LazyPool) or not value.fresh:
            return value

        def known_sizes(pool: LazyPool) -> Pool | Odds[Pool]:
            return in_cases(pool, lambda p: unfolded(p) if isinstance(p, Exploded) else None)

        def compute() -> Pool | Bag | Odds[Pool | Bag]:
            if have_few_hands(leaves_of(value), MAX_HANDS_FOR_A_NAME):
                return landed(value, lambda pool: in_cases(pool, self.hands))
            return rewrapping(value, known_sizes)

        return cast("T | Odds[T]", self.cache.get_or_compute(("opened", value), compute))

    def hands(self, leaf: LazyPool) -> Odds[Pool] | None:
        """Returns the odds of each hand of a batch, or None for any other leaf."""
        if not isinstance(leaf, Batch):
            return None
        return self.cache.get_or_compute(("hands", leaf), lambda: hands_of_batch(leaf))

    def _released(self, scope: Scope, value: T) -> T:
        """Returns the value in a form that can leave the scope, whose labels will then mean
        nothing.

        The scope's dice become a hand if they can fall in few ways, and otherwise a `Conditioned`
        pool.
        """
        if not isinstance(value, LazyPool) or value.level != scope.level:
            return value
        return cast("T", rewrapping(value, partial(self._released_pool, scope)))

    def _released_pool(self, scope: Scope, value: LazyPool) -> Pool:
        own = frozenset([dice for dice in value.rolled if dice.level == scope.level])
        if have_few_hands(
            [dice.batch for dice in own - scope.observed.shown], MAX_HANDS_TO_PASS_ON
        ):
            return self.shown(value, own)
        kept, indexes, _ = scope.observed.narrowed(own)
        answers = tuple([scope.answers[index] for index in indexes])
        return Conditioned(value, scope.level, kept.asked, answers)

    def shown(self, pool: Pool, batches: frozenset[Rolled]) -> Pool:
        """Returns the pool with these batches replaced by their hands in the current case."""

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
