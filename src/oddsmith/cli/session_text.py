"""Writes a REPL session as a `.dice` file that gives the answers that were on the screen.

`:set` changes a definition in place, but the answers before it used the old one. So the file
keeps the old definition for those, and defines the name again below them, together with each
definition that depends on it:

    let ac = 10
    def hit = d20 >= ac
    hit
    let ac = 18
    def hit = d20 >= ac
    hit
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from oddsmith.cli.session_checks import faults_of
from oddsmith.cli.workbook import Entry, Workbook, end_of_outputs, mentions
from oddsmith.core.builtins import FUNCTIONS
from oddsmith.model.value_text import written as quoted_text
from oddsmith.source import Source, Span
from oddsmith.syntax import nodes as n
from oddsmith.syntax.comments import Comment
from oddsmith.syntax.parser import parse_program


def session_text(book: Workbook, folder: Path) -> tuple[str, list[str]]:
    """Returns the text for a file in `folder`, and a remark on each line that is a comment."""
    lines: list[str] = []
    remarks: list[str] = []
    written: list[Entry] = []
    in_force: list[n.Let | n.Def] = []
    first_unsafe: int | None = None
    moved: dict[int, n.Let] = {}
    versions = [_with_paths_from(folder, version, moved) for version in [*book.earlier, book]]
    words = {word for own in versions for s in own.statements for word in _names(s)}
    for version, failing in zip(versions, faults_of(versions), strict=True):
        entries = _with_settings_written_in(version)
        start = end_of_outputs(entries, {id(entry) for entry in written})
        again = _to_repeat(in_force, now := _definitions(entries[:start], failing))
        if in_force and first_unsafe is None and (name := _hidden_built_in(again, now)):
            first_unsafe = len(lines)
            remarks.append(
                f"What follows a :set is saved as comments, since it needs the built-in `{name}`, "
                f"which your own `{name}` hides. Rename yours in the file, then remove the # signs."
            )
        lines += _restated(again, now, words)
        for entry in entries[start:]:
            if isinstance(entry, Comment) and entry.trails and lines:
                lines[-1] += f"  {entry.text}"
            elif id(entry) in failing:
                lines += [f"# {line}" for line in _text(entry).split("\n")]
                text, why = failing[id(entry)]
                remarks.append(f"Saved as a comment, since {why}: {text}")
            else:
                lines.append(_text(entry))
        written, in_force = entries, _definitions(entries, failing)
    if first_unsafe is not None:
        lines[first_unsafe:] = [f"# {x}" for line in lines[first_unsafe:] for x in line.split("\n")]
    return "".join(line + "\n" for line in lines), remarks


def _with_paths_from(folder: Path, book: Workbook, moved: dict[int, n.Let]) -> Workbook:
    """Returns the workbook with the path of each spreadsheet written as it is seen from `folder`.

    `moved` has each `let` that is already rewritten, so that all versions of a workbook share it.
    """
    for let in book.entries:
        if isinstance(let, n.Let) and isinstance(sheet := let.value, n.Spreadsheet):
            path = quoted_text(Path(os.path.relpath(sheet.path, folder)).as_posix())
            text = let.span.text.replace(sheet.span.text, f"use {path}")
            moved.setdefault(id(let), replace(let, span=Span(Source(text), 0, len(text))))
    return replace(book, entries=tuple([moved.get(id(entry), entry) for entry in book.entries]))


def _text(entry: Entry) -> str:
    if isinstance(entry, Comment):
        return entry.text
    if isinstance(entry, n.Output) and entry.span.text[0] in "-−–":  # it would join the line above
        return entry.span.replacing(entry.expression.span, f"({entry.expression.span.text})")
    return entry.span.text + ";" * entry.span.text.endswith("%")  # or it might take a remainder


def _with_settings_written_in(book: Workbook) -> list[Entry]:
    """Returns the entries, with each `--set` at the top and in place of its name's definition."""
    waiting = {name: parse_program(book.setting_as_text(name)).statements for name in book.settings}
    entries: list[Entry] = [statement for setting in waiting.values() for statement in setting]
    for entry in book.entries:
        names = [] if isinstance(entry, Comment) else [name.name for name in n.defined_by(entry)]
        settings = [own for name in names for own in waiting.pop(name, ())]
        entries += settings if len(names) == 1 and settings else [entry, *settings]
    return entries


