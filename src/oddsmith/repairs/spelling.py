"""Proposes corrections of one word, with the likeliest first. `offers.py` tries each of them.

The misspelt word is often not the one that an error points at. A misspelt keyword is read as a
name, so the parser stops only at a later word. A misspelt definition is noticed only at its use:

    df f(x) = x                 the parser stops at `f`, and the correction is `def` for `df`
    let bset = 3; best + 1      `best` is not defined, and the correction is `best` for `bset`
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from oddsmith.core.builtins import FUNCTIONS
from oddsmith.errors import Fix, guess, similar_words, slips_for
from oddsmith.limits import tick
from oddsmith.source import Source, Span
from oddsmith.syntax.headings import HEADING_WORDS
from oddsmith.syntax.words import ALL_KEYWORDS

_MOST_UNKNOWN, _MOST_KNOWN = 100, 6
"""How many words near a syntax error are suspected: 100 if they mean nothing, and 6 if they do.

More would delay the message, and a slip is seldom far from where the parser stops.
"""


class Vocabulary(NamedTuple):
    """The words of one language, and the patterns with which `Speller` finds words in its text."""

    keywords: Collection[str]
    functions: Collection[str]
    word: re.Pattern[str]
    prose: re.Pattern[str]
    """Matches a comment or a quoted text, whose words are never corrected."""
    ignores_case: bool


ODDSMITH = Vocabulary(
    (*ALL_KEYWORDS, "with", "deck", *HEADING_WORDS),
    FUNCTIONS,
    re.compile(r"[^\W\d]\w*"),
    re.compile(r"""#.*|"[^"\n]*"|'[^'\n]*'"""),
    ignores_case=True,
)


class Speller:
    """Proposes corrections for the words of one text."""

    def __init__(self, source: Source, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        code = vocabulary.prose.sub(lambda prose: " " * len(prose[0]), source.text)
        self._words = [Span(source, *found.span()) for found in vocabulary.word.finditer(code)]
        self._in_code = Counter([self._key(word.text) for word in self._words])
        self._anywhere = Counter(map(self._key, vocabulary.word.findall(source.text)))
        self._built_in = {*vocabulary.keywords, *vocabulary.functions}

    def _key(self, word: str) -> str:
        return word.lower() if self._vocabulary.ignores_case else word

    def for_a_syntax_error(self, place: Span) -> Iterator[Fix]:
        """Yields each similar keyword in place of each word near the error.

        Words that occur only once and mean nothing come first. The others are tried too, because a
        slip can turn one word into another, such as `for` into `or`.
        """
        nearest = sorted(self._words, key=lambda word: abs(word.start - place.start))
        unknown = [word for word in nearest[:_MOST_UNKNOWN] if not self._seems_right(word)]
        for word in unknown + list(filter(self._seems_right, nearest[:_MOST_KNOWN])):
            tick()
            key = self._key(word.text)
            known = [*self._vocabulary.keywords, *self._in_code]
            for meant in similar_words(key, known) if word in unknown else slips_for(key, known):
                if meant in self._vocabulary.keywords or key in self._vocabulary.keywords:
                    yield guess(word, meant)

    def _seems_right(self, word: Span) -> bool:
        key = self._key(word.text)
        return key in self._built_in or self._in_code[key] > 1

    def for_a_name(self, place: Span) -> Iterator[Fix]:
        """Yields corrections for each word in `place`, and for similar words elsewhere.

        If `bonus` is used and `bonsu` is defined, then either spelling could be the slip.
        """
        for word in [word for word in self._words if place.start <= word.start < place.end]:
            tick()
            key, here, elsewhere = self._key(word.text), list[Fix](), list[Fix]()
            for other in similar_words(key, [*self._in_code, *self._built_in]):
                places = [own for own in self._words if self._key(own.text) == other]
                renamings = [guess(own, word.text) for own in places if other not in self._built_in]
                (here if self._is_the_slip(other, key) else elsewhere).extend(renamings)
                here.append(guess(word, places[0].text if places else other))
            yield from here + elsewhere

    def _is_the_slip(self, word: str, other: str) -> bool:
        """Whether `word` is more likely than `other` to be the wrong one of two spellings.

        `word` is a definition, and `other` is a use. The right one is built in, or is written more
        often. Failing that, the definition is trusted, unless it looks as if it had lost a letter.
        """
        if other in self._built_in or self._anywhere[word] != self._anywhere[other]:
            return other in self._built_in or self._anywhere[word] < self._anywhere[other]
        if _without_doubles(word) == _without_doubles(other):
            return word[0] == word[1:2] != other[1:2]  # hardly any word starts with a double letter
        return len(word) < len(other) and word != other[:-1]  # `hit` and `hits` are both words


def _without_doubles(word: str) -> str:
    return re.sub(r"(.)\1+", r"\1", word)
