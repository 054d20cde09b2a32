"""The IR: ten forms of node, to which all of the language is lowered.

For example, `let r = 3d6; r count 6` becomes this tree, in which the constants are left out:

    Block([r = Apply(DICE, ...)], Apply(COUNT, Apply(AS_POOL, Read(r)), ...))

A node never changes once it is made. Names have been resolved, so a `Read` holds its `Variable`.
This module also defines the types of what compiled code takes and returns.
"""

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
from oddsmith.model.values import KnownCards, Value, Values
from oddsmith.source import Span

_serials = count()
NO_ARGUMENTS = range(1)
"""The `arities` of a recipe that takes no arguments."""


class Marker(Enum):
    REJECTED = auto()
    """The result of a roll in which the `given` does not hold."""


class Variable:
    """A single definition of a name. Variables compare by identity, and sort by their `serial`."""

    __slots__ = ("is_recipe", "name", "serial", "settled")

    def __init__(self, name: str, settled: bool = False, is_recipe: bool = False) -> None:
        self.name = name
        self.settled = settled
        """Whether the variable is known never to hold a pool."""
        self.is_recipe = is_recipe
        self.serial = next(_serials)


def in_sequence(variables: Iterable[Variable]) -> tuple[Variable, ...]:
    """Returns the variables in a fixed order, so that a cache key made of them is repeatable."""
    return tuple(sorted(variables, key=lambda variable: variable.serial))


class Facts(NamedTuple):
    """The properties of a node or a procedure that `analysis.py` computes."""

    reads: frozenset[Variable] = frozenset()
    """The variables from outside that the code can read."""
    is_random: bool = False
    """Whether the code can roll dice of its own, or make a choice."""
    chooses: bool = False
    height: int = 1
    """How deeply the node's parts are nested."""
    depth: int = 1
    """Like `height`, but also counting the bodies of the procedures that are called."""
    may_be_slow: bool = False
    """Whether the code has a loop in it, or computes the odds of something, as `mean` does."""


class Procedure:
    """The code of a `def`, or of any other expression that is to be evaluated later."""

    body: Node

    def __init__(self, name: str, parameters: tuple[Variable, ...] = ()) -> None:
        self.name = name
        self.parameters = parameters
        self.recursive = False
        """Whether the procedure can lead to a call of itself."""
        self.plan: Variable | None = None
        """The hidden last parameter of a recursive `def`, which holds a `RecursionPlan`.

        Calls on the cycle pass their own plan on. A call from outside the cycle passes None.
        """
        self.arities = NO_ARGUMENTS
        """The numbers of arguments that the procedure accepts when it is used as a recipe."""
        self.facts = Facts()
        self.captures: tuple[Variable, ...] = ()
        """The outer variables that the body reads. A call copies them into the new frame."""


@final
class Recipe:
    """A closure: a procedure with the values of its captures, which can be called at any time."""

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
    """Stands for a value whose early evaluation failed. Its error is raised only if it is read."""

    def __init__(self, error: OddsmithError | Undecided) -> None:
        self.error = error
        self._key = (error.message, error.span) if isinstance(error, OddsmithError) else None

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return type(other) is Fault and self._key == other._key


class RecursionPlan:
    """Tells a recursive call how deep to go. `exact/recursion_plans.py` has the kinds of plan."""


Setting: TypeAlias = (
    "RecursionPlan | Die | Condition | Ranks | Ends | Chooser | Question | Tray | Span | Refusal"
)
"""An operand that is not a value of the language, but tells an operation how to work."""
Refusal: TypeAlias = "Callable[[], OddsmithError]"
Operand: TypeAlias = "Value | Pool | Recipe | Setting | Marker | Fault | None"
"""Anything that a variable can hold, or that an operation can be given."""
Operands: TypeAlias = "tuple[Operand, ...]"
Result: TypeAlias = "Operand | Odds[Operand]"
"""The result of a node. Only the exact back end gives `Odds`, and only for a random node."""
Frame: TypeAlias = "dict[Variable, Operand]"
"""The variables of one call. Code that binds more makes a copy, so its caller sees no change."""
Code: TypeAlias = "Callable[[Frame], Result]"
"""Compiled code that may give odds."""
DefiniteCode: TypeAlias = "Callable[[Frame], Operand]"
"""Compiled code that never gives odds, because it rolls nothing or because it rolls real dice."""


def are_plain(values: Operands) -> bool:
    """Whether the values hold no lazy pools, and so can be the key of a cache."""
    for value in values:
        if type(value) is not int and (
            isinstance(value, LazyPool) or (type(value) is Recipe and not value.is_plain)
        ):
            return False
    return True


class Pattern(NamedTuple):
    """The left side of a `let`: one variable, or several that unpack a list of the right length."""

    variables: tuple[Variable, ...]
    unpacks: bool = False

    def bind(self, frame: Frame, value: Operand) -> None:
        if self.unpacks:
            items = cast("Values", value)
            for index, variable in enumerate(self.variables):
                frame[variable] = items[index]
        else:
            frame[self.variables[0]] = value


class Gives(Enum):
    """Whether an operation's result is a settled value, a pool, or either of those."""

    VALUE = auto()
    POOL = auto()
    EITHER = auto()


