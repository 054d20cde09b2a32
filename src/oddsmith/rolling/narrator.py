"""Writes the story of one trial, by wrapping the compiled code of the nodes that roll dice.

Some dice and all the clauses that are applied to them share one line. So `4d6kh3 + 2` has the line
`4d6kh3: [6, 4, 3, (1)] = 13`, and none for `4d6` alone. Each choice and roll in a game gets a line
too.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar, cast

from oddsmith.core.cards import PLUS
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
from oddsmith.core.substitution import operands
from oddsmith.model.bags import Bag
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
"""A story keeps this many lines and only counts the rest, which bounds its length and memory."""


class Page:
    """The lines and throws of a story, or of a part of one, so far."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.untold = 0
        """The number of lines that did not fit."""
        self._last_line_has_dice = False
        self.last_told: Span | None = None
        self.hands: list[Hand] = []
        """The hands that the current line has seen so far."""
        self.named: list[Hand] = []
        """The hands that the current line has read from variables."""
        self.throws: list[Throw | Play] = []

    def add(self, line: str, about: Span) -> None:
        self.last_told, self._last_line_has_dice = about, False
        if len(self.lines) < _MOST_LINES:
            self.lines.append(line)
        else:
            self.untold += 1

    def add_to_last_line(self, face: str, about: Span) -> None:
        """Appends the new face of a rerolled die to the last line, if that has the same span."""
        if not self.untold and self.last_told is about:
            self.lines[-1] += f", {face}" if self._last_line_has_dice else f", and gets {face}"
            self._last_line_has_dice = True

    def extend(self, other: Page) -> None:
        room = _MOST_LINES - len(self.lines)
        self.lines += other.lines[:room]
        self.throws += other.throws[:room]
        self.untold += other.untold + len(other.lines[room:])
        self.last_told = other.last_told or self.last_told


class Narrator:
    """Wraps compiled code so that running it writes a story on `page`."""

    def __init__(self, root: Node) -> None:
        self.page = Page()
        self._within_a_line: set[Node] = set()
        self._roots: set[Node] = set()
        self.prepare(root)

    def prepare(self, root: Node) -> None:
        """Finds the nodes below `root` that are part of a longer line, and so get none of their
        own.

        This must be called before the root is compiled.
        """
        if root in self._roots:
            return
        self._roots.add(root)
        waiting = [node.parts[0] for node in walk(root) if _is_clause(node)]
        while waiting:
            self._within_a_line.add(node := waiting.pop())
            wraps = isinstance(node, Apply) and node.operation in (AS_POOL, DICE_ONLY, TOTAL_EARLY)
            if wraps or isinstance(node, Sum) or operands(node, PLUS):
                waiting += node.parts[:1] if wraps else node.parts

    def apart(self, work: Callable[[], T]) -> tuple[T, Page]:
        """Runs `work` with a fresh page, and returns its result and that page."""
        outer, self.page = self.page, Page()
        try:
            return work(), self.page
        finally:
            self.page = outer

    def throws(self) -> list[Throw | Play]:
        return self.page.throws

    def unless_rejected(self, roll: Callable[[], Result]) -> Result:
        """Makes the roll, and keeps its lines only if no `given` rejects it."""
        result, page = self.apart(roll)
        if result is not Marker.REJECTED:
            self.page.extend(page)
        return result

    def tell_a_step(self, board: Board, step: Step) -> None:
        """Tells one step of a game, if it is a choice or a roll with several outcomes."""
        position = board.position(step.node)
        if board.sides[step.node] or len(position.weights) > 1:
            self._tell_a_move(position, position.values[step.pick])

    def _tell_a_move(self, position: Position, value: Operand) -> None:
        """Writes the text for the option that was chosen, or the outcome that was rolled, in a
        game.
        """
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
            self.page.add_to_last_line(plain_text(plain_value(value)), span)
        elif position.move is Move.REROLL and isinstance(dice := plain_value(value), tuple):
            deed = f"rolls {', '.join(map(plain_text, dice))} again" if dice else "keeps all"
            self.page.add(f"{text}: {sides[0]} {deed}", span)
        elif position.weights:
            self.page.add(f"{text}: {shown}", span)
        else:
            self.page.add(f"{text}: {sides[0]} takes {shown}", span)

    def watching(self, node: Node, code: Code) -> Code:
        """Returns the node's code, wrapped if the node has something to add to the story."""
        if node in self._within_a_line:
            is_wrapped = isinstance(node, Apply) and node.operation is AS_POOL
            is_named = is_wrapped and isinstance(node.parts[0], Read)
            return code if isinstance(node, Read) else self._noting(code, is_named=is_named)
        if isinstance(node, Apply) and node.operation.told:
            return self._telling(node, code)
        return code

    def _noting(self, code: Code, *, is_named: bool = False) -> Code:
        """Returns code that also adds the resulting hand to the current line."""

        def run(frame: Frame) -> Result:
            if isinstance(value := code(frame), (Hand, Bag)):
                (self.page.named if is_named else self.page.hands).append(_as_a_hand(value))
            return value

        return run

    def _telling(self, node: Apply, code: Code) -> Code:
        """Returns code that also writes a line, from the hands that the node's parts have noted."""
        span, text = node.span, " ".join(node.span.text.split()) or "a parameter"
        # In an expression from a game's graph, a clause may read a variable without `AS_POOL`.
        subject = node.parts[0] if _is_clause(node) else None

        def run(frame: Frame) -> Result:
            """Evaluates the node with fresh lists of hands, and then restores the outer ones."""
            page = self.page
            outer, page.hands, page.named = (page.hands, page.named), [], []
            if isinstance(subject, Read) and isinstance(hand := frame[subject.variable], Hand):
                page.named.append(hand)
            if isinstance(value := code(frame), (Hand, Bag)):
                page.hands.append(_as_a_hand(value))
            throw = Throw(page.hands, page.named)
            page.hands, page.named = outer
            dice = throw.text() if throw.hands else ""
            # A clause that drops all of a variable's dice gets no line. Its throw is still
            # recorded, so that `Roll.dice` shows those dice as dropped.
            if (dice or (throw.hands and throw.named)) and len(page.throws) < _MOST_LINES:
                page.throws.append(throw)
            if dice:
                page.add(f"{text}: [{dice}]{_sum_text(value)}", span)
            return value

        return run


def _as_a_hand(pool: Hand | Bag) -> Hand:
    return pool.hand if isinstance(pool, Bag) else pool


def _is_clause(node: Node) -> bool:
    """Returns whether the node continues the line of its first operand, as `keep` does."""
    if not isinstance(node, Apply) or not node.operation.told:
        return False
    return node.operation.passes_dice_on or node.operation.gives is Gives.VALUE


def _sum_text(value: Result) -> str:
    """Returns the end of a line, such as ` = 13`, or nothing for several faces that are not
    numbers.
    """
    value = value.hand if isinstance(value, Bag) else value
    if not isinstance(value, Hand):
        return " = " + written(cast("Value", value))
    if len(value.faces) > 1 and not NUMBERS.issuperset(map(type, value.faces)):
        return ""
    return " = " + written(total(value.faces))
