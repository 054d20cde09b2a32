"""What the REPL remembers. A line gives a new workbook, so one that fails changes nothing."""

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
from oddsmith.syntax.parser import parse_program

Entry = n.Statement | Comment


class Change(NamedTuple):
    book: Workbook
    shown: frozenset[int]
    """The `id` of each statement that was added, and of the heading that they go under."""


class _Links(NamedTuple):
    """Of a definition: it is needed for these `names`, and then needs those that it `mentions`."""

    definition: n.Node
    names: frozenset[str]
    mentions: frozenset[str]


def mentions(statement: n.Node) -> set[str]:
    own = {id(name) for name in n.defined_by(statement)}
    names = {x.name for x in statement.walk() if isinstance(x, n.Name) and id(x) not in own}
    if isinstance(statement, n.TableRanked) and statement.wanted:
        statement = statement.wanted
    if isinstance(statement, n.Output) and statement.label:
        names.update(re.findall(r"\w+", folded(str(statement.label.value))))
    return names


def idle_searches(entries: Sequence[Entry]) -> set[int]:
    """The `id`s of the headings of searches that have no outputs to search."""
    parts = [entry for entry in entries if isinstance(entry, n.TableStart | n.Output)]
    return {
        id(part)
        for part, following in zip_longest(parts, parts[1:])
        if isinstance(part, n.TableRanked) and not isinstance(following, n.Output)
    }


def end_of_outputs(entries: Sequence[Entry], among: Collection[int] | None = None) -> int:
    """The index after the last output and its comment. `among` has the `id`s of those to count."""
    end = 0
    for index, entry in enumerate(entries):
        is_counted = isinstance(entry, n.Output) and (among is None or id(entry) in among)
        if is_counted or (0 < end == index and isinstance(entry, Comment) and entry.trails):
            end = index + 1
    return end


