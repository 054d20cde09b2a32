"""Finds the dice behind one play of a game, for `Roll.dice`.

A game is played on its graph, which picks the result of each roll by its odds. The story may say
`3d6: 11` although no dice were thrown. To find dice that fit, this module follows the same path
with real dice, and throws each roll again until it gives the result that the story has.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar, cast

from oddsmith.core.choices import TRAY
from oddsmith.core.compiler import Compiler
from oddsmith.core.ir import Operand, Variable
from oddsmith.core.substitution import operands
from oddsmith.errors import EvaluationError
from oddsmith.exact.game_graphs import GraphBoard
from oddsmith.graph.blocks import Choose, End, Reward, Roll
from oddsmith.graph.tracing import BoundExpression, Tracer
from oddsmith.limits import tick
from oddsmith.model.bags import Bag
from oddsmith.model.cards import holds_cards
from oddsmith.model.hand import Hand, Landed
from oddsmith.model.lazy_pools import LazyPool
from oddsmith.model.operators import total
from oddsmith.model.python_values import as_python
from oddsmith.model.trays import Tray
from oddsmith.model.values import Value
from oddsmith.rolling.histories import Throw
from oddsmith.rolling.narrator import Narrator
from oddsmith.rolling.throws import Thrower
from oddsmith.solve.games.game import Step
from oddsmith.solve.games.positions import Move

T = TypeVar("T")


class _RealTray(Tray):
    """The tray of one real hand at a `reroll any`. A tray encodes each part of a hand as an
    integer.

    This one decodes a part into the hand's own tracked dice, so that their histories continue.
    """

    def __init__(self, hand: Hand, replay: Replay) -> None:
        super().__init__(*Tray.contents(hand))
        self._before, self._replay = hand, replay
        self.kept = 0
        """The part of the hand that the player chose to keep."""

    def hand(self, part: int) -> Hand:
        """Returns the new hand, after rerolling each die that was not kept until it fits."""
        kept = Counter(self.dice_in(self.kept))
        thrown = Counter(self.dice_in(part)) - kept
        dice: list[Landed] = []
        for face, origin in self._before.dice:
            assert origin
            if kept[face, origin.die]:
                kept[face, origin.die] -= 1
                dice.append((face, origin))
            else:
                new = next(one for one in thrown.elements() if one[1] == origin.die)
                thrown[new] -= 1
                dice.append(self._replay.rerolled((face, origin), new[0]))
        self._replay.narrator.page.throws.append(Throw([after := Hand.of(dice)], []))
        return after


class Replay:
    """Records the dice of one play on the narrator's page. The compiler must roll real dice."""

    def __init__(self, compiler: Compiler, thrower: Thrower, narrator: Narrator) -> None:
        self._compiler, self._thrower, self.narrator = compiler, thrower, narrator

    def follow(self, board: GraphBoard, path: Sequence[Step]) -> None:
        """Runs the game's blocks along the path, and rolls real dice that fit each step."""
        tracer = Tracer(board.graph.program, self._evaluate)
        stop = tracer.start()
        for index, (node, pick) in enumerate(path):
            instruction, outcomes = stop.site.instruction, board.outcomes(node)
            value = outcomes[pick] if outcomes else None
            if isinstance(instruction, (Roll, Choose)) and instruction.move is Move.REROLL:
                assert instruction.shown
                tray = next(iter(stop.leaf(instruction.shown.expression).frame.values()))
                if isinstance(instruction, Choose) and isinstance(tray, _RealTray):
                    tray.kept = cast("int", value)
            elif isinstance(instruction, (Roll, Reward, End)):
                value = cast("Operand", self._rolled(stop.leaf(), value))
            if index + 1 < len(path):
                stop = tracer.after(stop, value)

    def _rolled(self, leaf: BoundExpression, wanted: Operand) -> Operand | BoundExpression:
        """Rolls the expression until it gives the wanted value, and returns that roll."""
        if isinstance(wanted, LazyPool):
            # The graph fixes these faces only in a later expression, so they are rolled there.
            return leaf
        return self._until(partial(self._evaluate, leaf), lambda value: _is_alike(value, wanted))

    def rerolled(self, old: Landed, face: Value) -> Landed:
        """Returns the die after one reroll that shows this face."""
        return self._until(partial(self._thrower.rerolled, old), lambda new: new[0] == face)

    def _until(self, roll: Callable[[], T], fits: Callable[[T], bool]) -> T:
        """Repeats the roll until its result fits, and records the throws of only that last try.

        On average this takes as many tries as the roll has outcomes.
        """
        while True:
            tick()
            result, page = self.narrator.apart(roll)
            if fits(result):
                self.narrator.page.throws += page.throws
                return result

    def _evaluate(self, leaf: BoundExpression) -> Operand:
        """Evaluates an expression with real dice, after any postponed rolls that it reads."""
        frame = {
            variable: self._evaluate(value) if isinstance(value, BoundExpression) else value
            for variable, value in cast(
                "dict[Variable, Operand | BoundExpression]", leaf.frame
            ).items()
        }
        if parts := operands(leaf.node, TRAY):
            hand = cast("Hand", self._evaluate(BoundExpression(parts[0], frame)))
            return _RealTray(hand, self)
        self.narrator.prepare(leaf.node)
        return self._compiler.compile_definite(leaf.node)(frame)


def _is_alike(real: Operand, wanted: Operand) -> bool:
    """Returns whether a real roll matches the outcome that the graph picked.

    A graph knows which die shows which face only if the game can roll dice again. Otherwise the
    faces alone are compared.
    """
    real, wanted = [v.hand if isinstance(v, Bag) and not v.is_deck else v for v in (real, wanted)]
    if not isinstance(wanted, Hand) or not isinstance(real, Hand):
        # If only the total of some dice matters, either side may have added them up already.
        with suppress(EvaluationError):
            real, wanted = [total(v.faces) if isinstance(v, Hand) else v for v in (real, wanted)]
        return _as_shown(real) == _as_shown(wanted)
    if real.faces != wanted.faces:
        return False
    return not any(wanted.origins) or _dice_in(real) == _dice_in(wanted)


def _as_shown(value: Operand) -> Operand:
    """Leaves out the history of any cards in the value, which only real cards have."""
    return as_python(cast("Value", value)) if holds_cards(value) else value


def _dice_in(hand: Hand) -> Counter[object]:
    return Counter([(face, origin and origin.kind and origin.die) for face, origin in hand.dice])
