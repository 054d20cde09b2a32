"""Facts about the whole program that are needed before any part of it can be lowered.

For example, a call is lowered differently if it is recursive, which depends on later `def`s.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from oddsmith.maths.graphs import components

Callee = int | str
"""A node of the call graph: the `id` of a `def` or a `def` field, or the name of a field.

A field's name stands for every `def` field with that name.
"""


class Survey:
    """The call graph, `def` fields and cards of a program, as recorded by its first lowering."""

    def __init__(self) -> None:
        self.calls: dict[Callee, set[Callee]] = defaultdict(set)
        self.recipe_fields: set[str] = set()
        self.has_cards = False
        """Whether the program has a deck, a draw or a deal. If not, no list can hold cards."""
        self.most_arguments = 0
        """The most parameters of any function that is passed as an argument or stored in a field.
        """

    @cached_property
    def groups(self) -> dict[Callee, int]:
        """Maps each recursive callee to the id of its strongly connected component."""
        callers = list(self.calls)
        indexes = {caller: index for index, caller in enumerate(callers)}
        graph = [[indexes[c] for c in self.calls[caller] if c in indexes] for caller in callers]
        return {
            callers[index]: component
            for component, members in enumerate(components(graph))
            if len(members) > 1 or members[0] in graph[members[0]]
            for index in members
        }
