"""Remembers the REPL's lines in AnyDice's notation, which has its own variables and functions."""

from __future__ import annotations

import re
from dataclasses import dataclass

from oddsmith.dialects.reader import read
from oddsmith.script import Script, definitions
from oddsmith.syntax import nodes as n

_LISTS = str.maketrans("[]", "{}")
_MAY_DEFINE = re.compile(r":|\b(loop|set)\b")
"""Matches each line that could affect a later one, and so must be run again before it."""


@dataclass(frozen=True)
class AnyDiceLines:
    """The AnyDice lines of a session. Like a `Workbook`, this is immutable."""

    entries: tuple[n.Statement, ...] = ()

    def read(self, text: str) -> tuple[AnyDiceLines, n.Program]:
        """Parses a line, and returns two things: the earlier lines, and this line's program.

        A line that starts with `else` continues the previous line, so the two are parsed as one.
        """
        if self.entries and re.match(r"\s*else\b", text):
            whole = f"{self.entries[-1].span.text}\n{text}"
            return AnyDiceLines(self.entries[:-1]), read(whole, None, "anydice")
        return self, read(text, None, "anydice")

    def script(self, program: n.Program) -> Script:
        """Returns a script of the program, preceded by the earlier lines that it may depend on."""
        earlier = [entry for entry in self.entries if _MAY_DEFINE.search(entry.span.text)]
        return Script(n.Program(program.span, (*definitions(earlier), *program.statements)))

    def followed_by(self, program: n.Program) -> AnyDiceLines:
        return AnyDiceLines((*self.entries, *program.statements))

    def text(self, settings: dict[str, str]) -> str:
        """Returns the lines as the text of a file.

        Each setting is written at the top and replaces the first assignment to its name, as it did
        in the session.
        """
        from oddsmith.dialects.anydice.syntax import parse_anydice  # late, for a faster start

        waiting = {name.upper(): value.translate(_LISTS) for name, value in settings.items()}
        lines = [f"{name}: {value}" for name, value in waiting.items()]
        for entry in self.entries:
            text = entry.span.text
            firsts = [
                part.span
                for part in parse_anydice(entry.span).parts
                if part.kind == "assign" and waiting.pop(part.parts[0].text, "") != ""
            ]
            for span in reversed(firsts):
                text = text[: span.start] + text[span.end :]
            lines += filter(None, [text.rstrip()])
        return "".join(line + "\n" for line in lines)


def variables_in(script: Script) -> set[str]:
    """Returns the script's AnyDice variables, in lower case like the names of parameters."""
    from oddsmith.dialects.anydice.syntax import parse_anydice, variables_of

    trees = [parse_anydice(s.span) for s in script.program.statements if isinstance(s, n.AnyDice)]
    return {name.lower() for name in variables_of(trees)}
