"""Affine expressions, such as 3 + x/2 - y/6, in unknowns that have integer ids.

`exact/recursive_means.py` uses an unknown for the mean of each recursive call. Evaluating the body
of a call then gives one linear equation for its mean.
"""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple, final

Number = int | Fraction


class Term(NamedTuple):
    """An unknown times a `factor`.

    `size` is what the factor would be if every contribution to it had been positive. So x - x has
    the factor 0 and the size 2.
    """

    unknown: int
    factor: Number
    size: Number


@final
class Affine:
    """A constant plus a sum of terms, which are sorted by the ids of their unknowns."""

    def __init__(self, constant: Number, terms: tuple[Term, ...]) -> None:
        self.constant, self.terms = constant, terms

    @staticmethod
    def unknown(unknown_id: int) -> Affine:
        return Affine(0, (Term(unknown_id, 1, 1),))

    def __hash__(self) -> int:
        return hash((self.constant, self.terms))

    def __eq__(self, other: object) -> bool:
        return type(other) is Affine and vars(self) == vars(other)

    def __add__(self, other: Number | Affine) -> Affine:
        if not isinstance(other, Affine):
            return Affine(self.constant + other, self.terms)
        found = {term.unknown: term for term in self.terms}
        for unknown, factor, size in other.terms:
            old = found.get(unknown, Term(unknown, 0, 0))
            found[unknown] = Term(unknown, old.factor + factor, old.size + size)
        return Affine(self.constant + other.constant, tuple(sorted(found.values())))

    __radd__ = __add__

    def __mul__(self, by: Number) -> Affine:
        size = -by if by < 0 else by
        terms = [Term(term.unknown, term.factor * by, term.size * size) for term in self.terms]
        return Affine(self.constant * by, tuple(terms))
