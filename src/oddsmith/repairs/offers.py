"""Decides which fixes an error offers, by trying each one on a copy of the text.

The candidates are the error's own fixes, a rewriting of habits, and corrections of one word. A
candidate is dropped unless it mends the place of the error. Other lines may still have faults,
since a text can have two mistakes, but the candidate that leaves the fewest faults is preferred.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, takewhile
from math import inf

from oddsmith.errors import Fix, OddsmithError, ParseError
from oddsmith.repairs.faults import Faults
from oddsmith.repairs.habits import in_our_notation
from oddsmith.repairs.spelling import Speller, Vocabulary
from oddsmith.source import Source, Span

_MOST_EDITS, _MOST_CHARACTERS = 60, 100_000
"""The most edits to try, and the most characters to parse in total. More would delay the error."""
_MOST_HABITS, _LONGEST_LINE = 6, 300
"""How many habits are rewritten on one line, and how long that line may be."""


class Repairer:
    """Tries edits on the text of one error, and changes the error to offer the best of them."""

    def __init__(
        self, error: OddsmithError, place: Span, faults_in: Callable[[Source], Faults]
    ) -> None:
        self._error, self._place, self._faults_in = error, place, faults_in
        self._tried: dict[str, Faults] = {}
        self._allowed = min(_MOST_EDITS, _MOST_CHARACTERS // len(place.source.text))
        self._before = faults_in(place.source)

    def _after(self, fix: Fix) -> Faults:
        if (text := _edited(fix)) not in self._tried:
            self._tried[text] = self._faults_in(Source(text))
        return self._tried[text]

    def _count_after(self, fix: Fix) -> float:
        """Returns how many faults a fix leaves. That is infinite if the text does not parse."""
        faults = self._after(fix)
        return inf if isinstance(faults, ParseError) else len(faults)

    def _parses_past(self, fix: Fix) -> bool:
        """Whether the text parses after the fix, or at least as far as a later line."""
        if not isinstance(error := self._after(fix), ParseError):
            return True
        last_line = max(fix.span.line + fix.text.count("\n"), self._place.line)
        is_later = (error.line or 0) > last_line and not error.unfinished
        return is_later and isinstance(self._before, ParseError)

    def _mends(self, fix: Fix) -> bool:
        """Whether the fix leaves fewer faults than there were, and is not a fault itself."""
        if isinstance(faults := self._after(fix), ParseError):
            return self._parses_past(fix)
        if not isinstance(self._before, ParseError):
            return len(faults) < len(self._before)
        written = Span(fix.span.source, fix.span.start, fix.span.start + len(fix.text))
        return not fix.is_a_guess or not any(_overlap(fault, written) for fault in _places(faults))

    def keep_what_parses(self) -> None:
        """Removes each of the error's own fixes after which its line still does not parse.

        If the line then has a second ambiguity, each reading of that is offered instead.
        """
        kept = []
        for fix in self._error.fixes:
            if self._parses_past(fix):
                kept.append(fix)
            elif isinstance(second := self._after(fix), ParseError) and second.readings:
                both = [_followed_by(fix, other) for other in second.fixes]
                kept += filter(self._parses_past, both)
        if kept != list(self._error.fixes):
            self._error.offer_readings(kept)

    def offer_our_notation(self) -> bool:
        """Offers the error's line with its habits rewritten. Returns whether that mends it."""
        line, fault, fix = self._place.lines, self._own_fault(), None
        for _ in range(_MOST_HABITS if len(line.text) <= _LONGEST_LINE else 0):
            if not fault or (text := in_our_notation(fault)) is None:
                break
            fix = Fix("Here that is written", fault.lines, text)
            fix = _as_one_edit(self._place.source, fix)
            on_the_line = [own for own in _places(self._after(fix)) if own.line == line.line]
            fault = next(filter(in_our_notation, on_the_line), None)
        if fix and self._mends(fix):
            self._error.advise(fix)
            return True
        return False

    def _own_fault(self) -> Span | None:
        """Returns the fault that the error is about, or None if that shows only when it is run."""
        for fault in [self._before] if isinstance(self._before, ParseError) else self._before:
            if fault.span and _overlap(fault.span, self._place):
                if self._error.message.startswith(fault.message):
                    return fault.span
        return None

    def offer_a_spelling(self, vocabulary: Vocabulary) -> None:
        """Offers the best correction of one word, unless the error's own fixes are as good."""
        own = [fix for fix in self._error.fixes if not fix.is_a_guess]
        if not self._own_fault() or (own and not min(map(self._count_after, own))):
            return
        speller = Speller(self._place.source, vocabulary)
        if isinstance(self._before, ParseError):
            candidates = speller.for_a_syntax_error(self._place)
        else:
            candidates = speller.for_a_name(self._place)
        guesses = [fix for fix in self._error.fixes if fix.is_a_guess]
        splits = [fix for fix in guesses if " " in fix.text]  # as `n d6` is for `nd6`
        mending = self._mending(chain(splits, candidates, guesses))
        best = min(mending, key=self._count_after, default=None)
        if best and all(self._count_after(best) < self._count_after(fix) for fix in own):
            self._point_at(best, guesses)
            self.keep_what_parses()
        elif any(map(self._is_misused, guesses)):
            self._error.advise(None)

    def _is_misused(self, fix: Fix) -> bool:
        """Whether the guessed name exists, but cannot be used there, as in `mean(d6, d6)`."""
        faults = self._after(fix)
        return not isinstance(faults, ParseError) and any(
            fault.span and fault.span.start == fix.span.start and "argument" in fault.message
            for fault in faults
        )

    def _mending(self, candidates: Iterable[Fix]) -> Iterator[Fix]:
        """Yields the candidates that mend the error, until one leaves no fault at all."""
        for fix in takewhile(lambda _: len(self._tried) < self._allowed, candidates):
            after = self._after(fix) if isinstance(self._before, ParseError) else None
            # `4d6 keep 3` is ambiguous, but it is still what `4d6 kep 3` was meant to be.
            if self._mends(fix) or (isinstance(after, ParseError) and after.readings):
                yield fix
                if not self._count_after(fix):
                    return

    def _point_at(self, fix: Fix, guesses: list[Fix]) -> None:
        """Offers the correction. If it is of another word than the error's, the error says so."""
        error, typed = self._error, fix.span.text
        if _overlap(fix.span, self._place) and not error.readings:
            error.advise(fix)
        elif isinstance(self._before, ParseError):
            error.span, error.message = fix.span, f"`{typed}` seems to be misspelt"
            error.advise(fix)
        else:
            # Either of two spellings may be the right one, so the opposite edit is offered too.
            error.message = f"`{fix.text}` is not defined, but `{typed}` is"
            title = f"Line {fix.span.line} has `{typed}`. Did you mean"
            others = [own._replace(title="Or did you mean, here,") for own in guesses]
            error.offer_readings([fix._replace(title=title), *others])


def _edited(fix: Fix) -> str:
    text = fix.span.source.text
    return text[: fix.span.start] + fix.text + text[fix.span.end :]


def _as_one_edit(original: Source, last: Fix) -> Fix:
    """Merges successive edits of one line, given the last, into one edit of the original text."""
    lines = last.span.lines
    growth = len(last.span.source.text) - len(original.text)
    span = Span(original, lines.start, lines.end - growth)
    return Fix(last.title, span, lines.replacing(last.span, last.text))


def _followed_by(first: Fix, second: Fix) -> Fix:
    """Returns one fix that makes both edits."""
    lines = first.span.lines
    text, rest = _edited(second), len(lines.source.text) - lines.end
    title = second.title if first.is_a_guess else first.title
    return Fix(title, lines, text[lines.start : len(text) - rest])


def _places(faults: Faults) -> list[Span]:
    errors = [faults] if isinstance(faults, ParseError) else faults
    return [error.span for error in errors if error.span]


def _overlap(a: Span, b: Span) -> bool:
    return a.start == b.start or (a.start < b.end and b.start < a.end)
