"""Solves a game exactly. Bounds rule out most options, and policy iteration decides the rest.

Policy iteration fixes one option at each choice, and computes the exact values of that policy. It
then switches to any options that are better under those values, and repeats until none is.

For example, a player may keep a d6 or pay 1 to roll it again. Always keeping is worth 7/2, so
rolling again is worth 5/2, and the policy switches on a 1 or a 2. The new policy is worth 4. Then
rolling again is worth 3, which beats no other face, so this policy is the best.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import groupby

from oddsmith.limits import budget, tick
from oddsmith.maths.graphs import components
from oddsmith.maths.tail import sized
from oddsmith.solve.games.arena import Arena, Endless, RecurringSecret, stalling
from oddsmith.solve.games.bounds import Bounds
from oddsmith.solve.games.policy_values import evaluate
from oddsmith.solve.games.simplex import Equilibrium, equilibrium


class Solver:
    """Finds the exact values and the best options of an arena.

    All nodes are bounded first. Exact values are computed when `values` asks for them.
    """

    def __init__(self, arena: Arena, secrets: Mapping[int, int]) -> None:
        """Bounds every node, component by component from the ends backwards.

        `secrets` gives the number of columns of each node whose moves form a matrix. Such a node is
        solved at once, and is then changed in the arena to an end that gains its value.
        """
        self.arena = arena
        self.mixes: dict[int, Equilibrium] = {}
        self.policy: dict[int, int] = {}
        """For each choice that has been decided, the index of the first best option."""
        self._bounds = Bounds(arena)
        self._unbounded: set[int] = set()
        self._can_stall = False
        # The leader is the side that gains from rewards on the way, so only it can want a cycle.
        # The follower always finds its best reply before the leader's policy is improved.
        self._leader = -1 if any(g < 0 for i, g in arena.gains.items() if arena.moves[i]) else 1
        budget().activity = f"solving a game of {len(arena.moves):,} positions"
        finishing = [0] * len(arena.moves)
        self._component_of = [0] * len(arena.moves)
        """The index of each node's component. A component comes after all that it leads to."""
        self._cyclic: set[int] = set()
        acyclic: list[int] = []
        for index, members in enumerate(components(arena.moves, finishing)):
            for node in members:
                self._component_of[node] = index
            is_alone = len(members) == 1 and node not in arena.moves[node]
            if is_alone and node not in secrets:
                acyclic.append(node)
                continue
            self._bounds.extend(acyclic)
            acyclic = []
            if is_alone:
                self._solve_secret(node, secrets[node])
            elif recurring := [member for member in members if member in secrets]:
                raise RecurringSecret(min(recurring))
            else:
                self._cyclic.update(members)
                self._bound_cycles(sorted(members, key=finishing.__getitem__))
        self._bounds.extend(acyclic)

    def _solve_secret(self, node: int, width: int) -> None:
        """Solves the matrix game at a secret choice, and turns the node into an end."""
        moves, _, sides, gains = self.arena
        cells = [sides[node] * value for value in self.values(moves[node])]
        self.mixes[node] = equilibrium([cells[i : i + width] for i in range(0, len(cells), width)])
        value = sized(sides[node] * self.mixes[node].value)
        moves[node], sides[node], gains[node] = (), 0, value
        self._bounds.set({node: value})

    def _bound_cycles(self, nodes: list[int]) -> None:
        """Bounds the nodes of a component with cycles, or failing that solves them exactly.

        Raises `Endless` if play cannot leave the component, or if best options could stay in it.
        """
        moves, waiting, guessed = self.arena.moves, set(nodes), set[int]()
        stalls = stalling(self.arena, nodes, moves.__getitem__)
        if stalls and all(waiting.issuperset(moves[node]) for node in nodes):
            raise Endless(nodes, by_choice=False)
        for node in nodes:
            guessed.update(waiting.intersection(moves[node]))
            waiting.remove(node)
        if not stalls and self._bounds.enclose(nodes, list(guessed)):
            return
        self._unbounded, self._can_stall = set(nodes), self._can_stall or bool(stalls)
        values = dict(zip(nodes, self.values(nodes), strict=True))
        self._unbounded = set()
        self._bounds.set(values)
        if stalls:
            beyond = list({target for node in nodes for target in moves[node]} - values.keys())
            values.update(zip(beyond, self.values(beyond), strict=True))
            best = {node: [t for t in moves[node] if values[t] == values[node]] for node in nodes}
            if tied := stalling(self.arena, nodes, best.__getitem__):
                raise Endless(tied, by_choice=True)

    def values(self, roots: Sequence[int]) -> list[Fraction]:
        """Returns the exact value of each root.

        This also fills in `policy` for every choice that best play can reach from the roots.
        """
        moves, sides = self.arena.moves, self.arena.sides
        reached, options = self._contenders(roots)
        reached.sort(key=self._component_of.__getitem__)
        groups = [list(group) for _, group in groupby(reached, self._component_of.__getitem__)]
        open_choices = {n: candidates for n, candidates in options.items() if len(candidates) > 1}
        in_cycles = {n: candidates for n, candidates in open_choices.items() if n in self._cyclic}
        compared = [
            moves[node][option] for node, candidates in in_cycles.items() for option in candidates
        ]
        policy = {node: candidates[0] for node, candidates in options.items()}
        off_cycles = {n: candidates for n, candidates in open_choices.items() if n not in in_cycles}
        may_change: Callable[[int], bool] = in_cycles.__contains__
        while True:
            if in_cycles and self._can_stall:
                self._make_it_end(policy, reached, options, may_change)
            values, denominator = evaluate(
                self.arena, groups, policy, off_cycles, {*roots, *compared}
            )
            better: dict[int, dict[int, int]] = {1: {}, -1: {}}
            first_best = {}
            for node, candidates in in_cycles.items():
                tick()
                worth = {option: sides[node] * values[moves[node][option]] for option in candidates}
                first_best[node] = max(candidates, key=worth.__getitem__)
                if worth[first_best[node]] > worth[policy[node]]:
                    better[sides[node]][node] = first_best[node]
            if not better[1] and not better[-1]:
                self.policy |= policy | first_best
                return [Fraction(values[root], denominator) for root in roots]
            policy |= better[-self._leader] or better[self._leader]
            may_change = self._belongs_to_follower

    def _belongs_to_follower(self, node: int) -> bool:
        return self.arena.sides[node] == -self._leader

    def _contenders(self, roots: Sequence[int]) -> tuple[list[int], dict[int, list[int]]]:
        """Returns the nodes that can be reached by options that may be best, and those options."""
        reached = list(dict.fromkeys(roots))
        seen, options, (moves, _, sides, _) = set(reached), {}, self.arena
        for node in reached:
            if not node % 64:
                tick()
            targets = moves[node]
            if sides[node]:
                if node in self.policy:
                    candidates = [self.policy[node]]
                elif node in self._unbounded:
                    candidates = list(range(len(targets)))
                else:
                    candidates = self._bounds.contenders(node)
                options[node], targets = candidates, [targets[option] for option in candidates]
            for target in targets:
                if target not in seen:
                    seen.add(target)
                    reached.append(target)
        return reached, options

    def _make_it_end(
        self,
        policy: dict[int, int],
        nodes: list[int],
        options: dict[int, list[int]],
        may_change: Callable[[int], bool],
    ) -> None:
        """Changes the policy, where necessary, so that play can end from every node.

        A policy that stalls has no values to compare. The search goes backwards from the ends, and
        changes only choices for which `may_change` is true. Raises `Endless` if that is not enough.
        """
        moves = self.arena.moves
        predecessors: dict[int, list[tuple[int, int]]] = {node: [] for node in nodes}
        for node in nodes:
            tick()
            for option in options.get(node) or range(len(moves[node])):
                predecessors[moves[node][option]].append((node, option))
        waiting = [node for node in nodes if not moves[node]]
        ending, detours = set(waiting), list[tuple[int, int]]()
        while waiting or detours:
            if not waiting:
                node, option = detours.pop()
                if node not in ending:
                    policy[node], waiting = option, [node]
                    ending.add(node)
                continue
            tick()
            for node, option in predecessors[waiting.pop()]:
                if node not in ending and policy.get(node, option) == option:
                    ending.add(node)
                    waiting.append(node)
                elif node not in ending and may_change(node):
                    detours.append((node, option))
        if stuck := [node for node in nodes if node not in ending]:
            raise Endless(stuck, by_choice=True)
