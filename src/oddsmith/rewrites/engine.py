"""`Rewriter`, which walks the IR from the leaves up and lets a function replace each node.

Every optimisation in this folder uses it. It builds new nodes and procedures, so the original
IR stays valid and can still be run as written.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from copy import copy

from oddsmith.core.analysis import is_shallow
from oddsmith.core.ir import Call, Defer, Node, Procedure
from oddsmith.limits import tick

REWRITING: ContextVar[bool] = ContextVar("rewriting", default=True)
"""Switches all rewrites on or off, and with them the shortcuts of a graph."""

Visit = Callable[[Node, Node], Node]
"""Takes a node, and the same node with its parts already rewritten. Returns its replacement."""


class Rewriter:
    """Applies `visit` once to each node, including those in the bodies of procedures."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._nodes: dict[Node, Node] = {}
        self._procedures: dict[Procedure, Procedure] = {}
        self._waiting: list[Procedure] = []

    def rewritten(self, root: Node) -> Node:
        """Returns the rewritten form of a whole program."""
        result = self.node(root)
        while self._waiting:
            procedure = self._waiting.pop()
            procedure.body = self.node(procedure.body)
        return result

    def node(self, node: Node) -> Node:
        """Returns the rewritten form of one node. Bodies of deep procedures are only queued."""
        result = self._nodes.get(node)
        if result is None:
            tick()
            parts = tuple([self.node(part) for part in node.parts])
            result = node if parts == node.parts else node.having(parts)
            if isinstance(result, (Call, Defer)):
                if (procedure := self._procedure(result.procedure)) is not result.procedure:
                    result = result.having(parts)
                    result.procedure = procedure
            result = self._nodes[node] = self._visit(node, result)
            self._nodes[result] = result
        return result

    def _procedure(self, procedure: Procedure) -> Procedure:
        """Returns the rewritten copy of a procedure.

        The body of a deep or recursive one is queued for later, so that Python's stack cannot
        overflow.
        """
        duplicate = self._procedures.get(procedure)
        if duplicate is None:
            duplicate = self._procedures[procedure] = copy(procedure)
            self._procedures[duplicate] = duplicate
            if is_shallow(procedure):
                duplicate.body = self.node(procedure.body)
            else:
                self._waiting.append(duplicate)
        return duplicate
