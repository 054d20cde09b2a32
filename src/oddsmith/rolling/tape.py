"""Two sources of random bits, which stand in for `random.Random`."""

from __future__ import annotations

from os import urandom
from random import Random


class Tape(Random):
    """Records the bits that it draws from `source`, and repeats them if `position` is moved back.

    A deep call may be abandoned and run again (see `core/stack.py`), and must then throw the same
    dice.
    """

    def __init__(self, source: Random) -> None:
        self._source = source
        self._recorded: list[int] = []
        self.position = 0
        self.calls = 0

    def getrandbits(self, k: int, /) -> int:
        if self.position == len(self._recorded):
            self._recorded.append(self._source.getrandbits(k))
        self.position += 1
        return self._recorded[self.position - 1]


class Entropy(Random):
    """Draws on the operating system's random bytes, for a roll that has no seed.

    Seeding a `Random`, or saving and restoring its state, would take longer than the roll itself.
    """

    def seed(self, a: object = None, version: int = 2) -> None:
        self._bytes, self._position = urandom(32), 0

    def getrandbits(self, k: int, /) -> int:
        start = self._position
        self._position = end = start + (k + 7) // 8
        if end > len(self._bytes):
            self._bytes += urandom(end)
        if end == start + 1:
            return self._bytes[start] >> (8 - k)
        return int.from_bytes(self._bytes[start:end]) >> (-k % 8)

    def getstate(self) -> tuple[int]:
        return (self._position,)

    def setstate(self, state: tuple[int, ...]) -> None:
        (self._position,) = state
