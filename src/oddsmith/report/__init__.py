"""Presents finished distributions as statistics, tables and charts, in each output format.

Read `tables.py` first, which defines the data, and then `formats.py`, which has the public
`Report`. A table reaches the output in these stages:

- `sections.py` groups its rows into sections, and `bands.py` groups the outcomes into bands.
- `grids.py` lays each section out as a grid of the typed cells in `cells.py`, with help from
  `cross_tables.py`. `figures.py` and `decimals.py` format the numbers.
- `text.py`, `markdown.py`, `tsv.py` and `page.py` (HTML) write the grids. `charts.py` and
  `plots.py` draw SVG on a `canvas.py`. `data.py` writes CSV and JSON straight from the rows.

`expectations.py` has the results of `expect`. `changes.py` and `comparison.py` compare two reports.
`statistics.py` computes means and quantiles, with `convergence.py` for their errors. `strategy.py`
and `advice.py` make the tables of best play, and `explanation.py` serves `--explain`.

Some words have a special meaning here:

- A view says which probabilities to show: `exactly`, `at least`, `at most` or `summary`.
- A section is some rows of one table that can be shown together.
- A band is one or more outcomes that share a column or a bar.
- To fold outcomes is to merge the rare ones into one band, such as `≥20`.
- A figure is a number that sums up a distribution, such as its mean.
- A sheet is a section or a strategy's grid, with its title, ready for a writer.
- The unresolved probability is that of the cases which were not evaluated, such as very long
  chains of explosions. A tail stands for those outcomes, and knows bounds on them.
"""
