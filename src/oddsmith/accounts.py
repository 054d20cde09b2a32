"""Notes which technique answers each part of a mechanic, for whoever has asked to be told."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from oddsmith.errors import Located
from oddsmith.source import Span

BLOCKS = "basic blocks:"


class Step(NamedTuple):
    """How often a technique was used on a part of the text, and on how many states in all."""

    part: Span | None
    technique: str
    uses: int
    states: int


class Account:
    def __init__(self) -> None:
        self.part: Span | None = None
        """The part that is being worked on."""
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
    if (kept := account()) is not None:
        kept.add(part or kept.part, technique, states)


def note_blocks(printed: str, part: Span) -> None:
    """Notes the basic blocks of a loop or a game, as a technique whose name has several lines."""
    note(f"{BLOCKS}\n{printed}", part=part)


class working_on:
    """Within this, techniques are noted under `part`, and errors point at it."""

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
    kept = Account()
    token = _ACCOUNT.set(kept)
    try:
        yield kept
    finally:
        _ACCOUNT.reset(token)
