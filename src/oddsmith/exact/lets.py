"""Builds the code of a block whose `let`s roll dice.

The `let`s are run one after another, over every *world* that is possible so far. A world is the
values of the live variables, with what has been observed of their dice. A variable is live while
something later reads it.

Worlds that differ only in dead variables are merged. So in `let a = d6; let b = a + d6; b * b`,
there are 6 worlds after the first `let`, and 11, not 36, after the second.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias, cast

from oddsmith.accounts import note
from oddsmith.core.analysis import reads
from oddsmith.core.ir import Block, Code, Frame, Operand, Operands, Result, Variable
from oddsmith.errors import Located
from oddsmith.exact.pools import ExactPools
from oddsmith.maths.odds import Mixer, Odds, as_odds, simplest
from oddsmith.maths.tail import Tail
from oddsmith.model.lazy_pools import Answers, LazyPool, Rolled
from oddsmith.pools.observations import Observations
from oddsmith.pools.scopes import Case, Scope, Scopes
from oddsmith.source import Span

_World: TypeAlias = "tuple[Operands, Observations, Answers]"


class _Step(NamedTuple):
    """A `let` of the block, with the changes that it makes to the live variables."""

    number: int
    span: Span
    value: Code
    unpacks: bool
    before: Sequence[Variable]
    """The variables that are live before the step."""
    kept: Sequence[int]
    """The indexes of those variables that are still read after the step."""
    added: Sequence[int]
    """The indexes of the variables that the step defines and that something reads."""


def block(node: Block, pools: ExactPools, parts: Sequence[Code]) -> Code:
    """Returns the code of the block, given the code of each `let`'s value and of its result."""
    last_read = {variable: i for i, part in enumerate(node.parts) for variable in reads(part)}
    steps: list[_Step] = []
    live: list[Variable] = []
    for number, (pattern, value) in enumerate(node.lets):
        kept = [i for i, variable in enumerate(live) if last_read[variable] > number]
        added = [i for i, own in enumerate(pattern.variables) if last_read.get(own, 0) > number]
        steps.append(_Step(number, value.span, parts[number], pattern.unpacks, live, kept, added))
        live = [live[i] for i in kept] + [pattern.variables[i] for i in added]
    result, scopes = parts[-1], pools.scopes

    def run(frame: Frame) -> Result:
        mixer: Mixer[Operand] = Mixer()
        frame, scope = frame.copy(), scopes.enter()
        try:
            worlds: Odds[_World] = Odds({((), scopes.nothing, ()): 1}, 1)
            for step in steps:
                worlds = _advance(scopes, scope, frame, worlds, step)
            for (values, observed, answers), weight in worlds.weights.items():
                frame.update(zip(live, values, strict=True))
                case = Case(None, observed, answers, weight, worlds.total)
                scopes.conclude(scope, case, lambda: result(frame), mixer)
        finally:
            scopes.open.pop()
        return simplest(mixer.odds())

    return run


def _advance(
    scopes: Scopes, scope: Scope, frame: Frame, worlds: Odds[_World], step: _Step
) -> Odds[_World]:
    """Runs one `let` in each world, and returns the odds of the worlds that follow."""
    mixer: Mixer[_World] = Mixer()
    try:
        for (values, asked, known), weight in worlds.weights.items():
            frame.update(zip(step.before, values, strict=True))
            kept = tuple([values[i] for i in step.kept])
            for observed, answers, result in scopes.answered(
                scope, asked, known, lambda: step.value(frame)
            ):
                odds = as_odds(result)
                case = Case(kept, observed, answers, weight, worlds.total * odds.total)
                _branch_out(scopes, scope, step, case, odds, mixer)
        following = mixer.odds()
    except Located as error:
        error.locate(step.span)
        raise
    note("a case for each value", len(following.weights), step.span)
    return following


def _branch_out(
    scopes: Scopes,
    scope: Scope,
    step: _Step,
    case: Case[Operands],
    odds: Odds[Operand],
    mixer: Mixer[_World],
) -> None:
    """Adds a world to the mixer for each value that the `let` can have in this case."""
    kept, observed, answers, weight, total = case
    if not step.added:
        if odds.weights:
            _add(mixer, Case(kept, observed, answers, weight * odds.mass, total))
        return
    for value, ways in odds.weights.items():
        if isinstance(value, (LazyPool, Tail)):
            for held in scopes.roll([value], scope, step.number, observed, answers):
                chance = weight * ways * held.weight, total * held.total
                _add(mixer, Case(kept + held.value, held.observed, held.answers, *chance))
            continue
        new: Operands = (value,)
        if step.unpacks:
            new = tuple([cast("Operands", value)[i] for i in step.added])
        if answers:
            _add(mixer, Case(kept + new, observed, answers, weight * ways, total))
        else:
            mixer.add((kept + new, observed, ()), weight * ways, total)


def _add(mixer: Mixer[_World], case: Case[Operands]) -> None:
    """Adds a world, after forgetting what was observed of dice that no live variable holds."""
    values, observed, answers, weight, total = case
    if answers:
        narrower, indexes, dropped = observed.narrowed(_rolled_in(values))
        if dropped:
            ways, out_of = observed.chance(answers, dropped)
            observed, answers = narrower, tuple([answers[index] for index in indexes])
            weight, total = weight * ways, total * out_of
    mixer.add((values, observed, answers), weight, total)


def _rolled_in(values: Operands) -> frozenset[Rolled]:
    rolled: frozenset[Rolled] = frozenset()
    for value in values:
        if isinstance(value, LazyPool):
            rolled |= value.rolled
    return rolled
