"""Writes the text of `--explain`, which names the technique that evaluated each part of a row."""

from __future__ import annotations

from oddsmith.accounts import BLOCKS, Step
from oddsmith.model.value_text import counted
from oddsmith.report.tables import Tables
from oddsmith.source import printable

_LONGEST_PART = 40
"""The most characters of source to quote for a step. More leave less room for the technique."""


def explanation(tables: Tables, *, blocks: bool = False) -> str:
    """Returns the steps of every row. With `blocks`, it adds each compiled loop and game."""
    lines = []
    for row in [row for table in tables for row in table.rows]:
        lines.append(f"How {row.label} was worked out:")
        steps = [step for step in row.steps if not step.technique.startswith(BLOCKS)]
        parts = [_part(step) for step in steps]
        width = max(map(len, parts), default=0)
        lines += [f"  {p:{width}}  {_work(step)}" for p, step in zip(parts, steps, strict=True)]
        lines += [] if parts else ["  directly"]
        for step in row.steps if blocks else ():
            if step.technique.startswith(BLOCKS):
                lines += ["", f"The basic blocks of {_part(step)}:"]
                lines += [f"  {line}" for line in step.technique.split("\n")[1:]]
    return "".join(printable(line) + "\n" for line in lines)


def _part(step: Step) -> str:
    text = " ".join(step.part.text.split()) if step.part else ""
    return text if len(text) <= _LONGEST_PART else text[: _LONGEST_PART - 3] + "..."


def _work(step: Step) -> str:
    times = f", {step.uses:,} times" if step.uses > 1 else ""
    states = f": {counted(step.states, 'state')}" if step.states else ""
    return step.technique + times + states
