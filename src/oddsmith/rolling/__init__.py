"""The back end that rolls real dice: once, with a story, or many times for a simulation.

It runs the same IR as the exact back end, but every pool is a hand whose dice have landed. Read
`backend.py` first.

- `throws.py` throws the dice, and `pools.py` offers that to the compiled code.
- `narrator.py` writes the story, from the dice that `histories.py` tracks. `story.py` has the
  public `Roll`.
- `replays.py` finds dice that fit one play of a game, and `tape.py` has sources of random bits.

Some words have a special meaning:

- A trial is one evaluation of an output with real dice.
- A story is the text that tells how one trial went, in lines such as `4d6kh3: [6, 4, 3, (1)] = 13`.
- The origin of a landed die says what kind of die it is, so that it can be rolled again.
- A recipe is an expression that is rolled afresh at each use. At run time it is a closure.
"""
