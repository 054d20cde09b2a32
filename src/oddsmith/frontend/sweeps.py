"""Enumerates the rows of an output, one for each combination of the values of its `for` names.

for a in 1..2 for b in 1..a      gives {a: 1, b: 1}, {a: 2, b: 1} and {a: 2, b: 2}
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from oddsmith.core.analysis import is_random
from oddsmith.core.ir import Frame, Node, Variable, plain_value
from oddsmith.errors import EvaluationError
from oddsmith.frontend.fields import rolled_fields
from oddsmith.frontend.plan import Item, Parameter, Parameters, Plan, is_a_value
from oddsmith.limits import budget, exceeded, tick
from oddsmith.model.checks import items_of, truth
from oddsmith.model.values import Value, stat_block_in
from oddsmith.syntax import nodes as n

T = TypeVar("T")
_MAX_CACHED_VERSIONS = 256
"""How many compiled versions a `ForAllRows` caches. More saves compiling, and costs memory."""


class ForAllRows(Generic[T]):
    """A part of an output that is lowered and compiled once, and then called with each row.

    Plain values are passed in as variables, and so is the index of each `Item`. The recipes of a
    `for def` are part of the IR, so each combination of those needs its own version.
    """

    def __init__(
        self,
        plan: Plan,
        node: n.Node,
        parts: list[n.Node],
        compiled: Callable[[Node], Callable[[Frame], T]],
        *,
        keeps_cards: bool = False,
    ) -> None:
        self._keeps_cards = keeps_cards
        self._plan, self._node, self._parts, self._compiled = plan, node, parts, compiled
        self._versions: dict[object, tuple[Callable[[Frame], T], dict[str, Variable]]] = {}
        """The code and its free variables, for each combination of a row's recipes."""

    def __call__(self, row: Parameters) -> T:
        row = _with_indexes_as_values(row)
        key = tuple([None if is_a_value(value) else value for value in row.values()])
        if key not in self._versions:
            if len(self._versions) == _MAX_CACHED_VERSIONS:
                self._versions.clear()
            root, free = self._plan.lower_with_free_variables(
                self._node, self._parts, row, keeps_cards=self._keeps_cards
            )
            self._versions[key] = self._compiled(root), free
        code, free = self._versions[key]
        return code({free[name]: value for name, value in row.items() if is_a_value(value)})


def _with_indexes_as_values(row: Parameters) -> Parameters:
    """Returns the row with each `Item` reading its index from a hidden name of the row."""
    changed = dict(row)
    for name, item in row.items():
        if isinstance(item, Item):
            changed[hidden := f"index of {name}"] = item.index
            changed[name] = Item(item.items, hidden, item.part, item.value)
    return changed


def certain(
    plan: Plan,
    node: n.Node,
    parts: list[n.Node],
    refusal: Callable[[], EvaluationError],
    *,
    keeps_cards: bool = False,
) -> ForAllRows[Value]:
    """Returns a function that evaluates the node for a row. It raises `refusal()` if dice roll."""

    def compiled(root: Node) -> Callable[[Frame], Value]:
        if is_random(root):
            raise refusal()
        code = plan.compiled(root)
        return lambda frame: plain_value(code(frame))

    return ForAllRows(plan, node, parts, compiled, keeps_cards=keeps_cards)


def rows_of(plan: Plan, output: n.Output) -> list[Parameters]:
    """Returns all the rows of an output, subject to the limit `rows`."""
    return list(every_row(plan, output, budget().limits.rows))


def every_row(plan: Plan, output: n.Output, most: int | None = None) -> Iterator[Parameters]:
    """Yields the rows of an output that pass its `if`.

    If `most` is given, it is an error for any `for` to produce more items than that in total.
    """
    rows: Iterator[Parameters] = iter([{}])
    for index in range(len(output.loops)):
        rows = _swept(plan, output.loops[index:], rows, most)
    if (condition := output.condition) is None:
        yield from rows
        return
    holds = certain(plan, condition, [condition], lambda: _rolled_for_error(plan, condition))
    for row in rows:
        try:
            passes = truth(holds(row))
        except EvaluationError as error:
            error.locate(condition.span)
            raise
        if passes:
            yield row


def _swept(
    plan: Plan, loops: Sequence[n.Each], rows: Iterator[Parameters], most: int | None
) -> Iterator[Parameters]:
    """Yields each of the rows extended with each item of the first of the `loops`."""
    loop, count = loops[0], 0
    names = [name.name for name in loop.pattern.names]
    each = n.ListOf(loop.span, tuple([n.Name(loop.span, name) for name in names]))
    body = each if loop.pattern.unpacks else each.items[0]
    listed = n.Comprehension(loop.items.span, body, (loop,), None)
    values = certain(
        plan, listed, [loop.items], lambda: _rolled_for_error(plan, loop.items), keeps_cards=True
    )
    for row in rows:
        items: Sequence[Parameter]
        if isinstance(loop.variable, n.RecipeName):
            items = loop.items.children()
        else:
            items = items_of(values(row), "a `for`")
        if most is not None and (count := count + len(items)) > most:
            raise exceeded("rows", "this makes too many rows", loop.span)
        if loops[1:] and any(map(stat_block_in, items)):
            _refuse_later_names(plan, loops, row)
        sheet = plan.spreadsheet_named(loop.items, row)
        for index, item in enumerate(items):
            tick()
            parts = item if loop.pattern.unpacks and isinstance(item, tuple) else (item,)
            new = dict[str, Parameter](zip(names, parts, strict=True))
            if stat_block_in(item):
                new = _as_items(loop, index, new, sheet)
            yield {**row, **new}


def _as_items(
    loop: n.Each, item_index: int, values: Parameters, sheet: n.Spreadsheet | None
) -> dict[str, Parameter]:
    """Returns the values of one item of a `for`, with an `Item` for each that contains recipes."""
    items = dict(values)
    for index, (name, value) in enumerate(values.items()):
        if is_a_value(value) and stat_block_in(value):
            part = index if loop.pattern.unpacks else None
            items[name] = Item(loop.items, item_index, part, value, sheet)
    return items


def _refuse_later_names(plan: Plan, loops: Sequence[n.Each], row: Parameters) -> None:
    """Refuses a later `for` that rebinds a name which the list of the first `for` reads.

    An `Item` is evaluated again with all its row's names in scope, and would see the wrong value.
    """
    read = plan.mentioned_by([loops[0].items], row)
    for name in [name for loop in loops[1:] for name in loop.pattern.names]:
        if name.name in read:
            message = f"an earlier `for` over records with recipes also uses the name `{name.name}`"
            raise EvaluationError(message, name.span, "Put this `for` first, or rename it.")


def _rolled_for_error(plan: Plan, node: n.Node) -> EvaluationError:
    """Returns the error for a `for` whose list or condition depends on dice."""
    hints = ["To sweep mechanics, write them out, as in `for def w in [d8, 2d6]`."]
    for name, dice in list(rolled_fields(plan.program))[:1]:
        hints = [f"For a field that rolls at each use, write `def {name}: {dice.span.text}`."]
    hints.append("For a list made from a roll, use a comprehension: `[... for x in roll]`.")
    return EvaluationError("a `for` cannot depend on a roll", node.span, "\n".join(hints))
