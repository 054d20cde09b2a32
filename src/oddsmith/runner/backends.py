"""Evaluates one experiment with a back end, and turns the result into what the user gets.

`exactly` gives exact odds, a `Sampler` counts the outcomes of many trials, and a `Roller` makes
single rolls with their stories.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, partial
from random import Random
from typing import NamedTuple, TypeVar

from oddsmith.core.analysis import facts, is_quick, is_random
from oddsmith.core.choices import BEST
from oddsmith.core.ir import Apply, DefiniteCode, Frame, Node, Operand, walk
from oddsmith.core.operations import AS_IT_IS
from oddsmith.core.recursion_limit import with_headroom
from oddsmith.core.substitution import operands
from oddsmith.core.value_flow import ValueFlow
from oddsmith.distribution import Distribution, distribution_of
from oddsmith.errors import DoubtfulError, EvaluationError, LimitError
from oddsmith.exact.backend import odds_of, value_of
from oddsmith.frontend.plan import Experiment, Parameters, Plan
from oddsmith.limits import budget
from oddsmith.maths.odds import Odds
from oddsmith.model.python_values import as_python
from oddsmith.model.records import Record
from oddsmith.model.value_text import written
from oddsmith.model.values import Value, refuse_stat_blocks
from oddsmith.model.word_orders import Sightings, WordOrder
from oddsmith.rewrites.cards import allows_for_cards, simplify_cards
from oddsmith.rewrites.engine import REWRITING
from oddsmith.rewrites.kinds import Kinds, merge_cards
from oddsmith.rewrites.rules import Rewrite, as_written, for_odds
from oddsmith.rewrites.totals import total_early
from oddsmith.rolling.backend import Rolling, frequencies
from oddsmith.rolling.histories import dice_of
from oddsmith.rolling.narrator import Narrator, Page
from oddsmith.rolling.story import Roll
from oddsmith.rolling.tape import Entropy
from oddsmith.runner.open_ended import with_converged_moments
from oddsmith.solve.games.game import keeping_games, positions_are_shown, several_games_are_shown
from oddsmith.solve.games.positions import Showing
from oddsmith.source import Span
from oddsmith.syntax import nodes as n

T = TypeVar("T")


def with_a_fallback(
    root: Node,
    compiled: Callable[[Node, Rewrite], Callable[[Frame], T]],
    random: Random | None = None,
    *,
    shows_cards: bool = False,
) -> Callable[[Frame], T]:
    """Returns code that runs the optimised IR, and falls back on the IR as it was written.

    The fallback runs after a `DoubtfulError`, with the same random numbers. `compiled` is given the
    IR, and the rewrites to apply to any part whose exact odds are needed. If a story or a strategy
    `shows_cards`, then like cards are not merged.
    """
    flow = cache(lambda: ValueFlow(root, value_of) if allows_for_cards(root) else None)
    kinds = Kinds({}, "")

    def simplified(replacements: Mapping[Node, Operand]) -> Node:
        return simplify_cards(found, replacements) if (found := flow()) else root

    @cache
    def quick() -> Callable[[Frame], T]:
        nonlocal kinds
        shows_choices = positions_are_shown() and any(facts(node).chooses for node in walk(root))
        if (found := flow()) and not shows_cards and not shows_choices:
            kinds = merge_cards(found)
        return compiled(total_early(simplified(kinds.replacements)), for_odds)

    plain = cache(lambda: compiled(simplified({}), as_written))

    def run(frame: Frame) -> T:
        """Runs the quick code, and adds any advice about cards to the error for a limit."""
        state = random.getstate() if random else None
        try:
            if REWRITING.get():
                return quick()(frame)
        except DoubtfulError:
            if random and state:
                random.setstate(state)
        except LimitError as error:
            if kinds.hint and error.limit in ("seconds", "states", "megabytes", "outcomes"):
                error.hint = "\n".join(filter(None, [error.hint, kinds.hint]))
            raise
        try:
            return plain()(frame)
        except DoubtfulError as error:
            raise EvaluationError(error.message, error.span or root.span, error.hint) from None

    return run


def code_for_a_value(root: Node) -> DefiniteCode:
    """Compiles an expression that rolls no dice. A pool that it gives stays a pool."""
    kept = Apply(root.span, AS_IT_IS, root)
    if is_quick(root):
        return value_of(kept)  # optimising it would take longer than running it
    return with_a_fallback(kept, lambda node, rewrite: value_of(rewrite(node)))


def planned(program: n.Program, parameters: Parameters, work: Callable[[Plan], T]) -> T:
    """Builds the program's `Plan`, and returns `work(plan)`.

    `work` may be run more than once, if the text is nested too deeply for Python's usual stack.
    """
    recipes = [value for value in parameters.values() if isinstance(value, n.Node)]
    return with_headroom(
        lambda: work(Plan(program, parameters, code_for_a_value)),
        lambda: max(map(n.nesting, [program, *recipes])),
    )


def code_for_odds(output: n.Output, root: Node) -> Callable[[Frame], Distribution]:
    """Compiles an output once for all the rows of a search, whose results need no labels."""

    def compiled(node: Node, rewrite: Rewrite) -> Callable[[Frame], Distribution]:
        code = odds_of(rewrite(node), output.given.span if output.given else None)
        return lambda frame: distribution_of(code(frame))

    return with_a_fallback(root, compiled)


def _given(experiment: Experiment) -> Span | None:
    """Returns the span of the output's `given` condition, if it has one."""
    return experiment.output.given.span if experiment.output.given else None


