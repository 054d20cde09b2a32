"""Finds an output's `for` name that nothing reads, so that all of its rows are the same.

That is usually a misspelling. Here every row shows 3d6, because the `let` is never replaced:

    let size = 3
    size d6 for szie in 1..4
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from oddsmith.errors import did_you_mean
from oddsmith.notices import Notice
from oddsmith.source import folded
from oddsmith.syntax import nodes as n


def _idle_sweeps(program: n.Program) -> Iterator[n.Name]:
    """Yields each `for` name that is mentioned by no definition, and nowhere else in its output."""
    outputs = [one for one in program.statements if type(one) in (n.Output, n.Expect)]
    swept = [output for output in outputs if isinstance(output, n.Output) and output.loops]
    others = [one for one in program.statements if swept and not isinstance(one, n.Output)]
    in_definitions = _mentions(others)
    for output in swept:
        mentions = _mentions([output])
        for braces in re.findall(r"\{[^{}]*\}", output.label.span.text if output.label else ""):
            mentions.update(re.findall(r"\w+", folded(braces)))
        for names in [loop.pattern.names for loop in output.loops]:
            if all(mentions[one.name] == 1 and one.name not in in_definitions for one in names):
                yield names[0]


def _mentions(nodes: Iterable[n.Node]) -> Counter[str]:
    return Counter(part.name for node in nodes for part in node.walk() if isinstance(part, n.Name))


def notices_of_idle_sweeps(program: n.Program) -> Iterator[Notice]:
    for name in _idle_sweeps(program):
        defined = [own.name for one in program.statements for own in n.defined_by(one)]
        hint = did_you_mean(name.name, defined, name.span)
        message = f"`{name.span.text}` is never used, so its rows all have the same odds"
        yield Notice.advising(message, name.span, hint)
