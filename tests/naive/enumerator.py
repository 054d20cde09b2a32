"""Goes through every roll of an AST. Each method gives a Counter from value to probability.

In a game, a key may also be a `Choice`, which holds such a Counter for each option. What is endless
is cut short, so that the probabilities are then lower bounds.
"""

from collections import Counter
from fractions import Fraction
from functools import cache, lru_cache, reduce
from itertools import combinations, product, takewhile

from naive.functions import BUILT_INS, built_in
from naive.mixes import equilibria
from naive.values import (
    Deck,
    Fields,
    Hand,
    Invalid,
    Pool,
    Truth,
    Unrolled,
    add_or_subtract,
    arithmetic,
    as_pool,
    at_ranks,
    compare,
    container,
    field_of,
    hand_of,
    has_lists,
    is_number,
    item_at,
    items_of,
    need,
    number,
    order,
    pick,
    plain,
    settle,
    stored,
    truth,
    whole,
    without,
)
from oddsmith import parse
from oddsmith.syntax import nodes as n

REJECTED = object()
MOST_EXPLOSIONS, MOST_CALLS, MOST_STEPS = 3, 8, 30


class TooBig(Exception):
    pass


class Recipe:
    def __init__(self, node, above):
        self.node, self.above, self.scope = node, above, dict(above)


class Ranged(tuple):
    """The list of a `let` that was written with a range. In a test it stands for its `spans`."""

    spans = ()


def has_a_range(node):
    node = n.ungrouped(node)
    return n.Range in map(type, node.items if isinstance(node, n.ListOf) else [node])


def within(spans):
    """A span is the two ends of a range, or any one value."""

    def holds(span, face):
        if len(span) == 1:
            return plain(face) == plain(span[0])
        return is_number(face) and number(span[0]) <= number(face) <= number(span[1])

    return lambda face: any(holds(span, face) for span in spans)


class Choice:
    """One that has a `width` is secret, and its options are a matrix, row by row."""

    def __init__(self, side, options, width=None):
        self.side, self.options, self.width = side, options, width


def chooses(odds):
    return any(isinstance(value, Choice) for value in odds)


def mean_of(odds):
    return sum(number(value) * chance for value, chance in odds.items())


def flipped(odds):
    def flip(value):
        if isinstance(value, Choice):
            return Choice(-value.side, list(map(flipped, value.options)), value.width)
        return value

    return Counter({flip(value): chance for value, chance in odds.items()})


def sure(value):
    return Counter({value: Fraction(1)})


def die_of(odds):
    return tuple(sorted(odds.items(), key=lambda item: order(item[0])))


# Tests are compared as sets on these values, which the generated tests stay well inside.
PROBES = [Fraction(i, 4) for i in range(-240, 240)] + ["a", "b", "c", "unheard of"]


@lru_cache(maxsize=64)
def passing(test):
    return set(filter(test, PROBES))


