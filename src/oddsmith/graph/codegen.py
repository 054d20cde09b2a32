"""Writes the Python that leads from one node of a graph to the next.

A site is an instruction at which the graph has nodes: a roll, a choice, a reward, a step, a call,
a return or an end. Each node is a site together with the values of the live registers there. A
segment is the code that runs from one site until it reaches another. For `roll x = x + d6`
followed by a jump to the head of the loop, the segment is:

    def run(key, outcomes):
        _, = key
        nodes = []
        for r4 in outcomes:
            nodes.append(t0[r4, ])
            continue
        return nodes

A register holds the id of a value, and every computation is a lookup in a table of ids. So the
Python has only numbered names in it, and no text of the user's reaches `compile`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import TypeAlias

from oddsmith.graph.blocks import (
    Atom,
    BasicBlock,
    Branch,
    Call,
    Choose,
    End,
    Function,
    Instruction,
    Jump,
    Let,
    Register,
    Return,
    Reward,
    Roll,
    Step,
    Unpack,
    oldest_first,
)
from oddsmith.graph.dataflow import Liveness
from oddsmith.limits import tick
from oddsmith.solve.chain import END, STATE

_DEEPEST_INDENT = 30
"""Python's compiler recurses for each level of indentation, and allows only 100 of them."""

Key: TypeAlias = tuple[int, ...]
Run: TypeAlias = Callable[[Key, Iterable[int]], list[int]]
"""Takes the key of a node and some outcomes, and returns the node that each of those leads to."""


class Link(Enum):
    """The kinds of object that a segment refers to. Each graph has its own."""

    VALUES = auto()
    """The table from an instruction's registers to the id of its value."""
    ODDS = auto()
    """The table from an instruction's registers to the id of its odds, or of its options."""
    NODES = auto()
    """The table from the key of a site's node to that node."""
    ALIKE = auto()
    """The table from a register's value to the value that stands for it."""
    ID = auto()
    ITEMS = auto()
    INDEXES = auto()


@dataclass(eq=False)
class Site:
    """An instruction at which the graph has nodes.

    The key of a node is the id of the stack if the function has one, then the carried registers,
    and last the id of the instruction's value or odds if it `has_an_operand`.
    """

    code: Code
    block: BasicBlock
    index: int
    instruction: Instruction
    carried: tuple[Register, ...]
    height: int = STATE
    """Orders the nodes within one step of a walk. `solve/chain.py` explains it."""

    @property
    def has_an_operand(self) -> bool:
        instruction = self.instruction
        return not isinstance(instruction, Step) and not _waits_for_steps(instruction)

    @property
    def is_read_once(self) -> bool:
        """Whether the outcome of this roll is one operand of one operation, and then dead."""
        (target,), body = self.instruction.targets, self.block.body
        for index in range(self.index + 1, len(body)):
            if target in body[index].reads:
                is_once = (body[index].expression.operands or []).count(target) == 1
                return is_once and target not in self.code.liveness.after(self.block, index)
        return False

    @cached_property
    def segment(self) -> Segment:
        """The code that follows the site."""
        instruction = self.instruction
        if isinstance(instruction, (Step, Call)):
            following = instruction.successors[0]
            return Segment(self.code, self, following, 0, following.parameters)
        return Segment(self.code, self, self.block, self.index + 1, instruction.targets)

    @cached_property
    def at_the_limit(self) -> Segment:
        """The code that follows a step if the loop has reached its limit."""
        assert isinstance(self.instruction, Step)
        return Segment(self.code, self, self.instruction.successors[1], 0, ())


def _waits_for_steps(instruction: Instruction) -> bool:
    return isinstance(instruction, End) and instruction.reads_steps


