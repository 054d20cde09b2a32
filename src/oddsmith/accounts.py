"""Records which technique answered each part of a mechanic, for `--explain`.

The engine calls `note` wherever it picks a technique. That does nothing unless the caller is inside
`accounting()`, so an ordinary run pays almost nothing for it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from oddsmith.errors import Located
from oddsmith.source import Span

BLOCKS = "basic blocks:"


class Step(NamedTuple):
    """A line of an explanation: a technique, the text that it was used on, and its work."""

    part: Span | None
    technique: str
    uses: int
    states: int


class Account:
    """Adds up the uses of each technique on each part of the text."""

    def __init__(self) -> None:
        self.part: Span | None = None
        """The span that is being evaluated now."""
        self._counts: dict[tuple[Span | None, str], tuple[int, int]] = {}

    def add(self, part: Span | None, technique: str, states: int) -> None:
        uses, before = self._counts.get((part, technique), (0, 0))
        self._counts[part, technique] = uses + 1, before + states

    @property
    def steps(self) -> list[Step]:
        return [Step(*key, *counts) for key, counts in self._counts.items()]


_ACCOUNT: ContextVar[Account | None] = ContextVar("account", default=None)
account = _ACCOUNT.get


def note(technique: str, states: int = 0, part: Span | None = None) -> None:
    """Records one use of a technique, under `part` or else under the span being evaluated."""
    if (kept := account()) is not None:
        kept.add(part or kept.part, technique, states)


def note_blocks(printed: str, part: Span) -> None:
    """Records the basic blocks of a loop or a game, as a technique whose name has several lines."""
    note(f"{BLOCKS}\n{printed}", part=part)


class working_on:
    """A context in which techniques are recorded under `part`, and errors point at `part`."""

    __slots__ = ("_outer", "_part")

    def __init__(self, part: Span | None) -> None:
        self._part = part

    def __enter__(self) -> None:
        if (kept := account()) is not None:
            self._outer, kept.part = kept.part, self._part or kept.part

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if (kept := account()) is not None:
            kept.part = self._outer
        if isinstance(error, Located):
            error.locate(self._part)


@contextmanager
def accounting() -> Iterator[Account]:
    """A context that gives a new account, and records every technique used inside it there."""
    kept = Account()
    token = _ACCOUNT.set(kept)
    try:
        yield kept
    finally:
        _ACCOUNT.reset(token)
