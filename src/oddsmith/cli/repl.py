"""Executes the REPL's lines: mechanics, definitions, and commands such as `:roll`.

`prompt.py` reads the lines, and `workbook.py` remembers the definitions.
"""

from __future__ import annotations

import os
import re
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from pathlib import Path
from random import Random
from typing import Unpack

from oddsmith.cli.anydice_lines import AnyDiceLines, variables_in
from oddsmith.cli.arguments import ENDINGS, VIEW_NAMES, effort_in, limits_for
from oddsmith.cli.help import TOPICS, help_on
from oddsmith.cli.inputs import old_script, read_input
from oddsmith.cli.saving import Saver
from oddsmith.cli.session_text import session_text
from oddsmith.cli.settings import asides, parameters, render_options, report_of, strategy_in
from oddsmith.cli.terminal import Screen, print_notices, showing_progress, text_options
from oddsmith.cli.workbook import Workbook
from oddsmith.core.builtins import FUNCTIONS
from oddsmith.dialects.hints import reviewing_errors
from oddsmith.dialects.lookalikes import lookalikes
from oddsmith.dialects.reader import DIALECTS, dialect_of, read
from oddsmith.distribution import Distribution
from oddsmith.errors import NoOutputError, OddsmithError, did_you_mean
from oddsmith.frontend.files import Reader
from oddsmith.limits import within
from oddsmith.notices import noticing, notify
from oddsmith.report.formats import Report
from oddsmith.report.spreadsheets import as_a_file
from oddsmith.report.tables import MOST_DIGITS
from oddsmith.script import Script
from oddsmith.source import NOWHERE, folded, printable
from oddsmith.syntax import nodes as n
from oddsmith.syntax.words import ALL_KEYWORDS

_STRATEGY_OPTION = re.compile(r"--(?:all-positions|show[ =]+(?P<names>[\w']+(?: *, *[\w']+)*))\s*")