class Enumerator:
    def __init__(self, effort):
        self.effort = effort
        self.faults = set()
        self.games = self.cuts = 0
        self.open = {}

    def cut(self):
        self.cuts += 1
        return Counter()

    def complete(self, work):
        """For what cannot be worked out from lower bounds."""
        before, odds = self.cuts, work()
        if self.cuts > before:
            raise TooBig
        return odds

    def attempt(self, work, *arguments):
        """A case that meets a fault is noted and dropped, so that every possible fault is found."""
        try:
            return work(*arguments)
        except Invalid as fault:
            self.faults.update(fault.args)
            return Counter()

    def bind(self, odds, step):
        mixed = Counter()
        for value, chance in odds.items():
            if isinstance(value, Choice):
                options = [self.bind(option, step) for option in value.options]
                mixed[Choice(value.side, options, value.width)] = chance
                continue
            for result, further in self.attempt(step, value).items():
                self.effort -= 1
                if self.effort < 0:
                    raise TooBig
                mixed[result] += chance * further
        return mixed

    def map(self, odds, function):
        return self.bind(odds, lambda value: sure(function(value)))

    def all(self, parts):
        """Independent parts as one tuple."""
        odds = sure(())
        for part in parts:
            odds = self.bind(odds, lambda done, p=part: self.map(p, lambda value: (*done, value)))
        return odds

    def joined(self, parts):
        odds = sure(Pool())
        for part in parts:
            odds = self.bind(
                odds, lambda a, p=part: self.map(p, lambda b: Pool.of(a.dice + b.dice))
            )
        return odds

    def throw(self, die):
        need(die is not None, "rolled again")
        return Counter({Pool.of([(face, die)]): chance for face, chance in die})

    def run(self, node, scope):
        return self.attempt(getattr(self, type(node).__name__.lower() + "_"), node, scope)

    def value(self, node, scope, default=None):
        return self.map(self.run(node, scope), settle) if node else sure(default)

    def apply(self, function, scope, *nodes):
        return self.map(
            self.all([self.value(node, scope) for node in nodes]), lambda v: function(*v)
        )

    def literal_(self, node, scope):
        return sure(Truth(node.value) if isinstance(node.value, bool) else node.value)

    percentage_ = literal_

    def group_(self, node, scope):
        return self.run(node.inner, scope)

    def name_(self, node, scope):
        meaning = scope[node.name]
        return (
            self.called(meaning, (), scope)
            if isinstance(meaning, Unrolled | Recipe)
            else sure(tuple(meaning) if isinstance(meaning, Ranged) else meaning)
        )

    def recordof_(self, node, scope):
        values = self.all([self.map(self.run(value, scope), stored) for value in node.values])
        return self.map(values, lambda values: Fields(zip(node.names, values, strict=True)))

    def recipefield_(self, node, scope):
        return sure(Unrolled(node.value, scope))

    def field_(self, node, scope, arguments=()):
        def read(record):
            value = field_of(record, node.name)
            if isinstance(value, Unrolled):
                return self.called(value, arguments, scope)
            need(not arguments, "not a function")
            return sure(value)

        return self.bind(self.run(node.target, scope), read)

    def fieldcall_(self, node, scope):
        return self.field_(node.field, scope, node.arguments)

    def called(self, callee, arguments, scope):
        """Arguments go in the order written, and then the defaults."""
        if isinstance(callee, Unrolled):
            if not arguments:
                return self.run(callee.node, callee.scope)
            inner = n.ungrouped(callee.node)
            if isinstance(inner, n.Field):
                records = self.run(inner.target, callee.scope)
                return self.bind(
                    records, lambda r: self.called(field_of(r, inner.name), arguments, scope)
                )
            need(isinstance(inner, n.Name), "argument")
            return self.called(callee.scope[inner.name], arguments, scope)
        need(isinstance(callee, Recipe), "argument|not a function")
        parameters = {name.name: name for name in callee.node.parameters}
        need(len(arguments) <= len(parameters), "argument")
        given = {
            a.name if isinstance(a, n.Named) else name: a.value if isinstance(a, n.Named) else a
            for name, a in zip(parameters, arguments, strict=False)
        }
        defaults = n.defaults_of(callee.node)

        def taking(names, values):
            if not names:
                return self.invoke(callee, values)
            name = names[0]
            need(name in given or name in defaults, "argument")
            earlier = {
                key: values[key] for key in takewhile(name.__ne__, parameters) if key in values
            }
            node, where = (
                (given[name], scope) if name in given else (defaults[name], callee.above | earlier)
            )
            is_recipe = isinstance(parameters[name], n.RecipeName)
            odds = sure(Unrolled(node, where)) if is_recipe else self.run(node, where)
            return self.bind(odds, lambda value: taking(names[1:], values | {name: value}))

        return taking([*given, *[name for name in parameters if name not in given]], {})

    def invoke(self, recipe, arguments):
        own = {recipe.node.name.name: recipe, **arguments}
        key = recipe.node.name.name
        if (depth := self.open.get(key, 0)) >= MOST_CALLS:
            return self.cut()
        self.open[key] = depth + 1
        try:
            return self.run(recipe.node.body, recipe.scope | own)
        finally:
            self.open[key] = depth

    def range_(self, node, scope):
        return self.apply(
            lambda a, b: tuple(range(whole(a), whole(b) + 1)), scope, node.low, node.high
        )

    def spans(self, node, scope):
        """For a test: the odds of its spans if it has a range in it, and otherwise None."""
        node = n.ungrouped(node)
        if isinstance(node, n.Name) and isinstance(scope.get(node.name), Ranged):
            return sure(scope[node.name].spans)
        if not has_a_range(node):
            return None
        items = node.items if isinstance(node, n.ListOf) else [node]
        ends = [[i.low, i.high] if isinstance(i, n.Range) else [i] for i in items]
        return self.all([self.apply(lambda *span: span, scope, *own) for own in ends])

    def items(self, node, scope):
        odds = self.map(self.run(node, scope), stored)
        return odds if isinstance(node, n.Range) else self.map(odds, lambda value: (value,))

    def listof_(self, node, scope):
        return self.map(
            self.all([self.items(i, scope) for i in node.items]), lambda ls: sum(ls, ())
        )

    def comprehension_(self, node, scope, level=0):
        if level == len(node.loops):

            def body(ok):
                if not truth(ok):
                    return sure(())
                return self.map(self.run(node.body, scope), lambda value: (stored(value),))

            return self.bind(self.value(node.condition, scope, Truth(1)), body)
        loop = node.loops[level]

        def each(items):
            inner = [scope | self.matched(loop.pattern, item) for item in items_of(items)]
            lists = self.all([self.comprehension_(node, s, level + 1) for s in inner])
            return self.map(lists, lambda ls: sum(ls, ()))

        return self.bind(self.listed(loop, scope), each)

    def listed(self, loop, scope):
        if isinstance(loop.variable, n.RecipeName):
            return sure(tuple(Unrolled(item, scope) for item in loop.items.items))
        return self.run(loop.items, scope)

    def only(self, odds):
        if not odds:
            raise Invalid
        (value,) = odds
        return value

    def weighted(self, node, scope):
        pairs = []
        for face in node.faces:
            items, weight = (
                self.only(self.items(face.value, scope)),
                self.only(self.value(face.weight, scope, 1)),
            )
            need(number(weight) >= 0, "weight")
            pairs += [(item, weight) for item in settle(items)]
        return pairs

    def deck_(self, node, scope):
        cards = tuple(card for card, k in self.weighted(node, scope) for _ in range(k))
        return sure(Deck(cards, has_lists(cards)))

    def dice_(self, node, scope):
        if isinstance(node.die, n.OwnDie):
            pairs = self.weighted(node.die, scope)
        else:
            sides = self.only(self.value(node.die.sides, scope))
            faces = sides if isinstance(sides, tuple) else range(1, whole(sides, 1) + 1)
            pairs = [(face, 1) for face in faces]
        need(total := sum(weight for _, weight in pairs), "at least one face")
        odds = sum((Counter({face: Fraction(weight) / total}) for face, weight in pairs), Counter())
        one = self.throw(die_of(odds))
        return self.bind(
            self.value(node.count, scope, 1), lambda k: self.joined([one] * whole(k, 0))
        )

    def of_(self, node, scope):
        def dice(count):
            if not whole(count, 0):
                return sure(Pool())
            odds = self.value(node.mechanic, scope)
            if chooses(odds):
                one = self.map(odds, lambda face: as_pool((face,)))
            else:
                one = self.throw(die_of(odds))
            return self.joined([one] * whole(count))

        return self.bind(self.value(node.count, scope), dice)

    def negate_(self, node, scope):
        return self.apply(lambda a: arithmetic("-", 0, a), scope, node.operand)

    def power_(self, node, scope):
        def power(a, b):
            need(number(a) != 0 or whole(b) >= 0, "by zero")
            return Fraction(number(a)) ** whole(b)

        return self.apply(power, scope, node.base, node.exponent)

    def index_(self, node, scope):
        def ordered(target):
            items = container(target)
            varies = any(isinstance(part, n.Name | n.Dice) for part in node.index.walk())
            need(varies or type(target) is not Hand or not isinstance(items, tuple), "no order")
            return items

        targets = self.map(self.run(node.target, scope), ordered)
        return self.map(self.all([targets, self.value(node.index, scope)]), lambda v: item_at(*v))

    def arithmetic_(self, node, scope):
        def step(symbol, a, b):
            if symbol in "+-":
                return add_or_subtract(symbol, a, b)
            return arithmetic(symbol, settle(a), settle(b))

        odds = self.run(node.operands[0], scope)
        for symbol, operand in zip(node.operators, node.operands[1:], strict=True):
            odds = self.map(
                self.all([odds, self.run(operand, scope)]), lambda v, s=symbol: step(s, *v)
            )
        return odds

    def compare_(self, node, scope):
        if node.operator != "in":
            return self.apply(
                lambda a, b: compare(node.operator, a, b), scope, node.left, node.right
            )
        if (spans := self.spans(node.right, scope)) is not None:
            cases = self.all([self.value(node.left, scope), spans])
            return self.map(cases, lambda case: Truth(within(case[1])(case[0])))
        pairs = self.all([self.value(node.left, scope), self.run(node.right, scope)])
        return self.map(
            pairs, lambda pair: Truth(plain(pair[0]) in map(plain, as_pool(pair[1]).faces))
        )

    def not_(self, node, scope):
        return self.apply(lambda a: Truth(not truth(a)), scope, node.operand)

    def logic_(self, node, scope):
        decisive = Truth(node.operator == "or")
        odds = sure(Truth(not decisive))
        for operand in node.operands:
            odds = self.bind(
                odds, lambda a, o=operand: sure(a) if a == decisive else self.apply(truth, scope, o)
            )
        return odds

    def if_(self, node, scope):
        condition = self.apply(truth, scope, node.condition)
        return self.bind(condition, lambda ok: self.run(node.then if ok else node.otherwise, scope))

    def test_(self, node, scope):
        def passes(operand):
            if not node.sign:
                need(not isinstance(operand, Pool) or len(operand.dice) == 1, "not one die")
                bare = plain(settle(operand))
                return lambda face: plain(face) in (bare if isinstance(bare, tuple) else [bare])
            bound, ordering = settle(operand), node.sign[0] in "<>"
            need(is_number(bound) or not ordering, "needs a number")
            return lambda face: (
                (is_number(face) or not ordering) and compare(node.sign, face, bound)
            )

        if not node.sign and (spans := self.spans(node.operand, scope)) is not None:
            return self.map(spans, within)
        is_settled = isinstance(n.ungrouped(node.operand), n.Field | n.Index)
        return self.map((self.value if is_settled else self.run)(node.operand, scope), passes)

    def clause(self, node, scope, step, *operands):
        cases = self.all([self.map(self.run(node.subject, scope), as_pool), *operands])
        return self.bind(cases, lambda case: step(*case))

    def choice(self, node, scope):
        """A function from the faces of a pool to those that are chosen."""
        if isinstance(node, n.Rank):
            amounts = self.map(self.value(node.amount, scope, 1), lambda amount: whole(amount, 0))
            return self.map(amounts, lambda k: lambda faces: at_ranks(faces, node.end, k))
        return self.map(self.test_(node, scope), lambda test: lambda faces: [*filter(test, faces)])

    def keep_(self, node, scope):
        def step(pool, choose):
            chosen = Counter(choose(pool.faces))
            staying = chosen if node.keeps else Counter(pool.faces) - chosen
            return sure(Pool.of(pick(pool, staying.elements())[0]))

        return self.clause(node, scope, step, self.choice(node.choice, scope))

    def reroll_any(self, pool, limit):
        dice = pool.dice
        most = len(dice) if limit is None else whole(limit, 0)
        need(not most or all(die for _, die in dice), "rolled again")
        picks = {Pool.of(some) for size in range(most + 1) for some in combinations(dice, size)}

        def place(picked):
            faces = [order(face) for face in picked.faces]
            return len(faces), faces, [dice.index(die) for die in picked.dice]

        def thrown(picked):
            kept = Pool.of((Counter(dice) - Counter(picked.dice)).elements())
            return self.joined([sure(kept), *[self.throw(die) for _, die in picked.dice]])

        return sure(Choice(1, list(map(thrown, sorted(picks, key=place)))))

    def reroll_(self, node, scope):
        if (
            isinstance(node.choice, n.Test)
            and node.choice.span.text == "any"
            and "any" not in scope
        ):
            return self.clause(node, scope, self.reroll_any, self.value(node.limit, scope))

        def again(die, choose):
            odds = self.throw(die)
            if node.repeatedly:
                if odds.total() < 1 and not self.faults:
                    raise TooBig
                odds = {pool: p for pool, p in odds.items() if not choose(pool.faces)}
                need(odds, "never stops")
                return {pool: p / sum(odds.values()) for pool, p in odds.items()}
            return odds

        def step(pool, choose, limit):
            chosen, others = pick(
                pool, choose(pool.faces)[: limit if limit is None else whole(limit, 0)]
            )
            return self.joined([sure(Pool.of(others)), *[again(die, choose) for _, die in chosen]])

        return self.clause(
            node, scope, step, self.choice(node.choice, scope), self.value(node.limit, scope)
        )

    def explode_(self, node, scope):
        def chain(landed, test, depth):
            face, die = landed
            passes = test or (lambda face: plain(face) == plain(die[-1][0]))
            need(test or die, "rolled again")
            if (not depth and node.depth) or not passes(face):
                return sure(Pool.of([landed]))
            need(node.depth or not die or not all(passes(f) for f, _ in die), "never stops")
            if not depth:
                return self.cut()
            more = self.bind(self.throw(die), lambda new: chain(new.dice[0], test, depth - 1))
            if node.compounds:
                return self.map(
                    more, lambda new: Pool.of([(arithmetic("+", face, settle(new)), die)])
                )
            return self.joined([sure(Pool.of([landed])), more])

        def step(pool, test, depth):
            return self.joined([chain(landed, test, whole(depth, 0)) for landed in pool.dice])

        tests = self.test_(node.test, scope) if node.test else sure(None)
        return self.clause(node, scope, step, tests, self.value(node.depth, scope, MOST_EXPLOSIONS))

    def rule_for(self, value, rules, tests):
        matching = [i for i, test in enumerate(tests) if test(value)]
        if len(matching) < 2:
            return rules[matching[0]] if matching else next((r for r in rules if not r.test), None)
        sets = {i: passing(tests[i]) for i in matching}
        winners = [i for i in matching if all(sets[i] < sets[j] for j in matching if j != i)]
        need(winners, "matches both")
        kinds = [{type(part) for part in rules[i].test.walk()} for i in matching if i <= winners[0]]
        need(
            n.Name not in kinds[-1] or all(earlier & {n.Name, n.Dice} for earlier in kinds),
            "matches both",
        )
        return rules[winners[0]]

    def tests(self, node, scope):
        return self.all([self.test_(rule.test, scope) for rule in node.rules if rule.test])

    def count_(self, node, scope):
        def step(pool, tests):
            rules = filter(None, [self.rule_for(face, node.rules, tests) for face in pool.faces])
            scores = self.all([self.value(rule.value, scope) for rule in rules])
            return self.map(scores, lambda v: reduce(lambda a, b: arithmetic("+", a, b), v, 0))

        return self.clause(node, scope, step, self.tests(node, scope))

    def match_(self, node, scope):
        def step(case):
            need(rule := self.rule_for(case[0], node.rules, case[1]), "no rule")
            return self.run(rule.value, scope)

        return self.bind(self.all([self.value(node.subject, scope), self.tests(node, scope)]), step)

    def call_(self, node, scope):
        name = node.function.name
        if name in scope:
            return self.called(scope[name], node.arguments, scope)
        if name in ("distance", "outcomes", "quantile"):
            return self.measured(name, node.arguments, scope)
        if name in ("maximize", "minimize", "best"):
            return self.game(name, node.arguments[0], scope)
        if name in ("median", "variance", "mean", "chance"):
            arguments = [self.complete(lambda: self.run(node.arguments[0], scope))]
            need(not chooses(arguments[0]), "needs a game")
            arguments = arguments if name == "chance" else [self.listed_faces(arguments[0])]
        else:
            arguments = [self.run(a, scope) for a in node.arguments]
        if name == "opponent":
            return flipped(arguments[0])
        if name == "choose":
            return self.bind(arguments[0], self.choose)
        if name == "secretly":
            return self.bind(self.all(arguments), lambda lists: self.secretly(*lists))
        if name in ("median", "variance"):
            odds = self.map(arguments[0], lambda value: number(settle(value)))
            mean = sum(value * p for value, p in odds.items())
            if name == "variance":
                return sure(sum((value - mean) ** 2 * p for value, p in odds.items()))
            halves = [v for v in odds if 2 * sum(p for w, p in odds.items() if w <= v) >= 1]
            return sure(min(halves)) if halves else Counter()
        if name in ("mean", "chance"):
            odds = self.map(
                arguments[0], lambda v: truth(settle(v)) if name == "chance" else settle(v)
            )
            return sure(sum(arithmetic("*", value, chance) for value, chance in odds.items()))
        if name == "draw":
            return self.bind(self.all(arguments), lambda values: self.drawn(*values))
        if name == "deal":
            return self.bind(self.all(arguments), lambda values: self.dealt(*values))
        return self.map(self.all(arguments), lambda values: built_in(name, *values))

    def listed_faces(self, odds):
        """A list that is certain is measured as a die with its items for faces."""
        settled = self.map(odds, settle)
        if list(settled.values()) != [1] or type(items := next(iter(settled))) is not tuple:
            return odds
        need(items, "is empty")
        return Counter({item: Fraction(items.count(item), len(items)) for item in items})

    def measured(self, name, arguments, scope):
        def whole_odds(node):
            odds = self.complete(lambda: self.value(node, scope))
            need(not chooses(odds), "needs a game")
            return odds

        odds = whole_odds(arguments[0])
        if name == "distance":
            a, b = self.map(odds, plain), self.map(whole_odds(arguments[1]), plain)
            return sure(sum(abs(a[value] - b[value]) for value in {*a, *b}) / Fraction(2))
        if name == "outcomes":
            if len(set(map(plain, odds))) < len(odds):
                raise TooBig  # either of two equal outcomes may stand for both
            return sure(tuple(sorted(odds, key=order)))
        odds = self.map(self.listed_faces(odds), number)

        def quantile(q):
            need(is_number(q) and 0 <= q <= 1, "from 0 to 1")
            enough = [v for v in odds if sum(p for w, p in odds.items() if w <= v) >= q]
            return sure(min(enough)) if enough else Counter()

        return self.bind(self.value(arguments[1], scope), quantile)

    def choose(self, items):
        need(options := items_of(items), "nothing to choose")
        plain(options)
        return sure(Choice(1, list(map(sure, options))))

    def secretly(self, *lists):
        first, second = [
            [next(iter(option)) for option in self.only(self.choose(items)).options]
            for items in lists
        ]
        first, second = dict.fromkeys(first), dict.fromkeys(second)
        return sure(Choice(1, list(map(sure, product(first, second))), len(second)))

    def game(self, aim, node, scope):
        def result(value):
            need(is_number(value), "number")
            return value

        self.games += 1
        tree = self.map(self.complete(lambda: self.value(node, scope)), result)
        self.games -= 1
        odds = self.played(tree, -1 if aim == "minimize" else 1, aim == "best")
        return odds if aim == "best" else sure(mean_of(odds))

    def played(self, tree, aim, odds_matter):
        """The odds when the first best option is always taken."""
        odds = Counter()
        for value, chance in tree.items():
            after = sure(value)
            if isinstance(value, Choice):
                options = [self.played(option, aim, odds_matter) for option in value.options]
                worths = [aim * value.side * mean_of(option) for option in options]
                after = options[worths.index(max(worths))]
                if value.width:
                    after = self.mixed(options, worths, value.width, odds_matter)
            odds.update({result: chance * further for result, further in after.items()})
        return odds

    def mixed(self, options, worths, width, odds_matter):
        if len(worths) > 16:
            raise TooBig
        matrix = [worths[start : start + width] for start in range(0, len(worths), width)]
        found = []
        for rows, columns in equilibria(matrix):
            odds = Counter()
            for option, (a, b) in zip(options, product(rows, columns), strict=True):
                odds.update({result: a * b * chance for result, chance in option.items() if a * b})
            found.append(odds)
        if odds_matter and any(odds != found[0] for odds in found):
            raise TooBig  # any best pair of mixes may be played
        return found[0]

    def drawn(self, count, cards):
        hands = self.draw(whole(settle(count), 0), as_pool(cards).faces)
        return self.map(hands, lambda hand: hand_of(hand, has_lists(cards)))

    def dealt(self, cards, *counts):
        def others(hand):
            return self.map(self.dealt(without(cards, hand), *counts[1:]), lambda o: (hand, *o))

        return self.bind(self.drawn(counts[0], cards), others) if counts else sure((stored(cards),))

    def draw(self, count, cards):
        need(count <= len(cards), "from only")
        if not count:
            return sure(Pool())

        def rest(card):
            others = list(cards)
            others.remove(card)
            return self.joined([sure(as_pool((card,))), self.draw(count - 1, others)])

        return self.bind({card: Fraction(cards.count(card), len(cards)) for card in cards}, rest)

    def swept(self, loop, scope):
        items = items_of(self.only(self.listed(loop, scope)))
        return [self.matched(loop.pattern, item) for item in items]

    def matched(self, pattern, value):
        if not pattern.unpacks:
            return {pattern.names[0].name: value}
        items = container(value)
        items = (0,) * len(pattern.names) if items == 0 else items
        need(isinstance(items, tuple) and len(items) == len(pattern.names), "names need")
        return {name.name: item for name, item in zip(pattern.names, items, strict=True)}

    def after(self, definitions, scope, finish):
        if not definitions:
            return finish(scope)
        first, *rest = definitions
        if isinstance(first, n.Def):
            run = []
            for node in takewhile(lambda part: isinstance(part, n.Def), definitions):
                recipe, name = Recipe(node, scope), node.name.name
                for earlier in run if name not in BUILT_INS else ():
                    earlier.scope.setdefault(name, recipe)
                run.append(recipe)
                scope = scope | {name: recipe}
            return self.after(definitions[len(run) :], scope, finish)

        def step(value):
            return self.after(rest, scope | self.matched(first.pattern, value), finish)

        def named_ranges(spans):
            runs = [s if len(s) == 1 else range(whole(s[0]), whole(s[1]) + 1) for s in spans]
            value = Ranged(item for run in runs for item in run)
            value.spans = spans
            return step(value)

        if not first.pattern.unpacks and (spans := self.spans(first.value, scope)) is not None:
            return self.bind(spans, named_ranges)
        return self.bind(self.run(first.value, scope), step)

    def block_(self, node, scope):
        def attempt():
            return self.after(node.definitions, scope, lambda inner: self.run(node.result, inner))

        if not isinstance(node.result, n.Given):
            return attempt()
        if chooses(odds := self.complete(attempt)):
            raise TooBig
        if not (rejected := odds.pop(REJECTED, 0)):
            return odds
        need(rejected < 1, "never hold")
        return Counter({value: p / (1 - rejected) for value, p in odds.items()})

    def given_(self, node, scope):
        holds = self.apply(truth, scope, node.condition)
        return self.bind(
            holds, lambda ok: self.run(node.expression, scope) if ok else sure(REJECTED)
        )

    def repeat_(self, node, scope):
        def stops(state):
            return self.map(self.value(node.until, inside(state), Truth(0)), truth)

        def inside(state):
            return scope | self.matched(node.state, state)

        def ending(state, steps):
            return (
                self.run(node.result, inside(state) | {"steps": steps})
                if node.result
                else sure(container(state) if node.state.unpacks else state)
            )

        def onward(states, limit, steps):
            """A step that is the same from every state is a geometric series."""
            cases = self.bind(
                states,
                lambda s: self.map(
                    sure(Truth(1)) if steps == limit else stops(s), lambda done: (s, done)
                ),
            )
            result = self.bind(cases, lambda case: ending(case[0], steps) if case[1] else Counter())
            moved = self.bind(
                cases, lambda case: Counter() if case[1] else self.run(node.step, inside(case[0]))
            )
            if moved and limit is None and steps == MOST_STEPS:
                return result + self.cut()
            if moved and limit is None and starts_afresh(node) and steps:
                left = moved.total() / states.total()
                need(left < 1, "never ends")
                return Counter({value: p / (1 - left) for value, p in result.items()})
            return result + onward(moved, limit, steps + 1) if moved else result

        @cache
        def played(state, limit, steps):
            """States cannot be merged across a choice."""
            if steps == MOST_STEPS:
                raise TooBig

            def turn(done):
                if done:
                    return ending(state, steps)
                after = self.run(node.step, inside(state))
                return self.bind(after, lambda state: played(state, limit, steps + 1))

            return self.bind(sure(Truth(1)) if steps == limit else stops(state), turn)

        starts = self.run(node.start, scope)
        limits = self.value(node.limit, scope)
        if self.games:
            cases = self.all([starts, limits])
            return self.bind(cases, lambda c: played(c[0], c[1] and whole(c[1], 0), 0))
        return self.bind(limits, lambda limit: onward(starts, limit and whole(limit, 0), 0))


