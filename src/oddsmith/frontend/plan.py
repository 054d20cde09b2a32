"""Cuts a program into experiments: one row of output each, with just the definitions it needs."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import takewhile
from typing import NamedTuple, TypeAlias, TypeGuard

from oddsmith.core.ir import Frame, Node, Operand, Variable
from oddsmith.core.verifier import verified
from oddsmith.errors import EvaluationError, did_you_mean
from oddsmith.frontend.ambiguity import refuse_ambiguous
from oddsmith.frontend.fields import fields_in, refuse_unknown_fields
from oddsmith.frontend.lowering import Lowering
from oddsmith.frontend.names import Names
from oddsmith.frontend.survey import Survey
from oddsmith.frontend.variants import is_one_roll, report_being_hidden, report_hiding
from oddsmith.limits import tick
from oddsmith.maths.odds import Odds
from oddsmith.model.records import Record
from oddsmith.model.values import Value
from oddsmith.source import NOWHERE, Span, folded
from oddsmith.syntax import nodes as n


@dataclass(frozen=True)
class Item:
    """An item of a `for` that has recipes in it. Its row works it out again, from the `node`."""

    node: n.Node
    value: Value = field(compare=False)


Reusable: TypeAlias = "Callable[[Frame], Operand]"
Parameter: TypeAlias = "Value | Item | Odds[Value] | n.Node"
"""A value; a function, as a `def`; or, as a recipe, the odds of one die or an expression."""
Parameters: TypeAlias = "Mapping[str, Parameter]"


class Experiment(NamedTuple):
    labels: dict[str, str]
    """Under "", the row's label. Under each `for` name, the label without that name's value."""
    row: Parameters
    fields: Callable[[], list[str]]
    """The fields that the program names, in order."""
    output: n.Output
    root: Node
    """Gives the settled result, or `REJECTED` where the output's `given` does not hold."""
    written: tuple[n.Node, ...]
    """The definitions that it needs, and its expression."""

    @property
    def label(self) -> str:
        return self.labels[""]

    @property
    def texts(self) -> list[str]:
        """The texts that it names, in the order in which it first does."""
        nodes = [node for part in self.written for node in part.walk()]
        literals = [node.value for node in nodes if isinstance(node, n.Literal)]
        return list(dict.fromkeys(text for value in literals for text in _texts_in(value)))


def _texts_in(value: Value) -> list[str]:
    if isinstance(value, tuple) or type(value) is Record:
        items = value if isinstance(value, tuple) else value.values()
        return [text for item in items for text in _texts_in(item)]
    return [value] if isinstance(value, str) else []


def check_names(
    program: n.Program, given: Collection[str], recipes: Iterable[n.Node] = ()
) -> tuple[dict[int, n.Name | None], Survey]:
    """Refuses a name that means nothing. Gives, for the `id` of each use, where it was defined."""
    outputs = [statement for statement in program.statements if isinstance(statement, n.Output)]
    swept = [name.name for o in outputs for loop in o.loops for name in loop.pattern.names]
    lowering = Lowering(None, Names({*given, *swept}, program))
    survey = lowering.procedures.survey
    for recipe in recipes:
        if isinstance(recipe, n.Def):
            survey.most_arguments = max(survey.most_arguments, len(recipe.parameters))
        elif not isinstance(recipe, n.SuppliedRanges):
            lowering.lower(recipe)
    lowering.check(program.statements)
    return lowering.names.definition_of, survey


