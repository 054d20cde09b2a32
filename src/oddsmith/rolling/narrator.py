"""Writes a line for each run of dice and clauses, such as `4d6kh3`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar, cast

from oddsmith.core.clauses import DICE_ONLY
from oddsmith.core.ir import (
    Apply,
    Code,
    Frame,
    Gives,
    Marker,
    Node,
    Operand,
    Read,
    Result,
    Sum,
    plain_value,
    walk,
)
from oddsmith.core.operations import AS_POOL, TOTAL_EARLY
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import LazyPool
from oddsmith.model.operators import total
from oddsmith.model.value_text import plain_text, written
from oddsmith.model.values import NUMBERS, Value
from oddsmith.rolling.histories import Play, Throw
from oddsmith.solve.games.game import Step
from oddsmith.solve.games.positions import Board, Move, Position
from oddsmith.source import Span

T = TypeVar("T")

_MOST_LINES = 500


class Page:
    """The lines of a story so far."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.untold = 0
        self._has_gone_on = False
        self.last_told: Span | None = None
        self.hands: list[Hand] = []
        """Those that the line being written has seen."""
        self.named: list[Hand] = []
        """And those that it has taken from names."""
        self.throws: list[Throw | Play] = []

    def add(self, line: str, about: Span) -> None:
        self.last_told, self._has_gone_on = about, False
        if len(self.lines) < _MOST_LINES:
            self.lines.append(line)
        else:
            self.untold += 1

    def go_on(self, face: str, about: Span) -> None:
        """With a die that was thrown for the last line."""
        if not self.untold and self.last_told is about:
            self.lines[-1] += f", {face}" if self._has_gone_on else f", and gets {face}"
            self._has_gone_on = True

    def extend(self, other: Page) -> None:
        room = _MOST_LINES - len(self.lines)
        self.lines += other.lines[:room]
        self.throws += other.throws[:room]
        self.untold += other.untold + len(other.lines[room:])
        self.last_told = other.last_told or self.last_told


class Narrator:
    def __init__(self, root: Node) -> None:
        self.page = Page()
        self._within_a_line: set[Node] = set()
        self._roots: set[Node] = set()
        self.prepare(root)

    def prepare(self, root: Node) -> None:
        """Finds the runs of clauses below this node. That must be done before it is compiled."""
        if root in self._roots:
            return
        self._roots.add(root)
        waiting = [node.parts[0] for node in walk(root) if _is_clause(node)]
        while waiting:
            self._within_a_line.add(node := waiting.pop())
            wraps = isinstance(node, Apply) and node.operation in (AS_POOL, DICE_ONLY, TOTAL_EARLY)
            if wraps or isinstance(node, Sum):
                waiting += node.parts[:1] if wraps else node.parts

    def apart(self, work: Callable[[], T]) -> tuple[T, Page]:
        """What `work` tells goes on a page of its own."""
        outer, self.page = self.page, Page()
        try:
            return work(), self.page
        finally:
            self.page = outer

    def throws(self) -> list[Throw | Play]:
        return self.page.throws

    def unless_rejected(self, roll: Callable[[], Result]) -> Result:
        result, page = self.apart(roll)
        if result is not Marker.REJECTED:
            self.page.extend(page)
        return result

    def tell_a_step(self, board: Board, step: Step) -> None:
        position = board.position(step.node)
        if board.sides[step.node] or len(position.weights) > 1:
            self._tell_a_move(position, position.values[step.place])

    def _tell_a_move(self, position: Position, value: Operand) -> None:
        if isinstance(value, LazyPool):  # its dice are told when they land
            return
        span, text = position.span, " ".join(position.span.text.split())
        shown = written(plain_value(value))
        sides = ["the player", "the opponent"][:: -1 if position.opposed else 1]
        if position.move is Move.SECRET and isinstance(pair := plain_value(value), tuple):
            picks = [
                f"{side} picks {written(pick)}" for side, pick in zip(sides, pair, strict=True)
            ]
            self.page.add(f"{text}: {', and '.join(picks)}", span)
        elif position.move is Move.REROLL and position.weights:
            self.page.go_on(plain_text(plain_value(value)), span)
        elif position.move is Move.REROLL and isinstance(dice := plain_value(value), tuple):
            deed = f"rolls {', '.join(map(plain_text, dice))} again" if dice else "keeps all"
            self.page.add(f"{text}: {sides[0]} {deed}", span)
        elif position.weights:
            self.page.add(f"{text}: {shown}", span)
        else:
            self.page.add(f"{text}: {sides[0]} takes {shown}", span)

    def watching(self, node: Node, code: Code) -> Code:
        if node in self._within_a_line:
            is_wrapped = isinstance(node, Apply) and node.operation is AS_POOL
            is_named = is_wrapped and isinstance(node.parts[0], Read)
            return code if isinstance(node, Read) else self._noting(code, is_named=is_named)
        if isinstance(node, Apply) and node.operation.told:
            return self._telling(node, code)
        return code

    def _noting(self, code: Code, *, is_named: bool = False) -> Code:
        def run(frame: Frame) -> Result:
            if isinstance(value := code(frame), Hand):
                (self.page.named if is_named else self.page.hands).append(value)
            return value

        return run

    def _telling(self, node: Apply, code: Code) -> Code:
        span, text = node.span, " ".join(node.span.text.split()) or "a parameter"
        # In a game's leaves, a clause can be applied directly to a variable that holds its dice.
        subject = node.parts[0] if _is_clause(node) else None

        def run(frame: Frame) -> Result:
            page = self.page
            outer, page.hands, page.named = (page.hands, page.named), [], []
            if isinstance(subject, Read) and isinstance(hand := frame[subject.variable], Hand):
                page.named.append(hand)
            if type(value := code(frame)) is Hand:
                page.hands.append(value)
            throw = Throw(page.hands, page.named)
            page.hands, page.named = outer
            dice = throw.text() if throw.hands else ""
            # A clause that drops all the dice of a name gets no line, but those dice are dropped.
            if (dice or (throw.hands and throw.named)) and len(page.throws) < _MOST_LINES:
                page.throws.append(throw)
            if dice:
                page.add(f"{text}: [{dice}]{_sum_text(value)}", span)
            return value

        return run


def _is_clause(node: Node) -> bool:
    if not isinstance(node, Apply) or not node.operation.told:
        return False
    return node.operation.passes_dice_on or node.operation.gives is Gives.VALUE


def _sum_text(value: Result) -> str:
    if not isinstance(value, Hand):
        return " = " + written(cast("Value", value))
    if len(value.faces) > 1 and not NUMBERS.issuperset(map(type, value.faces)):
        return ""
    return " = " + written(total(value.faces))
