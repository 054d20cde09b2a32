"""Basic blocks: the form in which loops and games are optimised.

The blocks are in static single assignment form. Each register is assigned in one place, and a
value that depends on the path taken is a parameter of the block where the paths meet. The loop
`repeat x = 0 until x >= 10 do x + d6` becomes:

    function(x.1):
      jump L1(x.1)
    L1(x.2):
      step L2
    L2:
      let %3 = x.2 >= 10
      branch %3: L4, L3
    L3:
      end x.2
    L4:
      roll %4 = x.2 + d6
      jump L1(%4)

An instruction computes an `Expression`, which is a piece of the IR of `core/ir.py`. The exact back
end evaluates it, so the blocks themselves need to know nothing about dice.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, Self, TypeAlias, final

from oddsmith.core import operations as ops
from oddsmith.core.analysis import reads
from oddsmith.core.clauses import COUNT
from oddsmith.core.ir import (
    Apply,
    Constant,
    Node,
    Operand,
    Operands,
    Operation,
    Read,
    Sum,
    Variable,
    in_sequence,
)
from oddsmith.core.substitution import operands
from oddsmith.errors import EvaluationError
from oddsmith.limits import tick
from oddsmith.maths.tail import Number
from oddsmith.solve.games.positions import Move
from oddsmith.source import Span

_serials = count()

TOGETHER = Operation("together", lambda *values: values)
"""Makes a tuple of any operands. Unlike a list of the language, it may hold dice or tails."""


@final
class Register:
    """Holds one value while the graph is explored. A `settled` register never holds dice."""

    __slots__ = ("name", "serial", "settled")

    def __init__(self, name: str = "", settled: bool = False) -> None:
        self.name, self.settled, self.serial = name, settled, next(_serials)


@final
@dataclass(frozen=True, slots=True)
class Known:
    """A value that is known while compiling."""

    value: Operand


@final
@dataclass(frozen=True, slots=True)
class Split:
    """A list or a record whose items are held separately. For a list, `names` is None."""

    items: tuple[Held, ...]
    names: tuple[str, ...] | None = None


Atom: TypeAlias = Register | Known
Held: TypeAlias = Register | Known | Split
"""How the graph holds a value."""
Input: TypeAlias = Held | Variable
"""The source of a value that an expression reads. A `Variable` comes from outside the loop."""


def registers_in(value: Input) -> Iterator[Register]:
    if type(value) is Register:
        yield value
    elif type(value) is Split:
        for item in value.items:
            yield from registers_in(item)


def substituted(value: Held, values: Mapping[Register, Held]) -> Held:
    if type(value) is Split:
        return Split(tuple([substituted(item, values) for item in value.items]), value.names)
    return values.get(value, value) if type(value) is Register else value


def oldest_first(registers: Iterable[Register]) -> tuple[Register, ...]:
    return tuple(sorted(registers, key=lambda register: register.serial))


class Expression(NamedTuple):
    """A node of the IR, with an input for each variable that it reads."""

    node: Node
    inputs: tuple[tuple[Variable, Input], ...] = ()

    @staticmethod
    def within(node: Node, scope: Mapping[Variable, Input]) -> Expression:
        """Looks up the node's variables. Those that the scope lacks are outside the loop."""
        return Expression(node, tuple([(v, scope.get(v, v)) for v in in_sequence(reads(node))]))

    @staticmethod
    def reading(span: Span, value: Input) -> Expression:
        variable = Variable("")
        return Expression(Read(span, variable), ((variable, value),))

    @staticmethod
    def applying(span: Span, operation: Operation, *values: Input) -> Expression:
        inputs = tuple([(Variable(""), value) for value in values])
        return Expression(Apply(span, operation, *[Read(span, v) for v, _ in inputs]), inputs)

    @property
    def registers(self) -> list[Register]:
        """The registers that the expression reads, each once."""
        found = [r for _, value in self.inputs for r in registers_in(value)]
        return list(dict.fromkeys(found))

    @property
    def has_split_inputs(self) -> bool:
        return any(type(value) is Split for _, value in self.inputs)

    @property
    def source(self) -> Input | None:
        """The value that the expression copies, or None if it computes something."""
        if isinstance(self.node, Constant):
            return Known(self.node.value)
        return self.inputs[0][1] if isinstance(self.node, Read) else None

    @property
    def operands(self) -> list[Held] | None:
        """The operands of a single operation or sum, or None if the expression does more.

        A list that is read as a pool only to be asked a question, as in `max(hp)`, is an operand.
        """
        if not isinstance(self.node, (Apply, Sum)):
            return None
        scope, found = dict(self.inputs), list[Held]()
        is_a_question = operands(self.node, ops.ASK, COUNT, ops.CONTAINS)
        for part in self.node.parts:
            (inner,) = (is_a_question and operands(part, ops.AS_POOL)) or (part,)
            if isinstance(inner, Constant):
                found.append(Known(inner.value))
            elif isinstance(inner, Read) and not isinstance(
                held := scope[inner.variable], Variable
            ):
                found.append(held)
            else:
                return None
        return found

    def having(self, values: Mapping[Register, Held]) -> Expression:
        """Returns the expression with these values in place of their registers."""
        inputs = [
            (variable, old if isinstance(old, Variable) else substituted(old, values))
            for variable, old in self.inputs
        ]
        return Expression(self.node, tuple(inputs))


class Shown(NamedTuple):
    """Values that a user may be shown. The expression has one input for each name."""

    expression: Expression
    names: tuple[str, ...]
    listing: frozenset[int] = frozenset()
    """The indexes of the names that nothing reads later, and that hold the list of options, as
    `moves` does in `choose(moves)`."""
    sources: frozenset[int] = frozenset()
    """The indexes of the names that are shown only because the options were made from them."""


