"""Writes values as text, for results, labels and error messages."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction

from oddsmith.limits import spend, tick
from oddsmith.maths.tail import Tail
from oddsmith.model.records import Record
from oddsmith.model.values import KnownCards, RecipeField, StatBlock, Truth, Value

_LONGEST_QUOTE = 60
_LONGEST_DECIMAL = 12
"""A fraction that needs more decimal places than this is written as a fraction, such as 1/3."""
_LONGEST_UNCOUNTED = 200
"""Shorter lists are not counted against the memory limit, since counting takes time."""


def digits(number: int) -> str:
    """Returns the integer in decimal. `str` would refuse one of over 4,300 digits."""
    if number.bit_length() < 2000:
        return str(int(number))
    tick()
    return str(Decimal(number))


def fraction_text(number: int | Fraction) -> str:
    top = digits(number.numerator)
    return top if number.denominator == 1 else f"{top}/{digits(number.denominator)}"


def written(value: Value) -> str:
    """Returns the value as it would be written in a mechanic."""
    if type(value) is int and -1_000 < value < 1_000:
        return str(value)
    if isinstance(value, int):
        return str(bool(value)).lower() if type(value) in (bool, Truth) else digits(value)
    if isinstance(value, str):
        return f"'{value}'" if '"' in value else f'"{value}"'
    if isinstance(value, tuple):
        return _in_brackets([written(item) for item in value])
    if type(value) is Record:
        return _in_brackets([f"{name}: {written(value[name])}" for name in value])
    if type(value) is StatBlock:
        return _in_brackets([_field_text(*field) for field in value.fields.items()])
    if isinstance(value, Tail):
        return "a number"
    if isinstance(value, KnownCards):
        return written(value.listed)
    if 10**_LONGEST_DECIMAL % value.denominator:
        return fraction_text(value)
    whole, rest = divmod(int(abs(value) * 10**_LONGEST_DECIMAL), 10**_LONGEST_DECIMAL)
    decimals = f"{rest:0{_LONGEST_DECIMAL}}".rstrip("0") or "0"
    sign = "-" if value < 0 else ""
    return f"{sign}{digits(whole)}.{decimals}"


def _in_brackets(parts: list[str]) -> str:
    """Joins the parts as a list, and counts a long one against the memory limit.

    A long name or text takes little room as a value, but is written out in every outcome that has
    it.
    """
    size = sum(map(len, parts))
    if size > _LONGEST_UNCOUNTED:
        spend(size)
    tick()
    return "[" + ", ".join(parts) + "]"


def _field_text(name: str, field: Value | RecipeField) -> str:
    if isinstance(field, RecipeField):
        return f"def {name}: {field.text}"
    return f"{name}: {written(field)}"


def plain_text(value: Value) -> str:
    """Returns the value for a label or a table, where text needs no quotes."""
    return value if isinstance(value, str) else written(value)


def label_text(value: Value) -> str:
    """Like `plain_text`, for the value of a `for`. A record that has a `name` is shown as that."""
    fields = value.fields if type(value) is StatBlock else value
    if type(fields) is Record and fields.get("name", "") != "":
        name = fields["name"]
        return name.text if isinstance(name, RecipeField) else plain_text(name)
    if isinstance(value, tuple) and not {Record, StatBlock}.isdisjoint(map(type, value)):
        return _in_brackets(list(map(label_text, value)))
    return plain_text(value)


def quoted(value: Value) -> str:
    """Returns the value for an error message, cut short if it is long."""
    text = written(value[:_LONGEST_QUOTE] if isinstance(value, tuple) else value)
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."


def described(value: Value) -> str:
    """Returns the value with its kind, such as "the list [1, 2]", for an error message."""
    if type(value) is StatBlock:
        return f"a record with the recipe `{next(iter(value.recipes))}`"
    if isinstance(value, KnownCards):
        return "the cards " + quoted(value.listed)
    kinds = {Truth: "", Tail: "", str: "the text ", tuple: "the list ", Record: "the record "}
    return kinds.get(type(value), "the number ") + quoted(value)


def counted(count: int, noun: str) -> str:
    """Returns a count with its noun, such as "1 row" or "2 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
