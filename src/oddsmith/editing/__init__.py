"""What an editor needs to know of a text. Places are offsets into the text as it was given."""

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
