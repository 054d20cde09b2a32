"""Lowers a loop, a tail recursion or a game to sites, by passing continuations.

Each method is given what is to be done with a node's result, and gives the code for both. So code
is made from its end, and knows what is still to be read.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from oddsmith.core import operations as ops
from oddsmith.core.analysis import is_quick, is_random, may_be_pool, reads
from oddsmith.core.calls import hands_on_a_plan, tail_positions
from oddsmith.core.choices import CHOOSE, OPPONENT, REROLL_ANY, SECRETLY
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    Frame,
    Loop,
    Node,
    Operand,
    Pattern,
    Procedure,
    Read,
    Recipe,
    Recipes,
    Sum,
    Variable,
)
from oddsmith.core.trees import block_of
from oddsmith.exact import choice_sites, leaves
from oddsmith.exact.continuations import Add, Bind, Context, Continuation, live
from oddsmith.exact.expressions import Environment, Expressions, Known, varying
from oddsmith.exact.leaves import UNLANDED, Lets, chooses, has_fresh_dice
from oddsmith.exact.linkage import Linkage
from oddsmith.exact.loop_sites import inner_loop
from oddsmith.exact.sites import (
    Code,
    Expression,
    If,
    Jump,
    Kind,
    Let,
    Register,
    Site,
    Unit,
    Yields,
)
from oddsmith.exact.slopes import multiple
from oddsmith.limits import tick
from oddsmith.rewrites.choices import as_recursion
from oddsmith.rewrites.projection import projected
from oddsmith.source import Span

_DEEPEST_CODE = 40
_MOST_FOLDED = 6


class _Step(NamedTuple):
    registers: tuple[Register, ...]
    unpacks: bool
    value: Node
    is_whole: bool = False
    """The value must stay one leaf."""


class Program:
    """The sites of one graph.

    A `literal` one keeps every name of the text, and leaves whole what does not choose.
    A `probe` ends at each loop that would have to count its steps without a limit.
    A game that `is_played` needs its policy, and not only its value.
    """

    def __init__(
        self,
        work_out: Callable[[Node, Frame], Operand],
        *,
        is_game: bool = False,
        literal: bool = False,
        probe: bool = False,
        is_played: bool = False,
    ) -> None:
        self.is_played = is_played
        self.is_game, self.literal, self.is_a_probe = is_game, literal, probe
        self.expressions = Expressions(work_out)
        self._new_sites: list[Site] = []
        self._units: list[Unit] = []
        self.counting: list[Site] = []
        """The heads of such loops."""
        self.lands_dice = False
        self.counts_steps = False
        """Whether each visit to a loop's head is counted as a step of the outermost loop.

        An inner loop must then stay a leaf, or its own steps would be counted too.
        """
        self.made_from: dict[Register, Iterable[Register]] = {}
        """For each `let` of a literal game that rolls nothing, what it reads."""
        self.linkage = Linkage(self)

    # Ways in

    def procedure(self, procedure: Procedure, k: Continuation, *, opposed: bool = False) -> Site:
        """Its head, which takes the arguments but for a plan, and then the captures."""
        captures: Environment = {v: self.register(v.name) for v in procedure.captures}
        return self.linkage.head(procedure, k, Context(captures, opposed))

    def game(self, recipe: Recipe) -> Site:
        procedure, lets = recipe.procedure, list[tuple[Register, Node]]()
        context, span = Context({}), procedure.body.span
        for variable, value in zip(procedure.captures, recipe.values, strict=True):
            context.environment[variable] = self._constant(variable, value, span, lets)
        code = self.lower(procedure.body, Add(), context)
        return self.site(Kind.STATE, span, self.after(lets, code, Context({})))

    def compiled(self) -> list[Unit]:
        """All so far. More is lowered when a call through the stack is first made."""
        expressions = self.expressions
        if self._new_sites:
            source = [line for site in self._new_sites if site.body for line in site.source()]
            source += [f"c{name} = {text}" for name, text in expressions.functions.items()]
            code = compile("\n".join(source), "<graph>", "exec")
            self._units.append(
                Unit(self._new_sites, expressions.tables, [*expressions.functions], code)
            )
            self._new_sites, expressions.tables, expressions.functions = [], [], {}
        return self._units

    # Small parts

    def register(self, name: str = "") -> Register:
        return self.expressions.register(name)

    def site(self, kind: Kind, span: Span, body: Code | None = None, *parameters: Register) -> Site:
        carried = tuple(sorted(body.live.difference(parameters))) if body else ()
        self._new_sites.append(
            Site(next(self.expressions.serials), kind, span, carried, parameters, body)
        )
        return self._new_sites[-1]

    def joined(self, code: Code, span: Span) -> Code:
        """The code, for several places to go on with."""
        if isinstance(code, Jump) and all(argument.register for argument in code.arguments):
            return code
        return Jump(self.site(Kind.JOIN, span, code))

    def shared(self, k: Continuation, span: Span) -> Continuation:
        return k._replace(then=self.joined(k.then, span)) if k.then else k

    def _constant(
        self, variable: Variable, value: Operand, span: Span, lets: list[tuple[Register, Node]]
    ) -> Known:
        if not (self.literal and self.is_game and variable.name):
            return Known(value)
        lets.append((self.register(variable.name), Constant(span, value)))
        return Known(value, lets[-1][0])

    def after(self, lets: Sequence[tuple[Register, Node]], code: Code, context: Context) -> Code:
        for register, value in reversed(lets):
            code = self.lower(value, Bind((register,), code), context)
        return code

    def temporary(self, span: Span, k: Continuation, context: Context) -> tuple[Register, Code]:
        """A register, and code that gives its value to the continuation."""
        register, variable = self.register(), Variable("")
        return register, self.leaf(Read(span, variable), k, context.having({variable: register}))

    # Leaves

    def leaf(self, node: Node, k: Continuation, context: Context) -> Code:
        span, environment = node.span, context.environment
        if isinstance(k, Add):
            if self.is_game and may_be_pool(node):
                node = Apply(span, ops.SETTLE, node)
            site = self.site(Kind.REWARD if k.then else Kind.END, span, k.then)
            site.scale = k.scale
            return Jump(site, self.expressions.of(node, environment, Yields.ODDS))
        if k.settling and may_be_pool(node):
            node = Apply(span, k.settling, node)
        if not k.unpacks:
            return self._bound(node, k.registers[0], k.then, context, lands=k.lands)
        return self._unpacked(
            Apply(span, ops.UNPACK, node, Constant(span, len(k.registers))), k, context
        )

    def _unpacked(self, node: Node, k: Bind, context: Context) -> Code:
        whole = self.register()
        code = k.then
        for place, register in enumerate(k.registers):
            if register in code.live:
                item = Expression.around(f"items[{whole}][{place}]", [Expression.of(whole)])
                code = Let(register, item, code)
        return self._bound(node, whole, code, context)

    def _bound(
        self, node: Node, register: Register, then: Code, context: Context, *, lands: bool = True
    ) -> Code:
        if not is_random(node):
            return Let(register, self.expressions.of(node, context.environment), then)
        self.lands_dice |= lands and not self.is_game and has_fresh_dice(node)
        yields = Yields.ROLL if register.name else Yields.ROLL_READ_ONCE
        odds = self.expressions.of(node, context.environment, yields if lands else Yields.ODDS)
        return Jump(self.site(Kind.ROLL, node.span, then, register), odds)

    def _chooses(self, node: Node) -> bool:
        """Outside a game a choice stays in its leaf, which raises the error when it is reached."""
        return self.is_game and chooses(node)

    def must_open(self, node: Node, context: Context) -> bool:
        if self._chooses(node):
            return True
        if not any(procedure.recursive for procedure, _ in context.open):
            return False
        own = {procedure.plan for procedure, _ in context.open}
        opened = {procedure for procedure, _ in context.open if procedure.recursive}
        return any(
            call.procedure in opened or (hands_on_a_plan(call) and reads(call.parts[-1]) <= own)
            for call in tail_positions(node)
            if isinstance(call, Call)
        )

    def _is_leaf(self, node: Node, k: Continuation, context: Context) -> bool:
        """It is best left whole if nodes that differ in something else can share its odds."""
        if self.must_open(node, context):
            return False
        registers = varying(node, context.environment)
        if not is_random(node) or self.literal:
            return True
        if isinstance(k, Bind) and k.unpacks and leaves.gives_several(node):
            return False
        if not registers:
            return True
        if leaves.enters_a_loop(node):
            return False
        if isinstance(k, Add) or not k.lands:
            return True
        if leaves.gives_several(node) or (
            isinstance(node, Branch) and not is_random(node.parts[0])
        ):
            return False
        keyed = leaves.with_keys(node, registers.keys(), [])
        keys = varying(keyed, context.environment).values()
        return not live(k).union(registers.values()).issubset(keys)

    # Forms

    def lower(self, node: Node, k: Continuation, context: Context) -> Code:
        tick()
        code = self._opened(node, k, context) or self.leaf(node, k, context)
        return Jump(self.site(Kind.PAUSE, node.span, code)) if code.depth > _DEEPEST_CODE else code

    def _opened(self, node: Node, k: Continuation, context: Context) -> Code | None:
        """None for a leaf."""
        if isinstance(node, Apply):
            if (code := self._transparent(node, k, context)) is not None:
                return code
        elif isinstance(node, (Branch, Block)) and isinstance(k, Bind) and k.unpacks:
            if not is_random(node) and not self.literal and leaves.gives_several(node):
                return self._control(node, k, context)
        if self._is_leaf(node, k, context):
            return None
        if isinstance(node, (Branch, Block, Loop)):
            return self._control(node, k, context)
        if isinstance(k, Add) and self._chooses(node):
            if (code := self._rewards(node, k, context)) is not None:
                return code
        lets: Lets = []
        if isinstance(node, Call):
            if any(map(self._chooses, node.parts)):
                rest = leaves.with_choices_named(node, lets)
                return self.block(lets, rest, k, context)
            if (code := self.linkage.call(node, k, context)) is not None:
                return code
        if not self._chooses(node):
            rest = leaves.with_rolls_named(node, lets)
            return self.block(lets, rest, k, context) if lets else None
        if (recursion := as_recursion(node)) is not None:
            return self.lower(recursion, k, context)
        if leaves.only_its_parts_choose(node):
            rest = leaves.with_choices_named(node, lets)
            return self.block(lets, rest, k, context)
        assert isinstance(node, Apply)
        return self._play(node, k, context)

    def _control(
        self, node: Branch | Block | Loop, k: Continuation, context: Context
    ) -> Code | None:
        if isinstance(node, Block):
            return self.block(node.lets, node.parts[-1], k, context)
        if isinstance(node, Loop):
            opens = self._chooses(node) or (leaves.enters_a_loop(node) and not self.counts_steps)
            return inner_loop(self, node, k, context) if opens else None
        k = self.shared(k, node.span)
        ways = [self.lower(way, k, context) for way in node.parts[1:]]
        return self.branch(node.parts[0], ways, context)

    def _transparent(self, node: Apply, k: Continuation, context: Context) -> Code | None:
        """For operations that the continuation can take over."""
        if node.operation in (ops.SETTLE, ops.TOTAL_EARLY) and is_random(node):
            if isinstance(k, Bind):
                settling = ops.SETTLE if k.settling is ops.SETTLE else node.operation
                return self.lower(node.parts[0], k._replace(settling=settling), context)
            if self.is_game or (
                node.operation is ops.TOTAL_EARLY and self.must_open(node, context)
            ):
                return self.lower(node.parts[0], k, context)
        if not isinstance(k, Bind):
            return None
        if node.operation is UNLANDED and self._chooses(node):
            return self.lower(node.parts[0], k._replace(lands=False), context)
        if node.operation is ops.UNPACK and k.unpacks:
            return self.lower(node.parts[0], k, context)
        if node.operation is ops.LIST and k.unpacks and len(node.parts) == len(k.registers):
            if self._chooses(node) or not self.literal:
                return self.after(list(zip(k.registers, node.parts, strict=True)), k.then, context)
        return None

    def branch(self, test: Node, ways: Sequence[Code], context: Context) -> Code:
        if isinstance(test, Constant) and isinstance(test.value, int):
            return ways[test.value]
        register, variable = self.register(), Variable("")
        read = self.expressions.of(Read(test.span, variable), {variable: register}, Yields.PLACE)
        k = Bind((register,), If(read, ways))
        is_compound = len(varying(test, context.environment)) > 1 and not is_random(test)
        if isinstance(test, Branch) and (is_compound or not self._is_leaf(test, k, context)):
            ways = [self.joined(way, test.span) for way in ways]
            inner = [self.branch(part, ways, context) for part in test.parts[1:]]
            return self.branch(test.parts[0], inner, context)
        if is_random(test):
            return self.lower(test, k, context)
        return If(self.expressions.of(test, context.environment, Yields.PLACE), ways)

    def block(self, lets: Lets, result: Node, k: Continuation, context: Context) -> Code | None:
        """None if it has dice that only a leaf can keep from landing."""
        must_open = self.must_open(block_of(result, lets, result), context)
        context, steps = context.having({}), list[_Step]()
        while lets:
            (pattern, value), later = lets[0], lets[1:]
            if pattern.unpacks or not self._is_alias(pattern.variables[0], value, context, steps):
                folded = self._folded(lets, result, context)
                if folded:
                    pattern, value, later, result = folded
                elif not must_open and has_fresh_dice(value):
                    return None
                registers = tuple([self.register(v.name) for v in pattern.variables])
                if self.literal and not is_random(value):
                    sources = varying(value, context.environment).values()
                    self.made_from.update(dict.fromkeys(registers, sources))
                context.environment.update(zip(pattern.variables, registers, strict=True))
                steps.append(_Step(registers, pattern.unpacks, value, is_whole=bool(folded)))
            lets = later
        code = self.lower(result, k, context)
        for registers, unpacks, value, is_whole in reversed(steps):
            lower = self._unpacked if is_whole else self.lower
            code = lower(value, Bind(registers, code, unpacks), context)
        return code

    def _folded(
        self, lets: Lets, result: Node, context: Context
    ) -> tuple[Pattern, Node, Lets, Node] | None:
        """The first `let`, or the first few if they share dice, as all that is asked of them."""
        first = lets[0][1]
        if self.literal or not is_random(first):
            return None
        of_dice = has_fresh_dice(first)
        if not of_dice and varying(first, context.environment):
            return None
        for count in range(1, min(len(lets), _MOST_FOLDED if of_dice else 1) + 1):
            if self._chooses(lets[count - 1][1]):
                break
            rest = Block(result.span, lets[count:], result)
            fixed = reads(rest).difference(varying(rest, context.environment))
            if found := projected(lets[:count], rest, fixed, of_dice=of_dice):
                pattern, roll, onward = found
                if isinstance(onward, Block):
                    return pattern, roll, onward.lets, onward.parts[-1]
                return pattern, roll, [], onward
        return None

    def _is_alias(
        self, variable: Variable, value: Node, context: Context, steps: list[_Step]
    ) -> bool:
        """Gives the variable a value that needs no code, if it has one."""
        environment = context.environment
        if known := self.expressions.known(value, environment):
            lets: list[tuple[Register, Node]] = []
            environment[variable] = self._constant(variable, known.value, value.span, lets)
            steps += [_Step((register,), False, constant) for register, constant in lets]
            return True
        if isinstance(value, Read) and not (self.literal and self.is_game):
            environment[variable] = environment.get(value.variable, value.variable)
            return True
        return False

    # Games

    def _play(self, node: Apply, k: Continuation, context: Context) -> Code | None:
        if any(map(is_random, node.parts)):
            lets: Lets = []
            rest = leaves.with_all_rolls_named(node, lets)
            return self.block(lets, rest, k, context)
        if node.operation is REROLL_ANY:
            return choice_sites.rerolling(self, node, k, context)
        if node.operation in (CHOOSE, SECRETLY):
            return choice_sites.from_a_list(self, node, k, context)
        (operand,) = node.parts
        assert node.operation.recipes is Recipes.RELAYED
        if node.operation is OPPONENT:
            context = context._replace(opposed=not context.opposed)
        if isinstance(operand, Defer):
            return self.lower(operand.procedure.body, k, context)
        return self.linkage.through_the_stack(operand, k, context)

    def _rewards(self, node: Node, k: Add, context: Context) -> Code | None:
        """What is added to a game's result is no part of its positions."""
        if isinstance(node, Sum):
            then = k.then
            for sign, term in reversed(list(zip(node.signs, node.parts, strict=True))):
                then = self.lower(term, Add(k.scale if sign == "+" else -k.scale, then), context)
            return then
        found = multiple(node, partial(self.expressions.number, environment=context.environment))
        # A strategy must show a name that the factor reads, unless steps could not be counted then.
        if found and self.literal and is_quick(node):
            own = varying(found[0], context.environment)
            found = found if own == varying(node, context.environment) else None
        if found:
            # The reward of nothing makes a truth its number, as the product does.
            rest = self.lower(found[0], k._replace(scale=k.scale * found[1]), context)
            return self.leaf(Constant(node.span, 0), Add(1, rest), context)
        return None
