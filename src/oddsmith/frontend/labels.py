"""Makes the label of each row of an output, by filling in its `{braces}`.

"{n} dice": n d6 for n in 1..2      gives "1 dice" and "2 dice"
n d6 for n in 1..2                  gives "n d6 (n = 1)" and "n d6 (n = 2)"
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial

from oddsmith.errors import EvaluationError, LimitError, OddsmithError, ParseError, did_you_mean
from oddsmith.frontend.plan import Parameters, Plan, shown
from oddsmith.frontend.sweeps import certain
from oddsmith.model.value_text import label_text, plain_text
from oddsmith.model.values import Value
from oddsmith.notices import Notice, notify
from oddsmith.source import Span, folded
from oddsmith.syntax import nodes as n
from oddsmith.syntax.parser import parse_program

_BRACES = re.compile(r"\{([^{}]+)\}")
_Filling = tuple[set[str], Callable[[Parameters], str | None]]
"""The names that one pair of braces reads, and a function that returns its text for a row.

If the function returns None, the braces are left as they are written.
"""


class Labels:
    """Makes the labels for the rows of one output. Each pair of braces is compiled only once."""

    def __init__(self, plan: Plan, output: n.Output) -> None:
        self._plan, self._output = plan, output
        self._swept = {name.name for loop in output.loops for name in loop.pattern.names}
        self._filling = cache(self._filling_of)

    def of(self, row: Parameters) -> dict[str, str]:
        """Returns the row's label under the key "", and a variant under each `for` name.

        The variant omits that name's value. A table `by` that name uses it to label a whole line.
        """
        if self._output.label is None:
            return {name: self._default(row, name) for name in ["", *row]}
        label = str(self._output.label.value)
        if isinstance(self._output.label, n.Verbatim):
            return dict.fromkeys(["", *row], label)
        fillings = {m.span(): self._filling(*m.span()) for m in _BRACES.finditer(label)}
        texts = {offsets: text(row) for offsets, (_, text) in fillings.items()}

        def filled(without: str, braces: re.Match[str]) -> str:
            if (text := texts[braces.span()]) is None:
                return braces[0]
            return braces[1] if without in fillings[braces.span()][0] else text

        return {name: _BRACES.sub(partial(filled, name), label) for name in ["", *row]}

    def _default(self, row: Parameters, without: str) -> str:
        """Returns the label of an unlabelled output: its text, and then its `for` values."""
        output = self._output
        text = output.expression.span.to((output.given or output.expression).span).text
        label = " ".join(filter(None, [line.strip() for line in text.split("\n")]))
        values = [f"{name} = {label_text(shown(row[name]))}" for name in row if name != without]
        return f"{label} ({', '.join(values)})" if values else label

    def _filling_of(self, start: int, end: int) -> _Filling:
        """Returns the filling for the braces between these offsets in the label."""
        assert self._output.label
        quote = self._output.label.span
        braces = Span(quote.source, quote.start + 1 + start, quote.start + 1 + end)
        text = str(self._output.label.value)[start + 1 : end - 1]
        if (name := folded(text)) in self._swept:
            return {name}, lambda row: label_text(shown(row[name]))
        if name.isidentifier():
            value = self._certain(n.Name(braces, name), braces)
            return set(), lambda row: plain_text(value(row))
        with suppress(ParseError):
            match parse_program(text).statements:
                case [n.Output(label=None, given=None, loops=(), expression=expression)]:
                    return self._expression(expression, braces)
        return set(), lambda row: None

    def _expression(self, node: n.Node, braces: Span) -> _Filling:
        """Returns the filling for an expression in braces, such as `{n + 1}`.

        The braces are left alone unless the expression reads a `for` name or a `let`, and gives a
        number or a text.
        """
        names = {part.name for part in node.walk() if isinstance(part, n.Name)}
        defined = self._plan.definitions_before(self._output)
        lets = {name for name, statement in defined.items() if isinstance(statement, n.Let)}
        if names.isdisjoint(self._swept | lets):
            return set(), lambda row: None
        for part in node.walk():
            if isinstance(part, n.Field) and part.name not in (known := self._plan.fields()):
                message = f"no record has a field `{part.name}`, so this is not filled in"
                notify(Notice.advising(message, braces, did_you_mean(part.name, known, braces)))
                return set(), lambda row: None
        value = self._certain(node, braces)

        def text(row: Parameters) -> str | None:
            try:
                found = value(row)
            except OddsmithError as error:
                if isinstance(error, LimitError) and error.limit == "seconds":
                    raise
                return None
            return plain_text(found) if type(found) in (int, Fraction, str) else None

        return names, text

    def _certain(self, node: n.Node, braces: Span) -> Callable[[Parameters], Value]:
        """Returns a function that evaluates the node for a row, and refuses a node that rolls."""
        defined = self._plan.definitions_before(self._output)
        names = {part.name for part in node.walk() if isinstance(part, n.Name)}
        needed = [own for name in names & defined.keys() for own in n.defined_by(defined[name])]
        problem = f"`{braces.text}` in a label cannot depend on a roll"
        return certain(self._plan, node, [node, *needed], partial(EvaluationError, problem, braces))
