"""Lowers expressions and definitions from the AST to the IR of `core/ir.py`.

Names become variables, operators become operations, and all conditionals become `Branch`, whose
first part is the index of the arm to take. In outline:

    { let r = d6; if r > 3 then 1 else 0 }

    Block([r = DICE(1, SIDED_DIE(6))], Branch(SETTLE(Read(r)) > 3, 0, 1))

`clauses.py` lowers dice and clauses, and `procedures.py` lowers `def`s and calls.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import cast

from oddsmith.core import cards
from oddsmith.core import operations as ops
from oddsmith.core.analysis import facts, is_a_pool, may_be_pool, summarise
from oddsmith.core.builtins import Function, Takes
from oddsmith.core.choices import CHOOSE
from oddsmith.core.ir import (
    Apply,
    Block,
    Branch,
    Call,
    Constant,
    Defer,
    Each,
    Effect,
    Loop,
    Marker,
    Node,
    Operands,
    Pattern,
    Read,
    Sum,
    Variable,
    walk,
)
from oddsmith.core.recipes import LENGTH, STAT_BLOCK, wrong_number
from oddsmith.core.substitution import operands, settled, sum_of
from oddsmith.errors import EvaluationError
from oddsmith.frontend import clauses
from oddsmith.frontend.ambiguity import Suspect
from oddsmith.frontend.arguments import Argument, match_arguments, require_positional
from oddsmith.frontend.names import Definition, Names, not_a_function
from oddsmith.frontend.percentages import WHOLE, chances_of_part
from oddsmith.frontend.procedures import Let, Procedures
from oddsmith.frontend.ranges import RangeTests
from oddsmith.frontend.survey import Survey
from oddsmith.limits import tick
from oddsmith.maths.large_values import checked_size
from oddsmith.model.cards import holds_cards
from oddsmith.model.values import FALSE, TRUE, TRUTHS, stat_block_in
from oddsmith.source import Span
from oddsmith.syntax import nodes as n

_LONGEST_NESTED_CHAIN = 8
"""How many multiplications may nest before the product so far is bound to a variable.

