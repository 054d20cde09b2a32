"""Records which questions a scope has asked about its dice, and how likely their answers are.

An *inquiry* is a question about one pool. Inquiries that share dice, even indirectly, form a
*topic*. Different topics are independent, so each has joint odds of its own, and their
probabilities multiply.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

from oddsmith.errors import Located
from oddsmith.maths.odds import Odds
from oddsmith.model.lazy_pools import Answers, Inquiry, Rolled
from oddsmith.model.questions import FACES, Answer
from oddsmith.pools.joint import joint_odds


class Unobserved(Located):
    """Raised when an inquiry has no answer yet in the current case.

    The scope that owns the dice catches it, and runs the code again once for each possible answer.
    """

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry


class Topic(NamedTuple):
    """The indexes of some inquiries that share dice, and the batches that they are about."""

    indexes: tuple[int, ...]
    rolled: frozenset[Rolled]


class Observations:
    """The inquiries that have been made so far, in order, without their answers.

    These objects form a tree, in which `followed_by` leads to a child. All scopes share that tree,
    so the joint odds of the same inquiries are computed only once.
    """

    def __init__(
        self,
        asked: tuple[Inquiry, ...] = (),
        topics: tuple[Topic, ...] = (),
        root: Observations | None = None,
    ) -> None:
        self.asked = asked
        self.topics = topics
        self.root = root or self
        self.indexes = {inquiry: index for index, inquiry in enumerate(asked)}
        self.shown = frozenset([p for p, q in asked if q is FACES and isinstance(p, Rolled)])
        """The batches whose faces have been asked for, and so are fully known."""
        self.lists_faces = any(question is FACES for _, question in asked)
        self._followed_by: dict[Inquiry, Observations] = {}
        self._narrowed: dict[frozenset[Rolled], tuple[Observations, list[int], list[int]]] = {}

    def followed_by(self, inquiry: Inquiry) -> Observations:
        """Returns these observations with one more inquiry, whose topic then comes last."""
        found = self._followed_by.get(inquiry)
        if found is None:
            rolled = inquiry[0].rolled
            related = [topic for topic in self.topics if topic.rolled & rolled]
            indexes = sorted([index for topic in related for index in topic.indexes])
            topic = Topic((*indexes, len(self.asked)), rolled.union(*[t.rolled for t in related]))
            topics = (*[other for other in self.topics if other not in related], topic)
            found = Observations((*self.asked, inquiry), topics, self.root)
            self._followed_by[inquiry] = found
        return found

    def only(self, indexes: Sequence[int]) -> Observations:
        """Returns the observations that have just the inquiries at these indexes."""
        found = self.root
        for index in indexes:
            found = found.followed_by(self.asked[index])
        return found

    @cached_property
    def joint(self) -> Odds[Answers]:
        return joint_odds(self.asked)

    @cached_property
    def tables(self) -> list[Odds[Answers]]:
        """The joint odds of each topic."""
        return [self.only(topic.indexes).joint for topic in self.topics]

    @cached_property
    def _last_answers(self) -> dict[Answers, list[Answer]]:
        found: dict[Answers, list[Answer]] = {}
        for answers in self.joint.weights:
            found.setdefault(answers[:-1], []).append(answers[-1])
        return found

    @cached_property
    def _last_topic(self) -> Observations:
        return self.only(self.topics[-1].indexes)

    def continuations(self, answers: Answers) -> list[Answers]:
        """Takes answers to all but the last inquiry, and adds each answer that the last
        can have.
        """
        related = tuple([answers[index] for index in self.topics[-1].indexes[:-1]])
        return [(*answers, last) for last in self._last_topic._last_answers.get(related, ())]

    def chance(self, answers: Answers, topics: Sequence[int] | None = None) -> tuple[int, int]:
        """Returns the probability of the answers as a weight and a total.

        If `topics` is given, only the answers in the topics at those indexes count.
        """
        if topics is None and len(self.topics) == 1:
            return self.joint.weights.get(answers, 0), self.joint.total
        numbers = range(len(self.topics)) if topics is None else topics
        weight = 1
        for number in numbers:
            related = tuple([answers[index] for index in self.topics[number].indexes])
            weight *= self.tables[number].weights.get(related, 0)
        return weight, prod([self.tables[number].total for number in numbers])

    def narrowed(self, live: frozenset[Rolled]) -> tuple[Observations, list[int], list[int]]:
        """Drops the topics that are about none of the `live` dice.

        Returns the observations that are left, the indexes of their inquiries here, and the indexes
        of the dropped topics.
        """
        if live not in self._narrowed:
            kept = sorted(
                [p for topic in self.topics if topic.rolled & live for p in topic.indexes]
            )
            dropped = [i for i, topic in enumerate(self.topics) if not topic.rolled & live]
            self._narrowed[live] = self.only(kept), kept, dropped
        return self._narrowed[live]
