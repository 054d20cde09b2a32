"""Propagates constants and copies, and removes the branches that constants decide.

    before                          after
    L1(who.1):                      L1:
      let %2 = who.1 < 2              jump L3
      branch %2: L2, L3

Here every jump to L1 passed the same 0. The pass also tracks lists and records item by item, with
the rules in `splitting.py`, so a block's parameter can become several parameters, or none.

A loop's head is reached before the jumps that come back to it. So the pass first assumes that the
loop changes nothing. If a jump back proves that wrong, it notes what varies and starts again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush

from oddsmith.core import operations as ops
from oddsmith.core.analysis import may_be_pool
from oddsmith.core.ir import Sum, Variable
from oddsmith.core.substitution import operands
from oddsmith.graph.blocks import (
    Atom,
    BasicBlock,
    Branch,
    Call,
    Expression,
    Function,
    Held,
    Instruction,
    Jump,
    Known,
    Let,
    Register,
    Split,
    Terminator,
    Unpack,
    registers_in,
    substituted,
)
from oddsmith.graph.evaluator import Evaluator
from oddsmith.graph.options import Options, Pass
from oddsmith.graph.passes import splitting
from oddsmith.graph.passes.splitting import columns_of, is_settled, item_names, items_of, spread
from oddsmith.limits import tick
from oddsmith.source import Span

_UNCHANGED = Register()
"""In a note of what varies, this stands for an item that a jump back leaves as it was."""

_Arrival = tuple[BasicBlock, Span, list[Held]]
"""A new block that is to end with a jump, and the values that it passes."""


class Simplifier:
    """Adds simplified instructions to `block`. `values` has the value of each old register."""

    def __init__(self, evaluator: Evaluator, options: Options) -> None:
        self._evaluator, self._splits = evaluator, Pass.SPLITTING in options.passes
        self.may_guess = not options.is_analysed_only
        self.values: dict[Register, Held] = {}
        self.block = BasicBlock()

    def add(self, old: Instruction) -> None:
        """Adds an instruction that is not a terminator, or whatever is left of it."""
        instruction = old.having(self.values)
        results: Sequence[Held]
        if isinstance(old, Let):
            results = [self.compute(instruction.expression, old.targets[0].name)]
        elif isinstance(old, Unpack) and (items := self._unpacked(instruction)):
            results = items.items
        else:
            instruction.targets = tuple([Register(r.name, r.settled) for r in old.targets])
            self.block.instructions.append(instruction)
            results = instruction.targets
        self.values.update(zip(old.targets, results, strict=True))

    def _unpacked(self, instruction: Instruction) -> Split | None:
        source = instruction.expression.source
        return None if source is None or isinstance(source, Variable) else items_of(source)

    def compute(self, expression: Expression, name: str = "") -> Held:
        tick()
        if (source := expression.source) is not None and not isinstance(source, Variable):
            return source
        if known := self._evaluator.constant(expression):
            return known
        node, given = expression.node, expression.operands or []
        if given and operands(node, ops.SETTLE, ops.TOTAL_EARLY) and is_settled(given[0]):
            return given[0]
        if self._splits and (result := splitting.split_result(expression, self)):
            return result
        # Pools are joined only if every term of the sum is one.
        has_a_number = isinstance(node, Sum) and any(map(is_settled, given))
        return self._let(expression, Register(name, has_a_number or not may_be_pool(node)))

    def _let(self, expression: Expression, target: Register) -> Register:
        self.block.instructions.append(Let(expression.node.span, expression, (target,)))
        return target

    def switch(self, span: Span, index: Held, ways: Sequence[Held]) -> Held:
        blocks = tuple([BasicBlock() for _ in ways])
        self.block.terminator = Branch(span, Expression.reading(span, index), successors=blocks)
        after, parameters = BasicBlock(), list[Register]()
        result = self.merged(ways, "", parameters)
        after.parameters = tuple(parameters)
        for block, value in zip(blocks, ways, strict=True):
            self.jump((block, span, [value]), after, [result])
        self.block = after
        return result

    def merged(self, values: Sequence[Held], name: str, parameters: list[Register]) -> Held:
        """Returns one value for several paths. Each part that differs gets a new parameter."""
        first, *others = values = [value for value in values if value is not _UNCHANGED]
        if all(other == first for other in others):
            return first
        if self._splits and (found := columns_of(values)):
            (shape, columns), own = found, list[Register]()
            pairs = zip(columns, item_names(name, shape), strict=True)
            split = Split(tuple([self.merged(c, n, own) for c, n in pairs]), shape.names)
            if splitting.fits(split):
                parameters += own
                return split
        parameters.append(Register(name, all(map(is_settled, values))))
        return parameters[-1]

    def jump(self, arrival: _Arrival, target: BasicBlock, merged: Sequence[Held]) -> None:
        """Ends a block with a jump. `merged` is how the target holds the values that it passes."""
        self.block, span, values = arrival
        pairs = zip(values, merged, strict=True)
        given = dict([pair for value, over in pairs for pair in spread(value, over)])
        arguments = [self.whole(span, given[parameter]) for parameter in target.parameters]
        self.block.terminator = Jump.to(span, target, arguments)

    def whole(self, span: Span, value: Held) -> Atom:
        if not isinstance(value, Split):
            return value
        return self._let(Expression.reading(span, value), Register(settled=True))


def propagate(function: Function, evaluator: Evaluator, options: Options) -> Function:
    blocks, varying = function.blocks(), defaultdict[Register, list[Held]](list)
    while True:
        attempt = _Attempt(Simplifier(evaluator, options), blocks, varying)
        if (entry := attempt.run()) is not None:
            return Function(entry, function.arguments)


class _Attempt:
    """Builds the new blocks once. `varying` has the changes to each parameter found so far."""

    def __init__(
        self, simplifier: Simplifier, blocks: list[BasicBlock], varying: dict[Register, list[Held]]
    ) -> None:
        self._simplifier, self._blocks, self._varying = simplifier, blocks, varying
        self._index = {block: index for index, block in enumerate(blocks)}
        self._new: dict[BasicBlock, BasicBlock] = {}
        self._arrivals = defaultdict[BasicBlock, list[_Arrival]](list)
        self._merged: dict[BasicBlock, list[Held]] = {}
        self._waiting: list[int] = []
        self._holds = True

    def run(self) -> BasicBlock | None:
        """Returns the new entry block, or None if an assumption about a loop was wrong."""
        entry = self._reach(self._blocks[0])
        entry.parameters = self._blocks[0].parameters
        while self._waiting:
            old = self._blocks[heappop(self._waiting)]
            self._enter(old)
            for instruction in old.instructions:
                self._simplifier.add(instruction)
            self._leave(old.terminator)
        return entry if self._holds else None

    def _reach(self, old: BasicBlock) -> BasicBlock:
        if old not in self._new:
            self._new[old] = BasicBlock()
            heappush(self._waiting, self._index[old])
        return self._new[old]

    def _enter(self, old: BasicBlock) -> None:
        simplifier, new, arrivals = self._simplifier, self._new[old], self._arrivals[old]
        merged, parameters = list[Held](), list[Register]()
        for index, parameter in enumerate(old.parameters if arrivals else ()):
            values = [values[index] for _, _, values in arrivals] + self._varying[parameter]
            merged.append(simplifier.merged(values, parameter.name, parameters))
            simplifier.values[parameter] = merged[-1]
        if arrivals:
            new.parameters = tuple(parameters)
        self._merged[old] = merged
        for arrival in arrivals:
            simplifier.jump(arrival, new, merged)
        simplifier.block = new

    def _leave(self, old: Terminator) -> None:
        simplifier = self._simplifier
        if isinstance(old, Jump):
            values = [substituted(argument, simplifier.values) for argument in old.arguments]
            self._arrive(old.successors[0], (simplifier.block, old.span, values))
            return
        new = old.having(simplifier.values)
        index = new.expression.source
        if isinstance(old, Branch) and isinstance(index, Known) and isinstance(index.value, int):
            self._arrive(old.successors[index.value], (simplifier.block, old.span, []))
            return
        new.successors = tuple(map(self._reach, old.successors))
        if isinstance(old, Call) and old.successors:
            new.successors[0].parameters = old.successors[0].parameters
        simplifier.block.terminator = new

    def _arrive(self, old: BasicBlock, arrival: _Arrival) -> None:
        new = self._reach(old)
        if old not in self._merged:
            self._arrivals[old].append(arrival)
            return
        for parameter, assumed, value in zip(
            old.parameters, self._merged[old], arrival[2], strict=True
        ):
            if (change := _change(assumed, value, new.parameters)) is not _UNCHANGED:
                self._varying[parameter].append(change)
                self._holds = False
        if self._holds:
            self._simplifier.jump(arrival, new, self._merged[old])


def _change(assumed: Held, value: Held, parameters: Sequence[Register]) -> Held:
    """Compares what a head assumed with what comes back. A new register marks each difference."""
    if assumed in parameters:
        return _UNCHANGED if is_settled(value) or not is_settled(assumed) else Register()
    if assumed == value and not set(parameters).intersection(registers_in(value)):
        return _UNCHANGED
    if (found := columns_of([assumed, value])) is None:
        return Register(settled=is_settled(value))
    changes = tuple([_change(own, item, parameters) for own, item in found[1]])
    return _UNCHANGED if set(changes) <= {_UNCHANGED} else Split(changes, found[0].names)
