"""Runs a script: finds the rows of its outputs, gets each from a back end, and builds the report.

A *row* is one output with one value for each of its `for` names, so `n d6 for n in 1..3` has three.
An *experiment* is a row that is ready to evaluate, with its IR and its label.

Read `outputs.py` first, which goes through the rows, and then `backends.py`, which evaluates one.
`answers.py` connects the two, and `parallel.py` does the same job with an executor. `shortcuts.py`
makes large tables of small rows fast. The other files each add one feature.
"""
