"""The values of the language, and what its operators and clauses mean.

Read `values.py` first, which lists the kinds of value and defines their equality and order. Then
read `hand.py`, for dice that have landed, and `questions.py`, for what a program can ask about
them. `lazy_pools.py` describes dice that have not landed yet; the solvers for those are in
`pools/`. `bags.py` holds known cards, and `cards.py` has the rules for cards.

A value can be a `Tail`, which stands for all the rare outcomes that an open-ended roll does not
list. Code that needs to know more than a tail's bounds raises `Undecided`, and that case is then
left unresolved.
"""
