"""What a scope has observed of its rolled dice, and how likely that was.

An inquiry is a question about one pool. Inquiries that share dice, even indirectly, are a topic.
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
    """An inquiry has no answer yet. The scope that rolled the dice tries again with each answer."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry


class Topic(NamedTuple):
    places: tuple[int, ...]
    rolled: frozenset[Rolled]


class Observations:
    """The inquiries made so far, in order: a node in a tree that all scopes share."""

    def __init__(
        self,
        asked: tuple[Inquiry, ...] = (),
        topics: tuple[Topic, ...] = (),
        root: Observations | None = None,
    ) -> None:
        self.asked = asked
        self.topics = topics
        self.root = root or self
        self.places = {inquiry: place for place, inquiry in enumerate(asked)}
        self.shown = frozenset([p for p, q in asked if q is FACES and isinstance(p, Rolled)])
        """The batches whose every face is known."""
        self.lists_faces = any(question is FACES for _, question in asked)
        self._followed_by: dict[Inquiry, Observations] = {}
        self._narrowed: dict[frozenset[Rolled], tuple[Observations, list[int], list[int]]] = {}

    def followed_by(self, inquiry: Inquiry) -> Observations:
        found = self._followed_by.get(inquiry)
        if found is None:
            rolled = inquiry[0].rolled
            related = [topic for topic in self.topics if topic.rolled & rolled]
            places = sorted([place for topic in related for place in topic.places])
            topic = Topic((*places, len(self.asked)), rolled.union(*[t.rolled for t in related]))
            topics = (*[other for other in self.topics if other not in related], topic)
            found = Observations((*self.asked, inquiry), topics, self.root)
            self._followed_by[inquiry] = found
        return found

    def only(self, places: Sequence[int]) -> Observations:
        found = self.root
        for place in places:
            found = found.followed_by(self.asked[place])
        return found

    @cached_property
    def joint(self) -> Odds[Answers]:
        return joint_odds(self.asked)

    @cached_property
    def tables(self) -> list[Odds[Answers]]:
        """The joint odds of each topic."""
        return [self.only(topic.places).joint for topic in self.topics]

    @cached_property
    def _last_answers(self) -> dict[Answers, list[Answer]]:
        found: dict[Answers, list[Answer]] = {}
        for answers in self.joint.weights:
            found.setdefault(answers[:-1], []).append(answers[-1])
        return found

    @cached_property
    def _last_topic(self) -> Observations:
        return self.only(self.topics[-1].places)

    def continuations(self, answers: Answers) -> list[Answers]:
        """The answers to all but the last inquiry, with each one that the last can then have."""
        related = tuple([answers[place] for place in self.topics[-1].places[:-1]])
        return [(*answers, last) for last in self._last_topic._last_answers.get(related, ())]

    def chance(self, answers: Answers, topics: Sequence[int] | None = None) -> tuple[int, int]:
        """The weight of these answers, or of those in some topics, and what it is out of."""
        if topics is None and len(self.topics) == 1:
            return self.joint.weights.get(answers, 0), self.joint.total
        numbers = range(len(self.topics)) if topics is None else topics
        weight = 1
        for number in numbers:
            related = tuple([answers[place] for place in self.topics[number].places])
            weight *= self.tables[number].weights.get(related, 0)
        return weight, prod([self.tables[number].total for number in numbers])

    def narrowed(self, live: frozenset[Rolled]) -> tuple[Observations, list[int], list[int]]:
        """What bears on the `live` dice, its places here, and the numbers of the other topics."""
        if live not in self._narrowed:
            kept = sorted([p for topic in self.topics if topic.rolled & live for p in topic.places])
            dropped = [i for i, topic in enumerate(self.topics) if not topic.rolled & live]
            self._narrowed[live] = self.only(kept), kept, dropped
        return self._narrowed[live]
