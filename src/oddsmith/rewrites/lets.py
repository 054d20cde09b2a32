"""Rules that let a block forget its rolls sooner, so that it goes through fewer cases."""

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
_TALLEST = _WIDEST = 40
_Lets = dict[int, list[tuple[Pattern, Node]]]


def inline_lets(node: Node) -> Node | None:
    """Dice that are read once and for certain are rolled there, where a formula may serve.

    A `let` that reads another of the block stays, since it merges the cases of that one.
    """
    assert isinstance(node, Block)
    parts, readers = list(node.parts), defaultdict[Variable, list[int]](list)
    for place, part in enumerate(parts):
        for variable in reads(part):
            readers[variable].append(place)
    staying, rolled = list[tuple[Pattern, Node]](), set[Variable]()
    for place, pattern in enumerate(node.patterns):
        value, (variable, *_) = parts[place], pattern.variables
        is_own = reads(value).isdisjoint(rolled)
        if is_own and is_random(value) and not pattern.unpacks and len(readers[variable]) == 1:
            (at,) = readers[variable]
            fits = facts(value).height + facts(parts[at]).height <= _TALLEST
            if fits and _is_sure_to_read(parts[at], variable):
                parts[at] = substituted(parts[at], partial(_in_place_of, variable, value))
                continue
        staying.append((pattern, value))
        if is_random(value) or not is_own:
            rolled.update(pattern.variables)
    return block_of(node, staying, parts[-1]) if len(staying) < len(node.patterns) else None


def _is_sure_to_read(node: Node, variable: Variable) -> bool:
    """Whether it does so exactly once."""
    while not isinstance(node, Read):
        places = [place for place, part in enumerate(node.parts) if variable in reads(part)]
        if len(places) != 1 or (isinstance(node, Call) and variable in node.procedure.captures):
            return False
        if operands(node, APPLIED):  # its operands must have been rolled
            return False
        is_a_limit = isinstance(node, Loop) and places[0] == 1
        if places[0] and isinstance(node, Branch | Block | Each | Loop) and not is_a_limit:
            return False
        node = node.parts[places[0]]
    return node.variable is variable


def _in_place_of(variable: Variable, value: Node, part: Node) -> Node | None:
    if variable not in reads(part):
        return part
    (inner,) = operands(value, ops.TOTAL_EARLY) or (value,)
    if _adds_totals(part) and _adds_totals(inner) and len(inner.parts) < _WIDEST:
        (first,) = operands(part.parts[0], ops.SETTLE) or part.parts[:1]
        if isinstance(first, Read) and first.variable is variable:  # a running total stays flat
            return Sum(part.span, inner.signs + part.signs[1:], inner.parts + part.parts[1:])
    return value if isinstance(part, Read) else None


def _adds_totals(node: Node) -> TypeGuard[Sum]:
    return isinstance(node, Sum) and not node.keeps_dice


def fold_lets(node: Node) -> Node | None:
    """A sum, an extreme or a chain of conditions over many `let`s is kept as a running result.

    Each term is taken in as soon as it can be. Its error waits for the place where the term stood.
    """
    if not isinstance(node, Block) or sum(map(is_random, node.parts[:-1])) < _FEWEST_LETS_TO_FOLD:
        return None
    places = {v: place for place, own in enumerate(node.patterns) for v in own.variables}
    after: _Lets = defaultdict(list)

    def folded(part: Node) -> Node | None:
        if bound_by(part):
            return part
        if is_random(part) or (reduction := _as_a_reduction(part)) is None:
            return None
        terms, decisive = reduction
        ready = [max([places.get(v, -1) for v in reads(term)], default=-1) for term in terms.parts]
        if decisive is not None:  # no condition may come before one that guards it
            ready = [max(ready[: i + 1]) for i in range(len(ready))]
        rolled = {place for place in ready if place >= 0 and is_random(node.parts[place])}
        if len(rolled) < _FEWEST_LETS_TO_FOLD or not is_quick(part):
            return None
        return _running(terms, decisive, [max(place, min(rolled)) for place in ready], after)

    values = [substituted(part, folded) for part in node.parts]
    lets: list[tuple[Pattern, Node]] = []
    for place, pattern in enumerate(node.patterns):
        lets += [(pattern, values[place]), *after.get(place, ())]
    return Block(node.span, lets, values[-1]) if after else None


def _as_a_reduction(node: Node) -> tuple[Node, Truth | None] | None:
    """A node whose parts are the terms. For `and` or `or`, also the truth that decides it."""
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
    """The operands of a chain of `and`, which false decides, or of `or`, which true does."""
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


def _running(node: Node, decisive: Truth | None, places: list[int], after: _Lets) -> Node:
    """Puts each term after the `let` at its place, and gives what is to stand for the node."""
    span, so_far = node.span, list[Node]()
    for place in sorted(set(places)):
        chosen = [i for i, own in enumerate(places) if own == place]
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
        after[place].append((Pattern((variable,)), attempted(result)))
        so_far = [forced(node, variable)]
    return so_far[0]
