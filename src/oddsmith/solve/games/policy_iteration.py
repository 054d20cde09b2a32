"""Solves a game exactly. Bounds rule out most options, and policy iteration settles the rest."""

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
    """`secrets` has the width of each node whose moves are a matrix. Once that is solved, the
    arena has it as an end.
    """

    def __init__(self, arena: Arena, secrets: Mapping[int, int]) -> None:
        self.arena = arena
        self.mixes: dict[int, Equilibrium] = {}
        self.policy: dict[int, int] = {}
        """For each choice that has been settled, the place of the first best option."""
        self._bounds = Bounds(arena)
        self._unbounded: set[int] = set()
        self._can_stall = False
        # Only the side that gains from long play can want a cycle, so the other one answers it.
        self._leader = -1 if any(g < 0 for i, g in arena.gains.items() if arena.moves[i]) else 1
        budget().activity = f"solving a game of {len(arena.moves):,} positions"
        finishing = [0] * len(arena.moves)
        self._order = [0] * len(arena.moves)
        """For each node, the place of its component: after all that it leads to."""
        self._cyclic: set[int] = set()
        acyclic: list[int] = []
        for place, members in enumerate(components(arena.moves, finishing)):
            for node in members:
                self._order[node] = place
            is_alone = len(members) == 1 and node not in arena.moves[node]
            if is_alone and node not in secrets:
                acyclic.append(node)
                continue
            self._bounds.extend(acyclic)
            acyclic = []
            if is_alone:
                self._mix(node, secrets[node])
            elif recurring := [member for member in members if member in secrets]:
                raise RecurringSecret(min(recurring))
            else:
                self._cyclic.update(members)
                self._bound_cycles(sorted(members, key=finishing.__getitem__))
        self._bounds.extend(acyclic)

    def _mix(self, node: int, width: int) -> None:
        moves, _, sides, gains = self.arena
        cells = [sides[node] * value for value in self.values(moves[node])]
        self.mixes[node] = equilibrium([cells[i : i + width] for i in range(0, len(cells), width)])
        value = sized(sides[node] * self.mixes[node].value)
        moves[node], sides[node], gains[node] = (), 0, value
        self._bounds.set({node: value})

    def _bound_cycles(self, nodes: list[int]) -> None:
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
        """Also settles the policy wherever best play can lead from them."""
        moves, sides = self.arena.moves, self.arena.sides
        reached, options = self._contenders(roots)
        reached.sort(key=self._order.__getitem__)
        groups = [list(group) for _, group in groupby(reached, self._order.__getitem__)]
        open_choices = {n: places for n, places in options.items() if len(places) > 1}
        in_cycles = {n: places for n, places in open_choices.items() if n in self._cyclic}
        compared = [moves[node][place] for node, places in in_cycles.items() for place in places]
        policy = {node: places[0] for node, places in options.items()}
        outside = {n: places for n, places in open_choices.items() if n not in in_cycles}
        free: Callable[[int], bool] = in_cycles.__contains__
        while True:
            if in_cycles and self._can_stall:
                self._make_it_end(policy, reached, options, free)
            values, denominator = evaluate(self.arena, groups, policy, outside, {*roots, *compared})
            better: dict[int, dict[int, int]] = {1: {}, -1: {}}
            first = {}
            for node, places in in_cycles.items():
                tick()
                worth = {place: sides[node] * values[moves[node][place]] for place in places}
                first[node] = max(places, key=worth.__getitem__)
                if worth[first[node]] > worth[policy[node]]:
                    better[sides[node]][node] = first[node]
            if not better[1] and not better[-1]:
                self.policy |= policy | first
                return [Fraction(values[root], denominator) for root in roots]
            policy |= better[-self._leader] or better[self._leader]
            free = self._is_the_followers

    def _is_the_followers(self, node: int) -> bool:
        return self.arena.sides[node] == -self._leader

    def _contenders(self, roots: Sequence[int]) -> tuple[list[int], dict[int, list[int]]]:
        """The nodes that options which may be best can reach, and those options."""
        reached = list(dict.fromkeys(roots))
        seen, options, (moves, _, sides, _) = set(reached), {}, self.arena
        for node in reached:
            if not node % 64:
                tick()
            targets = moves[node]
            if sides[node]:
                if node in self.policy:
                    places = [self.policy[node]]
                elif node in self._unbounded:
                    places = list(range(len(targets)))
                else:
                    places = self._bounds.contenders(node)
                options[node], targets = places, [targets[place] for place in places]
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
        free: Callable[[int], bool],
    ) -> None:
        """Change `free` choices, where that is needed, so that play can end from every node."""
        moves = self.arena.moves
        users: dict[int, list[tuple[int, int]]] = {node: [] for node in nodes}
        for node in nodes:
            tick()
            for place in options.get(node) or range(len(moves[node])):
                users[moves[node][place]].append((node, place))
        waiting = [node for node in nodes if not moves[node]]
        ending, detours = set(waiting), list[tuple[int, int]]()
        while waiting or detours:
            if not waiting:
                node, place = detours.pop()
                if node not in ending:
                    policy[node], waiting = place, [node]
                    ending.add(node)
                continue
            tick()
            for node, place in users[waiting.pop()]:
                if node not in ending and policy.get(node, place) == place:
                    ending.add(node)
                    waiting.append(node)
                elif node not in ending and free(node):
                    detours.append((node, place))
        if stuck := [node for node in nodes if node not in ending]:
            raise Endless(stuck, by_choice=True)
