"""Computes the exact values of a game's nodes under a policy, for `policy_iteration.py`.

Each node gets a formula in terms of other nodes. Cycles are removed by elimination, so that x = (x
+ y + z) / 3 becomes x = (y + z) / 2. The formulas are then evaluated from the ends backwards, in
integers over one common denominator, as in `solve/one_pass.py`.
"""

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
"""A node's value as (other nodes, their integer factors, the divisor of the sum).

An open choice has no factors, and takes the best of the other nodes.
"""
_NODES_BETWEEN_CHECKS = 256
"""How often the limits are checked. Checking more often stops sooner, but costs time."""
_SHORT_BITS = 2**28
"""If all the values together take more bits than this, time is spent on freeing them early."""


def evaluate(
    arena: Arena,
    groups: Sequence[list[int]],
    policy: dict[int, int],
    open_choices: Mapping[int, Sequence[int]],
    wanted: set[int],
) -> tuple[dict[int, int], int]:
    """Returns the values of at least the `wanted` nodes as numerators, and their denominator.

    Play must end under the policy. `groups` are the components, each after those that it leads to.
    `open_choices` gives the candidate options of choices that are on no cycle. Those are decided
    here, and `policy` is updated with the first best option of each.
    """
    moves, weights, sides, gains = arena

    def formula(node: int) -> _Formula:
        if node in open_choices:
            return [moves[node][option] for option in open_choices[node]], (), 1
        if sides[node]:
            return (moves[node][policy[node]],), (1,), 1
        if node in gains:
            gain, unit = gains[node].as_integer_ratio()
            return (CONSTANT, *moves[node]), (gain, unit), unit
        return moves[node], weights[node], sum(weights[node])

    formulas: dict[int, _Formula] = {}
    entries = set(wanted)
    for count, members in enumerate(reversed(groups)):
        if not count % _NODES_BETWEEN_CHECKS:
            tick()
        of_group = {node: formula(node) for node in members}
        if len(members) > 1 or members[0] in moves[members[0]]:
            of_group = dict(reversed(_acyclic(of_group, entries).items()))
        formulas.update(of_group)
        for others, _, _ in of_group.values():
            entries.update(others)
    ordered = list(reversed(formulas.items()))

    divisions = (((node,), others, total) for node, (others, _, total) in ordered)
    denominator, last_use = common_denominator(divisions), None
    values, bits = {CONSTANT: denominator}, denominator.bit_length()
    if bits * len(ordered) > _SHORT_BITS:  # free each value after its last use
        last_use = {other: node for node, (others, _, _) in ordered for other in others}
    at = values.__getitem__
    for count, (node, (others, factors, total)) in enumerate(ordered):
        if last_use or not count % _NODES_BETWEEN_CHECKS:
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
    """Returns a component's formulas without cycles, each after those that it refers to.

    `entries` are the nodes whose values are needed from outside. Other nodes on a cycle may be left
    out.
    """
    nodes = list(formulas)
    index_of = {node: index for index, node in enumerate(nodes)}
    graph = [[index_of[o] for o in others if o in index_of] for others, _, _ in formulas.values()]
    finishing, found = [0] * len(nodes), dict[int, _Formula]()
    order = components(graph, finishing)
    component_of = {
        index: component for component, members in enumerate(order) for index in members
    }
    entered = {
        nodes[j]
        for i, targets in enumerate(graph)
        for j in targets
        if component_of[j] != component_of[i]
    }
    entered.update(entries.intersection(nodes))
    for members in order:
        if len(members) == 1 and members[0] not in graph[members[0]]:
            found[nodes[members[0]]] = formulas[nodes[members[0]]]
            continue
        # Eliminate the entries last, and those with short rows first, to keep the other rows short.
        members.sort(
            key=lambda i: (1, len(graph[i])) if nodes[i] in entered else (0, -finishing[i])
        )
        found |= _without_cycles({nodes[i]: formulas[nodes[i]] for i in members}, entered)
    return found


def _without_cycles(given: dict[int, _Formula], entries: set[int]) -> dict[int, _Formula]:
    """Returns formulas for a component's entries that refer only to nodes outside it."""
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
