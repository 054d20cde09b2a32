"""Finds and parses the rolls in one line of chat.

A line may be a formula with a command and a comment, as in `/r d20+5 to hit`. It may also be a
message with inline rolls in it, as in `I hit for [[2d6]]`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from oddsmith.dialects.rollers.avrae import ADVANTAGE, AVRAE, ITERATIONS
from oddsmith.dialects.rollers.formulas import Translator
from oddsmith.dialects.rollers.foundry import FOUNDRY
from oddsmith.dialects.rollers.links import only_the_formula, rolls_nothing
from oddsmith.dialects.rollers.roll20 import ROLL20
from oddsmith.dialects.rollers.tools import Tool
from oddsmith.dialects.trees import ABSENT, Part, parse
from oddsmith.errors import ParseError
from oddsmith.limits import tick
from oddsmith.notices import Notice
from oddsmith.source import Span

TOOLS = {tool.name.lower(): tool for tool in (ROLL20, FOUNDRY, AVRAE)}

TAKEN_FOR_A_COMMENT = "takes this for a comment, so it does not change the roll"
_VARIABLE = re.compile(r"[@?%$]\{[^}]*\}?|[@#][\w.-]+|\{[a-z_]\w{3,}\}", re.IGNORECASE)
"""Matches a reference to a character sheet, such as `@{strength}`."""
_COMMAND = re.compile(r"[/!][a-z]+\b", re.IGNORECASE)
_CHAT_COMMAND = re.compile(r"/(em|emote|me|w|whisper|ooc|ic|desc|as|emas|fx)")
_MARKS = re.compile(r"\{\{([^={}\[]*)=|\}\}|\[|\]")
"""Matches a bracket, or the start or end of a field of a roll template, such as `{{damage=`."""
_FIELD = re.compile(r"\{\{[^={}\[]*=")
_LABEL = re.compile(r"\{([^{}]+)\}")
_DICE = re.compile(r"(?<![a-z])d[0-9]", re.IGNORECASE)
_LOOKS_LIKE_A_RULE = re.compile(
    r"""\b\d*d\d | ^\W*\d+\W*$ | ^\W*[-+*/<>=]+\s*\d
    | \b(keep|drop)(ping|ing)?\s+(the\s+)?(high|low|middle|best|worst|top|bottom|[\d<>=])
    | \b(re-?roll|explod|compound|(dis)?advantage\b|adv\b|dis\b) | \bcount\s*[\d<>=]
    | ^\W*(k[hl]?|d[hl]|p[hl]|r[roa]?|e|xo?|c[sf]|mi|ma|min|max)[<>=]*\d | ^\W*[kd][hl]\b""",
    re.IGNORECASE | re.VERBOSE,
)
"""Matches a comment that was probably meant to change the roll, and so deserves a notice."""


class Formula(NamedTuple):
    """A roll that has been found and translated."""

    typed: Span
    """The span of the formula in the user's text."""
    label: str
    text: str
    """The translation."""
    notices: tuple[Notice, ...]
    pieces: dict[str, Span]
    """Short parts of the translation, each with its typed span, for locating errors."""


def formulas_in(line: Span, tool: Tool) -> list[Formula]:
    """Returns the translated rolls of one line.

    A line that is only words is an error, unless the text is a macro, which means that it has an
    inline roll or a roll command somewhere. Then the line is chat, and has no rolls.
    """
    if tool is AVRAE and line.text in ("!r", "!roll"):
        return [Formula(line, line.text, "1d20", (), {})]
    inline = [] if tool is AVRAE else list(_inline_rolls(line, tool))
    try:
        tree = _tree(line, tool)
    except ParseError as error:
        if tool is AVRAE or not _is_chat(line, tool, inline, error):
            raise
        found = []
    else:
        found, comment = [_formula(line, tree, tool)], tree.parts[-1]
        inline = [i for i in inline if comment is not ABSENT and i[0].start >= comment.span.start]
        if comment is not ABSENT and tool is ROLL20 and _is_talk(line):
            found, inline = [], list(_inline_rolls(line, tool))
        elif inline:  # the rolls in the comment become rows, so the comment is not ignored
            own = tuple([notice for notice in found[0].notices if notice.span != comment.span])
            label = line.text[: comment.span.start - line.start].strip()
            found = [found[0]._replace(label=label, notices=own)]
    if tool is FOUNDRY:
        inline = [one for one in inline if not rolls_nothing(one[0].text[2:-2].strip())]
    are_several = len(inline) + len(found) > 1
    for span, label in inline:
        blank = len(span.text[2:]) - len(span.text[2:].lstrip())
        inner = Span(span.source, span.start + 2 + blank, span.end - 2)
        label = label or (span if are_several else line).text
        found.append(_formula(inner, _tree(inner, tool), tool)._replace(label=label))
    return found


def guessed(line: Span, tool: Tool) -> str:
    """Returns the translation of a line that may not be this tool's at all, for use in a hint.

    A trailing comment is accepted only after a command, since almost any text would pass otherwise.
    """
    *command, _, comment = (tree := _tree(line, tool)).parts
    if not command and (comment is not ABSENT or re.match(r"\s*\[[^\[]", line.text)):
        raise _refusal(line)
    return _formula(line, tree, tool).text


def _tree(line: Span, tool: Tool) -> Part:
    """Parses the line as one formula, with an optional command and comment."""
    text, command = line.text, _COMMAND.match(line.text)
    if command and not re.fullmatch(tool.commands, command[0].lower()):
        place = Span(line.source, line.start, line.start + command.end())
        raise ParseError(f"this is not one of {tool.name}'s commands for a roll", place)
    if tool is AVRAE:
        text = ADVANTAGE.sub("   ", _without_iterations(line), count=1)
    elif tool is FOUNDRY:
        text = only_the_formula(text)
    return parse("rollers.lark", "contextual", line, _refusal, tool.terminals, text)


