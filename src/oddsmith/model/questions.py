"""The questions that a program can ask about a pool, such as its total or its highest face.

`question.of(faces)` gives the answer for known faces in ascending order, and so defines what the
question means. The solvers in `pools/` find the odds of each answer without listing the faces.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple, TypeAlias

from oddsmith.errors import EvaluationError
from oddsmith.limits import tick
from oddsmith.maths.odds import Odds
from oddsmith.maths.tail import Number
from oddsmith.model.checks import as_list, number, particular, truth, unranked
from oddsmith.model.conditions import Chooser, Condition
from oddsmith.model.lists import subsets
from oddsmith.model.operators import add, total
from oddsmith.model.records import Record
from oddsmith.model.value_text import described
from oddsmith.model.values import (
    FALSE,
    TRUE,
    TRUTHS,
    Truth,
    Value,
    Values,
    canonicals,
    in_order,
    never_a_list,
)

Answer: TypeAlias = "Value | None"
"""The answer to a question. It is None if there are no dice and the question needs one."""
Outcome: TypeAlias = "Value | Odds[Value]"
"""A settled value, or the odds of each value if it is random."""
Reply: TypeAlias = "Answer | Odds[Answer]"
"""An answer, or the odds of each answer if it is random."""

_REMEMBERED_SCORES = 10_000
"""How many faces' scores are cached. The cap only keeps a huge die from filling the memory."""


class Plain:
    """A question that has no settings. `of` is given the faces in ascending order."""

    def __init__(self, name: str, of: Callable[[Values], Answer]) -> None:
        self.name = name
        self.of = of

    def __repr__(self) -> str:
        return self.name


@never_a_list
class Has(NamedTuple):
    """Asks whether any die passes the test."""

    test: Condition

    def of(self, faces: Values) -> Truth:
        return TRUTHS[any(map(self.test.passes, faces))]


class Keyed:
    """The base class of questions that are equal if they were built from equal arguments."""

    def __init__(self, *key: Hashable) -> None:
        self._key = type(self), key
        self._hash = hash(self._key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Keyed) and self._key == other._key


class Scoring(Keyed):
    """The question of a `count` clause: the sum, over the dice, of the value of each one's rule.

    `spared` are faces whose score would be an error. They are known not to show, and count as 0.
    """

    def __init__(
        self, chooser: Chooser, values: Values, spared: frozenset[Value] = frozenset()
    ) -> None:
        super().__init__(chooser, values, spared)
        self.chooser = chooser
        self.values = values
        self._scores: dict[Value, Value] = dict.fromkeys(spared, 0)

    def score(self, face: Value) -> Value:
        score = self._scores.get(face)
        if score is None:
            tick()
            rule = self.chooser.choose(face)
            score = 0 if rule is None else as_score(self.values[rule])
            if len(self._scores) < _REMEMBERED_SCORES:
                self._scores[face] = score
        return score

    def of(self, faces: Values) -> Value:
        result: Value = 0
        known = self._scores
        for face in faces:
            score = known[face] if face in known else self.score(face)
            if type(score) is int and type(result) is int:
                result += score
            else:
                result = add(result, score)
        return result


class Through(Keyed):
    """Replaces each face by the items that a table gives for it, and asks a question about those.

    Each face gives one item or none. For `max([x * 2 for x in r if x > 1])`, the table maps 1 to
    `()` and 3 to `(6,)`, and the question is `HIGHEST`.
    """

    def __init__(self, question: Question, table: Mapping[Value, Values]) -> None:
        super().__init__(question, *table.items())
        self.question = question
        self.table = table

    def of(self, faces: Values) -> Answer:
        return self.question.of(tuple(in_order([i for face in faces for i in self.table[face]])))


class PerFace(Keyed):
    """Like `Through`, for items that depend on how many dice show each face.

    `table[face][n]` has the items that a face gives if exactly `n` dice show it.
    """

    def __init__(self, question: Question, table: Mapping[Value, tuple[Values, ...]]) -> None:
        super().__init__(question, *table.items())
        self.question = question
        self.table = table

    def of(self, faces: Values) -> Answer:
        counts = Counter(canonicals(faces))
        items = [item for face, by_count in self.table.items() for item in by_count[counts[face]]]
        return self.question.of(tuple(in_order(items)))


Question: TypeAlias = Plain | Has | Scoring | Through | PerFace


def as_score(value: Value) -> Value:
    """Checks that a rule's value can be added up, and turns a truth into its number."""
    if isinstance(value, str):
        hint = "To name a result, use `match`."
        raise EvaluationError(f"`count` cannot add up {described(value)}", hint=hint)
    return int(value) if isinstance(value, Truth) else value


def counting(test: Condition) -> Scoring:
    """Returns the question of how many dice pass the test."""
    return Scoring(Chooser((test,), ()), (1,))


def _set_sizes(faces: Values) -> list[int]:
    return sorted(Counter(canonicals(faces)).values(), reverse=True)


def _mode(faces: Values) -> Answer:
    plain = canonicals(faces)
    counts = Counter(plain)
    highest_first = in_order(counts)[::-1]
    return faces[plain.index(max(highest_first, key=counts.__getitem__))] if faces else None


def run_face(face: Value) -> Number:
    """Returns a face as a number, for finding runs. Any other face is an error."""
    if type(face) in (str, tuple, Record):
        raise EvaluationError(f"a run needs faces that are numbers, not {described(face)}")
    amount = number(particular(face), "a run")
    assert isinstance(amount, Number)
    return amount


def _straight(faces: Values) -> int:
    runs: dict[Number, int] = {}
    for face in map(run_face, faces):
        runs[face] = runs.get(face - 1, 0) + 1
    return max(runs.values(), default=0)


def _at_one_end(name: str, index: int) -> Plain:
    def of(faces: Values) -> Answer:
        if faces and type(faces[-1]) is Record:
            raise unranked(faces[-1], f"the {name} face")
        return faces[index] if faces else None

    return Plain(name, of)


TOTAL = Plain("total", total)
SIZE = Plain("size", len)
FACES = Plain("faces", as_list)
HIGHEST = _at_one_end("highest", -1)
LOWEST = _at_one_end("lowest", 0)
MATCHES = Plain("matches", lambda faces: _set_sizes(faces)[0] if faces else 0)
MODE = Plain("mode", _mode)
SETS = Plain("sets", lambda faces: tuple(_set_sizes(faces)))
STRAIGHT = Plain("straight", _straight)
ANY = Plain("any", lambda faces: TRUTHS[TRUE in set(map(truth, faces))])
ALL = Plain("all", lambda faces: TRUTHS[FALSE not in set(map(truth, faces))])
SUBSETS = Plain("subsets", lambda faces: as_list(subsets(faces)))
