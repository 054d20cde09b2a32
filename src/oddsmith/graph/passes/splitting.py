"""Splits lists and records of a fixed shape into one register for each item.

    before                          after, where hp.1 is held as [a, b]
    let %2 = index(hp.1, 0)         let %4 = a - 3
    let %3 = %2 - 3                 jump L1(%4, b)
    let %4 = put(hp.1, 0, %3)
    jump L1(%4)

An operation on items needs a much smaller table than one on whole lists, and the later passes can
reason about each item separately. This file has the rules for single operations.
`propagation.py` applies them, and finds the shapes that survive a loop.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol, cast

from oddsmith.core import cards
from oddsmith.core import operations as ops
from oddsmith.core.ir import Apply, Operand, Operands, Operation, Sum
from oddsmith.core.recipes import LENGTH
from oddsmith.graph.blocks import Expression, Held, Known, Register, Split, registers_in
from oddsmith.graph.options import Pass, WrongGuess
from oddsmith.model.bags import Bag
from oddsmith.model.lazy_pools import POOLS
from oddsmith.model.operators import field_sum
from oddsmith.model.questions import SIZE
from oddsmith.model.records import Record
from oddsmith.source import Span, folded

LONGEST_LIST = 16
MOST_REGISTERS = 48
"""Larger values stay whole. Each register makes the key of every node longer."""

_FIELD_SUM = Operation("field sum", field_sum)


def _position(index: Operand, length: int) -> int:
    if isinstance(index, int) and -length <= index < length:
        return index % length
    # The index is a list of indexes, or an error whose message has to quote the whole list.
    raise WrongGuess(Pass.SPLITTING)


POSITION = Operation("position", _position)
"""Turns an index into the number of the branch that handles it."""


class Emitter(Protocol):
    may_guess: bool
    """Whether the function will be run, so that a wrong guess about an index will show."""

    def compute(self, expression: Expression) -> Held:
        """Adds whatever instructions are needed for the expression, and returns its value."""

    def switch(self, span: Span, index: Held, ways: Sequence[Held]) -> Held:
        """Adds a branch on the index, and returns the value of the way that is taken."""


def items_of(value: Held) -> Split | None:
    """Returns the value as separate items, if it is a short list or record of a known shape."""
    whole = value.value if type(value) is Known else None
    if type(whole) is tuple and len(whole) <= LONGEST_LIST:
        return Split(tuple(map(Known, cast("Operands", whole))))
    if type(whole) is Record and len(whole) <= LONGEST_LIST:
        return Split(tuple(map(Known, whole.values())), tuple(whole))
    return value if type(value) is Split else None


def columns_of(values: Sequence[Held]) -> tuple[Split, list[list[Held]]] | None:
    """If the values have one shape, returns the first as items, and all values of each item."""
    if (first := items_of(values[0])) is None:
        return None
    rows = []
    for split in map(items_of, values):
        if split is None or len(split.items) != len(first.items):
            return None
        if split.names == first.names:
            rows.append(split.items)
        elif split.names and first.names and set(split.names) == set(first.names):
            rows.append(tuple([split.items[split.names.index(name)] for name in first.names]))
        else:
            return None
    return first, [list(column) for column in zip(*rows, strict=True)]


def item_names(name: str, split: Split) -> list[str]:
    """Returns names for the registers of the items, such as `hp[0]` or `hero.luck`."""
    ends = [f"[{i}]" for i in range(len(split.items))]
    ends = ends if split.names is None else [f".{field}" for field in split.names]
    return [name and name + end for end in ends]


def is_settled(value: Held) -> bool:
    if type(value) is Known:
        return not isinstance(value.value, (*POOLS, Bag))
    return not isinstance(value, Register) or value.settled


def fits(split: Split) -> bool:
    return len(split.items) <= LONGEST_LIST and _size(split) <= MOST_REGISTERS


def _size(value: Held) -> int:
    return max(1, sum(map(_size, value.items))) if type(value) is Split else 1


def split_result(expression: Expression, emitter: Emitter) -> Held | None:
    """Returns the value of an operation on split operands, or None if no rule applies."""
    node, operands = expression.node, expression.operands
    if operands is None:
        return None
    if isinstance(node, Sum):
        result = _sum(node, operands, emitter)
    elif isinstance(node, Apply) and (rule := _RULES.get(node.operation)):
        result = rule(node.span, operands, emitter)
    else:
        return None
    return result if not isinstance(result, Split) or fits(result) else None


def _list(value: Held) -> tuple[Held, ...] | None:
    split = items_of(value)
    return split.items if split and split.names is None else None


def _fields(value: Held) -> dict[str, Held] | None:
    split = items_of(value)
    if split is None or split.names is None:
        return None
    return dict(zip(split.names, split.items, strict=True))


def _record(fields: dict[str, Held]) -> Split:
    return Split(tuple(fields.values()), tuple(fields))


def _at(span: Span, index: Held, ways: Sequence[Held], emitter: Emitter) -> Held | None:
    """Picks one of the ways by an index, which need not be known."""
    if type(index) is Known:
        is_valid = isinstance(index.value, int) and -len(ways) <= index.value < len(ways)
        return ways[index.value] if is_valid and isinstance(index.value, int) else None
    if type(index) is Split or not ways or not emitter.may_guess:
        return None
    position = emitter.compute(Expression.applying(span, POSITION, index, Known(len(ways))))
    return emitter.switch(span, position, ways)


def _index(span: Span, operands: list[Held], emitter: Emitter) -> Held | None:
    whole, index = operands
    if type(whole) is not Split or (items := _list(whole)) is None:
        return None
    if type(index) is Known and (indexes := _list(index)) is not None:
        picked = [_at(span, each, items, emitter) for each in indexes]
        return None if None in picked else Split(tuple(filter(None, picked)))
    return _at(span, index, items, emitter)


def _put(span: Span, operands: list[Held], emitter: Emitter) -> Held | None:
    whole, where, value = operands
    if (items := _list(whole)) is not None:
        ways = [Split((*items[:i], value, *items[i + 1 :])) for i in range(len(items))]
        return _at(span, where, ways, emitter) if all(map(fits, ways)) else None
    name = where.value if type(where) is Known else None
    if (fields := _fields(whole)) is not None and isinstance(name, str) and name.isidentifier():
        return _record({**fields, folded(name): value})
    return None


def _field(span: Span, operands: list[Held], emitter: Emitter) -> Held | None:
    whole, name = operands
    if (fields := _fields(whole)) is None or type(name) is not Known:
        return None
    return fields.get(str(name.value), Known(0))


def _new_record(span: Span, operands: list[Held], emitter: Emitter) -> Held | None:
    names, *values = operands
    assert type(names) is Known and isinstance(names.value, tuple)
    return _record(dict(zip(map(str, names.value), values, strict=True)))


def _join(span: Span, operands: list[Held], emitter: Emitter) -> Held | None:
    lists = list(map(_list, operands))
    return None if None in lists else Split(tuple([item for one in lists for item in one or ()]))


def _same_list(span: Span, operands: list[Held], emitter: Emitter) -> Held | None:
    return operands[0] if _list(operands[0]) is not None else None


def _unpack(span: Span, operands: list[Held], emitter: Emitter) -> Held | None:
    whole, length = operands
    return whole if _length(span, [whole], emitter) == length else None


def _unpack_each(span: Span, operands: list[Held], emitter: Emitter) -> Held | None:
    whole, length = operands
    if (items := _list(whole)) is None:
        return None
    return whole if all(_unpack(span, [item, length], emitter) for item in items) else None


def _length(span: Span, operands: list[Held], emitter: Emitter) -> Held | None:
    return None if (items := _list(operands[0])) is None else Known(len(items))


def _ask(span: Span, operands: list[Held], emitter: Emitter) -> Held | None:
    return _length(span, operands, emitter) if operands[1] == Known(SIZE) else None


def _sum(node: Sum, operands: list[Held], emitter: Emitter) -> Held | None:
    """Adds two lists item by item, or two records field by field."""
    if len(operands) != 2:
        return None
    span, sign, (a, b) = node.span, node.signs[1], operands
    if (first := _fields(a)) is not None and (second := _fields(b)) is not None:
        for name, value in second.items():
            pair = first.get(name, Known(0)), value
            first[name] = emitter.compute(Expression.applying(span, _FIELD_SUM, *pair, Known(sign)))
        return _record(first)
    if _list(a) is None or (found := columns_of(operands)) is None:
        return None
    sums = [Expression.applying(span, ops.ARITHMETIC[sign], *pair) for pair in found[1]]
    return Split(tuple(map(emitter.compute, sums)))


_RULES: dict[Operation, Callable[[Span, list[Held], Emitter], Held | None]] = {
    ops.LIST: lambda span, operands, emitter: Split(tuple(operands)),
    ops.RECORD: _new_record,
    ops.JOIN_LISTS: _join,
    ops.INDEX: _index,
    ops.PUT: _put,
    ops.FIELD: _field,
    ops.ITEMS: _same_list,
    ops.UNPACK: _unpack,
    ops.UNPACK_EACH: _unpack_each,
    ops.ASK: _ask,
    LENGTH: _length,
    cards.ITEMS_WITH_CARDS: _same_list,
    cards.LENGTH_WITH_CARDS: _length,
}


# The arguments of a function

_ANY_VALUE, _ANY_DICE = Register(settled=True), Register()


def shape_of(values: Sequence[Held], *, splits: bool = True) -> Held:
    """Returns the shape that the values share. Shapes can be compared, and used as keys."""
    if splits and (found := columns_of(values)):
        first, columns = found
        if first.items and fits(shape := Split(tuple(map(shape_of, columns)), first.names)):
            return shape
    return _ANY_VALUE if all(map(is_settled, values)) else _ANY_DICE


def new_registers(shape: Held, name: str = "") -> Held:
    """Returns a value of this shape, with a new register for each item."""
    if isinstance(shape, Split):
        return Split(tuple(map(new_registers, shape.items, item_names(name, shape))), shape.names)
    return Register(name, settled=is_settled(shape))


def spread(value: Held, over: Held) -> list[tuple[Register, Held]]:
    """Pairs each register in `over` with the item of the value that stands in the same place."""
    if not isinstance(over, Split):
        return [(register, value) for register in registers_in(over)]
    found = columns_of([over, value])
    assert found, "the value has another shape"
    return [pair for own, item in found[1] for pair in spread(item, own)]
