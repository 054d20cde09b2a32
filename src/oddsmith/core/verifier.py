"""Checks the invariants of the IR, on which every rewrite relies. Only the tests switch it on.

The IR must be a tree. Each variable must be bound once, and read only within its scope. A pool must
not stand where a value is needed, nor a value where a recipe is.
"""

from __future__ import annotations

from contextvars import ContextVar

from oddsmith.core.analysis import is_a_pool, reads
from oddsmith.core.ir import (
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    Each,
    Loop,
    Node,
    Pattern,
    Procedure,
    Read,
    Sum,
    Variable,
)

VERIFYING: ContextVar[bool] = ContextVar("verifying", default=False)


class BrokenInvariant(Exception):
    """Reports a bug in oddsmith, and not a mistake in the mechanic."""


def verified(node: Node, by: str, instead_of: Node | None = None, *, whole: bool = True) -> Node:
    """Checks and returns the node. `by` names the rewrite that made it, for the error message.

    The node may read only the variables that the node `instead_of` read. The bodies of its
    procedures are checked only if `whole` is true.
    """
    if VERIFYING.get():
        verifier = _Verifier(by)
        verifier.check(node, reads(instead_of) if instead_of else frozenset())
        for procedure in verifier.procedures if whole else ():
            verifier.bind(Pattern(procedure.parameters, unpacks=True), procedure.body)
            verifier.check(procedure.body, frozenset(procedure.parameters + procedure.captures))
    return node


class _Verifier:
    """Walks a tree, and remembers the nodes, variables and procedures that it has met."""

    def __init__(self, by: str) -> None:
        self._by = by
        self._nodes: set[Node] = set()
        self._bound: set[Variable] = set()
        self.procedures: list[Procedure] = []

    def _need(self, holds: object, problem: str, node: Node) -> None:
        if not holds:
            raise BrokenInvariant(f"after {self._by}, {problem}: `{node.span.text}`")

    def bind(self, pattern: Pattern, value: Node) -> frozenset[Variable]:
        self._need(self._bound.isdisjoint(pattern.variables), "a variable is bound twice", value)
        self._need(pattern.unpacks or len(pattern.variables) == 1, "a pattern is too wide", value)
        self._bound.update(pattern.variables)
        return frozenset(pattern.variables)

    def check(self, node: Node, scope: frozenset[Variable]) -> None:
        """Checks the node and its parts, given the variables that are in `scope` there."""
        self._need(node not in self._nodes, "a node has two parents", node)
        self._nodes.add(node)
        self._check_kinds(node)
        scopes = [scope] * len(node.parts)
        match node:
            case Read():
                self._need(node.variable in scope, "a variable is out of scope", node)
            case Block():
                for index, (pattern, value) in enumerate(node.lets, 1):
                    scopes[index] = scopes[index - 1] | self.bind(pattern, value)
            case Each():
                scopes[1:] = [scope | self.bind(node.pattern, node)] * 2
            case Loop():
                scopes[2:] = [scope | self.bind(node.pattern, node)] * 3
                scopes[4] |= self.bind(Pattern((node.steps,)), node)
            case Call() | Defer():
                self._need(scope >= {*node.procedure.captures}, "a capture is out of scope", node)
                if node.procedure not in self.procedures:
                    self.procedures.append(node.procedure)
        for part, inner in zip(node.parts, scopes, strict=True):
            self.check(part, inner)

    def _check_kinds(self, node: Node) -> None:
        """Checks the number of the node's parts, and that each gives the right kind of operand."""
        stored: list[tuple[Variable, Node]] = []
        settled: tuple[Node, ...] = ()
        match node:
            case Sum():
                self._need(len(node.signs) == len(node.parts), "a term has no sign", node)
            case Branch():
                self._need(len(node.parts) > 1, "a branch leads nowhere", node)
                settled = node.parts[:1]
            case Block():
                self._need(len(node.patterns) == len(node.parts) - 1, "a `let` is empty", node)
                stored = [(pattern.variables[0], value) for pattern, value in node.lets]
            case Each():
                settled = node.parts
            case Loop():
                stored = [(node.pattern.variables[0], node.parts[i]) for i in (0, 3)]
                settled = node.parts[1:3]
            case Call():
                parameters = node.procedure.parameters
                self._need(len(parameters) == len(node.parts), "a call lacks arguments", node)
                stored = list(zip(parameters, node.parts, strict=True))
        for variable, value in stored:
            is_recipe = isinstance(value, Defer) or (
                isinstance(value, Read) and value.variable.is_recipe
            )
            fits = is_recipe == variable.is_recipe or isinstance(value, Constant)
            self._need(fits, "a recipe and a value are mixed up", value)
            settled += (value,) if variable.settled else ()
        for part in settled:
            self._need(not is_a_pool(part), "a pool stands where a value must", part)
