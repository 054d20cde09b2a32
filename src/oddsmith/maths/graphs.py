"""Algorithms on directed graphs, mostly for the solvers in `solve/`.

The vertices are 0, 1, 2 and so on, and a graph is given as the successors of each vertex.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from heapq import heapify, heappop, heappush
from math import gcd

from oddsmith.limits import tick

Graph = Sequence[Iterable[int]]


def components(
    graph: Graph, finishing: list[int] | None = None, roots: Iterable[int] | None = None
) -> list[list[int]]:
    """Returns the strongly connected components, each after all those that it can reach.

    This is Tarjan's algorithm without recursion. If `roots` are given, only the vertices that they
    reach are included. If a `finishing` list is given, it is filled with the time at which the
    search left each vertex. An edge leads to a later time only if it closes a cycle.
    """
    finished, finish_time = len(graph) + 1, 0
    rank = [0] * len(graph)
    found: list[list[int]] = []
    stack: list[int] = []
    for root in range(len(graph)) if roots is None else roots:
        if rank[root]:
            continue
        stack.append(root)
        rank[root] = len(stack)
        path = [(root, iter(graph[root]), rank[root])]
        while path:
            vertex, successors, own_rank = path[-1]
            lowest = rank[vertex]
            for other in successors:
                if (seen := rank[other]) < lowest:
                    if not seen:
                        stack.append(other)
                        rank[vertex], rank[other] = lowest, len(stack)
                        path.append((other, iter(graph[other]), len(stack)))
                        break
                    lowest = seen
            else:
                path.pop()
                finish_time += 1
                if finishing:
                    finishing[vertex] = finish_time
                if not finish_time % 256:
                    tick()
                if lowest == own_rank:
                    found.append(stack[own_rank - 1 :])
                    del stack[own_rank - 1 :]
                    for member in found[-1]:
                        rank[member] = finished
                else:
                    rank[vertex] = lowest
                    rank[path[-1][0]] = min(rank[path[-1][0]], lowest)
    return found


def cyclic_classes(graph: Graph) -> list[list[int]]:
    """Splits a strongly connected graph into as many classes as its period, and returns them.

    Every edge leads from one class to the next, or from the last class to the first. In a game in
    which two players strictly alternate, the classes would be the turns of each player.
    """
    level, queue, period = {0: 0}, [0], 0
    for vertex in queue:
        tick()
        for other in graph[vertex]:
            if other not in level:
                level[other] = level[vertex] + 1
                queue.append(other)
            period = gcd(period, level[vertex] + 1 - level[other])
    classes: list[list[int]] = [[] for _ in range(period or 1)]
    for vertex, depth in level.items():
        classes[depth % len(classes)].append(vertex)
    return classes


def _successors_and_predecessors(graph: Graph) -> tuple[list[set[int]], list[set[int]]]:
    forward = [set(successors) for successors in graph]
    backward: list[set[int]] = [set() for _ in graph]
    for vertex, successors in enumerate(forward):
        for other in successors:
            backward[other].add(vertex)
    return forward, backward


def cycle_breakers(graph: Graph) -> list[int]:
    """Returns a small set of vertices that every cycle passes through (a feedback vertex set).

    The graph must be strongly connected and have no self-loops. The greedy search keeps removing
    the vertex with the largest product of in-degree and out-degree. Any cyclic class also breaks
    every cycle, so the smallest is returned if it beats the greedy set.
    """
    forward, backward = _successors_and_predecessors(graph)
    heap = [(-len(forward[v]) * len(backward[v]), v) for v in range(len(graph))]
    heapify(heap)
    chosen = []
    while heap:
        tick()
        score, vertex = heappop(heap)
        if (current_score := -len(forward[vertex]) * len(backward[vertex])) != score:
            if current_score:
                heappush(heap, (current_score, vertex))
            continue
        chosen.append(vertex)
        acyclic = [vertex]
        for removed in acyclic:
            for near, far in ((forward, backward), (backward, forward)):
                for other in near[removed]:
                    far[other].discard(removed)
                    if not far[other]:
                        acyclic.append(other)
                near[removed] = set()
    return min(chosen, *cyclic_classes(graph), key=len)


def narrow_order(graph: Graph, widest: int) -> list[int] | None:
    """Returns an order for Gaussian elimination that keeps the graph sparse, or None.

    Eliminating a vertex joins each of its predecessors to each of its successors. The vertex with
    the fewest such pairs goes next, and the search gives up if that is more than `widest`.
    """
    forward, backward = _successors_and_predecessors(graph)
    heap = [(len(forward[v]) * len(backward[v]), v) for v in range(len(graph))]
    heapify(heap)
    order: dict[int, None] = {}
    while heap:
        tick()
        score, vertex = heappop(heap)
        if vertex in order or score != len(forward[vertex]) * len(backward[vertex]):
            continue
        if score > widest:
            return None
        order[vertex] = None
        for near, far in ((forward, backward), (backward, forward)):
            for other in near[vertex]:
                far[other] |= far[vertex]
                far[other] -= {vertex, other}
        for other in forward[vertex] | backward[vertex]:
            heappush(heap, (len(forward[other]) * len(backward[other]), other))
    return list(order)
