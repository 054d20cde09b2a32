"""The `oddsmith` command, its REPL and the notebook's `%%dice` cell. No other folder prints.

Read `command.py` first. It parses the options with `arguments.py`, joins the inputs into a script
with `inputs.py`, runs that with `settings.py`, and writes the result with `terminal.py` or
`files.py`. `watch.py` repeats this when a file changes, and `notebook.py` does it for a cell.

For the REPL, read `repl.py` and then `workbook.py`. `prompt.py` and `line_editor.py` read its
lines, `anydice_lines.py` keeps those in AnyDice's notation, and `help.py` has its help pages.
`:save` uses `session_text.py`, `session_checks.py` and `saving.py`.

Some words have a special meaning here:

- A mechanic here is any text that is given as an argument or typed, even several statements.
- A workbook is everything that a REPL session has accepted. Its entries are statements and
  comments.
- A setting is a parameter from `--set`.
- An aside is text that follows the results but is not in their format, such as an explanation.
"""
