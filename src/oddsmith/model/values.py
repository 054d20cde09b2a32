"""The kinds of settled value, and the one definition of their equality and their order.

A value is a number, a truth, a text, a list or a record. Some values that Python tells apart are
equal in the language: `true` is 1, and `[hits: 0]` is 0. Comparing, sorting and matching faces all
use `canonical` and `order`. The keys of caches use Python's stricter equality, so that `f(true)`
never returns the result of `f(1)`.
"""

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
    """True or false. A truth counts as 1 or 0 in arithmetic.

    Unlike a `bool`, it is not the same key of a `dict` as that number, so caches keep the two
    apart.
    """

    __slots__ = ()
    __hash__ = int.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    def __reduce__(self) -> str:
        return "TRUE" if self else "FALSE"


FALSE, TRUE = TRUTHS = Truth(0), Truth(1)

Value: TypeAlias = (
    "int | Fraction | str | tuple[Value, ...] | Record[Value] | StatBlock | Tail | KnownCards"
)
"""Anything that a list can hold. A truth is a `Truth` here, and a `bool` in a result."""

Values: TypeAlias = "tuple[Value, ...]"
SortKey: TypeAlias = "tuple[int | Fraction | str | SortKey, ...]"

NUMBERS = frozenset({int, bool, Truth, Fraction})
_FEW = 16
"""A longer list of fractions is sorted by `rising`, which is quicker but takes time to set up."""
CANONICAL = frozenset({int, Fraction, str})
"""The types for which Python's equality is also the language's."""


_FLAT = frozenset([int, str])


class KnownCards:
    """A deck or a hand whose cards are known. `bags.Bag` is the only class of this kind.

    Cards are not a settled value, so nothing compares or sorts them. But a list or a record can
    hold them, and then they may have to be shown. This is not an `ABC`, because `isinstance` is
    much slower for those.
    """

    __slots__ = ()

    @property
    def listed(self) -> Values:
        """The cards as a list: in the order in which a deck was written, or else ascending."""
        raise NotImplementedError


@final
@dataclass(frozen=True)
class RecipeField:
    """The value of a `def` field: its recipe, its text, and the values that the recipe captured."""

    recipe: Hashable
    text: str
    captured: tuple[object, ...]


@final
class StatBlock:
    """A record with recipes among its fields, such as `[ac: 13, def dmg: d12 + 3]`.

    A program can hold one and read its fields. But it cannot be compared, or be an outcome.
    """

    __slots__ = ("_hash", "fields")

    def __init__(self, fields: Record[Value | RecipeField]) -> None:
        self.fields, self._hash = fields, hash(fields)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return type(other) is StatBlock and self.fields == other.fields

    @property
    def recipes(self) -> dict[str, RecipeField]:
        return {name: field for name, field in self.fields.items() if type(field) is RecipeField}

    def refusal(self) -> DoubtfulError:
        """Returns the error for comparing or sorting this record.

        The error is doubtful, because a rewrite may sort a list that the program as written does
        not.
        """
        message = (
            f"a record with the recipe `{next(iter(self.recipes))}` cannot be compared or sorted, "
            "or be a face, an option or an outcome"
        )
        hint = (
            "Use one of its fields. To pick from a list of such records, pick an index: "
            "`monsters[d3 - 1]` or `monsters[choose(0..2)]`."
        )
        return DoubtfulError(message, hint=hint)


def stat_block_in(value: object) -> StatBlock | None:
    """Returns the first stat block in the value, at any depth, or None if it has none."""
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
    """Returns the one form of all equal values: a truth as its number, a record without
    its zeros.
    """
    if type(value) in CANONICAL or isinstance(value, Tail):
        return value
    if isinstance(value, tuple):
        if CANONICAL.issuperset(map(type, value)):
            return value
        return tuple([canonical(item) for item in value])
    if type(value) is Record:
        return _without_zeros(value)
    if type(value) is StatBlock:
        raise value.refusal()
    assert not isinstance(value, KnownCards), "cards are settled before they are compared"
    return int(value)


@lru_cache(1024)
def _without_zeros(record: Record[Value]) -> Value:
    fields = [(name, plain) for name in record if (plain := canonical(record[name])) != 0]
    return Record(fields) if fields else 0


def canonicals(values: Values) -> Values:
    return values if CANONICAL.issuperset(map(type, values)) else tuple(map(canonical, values))


def order(value: Value) -> SortKey:
    """Returns the value's sort key. Numbers come first, then texts, then lists, then records.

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
        return _record_order(value)
    if type(value) is StatBlock:
        raise value.refusal()
    assert not isinstance(value, KnownCards), "cards are settled before they are sorted"
    return 0, value


@lru_cache(1024)
def _record_order(record: Record[Value]) -> SortKey:
    """Returns a key that compares records field by field, in the alphabetical order of their names.

    A field that the other record lacks is compared with 0. So having an earlier name makes a record
    lower if that field is negative, and higher if it is positive.
    """
    tick()
    keys: list[SortKey] = []
    for name in sorted(record):
        key = order(canonical(record[name]))
        if key < (0, 0):
            keys.append((-1, name, key))
        elif key > (0, 0):
            keys.append((1, _backwards(name), key))
    return 4, *keys, (0,)


@lru_cache(256)
def _backwards(name: str) -> SortKey:
    """Returns a key that sorts names in reverse alphabetical order."""
    return *[-ord(letter) for letter in name], 0


def sorts_natively(values: Sequence[Value]) -> bool:
    """Whether Python's own, quicker sort gives our order for these values.

    It does not for lists that may hold a `Truth`, which Python sees as unequal to its number.
    """
    kinds = set(map(type, values))
    if kinds == {tuple}:
        kinds = set(map(type, chain.from_iterable(cast("Sequence[Values]", values))))
        return kinds <= {int, bool, Fraction} or kinds == {str}
    return kinds <= NUMBERS or kinds == {str}


def in_order(values: Iterable[Value]) -> list[Value]:
    """Returns the values sorted by `order`, by the quickest way that gives that result."""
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
    """Like `in_order`, but puts a record of zeros beside the 0 that it equals."""
    listed = in_order(values)
    if listed and type(listed[-1]) is Record:
        listed.sort(key=lambda value: order(canonical(value)))
    return listed