class Plan:
    """A program whose names are all known. `compiled` gives the code of what rolls nothing."""

    def __init__(
        self, program: n.Program, parameters: Parameters, compiled: Callable[[Node], Reusable]
    ) -> None:
        self.program, self.statements = program, program.statements
        self._parameters, self.compiled = parameters, compiled
        self.has_parameters = bool(parameters)
        recipes = [value for value in parameters.values() if isinstance(value, n.Node)]
        self._definition_of, self._survey = check_names(program, set(parameters), recipes)
        self._forms = {type(node) for root in [program, *recipes] for node in root.walk()}
        self._replaceable: dict[str, list[int]] = {}
        """For each name, the indexes of the statements that a parameter of that name replaces."""
        self._defined_in: dict[int, int] = {}
        for place, statement in enumerate(self.statements):
            for name in n.defined_by(statement):
                self._defined_in[id(name)] = place
                is_a_function = isinstance(statement, n.Def) and statement.parameters
                if isinstance(statement, n.Setting | n.RecipeSetting):
                    self._replaceable.setdefault(name.name, []).append(place)
                elif not is_a_function or isinstance(parameters.get(name.name), n.Def):
                    self._replaceable.setdefault(name.name, [place])
        self._refuse_unused_parameters()
        self._check_for_hiding()
        self._rolled_once = {
            name: self.statements[places[0]]
            for name, places in self._replaceable.items()
            if name in parameters and _is_a_recipe(parameters[name])
            if is_one_roll(places[0], self.statements)
        }
        """The `let`s that roll and are replaced by dice, which are then rolled once as well."""

        self.fields = cache(lambda: fields_in([program, *parameters.values()]))
        # Definitions from elsewhere may wait for their records, until an output needs them.
        own = {id(s.span.source) for s in self.statements if isinstance(s, n.Output)}
        self._refuse_unknown_fields([s for s in self.statements if id(s.span.source) in own])

    def _refuse_unknown_fields(self, nodes: Sequence[n.Node]) -> None:
        if n.Field in self._forms:
            refuse_unknown_fields(nodes, self.fields)

    def _refuse_unused_parameters(self) -> None:
        nodes = [node for s in self.statements for node in s.walk()] if self._parameters else []
        named = {node.name for node in nodes if isinstance(node, n.Name)}
        for name in self._parameters:
            if name not in named:
                message = f"the parameter `{name}` is given, but the mechanic never names it"
                raise EvaluationError(message, hint=did_you_mean(name, named))

    def _check_for_hiding(self) -> None:
        """Finds a top-level `let` that is never read, because another `let` has the same name."""
        latest: dict[str, tuple[n.Name, n.Let]] = {}
        read = cache(lambda: set(map(id, self._definition_of.values())))
        for place, let in enumerate(self.statements):
            for name in let.pattern.names if isinstance(let, n.Let) else ():
                assert isinstance(let, n.Let)
                hidden, earlier = latest.get(name.name, (None, None))
                if not hidden or not earlier or isinstance(let, n.Setting):
                    latest[name.name] = name, let
                elif not read().isdisjoint(map(id, let.pattern.names)):
                    if id(hidden) not in read():
                        report_being_hidden(earlier, name)
                    latest[name.name] = name, let
                elif labels := self._labels_of_readers(hidden, self.statements[place:]):
                    words = re.findall(r"\w+", " ".join(re.findall("{.*?}", " ".join(labels))))
                    report_hiding(name, let, hidden, is_in_a_label=name.name in map(folded, words))

    def _labels_of_readers(self, name: n.Name, statements: Sequence[n.Node]) -> list[str]:
        """The label of each output among the statements that reads this definition of a name."""
        labels = []
        for output in [statement for statement in statements if isinstance(statement, n.Output)]:
            swept = {own.name: 0 for loop in output.loops for own in loop.pattern.names}
            needed, _ = self._needs([output], {**self._parameters, **swept})
            if self._defined_in[id(name)] in needed:
                labels.append(str(output.label.value) if output.label else "")
        return labels

    def _is_replaced(self, name: str, place: int | None) -> bool:
        return place in self._replaceable.get(name, ())

    def experiment(self, output: n.Output, row: Parameters, labels: dict[str, str]) -> Experiment:
        node = result_of(output)
        definitions = self._definitions(node, [node], row)
        self._refuse_unknown_fields(definitions)
        root = self._lowered(definitions, node, {})
        return Experiment(labels, row, self.fields, output, root, (*definitions, node))

    def for_all_values(
        self, node: n.Node, parts: list[n.Node], row: Parameters
    ) -> tuple[Node, dict[str, Variable]]:
        """The node, which needs what `parts` do, with a free variable for each value of the row."""
        free = {name: Variable(name, settled=True) for name in row if is_a_value(row[name])}
        return self._lowered(self._definitions(node, parts, row, free), node, free), free

    def mentioned_by(self, parts: list[n.Node], row: Parameters) -> set[str]:
        return self._needs([*parts, *_written_in(row).values()], {**self._parameters, **row})[1]

    def definitions_before(self, output: n.Output) -> dict[str, n.Statement]:
        earlier = takewhile(lambda statement: statement is not output, self.statements)
        return {name.name: statement for statement in earlier for name in n.defined_by(statement)}

    def _needs(self, parts: list[n.Node], given: Parameters) -> tuple[set[int], set[str]]:
        """The places of the definitions that `parts` need, and all names that they mention."""
        places: set[int] = set()
        mentioned: set[str] = set()
        waiting = list(parts)
        while waiting:
            for node in waiting.pop().walk():
                if isinstance(node, n.Name):
                    tick()
                    mentioned.add(node.name)
                    place = self._defined_in.get(id(self._definition_of.get(id(node), node)))
                    replaced = node.name in given and self._is_replaced(node.name, place)
                    if place is not None and place not in places and not replaced:
                        places.add(place)
                        waiting.append(self.statements[place])
        return places, mentioned

    def _definitions(
        self, node: n.Node, parts: list[n.Node], row: Parameters, free: Collection[str] = ()
    ) -> list[n.Node]:
        """What `parts` need, in order, with the parameters in the places that they take."""
        given = {**self._parameters, **row}
        if not given and not self._defined_in:
            return []
        written = _written_in(row)
        places, mentioned = self._needs([*parts, *written.values()], given)

        # A parameter is first defined under a name that no text can have, where it sees no other.
        names = [name for name in given if name in mentioned and name not in written]
        supplied = [name for name in names if name not in free]
        rolled_once = {name: let for name, let in self._rolled_once.items() if name not in row}
        definitions = [
            _supplying(f" {name}", given[name], node.span, rolled_once.get(name))
            for name in supplied
        ]
        definitions += [_alias(name, node.span) for name in names]
        # What a `for` has written out comes as soon as what it needs has come.
        after: dict[str, int] = {}
        for name, part in written.items():
            needed, read = self._needs([part], given)
            after[name] = max([-1, *needed, *[after[other] for other in read & after.keys()]])
        for place in [-1, *sorted(places)]:
            definitions += [self.statements[place]] if place >= 0 else []
            for own in n.defined_by(self.statements[place]) if place >= 0 else ():
                if own.name in names and self._is_replaced(own.name, place):
                    definitions.append(_alias(own.name, node.span))
            for name in [name for name in written if after[name] <= place and name not in names]:
                names.append(name)
                definitions.append(_supplying(f" {name}", row[name], node.span))
                definitions.append(_alias(name, node.span))
        redefined = {name.name for place in places for name in n.defined_by(self.statements[place])}
        return definitions + [
            _alias(name, node.span) for name in row if name in redefined & {*names}
        ]

    def _lowered(
        self, definitions: list[n.Node], result: n.Node, free: Mapping[str, Variable]
    ) -> Node:
        def lowering(*, recipes_choose: bool) -> Lowering:
            new = Lowering(self._survey, recipes_choose=recipes_choose)
            for name, variable in free.items():
                new.names.declare(f" {name}", variable, None)
            return new

        choosing = False
        if not self._forms.isdisjoint([n.RecipeName, n.RecipeField]):
            choosing = _passes_a_choice(lowering(recipes_choose=False), definitions, result)
        final = lowering(recipes_choose=choosing)
        root = final.program(definitions, result, lambda value: self.compiled(value)({}))
        # A `def` that nothing calls is checked too, though the root does not lead to it.
        roots = [root, *[procedure.body for procedure in final.procedures.all]]
        refuse_ambiguous(roots, final.suspects, final.lets)
        return verified(root, "lowering", root if free else None)


