"""Lists what best play does at each position that it can reach.

`report/strategy.py` lays these decisions out as tables, and gives them to users of the library.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from operator import mul
from typing import NamedTuple

from oddsmith.core.ir import Operand, plain_value
from oddsmith.limits import Limits, budget, tick, within
from oddsmith.model.hand import Hand
from oddsmith.model.lists import item_at
from oddsmith.model.python_values import as_python
from oddsmith.model.trays import faces_with_their_dice
from oddsmith.model.values import Value
from oddsmith.solve.chain import Chain
from oddsmith.solve.games.game import Game
from oddsmith.solve.games.positions import Move, Position
from oddsmith.source import Span


class Advice(NamedTuple):
    """The details of a decision that only the layout of a strategy table needs."""

    columns: dict[str, Value]
    sources: frozenset[str]
    """The columns from which the options were made, and which nothing reads afterwards."""
    move: Move
    options: int
    """The number of options."""


@dataclass(frozen=True)
class Decision:
    """The best play at one position of a game."""

    position: dict[str, Value]
    """Every name that play can still read, or that the options were made from, with its value."""
    option: Value
    """The best option. If best play mixes several, this is the likeliest."""
    _values: Callable[[], dict[Value, Fraction]] = field(compare=False, repr=False)
    mix: dict[Value, Fraction] = field(default_factory=dict, repr=False)
    """The chance with which each option is taken. Only a secret choice can have several."""
    visits: float = field(default=1.0, compare=False, repr=False)
    """The approximate number of times that best play comes here in one roll of the output."""
    advice: Advice | None = field(default=None, compare=False, repr=False)

    @property
    def values(self) -> dict[Value, Fraction]:
        """The game's exact mean for each option, if that option is taken and best play follows.

        Amounts that are only added to the result, such as a loop's `steps`, are counted from this
        position on.
        """
        return self._values()


class Choice(NamedTuple):
    """All the decisions of one side at one `choose` in a game of the output `label`."""

    label: str
    span: Span
    by_opponent: bool
    decisions: tuple[Decision, ...]


def choices(label: str, games: Iterable[Game]) -> list[Choice]:
    """Returns the decisions of the games, grouped by the choice in the program and by side.

    A game that reads an earlier roll is solved once for each value of that roll. Those copies share
    their tables.
    """
    found: dict[tuple[Span, int, Span, bool], list[Decision]] = {}
    for game in games:
        visits = game.visits()
        for node in _reached(game.under_best_play):
            if game.board.sides[node]:
                position, times = game.board.position(node), visits[node] * game.weight
                for side in range(2 if position.move is Move.SECRET else 1):
                    key = game.span, game.aim, position.span, position.opposed != bool(side)
                    found.setdefault(key, []).append(_decision(game, node, position, side, times))
    return [Choice(label, key[2], key[3], tuple(each)) for key, each in found.items()]


def _reached(chain: Chain) -> Iterator[int]:
    """Yields the nodes that can be reached from the start, breadth first."""
    nodes, seen = [0], {0}
    for node in nodes:
        tick()
        yield node
        nodes += [target for target in chain.rows[node][0] if target not in seen]
        seen.update(chain.rows[node][0])


def _decision(game: Game, node: int, position: Position, side: int, visits: float) -> Decision:
    """Returns the decision that best play makes at a node.

    At a secret choice, `side` is 0 for whoever picks from the first list, and 1 for the other.
    """
    options = _options(position, side)
    if position.move is Move.SECRET:
        weights = _mixes(game, node)[side]
        mix = {o: Fraction(w, sum(weights)) for o, w in zip(options, weights, strict=True) if w}
    else:
        mix = {options[game.solver.policy[node]]: Fraction(1)}
    names = {name: _plain(value) for name, value in position.names.items()}
    columns = {name: value for name, value in names.items() if name not in position.listing}
    for name, value in position.names.items() if position.move is Move.REROLL else ():
        if isinstance(value, Hand) and all(value.origins) and len(set(value.origins)) > 1:
            columns[name] = _plain(faces_with_their_dice(value))
    return Decision(
        names,
        max(mix, key=mix.__getitem__),
        partial(_values, game, node, side, budget().limits),
        mix,
        visits,
        Advice(columns, frozenset(position.sources), position.move, len(options)),
    )


def _mixes(game: Game, node: int) -> tuple[list[int], list[int]]:
    return game.solver.mixes[node].rows, game.solver.mixes[node].columns


def _options(position: Position, side: int) -> list[Value]:
    if position.move is not Move.SECRET:
        return list(map(_plain, position.values))
    picks = [item_at(plain_value(pair), side) for pair in position.values]
    return list(map(as_python, dict.fromkeys(picks)))


def _plain(value: Operand) -> Value:
    return as_python(plain_value(value))


def _values(game: Game, node: int, side: int, limits: Limits) -> dict[Value, Fraction]:
    """Returns the value of each option. A secret option is played against the other side's mix."""
    with within(limits):
        position = game.board.position(node)
        values = game.solver.values(game.board.chain.rows[node][0])
    if position.move is Move.SECRET:
        width, other = game.board.secrets[node], _mixes(game, node)[1 - side]
        rows = [values[start : start + width] for start in range(0, len(values), width)]
        lines = zip(*rows, strict=True) if side else rows
        values = [Fraction(sum(map(mul, line, other)), sum(other)) for line in lines]
    return dict(zip(_options(position, side), values, strict=True))
