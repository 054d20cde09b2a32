"""A mechanic with choices, solved: its value, and one play of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

from oddsmith.errors import EvaluationError
from oddsmith.limits import tick
from oddsmith.maths.odds import Odds
from oddsmith.maths.tail import Amount, Number, Tail, merged, tidy
from oddsmith.model.operators import add
from oddsmith.model.values import Truth, Value
from oddsmith.solve.absorption import expected_visits
from oddsmith.solve.chain import Chain, merged_row
from oddsmith.solve.games.arena import Arena, Endless, RecurringSecret
from oddsmith.solve.games.policy_iteration import Solver
from oddsmith.solve.games.positions import Board, Showing, open_ended
from oddsmith.source import Span

_BITS_OF_A_SHARE = 44


class Shelf(NamedTuple):
    games: list[Game]
    showing: Showing


_SHELF: ContextVar[Shelf | None] = ContextVar("solved games", default=None)


class keeping_games:
    """Gathers the games that are solved inside."""

    def __init__(self, showing: Showing) -> None:
        self._shelf = Shelf([], showing)

    def __enter__(self) -> list[Game]:
        self._token = _SHELF.set(self._shelf)
        return self._shelf.games

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        _SHELF.reset(self._token)


def what_is_shown() -> Showing:
    return shelf.showing if (shelf := _SHELF.get()) else Showing.NOTHING


def positions_are_shown() -> bool:
    return what_is_shown() >= Showing.POSITIONS


def games_so_far() -> list[Game]:
    return shelf.games if (shelf := _SHELF.get()) else []


def several_games_are_shown() -> bool:
    return positions_are_shown() and len(games_so_far()) > 1


class Step(NamedTuple):
    """A node that one play came to, and the place of the outcome or option that it took there."""

    node: int
    place: int


class Game:
    """`aim` is 1 if the player wants the highest mean, and -1 if the lowest."""

    def __init__(self, board: Board, span: Span, aim: int) -> None:
        self.board, self.span, self.aim = board, span, aim
        rows, worth = board.chain.rows, cache(_worth)
        arena = Arena(
            [targets for targets, _, _ in rows],
            [weights for _, weights, _ in rows],
            [aim * side for side in board.sides],
            {node: worth(reward) for node, reward in board.rewards.items()},
        )
        try:
            self.solver = Solver(arena, board.secrets)
            self.value = tidy(self.solver.values([0])[0])
        except Endless as endless:
            raise self._refusal(endless) from None
        except RecurringSecret as secret:
            where = board.position(secret.node)
            message = f"play can come back to {where}, so its value need not be a fraction"
            raise EvaluationError(message, where.span, "Give the game a `limit`.") from None
        self.weight = 1.0
        """How often it is played in one roll of its output, if that output has several games."""
        if shelf := _SHELF.get():
            shelf.games.append(self)

    @property
    def gives_truths(self) -> bool:
        return all(reward.kinds == {Truth} for reward in self.board.rewards.values())

    def _refusal(self, endless: Endless) -> EvaluationError:
        rows, sides = self.board.chain.rows, self.board.sides
        node = min(endless.nodes, key=lambda node: (not sides[node], len(rows[node][0]) < 2, node))
        where, fate = self.board.position(node), "it never ends"
        if endless.by_choice:
            fate = "the best options could keep it going for ever"
        hint = "Make going on cost something, or add a `limit`."
        return EvaluationError(f"play can reach {where}, and from there {fate}", where.span, hint)

    def chances(self, node: int) -> dict[int, int]:
        """At a choice: the weight with which best play takes each place."""
        if node not in self.solver.mixes:
            return {self.solver.policy[node]: 1}
        _, rows, columns = self.solver.mixes[node]
        return {place: a * b for place, (a, b) in enumerate(product(rows, columns)) if a and b}

    @cached_property
    def under_best_play(self) -> Chain:
        chain = self.board.chain
        rows = list(chain.rows)
        for node in [*self.solver.policy, *self.solver.mixes]:
            chances, targets = self.chances(node), rows[node][0]
            taken = [targets[place] for place in chances]
            rows[node] = merged_row(taken, chances.values(), sum(chances.values()))
        return chain.with_rows(rows, chain.start)

    def visits(self) -> list[float]:
        """About how often one play comes to each node."""
        return expected_visits(self.under_best_play, _BITS_OF_A_SHARE)

    def moves(self, node: int) -> list[tuple[int, int, float]]:
        """Each way on under best play: the place of its outcome, its target and its chance."""
        board, targets = self.board, self.board.chain.rows[node][0]
        if board.sides[node]:
            total = sum((chances := self.chances(node)).values())
            return [(place, targets[place], ways / total) for place, ways in chances.items()]
        if node in board.rewards or not (weights := board.position(node).weights):
            return [(0, target, 1.0) for target in targets]
        total = sum(weights)
        return [(i, board.following(node, i), ways / total) for i, ways in enumerate(weights)]

    def played(
        self, pick: Callable[[Sequence[int]], int], tell: Callable[[Step], None] | None
    ) -> Value:
        """One result. `pick` gives a place among some weights, by chance."""
        board, node, earned = self.board, 0, list[Value]()
        while True:
            tick()
            targets, weights, _ = board.chain.rows[node]
            if reward := board.rewards.get(node):
                place = pick(list(reward.weights.values())) if len(reward.weights) > 1 else 0
                earned.append(list(reward.weights)[place])
                target = targets[0] if targets else None
            elif board.sides[node]:
                chances = self.chances(node)
                place = list(chances)[pick(list(chances.values())) if len(chances) > 1 else 0]
                target = targets[place]
            elif tell and len(weights := board.position(node).weights) > 1:
                # A row merges the outcomes that lead to one node, and a story must name one.
                place = pick(weights)
                target = board.following(node, place)
            else:
                place, target = 0, targets[pick(weights) if len(targets) > 1 else 0]
            if tell:
                tell(Step(node, place))
            if target is None:
                return _total(earned)
            node = target


def _total(rewards: list[Value]) -> Value:
    total = rewards[0]
    for reward in rewards[1:]:
        total = add(total, reward)
    if isinstance(total, Tail):
        raise EvaluationError("this roll fell in the part of the game's odds that is unresolved")
    return total


def _worth(reward: Odds[Amount]) -> Number:
    if reward.total == 1 and not isinstance(value := next(iter(reward.weights)), Tail):
        return value * 1
    if (mean := merged(reward.weights.items()).known_mean) is None:
        raise open_ended()
    return tidy(mean)
