"""The AST: frozen nodes, each with its place in the source."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

from oddsmith.maths.odds import Odds
from oddsmith.model.dice import Die
from oddsmith.model.values import Value
from oddsmith.notices import Notice
from oddsmith.source import Span

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True)
def _node(cls: type[_Class]) -> type[_Class]:
    """`Node` has the one `==` and `repr`: writing a pair for each class slows the start."""
    cls.__doc__ = cls.__doc__ or cls.__name__
    return dataclass(frozen=True, eq=False, repr=False)(cls)


@_node
class Node:
    span: Span

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((type(self), self.span))

    def __repr__(self) -> str:
        parts = [f"{name}={value!r}" for name, value in vars(self).items()]
        return f"{type(self).__name__}({', '.join(parts)})"

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column

    def children(self) -> list[Node]:
        found = []
        for value in vars(self).values():
            if isinstance(value, Node):
                found.append(value)
            elif type(value) is tuple and value and isinstance(value[0], Node):
                found.extend(value)
        return found

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in source order."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(node.children()))


@_node
class Literal(Node):
    """A number, a truth or a text; from a parameter, a list too."""

    value: Value


@_node
class Verbatim(Literal):
    """A label that came with another tool's text, in which braces mean nothing."""


@_node
class Name(Node):
    """A name, in the case-folded form by which names are compared."""

    name: str


@_node
class RecipeName(Name):
    """A parameter, or the name of a `for`, with `def` before it."""


@_node
class RecordOf(Node):
    names: tuple[str, ...]
    values: tuple[Node, ...]


@_node
class RecipeField(Node):
    """The value of a field with `def` before it."""

    value: Node


@_node
class Field(Node):
    target: Node
    name: str
    name_span: Span


@_node
class Group(Node):
    inner: Node


@_node
class ListOf(Node):
    items: tuple[Node, ...]


@_node
class Range(Node):
    low: Node
    high: Node


@_node
class Each(Node):
    """`for variable in items`"""

    variable: Name | Pattern
    items: Node

    @property
    def pattern(self) -> Pattern:
        name = self.variable
        return name if isinstance(name, Pattern) else Pattern(name.span, (name,), False)


@_node
class Comprehension(Node):
    body: Node
    loops: tuple[Each, ...]
    condition: Node | None


@_node
class Face(Node):
    value: Node
    weight: Node | None


@_node
class Deck(Node):
    faces: tuple[Face, ...]


@_node
class OwnDie(Node):
    """`d{...}`"""

    faces: tuple[Face, ...]


@_node
class SidedDie(Node):
    """`d6` or `d(sides)`"""

    sides: Node


@_node
class Dice(Node):
    count: Node | None
    die: OwnDie | SidedDie


@_node
class Of(Node):
    count: Node
    mechanic: Node


@_node
class Supplied(Node):
    """One roll on odds that came from outside the text."""

    odds: Odds[Value]


@_node
class SuppliedRanges(Node):
    """A parameter that was `written` with a range, which tests are to read as an interval."""

    written: Node
    value: Value


@_node
class PythonCall(Node):
    """The body of a function from outside the text. It gives a value, or a die to roll."""

    function: Callable[..., Value | Die]
    arguments: tuple[Name, ...]


@_node
class Omitted(Node):
    """Stands for an argument for which such a function has its own default."""


@_node
class Call(Node):
    function: Name
    arguments: tuple[Node, ...]


@_node
class Named(Node):
    """An argument that is given by its name."""

    name: str
    name_span: Span
    value: Node


@_node
class FieldCall(Node):
    """`fighter.swing(15)`"""

    field: Field
    arguments: tuple[Node, ...]


@_node
class Index(Node):
    target: Node
    index: Node


@_node
class Negate(Node):
    operand: Node


@_node
class Power(Node):
    base: Node
    exponent: Node


