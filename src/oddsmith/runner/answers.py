"""The interface through which a report gets the odds of its rows, and its plain implementation.

`outputs.py` asks an `Answerer` for each row. `SerialAnswerer` answers in the calling thread, and
`parallel.py` has an answerer that uses an executor.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from random import Random
from typing import Generic, NamedTuple, Protocol, TypeVar

from oddsmith.accounts import Step, accounting
from oddsmith.core.analysis import is_random
from oddsmith.core.recursion_limit import with_headroom
from oddsmith.distribution import Distribution
from oddsmith.frontend.addresses import Address
from oddsmith.frontend.percentages import chances_in
from oddsmith.frontend.plan import Experiment, Plan
from oddsmith.runner.backends import Sampler, estimate, exactly
from oddsmith.runner.search import Candidate, Search
from oddsmith.runner.shortcuts import LaterOdds, Shortcuts
from oddsmith.solve.games.game import Game, games_so_far, keeping_games
from oddsmith.solve.games.positions import Showing
from oddsmith.solve.games.strategy import Choice, choices
from oddsmith.syntax import nodes as n

T = TypeVar("T")
Solver = Callable[[Experiment], Distribution]

_MOST_SAMPLERS = 256
"""How many compiled rows a timed estimate keeps. Any further rows are compiled for each run."""


class Method(NamedTuple):
    """How rows are to be answered, and what is to be recorded beside their odds."""

    trials: int | None = None
    """The number of trials of an estimate, or None for exact odds."""
    seed: int | str = 0
    explain: bool = False
    strategy: bool = False
    exact_rows: int = 0
    """How many rows at the start of an estimate are answered exactly all the same."""

    @property
    def allows_shortcuts(self) -> bool:
        """Whether `shortcuts.py` may answer a row. Shortcuts cannot estimate or explain."""
        return self.trials is None and not self.explain

    def solver(self) -> Solver:
        """Returns the function that gives a row's odds. All rows share one random generator."""
        if (trials := self.trials) is None:
            return exactly
        random = Random(self.seed)
        return lambda experiment: estimate(experiment, Sampler(experiment, random).counts(trials))


class Answer(NamedTuple, Generic[T]):
    """The odds of a row, and what else was learnt while computing them."""

    odds: T
    steps: tuple[Step, ...] = ()
    chances: frozenset[str] = frozenset()
    """The fields of the result that are probabilities, with "" for the result as a whole."""
    has_games: bool = False
    play: Callable[[], list[Choice]] | None = None
    """Returns the strategy of the row's games, if it has any."""


class Answerer(Protocol):
    def expect(self, addresses: Iterable[Address]) -> None:
        """Announces rows that will be asked for, so that work on them can start early."""

    def answer(self, address: Address, experiment: Experiment) -> Answer[Distribution]: ...

    def best(self, search: Search) -> list[Candidate]:
        """Scores every row of a ranked table, and returns the rows that the table keeps."""


class SerialAnswerer:
    """Answers each row in the calling thread, when it is asked for."""

    def __init__(self, plan: Plan, method: Method, solver: Solver) -> None:
        self._method, self._solve = method, solver
        self._shortcuts, self._later = Shortcuts(plan), LaterOdds(plan)

    def expect(self, addresses: Iterable[Address]) -> None:
        pass

    def answer(self, address: Address, experiment: Experiment) -> Answer[Distribution]:
        if self._method.allows_shortcuts and (quick := self._shortcuts.answer(experiment)):
            return Answer(self._later.distribution(experiment, quick.odds), chances=quick.chances)
        found, games = answer_of(experiment, self._solve, self._method)
        # Games can be very large, so a row holds on to them only when told to.
        if games and self._method.strategy:
            return found._replace(play=partial(choices, experiment.label, games))
        if not games:
            return found
        return found._replace(play=partial(strategy_of, experiment, self._method.solver()))

    def best(self, search: Search) -> list[Candidate]:
        if self._method.trials is None:
            return search.best(search.scored(None))
        return search.best(search.scored(lambda _, experiment: self._solve(experiment)))


class PartlyExact:
    """Answers the first rows of an estimate exactly, and leaves the others to another answerer."""

    def __init__(self, exact: ExactRows, others: Answerer) -> None:
        self._exact, self._others, self._left = exact, others, exact.count

    def expect(self, addresses: Iterable[Address]) -> None:
        if not self._left:
            self._others.expect(addresses)

    def answer(self, address: Address, experiment: Experiment) -> Answer[Distribution]:
        if not self._left:
            return self._others.answer(address, experiment)
        self._left -= 1
        if address not in self._exact.answers:
            self._exact.answers[address] = self._exact.answerer.answer(address, experiment)
        return self._exact.answers[address]

    def best(self, search: Search) -> list[Candidate]:
        return (self._exact.answerer if self._left else self._others).best(search)


class ExactRows:
    """The exact rows of an estimate. Their answers are kept, for each run of a timed estimate."""

    def __init__(self, plan: Plan, method: Method) -> None:
        self.count = method.exact_rows
        self.answerer = SerialAnswerer(plan, method._replace(trials=None), exactly)
        self.answers: dict[Address, Answer[Distribution]] = {}


class RepeatedEstimate:
    """Makes the solvers for the runs of a timed estimate.

    Each gives the same odds as `Method.solver` would. But they share their compiled code and the
    games that it has solved, so only the first run pays for those.
    """

    def __init__(self) -> None:
        self._random = Random()
        self._samplers: dict[object, tuple[Sampler, list[Game]]] = {}

    def solver(self, method: Method) -> Solver:
        self._random.seed(method.seed)

        def solve(experiment: Experiment) -> Distribution:
            key = id(experiment.output), *experiment.row.items()
            sampler, solved = self._samplers.get(key) or (Sampler(experiment, self._random), [])
            (games := games_so_far()).extend(solved)
            if key in self._samplers or len(self._samplers) < _MOST_SAMPLERS:
                self._samplers[key] = sampler, games
            return estimate(experiment, sampler.counts(method.trials or 1))

        return solve


def answer_of(
    experiment: Experiment, solve: Callable[[Experiment], T], method: Method
) -> tuple[Answer[T], list[Game]]:
    """Solves the experiment while recording what `method` asks for. Returns its games as well."""
    root = experiment.root  # lowering evaluates constants, which is not part of the row's work
    explaining = accounting() if method.explain else nullcontext()
    showing = Showing.POSITIONS if method.strategy else Showing.NOTHING
    with explaining as account, keeping_games(showing) as games:
        odds = solve(experiment)
    steps = tuple(account.steps) if account else ()
    chances = () if is_random(root) else chances_in(root, games)
    return Answer(odds, steps, frozenset(chances), bool(games)), games


def strategy_of(experiment: Experiment, solve: Solver) -> list[Choice]:
    """Solves the experiment again, this time keeping its positions, and returns its strategy."""
    with keeping_games(Showing.POSITIONS) as games:
        with_headroom(lambda: solve(experiment), lambda: n.nesting(experiment.output))
    return choices(experiment.label, games)
