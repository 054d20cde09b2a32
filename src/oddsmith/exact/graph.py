"""The one graph of rolls and choices, for loops, tail calls and games.

A node is a site with the values that are still to be read there. It is found when it is needed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from math import gcd
from operator import getitem
from typing import cast

from oddsmith.core.choices import nothing_to_choose
from oddsmith.core.compiler import Compiler
from oddsmith.core.ir import Frame, Operand, Operands, Procedure, Recipe
from oddsmith.core.stack import too_deep
from oddsmith.errors import Located
from oddsmith.exact.liveness import forgetting
from oddsmith.exact.plans import all_but_the_plan
from oddsmith.exact.program import Program
from oddsmith.exact.sites import Kind, Register, Site, Unit
from oddsmith.exact.tables import Key, Numbering, Table, Tables
from oddsmith.games.positions import Move
from oddsmith.limits import budget, exceeded
from oddsmith.maths.odds import Odds
from oddsmith.maths.precision import Undecided
from oddsmith.pools.asking import Asker
from oddsmith.solve.chain import NO_MOVES, Chain, Row, merged_row

_BATCH = 256
_BYTES_PER_NODE = 330
_BYTES_PER_MOVE = 20
_SURELY = (1,)


class _Nodes(dict[Key, int]):
    """The nodes of one site."""

    def __init__(
        self, graph: Graph, site: Site, shortcut: Callable[[Key], int | None] | None
    ) -> None:
        self._graph, self._site, self._height, self._shortcut = graph, site, site.height, shortcut
        self._is_a_state = site.kind in (Kind.STATE, Kind.CHOICE, Kind.CALL)

    def __missing__(self, key: Key) -> int:
        graph = self._graph
        if self._shortcut and (node := self._shortcut(key)) is not None:
            self[key] = node
            graph.unweighed += _BYTES_PER_NODE // 2
            return node
        node = self[key] = graph.chain.add(self._height)
        graph.sites.append(self._site)
        graph.keys.append(key)
        graph.states += self._is_a_state
        if not node % _BATCH or graph.states > graph.most_states:
            graph.weigh(_BATCH * (_BYTES_PER_NODE + 8 * len(key)))
        return node


class Graph:
    def __init__(
        self,
        program: Program,
        outer: Frame,
        compiler: Compiler,
        asker: Asker,
        *,
        keeps_origins: bool,
    ) -> None:
        self.program = program
        self.chain = Chain(self._row_of)
        self.sites: list[Site] = []
        self.keys: list[Key] = []
        """For each node: the values that its site carries, and then those that it takes."""
        self.tables = Tables(outer, compiler, asker, keeps_origins=keeps_origins)
        self.states = self.unweighed = 0
        self.most_states = budget().limits.states
        self._stacks: Numbering[Key] = Numbering(self.tables.meter)
        self._stacks.things.append(())
        self._depths = [0]
        self._names: dict[str, object] = {
            "items": self.tables.items,
            "options": self.tables.options,
            "stacks": self._stacks,
        }
        """The globals of the Python."""
        self._functions: dict[Site, Callable[..., int]] = {}
        self._nodes: dict[Site, _Nodes] = {}
        self._joins: dict[int, Site] = {}
        self._callees: dict[tuple[Site, Procedure], Site] = {}
        self._loaded = 0
        self._load()

    def _load(self) -> None:
        units = self.program.compiled()
        for unit in units[self._loaded :]:
            self._link(unit)
        self._loaded = len(units)

    def _link(self, unit: Unit) -> None:
        names, meter = self._names, self.tables.meter
        functions: dict[str, Callable[..., int]] = {}
        exec(unit.code, names, functions)
        names.update(functions)
        names.update({table.name: self.tables.made(table) for table in unit.tables})
        for name in unit.comprehensions:
            names[name] = Table(partial(_spread, functions[f"c{name}"]), meter)
        for site in unit.sites:
            if site.body:
                self._functions[site] = functions[f"f{site.serial}"]
            if site.kind is Kind.JOIN:
                self._joins[site.serial] = site
            else:
                names[f"n{site.serial}"] = self._nodes[site] = _Nodes(
                    self, site, self._shortcut(site)
                )

    def _shortcut(self, site: Site) -> Callable[[Key], int | None] | None:
        """Gives another node with the same future, if the site needs none of its own for a key."""
        odds, function = self.tables.odds.things, self._functions.get(site)

        def past_one_way(key: Key) -> int | None:
            ways, _, total = odds[key[-1]]
            return function(*key[:-1], ways[0]) if function and len(ways) == 1 >= total else None

        if self.program.literal or site.move is Move.SECRET:
            return None
        if site.kind is Kind.ROLL or site.kind is Kind.CHOICE:
            return past_one_way
        registers = [*site.carried, *site.parameters]
        may_forget = site.kind is Kind.STATE and registers[1:] and not site.kept >= {*registers}
        return self._forgetting(site, registers) if may_forget else None

    def _forgetting(self, site: Site, registers: list[Register]) -> Callable[[Key], int | None]:
        def test(table: str, value: int) -> int:
            return cast("Table[int, int]", self._names[table])[value]

        def first_alike(key: Key) -> int | None:
            first = tuple(map(getitem, firsts, key))
            return None if first == key else self._nodes[site][first]

        kept = site.kept | {self.program.linkage.stack}
        ways = [int if r in kept else forgetting(site, r, test) for r in registers]
        firsts = [Table(way, self.tables.meter) for way in ways]
        return first_alike

    def weigh(self, size: int = 0) -> None:
        subject = "game" if self.program.is_game else "loop"
        if self.states > self.most_states:
            raise exceeded("states", f"this {subject} has too many states, or never ends")
        budget().activity = f"following a {subject}: {self.states:,} states"
        self.tables.meter.hold(size + self.unweighed)
        self.unweighed = 0

    def begin(self, head: Site, states: Odds[Operands]) -> None:
        """The chain starts at the head, with these values for its parameters."""
        number, nodes = self.tables.number, self._nodes[head]
        self.chain.start = states.then(lambda state: nodes[tuple(map(number, state))])

    def _row_of(self, node: int) -> Row:
        site, key = self.sites[node], self.keys[node]
        self.unweighed += _BYTES_PER_MOVE
        if self.unweighed > 8 * _BATCH * _BYTES_PER_MOVE:
            self.weigh()
        try:
            if site.kind is Kind.ROLL:
                return self._roll(partial(self._functions[site], *key[:-1]), key[-1])
            if site.kind is Kind.STATE:
                return (self._functions[site](*key),), _SURELY, 1
            if site.kind is Kind.CHOICE:
                options = self.tables.odds.things[key[-1]][0]
                if not options:
                    raise nothing_to_choose("choose")
                self.unweighed += _BYTES_PER_MOVE * len(options)
                return tuple(map(partial(self._functions[site], *key[:-1]), options)), (), 0
            return (self._onward(site, key),), _SURELY, 1
        except Undecided:
            return NO_MOVES
        except Located as error:
            error.locate(site.span)
            raise

    def _roll(self, follow: Callable[[int], int], odds: int) -> Row:
        outcomes, weights, total = self.tables.odds.things[odds]
        self.unweighed += _BYTES_PER_MOVE * len(outcomes)
        try:
            targets = tuple(map(follow, outcomes))
        except Undecided:
            decided = []
            for outcome, weight in zip(outcomes, weights, strict=True):
                with suppress(Undecided):
                    decided.append((follow(outcome), weight))
            return merged_row([t for t, _ in decided], [w for _, w in decided], total)
        if len(set(targets)) == len(targets):
            return targets, weights, total
        row = merged_row(targets, weights, total)
        common = gcd(*row[1], total)
        return row if common == 1 else (row[0], [w // common for w in row[1]], total // common)

    def _onward(self, site: Site, key: Key) -> int:
        if site.kind is Kind.REWARD or site.kind is Kind.PAUSE:
            return self._functions[site](*key[: len(site.carried)])
        stack, value = key
        if site.kind is Kind.RETURN:
            serial, *saved = self._stacks.things[stack]
            return self._functions[self._joins[serial]](*saved, value)
        if max(self._depth(stack), len(self.program.compiled())) > budget().limits.call_depth:
            raise too_deep()
        recipe = self.tables.values[value]
        assert isinstance(recipe, Recipe)
        if (head := self._callees.get((site, recipe.procedure))) is None:
            k = self.program.linkage.callees[site]
            head = self.program.procedure(recipe.procedure, k, opposed=site.opposed)
            self._callees[site, recipe.procedure] = head
            self._load()
        arguments = map(self.tables.number, all_but_the_plan(recipe))
        return self._nodes[head][(*[stack for _ in head.carried], *arguments)]

    def _depth(self, stack: int) -> int:
        for frame in self._stacks.things[len(self._depths) : stack + 1]:
            saved = dict(zip(self._joins[frame[0]].carried, frame[1:], strict=True))
            self._depths.append(1 + self._depths[saved.get(self.program.linkage.stack, 0)])
        return self._depths[stack]

    def following(self, node: int, outcome: int) -> int:
        """Where a roll leads if it gives the value of this number."""
        return self._functions[self.sites[node]](*self.keys[node][:-1], outcome)

    def taken(self, node: int) -> Operands:
        """The values that a state or a stop was given."""
        given = self.keys[node][len(self.sites[node].carried) :]
        return tuple(map(self.tables.values.__getitem__, given))

    def held(self, node: int) -> Iterator[tuple[Register, Operand]]:
        """All that can still be read from a node, by its callers too: the innermost first."""
        site, key = self.sites[node], self.keys[node]
        registers = site.carried + (site.parameters if site.kind is Kind.STATE else ())
        saved = dict(zip(registers, key, strict=False))
        stack = (
            key[0]
            if site.kind in (Kind.CALL, Kind.RETURN)
            else saved.pop(self.program.linkage.stack, 0)
        )
        while True:
            for register in sorted(saved, reverse=True):
                yield register, self.tables.values[saved[register]]
            if not stack:
                return
            serial, *values = self._stacks.things[stack]
            saved = dict(zip(self._joins[serial].carried, values, strict=True))
            stack = saved.pop(self.program.linkage.stack, 0)


def _spread(function: Callable[..., int], key: Key) -> int:
    return function(*key)
