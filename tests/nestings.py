"""Writes programs in which one construct stands inside another and reads that one's variable.

Each construct takes an expression `floor`, and gives a number that is at least `floor + 1`. So any
construct can be the step of any loop or recursion, and that loop is sure to end.
"""

from itertools import product

from programs import Meaning, Program, Scope, Writer

import oddsmith
from oddsmith.syntax import nodes as n

CONSTRUCTS = [
    "loop",
    "loop with limit",
    "loop with steps",
    "loop with limit and steps",
    "recursion",
    "game",
    "comprehension",
    "N of",
    "mean",
    "given",
]
PAIRS = list(product(CONSTRUCTS, repeat=2))


class NestingWriter(Writer):
    def nested(self, constructs):
        """The constructs are given from the outermost to the innermost."""
        text = self.above(self.pick("001"), constructs, Scope({}))
        return Program(text, text)

    def above(self, floor, constructs, scope):
        """An expression whose value is at least `floor + 1`."""
        if not constructs:
            rises = ["1", "d2", "d2", "d{1, 3: 2}", "max(d2, d2)"]
            rises += ["choose([1, 2])", "choose([1, 2]) * d2"] * 2 * scope.in_a_game
            rises += [f"min(2, 1 + abs(floor({self.of('number', scope, 2)})))"]
            return f"({floor} + {self.pick(rises)})"
        first, *rest = constructs
        if self.random.random() < 0.3:  # the engine has separate code for what stands in a `def`
            name, own = self.fresh(), self.fresh()
            body = self.above(own, constructs, scope.having(**{own: Meaning("number")}))
            return f"{{ def {name}({own}) = {body}; {name}({floor}) }}"
        name = self.fresh()
        in_a_game = first == "game" or (scope.in_a_game and first not in ("mean", "given"))
        inside = Scope(scope.names | {name: Meaning("number")}, in_a_game)
        inner = self.above(name, rest, inside)
        if first.startswith("loop"):
            return self.climbing(first, floor, name, inner)
        return self.pick(self.forms(first)).format(floor=floor, x=name, inner=inner, f=self.fresh())

    def climbing(self, construct, floor, name, inner):
        goal, other = self.pick("445"), self.fresh()
        limit = f" limit {self.pick(['2', '3', '(d2)'])}" * ("limit" in construct)
        counted = self.pick([" + steps", " + 2 * steps", " + steps * steps", " + min(steps, 1)"])
        result = name + counted * ("steps" in construct)
        if "steps" in construct and self.pick([True, False]):
            result = f"{floor} + 1 + steps"
        start, ends = f"{floor} + 1", f"until {name} >= {goal}{limit}"
        courses = [
            f"{name} = {start} {ends} do {inner} yield {result}",
            f"{name} = {start} {ends} do {inner} yield {result}",
            f"[{name}, {other}] = [{start}, 3] {ends.replace('until', f'until {other} <= 0 or')} "
            f"do [{inner}, {other} - d2] yield {result}",
            f"{name} = {start} {ends.replace(f'{name} >=', f'{inner} > 1 +')} do {name} + d2 "
            f"yield {result}",
            f"{name} = {start} {ends} do {name} + d2 yield max({inner}, {result})",
        ]
        return f"(repeat {self.pick(courses)})"

    def forms(self, construct):
        named = "{{ let {x} = {floor} + d2 - 1; {inner} }}"
        return {
            "recursion": [
                "{{ def {f}({x}) = if {x} >= 4 then {x} else {f}({inner}); {f}({floor} + 1) }}",
                "{{ def {f}({x}) = if {x} >= 4 then {x} else 1 + {f}({inner}); {f}({floor} + 1) }}",
                "{{ def {f}({x}) = if {x} >= 3 then {inner} else max(d2, {f}({x} + d2)); "
                "{f}({floor}) }}",
            ],
            "game": [
                f"{aim}({{{{ let {{x}} = {{floor}} + {pick}; {{inner}} }}}})"
                for aim in ("best", "best", "maximize", "minimize")
                for pick in ("choose([0, 1])", "opponent(choose([0, 1]))", "d2 * choose([1, 0])")
            ],
            "comprehension": [
                "max([{inner} for {x} in [{floor}, {floor} + 1]])",
                "[{inner} for {x} in [{floor} + d2, {floor}]][0]",
                "sum([{inner} for {x} in [{floor}, 2] if {x} == {floor} or d2 == 1])",
            ],
            "N of": [f"sum(1 of {named})", f"max(2 of {named})", f"min(d2 of {named})"],
            "mean": [f"ceil(mean({named}))", f"floor(mean({named}))", f"mean({named})"],
            "given": [
                "{{ let {x} = {floor} + d3 - 1; {inner} given {x} != {floor} + 1 }}",
                "{{ let {x} = {floor} + d2 - 1; let {f} = {inner}; "
                "{f} given {f} > 2 or {x} == {floor} }}",
            ],
        }[construct]


def construct_of(node):
    """Works from the parsed text alone, so that a test can check what the writer claims."""
    if isinstance(node, n.Repeat):
        counts = node.result and "steps" in names_in(node.result)
        extras = " and ".join(["limit"] * bool(node.limit) + ["steps"] * bool(counts))
        return f"loop with {extras}" if extras else "loop"
    if isinstance(node, n.Call):
        games = dict.fromkeys(["best", "maximize", "minimize"], "game")
        return (games | {"mean": "mean"}).get(node.function.name)
    if isinstance(node, n.Block):
        if isinstance(node.result, n.Given):
            return "given"
        defs = [one for one in node.definitions if isinstance(one, n.Def)]
        return "recursion" if any(d.name.name in names_in(d.body) for d in defs) else None
    return {n.Comprehension: "comprehension", n.Of: "N of"}.get(type(node))


def names_in(node):
    return {part.name for part in node.walk() if isinstance(part, n.Name)}


def bound_in(node):
    binders = [part for part in node.walk() if isinstance(part, n.Let | n.Each | n.Repeat | n.Def)]
    patterns = [
        b.state if isinstance(b, n.Repeat) else getattr(b, "pattern", None) for b in binders
    ]
    names = [name for pattern in patterns if pattern for name in pattern.names]
    names += [name for b in binders if isinstance(b, n.Def) for name in b.parameters]
    return {name.name for name in names}


def pairs_in(text):
    """Each outer and inner construct, where the inner reads a name that the outer binds."""
    return {
        (construct_of(outer), construct_of(inner))
        for outer in oddsmith.parse(text).walk()
        if construct_of(outer)
        for inner in outer.walk()
        if inner is not outer and construct_of(inner)
        if (names_in(inner) - bound_in(inner)) & bound_in(outer)
    }
