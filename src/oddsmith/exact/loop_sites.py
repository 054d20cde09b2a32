"""A loop as sites: a head that holds its state, and a step that jumps back to it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, cast

from oddsmith.core import operations as ops
from oddsmith.core.analysis import reads
from oddsmith.core.definite import stuck
from oddsmith.core.ir import (
    Apply,
    Constant,
    Loop,
    Node,
    Operands,
    Read,
    Sum,
    Variable,
)
from oddsmith.errors import EvaluationError
from oddsmith.exact import leaves
from oddsmith.exact.continuations import Add, Bind, Context, Continuation, live
from oddsmith.exact.expressions import Known, varying
from oddsmith.exact.sites import (
    Code,
    Expression,
    Jump,
    Kind,
    Site,
)
from oddsmith.exact.slopes import slope
from oddsmith.maths.tail import Number
from oddsmith.model.values import Values

if TYPE_CHECKING:
    from oddsmith.exact.program import Program


def outermost_loop(program: Program, node: Loop) -> Site:
    """Its head. If it counts steps, whoever walks it does that, and works out the result."""
    head, inside = _head(program, node, Add(), Context({}), [])
    program.counts_steps = not leaves.is_plain_loop(node)
    if not program.counts_steps:
        done = program.lower(node.parts[-1], Add(), inside)
    else:
        read = list(varying(node.parts[-1], inside.environment).values())
        head.kept = frozenset(read)
        done = Jump(program.site(Kind.STOP, node.span), *map(Expression.of, read))
    head.body = program.branch(
        node.parts[2], [_step(program, node, head, inside, []), done], inside
    )
    return head


def _head(
    program: Program, node: Loop, k: Continuation, context: Context, more: list[Variable]
) -> tuple[Site, Context]:
    own = {v: program.register(v.name) for v in [*node.pattern.variables, *more]}
    head = program.site(Kind.STATE, node.span, None, *own.values())
    read = [r for part in node.parts[2:] for r in varying(part, context.environment).values()]
    head.carried = tuple(sorted(live(k).union(read)))
    head.stuck = partial(_stuck, node)
    return head, context.having({**own})


def _step(program: Program, node: Loop, head: Site, context: Context, more: list[Node]) -> Code:
    following = tuple([program.register(v.name) for v in node.pattern.variables])
    counters = [program.expressions.of(counter, context.environment) for counter in more]
    again = Jump(head, *map(Expression.of, following), *counters)
    return program.lower(node.parts[3], Bind(following, again, node.pattern.unpacks), context)


def inner_loop(program: Program, node: Loop, k: Continuation, context: Context) -> Code:
    span, (start, limit, until, _, result) = node.span, node.parts
    has_a_limit = not (isinstance(limit, Constant) and limit.value is None)
    reward: Number | None = 0
    if node.steps in reads(result):
        constant = partial(program.expressions.number, environment=context.environment)
        is_added = isinstance(k, Add) and not has_a_limit
        reward = slope(result, {node.steps: 1}, constant) if is_added else None
    is_probed = program.is_a_probe and reward is None and not has_a_limit
    most, steps = Variable(""), Read(span, node.steps)
    counters: list[Variable] = []
    if has_a_limit:
        counters = [node.steps, most]
    elif reward is None and not is_probed:
        counters = [node.steps]
    k = program.shared(k, span)
    head, inside = _head(program, node, k, context, counters)
    if reward is None and not has_a_limit:
        program.counting.append(head)
    if not counters:
        inside.environment[node.steps] = Known(0)

    if is_probed:
        done = program.leaf(Constant(span, 0), Add(), inside)
    else:
        done = program.lower(result, k, inside)
    following: list[Node] = [
        Sum(span, ("+", "+"), [steps, Constant(span, 1)]),
        Read(span, most),
    ]
    step = _step(program, node, head, inside, following[: len(counters)])
    if reward and isinstance(k, Add):
        step = program.leaf(Constant(span, 1), Add(k.scale * reward, step), inside)
    if has_a_limit:
        is_last = Apply(span, ops.COMPARISONS["=="], Read(span, node.steps), Read(span, most))
        done = program.joined(done, span)
        head.body = program.branch(
            is_last, [program.branch(until, [step, done], inside), done], inside
        )
    else:
        head.body = program.branch(until, [step, done], inside)

    first = tuple([program.register(v.name) for v in node.pattern.variables])
    given = list(
        zip([program.register() for _ in counters], [Constant(span, 0), limit], strict=False)
    )
    enter = Jump(head, *map(Expression.of, [*first, *[register for register, _ in given]]))
    entering = Bind(first, program.after(given, enter, context), node.pattern.unpacks)
    return program.lower(start, entering, context)


def _stuck(node: Loop, state: Operands) -> EvaluationError:
    names = cast("Values", state[: len(node.pattern.variables)])
    return stuck(node, names if node.pattern.unpacks else state[0])