class Effect(IntEnum):
    """The side effect of an operation. Each effect includes the ones before it."""

    NONE = auto()
    ROLLS = auto()
    CHOOSES = auto()


class Recipes(Enum):
    """How an operation uses the recipes among its operands."""

    ROLLED = auto()
    """The operation evaluates them, as `N of` does."""
    RELAYED = auto()
    """The operation's result is the result of the first recipe, as for a call."""
    PLAYED = auto()
    """The operation evaluates them and makes their choices itself, as `best` does."""
    MEASURED = auto()
    """The operation rolls nothing, but computes their odds, as `mean` does."""
    KEPT = auto()
    """The operation stores them in its result, as a record with `def` fields does."""


@dataclass(eq=False, repr=False)
class Operation:
    """A function of evaluated operands, together with what the analysis must know about it."""

    name: str
    """The name for printed blocks. A rewrite must match the operation itself, and not this."""
    function: Callable[..., Result]
    gives: Gives = Gives.VALUE
    effect: Effect = Effect.NONE
    recipes: Recipes = Recipes.ROLLED
    on_pools: bool = False
    """Whether the function takes the back end's `Pools` as its first argument."""
    passes_dice_on: bool = False
    """Whether the result is made of the dice of the first operand."""
    told: bool = False
    """Whether the operation gets a line in the story of a roll."""
    gives_a_number: bool = False
    """Whether the result is known to be a number. This only helps `value_flow.py`."""


class Form:
    """The base class of all nodes. `parts` are the nodes directly inside one."""

    __slots__ = ("facts", "parts", "span")

    def __init__(self, span: Span, parts: Iterable[Node] = ()) -> None:
        self.span = span
        self.parts = tuple(parts)
        self.facts: Facts | None = None

    def having(self, parts: Iterable[Node]) -> Self:
        """Returns a copy of the node with other parts."""
        twin = object.__new__(type(self))
        for detail in type(self).__slots__:
            setattr(twin, detail, getattr(self, detail))
        Form.__init__(twin, self.span, parts)
        return twin


@final
class Constant(Form):
    """Gives a fixed operand.

    `chances` names the parts of the value that are probabilities, with "" for the whole of it. It
    only decides whether the value is shown as a percentage.
    """

    __slots__ = ("chances", "value")

    def __init__(self, span: Span, value: Operand, chances: frozenset[str] = frozenset()) -> None:
        super().__init__(span)
        self.value = value
        self.chances = chances


@final
class Read(Form):
    """Gives the value of a variable."""

    __slots__ = ("variable",)

    def __init__(self, span: Span, variable: Variable) -> None:
        super().__init__(span)
        self.variable = variable


@final
class Apply(Form):
    """Evaluates every part, and then applies the operation to the results."""

    __slots__ = ("operation",)

    def __init__(self, span: Span, operation: Operation, *parts: Node) -> None:
        super().__init__(span, parts)
        self.operation = operation


@final
class Sum(Form):
    """Adds and subtracts its terms. Pools that are added are joined into one pool.

    If `keeps_dice` is false, nothing will look at the joined dice, so their totals may be added.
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
    """Evaluates the first part to get an index, and then only the other part with that index.

    False is 0 and true is 1, so the parts of an `if` are its condition, its `else` and its `then`.
    """

    __slots__ = ()


@final
class Block(Form):
    """Binds a pattern to each part in turn, as `let`s do. The last part is the result."""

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
    """A single `for` of a comprehension, whose parts are a list, a condition and a body.

    It gives the body's value for each item that passes the condition. If it `flattens`, those
    values are lists, and are joined. The result is a list if it is `ordered`, and otherwise a pool.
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
    """A `repeat`, whose parts are the start, limit, condition, step and result.

    `pattern` is bound to the state. Only the result can read `steps`.
    """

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
    """Calls a procedure. The parts are the arguments."""

    __slots__ = ("procedure",)

    def __init__(self, span: Span, procedure: Procedure, arguments: Iterable[Node] = ()) -> None:
        super().__init__(span, arguments)
        self.procedure = procedure


@final
class Defer(Form):
    """Gives the procedure as a `Recipe`, without calling it."""

    __slots__ = ("procedure",)

    def __init__(self, span: Span, procedure: Procedure) -> None:
        super().__init__(span)
        self.procedure = procedure


Node: TypeAlias = Constant | Read | Apply | Sum | Branch | Block | Each | Loop | Call | Defer


def bound_by(node: Node) -> list[Variable]:
    """Returns the variables that the node itself defines."""
    match node:
        case Block():
            return [variable for pattern in node.patterns for variable in pattern.variables]
        case Each():
            return list(node.pattern.variables)
        case Loop():
            return [*node.pattern.variables, node.steps]
    return []


def walk(*roots: Node, into_procedures: bool = True) -> Iterator[Node]:
    """Yields each node at or below the roots, once."""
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
    """Returns a value as it is, and a hand or some cards as the list of their faces."""
    if isinstance(operand, KnownCards):
        return operand.listed
    return operand.faces if isinstance(operand, Hand) else cast("Value", operand)
