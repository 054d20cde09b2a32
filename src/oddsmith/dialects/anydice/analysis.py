"""Finds which outer variables a function reads, and how it uses its parameters.

`functions.py` needs the first for the key of its cache, and the second to expand fewer rolls. If a
body only tests `X >= 5`, then a d6 passed as `X` needs two runs, and not six.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from oddsmith.dialects.anydice.syntax import Signature, signature, slots, symbol_of
from oddsmith.dialects.trees import Part


class Uses(NamedTuple):
    """All the uses of one parameter, each given by its other operand.

    Taking the length with `#` is allowed too, and needs no record.
    """

    comparisons: list[tuple[str, Part]]
    """Each comparison, with its sign as it would be written with the parameter on the left."""
    searches: list[Part]
    """The values that `count` or `contains` looks for among the parameter's items."""
    positions: list[Part]
    """The positions that `@` takes from the parameter."""


class Facts(NamedTuple):
    """The result of analysing one function."""

    reads: tuple[str, ...]
    """The variables that the function, or one that it calls, may read before they are set."""
    assigns: frozenset[str]
    uses: dict[str, Uses]
    """The uses of each parameter that is used only in the ways that `Uses` describes."""


def facts(
    function: Part, defined: Mapping[Signature, Part], reads: Mapping[Signature, set[str]]
) -> Facts:
    """Returns the facts about a function. `reads` is the result of `outer_reads`."""
    body = list(function.parts[-1].walk())
    assigns = frozenset(p.parts[0].text for p in body if p.kind in ("assign", "loop"))
    seen_by_calls = {v for p in body if p.kind == "call" for v in reads.get(signature(p), ())}
    uses = {name: Uses([], [], []) for name in _parameters(function) - assigns - seen_by_calls}
    known: set[int] = set()
    for part in body:
        if part.kind == "variable" and id(part) not in known:
            uses.pop(_name(part), None)
        else:
            known.update(map(id, _note_uses(part, uses, defined)))
    return Facts(tuple(sorted(reads[signature(function)])), assigns, uses)


def _name(part: Part) -> str:
    return part.parts[0].text if part.kind == "variable" else ""


def _note_uses(part: Part, uses: dict[str, Uses], defined: Mapping[Signature, Part]) -> list[Part]:
    """Adds to `uses` if this part uses a parameter in a known way, and returns that operand."""
    if part.kind == "prefix" and part.parts[0].text == "#":
        return [part.parts[1]] if uses.get(_name(part.parts[1])) else []
    if part.kind == "call" and signature(part) not in defined:
        order = {("count", "?", "in", "?"): 1, ("?", "contains", "?"): -1}.get(signature(part))
        if order and (found := uses.get(_name(slots(part)[::order][1]))):
            found.searches.append(slots(part)[::order][0])
            return [slots(part)[::order][1]]
    if part.kind == "position" and (found := uses.get(_name(part.parts[2]))):
        found.positions.append(part.parts[0])
        return [part.parts[2]]
    if part.kind == "comparison":
        left, sign, right = part.parts[:3]
        mirrored = symbol_of(sign).translate(str.maketrans("<>", "><"))
        for own, other, symbol in ((left, right, symbol_of(sign)), (right, left, mirrored)):
            if found := uses.get(_name(own)):
                found.comparisons.append((symbol, other))
                return [own]
    return []


def _parameters(function: Part) -> set[str]:
    return {parameter.parts[0].text for parameter in slots(function)}


def outer_reads(defined: Mapping[Signature, Part]) -> dict[Signature, set[str]]:
    """Returns the variables that each function may read from its callers.

    Functions may be mutually recursive, so the sets are grown until they stop changing.
    """
    reads: dict[Signature, set[str]] = {name: set() for name in defined}
    while True:
        grown = {
            name: _unset_reads(function.parts[-1].parts, _parameters(function), reads)
            for name, function in defined.items()
        }
        if grown == reads:
            return reads
        reads = grown


def _unset_reads(
    statements: Iterable[Part], known: set[str], reads: Mapping[Signature, set[str]]
) -> set[str]:
    """Returns the variables that the statements may read before they are set.

    `known` has the variables that are certainly set. Those that the statements set are added to it.
    """
    found: set[str] = set()
    for statement in statements:
        sets = [statement.parts[0].text] if statement.kind in ("assign", "loop") else []
        for part in statement.parts:
            if part.kind == "block":
                found |= _unset_reads(part.parts, {*known, *sets}, reads)
                continue
            for inner in part.walk():
                if inner.kind == "call":
                    found |= reads.get(signature(inner), set()) - known
                elif inner.kind == "variable" and _name(inner) not in known:
                    found.add(_name(inner))
        known.update(sets if statement.kind == "assign" else ())
    return found
