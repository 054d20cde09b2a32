"""Builds the AST, one node for each rule of the grammar as the parser reduces it.

Lark calls the methods of `Builder` directly, so no parse tree is made in between. The builder also
raises the errors that the grammar cannot express, such as a parameter that is named twice.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import TypeVar

from lark import Transformer, v_args

from oddsmith.errors import Fix, ParseError
from oddsmith.limits import budget, exceeded
from oddsmith.maths.tail import tidy
from oddsmith.source import Span
from oddsmith.syntax import nodes as n
from oddsmith.syntax.ambiguity import refuse_assignment
from oddsmith.syntax.headings import heading
from oddsmith.syntax.words import Word

T = TypeVar("T")
Part = n.Node | Word | None
Sweep = tuple[tuple[n.Each, ...], n.Node | None]
"""The `for` loops of an output or a comprehension, and the `if` condition after them."""
Parameters = tuple[tuple[n.Name, n.Node | None], ...]
"""Each parameter of a `def`, with its default value if it has one."""
Rules = tuple[n.Rule, ...]
_SPREADSHEETS = ".csv", ".tsv"


def _span(*parts: Part) -> Span:
    """Returns the span from the first part to the last, ignoring optional parts that are absent."""
    present = [part for part in parts if part is not None]
    return present[0].span.to(present[-1].span)


def _of_type(kind: type[T], parts: Sequence[object]) -> tuple[T, ...]:
    return tuple([part for part in parts if isinstance(part, kind)])


def _number(digits: str, span: Span) -> n.Literal:
    if len(digits) > budget().limits.digits:
        raise exceeded("digits", "this number has too many digits", span)
    value = Fraction(Decimal(digits.removesuffix("%")))  # int() refuses more than 4,300 digits
    if digits.endswith("%"):
        return n.Percentage(span, tidy(value / 100))
    return n.Literal(span, tidy(value))


def _distinct(parts: Sequence[Part]) -> tuple[n.Name, ...]:
    """Returns the names among the parts, and raises an error if one occurs twice."""
    found: dict[str, n.Name] = {}
    for name in _of_type(n.Name, parts):
        if found.setdefault(name.name, name) is not name:
            raise ParseError(f"`{name.span.text}` is named twice", name.span)
    return tuple(found.values())


@v_args(inline=True)
class Builder(Transformer[Word, object]):
    """Lark's callbacks, with one method for each rule or alias in `dice.lark`.

    Each method takes the children of its rule, with None for an optional child that is absent. The
    builder keeps no state, so all parses share one instance.
    """

    def start(self, statements: T) -> T:
        return statements

    def statements(self, *parts: T) -> tuple[T, ...]:
        return parts

    items = faces = rules = entries = statements

    def let(self, word: Word, pattern: n.Pattern, _: Word, value: n.Node) -> n.Node:
        return n.Let(_span(word, value), pattern, value)

    def definition(
        self, word: Word, name: n.Name, listed: Parameters | None, _: Word, body: n.Node
    ) -> n.Node:
        """Builds a `def`, and checks that the parameters with defaults come last."""
        span, parameters = _span(word, body), _distinct([name for name, _ in listed or ()])
        defaults: list[n.Node] = []
        for parameter, default in listed or ():
            if default:
                defaults.append(default)
            elif defaults:
                hint = "Give it one too, or move it before those that have one."
                raise ParseError("parameters with defaults must come last", parameter.span, hint)
        if defaults:
            return n.DefWithDefaults(span, name, parameters, body, tuple(defaults))
        return n.Def(span, name, parameters, body)

    def table(self, word: Word, title: Word | None, *rest: Part) -> n.Node:
        wanted = rest[-1] if isinstance(rest[-1], n.Output) else None
        text = title.text[1:-1] if title else None
        return heading(_span(word, title, *rest), text, _of_type(Word, rest), wanted)

    def wanted(self, _: Word, odds: n.Node, given: n.Node | None, sweep: Sweep | None) -> n.Node:
        """Builds the odds that a search aims at: the `to d20` of `table closest 3 to d20`."""
        if sweep:
            hint = "Put the mechanics to try, with their `for`, on the next line."
            raise ParseError("the wanted odds cannot have a `for`", sweep[0][0].span, hint)
        return n.Output(_span(odds, given), n.Verbatim(odds.span, "wanted"), odds, given, (), None)

    def use(self, word: Word, text: Word, *rest: Word | n.Let) -> n.Node:
        if (path := text.text[1:-1]).lower().endswith(_SPREADSHEETS):
            named = Fix("Write", word.span, f"let rows = {word.span.text}")
            raise ParseError.ambiguous("the rows of a spreadsheet need a name", text.span, named)
        if not path.lower().endswith(".dice") or "\0" in path:
            raise ParseError("the name of a file to use must end in .dice", text.span)
        if not (settings := _of_type(n.Let, rest)):
            return n.Use(_span(word, text), path)
        _distinct([setting.pattern.names[0] for setting in settings])
        return n.UseWith(_span(word, *settings), path, settings)

    def data(self, word: Word, text: Word) -> n.Node:
        if not (path := text.text[1:-1]).lower().endswith(_SPREADSHEETS) or "\0" in path:
            hint = 'Save the spreadsheet as CSV. In Excel, pick the file type "CSV UTF-8".'
            if path.lower().endswith(".dice"):
                hint = f"For the definitions of that file, write just `use {text.text}`."
            raise ParseError("the name of a spreadsheet must end in .csv or .tsv", text.span, hint)
        return n.DataFile(_span(word, text), path)

    def expect(self, word: Word, target: n.Output) -> n.Node:
        if target.given:
            hint = "Put it in a block, as in `chance({ let r = 2d6; r > 9 given r > 4 }) > 10%`."
            raise ParseError("an expectation cannot have a `given`", target.given.span, hint)
        span, label = _span(word, target), target.label
        return n.Expect(span, label, target.expression, None, target.loops, target.condition)

    def note(self, word: Word, text: Word) -> n.Node:
        return n.Note(_span(word, text), text.text[1:-1])

    def setting(self, name: n.Name, _: Word, value: n.Node) -> n.Node:
        return n.Let(_span(name, value), n.Pattern(name.span, (name,), False), value)

    def output(self, expression: n.Node, given: n.Node | None, sweep: Sweep | None) -> n.Node:
        return self.labelled_output(None, expression, given, sweep)

    def labelled_output(
        self, label: Word | None, expression: n.Node, given: n.Node | None, sweep: Sweep | None
    ) -> n.Node:
        loops, condition = sweep or ((), None)
        span = _span(label, expression, given, *loops, condition)
        return n.Output(span, label and self.text(label), expression, given, loops, condition)

    def parameters(self, *parts: T) -> tuple[T, ...]:
        return parts[1:-1]

    def parameter(self, name: n.Name, default: n.Node | None) -> tuple[n.Name, n.Node | None]:
        return name, default

    def pattern(self, *parts: Part) -> n.Node:
        return n.Pattern(_span(*parts), _distinct(parts), len(parts) > 1)

    def sweep(self, *parts: n.Node | None) -> Sweep:
        return _of_type(n.Each, parts), parts[-1]

    def guard(self, _: Word, condition: n.Node) -> n.Node:
        return condition

    default = guard

    def each(self, word: Word, names: n.Pattern | n.Name, _: Word, items: n.Node) -> n.Node:
        if isinstance(names, n.Pattern):
            return n.Each(_span(word, items), names if names.unpacks else names.names[0], items)
        if not isinstance(items, n.ListOf) or n.Range in map(type, items.items):
            hint = "Write each recipe out, as in: for def w in [d8, 2d6]"
            raise ParseError("`for def` needs a list that is written out", items.span, hint)
        return n.Each(_span(word, items), names, items)

    def recipe_name(self, _: Word, name: n.Name) -> n.Node:
        return n.RecipeName(name.span, name.name)

    def conditional(self, word: Word, condition: n.Node, then: n.Node, otherwise: n.Node) -> n.Node:
        return n.If(_span(word, otherwise), condition, then, otherwise)

    def loop(
        self,
        word: Word,
        state: n.Pattern,
        _: Word,
        start: n.Node,
        until: n.Node | None,
        limit: n.Node | None,
        step: n.Node,
        result: n.Node | None,
    ) -> n.Node:
        """Builds a `repeat`, which needs an `until` or a `limit` in order to end."""
        if until is None and limit is None:
            hint = "Write: repeat x = START until CONDITION do NEXT"
            if isinstance(start, n.Reroll):
                hint = "A `limit` after a reroll belongs to it; put the reroll in parentheses."
            raise ParseError("`repeat` needs `until` or `limit`", word.span, hint)
        return n.Repeat(_span(word, step, result), state, start, until, limit, step, result)

    def disjunction(self, *parts: Part) -> n.Node:
        return n.Logic(_span(*parts), _of_type(Word, parts)[0].text, _of_type(n.Node, parts))

    conjunction = disjunction

    def negation(self, word: Word, operand: n.Node) -> n.Node:
        return n.Not(_span(word, operand), operand)

    def comparison(self, left: n.Node, sign: Word, right: n.Node) -> n.Node:
        return n.Compare(_span(left, right), left, sign.text, right)

    def range(self, low: n.Node, high: n.Node) -> n.Node:
        return n.Range(_span(low, high), low, high)

    def sum(self, *parts: Part) -> n.Node:
        signs = tuple([word.text for word in _of_type(Word, parts)])
        return n.Arithmetic(_span(*parts), _of_type(n.Node, parts), signs)

    product = sum_after = product_after = sum

    def unary(self, minus: Word, operand: n.Node) -> n.Node:
        return n.Negate(_span(minus, operand), operand)

    def power(self, base: n.Node, exponent: n.Node) -> n.Node:
        return n.Power(_span(base, exponent), base, exponent)

    def several(self, count: n.Node, mechanic: n.Node) -> n.Node:
        return n.Of(_span(count, mechanic), count, mechanic)

    def clause(self, subject: n.Node, word: Word, *rest: Part | Rules) -> n.Node:
        """Builds a clause with the method that is named after its keyword, such as `keep`."""
        built: n.Node = getattr(self, word.text)(subject, word, *rest)
        return built

    def keep(self, subject: n.Node, word: Word, choice: n.Test | n.Rank) -> n.Node:
        return n.Keep(_span(subject, choice), subject, False, word.text == "keep", choice)

    drop = keep

    def reroll(self, subject: n.Node, _: Word, *rest: Part) -> n.Node:
        choice, *limit = _of_type(n.Node, rest)
        assert isinstance(choice, n.Test | n.Rank)
        if isinstance(choice, n.Rank) and choice.end == "middle":
            raise ParseError("`reroll` takes `lowest`, `highest` or a test", choice.span)
        most, repeatedly = limit[0] if limit else None, isinstance(rest[0], Word)
        return n.Reroll(_span(subject, *rest), subject, False, choice, most, repeatedly)

    def explode(self, subject: n.Node, word: Word, test: n.Test, depth: n.Node | None) -> n.Node:
        span = _span(subject, test, depth)
        return n.Explode(span, subject, False, test, depth, word.text == "compound")

    compound = explode

    def count(self, subject: n.Node, _: Word, rules: n.Test | Rules) -> n.Node:
        rules = _one_for_each(rules) if isinstance(rules, n.Test) else rules
        return n.Count(_span(subject, rules[-1]), subject, False, _other_last(rules))

    def match(self, subject: n.Node, _: Word, rules: Rules) -> n.Node:
        return n.Match(_span(subject, rules[-1]), subject, False, _other_last(rules))

    def rank(self, end: Word, amount: n.Node | None) -> n.Node:
        return n.Rank(_span(end, amount), end.text, amount)

    def rule(self, test: n.Test | Word, value: n.Node) -> n.Node:
        return n.Rule(_span(test, value), test if isinstance(test, n.Test) else None, value)

    def test(self, sign: Word | None, operand: n.Node) -> n.Test:
        text = sign and sign.text
        return n.Test(_span(sign, operand), "==" if text == "=" else text, operand)

    def bare_test(self, operand: n.Node) -> n.Node:
        return self.test(None, operand)

    def range_test(self, low: n.Node, high: n.Node) -> n.Node:
        return self.test(None, self.range(low, high))

    def short_rank(self, subject: n.Node, word: Word) -> n.Node:
        """Builds the clause for shorthand such as `kh3` or `dl`."""
        digits = word.text.lstrip("kdhl")
        amount = _number(digits, word.span) if digits else None
        rank = n.Rank(word.span, "lowest" if "l" in word.text else "highest", amount)
        return n.Keep(_span(subject, word), subject, True, word.text[0] == "k", rank)

    def short_test(self, subject: n.Node, word: Word, sign: Word | None, number: n.Node) -> n.Node:
        """Builds the clause for `cs` (count), `ro` (reroll once) or `rr` (reroll while)."""
        span, test = _span(subject, number), self.test(sign, number)
        if word.text == "cs":
            return n.Count(span, subject, True, _one_for_each(test))
        return n.Reroll(span, subject, True, test, None, word.text == "rr")

    def bang(self, subject: n.Node, word: Word) -> n.Node:
        return n.Explode(_span(subject, word), subject, True, None, None, word.text == "!!")

    def dice(self, count: n.Node | None, die: n.OwnDie | n.SidedDie) -> n.Node:
        return n.Dice(_span(count, die), count, die)

    def plain_die(self, word: Word) -> n.Node:
        span = word.span
        if word.text == "df":
            return n.OwnDie(span, tuple(n.Face(span, n.Literal(span, v), None) for v in (-1, 0, 1)))
        return n.SidedDie(span, _number(word.text[1:], span))

    def computed_die(self, word: Word, _: Word, sides: n.Node, close: Word) -> n.Node:
        return n.SidedDie(_span(word, close), sides)

    def own_die(self, start: Word, faces: tuple[n.Face, ...], close: Word) -> n.Node:
        return n.OwnDie(_span(start, close), faces)

    def face(self, value: n.Node, weight: n.Node | None = None) -> n.Node:
        return n.Face(_span(value, weight), value, weight)

    def call(self, name: n.Name, *rest: Part) -> n.Node:
        return n.Call(_span(name, *rest), name, _named_last(_of_type(n.Node, rest)))

    def method(self, target: n.Node, word: Word, *rest: Part) -> n.Node:
        return n.FieldCall(_span(target, *rest), self.field(target, word), _of_type(n.Node, rest))

    def named(self, key: Word, value: n.Node) -> n.Node:
        return n.Named(_span(key, value), key.text, key.span, value)

    def index(self, target: n.Node, _: Word, index: n.Node, close: Word) -> n.Node:
        return n.Index(_span(target, close), target, index)

    def text(self, word: Word) -> n.Literal:
        return n.Literal(word.span, word.text[1:-1])

    def truth(self, word: Word) -> n.Node:
        return n.Literal(word.span, word.text == "true")

    def number(self, word: Word) -> n.Node:
        return _number(word.text, word.span)

    def name(self, word: Word) -> n.Name:
        return n.Name(word.span, word.text)

    def group(self, start: Word, inner: n.Node, close: Word) -> n.Node:
        return n.Group(_span(start, close), inner)

    def list_of(self, start: Word, items: tuple[n.Node, ...], close: Word) -> n.Node:
        return n.ListOf(_span(start, close), items)

    def entry(self, recipe: Word | None, key: Word, value: n.Node) -> tuple[n.Name, n.Node]:
        return self.name(key), n.RecipeField(value.span, value) if recipe else value

    def record(self, start: Word, entries: Sequence[tuple[n.Name, n.Node]], close: Word) -> n.Node:
        names = tuple([name.name for name in _distinct([name for name, _ in entries])])
        return n.RecordOf(_span(start, close), names, tuple([value for _, value in entries]))

    def field(self, target: n.Node, word: Word) -> n.Field:
        return n.Field(_span(target, word), target, word.text, word.span)

    def comprehension(self, start: Word, body: n.Node, sweep: Sweep, close: Word) -> n.Node:
        return n.Comprehension(_span(start, close), body, *sweep)

    def deck(self, start: Word, faces: tuple[n.Face, ...], close: Word) -> n.Node:
        return n.Deck(_span(start, close), faces)

    def empty_deck(self, start: Word, close: Word) -> n.Node:
        return n.Deck(_span(start, close), ())

    def block(self, start: Word, statements: tuple[n.Node, ...], close: Word) -> n.Node:
        """Builds `{ ... }`, and checks that it is some definitions and then one expression."""
        shape = "A block is definitions, then one expression: { let a = d6; a * a }"
        if not statements:
            raise ParseError("this block is empty", _span(start, close), shape)
        for output in _of_type(n.Output, statements):
            refuse_assignment(output)
        definitions, last = [], statements[-1]
        for statement in statements[:-1]:
            if not isinstance(statement, n.Let | n.Def):
                raise ParseError("only `let` and `def` can come first", statement.span, shape)
            if isinstance(statement, n.Let) and isinstance(statement.value, n.DataFile):
                message = "a spreadsheet can be used only at the top level"
                raise ParseError(message, statement.span, "Move this `let` out of the block.")
            definitions.append(statement)
        if not n.makes_rows(last) or last.label or last.loops:
            raise ParseError("a block must end in a plain expression", last.span, shape)
        result = n.Given(last.span, last.expression, last.given) if last.given else last.expression
        return n.Block(_span(start, close), tuple(definitions), result)


def _named_last(arguments: tuple[n.Node, ...]) -> tuple[n.Node, ...]:
    """Returns the arguments, after checking that no positional one follows a named one."""
    for first, second in pairwise(arguments):
        if isinstance(first, n.Named) and not isinstance(second, n.Named):
            hint = "Give this one its name too, or move it to the front."
            raise ParseError("named arguments must come after the unnamed ones", second.span, hint)
    return arguments


def _one_for_each(test: n.Test) -> tuple[n.Rule, ...]:
    """Returns the rules for a plain `count TEST`, which means `count TEST as 1`."""
    return (n.Rule(test.span, test, n.Literal(test.span, 1)),)


def _other_last(rules: tuple[n.Rule, ...]) -> tuple[n.Rule, ...]:
    """Returns the rules, after checking that only the last of them is `other`."""
    for rule in rules[:-1]:
        if rule.test is None:
            raise ParseError("`other` must be the last rule", rule.span)
    return rules
