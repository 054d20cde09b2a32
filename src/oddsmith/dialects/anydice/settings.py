"""The three options that AnyDice's `set` statement changes, with AnyDice's defaults."""

from __future__ import annotations

from typing import NamedTuple

from oddsmith.dialects.anydice.values import Value
from oddsmith.errors import EvaluationError

_DEEPEST = 10**18
"""A greater depth is reduced to this. No result changes, since a limit is reached far sooner."""
_ORDERS = ("highest first", "lowest first")


class Settings(NamedTuple):
    """The current options. They are immutable, so that they can be part of a cache's key."""

    lowest_first: bool = False
    function_depth: int = 10
    explode_depth: int = 2

    def changed(self, option: str, value: Value | str) -> Settings:
        """Returns the settings after `set option to value`."""
        if option == "position order":
            if value not in _ORDERS:
                raise EvaluationError('the position order is "highest first" or "lowest first"')
            return self._replace(lowest_first=value == _ORDERS[1])
        if option not in ("maximum function depth", "explode depth"):
            hint = 'The options are "position order", "maximum function depth" and "explode depth".'
            raise EvaluationError(f'"{option}" is not an option', hint=hint)
        if not isinstance(value, int) or value < 1:
            raise EvaluationError(f"the {option} must be a number from 1 up")
        value = min(value, _DEEPEST)
        if option == "explode depth":
            return self._replace(explode_depth=value)
        return self._replace(function_depth=value)
