"""The AST: immutable nodes, each with its span in the source.

`builder.py` makes most nodes from text. A few have no syntax, and are made for parameters that come
from Python, for a `use ... with`, or by `dialects/`. `frontend/` lowers them all to the IR.

Stored pickles name these classes and their fields, so neither can be renamed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeGuard, TypeVar, dataclass_transform

from oddsmith.maths.odds import Odds
from oddsmith.model.dice import Die
from oddsmith.model.values import Value
from oddsmith.notices import Notice
from oddsmith.source import Span

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True)
def _node(cls: type[_Class]) -> type[_Class]:
    """Makes a class a frozen dataclass that inherits `==` and `repr` from `Node`.

    Generating those methods, or a docstring, for each class would slow down start-up.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__
    return dataclass(frozen=True, eq=False, repr=False)(cls)


@_node
class Node:
    """The base class of all nodes. Two nodes are equal if their types and fields are."""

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
        """Yields this node and all its descendants, in source order."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(node.children()))


@_node
class Literal(Node):
    """A number, `true`, `false` or a text. A literal made for a parameter may also be a list."""

    value: Value


@_node
class Percentage(Literal):
    """A number that is written with a percent sign. The value of `60%` is 3/5."""


@_node
class Verbatim(Literal):
    """A label that is shown as it is, without filling in `{braces}`, such as another tool's."""


@_node
class Name(Node):
    """A name, in the case-folded form by which names are compared."""

    name: str


@_node
class RecipeName(Name):
    """A parameter or a `for` name with `def` before it: the `x` of `def twice(def x) = x + x`."""


@_node
class RecordOf(Node):
    """`[hits: 2, banes: 1]`"""

    names: tuple[str, ...]
    values: tuple[Node, ...]


@_node
class RecipeField(Node):
    """The value of a field with `def` before it: the `d12` of `[def dmg: d12]`."""

    value: Node


@_node
class Field(Node):
    """`target.name`"""

    target: Node
    name: str
    name_span: Span


@_node
class Group(Node):
    """`(inner)`"""

    inner: Node


@_node
class ListOf(Node):
    """`[1, 2, 5..7]`"""

    items: tuple[Node, ...]


class TextColumn(NamedTuple):
    """A column of a spreadsheet that is text, with the first cell that is not a number or dice."""

    field: str
    cell: Span
    texts: frozenset[str]
    """The texts of all the column's cells."""
    is_mostly_numbers: bool


@_node
class DataFile(Node):
    """The `use "roster.csv"` of `let units = use "roster.csv"`, before the file is read."""

    path: str


@_node
class Spreadsheet(ListOf):
    """The list of records that replaces a `DataFile`. `path` is the file that was read."""

    path: str
    text_columns: tuple[TextColumn, ...]


@_node
class Range(Node):
    """`low..high`"""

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
    """`[body for x in items if condition]`"""

    body: Node
    loops: tuple[Each, ...]
    condition: Node | None


@_node
class Face(Node):
    """`value` or `value: weight`, inside `d{...}` or `deck{...}`."""

    value: Node
    weight: Node | None


@_node
class Deck(Node):
    """`deck{1..13: 4}`"""

    faces: tuple[Face, ...]


@_node
class OwnDie(Node):
    """A die with custom faces, such as `d{1, 2, 2}` or `dF`."""

    faces: tuple[Face, ...]


@_node
class SidedDie(Node):
    """`d6` or `d(sides)`"""

    sides: Node


@_node
class Dice(Node):
    """`3d6`, or `d6` with no count."""

    count: Node | None
    die: OwnDie | SidedDie


@_node
class Of(Node):
    """`count of mechanic`, as in `6 of 4d6kh3`."""

    count: Node
    mechanic: Node


@_node
class Supplied(Node):
    """A single roll of a distribution that came from outside the text, as a parameter."""

    odds: Odds[Value]


@_node
class SuppliedRanges(Node):
    """A parameter that was written with a range, as in `--set crit=19..20`.

    The `written` expression is kept, because a test reads a range as an interval and not a list.
    """

    written: Node
    value: Value


@_node
class PythonCall(Node):
    """The body of a function that was passed in from Python. It returns a value or a die."""

    function: Callable[..., Value | Die]
    arguments: tuple[Name, ...]


@_node
class Omitted(Node):
    """An argument that was left out, so that a `PythonCall` uses the function's own default."""


@_node
class Call(Node):
    function: Name
    arguments: tuple[Node, ...]


@_node
class Named(Node):
    """A named argument: the `ac: 18` of `hit(5, ac: 18)`."""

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
    """`target[index]`"""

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
    """A chain of operators of one precedence, such as `a + b - c`, applied from left to right.

    There is one operator fewer than there are operands.
    """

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
    """`a and b and c`, or the same with `or`."""

    operator: str
    operands: tuple[Node, ...]


@_node
class If(Node):
    condition: Node
    then: Node
    otherwise: Node


@_node
class Test(Node):
    """A condition on a face, such as `>=6`. A bare operand, such as `6` or `1..2`, has no sign."""

    sign: str | None
    operand: Node


@_node
class Rank(Node):
    """`highest 3`, `lowest` or `middle n`"""

    end: str
    amount: Node | None


@_node
class Rule(Node):
    """`test as value`. In `other as value`, the test is None."""

    test: Test | None
    value: Node


@_node
class Clause(Node):
    """The base class of clauses. `subject` is the expression to the left of the clause.

    `short` is true if the clause was written in shorthand, such as `kh3`.
    """

    subject: Node
    short: bool


