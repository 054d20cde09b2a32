"""Proves that a `without` only ever takes out cards that came from the pile it takes them from.

`kinds.py` needs this. If all lands count as one kind, then `without(pile, hand)` takes out some
land for each land in the hand. That is right if the hand was drawn from the pile. It is wrong if
the hand has a Forest and the pile has only Islands.

The proof treats piles as numbers, and shows that `pile - hand` is never negative. It puts the
definition of the newest variable in that variable's place, again and again, and uses the fact that
a draw is at most its deck. For a loop or a recursion it uses induction. Take:

    repeat h = draw(7, lib) limit 3 do h + draw(1, without(lib, h))

The goal is `lib - h`. At the start, that is `lib - draw(7, lib)`, which is at least 0. After a step
it is `lib - h - draw(1, without(lib, h))`, which is at least `lib - h - (lib - h)`, or 0.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple, TypeAlias, cast

from oddsmith.core import cards, choices, clauses
from oddsmith.core import operations as ops
from oddsmith.core.builtins import UNIQUE
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    Each,
    Form,
    Loop,
    Node,
    Operand,
    Procedure,
    Read,
    Variable,
    bound_by,
    walk,
)
from oddsmith.core.shape_sets import is_a_structure
from oddsmith.core.shapes import POOL_KINDS, Key, Kind, Site, may_be_a_list, sites_in
from oddsmith.core.substitution import operands
from oddsmith.core.value_flow import KEEPING_CARDS, ValueFlow, key_of
from oddsmith.limits import tick
from oddsmith.model.questions import FACES, SUBSETS
from oddsmith.model.records import Record

_MOST_STEPS = 2_000
"""A proof is given up after this many steps. The cards concerned then just stay apart."""


class _Fixed(NamedTuple):
    """A constant pile."""

    value: Operand


class _Term(NamedTuple):
    """A pile in a goal: the cards found at `path` inside `value`. One card is a pile of one."""

    value: Node | Variable | _Fixed
    calls: tuple[Call, ...] = ()
    """The calls that the proof has gone into, to reach this node or variable."""
    path: tuple[Key, ...] = ()


_Goal: TypeAlias = Mapping[_Term, int]
"""A sum of multiples of piles, which is to be shown never to be negative."""


class _Meaning(NamedTuple):
    """Says that `term == sum(added) - sum(taken)`, or only `<=` if not `is_exact`."""

    added: Iterable[_Term]
    taken: Iterable[_Term] = ()
    is_exact: bool = True


class _NoProof(Exception):
    pass


def proven_removals(flow: ValueFlow) -> set[Node]:
    """Returns each `without` whose second operand is sure to be a part of its first."""
    prover = _Prover(flow)
    # Each proof may assume the others. So all are tried again after any of them has failed.
    while failed := {node for node in prover.proven if not prover.proves(node)}:
        prover.proven -= failed
    return prover.proven


class _Prover:
    """Indexes the definitions of a program, and proves goals about it."""

    def __init__(self, flow: ValueFlow) -> None:
        """Finds where each variable is bound, and who calls each procedure."""
        self._flow, self._steps = flow, 0
        self.proven = {node for node in flow.nodes if operands(node, cards.WITHOUT)}
        self._binders: dict[Variable, Node | Procedure] = {}
        self._owners: dict[Variable, Procedure] = {}
        self._callers: dict[Procedure, list[Node]] = defaultdict(list)
        for node in flow.nodes:
            self._binders.update(dict.fromkeys(bound_by(node), node))
            if isinstance(node, (Call, Defer)) and node not in flow.constants:
                self._callers[node.procedure].append(node)
        for procedure in self._callers:
            self._binders.update(dict.fromkeys(procedure.parameters, procedure))
            own = [
                v for node in walk(procedure.body, into_procedures=False) for v in bound_by(node)
            ]
            self._owners.update(dict.fromkeys([*procedure.parameters, *own], procedure))

    def proves(self, removal: Node) -> bool:
        self._steps = 0
        try:
            self._prove({_Term(removal.parts[0]): 1, _Term(removal.parts[1]): -1}, {}, ())
        except _NoProof:
            return False
        return True

    def _prove(self, goal: _Goal, ways: Mapping[Hashable, int], assumed: tuple[_Goal, ...]) -> None:
        """Raises `_NoProof` unless the goal holds.

        `ways` has the branches that this case has taken, and `assumed` has the goals that are being
        proved by induction.
        """
        while min(goal.values(), default=0) < 0:
            tick()
            self._steps += 1
            if self._steps > _MOST_STEPS:
                raise _NoProof
            value, calls, _ = max(goal, key=_urgency)
            binder = self._binders.get(value) if isinstance(value, Variable) else None
            if isinstance(value, _Fixed):
                raise _NoProof
            if isinstance(value, Branch) and (test := self._test_of(value, calls)) not in ways:
                for way in range(1, len(value.parts)):
                    self._prove(goal, {**ways, test: way}, assumed)
                return
            if isinstance(binder, Loop) or (isinstance(binder, Procedure) and not calls):
                self._prove_by_induction(goal, binder, calls, assumed)
                return
            goal = _replaced(
                goal, {t: self._meaning(t, ways) for t in goal if t[:2] == (value, calls)}
            )

    def _prove_by_induction(
        self,
        goal: _Goal,
        binder: Loop | Procedure,
        calls: tuple[Call, ...],
        assumed: tuple[_Goal, ...],
    ) -> None:
        """Proves a goal about a loop's state or a procedure's parameters, for each way in."""
        terms = [t for t in goal if t.calls == calls and self._binder_of(t) is binder]
        for known in assumed:
            if all(goal.get(term, 0) >= known.get(term, 0) for term in [*goal, *known]):
                return
        for entry in self._callers[binder] if isinstance(binder, Procedure) else (0, 3):
            meanings = {term: self._on_entry(term, binder, entry) for term in terms}
            self._prove(_replaced(goal, meanings), {}, (*assumed, goal))

    def _binder_of(self, term: _Term) -> Node | Procedure | None:
        return self._binders.get(term.value) if isinstance(term.value, Variable) else None

    def _on_entry(
        self, term: _Term, binder: Loop | Procedure, entry: Node | int
    ) -> _Meaning | None:
        """Returns what a variable is set to by a call, or by the part of a loop at this index."""
        variable, calls, path = cast("Variable", term.value), term.calls, term.path
        if isinstance(binder, Loop) and isinstance(entry, int) and variable is not binder.steps:
            place = (binder.pattern.variables.index(variable),) if binder.pattern.unpacks else ()
            return _Meaning([_Term(binder.parts[entry], calls, place + path)])
        if isinstance(binder, Procedure) and isinstance(entry, Call):
            return _Meaning([_Term(entry.parts[binder.parameters.index(variable)], calls, path)])
        return None

    def _test_of(self, branch: Branch, calls: tuple[Call, ...]) -> Hashable:
        """Returns a key that is the same for branches that are sure to go the same way."""
        test = branch.parts[0]
        while parts := operands(test, ops.TRUTH, ops.SETTLE, cards.SETTLE_INSIDE, cards.RETRIEVED):
            test = parts[0]
        return (
            self._variable(test.variable, calls, ()) if isinstance(test, Read) else (branch, calls)
        )

    def _variable(
        self, variable: Variable, calls: tuple[Call, ...], path: tuple[Key, ...]
    ) -> _Term:
        """Returns the term for a variable, which may belong to a call further out."""
        while calls and calls[-1].procedure is not self._owners.get(variable):
            calls = calls[:-1]
        return _Term(variable, calls, path)

    def _meaning(self, term: _Term, ways: Mapping[Hashable, int]) -> _Meaning | None:
        """Returns the term's definition in terms of older ones, or None if nothing is known."""
        value, calls, path = term

        def same(node: Node, *keys: Key) -> _Meaning:
            return _Meaning([_Term(node, calls, keys + path)])

        if isinstance(value, Constant) or value in self._flow.constants:
            return _constant(self._flow.known(value), path)
        match value:
            case Variable():
                return self._definition(value, calls, path)
            case Read():
                return _Meaning([self._variable(value.variable, calls, path)])
            case Branch():
                return same(value.parts[ways[self._test_of(value, calls)]])
            case Block() | Loop():
                return same(value.parts[-1])
            case Call() if not value.procedure.recursive:
                return _Meaning([_Term(value.procedure.body, (*calls, value), path)])
            case Each() if not path and self._only_filters(value):
                return same(value.parts[0])._replace(is_exact=False)
            case Apply(operation=ops.INDEX | ops.FIELD_POOL, parts=(whole, key)):
                if (known := key_of(key)) is not None and self._has_fixed_places(whole):
                    return same(whole, known)
            case Apply(operation=ops.LIST) if path and isinstance(place := path[0], int):
                return _Meaning([_Term(p, calls, path[1:]) for p in value.parts[place : place + 1]])
            case Apply(operation=ops.RECORD, parts=(Constant(value=tuple(names)), *fields)) if path:
                if path[0] in names:
                    return _Meaning([_Term(fields[names.index(path[0])], calls, path[1:])])
            case Apply() if self._passes_on(value, path):
                return same(value.parts[0])
        return self._as_cards(value, calls) if isinstance(value, Apply) and not path else None

    def _definition(
        self, variable: Variable, calls: tuple[Call, ...], path: tuple[Key, ...]
    ) -> _Meaning | None:
        binder = self._binders.get(variable)
        if isinstance(binder, Procedure):
            argument = calls[-1].parts[binder.parameters.index(variable)]
            return _Meaning([_Term(argument, calls[:-1], path)])
        if isinstance(binder, Each) and not path and not binder.pattern.unpacks:
            return self._one_of(binder.parts[0], calls)
        for pattern, value in binder.lets if isinstance(binder, Block) else ():
            if variable in pattern.variables:
                place = (pattern.variables.index(variable),) if pattern.unpacks else ()
                return _Meaning([_Term(value, calls, place + path)])
        return None

    def _as_cards(self, node: Apply, calls: tuple[Call, ...]) -> _Meaning | None:
        """Returns the meaning of an operation that builds a pile from other piles or cards."""
        terms = [_Term(part, calls) for part in node.parts]
        match node.operation:
            case cards.DRAW:
                return _Meaning(terms[1:], is_exact=False)
            case cards.WITHOUT if node in self.proven:
                return _Meaning(terms[:1], terms[1:])
            case cards.WITHOUT | clauses.KEEP_PASSING | clauses.KEEP_RANKS:
                return _Meaning(terms[:1], is_exact=False)
            case cards.ADD_OR_SHUFFLE if node not in self._flow.arithmetic:
                return _Meaning(terms[1:])
            case ops.JOIN_LISTS if all(map(self._is_a_pile, node.parts)):
                return _Meaning(terms)
            case ops.LIST if all(map(self._is_one_card, node.parts)):
                return _Meaning(terms)
            case ops.INDEX if not any(map(may_be_a_list, self._flow.of(node.parts[1]))):
                return self._one_of(node.parts[0], calls)
            case choices.CHOOSE:
                return self._one_of(node.parts[0], calls)
        return _Meaning(terms[:1], is_exact=False) if node.operation is UNIQUE else None

    def _one_of(self, listed: Node, calls: tuple[Call, ...]) -> _Meaning | None:
        """Returns a bound on one item of a list of cards, or of a list of subsets."""
        inner = listed
        while operands(inner, cards.ITEMS_WITH_CARDS, cards.SETTLE_ITEMS) or (
            isinstance(inner, Each) and self._only_filters(inner)
        ):
            inner = inner.parts[0]
        if (asked := operands(inner, ops.ASK)) and self._flow.known(asked[1]) is SUBSETS:
            return _Meaning([_Term(asked[0], calls)], is_exact=False)
        return _Meaning([_Term(listed, calls)], is_exact=False) if self._is_a_pile(listed) else None

    def _passes_on(self, node: Apply, path: tuple[Key, ...]) -> bool:
        """Whether the operation gives the same cards as its first operand has at this path."""
        shapes = self._flow.of(node.parts[0]) if node.parts else set()
        if node.operation in (ops.SETTLE, cards.SETTLE_FOR_INDEX, cards.STORE):
            adding = {Kind.DICE, Kind.POOL} if node.operation is cards.STORE else POOL_KINDS
            pools = sites_in(shapes, adding - {Kind.DECK})
            return all(pool.is_single and self._has_plain_faces(pool) for pool in pools)
        if node.operation in (cards.SETTLE_INSIDE, cards.SETTLE_ITEMS):
            return not path or not self._flow.nested_pools(shapes)
        if node.operation is ops.ASK:
            return not path and self._flow.known(node.parts[1]) is FACES
        listing = ops.AS_POOL, clauses.DICE_ONLY, ops.REVERSE, cards.ITEMS_WITH_CARDS
        is_listing = node.operation in (*listing, *KEEPING_CARDS) and not path
        return is_listing or node.operation in (cards.RETRIEVED, ops.UNPACK)

    def _has_plain_faces(self, pool: Site) -> bool:
        """Whether no face is a list, which could be taken for a pile."""
        return not any(map(may_be_a_list, self._flow.inside(pool)))

    def _is_one_card(self, node: Node) -> bool:
        shapes = self._flow.of(node)
        pools = sites_in(shapes, POOL_KINDS)
        are_single = all(pool.is_single and self._has_plain_faces(pool) for pool in pools)
        return are_single and not any(map(may_be_a_list, shapes))

    def _is_a_pile(self, node: Node) -> bool:
        """Whether the node gives a list or a pool whose items are all single cards."""
        items = self._flow.items(shapes := self._flow.of(node)) | self._flow.faces(shapes)
        return not sites_in(items, POOL_KINDS) and not any(map(may_be_a_list, items))

    def _has_fixed_places(self, node: Node) -> bool:
        """Whether the node gives a record, or a list that holds piles and is not itself one."""
        shapes = self._flow.of(node)
        if len(sites_in(shapes, {Kind.RECORD})) == len(shapes):
            return True
        return len(sites_in(shapes, {Kind.LIST})) == len(shapes) and not self._is_a_pile(node)

    def _only_filters(self, each: Each) -> bool:
        """Whether the comprehension is `[c for c in ... if ...]`."""
        body = each.parts[2]
        while parts := operands(body, cards.STORE, cards.RETRIEVED):
            body = parts[0]
        is_the_item = isinstance(body, Read) and (body.variable,) == each.pattern.variables
        return is_the_item and not each.pattern.unpacks and not each.flattens


