"""Rules that treat a list as a pool when nothing depends on its order.

A list of dice has one outcome for every sequence of faces, and `sorted(p)` has one for every hand.
A question about a pool can usually be answered without enumerating either. The rules often work
together. `sum([x * x for x in 10d6])` goes through `list_as_a_pool`, `map_the_faces` and
`ask_at_the_source`, and ends as one sum of ten dice with the faces 1, 4, 9, 16, 25 and 36.

Each rule returns the new node, or None if it does not apply.
"""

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
    Pattern,
    Read,
    Variable,
    walk,
)
from oddsmith.core.recipes import LENGTH
from oddsmith.core.substitution import copied, operands, substituted
from oddsmith.model.questions import FACES, SIZE
from oddsmith.rewrites import pool_operations
from oddsmith.rewrites.inlining import can_be_inlined, inlined

_MOST_HELPERS = 20
"""How many calls are inlined for one list. Each makes the program longer to compile."""
_THEN_ASK = {
    pool_operations.MAP: pool_operations.MAP_THEN_ASK,
    pool_operations.PER_FACE: pool_operations.PER_FACE_THEN_ASK,
}
"""For each operation that makes a pool, the form that answers a question about that pool."""


def _sorted_pool(node: Node) -> Node | None:
    """Returns the node of the pool if this node is `sorted(pool)`, and otherwise None."""
    match operands(node, ops.ASK, COUNT):
        case (pool, Constant(value=question)) if question is FACES:
            return pool
    return None


def _read_as_pool(node: Node) -> Node | None:
    """Returns `x` if the node is `AS_POOL(x)`, and otherwise None."""
    return parts[0] if (parts := operands(node, ops.AS_POOL)) else None


def drop_needless_settling(node: Node) -> Node | None:
    """Rewrites `SETTLE(x)` to `x` if `x` cannot be a pool.

    That often becomes known only when another rule has replaced a variable with its value.
    """
    parts = operands(node, ops.SETTLE, ops.TOTAL_EARLY)
    return parts[0] if parts and not may_be_pool(parts[0]) else None


def length_of_a_list(node: Node) -> Node | None:
    """Rewrites `len(xs)` to `LENGTH(xs)` if the variable never holds dice.

    Otherwise the list would be sorted into a pool, only to have its size asked.
    """
    match operands(node, ops.ASK):
        case (pool, Constant(value=question)) if question is SIZE:
            if isinstance(listed := _read_as_pool(pool), Read) and listed.variable.settled:
                return Apply(node.span, LENGTH, listed)
    return None


def index_by_rank(node: Node) -> Node | None:
    """Rewrites `sorted(5d6)[-2]` to `ITEM_BY_RANK(5d6, -2)`, which keeps just that one die."""
    if (parts := operands(node, ops.INDEX)) and (pool := _sorted_pool(parts[0])):
        return Apply(
            node.span, pool_operations.ITEM_BY_RANK, pool, parts[1], Constant(node.span, None)
        )
    return None


def ask_at_the_source(node: Node) -> Node | None:
    """Moves a question about a list to the pool that the list was made from.

    `max(sorted(5d6))` becomes `max(5d6)`, and `sum(MAP(p, f))` becomes `MAP_THEN_ASK(p, f, sum)`.
    """
    if not (parts := operands(node, ops.ASK, COUNT)):
        return None
    subject, question = _read_as_pool(parts[0]) or parts[0], parts[1]
    if pool := _sorted_pool(subject):
        return node.having([pool, question])
    if isinstance(subject, Apply) and subject.operation in (
        *_THEN_ASK,
        pool_operations.ITEM_BY_RANK,
    ):
        if isinstance(last := subject.parts[-1], Constant) and last.value is None:
            operation = _THEN_ASK.get(subject.operation, subject.operation)
            return Apply(node.span, operation, *subject.parts[:-1], question)
    return None


