"""Splits a program into experiments: one for each row of output, with the definitions it needs.

    let a = d6
    let b = d8
    a + n for n in 1..2

This gives two experiments, `let n = 1; let a = d6; a + n` and the same with `n = 2`. Neither rolls
`b`.

A parameter is first defined under its name with a space in front, which no program can spell. An
`Alias` then gives it its real name wherever it replaces one of the program's own definitions.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import takewhile
from typing import TypeAlias, TypeGuard

from oddsmith.core.ir import Constant, Frame, Node, Operand, Variable
from oddsmith.core.verifier import verified
from oddsmith.errors import EvaluationError, did_you_mean
from oddsmith.frontend.ambiguity import refuse_ambiguous
from oddsmith.frontend.card_tests import possible_cards, refuse_near_misses
from oddsmith.frontend.fields import fields_in, refuse_unknown_fields
from oddsmith.frontend.lowering import Lowering
from oddsmith.frontend.names import Names
from oddsmith.frontend.percentages import chances_in
from oddsmith.frontend.survey import Survey
from oddsmith.frontend.variants import is_one_roll, report_being_hidden, report_hiding
from oddsmith.limits import tick
from oddsmith.maths.odds import Odds
from oddsmith.model.bags import Bag
from oddsmith.model.records import Record
from oddsmith.model.values import Value
from oddsmith.solve.games.game import keeping_games
from oddsmith.solve.games.positions import Showing
from oddsmith.source import NOWHERE, Span, folded
from oddsmith.syntax import nodes as n

_MOST_SPARE_CONSTANTS = 1_000
"""How many values of `let`s that differ from row to row are cached. More would cost memory."""


@dataclass(frozen=True)
class Item:
    """An item of a `for` that contains recipes, such as a record with a `def` field.

    Recipes must be part of each row's IR, so the row evaluates the `for`'s list of `items` again,
    and takes the one at `index`. If the `for` unpacks its items, `part` is the index within that.
    `value` is for display.
    """

    items: n.Node
    index: int | str
    """A number, or the name of the row's value that holds the number."""
    part: int | None
    value: Value = field(compare=False)
    sheet: n.Spreadsheet | None = field(default=None, compare=False)
    """The spreadsheet that `items` names, if it does. A row then needs only its own record."""

    @cached_property
    def node(self) -> n.Node:
        span, index = self.items.span, self.index
        if self.sheet and isinstance(index, int) and self.part is None:
            return self.sheet.items[index]
        which = n.Name(span, index) if isinstance(index, str) else n.Literal(span, index)
        whole = n.Index(span, self.items, which)
        return whole if self.part is None else n.Index(span, whole, n.Literal(span, self.part))


Reusable: TypeAlias = "Callable[[Frame], Operand]"
"""Compiled code for an expression that rolls nothing, which can be run with many frames."""
Parameter: TypeAlias = "Value | Item | Odds[Value] | n.Node"
"""A value, a function (as an `n.Def`), or a recipe (as an expression or the odds of a die)."""
Parameters: TypeAlias = "Mapping[str, Parameter]"


@dataclass(frozen=True, eq=False)
class Experiment:
    """A row of output, for a back end to evaluate. It is lowered when its `root` is first read."""

    plan: Plan
    output: n.Output
    row: Parameters
    labels: dict[str, str]
    """The row's label under "", and under each `for` name the label without that name's value."""

    @cached_property
    def written(self) -> tuple[n.Node, ...]:
        """The AST of the definitions that the row needs, followed by its expression."""
        node = result_of(self.output)
        return *self.plan.definitions_for(node, self.row), node

    @cached_property
    def root(self) -> Node:
        """The IR, which gives the settled result, or `REJECTED` if the output's `given` fails."""
        *definitions, node = self.written
        return self.plan.lowered(definitions, node, self.row, {})

    @property
    def label(self) -> str:
        return self.labels[""]

    @property
    def texts(self) -> list[str]:
        """The text literals that the experiment contains, in order of first appearance."""
        nodes = [node for part in self.written for node in part.walk()]
        literals = [node.value for node in nodes if isinstance(node, n.Literal)]
        return list(dict.fromkeys(text for value in literals for text in _texts_in(value)))


def _texts_in(value: Value) -> list[str]:
    value = value.listed if isinstance(value, Bag) else value
    if isinstance(value, tuple) or type(value) is Record:
        items = value if isinstance(value, tuple) else value.values()
        return [text for item in items for text in _texts_in(item)]
    return [value] if isinstance(value, str) else []


