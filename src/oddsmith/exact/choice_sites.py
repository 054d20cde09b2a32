"""The sites at which a player chooses: from a list, in secret, or which dice to roll again."""

from __future__ import annotations

from typing import TYPE_CHECKING

from oddsmith.core import operations as ops
from oddsmith.core.choices import SECRETLY
from oddsmith.core.ir import Apply, Constant, Effect, Gives, Node, Operation, Read, Variable
from oddsmith.core.trees import operands
from oddsmith.exact.continuations import Bind, Context, Continuation, live
from oddsmith.exact.expressions import varying
from oddsmith.exact.sites import Code, Expression, Jump, Kind, Site, Yields
from oddsmith.games.positions import Move
from oddsmith.model.trays import Tray

if TYPE_CHECKING:
    from oddsmith.exact.program import Program


TRAY = Operation("tray", Tray.of)
_WHOLE = Operation("whole", Tray.whole)
_KEEPS = Operation("keeps", Tray.keeps)
_IS_WHOLE = Operation("is whole", Tray.is_whole)
_THROW = Operation("throw", Tray.with_one_more, effect=Effect.ROLLS)
_HAND = Operation("hand", lambda tray, part: tray.hand(part), Gives.POOL)


def from_a_list(program: Program, node: Apply, k: Continuation, context: Context) -> Code:
    register, code = program.temporary(node.span, k, context)
    site = program.site(Kind.CHOICE, node.span, code, register)
    site.move = Move.SECRET if node.operation is SECRETLY else Move.PLAIN
    return _offering(program, site, node.parts[0], context, node.parts[0])


def _offering(program: Program, site: Site, options: Node, context: Context, seen: Node) -> Code:
    site.opposed = context.opposed
    if program.literal:
        _carry_what_was_seen(program, site, seen, context)
    items = program.expressions.of(options, context.environment)
    return Jump(site, Expression.around(f"options[{items.text}]", [items]))


def _carry_what_was_seen(program: Program, site: Site, options: Node, context: Context) -> None:
    """A strategy shows what the options were made from, even if nothing reads that later."""
    seen = list(varying(options, context.environment).values())
    direct, later = set(seen), set(site.carried)
    for register in seen:
        if register not in later:
            seen += [source for source in program.made_from.get(register, ()) if source not in seen]
    lists = operands(options, ops.ITEMS) or [
        listed for part in options.parts for listed in operands(part, ops.ITEMS)
    ]
    named = [varying(part, context.environment) for part in lists if isinstance(part, Read)]
    listing = {register for own in named for register in own.values()}
    site.listing = frozenset(listing.intersection(program.made_from) - later)
    site.sources = frozenset(set(seen) - direct - later)
    site.carried = tuple(sorted(later.union(seen)))


def rerolling(program: Program, node: Apply, k: Continuation, context: Context) -> Code:
    """The dice that are picked up are thrown one by one, so all ways to a part of a hand meet.

    Where ties do not matter, the choice is made in two stages, which have far fewer moves.
    """
    span, (hand, limit) = node.span, node.parts
    tray, part = Variable("", settled=True), Variable("", settled=True)
    own, kept = program.register(), program.register()
    inside, k = context.having({tray: own, part: kept}), program.shared(k, span)

    def applied(operation: Operation, *given: Variable | Node) -> Node:
        parts = [Read(span, each) if isinstance(each, Variable) else each for each in given]
        return Apply(span, operation, Read(span, tray), *parts)

    def site(kind: Kind, body: Code) -> Site:
        """It gives its body a new part."""
        new = program.site(kind, span, body, kept)
        new.move, new.tray = Move.REROLL, own
        return new

    head = program.site(Kind.STATE, span, None, kept)
    head.carried, head.kept = tuple(sorted({*live(k), own})), frozenset([own, kept])
    code: Code = Jump(head, Expression.of(kept))
    odds = program.expressions.of(applied(_THROW, part), inside.environment, Yields.ROLL)
    ways = [Jump(site(Kind.ROLL, code), odds), program.leaf(applied(_HAND, part), k, inside)]
    head.body = program.branch(applied(_IS_WHOLE, part), ways, inside)

    for stage in [None] if program.is_played or program.literal else [1, 0]:
        options = applied(_KEEPS, part, limit, Constant(span, stage))
        code = _offering(program, site(Kind.CHOICE, code), options, inside, hand)
    code = program.leaf(applied(_WHOLE, hand), Bind((kept,), code), inside)
    code = program.leaf(Apply(span, TRAY, hand), Bind((own,), code), inside)
    if isinstance(limit, Constant) and limit.value is None:
        return code
    none = Apply(span, ops.COMPARISONS["=="], limit, Constant(span, 0))
    return program.branch(none, [code, program.leaf(hand, k, context)], context)
