"""Translates the parse tree of one roller's formula into oddsmith's text.

This file handles arithmetic, functions, dice and groups. It splits the modifiers apart, and leaves
their meaning to the `Tool`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from oddsmith.core.recursion_limit import with_headroom
from oddsmith.dialects.rollers.avrae import AVRAE
from oddsmith.dialects.rollers.foundry import FOUNDRY
from oddsmith.dialects.rollers.roll20 import ROLL20
from oddsmith.dialects.rollers.terms import Die, Term, Untranslatable
from oddsmith.dialects.rollers.tools import INLINE, Tool, Written
from oddsmith.dialects.trees import ABSENT, Part
from oddsmith.errors import ParseError, guess
from oddsmith.limits import budget, exceeded, tick
from oddsmith.notices import Notice
from oddsmith.source import Span

_COMPARISON, _SUM, _PRODUCT, _SIGNED, _ATOM = range(5)
"""The levels of precedence, from the loosest to the tightest."""
_LONGEST_PIECE = 200
"""Longer pieces are not recorded. That bounds their memory, but locates an error less exactly."""


class Text(NamedTuple):
    """Translated text, with the precedence of its outermost operator."""

    text: str
    precedence: int

    def at_least(self, precedence: int) -> str:
        """Returns the text, in parentheses if it binds more loosely than `precedence`."""
        return self.text if self.precedence >= precedence else f"({self.text})"


class Translator:
    """Translates one formula, and collects the notices about it.

    `advantage` is "h" for advantage or "l" for disadvantage on a leading d20. It is cleared once it
    has been applied.
    """

    def __init__(self, tool: Tool, formula: Part, advantage: str = "") -> None:
        self._tool, self._formula, self.advantage = tool, formula, advantage
        self._first = next((p for p in formula.walk() if p.kind in ("dice", "number")), ABSENT)
        self._replacements: dict[int, Text] = {}
        self.notices: list[Notice] = []
        self.pieces: dict[str, Span] = {}
        """The short parts of the translation, each with the span that it was translated from."""

    def text(self) -> str:
        """Returns the translation of the whole formula."""
        text = with_headroom(lambda: self.of(self._formula).text, lambda: budget().limits.nesting)
        if self._tool is AVRAE and re.search(r"(?<!/)/(?!/)|\.\d", text.replace("..", "")):
            # Avrae truncates its total towards zero.
            rounded = f"{{ let x = {text}; if x < 0 then ceil(x) else floor(x) }}"
            return rounded if "-" in text else f"floor({text})"
        return text

    def of(self, part: Part) -> Text:
        """Returns the translation of one part, and records it in `pieces`."""
        tick()
        text = self._replacements.get(id(part)) or self._translated(part)
        if len(text.text) <= _LONGEST_PIECE and part.kind != "number":
            self.pieces.setdefault(text.text, part.span)
        return text

    def _translated(self, part: Part) -> Text:
        """Returns the translation of a part, according to its kind."""
        if part.kind == "number":
            return Text(f"0{part.text}" if part.text.startswith(".") else part.text, _ATOM)
        if part.kind == "group" and part.parts[1] is ABSENT:
            return Text(self._group(*part.parts).pool, _ATOM)
        if part.kind in ("dice", "group"):
            text_of_the_term, is_loose = self._term(part).text()
            return Text(text_of_the_term, _COMPARISON if is_loose else _ATOM)
        if part.kind == "call":
            return self._call(part.parts[0], [self.of(item) for item in part.parts[1].parts])
        if part.kind in ("inline", "sides", "items"):
            if len(part.parts) == 1:
                return self.of(part.parts[0])
            return Text(self._group(part, ABSENT).pool, _ATOM)
        if part.kind == "signed":
            operand = self.of(part.parts[1])
            minus = part.parts[0].text == "-"
            return Text("-" + operand.at_least(_ATOM), _SIGNED) if minus else operand
        text = self.of(part.parts[0])
        for sign, right in zip(part.parts[1::2], part.parts[2::2], strict=True):
            text = self._joined(text, sign, self.of(right))
        return text

    def _joined(self, left: Text, sign: Part, right: Text) -> Text:
        """Returns the translation of a binary operation."""
        symbol = sign.text.replace("&", "+")  # `&` joins the parts of a `/damage` link
        if symbol not in ("+", "-", "*", "/", *self._tool.operators):
            raise ParseError(f"{self._tool.name} has no `{symbol}` between two values", sign.span)
        if symbol == "**":
            return Text(f"{left.at_least(_ATOM)}^{right.at_least(_ATOM)}", _PRODUCT)
        if symbol == "%" and self._tool is not AVRAE and re.search("-|dF", left.text + right.text):
            # These tools use JavaScript, where a remainder has the sign of the dividend.
            names = f"let [a, b] = [{left.at_least(_SUM)}, {right.at_least(_SUM)}]"
            return Text(f"({{ {names}; abs(a) % abs(b) * (if a < 0 then -1 else 1) }})", _ATOM)
        precedence = (
            _SUM if sign.kind == "SIGN" else _PRODUCT if sign.kind == "TIMES" else _COMPARISON
        )
        text = f"{left.at_least(max(precedence, _SUM))} {symbol} {right.at_least(precedence + 1)}"
        return Text(text, precedence)

    def _call(self, name: Part, arguments: list[Text]) -> Text:
        function, texts = name.text.lower(), [text.at_least(_SUM) for text in arguments]
        if function not in self._tool.functions:
            raise ParseError(f"the function `{name.text}` has no translation", name.span)
        if function in ("min", "max") and texts:
            return Text(f"{function}([{', '.join(texts)}])", _ATOM)
        if len(texts) != 1:
            raise ParseError(f"`{function}` takes one value", name.span)
        # The tools round halves up, even for negative numbers.
        return Text(
            f"floor({texts[0]} + 1/2)" if function == "round" else f"{function}({texts[0]})", _ATOM
        )

    def _term(self, part: Part) -> Term:
        """Returns some dice or a group, with all their modifiers applied."""
        *parts, modifiers = part.parts
        term = self._dice(part) if part.kind == "dice" else self._group(parts[0], modifiers)
        written = list(self._split(term, modifiers))
        for modifier, found, place in self._tool.arranged(term, written):
            try:
                if remark := modifier.apply(term, found):
                    self.notices.append(Notice(remark, place))
            except Untranslatable as reason:
                message = f"the modifier `{place.text}` has no translation here: {reason}"
                raise ParseError(message, place) from None
        return term

    def _count_or_sides(self, part: Part) -> str:
        """Returns the text for a number of dice or of sides. Roll20 rounds such a number."""
        text = self.of(part)
        if self._tool is ROLL20 and re.search(r"[/.^]", text.text):
            return f"(floor({text.at_least(_SUM)} + 1/2))"
        return text.text if text.text.isdigit() else f"({text.text})"

    def _dice(self, part: Part) -> Term:
        """Returns the term for dice such as `3d6` or `(d4)d(d8)`, before any modifiers."""
        count, die, *sides, _ = part.parts
        if count is not ABSENT and count.span.end != die.span.start:
            raise ParseError(f"`{die.text}` cannot stand here", die.span)
        if self._tool is AVRAE and count is not ABSENT and not count.text.isdigit():
            raise ParseError("Avrae needs a written-out number of dice", count.span)
        if self._tool is AVRAE and not die.text.islower():
            fix = guess(die.span, die.text.lower())
            raise ParseError("Avrae reads dice only in small letters", die.span, fix)
        term = Term("", count="1" if count is ABSENT else self._count_or_sides(count))
        top = self._count_or_sides(sides[0]) if sides else die.text[1:].lower()
        if sides and _rolls(sides[0]):
            term.lets.append(f"let sides = {top}")
            term.die = Die("d(sides)", "1", "sides")
        elif not top.strip("0") and self._tool is not AVRAE:
            term.die = Die("d{0}", "0", "0")
        elif top.isdigit() or sides:
            top = "1" if term.count == "0" == top else top
            term.die = Die(f"d{top}", "1", top)
        elif top in self._tool.dice:
            term.die = self._tool.dice[top]
        else:
            raise ParseError(f"{self._tool.name} has no `{die.text}`", die.span)
        if self._tool is FOUNDRY and re.search("[-/.F]", term.count):
            # Foundry rounds the count's magnitude up, and gives the total the count's sign.
            amount = term.let(term.count)
            term.count = f"(ceil(abs({amount})))"
            term.sign = f"(if {amount} < 0 then -1 else 1) * ({{}})"
        term.pool = ("" if count is ABSENT else term.count) + term.die.text
        if self.advantage and part is self._first and (term.count, top) == ("1", "20"):
            term.pool, self.advantage = f"2d20k{self.advantage}1", ""
        return term

    def _group(self, items: Part, modifiers: Part) -> Term:
        """Returns the term for a group, before its modifiers are applied."""
        if items.kind != self._tool.groups:
            raise ParseError(f"{self._tool.name} does not group rolls like this", items.span)
        if self._tool is AVRAE and _is_in_parentheses(items):
            return self._through_parentheses(items.parts[0])
        if self._tool is ROLL20 and len(items.parts) == 1 and modifiers is not ABSENT:
            return self._each_die(items.parts[0], modifiers)
        totals = f"[{', '.join(self.of(item).at_least(_SUM) for item in items.parts)}]"
        return Term(f"sum({totals})" if modifiers is ABSENT else f"pool({totals})")

    def _through_parentheses(self, item: Part) -> Term:
        """Returns the term inside parentheses. In Avrae, modifiers apply to its dice or its set."""
        if item.kind in ("dice", "group"):
            return self._term(item)
        if item.kind == "items":
            return self._group(item, item)
        return Term(f"pool([{self.of(item).at_least(_SUM)}])")

    def _each_die(self, item: Part, modifiers: Part) -> Term:
        """Returns the term for a Roll20 group of one item, whose modifiers apply to each die."""
        first, *rest = item.parts if item.kind == "sum" else (item,)
        rolls = [part for part in _terms_in(item) if part.kind != "inline"]
        are_dice = all(part.kind == "dice" and _is_a_pool(self._term(part)) for part in rolls)
        is_a_sum = all(sign.text == "+" for sign in rest[::2]) and rolls == [first, *rest[1::2]]
        if are_dice and is_a_sum:
            return Term(self.of(item).at_least(_ATOM))
        if not rolls:
            return Term(f"pool([{self.of(item).at_least(_SUM)}])")
        if not are_dice or len(rolls) > 1 or not re.match("[<>=]", modifiers.text):
            hint = "List its rolls with commas."
            raise ParseError("this group has no translation", item.span, hint)
        # The rest of the arithmetic applies to each die: `{3d6+1}>4` tests each face plus 1.
        term, dice = Term(""), self.of(rolls[0]).text
        for inline in [part for part in _terms_in(item) if part.kind == "inline" and _rolls(part)]:
            self._replacements[id(inline)] = Text(term.let(self.of(inline).text), _ATOM)
        self._replacements[id(rolls[0])] = Text("x", _ATOM)
        term.pool = f"pool([{self.of(item).at_least(_SUM)} for x in ({dice})])"
        self._replacements.clear()
        return term

    def _split(self, term: Term, modifiers: Part) -> Iterator[Written]:
        """Yields each modifier in a run such as `r1k3`, with its pattern's groups and its span.

        An inline roll may stand for a number. It is masked for matching, and its translation is put
        into the groups.
        """
        source, offset = modifiers.span.source, modifiers.span.start
        text, numbers = "", dict[int, str]()
        for part in modifiers.parts:
            if part.span.start != offset + len(text):
                raise ParseError(f"`{part.text}` cannot stand here", part.span)
            if part.kind == "inline":
                number = self.of(part).text
                numbers[len(text)] = number if number.isdigit() else term.let(f"0 + ({number})")
            text += INLINE * len(part.text) if part.kind == "inline" else part.text.lower()
        text, start = self._tool.masked(text), 0
        for _ in range(int(min(budget().limits.nesting, len(text)))):
            fitting = ((m, re.compile(m.pattern).match(text, start)) for m in self._tool.modifiers)
            modifier, match = next(((m, found) for m, found in fitting if found), (None, None))
            if not modifier or not match:
                place = Span(source, offset + start, modifiers.span.end)
                if "_" in text[start:]:
                    hint = "Write the number of the modifier before it too, as in `adv1min10`."
                    raise ParseError(f"`{place.text}` runs together with a modifier", place, hint)
                known = f"the modifiers of {self._tool.name} that we have"
                raise ParseError(f"`{place.text}` is not one of {known}", place)
            groups = match.groupdict("").items()
            found = {k: numbers[match.start(k)] if INLINE in v else v for k, v in groups}
            yield Written(modifier, found, Span(source, offset + start, offset + match.end()))
            if (start := match.end()) == len(text):
                return
        if text:
            raise exceeded("nesting", "these are too many modifiers", modifiers.span)


def _is_a_pool(term: Term) -> bool:
    """Returns whether the term's value is still just its dice, with no scores or arithmetic."""
    return not term.is_scored and term.result == "{}"


def _rolls(part: Part) -> bool:
    return any(inner.kind == "dice" for inner in part.walk())


def _is_in_parentheses(items: Part) -> bool:
    """Returns whether this is one item in parentheses. A trailing comma would make it a set."""
    return len(items.parts) == 1 and not items.text[:-1].rstrip().endswith(",")


def _terms_in(part: Part) -> list[Part]:
    """Returns the outermost dice, groups and inline rolls in some arithmetic."""
    if part.kind in ("dice", "group", "inline"):
        return [part]
    return [term for inner in part.parts for term in _terms_in(inner)]
