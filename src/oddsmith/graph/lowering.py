"""Lowers the IR of a loop, a tail recursion or a game to basic blocks, with no optimisation.

To open an expression is to turn its structure into blocks: an `if` into a branch, a `let` into an
instruction, a tail call into a jump. Lowering opens only what the exact back end could not
evaluate: the loop itself, and whatever holds a choice or a tail call. Every other expression
stays whole, as one `let` or one `roll`. `passes/inlining.py` opens more of them later.

Each expression is lowered for a destination, which says what becomes of its value.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple, TypeAlias, cast

from oddsmith.core import choices, ir
from oddsmith.core import operations as ops
from oddsmith.core.analysis import facts, is_quick, is_random, may_be_pool, reads
from oddsmith.core.definite import never_ends, stuck
from oddsmith.core.ir import Node, Operand, Operands, Operation, Procedure, Recipe, Variable
from oddsmith.core.substitution import operands
from oddsmith.core.tail_calls import is_recursive_call, tail_positions, written_parameters
from oddsmith.errors import EvaluationError
from oddsmith.graph.blocks import (
    TOGETHER,
    Atom,
    BasicBlock,
    Branch,
    Call,
    Choose,
    Convention,
    End,
    Expression,
    Function,
    Held,
    Input,
    Jump,
    Known,
    Let,
    Register,
    Return,
    Reward,
    Roll,
    Shown,
    Step,
    Unpack,
    nothing,
    registers_in,
)
from oddsmith.graph.evaluator import Evaluator
from oddsmith.graph.operands import (
    UNLANDED,
    Lets,
    named,
    only_operands_choose,
    with_choices_named,
    with_rolls_named,
)
from oddsmith.graph.options import Options
from oddsmith.graph.running_sums import ends_in_a_running_sum
from oddsmith.graph.slopes import Slopes, multiple
from oddsmith.limits import tick
from oddsmith.maths.tail import Number
from oddsmith.model.bags import Bag
from oddsmith.model.hand import Hand
from oddsmith.model.values import Values
from oddsmith.rewrites.choices import as_recursion
from oddsmith.solve.games.positions import Move, Showing
from oddsmith.source import Span

_DEEPEST_CALLS, _MOST_CALLS = 12, 200
"""How many calls with choices are opened in place. Further calls go through the stack, which is
slower to explore but keeps the code from growing exponentially."""

Scope: TypeAlias = Mapping[Variable, Input]


class Bind(NamedTuple):
    """A destination that passes the value to the one parameter of a block."""

    block: BasicBlock
    settling: Operation | None = None
    """An operation that adds up any dice in the value first, before they have to land."""
    lands: bool = True
    item_names: tuple[str, ...] = ()
    """The names that the items will get, if the value is a list that is about to be unpacked."""


class Pay(NamedTuple):
    """A destination that adds a multiple of the value to the result. With no block, play ends."""

    block: BasicBlock | None = None
    scale: Number = 1


Destination: TypeAlias = Bind | Pay


class Context(NamedTuple):
    scope: Scope
    opposed: bool = False
    """Whether the choices here are the opponent's."""
    recursions: tuple[tuple[Procedure, Destination], ...] = ()
    """The recursive procedures that are being lowered, each with where its result goes."""
    depth: int = 0

    def having(self, more: Scope) -> Context:
        return self._replace(scope={**self.scope, **more})


def has_a_limit(loop: ir.Loop) -> bool:
    limit = loop.parts[1]
    return not (isinstance(limit, ir.Constant) and limit.value is None)


def reads_steps(loop: ir.Loop) -> bool:
    return loop.steps in reads(loop.parts[-1])


