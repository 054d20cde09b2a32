"""Checks how a program uses the fields of records.

A field that a record lacks reads as 0, so a misspelt field would silently give wrong odds. It is
refused instead if no record in the whole program has it. This module also warns of a field that
looks as if it is rolled at each step of a loop, but is rolled only once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from oddsmith.errors import EvaluationError, did_you_mean
from oddsmith.limits import tick
from oddsmith.maths.odds import Odds
from oddsmith.model.records import Record
from oddsmith.notices import Notice
from oddsmith.source import folded
from oddsmith.syntax import nodes as n


def fields_in(things: Iterable[object]) -> list[str]:
    """Returns the field names in some AST nodes, values or odds, in order of first appearance.

    If a `put` has a computed field name, every text counts as a possible field.
    """
    found: dict[str, None] = {}
    texts: list[str] = []
    waiting = list(things)[::-1]
    puts_any = False
    while waiting:
        match thing := waiting.pop():
            case n.RecordOf():
                found.update(dict.fromkeys(thing.names))
            case n.Call(function=n.Name(name="put"), arguments=(_, n.Literal(value=str(name)), _)):
                found[folded(name)] = None
            case n.Call(function=n.Name(name="put")):
                puts_any = True
            case n.Literal(value=str(text)) | str(text):
                texts.append(folded(text))
            case n.Literal(value=Record() as record):
                waiting.append(record)
            case Record():
                found.update(dict.fromkeys(thing))
                waiting += thing.values()
            case tuple():
                waiting += thing
            case Odds():
                waiting += thing.weights
        waiting += reversed(thing.children()) if isinstance(thing, n.Node) else ()
    return [*found, *(texts if puts_any else ())]


def unknown_fields(
    nodes: Iterable[n.Node], known: Callable[[], list[str]]
) -> Iterator[EvaluationError]:
    """Yields an error for each `.field` in the nodes that is not among `known()`."""
    for root in nodes:
        for node in root.walk():
            if isinstance(node, n.Field) and node.name not in known():
                hint = did_you_mean(node.name, known(), node.name_span)
                hint = hint or "A record is written [hits: 2, banes: 1]."
                yield EvaluationError(f"no record has a field `{node.name}`", node.name_span, hint)


def refuse_unknown_fields(nodes: Iterable[n.Node], known: Callable[[], list[str]]) -> None:
    for error in unknown_fields(nodes, known):
        raise error


def rolled_fields(root: n.Node) -> Iterator[tuple[str, n.Node]]:
    """Yields the name and value of each field that has dice written in it and is not a `def`."""
    for record in root.walk():
        if isinstance(record, n.RecordOf):
            for name, value in zip(record.names, record.values, strict=True):
                kinds = set(map(type, value.walk()))
                if n.Dice in kinds and kinds.isdisjoint([n.RecipeField, n.RecordOf]):
                    if not _is_a_measure(value):
                        yield name, value


def _is_a_measure(node: n.Node) -> bool:
    """Whether the node is a call such as `mean(d6)`, which mentions dice but rolls none."""
    measures = "mean", "median", "variance", "chance", "quantile", "distance"
    return isinstance(node, n.Call) and node.function.name in measures


def notices_of_fields_rolled_once(program: n.Program) -> Iterator[Notice]:
    """Yields a notice wherever a loop's step reads a field that was rolled before the loop."""
    if not (rolled := list(rolled_fields(program))):
        return
    bodies = {node.name.name: node for node in program.walk() if isinstance(node, n.Def)}
    for loop in [node for node in program.walk() if isinstance(node, n.Repeat)]:
        reached, called = list(loop.step.walk()), set[str]()
        for node in reached:
            tick()
            if isinstance(node, n.Name) and node.name in bodies and node.name not in called:
                called.add(node.name)
                reached += bodies[node.name].body.walk()
        within = set(map(id, [*reached, *loop.walk()]))
        read = {node.name: node for node in reversed(reached) if isinstance(node, n.Field)}
        for name, dice in rolled:
            if name in read and id(dice) not in within:
                message = f"`.{name}` is rolled once, before the loop, and not at each step"
                hint = (
                    f"To roll it at each use, write `def {name}: {dice.span.text}`. "
                    "If one roll is meant, name that with a `let`."
                )
                yield Notice(message, read[name].span, hint)
