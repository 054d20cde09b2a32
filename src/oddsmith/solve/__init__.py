"""The solvers for loops and games, which work on graphs of integer nodes and weights.

Read `chain.py` first. It defines the Markov chain that `graph/` builds. From there:

- `absorption.py` finds where a finite chain ends, and picks one of the methods in `one_pass.py`,
  `equations.py` and `fixed_point.py` to do so. `quotient.py` first makes a large chain smaller.
- `walks.py` moves probability along a chain one step at a time. That is needed when the steps
  are counted, or when the chain has no end.
- `games/` solves a game, which is a chain in which players choose some of the moves.

A component is a strongly connected component: a largest set of nodes that can all reach each
other. A row leaks if its weights fall short of its total, so that some probability is unresolved.

Loops and games share three building blocks: the Gaussian elimination in `elimination.py`, the
common denominator in `one_pass.py`, and the Gauss-Seidel sweep in `fixed_point.py`.
"""