class Lowering:
    """Builds one function. Instructions are added to the end of the current block."""

    def __init__(self, options: Options, evaluator: Evaluator) -> None:
        self._options, self._evaluator = options, evaluator
        self._entry = self._block = BasicBlock()
        self._returning: BasicBlock | None = None
        self._heads: dict[Hashable, BasicBlock] = {}
        self._waiting: list[tuple[BasicBlock, Procedure, Destination, Context]] = []
        self._constants: dict[Register, Held] = {}
        self._calls = 0

    # The kinds of function

    def loop(self, node: ir.Loop, scope: Scope, state: Sequence[Held]) -> Function:
        """Lowers a loop that starts from its arguments. Whoever walks it applies the limit."""
        span, (_, _, until, step, result) = node.span, node.parts
        head, context = self._loop_head(node, Context(scope), state)
        going_on, done = BasicBlock(), BasicBlock()
        assert isinstance(head.terminator, Step)
        head.terminator.is_counted = has_a_limit(node) or reads_steps(node)
        head.terminator.successors += (done,) * has_a_limit(node)
        self._branch(until, [going_on, done], context)
        self._block = going_on
        self._jump(span, head, self._bound(node.pattern, step, context))
        self._block = done
        if reads_steps(node):
            done.terminator = End(span, Expression.within(result, context.scope), reads_steps=True)
        else:
            self._send(result, Pay(), context)
        return self._finished(state)

    def tail_calls(self, procedure: Procedure, scope: Scope, arguments: Sequence[Held]) -> Function:
        self._enter_recursion(procedure.body.span, procedure, arguments, Pay(), Context(scope))
        return self._finished(arguments)

    def game(self, recipe: Recipe) -> Function:
        procedure, span = recipe.procedure, recipe.procedure.body.span
        # A solver starts from one node, so the game begins with a step whatever comes next.
        self._jump(span, start := BasicBlock())
        self._step(start, span)
        pairs = zip(procedure.captures, recipe.values, strict=True)
        scope = {variable: self._captured(span, variable.name, value) for variable, value in pairs}
        self._send(procedure.body, Pay(), Context(scope))
        return self._finished(())

    def _captured(self, span: Span, name: str, value: Operand) -> Input:
        if self._options.showing is not Showing.STORY or not isinstance(value, (Hand, Bag)):
            return self._alias(span, Known(value), name)
        # A story must see what is done with these dice, so they may not be folded as a constant.
        dice = Register(name)
        roll = Roll(span, Expression.reading(span, Known(value)), (dice,), is_told=True)
        self._block.instructions.append(roll)
        return dice

    def callee(self, procedure: Procedure, convention: Convention) -> Function:
        """Lowers a procedure for calls through the stack. Its captures are arguments too."""
        span, scale = procedure.body.span, convention.scale
        inputs = [*written_parameters(procedure), *procedure.captures]
        arguments = [Register(variable.name, variable.settled) for variable in inputs]
        if convention.returns:
            self._returning = BasicBlock(Register()) if scale is None else BasicBlock()
            value = self._returning.parameters[0] if scale is None else Known(0)
            self._returning.terminator = Return(span, Expression.reading(span, value))
        destination: Destination = Pay(self._returning, scale or 0)
        if scale is None and self._returning:
            destination = Bind(self._returning, convention.settling)
        context = Context(dict(zip(inputs, arguments, strict=True)), convention.opposed)
        if procedure.recursive:
            given = arguments[: len(arguments) - len(procedure.captures)]
            self._enter_recursion(span, procedure, given, destination, context)
        else:
            self._send(procedure.body, destination, context)
        return self._finished(arguments)

    def expression(self, expression: Expression) -> Function:
        """Makes a function that only evaluates the expression, for an analysis to look into."""
        span, arguments = expression.node.span, expression.registers
        value = self._evaluate(expression.node, Context(dict(expression.inputs)))
        self._block.terminator = End(span, Expression.reading(span, value))
        return self._finished(arguments)

    def fragment(self, node: Node, scope: Scope, destination: Bind) -> BasicBlock:
        """Opens the outermost construct of the node, and returns the first block of the result."""
        self._open(node, destination, Context(scope))
        return self._finished(()).entry

    def _finished(self, arguments: Sequence[Held]) -> Function:
        while self._waiting:
            self._block, procedure, destination, context = self._waiting.pop()
            self._send(procedure.body, destination, context)
        self._entry.parameters = tuple([r for held in arguments for r in registers_in(held)])
        return Function(self._entry, tuple(arguments))

    # Single instructions

    def _let(self, expression: Expression, name: str = "") -> Register:
        target = Register(name, settled=not may_be_pool(expression.node))
        self._block.instructions.append(Let(expression.node.span, expression, (target,)))
        if self._options.is_game and (known := self._known(expression)):
            self._constants[target] = known
        return target

    def _known(self, expression: Expression) -> Known | None:
        return self._evaluator.constant(expression.having(self._constants))

    def _number(self, node: Node, context: Context) -> Number | None:
        """Returns the node's value, if that is a number which is known before play."""
        known = self._known(Expression.within(node, context.scope))
        return known.value * 1 if known and isinstance(known.value, int | Fraction) else None

    def _alias(self, span: Span, value: Input, name: str) -> Input:
        """A name that a strategy may show gets a register of its own, even for a plain copy."""
        if name and self._options.showing:
            return self._let(Expression.reading(span, value), name)
        return value

    def _evaluate(self, node: Node, context: Context, name: str = "", lands: bool = True) -> Input:
        """Computes the node whole, with one instruction at most."""
        expression = Expression.within(node, context.scope)
        if (source := expression.source) is not None:
            return self._alias(node.span, source, name)
        if not is_random(node):
            return self._let(expression, name)
        target = Register(name, settled=not may_be_pool(node))
        is_told = self._options.showing is Showing.STORY
        roll = Roll(node.span, expression, (target,), lands, is_told=is_told)
        self._block.instructions.append(roll)
        return target

    def _atom(self, span: Span, value: Input) -> Atom:
        return value if isinstance(value, Atom) else self._let(Expression.reading(span, value))

    def _operand(self, node: Node, context: Context) -> Expression:
        return Expression.reading(node.span, self._atom(node.span, self._value(node, context)))

    def _jump(self, span: Span, block: BasicBlock, values: Sequence[Input] = ()) -> None:
        self._block.terminator = Jump.to(span, block, [self._atom(span, v) for v in values])

    def _branch(self, test: Node, ways: Sequence[BasicBlock], context: Context) -> None:
        index = self._operand(test, context)
        self._block.terminator = Branch(test.span, index, successors=tuple(ways))

    def _step(self, head: BasicBlock, span: Span, state: Sequence[Input] = ()) -> Step:
        """Makes the block the head of a loop, and goes on in a new block after it."""
        self._block = BasicBlock()
        shown = Shown(Expression.applying(span, TOGETHER, *state), ("",) * len(state))
        head.terminator = Step(span, nothing(span), successors=(self._block,), shown=shown)
        return head.terminator

    # Expressions

    def _must_open(self, node: Node, context: Context) -> bool:
        # Outside a game a choice stays whole, and raises its error if play reaches it.
        if self._options.is_game and facts(node).chooses:
            return True
        if not context.recursions:
            return False
        procedures = {procedure for procedure, _ in context.recursions}
        plans = {procedure.plan for procedure in procedures}
        return any(
            call.procedure in procedures
            or (is_recursive_call(call) and reads(call.parts[-1]) <= plans)
            for call in tail_positions(node)
            if isinstance(call, ir.Call)
        )

    def _value(
        self, node: Node, context: Context, name: str = "", item_names: tuple[str, ...] = ()
    ) -> Input:
        """Lowers the node, and returns where its value is."""
        if not self._must_open(node, context):
            return self._evaluate(node, context, name)
        after = BasicBlock(Register(name, settled=not may_be_pool(node)))
        self._open(node, Bind(after, item_names=item_names), context)
        self._block = after
        return after.parameters[0]

    def _send(self, node: Node, destination: Destination, context: Context) -> None:
        """Lowers the node, and ends the current block by passing its value to the destination."""
        span = node.span
        is_paid = self._options.is_a_mean and isinstance(destination, Pay)
        if self._must_open(node, context) or (is_paid and ends_in_a_running_sum(node)):
            self._open(node, destination, context)
        elif isinstance(destination, Bind):
            if destination.settling and may_be_pool(node):
                node = ir.Apply(span, destination.settling, node)
            value = self._evaluate(node, context, lands=destination.lands)
            self._jump(span, destination.block, [value])
        else:
            self._pay(node, destination, context)

    def _deliver(self, span: Span, value: Input, to: Destination, context: Context) -> None:
        variable = Variable("")
        self._send(ir.Read(span, variable), to, context.having({variable: value}))

    def _pay(self, node: Node, destination: Pay, context: Context) -> None:
        span = node.span
        if self._options.is_game and may_be_pool(node):
            node = ir.Apply(span, ops.SETTLE, node)
        # Only the odds of the value are needed, so its dice never have to land in a register.
        if is_random(node) or may_be_pool(node):
            expression = Expression.within(node, context.scope)
        else:
            expression = self._operand(node, context)
        if destination.block is None:
            self._block.terminator = End(span, expression, scale=destination.scale)
        else:
            self._block.instructions.append(Reward(span, expression, scale=destination.scale))
            self._jump(span, destination.block)

    def _open(self, node: Node, destination: Destination, context: Context) -> None:
        """Turns the node's outermost construct into blocks, which pass its value to the
        destination.
        """
        tick()
        match node:
            case ir.Block():
                self._block_of(node.lets, node.parts[-1], destination, context)
            case ir.Branch():
                ways = [BasicBlock() for _ in node.parts[1:]]
                self._branch(node.parts[0], ways, context)
                for block, way in zip(ways, node.parts[1:], strict=True):
                    self._block = block
                    self._send(way, destination, context)
            case ir.Loop():
                self._inner_loop(node, destination, context)
            case ir.Apply(operation=ops.SETTLE | ops.TOTAL_EARLY as settling, parts=(part,)):
                if isinstance(destination, Bind) and destination.settling is not ops.SETTLE:
                    destination = destination._replace(settling=settling)
                self._open(part, destination, context)
            case ir.Call() if not any(facts(part).chooses for part in self._choosers(node)):
                self._call(node, destination, context)
            case _:
                if not (isinstance(destination, Pay) and self._rewards(node, destination, context)):
                    self._operation(node, destination, context)

    def _choosers(self, node: Node) -> Sequence[Node]:
        """Returns the operands in which a choice would have to be opened."""
        return node.parts if self._options.is_game else ()

    def _block_of(self, lets: Lets, result: Node, to: Destination, context: Context) -> None:
        scope = dict(context.scope)
        context = context._replace(scope=scope)
        for pattern, value in lets:
            scope.update(zip(pattern.variables, self._bound(pattern, value, context), strict=True))
        self._send(result, to, context)

    def _bound(self, pattern: ir.Pattern, node: Node, context: Context) -> Sequence[Input]:
        """Lowers the node, and returns a value for each variable of the pattern."""
        span, names = node.span, tuple([variable.name for variable in pattern.variables])
        if not pattern.unpacks:
            return [self._value(node, context, names[0])]
        if (parts := operands(node, ops.UNPACK)) and self._must_open(node, context):
            listed = self._value(parts[0], context, item_names=names)
            whole: Input = self._let(
                Expression.applying(span, ops.UNPACK, listed, Known(len(names)))
            )
        else:
            whole = self._value(node, context)
        items = tuple([Register(name, settled=True) for name in names])
        source = Expression.reading(span, self._atom(span, whole))
        self._block.instructions.append(Unpack(span, source, items))
        return items

    # Loops

    def _loop_head(
        self, node: ir.Loop, context: Context, state: Sequence[Input], *counters: Variable
    ) -> tuple[BasicBlock, Context]:
        """Enters a loop with values for its state and its counters, and begins its first step."""
        variables = [*node.pattern.variables, *counters]
        head = BasicBlock(*[Register(variable.name, variable.settled) for variable in variables])
        self._jump(node.span, head, state)
        step = self._step(head, node.span, head.parameters[: len(node.pattern.variables)])
        step.stuck = partial(_stuck_in, node)
        return head, context.having(dict(zip(variables, head.parameters, strict=True)))

    def _inner_loop(self, node: ir.Loop, destination: Destination, context: Context) -> None:
        """Lowers a loop within a function. Its limit and its steps are part of its state."""
        span, (start, limit, until, step, result) = node.span, node.parts
        state = list(self._bound(node.pattern, start, context))
        reward = self._reward_per_step(node, destination, context)
        is_unbounded = reward is None and not has_a_limit(node)
        is_cut_short = is_unbounded and self._options.is_probe
        left, changes = Variable("", settled=True), dict[Variable, str]()
        if has_a_limit(node):
            state.append(self._value(limit, context))
            changes[left] = "-"
        # A strategy tells the positions of a limited loop apart by their steps.
        if (reward is None and not is_cut_short) or (has_a_limit(node) and self._options.showing):
            state.append(Known(0))
            changes[node.steps] = "+"
        head, inside = self._loop_head(
            node, context.having({node.steps: Known(0)}), state, *changes
        )
        cast("Step", head.terminator).counts_without_limit = is_unbounded

        going_on, done = BasicBlock(), BasicBlock()
        if has_a_limit(node):
            is_over = ir.Apply(
                span, ops.COMPARISONS["=="], ir.Read(span, left), ir.Constant(span, 0)
            )
            self._branch(is_over, [within_the_limit := BasicBlock(), done], inside)
            self._block = within_the_limit
        self._branch(until, [going_on, done], inside)

        self._block = going_on
        if reward and isinstance(destination, Pay):
            one = Expression.reading(span, Known(1))
            going_on.instructions.append(Reward(span, one, scale=destination.scale * reward))
        state = list(self._bound(node.pattern, step, inside))
        for counter, sign in changes.items():
            moved = ir.Sum(span, ("+", sign), [ir.Read(span, counter), ir.Constant(span, 1)])
            state.append(self._evaluate(moved, inside))
        self._jump(span, head, state)

        self._block = done
        if is_cut_short:
            self._pay(ir.Constant(span, 0), Pay(), inside)
        else:
            self._send(result, destination, inside)

    def _reward_per_step(self, node: ir.Loop, to: Destination, context: Context) -> Number | None:
        """Returns what each step adds to the game's result, or None if steps must be counted."""
        if not reads_steps(node):
            return 0
        if isinstance(to, Bind) or has_a_limit(node):
            return None
        return Slopes(partial(self._number, context=context)).of(node.parts[-1], {node.steps: 1})

    # Calls

    def _call(self, node: ir.Call, destination: Destination, context: Context) -> None:
        """Lowers a call: by inlining its body, as a jump into a recursion, or through the stack."""
        span, procedure = node.span, node.procedure
        pairs = zip(written_parameters(procedure), node.parts, strict=False)
        arguments = [
            self._value(argument, context, parameter.name) for parameter, argument in pairs
        ]
        self._calls += 1
        has_room = context.depth < _DEEPEST_CALLS and self._calls < _MOST_CALLS
        if not procedure.recursive and has_room:
            inside = context.having(dict(zip(procedure.parameters, arguments, strict=True)))
            self._send(procedure.body, destination, inside._replace(depth=context.depth + 1))
            return
        is_new = has_room and all(other is not procedure for other, _ in context.recursions)
        is_a_tail_call = any(_is_the_same(destination, own) for _, own in context.recursions)
        if procedure.recursive and (is_new or is_a_tail_call):
            self._enter_recursion(span, procedure, arguments, destination, context)
            return
        plan = [Known(None)] if procedure.plan else []
        captures = [context.scope.get(variable, variable) for variable in procedure.captures]
        making = Operation(procedure.name or "recipe", lambda *values: Recipe(procedure, values))
        recipe = Expression.applying(span, making, *arguments, *plan, *captures)
        self._call_through_the_stack(recipe, destination, context)

    def _enter_recursion(
        self,
        span: Span,
        procedure: Procedure,
        arguments: Sequence[Input],
        destination: Destination,
        context: Context,
    ) -> None:
        """Jumps to the head of a procedure. Each destination gets one copy of the procedure."""
        if isinstance(destination, Bind) and operands(procedure.body, ops.TOTAL_EARLY):
            destination = destination._replace(settling=destination.settling or ops.TOTAL_EARLY)
        scope = {variable: context.scope.get(variable, variable) for variable in procedure.captures}
        key = procedure, destination, context.opposed, *scope.values()
        parameters = written_parameters(procedure)
        is_new = key not in self._heads
        if is_new:
            self._heads[key] = BasicBlock(*[Register(v.name, v.settled) for v in parameters])
        self._jump(span, head := self._heads[key], arguments)
        if is_new:
            step = self._step(head, procedure.body.span, head.parameters)
            step.stuck = partial(never_ends, procedure)
            scope.update(zip(parameters, head.parameters, strict=True))
            scope.update({procedure.plan: Known(None)} if procedure.plan else {})
            recursions = (*context.recursions, (procedure, destination))
            inside = Context(scope, context.opposed, recursions, context.depth + 1)
            self._waiting.append((self._block, procedure, destination, inside))

    def _call_through_the_stack(
        self, recipe: Expression, to: Destination, context: Context
    ) -> None:
        span, is_paid = recipe.node.span, isinstance(to, Pay)
        convention = Convention(
            scale=to.scale if isinstance(to, Pay) else None,
            settling=to.settling if isinstance(to, Bind) else None,
            returns=to.block is not None,
            opposed=context.opposed,
        )
        self._block.terminator = call = Call(span, recipe, convention=convention)
        if to.block is not None and to.block is not self._returning:
            after = BasicBlock() if is_paid else BasicBlock(Register())
            after.terminator = Jump.to(span, to.block, after.parameters)
            call.successors = (after,)

    # Choices

    def _rewards(self, node: Node, destination: Pay, context: Context) -> bool:
        """Pays a sum term by term, and a multiple by scaling. Returns False for anything else.

        A term that is only added to the result then needs no register. So it is no part of any
        position, and `d6 + f(n - 1)` ends in a tail call.
        """
        scale = destination.scale
        if isinstance(node, ir.Sum):
            blocks = [BasicBlock() for _ in node.parts[1:]]
            for sign, term, after in zip(node.signs, node.parts, [*blocks, None], strict=True):
                paying = Pay(after or destination.block, scale if sign == "+" else -scale)
                self._send(term, paying, context)
                self._block = after or self._block
            return True
        if (found := multiple(node, partial(self._number, context=context))) is None:
            return False
        part, factor = found
        # In `k * choose([1, 2])`, a strategy should show `k`, so `k` must stay in a register. In
        # `k * f(n - 1)` it is more important that the call stays a tail call.
        if self._options.showing and is_quick(node) and reads(part) != reads(node):
            return False
        # Add a reward of 0, so that `true` becomes 1, as it does in `1 * true`.
        self._block.instructions.append(Reward(node.span, Expression.reading(node.span, Known(0))))
        self._send(part, destination._replace(scale=scale * factor), context)
        return True

    def _operation(self, node: Node, destination: Destination, context: Context) -> None:
        """Lowers an operation, a sum, a call or a comprehension that has a choice in it."""
        lets: Lets = []
        names = destination.item_names if isinstance(destination, Bind) else ()
        if isinstance(destination, Bind) and operands(node, UNLANDED):
            self._send(node.parts[0], destination._replace(lands=False), context)
            return
        if names and len(operands(node, ops.LIST)) == len(names):
            pairs = zip(node.parts, names, strict=True)
            rest = node.having([named(part, lets, name) for part, name in pairs])
        elif (recursion := as_recursion(node)) is not None:
            rest = recursion
        elif isinstance(node, ir.Call) or only_operands_choose(node):
            rest = with_choices_named(node, lets)
        elif isinstance(node, ir.Apply) and any(map(is_random, node.parts)):
            rest = with_rolls_named(node, lets)
        else:
            self._choice(cast("ir.Apply", node), destination, context)
            return
        self._block_of(lets, rest, destination, context)

    def _choice(self, node: ir.Apply, destination: Destination, context: Context) -> None:
        """Lowers a choice, or an operation such as `opponent` whose recipe has a choice."""
        span, operation, first = node.span, node.operation, node.parts[0]
        if operation is choices.REROLL_ANY:
            self._reroll_any(node, destination, context)
        elif operation in (choices.CHOOSE, choices.SECRETLY):
            move = Move.SECRET if operation is choices.SECRETLY else Move.PLAIN
            options, taken = self._operand(first, context), Register(settled=True)
            self._block.instructions.append(Choose(span, options, (taken,), move, context.opposed))
            self._deliver(span, taken, destination, context)
        else:
            assert operation.recipes is ir.Recipes.RELAYED
            if operation is choices.OPPONENT:
                context = context._replace(opposed=not context.opposed)
            if isinstance(first, ir.Defer):
                self._send(first.procedure.body, destination, context)
            else:
                recipe = Expression.within(first, context.scope)
                self._call_through_the_stack(recipe, destination, context)

    def _reroll_any(self, node: ir.Apply, destination: Destination, context: Context) -> None:
        """Lets the player pick the dice to keep, and then throws the others one by one.

        That way, all the paths to the same part of a hand meet in one node. If ties between
        options do not matter, the choice is made in two stages, which have far fewer moves.
        """
        span, (hand, limit), options = node.span, node.parts, self._options
        dice, most = self._value(hand, context), self._value(limit, context)

        def applied(operation: Operation, *values: Input) -> Register:
            return self._let(Expression.applying(span, operation, *values))

        def branch_on(test: Register) -> tuple[BasicBlock, BasicBlock]:
            ways = BasicBlock(), BasicBlock()
            self._block.terminator = Branch(span, Expression.reading(span, test), successors=ways)
            return ways

        if most != Known(None):
            some, self._block = branch_on(applied(ops.COMPARISONS["=="], most, Known(0)))
            self._deliver(span, dice, destination, context)
            self._block = some
        tray = applied(choices.TRAY, dice)
        kept = applied(choices.WHOLE, tray, dice)
        shown = Shown(Expression.applying(span, TOGETHER, tray), ("",))
        for stage in [None] if options.is_played or options.showing else [0, 1]:
            parts = Expression.reading(span, applied(choices.KEEPS, tray, kept, most, Known(stage)))
            kept = Register(settled=True)
            choice = Choose(span, parts, (kept,), Move.REROLL, context.opposed, shown=shown)
            self._block.instructions.append(choice)

        head = BasicBlock(part := Register(settled=True))
        self._jump(span, head, [kept])
        self._step(head, span)
        self._block, whole = branch_on(applied(choices.IS_WHOLE, tray, part))
        throw, more = Expression.applying(span, choices.THROW, tray, part), Register(settled=True)
        self._block.instructions.append(Roll(span, throw, (more,), move=Move.REROLL, shown=shown))
        self._jump(span, head, [more])
        self._block = whole
        self._deliver(span, applied(choices.HAND, tray, part), destination, context)


def _is_the_same(destination: Destination, other: Destination) -> bool:
    """Whether a call for one destination is a tail call in a procedure lowered for the other."""
    if isinstance(destination, Pay) and isinstance(other, Pay):
        # `-f(...)` needs only one more copy of `f`, while `0.9 * f(...)` would need no end of them.
        return destination.block is other.block and abs(destination.scale) == abs(other.scale)
    return destination.block is other.block


def _stuck_in(loop: ir.Loop, state: Operands) -> EvaluationError:
    return stuck(loop, cast("Values", state) if loop.pattern.unpacks else state[0])