@dataclass(frozen=True)
class Workbook:
    settings: Mapping[str, str]
    """The text of each parameter, which takes the place of its first definition."""
    entries: tuple[Entry, ...] = ()
    last: n.Output | None = None
    """The last mechanic, for as long as it is not yet written down as `def _`."""
    last_place: int = 0
    files: frozenset[str] = frozenset()
    heading: n.TableStart | None = None
    """That of the table which a saved file would still have open."""
    heading_has_rows: bool = False
    earlier: tuple[Workbook, ...] = ()
    """The workbook, up to its last output, before each `:set` that would change an answer."""
    links: dict[int, _Links] = field(default_factory=dict)
    """By `id`. It only grows, so all versions of a workbook share it."""

    @property
    def statements(self) -> list[n.Statement]:
        return [entry for entry in self.entries if not isinstance(entry, Comment)]

    def followed_by(self, program: n.Program, path: str | None = None) -> Change:
        """`path` is the file that the program was read from, if any."""
        reader, added = Reader(self.files, for_the_repl=True), list[Entry]()
        for entry in with_comments(program):
            if isinstance(entry, n.Use):
                above = [e for e in [*self.entries, *added] if isinstance(e, n.Node)]
                added += reader.used(entry, path, above)
            else:
                added.append(entry)
        self._link(added)
        book, heading = replace(self, files=frozenset(reader.read))._ready_for(added)
        for entry in added:
            if isinstance(entry, n.Node) and "_" in mentions(entry):
                book = book._with_last_written_down()
            book = replace(book, entries=(*book.entries, entry))
            if isinstance(entry, n.TableStart):
                book = replace(book, heading=entry, heading_has_rows=False)
            elif isinstance(entry, n.Output):
                book = replace(book, heading_has_rows=True)
            if isinstance(entry, n.Output) and not entry.loops and not entry.given:
                book = replace(book, last=entry, last_place=len(book.entries))
            elif isinstance(entry, n.Node) and "_" in [name.name for name in n.defined_by(entry)]:
                book = replace(book, last=None)
        shown = frozenset(map(id, [*added, *heading]))
        try:
            book._check(book.script(shown).program)
        except EvaluationError:
            book.uses()  # its hint can offer any name
            raise
        return Change(book, shown - idle_searches(added))

    def _ready_for(self, added: list[Entry]) -> tuple[Workbook, list[n.TableStart]]:
        """Gives the heading to show the new outputs under. If they do not fit, its table ends."""
        first = takewhile(lambda entry: not isinstance(entry, n.TableStart), added)
        outputs, heading = [e for e in first if isinstance(e, n.Output)], self.heading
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
        """The `def`s of a run may call each other in any order, so each needs them all."""
        statements = [entry for entry in added if isinstance(entry, n.Node)]
        for is_a_run, group in groupby(statements, lambda entry: isinstance(entry, n.Def)):
            members = [entry for entry in group if n.defined_by(entry)]
            run = beside.union([name.name for entry in members for name in n.defined_by(entry)])
            shared = run if is_a_run and len(run) > 1 else frozenset()
            for entry in members:
                own = shared or frozenset([name.name for name in n.defined_by(entry)])
                self.links[id(entry)] = _Links(entry, own, shared | mentions(entry))

    def script(self, shown: frozenset[int]) -> Script:
        """The statements that are `shown`, with the definitions that they can need."""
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
        """For each name that these entries define anew and others mention, its old definition."""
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
        """For the `id` of each use of a name, its definition. Other names are an error."""
        return self._check(n.Program(NOWHERE, tuple(self.statements)), excusing)

    def _with_last_written_down(self) -> Workbook:
        """Inside `def _`, `_` would mean itself, so the one before goes by another name."""
        if self.last is None:
            return self
        text = self.last.expression.span.text
        source = f"def _ = {text}"
        if "_" in mentions(self.last.expression):
            spare = f"_{self.last_place}"
            source = f"def {spare} = {text}\ndef _ = {spare}"
        place = self.last_place
        while place < len(self.entries) and getattr(self.entries[place], "trails", False):
            place += 1
        for statement in (written := parse_program(source).statements):
            self._link([statement])
        entries = (*self.entries[:place], *written, *self.entries[place:])
        return replace(self, entries=entries, last=None)

    def definitions(self) -> dict[str, n.Statement]:
        """For each name, the definition that is in force."""
        return {name.name: s for s in self.statements for name in n.defined_by(s)}

    def with_value(self, text: str) -> Workbook:
        """`NAME = VALUE` in the place of that name's definition."""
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
        if sum([isinstance(entry, n.Node) for entry in new]) > 1:
            raise OddsmithError(":set takes one definition")
        place = next((i for i, entry in enumerate(self.entries) if entry is old), -1)
        stays = old is None or len(n.defined_by(old)) > 1
        entries = (*self.entries[: place + stays], *new, *self.entries[place + 1 :])
        moved = len(entries) - len(self.entries) if place < self.last_place else 0
        book = replace(self, settings=settings, entries=entries, last_place=self.last_place + moved)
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
        """The names in force whose definitions lead to what `old` meant by the name."""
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
            if own.name == user != name and id(own) in stale and not _is_ours(user)
        ]

    def in_force(self) -> list[str]:
        """The text of each definition that a name would mean now."""
        known = self.definitions()
        first = {name.name: s for s in reversed(self.statements) for name in n.defined_by(s)}
        given = [name for name in self.settings if known.get(name) is first.get(name)]
        hidden = [name for name in known if _is_ours(name) and (name != "_" or self.last)]
        used = {id(statement) for name, statement in known.items() if name not in given + hidden}
        texts = [statement.span.text for statement in self.statements if id(statement) in used]
        return [self.setting_as_text(name) for name in given] + texts

    def setting_as_text(self, name: str) -> str:
        """The definition that does what `--set` does for this name."""
        return f"{self._keyword_for(name, self.settings[name])} {name} = {self.settings[name]}"

    def _keyword_for(self, name: str, value: str) -> str:
        """`def` for a parameter that is rolled at each use, and otherwise `let`."""
        statements = self.statements
        places = [i for i, s in enumerate(statements) for x in n.defined_by(s) if x.name == name]
        replaces_a_roll = places and is_one_roll(places[0], statements)
        return "def" if is_a_recipe(parse_program(value)) and not replaces_a_roll else "let"


def _is_ours(name: str) -> bool:
    return bool(re.fullmatch(r"_\d*", name))
