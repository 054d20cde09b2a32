"""Reads the notation of other dice tools. A dialect is one such notation.

Read `reader.py` first. It turns text in any dialect into a `Program`, in one of two ways:

- `rollers/` translates the formulas of Roll20, Foundry and Avrae into oddsmith's own language.
- `anydice/` interprets AnyDice programs, whose scoping rules have no translation.

Both parse with `trees.py`. Two more files help users who bring another tool's habits: `hints.py`
improves the error for foreign text, and `lookalikes.py` warns about text that is valid here but
means something else elsewhere.
"""
