"""The code for each form of node when its parts are *definite*, that is, give operands and not
odds.

This is an ordinary interpreter. It runs everything for real dice, and everything that rolls nothing
for exact odds. It is the inner loop of a simulation, so common cases are written out. The closures
call each other directly, since `*arguments` and `map` would take room on the C stack.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias, cast

from oddsmith.core.analysis import facts
from oddsmith.core.backend import Invoke, Pools
from oddsmith.core.ir import (
    Apply,
    Block,
    Call,
    Code,
    Constant,
    DefiniteCode,
    Each,
    Frame,
    Loop,
    Node,
    Operand,
    Operands,
    Procedure,
    Read,
    Recipe,
    Result,
    Sum,
    Variable,
    plain_value,
)
from oddsmith.core.operations import SETTLE, TOTAL_EARLY, settle, total_early
from oddsmith.errors import EvaluationError, Located
from oddsmith.limits import budget, check_length, exceeded, tick
from oddsmith.maths.large_values import LEDGERS, LONG_LIST, checked_size
from oddsmith.model.checks import as_list
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import POOLS, Pool, has_placeholders
from oddsmith.model.operators import ARITHMETIC, add
from oddsmith.model.value_text import described, quoted, written
from oddsmith.model.values import KnownCards, Value, Values

_Term: TypeAlias = "Callable[[Frame], Value | Pool]"


def once(code: Code) -> Code:
    """Caches the code's result. It is not computed early, as it may be an error that is
    never met.
    """
    known: Result = None

    def cached(frame: Frame) -> Result:
        nonlocal known
        if known is None:
            known = code(frame)
        return known

    return cached


def _variable(node: Node) -> Variable | None:
    """Returns the variable if the node just reads one. Looking that up directly saves a call."""
    return node.variable if isinstance(node, Read) else None


def apply(node: Apply, function: Callable[..., Result], parts: Sequence[DefiniteCode]) -> Code:
    """Returns code that evaluates the parts, and applies the operation's `function` to them."""
    span = node.span
    if not parts:
        return lambda frame: function()
    first, second, start, end = parts[0], parts[-1], node.parts[0], node.parts[-1]
    variable = _variable(start)
    is_closed = not facts(end).reads and not facts(end).is_random
    constant: Result = None

    def of_one(frame: Frame) -> Result:
        try:
            result = function(frame[variable] if variable else first(frame))
            return checked_size(result) if LEDGERS else result
        except Located as error:
            error.locate(span)
            raise

    def of_a_pool(frame: Frame) -> Result:
        value = frame[variable] if variable else first(frame)
        try:
            return value if type(value) is int or type(value) is tuple else function(value)
        except Located as error:
            error.locate(span)
            raise

    def of_two(frame: Frame) -> Result:
        nonlocal constant
        try:
            a = frame[variable] if variable else first(frame)
            if (b := constant) is None:
                b = second(frame)
                constant = b if is_closed else None
            return checked_size(function(a, b)) if LEDGERS else function(a, b)
        except Located as error:
            error.locate(span)
            raise

    def of_several(frame: Frame) -> Result:
        try:
            result = function(*[part(frame) for part in parts])
            return checked_size(result) if LEDGERS else result
        except Located as error:
            error.locate(span)
            raise

    if node.operation is SETTLE or node.operation is TOTAL_EARLY:
        return of_a_pool
    return {1: of_one, 2: of_two}.get(len(parts), of_several)


def add_up(node: Sum, pools: Pools, parts: Sequence[DefiniteCode]) -> Code:
    """Returns the code of a sum. Two pools that are added are joined, and all else is settled."""
    first, *rest = cast("Sequence[_Term]", parts)
    terms = [(ARITHMETIC[sign], term) for sign, term in zip(node.signs[1:], rest, strict=True)]
    span, keeps_dice = node.span, node.keeps_dice

    def settled(term: Value | Pool) -> Value:
        return cast("Value", settle(pools, term))

    def joined(a: Pool, b: Pool) -> Value | Pool:
        if not keeps_dice:
            x, y = total_early(pools, a), total_early(pools, b)
            if not isinstance(x, POOLS) and not isinstance(y, POOLS):
                return add(cast("Value", x), cast("Value", y))
        return pools.join([a, b])

    def run(frame: Frame) -> Result:
        """Adds the terms from left to right, with a quick path for two numbers or two lists."""
        try:
            total = first(frame)
            for step, term in terms:
                value = term(frame)
                if type(value) is int is type(total) or type(value) is tuple is type(total):
                    total = step(total, value)
                elif step is add and isinstance(total, POOLS) and isinstance(value, POOLS):
                    total = joined(total, value)
                else:
                    total = step(settled(total), settled(value))
                if LEDGERS:
                    checked_size(total)
        except Located as error:
            error.locate(span)
            raise
        return total

    return run