def list_as_a_pool(node: Node) -> Node | None:
    """Builds a pool directly where a list is made only to be read as a pool.

    `max([d6, d8, d10])` becomes `max(POOL_OF(d6, d8, d10))`, which does not enumerate the 480
    lists. A comprehension is marked as unordered, which lets the next two rules apply.
    """
    listed = _read_as_pool(node)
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
    """Evaluates an unordered comprehension over a pool once for each face, not for each hand.

    `[x * x for x in 10d6]` becomes `MAP(10d6, f)`, where `f(x)` is `[x * x]`. If the comprehension
    has an `if`, then `f` gives `[]` for a face that fails it.
    """
    if not isinstance(node, Each) or node.ordered or node.flattens:
        return None
    items, item, variable = node.parts[0], _list_for_one_item(node), node.pattern.variables[0]
    if unpacked := operands(items, ops.UNPACK_EACH):
        items, variable = unpacked[0], Variable("item", settled=True)
        names = Apply(node.span, ops.UNPACK, Read(node.span, variable), unpacked[1])
        item = Block(node.span, [(node.pattern, names)], item)
    if not operands(items, ops.ITEMS):  # the list may hold cards, which cannot be faces
        return None
    source = _sorted_pool(items.parts[0]) or items.parts[0]
    if not (may_be_pool(source) or _makes_a_list_of_dice(source)) or reads(source) & reads(item):
        return None
    pool = Apply(source.span, ops.AS_POOL, source)
    return Apply(
        node.span, pool_operations.MAP, pool, deferred(item, variable), Constant(node.span, None)
    )


def count_each_face(node: Node) -> Node | None:
    """Turns an unordered comprehension that counts one face at a time into a single fold.

    `[p count x for x in 1..6]` becomes `PER_FACE(p, 1..6, f)`, where `f(x, dice)` is `[dice]`. The
    body may read the pool in no other way.
    """
    if not isinstance(node, Each) or node.ordered or node.flattens or node.pattern.unpacks:
        return None
    (face,), item = node.pattern.variables, _list_for_one_item(node)
    counts = {
        n: pool for n in walk(item, into_procedures=False) if (pool := _pool_that_counts(n, face))
    }
    pools = set(counts.values())
    if len(pools) != 1 or is_random(node) or not operands(node.parts[0], ops.ITEMS):
        return None
    (pool,), dice = pools, Variable("dice", settled=True)
    item = substituted(item, lambda n: Read(n.span, dice) if n in counts else None)
    if pool in reads(item) or pool not in reads(node):
        return None
    listed, none = node.parts[0], Constant(node.span, None)
    match operands(listed.parts[0], UNIQUE):
        case (shown,) if isinstance(read := _read_as_pool(shown), Read) and read.variable is pool:
            listed = copied(none)
    recipe = deferred(item, face, dice)
    return Apply(node.span, pool_operations.PER_FACE, Read(node.span, pool), listed, recipe, none)


def _pool_that_counts(node: Node, face: Variable) -> Variable | None:
    """Returns the pool's variable if the node is `pool count face` or `pool count ==face`."""
    match operands(node, COUNT):
        case (subject, Apply(parts=(Apply(parts=(Apply() as test,)), Constant(value=1)))):
            match operands(test, SIGNED_TEST) or operands(test, BARE_TEST)[:1]:
                case (Constant(value="=="), Read(variable=counted)) | (Read(variable=counted),):
                    if counted is face and isinstance(pool := _read_as_pool(subject), Read):
                        return pool.variable
    return None


def _list_for_one_item(node: Each) -> Node:
    """Returns the comprehension's work for one item: `if condition then [body] else []`."""
    _, condition, body = node.parts
    return Branch(node.span, [condition, Constant(node.span, ()), Apply(body.span, ops.LIST, body)])


def _makes_a_list_of_dice(node: Node) -> bool:
    """Returns whether the node makes a list that may depend on dice."""
    if isinstance(node, Each):
        return node.ordered and (is_random(node) or bool(reads(node)))
    return bool(_sorted_pool(node)) or (bool(operands(node, ops.LIST)) and is_random(node))