def _definitions(entries: Sequence[Entry], failing: Collection[int]) -> list[n.Let | n.Def]:
    return [e for e in entries if isinstance(e, n.Let | n.Def) and id(e) not in failing]


def _defined(statement: n.Node) -> set[str]:
    return {name.name for name in n.defined_by(statement)}


def _names(statement: n.Node) -> set[str]:
    return {node.name for node in statement.walk() if isinstance(node, n.Name)}


def _to_repeat(
    before: Sequence[n.Let | n.Def], now: Sequence[n.Let | n.Def]
) -> list[n.Let | n.Def]:
    """Returns the definitions to write below those `before`, so that each name then means what it
    does `now`.
    """

    def texts(name: str, definitions: Sequence[n.Let | n.Def]) -> list[str]:
        return [own.span.text for own in definitions if name in _defined(own)]

    names = {name for own in now for name in _defined(own)}
    changed = {name for name in names if texts(name, before) != texts(name, now)}
    while True:
        again = [own for own in now if not changed.isdisjoint(_defined(own) | mentions(own))]
        if not (further := {name for own in again for name in _defined(own)} - changed):
            break
        changed |= further
    # If a name has several definitions, only repeating them all gives each reader the right one.
    counts = Counter([name for own in now for name in _defined(own)])
    if any(counts[name] > 1 for own in again for name in _names(own)):
        return list(now)
    return again


def _hidden_built_in(again: Sequence[n.Node], now: Sequence[n.Let | n.Def]) -> str | None:
    """Returns a built-in that a definition in `again` calls and a later one hides, or None.

    Repeating that definition at the end of the file would make it call the wrong function.
    """
    defined_above: set[str] = set()
    for own in now:
        calls = {node.function.name for node in own.walk() if isinstance(node, n.Call)}
        for name in (calls - defined_above - _defined(own)).intersection(FUNCTIONS):
            if any(own is one for one in again) and any(name in _defined(one) for one in now):
                return name
        defined_above |= _defined(own)
    return None


def _restated(
    again: Sequence[n.Let | n.Def], now: Sequence[n.Let | n.Def], words: set[str]
) -> Iterator[str]:
    """Yields the text with which to repeat each of the definitions in `again`."""
    for is_a_run, run in groupby(again, lambda definition: isinstance(definition, n.Def)):
        members = list(run)
        yield from (
            _repeated_defs(members, now, words) if is_a_run else [m.span.text for m in members]
        )


def _repeated_defs(
    run: Sequence[n.Let | n.Def], everything: Sequence[n.Let | n.Def], words: set[str]
) -> list[str]:
    """Returns the texts with which to repeat some consecutive `def`s.

    Such `def`s may call later ones. When they are repeated, a call like that would find the old
    definition above it instead. So those calls go to copies of the `def`s under new names, which
    are added to `words`, the set of all names in the session.
    """
    uses = Workbook({}, tuple(everything)).uses(
        excusing=words.difference(*map(_defined, everything))
    )
    indexes = {id(name): index for index, own in enumerate(run) for name in n.defined_by(own)}
    calls = [
        [(x, indexes[id(uses[id(x)])]) for x in own.walk() if id(uses.get(id(x))) in indexes]
        for own in run
    ]
    later = [[call for call in own if call[1] > index] for index, own in enumerate(calls)]
    if not any(later):
        return [own.span.text for own in run]
    fresh = [_fresh(n.defined_by(own)[0].name, words) for own in run]

    def renamed(own: n.Node, chosen: list[tuple[n.Node, int]]) -> str:
        text, start = own.span.text, own.span.start
        for name, index in sorted(chosen, key=lambda call: -call[0].span.start):
            text = text[: name.span.start - start] + fresh[index] + text[name.span.end - start :]
        return text

    copies = [renamed(own, [(n.defined_by(own)[0], i), *calls[i]]) for i, own in enumerate(run)]
    return copies + [renamed(own, later[i]) for i, own in enumerate(run)]


def _fresh(name: str, words: set[str]) -> str:
    """Returns an unused name such as `hit_2`, and adds it to `words`."""
    number = 2
    while f"{name}_{number}" in words:
        number += 1
    words.add(f"{name}_{number}")
    return f"{name}_{number}"