def check_names(
    program: n.Program, given: Collection[str], recipes: Iterable[n.Node] = ()
) -> tuple[dict[int, n.Name | None], Survey]:
    """Resolves every name in the program, and raises an error for one that is not defined.

    `given` names the parameters, and `recipes` holds those that are AST nodes. Returns a map from
    the `id` of each use of a name to its definition, and the survey of the program.
    """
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
    """A checked program with its parameters, from which the experiment for any row can be made.

    `compiled` turns IR that rolls nothing into a function. It is used to evaluate constants, `for`
    lists and labels.
    """

    def __init__(
        self, program: n.Program, parameters: Parameters, compiled: Callable[[Node], Reusable]
    ) -> None:
        """Checks the program's names, parameters and fields, and indexes its definitions."""
        self.program, self.statements = program, program.statements
        self._parameters, self.compiled = parameters, compiled
        self.has_parameters = bool(parameters)
        recipes = [value for value in parameters.values() if isinstance(value, n.Node)]
        self._definition_of, self._survey = check_names(program, set(parameters), recipes)
        self.has_cards = self._survey.has_cards
        self._forms = {type(node) for root in [program, *recipes] for node in root.walk()}
        self._replaceable: dict[str, list[int]] = {}
        """For each name, the indexes of the statements that a parameter of that name replaces."""
        self._defined_in: dict[int, int] = {}
        for index, statement in enumerate(self.statements):
            for name in n.defined_by(statement):
                self._defined_in[id(name)] = index
                is_a_function = isinstance(statement, n.Def) and statement.parameters
                if isinstance(statement, n.Setting | n.RecipeSetting):
                    self._replaceable.setdefault(name.name, []).append(index)
                elif not is_a_function or isinstance(parameters.get(name.name), n.Def):
                    self._replaceable.setdefault(name.name, [index])
        self._constants: dict[object, Constant] = {}
        """The value of each top-level `let` that rolls nothing, under its `_key_of`."""
        self._inputs_of = cache(self._inputs)
        self._refuse_unused_parameters()
        self._check_for_hiding()
        self._rolled_once = {
            name: self.statements[indexes[0]]
            for name, indexes in self._replaceable.items()
            if name in parameters and _is_a_recipe(parameters[name])
            if is_one_roll(indexes[0], self.statements)
        }
        """The `let`s that roll and are replaced by dice, which are then rolled once as well."""

        self.fields = cache(lambda: fields_in([program, *parameters.values()]))
        # A used file may read fields of records that its user has yet to define. So a source
        # without outputs is checked only when an experiment needs its definitions.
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
        for index, let in enumerate(self.statements):
            for name in let.pattern.names if isinstance(let, n.Let) else ():
                assert isinstance(let, n.Let)
                hidden, earlier = latest.get(name.name, (None, None))
                if not hidden or not earlier or isinstance(let, n.Setting):
                    latest[name.name] = name, let
                elif not read().isdisjoint(map(id, let.pattern.names)):
                    if id(hidden) not in read():
                        report_being_hidden(earlier, name)
                    latest[name.name] = name, let
                elif labels := self._labels_of_readers(hidden, self.statements[index:]):
                    words = re.findall(r"\w+", " ".join(re.findall("{.*?}", " ".join(labels))))
                    report_hiding(name, let, hidden, is_in_a_label=name.name in map(folded, words))

    def _labels_of_readers(self, name: n.Name, statements: Sequence[n.Node]) -> list[str]:
        """Returns the label of each output among the statements that needs this definition."""
        labels = []
        for output in [statement for statement in statements if isinstance(statement, n.Output)]:
            swept = {own.name: 0 for loop in output.loops for own in loop.pattern.names}
            needed, _ = self._needs([output], {**self._parameters, **swept})
            if self._defined_in[id(name)] in needed:
                labels.append(str(output.label.value) if output.label else "")
        return labels

    def _is_replaced(self, name: str, index: int | None) -> bool:
        return index in self._replaceable.get(name, ())

    def definitions_for(self, node: n.Node, row: Parameters) -> list[n.Node]:
        """Returns the definitions that the node needs in this row, after checking their fields."""
        definitions = self._definitions(node, [node], row)
        self._refuse_unknown_fields(definitions)
        return definitions

    def lower_with_free_variables(
        self, node: n.Node, parts: list[n.Node], row: Parameters, *, keeps_cards: bool = False
    ) -> tuple[Node, dict[str, Variable]]:
        """Returns IR for the node that serves many rows, and its free variables by name.

        Each plain value of the row becomes a free variable. The IR includes the definitions that
        `parts` need. With `keeps_cards`, any cards inside the result are not settled.
        """
        free = {name: Variable(name, settled=True) for name in row if is_a_value(row[name])}
        definitions = self._definitions(node, parts, row, free)
        self._refuse_unknown_fields(definitions)
        return self.lowered(definitions, node, row, free, keeps_cards=keeps_cards), free

    def mentioned_by(self, parts: list[n.Node], row: Parameters) -> set[str]:
        """Returns every name that `parts` or the row's recipes mention, even indirectly."""
        return self._needs([*parts, *_written_in(row).values()], {**self._parameters, **row})[1]

    def spreadsheet_named(self, node: n.Node, row: Parameters) -> n.Spreadsheet | None:
        """Returns the spreadsheet that the node stands for, if it is just the name of one."""
        if not isinstance(node, n.Name) or node.name in row or node.name in self._parameters:
            return None
        index = self._defined_in.get(id(self._definition_of.get(id(node))))
        let = None if index is None else self.statements[index]
        if isinstance(let, n.Let) and not let.pattern.unpacks:
            return let.value if isinstance(let.value, n.Spreadsheet) else None
        return None

    def definitions_before(self, output: n.Output) -> dict[str, n.Statement]:
        earlier = takewhile(lambda statement: statement is not output, self.statements)
        return {name.name: statement for statement in earlier for name in n.defined_by(statement)}

    def _needs(self, parts: list[n.Node], given: Parameters) -> tuple[set[int], set[str]]:
        """Returns the indexes of the definitions that `parts` need, and all names mentioned.

        Both are transitive. A definition that one of the `given` parameters replaces is not needed.
        """
        indexes: set[int] = set()
        mentioned: set[str] = set()
        waiting = list(parts)
        while waiting:
            for node in waiting.pop().walk():
                if isinstance(node, n.Name):
                    tick()
                    mentioned.add(node.name)
                    index = self._defined_in.get(id(self._definition_of.get(id(node), node)))
                    replaced = node.name in given and self._is_replaced(node.name, index)
                    if index is not None and index not in indexes and not replaced:
                        indexes.add(index)
                        waiting.append(self.statements[index])
        return indexes, mentioned

    def _definitions(
        self, node: n.Node, parts: list[n.Node], row: Parameters, free: Collection[str] = ()
    ) -> list[n.Node]:
        """Returns the definitions that `parts` need, in order, with the parameters among them.

        A name in `free` gets an alias but no definition, because the caller declares it.
        """
        given = {**self._parameters, **row}
        if not given and not self._defined_in:
            return []
        written = _written_in(row)
        indexes, mentioned = self._needs([*parts, *written.values()], given)

        # Each parameter is first defined under its hidden name, so that it cannot see the others.
        names = [name for name in given if name in mentioned and name not in written]
        supplied = [name for name in names if name not in free]
        rolled_once = {name: let for name, let in self._rolled_once.items() if name not in row}
        given |= {name: self._like_its_let(name, given[name]) for name in supplied}
        definitions = [
            _parameter_definition(f" {name}", given[name], node.span, rolled_once.get(name))
            for name in supplied
        ]
        definitions += [_alias(name, node.span) for name in names]
        # An item that is lowered from its text goes right after the last definition it needs.
        after: dict[str, int] = {}
        for name, part in written.items():
            needed, read = self._needs([part], given)
            after[name] = max([-1, *needed, *[after[other] for other in read & after.keys()]])
        for index in [-1, *sorted(indexes)]:
            definitions += [self.statements[index]] if index >= 0 else []
            for own in n.defined_by(self.statements[index]) if index >= 0 else ():
                if own.name in names and self._is_replaced(own.name, index):
                    definitions.append(_alias(own.name, node.span))
            for name in [name for name in written if after[name] <= index and name not in names]:
                names.append(name)
                definitions.append(_parameter_definition(f" {name}", row[name], node.span))
                definitions.append(_alias(name, node.span))
        redefined = {
            name.name for index in indexes for name in n.defined_by(self.statements[index])
        }
        return definitions + [
            _alias(name, node.span) for name in row if name in redefined & {*names}
        ]

    def _key_of(self, let: n.Let, row: Parameters) -> tuple[object, ...] | None:
        """Returns a key that is equal for all rows in which a top-level `let` has the same value.

        Returns None for a `let` that the program does not have, such as that of a parameter, and
        for one that reads a recipe of the row.
        """
        index = self._defined_in.get(id(let.pattern.names[0]))
        if index is None:
            return None
        inputs = {name: row[name] for name in row if name in self._inputs_of(index)}
        return (index, *inputs.items()) if all(map(is_a_value, inputs.values())) else None

    def _inputs(self, index: int) -> set[str]:
        """Returns the names through which a row's `for` could change the statement at this index.

        The `u` of `[u.cost for u in units]` is not among them, since the statement binds it itself.
        """
        needed, _ = self._needs([self.statements[index]], {})
        nodes = [node for at in {index, *needed} for node in self.statements[at].walk()]
        own = {id(name) for name in self._definition_of.values()} - self._defined_in.keys()
        return {
            node.name
            for node in nodes
            if isinstance(node, n.Name) and id(self._definition_of.get(id(node), node)) not in own
        }

    def _like_its_let(self, name: str, value: Parameter) -> Parameter:
        """Returns a list as a deck if it replaces a `let` of a deck, since `+` tells them apart."""
        for let in [self.statements[index] for index in self._replaceable.get(name, ())]:
            if isinstance(let, n.Let) and isinstance(n.ungrouped(let.value), n.Deck):
                return Bag.deck(value) if isinstance(value, tuple) else value
        return value

    def lowered(
        self,
        definitions: list[n.Node],
        result: n.Node,
        row: Parameters,
        free: Mapping[str, Variable],
        *,
        keeps_cards: bool = False,
    ) -> Node:
        """Returns the verified IR of `result` below the `definitions`, refusing ambiguous forms."""

        def lowering(*, recipes_choose: bool) -> Lowering:
            new = Lowering(self._survey, recipes_choose=recipes_choose)
            for name, variable in free.items():
                new.names.declare(f" {name}", variable, None)
            return new

        choosing = False
        if not self._forms.isdisjoint([n.RecipeName, n.RecipeField]):
            choosing = _passes_a_choice(lowering(recipes_choose=False), definitions, result)
        final = lowering(recipes_choose=choosing)
        elsewhere = cache(lambda: possible_cards(self.statements, [*definitions, result]))

        def checked(node: Node) -> Node:
            if self._survey.has_cards:
                refuse_near_misses(node, self.compiled, elsewhere)
            return node

        def evaluate(let: n.Let, value: Node) -> Constant:
            name, key = let.pattern.names[0].name, self._key_of(let, row)
            if name.startswith(" ") and isinstance(item := row.get(name[1:]), Item):
                return Constant(value.span, item.value)
            if key in self._constants:
                return self._constants[key]
            with keeping_games(Showing.NOTHING) as games:
                found = self.compiled(checked(value))({})
            constant = Constant(value.span, found, chances_in(value, games))
            if key:
                if len(self._constants) >= len(self.statements) + _MOST_SPARE_CONSTANTS:
                    self._constants.clear()
                self._constants[key] = constant
            return constant

        root = checked(final.program(definitions, result, evaluate, keeps_cards=keeps_cards))
        # A `def` that nothing calls is checked too, though the root does not lead to it.
        roots = [root, *[procedure.body for procedure in final.procedures.all]]
        refuse_ambiguous(roots, final.suspects, final.lets)
        return verified(root, "lowering", root if free else None)


