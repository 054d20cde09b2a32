"""`Game`, a solved game, which gives its value and can be played once with real randomness.

`keeping_games` collects the games that an evaluation solves, so that their strategies can be shown
afterwards.
"""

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
from oddsmith.solve.games.positions import Board, Showing, open_ended_error
from oddsmith.source import Span

_BITS_OF_VISITS = 44
"""The precision of expected visits. They are floats, so many more bits would only cost sweeps."""


class _Collector(NamedTuple):
    """The games solved so far in a `keeping_games` block, and how much of them will be shown."""

    games: list[Game]
    showing: Showing


_COLLECTOR: ContextVar[_Collector | None] = ContextVar("solved games", default=None)


class keeping_games:
    """A context manager that gives a list, to which each game solved inside it is added."""

    def __init__(self, showing: Showing) -> None:
        self._collector = _Collector([], showing)

    def __enter__(self) -> list[Game]:
        self._token = _COLLECTOR.set(self._collector)
        return self._collector.games

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        _COLLECTOR.reset(self._token)


def what_is_shown() -> Showing:
    return collector.showing if (collector := _COLLECTOR.get()) else Showing.NOTHING


def positions_are_shown() -> bool:
    return what_is_shown() >= Showing.POSITIONS


def games_so_far() -> list[Game]:
    return collector.games if (collector := _COLLECTOR.get()) else []


def several_games_are_shown() -> bool:
    return positions_are_shown() and len(games_so_far()) > 1


class Step(NamedTuple):
    """A node that one play passed, and the index of the outcome or option that was picked there."""

    node: int
    pick: int


class Game:
    """A game that is solved as soon as it is constructed. `value` is its mean under best play.

    `aim` is 1 if the player wants the highest mean, and -1 if the lowest. The constructor raises
    `EvaluationError` if play can get trapped, if best play could go on for ever, or if play can
    return to a secret choice.
    """

    def __init__(self, board: Board, span: Span, aim: int, *, is_kept: bool = True) -> None:
        """Solves the game. If it `is_kept`, it is added to the list of any `keeping_games`."""
        self.board, self.span, self.aim = board, span, aim
        rows, mean_of = board.chain.rows, cache(_mean_of)
        arena = Arena(
            [targets for targets, _, _ in rows],
            [weights for _, weights, _ in rows],
            [aim * side for side in board.sides],
            {node: mean_of(reward) for node, reward in board.rewards.items()},
        )
        try:
            self.solver = Solver(arena, board.secrets)
            self.value = tidy(self.solver.values([0])[0])
        except Endless as endless:
            raise self._endless_error(endless) from None
        except RecurringSecret as secret:
            where = board.position(secret.node)
            message = f"play can come back to {where}, so the game's value may not be a fraction"
            raise EvaluationError(message, where.span, "Give the game a `limit`.") from None
        self.weight = 1.0
        """How often the game is played in one roll of its output, if that has several games."""
        if is_kept and (collector := _COLLECTOR.get()):
            collector.games.append(self)

    @property
    def gives_truths(self) -> bool:
        """Whether every reward is true or false, so that the value is shown as a probability."""
        return all(reward.kinds == {Truth} for reward in self.board.rewards.values())

    def _endless_error(self, endless: Endless) -> EvaluationError:
        """Returns the error for endless play. It names a real choice, if the nodes have one."""
        rows, sides = self.board.chain.rows, self.board.sides
        node = min(endless.nodes, key=lambda node: (not sides[node], len(rows[node][0]) < 2, node))
        where, fate = self.board.position(node), "it never ends"
        if endless.by_choice:
            fate = "the best options could keep it going for ever"
        hint = "Make each further round cost the player something, or add a `limit`."
        return EvaluationError(f"play can reach {where}, and from there {fate}", where.span, hint)

    def chances(self, node: int) -> dict[int, int]:
        """Returns the weight with which best play takes each option of a choice, by its index."""
        if node not in self.solver.mixes:
            return {self.solver.policy[node]: 1}
        _, rows, columns = self.solver.mixes[node]
        return {index: a * b for index, (a, b) in enumerate(product(rows, columns)) if a and b}

    @cached_property
    def under_best_play(self) -> Chain:
        """The Markov chain that is left when every choice follows best play."""
        chain = self.board.chain
        rows = list(chain.rows)
        for node in [*self.solver.policy, *self.solver.mixes]:
            chances, targets = self.chances(node), rows[node][0]
            taken = [targets[index] for index in chances]
            rows[node] = merged_row(taken, chances.values(), sum(chances.values()))
        return chain.with_rows(rows, chain.start)

    def visits(self) -> list[float]:
        """Returns the approximate expected number of visits to each node in one play."""
        return expected_visits(self.under_best_play, _BITS_OF_VISITS)

    def moves(self, node: int) -> list[tuple[int, int, float]]:
        """Returns (index of the outcome, target, probability) for each move under best play."""
        board, targets = self.board, self.board.chain.rows[node][0]
        if board.sides[node]:
            total = sum((chances := self.chances(node)).values())
            return [(index, targets[index], ways / total) for index, ways in chances.items()]
        if node in board.rewards or not (weights := board.position(node).weights):
            return [(0, target, 1.0) for target in targets]
        total = sum(weights)
        return [(i, board.following(node, i), ways / total) for i, ways in enumerate(weights)]

    def played(
        self, pick: Callable[[Sequence[int]], int], tell: Callable[[Step], None] | None
    ) -> Value:
        """Plays the game once with best play, and returns its result.

        `pick` takes some weights and returns a random index. `tell`, if given, is called with each
        step.
        """
        board, node, earned = self.board, 0, list[Value]()
        while True:
            tick()
            targets, weights, _ = board.chain.rows[node]
            if reward := board.rewards.get(node):
                index = pick(list(reward.weights.values())) if len(reward.weights) > 1 else 0
                earned.append(list(reward.weights)[index])
                target = targets[0] if targets else None
            elif board.sides[node]:
                chances = self.chances(node)
                index = list(chances)[pick(list(chances.values())) if len(chances) > 1 else 0]
                target = targets[index]
            elif tell and len(weights := board.position(node).weights) > 1:
                # A row merges all outcomes that lead to the same node. A story has to name the
                # outcome, so pick among the outcomes themselves.
                index = pick(weights)
                target = board.following(node, index)
            else:
                index, target = 0, targets[pick(weights) if len(targets) > 1 else 0]
            if tell:
                tell(Step(node, index))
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


def _mean_of(reward: Odds[Amount]) -> Number:
    """Returns the mean of a reward. Raises an error if it has a tail whose mean is unknown."""
    if reward.total == 1 and not isinstance(value := next(iter(reward.weights)), Tail):
        return value * 1
    if (mean := merged(reward.weights.items()).known_mean) is None:
        raise open_ended_error()
    return tidy(mean)