def branch(test: DefiniteCode, branches: Sequence[Code]) -> Code:
    choice = cast("Callable[[Frame], int]", test)
    return lambda frame: branches[choice(frame)](frame)


def block(node: Block, values: Sequence[DefiniteCode], result: Code) -> Code:
    lets = list(zip(node.patterns, values, strict=True))

    def run(frame: Frame) -> Result:
        frame = frame.copy()
        for pattern, value in lets:
            pattern.bind(frame, value(frame))
        return result(frame)

    return run


def each(node: Each, parts: Sequence[DefiniteCode]) -> Code:
    """Returns the code of one `for` of a comprehension."""
    items, condition, body = cast("Sequence[Callable[[Frame], Values]]", parts)
    bind, flattens, span = node.pattern.bind, node.flattens, node.span
    always = isinstance(test := node.parts[1], Constant) and bool(test.value)

    def run(frame: Frame) -> Result:
        """Collects the items, and checks their size against the limits as it goes."""
        found: list[Value] = []
        inner, size = frame.copy(), 0
        try:
            for item in items(frame):
                tick()
                bind(inner, item)
                if always or condition(inner):
                    if flattens:
                        found += body(inner)
                        check_length(len(found), "items")
                    else:
                        found.append(value := body(inner))
                        if type(value) is tuple and (size := size + len(value)) > LONG_LIST:
                            check_length(size, "items")
            return as_list(found) if node.ordered else Hand.showing(as_list(found))
        except Located as error:
            error.locate(span)
            raise

    return run


def loop(node: Loop, pools: Pools, parts: Sequence[DefiniteCode]) -> Code:
    """Returns the code of a `repeat`, which raises an error if the loop is seen to be stuck."""
    start, limit, until, step, result = parts
    bind = node.pattern.bind

    def walk(frame: Frame, state: Operand, most: Operand) -> int:
        """Runs the loop from `state` for at most `most` steps, and returns how many it took."""
        # Brent's cycle check, over the steps since dice were last thrown.
        marker, marked_at, patience, throws, steps = state, 0, 1, pools.throws, 0
        bind(frame, state)
        while steps != most and not until(frame):
            tick()
            state, steps = step(frame), steps + 1
            bind(frame, state)
            if pools.throws != throws:
                marker, marked_at, patience, throws = state, steps, 1, pools.throws
            elif most is None and state == marker:
                raise stuck(node, state)
            elif steps - marked_at == patience:
                if most is None and 2 * patience > budget().limits.states:
                    raise exceeded("states", "this loop has too many states, or never ends")
                marker, marked_at, patience = state, steps, 2 * patience
        return steps

    def run(frame: Frame) -> Result:
        inner = frame.copy()
        try:
            inner[node.steps] = walk(inner, start(frame), limit(frame))
        except Located as error:
            error.locate(node.span)
            raise
        return result(inner)

    return run


def shown(state: Operand) -> str:
    """Returns a loop's state, or an argument, as text for an error message."""
    if isinstance(state, Hand) and not has_placeholders(state):
        return "the dice " + written(state.faces)
    if isinstance(state, KnownCards):
        return described(state)
    return "these dice" if isinstance(state, POOLS) else quoted(plain_value(state))


def stuck(node: Loop, state: Operand) -> EvaluationError:
    """Returns the error for a loop that never ends once it has reached this state."""
    names = node.state_span.text
    message = f"this loop can reach {names} = {shown(state)}, and from there it never ends"
    return EvaluationError(
        message,
        node.state_span,
        "Change `until` so that the loop stops there too, or add a `limit`.",
    )


def never_ends(procedure: Procedure, values: Operands) -> EvaluationError:
    """Returns the error for a recursion that never ends once it has made this call."""
    arguments = values[: len(procedure.parameters) - bool(procedure.plan)]
    listed = ", ".join(["..." if isinstance(a, Recipe) else shown(a) for a in arguments])
    text = f"{procedure.name}({listed})" if listed else procedure.name
    return EvaluationError(f"this can reach `{text}`, and from there the calls never end")


def call(node: Call, invoker: Callable[[Procedure], Invoke], parts: Sequence[DefiniteCode]) -> Code:
    """Returns code that evaluates the arguments, and calls the procedure with its captures."""
    arguments = list(zip(parts, map(_variable, node.parts), strict=True))
    captures = node.procedure.captures
    invoke: Invoke | None = None

    def run(frame: Frame) -> Result:
        nonlocal invoke
        values: Operands = ()
        try:
            for argument, variable in arguments:
                values += (frame[variable] if variable else argument(frame),)
            for captured in captures:
                values += (frame[captured],)
            invoke = invoke or invoker(node.procedure)
            return invoke(values)
        except Located as error:
            error.locate(node.span)
            raise

    return run
