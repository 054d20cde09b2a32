"""Builds the code of operations, branches, comprehensions and calls whose parts give odds.

The parts of a node are independent rolls. So in general the node is evaluated for every combination
of their outcomes, and the results are mixed by their probabilities.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain
from typing import TypeAlias, cast

from oddsmith.accounts import note
from oddsmith.core import operations
from oddsmith.core.compiler import Compiler
from oddsmith.core.ir import Apply, Branch, Call, Code, Each, Frame, Operands, Operation, Result
from oddsmith.errors import Located
from oddsmith.exact.averages import AVERAGE, TIMES, average
from oddsmith.exact.pools import ExactPools
from oddsmith.limits import check_length, tick
from oddsmith.maths.odds import Odds, combine, each_case, pairwise, product_of, sure, then
from oddsmith.maths.tail import Tail
from oddsmith.model.checks import as_list
from oddsmith.model.lazy_pools import LazyPool
from oddsmith.model.operators import Binary, multiply
from oddsmith.model.questions import Outcome
from oddsmith.model.values import NUMBERS, Value, Values
from oddsmith.pools.scoring import pool_of
from oddsmith.pools.totals import compared, extreme_of

_Items: TypeAlias = "tuple[Outcome, ...]"
_FLAT = NUMBERS | {str}


def apply(node: Apply, compiler: Compiler, pools: ExactPools, parts: Sequence[Code]) -> Code:
    on_results, span = _on_results(node, compiler.function(node.operation), pools), node.span

    def run(frame: Frame) -> Result:
        try:
            return on_results([part(frame) for part in parts])
        except Located as error:
            error.locate(span)
            raise

    if node.operation is TIMES:
        count, each = cast("Sequence[Callable[[Frame], Value]]", parts)
        return lambda frame: (mean := count(frame)) and multiply(mean, each(frame))
    return run


def _on_results(
    node: Apply, function: Callable[..., Result], pools: ExactPools
) -> Callable[[list[Result]], Result]:
    """Returns a function that applies the operation to its operands' results.

    That goes case by case, unless the operation has a quicker way to work on odds.
    """
    operation = node.operation
    if operation is operations.SETTLE:
        return lambda results: pools.settle_each(results[0])
    if operation is operations.TOTAL_EARLY:
        return lambda results: pools.total_each_early(results[0])
    if operation is AVERAGE:
        return lambda results: average(results[0])
    if operation is operations.UNPACK:
        return lambda both: both[0] if _fits(*both) else pairwise(both[0], both[1], function)
    if quicker := _on_odds(operation):
        return cast("Callable[[list[Result]], Result]", quicker)
    if len(node.parts) == 1:
        return lambda results: then(results[0], function)
    if len(node.parts) == 2:
        return lambda results: pairwise(results[0], results[1], function)
    return lambda results: each_case(results, lambda case: function(*case))


def _fits(lists: Result, count: Result) -> bool:
    """Whether `lists` is odds whose outcomes are all lists of `count` items."""
    if not isinstance(lists, Odds) or lists.kinds != {tuple}:
        return False
    return set(map(len, cast("Odds[Values]", lists).weights)) == {count}


def _on_odds(operation: Operation) -> Callable[[list[Outcome]], Result] | None:
    """Returns the operation's quicker way to work on whole odds, or None if it has none."""
    if operation is operations.POOL_OF:
        return pool_of
    if operation is operations.LIST:
        return _listed
    if operation in operations.COMPARISONS.values():
        return lambda sides: compared(sides[0], sides[1], cast("Binary", operation.function))
    if operation in (operations.HIGHEST_OF, operations.LOWEST_OF):
        return lambda values: extreme_of(values, highest=operation is operations.HIGHEST_OF)
    return None


def _listed(items: Sequence[Outcome]) -> Values | Odds[Values]:
    """Returns the odds of the list of these independent items."""
    rolled = [item for item in items if isinstance(item, Odds)]
    known = as_list([item for item in items if not isinstance(item, Odds)])
    if not rolled:
        return known
    parts: list[Odds[Value]] = [item if isinstance(item, Odds) else sure(item) for item in items]
    flat = all(odds.kinds <= _FLAT for odds in rolled)
    lists = product_of(parts) if flat else combine(parts, as_list)
    note("every combination", len(lists.weights))
    return lists


def branch(node: Branch, parts: Sequence[Code]) -> Code:
    choice, branches = cast("Callable[[Frame], int | Odds[int]]", parts[0]), parts[1:]
    return lambda frame: then(choice(frame), lambda index: branches[index](frame))


def each(node: Each, parts: Sequence[Code]) -> Code:
    """Returns the code of a comprehension that rolls dice.

    Each item keeps its own odds until the end. If the result is used as a pool, the combinations of
    those items then never have to be enumerated.
    """
    items = cast("Callable[[Frame], Values | Odds[Values]]", parts[0])
    condition, body = cast("Sequence[Callable[[Frame], Outcome]]", parts[1:])

    def piece(frame: Frame) -> _Items | Odds[_Items]:
        if node.flattens:
            return then(condition(frame), lambda ok: cast("_Items", body(frame)) if ok else ())
        return then(condition(frame), lambda ok: (body(frame),) if ok else ())

    def gathered(frame: Frame, values: Values) -> _Items | Odds[_Items]:
        pieces, length, frame = [], 0, frame.copy()
        for value in values:
            tick()
            node.pattern.bind(frame, value)
            pieces.append(found := piece(frame))
            check_length(
                length := length + (len(found) if isinstance(found, tuple) else 1), "items"
            )
        return each_case(pieces, lambda lists: tuple(chain.from_iterable(lists)))

    def run(frame: Frame) -> Result:
        lists: _Items | Odds[_Items] = then(items(frame), lambda values: gathered(frame, values))
        return then(lists, _listed) if node.ordered else then(lists, pool_of)

    return run


def call(node: Call, compiler: Compiler, pools: ExactPools, parts: Sequence[Code]) -> Code:
    """Returns the code of a call whose arguments roll dice. Each argument is one roll inside it."""
    captures = node.procedure.captures

    def run(frame: Frame) -> Result:
        invoke, captured = compiler.invoker(node.procedure), tuple([frame[v] for v in captures])

        def with_arguments(arguments: Operands) -> Result:
            for argument in arguments:
                if isinstance(argument, (LazyPool, Tail)):
                    return pools.scopes.with_rolled(arguments, lambda held: invoke(held + captured))
            return invoke(arguments + captured)

        return each_case([part(frame) for part in parts], with_arguments)

    return run
