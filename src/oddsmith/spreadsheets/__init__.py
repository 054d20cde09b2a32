"""Turns a CSV or TSV file into a list of records, for `let units = use "roster.csv"`.

Read `records.py` first. It has `layout.py` find the headings and the rows in the text, and then
decides what each column holds, with the help of `cells.py`. The result is an AST, so the rest of
oddsmith treats it as if it had been typed. `advice.py` explains the mistakes that follow when a
column that was meant to hold numbers has turned out to be text.

A row is numbered as a spreadsheet program numbers it, so titles and empty rows count.
"""
