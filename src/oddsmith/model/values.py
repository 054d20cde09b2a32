"""The kinds of settled value, when two are equal, and how they sort."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from typing import TypeAlias, TypeVar, cast, final

from oddsmith.errors import DoubtfulError
from oddsmith.limits import tick
from oddsmith.maths.tail import Number, Tail, rising
from oddsmith.model.records import Record

T = TypeVar("T")


@final
class Truth(int):
    """True or false. It counts as 1 or 0, but is never the same key of a `dict`, as `bool` is."""

    __slots__ = ()
    __hash__ = int.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    def __reduce__(self) -> str:
        return "TRUE" if self else "FALSE"


FALSE, TRUE = TRUTHS = Truth(0), Truth(1)

Value: TypeAlias = "int | Fraction | str | tuple[Value, ...] | Record[Value] | StatBlock | Tail"
"""What a pool settles to. A truth is a `Truth` in an evaluator, and a `bool` in a result."""

Values: TypeAlias = "tuple[Value, ...]"
SortKey: TypeAlias = "tuple[int | Fraction | str | SortKey, ...]"

NUMBERS = frozenset({int, bool, Truth, Fraction})
_FEW = 16
CANONICAL = frozenset({int, Fraction, str})
"""The kinds for which Python's equality is the language's."""


_FLAT = frozenset([int, str])


@final
@dataclass(frozen=True)
class RecipeField:
    recipe: Hashable
    text: str
    captured: tuple[object, ...]


@final
class StatBlock:
    __slots__ = ("fields",)

    def __init__(self, fields: Record[Value | RecipeField]) -> None:
        self.fields = fields

    def __hash__(self) -> int:
        return hash(self.fields)

    def __eq__(self, other: object) -> bool:
        return type(other) is StatBlock and self.fields == other.fields

    @property
    def recipes(self) -> dict[str, RecipeField]:
        return {name: field for name, field in self.fields.items() if type(field) is RecipeField}

    def refusal(self) -> DoubtfulError:
        """A rewrite may treat a list as a pool, and so sort what the text never does."""
        message = (
            f"a record with the recipe `{next(iter(self.recipes))}` cannot be compared or sorted, "
            "or be a face, an option or an outcome"
        )
        hint = (
            "Use one of its fields. To pick from a list of such records, pick a place: "
            "`monsters[d3 - 1]` or `monsters[choose(0..2)]`."
        )
        return DoubtfulError(message, hint=hint)


def stat_block_in(value: object) -> StatBlock | None:
    if isinstance(value, tuple) or type(value) is Record:
        items = value if isinstance(value, tuple) else value.values()
        if _FLAT.issuperset(map(type, items)):
            return None
        return next(filter(None, map(stat_block_in, items)), None)
    return value if type(value) is StatBlock else None


def refuse_stat_blocks(value: object) -> None:
    if block := stat_block_in(value):
        raise block.refusal()


def never_a_list(kind: type[T]) -> type[T]:
    """Makes a `NamedTuple` class unequal to plain tuples, which are the language's lists.

    Without this, the test `>= 1` and the list `[1, 1, 1]` would be the same key of a cache.
    """

    def is_equal(self: Values, other: object) -> bool:
        return type(other) is type(self) and tuple.__eq__(self, other)

    for name, method in [("__eq__", is_equal), ("__ne__", lambda a, b: not is_equal(a, b))]:
        setattr(kind, name, method)
    return kind


def canonical(value: Value) -> Value:
    """The one form of all equal values: a truth as its number, a record without its zeros."""
    if type(value) in CANONICAL or isinstance(value, Tail):
        return value
    if isinstance(value, tuple):
        if CANONICAL.issuperset(map(type, value)):
            return value
        return tuple([canonical(item) for item in value])
    if type(value) is Record:
        fields = [(name, plain) for name in value if (plain := canonical(value[name])) != 0]
        return Record(fields) if fields else 0
    if type(value) is StatBlock:
        raise value.refusal()
    return int(value)


def canonicals(values: Values) -> Values:
    return values if CANONICAL.issuperset(map(type, values)) else tuple(map(canonical, values))


def order(value: Value) -> SortKey:
    """The one order: numbers, then text, then lists, then records.

    Equal values tie, except that a record of zeros, which has no rank, stays among the records.
    """
    if isinstance(value, int):
        return 0, int(value)
    if isinstance(value, str):
        return 2, value
    if isinstance(value, tuple):
        return 3, *[order(item) for item in canonicals(value)]
    if isinstance(value, Tail):
        return 1, value.low is None, value.low or 0, value.high or 0
    if type(value) is Record:
        return 4, *_field_order(value)
    if type(value) is StatBlock:
        raise value.refusal()
    return 0, value


@lru_cache(1024)
def _field_order(record: Record[Value]) -> tuple[SortKey, ...]:
    """A field that the other record lacks is compared with 0, so its name counts by its sign."""
    tick()
    keys: list[SortKey] = []
    for name in sorted(record):
        key = order(canonical(record[name]))
        if key < (0, 0):
            keys.append((-1, name, key))
        elif key > (0, 0):
            keys.append((1, _backwards(name), key))
    return *keys, (0,)


@lru_cache(256)
def _backwards(name: str) -> SortKey:
    return *[-ord(letter) for letter in name], 0


def sorts_natively(values: Sequence[Value]) -> bool:
    """Whether Python's order is ours. In a list it is not if a truth meets its number."""
    kinds = set(map(type, values))
    if kinds == {tuple}:
        kinds = set(map(type, chain.from_iterable(cast("Sequence[Values]", values))))
        return kinds <= {int, bool, Fraction} or kinds == {str}
    return kinds <= NUMBERS or kinds == {str}


def in_order(values: Iterable[Value]) -> list[Value]:
    listed = list(values)
    if len(listed) > _FEW and Fraction in map(type, listed):
        if NUMBERS.issuperset(map(type, listed)):
            return list(rising(cast("list[Number]", listed)))
    if sorts_natively(listed):
        listed.sort()
    else:
        listed.sort(key=order)
    return listed


def with_equals_together(values: Iterable[Value]) -> list[Value]:
    """In order, but with a record of zeros beside the 0 that it equals."""
    listed = in_order(values)
    if listed and type(listed[-1]) is Record:
        listed.sort(key=lambda value: order(canonical(value)))
    return listed