class Code:
    """The sites of one function. The Python of a segment is written when play first reaches it."""

    def __init__(self, function: Function, *, has_a_stack: bool) -> None:
        """Finds the sites from last to first, since a site's height depends on later ones."""
        self.function, self.has_a_stack = function, has_a_stack
        blocks = function.blocks()
        self.order = {block: index for index, block in enumerate(blocks)}
        self.liveness = Liveness(blocks)
        self.sites: dict[Instruction, Site] = {}
        is_counted = function.is_counted
        heights: dict[BasicBlock, int] = {}
        for block in reversed(blocks):
            height = max(
                [heights.get(s, STATE) for s in block.terminator.successors], default=STATE
            )
            for index, instruction in reversed(list(enumerate(block.body))):
                if not isinstance(instruction, (Let, Unpack, Jump, Branch)):
                    site = self.sites[instruction] = self._site(block, index, instruction)
                    site.height = _height(instruction, height, is_counted=is_counted)
                    height = max(site.height, STATE)
            heights[block] = height
        self.entry = Segment(self, None, function.entry, 0, ())

    def _site(self, block: BasicBlock, index: int, instruction: Instruction) -> Site:
        live = self.liveness.after(block, index).difference(instruction.targets)
        if instruction.shown:
            live = live.union(instruction.shown.expression.registers)
        if _waits_for_steps(instruction):
            live = live.union(instruction.reads)
        return Site(self, block, index, instruction, oldest_first(live))


def _height(instruction: Instruction, below: int, *, is_counted: bool) -> int:
    """In a loop whose steps are counted, the step of an inner loop must not look like a state."""
    if isinstance(instruction, End):
        return END
    if isinstance(instruction, Step) and (instruction.is_counted or not is_counted):
        return STATE
    return STATE if isinstance(instruction, (Call, Return)) else below + 1


class Segment:
    """The code from a site, or from the entry of a function, to the sites that can follow.

    It starts at an index of a block, where each outcome is put in the `received` register.
    """

    def __init__(
        self,
        code: Code,
        site: Site | None,
        block: BasicBlock,
        index: int,
        received: Sequence[Register],
    ) -> None:
        self.code, self.site = code, site
        self.block, self.index, self.received = block, index, received

    @cached_property
    def _compiled(self) -> tuple[Callable[..., Run], list[tuple[Link, object]]]:
        writer = _Writer(self)
        names: dict[str, Callable[..., Run]] = {}
        exec(compile(writer.source(), "<graph>", "exec"), names)
        return names["link"], list(writer.links)

    def linked(self, resolve: Callable[[Link, object], object]) -> Run:
        """Returns the segment's function, with the tables of one graph."""
        link, links = self._compiled
        return link(*[resolve(*each) for each in links])


