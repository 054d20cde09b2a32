"""The exact back end, which evaluates the IR to the odds of each result.

Read `backend.py` first. It leaves whatever rolls nothing to the ordinary code in
`core/definite.py`, and builds the code of each random node with `forms.py`, `addition.py`,
`lets.py`, `loops.py` or `recursion.py`. `pools.py` connects the operations on dice to the solvers
in the folder `pools/`. Loops and games are compiled by `graph/` and solved by `solve/`.

Some mechanics, such as `d6!`, have infinitely many outcomes. Those are followed only to a certain
precision, and the rest of the probability is a tail or is left *unresolved*. `refinement.py` raises
the precision until little enough is left.
"""
