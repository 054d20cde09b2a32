"""Finds the nodes of a graph as they are needed, by running the code of its segments.

A node is a site together with the values of the registers that are live there. Two paths that
reach a site with the same values have the same future, so they meet in one node. The nodes and
their moves form a `Chain`, which the solvers in `solve/` take from here.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import cast

from oddsmith.core.choices import nothing_to_choose
from oddsmith.core.compiler import Compiler
from oddsmith.core.ir import Frame, Operand, Operands, Recipe
from oddsmith.core.stack import too_deep
from oddsmith.core.tail_calls import all_but_the_plan
from oddsmith.errors import Located
from oddsmith.graph.blocks import (
    Call,
    Choose,
    Expression,
    Instruction,
    Known,
    Register,
    Return,
    Roll,
    Step,
)
from oddsmith.graph.codegen import Code, Key, Link, Run, Segment, Site
from oddsmith.graph.evaluator import frame_for
from oddsmith.graph.passes.splitting import spread
from oddsmith.graph.program import Program
from oddsmith.graph.tables import Interner, Tables
from oddsmith.limits import budget, exceeded
from oddsmith.maths.precision import Undecided
from oddsmith.model.bags import Bag
from oddsmith.model.hand import Hand
from oddsmith.pools.solvers import Asker
from oddsmith.solve.chain import NO_MOVES, Chain, Row, merged_row, reduced_row
from oddsmith.solve.games.positions import Move

_BATCH = 256
"""How many nodes are added between two checks of the limits."""
_BYTES_PER_NODE, _BYTES_PER_MOVE = 330, 20
_MOST_SKIPPED = 20
"""How many certain rolls in a row get no node. Each takes frames of Python's stack."""
_ONCE = (1,)


class Graph:
    """The nodes of one program, for one set of values of the variables outside it."""

    def __init__(
        self,
        program: Program,
        outer: Frame,
        compiler: Compiler,
        asker: Asker,
        *,
        keeps_origins: bool,
    ) -> None:
        """Starts an empty graph. `outer` has the values of the variables outside the program.

        `homes` and `keys` will give the site's table and the key of each node.
        """
        self.program = program
        self.tables = Tables(outer, compiler, asker, keeps_origins=keeps_origins)
        self.chain = Chain(self._row_of)
        self.homes: list[_Nodes] = []
        self.keys: list[Key] = []
        self.states = self.unweighed = self.skipping = 0
        self.most_states = budget().limits.states
        self.frames: Interner[tuple[Site, Key] | None] = Interner(self.tables.meter)
        """The call stacks, as linked lists. Each has the site and the key of its top call. If that
        call's function has a stack itself, the key begins with the id of the stack below."""
        self.depths = {self.frames[None]: 0}
        self._linked: dict[tuple[Link, object], object] = {}
        self._runs: dict[Segment, Run] = {}

    def run(self, segment: Segment) -> Run:
        if segment not in self._runs:
            self._runs[segment] = segment.linked(self._resolve)
        return self._runs[segment]

    def _resolve(self, kind: Link, subject: object) -> object:
        if (kind, subject) not in self._linked:
            self._linked[kind, subject] = self._made(kind, subject)
        return self._linked[kind, subject]

    def _made(self, kind: Link, subject: object) -> object:
        tables = self.tables
        match subject:
            case Instruction() if kind is Link.VALUES:
                return tables.of_values(subject)
            case Site() if kind is Link.ODDS:
                return tables.of_odds(subject)
            case Site() if kind is Link.NODES:
                return _KINDS.get(type(subject.instruction), _Nodes)(self, subject)
            case _ if kind is Link.ALIKE and callable(subject):
                return tables.of_alike(subject)
            case Known() if kind is Link.ID:
                return tables.id_of(subject.value)
        assert kind in (Link.ITEMS, Link.INDEXES)
        return tables.items if kind is Link.ITEMS else tables.indexes

    def enter(self, code: Code, arguments: Operands, stack: int = 0) -> int:
        """Returns the first node of a function that is given these arguments."""
        pairs = zip(arguments, code.function.arguments, strict=True)
        items = [item for value, held in pairs for _, item in spread(Known(value), held)]
        key = [self.tables.id_of(cast("Known", item).value) for item in items]
        return self.run(code.entry)((*[stack] * code.has_a_stack, *key), _ONCE)[0]

    def _row_of(self, node: int) -> Row:
        home = self.homes[node]
        try:
            row = home.row(self.keys[node])
        except Undecided:
            return NO_MOVES
        except Located as error:
            error.locate(home.site.instruction.span)
            raise
        self.unweighed += _BYTES_PER_MOVE * len(row[0])
        if self.unweighed > 8 * _BATCH * _BYTES_PER_MOVE:
            self.weigh()
        return row

    def weigh(self, size: int = 0) -> None:
        """Checks the limits, with `size` more bytes in use."""
        subject = "game" if self.program.options.is_game else "loop"
        if self.states > self.most_states:
            raise exceeded("states", f"this {subject} has too many states, or never ends")
        budget().activity = f"following a {subject}: {self.states:,} states"
        self.tables.meter.hold(size + self.unweighed)
        self.unweighed = 0

    @property
    def holds_lists(self) -> bool:
        """Whether a state of the graph has a list or a pool in it."""
        is_split = any(
            step.shown and step.shown.expression.has_split_inputs
            for step in self.program.main.sites
            if isinstance(step, Step)
        )
        return is_split or any(
            isinstance(value, (tuple, Hand, Bag)) for value in self.tables.values
        )

    def site(self, node: int) -> Site:
        return self.homes[node].site

    def following(self, node: int, outcome: int) -> int:
        """Returns the node that a roll leads to if its outcome has this id."""
        return self.homes[node].onward(self.keys[node], (outcome,))[0]

    def at_the_limit(self, node: int) -> int | None:
        """Returns the end for a loop that is stopped in this state, or None if it is unresolved."""
        with suppress(Undecided):
            return self.run(self.site(node).at_the_limit)(self.keys[node], _ONCE)[0]
        return None

    def call_stack(self, node: int) -> Iterator[tuple[Site, dict[Register, Operand]]]:
        """Yields the node's site and then each call under it, with the values that they carry."""
        frame: tuple[Site, Key] | None = self.site(node), self.keys[node]
        while frame:
            site, key = frame
            values = map(
                self.tables.values.__getitem__, key[site.code.has_a_stack :][: len(site.carried)]
            )
            yield site, dict(zip(site.carried, values, strict=True))
            frame = self.frames.things[key[0]] if site.code.has_a_stack else None

    def frame(self, expression: Expression, carried: dict[Register, Operand], more: Frame) -> Frame:
        return frame_for(expression, carried.__getitem__, self.tables.outer | more)

    def shown(self, site: Site, carried: dict[Register, Operand]) -> Operands:
        """Returns the values that the site's instruction shows."""
        if (shown := site.instruction.shown) is None:
            return ()
        return tuple(self.frame(shown.expression, carried, {}).values())


