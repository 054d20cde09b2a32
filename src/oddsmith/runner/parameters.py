"""Converts the parameters that a Python caller passes into things that the language has.

A number, text, list or `dict` becomes a value, a `Distribution` becomes a die, and a function
becomes a `def`.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping
from contextvars import copy_context
from functools import lru_cache
from inspect import Parameter as Slot
from inspect import signature
from time import monotonic

from oddsmith.distribution import Distribution, odds_of
from oddsmith.errors import EvaluationError, OddsmithError
from oddsmith.frontend.plan import Parameter, Parameters
from oddsmith.limits import tick
from oddsmith.maths.odds import Odds
from oddsmith.model.dice import Die
from oddsmith.model.python_values import as_python, as_record, as_value
from oddsmith.model.value_text import quoted
from oddsmith.model.values import Value
from oddsmith.source import NOWHERE, Source, Span, folded
from oddsmith.syntax import nodes as n
from oddsmith.syntax.words import is_reserved

Params = Mapping[str, object] | None

_MOST_STARRED_ARGUMENTS = 16
"""A `def` has a fixed number of parameters, so a function's `*args` stands for this many."""
_MOST_RESULTS_KEPT = 10_000
"""The size of each function's cache. A larger one saves calls, but holds more memory."""
_CALLS_TO_CHECK = 3
"""How many of a function's first calls are repeated, to see that they give the same result."""
_REPEATS, _REPEATS_AFTER_A_DRAW = 10, 1_000
"""More repeats catch a function whose result seldom changes, and cost more calls of a sound one."""
_SECONDS_FOR_REPEATS = 0.05


def parameters_of(params: Params) -> Parameters:
    """Returns the converted parameters, under the case-folded names that the language uses."""
    if params and not isinstance(params, Mapping):
        raise TypeError(f"the parameters must be a mapping of names, not {type(params).__name__}")
    parameters: dict[str, Parameter] = {}
    for given, value in (params or {}).items():
        if not isinstance(given, str) or not given.isidentifier() or is_reserved(folded(given)):
            raise EvaluationError(f"{given!r} cannot be the name of a parameter")
        if folded(given) in parameters:
            raise EvaluationError(
                f"the parameter `{given}` is given twice; letter case does not matter"
            )
        try:
            parameters[folded(given)] = _parameter(given, value)
        except OddsmithError as error:
            error.message = f"the parameter `{given}`: {error.message}"
            raise
    return parameters


def _exact(distribution: Distribution) -> Odds[Value]:
    """Returns the odds of the distribution, and refuses one that is only an estimate."""
    if distribution.trials:
        raise EvaluationError("it is an estimate, and the result would look exact")
    return odds_of(distribution)


def _parameter(name: str, value: object) -> Parameter:
    if isinstance(value, Distribution):
        return _exact(value)
    if isinstance(value, n.Node):
        return value
    if callable(value):
        return _function(name, value)
    return _with_recipes(value) if _holds_a_recipe(value) else as_value(value)


def _holds_a_recipe(value: object) -> bool:
    tick()  # a list that holds the same list many times over is far larger than it looks
    if isinstance(value, dict):
        return any(isinstance(v, Distribution) or _holds_a_recipe(v) for v in value.values())
    return isinstance(value, list | tuple) and any(map(_holds_a_recipe, value))


def _with_recipes(value: object) -> n.Node:
    """Returns the AST for the value, in which each `Distribution` in a `dict` is a `def` field."""
    tick()
    if isinstance(value, list | tuple):
        return n.ListOf(NOWHERE, tuple(map(_with_recipes, value)))
    if not isinstance(value, dict):
        return n.Literal(NOWHERE, as_value(value))
    fields: list[n.Node] = []
    for field in value.values():
        if isinstance(field, Distribution):
            text = Span(Source(field.label, None), 0, len(field.label))
            fields.append(n.RecipeField(text, n.Supplied(text, _exact(field))))
        else:
            fields.append(_with_recipes(field))
    return n.RecordOf(NOWHERE, tuple(as_record(dict.fromkeys(value, 0))), tuple(fields))


