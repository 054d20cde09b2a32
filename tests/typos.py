"""Makes one typo at a time in a program."""

import re

PROSE = re.compile(r"""#.*|"[^"\n]*"|'[^'\n]*'""")


def places_of(pattern, text):
    """Returns the matches of the pattern that are outside comments and quoted texts."""
    return list(re.finditer(pattern, PROSE.sub(lambda prose: " " * len(prose[0]), text)))


def with_a_slip(text, random):
    """Returns the text with a letter swapped, dropped or doubled in one keyword or name."""
    found = random.choice(places_of(r"\b[A-Za-z_]{2,}\b", text))
    word, at = found[0], random.randrange(len(found[0]) - 1)
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    at = random.randrange(len(word))
    slip = random.choice([swapped, word[:at] + word[at + 1 :], word[: at + 1] + word[at:]])
    return text[: found.start()] + slip + text[found.end() :]


def without_each_bracket(text):
    """Yields the text without one of its brackets, and the number of that bracket's line."""
    for found in places_of(r"[][(){}]", text):
        yield text[: found.start()] + text[found.end() :], text.count("\n", 0, found.start()) + 1