class _Writer:
    """Writes the blocks that a segment can reach.

    A block with one predecessor is nested in that predecessor. Any other block comes afterwards,
    under a test of the variable `at`, so no call is needed for a jump.
    """

    def __init__(self, segment: Segment) -> None:
        self._segment, self._code = segment, segment.code
        self.links: dict[tuple[Link, object], str] = {}
        self._lines: list[str] = []
        self._labelled: set[BasicBlock] = set()
        self._sources = Counter[BasicBlock]()
        waiting = [(segment.block, segment.index)]
        for block, index in waiting:
            if self._code.sites.keys().isdisjoint(block.body[index:]):
                waiting += [
                    (s, 0) for s in set(block.terminator.successors) if not self._sources[s]
                ]
                self._sources.update(block.terminator.successors)

    def source(self) -> str:
        segment, site = self._segment, self._segment.site
        key = ["stack"] * self._code.has_a_stack
        key += map(self._atom, site.carried if site else segment.block.parameters)
        key += ["_"] * bool(site and site.has_an_operand)
        self._block(segment.block, segment.index, 3)
        while self._labelled:
            self._labelled.remove(block := min(self._labelled, key=self._code.order.__getitem__))
            self._write(3, f"if at == {self._code.order[block]}:")
            self._block(block, 0, 4)
        outcome = self._atom(segment.received[0]) if segment.received else "_"
        lines = [f"def link({_listed(self.links.values())}):", " def run(key, outcomes):"]
        lines += [f"  ({_listed(key)}) = key", "  nodes = []", f"  for {outcome} in outcomes:"]
        return "\n".join([*lines, *self._lines, "  return nodes", " return run"])

    def _write(self, depth: int, line: str) -> None:
        self._lines.append(" " * depth + line)

    def _link(self, kind: Link, subject: object = None) -> str:
        return self.links.setdefault((kind, subject), f"t{len(self.links)}")

    def _atom(self, atom: Atom) -> str:
        return f"r{atom.serial}" if isinstance(atom, Register) else self._link(Link.ID, atom)

    def _lookup(self, table: str, instruction: Instruction) -> str:
        keys = list(map(self._atom, instruction.expression.registers))
        return f"{table}[{keys[0] if len(keys) == 1 else f'({_listed(keys)})'}]"

    def _value(self, instruction: Instruction) -> str:
        source = instruction.expression.source
        if isinstance(source, Atom):
            return self._atom(source)
        return self._lookup(self._link(Link.VALUES, instruction), instruction)

    def _block(self, block: BasicBlock, first: int, depth: int) -> None:
        following: BasicBlock | None = block
        while following:
            tick()
            for instruction in following.body[first:]:
                if site := self._code.sites.get(instruction):
                    self._arrive(site, {}, depth)
                    return
                if isinstance(instruction, (Let, Unpack)):
                    self._assign(instruction, depth)
            following, first = self._leave(following, depth), 0

    def _assign(self, instruction: Instruction, depth: int) -> None:
        targets, value = list(map(self._atom, instruction.targets)), self._value(instruction)
        if isinstance(instruction, Unpack):
            self._write(depth, f"({_listed(targets)}) = {self._link(Link.ITEMS)}[{value}]")
        else:
            self._write(depth, f"{targets[0]} = {value}")
        for register, name in zip(instruction.targets, targets, strict=True):
            if classifier := self._code.function.classes.get(register):
                self._write(depth, f"{name} = {self._link(Link.ALIKE, classifier)}[{name}]")

    def _leave(self, block: BasicBlock, depth: int) -> BasicBlock | None:
        """Writes a jump or a branch. Returns the block to write next, if that needs no label."""
        terminator = block.terminator
        if isinstance(terminator, Jump):
            return self._go_to(terminator.successors[0], terminator.arguments, depth)
        index, ways = (
            f"{self._link(Link.INDEXES)}[{self._value(terminator)}]",
            terminator.successors,
        )
        tests = [f"if not {index}:", "else:"]
        if len(ways) != 2:
            self._write(depth, f"way{depth} = {index}")
            tests = [f"if way{depth} == {number}:" for number in range(len(ways))]
        for test, way in zip(tests, ways, strict=True):
            self._write(depth, test)
            if following := self._go_to(way, (), depth + 1):
                self._block(following, 0, depth + 1)
        return None

    def _go_to(self, block: BasicBlock, arguments: Sequence[Atom], depth: int) -> BasicBlock | None:
        live = self._code.liveness.at_top(block)
        pairs = zip(block.parameters, arguments, strict=True)
        given = {p: self._passed(argument, p) for p, argument in pairs if p in live}
        # A head's parameters are not assigned, because the next outcome needs their old values.
        if isinstance(block.terminator, Step):
            self._arrive(self._code.sites[block.terminator], given, depth)
            return None
        for parameter, argument in given.items():
            self._write(depth, f"{self._atom(parameter)} = {argument}")
        if self._sources[block] == 1 and depth < _DEEPEST_INDENT:
            return block
        self._labelled.add(block)
        self._write(depth, f"at = {self._code.order[block]}")
        return None

    def _passed(self, argument: Atom, parameter: Register) -> str:
        classes = self._code.function.classes
        if parameter in classes and argument in classes:
            return f"{self._link(Link.ALIKE, classes[parameter])}[{self._atom(argument)}]"
        return self._atom(argument)

    def _arrive(self, site: Site, given: dict[Register, str], depth: int) -> None:
        instruction = site.instruction
        key = ["stack"] * self._code.has_a_stack
        key += [given.get(register) or self._atom(register) for register in site.carried]
        if isinstance(instruction, (Call, Return)):
            key.append(self._value(instruction))
        elif site.has_an_operand:
            assert isinstance(instruction, (Roll, Choose, Reward, End))
            key.append(self._lookup(self._link(Link.ODDS, site), instruction))
        self._write(depth, f"nodes.append({self._link(Link.NODES, site)}[({_listed(key)})])")
        self._write(depth, "continue")


def _listed(names: Iterable[str]) -> str:
    return "".join([f"{name}, " for name in names])
