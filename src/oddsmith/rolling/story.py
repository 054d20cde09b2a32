"""`Roll` and `RolledDie`, the public results of rolling once.

Stored pickles name these classes and their fields, so those must keep their names.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from oddsmith.model.value_text import written
from oddsmith.source import printable


class RolledDie(NamedTuple):
    """A single die of a roll, as it lies at the end."""

    sides: int | None
    """The number of different faces. It is None for a card, or for a die with no highest face."""
    face: Any
    kept: bool
    rerolled: bool
    exploded: bool


@dataclass(frozen=True)
class Roll:
    """The result of one roll, and the lines of its story.

    `str()` gives the story, which shows each die: `(1)` was dropped, `1->5` was rerolled, and `6!`
    exploded.
    """

    value: Any
    story: tuple[str, ...]
    _dice: Callable[[], tuple[RolledDie, ...]] = field(default=tuple, compare=False)
    label: str = field(default="", compare=False)
    """The label of the row that was rolled."""

    @cached_property
    def dice(self) -> tuple[RolledDie, ...]:
        """The dice that the story shows, in its order."""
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
