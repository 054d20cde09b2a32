"""Runs the statements of an AnyDice program, and collects its outputs.

Each top-level statement is compiled into a closure, and is then run at once.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from oddsmith.accounts import working_on
from oddsmith.dialects.anydice.expressions import Variables, compiled
from oddsmith.dialects.anydice.functions import Function, Functions, Run
from oddsmith.dialects.anydice.values import Value, as_die, in_a_name, kind_of, with_faces
from oddsmith.dialects.trees import Part
from oddsmith.errors import EvaluationError
from oddsmith.limits import budget, check_bytes, exceeded, tick
from oddsmith.maths.odds import Odds
from oddsmith.source import Span

_VARIABLE_IN_A_NAME = re.compile(r"\[([A-Z_]+)\]")


class Output(NamedTuple):
    name: str
    odds: Odds[int]
    span: Span


class Interpreter:
    """Runs AnyDice programs, and keeps their variables and functions from one to the next."""

    def __init__(self, parameters: Variables) -> None:
        """Sets the parameters. Each replaces the first top-level assignment to its name."""
        self._functions, self._variables = Functions(), dict(parameters)
        self._given = set(parameters)
        self._outputs: list[Output] | None = None
        self._bytes = 0

    def run(self, program: Part, outputs: list[Output] | None) -> None:
        """Runs a program, and appends its outputs to the list.

        If that is None, they are skipped.
        """
        self._outputs = outputs
        for statement in program.parts:
            if statement.kind == "assign" and statement.parts[0].text in self._given:
                self._given.remove(statement.parts[0].text)
            else:
                with working_on(statement.span):
                    self._statement(statement)(self._variables)

    def _statement(self, part: Part) -> Run:
        if part.kind == "result":
            return compiled(part.parts[0], self._functions)
        if part.kind == "function":
            function = Function(part, self._block(part.parts[-1].parts))
            return lambda _: self._functions.define(function)
        return {
            "assign": self._assign,
            "branch": self._branch,
            "loop": self._loop,
            "output": self._output,
            "setting": self._setting,
        }[part.kind](part)

    def _block(self, parts: Sequence[Part]) -> Run:
        statements = [self._statement(part) for part in parts]

        def run(variables: Variables) -> Value | None:
            for statement in statements:
                if (result := statement(variables)) is not None:
                    return result
            return None

        return statements[0] if len(statements) == 1 else run

    def _assign(self, part: Part) -> Run:
        name, value = part.parts[0].text, compiled(part.parts[1], self._functions)

        def run(variables: Variables) -> None:
            variables[name] = value(variables)

        return run

    def _branch(self, part: Part) -> Run:
        """Compiles an `if`, with all its `else if` and `else` arms."""
        arms = [
            (test.span, compiled(test, self._functions), self._block(block.parts))
            for test, block in zip(part.parts[::2], part.parts[1::2], strict=False)
        ]
        otherwise = self._block(part.parts[-1].parts if len(part.parts) % 2 else ())

        def run(variables: Variables) -> Value | None:
            for span, test, block in arms:
                if type(truth := test(variables)) is not int:
                    hint = "To look at a roll, hand the die to a function that takes `X:n`."
                    raise EvaluationError(f"`if` needs a number, not {kind_of(truth)}", span, hint)
                if truth:
                    return block(variables)
            return otherwise(variables)

        return run

    def _loop(self, part: Part) -> Run:
        """Compiles a `loop` over a sequence."""
        variable, over, body = part.parts
        name, sequence = variable.text, compiled(over, self._functions)
        block = self._block(body.parts)

        def run(variables: Variables) -> Value | None:
            if not isinstance(items := sequence(variables), tuple):
                raise EvaluationError(f"`loop` needs a sequence, not {kind_of(items)}", over.span)
            for item in items:
                tick()
                variables[name] = item
                if (result := block(variables)) is not None:
                    return result
            return None

        return run

    def _setting(self, part: Part) -> Run:
        option, value = part.parts
        code = None if value.kind == "STRING" else compiled(value, self._functions)

        def run(variables: Variables) -> None:
            with working_on(part.span):
                chosen = code(variables) if code else value.text[1:-1]
                self._functions.settings = self._functions.settings.changed(
                    option.text[1:-1], chosen
                )

        return run

    def _output(self, part: Part) -> Run:
        """Compiles an `output`. Each `[X]` in its name is replaced with that variable's value."""
        code = compiled(part.parts[0], self._functions)

        def named(found: re.Match[str]) -> str:
            if found[1] not in self._variables:
                raise EvaluationError(f"the variable `{found[1]}` is not set", part.parts[1].span)
            text = in_a_name(self._variables[found[1]])
            self._add_bytes(len(text))
            return text

        def run(variables: Variables) -> None:
            if self._outputs is None:
                return
            if len(self._outputs) >= budget().limits.rows:
                raise exceeded("rows", "this makes too many rows", part.span)
            value = code(variables)
            odds = (with_faces(value) if isinstance(value, tuple) else as_die(value)).totals
            name = f"output {len(self._outputs) + 1}"
            if part.parts[1:]:
                name = _VARIABLE_IN_A_NAME.sub(named, part.parts[1].text[1:-1])
            self._add_bytes(odds.__sizeof__() + len(name))
            self._outputs.append(Output(name, odds, part.parts[0].span))

        return run

    def _add_bytes(self, size: int) -> None:
        self._bytes += size
        check_bytes(self._bytes)
