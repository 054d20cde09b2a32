"""The symbol table that lowering uses to resolve each name.

A name means its nearest definition above. Failing that it means a built-in function, and failing
that a later `def` of the current run.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeAlias

from oddsmith.core.builtins import FUNCTIONS, Function, built_in
from oddsmith.core.ir import Call, Constant, Procedure, Variable
from oddsmith.errors import EvaluationError
from oddsmith.frontend.unknown_names import unknown_name
from oddsmith.notices import Notice, notify
from oddsmith.syntax import nodes as n

Meaning: TypeAlias = "Variable | Definition | Constant | Call"
"""A `Call` stands for a top-level `let` that rolls nothing, but whose value holds recipes."""
_Entry: TypeAlias = "tuple[Meaning, n.Name | None]"
"""A name's meaning, and the AST node that defined it, if any."""


@dataclass(eq=False)
class Definition:
    """A `def` and its procedure. Its defaults are resolved among the names `above` it."""

    procedure: Procedure
    written: n.Def
    above: Mapping[str, _Entry] = field(default_factory=dict)


class Names:
    """The names that are in scope at the current point of a lowering.

    An `excused` name will be supplied later, as a parameter or by a `for`, so using it is not an
    error. `program` is only used to make the hint for an unknown name.
    """

    def __init__(self, excused: Collection[str] = (), program: n.Node | None = None) -> None:
        self._program = program
        self._excused = excused
        self._visible: dict[str, list[_Entry]] = {}
        self._declared: list[str] = []
        self._coming: list[dict[str, list[Definition]]] = []
        """For each open run of `def`s, the definitions not yet reached, with the nearest last."""
        self.definition_of: dict[int, n.Name | None] = {}
        """Maps the `id` of each use of a name to the node that defined that name."""

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Opens a scope, whose declarations are removed at the end of the `with` block."""
        start = len(self._declared)
        yield
        while len(self._declared) > start:
            self._visible[self._declared.pop()].pop()

    def in_force(self) -> dict[str, _Entry]:
        return {name: entries[-1] for name, entries in self._visible.items() if entries}

    @contextmanager
    def only(self, names: Mapping[str, _Entry]) -> Iterator[None]:
        """Replaces all names in scope with these for the length of the `with` block."""
        outer = self._visible, self._declared, self._coming
        self._visible = {name: [entry] for name, entry in names.items()}
        self._declared, self._coming = [], []
        yield
        self._visible, self._declared, self._coming = outer

    @contextmanager
    def expecting(self, run: Sequence[Definition]) -> Iterator[None]:
        """Lets the `def`s of a run be called before they are declared, within the `with` block."""
        self._coming.append(coming := dict[str, list[Definition]]())
        for definition in reversed(run):
            coming.setdefault(definition.written.name.name, []).append(definition)
        yield
        self._coming.pop()

    def arrive(self, definition: Definition) -> None:
        """Declares a `def` that `expecting` announced, now that lowering has reached it."""
        name = definition.written.name
        self._coming[-1][name.name].pop()
        self.declare(name.name, definition, name)

    def declare(self, name: str, meaning: Meaning, where: n.Name | None) -> None:
        self._visible.setdefault(name, []).append((meaning, where))
        self._declared.append(name)

    def alias(self, name: str, other: str) -> None:
        self.declare(name, *self._visible[other][-1])

    def current(self, name: str) -> Meaning | None:
        """Returns the meaning of the user's nearest definition of the name, or None."""
        return self._visible[name][-1][0] if self._visible.get(name) else None

    def is_free(self, use: n.Name) -> bool:
        """Whether the name has no definition of the user's and is not a parameter."""
        return not self._visible.get(use.name) and use.name not in self._excused

    def meaning(self, use: n.Name, arguments: int | None) -> Meaning | Function | None:
        """Returns what a use of a name refers to, or None if the name is excused.

        `arguments` is the number of arguments, or None if no parentheses follow the name. An
        unknown name is an error.
        """
        name = use.name
        if self._visible.get(name):
            meaning, self.definition_of[id(use)] = self._visible[name][-1]
            return meaning
        later = next((run[name][-1] for run in reversed(self._coming) if run.get(name)), None)
        is_built_in = name in FUNCTIONS and not (
            FUNCTIONS[name].gives_way and (later or name in self._excused)
        )
        if is_built_in and (arguments is not None or name not in self._excused):
            if later:
                message = (
                    f"this is the built-in `{name}`, not the `def` on line {later.written.line}"
                )
                notify(Notice(message, use.span, "To call that one, give it another name."))
            return built_in(name, arguments or 0)
        if name in self._excused:
            return None
        if later:
            self.definition_of[id(use)] = later.written.name
            return later
        raise unknown_name(use, arguments is not None, self.in_force(), self._program)


def not_a_function(use: n.Name) -> EvaluationError:
    hint = f"To multiply, write `{use.span.text} * (...)`."
    return EvaluationError(f"`{use.name}` is a value, not a function", use.span, hint)