class Repl:
    """The state of a REPL session, with a method for each `:command`.

    `typed` says whether the input comes from a terminal, so that the user can be asked questions.
    """

    def __init__(self, options: Namespace, *, typed: bool) -> None:
        """Starts an empty session, with the options and the `--set` values of the command line."""
        self.options = options
        self.book = Workbook({folded(name): value for name, value in options.set})
        self.shown: frozenset[int] | Script = frozenset()
        """The `id`s of the statements behind the last result, or its whole script if in AnyDice."""
        self.report: Report[Distribution] | None = None
        self.anydice = AnyDiceLines()
        self.random = Random(options.seed)
        self.loaded: list[str] = []
        self.saver = Saver(may_ask=typed)
        self.finished = self.has_failed_expectations = False
        with within(options.limits):
            self.params = {folded(name): value for name, value in parameters(options.set).items()}
        # The order matters: an abbreviation selects the first command that starts with it.
        self.commands: dict[str, Callable[[str], None]] = {
            ":exact": self.set_exact,
            ":help": self.help,
            ":load": self.load,
            ":names": self.names,
            ":quit": self.quit,
            ":roll": self.roll,
            ":save": self.save,
            ":view": self.set_view,
            ":by": self.set_by,
            ":digits": self.set_digits,
            ":from": self.set_dialect,
            ":set": self.set_value,
            ":simulate": self.set_simulation,
            ":strategy": self.strategy,
            ":against": self.against,
        }

    def words(self) -> list[str]:
        """Returns the words to offer for tab completion."""
        return [
            *self.commands,
            *self.book.definitions(),
            *ALL_KEYWORDS,
            *FUNCTIONS,
            *TOPICS,
            *VIEW_NAMES,
            *DIALECTS,
        ]

    def obey(self, text: str) -> None:
        """Executes one input, which is either a `:command` or some statements."""
        if text.strip() in ("help", "quit", "exit") and text.strip() not in self.book.definitions():
            text = ":" + text.strip().replace("exit", "quit")
        if not text.lstrip().startswith(":"):
            self.enter_text(text)
            return
        word, *rest = text.split(maxsplit=1)
        fitting = [name for name in self.commands if name.startswith(word.lower())]
        if not fitting or word == ":":
            hint = did_you_mean(word, self.commands) or "For the commands, type :help"
            raise OddsmithError(f"`{word}` is not a command", hint=hint)
        self.commands[fitting[0]]("".join(rest).strip())

    def _parsed(self, text: str) -> n.Program:
        with within(self.options.limits):
            return read(text, None, self.options.dialect)

    def enter_text(self, text: str) -> None:
        """Parses some statements in the current notation, and enters them."""
        if self.options.dialect != "anydice":
            self.enter(self._parsed(text))
            return
        before = self.anydice
        with within(self.options.limits):
            self.anydice, program = before.read(text)
        try:
            self.enter(program)
        except BaseException:
            self.anydice = before
            raise

    def _followed_by(
        self, program: n.Program, path: str | None = None
    ) -> tuple[Workbook, frozenset[int] | Script]:
        """Returns the workbook with the program added, and the statements to show."""
        if _is_anydice(program):
            return self.book, self.anydice.script(program)
        with reviewing_errors():
            return self.book.followed_by(program, path)

    def _script(self, book: Workbook, shown: frozenset[int] | Script) -> Script:
        return shown if isinstance(shown, Script) else book.script(shown)

    def _params_for(self, script: Script) -> dict[str, object]:
        """Returns the `--set` values that the script names, since an unused one is an error."""
        named = {node.name for node in script.program.walk() if isinstance(node, n.Name)}
        if self.book.settings and _is_anydice(script.program):
            named = variables_in(script)
        return {name: self.params[name] for name in self.book.settings if name in named}

    def enter(self, program: n.Program, path: str | None = None, *, quietly: bool = False) -> None:
        """Adds a program to the session, and prints its results unless `quietly` is true.

        If the program fails, the session stays as it was. `path` is the program's file, if any.
        """
        text = ""
        with showing_progress(), within(self.options.limits), noticing() as notices:
            book, shown = self._followed_by(program, path)
            notify(*lookalikes(program))
            remarks = "" if isinstance(shown, Script) else _remarks_on_redefining(book, shown)
            if not quietly and any(isinstance(s, n.Output | n.AnyDice) for s in program.statements):
                with suppress(NoOutputError):
                    report = self._run(self._script(book, shown), self.options)
                    text = self._rendered(report, "text", **text_options())
                    text += asides(self.options, report)
                    self.report, self.shown = report, shown
                    self.has_failed_expectations |= not all(x.holds for x in report.expectations)
        self.book = book
        if isinstance(shown, Script):
            self.anydice = self.anydice.followed_by(program)
        fresh = [
            x for x in notices if isinstance(shown, Script) or x.span.source is program.span.source
        ]
        print_notices(() if self.options.quiet else fresh)
        print(remarks + text, end="")

    def _run(self, script: Script, options: Namespace) -> Report[Distribution]:
        return report_of(script, self._params_for(script), options, self.random.getrandbits(64))

    def _rendered(self, report: Report[Distribution], format: str, **screen: Unpack[Screen]) -> str:
        options = copy(self.options)
        options.by = options.by if options.by and report.sweeps(options.by) else None
        with showing_progress():
            strategy = strategy_in(format, options, report)
            return report.render(
                format, **render_options(options, report), **screen, strategy=strategy
            )

    def read(self, path: str, *, quietly: bool) -> None:
        """Enters the program in a file. A known extension overrides the session's notation."""
        with within(self.options.limits):
            is_known = dialect_of(None, path) != "oddsmith" or path.lower().endswith(".dice")
            program = read_input(path, Reader(), None if is_known else self.options.dialect)
        self.enter(program, path, quietly=quietly)
        self.loaded.append(path)

    def help(self, topic: str) -> None:
        print(help_on(topic.lower()), end="")

    def load(self, path: str) -> None:
        self.read(str(_path(path, ":load game.dice")), quietly=False)

    def against(self, name: str) -> None:
        """Prints what has changed from the outputs of a file to the last result."""
        path = str(_path(name, ":against old.dice"))
        if not self.report:
            hint = "First run the new version, as in :load new.dice"
            raise OddsmithError("there is no result to compare yet", hint=hint)
        options = self.options
        with showing_progress(), within(options.limits):
            changes = self.report.against(self._run(old_script(path, [], Reader(), None), options))
            text = changes.render(exact=options.exact, digits=options.digits, **text_options())
        print(text, end="")

    def save(self, name: str) -> None:
        """Saves the last result if the extension is an output format, and otherwise the session."""
        path = _path(name, ":save game.dice")
        if not path.name or path.name == "..":
            raise OddsmithError(f"cannot write {path}: it is a folder")
        path = path if path.suffix else path.with_name(path.name + ".dice")
        remarks: list[str] = []
        if format := ENDINGS.get(path.suffix.lower()):
            if not self.report:
                raise OddsmithError("there is no result to save yet")
            text = as_a_file(self._rendered(self.report, format), format)
        else:
            text, remarks = self._as_a_file(path)
        if self.saver.save(path, text, [*self.loaded, *self.book.files], precious=not format):
            print(*map(printable, [f"Saved {path}.", *remarks]), sep="\n")
        else:
            print("Not saved.")

    def _as_a_file(self, path: Path) -> tuple[str, list[str]]:
        """Returns the text of the session for this file, and remarks on what that leaves out."""
        notation = dialect_of(None, str(path))
        is_anydice = notation == "anydice"
        if notation not in ("oddsmith", "anydice"):
            hint = f"Formulas are saved in our notation: :save {path.with_suffix('.dice')}"
            raise OddsmithError(f"a session cannot be saved as {path.suffix}", hint=hint)
        own = self.anydice.entries if is_anydice else self.book.entries
        others = self.book.entries if is_anydice else self.anydice.entries
        if not own:
            hint = "AnyDice's text goes in a file that ends in .anydice, and the rest in .dice."
            raise OddsmithError("there is nothing to save yet", hint=hint if others else None)
        remarks = []
        if others:
            kind, ending = ("our own", ".dice") if is_anydice else ("AnyDice's", ".anydice")
            how = f":save {path.with_suffix(ending)}"
            remarks.append(f"The lines in {kind} notation are left out. To save those: {how}")
        if is_anydice:
            named = variables_in(Script(n.Program(NOWHERE, self.anydice.entries)))
            given = {name: text for name, text in self.book.settings.items() if name in named}
            return self.anydice.text(given), remarks
        text, commented = session_text(self.book, path.parent)
        return text, remarks + commented

    def names(self, _: str) -> None:
        for line in "\n".join(self.book.in_force() or ["Nothing is defined yet."]).split("\n"):
            print(printable(line.replace("\t", " ")))

    def set_value(self, text: str) -> None:
        with within(self.options.limits):
            self.book = self.book.with_value(text)

    def quit(self, _: str) -> None:
        self.finished = True

    def roll(self, text: str) -> None:
        with showing_progress(), within(self.options.limits):
            if text:
                book, shown = self._followed_by(self._parsed(text))
            elif self.report:
                book, shown = self.book, self.shown
            else:
                raise OddsmithError("there is no mechanic to roll yet", hint="Try :roll 4d6kh3")
            script = self._script(book, shown)
            rolls = script.rolls(self._params_for(script), seed=self.random.getrandbits(64))
        print(*rolls, sep="\n")

    def strategy(self, text: str) -> None:
        """Prints best play for the last result.

        The text may have `--all-positions` and `--show NAMES`, and then a mechanic to enter first.
        """
        show, all_positions = self.options.show, self.options.all_positions
        while option := _STRATEGY_OPTION.match(text):
            show, all_positions = option["names"] or show, all_positions or not option["names"]
            text = text[option.end() :]
        if text.startswith(("--", ":")):
            hint = "For example: :strategy --show total,need --all-positions"
            raise OddsmithError(":strategy takes its two options, and a mechanic", hint=hint)
        if text:
            self.enter_text(text)
        if not self.report:
            raise OddsmithError("there is no result yet", hint="For a game to try, type :help play")
        with showing_progress():
            strategy = self.report.strategy(show, all_positions=all_positions)
            tables = strategy.render(exact=self.options.exact, digits=self.options.digits)
        print(tables, end="")

    def set_view(self, view: str) -> None:
        view = "-".join(view.lower().split())
        if view not in VIEW_NAMES:
            raise OddsmithError(
                f"the views are {', '.join(VIEW_NAMES)}", hint=did_you_mean(view, VIEW_NAMES)
            )
        self._change(f"The view is {view}.", view=view, by=None)

    def set_dialect(self, name: str) -> None:
        if (name := name.lower() or DIALECTS[0]) not in DIALECTS:
            hint = did_you_mean(name, DIALECTS)
            raise OddsmithError(f"the notations are {', '.join(DIALECTS)}", hint=hint)
        self.options.dialect = name
        print(f"Reading the notation of {name}.")

    def set_exact(self, switch: str) -> None:
        if switch.lower() not in ("", "on", "off"):
            raise OddsmithError(":exact takes on, off or nothing")
        exact = switch.lower() == "on" if switch else not self.options.exact
        self._change("Showing fractions." if exact else "Showing percentages.", exact=exact)

    def set_digits(self, text: str) -> None:
        if not re.fullmatch("[0-9]{1,4}", text) or int(text) > MOST_DIGITS:
            raise OddsmithError(f":digits takes a whole number from 0 to {MOST_DIGITS}")
        self._change(f"Showing {int(text)} decimal places.", digits=int(text))

    def set_by(self, name: str) -> None:
        if name and not name.isidentifier():
            raise OddsmithError(":by takes the name of a `for`, or off")
        sweeps = self.report and self.report.sweeps(name)
        by = name if sweeps or name.lower() not in ("", "off") else None
        self._change(f"Tables go by {by}." if by else "Tables go by outcome.", by=by)

    def set_simulation(self, text: str) -> None:
        try:
            effort = None if text.lower() in ("", "off") else effort_in(text)
        except ArgumentTypeError:
            message = ":simulate takes a number of trials, a time such as 10s, or off"
            raise OddsmithError(message) from None
        settings = {"simulate": effort, "limits": limits_for(self.options, effort)}
        if self.report:
            options = Namespace(**vars(self.options) | settings)
            with showing_progress(), within(options.limits):
                self.report = self._run(self._script(self.book, self.shown), options)
        self._change(
            f"Estimating from {effort}." if effort else "Working out exact odds.", **settings
        )

    def _change(self, message: str, **settings: object) -> None:
        """Changes some options and shows the last result again, or prints `message` if there is
        none.

        If the result cannot be shown with the new options, the old ones are restored.
        """
        before, self.options = self.options, Namespace(**vars(self.options) | settings)
        try:
            text = self.report and self._rendered(self.report, "text", **text_options())
        except OddsmithError:
            self.options = before
            raise
        print(text or message + "\n", end="")


def _is_anydice(program: n.Program) -> bool:
    return any(isinstance(statement, n.AnyDice) for statement in program.statements)


def _remarks_on_redefining(book: Workbook, added: frozenset[int]) -> str:
    """Returns a warning for each redefined name whose old meaning other definitions still use."""
    remarks = ""
    for name, old in book.replaced_by(added).items():
        if name != "_" and (users := book.still_using(old, name)):
            verb = "uses" if len(users) == 1 else "use"
            remarks += f"{', '.join(users)} still {verb} the old {name}; :set would replace it.\n"
    return remarks


def _path(text: str, example: str) -> Path:
    if not text.strip("\"'") or "\0" in text:
        raise OddsmithError("this needs the name of a file", hint=f"For example: {example}")
    return Path(os.path.expanduser(text.strip("\"'")))
