"""A smaller chain with the same future: nodes that lead to the same things become one."""

from __future__ import annotations

from collections.abc import Hashable

from oddsmith.limits import tick
from oddsmith.solve.chain import END, STATE, Chain, Row, merged_row

_ITSELF = -1


def quotient(chain: Chain) -> Chain:
    """Of a closed chain. It takes the same steps to the same ends."""
    rows, heights, same = list(chain.rows), chain.heights, list(range(len(chain.rows)))

    def merged(row: Row) -> Row:
        tick()
        targets = [same[same[target]] for target in row[0]]
        return merged_row(targets, *row[1:]) if targets != list(row[0]) else row

    # States that pass straight on to one node are one state, which takes over that node's moves.
    passing: dict[int, int] = {}
    for node, (targets, weights, total) in enumerate(rows):
        if heights[node] == STATE and len(targets) == 1 and weights[0] == total:
            same[node] = passing.setdefault(targets[0], node)
    for target, node in passing.items():
        rows[node] = rows[target if heights[target] > STATE else node]
    rows = [merged(row) if same[node] == node else row for node, row in enumerate(rows)]

    # Of the others, those are compared that are on no cycle but with themselves.
    seen: dict[Hashable, int] = {}
    order = chain.with_rows(rows, chain.start.then(same.__getitem__)).components()
    for members in order:
        if len(members) == 1 and heights[node := members[0]] != END:
            targets, weights, total = merged(rows[node])
            moves = zip([_ITSELF if t == node else t for t in targets], weights, strict=True)
            same[node] = seen.setdefault((heights[node], frozenset(moves), total), node)
    for node in [node for members in order for node in members]:
        rows[node] = merged(rows[node])
    return chain.with_rows(rows, chain.start.then(lambda node: same[same[node]]))
