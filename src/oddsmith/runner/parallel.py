"""Spreads the rows and trials of a program over an executor.

The IR holds closures, which cannot be pickled. So each task carries the program's AST and the
addresses of some rows, and the worker compiles those rows itself. An estimate is cut into blocks of
trials with a seed for each, so its result does not depend on the number of workers.
"""

from __future__ import annotations

import os
import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from copy import copy
from fractions import Fraction
from functools import partial
from itertools import pairwise
from math import isqrt
from operator import attrgetter
from random import Random
from time import time
from typing import NamedTuple, Self, TypeVar, cast

from oddsmith.core.recursion_limit import with_headroom
from oddsmith.distribution import Distribution
from oddsmith.errors import OddsmithError
from oddsmith.frontend.addresses import Address, experiments_of, rows_at
from oddsmith.frontend.plan import Experiment, Plan
from oddsmith.limits import Limits, budget, check_bytes, check_length, footprint, tick, within
from oddsmith.maths.odds import Odds
from oddsmith.model.values import Value
from oddsmith.model.word_orders import WordOrder
from oddsmith.runner.answers import Answer, Method, answer_of, strategy_of
from oddsmith.runner.backends import Counts, Sampler, estimate, exactly, planned
from oddsmith.runner.parameters import Params, own_exceptions, parameters_of
from oddsmith.runner.search import Candidate, Search
from oddsmith.runner.shortcuts import LaterOdds, Shortcuts
from oddsmith.syntax import nodes as n

T = TypeVar("T")
Part = tuple[Address, range]
"""A row, and some of the blocks of its trials."""
Answers = dict[Address, Answer[object]]
"""For each row, its exact `Distribution` or mean, or else the `Counts` of some of its blocks."""

_SECONDS_BETWEEN_LOOKS = 0.1
"""How often the clock is checked while waiting. A shorter time only makes a time-out prompter."""
# These are the tasks for each worker. More tasks even out the load, but each compiles its rows
# again and has a cache of its own, which costs a search most.
_TASKS_FOR_ROWS, _TASKS_FOR_SHARES = 16, 2


class _Job(NamedTuple):
    """Everything that a worker needs in order to do any part of the work."""

    program: bytes
    params: Params
    method: Method
    limits: Limits
    started: float

    def run(self, work: Callable[[Plan, Method], T]) -> T | Exception:
        """Runs in the worker, and returns `work(plan, method)`, or the exception that it raised.

        Because our errors are returned, one that the future raises must be the executor's own.
        """
        try:
            with own_exceptions(), within(self.limits):
                budget().simulating = self.method.trials is not None
                budget().backdate(time() - self.started)
                program, parameters = pickle.loads(self.program), parameters_of(self.params)
                return planned(program, parameters, lambda plan: work(plan, self.method))
        except Exception as error:
            return error