def _result(
    experiment: Experiment,
    odds: Odds[Value],
    orders: tuple[WordOrder, ...],
    trials: int | None = None,
) -> Distribution:
    """Wraps the odds as a distribution, with the label and the order of showing of its row."""
    texts = experiment.texts if not odds.kinds <= {int} else ()
    is_value = not is_random(experiment.root)
    fields = experiment.plan.fields() if Record in odds.kinds and not is_value else ()
    return distribution_of(
        odds, experiment.label, trials, texts, fields=fields, is_value=is_value, word_orders=orders
    )


def _has_no_outcomes(experiment: Experiment) -> bool:
    """Whether the output is a die with no faces, which only an AnyDice program can give."""
    result = experiment.output.expression
    return isinstance(result, n.Supplied) and not result.odds.weights


def exactly(experiment: Experiment) -> Distribution:
    """Returns the exact distribution of the experiment."""
    if _has_no_outcomes(experiment):
        return distribution_of(Odds({}, 1), experiment.label)

    sightings = Sightings()

    def finished(odds: Odds[Value]) -> Distribution:
        return _result(experiment, odds, sightings.orders)

    def compiled(root: Node, rewrite: Rewrite) -> Callable[[Frame], Distribution]:
        code = odds_of(rewrite(root), _given(experiment))
        return lambda frame: with_converged_moments(experiment.root, partial(code, frame), finished)

    with sightings.recording():
        return with_a_fallback(experiment.root, compiled)({})


class Counts(NamedTuple):
    """How often some trials gave each outcome, and the order that any `match` gave to its words."""

    odds: Odds[Value]
    word_orders: tuple[WordOrder, ...]


class Sampler:
    """Compiles an experiment once, and then counts the outcomes of any number of trials."""

    def __init__(self, experiment: Experiment, random: Random) -> None:
        """Every trial draws from `random`, which the caller may reseed between calls."""
        self._experiment, self._trials, self._sightings = experiment, 0, Sightings()

        def compiled(root: Node, rewrite: Rewrite) -> Callable[[Frame], Odds[Value]]:
            rolling, given = Rolling(random, rewrite), _given(experiment)
            trial = rolling.trial(root, given)

            def count(_: Frame) -> Odds[Value]:
                odds = frequencies(trial, self._trials, root.span)
                if several_games_are_shown():
                    rolling.weigh_games(root, given, self._trials)
                return odds

            return count

        self._count = with_a_fallback(experiment.root, compiled, random)

    def counts(self, trials: int) -> Counts:
        self._trials = trials
        with self._sightings.recording():
            odds = Odds({}, 1) if _has_no_outcomes(self._experiment) else self._count({})
        return Counts(odds, self._sightings.orders)


def estimate(experiment: Experiment, counts: Counts) -> Distribution:
    """Returns the distribution that the counts estimate."""
    if _has_no_outcomes(experiment):
        return exactly(experiment)
    return _result(experiment, counts.odds, counts.word_orders, counts.odds.total)


class Roller:
    """Compiles an experiment once, and then rolls it, with its story, as often as is wanted."""

    def __init__(self, experiment: Experiment, random: Random) -> None:
        if _has_no_outcomes(experiment):
            raise EvaluationError("this has no outcomes to roll", experiment.output.span)
        self.experiment, self.random, self._limits = experiment, random, budget().limits

        def compiled(root: Node, rewrite: Rewrite) -> Callable[[Frame], Roll]:
            narrator = Narrator(root)
            trial = Rolling(random, rewrite, narrator).trial(root, _given(experiment))
            return lambda _: _told(experiment, *narrator.apart(trial), self._seed_for_games())

        self._tell = with_a_fallback(experiment.root, compiled, random, shows_cards=True)
        self._plays = any(operands(node, BEST) for node in walk(experiment.root))

    def has_the_limits_in_force(self) -> bool:
        return (limits := budget().limits) is self._limits or limits == self._limits

    def _seed_for_games(self) -> int:
        """Returns the seed with which `Roll.dice` will find the dice of the roll's games.

        A seeded generator is not advanced for this, since that would change its later rolls.
        """
        if not self._plays:
            return 0
        is_seeded = not isinstance(self.random, Entropy)
        return hash(self.random.getstate()[1]) if is_seeded else self.random.getrandbits(64)

    def roll(self) -> Roll:
        if not self._plays:
            return self._tell({})
        with keeping_games(Showing.STORY):
            return self._tell({})


def _told(experiment: Experiment, value: Value, page: Page, seed: int) -> Roll:
    """Returns the roll, whose story ends in a line with the result unless it shows that already."""
    refuse_stat_blocks(value)
    output, ending = experiment.output, f" = {written(value)}"
    lines = [*page.lines, f"and {page.untold:,} more rolls"] if page.untold else page.lines
    whole = n.ungrouped(output.expression).span
    says_it_all = page.last_told is whole and lines[-1].endswith(ending)
    if output.label or output.loops or not says_it_all:
        lines.append(experiment.label + ending)
    return Roll(
        as_python(value), tuple(lines), partial(dice_of, page.throws, seed), experiment.label
    )