def _without_iterations(line: Span) -> str:
    """Blanks out the `6` of `!rr 6 4d6kh3`, since all six rolls have the same odds."""
    if not (found := ITERATIONS.match(line.text)):
        return line.text
    if not re.fullmatch("[1-9][0-9]?|100", found[2]):
        place = Span(line.source, line.start + found.start(2), line.start + found.end(2))
        raise ParseError("this must be how many times to roll, from 1 to 100", place)
    return found[1] + " " * len(found[2]) + line.text[found.end() :]


def _formula(line: Span, tree: Part, tool: Tool) -> Formula:
    """Translates a parsed formula, and adds notices about words that the tool would ignore."""
    *_, formula, comment = tree.parts
    word = ADVANTAGE.search(line.text) if tool is AVRAE else None
    translator = Translator(tool, formula, {"adv": "h", "dis": "l"}[word[0]] if word else "")
    text, notices, remark = translator.text(), translator.notices, comment.text
    if word:
        place = Span(line.source, line.start + word.start(), line.start + word.end())
        if place.start >= comment.span.start:
            remark = ADVANTAGE.sub("", remark, count=1)
        if translator.advantage:
            message = f"Avrae ignores `{word[0]}` unless the formula starts with one d20"
            notices.append(Notice(message, place))
    has_a_number = re.search("[0-9]", remark) and tool is not FOUNDRY  # there, `#` is deliberate
    if has_a_number or _LOOKS_LIKE_A_RULE.search(remark[:500]):
        message = f"{tool.name} {TAKEN_FOR_A_COMMENT}"
        hint = f"For it to count, write it as {tool.name}'s modifiers, or use our own notation."
        notices.append(Notice(message, comment.span, hint))
    return Formula(line, line.text, text, tuple(dict.fromkeys(notices)), translator.pieces)


def _inline_rolls(line: Span, tool: Tool) -> Iterator[tuple[Span, str]]:
    """Yields the span of each outermost inline roll, with its label.

    The label is the text in braces after the roll in Foundry, or else the template field that the
    roll is in.
    """
    text, field, start, depth = line.text, "", 0, 0
    for mark in _MARKS.finditer(text):
        tick()
        if depth:
            depth += {"[": 1, "]": -1}.get(mark[0], 0)
            if not depth and not text.endswith("$", 0, start):  # `$[[0]]` shows a roll again
                label = _LABEL.match(text, mark.end()) if tool is FOUNDRY else None
                span = Span(line.source, line.start + start, line.start + mark.end())
                yield span, label[1] if label else field
        elif text.startswith("[[", mark.start()):
            start, depth = mark.start(), 1
        elif mark[0] not in "[]":
            field = (mark[1] or "").strip()
    if depth:
        place = Span(line.source, line.start + start, line.start + start + 2)
        raise ParseError("this inline roll is not closed", place)


@lru_cache(maxsize=1)
def _is_a_macro(text: str) -> bool:
    """Whether the text marks some roll as one, so that its other lines may be chat."""
    commands = f"{ROLL20.commands}|{FOUNDRY.commands}"
    return "[[" in text or bool(re.search(rf"^[ \t]*({commands})\s", text, re.I | re.M))


def _is_talk(line: Span) -> bool:
    """Whether a line such as `2d6 fire damage` is chat, and not a roll with a comment."""
    return not _COMMAND.match(line.text) and _is_a_macro(line.source.text)


def notice_of_unrolled_dice(line: Span) -> Notice | None:
    """Returns a notice if a line of chat starts with dice, and so may have been meant as a roll."""
    if not re.match(r"[0-9]*d[0-9]", line.text, re.IGNORECASE):
        return None
    return Notice("this line is chat, so it is not rolled", line, "To roll it, start with /roll.")


def _is_chat(line: Span, tool: Tool, inline: list[tuple[Span, str]], error: ParseError) -> bool:
    """Returns whether a line that failed to parse is a message, and not a faulty formula."""
    command = _COMMAND.match(line.text.lower())
    if (command and re.fullmatch(tool.commands, command[0])) or not error.span:
        return False
    fault = error.span.start
    starts_with_words = bool(command) or fault == line.start or bool(_FIELD.match(line.text))
    if not inline:
        # With dice after it, an unknown command is more likely a misspelt `/roll`.
        is_suspect = command and not _CHAT_COMMAND.fullmatch(command[0]) and _DICE.search(line.text)
        return starts_with_words and not is_suspect and _is_a_macro(line.source.text)
    if starts_with_words or inline[0][0].text.startswith("[[/"):
        return True
    if any(span.start <= fault < span.end for span, _ in inline):
        ends = [
            line.start,
            *[end for span, _ in inline for end in (span.start, span.end)],
            line.end,
        ]
        between = [line.source.text[a:b] for a, b in zip(ends[::2], ends[1::2], strict=True)]
        return not re.search(r"[-+*/({\d]", "".join(between))
    return not (error.unfinished or _VARIABLE.match(line.source.text, fault))


def _refusal(span: Span) -> ParseError:
    if variable := _VARIABLE.match(span.source.text, span.start):
        place, hint = Span(span.source, *variable.span()), "Write its number in its place."
        return ParseError(f"`{variable[0]}` is a variable that only the sheet knows", place, hint)
    return ParseError(
        f"`{span.text}` cannot stand here" if span.text else "the formula ends too soon", span
    )
