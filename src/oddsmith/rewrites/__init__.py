"""Rules that turn IR into other IR which has the same odds and is faster to evaluate.

Read `rules.py` first. It lists the rules and their order, and `engine.py` applies them.

- `lets.py`, `loops.py` and `comprehensions.py` have small rules that each look at one node.
  `pool_operations.py` has the operations that the rules for comprehensions introduce.
- `totals.py`, `lumps.py` and `peels.py` follow dice through the whole program, and forget
  whatever nothing can observe about them.
- `cards.py` and `kinds.py` do that for cards, and run first. `inclusion.py` has a proof that
  `kinds.py` needs. `deals.py` and `hand_lists.py` have the small rules that keep hands lazy,
  and `inlining.py` inlines a `def`.
- `choices.py` is not an optimisation. It turns some forms into recursion for `graph/lowering.py`.

The examples are written in the dice language, with operations that it lacks in capitals. Run a
program with `--explain` to see which rules fire. Most are shown by the names of their functions.

A rule must not introduce an error. If it evaluates something early, `attempted` stores any error,
and `forced` raises it only if the original expression is reached. An operation that cannot be sure
raises `DoubtfulError`, and the program is then run again as it was written.

To settle a pool is to replace it with its value, which is usually its total. A recipe is a closure,
and a question is a function of a pool's faces.
"""
