"""Merges the faces of a die that the program cannot tell apart, so that there are fewer hands.

If a program only ever asks whether a d10 is `>=8`, the faces 1 to 7 all become 1, and 8 to 10 all
become 8. `rewrites/lumps.py` finds where this is safe, and which tests matter.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache
from typing import TypeVar

from oddsmith.errors import EvaluationError
from oddsmith.maths.precision import Undecided
from oddsmith.model.conditions import Condition
from oddsmith.model.dice import Die, Origin
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import POOLS, Batch, Pool, terms_of
from oddsmith.model.pool_constructors import join
from oddsmith.model.questions import Scoring
from oddsmith.model.values import Value

T = TypeVar("T")


def lumped(value: T, *tests: Condition | Scoring) -> T | Pool:
    """Returns the pool with each face replaced by the lowest one that all the tests treat alike.

    Any other value is returned as it is, and so is a pool on which a test raises an error.
    """

    def seen(face: Value) -> Hashable:
        return tuple([t.score(face) if isinstance(t, Scoring) else t.passes(face) for t in tests])

    @cache
    def firsts(origin: Origin) -> dict[Hashable, Value]:
        return {seen(face): face for face in reversed(origin.die.odds.weights)}

    @cache
    def first(face: Value, origin: Origin | None) -> Value:
        return firsts(origin).get(seen(face), face) if origin and origin.kind else face

    def term_lumped(term: Pool) -> Pool:
        if isinstance(term, Hand):
            return join([Hand((first(face, origin),), (origin,)) for face, origin in term.dice])
        if isinstance(term, Batch) and not term.drawn and not term.die.open_ended:
            die = Die.of(term.die.odds.then(lambda face: first(face, term.origin)))
            return Batch(die, term.count, term.origin)
        return term

    try:
        return join(list(map(term_lumped, terms_of(value)))) if isinstance(value, POOLS) else value
    except (EvaluationError, Undecided):
        return value
