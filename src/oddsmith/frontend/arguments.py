"""Matches the positional and named arguments of a call to the parameters of a `def`."""

from __future__ import annotations

from collections.abc import Sequence

from oddsmith.core.ir import Variable
from oddsmith.core.recipes import wrong_number
from oddsmith.errors import EvaluationError, Fix, did_you_mean
from oddsmith.notices import Notice, notify
from oddsmith.source import Span
from oddsmith.syntax import nodes as n

Argument = n.Node | Variable
"""An argument as written, or the variable that holds it when a passed function is called."""


def arities_of(definition: n.Def) -> range:
    """Returns the numbers of arguments that a `def` accepts, given its defaults."""
    most = len(definition.parameters)
    return range(most - len(n.defaults_of(definition)), most + 1)


def match_arguments(
    use: n.Name, definition: n.Def, arguments: Sequence[Argument]
) -> dict[str, Argument]:
    """Returns the argument for each parameter's name, in the order in which they were written.

    Only parameters with defaults may be missing from the result. Any other mismatch is an error.
    """
    names, defaults = [name.name for name in definition.parameters], n.defaults_of(definition)
    positional = [argument for argument in arguments if not isinstance(argument, n.Named)]
    for argument in positional:
        if isinstance(argument, n.Compare) and argument.operator == "=":
            if isinstance(argument.left, n.Name) and argument.left.name in names:
                _report_equals_for_colon(argument, refuse=argument.left.name in defaults)
    is_all_positional = len(positional) == len(arguments)
    if len(positional) > len(names) or (
        is_all_positional and len(positional) not in arities_of(definition)
    ):
        error = wrong_number(use.name, arities_of(definition), len(arguments))
        error.locate(use.span)
        raise error
    given: dict[str, Argument] = dict(zip(names, positional, strict=False))
    for named in [argument for argument in arguments if isinstance(argument, n.Named)]:
        if named.name not in names:
            hint = did_you_mean(named.name, names, named.name_span)
            hint = hint or f"It takes: {', '.join(names) or 'nothing'}."
            message = f"`{use.name}` has no parameter `{named.name}`"
            raise EvaluationError(message, named.name_span, hint)
        if named.name in given:
            raise EvaluationError(f"the argument `{named.name}` is given twice", named.name_span)
        given[named.name] = named.value
    for name in names:
        if name not in given and name not in defaults:
            raise EvaluationError(f"`{use.name}` is not given its argument `{name}`", use.span)
    return given


def _report_equals_for_colon(argument: n.Compare, *, refuse: bool) -> None:
    """Reports `f(ac = 15)`, which compares but was probably meant as `f(ac: 15)`.

    This is an error if `refuse` is true, and otherwise a notice.
    """
    sign = Span(argument.span.source, argument.left.span.end, argument.right.span.start)
    if refuse:
        raise EvaluationError.ambiguous(
            "this `=` could name an argument, or compare",
            argument.span,
            Fix("To give the argument by name", sign, ": "),
            Fix("To compare", sign, " == "),
        )
    message = "this `=` compares; an argument is given by name with `:`"
    notify(Notice.advising(message, argument.span, Fix("For that, write", sign, ": ")))


def require_positional(arguments: Sequence[Argument], callee: str) -> None:
    """Raises an error if any argument is named. `callee` describes the function in the message."""
    for argument in arguments:
        if isinstance(argument, n.Named):
            raise EvaluationError(f"{callee} cannot take named arguments", argument.name_span)


def require_passable(use: n.Name, definition: n.Def) -> None:
    """Raises an error if a `def` that is being passed as a function has a `def` parameter."""
    for name in definition.parameters:
        if isinstance(name, n.RecipeName):
            message = f"`{use.name}` cannot be passed on, since it takes the recipe `{name.name}`"
            raise EvaluationError(
                message, use.span, "Write another `def` that calls it, and pass that."
            )
