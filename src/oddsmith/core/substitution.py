"""The one substitution and the one copy. With them the IR stays a tree whose binders are unique."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from oddsmith.core.analysis import deferred
from oddsmith.core.ir import (
    Apply,
    Block,
    Call,
    Defer,
    Each,
    Loop,
    Node,
    Operation,
    Pattern,
    Procedure,
    Read,
    Variable,
    bound_by,
    in_sequence,
)
from oddsmith.core.operations import ATTEMPT, FORCE
from oddsmith.limits import tick


def operands(node: Node, *operations: Operation) -> tuple[Node, ...]:
    """The node's parts if it applies one of these operations, and otherwise none."""
    return node.parts if isinstance(node, Apply) and node.operation in operations else ()


def block_of(like: Node, lets: list[tuple[Pattern, Node]], result: Node) -> Node:
    return Block(like.span, lets, result) if lets else result


def substituted(node: Node, replacement: Callable[[Node], Node | None]) -> Node:
    """The tree with each outermost node for which there is a `replacement` replaced.

    That is asked once for each place, and must not give the same node for two.
    """
    if (found := replacement(node)) is not None:
        return found
    tick()
    parts = tuple([substituted(part, replacement) for part in node.parts])
    return node if parts == node.parts else node.having(parts)


def copied(root: Node, renamed: Mapping[Variable, Variable] | None = None) -> Node:
    """The same tree with new nodes and new binders. It reads the `renamed` variables instead.

    A procedure is copied only if it captures a variable that changes.
    """
    variables, procedures = dict(renamed or {}), dict[Procedure, Procedure]()

    def bind(old: tuple[Variable, ...] | list[Variable]) -> tuple[Variable, ...]:
        variables.update({v: Variable(v.name, v.settled, v.is_recipe) for v in old})
        return tuple([variables[v] for v in old])

    def pattern(old: Pattern) -> Pattern:
        return Pattern(tuple([variables[v] for v in old.variables]), old.unpacks)

    def procedure(old: Procedure) -> Procedure:
        if old not in procedures and not variables.keys().isdisjoint(old.captures):
            # A rewritten procedure has the binders of its original, which its body may still call.
            outer = dict(variables)
            new = procedures[old] = Procedure(old.name, bind(old.parameters))
            new.captures = in_sequence([variables.get(v, v) for v in old.captures])
            new.recursive, new.plan = old.recursive, old.plan and variables[old.plan]
            new.arities = old.arities
            new.facts = old.facts._replace(reads=frozenset(new.captures))
            new.body = copy(old.body)
            variables.update(outer)
        return procedures.get(old, old)

    def copy(node: Node) -> Node:
        tick()
        bind(bound_by(node))
        twin = node.having([copy(part) for part in node.parts])
        match twin:
            case Read():
                twin.variable = variables.get(twin.variable, twin.variable)
            case Block():
                twin.patterns = tuple(map(pattern, twin.patterns))
            case Each():
                twin.pattern = pattern(twin.pattern)
            case Loop():
                twin.pattern, twin.steps = pattern(twin.pattern), variables[twin.steps]
            case Call() | Defer():
                twin.procedure = procedure(twin.procedure)
        return twin

    return copy(root)


def attempted(node: Node) -> Node:
    """The node, for a place that the program as written might not reach. See `forced`."""
    return Apply(node.span, ATTEMPT, deferred(node))


def forced(like: Node, variable: Variable) -> Node:
    """For the place where the node stood: reads what was attempted, and has its error."""
    return Apply(like.span, FORCE, Read(like.span, variable))
