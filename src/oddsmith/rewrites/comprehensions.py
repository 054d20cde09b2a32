"""Rules for lists whose order nothing reads, and for the sorted faces of a pool."""

from __future__ import annotations

from oddsmith.core import operations as ops
from oddsmith.core.analysis import deferred, is_random, may_be_pool, reads
from oddsmith.core.builtins import UNIQUE
from oddsmith.core.clauses import BARE_TEST, COUNT, SIGNED_TEST
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    Each,
    Node,
    Read,
    Variable,
    walk,
)
from oddsmith.core.recipes import LENGTH
from oddsmith.core.substitution import copied, operands, substituted
from oddsmith.model.questions import FACES, SIZE
from oddsmith.rewrites import pool_operations

_ASKING = {
    pool_operations.MAP: pool_operations.MAP_THEN_ASK,
    pool_operations.PER_FACE: pool_operations.PER_FACE_THEN_ASK,
}


def _sorted_pool(node: Node) -> Node | None:
    """The pool, if the node is `sorted(pool)`."""
    match operands(node, ops.ASK, COUNT):
        case (pool, Constant(value=question)) if question is FACES:
            return pool
    return None


def _listed(node: Node) -> Node | None:
    """What is read as a pool, if the node does just that."""
    return parts[0] if (parts := operands(node, ops.AS_POOL)) else None


def drop_needless_settling(node: Node) -> Node | None:
    """What other rules have put in a variable's place may be known to be no pool."""
    parts = operands(node, ops.SETTLE, ops.TOTAL_EARLY)
    return parts[0] if parts and not may_be_pool(parts[0]) else None


def length_of_a_list(node: Node) -> Node | None:
    """`len` of a name that never holds dice need not sort the list to make a pool of it."""
    match operands(node, ops.ASK):
        case (pool, Constant(value=question)) if question is SIZE:
            if isinstance(listed := _listed(pool), Read) and listed.variable.settled:
                return Apply(node.span, LENGTH, listed)
    return None


def index_by_rank(node: Node) -> Node | None:
    """`sorted(p)[i]` is the die of one rank."""
    if (parts := operands(node, ops.INDEX)) and (pool := _sorted_pool(parts[0])):
        return Apply(
            node.span, pool_operations.ITEM_BY_RANK, pool, parts[1], Constant(node.span, None)
        )
    return None


def ask_at_the_source(node: Node) -> Node | None:
    """A question about a list that is made from a pool goes to that pool."""
    if not (parts := operands(node, ops.ASK, COUNT)):
        return None
    subject, question = _listed(parts[0]) or parts[0], parts[1]
    if pool := _sorted_pool(subject):
        return node.having([pool, question])
    if isinstance(subject, Apply) and subject.operation in (*_ASKING, pool_operations.ITEM_BY_RANK):
        if isinstance(last := subject.parts[-1], Constant) and last.value is None:
            operation = _ASKING.get(subject.operation, subject.operation)
            return Apply(node.span, operation, *subject.parts[:-1], question)
    return None


def list_as_a_pool(node: Node) -> Node | None:
    """Independent results that are read as a pool need not be gone through in order."""
    listed = _listed(node)
    if isinstance(listed, Each):
        unordered = listed.having(listed.parts)
        unordered.ordered = False
        return unordered
    if listed and operands(listed, ops.LIST) and is_random(listed):
        return Apply(listed.span, ops.POOL_OF, *listed.parts)
    if isinstance(listed, Block) and (result := list_as_a_pool(node.having(listed.parts[-1:]))):
        return listed.having([*listed.parts[:-1], result])
    return None


def map_the_faces(node: Node) -> Node | None:
    """A comprehension over a pool is worked out once for each face, and not for each hand."""
    if not isinstance(node, Each) or node.ordered or node.flattens:
        return None
    items, item, variable = node.parts[0], _one_or_none(node), node.pattern.variables[0]
    if unpacked := operands(items, ops.UNPACK_EACH):
        items, variable = unpacked[0], Variable("item", settled=True)
        names = Apply(node.span, ops.UNPACK, Read(node.span, variable), unpacked[1])
        item = Block(node.span, [(node.pattern, names)], item)
    source = _sorted_pool(items.parts[0]) or items.parts[0]
    if not (may_be_pool(source) or _makes_a_list_of_dice(source)) or reads(source) & reads(item):
        return None
    pool = Apply(source.span, ops.AS_POOL, source)
    return Apply(
        node.span, pool_operations.MAP, pool, deferred(item, variable), Constant(node.span, None)
    )


