"""Writes random programs from the grammar: any form of a kind can stand wherever that kind can.

A production is text in which `<kind>` stands for an expression, or else a method, for the forms
that bind names. A few names are used over and over, so that they shadow each other.
"""

import re
from typing import NamedTuple

from rare_shapes import ENDLESS_SHAPES, SHAPES

WORDS = {
    "small": ["1", "2", "3", "2", "0"],
    "sign": [">=", ">", "<=", "<", "==", "!="],
    "end": ["highest", "lowest", "middle"],
    "die": ["d2", "d2", "d3", "d3", "d4", "dF", "d{1, 3: 2}", "d{0: 0.5, 2}", "d{0.5, 1, 1.5}"],
    "place": ["0", "-1", "0", "-1", "1"],
    "field": ["a", "b"],
    "question": ["sum", "len", "max", "min", "matches", "mode", "straight"],
    "symbols": ["d{0, [a: 1], [a: 1, b: 1]: 2}", "d{[a: -1], [b: 2], [a: 0]}"],
    "measure": ["mean", "variance", "median"],
    "extreme": ["max", "min"],
    "arithmetic": ["+", "-", "*", "%"],
    "blast": ["explode", "compound"],
    "zero": ["[a: 0]", "false"],
    "odd": ["true", "false", "0", "1", "2", "[a: 0]", "[a: 1]", '"a"', "[true, 2]", "[1, 1]"],
    "oddly": ["[false, 2]", "[0, 1]", "[0, 3]", "[true, 0]", "[1, 2]", "[[a: 0], 2]"],
}
LEAVES = {
    "number": ["<small>", "<small>", "<die>", "<die>"],
    "truth": ["(d2 == 1)", "(d3 > 1)", "true", "(<number> <sign> <small>)"],
    "pool": ["<small><die>", "2<die>", "2<die>", "3<die>"],
    "list": ["[1, 2]", "(0..2)", "[<die>, 2]", "sorted(2<die>)"],
    "record": ["[a: <small>, b: <die>]", "[b: 1, a: <small>]", "(<symbols> + [a: 0])"],
    "value": ["<odd>", "<odd>", "<oddly>", "d{<odd>, <odd>}", "<number>"],
    "mixed": ["3d{<odd>, <odd>, 1, 2}", "2d{<oddly>, <oddly>, <oddly>}", "4d{<zero>, 0, 1, 2}"],
    "test": ["<sign><small>", "<sign><small>", "1..2", "[1, 3]"],
}
PRODUCTIONS = {
    "number": [
        *["(<number> + <number>)", "(<number> - <number>)"] * 3,
        *["(<pool> count <test>)", "<question>(<pool>)", "<question>(<list>)", "<pool>"] * 2,
        *[
            "<list>[<place>]",
            "(<list>[0] - <list>[-1])",
            "sorted(<pool>)[<place>]",
            "<record>.<field>",
        ],
        "(<number> + <number> - <number>)",
        "(<number> * <number>)",
        "(<small> * <number>)",
        "(-(<number>))",
        "(<number> // 2 % 3)",
        "round(<number> / 2)",
        "abs(<number> ^ 2)",
        "(6 / <number>)",
        "max(<number>, <number>)",
        "min(<number>, <number>, 3)",
        "(<truth> + <number>)",
        "(<list> count <test>)",
        "(<pool> count >=2 as 1, >=3 as 2, 1 as -1)",
        "(<pool> count <test> as (<number>))",
        "beats(<pool>, <pool>)",
        "matches(<mixed>)",
        "len(unique(<mixed>))",
        "len(without(<mixed>, <mixed>))",
        "(<mixed> count ==(<value>))",
        "sum(<mixed> keep [1, 2] keep <end> 2)",
        "{ let m = <mixed>; matches(m) + 5 * sum(m keep [1, 2] keep <end> 2) }",
        "len(subsets(<pool>))",
    ],
    "truth": [
        *["(<number> <sign> <number>)", "(<number> <sign> <small>)"] * 3,
        *["(<truth> and <truth>)", "(<truth> or <truth>)", "(not <truth>)"],
        *["(<number> in <pool>)", "(<number> in <list>)", "(<number> in 1..2)"],
        *["(<number> in [0..1, 3])", "(<number> in 0.5..1.2)"],
        *["(<value> == <value>)", "(<value> in <mixed>)", "(<record> == <record>)"],
        *["any([<truth>, <truth>])", "all([<truth>, <truth>])"],
    ],
    "pool": [
        *["(<pool> + <pool>)", "(<pool> keep <end> <small>)", "(<pool> drop <end>)"] * 2,
        *["(<pool> keep <test>)", "(<pool> drop <test>)", "(<pool> reroll <test>)"],
        "(<pool> reroll <test> limit <small>)",
        "(<pool> reroll lowest)",
        "(<pool> reroll while 1)",
        "(<pool> explode <test> depth 1)",
        "(<pool> compound 2 depth <small>)",
        "unique(<pool>)",
        "without(<pool>, <pool>)",
        "(<small> of (<number> + d2))",
        "(min(2, abs(floor(<number>))))<die>",
        "pool(<list>)",
        "draw(<small>, deck{1..3: 2})",
        "draw(1, <pool>)",
    ],
    "list": [
        *["[<number>, <number>]", "sorted(<pool>)"] * 3,
        *["join(<list>, <list>)", "reverse(<list>)", "put(<list>, <place>, <number>)"],
        *["<list>[[0, -1]]", "sets(<pool>)", "([<number>, 1] + [2, <number>])"],
    ],
    "record": [
        *["[a: <number>, b: <number>]", 'put(<record>, "<field>", <number>)'] * 2,
        *["(<record> + <record>)", "(<record> - <record>)", "(2<symbols> + [b: 0])"],
    ],
    "value": [
        *["<number>", "<truth>", "<list>", "<record>", "[<value>, <value>]", "sorted(<mixed>)"],
        *["max(<value>, <value>)", "max(<oddly>, <oddly>)", "min(<mixed>)", "mode(<mixed>)"],
        "sorted([<oddly>, <oddly>, <value>])",
    ],
    "mixed": [
        *["(<mixed> + <mixed>)", "pool([<value>, <value>])", "unique(<mixed>)", "<pool>"],
        *["(<mixed> keep <end> 2)", "(<mixed> reroll ==(<value>))", "(<mixed> drop ==(<value>))"],
    ],
    "test": ["<sign>(<number>)", "<sign><small>"],
}
ENDLESS = {
    "number": ["d2!", "d3!", "(d3! * 2)", "(repeat y = 1 until y == 3 do d3 yield steps)"],
    "pool": ["(<pool> explode 3)", "(<pool> compound 3)", "(2d3 explode 3)", "(2 of d3!)"],
}
REROLLS = ["(<pool> reroll any)", "(<pool> reroll any limit <small>)", "(d2 + d3 reroll any)"]
CHOICES = {
    "number": ["choose([1, 2])", "choose([0, 3, -1])", "choose(<pool>)", *REROLLS[1:]],
    "mixed": ["(<mixed> reroll any limit 1)"],
    "truth": ["choose([true, false])", '(choose(["a", "b"]) == "a")'],
    "pool": ["choose([1, 2])<die>", "pool(choose(subsets(<pool>)))", *REROLLS],
    "list": ["choose(subsets(<pool>))", "choose([[1, 2], [3]])", "secretly(1..2, <list>)"],
}
NAMED = ["number"] * 5 + ["pool"] * 4 + ["list", "list", "truth", "record", "value", "mixed"]
NAMES = ["x", "y", "z", "p", "q"]
UNREACHED = "\0"
"""Marks the place for a `limit` that the loop cannot reach."""


