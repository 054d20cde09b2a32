"""Compiles and explores the graph of a game, and presents that graph to the solver as a `Board`.

The solver sees only numbered nodes. A board tells it who moves at each node and what is earned
there, and can turn a node back into a position with names, for a strategy or an error.
"""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from typing import cast

from oddsmith.accounts import note
from oddsmith.core.ir import Marker, Node, Operand, Operands, Recipe, plain_value
from oddsmith.errors import EvaluationError, LimitError
from oddsmith.exact.graph_cache import GraphMaker, suggesting_symmetry
from oddsmith.exact.refinement import refined
from oddsmith.graph.blocks import Choose, End, Reward, Roll, Step
from oddsmith.graph.explorer import Graph
from oddsmith.graph.options import Options, WrongGuess
from oddsmith.limits import budget, tick
from oddsmith.maths.odds import Odds
from oddsmith.maths.precision import Undecided
from oddsmith.maths.tail import Amount, Number, Tail
from oddsmith.model.lazy_pools import LazyPool
from oddsmith.model.operators import multiply
from oddsmith.model.trays import Tray
from oddsmith.model.value_text import described
from oddsmith.model.values import Values
from oddsmith.solve.chain import END, NO_MOVES
from oddsmith.solve.games.positions import Move, Position, open_ended_error
from oddsmith.source import Span


class GraphBoard:
    """Implements `solve.games.positions.Board` for a graph that has been fully explored."""

    def __init__(self, graph: Graph, body: Node) -> None:
        """Finds the side that moves, and the reward, at each node. `body` is the game's IR."""
        self.graph, self.chain, self.body = graph, graph.chain, body
        self.sides = [0] * len(graph.keys)
        self.rewards: dict[int, Odds[Amount]] = {}
        self.secrets: dict[int, int] = {}
        reward = cache(self._reward)
        for node, home in enumerate(graph.homes):
            instruction = home.site.instruction
            if type(instruction) is Choose:
                self.sides[node] = -1 if instruction.opposed else 1
                if instruction.move is Move.SECRET:
                    pairs = [graph.tables.items[pair] for pair in self._ways(node)[0]]
                    self.secrets[node] = len({second for _, second in pairs})
                # A tail stands for many outcomes, and the player would know which it is.
                if graph.tables.has_tails and self._holds_a_tail(node):
                    raise open_ended_error(instruction.span)
            elif type(instruction) is Reward or type(instruction) is End:
                is_whole = type(instruction) is End and instruction.scale == 1
                scale = None if is_whole else instruction.scale
                self.rewards[node] = reward(graph.keys[node][-1], scale)

    def _holds_a_tail(self, node: int) -> bool:
        return any(Tail in map(type, held.values()) for _, held in self.graph.call_stack(node))

    def _reward(self, number: int, scale: Number | None) -> Odds[Amount]:
        """Returns the odds that have the id `number`, multiplied by `scale` unless that is None."""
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
        """Returns the node as a player sees it. A name that hides another is written as `hp'`."""
        graph, names = self.graph, dict[str, Operand]()
        listing, sources = list[str](), list[str]()
        for site, carried in reversed(list(graph.call_stack(node))):
            shown, values = site.instruction.shown, graph.shown(site, carried)
            if shown and graph.program.options.showing and not isinstance(site.instruction, Step):
                pairs = list(zip(shown.names, values, strict=True))
            else:  # only an error asks for this position, so the names that are left will do
                shown, pairs = None, [(register.name, value) for register, value in carried.items()]
            for index, (name, value) in enumerate(pairs):
                if name and not isinstance(value, Recipe | Tail | LazyPool | Marker | None):
                    while name in names:
                        name += "'"
                    names[name] = value
                    listing += [name] * bool(shown and index in shown.listing)
                    sources += [name] * bool(shown and index in shown.sources)
        instruction, outcomes = site.instruction, self.outcomes(node)
        move = instruction.move if isinstance(instruction, (Roll, Choose)) else Move.PLAIN
        if move is Move.REROLL:
            tray, parts = cast("Tray", values[0]), cast("tuple[int, ...]", outcomes)
            outcomes = _as_faces(tray, parts, is_a_roll=isinstance(instruction, Roll))
        opposed, weights = (
            isinstance(instruction, Choose) and instruction.opposed,
            self._ways(node)[1],
        )
        return Position(instruction.span, names, opposed, outcomes, weights, move, listing, sources)

    def outcomes(self, node: int) -> Operands:
        """Returns the values that the node's roll can give, or the options of its choice."""
        return tuple([self.graph.tables.values[number] for number in self._ways(node)[0]])

    def _ways(self, node: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Returns the ids of the node's outcomes or options, and their weights."""
        if isinstance(self.graph.site(node).instruction, (Roll, Choose, Reward, End)):
            return self.graph.tables.odds.things[self.graph.keys[node][-1]][:2]
        return (), ()

    def following(self, node: int, index: int) -> int:
        return self.graph.following(node, self._ways(node)[0][index])


def _as_faces(tray: Tray, parts: tuple[int, ...], *, is_a_roll: bool) -> Values:
    """Returns the faces that a thrown die can show, or the faces that each option picks up."""
    if is_a_roll:
        return tray.faces_thrown(parts)
    return tuple([tray.faces(parts[0] - part, parts[0]) for part in parts])


def board_of(recipe: Recipe, options: Options, builder: GraphMaker) -> GraphBoard:
    """Compiles the game and explores all of it. No probability may be left unresolved."""
    body, unresolved = recipe.procedure.body, list[Span]()

    def explored(options: Options) -> Graph:
        program = builder.program(body.span, lambda lowering: lowering.game(recipe), options)
        if program.counts_without_limit and not options.is_probe:
            _refuse_endless_counting(explored(options._replace(is_probe=True)))
        graph = builder.graph(program, body, {})
        try:
            graph.enter(program.main, ())
            with suggesting_symmetry(lambda: graph.holds_lists):
                graph.chain.explore()
        except WrongGuess as wrong:
            assert wrong.culprit in options.passes
            return explored(options._replace(passes=options.passes & ~wrong.culprit))
        return graph

    def attempt() -> Graph:
        graph = explored(options)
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
        raise open_ended_error(unresolved[-1] if unresolved else None)
    (graph,) = found.weights
    note("a graph of positions", graph.states, recipe.procedure.body.span)
    return GraphBoard(graph, recipe.procedure.body)


def _leak(graph: Graph) -> Span | None:
    """Returns the span of an instruction that leaves some probability unresolved, if any does."""
    for node, (row, home) in enumerate(zip(graph.chain.rows, graph.homes, strict=True)):
        instruction = home.site.instruction
        if row is NO_MOVES and graph.chain.heights[node] != END:
            return instruction.span
        if type(instruction) is Roll and sum(row[1]) != row[2]:
            return instruction.span
        if type(instruction) is Reward or type(instruction) is End:
            _, weights, total = graph.tables.odds.things[graph.keys[node][-1]]
            if sum(weights) != total:
                return instruction.span
    return None


def _refuse_endless_counting(probe: Graph) -> None:
    """Raises an error if a loop's `steps` are part of the position and can grow for ever."""
    for members in probe.chain.cycles():
        for step in [probe.site(node).instruction for node in members]:
            if isinstance(step, Step) and step.counts_without_limit:
                raise open_ended_error(step.span)
