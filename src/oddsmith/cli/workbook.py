"""The REPL's memory: the statements and comments that a session has accepted.

A workbook is immutable. Each line produces a new one, so a line that fails changes nothing. To keep
a long session fast, a line is run with only the definitions that it can need.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile, zip_longest
from typing import NamedTuple, cast

from oddsmith.cli.settings import is_a_recipe
from oddsmith.core.recursion_limit import with_headroom
from oddsmith.errors import EvaluationError, OddsmithError, did_you_mean
from oddsmith.frontend.files import Reader
from oddsmith.frontend.plan import check_names
from oddsmith.frontend.variants import is_one_roll
from oddsmith.script import Script
from oddsmith.source import NOWHERE, folded
from oddsmith.syntax import nodes as n
from oddsmith.syntax.comments import Comment, with_comments
from oddsmith.syntax.parser import parse_program, with_bare_expectations

Entry = n.Statement | Comment


class Change(NamedTuple):
    """The result of adding a program to a workbook."""

    book: Workbook
    shown: frozenset[int]
    """The `id` of each statement that was added, and of the heading that its outputs go under."""


class _Links(NamedTuple):
    """The dependencies of a definition.

    The definition is needed if any of its `names` is, and it then needs the names that it
    `mentions`.
    """

    definition: n.Node
    names: frozenset[str]
    mentions: frozenset[str]


def mentions(statement: n.Node) -> set[str]:
    """Returns the names that a statement may read, including every word of its label."""
    own = {id(name) for name in n.defined_by(statement)}
    names = {x.name for x in statement.walk() if isinstance(x, n.Name) and id(x) not in own}
    if isinstance(statement, n.TableRanked) and statement.wanted:
        statement = statement.wanted
    if isinstance(statement, n.Output) and statement.label:
        names.update(re.findall(r"\w+", folded(str(statement.label.value))))
    return names


def idle_searches(entries: Sequence[Entry]) -> set[int]:
    """Returns the `id`s of the headings of searches that have no outputs to search."""
    parts = [entry for entry in entries if isinstance(entry, n.TableStart) or n.makes_rows(entry)]
    return {
        id(part)
        for part, following in zip_longest(parts, parts[1:])
        if isinstance(part, n.TableRanked) and not isinstance(following, n.Output)
    }


def end_of_outputs(entries: Sequence[Entry], among: Collection[int] | None = None) -> int:
    """Returns the index after the last output and its trailing comment.

    If `among` is given, only the outputs whose `id`s are in it count.
    """
    end = 0
    for index, entry in enumerate(entries):
        is_counted = isinstance(entry, n.Output) and (among is None or id(entry) in among)
        follows_an_output = end > 0 and end == index
        if is_counted or (follows_an_output and isinstance(entry, Comment) and entry.trails):
            end = index + 1
    return end


@dataclass(frozen=True)
class Workbook:
    """The entries of a session in order, with what is needed to run them and to save them."""

    settings: Mapping[str, str]
    """The text of each `--set` value, which replaces the first definition of its name."""
    entries: tuple[Entry, ...] = ()
    last: n.Output | None = None
    """The last mechanic, until a use of `_` causes it to be added to the entries as `def _`."""
    last_index: int = 0
    """The index of the entry after `last`, which is where its `def _` belongs."""
    files: frozenset[str] = frozenset()
    heading: n.TableStart | None = None
    """The heading of the table that would still be open at the end of a saved file."""
    heading_has_rows: bool = False
    earlier: tuple[Workbook, ...] = ()
    """A snapshot from before each `:set` that would change an answer, cut after its last output."""
    links: dict[int, _Links] = field(default_factory=dict)
    """The links of each definition by its `id`. This only grows, so all versions share it."""

    @property
    def statements(self) -> list[n.Statement]:
        return [entry for entry in self.entries if not isinstance(entry, Comment)]

    def followed_by(self, program: n.Program, path: str | None = None) -> Change:
        """Returns the workbook with the program added, after checking the program's names.

        `path` is the file that the program was read from, if any.
        """
        reader, added = Reader(self.files, for_the_repl=True), list[Entry]()
        for entry in with_comments(program):
            if isinstance(entry, n.Use | n.Let):
                above = [*self.entries, *added] if isinstance(entry, n.Use) else []
                nodes = [earlier for earlier in above if isinstance(earlier, n.Node)]
                added += reader.replacements(entry, path, nodes)
            else:
                added.append(entry)
        added = self._with_bare_expectations(added)
        self._link(added)
        book, heading = replace(self, files=frozenset(reader.read))._ready_for(added)
        for entry in added:
            if isinstance(entry, n.Node) and "_" in mentions(entry):
                book = book._with_last_written_down()
            book = replace(book, entries=(*book.entries, entry))
            if isinstance(entry, n.TableStart):
                book = replace(book, heading=entry, heading_has_rows=False)
            elif n.makes_rows(entry):
                book = replace(book, heading_has_rows=True)
            if n.makes_rows(entry) and not entry.loops and not entry.given:
                book = replace(book, last=entry, last_index=len(book.entries))
            elif isinstance(entry, n.Node) and "_" in [name.name for name in n.defined_by(entry)]:
                book = replace(book, last=None)
        shown = frozenset(map(id, [*added, *heading]))
        try:
            book._check(book.script(shown).program)
        except EvaluationError:
            book.uses()  # fails too, but with a hint that draws on all the names
            raise
        return Change(book, shown - idle_searches(added))

    def _with_bare_expectations(self, added: list[Entry]) -> list[Entry]:
        statements = [entry for entry in added if not isinstance(entry, Comment)]
        if not any(entry.span.text.lower().startswith("expect") for entry in statements):
            return added
        reread = iter(with_bare_expectations(statements, {*self.settings, *self.definitions()}))
        return [entry if isinstance(entry, Comment) else next(reread) for entry in added]

    def _ready_for(self, added: list[Entry]) -> tuple[Workbook, list[n.TableStart]]:
        """Returns a workbook to append to, and the heading, if any, for the new outputs.

        If the outputs do not fit the open table, a bare `table` is appended to end it.
        """
        first = takewhile(lambda entry: not isinstance(entry, n.TableStart), added)
        outputs, heading = [e for e in first if n.makes_rows(e)], self.heading
        if not outputs or not heading:
            return self, []
        if isinstance(heading, n.TableBy):
            swept = [{x.name for loop in o.loops for x in loop.pattern.names} for o in outputs]
            fits = all(heading.by in names for names in swept)
        elif not isinstance(heading, n.TableRanked):
            return self, [] if self.heading_has_rows else [heading]
        else:
            fits = not self.heading_has_rows
        if fits:
            return self, [heading]
        ending = parse_program("table").statements
        return replace(self, entries=(*self.entries, *ending), heading=None), []

    def _link(self, added: Sequence[Entry], beside: frozenset[str] = frozenset()) -> None:
        """Records the links of new definitions. `beside` holds the other names of their run.

        Consecutive `def`s may call each other in any order, so each of them needs all the others.
        """
        statements = [entry for entry in added if isinstance(entry, n.Node)]
        for is_a_run, group in groupby(statements, lambda entry: isinstance(entry, n.Def)):
            members = [entry for entry in group if n.defined_by(entry)]
            run = beside.union([name.name for entry in members for name in n.defined_by(entry)])
            shared = run if is_a_run and len(run) > 1 else frozenset()
            for entry in members:
                own = shared or frozenset([name.name for name in n.defined_by(entry)])
                self.links[id(entry)] = _Links(entry, own, shared | mentions(entry))

    def script(self, shown: frozenset[int]) -> Script:
        """Returns a script of the statements in `shown`, and the definitions they can need."""
        kept: list[n.Statement] = []
        wanted, links = set[str](), self.links
        for entry in [e for e in reversed(self.entries) if id(e) in links or id(e) in shown]:
            link = links.get(id(entry))
            if link and (id(entry) in shown or not wanted.isdisjoint(link.names)):
                wanted -= link.names.difference(self.settings)
                wanted |= link.mentions
            elif link or isinstance(entry, Comment):
                continue
            else:
                wanted |= mentions(entry)
            kept.append(cast("n.Statement", entry))
        return Script(n.Program(kept[0].span if kept else NOWHERE, tuple(reversed(kept))))

    def replaced_by(self, added: frozenset[int]) -> dict[str, n.Node]:
        """Returns the old definition of each name that these entries redefine and some mention."""
        new = [link for key in added if (link := self.links.get(key))]
        names = {name.name for link in new for name in n.defined_by(link.definition)}
        if not names:
            return {}
        links = [self.links[id(e)] for e in self.entries if id(e) in self.links]
        names &= {name for link in links for name in names & link.mentions}
        return {
            name.name: link.definition
            for link in links
            if id(link.definition) not in added and not names.isdisjoint(link.names)
            for name in n.defined_by(link.definition)
            if name.name in names
        }

    def _check(
        self, program: n.Program, excusing: Collection[str] = ()
    ) -> dict[int, n.Name | None]:
        given = {*self.settings, *excusing}
        return with_headroom(lambda: check_names(program, given)[0], lambda: n.nesting(program))

    def uses(self, excusing: Collection[str] = ()) -> dict[int, n.Name | None]:
        """Maps the `id` of each use of a name to its definition.

        An undefined name is an error, unless it is a setting or is in `excusing`.
        """
        return self._check(n.Program(NOWHERE, tuple(self.statements)), excusing)

    def _with_last_written_down(self) -> Workbook:
        """Returns the workbook with the last mechanic added to the entries as `def _`.

        Inside `def _`, `_` would be a recursive call. So a mechanic that itself uses `_` is first
        defined under another name, such as `_3`.
        """
        if self.last is None:
            return self
        text = self.last.expression.span.text
        source = f"def _ = {text}"
        if "_" in mentions(self.last.expression):
            spare = f"_{self.last_index}"
            source = f"def {spare} = {text}\ndef _ = {spare}"
        index = self.last_index
        while index < len(self.entries) and getattr(self.entries[index], "trails", False):
            index += 1
        for statement in (written := parse_program(source).statements):
            self._link([statement])
        entries = (*self.entries[:index], *written, *self.entries[index:])
        return replace(self, entries=entries, last=None)

    def definitions(self) -> dict[str, n.Statement]:
        """Returns the current definition of each name."""
        return {name.name: s for s in self.statements for name in n.defined_by(s)}

    def with_value(self, text: str) -> Workbook:
        """Returns the workbook after `:set NAME = VALUE`, which replaces a definition in place."""
        if not (start := re.match(r"(\w+)\s*(\(|=)", text)):
            raise OddsmithError(":set takes NAME = VALUE", hint="For example: :set bonus = 3")
        name, known = folded(start[1]), self.definitions()
        settings = {other: value for other, value in self.settings.items() if other != name}
        if name not in known and name not in self.settings:
            hint = did_you_mean(name, known) or "Define it first with `let` or `def`."
            raise OddsmithError(f"`{start[1]}` is not defined", hint=hint)
        old = known.get(name)
        recipe = isinstance(old, n.Def) or start[2] == "("
        if name in self.settings and not recipe:
            recipe = self._keyword_for(name, text[start.end() :]) == "def"
        new = with_comments(parse_program(f"{'def' if recipe else 'let'} {text}"))
        reader = Reader(self.files)
        new = [reader.replacements(e, None, ())[0] if isinstance(e, n.Let) else e for e in new]
        if sum([isinstance(entry, n.Node) for entry in new]) > 1:
            raise OddsmithError(":set takes one definition")
        index = next((i for i, entry in enumerate(self.entries) if entry is old), -1)
        stays = old is None or len(n.defined_by(old)) > 1
        entries = (*self.entries[: index + stays], *new, *self.entries[index + 1 :])
        moved = len(entries) - len(self.entries) if index < self.last_index else 0
        book = replace(self, settings=settings, entries=entries, last_index=self.last_index + moved)
        book = replace(book, files=frozenset(reader.read))
        if self._has_an_answer_that_needs(name):
            answered = replace(
                self, entries=self.entries[: end_of_outputs(self.entries)], earlier=()
            )
            book = replace(book, earlier=(*self.earlier, answered))
        book._link(new, beside=self.links[id(old)].names if old and not stays else frozenset())
        book.uses()
        return book

    def _has_an_answer_that_needs(self, name: str) -> bool:
        """Whether an output that came after the last of the `earlier` versions needs the name."""
        old = {id(entry) for entry in self.earlier[-1].entries} if self.earlier else set()
        outputs = {id(e) for e in self.entries if isinstance(e, n.Output)} - old
        headings = {id(e) for e in self.entries if isinstance(e, n.TableRanked)}
        needed = self.script(frozenset(outputs | headings)).program.statements
        return bool(outputs) and any(name in mentions(statement) for statement in needed)

    def still_using(self, old: n.Node, name: str) -> list[str]:
        """Returns the current names whose definitions depend on the `old` definition of `name`."""
        where, stale = self.uses(), {id(own) for own in n.defined_by(old) if own.name == name}
        for statement in self.statements:
            if statement is not old and any(
                id(where.get(id(x))) in stale for x in statement.walk()
            ):
                stale.update(map(id, n.defined_by(statement)))
        return [
            own.name
            for user, statement in self.definitions().items()
            for own in n.defined_by(statement)
            if own.name == user != name and id(own) in stale and not _is_generated(user)
        ]

    def in_force(self) -> list[str]:
        """Returns the text of each current definition, for `:names`."""
        known = self.definitions()
        first = {name.name: s for s in reversed(self.statements) for name in n.defined_by(s)}
        given = [name for name in self.settings if known.get(name) is first.get(name)]
        hidden = [name for name in known if _is_generated(name) and (name != "_" or self.last)]
        used = {id(statement) for name, statement in known.items() if name not in given + hidden}
        texts = [statement.span.text for statement in self.statements if id(statement) in used]
        return [self.setting_as_text(name) for name in given] + texts

    def setting_as_text(self, name: str) -> str:
        """Returns a definition that has the same effect as the `--set` of this name."""
        return f"{self._keyword_for(name, self.settings[name])} {name} = {self.settings[name]}"

    def _keyword_for(self, name: str, value: str) -> str:
        """Returns `def` for a parameter that is rolled at each use, and otherwise `let`."""
        statements = self.statements
        indexes = [i for i, s in enumerate(statements) for x in n.defined_by(s) if x.name == name]
        replaces_a_roll = indexes and is_one_roll(indexes[0], statements)
        return "def" if is_a_recipe(parse_program(value)) and not replaces_a_roll else "let"


def _is_generated(name: str) -> bool:
    """Whether the name is one that the REPL generates, such as `_` or `_3`."""
    return bool(re.fullmatch(r"_\d*", name))
