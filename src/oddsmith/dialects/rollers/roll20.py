"""Roll20's notation and modifiers, as its Dice Reference describes them.

Modifiers act in a fixed order, wherever they are written: rerolls and explosions, then keeping and
dropping, then successes or matches, and last failures.
"""

from __future__ import annotations

from oddsmith.dialects.rollers.terms import Die, Term, Test, Untranslatable, by_rank, count, of_x
from oddsmith.dialects.rollers.tools import (
    COMPARE_POINT,
    NUMBER,
    RANK,
    Found,
    Modifier,
    Step,
    Tool,
    highest_face,
    test_in,
    verb_and_end,
)


def _cosmetic(term: Term, found: Found) -> None:
    """Does nothing, for a modifier that only changes how the roll is displayed."""


def _inclusive(found: Found, usual: str = "") -> Test:
    """Returns the test of a compare point. In Roll20, `>3` means 3 or more, and `<3` 3 or less."""
    sign, number = test_in(found, usual)
    return Test(sign[0] + "=", number)


def _rolling_again(verb: str) -> Step:
    """Returns the step for a reroll or an explosion.

    The same modifier twice counts as one, on the dice that pass either test.
    """

    def apply(term: Term, found: Found) -> None:
        if term.die is None or term.is_scored:
            raise Untranslatable("only dice that have not been counted yet can be rolled again")
        last_verb, tests = term.clauses.pop() if term.clauses else (verb, ())
        if last_verb != verb or isinstance(tests, str):
            raise Untranslatable("Roll20 does not say how two ways of rolling again go together")
        usual = "1" if verb.startswith("reroll") else highest_face(term)
        term.clauses.append((verb, [*tests, _inclusive(found, usual)]))

    return apply


def _penetrate(term: Term, found: Found) -> None:
    """Applies `!p`, an explosion in which each extra die is worth 1 less.

    The translation takes 1 from every die, and adds back the number of original dice.
    """
    _rolling_again("explode")(term, found)
    if not term.count.isdigit():
        raise Untranslatable("it needs a written-out number of dice")
    term.otherwise, term.result = "x - 1", f"{{}} + {term.count}"


def _before_any_count(apply: Step) -> Step:
    """Returns a step that does `apply`, but refuses dice that are already counted or scored."""

    def checked(term: Term, found: Found) -> None:
        if term.is_scored or term.result != "{}":
            raise Untranslatable("it cannot follow a count or `!p`")
        apply(term, found)

    return checked


def _rank(term: Term, found: Found) -> None:
    by_rank(term, *verb_and_end(found), found["count"] or "1")


def _successes(term: Term, found: Found) -> None:
    count(term, _inclusive(found))


def _failures(term: Term, found: Found) -> None:
    """Applies `f`, which takes 1 from the successes for each die that passes its test."""
    if len(term.scores) != 1 or not isinstance(success := term.scores[0][0], Test):
        raise Untranslatable("failures need one test for successes")
    failure = _inclusive(found)
    term.scores.append((failure, f"({of_x(success)}) - 1" if failure.overlaps(success) else "-1"))


def _matches(term: Term, found: Found) -> None:
    """Applies `mt`, which counts the sets of matching dice."""
    if found["number"]:
        term.clauses.append(("keep", [_inclusive(found)]))
    term.result = f"len([n for n in sets({{}}) if n >= {found['count'] or 2}])"


ROLL20 = Tool(
    "Roll20",
    r"/(r|roll|gr|gmroll|gmr|sr|ssr)",
    r"""
    MODIFIERS.2: /(?<!\s)((?<!\])|(?<=\]\]))[a-z!<>=][a-z0-9!<>=]*/i
    COMMENT.4: /((?<=\s)(?!d[0-9]|[@?%$&]\{|\[[^\[])[^-+*\/%#<>=!),\]}\s]|\\).*/i
    """,
    (
        Modifier("!!" + COMPARE_POINT, _rolling_again("compound")),
        Modifier("!p" + COMPARE_POINT, _penetrate),
        Modifier("!" + COMPARE_POINT, _rolling_again("explode")),
        Modifier("ro" + COMPARE_POINT, _rolling_again("reroll")),
        Modifier("r" + COMPARE_POINT, _rolling_again("reroll while")),
        Modifier("c[sf]" + COMPARE_POINT, _cosmetic),
        Modifier("s[ad]?", _cosmetic),
        Modifier(RANK, _before_any_count(_rank), 1),
        Modifier(r"mt(?P<count>\d*)" + COMPARE_POINT, _before_any_count(_matches), 2),
        Modifier(r"m\d*" + COMPARE_POINT, _cosmetic),
        Modifier(f"(?P<sign>[<>]=?|=)(?P<number>{NUMBER})", _before_any_count(_successes), 2),
        Modifier("f" + COMPARE_POINT, _failures, 3),
    ),
    ("floor", "ceil", "round", "abs"),
    ("%", "**"),
    "braces",
    {"%": Die("d100", "1", "100"), "f": Die("dF", "-1", "1")},
)
