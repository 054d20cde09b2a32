"""The public `Strategy` class, which shows best play as one table for each choice in a game.

`advice.py` condenses the decisions into lines. This module adds the titles and cuts long tables.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from oddsmith.errors import OddsmithError, did_you_mean
from oddsmith.limits import Limits, showing, spend
from oddsmith.model.value_text import counted, written
from oddsmith.model.values import Value, in_order
from oddsmith.report.advice import Line, Mix, Run, by_importance, columns_of, lines_for, totals_of
from oddsmith.report.bands import Band
from oddsmith.report.cells import Cell, Often, Outcomes, Share
from oddsmith.report.grids import Contents, Grid, Sheet
from oddsmith.report.markdown import render_markdown
from oddsmith.report.page import render_fragment, render_html
from oddsmith.report.tables import Style
from oddsmith.report.text import render_text
from oddsmith.report.tsv import render_tsv
from oddsmith.solve.games.positions import Move
from oddsmith.solve.games.strategy import Choice, Decision

MOST_ROWS = 25
"""The most lines in a table of advice. More cover rarer positions, and take longer to read."""
_LONGEST_UNCOUNTED = 6
"""A sorted list that is longer than this is shown by its counts, as in `1×4 2×3`."""
_NO_CHOICE = "There is no choice to make."
_TO_SEE_MORE = "Group the rows with --show NAMES, or list them all with --all-positions."
WRITERS = {"text": render_text, "markdown": render_markdown, "tsv": render_tsv, "html": render_html}


def writer_for(format: str) -> Callable[[Contents, Style], str]:
    if format not in WRITERS:
        raise ValueError(f"a strategy's formats are {', '.join(WRITERS)}; not {format!r}")
    return WRITERS[format]


class _Words(NamedTuple):
    """The wording for one kind of move, in a table's title and in its first column."""

    question: str
    column: str


_WORDS = {
    Move.PLAIN: _Words("what to take", "take"),
    Move.SECRET: _Words("what to pick in secret", "pick"),
    Move.REROLL: _Words("which dice to roll again", "roll again"),
}


