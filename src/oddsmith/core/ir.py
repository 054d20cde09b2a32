"""The IR: ten forms, to which all of the language is lowered. No node changes once it is made."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from itertools import count
from typing import NamedTuple, Self, TypeAlias, cast, final

from oddsmith.errors import OddsmithError
from oddsmith.maths.odds import Odds
from oddsmith.maths.precision import Undecided
from oddsmith.model.conditions import Chooser, Condition
from oddsmith.model.dice import Die
from oddsmith.model.hand import Ends, Hand, Ranks
from oddsmith.model.lazy_pools import LazyPool, Pool
from oddsmith.model.questions import Question
from oddsmith.model.trays import Tray
from oddsmith.model.values import Value, Values
from oddsmith.source import Span

_serials = count()
NO_ARGUMENTS = range(1)


class Marker(Enum):
    REJECTED = auto()
    """The result of a roll in which the `given` does not hold."""


class Variable:
    """One definition of a name. The `serial` numbers put variables in a fixed order."""

    __slots__ = ("is_recipe", "name", "serial", "settled")

    def __init__(self, name: str, settled: bool = False, is_recipe: bool = False) -> None:
        self.name = name
        self.settled = settled
        """It never holds a pool."""
        self.is_recipe = is_recipe
        self.serial = next(_serials)


def in_sequence(variables: Iterable[Variable]) -> tuple[Variable, ...]:
    return tuple(sorted(variables, key=lambda variable: variable.serial))


class Facts(NamedTuple):
    """What the analysis knows of a node or a procedure."""

    reads: frozenset[Variable] = frozenset()
    """The variables from outside that it can read."""
    is_random: bool = False
    """Whether it can roll dice of its own, or choose."""
    chooses: bool = False
    height: int = 1
    """How deeply its parts are nested."""
    depth: int = 1
    """The same, counting into the procedures that it calls."""
    may_be_slow: bool = False
    """Whether it has a loop in it, or looks at the odds of something."""


class Procedure:
    """A `def`, or any expression that is to be worked out later."""

    body: Node

    def __init__(self, name: str, parameters: tuple[Variable, ...] = ()) -> None:
        self.name = name
        self.parameters = parameters
        self.recursive = False
        """Whether it can lead to a call of itself."""
        self.plan: Variable | None = None
        """The last parameter of a recursive `def`. Its cycles hand it on; others give None."""
        self.arities = NO_ARGUMENTS
        """As a recipe: how many arguments it can be given."""
        self.facts = Facts()
        self.captures: tuple[Variable, ...] = ()
        """What it reads from outside. A call copies those into the new frame."""


@final
class Recipe:
    """A procedure with the values of its captures: a call that can be made at any time."""

    __slots__ = ("_hash", "is_plain", "procedure", "values")

    def __init__(self, procedure: Procedure, values: Operands) -> None:
        self.procedure = procedure
        self.values = values
        self.is_plain = are_plain(values)
        self._hash = hash((procedure, values))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if type(other) is not Recipe or self._hash != other._hash:
            return False
        return self.procedure is other.procedure and self.values == other.values


@final
class Fault:
    """In place of a value that was worked out early: its error, which waits until it is read."""

    def __init__(self, error: OddsmithError | Undecided) -> None:
        self.error = error
        self._key = (error.message, error.span) if isinstance(error, OddsmithError) else None

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return type(other) is Fault and self._key == other._key


class Plan:
    """How a back end follows a group of procedures that call each other."""


Setting: TypeAlias = (
    "Plan | Die | Condition | Ranks | Ends | Chooser | Question | Tray | Span | Refusal"
)
"""What tells an operation how to do its work."""
Refusal: TypeAlias = "Callable[[], OddsmithError]"
Operand: TypeAlias = "Value | Pool | Recipe | Setting | Marker | Fault | None"
Operands: TypeAlias = "tuple[Operand, ...]"
Result: TypeAlias = "Operand | Odds[Operand]"
"""Only the exact back end gives `Odds`, and only for a node that is random."""
Frame: TypeAlias = "dict[Variable, Operand]"
"""The variables of one call. Whoever binds more makes a copy, so no caller sees a change."""
Code: TypeAlias = "Callable[[Frame], Result]"


def are_plain(values: Operands) -> bool:
    """Whether they hold no dice that are still to be looked at, and so can be a key."""
    for value in values:
        if type(value) is not int and (
            isinstance(value, LazyPool) or (type(value) is Recipe and not value.is_plain)
        ):
            return False
    return True


class Pattern(NamedTuple):
    """One variable, or several that take the items of a list that is known to fit."""

    variables: tuple[Variable, ...]
    unpacks: bool = False

    def bind(self, frame: Frame, value: Operand) -> None:
        if self.unpacks:
            items = cast("Values", value)
            for place, variable in enumerate(self.variables):
                frame[variable] = items[place]
        else:
            frame[self.variables[0]] = value


class Gives(Enum):
    VALUE = auto()
    POOL = auto()
    EITHER = auto()


class Effect(IntEnum):
    """Each has the ones before it."""

    NONE = auto()
    ROLLS = auto()
    CHOOSES = auto()


class Recipes(Enum):
    """What an operation does with the recipes among its operands."""

    ROLLED = auto()
    RELAYED = auto()
    """Its result is that of the first."""
    PLAYED = auto()
    """They are rolled, but their choices are its own."""
    MEASURED = auto()
    """They are not rolled: it sees their odds."""
    KEPT = auto()
    """They are put in its result, for later."""


@dataclass(eq=False, repr=False)
class Operation:
    """A function of worked-out operands, and what the analysis must know about it."""

    name: str
    """For people. A rewrite matches the operation itself."""
    function: Callable[..., Result]
    gives: Gives = Gives.VALUE
    effect: Effect = Effect.NONE
    recipes: Recipes = Recipes.ROLLED
    on_pools: bool = False
    """The function is first given the back end's `Pools`."""
    passes_dice_on: bool = False
    """The result is made of the dice of the first operand."""
    told: bool = False
    """It gets a line in the story of a roll."""


