"""Compiles a loop, a tail recursion or a game into a graph of rolls and choices.

This is an ordinary compiler. Read `blocks.py` first, and then the stages in their order:

1. `lowering.py` turns the IR into basic blocks. For a strategy, `positions.py` then marks the
   names that each choice must show.
2. The files in `passes/` improve the blocks. `program.py` runs them, and can switch each one off.
3. `codegen.py` writes Python functions that lead from one roll or choice to the next.
4. `explorer.py` runs those functions, with the caches in `tables.py`, to find the nodes of a
   Markov chain. `solve/` solves that.

`printer.py` shows the blocks as text, and `verifier.py` checks them after each stage in the tests.

Some words come from the rest of the project:

- A pool is some dice. The exact back end can answer questions about a pool without knowing its
  faces. To land a pool is to go through all its hands, which are its possible sets of faces. A
  register holds only landed dice, and `10d6` has 3,003 hands, so landing is avoided.
- To settle a pool is to replace it with its total, which `SETTLE` does. `TOTAL_EARLY` does that
  only if no later addition could tell, and otherwise leaves the pool alone.
- A tail is one outcome that stands for all the large results of an endless roll, such as `d6!`.
  If its bounds do not decide a comparison, `Undecided` is raised. That case is then left
  unresolved, which means that its probability is missing from the result and is reported.
- A recipe is a closure: a procedure with the values of the variables that it captures.
- A plan is a hidden last parameter of a recursive procedure, which tells the exact back end how
  deep to go. A graph does not use it.
- A story is the text that tells how one real roll went. A strategy is a table of best play.
- A state is a node at the start of a step. The limit `states` also counts choices and calls.
"""
