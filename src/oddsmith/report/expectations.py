"""The public `Expectation` class, and the lines that sum up a report's expectations.

    13 of 15 expectations hold.
    Failed: Raiders is fairly priced: 15.79 is above 12.01

Stored pickles name these classes and their fields, so neither can be renamed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from oddsmith.model.values import Value
from oddsmith.report.cells import Compared
from oddsmith.report.tables import Style

_WORDS = {
    "<": ("is not below", "is below"),
    "<=": ("is above", "is at most"),
    ">": ("is not above", "is above"),
    ">=": ("is below", "is at least"),
    "==": ("is not equal to", "is equal to"),
    "!=": ("is equal to", "is not equal to"),
    "in": ("is not in", "is in"),
}
"""How to say that each comparison is false, and that it is true."""
_LONGEST_VALUE = 200


@dataclass(frozen=True)
class Sides:
    """A comparison inside an expectation, with the values that it compared.

    `right` has one value, or the two ends of a range. It is empty for a list that has ranges in it,
    which is shown as `right_text`, the text of the right side.
    """

    left: Value
    sign: str
    right: tuple[Value, ...]
    right_text: str
    is_true: bool
    are_chances: bool

    def text(self, style: Style) -> str:
        """Returns a phrase such as "3.50 is above 3", in which unequal sides look unequal."""
        values = [self.left, *self.right]
        texts = [Compared(value, values, self.are_chances).text(style) for value in values]
        left, *right = [
            text[:_LONGEST_VALUE] + "..." * bool(text[_LONGEST_VALUE:]) for text in texts
        ]
        return f"{left} {_WORDS[self.sign][self.is_true]} {'..'.join(right) or self.right_text}"


@dataclass(frozen=True)
class Expectation:
    """The result of an `expect` for one set of `for` values: its `label`, and if it `holds`."""

    label: str
    holds: bool
    params: dict[str, Any] = field(default_factory=dict, compare=False)
    """The value of each of the expectation's `for` names."""
    comparisons: tuple[Sides, ...] = field(default=(), compare=False, repr=False)
    """The comparisons that made the expectation fail. One that holds has none."""
    file: str | None = field(default=None, compare=False, repr=False)
    """The file that has the expectation, if several files were run together."""
    full_label: str = field(default="", compare=False, repr=False)
    """The label, followed by any `for` values that it does not show."""

    def text(self, style: Style) -> str:
        """Returns the label, followed by the values that made the expectation fail."""
        reasons = ", and ".join([sides.text(style) for sides in self.comparisons])
        return ": ".join(filter(None, [self.file, self.full_label or self.label, reasons]))


def tally(expectations: Sequence[Expectation]) -> str:
    """Returns a sentence that says how many of the expectations hold."""
    holding, count = sum([one.holds for one in expectations]), len(expectations)
    noun = "expectation" if count == 1 else "expectations"
    return f"{holding:,} of {count:,} {noun} {'holds' if 1 in (holding, count) else 'hold'}."


def summary_lines(expectations: Sequence[Expectation], style: Style) -> list[str]:
    """Returns the tally, and a line for each failure. Without expectations there are no lines."""
    failures = [f"Failed: {one.text(style)}" for one in expectations if not one.holds]
    return [tally(expectations), *failures] if expectations else []