def result_of(output: n.Output) -> n.Node:
    """Returns the output's expression, together with its `given` if it has one."""
    node = output.expression
    return n.Given(node.span, node, output.given) if output.given else node


def _passes_a_choice(lowering: Lowering, definitions: list[n.Node], result: n.Node) -> bool:
    """Whether any recipe that is passed as an argument or stored in a field makes a choice.

    If one does, every use of a recipe must be treated as if it might.
    """
    lowering.check(definitions)
    lowering.lower(result)
    lowering.procedures.summarise()
    return any(recipe.facts.chooses for recipe in lowering.procedures.passed_recipes)


def is_a_value(parameter: Parameter) -> TypeGuard[Value]:
    return not isinstance(parameter, n.Node | Odds | Item)


def _written_in(row: Parameters) -> dict[str, n.Node]:
    """Returns the AST of each item in the row that is lowered from its text, such as a recipe."""
    nodes = {name: item.node if isinstance(item, Item) else item for name, item in row.items()}
    return {name: node for name, node in nodes.items() if isinstance(node, n.Node)}


def shown(parameter: Parameter) -> Value:
    """Returns the value that stands for a parameter in labels. A recipe is shown as its text."""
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


def _parameter_definition(
    name: str, value: Parameter, span: Span, rolled_let: n.Node | None = None
) -> n.Node:
    """Returns the statement that defines a parameter under this name.

    Dice become a `def`, so they are rolled at each use, unless they replace the `rolled_let`.
    """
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
