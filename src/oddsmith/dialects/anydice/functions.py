"""Holds the functions that an AnyDice program defines, and makes all its calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress

from oddsmith.core.stack import Stack
from oddsmith.dialects.anydice.analysis import Facts, Uses, facts, outer_reads
from oddsmith.dialects.anydice.builtins import BUILT_INS, BuiltIn
from oddsmith.dialects.anydice.expansion import Visibility, cases, converted, expanded, expands
from oddsmith.dialects.anydice.expressions import Code, Variables, compiled
from oddsmith.dialects.anydice.operators import ON_NUMBERS
from oddsmith.dialects.anydice.settings import Settings
from oddsmith.dialects.anydice.syntax import (
    Signature,
    kind_taken,
    signature,
    slots,
    unknown_function,
)
from oddsmith.dialects.anydice.values import EMPTY, Die, Value
from oddsmith.dialects.trees import Part
from oddsmith.errors import EvaluationError, Located
from oddsmith.maths.cache import Cache
from oddsmith.notices import Notice, notify
from oddsmith.source import Span

Run = Callable[[Variables], Value | None]
"""Compiled statements. They return a value if they reach a `result`, and otherwise None."""
DEPTH = "calls that are active"
"""The variable that holds the depth of calls. No program can write this name."""


class Function:
    """A function that the program defines, with its compiled body."""

    def __init__(self, part: Part, body: Run) -> None:
        self.part, self.body = part, body
        self.names = [parameter.parts[0].text for parameter in slots(part)]
        self.kinds = [kind_taken(parameter) for parameter in slots(part)]
        self.calls = {signature(inner) for inner in part.walk() if inner.kind == "call"}


class Functions:
    """The defined functions, the settings and the cache of one run of a program.

    A call changes nothing outside itself, so its result is cached under everything that it can
    read.
    """

    def __init__(self) -> None:
        self.settings, self.cache, self._stack = Settings(), Cache(), Stack()
        self._defined: dict[Signature, Function] = {}
        self._facts: dict[Function, Facts] = {}
        self._version = 0
        self._noticed: set[Span] = set()
        self._cuts = 0

    def define(self, function: Function) -> None:
        """Defines or redefines a function.

        Results that were cached before that are no longer used.
        """
        if self._defined.get(name := signature(function.part)) is not function:
            self._defined[name], self._facts = function, {}
            self._version += 1

    def call(self, part: Part, arguments: list[Code]) -> Code:
        """Returns the code for a call."""
        name, defined = signature(part), self._defined
        built_in = BUILT_INS.get(name)
        on_numbers = built_in.function if built_in and set(built_in.kinds) == {"n"} else None

        def call(variables: Variables) -> Value:
            """Makes the call. The name is looked up only now, since functions can be redefined."""
            values = [argument(variables) for argument in arguments]
            try:
                if name in defined:
                    return self._call_defined(defined[name], values, variables, part.span)
                if on_numbers and type(values[0]) is int and type(values[-1]) is int:
                    return on_numbers(self.settings, *values)
                if not built_in:
                    raise unknown_function(part, [*defined, *BUILT_INS])
                if name == ("explode", "?"):
                    self._note_depth_limit(
                        part.span, "explosions", "explode depth", self.settings.explode_depth
                    )
                return self._call_built_in(built_in, values)
            except Located as error:
                error.locate(part.span)
                raise

        return call

    def _call_built_in(self, built_in: BuiltIn, given: list[Value]) -> Value:
        """Returns the result of a built-in function, which is cached if dice are involved."""
        kinds, settings = built_in.kinds, self.settings

        def run(values: Iterable[Value]) -> Value:
            return built_in.function(settings, *values)

        def work() -> Value:
            values = list(map(converted, kinds, given))
            if not any(map(expands, kinds, values)):
                return run(values)
            pairs = zip(kinds, values, strict=True)
            return expanded(run, [cases(*p, Visibility(), settings.lowest_first) for p in pairs])[0]

        if "d" not in kinds and Die not in map(type, given):
            return work()
        return self.cache.get_or_compute((built_in, settings, *given), work)

    def _call_defined(
        self, function: Function, given: list[Value], outer: Variables, span: Span
    ) -> Value:
        """Returns the result of a defined function, or the empty die at the maximum depth."""
        depth = outer.get(DEPTH, 0)
        assert isinstance(depth, int)
        if depth >= (most := self.settings.function_depth):
            self._note_depth_limit(span, "calls", "maximum function depth", most)
            return EMPTY
        known = self._facts.get(function) or self._analysed(function)
        seen = {name: outer[name] for name in known.reads if name in outer}
        # The depth matters only to a function that makes calls. Leaving it out shares more results.
        seen[DEPTH] = 0 if self._defined.keys().isdisjoint(function.calls) else depth + 1
        key = function, self._version, self.settings, *given, *seen.items()
        return self.cache.get_or_compute(
            key, lambda: self._stack.call(key, lambda: self._run(function, given, dict(seen), span))
        )

    def _analysed(self, function: Function) -> Facts:
        """Analyses all the defined functions, and returns the facts about this one."""
        parts = {name: each.part for name, each in self._defined.items()}
        reads = outer_reads(parts)
        self._facts = {f: facts(f.part, parts, reads) for f in self._defined.values()}
        return self._facts[function]

    def _run(
        self, function: Function, given: list[Value], variables: Variables, span: Span
    ) -> Value:
        """Runs the function's body, once for each case if any argument is expanded.

        As in AnyDice, all those runs share one set of variables.
        """
        values, backwards = list(map(converted, function.kinds, given)), function.names[::-1]

        def run(values: Iterable[Value]) -> Value:
            variables.update(zip(backwards, [*values][::-1], strict=True))
            result = function.body(variables)
            return EMPTY if result is None else result

        if not any(map(expands, function.kinds, values)):
            return run(values)
        visibilities = self._visibilities(function, values, variables)
        order = self.settings.lowest_first
        arguments = [
            cases(*each, order) for each in zip(function.kinds, values, visibilities, strict=True)
        ]
        die, rescaled = expanded(run, arguments)
        if rescaled and not self._cuts:
            self._notice(
                span, "some rolls give no result here; as in AnyDice, the rest are scaled up"
            )
        return die

    def _visibilities(
        self, function: Function, values: list[Value], variables: Variables
    ) -> list[Visibility]:
        """Returns how much the function's body can observe of each argument."""
        known = self._facts[function]
        if known.assigns.intersection(known.reads) or len(set(function.names)) < len(values):
            return [Visibility()] * len(values)  # A run may read what the one before it left.
        arguments = list(zip(function.names, function.kinds, values, strict=True))
        fixed = variables | {name: v for name, kind, v in arguments if not expands(kind, v)}
        fixed = {name: value for name, value in fixed.items() if name not in known.assigns}
        return [self._visibility(known.uses.get(name), kind, fixed) for name, kind, _ in arguments]

    def _visibility(self, uses: Uses | None, kind: str, fixed: Variables) -> Visibility:
        """Returns how much of one argument these uses can observe.

        `fixed` has the variables that are the same in every run. If the other operand of any use is
        not a plain value made from those, the body is taken to see everything.
        """

        def items(operand: Part, *, single: bool = False) -> tuple[int, ...]:
            if not any(inner.kind in ("call", "D", "POWER") for inner in operand.walk()):
                value = compiled(operand, self)(fixed)
                if isinstance(value, int) or (isinstance(value, tuple) and not single):
                    return (value,) if isinstance(value, int) else value
            raise EvaluationError("this varies")

        with suppress(EvaluationError):
            if uses and not uses.positions and (uses.comparisons or uses.searches):
                tests = [(ON_NUMBERS[s], items(p, single=True)[0]) for s, p in uses.comparisons]
                sought = {item for operand in uses.searches for item in items(operand)}
                return Visibility(
                    lambda face: (face in sought and (face,), *[t(face, b) for t, b in tests])
                )
            if uses and kind == "s" and not uses.comparisons and not uses.searches:
                return Visibility(None, max([0, *[i for p in uses.positions for i in items(p)]]))
        return Visibility()

    def _note_depth_limit(self, span: Span, things: str, option: str, depth: int) -> None:
        """Gives a notice, once for each span, that one of AnyDice's limits on depth applies."""
        self._cuts += things == "calls"
        if span not in self._noticed:
            message = f"as in AnyDice, {things} are cut short here, at a depth of {depth}"
            self._notice(span, message, f'To go further, start with: set "{option}" to {depth + 5}')

    def _notice(self, span: Span, message: str, hint: str | None = None) -> None:
        if span not in self._noticed:
            self._noticed.add(span)
            notify(Notice(message, span, hint))
