"""Compiles a loop, a tail recursion or a game into a graph of rolls and choices.

This is an ordinary compiler. Read `blocks.py` first, and then the stages in their order:

1. `lowering.py` turns the IR into basic blocks. For a strategy, `positions.py` then marks the
   names that each choice must show.
2. The files in `passes/` improve the blocks. `program.py` runs them, and can switch each one off.
3. `codegen.py` writes Python functions that lead from one roll or choice to the next.
4. `explorer.py` runs those functions to find the nodes of a Markov chain, which `solve/` solves.

`printer.py` shows the blocks as text, and `verifier.py` checks them after each stage in the tests.
"""
