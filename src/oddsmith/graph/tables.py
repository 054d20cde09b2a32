"""Gives each value of a graph an id, and remembers what each instruction makes of those ids.

The generated code never touches a value. It looks up the ids of an instruction's inputs in that
instruction's table. Only the first lookup of a key evaluates anything.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import chain
from operator import getitem
from sys import getsizeof
from typing import TypeAlias, TypeVar, cast

from oddsmith.core.compiler import Compiler
from oddsmith.core.ir import Each, Frame, Operand, Operands, Read, Result, Variable
from oddsmith.errors import Located
from oddsmith.graph.blocks import (
    Choose,
    Classifier,
    Expression,
    Instruction,
    Register,
    Roll,
    Split,
)
from oddsmith.graph.codegen import Key, Site
from oddsmith.graph.evaluator import assembled
from oddsmith.limits import budget, check_bytes, check_length, footprint, tick
from oddsmith.maths.odds import Odds, sure
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Tail
from oddsmith.model.bags import Bag
from oddsmith.model.cards import landed
from oddsmith.model.checks import as_list
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import LazyPool
from oddsmith.model.values import Value, refuse_stat_blocks
from oddsmith.pools.solvers import Asker
from oddsmith.solve.chain import reduced_row
from oddsmith.source import Span

Outcomes: TypeAlias = tuple[Key, Key, int]
"""The ids of some values, their weights and the total. The options of a choice have no weights."""
K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

_BATCH = 64
"""How many entries are added to a table between two checks of the limits."""
_BYTES_PER_ENTRY = 170
_SIMPLE = frozenset([int, str, tuple])


class Meter:
    """Counts the memory of one graph. If the tables take too much, all are cleared."""

    def __init__(self) -> None:
        self._held = self._spare = 0
        self._most_spare = budget().limits.megabytes * 10**6 // 4
        self.entries = 0
        self.clearings: list[Callable[[], None]] = []

    @property
    def bytes(self) -> int:
        return self._held + self._spare

    def hold(self, size: int) -> None:
        self._held += size
        check_bytes(self.bytes)

    def lend(self, size: int) -> None:
        self._spare += size
        if self._spare > self._most_spare:
            self._spare = 0
            for clear in self.clearings:
                clear()
        tick()


class Table(dict[K, T]):
    """A cache that computes a missing entry when it is looked up."""

    def __init__(self, compute: Callable[[K], T], meter: Meter, *, is_nested: bool = False) -> None:
        self._compute, self._meter = compute, meter
        if not is_nested:  # a table within another goes when that one is cleared
            meter.clearings.append(self.clear)

    def __missing__(self, key: K) -> T:
        found = self[key] = self._compute(key)
        self._meter.entries += 1
        if not self._meter.entries % _BATCH:
            width = len(key) if isinstance(key, tuple) else 0
            width += len(found) if isinstance(found, tuple) else 0
            self._meter.lend(_BATCH * (_BYTES_PER_ENTRY + 8 * width))
        return found


class Interner(dict[K, int]):
    """Gives each new thing that is looked up the next id. `things` leads back from the ids."""

    def __init__(self, meter: Meter) -> None:
        self.things: list[K] = []
        self._meter, self._bytes = meter, 0

    def __missing__(self, thing: K) -> int:
        index = self[thing] = len(self.things)
        self.things.append(thing)
        self._bytes += _BYTES_PER_ENTRY + getsizeof(thing)
        if self._bytes > _BATCH * _BYTES_PER_ENTRY:
            # The parts of a thing are mostly shared with others, so only a few are measured.
            self._meter.hold(self._bytes + 4 * footprint([thing]))
            self._bytes = 0
        return index


class Tables:
    """The tables of one graph. Unless it `keeps_origins`, hands with the same faces are equal."""

    def __init__(
        self, outer: Frame, compiler: Compiler, asker: Asker, *, keeps_origins: bool
    ) -> None:
        self.outer, self._compiler, self._asker = outer, compiler, asker
        self._keeps_origins = keeps_origins
        self.meter = meter = Meter()
        self._ids: Interner[Operand] = Interner(meter)
        self.values = self._ids.things
        self.odds: Interner[Outcomes] = Interner(meter)
        self.has_tails = False
        self.items: Table[int, Key] = Table(self._items_of, meter)
        self.indexes: Table[int, int] = Table(lambda i: int(cast("int", self.values[i])), meter)
        self._landings: Table[LazyPool, int] = Table(lambda p: self._odds_id(self.landed(p)), meter)

    def id_of(self, value: Operand) -> int:
        """Returns the id of a value that a register is to hold. Dice get their faces first."""
        if type(value) is int or type(value) is tuple or (type(value) is Bag and not value.tracked):
            return self._ids[value]
        if type(value) is Bag:
            return self._ids[Bag(value.counts, value.of_lists, value.is_deck)]
        if isinstance(value, Tail):
            value, self.has_tails = value.named(), True
        elif isinstance(value, LazyPool):
            if not isinstance(hand := self.landed(value), (Hand, Bag)):
                raise Undecided
            value = hand
        elif type(value) is Hand and not self._keeps_origins and any(value.origins):
            value = Hand(value.faces, (None,) * value.size)
        return self._ids[value]

    def landed(self, value: Operand) -> Result:
        if not isinstance(value, LazyPool):
            return value
        return landed(value, self._asker.as_hand if self._keeps_origins else self._asker.as_faces)

    def result(self, odds: int) -> Odds[Operand]:
        outcomes, weights, total = self.odds.things[odds]
        return Odds(dict(zip(map(self.values.__getitem__, outcomes), weights, strict=True)), total)

    def _items_of(self, index: int) -> Key:
        return self._ids_of(cast("Operands", self.values[index]))

    def _ids_of(self, items: Operands) -> Key:
        are_simple = _SIMPLE.issuperset(map(type, items))
        return tuple(map(self._ids.__getitem__ if are_simple else self.id_of, items))

    # The tables of instructions

    def of_values(self, instruction: Instruction) -> Table[int, int] | Table[Key, int]:
        node, scope = instruction.expression.node, dict(instruction.expression.inputs)
        if isinstance(node, Each) and node.ordered:
            one = Read(node.span, Variable("", settled=True))
            rest = Expression.within(node.having([one, *node.parts[1:]]), scope)
            items = Expression.within(node.parts[0], scope)
            if not set(items.registers) <= set(rest.registers):
                return self._by_item(instruction, items, rest, one.variable)
        return self._table(instruction, cast("Callable[[Result], int]", self.id_of))

    def _by_item(
        self, instruction: Instruction, items: Expression, rest: Expression, one: Variable
    ) -> Table[int, int] | Table[Key, int]:
        """Returns the table of a comprehension, which also remembers what each item gives.

        Many lists have items in common. `rest` is the comprehension over a list `one` of one item.
        """
        span, registers, item = instruction.span, instruction.expression.registers, Register()
        for_one = Expression.within(rest.node, {**dict(rest.inputs), one: Split((item,))})
        ids_of = cast("Callable[[Result], Key]", self._ids_of)
        lists = Table(self._evaluator(items, span, items.registers, ids_of), self.meter)
        piece = self._evaluator(for_one, span, [item, *rest.registers], ids_of)
        pieces: Table[Key, Table[int, Key]] = Table(
            lambda others: Table(lambda index: piece((index, *others)), self.meter, is_nested=True),
            self.meter,
        )
        of_list, of_rest = [[registers.index(r) for r in part.registers] for part in (items, rest)]
        value_of = cast("Callable[[int], Value]", self.values.__getitem__)

        def evaluate(key: Sequence[int]) -> int:
            tick()
            by_item = pieces[tuple([key[place] for place in of_rest])]
            try:
                found = list(map(by_item.__getitem__, lists[tuple([key[p] for p in of_list])]))
                check_length(sum(map(len, found)), "items")
                return self._ids[as_list(map(value_of, chain.from_iterable(found)))]
            except Located as error:
                error.locate(span)
                raise

        return self._keyed(registers, evaluate)

    def of_odds(self, site: Site) -> Table[int, int] | Table[Key, int]:
        instruction = site.instruction
        if isinstance(instruction, Choose):
            return self._table(instruction, self._options_id)
        if not isinstance(instruction, Roll) or not instruction.lands:
            return self._table(instruction, partial(self._odds_id, id_of=self._ids.__getitem__))
        rolled = partial(self._rolled, id_of=self._unnamed if site.is_read_once else self.id_of)
        if (classifier := site.code.function.classes.get(instruction.targets[0])) is None:
            return self._table(instruction, rolled)
        merged = Table(partial(self._merged, self.of_alike(classifier)), self.meter)
        return self._table(instruction, lambda result: merged[rolled(result)])

    def of_alike(self, classifier: Classifier) -> Table[int, int]:
        """Returns a table from each value to the first that was met with the same class."""
        firsts: dict[Hashable, int] = {}

        def first_alike(index: int) -> int:
            if (key := classifier(value := self.values[index])) is None:
                return index
            # A tail must not stand for plain numbers, since a game refuses tails at its choices.
            return firsts.get(key, index) if type(value) is Tail else firsts.setdefault(key, index)

        return Table(first_alike, self.meter)

    def _table(
        self, instruction: Instruction, finish: Callable[[Result], int]
    ) -> Table[int, int] | Table[Key, int]:
        registers = instruction.expression.registers
        evaluate = self._evaluator(instruction.expression, instruction.span, registers, finish)
        if instruction.input_classes:
            alike = [self.of_alike(instruction.input_classes[register]) for register in registers]
            shared = Table(evaluate, self.meter)

            def evaluate(key: Sequence[int]) -> int:
                return shared[tuple(map(getitem, alike, key))]

        return self._keyed(registers, evaluate)

    def _keyed(
        self, registers: list[Register], evaluate: Callable[[Sequence[int]], int]
    ) -> Table[int, int] | Table[Key, int]:
        """Returns a table whose key is the id of one register, or a tuple of none or several."""
        if len(registers) == 1:
            return Table[int, int](lambda index: evaluate((index,)), self.meter)
        return Table[Key, int](evaluate, self.meter)

    def _evaluator(
        self,
        expression: Expression,
        span: Span,
        registers: list[Register],
        finish: Callable[[Result], T],
    ) -> Callable[[Sequence[int]], T]:
        """Returns a function from the ids in the registers to the finished result."""
        (node, inputs), values = expression, self.values
        code, places = self._compiler.compile(node), {r: index for index, r in enumerate(registers)}
        plain = [(v, places[held]) for v, held in inputs if isinstance(held, Register)]
        split = [(v, held) for v, held in inputs if isinstance(held, Split)]
        frame = {
            variable: assembled(held, lambda _: None, self.outer)
            for variable, held in inputs
            if not isinstance(held, Register | Split)
        }

        def evaluate(key: Sequence[int]) -> T:
            for variable, place in plain:
                frame[variable] = values[key[place]]
            try:
                for variable, held in split:
                    frame[variable] = assembled(held, lambda r: values[key[places[r]]], {})
                return finish(code(frame))
            except Located as error:
                error.locate(span)
                raise

        return evaluate

    def _options_id(self, options: Result) -> int:
        refuse_stat_blocks(items := cast("Operands", options))
        return self.odds[tuple(dict.fromkeys(self._ids_of(items))), (), 0]

    def _odds_id(self, result: Result, id_of: Callable[[Operand], int] | None = None) -> int:
        id_of = id_of or self.id_of
        if not isinstance(result, Odds):
            return self.odds[(id_of(result),), (1,), 1]
        odds = result.reduced()
        return self.odds[tuple(map(id_of, odds.weights)), tuple(odds.weights.values()), odds.total]

    def _rolled(self, result: Result, id_of: Callable[[Operand], int]) -> int:
        if isinstance(result, LazyPool):
            return self._landings[result]
        odds: Odds[Operand] = result if isinstance(result, Odds) else sure(result)
        if any(issubclass(kind, LazyPool) for kind in odds.kinds):
            odds = odds.then(self.landed)
        return self._odds_id(odds, id_of)

    def _unnamed(self, value: Operand) -> int:
        """Returns an id without marking a tail as shared.

        Two shared tails may be the same roll, so the variance of their sum is unknown. A tail that
        is read only once cannot be added to itself.
        """
        if not isinstance(value, Tail):
            return self.id_of(value)
        self.has_tails = True
        return self._ids[value]

    def _merged(self, alike: Table[int, int], odds: int) -> int:
        outcomes, weights, total = self.odds.things[odds]
        ids, sums, total = reduced_row(map(alike.__getitem__, outcomes), weights, total)
        return self.odds[tuple(ids), tuple(sums), total]
