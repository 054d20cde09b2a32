"""The public `Report` class, and the table of output formats in which it can be rendered."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from oddsmith.limits import Limits, showing, within
from oddsmith.notices import Notice
from oddsmith.report.canvas import NARROWEST, WIDTH
from oddsmith.report.charts import render_svg
from oddsmith.report.comparison import Comparison
from oddsmith.report.data import as_dicts, render_csv, render_json
from oddsmith.report.expectations import Expectation
from oddsmith.report.explanation import explanation
from oddsmith.report.grids import Contents
from oddsmith.report.markdown import render_markdown
from oddsmith.report.page import render_fragment, render_html
from oddsmith.report.statistics import Statistics
from oddsmith.report.strategy import Strategy, writer_for
from oddsmith.report.tables import Kind_co, Style, Table, Tables, checked_style
from oddsmith.report.text import render_text
from oddsmith.report.tsv import render_tsv
from oddsmith.source import folded
from oddsmith.syntax.headings import VIEWS

FORMATS: dict[str, Callable[[Contents, Style], str]] = {
    "text": render_text,
    "markdown": render_markdown,
    "csv": render_csv,
    "tsv": render_tsv,
    "json": render_json,
    "svg": render_svg,
    "html": render_html,
}


@dataclass(frozen=True)
class Report(Generic[Kind_co]):
    """The results of every output of a program.

    `tables` holds them in the order of the source. `notices` holds the warnings from the run,
    `expectations` the result of each `expect`, and `name` the name of the program's file.
    """

    tables: tuple[Table[Kind_co], ...]
    notices: tuple[Notice, ...] = field(default=(), compare=False, repr=False)
    expectations: list[Expectation] = field(default_factory=list, hash=False, repr=False)
    name: str | None = field(default=None, compare=False, repr=False)

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"expectations": []} | state)

    def render(
        self,
        format: str = "text",
        *,
        view: str | None = None,
        exact: bool = False,
        digits: int = 2,
        width: int = 80,
        colour: bool = False,
        ascii_only: bool = False,
        by: str | None = None,
        limits: Limits | None = None,
        strategy: Strategy | None = None,
    ) -> str:
        """Returns the report as text in one of the output formats.

        - `format` is "text", "markdown", "csv", "tsv", "json", "svg" or "html".
        - `view` is "exactly", "at least", "at most" or "summary", and replaces each table's own.
        - `exact` shows fractions in place of percentages.
        - `digits` is the number of decimal places.
        - `width`, `colour` and `ascii_only` describe the terminal, and affect only "text".
        - `by` is a `for` name whose values go across the columns, in place of each table's own.
        - `limits` bounds the rendering. The default is the limits under which the report was made.
        - `strategy` is shown after the tables. It needs "text", "markdown", "tsv" or "html".
        """
        for name, text in {"format": format, "view": view or "", "by": by or ""}.items():
            if not isinstance(text, str):
                raise TypeError(f"`{name}` must be text, not {type(text).__name__}")
        style = checked_style(exact, digits, width, colour, ascii_only)
        if format not in FORMATS:
            raise ValueError(f"the formats are {', '.join(FORMATS)}; not {format!r}")
        contents = Contents(self._viewed(view, by), (), self.expectations, self.name)
        with showing(limits, self._limits):
            if strategy is None:
                return FORMATS[format](contents, style)
            return writer_for(format)(contents._replace(sheets=strategy.sheets(style)), style)

    def fragment(
        self,
        *,
        view: str | None = None,
        exact: bool = False,
        digits: int = 2,
        by: str | None = None,
        chart_width: int = WIDTH,
        limits: Limits | None = None,
    ) -> str:
        """Returns the tables and charts as HTML, to be put into another page.

        `chart_width` is in pixels, and is kept between 260 and 720. The other arguments are those
        of `render`.
        """
        width = min(max(int(chart_width), NARROWEST), WIDTH)
        with showing(limits, self._limits):
            contents = Contents(self._viewed(view, by), (), self.expectations)
            return render_fragment(contents, Style(exact, digits), width)

    def against(self, old: Report[Statistics]) -> Comparison:
        """Returns what has changed from the `old` report to this one. Both must be exact."""
        if not isinstance(old, Report):
            raise TypeError(f"`against` takes a Report, not {type(old).__name__}")
        new_side, old_side = [Contents(r.tables, (), r.expectations, r.name) for r in (self, old)]
        with showing(None, self._limits):
            return Comparison.of(new_side, old_side)

    def _viewed(self, view: str | None, by: str | None) -> Tables:
        """Returns the tables with `view` and `by` in place of their own."""
        if (view := view and view.replace("-", " ")) is not None and view not in VIEWS:
            raise ValueError(f"the views are {', '.join(VIEWS)}; not {view!r}")
        if (by := by and folded(by)) and not self.sweeps(by):
            raise ValueError(f"no output has a `for {by}`")
        tables = [replace(table, view=view, by=None) if view else table for table in self.tables]
        return [
            replace(t, by=by) if not t.ranking and any(by in r.params for r in t.rows) else t
            for t in tables
        ]

    @property
    def _limits(self) -> Limits | None:
        return next((row.distribution.limits for table in self.tables for row in table.rows), None)

    def sweeps(self, name: str) -> bool:
        """Whether any output has a `for` with this name."""
        return any(folded(name) in row.params for table in self.tables for row in table.rows)

    def to_dicts(self, *, floats: bool = False) -> list[dict[str, Any]]:
        """Returns one flat `dict` for each row and outcome, ready for a data frame.

        With `floats`, every `Fraction` is converted to a float.
        """
        with showing(None, self._limits):
            return as_dicts(self.tables, floats=floats)

    def explanation(self, *, blocks: bool = False) -> str:
        """Returns text that names the technique for each part. This needs `run(explain=True)`.

        With `blocks`, the text also lists the compiled form of each loop and game.
        """
        return explanation(self.tables, blocks=blocks)

    def strategy(
        self, show: str | Iterable[str] | None = None, *, all_positions: bool = False
    ) -> Strategy:
        """Returns what best play does. Without `run(strategy=True)`, the games are solved again.

        `show` lists the names by which to group the positions, as an iterable or as one text such
        as "a,b". By default the names that decide the option are used. A long table is cut short,
        to the most visited rows of each option, unless `all_positions` is true.
        """
        names = show.replace(",", " ").split() if isinstance(show, str) else show
        shown = None if names is None else tuple(dict.fromkeys(map(folded, names)))
        rows = [row for table in self.tables for row in table.rows]
        with within(self._limits):
            choices = tuple(choice for row in rows if row.play for choice in row.play())
        return Strategy(choices, self._limits, shown, all_positions)

    def __str__(self) -> str:
        return self.render().rstrip("\n")

    def _repr_html_(self) -> str:
        return self.fragment()