def _urgency(term: _Term) -> tuple[int, ...]:
    """Orders the terms so that nodes are replaced first, and then the newest variable.

    Two terms can only cancel once they are the same variable, so none may be replaced too early.
    """
    if isinstance(term.value, Variable):
        return 1, len(term.calls), term.value.serial
    return (2, -len(term.calls)) if isinstance(term.value, Form) else (0,)


def _constant(value: Operand, path: tuple[Key, ...]) -> _Meaning | None:
    for key in path:
        if isinstance(value, Record) and key in value:
            value = value[str(key)]
        elif isinstance(value, tuple) and is_a_structure(value) and key in range(len(value)):
            value = cast("Operand", value[int(key)])
        else:
            return None
    return _Meaning([] if value == () else [_Term(_Fixed(value))])


def _replaced(goal: _Goal, meanings: Mapping[_Term, _Meaning | None]) -> _Goal:
    """Returns a goal that is at most this one, with some terms replaced by their meanings."""
    result = Counter({term: times for term, times in goal.items() if term not in meanings})
    for term, meaning in meanings.items():
        times = goal[term]
        if meaning is None and times < 0:
            raise _NoProof
        if meaning and (meaning.is_exact or times < 0):  # any other pile is still at least 0
            for added in meaning.added:
                result[added] += times
            for taken in meaning.taken:
                result[taken] -= times
    return {term: times for term, times in result.items() if times}
