"""Finds what the rest of a function needs of each value, so that alike values can be merged.

    roll hp.5 = hp.2 - d8           # alike values merge
    let %6 = hp.5 > 0
    branch %6: L7, L8

If nothing after L7 reads `hp.5`, except to compare it with 0 again, then a dead fighter has the
same future with 0 hit points as with -7. The graph keeps the first such value that it meets, and
uses it for all the others.

What is needed depends on the value, so the analysis runs while the graph is explored. It follows
one value along every path of the function, and notes the questions that are asked about it. The
value is needed whole as soon as some instruction does more with it. Otherwise, every value that
gives the same answers is alike, and it is not followed again.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple, TypeAlias

from oddsmith.core import operations as ops
from oddsmith.core.builtins import PRESENT
from oddsmith.core.clauses import COUNT
from oddsmith.core.ir import Apply, Operand, Variable
from oddsmith.graph.blocks import (
    BasicBlock,
    Branch,
    Choose,
    Classifier,
    End,
    Expression,
    Function,
    Held,
    Instruction,
    Jump,
    Known,
    Let,
    Register,
    Reward,
    Roll,
    Split,
    Step,
    Unpack,
)
from oddsmith.graph.dataflow import Liveness
from oddsmith.graph.evaluator import Evaluator, can_run_early
from oddsmith.limits import tick
from oddsmith.model.bags import Bag
from oddsmith.model.hand import Hand
from oddsmith.model.questions import HIGHEST, LOWEST, Scoring
from oddsmith.model.records import Record
from oddsmith.model.values import Truth

_MOST_CLASSES = 32
"""A register with more kinds of value than this is not worth classifying any further."""
_MOST_LARGE_MISSES = 20
"""Lists, records and hands are slow to ask about, and seldom alike. When this many of them have
been needed whole, the rest are taken to be needed too."""
_MOST_VISITS = 3_000
"""How many blocks one value is followed through before it is taken to be needed."""

_THE_VALUE = Register()
"""Stands for the value that is being followed, in an expression whose other inputs are known."""
_ORDERINGS = [ops.COMPARISONS[sign] for sign in ("<", "<=", ">", ">=")]


def find_demands(
    function: Function, evaluator: Evaluator, opened: Callable[[Expression], Function]
) -> None:
    """Attaches classifiers to the function. `opened` gives the blocks inside a whole expression."""
    blocks = function.blocks()
    liveness = Liveness(blocks)
    stored = _stored_in_nodes(blocks, liveness)
    for block in blocks:
        for index, instruction in enumerate(block.body):
            expression = instruction.expression
            if isinstance(instruction, (Roll, Reward, End)) and expression.has_split_inputs:
                inside = cache(partial(_demands_within, expression, evaluator, opened))
                instruction.input_classes = {
                    register: partial(_classify_input, inside, register)
                    for register in expression.registers
                }
            is_landed = isinstance(instruction, Roll) and instruction.lands
            if is_landed or isinstance(instruction, (Let, Unpack)):
                for target in stored.intersection(instruction.targets):
                    function.classes[target] = _Demand(
                        block, index + 1, target, liveness, evaluator
                    )
    # After `put(hp, i, x)`, less may be needed of `x` as one item than as another. So a new value
    # that can go to several parameters is classified again for each of them.
    places = defaultdict[Register, dict[Register, BasicBlock]](dict)
    for argument, parameter, block in _copies(blocks):
        if argument in function.classes:
            places[argument][parameter] = block
    for parameters in [own for own in places.values() if len(own) > 1]:
        for parameter, block in parameters.items():
            function.classes[parameter] = _Demand(block, 0, parameter, liveness, evaluator)


def _copies(blocks: list[BasicBlock]) -> list[tuple[Register, Register, BasicBlock]]:
    """Returns each register that a jump passes, with the parameter and the block that get it."""
    return [
        (argument, parameter, block)
        for jump in [source.terminator for source in blocks]
        if isinstance(jump, Jump)
        for block in jump.successors
        for argument, parameter in zip(jump.arguments, block.parameters, strict=True)
        if isinstance(argument, Register)
    ]


def _stored_in_nodes(blocks: list[BasicBlock], liveness: Liveness) -> set[Register]:
    """Returns the registers whose values can become part of a node, directly or through jumps."""
    stored: set[Register] = set()
    for block in blocks:
        for index, instruction in enumerate(block.body):
            if isinstance(instruction, (Roll, Choose, Reward, Step)):
                stored.update(liveness.after(block, index).difference(instruction.targets))
        if isinstance(block.terminator, Step):
            stored.update(block.terminator.reads)
    sources = defaultdict[Register, list[Register]](list)
    for argument, parameter, _ in _copies(blocks):
        sources[parameter].append(argument)
    waiting = list(stored)
    for register in waiting:
        waiting += [source for source in sources[register] if source not in stored]
        stored.update(sources[register])
    return stored


def _demands_within(
    expression: Expression, evaluator: Evaluator, opened: Callable[[Expression], Function]
) -> dict[Register, Classifier]:
    function = opened(expression)
    liveness = Liveness(function.blocks())
    return {
        r: _Demand(function.entry, 0, r, liveness, evaluator) for r in function.entry.parameters
    }


def _classify_input(
    demands: Callable[[], dict[Register, Classifier]], register: Register, value: Operand
) -> Hashable | None:
    return demands()[register](value)


class _Answer(Enum):
    SOMETHING_ELSE = auto()
    """The result is not one of the few values that count as an answer."""
    FAILURE = auto()


def _if_coarse(result: Operand) -> Hashable:
    """Counts as an answer only a kind of result that many values are likely to share."""
    is_coarse = isinstance(result, (Truth, str)) or result == 0
    return Known(result) if is_coarse else _Answer.SOMETHING_ELSE


def _if_a_number(result: Operand) -> bool | None:
    return isinstance(result, int | Fraction) or None


_Path: TypeAlias = tuple[Expression, ...]
"""Expressions that are applied to the value in turn, each with one input that is `_THE_VALUE`."""


class _Question(NamedTuple):
    path: _Path
    judge: Callable[[Operand], Hashable | None]
    """Turns the result of the path into the answer."""


@dataclass(frozen=True)
class _Derived:
    """Says that a register depends on the value: it holds the result of a path."""

    path: _Path = ()
    is_among_others: bool = False
    """If set, the register holds the highest or lowest of that result and some unknown values."""


@dataclass(frozen=True)
class _Way:
    """Says which way a branch on this register has gone. Another branch on it goes the same way."""

    index: int


_Facts: TypeAlias = dict[Register, Known | _Derived | _Way]
"""The knowledge about the registers on one path. A register that is missing may hold anything."""


class _Needed(Exception):
    """The function can do more with the value than ask questions about it."""


class _Demand:
    """The classifier for one register, from the point where it is assigned."""

    def __init__(
        self,
        block: BasicBlock,
        index: int,
        register: Register,
        liveness: Liveness,
        evaluator: Evaluator,
    ) -> None:
        self._start, self._register = (block, index), register
        self._liveness, self._evaluator = liveness, evaluator
        self._classes: list[tuple[dict[_Question, Hashable], int | None]] = []
        """The answers that define each class, and its key, or None if its values are needed."""
        self._large_misses = 0

    def __call__(self, value: Operand) -> int | None:
        is_large = isinstance(value, (tuple, Record, Hand, Bag))
        if is_large and self._large_misses > _MOST_LARGE_MISSES:
            return None
        key = self._class_of(value)
        self._large_misses += is_large and key is None
        return key

    def _class_of(self, value: Operand) -> int | None:
        trace = _Trace(value, self._liveness, self._evaluator)
        for answers, key in self._classes:
            if all(trace.answer_to(question) == answer for question, answer in answers.items()):
                return key
        if len(self._classes) == _MOST_CLASSES:
            return None
        try:
            trace.follow(*self._start, {self._register: _Derived()})
            key = len(self._classes)
        except _Needed:
            key = None
        self._classes.append((trace.asked, key))
        return key


class _Trace:
    """Follows one value through the blocks, and notes each question that is asked about it."""

    def __init__(self, value: Operand, liveness: Liveness, evaluator: Evaluator) -> None:
        self._liveness, self._evaluator = liveness, evaluator
        self._results: dict[_Path, Known | None] = {(): Known(value)}
        self.asked: dict[_Question, Hashable] = {}

    def _result_of(self, path: _Path) -> Known | None:
        if path not in self._results:
            before = self._result_of(path[:-1])
            self._results[path] = before and self._evaluator.attempt(path[-1], before.value)
        return self._results[path]

    def answer_to(self, question: _Question) -> Hashable:
        result = self._result_of(question.path)
        answer = result and question.judge(result.value)
        return _Answer.FAILURE if answer is None else answer

    def _ask(self, path: _Path, judge: Callable[[Operand], Hashable | None]) -> Hashable:
        answer = self.asked[_Question(path, judge)] = self.answer_to(_Question(path, judge))
        if answer is _Answer.FAILURE:  # the message of an error may quote the value
            raise _Needed
        return answer

    def follow(self, start: BasicBlock, first: int, facts: _Facts) -> None:
        """Follows every path from this instruction, for as long as a register depends on the value.

        Raises `_Needed` if some path needs the whole value, or if there are too many paths.
        """
        waiting, seen = deque([(start, first, facts)]), set[Hashable]()
        while waiting:
            tick()
            block, first, facts = waiting.popleft()
            for instruction in block.body[first:]:
                self._run(instruction, facts)
            for successor, passed in self._successors(block, facts):
                live = self._liveness.at_top(successor)
                passed = {register: fact for register, fact in passed.items() if register in live}
                key = successor, frozenset(passed.items())
                if key not in seen and _Derived in map(type, passed.values()):
                    seen.add(key)
                    waiting.append((successor, 0, passed))
            if len(seen) > _MOST_VISITS:
                raise _Needed

    def _successors(self, block: BasicBlock, facts: _Facts) -> list[tuple[BasicBlock, _Facts]]:
        """Returns the blocks that can come next, each with the facts that hold on entering it."""
        terminator, ways = block.terminator, block.terminator.successors
        if isinstance(terminator, Jump):
            given = [a if isinstance(a, Known) else facts.get(a) for a in terminator.arguments]
            passed = {r: fact for r, fact in facts.items() if r not in ways[0].parameters}
            passed |= {r: fact for r, fact in zip(ways[0].parameters, given, strict=True) if fact}
            return [(ways[0], passed)]
        if isinstance(terminator, Step):
            # Only the value itself is followed round a loop, so that the analysis ends.
            derived: _Facts = {r: fact for r, fact in facts.items() if isinstance(fact, _Derived)}
            if any(fact != _Derived() for fact in derived.values()):
                raise _Needed
            return [(way, derived) for way in ways]
        if isinstance(terminator, Branch) and isinstance(
            test := terminator.expression.source, Register
        ):
            fact: Hashable = facts.get(test)
            if isinstance(fact, _Derived):
                fact = self._ask(_plain(fact), Known)
            if isinstance(fact, Known) and isinstance(fact.value, int):
                fact = _Way(fact.value)
            if isinstance(fact, _Way):
                return [(ways[fact.index], facts)]
            return [(way, {**facts, test: _Way(index)}) for index, way in enumerate(ways)]
        return [(way, facts) for way in ways]

    def _run(self, instruction: Instruction, facts: _Facts) -> None:
        """Updates the facts for one instruction."""
        if isinstance(instruction, (Step, Branch, Jump)):
            return
        for target in instruction.targets:
            facts.pop(target, None)
        derived = {r: fact for r in instruction.reads if isinstance(fact := facts.get(r), _Derived)}
        if not isinstance(instruction, Let) or not can_run_early(instruction.expression):
            for register, fact in derived.items():
                if instruction.shown or register not in instruction.input_classes:
                    raise _Needed
                self._ask(_plain(fact), instruction.input_classes[register])
            return

        known = {r: fact for r in instruction.reads if isinstance(fact := facts.get(r), Known)}
        values: Mapping[Register, Held] = {**known, **dict.fromkeys(derived, _THE_VALUE)}
        if derived:
            (fact, *others) = set(derived.values())
            if others:
                raise _Needed
            if (result := self._result(instruction.expression.having(values), fact)) is not None:
                facts[instruction.targets[0]] = result
        elif known and (
            constant := self._evaluator.constant(instruction.expression.having(values))
        ):
            facts[instruction.targets[0]] = constant

    def _result(self, expression: Expression, fact: _Derived) -> Known | _Derived | None:
        """Returns what is known of an expression that reads the value, or None if nothing is."""
        node, operands = expression.node, expression.operands
        operation = node.operation if isinstance(node, Apply) and operands else None
        if operation in PRESENT.values() and fact.is_among_others:
            return fact
        if expression.registers == [_THE_VALUE] and not _reads_outer(expression):
            path = (*fact.path, expression)
            if not fact.is_among_others:
                answer = self._ask(path, _if_coarse)
                return answer if isinstance(answer, Known) else _Derived(path)
            # Whether `max(a, b) <= 0` depends on `a` only through whether `a <= 0`.
            if operation in _ORDERINGS and sorted(map(_is_known, operands or ())) == [False, True]:
                self._ask(path, Known)
                return None
        elif operands:
            return self._among_others(expression, operands, fact)
        raise _Needed

    def _among_others(
        self, expression: Expression, operands: list[Held], fact: _Derived
    ) -> _Derived | None:
        """Handles an operation that treats the value like each of several other, unknown ones."""
        node = expression.node
        operation = node.operation if isinstance(node, Apply) else None
        if operation in (ops.HIGHEST_OF, ops.LOWEST_OF) and _is_an_item(Split(tuple(operands))):
            return self._ranked(fact)
        if operation in (ops.ASK, COUNT, ops.CONTAINS):
            listed, setting = operands[::-1] if operation is ops.CONTAINS else operands
            if isinstance(listed, Split) and isinstance(setting, Known) and _is_an_item(listed):
                if operation is not ops.CONTAINS and setting.value in (HIGHEST, LOWEST):
                    return self._ranked(fact)
                if operation is ops.CONTAINS or isinstance(setting.value, Scoring):
                    alone = [
                        (v, Split((_THE_VALUE,)) if i is listed else i)
                        for v, i in expression.inputs
                    ]
                    self._ask((*_plain(fact), Expression(node, tuple(alone))), Known)
                    return None
        raise _Needed

    def _ranked(self, fact: _Derived) -> _Derived:
        """Anything but a number could make `max` or `min` fail, even if nothing reads that."""
        self._ask(fact.path, _if_a_number)
        return _Derived(fact.path, is_among_others=True)


def _plain(fact: _Derived) -> _Path:
    if fact.is_among_others:
        raise _Needed
    return fact.path


def _is_known(value: Held) -> bool:
    return isinstance(value, Known)


def _reads_outer(expression: Expression) -> bool:
    return any(isinstance(value, Variable) for _, value in expression.inputs)


def _is_an_item(listed: Split) -> bool:
    """Whether it is a flat list, so that the value is one of its items and not inside one."""
    return listed.names is None and not any(isinstance(item, Split) for item in listed.items)
