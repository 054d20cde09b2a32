"""An interpreter for AnyDice's language, which follows AnyDice's own rules and limits.

It evaluates its own parse tree with `maths/`, and never lowers that to the IR. Read `values.py`
first. Then:

- `syntax.py` parses a program, and `outputs.py` runs it and gives the results as usual outputs.
- `interpreter.py` runs statements, and `expressions.py` evaluates expressions with `operators.py`.
- `functions.py` makes calls, with `expansion.py`, `analysis.py` and `builtins.py`.
- `ranks.py` sorts pools, and `settings.py` has the options of `set`.

Some words have a special meaning:

- A kind is the type of a parameter: `n` for a number, `s` for a sequence, `d` for a die, and `?`
  for any.
- A slot is a place for an argument among the words of a function's name.
- To expand a die is to run a function once for each of its rolls. That happens when a die is
  passed as a number or a sequence.

Scope is dynamic: a function can read the variables of its callers, but cannot change them.
"""
