"""Draws the elements that all charts share, such as bars, curves, axes and legends, in SVG.

Floats are used only for coordinates. Every number that is shown arrives here as text.
"""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from itertools import pairwise
from textwrap import wrap

from oddsmith.limits import spend
from oddsmith.report.tables import Style
from oddsmith.source import display_width, printable

# Sizes, in pixels
WIDTH, NARROWEST = 720, 260
LEFT, _MARGIN = 56, 24
PLOT_HEIGHT, _LINE_HEIGHT, LETTER_WIDTH = 240, 19, 7.2
_LONGEST_LABEL = 120

_MOST_ROWS_IN_A_TIP = 16
"""How many rows a tooltip lists. More would enlarge the file, and might not fit the screen."""

COLOURS = ("#2f7ed8", "#e1701a", "#1a9e77", "#d6457f", "#8d6bd1", "#b8960c", "#17a2b8", "#8a8a8a")
_DASHES = ("none", "7 4", "2 3", "9 3 2 3")
# The light colours are attributes, which every editor and converter reads.
_LOOK = 'fill="#1f2328" font-family="system-ui,sans-serif" font-size="13"'
_CSS = (
    "@media(prefers-color-scheme:dark){.oddsmith-chart text{fill:#e6edf3}"
    ".oddsmith-chart .paper{fill:#14171c}.oddsmith-chart .rule{stroke:#363d47}}"
)


def markup(text: str) -> str:
    """Returns the text escaped for HTML or SVG, and counts it against the memory limit."""
    spend(len(text) + 100)
    return escape(printable(text))


