"""`Rolling`, which compiles the IR into a function that runs one trial with real dice.

`frequencies` calls such a function many times, and counts the results.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from time import monotonic
from typing import cast

from oddsmith.core.analysis import is_shallow
from oddsmith.core.backend import Invoke
from oddsmith.core.compiler import Compiler
from oddsmith.core.ir import Code, Constant, Node, Operand, Operands, Procedure, Result
from oddsmith.core.stack import Stack
from oddsmith.errors import OddsmithError
from oddsmith.exact.backend import odds_of
from oddsmith.exact.game_counts import Task, weigh_games
from oddsmith.exact.game_graphs import GraphBoard
from oddsmith.limits import Limits, budget, check_bytes, check_length, footprint, tick, within
from oddsmith.maths.cache import Cache
from oddsmith.maths.odds import Odds
from oddsmith.model.values import Value, refuse_stat_blocks
from oddsmith.rewrites.rules import Rewrite
from oddsmith.rolling.histories import Play, Throw, TrackingThrower
from oddsmith.rolling.narrator import Narrator, Page
from oddsmith.rolling.pools import RealPools
from oddsmith.rolling.replays import Replay
from oddsmith.rolling.tape import Tape
from oddsmith.rolling.throws import Thrower
from oddsmith.solve.games.game import Step, keeping_games
from oddsmith.solve.games.positions import Board, Showing
from oddsmith.source import NOWHERE, Span

_TRIALS_BETWEEN_REPORTS = 64
"""How often the text of the progress report is updated. Formatting it costs time."""
_MOST_TRIALS_FOR_SHARES = 20_000
"""The most trials spent on estimating how often each game is played. More are slower but closer."""


class Rolling:
    """The rolling back end, as `core/compiler.py` sees it.

    With a narrator it also records a story. `for_odds` rewrites the parts of a program that need
    exact odds even in a trial, such as `mean(...)` and games.
    """

    def __init__(self, random: Random, for_odds: Rewrite, narrator: Narrator | None = None) -> None:
        self._random, self._for_odds = random, for_odds
        self._narrator = narrator
        self._thrower = TrackingThrower(random, narrator.throws) if narrator else Thrower(random)
        self.compiler = Compiler(self, Cache(), Stack())
        self.pools = RealPools(self._thrower, self.compiler, for_odds)
        if narrator:
            self.pools.attempting = narrator.unless_rejected
            self.pools.telling = partial(self._tell_a_play, narrator)

    def _tell_a_play(self, narrator: Narrator, board: Board, path: list[Step]) -> None:
        """Adds one play of a game to the story. Its dice are found later, if they are asked for."""
        for step in path:
            narrator.tell_a_step(board, step)
        replay = partial(
            _replayed, cast("GraphBoard", board), path, self._for_odds, budget().limits
        )
        narrator.page.throws.append(Play(replay))

    def build(self, node: Node, parts: Sequence[Code]) -> Code:
        code = self.compiler.definite(node, parts)
        return self._narrator.watching(node, code) if self._narrator else code

    def looked_at(self, values: Operands) -> Operands:
        return values

    def invoker(self, procedure: Procedure, enter: Invoke) -> Invoke:
        """Returns the function that calls a procedure.

        A call that may nest deeply goes on the stack of `core/stack.py`, which can abandon it and
        run it again. So its random bits are recorded on a `Tape`.
        """

        def directly(values: Operands) -> Result:
            tick()
            return enter(values)

        def on_our_stack(values: Operands) -> Result:
            if isinstance(tape := self._thrower.random, Tape):
                return self._replayable(tape, values, enter)
            self._thrower.draw_from(tape := Tape(self._random))
            try:
                return self._replayable(tape, values, enter)
            finally:
                self._thrower.draw_from(self._random)

        return directly if is_shallow(procedure) else on_our_stack

    def _replayable(self, tape: Tape, values: Operands, enter: Invoke) -> Result:
        """Makes a call that throws the same dice and tells the same story if it is run again."""
        # The key of a call includes a serial number, which tells apart calls that throw no dice.
        tape.calls += 1
        start, narrator = (tape.position, tape.calls), self._narrator

        def work() -> tuple[Result, Page | None, tuple[int, int]]:
            tape.position, tape.calls = start
            result, page = (
                narrator.apart(lambda: enter(values)) if narrator else (enter(values), None)
            )
            return result, page, (tape.position, tape.calls)

        result, page, (tape.position, tape.calls) = self.compiler.stack.call(start, work)
        if narrator and page:
            narrator.page.extend(page)
        return result

    def trial(self, root: Node, given: Span | None) -> Callable[[], Value]:
        """Returns a function that runs one trial.

        `given` is the span of the output's condition, if it has one. The trial is then repeated
        until the condition holds.
        """
        code = self.compiler.compile(root)

        def exactly() -> Odds[Value]:
            return odds_of(self._for_odds(root), given)({})

        def run() -> Result:
            try:
                if given:
                    return self.pools.until_accepted(lambda: code({}), given, exactly)
                return code({})
            except OddsmithError as error:
                error.locate(root.span)
                raise

        return cast("Callable[[], Value]", run)

    def weigh_games(self, root: Node, given: Span | None, trials: int) -> None:
        """Estimates how often each game is played, by sampling.

        The generator's state is restored afterwards, so later rolls are not affected.
        """
        trials, state = min(trials, _MOST_TRIALS_FOR_SHARES), self._random.getstate()

        def sampled(node: Node, task: Task, count: float) -> Odds[Operand]:
            code, frame = self.compiler.compile_definite(node), dict(task.values)
            counts: Counter[Operand] = Counter()
            for _ in range(rolls := max(1, round(count * trials))):
                tick()
                counts[code(frame)] += 1
            return Odds(counts, rolls)

        weigh_games(Task(root, (), bool(given)), self.pools.exact, self.pools.game, sampled)
        self._random.setstate(state)


def _replayed(
    board: GraphBoard, path: list[Step], for_odds: Rewrite, limits: Limits, random: Random
) -> list[Throw | Play]:
    """Returns real throws that fit the path of one play through a game."""
    narrator = Narrator(Constant(NOWHERE, None))
    with within(limits), keeping_games(Showing.STORY):
        rolling = Rolling(random, for_odds, narrator)
        Replay(rolling.compiler, rolling.pools.thrower, narrator).follow(board, path)
    return narrator.page.throws


def frequencies(trial: Callable[[], Value], trials: int, span: Span) -> Odds[Value]:
    """Runs the trials, and returns the count of each result as odds out of `trials`."""
    size, clock = 0, budget()
    counts: dict[Value, int] = {}
    try:
        for done in range(trials):
            if not done % _TRIALS_BETWEEN_REPORTS:
                clock.activity = f"simulating: {done:,} of {trials:,} trials"
            if monotonic() > clock.alarm:
                clock.attend()
            if (result := trial()) in counts:
                counts[result] += 1
            else:
                refuse_stat_blocks(result)
                counts[result] = 1
                check_length(len(counts), "outcomes")
                check_bytes(size := size + footprint([result]))
    except OddsmithError as error:
        error.locate(span)
        raise
    return Odds(counts, trials)