Classifier: TypeAlias = Callable[[Operand], Hashable | None]
"""Gives the same key for values that have the same effect, or None if a value is unique."""


@dataclass(eq=False)
class Instruction:
    """The base class of instructions. Each evaluates an expression, and assigns its `targets`."""

    span: Span
    expression: Expression
    targets: tuple[Register, ...] = ()
    shown: Shown | None = field(default=None, kw_only=True)
    input_classes: Mapping[Register, Classifier] = field(default_factory=dict, kw_only=True)
    """Tells which values of an input are alike as far as this one expression is concerned."""

    @property
    def reads(self) -> list[Register]:
        shown = self.shown.expression.registers if self.shown else []
        return self.expression.registers + shown

    def having(self, values: Mapping[Register, Held]) -> Self:
        """Returns a copy that reads these values in place of their registers."""
        twin = copy(self)
        twin.expression = self.expression.having(values)
        if self.shown:
            twin.shown = self.shown._replace(expression=self.shown.expression.having(values))
        return twin


class Let(Instruction):
    """Computes a value without rolling dice."""


class Unpack(Instruction):
    """Puts each item of a list in a register. The list is known to have the right length."""


@dataclass(eq=False)
class Roll(Instruction):
    """Computes the odds of a value. Play goes on with each outcome."""

    lands: bool = True
    """Whether dice in the result get their faces now. If not, one later roll reads them."""
    move: Move = Move.PLAIN
    is_told: bool = False
    """Whether a story tells this roll, so that it must stay as the text has it."""
    inlined_from: Node | None = None


@dataclass(eq=False)
class Choose(Instruction):
    """Lets a player pick one item of a list."""

    move: Move = Move.PLAIN
    opposed: bool = False


@dataclass(eq=False)
class Reward(Instruction):
    """Adds a multiple of a value to the result of a game. The value may roll dice."""

    scale: Number = 1


@dataclass(eq=False)
class Terminator(Instruction):
    """The last instruction of a block, which says where play goes next."""

    successors: tuple[BasicBlock, ...] = ()


@dataclass(eq=False)
class Jump(Terminator):
    arguments: tuple[Atom, ...] = ()

    @property
    def reads(self) -> list[Register]:
        return [argument for argument in self.arguments if isinstance(argument, Register)]

    @staticmethod
    def to(span: Span, block: BasicBlock, arguments: Sequence[Atom] = ()) -> Jump:
        return Jump(span, nothing(span), successors=(block,), arguments=tuple(arguments))


class Branch(Terminator):
    """Goes to the successor whose index the expression reads. False is 0, and true is 1."""


@dataclass(eq=False)
class Step(Terminator):
    """Begins a step of one loop or recursion. It shows the state, and is alone in its block.

    Every cycle of blocks passes a step. Play goes on to the first successor. A loop whose limit
    is given from outside has a second successor, for the states in which that limit is reached.
    """

    is_counted: bool = False
    """Whether whoever walks the graph counts this step. One loop at most is counted."""
    counts_without_limit: bool = False
    """Whether the loop keeps its number of steps in a register, with no limit on that number."""
    stuck: Callable[[Operands], EvaluationError] | None = None
    """Makes the error for a state from which the loop never ends."""


class Convention(NamedTuple):
    """Says what a function that is called through the stack does with its result."""

    scale: Number | None
    """The multiple of the result that is added to the game's. If None, the result is returned."""
    settling: Operation | None
    returns: bool
    """False if the game ends with the function."""
    opposed: bool


@dataclass(eq=False)
class Call(Terminator):
    """Calls the recipe that the expression gives. A tail call has no successor."""

    convention: Convention = field(kw_only=True)


class Return(Terminator):
    """Hands a value to the successor of the call on top of the stack."""


@dataclass(eq=False)
class End(Terminator):
    """Gives the result of the loop, or adds a last multiple of a value to that of the game."""

    scale: Number = 1
    reads_steps: bool = False
    """Whether the expression has to wait until a walk has counted the loop's steps."""


def nothing(span: Span) -> Expression:
    return Expression(Constant(span, None))


class BasicBlock:
    """A run of instructions that is entered only at its top."""

    __slots__ = ("instructions", "parameters", "terminator")
    terminator: Terminator

    def __init__(self, *parameters: Register) -> None:
        self.parameters = parameters
        self.instructions: list[Instruction] = []

    @property
    def body(self) -> list[Instruction]:
        return [*self.instructions, self.terminator]


@dataclass(eq=False)
class Function:
    """The blocks of one loop or game, or of one procedure that a game calls through its stack."""

    entry: BasicBlock
    arguments: tuple[Held, ...] = ()
    """How each argument is spread over the parameters of the entry block."""
    classes: dict[Register, Classifier] = field(default_factory=dict)
    """Tells which values of a register are alike for all the rest of the function."""

    @property
    def is_counted(self) -> bool:
        """Whether the function is a loop whose steps are counted by whoever walks it."""
        return any(
            isinstance(b.terminator, Step) and b.terminator.is_counted for b in self.blocks()
        )

    def blocks(self) -> list[BasicBlock]:
        return reachable(self.entry)


def reachable(entry: BasicBlock) -> list[BasicBlock]:
    """Returns the blocks in reverse postorder: only an edge that closes a cycle leads backwards."""
    seen, order = {entry}, list[BasicBlock]()
    path = [(entry, iter(entry.terminator.successors))]
    while path:
        successors = path[-1][1]
        if (following := next((s for s in successors if s not in seen), None)) is None:
            order.append(path.pop()[0])
        else:
            seen.add(following)
            path.append((following, iter(following.terminator.successors)))
    tick()
    return order[::-1]