def clipped(text: str, pixels: float) -> str:
    """Returns the text, with its middle replaced by `…` if it is wider than `pixels`."""
    letters = max(int(pixels / LETTER_WIDTH * len(text) / (display_width(text) or 1)), 3)
    return (
        text if len(text) <= letters else text[: letters // 2] + "…" + text[-((letters - 1) // 2) :]
    )


class Canvas:
    """An SVG image that is drawn from the top down. `y` is where the next element goes.

    A `series` is the index of a row of data, which selects its colour and its dashes.
    """

    def __init__(self, style: Style, width: int = WIDTH) -> None:
        self.width, self.right = width, width - _MARGIN
        self.tips: list[str] = []
        """Invisible rectangles that carry tooltips. Only a chart in an HTML page includes them."""
        self.style = Style(digits=style.digits)
        self.marks: list[str] = []
        self.y = 8.0

    def text(self, x: float, y: float, text: str, anchor: str = "start", extra: str = "") -> None:
        self.marks.append(
            f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{extra}>{markup(text)}</text>'
        )

    def line_of_text(self, text: str, extra: str = "") -> None:
        """Draws a line of text and moves down. On a narrow canvas the text is wrapped."""
        text, letters = clipped(text, WIDTH - 32), int((self.width - 32) / LETTER_WIDTH)
        for line in [text] if self.width == WIDTH else wrap(text, letters):
            self.y += _LINE_HEIGHT
            self.text(16, self.y, line, extra=extra)

    def tooltips(
        self, xs: Sequence[float], tips: Sequence[Sequence[str]], height: float = PLOT_HEIGHT
    ) -> None:
        """Adds a tooltip, given as lines of text, around each x coordinate of the plot."""
        edges = [LEFT, *[(a + b) / 2 for a, b in pairwise(xs)], self.right]
        for (left, right), lines in zip(pairwise(edges), tips, strict=False):
            tip = "\n".join([markup(line) for line in lines[: _MOST_ROWS_IN_A_TIP + 1]])
            self.tips.append(
                f'<rect class="tip" x="{left:.1f}" y="{self.y:.1f}" width="{right - left:.1f}" '
                f'height="{height}" fill="#888" fill-opacity="0"><title>{tip}</title></rect>'
            )

    def bar(self, box: tuple[float, float, float, float], series: int, tip: str) -> None:
        x, y, width, height = box
        opacity = 1 / (1 + series // len(COLOURS) % 3)
        self.marks.append(
            f'<rect x="{x:.2f}" y="{y:.2f}" width="{width:.2f}" height="{height:.2f}" '
            f'fill="{COLOURS[series % len(COLOURS)]}" fill-opacity="{opacity:.2f}">'
            f"<title>{markup(tip)}</title></rect>"
        )

    def curve(self, points: Sequence[tuple[float, float]], series: int, *, dots: bool) -> None:
        colour, dashes = (
            COLOURS[series % len(COLOURS)],
            _DASHES[series // len(COLOURS) % len(_DASHES)],
        )
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self.marks.append(
            f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2" '
            f'stroke-linejoin="round" stroke-dasharray="{dashes}"/>'
        )
        for x, y in points if dots or len(points) == 1 else ():
            self.marks.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>')

    def heading(self, text: str) -> None:
        self.line_of_text(text, ' font-size="15" font-weight="600"')
        self.y += 16

    def grid_lines(self, labels: Sequence[str]) -> None:
        """Draws a horizontal grid line for each label, evenly from the plot's bottom to its top."""
        for i, label in enumerate(labels):
            self._grid_line(self.y + PLOT_HEIGHT * (1 - i / (len(labels) - 1)), label)

    def _grid_line(self, y: float, label: str) -> None:
        self.marks.append(
            f'<line class="rule" stroke="#d8dee4" x1="{LEFT}" x2="{self.right}" '
            f'y1="{y:.1f}" y2="{y:.1f}"/>'
        )
        self.text(LEFT - 6, y + 4, label, "end")

    def strip(self, floor: float, height: float, name: str, top: str) -> None:
        """Draws the frame of a low plot of one row: its name, and grid lines at 0 and at `top`."""
        self._grid_line(floor, "0%")
        self._grid_line(floor - height, top)
        self.text(LEFT, floor - height - 5, clipped(name, self.right - LEFT))

    def labels(
        self, texts: Sequence[str], xs: Sequence[float], base: float, slot: float | None
    ) -> float:
        """Draws the labels of the x axis below `base`, and returns how much height they take.

        `slot` is the width that each word has, or None on a numeric axis. Words that do not fit are
        slanted. Labels that would overlap are skipped.
        """
        labels = [clipped(text, max(slot or 0, _LONGEST_LABEL)) for text in texts]
        widths = [display_width(label) * LETTER_WIDTH for label in labels]
        is_slanted, free = bool(slot and max(widths, default=0) > slot), 0.0
        for label, x, width in zip(labels, xs, widths, strict=True):
            half = 7 if is_slanted else width / 2
            if x - half < free or x + half > self.width:
                continue
            if is_slanted:
                turn = f' transform="rotate(-60 {x + 4:.1f} {base + 12:.1f})"'
                self.text(x + 4, base + 12, label, "end", turn)
            else:
                self.text(x, base + 17, label, "middle")
            free = x + half + (0 if slot else 10 if len(texts) < 30 else 30)
        return 16 + max(widths) * 0.87 if is_slanted else 24

    def legend(self, labels: Sequence[str], *, as_curves: bool) -> None:
        width = min(max(map(display_width, labels)) * LETTER_WIDTH + 48, self.right - LEFT)
        columns = int((self.right - LEFT) // width)
        for series, label in enumerate(labels):
            if series % columns == 0:
                self.y += _LINE_HEIGHT
            x = LEFT + series % columns * width
            if as_curves:
                self.curve([(x, self.y - 4), (x + 24, self.y - 4)], series, dots=False)
            else:
                self.bar((x, self.y - 10, 24, 11), series, label)
            # A label is wrapped only if it is too long for a column that has the whole width.
            letters = int((self.width - LEFT - 36) / LETTER_WIDTH)
            first, *others = wrap(clipped(label, WIDTH - 2 * LEFT), letters) or [""]
            self.text(x + 30, self.y, first)
            for line in others:
                self.y += _LINE_HEIGHT
                self.text(x + 30, self.y, line)

    def svg(self, name: str) -> str:
        """Returns the finished image, with `name` as its title."""
        width, height = self.width, f"{self.y:.0f}"
        size = f'viewBox="0 0 {width} {height}" width="{width}" height="{height}" {_LOOK}'
        start = f'<svg xmlns="http://www.w3.org/2000/svg" class="oddsmith-chart" role="img" {size}>'
        paper = '<rect class="paper" width="100%" height="100%" fill="#fff"/>'
        return "\n".join(
            [
                start,
                f"<title>{markup(name)}</title>",
                f"<style>{_CSS}</style>",
                paper,
                *self.marks,
                "</svg>",
            ]
        )