A larger value needs fewer variables, but more stack in every pass over the IR.
"""


class Lowering:
    """Lowers one program, and collects the suspects for `ambiguity.py` on the way.

    Without a `survey`, this is the first lowering, which serves only to resolve names and to fill
    in a new survey. `recipes_choose` says that some recipe that is passed around makes a choice.
    """

    def __init__(
        self, survey: Survey | None, names: Names | None = None, *, recipes_choose: bool = False
    ) -> None:
        self.names = names or Names()
        self.procedures = Procedures(
            self.names, self.lower, self.use, survey, recipes_choose=recipes_choose
        )
        self._has_cards = bool(survey and survey.has_cards)
        self.ranges = RangeTests(self.names, self.value)
        self.suspects: list[Suspect] = []
        """The syntax that may prove ambiguous once the whole IR has been analysed."""
        self.lets: dict[frozenset[Variable], n.Let] = {}

    def program(
        self,
        definitions: Sequence[n.Node],
        result: n.Node,
        evaluate: Callable[[n.Let, Node], Constant],
        *,
        keeps_cards: bool = False,
    ) -> Node:
        """Returns the IR for the settled value of `result`, below the `definitions`.

        Each top-level `let` that depends on no roll or variable is evaluated now, with `evaluate`,
        and becomes a constant. With `keeps_cards`, any cards inside the result are not settled.
        """
        lets: list[Let] = []
        for let in self.define_defs(definitions):
            assert isinstance(let, n.Let)
            value = self._bound(let.value, let.pattern)
            self.procedures.summarise()
            if facts(value).is_random or facts(value).reads:
                lets.append((self._declare_let(let), value))
                continue
            known = value if isinstance(value, Constant) else evaluate(let, value)
            meanings = [self._fixed(let, index, known) for index in range(len(let.pattern.names))]
            for name, meaning in zip(let.pattern.names, meanings, strict=True):
                self.names.declare(name.name, meaning, name)
        root = self.container(result) if keeps_cards else self.value(result)
        self.procedures.summarise()
        return Block(result.span, lets, root) if lets else root

    def _fixed(self, let: n.Let, index: int, known: Constant) -> Constant | Call:
        """Returns the meaning of the name at this index in a `let` whose value is `known`.

        A value with recipes in it cannot be a constant, because each back end must compile those.
        It becomes a call that reads no variable, so that later `let`s can still be constants.
        """
        span, value, chances = let.pattern.names[index].span, known.value, known.chances
        if let.pattern.unpacks:
            value, chances = cast("Operands", value)[index], chances_of_part(chances, index)
        if not stat_block_in(value):
            return Constant(span, value, chances)
        item = n.Index(let.value.span, let.value, n.Literal(span, index))
        body = item if let.pattern.unpacks else let.value
        return Call(span, self.procedures.thunk(span, partial(self.lower, body)).procedure)

    def unevaluated(self, definitions: Sequence[n.Node], result: n.Node) -> tuple[Node, Node]:
        """Returns the IR of the whole program and that of its result, without evaluating any."""
        lets = [self._let(let) for let in self.define_defs(definitions) if isinstance(let, n.Let)]
        last = self.lower(result)
        summarise(self.procedures.all, in_order=False)
        return Block(result.span, lets, last), last

    def define_defs(self, statements: Sequence[n.Node]) -> Iterator[n.Node]:
        """Yields the statements that are not `def`s, and defines each run of `def`s on the way."""
        for is_a_run, parts in groupby(statements, _may_be_in_a_run):
            if is_a_run:
                self.procedures.define(list(parts))
                continue
            for part in parts:
                if isinstance(part, n.Use):
                    raise _no_files(part)
                if isinstance(part, n.Def):
                    meaning = self.procedures.meaning_of(part.name, part.body)
                    self.names.declare(part.name.name, meaning, part.name)
                elif isinstance(part, n.Let):
                    yield from self.ranges.expanded(part)
                else:
                    yield part

    def check(self, statements: Sequence[n.Node]) -> None:
        """Resolves the names of top-level statements."""
        for statement in self.define_defs(statements):
            if isinstance(statement, n.Let):
                self._let(statement)
            elif isinstance(statement, n.Output):
                self._check_output(statement)
            elif isinstance(statement, n.TableRanked) and statement.wanted:
                self._check_output(statement.wanted)

    def _check_output(self, output: n.Output) -> None:
        with self.names.scope():
            for each in output.loops:
                if isinstance(name := each.variable, n.RecipeName):
                    for item in each.items.children():
                        self.procedures.recipe(item)
                    self.names.declare(name.name, Variable(name.name, is_recipe=True), name)
                else:
                    self.lower(each.items)
                    self._declare(each.pattern)
            for part in filter(None, [output.condition, output.expression, output.given]):
                self.lower(part)

    def _let(self, let: n.Let) -> Let:
        value = self._bound(let.value, let.pattern)
        return self._declare_let(let), value

    def _declare(self, pattern: n.Pattern, *, settled: bool = False) -> Pattern:
        # A parameter is declared with a space before its name, which a strategy must not show.
        variables = [Variable(x.name.lstrip(), settled or pattern.unpacks) for x in pattern.names]
        for name, variable in zip(pattern.names, variables, strict=True):
            self.names.declare(name.name, variable, name)
        return Pattern(tuple(variables), pattern.unpacks)

    def _declare_let(self, let: n.Let) -> Pattern:
        pattern = self._declare(let.pattern)
        self.lets[frozenset(pattern.variables)] = let
        return pattern

    def _bound(self, node: n.Node, pattern: n.Pattern) -> Node:
        """Returns the IR of a value to bind to the pattern. Unpacking checks its length."""
        if not pattern.unpacks:
            return self.lower(node)
        count = Constant(pattern.span, len(pattern.names))
        return Apply(node.span, ops.UNPACK, self.container(node), count)

    def value(self, node: n.Node) -> Node:
        """Returns the IR of the node as a settled value, with no pool or cards anywhere in it."""
        return self._settled_inside(self.container(node))

    def container(self, node: n.Node) -> Node:
        """Like `value`, but any cards that are inside a list or a record stay cards."""
        return settled(self.lower(node))

    def item(self, node: n.Node) -> Node:
        """Returns the IR of the node as an item of a list: dice settle, and cards stay cards."""
        lowered = self.lower(node)
        if self._has_cards and may_be_pool(lowered):
            return Apply(node.span, cards.STORE, lowered)
        return settled(lowered)

    def faces(self, node: n.Node) -> Node:
        """Returns the IR of a pool, or of a list whose items are settled so as to be faces."""
        return self._settled_inside(self.lower(node))

    def _settled_inside(self, node: Node) -> Node:
        is_plain = isinstance(node, Constant) and (may_be_pool(node) or not holds_cards(node.value))
        if not self._has_cards or is_plain or is_a_pool(node):
            return node
        operation = cards.SETTLE_ITEMS if may_be_pool(node) else cards.SETTLE_INSIDE
        return Apply(node.span, operation, node)

    def _retrieved(self, node: Node) -> Node:
        """Marks IR that takes an item out of a list, since that item may be cards."""
        return Apply(node.span, cards.RETRIEVED, node) if self._has_cards else node

    def _items(self, node: n.Node) -> Node:
        operation = cards.ITEMS_WITH_CARDS if self._has_cards else ops.ITEMS
        return Apply(node.span, operation, self.lower(node))

    def _index(self, node: n.Index) -> Node:
        span, target, index = node.span, self.lower(node.target), self.value(node.index)
        # An index that varies may well go through all the cards, or pick one at random.
        if self._has_cards and may_be_pool(target) and _is_fixed(index):
            spans = Constant(span, span), Constant(span, node.target.span)
            target = Apply(target.span, cards.SETTLE_FOR_INDEX, target, *spans)
        return self._retrieved(Apply(span, ops.INDEX, settled(target), index))

    def pool(self, node: n.Node) -> Node:
        """Returns the IR of the node as a pool."""
        return clauses.as_pool(self.faces(node))

    def recipe(self, node: n.Node, *, settles: bool = True) -> Defer:
        """Returns the IR of a recipe that evaluates the node afresh each time that it is used."""
        return self.procedures.thunk(
            node.span, partial(self.value if settles else self.lower, node)
        )

    def condition(self, node: n.Node) -> Node:
        """Returns the IR of the node as `true` or `false`."""
        if isinstance(n.ungrouped(node), n.Compare | n.Not | n.Logic):
            return self.lower(node)
        return Apply(node.span, ops.TRUTH, self.value(node))

    def lower(self, node: n.Node) -> Node:
        """Returns the IR of an expression, which may give either a pool or a value."""
        tick()
        span = node.span
        match node:
            case n.Percentage():
                return Constant(span, checked_size(node.value), WHOLE)
            case n.Literal():
                if type(node.value) is bool:
                    return Constant(span, TRUTHS[node.value])
                is_short = type(node.value) is int and node.value.bit_length() < 64
                return Constant(span, node.value if is_short else checked_size(node.value))
            case n.Name():
                return self.use(span, node, None)
            case n.Group():
                return self.lower(node.inner)
            case n.Call():
                return self.use(span, node.function, node.arguments)
            case n.Arithmetic():
                return self._arithmetic(node)
            case n.Compare():
                return self._compare(node)
            case n.Negate():
                operand = self.value(node.operand)
                if isinstance(operand, Constant) and type(operand.value) is int:
                    return Constant(span, -operand.value)
                return Apply(span, ops.NEGATE, operand)
            case n.Power():
                sides = self.value(node.base), self.value(node.exponent)
                return Apply(span, ops.ARITHMETIC["^"], *sides)
            case n.Not():
                return Apply(span, ops.NOT, self.condition(node.operand))
            case n.Logic():
                return _logic(span, node.operator, [self.condition(o) for o in node.operands])
            case n.If():
                condition, then = self.condition(node.condition), self.lower(node.then)
                return Branch(span, [condition, self.lower(node.otherwise), then])
            case n.Range():
                return Apply(span, ops.RANGE, self.value(node.low), self.value(node.high))
            case n.Index():
                return self._index(node)
            case n.ListOf():
                return self._list(node)
            case n.Comprehension():
                return self._comprehension(node, node.loops)
            case n.RecordOf():
                return self._record(node)
            case n.Field():
                return self.procedures.field(span, node, ())
            case n.FieldCall():
                return self.procedures.field(span, node.field, node.arguments)
            case n.Block(result=n.Given(condition=condition_written)):
                attempt = self.procedures.thunk(span, partial(self._block, node))
                return Apply(condition_written.span, ops.GIVEN, attempt)
            case n.Block():
                return self._block(node)
            case n.Given():
                return self._given(node)
            case n.Repeat():
                return self._loop(node)
            case n.DataFile():
                raise _no_files(node)
            case n.Deck():
                self.procedures.survey.has_cards = True
        return clauses.lower(self, node)

    def _block(self, node: n.Block) -> Node:
        with self.names.scope():
            parts = self.define_defs(node.definitions)
            lets = [self._let(part) for part in parts if isinstance(part, n.Let)]
            result = self.lower(node.result)
        return Block(node.span, lets, result) if lets else result

    def _record(self, node: n.RecordOf) -> Node:
        values = [
            self.procedures.recipe_field(name, v) if isinstance(v, n.RecipeField) else self.item(v)
            for name, v in zip(node.names, node.values, strict=True)
        ]
        operation = STAT_BLOCK if n.RecipeField in map(type, node.values) else ops.RECORD
        return Apply(node.span, operation, Constant(node.span, node.names), *values)

    def use(self, span: Span, name: n.Name, arguments: Sequence[Argument] | None) -> Node:
        """Returns the IR for a use of a name: a read, a constant or a call.

        `arguments` is None if no parentheses follow the name.
        """
        meaning = self.names.meaning(name, None if arguments is None else len(arguments))
        given = arguments or ()
        written = [argument for argument in given if isinstance(argument, n.Node)]
        if isinstance(meaning, Definition):
            if isinstance(self.names.definition_of[id(name)], n.RecipeName):
                require_positional(given, "a function used through another name")
            return self.procedures.call(
                span, meaning, match_arguments(name, meaning.written, given)
            )
        if isinstance(meaning, Function):
            require_positional(given, f"the built-in `{name.name}`")
            if len(given) != (needed := len(meaning.takes)):
                error = wrong_number(name.name, range(needed, needed + 1), len(given))
                error.locate(name.span)
                raise error
            if name.name == "len" and self.procedures.survey.recipe_fields:
                return Apply(span, LENGTH, self.lower(written[0]))
            if name.name == "len" and self._has_cards:
                return Apply(span, cards.LENGTH_WITH_CARDS, self.lower(written[0]))
            self.procedures.survey.has_cards |= name.name in ("draw", "deal")
            return self._built_in(span, meaning, written)
        if meaning is None:
            values = [a.value if isinstance(a, n.Named) else a for a in written]
            return Apply(span, ops.LIST, *[self.lower(value) for value in values])
        if isinstance(meaning, Variable) and meaning.is_recipe:
            return self.procedures.followed(span, meaning, given)
        if arguments is not None:
            raise not_a_function(name)
        if isinstance(meaning, Constant):
            return Constant(span, meaning.value, meaning.chances)
        if isinstance(meaning, Call):
            return Call(span, meaning.procedure)
        return self._retrieved(Read(span, meaning)) if meaning.settled else Read(span, meaning)

    def _built_in(self, span: Span, function: Function, arguments: Sequence[n.Node]) -> Node:
        """Returns the IR for a call of a built-in, with each argument in the form that it takes."""
        readers: dict[Takes, Callable[[n.Node], Node]] = {
            Takes.VALUE: self.value,
            Takes.POOL: self.pool,
            Takes.POOL_OR_CARDS: self.faces,
            Takes.CONTAINER: self.container,
            Takes.ITEM: self.item,
            Takes.RECIPE: self.recipe,
            Takes.UNSETTLED_RECIPE: lambda node: self.recipe(node, settles=False),
            Takes.ITEMS: self._items,
        }
        parts = [readers[takes](a) for takes, a in zip(function.takes, arguments, strict=True)]
        for takes, argument, part in zip(function.takes, arguments, parts, strict=True):
            written = n.ungrouped(argument)
            if takes is Takes.ITEMS and isinstance(written, n.ListOf | n.Comprehension):
                self.suspects.append(Suspect(n.Group(span, written), part.parts))
        if function.by_rank:
            self.suspects.append(Suspect(n.Rank(span, "highest", None), tuple(parts)))
        call = function.lower(span, parts)
        return self._retrieved(call) if operands(call, CHOOSE) else call

    def _arithmetic(self, node: n.Arithmetic) -> Node:
        """Returns the IR for a chain of `+` and `-`, or for a chain of `*`, `/`, `//` and `%`."""
        if node.operators[0] in "+-":
            signs, terms = ("+", *node.operators), [self.faces(term) for term in node.operands]
            if self._has_cards and any(map(may_be_pool, terms)):
                return Apply(node.span, cards.ADD_OR_SHUFFLE, Constant(node.span, signs), *terms)
            return sum_of(node.span, signs, terms)
        # A long chain is broken up with variables, because deep IR would overflow the stack.
        lets: list[Let] = []
        product = self.value(node.operands[0])
        for count, (sign, factor) in enumerate(
            zip(node.operators, node.operands[1:], strict=True), 1
        ):
            product = Apply(node.span, ops.ARITHMETIC[sign], product, self.value(factor))
            if not count % _LONGEST_NESTED_CHAIN:
                lets.append((Pattern((so_far := Variable("", settled=True),)), product))
                product = Read(node.span, so_far)
        return Block(node.span, lets, product) if lets else product

    def _compare(self, node: n.Compare) -> Node:
        left = self.value(node.left)
        if node.operator != "in":
            operation = ops.COMPARISONS["==" if node.operator == "=" else node.operator]
            return Apply(node.span, operation, left, self.value(node.right))
        if test := self.ranges.test(node.right):
            return Apply(node.span, ops.WITHIN, left, test)
        return Apply(node.span, ops.CONTAINS, left, self.faces(node.right))

    def _list(self, node: n.ListOf) -> Node:
        items = [self.item(item) for item in node.items]
        if n.Range not in map(type, node.items):
            return Apply(node.span, ops.LIST, *items)
        pairs = zip(node.items, items, strict=True)
        pieces = [i if isinstance(was, n.Range) else Apply(i.span, ops.LIST, i) for was, i in pairs]
        return Apply(node.span, ops.JOIN_LISTS, *pieces)

    def _comprehension(self, node: n.Comprehension, loops: Sequence[n.Each]) -> Node:
        """Returns the IR for the first of the `loops`, with the others nested inside it."""
        each, inner = loops[0], loops[1:]
        if isinstance(name := each.variable, n.RecipeName) and isinstance(each.items, n.ListOf):
            lists = [self._with_recipe(node, inner, name, item) for item in each.items.items]
            return Apply(node.span, ops.JOIN_LISTS, *lists)
        items = self._items(each.items)
        if (names := each.pattern).unpacks:
            items = Apply(each.span, ops.UNPACK_EACH, items, Constant(each.span, len(names.names)))
        with self.names.scope():
            pattern = self._declare(names, settled=True)
            test = None if inner else node.condition
            condition = self.condition(test) if test else Constant(node.span, TRUE)
            body = self._comprehension(node, inner) if inner else self.item(node.body)
        return Each(node.span, pattern, [items, condition, body], flattens=bool(inner))

    def _with_recipe(
        self, node: n.Comprehension, inner: Sequence[n.Each], name: n.Name, item: n.Node
    ) -> Node:
        """Returns the IR of the list that one item of a `for def` adds to a comprehension."""
        recipe = self.procedures.meaning_of(name, item)
        with self.names.scope():
            self.names.declare(name.name, recipe, name)
            if inner:
                return self._comprehension(node, inner)
            test = self.condition(node.condition) if node.condition else Constant(node.span, TRUE)
            one = Apply(node.span, ops.LIST, self.item(node.body))
        return Branch(node.span, [test, Constant(node.span, ()), one])

    def _given(self, node: n.Given) -> Node:
        condition, result = self.condition(node.condition), self.lower(node.expression)
        self.suspects.append(Suspect(node, (result, condition)))
        return Branch(node.span, [condition, Constant(node.span, Marker.REJECTED), result])

    def _loop(self, node: n.Repeat) -> Node:
        """Returns the IR for a `repeat`. The name `steps` is in scope only in its `yield`."""
        span, steps = node.span, Variable("steps", settled=True)
        start, limit = (
            self._bound(node.start, node.state),
            clauses.amount(self, node.limit, "the limit"),
        )
        with self.names.scope():
            state = self._declare(node.state)
            until = self.condition(node.until) if node.until else Constant(span, FALSE)
            step = self._bound(node.step, node.state)
            if all(variable.name != "steps" for variable in state.variables):
                self.names.declare("steps", steps, None)
            last = [Read(span, variable) for variable in state.variables]
            if node.result:
                result = self.lower(node.result)
            else:
                result = Apply(span, ops.LIST, *last) if state.unpacks else last[0]
        return Loop(span, state, steps, [start, limit, until, step, result], node.state.span)


def _no_files(use: n.Node) -> EvaluationError:
    """Returns the error for a `use` that `files.py` has not expanded, as no file may be read."""
    hint = (
        "`use` works with `oddsmith.load`, `oddsmith.loads(files=...)`, the command and the REPL."
    )
    return EvaluationError("`use` cannot read a file from here", use.span, hint)


def _may_be_in_a_run(statement: n.Node) -> bool:
    """Whether the statement can be part of a run of `def`s.

    A `def` that is named by a `RecipeName` cannot. It was not written by the user, but binds a
    recipe from outside, such as an item of a `for def`.
    """
    if isinstance(statement, n.Def):
        return not isinstance(statement.name, n.RecipeName)
    return isinstance(statement, n.Alias)


def _is_fixed(root: Node) -> bool:
    """Whether the IR is sure to read, call and roll nothing. It need not have its facts yet."""
    return all(
        isinstance(node, (Constant, Sum))
        or (type(node) is Apply and node.operation.effect is Effect.NONE)
        for node in walk(root, into_procedures=False)
    )


def _logic(span: Span, operator: str, operands: Sequence[Node]) -> Node:
    """Returns short-circuit branches for `and` or `or`, balanced to keep a long chain shallow."""
    if len(operands) == 1:
        return operands[0]
    half = len(operands) // 2
    first, rest = _logic(span, operator, operands[:half]), _logic(span, operator, operands[half:])
    if operator == "and":
        return Branch(span, [first, Constant(span, FALSE), rest])
    return Branch(span, [first, rest, Constant(span, TRUE)])