def count_each_face(node: Node) -> Node | None:
    """A comprehension that only counts one face of a pool at a time is one fold over the faces."""
    if not isinstance(node, Each) or node.ordered or node.flattens or node.pattern.unpacks:
        return None
    (face,), item = node.pattern.variables, _one_or_none(node)
    counts = {n: pool for n in walk(item, into_procedures=False) if (pool := _counted(n, face))}
    if len(pools := set(counts.values())) != 1 or is_random(node):
        return None
    (pool,), dice = pools, Variable("dice", settled=True)
    item = substituted(item, lambda n: Read(n.span, dice) if n in counts else None)
    if pool in reads(item) or pool not in reads(node):
        return None
    listed, none = node.parts[0], Constant(node.span, None)
    match operands(listed.parts[0], UNIQUE):
        case (shown,) if isinstance(read := _listed(shown), Read) and read.variable is pool:
            listed = copied(none)
    recipe = deferred(item, face, dice)
    return Apply(node.span, pool_operations.PER_FACE, Read(node.span, pool), listed, recipe, none)


def _counted(node: Node, face: Variable) -> Variable | None:
    """The pool's variable, if the node is `pool count face` or `pool count ==face`."""
    match operands(node, COUNT):
        case (subject, Apply(parts=(Apply(parts=(Apply() as test,)), Constant(value=1)))):
            match operands(test, SIGNED_TEST) or operands(test, BARE_TEST)[:1]:
                case (Constant(value="=="), Read(variable=counted)) | (Read(variable=counted),):
                    if counted is face and isinstance(pool := _listed(subject), Read):
                        return pool.variable
    return None


def _one_or_none(node: Each) -> Node:
    """For one item of a comprehension: the list of what it gives."""
    _, condition, body = node.parts
    return Branch(node.span, [condition, Constant(node.span, ()), Apply(body.span, ops.LIST, body)])


def _makes_a_list_of_dice(node: Node) -> bool:
    if isinstance(node, Each):
        return node.ordered and (is_random(node) or bool(reads(node)))
    return bool(_sorted_pool(node)) or (bool(operands(node, ops.LIST)) and is_random(node))


def name_the_pool(node: Node) -> Node | None:
    """A name for `sorted(p)` holds the pool. So does one for a list whose order nothing reads."""
    for place, (pattern, value) in enumerate(node.lets if isinstance(node, Block) else ()):
        variable, later = pattern.variables[0], node.parts[place + 1 :]
        if pattern.unpacks or not _makes_a_list_of_dice(value) or _is_captured(variable, later):
            continue
        if pool := _sorted_pool(value):
            later = tuple([_sorting_at_each_use(part, variable, value) for part in later])
        elif _is_only_a_pool(variable, later):
            pool = Apply(value.span, ops.AS_POOL, value)
        else:
            continue
        return node.having([*node.parts[:place], pool, *later])
    return None


def _is_captured(variable: Variable, roots: tuple[Node, ...]) -> bool:
    nodes = walk(*roots, into_procedures=False)
    return any(isinstance(n, (Call, Defer)) and variable in n.procedure.captures for n in nodes)


def _sorting_at_each_use(node: Node, variable: Variable, sorting: Node) -> Node:
    def use(part: Node) -> Node | None:
        if isinstance(part, Read) and part.variable is variable:
            return sorting.having([Apply(part.span, ops.AS_POOL, part), copied(sorting.parts[1])])
        return None

    return substituted(node, use)


def _is_only_a_pool(variable: Variable, roots: tuple[Node, ...]) -> bool:
    def is_use(node: Node) -> bool:
        return isinstance(node, Read) and node.variable is variable

    return not any(map(is_use, roots)) and all(
        _listed(node) or (operands(node, ops.CONTAINS) and not is_use(node.parts[0]))
        for node in walk(*roots, into_procedures=False)
        if any(map(is_use, node.parts))
    )
