"""Rules that let a block forget its rolls sooner, so that it has fewer cases to enumerate.

The exact back end keeps one case for each combination of the variables that will still be read.
Each rule returns the new node, or None if it does not apply.
"""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import TypeGuard

from oddsmith.core import operations as ops
from oddsmith.core.analysis import facts, is_quick, is_random, may_be_pool, reads
from oddsmith.core.clauses import COUNT, SCORING
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Each,
    Loop,
    Node,
    Pattern,
    Read,
    Sum,
    Variable,
    bound_by,
)
from oddsmith.core.recipes import APPLIED
from oddsmith.core.substitution import attempted, block_of, copied, forced, operands, substituted
from oddsmith.model.questions import HIGHEST, LOWEST, TOTAL
from oddsmith.model.values import FALSE, TRUE, Truth

_FEWEST_LETS_TO_FOLD = 3
"""A running result adds `let`s of its own, which saves nothing over fewer rolls than this."""
_MOST_NESTING = 40
"""Inlining stops at this depth of nesting. Deeper expressions could overflow Python's stack."""
_MOST_TERMS = 40
"""A sum is merged into another only below this many terms, since each merge copies them all."""
_Lets = dict[int, list[tuple[Pattern, Node]]]
"""The new `let`s to insert after each existing one, by the index of that one."""


def inline_lets(node: Node) -> Node | None:
    """Moves a roll to the place where it is read, if it is certain to be read exactly once.

        before    let a = d6; let b = d8; a + b
        after     d6 + d8

    The sum is then one convolution, and not 48 cases. A `let` that depends on a roll which stays in
    the block stays too, because it merges the cases of that roll.
    """
    assert isinstance(node, Block)
    parts, readers = list(node.parts), defaultdict[Variable, list[int]](list)
    for index, part in enumerate(parts):
        for variable in reads(part):
            readers[variable].append(index)
    staying, rolled = list[tuple[Pattern, Node]](), set[Variable]()
    for index, pattern in enumerate(node.patterns):
        value, (variable, *_) = parts[index], pattern.variables
        is_independent = reads(value).isdisjoint(rolled)
        if (
            is_independent
            and is_random(value)
            and not pattern.unpacks
            and len(readers[variable]) == 1
        ):
            (reader,) = readers[variable]
            fits = facts(value).height + facts(parts[reader]).height <= _MOST_NESTING
            if fits and _reads_exactly_once(parts[reader], variable):
                parts[reader] = substituted(parts[reader], partial(_in_place_of, variable, value))
                continue
        staying.append((pattern, value))
        if is_random(value) or not is_independent:
            rolled.update(pattern.variables)
    return block_of(node, staying, parts[-1]) if len(staying) < len(node.patterns) else None


def _reads_exactly_once(node: Node, variable: Variable) -> bool:
    """Returns whether evaluating the node is certain to read the variable exactly once."""
    while not isinstance(node, Read):
        reading = [index for index, part in enumerate(node.parts) if variable in reads(part)]
        if len(reading) != 1 or (isinstance(node, Call) and variable in node.procedure.captures):
            return False
        if operands(node, APPLIED):  # this operation needs operands that are already rolled
            return False
        is_a_limit = isinstance(node, Loop) and reading[0] == 1
        if reading[0] and isinstance(node, Branch | Block | Each | Loop) and not is_a_limit:
            return False
        node = node.parts[reading[0]]
    return node.variable is variable


def _in_place_of(variable: Variable, value: Node, part: Node) -> Node | None:
    """Returns the replacement for a part when `variable` is inlined, or None to look inside it."""
    if variable not in reads(part):
        return part
    (inner,) = operands(value, ops.TOTAL_EARLY) or (value,)
    if _adds_totals(part) and _adds_totals(inner) and len(inner.parts) < _MOST_TERMS:
        (first,) = operands(part.parts[0], ops.SETTLE) or part.parts[:1]
        if isinstance(first, Read) and first.variable is variable:  # keep a running total flat
            return Sum(part.span, inner.signs + part.signs[1:], inner.parts + part.parts[1:])
    return value if isinstance(part, Read) else None


def _adds_totals(node: Node) -> TypeGuard[Sum]:
    """Returns whether the node is a sum that adds totals, and does not join pools."""
    return isinstance(node, Sum) and not node.keeps_dice


