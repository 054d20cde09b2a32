"""Shrinks a chain by merging nodes that have the same future.

If states 1 and 2 both move to 3 or 4 with the same odds, then every move to 2 can go to 1 instead,
and state 2 drops out of the equations. Only such cheap cases are found, so the result need not be
the smallest possible chain.
"""

from __future__ import annotations

from collections.abc import Hashable

from oddsmith.limits import tick
from oddsmith.solve.chain import END, STATE, Chain, Row, merged_row

_ITSELF = -1
"""Replaces a node's own id in its row, so that the self-loops of two nodes compare as equal."""


def quotient(chain: Chain) -> Chain:
    """Returns a chain that reaches the same ends as this closed one, in the same number of steps.

    The nodes keep their ids. Those that were merged away can no longer be reached.
    """
    rows, heights, stand_in = list(chain.rows), chain.heights, list(range(len(chain.rows)))

    def merged(row: Row) -> Row:
        tick()
        targets = [stand_in[stand_in[target]] for target in row[0]]
        return merged_row(targets, *row[1:]) if targets != list(row[0]) else row

    # States whose only move leads to the same node become one state. If that node lies within a
    # step, the state takes over its moves.
    passing: dict[int, int] = {}
    for node, (targets, weights, total) in enumerate(rows):
        if heights[node] == STATE and len(targets) == 1 and weights[0] == total:
            stand_in[node] = passing.setdefault(targets[0], node)
    for target, node in passing.items():
        rows[node] = rows[target if heights[target] > STATE else node]
    rows = [merged(row) if stand_in[node] == node else row for node, row in enumerate(rows)]

    # Merge nodes with equal rows, from the ends backwards. Nodes on a cycle are left alone, unless
    # it is only a self-loop.
    seen: dict[Hashable, int] = {}
    order = chain.with_rows(rows, chain.start.then(stand_in.__getitem__)).components()
    for members in order:
        if len(members) == 1 and heights[node := members[0]] != END:
            targets, weights, total = merged(rows[node])
            moves = zip([_ITSELF if t == node else t for t in targets], weights, strict=True)
            stand_in[node] = seen.setdefault((heights[node], frozenset(moves), total), node)
    for node in [node for members in order for node in members]:
        rows[node] = merged(rows[node])
    return chain.with_rows(rows, chain.start.then(lambda node: stand_in[stand_in[node]]))