@dataclass(frozen=True)
class Strategy:
    """Best play in the games of a report. Print it for tables, or iterate for each `Choice`.

    `show` holds the names by which positions are grouped, or None to pick them automatically. If
    `all_positions` is false, a long table is cut short, to the most visited rows of each option.
    """

    choices: tuple[Choice, ...]
    _limits: Limits | None = field(default=None, compare=False, repr=False)
    show: tuple[str, ...] | None = field(default=None, repr=False)
    all_positions: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        known = self.names if self.show else ()
        for name in self.show if self.show and self.choices else ():
            if name not in known:
                hint = did_you_mean(name, known) or f"The names are: {', '.join(sorted(known))}."
                raise OddsmithError(
                    f"no position has a name `{name}`", hint=hint if known else None
                )

    @property
    def names(self) -> tuple[str, ...]:
        """The names that the positions have, any of which can be given as `show`."""
        decisions = [decision for choice in self.choices for decision in choice.decisions]
        return tuple(dict.fromkeys([name for one in decisions for name in columns_of(one)]))

    def __iter__(self) -> Iterator[Choice]:
        return iter(self.choices)

    def __str__(self) -> str:
        return self.render().rstrip("\n")

    def _repr_html_(self) -> str:
        return self.fragment()

    def render(self, format: str = "text", *, exact: bool = False, digits: int = 2) -> str:
        """Returns the tables in a `format`, which is "text", "markdown", "tsv" or "html".

        `exact` shows the chances of a mixed choice as fractions. `digits` is the number of decimal
        places.
        """
        style = Style(exact, digits)
        with showing(None, self._limits):
            return writer_for(format)(Contents((), self.sheets(style), name="Best play"), style)

    def fragment(
        self, *, exact: bool = False, digits: int = 2, limits: Limits | None = None
    ) -> str:
        """Returns the tables as HTML, to be put into another page.

        `exact` and `digits` are as in `render`. `limits` replaces the limits of the original run.
        """
        style = Style(exact, digits)
        with showing(limits, self._limits):
            return render_fragment(Contents((), self.sheets(style, advice=())), style)

    def sheets(self, style: Style, advice: Sequence[str] = (_TO_SEE_MORE,)) -> list[Sheet]:
        """Returns the tables for a writer, leaving out positions that have only one option.

        `advice` goes below a table that is cut short.
        """
        real = [(c, [d for d in c.decisions if not d.advice or d.advice.options > 1]) for c in self]
        sheets = [sheet for c, own in real if own for sheet in self._sheets(c, own, style, advice)]
        return sheets or [Sheet("", Grid([], [_NO_CHOICE]))]

    def _sheets(
        self, choice: Choice, decisions: list[Decision], style: Style, advice: Sequence[str]
    ) -> Iterator[Sheet]:
        """Yields the table of one choice. A long one is preceded by each option's total share."""
        move = decisions[0].advice.move if decisions[0].advice else Move.PLAIN
        title, column = self._title(choice, move), _WORDS[move].column
        names, lines = lines_for(decisions, self.show)
        total, options = sum([line.visits for line in lines]) or 1, totals_of(lines)
        if len(lines) > MOST_ROWS and len(lines) > len(options):
            shown, notes = self._cut(options, "rarer option", total, style)
            cells = [_cells(line, total, style)[:2] for line in shown]
            yield Sheet(title, Grid([[column, "share"], *cells], notes))
            title += ", by position"
        shown, notes = self._cut(lines, "other row", total, style)
        heading = [column, *names, "share"]
        if any(line.part is not None for line in shown):
            heading.append("in this position")
        cells = [_cells(line, total, style)[: len(heading)] for line in shown]
        yield Sheet(title, Grid([heading, *cells], notes and [*notes, *advice]), 1 + len(names))

    def _cut(
        self, lines: list[Line], noun: str, total: float, style: Style
    ) -> tuple[list[Line], list[str]]:
        """Returns the lines to show, and a note on any that are left out."""
        if len(lines) <= MOST_ROWS or self.all_positions:
            return lines, []
        ranked = by_importance(lines)
        rest = Often(sum([lines[i].visits for i in ranked[MOST_ROWS:]]) / total)
        more = counted(len(lines) - MOST_ROWS, noun)
        note = f"Left out: {more}, with a share of {rest.text(style)} in all."
        return [lines[i] for i in sorted(ranked[:MOST_ROWS])], [note]

    def _title(self, choice: Choice, move: Move) -> str:
        span, side = choice.span, "The opponent's best play" if choice.by_opponent else "Best play"
        location = f"line {span.line}"
        beside = {
            (c.span.end, c.span.start) for c in self._beside(choice) if c.span.line == span.line
        }
        if len(beside) > 1:
            location += f" ({sorted(beside).index((span.end, span.start)) + 1} of {len(beside)})"
        is_code = "(" in choice.label and all(other.label == choice.label for other in self)
        about = "" if is_code else f' in "{choice.label}"'
        return f"{side}{about}: {_WORDS[move].question} at {location}"

    def _beside(self, choice: Choice) -> list[Choice]:
        """Returns the choices that belong to the same row of output as this one."""
        return [other for other in self if other.label == choice.label]


def _cells(line: Line, total: float, style: Style) -> list[Cell]:
    words = [_mix_cell(line.mix, style), *map(_run_cell, line.position)]
    return [*words, Often(line.visits / total), Often(1 if line.part is None else line.part)]


def _cell(value: Value) -> Cell:
    spend(len(text := briefly(value)))
    return text if isinstance(value, tuple) else Outcomes(Band([value], text))


def _mix_cell(mix: Mix, style: Style) -> Cell:
    if len(mix) > 1:
        return ", ".join([f"{briefly(o)} ({Share(chance).text(style)})" for o, chance in mix])
    return _cell(mix[0][0])


def _run_cell(run: Run) -> Cell:
    first, last = run
    if first is None or last is None:
        return ""
    return _cell(first) if first == last else f"{briefly(first)} to {briefly(last)}"


def briefly(value: Value) -> str:
    """Returns a value as short text: a flat list without brackets, and a deck by its counts."""
    if not isinstance(value, tuple) or any(isinstance(item, tuple) for item in value):
        return written(value)
    words = [
        item if isinstance(item, str) and _is_a_word(item) else written(item) for item in value
    ]
    if len(value) > _LONGEST_UNCOUNTED and list(value) == in_order(value):
        runs = [(word, len(list(alike))) for word, alike in groupby(words)]
        words = [word if count == 1 else f"{word}×{count}" for word, count in runs]
    return (", " if any(" " in word for word in words) else " ").join(words) or "none"


def _is_a_word(text: str) -> bool:
    """Whether the text is unambiguous without quotes. A face may name its die, as in `3 on d6`."""
    return (text.isalpha() and text not in ("none", "true", "false")) or " on d" in text
