"""The output formats, and the report that is written in them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from oddsmith.limits import Limits, showing, within
from oddsmith.notices import Notice
from oddsmith.report.canvas import NARROWEST, WIDTH
from oddsmith.report.charts import render_svg
from oddsmith.report.data import as_dicts, render_csv, render_json
from oddsmith.report.explanation import explanation
from oddsmith.report.markdown import render_markdown
from oddsmith.report.page import render_fragment, render_html
from oddsmith.report.strategy import Strategy, writer_for
from oddsmith.report.tables import Kind_co, Style, Table, Tables
from oddsmith.report.text import render_text
from oddsmith.report.tsv import render_tsv
from oddsmith.source import folded
from oddsmith.syntax.headings import VIEWS

FORMATS: dict[str, Callable[[Tables, Style], str]] = {
    "text": render_text,
    "markdown": render_markdown,
    "csv": render_csv,
    "tsv": render_tsv,
    "json": render_json,
    "svg": render_svg,
    "html": render_html,
}
MOST_DIGITS = 1_000


@dataclass(frozen=True)
class Report(Generic[Kind_co]):
    """Every output of a program, in tables."""

    tables: tuple[Table[Kind_co], ...]
    notices: tuple[Notice, ...] = field(default=(), compare=False, repr=False)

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
        """`view` and `by` replace each table's own. Width, colour and ASCII apply to text alone.

        A `strategy` follows the tables, in the formats that it has.
        """
        for name, text in {"format": format, "view": view or "", "by": by or ""}.items():
            if not isinstance(text, str):
                raise TypeError(f"`{name}` must be text, not {type(text).__name__}")
        if not isinstance(digits, int) or not isinstance(width, int | float):
            raise TypeError("`digits` and `width` must be whole numbers")
        if format not in FORMATS:
            raise ValueError(f"the formats are {', '.join(FORMATS)}; not {format!r}")
        if not 0 <= digits <= MOST_DIGITS:
            raise ValueError(f"the digits must be from 0 to {MOST_DIGITS}; not {digits!r}")
        tables = self._viewed(view, by)
        style = Style(exact, digits, max(width, 20), colour, ascii_only)
        with showing(limits, self._limits):
            if strategy is None:
                return FORMATS[format](tables, style)
            return writer_for(format)(tables, style, strategy.sheets(style))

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
        """The tables and charts as HTML, to be put into another page. The width is in pixels."""
        width = min(max(int(chart_width), NARROWEST), WIDTH)
        with showing(limits, self._limits):
            return render_fragment(self._viewed(view, by), Style(exact, digits), (), width)

    def _viewed(self, view: str | None, by: str | None) -> Tables:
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
        return any(folded(name) in row.params for table in self.tables for row in table.rows)

    def to_dicts(self, *, floats: bool = False) -> list[dict[str, Any]]:
        """One flat `dict` for each row and outcome, ready for a data frame."""
        with showing(None, self._limits):
            return as_dicts(self.tables, floats=floats)

    def explanation(self, *, blocks: bool = False) -> str:
        """Says which technique answered each part, if the report was made with `explain=True`.

        With `blocks`, it also lists the compiled form of each loop and game.
        """
        return explanation(self.tables, blocks=blocks)

    def strategy(
        self, show: str | Iterable[str] | None = None, *, all_positions: bool = False
    ) -> Strategy:
        """What best play does. Without `run(strategy=True)`, this solves the games again.

        Its tables go by the names in `show`. They have their largest rows, or `all_positions`.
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
