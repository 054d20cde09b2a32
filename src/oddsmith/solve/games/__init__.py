"""Finds the best play in a game, which is a mechanic with choices in it.

Read `game.py` first. Its `Game` takes the graph that `exact/game_graphs.py` builds, which is
described in `positions.py`, and reduces it to the plain numbers of `arena.py`. From there:

- `policy_iteration.py` solves it. `bounds.py` rules out most options cheaply, `policy_values.py`
  gives the exact values of a policy, and `simplex.py` solves secret choices.
- `outcomes.py` gives the odds of the result under best play.
- `strategy.py` lists the decisions for a reader.

Some words have a special meaning:

- A position is a node of the graph, with what a reader needs to know about it.
- A reward, or gain, is an amount that a node adds to the result. The value of a node is the mean
  of the rewards from there on, under best play.
- A policy picks one option at each choice. An option is identified by its index among the moves.
- In a secret choice both sides pick at once. Best play there is a mix: a weight for each option.
- Play stalls if the players can keep it going for ever, however the dice fall.
"""
