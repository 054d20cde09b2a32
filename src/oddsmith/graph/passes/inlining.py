"""Opens the expressions that are better run as several small instructions than as one large one.

    before                                   after
    roll %3 = `[a - d6, b - d8]`(a, b)       roll %3 = a - d6
                                             roll %4 = b - d8
                                             let %5 = list(%3, %4)

The exact back end evaluates an instruction once for each combination of the registers that it
reads, and each outcome of a roll is a move of the graph. Here the whole roll would be evaluated
for every pair of `a` and `b`, with 48 moves. The two rolls are evaluated once for each `a` and
once for each `b`, with 6 and 8 moves.

Opening an expression never changes a result, so the pass is free to guess. It guesses that a list
keeps, throughout a loop, the shape that it has at the start.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Mapping, Set

from oddsmith.core import ir
from oddsmith.core import operations as ops
from oddsmith.core.analysis import SHALLOW, facts, is_random, may_be_pool, reads
from oddsmith.core.clauses import DICE_ONLY
from oddsmith.core.ir import Node, Variable
from oddsmith.core.substitution import operands
from oddsmith.core.tail_calls import is_tail_recursive
from oddsmith.graph.blocks import (
    BasicBlock,
    Branch,
    End,
    Expression,
    Function,
    Held,
    Input,
    Instruction,
    Jump,
    Known,
    Let,
    Register,
    Return,
    Roll,
    Split,
    Step,
    Terminator,
    nothing,
    reachable,
    substituted,
)
from oddsmith.graph.dataflow import Liveness
from oddsmith.graph.evaluator import Evaluator
from oddsmith.graph.lowering import Bind, Lowering, has_a_limit, reads_steps
from oddsmith.graph.operands import (
    Lets,
    draws_known_hands,
    gives_a_collection,
    gives_dice,
    has_fresh_dice,
    with_operands_named,
)
from oddsmith.graph.options import Options, Pass
from oddsmith.graph.passes import unrolling
from oddsmith.graph.passes.propagation import Simplifier
from oddsmith.graph.passes.splitting import items_of, new_registers, shape_of
from oddsmith.limits import tick
from oddsmith.source import Span

_MOST_OPENED = 1_500
"""How many expressions are opened in one function. The time to compile grows with this."""
_DEEPEST = 40
"""How deeply openings are nested. Each level takes a few frames of Python's stack."""

_Scope = Mapping[Variable, Input]


class Mistakes:
    """The guesses that the later passes have shown to be wrong, for the next attempt to avoid."""

    def __init__(self) -> None:
        self.whole_nodes: set[Node] = set()
        self.split_states: set[tuple[Span, int]] = set()
        """The loops, each with the index of a name in its state, that were guessed to be split."""
        self.whole_states: set[tuple[Span, int]] = set()

    def learn_from(self, function: Function) -> bool:
        """Looks at the optimised function, and returns whether it shows any new mistake."""
        before = len(self.whole_nodes) + len(self.whole_states)
        # Inlining counts on folding to keep named dice from landing. Where folding has failed,
        # the expression that names the dice is better left to the exact back end.
        self.whole_nodes.update(
            [r.inlined_from for r in rolls_that_land_dice(function) if r.inlined_from]
        )
        for block in function.blocks():
            if isinstance(step := block.terminator, Step) and step.shown:
                for index, (_, value) in enumerate(step.shown.expression.inputs):
                    if isinstance(value, Register) and (step.span, index) in self.split_states:
                        self.whole_states.add((step.span, index))
        return len(self.whole_nodes) + len(self.whole_states) > before


def rolls_that_land_dice(function: Function) -> list[Roll]:
    rolls = [i for block in function.blocks() for i in block.instructions if isinstance(i, Roll)]
    return [roll for roll in rolls if roll.lands and has_fresh_dice(roll.expression.node)]


def inline(function: Function, options: Options, evaluator: Evaluator, mistakes: Mistakes) -> None:
    """Changes the function in place."""
    inliner = _Inliner(options, evaluator, mistakes, is_counted=function.is_counted)
    inliner.region(function.blocks(), frozenset(), 0)