def result_of(output: n.Output) -> n.Node:
    node = output.expression
    return n.Given(node.span, node, output.given) if output.given else node


def _passes_a_choice(lowering: Lowering, definitions: list[n.Node], result: n.Node) -> bool:
    """Whether any recipe that is handed on can choose. If one can, the use of any may."""
    lowering.check(definitions)
    lowering.lower(result)
    lowering.procedures.summarise()
    return any(recipe.facts.chooses for recipe in lowering.procedures.handed_on)


def is_a_value(parameter: Parameter) -> TypeGuard[Value]:
    return not isinstance(parameter, n.Node | Odds | Item)


def _written_in(row: Parameters) -> dict[str, n.Node]:
    nodes = {name: item.node if isinstance(item, Item) else item for name, item in row.items()}
    return {name: node for name, node in nodes.items() if isinstance(node, n.Node)}


def shown(parameter: Parameter) -> Value:
    if isinstance(parameter, n.Node):
        return " ".join(parameter.span.text.split())
    if isinstance(parameter, Item):
        return parameter.value
    return "a die" if isinstance(parameter, Odds) else parameter


def _alias(name: str, span: Span) -> n.Node:
    return n.Alias(span, name, f" {name}")


def _is_a_recipe(parameter: Parameter) -> bool:
    return isinstance(parameter, Odds | n.Node) and not isinstance(
        parameter, n.Def | n.SuppliedRanges
    )


def _supplying(name: str, value: Parameter, span: Span, rolled_let: n.Node | None = None) -> n.Node:
    """The definition for a parameter. Dice make a `def`, unless they replace a `rolled_let`."""
    if isinstance(value, n.Def):
        return replace(value, name=n.Name(span, name))
    pattern = n.Pattern(span, (n.Name(span, name),), False)
    if isinstance(value, n.SuppliedRanges):
        return n.Let(span, pattern, value.written)
    if isinstance(value, Odds | n.Node):
        body = n.Supplied(NOWHERE, value) if isinstance(value, Odds) else value
        if rolled_let:
            return n.Let(rolled_let.span, pattern, body)
        return n.Def(span, n.RecipeName(span, name), (), body)
    return n.Let(span, pattern, value.node if isinstance(value, Item) else n.Literal(span, value))
