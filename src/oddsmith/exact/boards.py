"""The graph of a game, as best play sees it."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import cast

from oddsmith.accounts import note
from oddsmith.core.ir import Marker, Node, Operand, Operands, Recipe, plain_value
from oddsmith.errors import EvaluationError, LimitError
from oddsmith.exact.graph import Graph
from oddsmith.exact.program import Program
from oddsmith.exact.refining import refined
from oddsmith.exact.sites import Kind, Register
from oddsmith.games.positions import Move, Position, open_ended
from oddsmith.limits import budget, tick
from oddsmith.maths.odds import Odds, sure
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Amount, Number, Tail
from oddsmith.model.operators import multiply
from oddsmith.model.trays import Tray
from oddsmith.model.values import Values
from oddsmith.model.writing import described
from oddsmith.pools.lazy import LazyPool
from oddsmith.solve.chain import END, NO_MOVES
from oddsmith.source import Span

_TAKING_ODDS = Kind.ROLL, Kind.CHOICE, Kind.REWARD, Kind.END


class GraphBoard:
    def __init__(self, graph: Graph, body: Node) -> None:
        self.graph, self.chain, self.body = graph, graph.chain, body
        self.sides = [0] * len(graph.sites)
        self.rewards: dict[int, Odds[Amount]] = {}
        self.secrets: dict[int, int] = {}
        reward = cache(self._reward)
        for node, site in enumerate(graph.sites):
            if site.kind is Kind.CHOICE:
                self.sides[node] = -1 if site.opposed else 1
                if site.move is Move.SECRET:
                    pairs = [graph.tables.items[pair] for pair in self._ways(node)[0]]
                    self.secrets[node] = len({second for _, second in pairs})
                # A tail stands for many outcomes, and the player would know which it is.
                if graph.tables.has_tails and any(type(v) is Tail for _, v in graph.held(node)):
                    raise open_ended(site.span)
            elif site.kind is Kind.REWARD or site.kind is Kind.END:
                is_whole = site.kind is Kind.END and site.scale == 1
                self.rewards[node] = reward(graph.keys[node][-1], None if is_whole else site.scale)

    def _reward(self, number: int, scale: Number | None) -> Odds[Amount]:
        tick()
        odds = self.graph.tables.result(number)
        for value in odds.weights:
            if not isinstance(value, int | Fraction | Tail):
                shown = described(plain_value(value))
                raise EvaluationError(f"a game must settle to a number or a truth, not {shown}")
        amounts = cast("Odds[Amount]", odds)
        return (
            amounts if scale is None else amounts.then(lambda v: cast("Amount", multiply(v, scale)))
        )

    def position(self, node: int) -> Position:
        graph, names = self.graph, dict[str, Operand]()
        site = graph.sites[node]
        held, called = list(graph.held(node))[::-1], dict[Register, str]()
        for register, value in held:
            name = register.name
            while name in names:
                name += "'"
            if register.name and not isinstance(value, Recipe | Tail | LazyPool | Marker | None):
                names[name], called[register] = value, name
        values, weights = self.outcomes(node), self._ways(node)[1]
        if site.tray and isinstance(tray := dict(held)[site.tray], Tray):
            values = _as_faces(tray, cast("tuple[int, ...]", values), site.kind)
        listing, sources = [
            [called[register] for register in own if register in called]
            for own in (site.listing, site.sources)
        ]
        return Position(
            site.span, names, site.opposed, values, weights, site.move, listing, sources
        )

    def outcomes(self, node: int) -> Operands:
        """The values that the node's roll can give, or the options of its choice."""
        return tuple([self.graph.tables.values[number] for number in self._ways(node)[0]])

    def _ways(self, node: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        kind, tables = self.graph.sites[node].kind, self.graph.tables
        if kind in _TAKING_ODDS:
            return tables.odds.things[self.graph.keys[node][-1]][:2]
        return (), ()

    def following(self, node: int, place: int) -> int:
        return self.graph.following(node, self._ways(node)[0][place])


def _as_faces(tray: Tray, parts: tuple[int, ...], kind: Kind) -> Values:
    """Of each die that can be thrown; or of what is picked up, where the first part keeps all."""
    if kind is Kind.ROLL:
        return tray.faces_thrown(parts)
    return tuple([tray.faces(parts[0] - part, parts[0]) for part in parts])


def board_of(
    recipe: Recipe, program: Callable[[bool], Program], graph_of: Callable[[Program], Graph]
) -> GraphBoard:
    """`program` makes an empty one, which is a probe if it is told so."""
    unresolved: list[Span] = []

    def explored(*, probe: bool) -> Graph:
        lowered = program(probe)
        head = lowered.game(recipe)
        if lowered.counting and not probe:
            _refuse_endless_counting(explored(probe=True))
        graph = graph_of(lowered)
        graph.begin(head, sure(()))
        graph.chain.explore()
        return graph

    def attempt() -> Graph:
        graph = explored(probe=False)
        if leak := _leak(graph):
            unresolved.append(leak)
            raise Undecided(0)
        return graph

    try:
        found = refined(
            attempt, budget().limits.exact_tolerance, lambda _: Fraction(0), variance=False
        )
    except LimitError as error:
        if error.limit in ("states", "call_depth"):
            error.hint = (
                f"{error.hint}\nIf the game has no end, give it a `depth`, a `limit` or a cap."
            )
        raise
    if not found.weights:
        raise open_ended(unresolved[-1] if unresolved else None)
    (graph,) = found.weights
    note("a graph of positions", graph.states, recipe.procedure.body.span)
    return GraphBoard(graph, recipe.procedure.body)


def _leak(graph: Graph) -> Span | None:
    """Where some probability is unresolved."""
    for node, (row, site) in enumerate(zip(graph.chain.rows, graph.sites, strict=True)):
        if row is NO_MOVES and graph.chain.heights[node] != END:
            return site.span
        if site.kind is Kind.ROLL and sum(row[1]) != row[2]:
            return site.span
        if site.kind is Kind.REWARD or site.kind is Kind.END:
            _, weights, total = graph.tables.odds.things[graph.keys[node][-1]]
            if sum(weights) != total:
                return site.span
    return None


def _refuse_endless_counting(probe: Graph) -> None:
    """Steps that are part of a position must not be able to grow for ever."""
    for members in probe.chain.cycles():
        for site in {probe.sites[node] for node in members}.intersection(probe.program.counting):
            raise open_ended(site.span)