class Form:
    """What every node has. `parts` are the nodes directly inside it."""

    __slots__ = ("facts", "parts", "span")

    def __init__(self, span: Span, parts: Iterable[Node] = ()) -> None:
        self.span = span
        self.parts = tuple(parts)
        self.facts: Facts | None = None

    def having(self, parts: Iterable[Node]) -> Self:
        """The same node around other parts."""
        twin = object.__new__(type(self))
        for detail in type(self).__slots__:
            setattr(twin, detail, getattr(self, detail))
        Form.__init__(twin, self.span, parts)
        return twin


@final
class Constant(Form):
    __slots__ = ("value",)

    def __init__(self, span: Span, value: Operand) -> None:
        super().__init__(span)
        self.value = value


@final
class Read(Form):
    __slots__ = ("variable",)

    def __init__(self, span: Span, variable: Variable) -> None:
        super().__init__(span)
        self.variable = variable


@final
class Apply(Form):
    """Works out every part, then applies the operation."""

    __slots__ = ("operation",)

    def __init__(self, span: Span, operation: Operation, *parts: Node) -> None:
        super().__init__(span, parts)
        self.operation = operation


@final
class Sum(Form):
    """Terms, each with its sign. Pools that are added are joined.

    Unless it `keeps_dice`, nothing will look at the joined dice, so their totals may be added.
    """

    __slots__ = ("keeps_dice", "signs")

    def __init__(
        self, span: Span, signs: tuple[str, ...], terms: Iterable[Node], keeps_dice: bool = False
    ) -> None:
        super().__init__(span, terms)
        self.signs = signs
        self.keeps_dice = keeps_dice


@final
class Branch(Form):
    """The first part gives a place, or a truth. Of the others, only that one is worked out."""

    __slots__ = ()


@final
class Block(Form):
    """Binds a pattern to each part in turn. The part that is left over is the result."""

    __slots__ = ("patterns",)

    def __init__(self, span: Span, lets: Iterable[tuple[Pattern, Node]], result: Node) -> None:
        listed = list(lets)
        super().__init__(span, [*[value for _, value in listed], result])
        self.patterns = tuple([pattern for pattern, _ in listed])

    @property
    def lets(self) -> list[tuple[Pattern, Node]]:
        return list(zip(self.patterns, self.parts, strict=False))


@final
class Each(Form):
    """The parts are a list, a condition and a body. Gives the body for each item that passes.

    If it `flattens`, the body gives lists, which are joined. Unless `ordered`, it gives a pool.
    """

    __slots__ = ("flattens", "ordered", "pattern")

    def __init__(
        self, span: Span, pattern: Pattern, parts: Iterable[Node], flattens: bool = False
    ) -> None:
        super().__init__(span, parts)
        self.pattern = pattern
        self.flattens = flattens
        self.ordered = True


@final
class Loop(Form):
    """The parts are the start, limit, condition, step and result. Only the last sees `steps`."""

    __slots__ = ("pattern", "state_span", "steps")

    def __init__(
        self, span: Span, pattern: Pattern, steps: Variable, parts: Iterable[Node], state_span: Span
    ) -> None:
        super().__init__(span, parts)
        self.pattern = pattern
        self.steps = steps
        self.state_span = state_span


@final
class Call(Form):
    """The parts are the arguments."""

    __slots__ = ("procedure",)

    def __init__(self, span: Span, procedure: Procedure, arguments: Iterable[Node] = ()) -> None:
        super().__init__(span, arguments)
        self.procedure = procedure


@final
class Defer(Form):
    """Gives the procedure as a `Recipe`."""

    __slots__ = ("procedure",)

    def __init__(self, span: Span, procedure: Procedure) -> None:
        super().__init__(span)
        self.procedure = procedure


Node: TypeAlias = Constant | Read | Apply | Sum | Branch | Block | Each | Loop | Call | Defer


def bound_by(node: Node) -> list[Variable]:
    match node:
        case Block():
            return [variable for pattern in node.patterns for variable in pattern.variables]
        case Each():
            return list(node.pattern.variables)
        case Loop():
            return [*node.pattern.variables, node.steps]
    return []


def walk(*roots: Node, into_procedures: bool = True) -> Iterator[Node]:
    """Each node at or below the roots, once."""
    seen, waiting = set(roots), list(reversed(roots))
    while waiting:
        node = waiting.pop()
        yield node
        parts = node.parts
        if into_procedures and isinstance(node, (Call, Defer)):
            parts = *parts, node.procedure.body
        for part in reversed(parts):
            if part not in seen:
                seen.add(part)
                waiting.append(part)


def plain_value(operand: Operand) -> Value:
    """Of a value, or of dice that have landed: their faces."""
    return operand.faces if isinstance(operand, Hand) else cast("Value", operand)
