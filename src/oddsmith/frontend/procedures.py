"""Lowers `def`s, recipes and calls.

A `def` becomes a `Procedure`, and a use of it a `Call`. The argument for a `def` parameter is
wrapped in a procedure of its own, so that it is evaluated at each use. In outline:

    def twice(def x) = x + x      twice = Procedure(x): FOLLOW(x) + FOLLOW(x)
    twice(d6)                     Call(twice, Defer(Procedure(): d6))
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from oddsmith.core import operations as ops
from oddsmith.core.analysis import summarise
from oddsmith.core.cards import RETRIEVED
from oddsmith.core.choices import FOLLOW_A_CHOICE
from oddsmith.core.ir import (
    NO_ARGUMENTS,
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    Node,
    Operation,
    Pattern,
    Procedure,
    Read,
    Variable,
)
from oddsmith.core.recipes import APPLIED, HAS_RECIPE, RECIPE_AT
from oddsmith.frontend.arguments import Argument, arities_of, require_passable, require_positional
from oddsmith.frontend.names import Definition, Meaning, Names
from oddsmith.frontend.survey import Callee, Survey
from oddsmith.source import NOWHERE, Span
from oddsmith.syntax import nodes as n

Let = tuple[Pattern, Node]


class Procedures:
    """Makes and calls the procedures of one lowering.

    `lower` and `lower_call` are the `Lowering`'s methods for an expression and for a call. Without
    a `survey`, this class fills in a new one as it goes.
    """

    def __init__(
        self,
        names: Names,
        lower: Callable[[n.Node], Node],
        lower_call: Callable[[Span, n.Name, Sequence[Argument]], Node],
        survey: Survey | None,
        *,
        recipes_choose: bool,
    ) -> None:
        """Starts with no procedures. With `recipes_choose`, any use of a recipe may choose."""
        self._names, self._lower, self._lower_call = names, lower, lower_call
        self.survey, self._is_surveying = survey or Survey(), survey is None
        self._groups = survey.groups if survey else {}
        self._follow = FOLLOW_A_CHOICE if recipes_choose else ops.FOLLOW
        self.all: list[Procedure] = []
        self.passed_recipes: list[Procedure] = []
        """The procedures that are passed to a `def` parameter or stored in a `def` field."""
        self._open: list[tuple[Callee, Procedure]] = []
        self._finished: list[Procedure] = []
        self._are_in_order = True

    def summarise(self) -> None:
        """Runs `core/analysis.py` on the procedures finished since the last call."""
        summarise(self._finished, in_order=self._are_in_order)
        self._finished, self._are_in_order = [], True

    # Making procedures

    def _new(self, name: str, parameters: Sequence[Variable], callee: Callee = "") -> Procedure:
        """Returns a procedure without a body. A recursive one gets a plan as its last parameter."""
        procedure = Procedure(name, tuple(parameters))
        if callee in self._groups:
            procedure.recursive, procedure.plan = True, Variable("", settled=True)
            procedure.parameters += (procedure.plan,)
        return procedure

    def _fill(self, procedure: Procedure, body: Callable[[], Node], callee: Callee = "") -> None:
        """Lowers a procedure's body.

        Without a `callee`, the calls in the body count as calls by the enclosing procedure.
        """
        self.all.append(procedure)
        if callee:
            self._open.append((callee, procedure))
        procedure.body = body()
        if callee:
            self._open.pop()
        self._finished.append(procedure)

    def thunk(self, span: Span, body: Callable[[], Node]) -> Defer:
        """Returns a recipe with no parameters, whose IR is made by calling `body`."""
        self._fill(procedure := Procedure(""), body)
        return Defer(span, procedure)

    def define(self, run: Sequence[n.Node]) -> None:
        """Defines a run of `def`s, and any aliases for parameters that stand among them.

        All the procedures are made before any body is lowered, so that they can call each other.
        """
        names, definitions = self._names, dict[int, Definition]()
        with names.scope():
            for part in run:
                if isinstance(part, n.Alias):
                    names.alias(part.name, part.other)
                elif isinstance(part, n.Def):
                    definitions[id(part)] = self._announced(part)
        with names.expecting(list(definitions.values())):
            for part in run:
                if isinstance(part, n.Alias):
                    names.alias(part.name, part.other)
                else:
                    self._arrive(definitions[id(part)])

    def _announced(self, written: n.Def) -> Definition:
        """Declares a `def` and returns its definition, whose body is not yet lowered."""
        own = [Variable(p.name, is_recipe=type(p) is n.RecipeName) for p in written.parameters]
        above = self._names.in_force() if n.defaults_of(written) else {}
        definition = Definition(self._new(written.name.name, own, id(written)), written, above)
        self._names.declare(written.name.name, definition, written.name)
        return definition

    def _arrive(self, definition: Definition) -> None:
        """Lowers the body of a `def`. A survey also resolves the names in its defaults."""
        written, procedure, names = definition.written, definition.procedure, self._names
        pairs = list(zip(written.parameters, procedure.parameters, strict=False))
        if self._is_surveying:
            defaults = n.defaults_of(written)
            with names.only(definition.above):
                for name, variable in pairs if defaults else ():
                    if name.name in defaults:
                        self._argument(variable, defaults[name.name])
                    names.declare(name.name, variable, name)
        names.arrive(definition)
        with names.scope():
            for name, variable in pairs:
                names.declare(name.name, variable, name)
            self._fill(procedure, lambda: self._lower(written.body), id(written))

    def meaning_of(self, name: n.Name, recipe: n.Node) -> Meaning:
        """Returns the meaning to declare for a name that is to stand for the recipe."""
        if isinstance(inner := n.ungrouped(recipe), n.Name):
            meaning = self._names.meaning(inner, None)
            if isinstance(meaning, Variable) and meaning.is_recipe:
                return meaning
            if isinstance(meaning, Definition):
                require_passable(inner, meaning.written)
                return meaning
        procedure = self.thunk(recipe.span, lambda: self._lower(recipe)).procedure
        return Definition(procedure, n.Def(name.span, name, (), recipe))

    def recipe(self, node: n.Node, callee: Callee = "") -> Node:
        """Returns the IR of the argument for a `def` parameter, or of the `def` field `callee`.

        If the node names a function, the recipe's first parameter selects the number of arguments,
        and its body has one call for each number that the function accepts.
        """
        inner, survey = n.ungrouped(node), self.survey
        meaning = self._names.meaning(inner, None) if isinstance(inner, n.Name) else None
        is_held = isinstance(meaning, Variable) and meaning.is_recipe
        if isinstance(meaning, Variable) and is_held and not callee:
            return Read(node.span, meaning)
        arities, name = NO_ARGUMENTS, ""
        if isinstance(inner, n.Name) and isinstance(meaning, Definition):
            require_passable(inner, meaning.written)
            arities, name = arities_of(meaning.written), inner.name
            survey.most_arguments = max(survey.most_arguments, arities[-1])
        elif is_held or (isinstance(inner, n.Field) and inner.name in survey.recipe_fields):
            arities = range(survey.most_arguments + 1)
        arity, slots = Variable("", settled=True), [Variable("") for _ in range(arities[-1])]

        def call_with(count: int) -> Node:
            if isinstance(inner, n.Field):
                return self.field(node.span, inner, slots[:count])
            assert isinstance(inner, n.Name)
            return self._lower_call(node.span, inner, slots[:count])

        def body() -> Node:
            if not slots:
                return self._lower(node)
            return Branch(node.span, [Read(node.span, arity), *map(call_with, arities)])

        procedure = self._new(name, [arity, *slots] if slots else [], callee)
        procedure.arities = arities
        self._fill(procedure, body, callee)
        self.passed_recipes.append(procedure)
        return Defer(node.span, procedure)

    def recipe_field(self, name: str, field: n.RecipeField) -> Node:
        if self._is_surveying:
            self.survey.recipe_fields.add(name)
            self.survey.calls[name].add(id(field))
        return self.recipe(field.value, id(field))

    # Calling procedures

    def _plan(self, span: Span, callee: Callee) -> Node:
        """Returns the IR of the plan to pass in a call, and records the call in a survey.

        The plan is that of the innermost enclosing procedure that the call can lead back to. If
        there is none, it is the constant None.
        """
        if self._open and self._is_surveying:
            self.survey.calls[self._open[-1][0]].add(callee)
        for caller, procedure in reversed(self._open if callee in self._groups else ()):
            if procedure.plan and self._groups[caller] == self._groups[callee]:
                return Read(span, procedure.plan)
        return Constant(span, None)

    def _lowered(self, span: Span, argument: Argument) -> Node:
        return Read(span, argument) if isinstance(argument, Variable) else self._lower(argument)

    def _argument(self, parameter: Variable, argument: Argument, span: Span = NOWHERE) -> Node:
        if parameter.is_recipe and not isinstance(argument, Variable):
            return self.recipe(argument)
        return self._lowered(span, argument)

    def call(self, span: Span, definition: Definition, given: dict[str, Argument]) -> Node:
        """Returns the IR for a call of a `def`.

        The arguments are evaluated in the order in which they are `given`, and then the defaults.
        """
        written, procedure = definition.written, definition.procedure
        self._are_in_order &= hasattr(procedure, "body")
        parameters = {p.name: p for p in procedure.parameters if p is not procedure.plan}
        plan, lets = self._plan(span, id(written)), list[Let]()
        if list(given) == list(parameters):
            parts = {name: self._argument(parameters[name], a, span) for name, a in given.items()}
        else:
            parts = self._with_defaults(span, definition, given, lets)
        arguments = [parts[name] for name in parameters]
        call = Call(span, procedure, [*arguments, plan] if procedure.plan else arguments)
        return Block(span, lets, call) if lets else call

    def _with_defaults(
        self, span: Span, definition: Definition, given: dict[str, Argument], lets: list[Let]
    ) -> dict[str, Node]:
        """Returns the IR for each parameter, in a call that reorders arguments or omits some.

        Each value is bound by a `let` that is appended to `lets`. That fixes the order of
        evaluation, and lets a default read the parameters before it.
        """
        written = definition.written
        defaults = {k: v for k, v in n.defaults_of(written).items() if k not in given}
        seen = {x.name for v in defaults.values() for x in v.walk() if isinstance(x, n.Name)}
        parameters = {name.name: name for name in written.parameters}
        parts, meanings = dict[str, Node](), dict[str, Meaning]()

        def take(name: str, argument: Argument) -> None:
            if isinstance(parameters[name], n.RecipeName) and not isinstance(argument, Variable):
                parts[name] = self.recipe(argument)
                if name in seen:
                    meanings[name] = self.meaning_of(parameters[name], argument)
            else:
                meanings[name] = variable = Variable(name)
                lets.append((Pattern((variable,)), self._lowered(span, argument)))
                parts[name] = Read(span, variable)

        for name, argument in given.items():
            take(name, argument)
        with self._names.only(definition.above):
            for name, parameter in parameters.items():
                if name in defaults:
                    take(name, defaults[name])
                if name in meanings:
                    self._names.declare(name, meanings[name], parameter)
        return parts

    def followed(self, span: Span, recipe: Variable, arguments: Sequence[Argument]) -> Node:
        """Returns the IR that evaluates the recipe held in a variable, with these arguments."""
        if not arguments and not self.survey.most_arguments:
            return Apply(span, self._follow, Read(span, recipe))
        return self._applied(span, Read(span, recipe), Constant(span, None), arguments)

    def _applied(self, span: Span, recipe: Node, plan: Node, arguments: Sequence[Argument]) -> Node:
        require_positional(arguments, "a function used through another name")
        lets = [(Pattern((Variable(""),)), self._lowered(span, a)) for a in arguments]
        reads = [Read(span, pattern.variables[0]) for pattern, _ in lets]
        call = Apply(span, self._follow, Apply(span, APPLIED, recipe, plan, *reads))
        return Block(span, lets, call) if lets else call

    def field(self, span: Span, field: n.Field, arguments: Sequence[Argument]) -> Node:
        """Returns the IR that reads or calls a field.

        The field may be a recipe in some records and a value in others, so the IR may have to test.
        """
        target, plan = self._lower(field.target), self._plan(span, field.name)

        def value_of(record: Node) -> Node:
            value = Apply(span, ops.FIELD_POOL, record, Constant(span, field.name))
            return Apply(span, RETRIEVED, value) if self.survey.has_cards else value

        if not arguments and field.name not in self.survey.recipe_fields:
            return value_of(target)
        record = Variable("")

        def asked(operation: Operation) -> Node:
            return Apply(span, operation, Read(span, record), Constant(span, field.name))

        result = self._applied(span, asked(RECIPE_AT), plan, arguments)
        if not arguments:
            result = Branch(span, [asked(HAS_RECIPE), value_of(Read(span, record)), result])
        return Block(span, [(Pattern((record,)), target)], result)
