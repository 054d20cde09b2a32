"""Computes the whole distribution of a game's result under best play, for `best(...)`.

Solving a game gives only the mean. With the policy fixed the game is a Markov chain, and pairing
each node with the rewards earned so far gives a chain whose ends are the results. Where options are
tied, the first is taken.
"""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from typing import TypeAlias, cast

from oddsmith.limits import budget, check_bytes, exceeded
from oddsmith.maths.odds import Odds, simplest
from oddsmith.maths.precision import precision
from oddsmith.maths.tail import Amount, Tail, merged, remainder
from oddsmith.model.operators import add
from oddsmith.solve.absorption import endings, moments
from oddsmith.solve.chain import END, Chain, Row, merged_row
from oddsmith.solve.elimination import TooLarge
from oddsmith.solve.games.game import Game
from oddsmith.solve.walks import Tally, walk

_BYTES_PER_NODE = 400
"""The estimated size of a node. A higher figure reaches the memory limit sooner."""
_NODES_PER_STATE = 4
"""The nodes allowed for each unit of the limit `states`, since a step passes several nodes."""
_Earned: TypeAlias = "Amount | None"
"""The sum of the rewards so far. It starts as None, not 0, so that a lone truth stays a truth."""


def odds_of(game: Game) -> Amount | Odds[Amount]:
    """Returns the odds of the game's result, or the result itself if it is certain."""
    board, played = game.board, game.under_best_play
    earnings = _Earnings(played, game)
    if any(node in board.rewards for members in played.cycles() for node in members):
        return earnings.walked()
    earnings.chain.explore()
    return simplest(endings(earnings.chain).then(earnings.result))


def _plus(earned: _Earned, amount: Amount) -> Amount:
    return amount if earned is None else cast("Amount", add(earned, amount))


class _Earnings:
    """Builds a chain whose nodes pair a node of the game with what was earned before it."""

    def __init__(self, played: Chain, game: Game) -> None:
        self._played, self._rewards = played, game.board.rewards
        self.chain = Chain(self._row_of)
        self._keys: list[tuple[int, _Earned]] = []
        self._nodes: dict[tuple[int, _Earned], int] = {}
        self._node(0, None)

    def _node(self, game_node: int, earned: _Earned) -> int:
        if (node := self._nodes.get((game_node, earned))) is None:
            node = self._nodes[game_node, earned] = self.chain.add(self._played.heights[game_node])
            self._keys.append((game_node, earned))
            if not node % 256:
                check_bytes(node * _BYTES_PER_NODE)
                if node > _NODES_PER_STATE * budget().limits.states:
                    raise exceeded("states", "this game has too many ways to add up its result")
        return node

    def _row_of(self, node: int) -> Row:
        game_node, earned = self._keys[node]
        targets, weights, total = self._played.rows[game_node]
        if game_node not in self._rewards:
            return [self._node(target, earned) for target in targets], weights, total
        reward = self._rewards[game_node]
        nodes = [self._node(targets[0], _plus(earned, amount)) for amount in reward.weights]
        return merged_row(nodes, reward.weights.values(), reward.total)

    def result(self, end: int) -> Odds[Amount]:
        """Returns the odds of the game's result at this end, including the end's own reward."""
        game_node, earned = self._keys[end]
        return self._rewards[game_node].then(lambda amount: _plus(earned, amount))

    def walked(self) -> Odds[Amount]:
        """Returns the odds of the result when rewards lie on a cycle, so that the chain is
        infinite.

        The chain is walked until the rest is negligible. Where possible, that rest becomes a tail
        with exact moments.
        """
        ends = Tally(counts=False)
        ends.follow(walk(self.chain, self.chain.start), is_endless=True)
        odds: Odds[Amount] = ends.odds().then(lambda stop: self.result(stop[0]))
        if (moment := ends.last) and moment.left and Tail not in odds.kinds:
            with suppress(TooLarge):
                tail = self._tail(odds, [self._keys[node][1] or 0 for node in moment.moving])
                return Odds({**odds.weights, tail: odds.total - odds.mass}, odds.total)
        return odds

    def _tail(self, listed: Odds[Amount], earned: list[Amount]) -> Tail:
        """Returns the tail for the plays that are still going, which have `earned` these amounts.

        It has a lower bound only if no reward on the way is negative, and likewise an upper bound.
        """
        played = self._played
        reached = [n for members in played.components() for n in members if n in self._rewards]
        rewards = {node: merged(self._rewards[node].weights.items()) for node in reached}
        ends = [reward for node, reward in rewards.items() if played.heights[node] == END]
        others = merged([(r, 1) for node, r in rewards.items() if played.heights[node] != END])
        bounds = merged([(e, 1) for e in earned]) + merged([(end, 1) for end in ends])
        low = bounds.low if others.low is not None and others.low >= 0 else None
        high = bounds.high if others.high is not None and others.high <= 0 else None
        gains = {
            n: (r.known_mean or 0, (r.variance or 0) + (r.known_mean or 0) ** 2)
            for n, r in rewards.items()
        }
        is_known = precision().wants_variance and None not in [r.variance for r in rewards.values()]
        mean, variance = moments(played, gains, variance=is_known)
        numbers = cast("dict[Fraction, int]", listed.weights)
        return remainder(mean, variance, numbers, listed.total, low, high)