class ParallelAnswerer:
    """An `Answerer` that submits rows to an executor before they are asked for.

    Use it in a `with`, which cancels the tasks that have not started when it is left.
    """

    def __init__(self, executor: Executor, plan: Plan, params: Params, method: Method) -> None:
        self._executor, self._plan, self._method = executor, plan, method
        program = with_headroom(lambda: pickle.dumps(plan.program), lambda: n.nesting(plan.program))
        theirs, started = method._replace(strategy=False), time() - budget().spent
        self._job = _Job(program, dict(params or {}), theirs, budget().limits, started)
        self._later = LaterOdds(plan)
        self._workers: int = getattr(executor, "_max_workers", None) or os.cpu_count() or 1
        self._cancellations: list[Callable[[], bool]] = []
        self._coming: dict[Address, list[Future[Answers | Exception]]] = defaultdict(list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        for cancel in self._cancellations:
            cancel()

    def expect(self, addresses: Iterable[Address]) -> None:
        rows, blocks = list(addresses), _blocks_of(self._method)
        each = _TASKS_FOR_ROWS if len(rows) > 1 else 2 * _TASKS_FOR_SHARES
        for units in _cut(len(rows) * blocks, self._workers * each):
            parts = []
            for row in range(units.start // blocks, (units.stop - 1) // blocks + 1):
                start, stop = units.start - row * blocks, units.stop - row * blocks
                parts.append((rows[row], range(max(start, 0), min(stop, blocks))))
            future = self._submit(partial(_answers, parts))
            for address, _ in parts:
                self._coming[address].append(future)

    def answer(self, address: Address, experiment: Experiment) -> Answer[Distribution]:
        if address not in self._coming:
            self.expect([address])
        parts = [self._result(f)[address] for f in self._coming.pop(address)]
        if self._method.trials is None:
            found = copy(cast("Distribution | Fraction", parts[0].odds))  # with this call's limits
            odds = self._later.distribution(experiment, found)
        else:
            odds = estimate(experiment, _added(cast("Counts", part.odds) for part in parts))
        has_games = any(part.has_games for part in parts)
        play = partial(strategy_of, experiment, self._method.solver()) if has_games else None
        return Answer(odds, parts[0].steps, parts[0].chances, has_games, play)

    def best(self, search: Search) -> list[Candidate]:
        """Deals the rows of a search out to several tasks, and merges the rows that each keeps."""
        count = self._workers * _TASKS_FOR_SHARES
        work = partial(_share_of, search.index, search.indexes, search.wanted, count)
        futures = [self._submit(partial(work, share)) for share in range(count)]
        budget().activity = "searching"
        shares = [self._result(future) for future in futures]
        search.tried, error, _ = min(shares, key=attrgetter("tried"))
        if error:
            raise error
        found = [candidate for share in shares for candidate in share.kept]
        kept = search.best(sorted(found, key=attrgetter("address")))
        rows = rows_at(self._plan, [candidate.address for candidate in kept])
        return [c._replace(row=rows[c.address], estimate=copy(c.estimate)) for c in kept]

    def _submit(self, work: Callable[[Plan, Method], T]) -> Future[T | Exception]:
        try:
            future = self._executor.submit(partial(self._job.run, work))
        except Exception:
            self._refuse_what_cannot_be_sent()
            raise
        self._cancellations.append(future.cancel)
        return future

    def _result(self, future: Future[T | Exception]) -> T:
        """Waits for the future while watching the clock, and raises the error that it returned."""
        # `wait` is no use: it takes only the standard library's own futures.
        while not future.done():
            with suppress(TimeoutError):
                future.exception(_SECONDS_BETWEEN_LOOKS)
            tick()
        if future.exception():
            self._refuse_what_cannot_be_sent()
        if isinstance(result := future.result(), Exception):
            raise result
        return result

    def _refuse_what_cannot_be_sent(self) -> None:
        for name, value in (self._job.params or {}).items():
            try:
                pickle.dumps(value)
            except Exception as error:
                message = f"the parameter `{name}` cannot be sent to a worker: {error}"
                hint = "Define a function at the top of a module, or use threads."
                raise OddsmithError(message, hint=hint) from error


def _cut(length: int, count: int) -> list[range]:
    """Cuts `range(length)` into `count` nearly equal ranges, or fewer if it is too short."""
    ends = sorted({length * index // count for index in range(count + 1)})
    return [range(*pair) for pair in pairwise(ends)]


def _blocks_of(method: Method) -> int:
    """Returns the number of blocks into which the trials of each row are cut."""
    return isqrt(method.trials or 1)


def _counts(method: Method, address: Address, blocks: range, experiment: Experiment) -> Counts:
    """Runs some blocks of a row's trials, each with its own seed, and adds up their counts."""
    sampler = Sampler(experiment, random := Random())
    trials, count = method.trials or 1, _blocks_of(method)

    def of_a_block(block: int) -> Counts:
        random.seed(repr((method.seed, *address, block)))
        return sampler.counts(trials * (block + 1) // count - trials * block // count)

    return _added(map(of_a_block, blocks))


def _added(parts: Iterable[Counts]) -> Counts:
    counts, size, orders = Counter[Value](), 0, dict[WordOrder, None]()
    for part, own_orders in parts:
        orders.update(dict.fromkeys(own_orders))
        check_bytes(size := size + footprint([new for new in part.weights if new not in counts]))
        counts.update(part.weights)
        check_length(len(counts), "outcomes")
    return Counts(Odds(dict(counts), counts.total()), tuple(orders))


def _answers(parts: Sequence[Part], plan: Plan, method: Method) -> Answers:
    """Runs in a worker, and answers the rows of one task."""
    blocks, found = dict(parts), Answers()
    rows, shortcuts = rows_at(plan, blocks), Shortcuts(plan)
    for address, experiment in experiments_of(plan, [(one, rows[one]) for one in blocks]):
        if method.allows_shortcuts and (quick := shortcuts.answer(experiment)):
            found[address] = Answer(quick.odds, chances=quick.chances)
            continue
        solve: Callable[[Experiment], object] = exactly
        if method.trials:
            solve = partial(_counts, method, address, blocks[address])
        found[address], _ = answer_of(experiment, solve, method)
    return found


class _Share(NamedTuple):
    """The result of one task of a search."""

    tried: int
    """How many rows the task had passed, counting other tasks' rows, when it ended or failed."""
    error: Exception | None
    kept: list[Candidate]


def _share_of(
    index: int,
    outputs: Sequence[int],
    wanted: Distribution | None,
    count: int,
    share: int,
    plan: Plan,
    method: Method,
) -> _Share:
    """Runs in a worker, and scores every `count`th row of a search, starting at row `share`."""

    def estimated(address: Address, experiment: Experiment) -> Distribution:
        return estimate(experiment, _counts(method, address, range(_blocks_of(method)), experiment))

    search = Search(plan, index, outputs, wanted)
    try:
        with own_exceptions():
            kept = search.best(search.scored(estimated if method.trials else None, share, count))
    except Exception as error:
        if isinstance(error, RecursionError | MemoryError | OverflowError):
            raise
        return _Share(search.tried, error, [])
    return _Share(search.tried, None, [candidate._replace(row={}) for candidate in kept])
