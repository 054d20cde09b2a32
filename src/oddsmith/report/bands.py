"""Groups the outcomes of some rows into few enough bands to read, with notes on what was done.

Rare outcomes at either end are folded into one band, such as `≥20`. If too many remain, numbers are
binned, as in `10..19`, and other outcomes are reduced to the likeliest and "others".
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate, groupby
from typing import NamedTuple, cast

from oddsmith.limits import spend, tick
from oddsmith.maths.tail import Number
from oddsmith.model.value_text import plain_text, written
from oddsmith.model.values import NUMBERS, SortKey, Value, in_order, order
from oddsmith.report.statistics import Statistics, ranked_outcomes
from oddsmith.report.tables import Rows


class Band(NamedTuple):
    """Some outcomes that are shown as one column or bar."""

    outcomes: Sequence[Value]
    label: str
    folded: int = 0
    """1 or -1 if the band holds the rare outcomes at the upper or lower end, and otherwise 0."""


class Banding(NamedTuple):
    bands: list[Band]
    notes: list[str]


def shown_order(rows: Rows) -> list[Value]:
    """Returns the rows' outcomes sorted, but with texts in the order of the program's source."""
    outcomes = {outcome for row in rows for outcome in row.distribution}
    texts = dict.fromkeys(text for row in rows for text in row.distribution.texts)
    indexes = {text: index for index, text in enumerate(texts)}

    def key(value: Value) -> SortKey:
        tick()
        if type(value) is tuple:
            return 3, *[key(item) for item in value]
        return (2, indexes.get(value, len(indexes)), value) if type(value) is str else order(value)

    return sorted(outcomes, key=key) if indexes else in_order(outcomes)


def banded(
    rows: Rows, view: str, digits: int | None, most: int | None = None, bins: int = 0
) -> Banding:
    """Returns the bands in which to show the rows' outcomes under a view.

    With more than `most` outcomes, the ends that round to 0% at `digits` decimal places are folded.
    If there are still too many, the rest go into about `bins` bands. An unbounded end is folded
    however few outcomes there are. If `digits` is None, no end is folded.
    """
    is_running = view in ("at least", "at most")
    outcomes = ranked_outcomes([row.distribution for row in rows]) if is_running else None
    outcomes = outcomes or shown_order(rows)
    crowded = most is not None and len(outcomes) > most
    if not all(row.distribution.kinds <= NUMBERS for row in rows):
        return (
            _likeliest(rows, outcomes, most)
            if crowded and most and view == "exactly"
            else _one_band_each(outcomes)
        )
    endless = [row.distribution for row in rows if row.distribution.unresolved_weight]
    start, stop = 0, len(outcomes)
    if digits is not None and (crowded or any(d.minimum is None for d in endless)):
        start = _count_rare(rows, outcomes, digits)
    if digits is not None and (crowded or any(d.maximum is None for d in endless)):
        stop = max(stop - _count_rare(rows, reversed(outcomes), digits), start)
    bands, notes = _one_band_each(outcomes[start:stop])
    if most is not None and stop - start > most:
        bands, notes = _binned(cast("list[Number]", outcomes[start:stop]), bins, view)
    if start:
        edge = plain_text(outcomes[0 if view == "at least" else start - 1])
        bands.insert(0, Band(outcomes[:start], f"≤{edge}" if view == "exactly" else edge, -1))
    if stop < len(outcomes):
        edge = plain_text(outcomes[stop])
        label = f"≥{edge}" if view == "exactly" else edge if view == "at least" else "any"
        bands.append(Band(outcomes[stop:], label, 1))
    ends = [f"{plain_text(outcomes[start - 1])} and below"] if start else []
    ends += [f"{plain_text(outcomes[stop])} and above"] if stop < len(outcomes) else []
    if ends:
        notes.append(f"Rare outcomes are folded: {'; '.join(ends)}.")
    return Banding(bands, notes)


def _one_band_each(outcomes: Sequence[Value]) -> Banding:
    """Returns one band for each outcome. Texts are quoted if the labels would be ambiguous."""
    labels = [plain_text(outcome) for outcome in outcomes]
    spend(sum(map(len, labels)) + 50 * len(labels))
    if len(set(labels)) < len(labels) or "" in labels:
        labels = [written(outcome) for outcome in outcomes]
    return Banding([Band([o], label) for o, label in zip(outcomes, labels, strict=True)], [])


def _count_rare(rows: Rows, outcomes: Iterable[Value], digits: int) -> int:
    """Returns how many of the first `outcomes` together round to 0% in every row.

    Returns 0 in place of 1, because folding a single outcome gains nothing.
    """
    allowances = [(row.distribution.total - 1) // (200 * 10**digits) for row in rows]
    count = 0
    for outcome in outcomes:
        tick()
        for i, row in enumerate(rows):
            allowances[i] -= row.distribution.weights.get(outcome, 0)
        if min(allowances) < 0:
            break
        count += 1
    return count if count > 1 else 0


def round_step(least: Fraction) -> Fraction:
    """Returns the smallest of 1, 2 or 5 times a power of ten that is at least `least`."""
    bits = least.numerator.bit_length() - least.denominator.bit_length()
    unit = Fraction(10) ** (bits * 3 // 10 - 2)
    while 10 * unit < least:
        unit *= 10
    return next(step * unit for step in (1, 2, 5, 10) if step * unit >= least)


def _binned(outcomes: Sequence[Number], bins: int, view: str) -> Banding:
    """Returns about `bins` bands of one round width, for numbers in rising order."""
    width = round_step(Fraction(outcomes[-1] - outcomes[0], max(bins - 1, 1)))

    def bin_of(outcome: Number) -> int:
        tick()
        return outcome * width.denominator // width.numerator

    bands = []
    for _, members in groupby(outcomes, bin_of):
        inside = list(members)
        low, high = plain_text(inside[0]), plain_text(inside[-1])
        if view == "at least" or low == high:
            label = low
        elif view == "at most":
            label = high
        else:
            label = f"{low}..{high}"
        bands.append(Band(inside, label))
    step = plain_text(width.numerator if width.denominator == 1 else width)
    return Banding(bands, [f"Outcomes are binned in steps of {step}; csv and json list each one."])


def _likeliest(rows: Rows, outcomes: Sequence[Value], most: int) -> Banding:
    """Returns a band for each of the likeliest outcomes and one for the rest, `most` in all."""

    def likelihood(outcome: Value) -> float:
        return max(r.distribution.weights.get(outcome, 0) / r.distribution.total for r in rows)

    shown = set(sorted(outcomes, key=likelihood, reverse=True)[: most - 1])
    others = [outcome for outcome in outcomes if outcome not in shown]
    bands = [
        *_one_band_each([outcome for outcome in outcomes if outcome in shown]).bands,
        Band(others, "others"),
    ]
    return Banding(
        bands, [f"The {len(others):,} rarest outcomes are folded; csv and json list each one."]
    )


def weights_in(bands: Sequence[Band], distribution: Statistics, view: str) -> list[int]:
    """Returns the distribution's weight for each band, which is cumulative in some views."""
    tick()
    weight, tail = distribution.weights.get, distribution.tail_beyond
    own = [sum([weight(outcome, 0) for outcome in band.outcomes]) for band in bands]
    if view == "at least":
        above = list(accumulate(reversed(own)))[::-1]
        return [w + tail(band.outcomes[0], 1) for w, band in zip(above, bands, strict=True)]
    if view == "at most":
        return [w + tail(b.outcomes[-1], -1) for w, b in zip(accumulate(own), bands, strict=True)]
    return [
        w + (tail(band.outcomes[0 if band.folded > 0 else -1], band.folded) if band.folded else 0)
        for w, band in zip(own, bands, strict=True)
    ]
