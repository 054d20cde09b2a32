"""Writes tables and charts as HTML: a self-contained page, or a fragment for a notebook."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeGuard

from oddsmith.model.value_text import plain_text
from oddsmith.report.canvas import COLOURS, WIDTH, clipped, markup
from oddsmith.report.charts import chart_of, name_of
from oddsmith.report.cross_tables import has_numeric_columns
from oddsmith.report.expectations import Expectation, tally
from oddsmith.report.figures import chance, chance_of_true, mean_text
from oddsmith.report.grids import Contents, FileName, Grid, Paragraph, Sheet, as_text_grid
from oddsmith.report.plots import opacity_of, shades_in
from oddsmith.report.sections import Kind, Section
from oddsmith.report.tables import Style, kind_of

_MOST_ANSWERS = 6
"""How many rows get a headline figure. More would push the chart further down the page."""
_MOST_PASSES_SHOWN = 5
"""More expectations that hold are folded away, so that they do not bury the failures."""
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
    ".oddsmith section{margin-bottom:2.5em}.oddsmith .note{margin:.8em 0;max-width:45em}"
    ".oddsmith .file{border-bottom:2px solid #8888;overflow-wrap:anywhere}"
    ".oddsmith .heat{font-size:.9em;print-color-adjust:exact}"
    ".oddsmith .heat td,.oddsmith .heat th{padding:.3em .45em}"
    ".oddsmith .heat td{white-space:nowrap}.oddsmith .heat thead th{vertical-align:bottom}"
    ".oddsmith .expectations ul{list-style:none;padding:0;margin:.4em 0}"
    ".oddsmith .expectations li{margin:.3em 0;padding:.2em .6em;overflow-wrap:anywhere}"
    ".oddsmith .passed{border-left:4px solid #1a9e77}"
    ".oddsmith .failed{border-left:4px solid #e5484d;background:#e5484d22}"
)
_PAGE_CSS = (
    ":root{color-scheme:light dark}body{font:15px system-ui,sans-serif;max-width:78em;"
    "margin:2em auto;padding:0 1em;background:var(--paper);color:#1f2328;--paper:#fff}"
    "h1{overflow-wrap:anywhere}.heat th:first-child{position:sticky;left:0;background:var(--paper)}"
    "@media(prefers-color-scheme:dark){body{--paper:#14171c;color:#e6edf3}}"
)


def html_table(
    grid: Grid[str], words: int = 1, shades: Sequence[Sequence[float | None]] | None = None
) -> str:
    """Returns a grid as a `<table>` and its notes.

    The first `words` columns hold text and align left. `shades` makes the table a heat map.
    """

    def colour(line: int, column: int) -> str:
        if not shades or (shade := shades[line][column - 1]) is None:
            return ""
        return f' style="background:{COLOURS[0]}{round(255 * opacity_of(shade)):02x}"'

    def cell(tag: str, attributes: str, column: int, text: str) -> str:
        look = ' class="words"' if 0 < column < words else ""
        return f"<{tag}{attributes}{look}>{markup(text)}</{tag}>"

    notes = [f"<p>{markup(note)}</p>" for note in grid.notes]
    if not grid.lines:
        return "\n".join(notes)
    heading = "".join(cell("th", ' scope="col"', *own) for own in enumerate(grid.lines[0]))
    table = '<table class="heat">' if shades else "<table>"
    lines = [f'<div class="scroll">{table}\n<thead><tr>{heading}</tr></thead>\n<tbody>']
    for line, (label, *cells) in enumerate(grid.lines[1:]):
        figures = "".join(cell("td", colour(line, at), at, x) for at, x in enumerate(cells, 1))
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


def _sheet(sheet: Sheet, style: Style, width: int) -> list[str]:
    """Returns the HTML of a table, with its title and its chart."""
    content, parts = sheet.content, []
    is_charted = isinstance(content, Section) and content.kind not in (Kind.VALUES, Kind.RECORDS)
    is_a_heat_map = _is_by_a_name(content) and not has_numeric_columns(content)
    # A chart has a heading of its own, so the title that is made up for figures is not needed.
    if sheet.title and (not isinstance(content, Section) or content.table.title or is_a_heat_map):
        tag = "h3" if isinstance(content, Grid) else "h2"
        parts.append(f"<{tag}>{markup(sheet.title)}</{tag}>")
    parts += map(_paragraph, sheet.intro)
    if content is None:
        return parts
    grid = sheet.grid(style)
    shades = shades_in(grid) if _is_by_a_name(content) else None
    body = [html_table(as_text_grid(grid, style), sheet.words, shades)]
    # The shaded table is itself the heat map, so that needs no chart.
    if isinstance(content, Section) and is_charted and not is_a_heat_map:
        chart = chart_of(content, style, width)
        body = [*body, chart] if shades else [*_headline(content, style), chart, *body]
    return [*parts, "<section>", *body, "</section>"]


def _is_by_a_name(content: object) -> TypeGuard[Section]:
    return isinstance(content, Section) and content.kind is Kind.FIGURES


def _paragraph(note: Paragraph) -> str:
    return f'<p class="note">{markup(note.text)}</p>'


def _expectations(expectations: Sequence[Expectation], style: Style) -> list[str]:
    """Returns the HTML that lists the failed expectations, and folds away those that hold."""

    def listed(holds: bool) -> str:
        verdict = "Passed" if holds else "Failed"
        items = [
            f'<li class="{verdict.lower()}"><b>{verdict}:</b> {markup(one.text(style))}</li>'
            for one in expectations
            if one.holds == holds
        ]
        if not holds or len(items) <= _MOST_PASSES_SHOWN:
            return f"<ul>{''.join(items)}</ul>" if items else ""
        summary = f"<summary>The {len(items):,} that hold</summary>"
        return f"<details>{summary}<ul>{''.join(items)}</ul></details>"

    heading = f'<section class="expectations"><h2>{tally(expectations)}</h2>'
    return [heading, listed(False), listed(True), "</section>"] if expectations else []


def render_fragment(contents: Contents, style: Style, width: int = WIDTH) -> str:
    """Returns a `<div>` with the contents and their charts, which are `width` pixels wide."""
    # The two further classes keep a notebook from reading `$` in a label as mathematics.
    parts = [f'<div class="oddsmith tex2jax_ignore mathjax_ignore"><style>{_CSS}</style>']
    for block in contents.blocks():
        if isinstance(block, FileName):
            parts.append(f'<h2 class="file">{markup(block.text)}</h2>')
        else:
            parts += (
                _sheet(block, style, width) if isinstance(block, Sheet) else [_paragraph(block)]
            )
    return "\n".join([*parts, *_expectations(contents.expectations, style), "</div>"])


def render_html(contents: Contents, style: Style) -> str:
    heading = f"<h1>{markup(contents.name)}</h1>\n" if contents.name else ""
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{markup(contents.name or name_of(contents.tables))}</title>\n"
        f"<style>{_PAGE_CSS}</style>\n</head>\n"
        f"<body>\n{heading}{render_fragment(contents, style)}\n</body>\n</html>\n"
    )
