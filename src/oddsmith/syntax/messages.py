"""Turns a failure of the parser into an error that a user can act on.

The parser knows only the word at which it stopped and the terminals that it would have accepted.
`unexpected` compares those, and the earlier words of the statement, with a list of common mistakes.
Misspellings are found afterwards, by `repairs/`.
"""

from __future__ import annotations

import re

from oddsmith.errors import Fix, ParseError
from oddsmith.source import Span
from oddsmith.syntax.words import CLOSERS, KEYWORDS, Word, Words, is_reserved

_SIGNS = {"EQUALS": "=", "RPAR": ")", "RBRACKET": "]", "RBRACE": "}", "LPAR": "("}
_AWAITED = ("_THEN", "_ELSE", "_DO", "_AS", "RPAR", "RBRACKET", "RBRACE")
_BARE_LABEL = re.compile(r"""([^:"'\[({#;]*[^:"'\[({#;\s])\s*:""")
_DICE = {"DIE", "D", "DIE_OPEN"}


def unexpected(word: Word, accepted: set[str], words: Words) -> ParseError:
    """Returns the error for finding `word` where only the `accepted` terminals are valid."""
    before = words.statement[-1] if words.statement else None
    if word.type == "$END" and words.open_brackets:
        return _never_closed(words.open_brackets[-1])
    if word.type in ("$END", "_END"):
        span = Span(word.span.source, *(before.span.end,) * 2) if before else word.span
        message = f"the statement stops short; expected {_expected(accepted)}"
        return ParseError(message, span)
    if last := _end_of_an_unfinished_line(word, words.statement):
        return _unfinished(last, words)
    if reserved := _reserved_name(word, before, accepted):
        hint = f"Choose another name, such as `my_{reserved.text}`."
        return ParseError(f"`{reserved.span.text}` is a reserved word", reserved.span, hint)
    if word.type in ("RPAR", "RBRACKET", "RBRACE") and not words.open_brackets:
        return ParseError(f"this `{word.text}` closes nothing", word.span)
    advice = (
        _other_notation(word, words.statement)
        or _about_commas(word, words.statement)
        or _advice(word, before, accepted)
    )
    message = f"`{word.span.text}` cannot stand here; expected {_expected(accepted)}"
    return ParseError(message, word.span, advice)


def _never_closed(bracket: Word) -> ParseError:
    hint = f"Close it with `{CLOSERS[bracket.type]}`."
    return ParseError(f"this `{bracket.span.text}` is never closed", bracket.span, hint)


def _end_of_an_unfinished_line(word: Word, statement: list[Word]) -> Word | None:
    """Returns the last word of the previous line, if the parser stopped at a new statement.

    The mistake is then that the previous line is unfinished. Returns None in any other case.
    """
    words = [*statement, word]
    for index in (-1, -2):
        if len(words) > -index and not (first := words[index]).span.before.strip():
            is_a_label = first.type == "TEXT" and first.span.after.lstrip().startswith(":")
            if is_a_label or first.type in ("LET", "DEF", "TABLE"):
                return words[index - 1] if words[index - 1].type != "LBRACE" else None
    return None


def _unfinished(last: Word, words: Words) -> ParseError:
    if words.open_brackets and words.open_brackets[-1].type != "LBRACE":
        return _never_closed(words.open_brackets[-1])
    end = Span(last.span.source, last.span.end, last.span.end)
    message = f"this line stops short; something must follow `{last.span.text}`"
    return ParseError(message, end, "Finish it, or remove it.")


def _other_notation(word: Word, statement: list[Word]) -> Fix | None:
    """Returns a fix for a habit from prose or another language, such as `1 to 6` or `// note`."""
    line = [earlier for earlier in statement if earlier.span.line == word.span.line] + [word]
    kinds = [earlier.type for earlier in line]
    if slashes := next((own.span for own in line if own.text == "//"), None):
        if slashes is word.span or word.type == "NAME" or is_reserved(word.text):
            return Fix("A comment starts with `#`", slashes, "#")
    if kinds[-3:] == ["LET", "NAME", "LPAR"]:
        return Fix("For something that takes arguments, use `def`", line[-3].span, "def")
    first = (statement or line)[0].span
    label = _BARE_LABEL.match(first.text + first.after)
    if label and first.start + label.end() > word.span.start and kinds[0] not in ("LET", "DEF"):
        bare = Span(first.source, first.start, first.start + len(label[1]))
        return Fix("A label needs quotes", bare, f'"{bare.text}"')
    if kinds[-2:] in (["NUMBER", "NAME"], ["NAME", "NAME"], ["NUMBER", "MINUS"]):
        high = re.match(r"\s*(\w+)", word.span.after)
        if high and (word.text == "to" or (word.type == "MINUS" and high[1].isdigit())):
            whole = Span(word.span.source, line[-2].span.start, word.span.end + high.end())
            ranged = f"{line[-2].span.text}..{high[1]}"
            return Fix(f"A range is written `{ranged}`", whole, ranged)
    return None


