"""Parses the text of a program into a typed AST. Only this folder and `dialects/trees.py` import
lark.

Read `nodes.py` first, which defines the AST, and then `parser.py`, which runs these stages:

- Lark's lexer cuts the text into tokens, with the terminals of `grammars/dice.lark`.
- `percent_signs.py` tells the percentage `60%` from the remainder `7%4`.
- `words.py` splits dice words such as `d6kh3`, and decides where each statement ends.
- Lark's LALR parser calls `builder.py` to make each node. `headings.py` reads a `table` line.
- `ambiguity.py` refuses the forms that parse but have two plausible readings.

`messages.py` explains a syntax error, and `comments.py` recovers the comments for the REPL.

Some words have a special meaning here:

- A word is a token as the parser receives it, after `words.py` has processed it.
- A span is a range of offsets in a source text. Every word and every node has one.
- A clause is a suffix that acts on dice, such as `keep highest 3`. Its subject is the
  expression to its left. Shorthand is the compact spelling of a clause, such as `kh3`.
- A mechanic is any expression that may roll dice. An output is a statement that shows one.
- A recipe is a mechanic that is rolled afresh at each use, such as the body of a `def`.
"""
