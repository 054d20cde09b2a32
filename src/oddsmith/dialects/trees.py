"""Parses text with one of the dialects' grammars, into a plain tree of `Part`s with spans.

Parsing checks the limits on time and nesting, and does not recurse.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from pkgutil import get_data
from textwrap import dedent
from typing import NamedTuple

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from oddsmith.errors import ParseError
from oddsmith.limits import budget, exceeded, tick
from oddsmith.source import NOWHERE, Span


class Part(NamedTuple):
    """A node of a parse tree.

    `kind` is the name of a rule in lower case, or of a token in upper case. It is empty for an
    optional part that is absent.
    """

    kind: str
    span: Span
    parts: tuple[Part, ...] = ()

    @property
    def text(self) -> str:
        return self.span.text

    def walk(self) -> Iterator[Part]:
        """Yields this part and all those inside it, in the order of the text."""
        waiting = [self]
        while waiting:
            tick()
            part = waiting.pop()
            yield part
            waiting += reversed(part.parts)


ABSENT = Part("", NOWHERE)


@cache
def _parser(grammar: str, lexer: str, terminals: str) -> Lark:
    text = (get_data("oddsmith.grammars", grammar) or b"").decode()
    return Lark(text + dedent(terminals), parser="lalr", lexer=lexer, propagate_positions=True)


def parse(
    grammar: str,
    lexer: str,
    whole: Span,
    refusal: Callable[[Span], ParseError],
    terminals: str = "",
    text: str | None = None,
) -> Part:
    """Returns the parse tree of the span `whole`.

    `refusal` makes the error for the span at which parsing stops. That span is empty if the text
    ends too soon. `terminals` is appended to the grammar. If `text` is given, it is parsed in place
    of the span's own text, and must have the same length.
    """

    def span(start: int | None, end: int | None) -> Span:
        return Span(whole.source, whole.start + (start or 0), whole.start + (end or 0))

    parser = _parser(grammar, lexer, terminals).parse_interactive(text or whole.text)
    try:
        for _ in parser.iter_parse():
            tick()
        return _plain(parser.feed_token(Token("$END", "")), span)
    except UnexpectedCharacters as error:
        start = error.pos_in_stream or 0
        raise refusal(span(start, start + 1)) from None
    except UnexpectedToken as error:
        if error.token.type != "$END":
            raise refusal(span(error.token.start_pos, error.token.end_pos)) from None
        unfinished = refusal(span(*[len(whole.text.rstrip())] * 2))
        unfinished.unfinished = True
        raise unfinished from None


def _plain(root: Tree[Token], span: Callable[[int | None, int | None], Span]) -> Part:
    """Converts Lark's tree into `Part`s, from the leaves up."""
    trees, made = [(root, 0)], dict[int, Part]()
    for tree, depth in trees:
        tick()
        if depth > budget().limits.nesting:
            raise exceeded("nesting", "this is nested too deeply", span(0, 1))
        trees += [(child, depth + 1) for child in tree.children if isinstance(child, Tree)]

    def part(child: Tree[Token] | Token | None) -> Part:
        if isinstance(child, Token):
            return Part(child.type, span(child.start_pos, child.end_pos))
        return ABSENT if child is None else made.pop(id(child))

    for tree, _ in reversed(trees):
        tick()
        extent = span(0, 0) if tree.meta.empty else span(tree.meta.start_pos, tree.meta.end_pos)
        made[id(tree)] = Part(str(tree.data), extent, tuple(map(part, tree.children)))
    return made[id(root)]
