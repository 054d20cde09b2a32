"""Runs AnyDice programs, and turns their results into ordinary outputs for the rest of oddsmith."""

from __future__ import annotations

from typing import cast

from oddsmith.core.recursion_limit import with_headroom
from oddsmith.dialects.anydice import values
from oddsmith.dialects.anydice.interpreter import Interpreter, Output
from oddsmith.dialects.anydice.syntax import parse_anydice, variables_of
from oddsmith.errors import EvaluationError, NoOutputError
from oddsmith.frontend.plan import Parameter, Parameters
from oddsmith.limits import budget
from oddsmith.maths.odds import Odds
from oddsmith.model.values import Value
from oddsmith.syntax import nodes as n


def with_results(program: n.Program, parameters: Parameters) -> n.Program:
    """Runs the AnyDice statements, and returns a program whose outputs hold their odds."""
    texts = [statement for statement in program.statements if isinstance(statement, n.AnyDice)]
    if others := [s for s in program.statements if not isinstance(s, n.AnyDice | n.TableStart)]:
        raise EvaluationError("this cannot be run together with an AnyDice program", others[0].span)
    trees = [parse_anydice(text.span) for text in texts]
    mentioned = variables_of(trees)
    if unused := [name for name in parameters if name.upper() not in mentioned]:
        raise EvaluationError(f"the program never mentions the parameter `{unused[0].upper()}`")

    def run() -> list[Output]:
        interpreter = Interpreter({k.upper(): _value(k, v) for k, v in parameters.items()})
        outputs: list[Output] = []
        for text, tree in zip(texts, trees, strict=True):
            interpreter.run(tree, outputs if text.shows else None)
        if not outputs:
            raise NoOutputError(
                "this program has no output", hint="Add a line such as `output 3d6`."
            )
        return outputs

    statements: list[n.Statement] = []
    for name, odds, span in with_headroom(run, lambda: budget().limits.nesting):
        result = n.Supplied(span, cast("Odds[Value]", odds))
        statements.append(n.Output(span, n.Verbatim(span, name), result, None, (), None))
    return n.Program(program.span, tuple(statements))


def _value(name: str, given: Parameter) -> values.Value:
    """Returns a parameter as an AnyDice value, or raises an error if AnyDice has no such value."""
    given = given.value if isinstance(given, n.SuppliedRanges) else given
    if isinstance(given, Odds) and given.kinds <= {int} and given.mass == given.total:
        return values.Die(cast("Odds[int]", given))
    if type(given) is int or (isinstance(given, tuple) and set(map(type, given)) <= {int}):
        return cast("values.Value", given)
    raise EvaluationError(f"for AnyDice, `{name}` must be a whole number or a list of them")
