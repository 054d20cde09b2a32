"""Finds the odds of the answers to questions about lazy pools, without enumerating their rolls.

`model/lazy_pools.py` defines those pools, and `model/questions.py` the questions. Read `solvers.py`
first, which picks a method for each question. A single question about fresh dice usually has a
formula, in `formulas.py`.

Dice that a name holds can be asked several questions, whose answers depend on each other.
`scopes.py` then runs the program once for each combination of answers. The joint odds of those
answers come from `joint.py`, which mostly uses the dynamic programme in `fold.py`.
"""
