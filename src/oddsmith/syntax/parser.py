"""Parses text into a `Program`, by joining the lexer, `Words`, lark's parser and the checks.

For example, `let r = 3d6; max(r)` gives a `Program` of a `Let` and an `Output`. The parser is fed
one word at a time, so that `Words` can sit between it and the lexer, and so that an error can be
explained from the parser's state.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from importlib import import_module
from pkgutil import get_data
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from oddsmith.errors import ParseError
from oddsmith.limits import budget, exceeded, tick
from oddsmith.source import NOWHERE, Source, Span, as_read
from oddsmith.syntax import nodes as n
from oddsmith.syntax.ambiguity import refuse_ambiguous
from oddsmith.syntax.builder import Builder
from oddsmith.syntax.messages import unexpected
from oddsmith.syntax.words import Word, Words, stray_character

_EXPECT_AND_MORE = re.compile(r"expect(\s*[-−–(\[]|\s+d)", re.IGNORECASE)


class _PostLexer:
    """Stops lark from discarding the terminals that no rule uses, because `Words` needs them.

    The tokens pass through unchanged. `Words` has state, so each parse makes its own instance.
    """

    always_accept = ("NEWLINE", "SEMICOLON", "PERCENT_DIE")

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


def grammar() -> str:
    return (get_data("oddsmith.grammars", "dice.lark") or b"").decode()


@cache
def _lark() -> Lark:
    """Returns the parser. Building its table is a third of the command's start-up time.

    So lark keeps the table beside the package's bytecode, if that folder can be written to. Its
    default, a shared temporary folder, would let another user of the machine plant a pickle.
    """
    (folder,) = import_module("oddsmith.grammars").__path__
    return Lark(
        grammar(),
        parser="lalr",
        lexer="basic",
        postlex=_PostLexer(),
        transformer=Builder(),
        cache=os.path.join(folder, "__pycache__", "dice.lark.pickle"),
    )


def source_of(text: str, name: str | None) -> Source:
    """Returns the normalised text as a `Source`, after checking its type and its size."""
    if not isinstance(text, str):
        raise TypeError(f"the source must be text, not {type(text).__name__}")
    limit = budget().limits.source_bytes
    if len(text) > limit or len(text.encode(errors="replace")) > limit:
        raise exceeded(
            "source_bytes", "the source is too long", Span(Source(text[:200], name), 0, 1)
        )
    return Source(as_read(text), name)


def parse_program(text: str, name: str | None = None) -> n.Program:
    """Returns the AST of `text`. `name` is the file name to show in errors."""
    return program_in(source_of(text, name))


def program_in(source: Source) -> n.Program:
    """Returns the AST of a source, after checking its nesting and refusing ambiguous forms."""
    try:
        whole = Span(source, 0, len(source.text))
        program = n.Program(whole, _statements(whole))
        _check(program)
    except ParseError as error:
        error.may_be_foreign = True
        raise
    return program


def tokens_in(span: Span) -> Iterator[tuple[str, Span]]:
    """Runs the grammar's lexer over the span, and yields each token's terminal and span."""
    parser: Any = _lark().parse_interactive(span.text)
    source, start = span.source, span.start
    try:
        for token in parser.lexer_thread.lex(parser.parser_state):
            yield token.type, Span(source, start + token.start_pos, start + token.end_pos)
    except UnexpectedCharacters as error:
        at = start + (error.pos_in_stream or 0)
        raise stray_character(Span(source, at, at + 1)) from None


def with_bare_expectations(
    statements: Sequence[n.Statement], other_names: Collection[str]
) -> tuple[n.Statement, ...]:
    """Reads an output such as `expect (a) > b` again as an expectation, if `expect` is not a name.

    By itself that text is a call. Only the caller knows whether a used file, a parameter or an
    earlier line of the REPL defines `expect`, and gives such definitions as `other_names`.
    """
    doubtful = {
        id(statement)
        for statement in statements
        if type(statement) is n.Output and _EXPECT_AND_MORE.match(statement.span.text)
    }
    if not doubtful or "expect" in other_names or any(map(_defines_expect, statements)):
        return tuple(statements)
    reread = {id(s): _statements(s.span, expects=True)[0] for s in statements if id(s) in doubtful}
    _check(n.Program(NOWHERE, tuple(reread.values())))
    return tuple([reread.get(id(statement), statement) for statement in statements])


def _defines_expect(statement: n.Statement) -> bool:
    loops = statement.loops if isinstance(statement, n.Output) else ()
    names = [*n.defined_by(statement), *[name for loop in loops for name in loop.pattern.names]]
    return any(name.name == "expect" for name in names)


def _statements(span: Span, *, expects: bool = False) -> tuple[n.Statement, ...]:
    parser: Any = _lark().parse_interactive("")
    words = Words(tokens_in(span), expects=expects)
    end = word = Word("$END", "", Span(span.source, span.end, span.end))
    try:
        for word in words:
            parser.feed_token(word)
        word = end
        return tuple(parser.feed_token(end))
    except UnexpectedToken:
        # As a name, `expect` cannot be followed by such text as `[1, 2]`.
        if not expects and [(w.type, w.text) for w in words.statement[:1]] == [("NAME", "expect")]:
            return _statements(span, expects=True)
        error = unexpected(word, _accepted(parser.parser_state), words)
        error.unfinished = word is end
        raise error from None


def _accepted(state: Any) -> set[str]:
    """Returns the terminals that the parser could accept next.

    Lark's own `accepts` runs the builder on copies of the tree. This function simulates only the
    stack of parser states.
    """
    table = state.parse_conf.states

    def takes(terminal: str) -> bool:
        stack = list(state.state_stack)
        while terminal in table[stack[-1]]:
            _, rule = table[stack[-1]][terminal]
            if not hasattr(rule, "expansion"):
                return True
            del stack[len(stack) - len(rule.expansion) :]
            stack.append(table[stack[-1]][rule.origin.name][1])
            tick()
        return False

    return {name for name in table[state.position] if name.isupper() and takes(name)}


def _check(program: n.Program) -> None:
    """Refuses ambiguous forms and excessive nesting, visiting each parent before its children."""
    nesting = budget().limits.nesting
    waiting: list[tuple[n.Node, int]] = [(program, 0)]
    while waiting:
        node, depth = waiting.pop()
        tick()
        if depth > nesting:
            raise exceeded("nesting", "this is nested too deeply", node.span)
        refuse_ambiguous(node)
        waiting.extend((child, depth + 1) for child in reversed(node.children()))
