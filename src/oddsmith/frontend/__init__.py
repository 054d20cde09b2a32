"""Lowers the AST to the IR: resolves names, checks the program, and splits it into rows.

Read `plan.py` first, which drives the rest, and then `lowering.py`.

- `files.py` expands each `use`, and `variants.py` applies its `with` settings.
- `plan.py` checks the whole program, and makes an experiment for each row of output. `sweeps.py`
  enumerates those rows, `labels.py` labels them, and `addresses.py` gives them ids.
- `lowering.py` lowers expressions, with `clauses.py` for dice, `ranges.py` for range tests, and
  `procedures.py` and `arguments.py` for `def`s and calls. `names.py` is its symbol table.
- `ambiguity.py`, `fields.py`, `card_tests.py` and `unknown_names.py` find and explain mistakes.
- `percentages.py` finds the results that should be shown as percentages.

Some words have a special meaning here:

- A row is one combination of values for an output's `for` names. A sweep is all such rows.
- An experiment is the IR for one row, with only the definitions that the row needs.
- A parameter of a program is a value from outside its text, such as one from `--set`. A row's
  `for` values are bound in the same way.
- A run is a sequence of consecutive `def`s, which may call each other in any order.
- A recipe is an expression that is rolled afresh at each use, such as the argument for `def x`.
- To settle a pool of dice is to turn it into a value, which is normally its total.
- The survey, in `survey.py`, is what a first lowering learns about the whole program.
- A suspect is a piece of syntax that may prove ambiguous once the IR has been analysed.

`Plan` is a checked program. It is unrelated to `Procedure.plan`, which is the hidden last parameter
that tells a recursive procedure how deep to go.

Throughout this folder, `n.Node` is a node of the AST and `Node` is a node of the IR.
"""
