"""Formats probabilities and statistics as text, showing only the digits that are right."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import ceil, isqrt

from oddsmith.limits import spend
from oddsmith.model.records import Record
from oddsmith.model.value_text import digits, fraction_text, plain_text, written
from oddsmith.model.values import Value
from oddsmith.report.decimals import formatted, right_digits
from oddsmith.report.statistics import Moment, Statistics
from oddsmith.report.tables import Rows, Style, kind_of

_SPARE_PLACES = 6
"""Extra decimal places for a square root, so that truncating it hardly affects its rounding."""
_MOST_EXTRA_PLACES = 12
"""The most decimal places that are added to show that two numbers differ."""
_MOST_PLACES = 400
"""The most decimal places kept of an inexact figure, which bounds the cost of rounding it."""


def _units(units: int, places: int) -> str:
    """Returns `units / 10**places` as a decimal with exactly that many places."""
    text = digits(units).zfill(places + 1)
    return f"{text[:-places]}.{text[-places:]}" if places else text


def rounded(top: int, bottom: int, places: int) -> str:
    """Returns `top / bottom` as a decimal, rounded once from the exact fraction, half up."""
    units = (2 * abs(top) * 10**places + bottom) // (2 * bottom)
    sign = "-" if top < 0 and units > 0 else ""
    return sign + _units(units, places)


def percent(weight: int, total: int, places: int) -> str:
    """Returns a probability as a percentage, or "" if it is 0.

    A possible outcome is never shown as 0%, nor an uncertain one as 100%. They become `<0.01%` and
    `>99.99%`.
    """
    if not weight:
        return ""
    text = rounded(100 * weight, total, places)
    if text == _units(0, places):
        return f"<{_units(1, places)}%"
    if weight < total and text == _units(100 * 10**places, places):
        return f">{_units(100 * 10**places - 1, places)}%"
    return text + "%"


def chance(weight: int, distribution: Statistics, style: Style) -> str:
    """Returns a weight as a percentage or a fraction, marked with `≈` if it is an estimate."""
    if not weight:
        return ""
    total = distribution.total
    text = (
        fraction_text(Fraction(weight, total))
        if style.exact
        else percent(weight, total, style.digits)
    )
    spend(len(text))
    return "≈" + text if distribution.trials and text[0] not in "<>" else text


def chance_of_true(odds: Statistics, style: Style) -> str:
    never = "not seen" if odds.trials or odds.unresolved_weight else "never"
    return chance(odds.weights.get(True, 0), odds, style) or never


def _marked(text: str, is_exact: bool) -> str:
    return text if is_exact else "≈" + text


def value_text(value: Value, style: Style, *, inside: bool = False) -> str:
    """Returns a value with its fractions rounded. Texts `inside` a list or record are quoted."""
    if isinstance(value, tuple):
        return "[" + ", ".join([value_text(item, style, inside=True) for item in value]) + "]"
    if type(value) is Record:
        return (
            "["
            + ", ".join([f"{n}: {value_text(value[n], style, inside=True)}" for n in value])
            + "]"
        )
    if not isinstance(value, Fraction):
        return written(value) if inside else plain_text(value)
    text = fraction_text(value) if style.exact else rounded(*value.as_integer_ratio(), style.digits)
    return text if text.strip("0.") or not value else scientific(value)


def digits_to_tell_apart(values: Sequence[Value], least: int, *, as_chances: bool) -> int:
    """Returns how many decimal places are needed for unequal numbers to look unequal."""
    scale = 100 if as_chances else 1
    ratios = {(scale * v).as_integer_ratio() for v in values if isinstance(v, int | Fraction)}
    for places in range(least, least + _MOST_EXTRA_PLACES):
        if len({rounded(*ratio, places) for ratio in ratios}) == len(ratios):
            return places
    return least + _MOST_EXTRA_PLACES


def scientific(number: Fraction) -> str:
    return formatted(number, ".1e")


def mean_text(distribution: Statistics, style: Style) -> str:
    if distribution.has_no_mean:
        return "infinite"
    mean = distribution.precise_mean
    if (margin := distribution.mean_margin) is not None:
        # The margin is rounded up, so that it never claims more precision than there is.
        units = ceil(margin * 10**style.digits)
        return f"{_figure(mean, style)} ±{_units(units, style.digits)}"
    return fraction_text(mean.value) if mean.is_exact and style.exact else _figure(mean, style)


def _figure(moment: Moment, style: Style) -> str:
    """Returns the value in decimals, with only the digits that are known to be right."""
    if moment.error is None or not moment.is_known:
        return "unknown"
    value, places = right_digits(moment.value, moment.error, style.digits)
    if places >= 0:
        return _marked(rounded(*value.as_integer_ratio(), places), moment.is_exact)
    return _marked(formatted(value, "e") if value else "0", moment.is_exact)


def deviation_of(distribution: Statistics, places: int) -> Moment:
    """Returns the standard deviation, truncated well beyond `places` decimal places."""
    variance, scale = distribution.precise_variance, 10 ** (places + _SPARE_PLACES)

    def root(square: Fraction) -> Fraction:
        return Fraction(isqrt(max(square.numerator * scale**2 // square.denominator, 0)), scale)

    value = root(variance.value)
    if variance.error is None or not variance.is_known:
        return Moment(value, False, None)
    low, high = root(variance.value - variance.error), root(variance.value + variance.error)
    return Moment(value, variance.is_exact, max(value - low, high - value), value)


def to_full_precision(moment: Moment) -> Fraction | None:
    """Returns the value without any digits that may be wrong, or None if it is unknown."""
    if moment.error is None or not moment.is_known:
        return None
    return (
        right_digits(moment.value, moment.error, _MOST_PLACES)[0] if moment.error else moment.value
    )


def range_text(distribution: Statistics, style: Style) -> str:
    low, high = distribution.minimum, distribution.maximum
    if high is None:
        return "open" if low is None else f"{plain_text(low)} and up"
    if low is None:
        return f"{plain_text(high)} and down"
    text = f"{plain_text(low)} to {plain_text(high)}"
    return f"{text} seen" if distribution.trials else text


def deviation_text(distribution: Statistics, style: Style) -> str:
    if distribution.has_no_mean:
        return "infinite"
    return _figure(deviation_of(distribution, style.digits), style)


def median_text(distribution: Statistics, style: Style) -> str:
    if (median := distribution.median) is None:
        return "unknown"
    return _marked(plain_text(median), not distribution.trials)


SUMMARY = {
    "mean": mean_text,
    "deviation": deviation_text,
    "median": median_text,
    "range": range_text,
}


def summary_line(distribution: Statistics, style: Style) -> str:
    """Returns the mean, deviation, median and range as one line, or "" if they do not apply."""
    if kind_of(distribution) != "number":
        return ""
    texts = {name: text(distribution, style) for name, text in SUMMARY.items()}
    return ", ".join(f"{name} {text}" for name, text in texts.items() if text)


def caveats(rows: Rows, style: Style) -> list[str]:
    """Returns the notes that every format must show for open-ended or estimated results."""
    notes = []
    open_ended = [row for row in rows if row.distribution.unresolved_weight]
    for row in open_ended if style.exact else ():
        where = f" in {row.label}" if len(rows) > 1 else ""
        notes.append(
            f"Open-ended: {fraction_text(row.distribution.unresolved)} is unresolved{where}."
        )
    if open_ended and not style.exact:
        most = scientific(max(row.distribution.unresolved for row in open_ended))
        where = f" in {open_ended[0].label}" if len(open_ended) == 1 and len(rows) > 1 else ""
        bound = "up to " if len(open_ended) > 1 else ""
        notes.append(f"Open-ended: a probability of {bound}{most} is unresolved{where}.")
    estimates = {row.distribution.trials: row.distribution.margin for row in rows}
    for trials, margin in estimates.items():
        if trials and margin:
            notes.append(
                f"An estimate from {trials:,} trials; 95% margin ±{100 * margin:.2g} points."
            )
    if any(estimates):
        notes.append("An outcome that no trial gave may still be possible.")
    return notes
