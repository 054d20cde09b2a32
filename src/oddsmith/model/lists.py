"""The operations that build lists and records, and take them apart.

A list is a Python tuple. The number 0 is the total of no dice, so it can be unpacked as zeros, or
used as a record without fields. It cannot be indexed or joined.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod

from oddsmith.errors import EvaluationError
from oddsmith.limits import check_bytes, check_length, tick
from oddsmith.maths.large_values import checked_size
from oddsmith.model.checks import as_list, items_of, whole
from oddsmith.model.records import Record
from oddsmith.model.value_text import described, quoted
from oddsmith.model.values import RecipeField, StatBlock, Value, Values, canonical
from oddsmith.source import folded


def listed_range(low: Value, high: Value) -> Values:
    """Returns the list `low..high`, which includes both ends."""
    try:
        numbers = range(whole(low, "the start of a range"), whole(high, "the end of a range") + 1)
    except EvaluationError as error:
        if error.hint:
            error.hint += " Only a range written in a test, as in `x in 0.5..1`, needs no rounding."
        raise
    count = numbers.stop - numbers.start
    if count <= 100:
        return tuple(numbers)
    check_length(count, "items")
    check_bytes(count * (max(-numbers.start, numbers.stop).bit_length() // 8 + 36))
    return checked_size(tuple(numbers))


def joined_lists(*lists: Value) -> Values:
    items: list[Value] = []
    for part in lists:
        items += items_of(part, "`join`")
        check_length(len(items), "items")
    return as_list(items)


def checked_index(items: Values, index: Value) -> int:
    """Checks an index of the list, which may count from the end, and returns it as an `int`."""
    place = index if type(index) is int else whole(index, "an index")
    if not -len(items) <= place < len(items):
        message = f"there is no item {quoted(place)} in {quoted(items)}"
        raise EvaluationError(message, hint="The first item is 0 and the last is -1.")
    return place


def item_at(items: Value, index: Value) -> Value:
    """Returns `items[index]`. If the index is a list of indexes, the result is a list of items."""
    if not isinstance(items, tuple):
        hint = "For a pool's faces in ascending order, use `sorted(pool)[i]`."
        hint = "Name the field, as in `r.hits`." if type(items) in (Record, StatBlock) else hint
        raise EvaluationError(f"only a list has items, and this is {described(items)}", hint=hint)
    if type(index) is int and 0 <= index < len(items):
        return items[index]
    if isinstance(index, tuple):
        return as_list([items[checked_index(items, place)] for place in index])
    return items[checked_index(items, index)]


def unpacked(value: Value, count: int) -> Values:
    """Returns the items for `count` names, as in `let [a, b] = value`. A 0 gives each name 0."""
    if isinstance(value, tuple) and len(value) == count:
        return value
    if value == 0:
        return (0,) * count
    raise EvaluationError(f"these names need a list of {count}, but got {described(value)}")


def record_of(names: Iterable[str], values: Iterable[Value]) -> Record[Value]:
    return Record(zip(names, as_list(values), strict=True))


def stat_block_of(fields: Mapping[str, Value | RecipeField]) -> StatBlock:
    as_list([block := StatBlock(Record(fields))])
    return block


def field_of(value: Value, name: str) -> Value:
    """Returns a field of a record. A field that the record lacks is 0."""
    if type(value) is Record:
        return value.get(name, 0)
    if type(value) is StatBlock:
        field = value.fields.get(name, 0)
        if isinstance(field, RecipeField):
            # A program follows such a field. Only an optimisation that looks ahead can get here.
            raise EvaluationError(f"`.{name}` is a recipe, and not a value")
        return field
    if value == 0:
        return 0
    raise EvaluationError(f"`.{name}` needs a record, but got {described(value)}")


def put(whole_value: Value, place: Value, value: Value) -> Value:
    """Returns a copy of a list with one item changed, or of a record with one field changed."""
    if isinstance(whole_value, tuple):
        items = list(whole_value)
        items[checked_index(whole_value, place)] = value
        return as_list(items)
    if type(whole_value) not in (Record, StatBlock) and whole_value != 0:
        raise EvaluationError(f"`put` needs a list or a record, but got {described(whole_value)}")
    if not isinstance(place, str) or not place.isidentifier():
        message = f"`put` needs the name of a field, but got {described(place)}"
        raise EvaluationError(message, hint='Write it in quotes: put(r, "hits", 3).')
    if type(whole_value) is StatBlock:
        if folded(place) in whole_value.recipes:
            hint = "Write a new record, or choose between two with `if`."
            raise EvaluationError(f"`put` cannot change the recipe `{folded(place)}`", hint=hint)
        return stat_block_of({**whole_value.fields, folded(place): value})
    fields = {**(whole_value if type(whole_value) is Record else {}), folded(place): value}
    return record_of(fields, fields.values())


def subsets(faces: Sequence[Value]) -> Values:
    """Returns each distinct selection of the sorted faces: shortest first, and then ascending."""
    shown = {canonical(face): face for face in faces}
    counts = Counter(map(canonical, faces))
    check_length(prod([count + 1 for count in counts.values()]) * (1 + len(faces) // 2), "items")
    runs = [[(shown[face],) * k for k in range(count, -1, -1)] for face, count in counts.items()]
    selections: list[Values] = []
    for parts in product(*runs):
        tick()
        selections.append(sum(parts, ()))
    return tuple(sorted(selections, key=len))
