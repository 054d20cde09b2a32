"""The mathematics of exact distributions. Nothing here knows about the dice language.

Read `odds.py` first. It defines `Odds`, the distribution that nearly every other file works on.

- Sums: `sums.py` adds dice, with the arithmetic in `polynomials.py`. `lazy_sums.py` postpones a
  sum, `vectors.py` adds tuples, and `explosions.py` adds the rolls of exploding dice.
- Pools: `folds.py` answers any question about a pool, with the counting in `multinomials.py`.
  `kept_dice.py`, `patterns.py` and `extremes.py` are faster methods for particular questions.
- Endless rolls: `precision.py` says how far to follow them, and `tail.py` stands for the rest.
  `intervals.py` and `affine.py` help to find a tail's bounds and its mean.
- Support: `graphs.py` has graph algorithms, `cache.py` caches results, and `large_values.py`
  enforces the limits on very large values.

Some words have a special meaning:

- A weight is a whole number that gives a probability when it is divided by a shared total.
- Probability is unresolved if it belongs to no outcome, so that the weights fall short of the
  total.
- A tail is one outcome that stands for all the far results of an endless roll, such as `d6!`.
  The other outcomes are called listed.
- A polynomial stands for a die or a sum: the coefficient of x^n is the weight of the result n.
- A packed polynomial is one long integer with a fixed number of bytes for each coefficient.
  Adding or shifting the integer then works on all the coefficients at once.
- A hand is the faces that a pool shows, in no order. Its weight counts the rolls that give it.
- To deal dice to a face is to decide how many dice of a pool show that face.
"""