class _Inliner:
    """Walks the blocks in order, guesses the shape of each value, and opens what is worth it."""

    def __init__(
        self, options: Options, evaluator: Evaluator, mistakes: Mistakes, *, is_counted: bool
    ) -> None:
        self._passes, self._evaluator, self._mistakes = options.passes, evaluator, mistakes
        self._whole = set(mistakes.whole_nodes)
        self._is_counted, self._opens_everything = is_counted, options.is_analysed_only
        self._guesses = Simplifier(evaluator, options)
        self._arrivals = defaultdict[BasicBlock, list[list[Held]]](list)
        self._unlikely: set[BasicBlock] = set()
        """The blocks that play does not reach if the guesses are right."""
        self._opened = 0

    def region(self, blocks: list[BasicBlock], live_beyond: Set[Register], depth: int) -> None:
        """Goes through the blocks of the function, or of an expression that was just opened."""
        has_rolls = any(isinstance(i, Roll) for block in blocks for i in block.instructions)
        liveness = Liveness(blocks, live_beyond) if has_rolls else None
        bodies = [
            [
                (instruction, liveness.after(block, index) if liveness else frozenset())
                for index, instruction in enumerate(block.body)
            ]
            for block in blocks
        ]
        for block, body in zip(blocks, bodies, strict=True):
            self._guess_parameters(block)
            block.instructions, waiting = [], deque(body)
            while waiting:
                tick()
                instruction, live = waiting.popleft()
                if depth < _DEEPEST and (node := self._opening(instruction, live)):
                    block = self._splice(block, instruction, node, live, depth)
                elif keys := self._name_keys(instruction):
                    waiting.extendleft([(each, live) for each in [instruction, *keys[::-1]]])
                elif isinstance(instruction, Terminator):
                    block.terminator = instruction
                    self._guess_successors(block)
                else:
                    block.instructions.append(instruction)
                    self._guesses.add(instruction)

    def _splice(
        self,
        block: BasicBlock,
        instruction: Instruction,
        node: Node,
        live: Set[Register],
        depth: int,
    ) -> BasicBlock:
        """Ends the block with the blocks of the opened node, and returns the block after them."""
        self._opened += 1
        span, after = instruction.span, BasicBlock(*instruction.targets)
        after.terminator = Return(span, nothing(span))  # a placeholder, until `region` gets there
        lands = not isinstance(instruction, Roll) or instruction.lands
        lowering = Lowering(Options(self._passes), self._evaluator)
        entry = lowering.fragment(
            node, dict(instruction.expression.inputs), Bind(after, lands=lands)
        )
        block.terminator = Jump.to(span, entry)
        blocks = [each for each in reachable(entry) if each is not after]
        origin: Node | None = instruction.expression.node
        if isinstance(instruction, Roll) and has_fresh_dice(instruction.expression.node):
            origin = instruction.inlined_from
        for roll in [i for each in blocks for i in each.instructions if isinstance(i, Roll)]:
            roll.inlined_from = origin
        if block in self._unlikely:
            self._unlikely.update([*blocks, after])
        self.region(blocks, live, depth + 1)
        self._guess_parameters(after)
        return after

    # Guessing shapes

    def _guess_parameters(self, block: BasicBlock) -> None:
        guesses = self._guesses
        columns = zip(*self._arrivals.pop(block, []), strict=True)
        for index, (parameter, values) in enumerate(zip(block.parameters, columns, strict=False)):
            value = guesses.merged(values, "", [])
            if isinstance(block.terminator, Step):  # a loop keeps the shape, but not the values
                state = block.terminator.span, index
                splits = Pass.SPLITTING in self._passes and state not in self._mistakes.whole_states
                value = new_registers(shape_of([value], splits=splits))
                if isinstance(value, Split):
                    self._mistakes.split_states.add(state)
            guesses.values[parameter] = value

    def _guess_successors(self, block: BasicBlock) -> None:
        terminator, values = block.terminator, self._guesses.values
        if isinstance(terminator, Jump):
            (target,) = terminator.successors
            if block not in self._unlikely or target in self._unlikely:
                self._arrivals[target].append(
                    [substituted(a, values) for a in terminator.arguments]
                )
        elif isinstance(terminator, Branch):
            index = terminator.expression.having(values).source
            for number, way in enumerate(terminator.successors):
                is_ruled_out = isinstance(index, Known) and not _is_index(index, number)
                if is_ruled_out or block in self._unlikely:
                    self._unlikely.add(way)

    # Deciding what to open

    def _opening(self, instruction: Instruction, live: Set[Register]) -> Node | None:
        """Returns the node to lower in place of the instruction, or None to leave it whole."""
        node = instruction.expression.node
        if not isinstance(instruction, (Let, Roll)) or isinstance(node, (ir.Read, ir.Constant)):
            return None
        if node in self._whole or facts(node).chooses or self._opened >= _MOST_OPENED:
            return None
        guessed = instruction.expression.having(self._guesses.values)
        if isinstance(instruction, Let):
            is_worth_it = self._is_worth_opening_let(guessed)
        else:
            is_worth_it = not instruction.is_told and self._is_worth_opening_roll(instruction, live)
        return self._taken_apart(node, guessed) if is_worth_it else None

    def _is_worth_opening_let(self, guessed: Expression) -> bool:
        """A table on several registers has many entries. It also keeps `demand.py` from seeing
        that one of them is only compared, as `a` is in `a <= 0 or b <= 0`.
        """
        if guessed.has_split_inputs:
            return True
        if not guessed.registers:
            return False
        if _gives_a_collection(guessed) and not isinstance(guessed.node, ir.Each):
            return True
        return len(guessed.registers) > 1 and not isinstance(guessed.node, ir.Each)

    def _is_worth_opening_roll(self, roll: Roll, live: Set[Register]) -> bool:
        """Returns whether opening the roll is likely to save evaluations or moves."""
        expression, node = roll.expression, roll.expression.node
        guessed = expression.having(self._guesses.values)
        if self._opens_everything:
            return bool(guessed.registers)
        if has_fresh_dice(node):
            # The terms of a sum have fewer hands than the sum, which is to land anyway.
            is_a_sum = isinstance(node, ir.Sum) and len(guessed.registers) > 1
            return is_a_sum and roll.lands and not self._can_be_shared(roll, live)
        # Whole, the outcomes of a list's items would multiply, and the list could not be split.
        if _gives_a_collection(guessed):
            return bool(guessed.registers or operands(node, ops.UNPACK, ops.LIST, ops.RECORD))
        if not guessed.registers:
            return False
        # Each pile has its own hands, but what is done with a hand is the same for many piles.
        if draws_known_hands(node):
            return True
        # A test or a `let` that rolls nothing adds no node, and leaves a roll with fewer keys.
        inner = _unsettled(node)
        if isinstance(inner, (ir.Branch, ir.Block)) and not is_random(inner.parts[0]):
            return True
        if Pass.INNER_LOOPS in self._passes and not self._is_counted and _enters_a_loop(node):
            return True
        return not self._can_be_shared(roll, live)

    def _can_be_shared(self, roll: Roll, live: Set[Register]) -> bool:
        """A whole roll is worth its cost only if nodes that differ in something else share it."""
        expression = roll.expression
        keyed = Expression.within(self._keyed(expression, []), dict(expression.inputs))
        others = {*live, *expression.registers} - {*roll.targets}
        guesses = {register: self._guesses.values.get(register, register) for register in others}
        return not all(
            isinstance(guess, Known)
            or (register in keyed.registers and not isinstance(guess, Split))
            for register, guess in guesses.items()
        )

    def _taken_apart(self, node: Node, guessed: Expression) -> Node | None:
        """Returns an equal node that lowering can open, or None if there is nothing to open."""
        scope, has_inner_loops = dict(guessed.inputs), Pass.INNER_LOOPS in self._passes
        is_outermost = node is guessed.node
        if is_random(node) and operands(node, ops.SETTLE, ops.TOTAL_EARLY):
            inner = self._taken_apart(node.parts[0], guessed)
            return inner and node.having([inner])
        if isinstance(node, (ir.Block, ir.Branch)):
            return node
        if isinstance(node, ir.Loop) and is_random(node) and has_inner_loops:
            return node if has_a_limit(node) or not reads_steps(node) else None
        if isinstance(node, ir.Call) and not node.procedure.recursive:
            if is_random(node.procedure.body) or not is_random(node) or not _takes_dice(node):
                return node
        if has_inner_loops and _starts_tail_calls(node) and _gives_a_collection(guessed):
            return node
        if Pass.UNROLLING in self._passes and guessed.has_split_inputs:
            if (each := unrolling.as_a_comprehension(node)) is not None:
                node = each
        if isinstance(node, ir.Each) and isinstance(node.parts[0], ir.Read):
            return self._unrolled(node, scope[node.parts[0].variable])

        lands_anyway = self._opens_everything or (is_outermost and has_fresh_dice(node))

        def is_wanted(part: Node) -> bool:
            if is_random(part):
                return lands_anyway or not has_fresh_dice(part)
            if _may_be_outer_dice(part, scope):
                return False
            if not gives_dice(part):
                return True
            if isinstance(part, ir.Each) or unrolling.as_a_comprehension(part):
                return guessed.has_split_inputs  # it can then be unrolled
            # These dice have landed, so they can have a register if that makes a smaller table.
            has_fewer_keys = len(Expression.within(part, scope).registers) < len(guessed.registers)
            return has_fewer_keys and not operands(part, ops.AS_POOL, DICE_ONLY)

        lets: Lets = []
        rest = with_operands_named(node, lets, is_wanted)
        return ir.Block(node.span, lets, rest) if lets else None

    def _unrolled(self, node: ir.Each, items: Input) -> Node | None:
        split = None if isinstance(items, Variable) else items_of(items)
        if Pass.UNROLLING not in self._passes or split is None:
            return None
        self._whole.add(otherwise := node.having(node.parts))
        return unrolling.guarded(node, len(split.items), otherwise)

    # The keys of a roll that stays whole

    def _name_keys(self, instruction: Instruction) -> list[Instruction]:
        """Takes the parts that roll nothing out of a roll, and returns their instructions.

        The table of `(hp // 10)d6` then has an entry for each number of dice, not for each `hp`.
        """
        expression = instruction.expression
        is_a_comprehension = isinstance(expression.node, ir.Each) and len(expression.registers) > 1
        if not is_random(expression.node) and not is_a_comprehension:
            return []
        if isinstance(instruction, End) and instruction.reads_steps:
            return []
        lets: Lets = []
        rest, scope = self._keyed(expression, lets), dict(expression.inputs)
        if is_a_comprehension and not is_random(rest) and reads(rest) >= reads(expression.node):
            return []
        keys: list[Instruction] = []
        for pattern, part in lets:
            scope[pattern.variables[0]] = key = Register(settled=not may_be_pool(part))
            keys.append(Let(part.span, Expression.within(part, scope), (key,)))
        if keys:
            instruction.expression = Expression.within(rest, scope)
            self._whole.add(rest)
        return keys

    def _keyed(self, expression: Expression, lets: Lets) -> Node:
        scope = dict(expression.inputs)

        def is_a_key(part: Node) -> bool:
            if is_random(part) or gives_dice(part) or isinstance(_unsettled(part), ir.Read):
                return False
            varies = bool(Expression.within(part, scope).registers)
            return varies and not _may_be_outer_dice(part, scope)

        if facts(expression.node).chooses:
            return expression.node
        return with_operands_named(expression.node, lets, is_a_key)