def name_the_pool(node: Node) -> Node | None:
    """Makes a `let` hold a pool in place of a list, so that the other rules can see each use.

        before    let s = sorted(5d6); s[0] + s[-1]
        after     let s = 5d6; sorted(s)[0] + sorted(s)[-1]

    Any other list of dice becomes a pool only if no use depends on its order.
    """
    for index, (pattern, value) in enumerate(node.lets if isinstance(node, Block) else ()):
        variable, later = pattern.variables[0], node.parts[index + 1 :]
        if pattern.unpacks or not _makes_a_list_of_dice(value):
            continue
        if _lists_a_pool(value):
            later = tuple([_with_helpers_inlined(part, variable) for part in later])
        if _is_captured(variable, later):
            continue
        if pool := _sorted_pool(value):
            later = tuple([_sorting_at_each_use(part, variable, value) for part in later])
        elif _is_only_a_pool(variable, later):
            pool = Apply(value.span, ops.AS_POOL, value)
        else:
            continue
        return node.having([*node.parts[:index], pool, *later])
    return None


def inline_a_helper(node: Node) -> Node | None:
    """Inlines a `def` that makes a list from a pool, or that is given such a list.

    `f(sorted(10d10))` becomes `{ let s = sorted(10d10); f(s) }`, for `name_the_pool` to finish.
    """
    if not can_be_inlined(node):
        return None
    result = node.procedure.body
    while isinstance(result, Block):
        result = result.parts[-1]
    if _lists_a_pool(result) and any(map(may_be_pool, node.parts)):
        return inlined(node)
    for index, argument in enumerate(node.parts):
        if _lists_a_pool(argument):
            listed = Variable("")
            call = node.having(
                [*node.parts[:index], Read(node.span, listed), *node.parts[index + 1 :]]
            )
            if named := name_the_pool(Block(node.span, [(Pattern((listed,)), argument)], call)):
                return named
    return None


def _lists_a_pool(node: Node) -> bool:
    """Returns whether the node sorts what may be a pool, or is a comprehension over such a pool."""
    if isinstance(node, Each) and node.ordered:
        return any(_lists_a_pool(p) or may_be_pool(p) for p in operands(node.parts[0], ops.ITEMS))
    pool = _sorted_pool(node)
    return pool is not None and may_be_pool(_read_as_pool(pool) or pool)


def _with_helpers_inlined(root: Node, variable: Variable) -> Node:
    """Returns the code with each call inlined that has the variable for an argument."""
    room = _MOST_HELPERS

    def replacement(node: Node) -> Node | None:
        nonlocal room
        is_passed = any(isinstance(p, Read) and p.variable is variable for p in node.parts)
        if not is_passed or not room or not can_be_inlined(node):
            return None
        room -= 1
        return substituted(inlined(node), replacement)

    return substituted(root, replacement)


def _is_captured(variable: Variable, roots: tuple[Node, ...]) -> bool:
    """Returns whether a procedure that is used below the roots captures the variable."""
    nodes = walk(*roots, into_procedures=False)
    return any(isinstance(n, (Call, Defer)) and variable in n.procedure.captures for n in nodes)


def _sorting_at_each_use(node: Node, variable: Variable, sorting: Node) -> Node:
    """Returns the node with each read of the variable replaced by `sorted(variable)`."""

    def use(part: Node) -> Node | None:
        if isinstance(part, Read) and part.variable is variable:
            return sorting.having([Apply(part.span, ops.AS_POOL, part), copied(sorting.parts[1])])
        return None

    return substituted(node, use)


def _is_only_a_pool(variable: Variable, roots: tuple[Node, ...]) -> bool:
    """Returns whether each use of the variable reads it as a pool, or tests what it contains."""

    def is_use(node: Node) -> bool:
        return isinstance(node, Read) and node.variable is variable

    return not any(map(is_use, roots)) and all(
        _read_as_pool(node) or (operands(node, ops.CONTAINS) and not is_use(node.parts[0]))
        for node in walk(*roots, into_procedures=False)
        if any(map(is_use, node.parts))
    )