def _spelling(terminal: str) -> str:
    return _SIGNS.get(terminal) or terminal.strip("_").lower()


def _expected(accepted: set[str]) -> str:
    """Returns a short phrase for the accepted terminals, such as "a value", in place of a list."""
    if "HIGHEST" in accepted:
        return "`highest`, `lowest` or a test such as `>=5`"
    if "WITH" in accepted:
        return "`with` or the end of the statement"
    if "OTHER" in accepted:
        return "a test such as `>=5`, or rules such as `>=5 as 1`"
    if "TEXT" in accepted and "NUMBER" in accepted and "PLUS" not in accepted:
        return "a test such as `>=5`" if "COMPARE" in accepted else "a value"
    if "_AS" in accepted and "PLUS" not in accepted:
        return "`as` and the rule's value"
    if "PLUS" in accepted or "_END" in accepted:
        awaited = [f"`{_spelling(t)}`" for t in _AWAITED if t in accepted and t != "_AS"]
        return " or ".join(["an operator", *(awaited or ["the end of the statement"])])
    if "NAME" in accepted:
        return "a name"
    if "NUMBER" in accepted:
        return "a number"
    spelt = [
        f"`{s}`" for s in map(_spelling, sorted(accepted)) if s in (*KEYWORDS, *_SIGNS.values())
    ]
    return " or ".join(spelt) or "something else"


def _reserved_name(word: Word, before: Word | None, accepted: set[str]) -> Word | None:
    """Returns the reserved word that the user tried to use as a name, if there is one."""
    if "NAME" in accepted and "NUMBER" not in accepted and is_reserved(word.text):
        return word
    if before and is_reserved(before.text) and word.type == "EQUALS":
        return before
    return None


def _about_commas(word: Word, statement: list[Word]) -> str | None:
    """Returns a hint for a comma that was misread in a record, a list or some `as` rules."""
    kinds = [earlier.type for earlier in statement]
    if word.type == "KEY" and kinds[-1:] == ["_COMMA"] and "_AS" in kinds:
        return "A field's value with `as` rules needs parentheses: [hits: (r count 6 as 2), n: 1]."
    if word.type == "KEY" or (kinds[-1:] == ["_COMMA"] and "KEY" in kinds):
        return "Give every item a name, for a record, or none, for a list."
    if word.type in ("_COMMA", "_AS") and "_AS" in kinds:
        if {"PLUS", "MINUS", "TIMES", "_CARET"} & set(kinds[kinds.index("_AS") :]):
            return "A rule's value with arithmetic in it needs parentheses: 20 as (2d8 + 3), ..."
    return None


def _advice(word: Word, before: Word | None, accepted: set[str]) -> str | None:
    """Returns a hint for a mistake that shows in this word and the one `before` it, or None."""
    if word.type == "USE":
        return 'Name the rows of a spreadsheet first, as in: let units = use "roster.csv"'
    if before and before.type == "D":
        return "`d` is reserved for dice: d6, d(sides) or d{1, 2, 3}."
    if word.type in _DICE and before and before.type in ("DIE", "RPAR", "RBRACE"):
        return "To roll both, join them with `+`. For a rolled number of dice, write (d6)d8."
    if word.type in ("IF", "REPEAT", "NOT") and before and before.type == "EQUALS":
        return "To define a name, start with `let` or `def`; otherwise use parentheses."
    if word.type in ("IF", "REPEAT", "NOT", "MINUS") and "LPAR" in accepted and "NAME" in accepted:
        return "Put this part in parentheses."
    if before and before.type == "MINUS" and accepted == {"NUMBER"}:
        return "In a clause, anything negated but a number needs parentheses: (-d6)."
    if "_AS" in accepted and "PLUS" not in accepted:
        return "A comma after `as VALUE` starts another rule. To end the rules, use parentheses."
    if word.type == "NOT" and "IN" in accepted:
        return "For `x not in y`, write `not x in y`."
    if is_reserved(word.text) and "NAME" in accepted:
        return f"`{word.text}` is a reserved word, so it cannot be a name."
    if word.type == "_COMMA" and "_END" in accepted:
        return "Separate outputs with `;`, or make a list with [ ]."
    return None