class _Nodes(dict[Key, int]):
    """The nodes of one site, by their keys. This base class serves steps, rewards and ends."""

    skips = False

    def __init__(self, graph: Graph, site: Site) -> None:
        self._graph, self.site = graph, site
        self._is_a_state = isinstance(site.instruction, (Step, Choose, Call))
        self._odds = graph.tables.odds.things

    @cached_property
    def onward(self) -> Run:
        return self._graph.run(self.site.segment)

    def __missing__(self, key: Key) -> int:
        graph = self._graph
        if self.skips:
            outcomes, _, total = self._odds[key[-1]]
            if len(outcomes) == 1 and total <= 1 and graph.skipping < _MOST_SKIPPED:
                return self._skipped(key, outcomes)
        node = self[key] = graph.chain.add(self.site.height)
        graph.homes.append(self)
        graph.keys.append(key)
        graph.states += self._is_a_state
        if not node % _BATCH or graph.states > graph.most_states:
            graph.weigh(_BATCH * (_BYTES_PER_NODE + 8 * len(key)))
        return node

    def _skipped(self, key: Key, outcomes: Key) -> int:
        """A roll with one outcome, or a choice with one option, needs no node of its own."""
        graph = self._graph
        graph.skipping += 1
        graph.unweighed += _BYTES_PER_NODE // 2
        try:
            node = self[key] = self.onward(key, outcomes)[0]
        finally:
            graph.skipping -= 1
        return node

    def row(self, key: Key) -> Row:
        return tuple(self.onward(key, _ONCE)), _ONCE, 1


class _Branching(_Nodes):
    def __init__(self, graph: Graph, site: Site) -> None:
        super().__init__(graph, site)
        options, move = graph.program.options, cast("Roll | Choose", site.instruction).move
        # Whoever follows a play in order to show it expects to find every roll and choice.
        self.skips = bool(options.passes) and not options.showing and move is not Move.SECRET


class _Rolls(_Branching):
    """The nodes of one roll. Each has a move for every outcome that can be decided."""

    def row(self, key: Key) -> Row:
        outcomes, weights, total = self._odds[key[-1]]
        try:
            targets = self.onward(key, outcomes)
        except Undecided:
            return self._decided_part(key)
        if len(set(targets)) == len(targets):
            return tuple(targets), weights, total
        return reduced_row(targets, weights, total)

    def _decided_part(self, key: Key) -> Row:
        (outcomes, weights, total), decided = self._odds[key[-1]], []
        for outcome, weight in zip(outcomes, weights, strict=True):
            with suppress(Undecided):
                decided.append((self.onward(key, (outcome,))[0], weight))
        return merged_row([t for t, _ in decided], [w for _, w in decided], total)


class _Choices(_Branching):
    def row(self, key: Key) -> Row:
        if not (options := self._odds[key[-1]][0]):
            raise nothing_to_choose("choose")
        return tuple(self.onward(key, options)), (), 0


class _Calls(_Nodes):
    def row(self, key: Key) -> Row:
        graph, call = self._graph, cast("Call", self.site.instruction)
        stack = below = key[0] if self.site.code.has_a_stack else 0
        if call.successors:
            stack = graph.frames[self.site, (*key[:-1], 0)]
            graph.depths[stack] = graph.depths[below] + 1
        # A call that scales its result compiles a new function each time, and needs no stack.
        if max(graph.depths[stack], len(graph.program.callees)) > budget().limits.call_depth:
            raise too_deep()
        recipe = cast("Recipe", graph.tables.values[key[-1]])
        code = graph.program.callee(recipe.procedure, call.convention)
        return (graph.enter(code, all_but_the_plan(recipe), stack),), _ONCE, 1


class _Returns(_Nodes):
    def row(self, key: Key) -> Row:
        frame = self._graph.frames.things[key[0]]
        assert frame, "only a function that was called with a stack returns"
        site, saved = frame
        return tuple(self._graph.run(site.segment)(saved, key[-1:])), _ONCE, 1


_KINDS: dict[type, type[_Nodes]] = {Roll: _Rolls, Choose: _Choices, Call: _Calls, Return: _Returns}
