"""One roll, as a user gets it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from oddsmith.model.value_text import written
from oddsmith.source import printable


class RolledDie(NamedTuple):
    """One die of a roll, as it lies at the end."""

    sides: int | None
    """How many different faces it has. None for a card, or a die with no last face."""
    face: Any
    kept: bool
    rerolled: bool
    exploded: bool


@dataclass(frozen=True)
class Roll:
    """One roll. `str()` shows each die: `(1)` dropped, `1->5` rerolled, `6!` exploded."""

    value: Any
    story: tuple[str, ...]
    _dice: Callable[[], tuple[RolledDie, ...]] = field(default=tuple, compare=False)
    label: str = field(default="", compare=False)
    """That of the row that was rolled."""

    @cached_property
    def dice(self) -> tuple[RolledDie, ...]:
        """Those that the story shows, in its order."""
        return self._dice()

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("value", "story", "dice", "label")}

    def __str__(self) -> str:
        return "\n".join(map(printable, self.story))

    def __repr__(self) -> str:
        try:
            value = repr(self.value)
        except ValueError:  # Python refuses to write a very long number
            value = written(self.value)
        return f"Roll(value={value}, story={self.story!r})"
