"""Holds oddsmith, in each of its ways of working, to the naive evaluator."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial, update_wrapper
from itertools import accumulate
from operator import gt, lt
from unittest.mock import patch
from zlib import crc32

import pytest
from naive import Invalid, TooBig, enumerate_rows
from naive.values import Fields, is_number, plain

import oddsmith
from oddsmith.core.verifier import VERIFYING
from oddsmith.exact.bounds import bounds_of
from oddsmith.graph.options import PASSES, Pass
from oddsmith.limits import within
from oddsmith.pools import costs
from oddsmith.rewrites.engine import REWRITING
from oddsmith.runner import backends

EFFORT = 4_000
"""How many cases the naive evaluator goes through before it gives up."""
TRIALS = 100
MANY_TRIALS = 1_000
"""For a program that has nothing else to be compared with."""
LOOSE = oddsmith.Limits(tolerance=1e-3, seconds=2, outcomes=20_000, states=20_000)
BRIEF = oddsmith.Limits(seconds=4)
NOT_FOR_THE_NAIVE = re.compile("no record has a field|shares no roll|no last outcome")
"""Refusals of the text itself, of which the naive evaluator knows nothing."""

WITH_THE_NAIVE = "compared with the naive evaluator"
WITH_TRIALS = "compared with trials of real dice"
REFUSED = "refused as they were written"
SKIPPED = "skipped, for a limit or a fault that trials need not meet"


@contextmanager
def without_rewrites():
    token = REWRITING.set(False)
    try:
        yield
    finally:
        REWRITING.reset(token)


@contextmanager
def as_if_pools_were_large():
    """Small pools are gone through hand by hand, which would hide the paths of large ones."""
    with patch.multiple(costs, hands_of=lambda _: math.inf, count_of_hands=lambda *_: math.inf):
        yield


def naive_form(value):
    if isinstance(value, Mapping):
        return plain(Fields((name, naive_form(item)) for name, item in value.items()))
    return tuple(map(naive_form, value)) if isinstance(value, tuple) else value


def rows_of(report):
    found = [row.distribution for row in report.tables[-1].rows]
    return [{naive_form(outcome): p for outcome, p in odds.items()} for odds in found]


@contextmanager
def verifying():
    token = VERIFYING.set(True)
    try:
        yield
    finally:
        VERIFYING.reset(token)


@contextmanager
def plain_and_large():
    with without_rewrites(), as_if_pools_were_large():
        yield


_THRESHOLDS = {
    "exact.graph_cache._MOST_VERSIONS": 1,
    "exact.loops._MOVES_TO_EXPLORE": 4,
    "exact.recursion._LONGEST_BITS": 8,
    "solve.games.bounds._MOST_SWEEPS": 3,
    "solve.games.policy_values._SHORT_BITS": 0,
    "graph.codegen._DEEPEST_INDENT": 4,
    "graph.explorer._MOST_SKIPPED": 1,
    "graph.lowering._MOST_CALLS": 2,
    "graph.passes.demand._MOST_CLASSES": 2,
    "graph.passes.demand._MOST_VISITS": 12,
    "graph.passes.splitting.MOST_REGISTERS": 3,
    "pools.joint._MOST_TALLIES": 0,
    "solve.walks._MOST_INNER_ROUNDS": 1,
}


@contextmanager
def as_if_graphs_were_large():
    """Lowers each size at which the engine changes its method, so that small programs reach it."""
    with ExitStack() as stack:
        for name, size in _THRESHOLDS.items():
            stack.enter_context(patch(f"oddsmith.{name}", size))
        yield


@contextmanager
def without_passes(passes):
    token = PASSES.set(~passes)
    try:
        yield
    finally:
        PASSES.reset(token)


def modes_for(source):
    """A program with a loop, a `def` or a game also runs without one pass, picked by its text."""
    if not re.search("repeat|def |best|m..imize", source):
        return MODES
    left_out = list(Pass)[crc32(source.encode()) % len(Pass)]
    return [*MODES, update_wrapper(partial(without_passes, left_out), without_passes)]


MODES = [
    nullcontext,
    as_if_pools_were_large,
    as_if_graphs_were_large,
    without_rewrites,
    plain_and_large,
]


@verifying()
def agree(source, effort, **options):
    """Says whether the program has odds, and not a fault."""
    try:
        expected = enumerate_rows(source, effort, **options)
    except Invalid as invalid:
        refused_alike(source, invalid.args)
        return False
    if any(sum(row.values()) < 1 for row in expected):  # its calls went deeper than that follows
        raise TooBig
    script = oddsmith.Script(oddsmith.parse(source))
    for mode in modes_for(source):
        try:
            with mode():
                report = script.run(explain=mode is nullcontext)  # that also prints the blocks
                assert rows_of(report) == expected, mode.__name__
        except oddsmith.LimitError:
            # Clauses that are nested deeply outgrow the limits if their hands may never be used.
            if mode not in (as_if_pools_were_large, plain_and_large):
                raise
    rolls_alike(script, expected)
    bounds_hold(source, expected[-1])
    if oddsmith.Record not in report.tables[-1].rows[-1].distribution.kinds:
        means_agree(script, expected[-1])  # `expected` shows a record of zeros as 0
    if re.search("best|m..imize", source):
        assert rows_of(plays_alike(script)) == expected
    return True


@verifying()
def agree_within_bounds(source, effort):
    """For a program that may be open-ended, of which both sides give only lower bounds."""
    try:
        (least,) = enumerate_rows(source, effort)
    except Invalid as invalid:
        refused_alike(source, invalid.args, LOOSE)
        return False
    missing = 1 - sum(least.values())
    for mode in modes_for(source):
        try:
            with mode():
                report = oddsmith.run(source, limits=LOOSE)
        except oddsmith.OddsmithError as error:
            # The fault, or the growth, may lie beyond what the naive evaluator followed.
            if missing or "no last outcome" in error.message or "tolerance" in error.message:
                raise TooBig from None
            raise
        (found,), odds = rows_of(report), report.tables[0].rows[0].distribution
        for outcome in {*found, *least}:
            assert -odds.unresolved <= found.get(outcome, 0) - least.get(outcome, 0) <= missing
        no_outcome_passes_the_ends(report, least)
    return True


def refused_alike(source, causes, limits=None):
    """Of several faults that are certain, a rewrite may bring any to light first."""
    with pytest.raises(oddsmith.EvaluationError):
        oddsmith.run(source, limits=limits)
    with without_rewrites(), pytest.raises(oddsmith.EvaluationError) as refusal:
        oddsmith.run(source, limits=limits)
    if not any(re.search(cause, refusal.value.message) for cause in causes):
        refusal.value.add_note(f"The naive evaluator has {causes}.")
        raise refusal.value


def means_agree(script, odds):
    """Puts the last output in a table of means, where it takes the shortcuts of such a table.

    A `for` over numbers compiles each row by itself, and one over records compiles them together.
    """
    *definitions, output = script.program.statements
    if output.loops or not all(map(is_number, odds)):
        return
    for items in ("[1]", "[[k: 1], [k: 2]]"):
        heading, swept = oddsmith.parse(f"table by swept; 1 for swept in {items}").statements
        statements = (*definitions, heading, replace(output, loops=swept.loops))
        report = oddsmith.Script(replace(script.program, statements=statements)).run()
        mean = report.tables[-1].rows[-1].distribution.mean
        assert mean == sum(outcome * chance for outcome, chance in odds.items())
    assert rows_of(report) == [odds, odds]


def bounds_hold(source, outcomes):
    """The analysis that bounds an open-ended result can be checked on any program."""
    with patch.object(
        backends, "with_converged_moments", wraps=backends.with_converged_moments
    ) as spy:
        oddsmith.run(source)
    with within(None):
        bounds = bounds_of(spy.call_args.args[0])
    assert bounds.low is None or all(outcome >= bounds.low for outcome in outcomes)
    assert bounds.high is None or all(outcome <= bounds.high for outcome in outcomes)


def no_outcome_passes_the_ends(report, outcomes):
    row = json.loads(report.render("json"))["tables"][0]["rows"][0]
    for name, passes in (("minimum", lt), ("maximum", gt)):
        if (end := row.get(name)) is not None and all(map(is_number, outcomes)):
            exact = Fraction(end["number"] if isinstance(end, dict) else end)
            assert not any(passes(outcome, exact) for outcome in outcomes), name


@verifying()
def agree_with_trials(source, *, open_ended=False):
    """For a program that is too large for the naive evaluator. Says whether it was compared."""
    script, limits = oddsmith.loads(source), LOOSE if open_ended else BRIEF
    try:
        report = script.run(limits=limits)
    except oddsmith.EvaluationError:
        # Trials need not meet a fault, but it must be there whether or not the rewrites are on.
        with without_rewrites(), pytest.raises((oddsmith.EvaluationError, oddsmith.LimitError)):
            script.run(limits=limits)
        return False
    found, unresolved = rows_of(report), report.tables[-1].rows[0].distribution.unresolved
    try:
        samples = rows_of(script.run(trials=MANY_TRIALS, seed=1, limits=limits))
    except oddsmith.EvaluationError:
        if unresolved:  # the fault may lie in what is unresolved
            return False
        raise
    for odds, seen in zip(found, samples, strict=True):
        assert unresolved or seen.keys() <= odds.keys()
        assert distance(odds, seen) < margin(MANY_TRIALS) + unresolved
    no_outcome_passes_the_ends(report, samples[0])
    if not open_ended:
        with without_rewrites(), suppress(oddsmith.LimitError):
            assert rows_of(script.run(limits=oddsmith.Limits(seconds=0.5))) == found
    return True


def _compared(program, open_ended):
    with suppress(TooBig):
        has_odds = (agree_within_bounds if open_ended else agree)(program.text, EFFORT)
        if has_odds and not open_ended and program.limited != program.text:
            assert oddsmith.evaluate(program.limited) == oddsmith.evaluate(program.text)
        return WITH_THE_NAIVE
    with suppress(oddsmith.LimitError):
        if agree_with_trials(program.text, open_ended=open_ended):
            return WITH_TRIALS
    return SKIPPED


def compared(program, *, open_ended=False):
    """Compares the program in the best way that it allows, and says which way that was."""
    try:
        return _compared(program, open_ended)
    except BaseException as failure:
        if isinstance(failure, oddsmith.OddsmithError):
            is_unreadable = isinstance(failure, oddsmith.ParseError) or failure.readings
            if is_unreadable or NOT_FOR_THE_NAIVE.search(failure.message):
                return REFUSED
            if open_ended and isinstance(failure, oddsmith.LimitError):
                return SKIPPED
        failure.add_note(program.text)
        raise


def margin(trials):
    """By Dvoretzky, Kiefer and Wolfowitz, chance alone passes this once in 10^10 programs."""
    return math.sqrt(math.log(2e10) / (2 * trials))


def distance(odds, seen):
    """The largest difference between their running totals."""
    apart = Counter(odds)
    apart.subtract(seen)
    return max(map(abs, accumulate(map(float, apart.values()))))


def rolls_alike(script, expected):
    for seen, odds in zip(rows_of(script.run(trials=TRIALS, seed=1)), expected, strict=True):
        assert seen.keys() <= odds.keys()
        assert distance(odds, seen) < margin(TRIALS)
    for roll, odds in zip(script.rolls(seed=1)[-len(expected) :], expected, strict=True):
        assert naive_form(roll.value) in odds
        assert all(die.sides is None or die.sides > 0 for die in roll.dice)


def plays_alike(script):
    """Runs the script for its strategy. Each option that it takes must be a best or a worst one."""
    report = script.run(strategy=True, explain=True)
    for choice in (strategy := report.strategy()):
        for decision in choice.decisions[:3]:
            worths = decision.values
            assert worths[decision.option] in (max(worths.values()), min(worths.values()))
            assert decision.visits >= 0
    assert str(strategy)
    return report
