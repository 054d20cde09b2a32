"""Finds the parts of a result that are probabilities, so that they are shown as percentages.

The value of `chance(d6 > 3)` is just the number 1/2. Only the IR shows that it is a chance, so this
module follows the value back through the `let`s, calls and arithmetic that made it:

    def miss(p) = 1 - p; miss(chance(d6 > 2))      a chance, shown as 33.33%
    100 * chance(d6 > 2)                           a plain number, shown as 66.67
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from oddsmith.core import cards
from oddsmith.core import operations as ops
from oddsmith.core.builtins import CHANCE, DISTANCE, MAXIMIZE, MINIMIZE
from oddsmith.core.ir import Apply, Block, Branch, Call, Constant, Node, Read, Sum, Variable
from oddsmith.limits import tick
from oddsmith.model.records import Record
from oddsmith.solve.games.game import Game
from oddsmith.source import Span

WHOLE = frozenset([""])
"""Says that the whole value is a chance.

A set called `chances` holds the names of the parts of a value that are shown as percentages. The
empty name stands for the whole value.
"""

_Verdicts = dict[str, bool]
"""Says whether each part of a value is a chance.

A key is the name of a field, the index of an item as text, or "" for the whole value. A part that
could be either has no key. That is so for a written 0 or 1, as in `1 - p`.
"""
_MOST_CALLS = 40
"""How many nested calls are followed. The result of a deeper call is taken for a plain number."""
_PASSING_ON = {ops.SETTLE, ops.UNPACK, ops.ARITHMETIC["^"]}
_PASSING_ON |= {cards.STORE, cards.RETRIEVED, cards.SETTLE_ITEMS, cards.SETTLE_INSIDE}
"""The operations whose result is a chance if their first operand is one."""


def chances_in(root: Node, games: Sequence[Game]) -> frozenset[str]:
    """Returns the names of the result's fields that are chances, or `WHOLE` if the result is one.

    `games` are those that were solved to evaluate the result. If the result can be one of several
    records, a field must be a chance in all that have it.
    """
    return frozenset([part for part, is_one in _Tracer(games).trace(root).items() if is_one])


def chances_of_part(chances: frozenset[str], part: str | int) -> frozenset[str]:
    """Returns the chances of one field or item of a value, given those of the value."""
    return WHOLE if str(part) in chances else frozenset()


def _combined(alternatives: Iterable[_Verdicts]) -> _Verdicts:
    """Returns verdicts in which a part is a chance if no alternative says otherwise."""
    found: _Verdicts = {}
    for verdicts in alternatives:
        for part, is_a_chance in verdicts.items():
            found[part] = found.get(part, True) and is_a_chance
    return found


class _Tracer:
    """Computes the verdicts of nodes, and remembers those of the variables that they bind."""

    def __init__(self, games: Sequence[Game]) -> None:
        self._games, self._depth = games, 0
        self._variables: dict[Variable, _Verdicts] = {}
        self._calls: dict[object, _Verdicts] = {}

    def trace(self, node: Node) -> _Verdicts:
        tick()
        match node:
            case Constant():
                if node.span.text in ("0", "1"):
                    return {}
                parts = [*node.value] if type(node.value) is Record else [""]
                return {part: part in node.chances for part in [*parts, *node.chances]}
            case Read():
                return self._variables.get(node.variable, {"": False})
            case Sum():
                return _combined(map(self.trace, node.parts))
            case Branch():
                return _combined(map(self.trace, node.parts[1:]))
            case Block():
                return self._block(node)
            case Call() if self._depth < _MOST_CALLS:
                return self._call(node)
            case Apply():
                return self._apply(node)
        return {"": False}

    def _is_a_chance(self, node: Node, part: str = "") -> bool:
        return self.trace(node).get(part, False)

    def _block(self, block: Block) -> _Verdicts:
        for pattern, value in block.lets:
            verdicts = self.trace(value)
            for index, variable in enumerate(pattern.variables):
                item = {"": verdicts.get(str(index), False)}
                self._variables[variable] = item if pattern.unpacks else verdicts
        return self.trace(block.parts[-1])

    def _call(self, call: Call) -> _Verdicts:
        """Traces the body once for each combination of verdicts on its inputs."""
        procedure, outer = call.procedure, self._variables
        inputs = dict(zip(procedure.parameters, map(self.trace, call.parts), strict=True))
        inputs |= {variable: outer.get(variable, {"": False}) for variable in procedure.captures}
        key = procedure, *[frozenset(verdicts.items()) for verdicts in inputs.values()]
        if key not in self._calls:
            self._calls[key] = {}  # a recursive call is a chance if the other results are
            self._variables, self._depth = inputs, self._depth + 1
            self._calls[key] = self.trace(procedure.body)
            self._variables, self._depth = outer, self._depth - 1
        return self._calls[key]

    def _apply(self, node: Apply) -> _Verdicts:
        operation, parts = node.operation, node.parts
        if operation in _PASSING_ON:
            return self.trace(parts[0])
        if operation in (MAXIMIZE, MINIMIZE):
            return {"": self._gives_truths(node.span)}
        if operation in (ops.HIGHEST_OF, ops.LOWEST_OF):
            return _combined(map(self.trace, parts))
        if operation is cards.ADD_OR_SHUFFLE:
            return _combined(map(self.trace, parts[1:]))
        if operation is ops.ARITHMETIC["*"]:
            return {"": all(map(self._is_a_chance, parts))}
        if operation is ops.LIST:
            return {str(index): self._is_a_chance(item) for index, item in enumerate(parts)}
        match parts:
            case [Constant(value=tuple(names)), *values] if operation is ops.RECORD:
                return dict(zip(map(str, names), map(self._is_a_chance, values), strict=True))
            case [whole, Constant(value=part)] if operation in (ops.FIELD_POOL, ops.INDEX):
                return {"": self._is_a_chance(whole, str(part))}
        return {"": operation in (CHANCE, DISTANCE)}

    def _gives_truths(self, call: Span) -> bool:
        """Whether the game of a `maximize` or `minimize` call ends in true or false.

        The call may contain other games, but those are solved before its own.
        """
        own = [
            game
            for game in self._games
            if game.span.source is call.source and call.start <= game.span.start < call.end
        ]
        return bool(own) and own[-1].gives_truths
