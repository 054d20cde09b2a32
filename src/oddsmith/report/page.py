"""Writes tables and charts as HTML: a self-contained page, or a fragment for a notebook."""

from __future__ import annotations

from collections.abc import Sequence

from oddsmith.model.value_text import plain_text
from oddsmith.report.canvas import WIDTH, clipped, markup
from oddsmith.report.charts import chart_of, name_of
from oddsmith.report.figures import chance, chance_of_true, mean_text
from oddsmith.report.grids import Grid, Sheet, as_text_grid, sheets_of
from oddsmith.report.sections import Kind, Section
from oddsmith.report.tables import Style, Tables, kind_of

_MOST_ANSWERS = 6
"""How many rows get a headline figure. More would push the chart further down the page."""
_CSS = (
    ".oddsmith .answers{display:flex;flex-wrap:wrap;gap:.4em 1.6em;margin:.3em 0}"
    ".oddsmith .answers dd{margin:0;font-size:1.45em;font-weight:600}"
    ".oddsmith .answers small{font-size:.62em;font-weight:400}"
    ".oddsmith .answers div{min-width:0;overflow-wrap:anywhere}"
    ".oddsmith svg{max-width:100%;height:auto}.oddsmith .scroll{overflow:auto;margin:.5em 0}"
    ".oddsmith table{border-collapse:collapse;font-variant-numeric:tabular-nums}"
    ".oddsmith td,.oddsmith th{padding:.2em .7em;text-align:right;border-bottom:1px solid #8885}"
    ".oddsmith th:first-child,.oddsmith .words{text-align:left}"
    ".oddsmith p{margin:.3em 0;overflow-wrap:anywhere}"
    ".oddsmith section{margin-bottom:2.5em}"
)
_PAGE_CSS = (
    ":root{color-scheme:light dark}body{font:15px system-ui,sans-serif;max-width:60em;"
    "margin:2em auto;padding:0 1em;background:#fff;color:#1f2328}"
    "@media(prefers-color-scheme:dark){body{background:#14171c;color:#e6edf3}}"
)


def html_table(grid: Grid[str], words: int = 1) -> str:
    """Returns a grid as a `<table>` and its notes. The first columns hold text and align left."""

    def cell(tag: str, scope: str, column: int, text: str) -> str:
        look = ' class="words"' if 0 < column < words else ""
        return f"<{tag}{scope}{look}>{markup(text)}</{tag}>"

    notes = [f"<p>{markup(note)}</p>" for note in grid.notes]
    if not grid.lines:
        return "\n".join(notes)
    heading = "".join(cell("th", ' scope="col"', *own) for own in enumerate(grid.lines[0]))
    lines = [f'<div class="scroll"><table>\n<thead><tr>{heading}</tr></thead>\n<tbody>']
    for label, *cells in grid.lines[1:]:
        figures = "".join(cell("td", "", *own) for own in enumerate(cells, 1))
        lines.append(f'<tr><th scope="row">{markup(label)}</th>{figures}</tr>')
    return "\n".join([*lines, "</tbody></table></div>", *notes])


def _headline(section: Section, style: Style) -> list[str]:
    """Returns the large figures above a chart: each row's mean, chance or likeliest outcome."""
    if section.kind is not Kind.ODDS:
        return []
    style, items = Style(digits=style.digits), []
    for row in section.rows[:_MOST_ANSWERS]:
        odds, kind = row.distribution, kind_of(row.distribution)
        if kind == "truth":
            what, figure = "chance", chance_of_true(odds, style)
        elif kind == "number":
            what, figure = "mean", mean_text(odds, style)
        else:
            outcome = max(odds, key=odds.weights.__getitem__)
            what, figure = (
                f"likeliest: {plain_text(outcome)}",
                chance(odds.weights[outcome], odds, style),
            )
        label, what, figure = [markup(clipped(text, 400)) for text in (row.label, what, figure)]
        items.append(f"<div><dt>{label}</dt><dd><small>{what}</small> {figure}</dd></div>")
    if more := len(section.rows) - len(items):
        items.append(f"<div><dt>and {more:,} more</dt><dd><small>in the table</small></dd></div>")
    return [f'<dl class="answers">{"".join(items)}</dl>']


def render_fragment(
    tables: Tables, style: Style, advice: Sequence[Sheet] = (), width: int = WIDTH
) -> str:
    """Returns a `<div>` with the tables, their charts and any `advice` from a strategy.

    `width` is the width of a chart in pixels.
    """
    # The two further classes keep a notebook from reading `$` in a label as mathematics.
    parts = [f'<div class="oddsmith tex2jax_ignore mathjax_ignore"><style>{_CSS}</style>']
    for sheet in [*sheets_of(tables), *advice]:
        content = sheet.content
        # A chart has a heading of its own, so the title that is made up for figures is not needed.
        if sheet.title and (not isinstance(content, Section) or content.table.title):
            tag = "h3" if isinstance(content, Grid) else "h2"
            parts.append(f"<{tag}>{markup(sheet.title)}</{tag}>")
        if content is not None:
            body = [html_table(as_text_grid(sheet.grid(style), style), sheet.words)]
            if isinstance(content, Section) and content.kind not in (Kind.VALUES, Kind.RECORDS):
                chart = chart_of(content, style, width)
                is_the_answer = content.kind is Kind.FIGURES
                body = (
                    [*body, chart] if is_the_answer else [*_headline(content, style), chart, *body]
                )
            parts += ["<section>", *body, "</section>"]
    return "\n".join([*parts, "</div>"])


def render_html(tables: Tables, style: Style, advice: Sequence[Sheet] = ()) -> str:
    name = name_of(tables) if tables or not advice else "Best play"
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{markup(name)}</title>\n<style>{_PAGE_CSS}</style>\n</head>\n"
        f"<body>\n{render_fragment(tables, style, advice)}\n</body>\n</html>\n"
    )
