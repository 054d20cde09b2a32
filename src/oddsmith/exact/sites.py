"""The control flow of a loop, a tail recursion or a game, and the Python that follows it.

Between two sites, code only looks things up in tables and branches on what it finds. So the Python
has no meaning of the language in it, and no text but numbered names.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from types import CodeType
from typing import NamedTuple, TypeAlias

from oddsmith.core.ir import Frame, Node, Operands, Operation, Variable
from oddsmith.errors import EvaluationError
from oddsmith.games.positions import Move
from oddsmith.maths.tail import Number
from oddsmith.solve.chain import END, STATE
from oddsmith.source import Span


class Register(NamedTuple):
    """A variable of the Python. It holds the number of a value."""

    serial: int
    name: str
    """What a strategy calls it, if anything."""

    def __str__(self) -> str:
        return f"r{self.serial}"


Registers: TypeAlias = "frozenset[Register]"


def listed(things: Iterable[object]) -> str:
    return "".join([f"{thing}, " for thing in things])


class Yields(Enum):
    """What a table has for a key."""

    VALUE = auto()
    """The number of a value, whose dice have landed."""
    PLACE = auto()
    """Which way a branch goes."""
    ROLL = auto()
    """The number of some odds, whose dice have landed."""
    ROLL_READ_ONCE = auto()
    """The same. A tail among them need not be named, and so its variance can still be added."""
    ODDS = auto()
    """The same, with pools left lazy."""


class Lookup(NamedTuple):
    """A table of what a node gives, for the values of its `keys`."""

    name: str
    node: Node
    keys: tuple[Variable, ...]
    known: Frame
    outer: dict[Variable, Variable]
    """For each other variable that it reads, which one outside the graph has its value."""
    yields: Yields


class Gathering(NamedTuple):
    """A table of what an operation gives for any number of values."""

    name: str
    operation: Operation
    span: Span


class Expression(NamedTuple):
    text: str
    reads: Registers = frozenset()
    opaque: Registers = frozenset()
    """Those that it does more with than test."""
    tests: tuple[tuple[Register, str], ...] = ()
    """Each table that gives a truth or a place from one register alone."""
    register: Register | None = None
    """Set if it is just that."""

    @staticmethod
    def of(register: Register) -> Expression:
        return Expression(str(register), frozenset([register]), frozenset([register]), (), register)

    @staticmethod
    def around(text: str, parts: Sequence[Expression]) -> Expression:
        reads = frozenset[Register]().union(*[part.reads for part in parts])
        opaque = frozenset[Register]().union(*[part.opaque for part in parts])
        return Expression(text, reads, opaque, tuple([t for part in parts for t in part.tests]))


class Kind(Enum):
    JOIN = auto()
    """Where branches meet. It alone makes no node."""
    STATE = auto()
    """The head of a loop or of a procedure. Every cycle passes a state, a call or a return."""
    CALL = auto()
    """Takes a stack and a recipe."""
    RETURN = auto()
    """Takes a stack and a value."""
    ROLL = auto()
    """Takes odds, and gives its body each outcome."""
    CHOICE = auto()
    """Takes options, and gives its body each."""
    REWARD = auto()
    """Takes odds, which are added to the game's result."""
    PAUSE = auto()
    """Does nothing, but its node takes the code after it off Python's stack."""
    END = auto()
    """Takes the odds of the result."""
    STOP = auto()
    """Takes the last state of a loop whose result is worked out afterwards."""


@dataclass(eq=False)
class Site:
    """A place in the code. With the values that are still to be read there, it is a node."""

    serial: int
    kind: Kind
    span: Span
    carried: tuple[Register, ...]
    """What the body reads from before the site."""
    parameters: tuple[Register, ...] = ()
    body: Code | None = None
    opposed: bool = False
    move: Move = Move.PLAIN
    tray: Register | None = None
    """Where dice are rolled again by choice: what tells the meaning of its numbers."""
    listing: Registers = field(default_factory=frozenset)
    """Of a choice: what it carries only since that is its list of options."""
    sources: Registers = field(default_factory=frozenset)
    """What it carries only since the options were made from that."""
    scale: Number = 1
    """Of a reward or an end."""
    stuck: Callable[[Operands], EvaluationError] | None = None
    """The error for a state from which there is no end, from the values of the parameters."""
    kept: Registers = field(default_factory=frozenset)
    """Those of a state's registers that are read from outside the graph."""

    @property
    def height(self) -> int:
        if self.kind in (Kind.END, Kind.STOP):
            return END
        if self.body is None or self.kind is Kind.STATE:
            return STATE
        return self.body.height + (self.kind is not Kind.JOIN)

    def source(self) -> list[str]:
        assert self.body
        head = f"def f{self.serial}({listed([*self.carried, *self.parameters])}):"
        return [head, *_indented(self.body)]


class Unit(NamedTuple):
    """Some sites, with the Python of their bodies and the tables that it reads."""

    sites: list[Site]
    tables: list[Lookup | Gathering]
    comprehensions: list[str]
    code: CodeType


class Let:
    def __init__(self, register: Register, value: Expression, then: Code) -> None:
        self.register, self.value, self.then = register, value, then
        self.live: Registers = then.live - {register} | value.reads
        self.height: int = then.height
        self.depth: int = then.depth
        """How deeply its branches and its calls are nested."""


class If:
    def __init__(self, place: Expression, ways: Sequence[Code]) -> None:
        self.place, self.ways = place, ways
        self.live: Registers = place.reads.union(*[way.live for way in ways])
        self.height: int = max([way.height for way in ways])
        self.depth: int = 1 + max([way.depth for way in ways])


class Jump:
    def __init__(self, site: Site, *arguments: Expression) -> None:
        self.site, self.arguments = site, arguments
        self.live: Registers = frozenset(site.carried).union(*[a.reads for a in arguments])
        self.height: int = max(site.height, STATE)
        may_go_on = site.kind in (Kind.JOIN, Kind.ROLL, Kind.CHOICE)
        self.depth: int = 1 + site.body.depth if site.body and may_go_on else 0


Code: TypeAlias = Let | If | Jump


def _indented(code: Code) -> list[str]:
    lines = []
    while isinstance(code, Let):
        lines.append(f"{code.register} = {code.value.text}")
        code = code.then
    if isinstance(code, If):
        lines.append(f"place = {code.place.text}")
        for place, way in enumerate(code.ways[1:], 1):
            lines += ["if place:" if len(code.ways) == 2 else f"if place == {place}:"]
            lines += _indented(way)
        lines += [line[1:] for line in _indented(code.ways[0])]
    else:
        site, operands = code.site, listed([*code.site.carried, *[a.text for a in code.arguments]])
        if site.kind is Kind.JOIN:
            lines.append(f"return f{site.serial}({operands})")
        else:
            lines.append(f"return n{site.serial}[({operands})]")
    return [" " + line for line in lines]
