"""`Term`, which builds the translation of some dice while their modifiers are applied one by one.

All the fields hold pieces of oddsmith's text. After `4d6k3`, for example, the pool is `4d6`, and
the clauses are `[("keep", "highest 3")]`. In a score or a condition, `x` is the face of one die.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from oddsmith.model.operators import COMPARISONS


class Untranslatable(Exception):
    """Raised for a modifier, or a mixture of them, that has no translation.

    The message says why.
    """


class Test(NamedTuple):
    """A comparison with a number, such as `>=5`. The number may also be the name of a variable."""

    sign: str
    number: str

    def __str__(self) -> str:
        return self.number if self.sign == "==" and self.number.isdigit() else "".join(self)

    def of_x(self) -> str:
        return f"x {self.sign} {self.number}"

    def overlaps(self, other: Test) -> bool:
        """Returns whether some number might pass both tests."""
        if not (self.number + other.number).isdigit():
            return True
        a, b = int(Decimal(self.number)), int(Decimal(other.number))
        near = [number + step for number in (a, b) for step in (-1, 0, 1)]
        return any(COMPARISONS[self.sign](x, a) and COMPARISONS[other.sign](x, b) for x in near)


class Die(NamedTuple):
    """The text of a die, and of its lowest and highest faces."""

    text: str
    lowest: str
    highest: str


Choice = Sequence[Test] | str
"""The dice that a clause acts on: those that pass any of some tests, or ready-made text."""


@dataclass
class Term:
    """Some dice, or the totals of a group, with the modifiers that have been applied so far."""

    pool: str
    die: Die | None = None
    """The kind of die. It is None for the totals of a group."""
    count: str = ""
    """The number of dice. It is empty if `pool` is anything but plain dice."""
    lets: list[str] = field(default_factory=list)
    """The definitions that must come before the term's text."""
    clauses: list[tuple[str, Choice]] = field(default_factory=list)
    has_origins: bool = True
    """Whether a clause can roll these dice again. The items of a list cannot be rolled again."""
    scores: list[tuple[Test | str, str]] = field(default_factory=list)
    """Pairs of a test or a condition, and the worth of a die that passes. The last match wins."""
    otherwise: str = "x"
    """The worth of a die that matches no score."""
    failures: list[Test | str] = field(default_factory=list)
    """For Foundry, the tests of the dice that are marked as failures."""
    misses: str = ""
    """For Foundry, the condition for dice that a count has marked as not being successes."""
    later: list[Term] = field(default_factory=list)
    """Dice that were rolled after these were scored, and that have scores of their own."""
    sign: str = "{}"
    """A format that gives the total its sign, for a number of dice that may be negative."""
    result: str = "{}"
    """A format that turns the signed total into the term's value."""

    def dice(self) -> str:
        """Returns the text of the pool with its clauses."""
        clauses = [f"{verb} {self.written(choice, verb)}" for verb, choice in self.clauses]
        return " ".join([self.pool, *clauses])

    def written(self, choice: Choice, verb: str = "") -> str:
        """Returns the text that follows a clause's verb. Several tests become a list of ranges."""
        if isinstance(choice, str):
            return choice
        if len(choice) == 1:
            return "".join(choice[0]) if verb in ("keep", "drop") else str(choice[0])
        assert self.die
        ranges = {
            "==": "{n}",
            "<=": "{low}..{n}",
            "<": "{low}..({n} - 1)",
            ">=": "{n}..{high}",
            ">": "({n} + 1)..{high}",
        }
        _, low, high = self.die
        return f"[{', '.join([ranges[s].format(n=n, low=low, high=high) for s, n in choice])}]"

    def let(self, value: str) -> str:
        """Adds a definition of the value, and returns its new name."""
        self.lets.append(f"let {(name := f'r{len(self.lets) + 1}')} = {value}")
        return name

    def named(self) -> str:
        """Binds the dice as they are now to a name, so that they can be read twice. Returns the
        name.
        """
        self.become(self.let(self.dice()))
        return self.pool

    def become(self, pool: str) -> None:
        """Replaces the pool and its clauses with this text."""
        self.pool, self.clauses, self.count = pool, [], ""

    def new(self, count: str) -> str:
        """Returns the text for `count` new dice of the same kind."""
        if self.die is None:
            raise Untranslatable("the totals of a group cannot be rolled again")
        return f"({count}){self.die.text}"

    def total(self) -> str:
        """Returns the text of the dice with their scores, as a `count` if that can express them."""
        dice, scores = self.dice(), self.scores
        tests = [test for test, _ in scores if isinstance(test, Test)]
        apart = not any(a.overlaps(b) for i, a in enumerate(tests) for b in tests[:i])
        are_plain = len(tests) == len(scores) and all("x" not in worth for _, worth in scores)
        if scores and apart and are_plain and self.otherwise == "0":
            if [worth for _, worth in scores] == ["1"]:
                return f"{dice} count {tests[0]}"
            return f"{dice} count {', '.join(f'{test} as {worth}' for test, worth in scores)}"
        if scores or self.otherwise != "x":
            cases = "".join(f"if {of_x(test)} then {worth} else " for test, worth in scores[::-1])
            return f"sum([({cases}{self.otherwise}) for x in ({dice})])"
        return dice

    def text(self) -> tuple[str, bool]:
        """Returns the whole translation, and whether it needs parentheses as an operand."""
        text = self.total()
        if self.later:
            text = " + ".join([f"({part.total()})" for part in [self, *self.later]])
        text = self.result.format(self.sign.format(text))
        if self.lets:
            return f"({{ {'; '.join([*self.lets, text])} }})", False
        return text, " " in text

    @property
    def is_scored(self) -> bool:
        return bool(self.scores) or self.otherwise != "x" or bool(self.later)


def of_x(test: Test | str) -> str:
    return test if isinstance(test, str) else test.of_x()


def by_rank(term: Term, verb: str, end: str, count: str) -> None:
    term.clauses.append((verb, f"{'highest' if end == 'h' else 'lowest'} {count}"))


def count(term: Term, test: Test) -> None:
    """Makes each die that passes the test worth 1, and every other die worth 0."""
    term.scores, term.otherwise = [(test, "1")], "0"
