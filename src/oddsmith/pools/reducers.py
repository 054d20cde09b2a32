"""Reducers, which answer a question about a pool from one face at a time, as a fold needs.

A reducer has a start state, a step that is told how many dice show the next face, and a function
from the last state to the answer. For `matches`, the state is the largest number of dice seen on
one face. The fewer states a reducer can be in, the quicker the fold is.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from typing import Any, Generic, TypeVar

from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Number, Tail
from oddsmith.model import questions
from oddsmith.model.checks import particular
from oddsmith.model.operators import add, extreme, multiply
from oddsmith.model.questions import Answer, Has, Question, Scoring, Through
from oddsmith.model.records import Record
from oddsmith.model.values import (
    TRUTHS,
    Truth,
    Value,
    Values,
    canonical,
    in_order,
    order,
)

Score = Callable[[Value], Value]
State = TypeVar("State", bound=Hashable)
Seen = TypeVar("Seen", bound=Hashable)


def score_of(question: Question, kinds: set[type]) -> Score | None:
    """Returns a function for what each face adds to the answer, if the answer is such a sum.

    `kinds` are the types of the faces. For any other question, the result is None.
    """
    if isinstance(question, Scoring):
        return question.score
    if question is questions.SIZE:
        return lambda _: 1
    if question is questions.TOTAL and not kinds & {str, Truth}:
        return face_value
    if isinstance(question, Through):
        table = question.table
        if inner := score_of(question.question, {type(i) for row in table.values() for i in row}):
            return lambda face: inner(items[0]) if (items := table.get(face)) else 0
    return None


def face_value(face: Value) -> Value:
    return face


class Reducer(Generic[State, Seen]):
    """The base class of reducers.

    `State` is what one carries, and `Seen` what it sees of a face.
    """

    start: State
    tells_faces_apart = False
    """Whether it matters that two dice show the same face, and not only what `sees` returns."""
    counts_absence = False
    """Whether `step` must also be called for a face that no die shows."""
    forgets = False
    """Whether calling `step` for such a face is not needed, but leaves fewer different states."""

    def sees(self, face: Value) -> Seen:
        """Returns all that the reducer needs to know of a face.

        Faces that look alike are merged.
        """
        raise NotImplementedError

    def step(self, state: State, seen: Seen, dice: int) -> State:
        """Returns the state after `dice` dice show a face that looks like `seen`."""
        raise NotImplementedError

    def answer(self, state: State) -> Answer:
        raise NotImplementedError

    def is_final(self, state: State) -> bool:
        """Whether no lower face can change the state."""
        return False


class Summing(Reducer[Value, Value]):
    """Adds up a score for each die."""

    start = 0

    def __init__(self, score: Score) -> None:
        self._score = score

    def sees(self, face: Value) -> Value:
        return self._score(face)

    def step(self, state: Value, seen: Value, dice: int) -> Value:
        if type(seen) is int is type(state):
            return state + seen * dice
        if isinstance(seen, Tail):
            return add(state, multiply(Tail(seen.low, seen.high), dice))
        for _ in range(dice):
            state = add(state, seen)
        return state

    def answer(self, state: Value) -> Answer:
        return state


class Finding(Reducer[bool, bool]):
    """Finds whether any die passes a test."""

    start = False

    def __init__(self, question: Has) -> None:
        self._test = question.test

    def sees(self, face: Value) -> bool:
        return self._test.passes(face)

    def step(self, state: bool, seen: bool, dice: int) -> bool:
        return state or seen

    def answer(self, state: bool) -> Answer:
        return TRUTHS[state]

    def is_final(self, state: bool) -> bool:
        return state


class Best(Reducer[Answer, Value]):
    """Finds the highest or the lowest face."""

    start = None

    def __init__(self, *, highest: bool) -> None:
        self._highest = highest

    def sees(self, face: Value) -> Value:
        if not isinstance(face, Tail):
            return face
        if face.low is None or not self._highest:
            raise Undecided
        return Tail(face.low, face.high)

    def step(self, state: Answer, seen: Value, dice: int) -> Answer:
        return seen if state is None else extreme([state, seen], self._highest)

    def answer(self, state: Answer) -> Answer:
        return state

    def is_final(self, state: Answer) -> bool:
        return self._highest and state is not None


class _OnFaces(Reducer[State, Value]):
    """The base class of reducers that need to see each face itself."""

    tells_faces_apart = True

    def sees(self, face: Value) -> Value:
        return particular(face)


class Matches(_OnFaces[int]):
    start = 0

    def step(self, state: int, seen: Value, dice: int) -> int:
        return max(state, dice)

    def answer(self, state: int) -> Answer:
        return state


class Sets(_OnFaces[tuple[int, ...]]):
    start = ()

    def step(self, state: tuple[int, ...], seen: Value, dice: int) -> tuple[int, ...]:
        return tuple(sorted([*state, dice], reverse=True))

    def answer(self, state: tuple[int, ...]) -> Answer:
        return state


class Mode(_OnFaces[tuple[int, Answer]]):
    start = 0, None

    def step(self, state: tuple[int, Answer], seen: Value, dice: int) -> tuple[int, Answer]:
        most, face = state
        ahead = face is None or dice > most
        if face is not None and dice == most:
            ahead = order(canonical(seen)) > order(canonical(face))
        return (dice, seen) if ahead else state

    def answer(self, state: tuple[int, Answer]) -> Answer:
        return state[1]


_Runs = tuple[int, tuple[tuple[Number, int], ...]]


class Straight(_OnFaces[_Runs]):
    """Finds the longest run of consecutive faces.

    The state has the longest run so far, and each run that could still grow, with the face it
    needs.
    """

    start = 0, ()

    def __init__(self, faces: Sequence[Value]) -> None:
        self._direction = -1 if len(faces) > 1 and order(faces[0]) > order(faces[-1]) else 1
        self._numbers = {canonical(face) for face in faces if isinstance(face, int | Fraction)}

    def step(self, state: _Runs, seen: Value, dice: int) -> _Runs:
        (best, runs), face, direction = state, questions.run_face(seen), self._direction
        length = dict(runs).get(face, 0) + 1
        alive = [(needs, run) for needs, run in runs if (needs - face) * direction > 0]
        alive += [(face + direction, length)] if face + direction in self._numbers else []
        return max(best, length), tuple(alive)

    def answer(self, state: _Runs) -> Answer:
        return state[0]


class Collecting(Reducer[Values, Value]):
    """Answers a question that has no reducer of its own, by keeping the whole hand as its state."""

    start = ()

    def __init__(self, question: Question) -> None:
        self._question = question

    def sees(self, face: Value) -> Value:
        return particular(face)

    def step(self, state: Values, seen: Value, dice: int) -> Values:
        return tuple(in_order(state + (seen,) * dice))

    def answer(self, state: Values) -> Answer:
        return self._question.of(state)


def plain_reducer(
    question: Question, faces: Sequence[Value], kinds: set[type]
) -> Reducer[Any, Any]:
    """Returns the reducer for a question about faces, given in the order in which they
    will come.
    """
    if score := score_of(question, kinds):
        return Summing(score)
    match question:
        case Has():
            return Finding(question)
        case questions.HIGHEST | questions.LOWEST if Record not in kinds:
            return Best(highest=question is questions.HIGHEST)
        case questions.MATCHES:
            return Matches()
        case questions.SETS:
            return Sets()
        case questions.MODE:
            return Mode()
        case questions.STRAIGHT:
            return Straight(faces)
    return Collecting(question)
