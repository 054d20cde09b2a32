"""The services that an editor, such as the playground, needs for a text that is being typed.

Read `diagnostics.py` first, which turns errors into messages with edits that fix them. `outline.py`
finds the names and parameters in a text that may not parse, and `vocabulary.py` lists the keywords
and built-in functions for completion.

All offsets count characters of the text as the editor has it, before any normalisation. A notation,
or dialect, is the syntax of one dice tool, such as oddsmith or AnyDice.
"""

from oddsmith.editing.diagnostics import Diagnostic, Fix, diagnostic
from oddsmith.editing.outline import Parameter, names_at, parameters
from oddsmith.editing.vocabulary import Word, vocabulary
from oddsmith.limits import watched_by as progress
from oddsmith.model.value_text import written
from oddsmith.report.spreadsheets import as_a_file

__all__ = [
    "Diagnostic",
    "Fix",
    "Parameter",
    "Word",
    "as_a_file",
    "diagnostic",
    "names_at",
    "parameters",
    "progress",
    "vocabulary",
    "written",
]
