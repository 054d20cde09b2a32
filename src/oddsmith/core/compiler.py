"""Compiles the IR to Python closures, for either back end.

The code of a node is a function from a `Frame`, which holds the variables in scope, to the node's
result. The compiler walks the tree and caches that code. It asks the back end to build each node,
and the back end calls `Compiler.definite` for any node that needs nothing special.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import MethodType
from typing import cast

from oddsmith.core import definite
from oddsmith.core.analysis import facts, is_shallow
from oddsmith.core.backend import Backend, Invoke
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Code,
    Constant,
    Defer,
    DefiniteCode,
    Each,
    Frame,
    Loop,
    Node,
    Operands,
    Operation,
    Procedure,
    Read,
    Recipe,
    Result,
    Sum,
    are_plain,
    walk,
)
from oddsmith.core.stack import Stack
from oddsmith.limits import tick
from oddsmith.maths.cache import Cache


class Compiler:
    """Compiles nodes and procedures for one back end, and keeps their code."""

    def __init__(self, backend: Backend, cache: Cache, stack: Stack) -> None:
        self._backend = backend
        self.cache = cache
        self.stack = stack
        self._codes: dict[Node, Code] = {}
        self._invokers: dict[Procedure, Invoke] = {}

    def compile(self, node: Node) -> Code:
        """Returns the node's code. A node that reads and rolls nothing is evaluated only once."""
        code = self._codes.get(node)
        if code is None:
            tick()
            code = self._backend.build(node, [self.compile(part) for part in node.parts])
            own = facts(node)
            if not own.reads and not own.is_random and not isinstance(node, Constant):
                code = definite.once(code)
            self._codes[node] = code
        return code

    def compile_definite(self, node: Node) -> DefiniteCode:
        """Like `compile`, for a node that rolls nothing, or for a back end with real dice."""
        return cast("DefiniteCode", self.compile(node))

    def definite(self, node: Node, parts: Sequence[Code]) -> Code:
        """Returns the code of a node whose parts each give one operand, and not odds.

        A part whose result just becomes the node's, as the last of a block does, may give odds.
        """
        pools, operands = self._backend.pools, cast("Sequence[DefiniteCode]", parts)
        match node:
            case Constant():
                value = node.value
                return lambda frame: value
            case Read():
                variable = node.variable
                return lambda frame: frame[variable]
            case Apply():
                return definite.apply(node, self.function(node.operation), operands)
            case Sum():
                return definite.add_up(node, pools, operands)
            case Branch():
                return definite.branch(operands[0], parts[1:])
            case Block():
                return definite.block(node, operands[:-1], parts[-1])
            case Each():
                return definite.each(node, operands)
            case Loop():
                return definite.loop(node, pools, operands)
            case Call():
                return definite.call(node, self.invoker, operands)
            case Defer():
                procedure = node.procedure
                return lambda frame: Recipe(
                    procedure, tuple([frame[v] for v in procedure.captures])
                )

    def function(self, operation: Operation) -> Callable[..., Result]:
        """Returns the operation's function, bound to the back end if it needs that."""
        # Unlike `partial`, a method is called without taking room on the C stack.
        function = operation.function
        return MethodType(function, self._backend.pools) if operation.on_pools else function

    def follow(self, recipe: Recipe, arguments: Operands = ()) -> Result:
        return self.invoker(recipe.procedure)(arguments + recipe.values)

    def invoker(self, procedure: Procedure) -> Invoke:
        """Returns the function that calls the procedure.

        A body is compiled only when it is first called, so compiling never follows a chain of
        calls.
        """
        invoke = self._invokers.get(procedure)
        if invoke is None:
            invoke = self.entering(procedure)
            if procedure.facts.is_random:
                invoke = self._backend.invoker(procedure, invoke)
            elif _is_costly(procedure):
                invoke = self.remembering(procedure, invoke)
            self._invokers[procedure] = invoke
        return invoke

    def entering(self, procedure: Procedure) -> Invoke:
        """Returns a function that runs the procedure's body in a new frame, with no cache."""
        body, inputs = self.compile(procedure.body), procedure.parameters + procedure.captures
        indexes = list(enumerate(inputs))

        def enter(values: Operands) -> Result:
            frame: Frame = {}
            for index, variable in indexes:
                frame[variable] = values[index]
            return body(frame)

        return enter

    def remembering(self, procedure: Procedure, enter: Invoke) -> Invoke:
        """Wraps `enter` in a cache, and moves calls that may go deep onto our own stack.

        A call that is passed a lazy pool is not cached, since its result depends on what has been
        observed of those dice. But if the stack is nearly full, such pools are replaced by their
        hands.
        """
        get_or_compute, exact_result = self.cache.get_or_compute, self.cache.exact_result
        stack, shallow = self.stack, is_shallow(procedure)

        def invoke(values: Operands) -> Result:
            if not are_plain(values):
                tick()
                if shallow or stack.has_room_to_spare:
                    return enter(values)
                values = self._backend.looked_at(values)
            key = procedure, values
            if (known := exact_result(key)) is not None:
                return cast("Result", known)
            if shallow:
                return get_or_compute(key, lambda: enter(values))
            return get_or_compute(key, lambda: stack.call(key, lambda: enter(values)))

        return invoke


def _is_costly(procedure: Procedure) -> bool:
    """Whether looking a call up in the cache is likely to be quicker than making it."""
    nodes = walk(procedure.body, into_procedures=False)
    return not is_shallow(procedure) or any(isinstance(n, (Each, Loop, Call, Defer)) for n in nodes)
