"""Writes out a comprehension over a short list, with one copy of its body for each item.

    before                          after, if `hp` is expected to have two items
    [h - 1 for h in hp]             if len(hp) == 2 then [hp[0] - 1, hp[1] - 1]
                                    else [h - 1 for h in hp]

The test makes the result right even if the expectation is wrong. Where the length can be proved,
propagation removes the test. The copies share their nodes, because lowering gives the variables of
each copy their own registers.
"""

from __future__ import annotations

from oddsmith.core import operations as ops
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    Each,
    Node,
    Pattern,
    Read,
    Variable,
)
from oddsmith.core.recipes import LENGTH
from oddsmith.core.substitution import operands
from oddsmith.graph.operands import Lets, named
from oddsmith.model.values import TRUE
from oddsmith.rewrites import pool_operations


def unrolled(node: Each, length: int) -> Node:
    """Returns the comprehension for a list of this length. Its list must be read from a name."""
    span, (items, condition, body) = node.span, node.parts
    keeps_all = isinstance(condition, Constant) and bool(condition.value) and not node.flattens
    lets: Lets = []
    results: list[Node] = []
    so_far: Node = Constant(span, ())
    for index in range(length):
        item = [(node.pattern, Apply(span, ops.INDEX, items, Constant(span, index)))]
        if keeps_all:
            results.append(named(Block(span, item, body), lets))
        else:
            piece = body if node.flattens else Apply(span, ops.LIST, body)
            longer = Branch(span, [condition, so_far, Apply(span, ops.JOIN_LISTS, so_far, piece)])
            so_far = named(Block(span, item, longer), lets)
    whole = Apply(span, ops.LIST, *results) if results else so_far
    return Block(span, lets, whole if node.ordered else Apply(span, ops.AS_POOL, whole))


def guarded(node: Each, length: int, otherwise: Each) -> Node:
    span = node.span
    actual = Apply(span, LENGTH, node.parts[0])
    has_that_length = Apply(span, ops.COMPARISONS["=="], actual, Constant(span, length))
    return Branch(span, [has_that_length, otherwise, unrolled(node, length)])


def as_a_comprehension(node: Node) -> Node | None:
    """Undoes the rewrite that maps the faces of a pool, for a source that is really a list."""
    if not (parts := operands(node, pool_operations.MAP, pool_operations.MAP_THEN_ASK)):
        return None
    span, (pool, recipe, question), item = node.span, parts, Variable("", settled=True)
    assert isinstance(recipe, Defer)
    (source,) = operands(pool, ops.AS_POOL) or (pool,)
    body = Call(span, recipe.procedure, [Read(span, item)])
    each_parts = Apply(span, ops.ITEMS, source), Constant(span, TRUE), body
    each = Each(span, Pattern((item,)), each_parts, flattens=True)
    made = Apply(span, ops.AS_POOL, each)
    is_asked = not (isinstance(question, Constant) and question.value is None)
    return Apply(span, ops.ASK, made, question) if is_asked else made
