"""Speeds up large tables, by compiling once for all rows and by computing only means.

A table of matchups has thousands of small rows, and two things would make it slow:

- Each row would be lowered and compiled, together with the whole list of units. So an output whose
  `for` loops over records is compiled once for all its rows, which then also share their caches.
- Each row would get a distribution, though a table `by` a name shows only its mean. So such a row
  gets only its mean, from `exact/averages.py`. Its odds are computed if someone asks for them.

Both shortcuts are only for rows whose outcomes are numbers or truths, with nothing unresolved.
`Shortcuts.answer` returns None for any other row, which is then evaluated in the usual way.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from threading import RLock
from typing import NamedTuple

from oddsmith.core.analysis import facts, is_random, reads
from oddsmith.core.ir import Frame, Node, walk
from oddsmith.core.recursion_limit import with_headroom
from oddsmith.distribution import Distribution, distribution_of, with_known_mean
from oddsmith.errors import speculating
from oddsmith.exact.averages import Averaging, NotAveraged, average
from oddsmith.exact.backend import odds_of
from oddsmith.frontend.percentages import chances_in
from oddsmith.frontend.plan import Experiment, Item, Parameters, Plan, result_of
from oddsmith.frontend.sweeps import ForAllRows
from oddsmith.maths.odds import Odds
from oddsmith.model.records import Record
from oddsmith.model.values import NUMBERS, Truth, Value
from oddsmith.rewrites.cards import allows_for_cards
from oddsmith.rewrites.engine import REWRITING
from oddsmith.rewrites.rules import Rewrite
from oddsmith.runner.backends import exactly, with_a_fallback
from oddsmith.runner.parameters import own_exceptions
from oddsmith.syntax import nodes as n


class Found(NamedTuple):
    """The result of a shortcut: a row's distribution, or only its mean."""

    odds: Distribution | Fraction
    chances: frozenset[str] = frozenset()


class _Evaluated(NamedTuple):
    """The odds of one row, as an output's compiled code returns them, and how to show them."""

    odds: Odds[Value]
    is_averaged: bool
    """Whether the odds are good only for their mean."""
    is_value: bool
    chances: frozenset[str]

    def result(self, label: str) -> Found:
        # If every outcome is true or false, no averaged branch ran, so the odds are the real ones.
        if self.is_averaged and self.odds.kinds != {Truth}:
            return Found(Fraction(average(self.odds)))
        return Found(distribution_of(self.odds, label, is_value=self.is_value), self.chances)


_Code = Callable[[Frame], _Evaluated | None]


class Shortcuts:
    """Takes the shortcuts for the rows of one program, and keeps the code of each output.

    If `averages` is false, every row that is answered gets its whole distribution.
    """

    def __init__(self, plan: Plan, *, averages: bool = True) -> None:
        self._plan = plan
        self._only_means = _outputs_shown_by_their_means(plan) if averages else set()
        self._shared: dict[int, Callable[[Parameters], _Evaluated | None]] = {}
        """The code for all the rows of an output, by the output's `id`."""
        self._unsuited: set[int] = set()
        """The `id`s of outputs for which a shortcut has failed, so that no more time is lost."""

    def answer(self, experiment: Experiment) -> Found | None:
        key = id(experiment.output)
        if key in self._unsuited or not REWRITING.get():
            return None
        # The output counts as unsuited until this row succeeds, whatever may interrupt it.
        self._unsuited.add(key)
        # Any real error is met again when the row is evaluated in the usual way.
        with suppress(NotAveraged), speculating():
            found = self._evaluated(experiment)
            if not found or (found.odds.mass == found.odds.total and found.odds.kinds <= NUMBERS):
                self._unsuited.remove(key)
                return found and found.result(experiment.label)
        return None

    def _evaluated(self, experiment: Experiment) -> _Evaluated | None:
        """Evaluates the row by a shortcut, or returns None at once if there is none to take."""
        output, row, key = experiment.output, experiment.row, id(experiment.output)
        compiled = partial(_compiled, self._plan, output, averages=key in self._only_means)
        if any(type(value) in (Item, Record) for value in row.values()):
            if key not in self._shared:
                node = result_of(output)
                self._shared[key] = ForAllRows(self._plan, node, [node], compiled)
            return self._shared[key](row)
        if key in self._only_means and Averaging().node(experiment.root) is not experiment.root:
            return compiled(experiment.root)({})
        return None


def _outputs_shown_by_their_means(plan: Plan) -> set[int]:
    """Returns the `id` of each output that is in a table `by` a name, with the figure `mean`."""
    found, shows_means = set(), False
    for statement in plan.statements:
        if isinstance(statement, n.TableStart):
            shows_means = isinstance(statement, n.TableBy) and statement.figure == "mean"
        elif shows_means:
            found.add(id(statement))
    return found


def _compiled(plan: Plan, output: n.Output, root: Node, *, averages: bool) -> _Code:
    """Returns the code for the root, or code that gives None if no shortcut suits the root.

    A game needs a run of its own, which records its strategy. Cards are merged into kinds only if
    the row's values are constants, so they are not compiled for all rows at once.
    """
    if any(facts(node).chooses for node in walk(root)):
        return lambda frame: None
    if reads(root) and plan.has_cards and allows_for_cards(root):
        return lambda frame: None
    is_value = not is_random(root)
    chances = chances_in(root, ()) if is_value else frozenset()

    def compiled(node: Node, rewrite: Rewrite) -> _Code:
        node = rewrite(node)
        averaged = Averaging().node(node) if averages else node
        code = odds_of(averaged, output.given.span if output.given else None)
        return lambda frame: _Evaluated(code(frame), averaged is not node, is_value, chances)

    return with_a_fallback(root, compiled)


class LaterOdds:
    """Computes the distributions of rows that got only a mean, when they are asked for."""

    def __init__(self, plan: Plan) -> None:
        self._shortcuts = Shortcuts(plan, averages=False)
        self._lock = RLock()
        """Compiled code has state, and several threads may read one report."""

    def distribution(self, experiment: Experiment, odds: Distribution | Fraction) -> Distribution:
        """Returns a distribution as it is, and turns a mean into the row's distribution."""
        if isinstance(odds, Distribution):
            return odds
        return with_known_mean(odds, experiment.label, partial(self._computed, experiment))

    def _computed(self, experiment: Experiment) -> Distribution:
        def work() -> Distribution:
            found = self._shortcuts.answer(experiment)
            if found and isinstance(found.odds, Distribution):
                return found.odds
            return exactly(experiment)

        with self._lock, own_exceptions():
            return with_headroom(work, lambda: n.nesting(experiment.plan.program))
