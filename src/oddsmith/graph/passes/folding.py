"""Moves the questions about a roll into that roll, so that outcomes with the same answers merge.

    before                          after
    roll r.1 = 10d6                 roll %1 = `10d6`, giving [r count 6, 1 in r]
    let %2 = r.1 count 6            unpack %2, %3 = %1
    let %3 = 1 in r.1

The first roll has 3,003 hands, and the second has 21 outcomes. The exact back end finds their odds
without going through the hands. Rolls in a row are folded together if they are only needed
together, as when two totals are compared.

A question may stand in a branch that play does not take. So an error in it is stored, and raised
only where the question stood.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from oddsmith.core import ir
from oddsmith.core import operations as ops
from oddsmith.core.analysis import deferred
from oddsmith.core.choices import TRAY, WHOLE
from oddsmith.core.ir import Node, Pattern, Variable
from oddsmith.core.substitution import attempted, operands
from oddsmith.graph.blocks import (
    TOGETHER,
    BasicBlock,
    Expression,
    Function,
    Input,
    Instruction,
    Known,
    Let,
    Register,
    Roll,
    Split,
    Unpack,
)
from oddsmith.graph.dataflow import Liveness
from oddsmith.graph.evaluator import can_run_early
from oddsmith.graph.operands import draws_known_hands, has_fresh_dice
from oddsmith.limits import tick
from oddsmith.model.questions import FACES, SUBSETS
from oddsmith.rewrites.pool_operations import ITEM_BY_RANK
from oddsmith.solve.games.positions import Move
from oddsmith.source import Span

_MOST_ROLLS = 6
"""How many rolls are folded into one. The back end may have to try all their combinations."""


def fold_rolls(function: Function) -> None:
    blocks = function.blocks()
    uses, done = _Uses(blocks), set[Instruction]()
    for block in blocks:
        while first := next(
            (i for i in block.instructions if _can_move(i) and i not in done), None
        ):
            done.add(first)
            for group in _groups(block, first, uses):
                if group.is_worth_folding():
                    done.add(group.fold())
                    uses = _Uses(blocks)
                    break


def _can_move(instruction: Instruction) -> bool:
    if not isinstance(instruction, Roll):
        return False
    return instruction.lands and instruction.move is Move.PLAIN and not instruction.is_told


def _is_pure(instruction: Instruction) -> bool:
    node = instruction.expression.node
    # A recipe would take dice without faces out of the roll, and `reroll any` needs real faces.
    if isinstance(node, ir.Defer) or operands(node, TRAY, WHOLE):
        return False
    return isinstance(instruction, (Let, Unpack)) and can_run_early(instruction.expression)


def _is_cheap(root: Node) -> bool:
    """Whether the node neither goes through a list nor needs every face of a pool."""
    return not any(
        isinstance(node, ir.Each)
        or operands(node, ops.RANGE, ops.ITEMS, ITEM_BY_RANK)
        or (isinstance(node, ir.Constant) and (node.value is FACES or node.value is SUBSETS))
        for node in ir.walk(root)
    )


class _Uses:
    """An index of the instructions that assign and read each register, and of their blocks."""

    def __init__(self, blocks: list[BasicBlock]) -> None:
        self.liveness = Liveness(blocks)
        self.homes = {instruction: block for block in blocks for instruction in block.body}
        self.order = {instruction: index for index, instruction in enumerate(self.homes)}
        self.definitions = {target: i for i in self.homes for target in i.targets}
        self.users = defaultdict[Register, list[Instruction]](list)
        for instruction in self.homes:
            for register in instruction.reads:
                self.users[register].append(instruction)


def _groups(block: BasicBlock, first: Instruction, uses: _Uses) -> Iterator[_Group]:
    """Yields the group of this roll alone, then with the next roll of the block, and so on."""
    rolls: list[Instruction] = []
    for instruction in block.instructions[block.instructions.index(first) :]:
        tick()
        if _can_move(instruction) and len(rolls) < _MOST_ROLLS:
            rolls.append(instruction)
            yield _Group(block, list(rolls), uses)
        elif not isinstance(instruction, (Let, Unpack)):
            return


class _Group:
    """Some rolls of one block, with all the instructions that can be computed along with them."""

    def __init__(self, block: BasicBlock, rolls: list[Instruction], uses: _Uses) -> None:
        """Collects the instructions that can join the rolls, and the results that others read."""
        self._block, self._rolls, self._uses = block, rolls, uses
        index, first = block.instructions.index(rolls[0]), rolls[0]
        self._live = uses.liveness.after(block, index).union(first.reads) - {*first.targets}
        self._before: list[Instruction] = []
        """The instructions among the rolls that depend on none of them, and can come first."""
        for between in block.instructions[index : block.instructions.index(rolls[-1])]:
            if between not in rolls and self._live.issuperset(between.reads):
                self._before.append(between)
                self._live = self._live.union(between.targets)
        self._members = set(rolls)
        self._inside = [roll.targets[0] for roll in rolls]
        self._has_dice = any(has_fresh_dice(roll.expression.node) for roll in rolls)
        for register in self._inside:
            for user in uses.users[register]:
                if user not in self._members and self._can_join(user):
                    self._members.add(user)
                    self._inside += user.targets
        self._results = [r for r in self._inside if not self._members.issuperset(uses.users[r])]

    def _can_join(self, instruction: Instruction) -> bool:
        if not self._can_run_here(instruction):
            return False
        outside = [register for register in instruction.reads if register not in self._inside]
        # Dice must not leave the roll, so a question about them may read any earlier value.
        asks = self._has_dice and any(
            not r.settled and r in self._inside for r in instruction.reads
        )
        return all(asks and self._is_available(register) for register in outside)

    def _can_run_here(self, instruction: Instruction) -> bool:
        """Play may never reach an instruction in another block, so that one must be cheap."""
        is_certain = self._uses.homes[instruction] is self._block
        return _is_pure(instruction) and (is_certain or _is_cheap(instruction.expression.node))

    def _is_available(self, register: Register, depth: int = 8) -> bool:
        """Whether the register is assigned before the rolls, or can be computed from such ones."""
        if register in self._live:
            return True
        source = self._uses.definitions.get(register)
        if not depth or source is None or not self._can_run_here(source):
            return False
        return all(self._is_available(other, depth - 1) for other in source.reads)

    def is_worth_folding(self) -> bool:
        """Returns whether the group can be folded, and whether that is likely to save work."""
        rolled = [roll.targets[0] for roll in self._rolls]
        keys = {register for roll in self._rolls for register in roll.reads}.difference(
            self._inside
        )
        if not self._results or not all(map(self._is_available, keys)):
            return False
        # Nothing would merge if a roll itself, or dice that are made from it, were still needed.
        if any(register in rolled or not register.settled for register in self._results):
            return False
        if self._has_dice:
            return True
        # A pile is seldom drawn from twice, so the back end would do for each pile what the graph
        # does once for each card.
        if keys and any(draws_known_hands(roll.expression.node) for roll in self._rolls):
            return False
        # A rolled value that is only settled or unpacked keeps all its outcomes too.
        sources = [self._uses.definitions[register].expression.node for register in self._results]
        if any(
            operands(node, ops.SETTLE) and isinstance(node.parts[0], ir.Read) for node in sources
        ):
            return False
        others = self._members.difference(self._rolls)
        if all(isinstance(i, Unpack) or operands(i.expression.node, ops.UNPACK) for i in others):
            return False
        # The back end is slower than the graph, so nodes must be able to share its result.
        read = {r for member in self._needed_for(self._rolls) for r in member.reads}
        return not keys or not self._live <= read

    def _needed_for(self, instructions: Sequence[Instruction]) -> list[Instruction]:
        """Returns the instructions with all that they depend on after the first roll, in order."""
        found = list(instructions)
        for instruction in found:
            sources = [self._uses.definitions[r] for r in instruction.reads if r not in self._live]
            found += [source for source in dict.fromkeys(sources) if source not in found]
        return sorted(found, key=self._uses.order.__getitem__)

    def fold(self) -> Roll:
        """Replaces the group with one roll, and returns that."""
        uses, span, tree = self._uses, self._rolls[0].span, _Tree(self._rolls[0].span)
        certain = self._needed_for([m for m in self._members if uses.homes[m] is self._block])
        lets = [tree.let(instruction) for instruction in certain]
        targets = [r for r in self._results if uses.definitions[r] in certain]
        values: list[Node] = [tree.node(register) for register in targets]

        for member in sorted(self._members.difference(certain), key=uses.order.__getitem__):
            home, forcing = uses.homes[member], list[Instruction]()
            own = [tree.let(i) for i in self._needed_for([member]) if i not in certain]
            wanted: list[Input] = [r for r in member.targets if r in self._results]
            users = [user for target in member.targets for user in uses.users[target]]
            if not wanted and all(uses.homes[user] is not home for user in users):
                wanted = [Known(0)]  # nothing here needs its value, but its error must still show
            for value in wanted:
                targets.append(held := Register(settled=True))
                values.append(attempted(ir.Block(span, own, tree.node(value))))
                target = value if isinstance(value, Register) else Register(settled=True)
                forced = Expression.applying(member.span, ops.FORCE, held)
                forcing.append(Let(member.span, forced, (target,)))
            index = home.instructions.index(member)
            home.instructions[index : index + 1] = forcing

        result = values[0] if len(values) == 1 else ir.Apply(span, TOGETHER, *values)
        whole = targets[0] if len(values) == 1 else Register(settled=True)
        roll = Roll(span, Expression.within(ir.Block(span, lets, result), tree.scope), (whole,))
        unpacking = Unpack(span, Expression.reading(span, whole), tuple(targets))
        index = self._block.instructions.index(self._rolls[0])
        moved = self._members.union(self._before)
        rest = [i for i in self._block.instructions[index:] if i not in moved]
        rolling = [roll, unpacking] if len(values) > 1 else [roll]
        self._block.instructions[index:] = [*self._before, *rolling, *rest]
        return roll


class _Tree:
    """Turns instructions back into IR, with one variable for each register."""

    def __init__(self, span: Span) -> None:
        self._span = span
        self._variables: dict[Register | Variable, Variable] = {}
        self.scope: dict[Variable, Input] = {}

    def _variable(self, value: Register | Variable) -> Variable:
        if value not in self._variables:
            self._variables[value] = variable = Variable(value.name, value.settled)
            self.scope[variable] = value
        return self._variables[value]

    def node(self, value: Input) -> Node:
        span = self._span
        if isinstance(value, Known):
            return ir.Constant(span, value.value)
        if not isinstance(value, Split):
            return ir.Read(span, self._variable(value))
        items = map(self.node, value.items)
        if value.names is None:
            return ir.Apply(span, ops.LIST, *items)
        return ir.Apply(span, ops.RECORD, ir.Constant(span, value.names), *items)

    def let(self, instruction: Instruction) -> tuple[Pattern, Node]:
        """Each expression becomes a call, because two of them may use one variable differently."""
        node, inputs = instruction.expression
        procedure = deferred(node, *[variable for variable, _ in inputs]).procedure
        call = ir.Call(node.span, procedure, [self.node(value) for _, value in inputs])
        variables = tuple(map(self._variable, instruction.targets))
        return Pattern(variables, unpacks=isinstance(instruction, Unpack)), call
