"""Applies the limits on time and memory to very long numbers, texts and lists.

Code without loops does not normally check the limits. But one operation on a large value can take
long, and a few such values can fill the memory. So any operation that can make a large value from
small ones passes its result to `checked_size`. Once a large value has been seen, `LEDGERS` is not
empty until that call of the library ends. Every operation then passes its result to `checked_size`,
which also checks the clock.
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
"""A new list with more items than this is always checked. A lower figure costs more time."""
_LARGE_SCALAR_BYTES, _LARGE_LIST_BYTES = 300, 16_000
"""A value that takes more bytes than this is large.

Lower figures would catch growth sooner, but would slow ordinary programs with checks.
"""
_BYTES_BETWEEN_SWEEPS = 10**7
"""How much is added between checks of memory. Less is more accurate, but scans more often."""
_ONLY_INTS = frozenset([int])

LEDGERS: dict[int, Ledger] = {}
"""The ledger of each running call that has met a large value, by the `id` of its budget."""


class Ledger:
    """Tracks the large values of one call, so that their total size can be checked."""

    def __init__(self) -> None:
        self.sizes: dict[int, tuple[object, int]] = {}
        self._bytes = self._next_sweep = 0

    def add(self, value: object, size: int) -> None:
        """Records a value. Now and then, forgets those that are unused and checks the rest."""
        self.sizes[id(value)] = value, size
        self._bytes += size
        if self._bytes > self._next_sweep:
            # The entry, and the argument of `getrefcount`, are two references.
            self.sizes = {key: e for key, e in self.sizes.items() if getrefcount(e[0]) > 2}
            self._bytes = sum([size for _, size in self.sizes.values()])
            self._next_sweep = self._bytes + _BYTES_BETWEEN_SWEEPS
            check_bytes(self._bytes)


def checked_size(value: T) -> T:
    """Checks the clock, counts a large value against the memory limit, and returns the value."""
    tick()
    if _is_plainly_small(value):
        return value
    current = budget()
    ledger = LEDGERS.get(id(current))
    if current.limits_set is None or (ledger and id(value) in ledger.sizes):
        return value
    most = _LARGE_SCALAR_BYTES if isinstance(value, int | str | Fraction) else _LARGE_LIST_BYTES
    if (size := _size_of(value)) > most:
        if ledger is None:
            ledger = LEDGERS[id(current)] = Ledger()
            current.when_done = lambda: LEDGERS.pop(id(current))
        ledger.add(value, size)
    return value


def _is_plainly_small(value: object) -> bool:
    """Quickly recognises a short number or a short list of numbers, which most results are."""
    if type(value) is tuple and len(value) <= 16 and _ONLY_INTS.issuperset(map(type, value)):
        return sum(map(int.bit_length, value)) < _LARGE_LIST_BYTES
    return isinstance(value, int) and value.bit_length() < _LARGE_SCALAR_BYTES


def _size_of(value: object) -> int:
    """Returns the size of a value in bytes, including everything nested in it.

    A shared item is counted each time that it occurs, because most work on a list visits it each
    time.
    """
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
    """Returns the sum. If large values are in use, the short numbers are added first.

    Otherwise adding each short number would cost as much as copying the longest.
    """
    return sum(sorted(numbers, key=abs) if LEDGERS else numbers)
