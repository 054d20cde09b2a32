"""The solvers for loops and games. They see numbered nodes and weights, and no dice or values.

Read `chain.py` first. It defines the Markov chain that `graph/` builds. From there:

- `absorption.py` finds where a finite chain ends, and picks one of the methods in `one_pass.py`,
  `equations.py` and `fixed_point.py` to do so. `quotient.py` first makes a large chain smaller.
- `walks.py` moves probability along a chain one step at a time. That is needed when the steps
  are counted, or when the chain has no end.
- `policies.py` solves a game, which is a chain in which players choose some of the moves.

Loops and games share three building blocks: the Gaussian elimination in `elimination.py`, the
common denominator in `one_pass.py`, and the Gauss-Seidel sweep in `fixed_point.py`.
"""
