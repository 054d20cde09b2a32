"""Gives the REPL line editing, history and completion, if Python has readline."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from glob import escape, glob
from pathlib import Path

_HISTORY_LINES = 1_000


def history_file() -> Path:
    return Path(os.environ.get("ODDSMITH_HISTORY") or os.path.expanduser("~/.oddsmith_history"))


def completions(line: str, word: str, known: Iterable[str]) -> list[str]:
    """Returns the completions of `word`, which ends `line`: file names, or else `known` words."""
    if found := re.match(r"\s*:(?:load|save)\s+(.*)", line):
        typed = os.path.expanduser(found[1])
        paths = [
            f"{path}/" if os.path.isdir(path) else path
            for path in sorted(glob(escape(typed) + "*"))
        ]
        return [word + path[len(typed) :] for path in paths]
    return sorted({name for name in known if name.startswith(word.lower())})


@contextmanager
def line_editing(known: Callable[[], Iterable[str]]) -> Iterator[Callable[[], None]]:
    """Sets up readline, and yields a function that saves the history.

    Call that function after every line, because the terminal can be closed at any time.
    """
    try:
        import readline
    except ImportError:
        yield lambda: None
        return

    def complete(word: str, number: int) -> str | None:
        found = completions(readline.get_line_buffer()[: readline.get_endidx()], word, known())
        return found[number] if number < len(found) else None

    readline.set_completer(complete)
    readline.set_completer_delims(" \t\n()[]{},;+*/<>=")
    editline = "libedit" in (readline.__doc__ or "")
    readline.parse_and_bind("bind ^I rl_complete" if editline else "tab: complete")
    readline.set_history_length(_HISTORY_LINES)
    with suppress(OSError):
        readline.read_history_file(history_file())

    def save_history() -> None:
        with suppress(OSError):
            readline.write_history_file(history_file())

    yield save_history
