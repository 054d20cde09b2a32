"""Follows one path through a game's graph again, with real values in place of their ids.

A graph is fast because its code only looks up ids in tables. Afterwards it no longer knows
which parts of the program were worked out on the way from one node to the next. `Retracer` runs
the same code without the tables, so that its caller sees each of those parts.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

from oddsmith.core.ir import Frame, Node, Operand, Operands, Recipe
from oddsmith.exact.graph import Graph
from oddsmith.exact.plans import all_but_the_plan
from oddsmith.exact.sites import Gathering, Kind, Lookup, Yields


class Leaf(NamedTuple):
    """A part of the program, with the values of the variables that it reads."""

    node: Node
    frame: Frame


Held = tuple[object, ...]
"""The values at one node. At a roll, a reward or an end, the last is the `Leaf` to be rolled."""


class _Table:
    """Stands in for a table in the graph's code, and remembers nothing."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function

    def __getitem__(self, key: object) -> object:
        return self._function(key)


class Retracer:
    """`work_out` is asked for the value of each leaf that rolls no dice."""

    def __init__(self, graph: Graph, work_out: Callable[[Leaf], Operand]) -> None:
        self._graph, self._work_out = graph, work_out
        as_it_is = _Table(lambda key: key)
        self._names: dict[str, object] = dict.fromkeys(["items", "options", "stacks"], as_it_is)
        for unit in graph.program.compiled():
            exec(unit.code, self._names)
            for table in unit.tables:
                self._names[table.name] = _Table(partial(self._look_up, table))
            for name in unit.comprehensions:
                self._names[name] = _Table(partial(self._call, f"c{name}"))
            self._names.update({f"n{site.serial}": as_it_is for site in unit.sites})

    def _call(self, name: str, arguments: Held) -> Held:
        return cast("Callable[..., Held]", self._names[name])(*arguments)

    def _look_up(self, table: Lookup | Gathering, key: object) -> object:
        if isinstance(table, Gathering):
            return table.operation.function(*cast("Operands", key))
        values = cast("Operands", (key,) if len(table.keys) == 1 else key)
        leaf = Leaf(table.node, table.known | dict(zip(table.keys, values, strict=True)))
        return self._work_out(leaf) if table.yields in (Yields.VALUE, Yields.PLACE) else leaf

    def step(self, node: int, held: Held, value: object, target: int) -> Held:
        """The values at `target`, which follows `node` if its roll or choice gives `value`."""
        site = self._graph.sites[node]
        if site.kind is Kind.CALL:
            stack, recipe = held
            stacks = [stack for _ in self._graph.sites[target].carried]
            return *stacks, *all_but_the_plan(cast("Recipe", recipe))
        if site.kind is Kind.RETURN:
            serial, *saved = cast("Held", held[0])
            return self._call(f"f{serial}", (*saved, held[1]))
        if site.kind in (Kind.ROLL, Kind.CHOICE):
            held = *held[:-1], value
        elif site.kind is not Kind.STATE:
            held = held[: len(site.carried)]
        return self._call(f"f{site.serial}", held)
