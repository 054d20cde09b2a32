"""The exact values of a game's nodes, once every choice on a cycle is fixed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import lcm
from operator import mul

from oddsmith.limits import check_bytes, tick
from oddsmith.maths.graphs import components
from oddsmith.solve.elimination import CONSTANT, Equation, eliminate
from oddsmith.solve.games.arena import Arena
from oddsmith.solve.one_pass import common_denominator

_Formula = tuple[Sequence[int], Sequence[int], int]
"""Other nodes, their whole factors, and what the sum is divided by. A choice has no factors."""
_BATCH = 256
_SHORT_BITS = 2**28


def evaluate(
    arena: Arena,
    groups: Sequence[list[int]],
    policy: dict[int, int],
    open_choices: Mapping[int, Sequence[int]],
    wanted: set[int],
) -> tuple[dict[int, int], int]:
    """The `wanted` values, as numerators over one denominator. Play must end under the policy.

    The groups are components, each after those that it leads to. Each of the `open_choices` is on
    no cycle, and the policy is given the first best of its places.
    """
    moves, weights, sides, gains = arena

    def formula(node: int) -> _Formula:
        if node in open_choices:
            return [moves[node][place] for place in open_choices[node]], (), 1
        if sides[node]:
            return (moves[node][policy[node]],), (1,), 1
        if node in gains:
            gain, unit = gains[node].as_integer_ratio()
            return (CONSTANT, *moves[node]), (gain, unit), unit
        return moves[node], weights[node], sum(weights[node])

    formulas: dict[int, _Formula] = {}
    entries = set(wanted)
    for count, members in enumerate(reversed(groups)):
        if not count % _BATCH:
            tick()
        own = {node: formula(node) for node in members}
        if len(members) > 1 or members[0] in moves[members[0]]:
            own = dict(reversed(_acyclic(own, entries).items()))
        formulas.update(own)
        for others, _, _ in own.values():
            entries.update(others)
    ordered = list(reversed(formulas.items()))

    divisions = (((node,), others, total) for node, (others, _, total) in ordered)
    denominator, last_use = common_denominator(divisions), None
    values, bits = {CONSTANT: denominator}, denominator.bit_length()
    if bits * len(ordered) > _SHORT_BITS:  # then each value is freed when it has been used
        last_use = {other: node for node, (others, _, _) in ordered for other in others}
    at = values.__getitem__
    for count, (node, (others, factors, total)) in enumerate(ordered):
        if last_use or not count % _BATCH:
            check_bytes(len(values) * bits // 8)
        if not factors:
            worth = list(map(at, others))
            values[node] = best = max(worth) if sides[node] > 0 else min(worth)
            policy[node] = open_choices[node][worth.index(best)]
        elif factors == (1,) and total == 1:
            values[node] = values[others[0]]
        else:
            values[node] = sum(map(mul, factors, map(at, others))) // total
        if last_use:
            for other in {o for o in others if last_use[o] == node and o not in wanted}:
                del values[other]
    return values, denominator


def _acyclic(formulas: dict[int, _Formula], entries: set[int]) -> dict[int, _Formula]:
    """Those of a component, in order, with the cycles that the policy leaves in it solved."""
    nodes = list(formulas)
    places = {node: place for place, node in enumerate(nodes)}
    graph = [[places[o] for o in others if o in places] for others, _, _ in formulas.values()]
    finishing, found = [0] * len(nodes), dict[int, _Formula]()
    order = components(graph, finishing)
    home = {place: number for number, members in enumerate(order) for place in members}
    entered = {nodes[j] for i, targets in enumerate(graph) for j in targets if home[j] != home[i]}
    entered.update(entries.intersection(nodes))
    for members in order:
        if len(members) == 1 and members[0] not in graph[members[0]]:
            found[nodes[members[0]]] = formulas[nodes[members[0]]]
            continue
        # Short rows go first among the entries, which keeps the other rows short.
        members.sort(
            key=lambda i: (1, len(graph[i])) if nodes[i] in entered else (0, -finishing[i])
        )
        found |= _without_cycles({nodes[i]: formulas[nodes[i]] for i in members}, entered)
    return found


def _without_cycles(given: dict[int, _Formula], entries: set[int]) -> dict[int, _Formula]:
    """The formulas of a component's entries in terms of what lies beyond it, by elimination."""
    rows: dict[int, Equation] = {
        i: {j: Fraction(factor, total) for j, factor in zip(others, factors, strict=False)}
        for i, (others, factors, total) in given.items()
    }
    eliminate(rows, given, entries)
    rows = {i: row for i, row in rows.items() if i in entries}
    totals = {i: lcm(*[share.denominator for share in row.values()]) for i, row in rows.items()}
    return {
        i: (list(row), [int(share * totals[i]) for share in row.values()] or [0], totals[i])
        for i, row in rows.items()
    }
