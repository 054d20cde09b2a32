"""Accepts the numbers of numpy and similar libraries, without importing any of them."""

from __future__ import annotations

from typing import TypeVar, cast

T = TypeVar("T")


def unboxed(value: T) -> T:
    """The Python `bool`, `int` or `float` in a scalar such as `numpy.int64(3)`, or else the value.

    A float is read as it prints, so `numpy.float32(0.1)` gives 0.1 and not 0.10000000149.
    """
    if getattr(type(value), "item", None) is None or getattr(value, "shape", None) != ():
        return value
    item = value.item()  # type: ignore[attr-defined]
    return cast("T", float(str(value)) if isinstance(item, float) else item)
