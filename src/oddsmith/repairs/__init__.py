"""Finds the edit that a user meant, for an error in their text.

Newcomers accept whatever fix is offered, so a fix is tried before it is offered. Read `offers.py`
first. It collects possible edits, makes each one in a copy of the text, and keeps those that leave
the fewest faults. The other files are its parts:

- `faults.py` lists what is wrong with a text, without running it.
- `spelling.py` proposes corrections of one word, such as `def` for `df`.
- `habits.py` proposes our notation for another way of writing, such as `>=5` for `5+`.
- `brackets.py` finds the line on which a bracket is missing.

`dialects/hints.py` calls this folder, and only after an error, so it costs a good program nothing.
"""
