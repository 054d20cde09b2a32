"""The typed cells of a grid, which keep their exact values until a format writes them.

Each cell has two methods. `text` returns it formatted for a reader, such as `16.67%`. `plain`
returns its value for a spreadsheet, or None for a blank.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from oddsmith.limits import spend
from oddsmith.model.value_text import fraction_text
from oddsmith.model.values import Value
from oddsmith.report import figures
from oddsmith.report.bands import Band
from oddsmith.report.statistics import Statistics
from oddsmith.report.tables import Style

_ROOT_PLACES = 32
"""The decimal places of a deviation's square root: far more than a spreadsheet is given."""


class Chance(NamedTuple):
    """A probability, as a weight out of the total of its distribution."""

    weight: int
    odds: Statistics

    def text(self, style: Style) -> str:
        return figures.chance(self.weight, self.odds, style)

    def plain(self) -> Value | None:
        spend(0)
        return Fraction(self.weight, self.odds.total) if self.weight else None


class Figure(NamedTuple):
    """A statistic, such as the mean."""

    name: str
    odds: Statistics

    def text(self, style: Style) -> str:
        return figures.SUMMARY[self.name](self.odds, style)

    def plain(self) -> Fraction | None:
        """Returns the statistic, or None if it is unknown or infinite.

        A deviation is rounded, but far below any digit that is shown.
        """
        odds = self.odds
        if self.name in ("median", "minimum", "maximum"):
            return None if (value := getattr(odds, self.name)) is None else Fraction(value)
        if odds.has_no_mean:
            return None
        if self.name == "mean":
            return figures.to_full_precision(odds.precise_mean)
        return figures.to_full_precision(figures.deviation_of(odds, _ROOT_PLACES))


class Answer(NamedTuple):
    """The chance that a yes-or-no output is true."""

    odds: Statistics

    def text(self, style: Style) -> str:
        return figures.chance_of_true(self.odds, style)

    def plain(self) -> Value:
        return self.odds.probability(True)


class Outcomes(NamedTuple):
    """The heading of a band. A spreadsheet gets the band's first outcome."""

    band: Band

    def text(self, style: Style) -> str:
        return self.band.label

    def plain(self) -> Value:
        return self.band.outcomes[0]


class Amount(NamedTuple):
    """The value of an output that rolls nothing. A fraction is rounded for display."""

    value: Value

    def text(self, style: Style) -> str:
        return figures.value_text(self.value, style)

    def plain(self) -> Value:
        return self.value


class Share(NamedTuple):
    """A number that is shown as a percentage: a chance, or a distance between distributions."""

    value: Fraction
    is_estimated: bool = False

    def text(self, style: Style) -> str:
        if style.exact:
            text = fraction_text(self.value)
        else:
            text = figures.percent(*abs(self.value).as_integer_ratio(), style.digits) or "0%"
            if self.value < 0:
                text = {"<": ">", ">": "<"}.get(text[0], "") + "-" + text.lstrip("<>")
        return f"≈{text}" if self.is_estimated and text[0] not in "<>" else text

    def plain(self) -> Value:
        return self.value


class Compared(NamedTuple):
    """A value that is shown with enough digits to tell it from the `others`, which include it."""

    value: Value
    others: Sequence[Value]
    is_a_chance: bool
    is_rough: bool = False
    is_signed: bool = False

    def text(self, style: Style) -> str:
        value, is_a_chance = self.value, self.is_a_chance
        digits = figures.digits_to_tell_apart(self.others, style.digits, as_chances=is_a_chance)
        style = replace(style, digits=digits, exact=style.exact and not self.is_rough)
        if not isinstance(value, int | Fraction) or isinstance(value, bool):
            return figures.value_text(value, style, inside=True)
        text = (Share(Fraction(value)) if is_a_chance else Amount(value)).text(style)
        return "≈" * self.is_rough + "+" * (self.is_signed and value > 0) + text

    def plain(self) -> Value:
        return self.value


class Often(NamedTuple):
    """A share of the visits to a choice, which is known to about twelve places and is never 0."""

    share: float

    def text(self, style: Style) -> str:
        return figures.percent(*self.plain().as_integer_ratio(), min(style.digits, 8))

    def plain(self) -> Fraction:
        return Fraction(max(round(self.share * 10**11), 1), 10**11)


Numeric: TypeAlias = Share | Figure | Answer | Amount
Cell: TypeAlias = str | Often | Chance | Outcomes | Compared | Numeric
