"""The optimisations of basic blocks. `graph/program.py` runs them in this order:

1. `inlining.py` opens expressions, with `unrolling.py` for comprehensions.
2. `propagation.py` folds constants, with `splitting.py` for lists and records.
3. `cleanup.py` removes needless jumps.
4. `reuse.py` removes repeated computations.
5. `folding.py` moves the questions about a roll into that roll.
6. `demand.py` finds which values of a register have the same future.

A graph's time goes with its number of nodes and moves, so most passes aim to make those fewer.
"""