@_node
class Keep(Clause):
    """`4d6 keep highest 3`, or `4d6 drop lowest` if `keeps` is false."""

    keeps: bool
    choice: Test | Rank


@_node
class Reroll(Clause):
    """`5d6 reroll <5 limit 2`, or `2d6 reroll while 1` if `repeatedly` is true."""

    choice: Test | Rank
    limit: Node | None
    repeatedly: bool


@_node
class Explode(Clause):
    """`3d6 explode 6 depth 2`, or the same with `compound`.

    The shorthand `!` and `!!` has no test, and applies to each die's highest face.
    """

    test: Test | None
    depth: Node | None
    compounds: bool


@_node
class Count(Clause):
    """`5d10 count >=8 as 1, 10 as 2`. A plain `count >=8` has one rule, with the value 1."""

    rules: tuple[Rule, ...]


@_node
class Match(Clause):
    """`2d6 match <=6 as "miss", other as "hit"`"""

    rules: tuple[Rule, ...]


@_node
class Pattern(Node):
    """The target of a binding: `a`, or `[a, b]`, which unpacks a list."""

    names: tuple[Name, ...]
    unpacks: bool


@_node
class Repeat(Node):
    """`repeat state = start until condition limit n do step yield result`"""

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
    """`def hit(bonus, ac = 15) = ...`"""

    defaults: tuple[Node, ...]
    """The default values of the last parameters, in order."""


@_node
class Block(Node):
    """`{ let a = d6; a * a }`"""

    definitions: tuple[Let | Def, ...]
    result: Node


@_node
class Given(Node):
    """`expression given condition`"""

    expression: Node
    condition: Node


@_node
class Alias(Node):
    """Makes `name` mean whatever `other` means. `frontend/plan.py` binds parameters with these."""

    name: str
    other: str


@_node
class Output(Node):
    """`"label": expression given g for x in items if condition`

    Everything but the expression is optional.
    """

    label: Literal | None
    expression: Node
    given: Node | None
    loops: tuple[Each, ...]
    condition: Node | None


@_node
class Translated(Output):
    """An output that was translated from another tool's notation."""

    notices: tuple[Notice, ...]
    is_further: bool
    """Whether an earlier roll is on the same line. Each roll gets a row, but a caller that wants
    one result gets the line's first.
    """


@_node
class Expect(Output):
    """`expect "label": condition for x in items`, a design target. It is not a row of a table."""


@_node
class Note(Node):
    """`note "text"`, a paragraph of prose in the report."""

    text: str


@_node
class TableStart(Node):
    """`table "Title" at least`, which starts a new table for the outputs below it."""

    title: str | None
    view: str


@_node
class FileStart(TableStart):
    """Marks where the statements of one file begin, if several files are run together."""

    name: str


@_node
class TableBy(TableStart):
    """`table "Title" mean by ac`, which shows one figure for each value of a `for` name."""

    figure: str
    by: str


@_node
class TableRanked(TableStart):
    """`table highest 3 by hits` or `table closest 3 to d20`: a search for the best rows.

    `keep` is the number of rows to show, or None for all. `wanted` is the output after `to`.
    """

    order: str
    """`lowest`, `highest` or `closest`"""
    keep: int | None
    field: str | None
    wanted: Output | None


@_node
class Use(Node):
    """`use "rules.dice"`"""

    path: str


@_node
class UseWith(Use):
    """`use "rules.dice" with bonus = 9, ac = 15`"""

    settings: tuple[Let, ...]


@_node
class Setting(Let):
    """A value from a `use ... with`, which replaces a `let` of the used file."""


@_node
class SettingOfARoll(Setting):
    """A setting that replaces a `let` that rolls dice.

    If a parameter with dice later replaces this setting, those dice are also rolled only once.
    """


@_node
class RecipeSetting(Def):
    """A setting in which dice replace a plain value. The dice are rolled afresh at each use."""


@_node
class AnyDice(Node):
    """A whole program in AnyDice's language. Its outputs are skipped if `shows` is false."""

    shows: bool


Statement = Let | Def | Output | Note | TableStart | Use | AnyDice


@_node
class Program(Node):
    statements: tuple[Statement, ...]


def ungrouped(node: Node) -> Node:
    """Returns the node without any parentheses around it."""
    while isinstance(node, Group):
        node = node.inner
    return node


def makes_rows(statement: object) -> TypeGuard[Output]:
    """Whether the statement is an output that goes into a table, and not an expectation."""
    return isinstance(statement, Output) and not isinstance(statement, Expect)


def defined_by(statement: Node) -> tuple[Name, ...]:
    """Returns the names that a `let` or a `def` defines, and nothing for another statement."""
    if isinstance(statement, Let):
        return statement.pattern.names
    return (statement.name,) if isinstance(statement, Def) else ()


def defaults_of(definition: Def) -> dict[str, Node]:
    """Returns the default value of each parameter that has one, by the parameter's name."""
    defaults = definition.defaults if isinstance(definition, DefWithDefaults) else ()
    names = [name.name for name in definition.parameters]
    return dict(zip(names[len(names) - len(defaults) :], defaults, strict=True))


def nesting(root: Node) -> int:
    """Returns the depth of the tree, without using recursion."""
    depth, level = 0, [root]
    while level:
        depth, level = depth + 1, [child for node in level for child in node.children()]
    return depth
