"""Helpers for taking the IR apart and putting it together, which all rewrites share.

The IR must stay a tree in which each variable is bound once. So a rewrite that needs an expression
in two places must use `copied`, which gives the copy variables of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from oddsmith.core.analysis import deferred, may_be_pool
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
    Sum,
    Variable,
    bound_by,
    in_sequence,
)
from oddsmith.core.operations import ATTEMPT, FORCE, SETTLE
from oddsmith.limits import tick
from oddsmith.source import Span


def operands(node: Node, *operations: Operation) -> tuple[Node, ...]:
    """Returns the node's parts if it applies one of these operations, and otherwise `()`."""
    return node.parts if isinstance(node, Apply) and node.operation in operations else ()


def block_of(like: Node, lets: list[tuple[Pattern, Node]], result: Node) -> Node:
    """Returns a block with the span of `like`, or just the result if there are no `let`s."""
    return Block(like.span, lets, result) if lets else result


def lets_of(node: Node) -> list[tuple[Pattern, Node]]:
    """Returns the `let`s of a block, and none for any other node."""
    return node.lets if isinstance(node, Block) else []


def substituted(node: Node, replacement: Callable[[Node], Node | None]) -> Node:
    """Returns the tree with each outermost node replaced for which `replacement` returns a node.

    `replacement` is called once for each node, and must not return the same new node twice.
    """
    if (found := replacement(node)) is not None:
        return found
    tick()
    parts = tuple([substituted(part, replacement) for part in node.parts])
    return node if parts == node.parts else node.having(parts)


def copied(root: Node, renamed: Mapping[Variable, Variable] | None = None) -> Node:
    """Returns a copy of the tree with new nodes and new bound variables.

    The copy reads the `renamed` variables in place of the old ones. A procedure is copied only if
    it captures a variable that changes.
    """
    variables, procedures = dict(renamed or {}), dict[Procedure, Procedure]()

    def bind(old: tuple[Variable, ...] | list[Variable]) -> tuple[Variable, ...]:
        variables.update({v: Variable(v.name, v.settled, v.is_recipe) for v in old})
        return tuple([variables[v] for v in old])

    def pattern(old: Pattern) -> Pattern:
        return Pattern(tuple([variables[v] for v in old.variables]), old.unpacks)

    def procedure(old: Procedure) -> Procedure:
        """Returns the procedure that the copy is to call in place of `old`."""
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
        """Copies one node and its parts."""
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
    """Wraps a node that is moved to where it runs even if the original would not have been reached.

    An error in it is stored, and `forced` raises it. So `a > 0 and 6 / a > 1` never divides by
    zero.
    """
    return Apply(node.span, ATTEMPT, deferred(node))


def forced(like: Node, variable: Variable) -> Node:
    """Returns the node that reads an `attempted` value, for where the original expression stood."""
    return Apply(like.span, FORCE, Read(like.span, variable))


def settled(node: Node) -> Node:
    """Returns IR that gives the node's result as a value, and never as a pool."""
    if not may_be_pool(node):
        return node
    if isinstance(node, Block):
        return node.having([*node.parts[:-1], settled(node.parts[-1])])
    return Apply(node.span, SETTLE, node)


def sum_of(span: Span, signs: tuple[str, ...], terms: Sequence[Node]) -> Sum:
    """Returns the IR that adds and subtracts the terms, none of which may be cards."""
    # Only terms before the first minus and the first number can join into one pool.
    joinable = [sign == "+" and may_be_pool(term) for sign, term in zip(signs, terms, strict=True)]
    joined = [*joinable, False].index(False)
    joined = 0 if joined == 1 else joined
    return Sum(span, signs, [*terms[:joined], *map(settled, terms[joined:])], joined > 0)