def _function(name: str, function: Callable[..., object]) -> n.Def:
    """Returns a `def` that calls the Python function.

    An argument that the program leaves out arrives as None, and gets the function's own default.
    """
    slots = _slots(function)
    # The function is to see the caller's limits, but not the state of the work in hand.
    context = copy_context()

    def written(values: tuple[Value | None, ...]) -> str:
        return f"{name}({', '.join([quoted(value) for value in values if value is not None])})"

    def call(*values: Value | None) -> Value | Die:
        given = [
            slot.default if value is None else as_python(value)
            for slot, value in zip(slots, values, strict=True)
            if value is not None or slot.kind is not Slot.VAR_POSITIONAL
        ]
        try:
            result = context.run(function, *given)
        except Exception as error:
            raise _Raised(written(values), error) from None
        try:
            return Die.of(_exact(result)) if isinstance(result, Distribution) else as_value(result)
        except EvaluationError as error:
            raise EvaluationError(f"the result of `{written(values)}`: {error.message}") from None

    names: list[n.Name] = []
    for slot in slots:
        own = n.Name(NOWHERE, folded(slot.name))
        names.append(n.Name(NOWHERE, f"{own.name} {len(names)}") if own in names else own)
    optional = [s for s in slots if s.default is not Slot.empty or s.kind is Slot.VAR_POSITIONAL]
    checked = lru_cache(_MOST_RESULTS_KEPT)(_Repeatable(call, written))
    body = n.PythonCall(NOWHERE, checked, tuple(names))
    defaults = (n.Omitted(NOWHERE),) * len(optional)
    return n.DefWithDefaults(NOWHERE, n.Name(NOWHERE, name), tuple(names), body, defaults)


class _Repeatable:
    """Calls a function, and refuses it if it gives different results for the same arguments.

    A result is remembered and treated as certain, so a function that rolled its own dice would
    give one outcome at 100%. Only the first few calls are repeated, and only while that is quick.
    """

    def __init__(
        self, call: Callable[..., Value | Die], written: Callable[[tuple[Value | None, ...]], str]
    ) -> None:
        self._call, self._written = call, written
        self._checks = {False: 0, True: 0}
        """How many calls have been repeated, by whether they drew from Python's `random`."""
        self._refusal = ""

    def __call__(self, *values: Value | None) -> Value | Die:
        before = random.getstate()
        result = self._call(*values)
        has_drawn = random.getstate() != before
        if self._checks[has_drawn] < _CALLS_TO_CHECK and not self._refusal:
            self._checks[has_drawn] += 1
            self._repeat(values, result, _REPEATS_AFTER_A_DRAW if has_drawn else _REPEATS)
        # The refusal lasts, because a rewrite ignores an error on a value that it only tries.
        if self._refusal:
            hint = 'To roll dice, return a Distribution, such as `oddsmith.evaluate("d6")`.'
            raise EvaluationError(self._refusal, hint=hint)
        return result

    def _repeat(self, values: tuple[Value | None, ...], result: Value | Die, times: int) -> None:
        deadline = monotonic() + _SECONDS_FOR_REPEATS
        for _ in range(times):
            if self._call(*values) != result:
                self._refusal = f"`{self._written(values)}` gave different results in two calls"
            if self._refusal or monotonic() > deadline:
                return


def _slots(function: Callable[..., object]) -> list[Slot]:
    """Returns the function's parameter for each argument that can be passed by position."""
    try:
        declared = list(signature(function).parameters.values())
    except ValueError:  # as for `max`
        declared = [Slot("values", Slot.VAR_POSITIONAL)]
    slots: list[Slot] = []
    for slot in declared:
        if slot.kind is Slot.VAR_POSITIONAL:
            slots += [slot] * _MOST_STARRED_ARGUMENTS
        elif slot.kind in (Slot.POSITIONAL_ONLY, Slot.POSITIONAL_OR_KEYWORD):
            slots.append(slot)
        elif slot.kind is Slot.KEYWORD_ONLY and slot.default is Slot.empty:
            raise EvaluationError(f"its keyword-only argument `{slot.name}` needs a default")
    return slots


class _Raised(EvaluationError):
    """Wraps an exception from the caller's function.

    As an `EvaluationError`, it is ignored if a rewrite only tried the call ahead of time.
    """

    def __init__(self, call: str, exception: Exception) -> None:
        super().__init__(f"in the call `{call}`")
        self.exception = exception


class own_exceptions:
    """A context that unwraps `_Raised`, so that the caller gets its function's own exception.

    The line of the mechanic that made the call is added to that exception as a note.
    """

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, _Raised):
            if str(error) not in getattr(error.exception, "__notes__", ()):
                error.exception.add_note(str(error))
            raise error.exception from error.exception.__cause__