class Meaning(NamedTuple):
    kind: str
    parameters: tuple = ()
    """For each, its kind and whether it is a recipe."""
    chooses: bool = False
    call: str = ""
    """Within a recursive `def`: a call that comes nearer to its end."""


class Scope(NamedTuple):
    names: dict
    in_a_game: bool = False

    def having(self, **names):
        return self._replace(names=self.names | names)


class Program(NamedTuple):
    text: str
    limited: str
    """The same, with limits that its loops cannot reach."""


class Writer:
    def __init__(self, random, open_ended=False):
        self.random, self.pick, self.open_ended = random, random.choice, open_ended
        self.serial = 0

    def program(self):
        size, scope = self.pick([3, 4, 5, 6, 8, 10]), Scope({})
        forms = [self.of] * 3 + [self.let, self.define] * 2 + [self.lets] + [self.game] * 3
        forms += [self.stat_block, self.defaults, self.function, self.mutual]
        if self.random.random() < (0.3 if self.open_ended else 0.12):
            return self.shaped(self.pick(ENDLESS_SHAPES if self.open_ended else SHAPES))
        form = self.pick(
            forms + [self.recursion, self.recursion, self.mutual] * 2 * self.open_ended
        )
        text = form("number" if form == self.game else self.pick(NAMED[:-1]), scope, size)
        return Program(text.replace(UNREACHED, ""), text.replace(UNREACHED, " limit 50"))

    def shaped(self, shape):
        text = self.filled(shape, Scope({}), 2).replace(UNREACHED, "")
        return Program(text, text)

    def of(self, kind, scope, size):
        """An expression of a kind, with about `size` forms in it."""
        if kind in WORDS:
            return self.pick(WORDS[kind])
        known = self.known(kind, scope)
        if known and self.random.random() < (0.75 if size <= 1 else 0.25):
            return self.use(self.pick(known), scope, size)
        if scope.in_a_game and kind in CHOICES and self.random.random() < 0.5 / max(size, 1):
            return self.filled(self.pick(CHOICES[kind]), scope, size)
        if self.open_ended and kind in ENDLESS and self.random.random() < 0.3 / max(size, 1):
            return self.filled(self.pick(ENDLESS[kind]), scope, size)
        if size <= 1:
            return self.filled(self.pick(LEAVES[kind]), scope, size)
        if kind != "test" and self.random.random() < 0.45:
            return self.pick(self.binders(kind, scope))(kind, scope, size)
        return self.filled(self.pick(PRODUCTIONS[kind]), scope, size)

    def binders(self, kind, scope):
        forms = [self.let, self.define, self.branch] * 3 + [self.loop, self.recursion] * 2
        forms += [self.lets, self.unpack, self.given, self.match]
        forms += [self.stat_block, self.defaults, self.function, self.mutual]
        forms += [self.opponent, self.secret] * 2 * scope.in_a_game
        if kind == "number":
            forms += [self.guarded, self.measure, self.game, self.sides, self.peel, self.rare]
        return forms + [self.each] * 8 * (kind == "list")

    def filled(self, production, scope, size):
        holes = sum(kind not in WORDS for kind in re.findall(r"<([a-z]+)>", production))

        def fill(hole):
            return self.of(
                hole[1], scope, (size - self.pick([0, 1])) // max(holes, 1) - (holes < 2)
            )

        return re.sub(r"<([a-z]+)>", fill, production)

    def known(self, kind, scope):
        return [
            name
            for name, meaning in scope.names.items()
            if meaning.kind == kind and (scope.in_a_game or not meaning.chooses)
        ]

    def use(self, name, scope, size):
        meaning = scope.names[name]
        if size < 0:
            scope = Scope({})
        arguments = [self.of(kind, scope, size // 2 - 1) for kind, _ in meaning.parameters]
        arguments = [meaning.call, *arguments] if meaning.call else arguments
        return f"{name}({', '.join(arguments)})" if arguments else name

    def fresh(self):
        self.serial += 1
        return f"v{self.serial}"

    def let(self, kind, scope, size):
        name, own = self.pick(NAMES), self.pick(NAMED)
        value = self.of(own, scope, size // 3)
        if own == "pool" and kind == "number" and self.random.random() < 0.3:
            question, item = self.pick(WORDS["question"]), self.fresh()
            return (
                f"{{ let {name} = {value}; {question}([{name} count {item} for {item} in 1..3]) }}"
            )
        rest = self.of(kind, scope.having(**{name: Meaning(own)}), size - 1)
        return f"{{ let {name} = {value}; {rest} }}"

    def lets(self, kind, scope, size):
        """Several rolls, and something that gathers them."""
        names, lets = self.random.sample(NAMES, 3), []
        for name in names:
            lets.append(
                f"let {name} = {self.filled(self.pick(['<die>', 'd3 - 1', '<number>']), scope, 2)}"
            )
            scope = scope.having(**{name: Meaning("number")})
        forms = ["{} + {} - {}", "max({}, {}, {})", "sum([{}, {}, {}])", "{} + 6 / {} + {}"]
        forms += ["({0} > 0 and {1} > 0 and {2} > 0 and {0} / {1} > {2}) + 0"]
        forms += ["({0} == 0 or 2 / {0} > {1} or {2} < 2) + 0", "({1} > {0}) + ({2} > {0}) + {0}"]
        name, gathered = self.pick(NAMES), self.pick(forms).format(*names)
        if self.pick([True, False]):
            gathered = f"if {self.of('truth', scope, 1)} then {gathered} else 0"
        rest = (
            name
            if kind == "number" and size < 6
            else self.of(kind, scope.having(**{name: Meaning("number")}), size // 2)
        )
        return f"{{ {'; '.join(lets)}; let {name} = {gathered}; {rest} }}"

    def unpack(self, kind, scope, size):
        names = self.random.sample(NAMES, 2)
        value = self.filled(self.pick(["[<number>, <number>]", "sorted(2<die>)"]), scope, size // 2)
        inner = scope.having(**dict.fromkeys(names, Meaning("number")))
        return f"{{ let [{', '.join(names)}] = {value}; {self.of(kind, inner, size - 2)} }}"

    def parameters(self, scope):
        names = self.random.sample(NAMES, self.pick([0, 1, 1, 2, 2]))
        kinds = tuple(
            (self.pick(NAMED[:-2] + ["list"] * 2), self.random.random() < 0.2) for _ in names
        )
        pairs = list(zip(names, kinds, strict=True))
        written = ["def " * recipe + name for name, (_, recipe) in pairs]
        meanings = {n: Meaning(k, chooses=recipe and scope.in_a_game) for n, (k, recipe) in pairs}
        return written, kinds, scope.having(**meanings)

    def define(self, kind, scope, size):
        """A `def` that is called from several places, and within its own arguments."""
        name, own = self.fresh(), self.pick([kind, kind, "number"])
        written, kinds, inside = self.parameters(scope)
        head = name + f"({', '.join(written)})" * bool(written)
        body = self.of(own, inside, size // 2 + 1)
        scope = scope.having(**{name: Meaning(own, kinds, scope.in_a_game)})
        if own == kind and written and kinds[-1][0] == own and self.pick([True, False]):
            inner = self.use(name, scope, 3)
            firsts = [self.of(first, scope, 2) for first, _ in kinds[:-1]]
            return f"{{ def {head} = {body}; {name}({', '.join([*firsts, inner])}) }}"
        called = own == kind and self.pick([True, False])
        rest = self.use(name, scope, size + 2) if called else self.of(kind, scope, size - 1)
        return f"{{ def {head} = {body}; {rest} }}"

    def recursion(self, kind, scope, size):
        """It counts down, or if it is open-ended goes on by chance."""
        name, count = self.fresh(), self.fresh()
        written, kinds, inside = self.parameters(scope)
        inside = inside.having(**{count: Meaning("number")})
        endless = self.open_ended and self.pick([True, False])
        ends = self.pick(["d4 > 1", "d8 > 1"]) if endless else f"{count} <= 0"
        nearer = self.pick([count, "0"] if endless else [f"{count} - 1", f"{count} - d2"])
        again = inside.having(**{name: Meaning(kind, kinds, scope.in_a_game, nearer)})
        call, other = self.use(name, again, 3), self.of(kind, inside, 1)
        steps = [call, call, self.of(kind, again, size // 2)]
        steps += [f"{{ let r = {call}; if {self.of('truth', inside, 1)} then r else {other} }}"]
        if kind == "number":
            steps += [f"{other} + {call}", f"{call} - {other}", f"3 * {call}", f"1 - {call}"]
        body = f"if {ends} then {self.of(kind, inside, size // 3)} else {self.pick(steps)}"
        first = scope.having(**{name: Meaning(kind, kinds, scope.in_a_game, self.pick("122"))})
        start = self.use(name, first, 1)
        return f"{{ def {name}({', '.join([count, *written])}) = {body}; {start} }}"

    def stat_block(self, kind, scope, size):
        """Records with a recipe, which are named, listed, picked from or held by a loop."""
        name, own = self.fresh(), self.pick([kind, kind, "number", "pool"])

        def record():
            recipe, word = self.of(own, scope, size // 3), self.pick(["def "] * 5 + [""])
            return f"[a: {self.of('number', scope, 1)}, {word}{name}: {recipe}]"

        makers = [
            record,
            record,
            lambda: f"(if {self.of('truth', scope, 1)} then {record()} else {record()})",
        ]
        makers += [lambda: f"reverse([{record()}, {record()}])[d2 - 1]"]
        makers += [lambda: f'(repeat m = {record()} limit 2 do put(m, "a", m.a + d2))']
        makers += [lambda: f"[m for m in [{record()}, {record()}] if m.a > 1 or true][-1]"]
        field = Meaning(own, chooses=scope.in_a_game)
        inside = scope.having(**{f"{name}.{name}": field, f"{name}.a": Meaning("number")})
        rest = self.pick([f"{name}.{name}"] * (own == kind) + [self.of(kind, inside, size - 1)] * 2)
        return f"{{ let {name} = {self.pick(makers)()}; {rest} }}"

    def defaults(self, kind, scope, size):
        name, names = self.fresh(), self.random.sample(NAMES, 3)
        inside, head, kinds = scope, [], {}
        for place, parameter in enumerate(names):
            own, is_recipe = self.pick(["number", "number", "pool"]), self.random.random() < 0.3
            default = f" = {self.of(own, inside, 2)}" if place else ""
            head.append(f"{'def ' * is_recipe}{parameter}{default}")
            kinds[parameter] = own
            inside = inside.having(
                **{parameter: Meaning(own, chooses=is_recipe and scope.in_a_game)}
            )
        given = self.random.sample(names, self.pick([1, 2, 3]))
        given = given if names[0] in given else [*given, names[0]]
        arguments = [f"{one}: {self.of(kinds[one], scope, 1)}" for one in given]
        if given[0] == names[0]:
            arguments[0] = arguments[0].partition(": ")[2]
        body = self.of(kind, inside, size // 2 + 1)
        return f"{{ def {name}({', '.join(head)}) = {body}; {name}({', '.join(arguments)}) }}"

    def function(self, kind, scope, size):
        """A `def` that is handed on by name: to a parameter, a field or a `for`."""
        name, held, own = self.fresh(), self.fresh(), self.pick(["number", "pool"])
        first, second = self.random.sample(NAMES, 2)
        inside = scope.having(**{first: Meaning(own), second: Meaning("number")})
        head = f"def {name}({first}, {second} = {self.of('number', scope, 1)})"
        kinds = ((own, False), ("number", False))[: self.pick([1, 2])]
        way = self.pick(["parameter", "field", "both", "for"])
        called = f"{held}.{held}" if way == "field" else held
        user = scope.having(**{called: Meaning(kind, kinds, scope.in_a_game)})
        rest = self.pick([self.use(called, user, 3), self.of(kind, user, size // 2)])
        rest = {
            "parameter": f"def {held}s(def {held}) = {rest}; {held}s({name})",
            "field": f"let {held} = [def {held}: {name}]; {rest}",
            "both": f"def {held}s(def {held}) = {rest}; {held}s([def {held}: {name}].{held})",
            "for": f"[{rest} for def {held} in [{name}, {name}]][-1]",
        }[way]
        return f"{{ {head} = {self.of(kind, inside, size // 2)}; {rest} }}"

    def mutual(self, kind, scope, size):
        """Two `def`s that call each other, one of them perhaps through a field."""
        one, two, count = self.fresh(), self.fresh(), self.fresh()
        inside = scope.having(**{count: Meaning("number")})
        endless, by_field = self.open_ended and self.pick([True, False]), self.pick([0, 0, 1])
        ends, nearer = ("d4 > 1", count) if endless else (f"{count} <= 0", f"{count} - d2")

        def body(call):
            steps = [call, call, f"(if {self.of('truth', inside, 1)} then {call} else {call})"]
            steps += [f"{self.of(kind, inside, 1)} + {call}", f"1 - {call}"] * (kind == "number")
            return f"if {ends} then {self.of(kind, inside, size // 3)} else {self.pick(steps)}"

        if by_field:
            first = f"def {one}(m, {count}) = {body(f'm.{two}(m, {nearer})')}"
            return f"{{ {first}; let m = [def {two}: {one}]; m.{two}(m, 2) }}"
        first = f"def {one}({count}) = {body(f'{two}({nearer})')}"
        second = f"def {two}({count}) = {body(f'{self.pick([one, one, two])}({nearer})')}"
        return f"{{ {first}; {second}; {self.pick([one, two])}({self.pick('23')}) }}"

    def loop(self, kind, scope, size):
        name, own, count = self.pick(NAMES), self.pick(NAMED[:-1]), self.fresh()
        shapes = ["limit", "limit", "climb", "pair", "pair", "afresh", "chance"]
        shape = self.pick(shapes + ["climb"] * 2 * scope.in_a_game)
        own = "number" if shape == "climb" or (shape == "pair" and own == "pool") else own
        inside = scope.having(**{name: Meaning(own)})
        start, step = self.of(own, scope, 1), self.of(own, inside, size // 2)
        if shape == "climb":
            rise = self.pick(["d2", f"1 + abs({step})", *["choose([1, 2])"] * 2 * scope.in_a_game])
            course = f"{name} = {self.pick('01')} until {name} >= 3{UNREACHED} do {name} + {rise}"
        elif shape == "pair":
            fall = self.pick(["1", "d2", f"(if {self.of('truth', inside, 1)} then 2 else 1)"])
            until = f"{count} <= 0" + self.pick(["", f" or {self.of('truth', inside, 1)}"])
            course = f"[{name}, {count}] = [{start}, 2] until {until}{UNREACHED} "
            course += f"do [{step}, {count} - {fall}]"
        elif shape == "afresh" and not scope.in_a_game:
            course = f"{name} = d2 until {name} >= 2 do {self.pick(['d3', '2d2'])}"
            inside = scope.having(**{name: Meaning("number")})
        elif shape == "chance" and self.open_ended:
            course = f"{name} = {start} until d4 > 1 do {step}"
        else:
            until = self.pick(["", f" until {self.of('truth', inside, size // 3)}"])
            course = f"{name} = {start}{until} limit {self.pick(['2', '2', '3', '(d2)'])} do {step}"
        if shape != "afresh" or self.open_ended:
            inside = inside.having(steps=Meaning("number"))
        else:
            inside = inside._replace(names={n: m for n, m in inside.names.items() if n != "steps"})
        result = self.of(kind, inside, size // 2)
        if kind == "number" and "steps" in inside.names:
            result = self.pick([result, f"{result} - steps", f"2 * steps + {result}"])
            if self.random.random() < 0.2:
                measured = self.measure(kind, inside.having(x=Meaning("number")), 3)
                result = f"{{ def {count}s(x) = {measured}; {count}s(steps) }}"
        return f"(repeat {course} yield {result})"

    def peel(self, kind, scope, size):
        """A recursion that takes a pool apart from its ends."""
        name, pool = self.fresh(), self.pick(NAMES)
        inside = scope.having(**{pool: Meaning("pool")})
        glance = self.pick([f"max({pool})", f"min({pool})", self.of("number", inside, 1)])
        rest = f"{name}({pool} drop {self.pick(WORDS['end'])})"
        body = f"if len({pool}) < 2 then {self.of(kind, inside, size // 3)} else {glance} - {rest}"
        return f"{{ def {name}({pool}) = {body}; {name}({self.of('pool', scope, size // 2)}) }}"

    def rare(self, kind, scope, size):
        shape = self.pick(ENDLESS_SHAPES if self.open_ended else SHAPES)
        return f"({self.filled(shape, Scope(scope.names), min(size, 2))})"

    def branch(self, kind, scope, size):
        return self.filled(f"(if <truth> then <{kind}> else <{kind}>)", scope, size + 1)

    def match(self, kind, scope, size):
        rules = f"<=1 as (<{kind}>), 2..3 as (<{kind}>), other as (<{kind}>)"
        return self.filled(f"((<number> + 0) match {rules})", scope, size)

    def given(self, kind, scope, size):
        name = self.pick(NAMES)
        inner = Scope(scope.names | {name: Meaning("pool")})
        holds = self.filled(self.pick([f"{name} <sign> 3", f"2 in {name} or <truth>"]), inner, 1)
        result = (
            f"if {name} > 3 then {self.of(kind, inner, size // 2)} else {self.of(kind, inner, 1)}"
        )
        return f"{{ let {name} = 2{self.pick(['d2', 'd3'])}; ({result}) given {holds} }}"

    def guarded(self, kind, scope, size):
        """An error that a condition keeps from happening."""
        name, own = self.pick(NAMES), self.pick(["number", "pool", "list"])
        forms = {
            "number": ["if {0} != 0 then 6 / {0} else <number>", "({0} == 0 or 2 / {0} > 1) + 0"],
            "pool": ["if len({0}) > 0 then max({0}) else <number>"],
            "list": ["if len({0}) > 1 then {0}[1] else <number>"],
        }
        rest = self.filled(
            self.pick(forms[own]).format(name), scope.having(**{name: Meaning(own)}), size // 2
        )
        return f"{{ let {name} = {self.of(own, scope, size // 2)}; {rest} }}"

    def sides(self, kind, scope, size):
        name = self.fresh()
        dice = self.pick(["2d({0})", "d([{0}, 1])", "d{{{0}, 1: {0}}}", "max({0} d({0}))"])
        sides = self.filled("1 + min(2, abs(floor(<number>)))", scope, size)
        return f"{{ let {name} = {sides}; {dice.format(name)} }}"

    def each(self, kind, scope, size):
        name = self.pick(NAMES)
        inner = scope.having(**{name: Meaning("number")})
        items = self.filled(self.pick(["<pool>", "<list>", "1..2"]), scope, size // 2)
        bodies = [self.of("number", inner, size // 2)] * 2
        if pools := [n for n in self.known("pool", inner) if inner.names[n] == Meaning("pool")]:
            items, bodies = (
                self.pick([items, "1..3"]),
                [*bodies[1:], f"({self.pick(pools)} count =={name})"],
            )
        more = self.pick(["", "", "", " for i in 1..2", f" if {self.of('truth', inner, 1)}"])
        return f"[{self.pick(bodies)} for {name} in {items}{more}]"

    def measure(self, kind, scope, size):
        forms = ["mean(<number>)", "mean(<number>)", "chance(<truth>)", "median(<number>)"]
        forms += ["variance(<number>)", "mean(<die> - <number>)", "(100% - 25% + chance(<truth>))"]
        forms += ["mean([<small>, 1, mean(<number>)])", "median([3, <small>, 2, <small>])"]
        forms += ["mean(<number> * <number>)", "mean(sum(<die> of (<number> + d2)) / <die>)"]
        forms += [
            "distance(<value>, <number>)",
            "distance(<pool>, <pool>)",
            "sum(outcomes(<number>))",
        ]
        forms += ["quantile(<number>, <small> / 3)", "len(outcomes(<value>))"]
        return self.filled(self.pick(forms), Scope(scope.names), size)

    def game(self, kind, scope, size):
        inner = Scope({n: m for n, m in scope.names.items() if not m.chooses}, in_a_game=True)
        aim, result = (
            self.pick(["maximize", "minimize", "best"]),
            self.pick(["number"] * 3 + ["truth"]),
        )
        form = self.pick([self.of, self.of, self.loop, self.recursion, self.let, self.secret])
        return f"{aim}({form(result, inner, size)})"

    def secret(self, kind, scope, size):
        a, b = self.random.sample(NAMES, 2)
        lists = self.filled(self.pick(["1..2, 1..2", "1..3, [2, 0]", "2d2, 1..2"]), scope, 1)
        inner = scope.having(**dict.fromkeys([a, b], Meaning("number")))
        ways = f"if {a} == {b} then <{kind}> else if {a} > {b} then <{kind}> else <{kind}>"
        return f"{{ let [{a}, {b}] = secretly({lists}); {self.filled(ways, inner, size)} }}"

    def opponent(self, kind, scope, size):
        return f"opponent({self.of(kind, scope, size - 1)})"
