"""Translates the formulas of Roll20, Foundry and Avrae into the text of oddsmith's language.

These tools are called rollers. For example, Roll20's `4d6r1k3` becomes `4d6 reroll while 1 keep
highest 3`. Read `programs.py` first, and then follow the calls:

- `chat.py` finds the formulas in a line of chat, and parses them. `links.py` helps it with
  Foundry's links, such as `[[/damage 2d6 fire]]`.
- `formulas.py` translates the arithmetic and the dice of one formula.
- `roll20.py`, `foundry.py` and `avrae.py` each describe one roller as a `Tool` (see `tools.py`).
  Their modifiers work on a `Term` (see `terms.py`).

The words are those of the rollers:

- A modifier is a suffix such as `k3` or `!`. A compare point is the test in one, such as `>5`.
- A group is a list of rolls, such as `{d6, d8}`, whose modifiers work on the totals. Avrae calls
  it a set.
- An inline roll is a formula in double brackets, such as `[[d6]]`, inside other text.
"""
