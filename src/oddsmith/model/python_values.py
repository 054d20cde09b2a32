"""Converts between the language's values and the Python values that users of the library see.

The main difference is that a truth is a `Truth` inside the engine, and a `bool` outside it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from numbers import Rational, Real
from typing import cast

from oddsmith.errors import EvaluationError
from oddsmith.limits import check_bits, check_length, tick
from oddsmith.maths.odds import Odds
from oddsmith.maths.tail import Tail, tidy
from oddsmith.model.checks import as_list
from oddsmith.model.lists import record_of
from oddsmith.model.records import Record
from oddsmith.model.values import (
    CANONICAL,
    TRUTHS,
    KnownCards,
    RecipeField,
    StatBlock,
    Truth,
    Value,
    Values,
    canonical,
)
from oddsmith.scalars import unboxed
from oddsmith.source import composed, folded


def as_value(value: object) -> Value:
    """Returns a Python value as a value of the language.

    A float is read as it is written, so 0.1 is exactly one tenth.
    """
    if type(value) is int:
        return value
    if isinstance(value := unboxed(value), bool | Truth):
        return TRUTHS[value]
    if isinstance(value, str):
        return composed(str.__str__(value))
    if isinstance(value, Rational):
        return tidy(Fraction(int(value.numerator), int(value.denominator)))
    if isinstance(value, Real | Decimal) and (exact := Decimal(str(value))).is_finite():
        check_bits(4 * abs(exact.adjusted()))
        return tidy(Fraction(exact))
    if isinstance(value, list | tuple | range):
        check_length(len(value), "items")
        tick()
        return as_list([as_value(item) for item in value])
    if type(value) is Record or isinstance(value, dict):
        return as_record(value)
    shown = (
        repr(value) if isinstance(value, float | Decimal | None) else f"a {type(value).__name__}"
    )
    kinds = "a number, a truth, a text, a list or a record"
    raise EvaluationError(f"a value must be {kinds}, not {shown}")


def as_record(fields: Mapping[object, object] | Record[object]) -> Record[Value]:
    names = [folded(name) for name in fields if isinstance(name, str) and name.isidentifier()]
    if not names or len(set(names)) < len(fields):
        raise EvaluationError("a record needs fields, each with a name of its own")
    return record_of(names, [as_value(value) for value in fields.values()])


def as_python(value: Value) -> Value:
    """Returns the value as a user gets it.

    Each truth becomes a `bool`, each recipe its text, and any cards their list.
    """
    if type(value) is int:
        return value
    if isinstance(value, tuple):
        if CANONICAL.issuperset(map(type, value)):
            return value
        return tuple([as_python(item) for item in value])
    if isinstance(value, KnownCards):
        return as_python(value.listed)
    if type(value) is Record:
        return Record([(name, as_python(value[name])) for name in value])
    if type(value) is StatBlock:
        fields = value.fields.items()
        return Record(
            {k: f.text if isinstance(f, RecipeField) else as_python(f) for k, f in fields}
        )
    return bool(value) if isinstance(value, Truth) else value


def as_outcome(value: object) -> Value:
    """Returns a user's value in the form that the keys of a `Distribution` have."""
    return as_python(as_value(value))


def as_outcomes(odds: Odds[Value], fields: Sequence[str] = ()) -> Odds[Value]:
    """Returns the odds as a user gets them, with equal outcomes merged.

    Every record is given the same fields, of which those in `fields` come first, in that order.
    """
    kinds = odds.kinds
    if kinds == {tuple}:
        kinds = set(map(type, chain.from_iterable(cast("Iterable[Values]", odds.weights))))
    if kinds <= {*CANONICAL, Tail}:
        return odds
    records = [outcome for outcome in odds.weights if type(outcome) is Record]
    present = dict.fromkeys(chain.from_iterable(records))
    zeros: dict[str, Value] = {name: 0 for name in [*fields, *present] if name in present}
    only_records = bool(records) and len(records) + (0 in odds.weights) == len(odds.weights)
    shown: dict[Value, Value] = {}
    weights: dict[Value, int] = {}
    for outcome, weight in odds.weights.items():
        tick()
        if only_records or type(outcome) is Record:
            outcome = Record({**zeros, **(outcome if type(outcome) is Record else {})})
        outcome = shown.setdefault(canonical(outcome), as_python(outcome))
        weights[outcome] = weights.get(outcome, 0) + weight
    return Odds(weights, odds.total)
