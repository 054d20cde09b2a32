"""Holds large values to the limits: one step on them takes long, and a few fill the memory.

Whatever can make a large value from small ones has it `weighed`. From then until its call ends,
`IN_USE` is not empty, and every operation has its result weighed, which looks at the clock too.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import chain
from sys import getrefcount
from typing import TypeVar

from oddsmith.limits import budget, check_bytes, tick

T = TypeVar("T")

LONG_LIST = 500
_BYTES_OF_AN_ATOM, _BYTES_OF_A_LIST = 300, 16_000
"""Beyond these, a value is large."""
_BYTES_BETWEEN_SWEEPS = 10**7
_ONLY_INTS = frozenset([int])

IN_USE: dict[int, Ledger] = {}
"""By the `id` of the budget of each call that has met a large value."""


class Ledger:
    """The large values of one call that may still be held by something else."""

    def __init__(self) -> None:
        self.sizes: dict[int, tuple[object, int]] = {}
        self._bytes = self._next_sweep = 0

    def add(self, value: object, size: int) -> None:
        self.sizes[id(value)] = value, size
        self._bytes += size
        if self._bytes > self._next_sweep:
            # The entry, and the argument of `getrefcount`, are two references.
            self.sizes = {key: e for key, e in self.sizes.items() if getrefcount(e[0]) > 2}
            self._bytes = sum([size for _, size in self.sizes.values()])
            self._next_sweep = self._bytes + _BYTES_BETWEEN_SWEEPS
            check_bytes(self._bytes)


def weighed(value: T) -> T:
    tick()
    if _is_plainly_small(value):
        return value
    current = budget()
    ledger = IN_USE.get(id(current))
    if current.limits_set is None or (ledger and id(value) in ledger.sizes):
        return value
    most = _BYTES_OF_AN_ATOM if isinstance(value, int | str | Fraction) else _BYTES_OF_A_LIST
    if (size := _size_of(value)) > most:
        if ledger is None:
            ledger = IN_USE[id(current)] = Ledger()
            current.when_done = lambda: IN_USE.pop(id(current))
        ledger.add(value, size)
    return value


def _is_plainly_small(value: object) -> bool:
    """A quick test for a short number, or a short list of those. Most results are one of these."""
    if type(value) is tuple and len(value) <= 16 and _ONLY_INTS.issuperset(map(type, value)):
        return sum(map(int.bit_length, value)) < _BYTES_OF_A_LIST
    return isinstance(value, int) and value.bit_length() < _BYTES_OF_AN_ATOM


def _size_of(value: object) -> int:
    """An item counts each time that it stands in a list, since most work on the list does too."""
    size, level = 0, [value]
    while level:
        check_bytes(size := size + sum([item.__sizeof__() for item in level]))
        if {int, str}.issuperset(map(type, level)):
            break
        level = list(chain.from_iterable(map(_parts_of, level)))
    return size


def _parts_of(value: object) -> Sequence[object]:
    if isinstance(value, Mapping):
        return [*value, *value.values()]
    if type(value) is Fraction:
        return value.as_integer_ratio()
    return value if type(value) is tuple else ()


def added_up(numbers: Sequence[int]) -> int:
    """The short ones first, or each of them would cost as much as the longest."""
    return sum(sorted(numbers, key=abs) if IN_USE else numbers)