def fold_lets(node: Node) -> Node | None:
    """Computes a sum, a maximum, a minimum or a chain of `and` or `or` as a running result.

        before    let a = d6; let b = d6; let c = d6; a * a + b * b + c * c
        after     let a = d6; let s = a * a
                  let b = d6; let t = s + b * b
                  let c = d6; let u = t + c * c
                  u

    Each term is added as soon as its variables exist, so each roll can be forgotten at once. Any
    error in a term is stored, and raised only if the original expression is reached.
    """
    if not isinstance(node, Block) or sum(map(is_random, node.parts[:-1])) < _FEWEST_LETS_TO_FOLD:
        return None
    let_of = {v: index for index, pattern in enumerate(node.patterns) for v in pattern.variables}
    after: _Lets = defaultdict(list)

    def folded(part: Node) -> Node | None:
        if bound_by(part):
            return part
        if is_random(part) or (reduction := _as_a_reduction(part)) is None:
            return None
        terms, decisive = reduction
        ready = [max([let_of.get(v, -1) for v in reads(term)], default=-1) for term in terms.parts]
        if decisive is not None:  # no condition may come before one that guards it
            ready = [max(ready[: i + 1]) for i in range(len(ready))]
        rolled = {index for index in ready if index >= 0 and is_random(node.parts[index])}
        if len(rolled) < _FEWEST_LETS_TO_FOLD or not is_quick(part):
            return None
        return _running_result(terms, decisive, [max(index, min(rolled)) for index in ready], after)

    values = [substituted(part, folded) for part in node.parts]
    lets: list[tuple[Pattern, Node]] = []
    for index, pattern in enumerate(node.patterns):
        lets += [(pattern, values[index]), *after.get(index, ())]
    return Block(node.span, lets, values[-1]) if after else None


def _as_a_reduction(node: Node) -> tuple[Node, Truth | None] | None:
    """Returns a node whose parts are the terms of this reduction, or None if it is not one.

    The second item is the truth that ends a chain early: false for `and`, and true for `or`. It is
    None for a sum, a maximum or a minimum.
    """
    span = node.span
    if _adds_totals(node):
        return node, None
    if operands(node, ops.HIGHEST_OF, ops.LOWEST_OF):
        return node, None
    for decisive in (FALSE, TRUE):
        if len(conditions := _chained(node, decisive)) > 1:
            return Apply(span, ops.LIST, *conditions), decisive
    match operands(node, ops.ASK, COUNT):
        case (Apply(operation=ops.AS_POOL, parts=(Apply(operation=ops.LIST) as listed,)), question):
            asked = question.value if isinstance(question, Constant) else None
            if listed.parts and asked in (HIGHEST, LOWEST):
                extreme = ops.HIGHEST_OF if asked is HIGHEST else ops.LOWEST_OF
                return Apply(span, extreme, *listed.parts), None
            if asked is TOTAL or operands(question, SCORING):
                pools = [Apply(span, ops.POOL_OF, item) for item in listed.parts]
                terms = [node.having([pool, copied(question)]) for pool in pools]
                return Sum(span, ("+",) * len(terms), terms), None
    return None


def _chained(node: Node, decisive: Truth) -> list[Node]:
    """Returns the operands of a chain of `and` if `decisive` is false, or of `or` if it is true."""
    if isinstance(node, Branch) and len(node.parts) == 3 and _is_a_truth(node):
        end = node.parts[1 + decisive]
        if isinstance(end, Constant) and end.value is decisive:
            return _chained(node.parts[0], decisive) + _chained(node.parts[2 - decisive], decisive)
    return [node]


def _is_a_truth(node: Node) -> bool:
    if isinstance(node, Branch):
        return all(map(_is_a_truth, node.parts))
    if isinstance(node, Constant):
        return isinstance(node.value, Truth)
    tests = *ops.COMPARISONS.values(), ops.TRUTH, ops.NOT, ops.CONTAINS, ops.WITHIN
    return bool(operands(node, *tests))


def _running_result(node: Node, decisive: Truth | None, ready: list[int], after: _Lets) -> Node:
    """Adds the `let`s of a running result to `after`, and returns a node that reads the last one.

    `ready` gives, for each term, the index of the `let` after which it is to be evaluated.
    """
    span, so_far = node.span, list[Node]()
    for index in sorted(set(ready)):
        chosen = [i for i, ready_at in enumerate(ready) if ready_at == index]
        terms = [node.parts[i] for i in chosen]
        if isinstance(node, Sum):
            terms = [Apply(t.span, ops.SETTLE, t) if may_be_pool(t) else t for t in terms]
            signs = "+", *[node.signs[i] for i in chosen]
            result: Node = Sum(span, signs, [*(so_far or [Constant(span, 0)]), *terms])
        elif decisive is None:
            result = node.having([*so_far, *terms])
        else:
            result = (so_far + terms)[0]
            for term in (so_far + terms)[1:]:
                ways = [Constant(span, decisive), term]
                result = Branch(span, [result, *(reversed(ways) if decisive else ways)])
        variable = Variable("", settled=True)
        after[index].append((Pattern((variable,)), attempted(result)))
        so_far = [forced(node, variable)]
    return so_far[0]
