"""The cache of results that one evaluation shares between all its parts."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

from oddsmith.limits import budget
from oddsmith.maths.precision import Shortfall, precision, precision_key

T = TypeVar("T")

_BYTES_PER_ENTRY = 500
"""The estimated overhead of an entry. A higher figure evicts small results sooner."""


class Cache:
    """A cache with bounded memory, which knows whether each result depends on the precision.

    An exact result is valid at any precision. A result with a `Shortfall` is stored together with
    the current precision, and is returned only at that precision.

    Entries are kept in two generations, each of which may take an eighth of the memory limit. When
    the newer is full, the older is dropped. A hit in the older moves that entry to the newer.
    """

    def __init__(self) -> None:
        self._newer: dict[Hashable, tuple[object, Shortfall | None]] = {}
        self._older: dict[Hashable, tuple[object, Shortfall | None]] = {}
        self._bytes = 0
        self._capacity = budget().limits.megabytes * 10**6 // 8
        self._all_exact = True

    def exact_result(self, key: Hashable) -> object:
        """Returns the exact result for the key, or None. For speed, only the newer generation is
        searched.
        """
        entry = self._newer.get(key)
        return entry and entry[0]

    def get_or_compute(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Returns the cached result for the key, and calls `compute` if there is none.

        Either way, the result's shortfall is added to that of the current attempt.
        """
        entry = self._newer.get(key) or self._find(key)
        if entry is not None:
            if entry[1] is not None:
                precision().record_shortfall(entry[1])
            return cast("T", entry[0])
        attempt = precision()
        outer, attempt.shortfall = attempt.shortfall, None
        try:
            found = compute()
            shortfall = attempt.shortfall
        finally:
            attempt.record_shortfall(outer)
        self._all_exact &= shortfall is None
        self._store(key if shortfall is None else (key, precision_key()), (found, shortfall))
        return found

    def _find(self, key: Hashable) -> tuple[object, Shortfall | None] | None:
        """Looks for an entry that is in the older generation or is tied to the precision."""
        for candidate in [key] if self._all_exact else [key, (key, precision_key())]:
            if candidate is not key and candidate in self._newer:
                return self._newer[candidate]
            if self._older and (entry := self._older.pop(candidate, None)):
                self._store(candidate, entry)
                return entry
        return None

    def _store(self, key: Hashable, entry: tuple[object, Shortfall | None]) -> None:
        if self._bytes > self._capacity:
            self._older, self._newer, self._bytes = self._newer, {}, 0
        self._bytes += _BYTES_PER_ENTRY + entry[0].__sizeof__()
        self._newer[key] = entry