def mentions(node, *names):
    return any(isinstance(part, n.Name) and part.name in names for part in node.walk())


def starts_afresh(loop):
    counted = loop.result and mentions(loop.result, "steps")
    return not counted and not mentions(loop.step, *[name.name for name in loop.state.names])


def needed(definitions, output):
    """A top-level definition that the output does not need is not worked out. Names are unique."""
    kept, parts = set(), [output]
    for part in parts:
        names = {node.name for node in part.walk() if isinstance(node, n.Name)}
        for place, definition in enumerate(definitions):
            if place not in kept and any(own.name in names for own in n.defined_by(definition)):
                kept.add(place)
                parts.append(definition)
    return [definitions[place] for place in sorted(kept)]


def enumerate_rows(source, effort=2_000_000, kind=Enumerator):
    """The distribution of each row of the last statement. Truths are given as their numbers."""
    *earlier, output = parse(source).statements
    enumerator = kind(effort)
    definitions = needed([s for s in earlier if isinstance(s, n.Let | n.Def)], output)
    rows = [{}]
    for loop in output.loops:
        rows = [row | more for row in rows for more in enumerator.swept(loop, row)]

    def finish(scope):
        def result(holds):
            return enumerator.value(output.expression, scope) if truth(holds) else Counter()

        return enumerator.bind(enumerator.value(output.given, scope, Truth(1)), result)

    found = [enumerator.map(enumerator.after(definitions, row, finish), plain) for row in rows]
    if any(map(chooses, found)):
        enumerator.faults.add("needs a game")
    if enumerator.cuts and not enumerator.faults:
        if output.given:
            raise TooBig
        return [dict(odds) for odds in found]
    if enumerator.faults or not all(found):
        raise Invalid(*enumerator.faults, *["never hold"] * bool(output.given))
    return [{value: p / odds.total() for value, p in odds.items()} for odds in found]


def enumerate_odds(source, effort=2_000_000, kind=Enumerator):
    (odds,) = enumerate_rows(source, effort, kind)
    return odds
