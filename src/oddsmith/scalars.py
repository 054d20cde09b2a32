"""Lets callers pass the numbers of numpy and similar libraries, without our importing those."""

from __future__ import annotations

from typing import TypeVar, cast

T = TypeVar("T")


def unboxed(value: T) -> T:
    """Returns the Python `bool`, `int` or `float` inside a scalar such as `numpy.int64(3)`.

    Any other value is returned unchanged. A float is read as it prints, so `numpy.float32(0.1)`
    gives 0.1 and not 0.10000000149.
    """
    if getattr(type(value), "item", None) is None or getattr(value, "shape", None) != ():
        return value
    item = value.item()  # type: ignore[attr-defined]
    return cast("T", float(str(value)) if isinstance(item, float) else item)
