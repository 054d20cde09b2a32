"""The exact back end's choice of code for each node, and its two entry points.

`odds_of` compiles a mechanic to a function that gives its odds. `value_of` does the same for an
expression that rolls nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TypeVar, cast

from oddsmith.accounts import account, working_on
from oddsmith.core.analysis import facts, is_random, reads
from oddsmith.core.backend import Invoke
from oddsmith.core.compiler import Compiler
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Code,
    DefiniteCode,
    Each,
    Frame,
    Loop,
    Node,
    Operand,
    Operands,
    Procedure,
    Result,
    Sum,
    are_plain,
    bound_by,
    in_sequence,
)
from oddsmith.core.stack import Stack
from oddsmith.errors import Located, OddsmithError
from oddsmith.exact import addition, forms, lets, loops
from oddsmith.exact.game_counts import Task, weigh_games
from oddsmith.exact.pools import ExactPools
from oddsmith.exact.recursion import Recursion
from oddsmith.exact.refinement import accepted, refined
from oddsmith.limits import budget
from oddsmith.maths.cache import Cache
from oddsmith.maths.odds import Odds, simplest
from oddsmith.maths.precision import Precision, Undecided, using
from oddsmith.model.values import Value
from oddsmith.solve.games.game import several_games_are_shown
from oddsmith.source import Span

T = TypeVar("T")


class Exact:
    """Implements `core.backend.Backend`, with code that gives `Odds` for each random node."""

    def __init__(self, cache: Cache | None = None, stack: Stack | None = None) -> None:
        self.compiler = Compiler(self, cache or Cache(), stack or Stack())
        self.pools = ExactPools(self.compiler)

    def build(self, node: Node, parts: Sequence[Code]) -> Code:
        if isinstance(node, Each) and facts(node.parts[0]).height > 2 and reads(node.parts[0]):
            # An inner `for` goes through the same computed list for every item of the outer one.
            parts = [self.remembered(node.parts[0], parts[0]), *parts[1:]]
        if not is_random(node):
            return self.compiler.definite(node, parts)
        parts = [self._shared(node, *part) for part in zip(node.parts, parts, strict=True)]
        code = self._random(node, parts)
        return _accounted(node.span, code) if account() else code

    def _random(self, node: Node, parts: Sequence[Code]) -> Code:
        """Returns the code of a node that rolls dice."""
        match node:
            case Apply():
                return forms.apply(node, self.compiler, self.pools, parts)
            case Sum():
                return addition.add_up(node, self.pools, parts)
            case Branch():
                return forms.branch(node, parts)
            case Block() if any(is_random(value) for _, value in node.lets):
                return _located(node.span, lets.block(node, self.pools, parts))
            case Each():
                return _located(node.span, forms.each(node, parts))
            case Loop():
                return _located(
                    node.span, self.remembered(node, loops.loop(node, self.pools, parts))
                )
            case Call() if any(map(is_random, node.parts)):
                return _located(node.span, forms.call(node, self.compiler, self.pools, parts))
        return self.compiler.definite(node, parts)

    def _shared(self, parent: Node, part: Node, code: Code) -> Code:
        """Caches a random part if it will be evaluated again with the same inputs.

        That is likely if the part reads fewer variables than its parent has. In `let a = d20; a +
        5d6`, the odds of `5d6` are the same for each `a`.
        """
        if not is_random(part) or isinstance(part, Loop):
            return code
        offered = len(reads(parent)) + len(bound_by(parent))
        again = len(reads(part)) < offered or (isinstance(parent, Branch) and not offered)
        return self.remembered(part, code) if again else code

    def remembered(self, node: Node, code: Code) -> Code:
        """Wraps the code in a cache, whose key is the values of the variables that the
        node reads.
        """
        variables, get_or_compute = in_sequence(reads(node)), self.compiler.cache.get_or_compute

        def run(frame: Frame) -> Result:
            values = tuple([frame[variable] for variable in variables])
            return (
                get_or_compute((node, values), lambda: code(frame))
                if are_plain(values)
                else code(frame)
            )

        return run

    def invoker(self, procedure: Procedure, enter: Invoke) -> Invoke:
        if procedure.recursive:
            return Recursion(procedure, enter, self.compiler, self.pools).invoke

        def simplified(values: Operands) -> Result:
            result = enter(values)
            if not isinstance(result, Odds):
                return result
            if not result.weights:
                raise Undecided(0)
            return simplest(result)

        return self.compiler.remembering(procedure, simplified)

    def looked_at(self, values: Operands) -> Operands:
        return self.pools.looked_at(values)


def _located(span: Span, code: Callable[[Frame], T]) -> Callable[[Frame], T]:
    """Wraps the code so that its errors point at the span."""

    def run(frame: Frame) -> T:
        try:
            return code(frame)
        except Located as error:
            error.locate(span)
            raise

    return run


def _accounted(span: Span, code: Code) -> Code:
    """Wraps the code so that `--explain` lists its techniques under the span."""

    def run(frame: Frame) -> Result:
        with working_on(span):
            return code(frame)

    return run


def value_of(root: Node) -> DefiniteCode:
    """Compiles an expression that rolls nothing, to a function of the variables that it reads."""
    code = _located(root.span, Exact().compiler.compile_definite(root))

    def run(frame: Frame) -> Operand:
        with using(Precision(0)):
            return code(frame)

    return run


def odds_of(root: Node, given: Span | None = None) -> Callable[[Frame], Odds[Value]]:
    """Compiles a settled expression to a function that gives its odds, within the tolerance.

    `given` is the span of the output's condition, if it has one. Unresolved cases count as if that
    condition held in them, so the unresolved probability is never understated.
    """
    exact = Exact()
    compiler, pools = exact.compiler, exact.pools

    def unresolved(odds: Odds[Operand]) -> Fraction:
        odds = accepted(odds, given)
        left = odds.total - odds.split_tails()[0].mass
        return Fraction(left, odds.total) if left else Fraction(0)

    def run(frame: Frame) -> Odds[Value]:
        try:
            code = compiler.compile(root)
            odds = refined(lambda: code(frame), budget().limits.exact_tolerance, unresolved)
            if not frame and several_games_are_shown():
                weigh_games(Task(root, (), bool(given)), pools)
            return cast("Odds[Value]", accepted(odds, given))
        except OddsmithError as error:
            error.locate(root.span)
            raise

    return run