def _is_index(index: Known, number: int) -> bool:
    return isinstance(index.value, int) and int(index.value) == number


def _unsettled(node: Node) -> Node:
    while parts := operands(node, ops.SETTLE, ops.TOTAL_EARLY):
        node = parts[0]
    return node


def _takes_dice(call: ir.Call) -> bool:
    return any(map(has_fresh_dice, call.parts))


def _may_be_outer_dice(node: Node, scope: _Scope) -> bool:
    """Dice from outside the loop have no faces yet, and a register would need all their hands."""
    return may_be_pool(node) and any(isinstance(scope.get(v), Variable) for v in reads(node))


def _starts_tail_calls(node: Node) -> bool:
    if not isinstance(node, ir.Call) or not node.procedure.plan or not is_random(node):
        return False
    return isinstance(node.parts[-1], ir.Constant) and is_tail_recursive(node.procedure)


def _gives_a_collection(expression: Expression) -> bool:
    split = {variable for variable, value in expression.inputs if isinstance(value, Split)}
    return gives_a_collection(expression.node, split)


def _enters_a_loop(root: Node) -> bool:
    """Whether the node reaches a loop whose start varies. Opened, those starts share its states."""
    waiting, seen = [root], {root}
    for node in waiting:
        if not is_random(node) or facts(node).depth > SHALLOW or isinstance(node, ir.Each):
            continue
        if isinstance(node, ir.Loop):
            if not has_a_limit(node) and not reads_steps(node) and reads(node.parts[0]):
                return True
            continue
        onward = [*node.parts, node.procedure.body] if isinstance(node, ir.Call) else node.parts
        waiting += [later for later in onward if later not in seen]
        seen.update(onward)
    return False