@_node
class Arithmetic(Node):
    """Operators of one precedence, from left to right; one fewer of them than operands."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]


@_node
class Compare(Node):
    left: Node
    operator: str
    right: Node


@_node
class Not(Node):
    operand: Node


@_node
class Logic(Node):
    operator: str
    operands: tuple[Node, ...]


@_node
class If(Node):
    condition: Node
    then: Node
    otherwise: Node


@_node
class Test(Node):
    """`>=6`; a bare operand has no sign."""

    sign: str | None
    operand: Node


@_node
class Rank(Node):
    """`highest 3`, `lowest` or `middle n`"""

    end: str
    amount: Node | None


@_node
class Rule(Node):
    """`test as value`; `other` has no test."""

    test: Test | None
    value: Node


@_node
class Clause(Node):
    """What every clause has: the subject to its left, and whether it was shorthand."""

    subject: Node
    short: bool


@_node
class Keep(Clause):
    """`keep`, or `drop` if `keeps` is false."""

    keeps: bool
    choice: Test | Rank


@_node
class Reroll(Clause):
    choice: Test | Rank
    limit: Node | None
    repeatedly: bool


@_node
class Explode(Clause):
    """`explode` or `compound`; without a test, on each die's highest face."""

    test: Test | None
    depth: Node | None
    compounds: bool


@_node
class Count(Clause):
    rules: tuple[Rule, ...]


@_node
class Match(Clause):
    rules: tuple[Rule, ...]


@_node
class Pattern(Node):
    """One name, or a bracketed list of names that takes a list apart."""

    names: tuple[Name, ...]
    unpacks: bool


@_node
class Repeat(Node):
    state: Pattern
    start: Node
    until: Node | None
    limit: Node | None
    step: Node
    result: Node | None


@_node
class Let(Node):
    pattern: Pattern
    value: Node


@_node
class Def(Node):
    name: Name
    parameters: tuple[Name, ...]
    body: Node


@_node
class DefWithDefaults(Def):
    defaults: tuple[Node, ...]
    """Those of the last parameters."""


@_node
class Block(Node):
    definitions: tuple[Let | Def, ...]
    result: Node


@_node
class Given(Node):
    expression: Node
    condition: Node


@_node
class Alias(Node):
    """A name for what another name means. Like `Supplied`, it stands for a parameter."""

    name: str
    other: str


@_node
class Output(Node):
    label: Literal | None
    expression: Node
    given: Node | None
    loops: tuple[Each, ...]
    condition: Node | None


@_node
class Translated(Output):
    """A roll that was written for another tool."""

    notices: tuple[Notice, ...]
    is_further: bool
    """Whether it follows another on its line, which then stands for them all."""


@_node
class TableStart(Node):
    title: str | None
    view: str


@_node
class TableBy(TableStart):
    """A table with one figure for each value of the `for` name `by`."""

    figure: str
    by: str


@_node
class TableRanked(TableStart):
    """A table of the rows that come first: all of them if it has no number to `keep`."""

    order: str
    """`lowest`, `highest` or `closest`"""
    keep: int | None
    field: str | None
    wanted: Output | None


@_node
class Use(Node):
    path: str


@_node
class UseWith(Use):
    """`use "rules.dice" with bonus = 9, ac = 15`"""

    settings: tuple[Let, ...]


@_node
class Setting(Let):
    """A value from a `use ... with`, which has taken the place of a `let` of the used file."""


@_node
class SettingOfARoll(Setting):
    """A setting that replaces a `let` that rolls. Dice that replace it in turn are one roll."""


@_node
class RecipeSetting(Def):
    """Like a `Setting`, for dice that replace a plain value and so are rolled at each use."""


@_node
class AnyDice(Node):
    """A whole program in AnyDice's language. Unless it `shows`, its outputs are skipped."""

    shows: bool


Statement = Let | Def | Output | TableStart | Use | AnyDice


@_node
class Program(Node):
    statements: tuple[Statement, ...]


def ungrouped(node: Node) -> Node:
    while isinstance(node, Group):
        node = node.inner
    return node


def defined_by(statement: Node) -> tuple[Name, ...]:
    if isinstance(statement, Let):
        return statement.pattern.names
    return (statement.name,) if isinstance(statement, Def) else ()


def defaults_of(definition: Def) -> dict[str, Node]:
    defaults = definition.defaults if isinstance(definition, DefWithDefaults) else ()
    names = [name.name for name in definition.parameters]
    return dict(zip(names[len(names) - len(defaults) :], defaults, strict=True))


def nesting(root: Node) -> int:
    depth, level = 0, [root]
    while level:
        depth, level = depth + 1, [child for node in level for child in node.children()]
    return depth
