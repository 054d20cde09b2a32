"""`Record`, the value with named fields that the language writes as `[hits: 2, banes: 1]`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, ValuesView
from typing import TypeVar, final

Field_co = TypeVar("Field_co", covariant=True)


@final
class Record(Mapping[str, Field_co]):
    """An immutable, hashable mapping that is equal to a `dict` of its fields.

    A field can also be read as an attribute, as in `record.hits`.
    """

    __slots__ = ("_fields", "_hash")
    _fields: dict[str, Field_co]
    _hash: int

    def __init__(
        self,
        fields: Mapping[str, Field_co] | Iterable[tuple[str, Field_co]] = (),
        /,
        **more: Field_co,
    ) -> None:
        own = dict(fields, **more)
        object.__setattr__(self, "_fields", own)
        object.__setattr__(self, "_hash", hash(frozenset(own.items())))

    def __getitem__(self, name: str) -> Field_co:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def values(self) -> ValuesView[Field_co]:
        return self._fields.values()

    def __contains__(self, name: object) -> bool:
        return name in self._fields

    def __getattr__(self, name: str) -> Field_co:
        if name not in self._fields:
            raise AttributeError(f"this record has no field {name!r}")
        return self._fields[name]

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Record cannot be changed")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("a Record cannot be changed")

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self._fields == (other._fields if type(other) is Record else other)

    def __reduce__(self) -> tuple[object, ...]:
        return Record, (self._fields,)

    def __repr__(self) -> str:
        return f"Record({self._fields!r})"
