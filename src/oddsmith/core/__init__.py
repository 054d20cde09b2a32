"""The intermediate representation (IR) of a program, and the compiler that both back ends share.

Read `ir.py` first, which defines the ten forms of node. Most of the language is one of them,
`Apply`, which applies an `Operation` to its operands. Those operations are defined in
`operations.py`, `clauses.py`, `builtins.py`, `recipes.py`, `cards.py` and `choices.py`. Then read
`compiler.py`, which turns nodes into Python closures, and `backend.py`, which says what it needs
from a back end. `analysis.py`, `dice_flow.py` and `value_flow.py` work out facts about the IR.

Three words are used throughout. A *pool* is some dice that have not been added up yet. To *settle*
a pool is to turn it into a value, usually its total. A *recipe* is a closure: an expression that
can be evaluated later, and rolls its dice afresh each time.
"""
