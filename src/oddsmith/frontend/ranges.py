"""Lowers the tests in which a range stands for an interval, so that `3.5 in 3..4` is true.

Everywhere else a range is a list of whole numbers, and that list does not remember where it came
from. So the ranges of a test are found in the text: written in the test, or named by a `let`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from oddsmith.core.ir import Apply, Call, Constant, Node, Operation, Read, Variable
from oddsmith.frontend.names import Meaning, Names
from oddsmith.model.conditions import Among, among, any_of, between
from oddsmith.model.values import Values
from oddsmith.source import Span
from oddsmith.syntax import nodes as n


def is_written_with_a_range(node: n.Node) -> bool:
    """Whether the node is a range, or a list with a range among its items."""
    node = n.ungrouped(node)
    return n.Range in map(type, node.items if isinstance(node, n.ListOf) else [node])


def _test_of_a_run(run: Values) -> Among:
    """Returns the test for the list that a range gave, or for a list of any one value."""
    return between(run[0], run[-1]) if len(run) > 1 else among(run)


_BETWEEN = Operation("range test", between)
_ONE_VALUE = Operation("value test", lambda value: among([value]))
_ANY_OF = Operation("list test", lambda written, *parts: any_of(parts, written))
_ONE_RUN = Operation("named range", lambda written, run: any_of([_test_of_a_run(run)], written))
_RUNS = Operation(
    "named ranges", lambda written, runs: any_of([*map(_test_of_a_run, runs)], written)
)


class _NamedTest(NamedTuple):
    """How to make the test for a name: apply the `operation` to the value of `source`."""

    operation: Operation
    source: Variable | Constant | Call


class RangeTests:
    """Remembers which `let`s name ranges. `lower` turns an expression into a settled value."""

    def __init__(self, names: Names, lower: Callable[[n.Node], Node]) -> None:
        self._names, self._lower = names, lower
        self._named: dict[Meaning | None, _NamedTest] = {}

    def test(self, node: n.Node, bare: Span | None = None) -> Node | None:
        """Returns the IR that builds the test, or None if the node has no range in it.

        `bare` is the test's span, for messages, if it is a clause's test with no `==` or `<`.
        """
        node, written = n.ungrouped(node), Constant(node.span, bare)
        if isinstance(node, n.Range):
            return Apply(node.span, _BETWEEN, self._lower(node.low), self._lower(node.high))
        if isinstance(node, n.ListOf) and is_written_with_a_range(node):
            return Apply(node.span, _ANY_OF, written, *map(self._item, node.items))
        if named := self._named_test(node):
            self._lower(node)  # records this use of the name
            span, source = node.span, named.source
            if isinstance(source, Variable):
                return Apply(span, named.operation, written, Read(span, source))
            return Apply(span, named.operation, written, source.having(()))
        return None

    def _item(self, item: n.Node) -> Node:
        if isinstance(item, n.Range):
            return Apply(item.span, _BETWEEN, self._lower(item.low), self._lower(item.high))
        return Apply(item.span, _ONE_VALUE, self._lower(item))

    def _named_test(self, node: n.Node) -> _NamedTest | None:
        return self._named.get(self._names.current(node.name)) if isinstance(node, n.Name) else None

    def expanded(self, let: n.Let) -> Iterator[n.Let]:
        """Yields the `let`s that stand for this one. The caller must declare each as it comes.

        `let r = [1..3, 9]` becomes a nameless `let` of the runs `[[1, 2, 3], [9]]`, which tests
        use, and then a `let r` that joins those runs.
        """
        value = n.ungrouped(let.value)
        named = self._named_test(value)
        if let.pattern.unpacks:
            yield let
            return
        if isinstance(value, n.ListOf) and is_written_with_a_range(value):
            runs, run, item = (n.Name(value.span, name) for name in ("", " run", " item"))
            lists = tuple([n.ListOf(each.span, (each,)) for each in value.items])
            yield n.Let(let.span, replace(let.pattern, names=(runs,)), replace(value, items=lists))
            named = _NamedTest(_RUNS, self._value_of(runs))
            loops = n.Each(value.span, run, runs), n.Each(value.span, item, run)
            let = replace(let, value=n.Comprehension(value.span, item, loops, None))
        yield let
        own = self._value_of(let.pattern.names[0])
        if isinstance(value, n.Range):
            named = _NamedTest(_ONE_RUN, own)
        if named:
            self._named[own] = named

    def _value_of(self, name: n.Name) -> Variable | Constant | Call:
        meaning = self._names.current(name.name)
        assert isinstance(meaning, Variable | Constant | Call)
        return meaning
