"""Keeps the graph of a loop, so that all its starts and calls share one.

`def fight(hp) = repeat ...` may be called with forty values of `hp`. Those calls pass through
mostly the same states. So the start and the limit are only ways into the graph, and calls share a
graph if the values that its body reads, the shape of its state and the precision are the same. A
graph that reads lazy pools, or that looks endless, is used only once.
"""

from __future__ import annotations

import gc
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from oddsmith.core.ir import Frame, Node, Operands, Variable, are_plain
from oddsmith.errors import LimitError
from oddsmith.graph.blocks import Function, Held, Known
from oddsmith.graph.explorer import Graph
from oddsmith.graph.lowering import Lowering, Scope
from oddsmith.graph.options import Options, Pass, WrongGuess
from oddsmith.graph.passes.splitting import new_registers, shape_of
from oddsmith.graph.program import Lower, Program
from oddsmith.limits import budget
from oddsmith.maths.odds import Odds
from oddsmith.maths.precision import Shortfall, precision, precision_key
from oddsmith.solve.walks import Walks
from oddsmith.source import Span

T = TypeVar("T")

_MOST_VERSIONS = 6
"""How often one loop is compiled for particular outer values, and how often for particular shapes
of its state. Such code runs faster, but compiling it costs more than a small graph does."""


_RARE_COLLECTIONS = 50_000, 5, 5
"""The collector's thresholds while a graph is in use. Higher ones would let more garbage wait."""

_SYMMETRY = (
    "If it does not matter which item of a list is which, keep the list `sorted`, or keep only"
    " how many there are of each kind. States that differ only in their order then become one."
)


@contextmanager
def suggesting_symmetry(holds_lists: Callable[[], bool]) -> Iterator[None]:
    """Adds the rewording that helps most often to the hint, if there are too many states."""
    try:
        yield
    except LimitError as error:
        is_too_large = error.limit in ("seconds", "states", "megabytes")
        if is_too_large and _SYMMETRY not in (error.hint or "") and holds_lists():
            error.hint = f"{error.hint}\n{_SYMMETRY}"
        raise


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Makes Python's garbage collector run less often, and restores its thresholds afterwards.

    A graph makes millions of objects that all stay alive. With the usual thresholds, looking
    through them again and again takes a fifth of the time.
    """
    usual = gc.get_threshold()
    is_changed = 0 < usual[0] < _RARE_COLLECTIONS[0]
    if is_changed:
        gc.set_threshold(*_RARE_COLLECTIONS)
    try:
        yield
    finally:
        if is_changed:
            gc.set_threshold(*usual)


class GraphMaker(Protocol):
    """The part of the exact back end that loops and games use to make their graphs."""

    kept: GraphStore

    def passes(self) -> Pass: ...

    def program(self, span: Span, lower: Lower, options: Options) -> Program: ...

    def graph(self, program: Program, root: Node, outer: Frame) -> Graph: ...


@dataclass(eq=False)
class Shared:
    """A graph, together with what earlier uses of it have found."""

    graph: Graph
    uses: int = 0
    is_reusable: bool = True
    walks: Walks = field(default_factory=Walks)
    shortfall: Shortfall | None = None
    """Records that the tables left something unresolved, which holds for every later use too."""


class GraphStore:
    """Holds the graphs that are not in use. The oldest go when all take an eighth of the memory."""

    def __init__(self) -> None:
        self._graphs: dict[Hashable, tuple[Shared, int]] = {}
        self._bytes = 0

    def take(self, key: Hashable) -> Shared | None:
        shared, size = self._graphs.pop(key, (None, 0))
        self._bytes -= size
        return shared

    def put(self, key: Hashable, shared: Shared) -> None:
        self.take(key)
        size = shared.graph.tables.meter.bytes + shared.walks.bytes + 50_000
        self._graphs[key], self._bytes = (shared, size), self._bytes + size
        while self._bytes > budget().limits.megabytes * 10**6 // 8:
            self.take(next(iter(self._graphs)))


class Versions:
    """The compiled versions of one loop or tail recursion.

    `names` are those of its state, and `outer` are the variables from outside that its body reads.
    """

    def __init__(
        self,
        root: Node,
        names: Sequence[str],
        outer: Sequence[Variable],
        lower: Callable[[Lowering, Scope, Sequence[Held]], Function],
        builder: GraphMaker,
    ) -> None:
        self._root, self._names, self._outer = root, names, outer
        self._lower, self._builder = lower, builder
        self._passes = builder.passes()
        self._programs: dict[Hashable, Program] = {}

    def program(self, frame: Frame, starts: Odds[Operands]) -> Program:
        """Returns the most specialised version that exists, or that there is still room for."""
        known = tuple([(v, Known(frame[v])) for v in self._outer if are_plain((frame[v],))])
        columns = [list(map(Known, column)) for column in zip(*starts.weights, strict=True)]
        split = tuple([shape_of(c, splits=Pass.SPLITTING in self._passes) for c in columns])
        whole = tuple([shape_of(column, splits=False) for column in columns])
        for tier, key in enumerate([(known, split), ((), split), ((), whole)], 1):
            if key in self._programs or len(self._programs) < tier * _MOST_VERSIONS:
                break
        if key not in self._programs:
            scope, shapes = dict(key[0]), key[1]

            def lower(lowering: Lowering) -> Function:
                return self._lower(lowering, scope, list(map(new_registers, shapes, self._names)))

            self._programs[key] = self._builder.program(
                self._root.span, lower, Options(self._passes)
            )
        return self._programs[key]

    def solved(self, frame: Frame, starts: Odds[Operands], solve: Callable[[Shared], T]) -> T:
        """Calls `solve` with a graph that serves these starts. It may be called more than once."""
        while True:
            program = self.program(frame, starts)
            try:
                return self._on_a_graph(program, frame, solve)
            except WrongGuess as wrong:
                assert wrong.culprit in program.options.passes
                self._passes, self._programs = self._passes & ~wrong.culprit, {}

    def _on_a_graph(self, program: Program, frame: Frame, solve: Callable[[Shared], T]) -> T:
        """Calls `solve` with the stored graph of the program, or with a new one, and then stores
        it.
        """
        outer, store = {variable: frame[variable] for variable in self._outer}, self._builder.kept
        # What a graph finds out about dice from outside depends on what has been observed
        # of those dice so far, so such a graph serves one call only.
        can_share = are_plain(values := tuple(outer.values()))
        key = program, values, precision_key()
        while True:
            shared = (can_share and store.take(key)) or Shared(
                self._builder.graph(program, self._root, outer)
            )
            attempt = precision()
            before, attempt.shortfall = attempt.shortfall, shared.shortfall
            try:
                with collecting_rarely(), suggesting_symmetry(lambda: shared.graph.holds_lists):  # noqa: B023
                    result = solve(shared)
            except LimitError as error:
                if shared.uses and error.limit in ("states", "megabytes"):
                    continue  # the nodes of earlier uses must not count against this one
                raise
            finally:
                shared.shortfall = attempt.shortfall
                attempt.record_shortfall(before)
            shared.uses += 1
            if can_share and shared.is_reusable:
                store.put(key, shared)
            return result
