import pytest
from agreement import agree, verifying

from oddsmith.core import operations as ops
from oddsmith.core.ir import Apply, Block, Branch, Constant, Pattern, Read, Variable
from oddsmith.core.substitution import copied
from oddsmith.core.verifier import BrokenInvariant, verified
from oddsmith.source import NOWHERE

X = Variable("x")


def one():
    return Constant(NOWHERE, 1)


def let_x(result):
    return Block(NOWHERE, [(Pattern((X,)), one())], result)


def pair(first, second):
    return Apply(NOWHERE, ops.LIST, first, second)


@pytest.mark.parametrize(
    ("node", "problem"),
    [
        (pair(let_x(one()), Read(NOWHERE, X)), "out of scope"),
        (pair(let_x(one()), let_x(one())), "bound twice"),
        (pair(shared := one(), shared), "two parents"),
        (Branch(NOWHERE, [Apply(NOWHERE, ops.POOL_OF, one()), one(), one()]), "a pool stands"),
    ],
)
def test_a_broken_invariant_is_named_with_its_rule(node, problem):
    with verifying(), pytest.raises(BrokenInvariant, match=f"after some_rule, .*{problem}"):
        verified(node, "some_rule")


def test_a_copy_has_binders_of_its_own():
    block = let_x(Read(NOWHERE, X))
    both = pair(block, copied(block))
    with verifying():
        assert verified(both, "copying") is both


def test_a_recursive_def_that_is_copied_after_its_rewriting_keeps_its_binders_apart():
    assert agree(
        "repeat x = d2 until x >= 2 do 2d2 yield { let x = d3 > 1;"
        " def f(k) = if k <= 0 then d3 else { let r = f(k - 1); if x then r else 2d2 }; f(1) }",
        4_000,
    )
