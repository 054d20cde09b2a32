"""Foundry's notation and modifiers, as version 13 implements them.

Modifiers act in the order in which they are written. Each tests the face that a die rolled, even if
an earlier modifier has given that die another value. A die that a later modifier rolls is worth its
face, so such dice are kept as a separate part of the term, in `Term.later`.

The D&D 5e game system adds the modifiers `adv` and `dis`, and the links that `links.py` reads.
"""

from __future__ import annotations

import re

from oddsmith.dialects.rollers.terms import Die, Term, Test, Untranslatable, by_rank, count, of_x
from oddsmith.dialects.rollers.tools import (
    COMPARE_POINT,
    RANK,
    Found,
    Modifier,
    Step,
    Tool,
    Written,
    highest_face,
    test_in,
    verb_and_end,
)
from oddsmith.errors import ParseError

_MOST_PARTS = 16
"""The most separate parts in one term. Each modifier can double them, and the text with them."""
_NAMES = "rr?|xo?|[kd][hl]?|min|max|even|odd|c[sf]|[ds]f|ms|c|adv|dis"
_RUN_TOGETHER = re.compile(rf"(?<![a-z])(?!(?:{_NAMES})(?![a-z]))([a-z]+)([^a-z]+)")
"""Matches several modifiers' names with nothing between them, and the number that follows."""
_CAPPED_COMPARE_POINT = r"(?:(?P<cap>\d+)(?=[<>=]))?" + COMPARE_POINT
"""A compare point with an optional cap on the number of new dice, as the `2` in `x2>5`."""


def _on_every_part(apply: Step, *, groups: bool = False) -> Step:
    """Returns a step that applies `apply` to the term and to each of its later parts.

    The step refuses a group, unless `groups` is true.
    """

    def each(term: Term, found: Found) -> None:
        if term.die is None and not groups:
            raise Untranslatable("a group can only be kept, dropped or counted")
        for part in [term, *term.later]:
            apply(part, found)
            if part is not term:
                term.later, part.later = term.later + part.later, []
        if len(term.later) > _MOST_PARTS:
            raise Untranslatable("dice are counted and rolled again by turns too often")

    return each


def _rank(term: Term, found: Found) -> None:
    if term.later:
        raise Untranslatable("it would pick among dice that have been counted in different ways")
    by_rank(term, *verb_and_end(found), found["count"].lstrip("0") or "1")


def _rolling_again(verb: str, depth: str = "") -> Step:
    """Returns the step for a reroll or an explosion. A `depth` of "1" makes it happen only once."""

    def apply(term: Term, found: Found) -> None:
        test = test_in(found, highest_face(term) if verb == "explode" else "1")
        cap, is_marked = found["cap"], term.is_scored or term.failures or term.misses
        if cap and is_marked:
            raise Untranslatable("a cap cannot follow a modifier that counts the dice")
        if cap:
            _capped(term, verb, test, cap, once=bool(depth))
        elif is_marked:
            _roll_as_a_new_part(term, verb, test, once=bool(depth))
        else:
            term.clauses.append((verb, f"{test} depth {depth}" if depth else [test]))

    return apply


def _roll_as_a_new_part(term: Term, verb: str, test: Test, *, once: bool) -> None:
    """Rolls new dice for a term that has been counted. They form a new, uncounted part."""
    new = Term(term.new(f"{term.named()} count {test}"), term.die, lets=term.lets)
    if verb != "reroll" and not once:
        new.clauses.append((verb, [test]))
    if verb != "explode":
        term.clauses.append(("drop", [test]))
    term.later.append(new)


def _capped(term: Term, verb: str, test: Test, cap: str, *, once: bool) -> None:
    """Rerolls or explodes with a cap on the number of new dice.

    Foundry takes the dice that pass in the order in which they fell. A pool has no such order, so
    each case needs its own translation, and some have none.
    """
    is_untouched, is_single = bool(term.count) and not term.clauses, term.count == "1"
    if verb == "reroll" and test.sign == "==":
        term.clauses.append((verb, f"{test} limit {cap}"))
    elif verb == "explode" and is_untouched and is_single:
        term.clauses.append((verb, f"{test} depth {min(int(cap), 1) if once else cap}"))
    elif verb == "explode" and once:
        dice = term.named()
        term.become(f"({dice} + {term.new(f'min({cap}, {dice} count {test})')})")
    elif verb == "explode":
        dice, more = term.named(), f"more{len(term.lets)}"
        step = f"let x = {term.new('1')}; x + {more}(owed - 1 + (x count {test}), left - 1)"
        term.lets.append(
            f"def {more}(owed, left) = "
            f"if owed == 0 or left == 0 then {term.new('0')} else {{ {step} }}"
        )
        term.become(f"({dice} + {more}(({dice} count {test}), {cap}))")
    elif is_untouched and is_single:
        term.clauses += [("reroll", [test])] * _small_cap(
            1 if verb == "reroll" and int(cap) else cap
        )
    elif verb == "reroll" and is_untouched:
        dice = term.named()
        passing = f"({dice} keep {''.join(test)})"
        picked = term.let(f"draw(min({cap}, len({passing})), {passing})")
        term.become(f"(without({dice}, {picked}) + {term.new(f'len({picked})')})")
    elif test.sign == "==":
        term.clauses += [("reroll", f"{test} limit 1")] * _small_cap(cap)
    else:
        raise Untranslatable("which dice it takes depends on the order in which they fell")


def _small_cap(cap: str | int) -> int:
    """Returns the cap as a number. It must be under 100, since the clause is written that often."""
    if len(str(cap)) > 2:
        raise Untranslatable("its cap is too high")
    return int(cap)


def _successes(term: Term, found: Found) -> None:
    """Applies `cs`, which makes each die that passes worth 1, and the others worth 0."""
    count(term, test := test_in(found, highest_face(term)))
    term.misses = f"not {of_x(test)}"
    term.failures = [f"({of_x(old)}) and {term.misses}" for old in term.failures]


def _failures(term: Term, found: Found) -> None:
    """Applies `cf`, which counts the dice that pass as `cs` does, but marks them as failures."""
    count(term, test := test_in(found, "1"))
    term.failures, term.misses = [test], term.misses and f"{term.misses} and not {of_x(test)}"


def _parity(term: Term, found: Found) -> None:
    is_odd = found["name"] == "odd"
    term.scores, term.otherwise = [], "x % 2" if is_odd else "1 - x % 2"
    term.misses = f"x % 2 == {0 if is_odd else 1}"


def _deduct(term: Term, found: Found) -> None:
    """Applies `df` or `sf`, which make each failure worth -1, or minus its face.

    With no test of its own, it also takes the dice that an earlier count found not to be successes.
    """
    if found["number"]:
        term.failures.append(test := test_in(found))
        term.misses = term.misses and f"{term.misses} and not {of_x(test)}"
    elif term.misses:
        term.failures, term.misses = [*term.failures, term.misses], ""
    term.scores = [score for score in term.scores if score[0] not in term.failures]
    term.scores += [(failure, "-1" if found["verb"] == "d" else "-x") for failure in term.failures]


def _clamp(term: Term, found: Found) -> None:
    term.scores.append(
        (Test("<" if found["name"] == "min" else ">", found["number"]), found["number"])
    )


def _margin(term: Term, found: Found) -> None:
    """Applies `ms`, which gives the margin by which the total beats a target."""
    sign, number = test_in(found)
    if term.result != "{}":
        raise Untranslatable("there can be only one margin")
    if number.lstrip("0"):
        term.result = f"{number} - ({{}})" if sign.startswith("<") else f"({{}}) - {number}"


def _masked(modifiers: str) -> str:
    """Replaces with underscores any number that follows modifiers which run together."""
    return _RUN_TOGETHER.sub(lambda run: run[1] + "_" * len(run[2]), modifiers)


def _passed_over(term: Term, found: Found) -> str:
    """Returns the notice for a number that `_masked` has hidden."""
    return "Foundry ignores this number, since it follows modifiers with no number between them"


def _advantage(term: Term, found: Found) -> None:
    """Applies `adv` or `dis`, which roll the whole term again and keep the best or worst total."""
    assert term.die
    if not term.count or any(isinstance(choice, str) for _, choice in term.clauses):
        raise Untranslatable("a cap on rerolls would be shared between the rolls")
    if not (extra := _small_cap(found["extra"] or 1)):
        raise Untranslatable("it needs at least one extra roll")
    is_best = found["name"] == "adv"
    if term.count == "1":
        term.pool, term.count = f"{extra + 1}{term.die.text}", ""
        by_rank(term, "keep", "h" if is_best else "l", "1")
        return
    if not term.count.isdigit():
        term.pool = term.new(term.let(term.count))
    term.become(f"{'max' if is_best else 'min'}({extra + 1} of ({term.dice()}))")


def _call(term: Term, found: Found) -> None:
    """Applies a coin's `c`, which counts the coins that show the called side."""
    count(term, Test("==", found["side"]))


_ADVANTAGE = Modifier(r"(?P<name>adv|dis)(?P<extra>\d*)", _advantage)
_CALL = Modifier("c(?P<side>[01])", _call)
_COIN, _FATE = Die("d{0, 1}", "0", "1"), Die("dF", "-1", "1")


def _arranged(term: Term, written: list[Written]) -> list[Written]:
    """Returns the modifiers in the order in which they act, and disarms those that have no effect.

    `adv` and `dis` act after the rerolls and before everything else, wherever they are written.
    """
    written = [one if _is_heeded(term, one) else _ignored(one) for one in written]
    if not (advantages := [one for one in written if one.modifier is _ADVANTAGE]):
        return written
    rerolls = [one for one in written if one.span.text[0] in "rR"]
    others = [one for one in written if one not in rerolls + advantages]
    if others and term.count != "1":
        message = "a modifier beside `adv` or `dis` has no translation for several dice"
        raise ParseError(message, others[0].span)
    return [*rerolls, advantages[0], *map(_ignored, advantages[1:]), *others]


def _is_heeded(term: Term, written: Written) -> bool:
    """Whether Foundry applies the modifier to this kind of term."""
    name = re.sub("[^a-z]", "", written.span.text.lower())
    if term.die == _COIN or written.modifier is _CALL:
        return term.die == _COIN and written.modifier is _CALL
    if term.die == _FATE:
        return name in ("r", "rr", "k", "kh", "kl", "d", "dh", "dl", "")
    return term.die is not None or name not in ("ms", "adv", "dis")


def _ignored(written: Written) -> Written:
    message = "Foundry ignores this modifier here, so it does not change the roll"
    return written._replace(modifier=Modifier("", lambda term, found: message))


FOUNDRY = Tool(
    "Foundry",
    r"/(r|roll|gmr|gmroll|br|broll|blindroll|sr|selfroll|pr|publicroll|damage|heal|healing)",
    r"""
    MODIFIERS.2: /(?<![\s\]])[a-z!<>=][a-z0-9!<>=]*/i
    COMMENT: /#.*/
    """,
    (
        _ADVANTAGE,
        _CALL,
        Modifier("rr" + _CAPPED_COMPARE_POINT, _on_every_part(_rolling_again("reroll while"))),
        Modifier("r" + _CAPPED_COMPARE_POINT, _on_every_part(_rolling_again("reroll"))),
        Modifier("xo" + _CAPPED_COMPARE_POINT, _on_every_part(_rolling_again("explode", "1"))),
        Modifier("x" + _CAPPED_COMPARE_POINT, _on_every_part(_rolling_again("explode"))),
        Modifier(r"(?P<name>min|max)(?P<number>\d+)", _on_every_part(_clamp)),
        Modifier("cs" + COMPARE_POINT, _on_every_part(_successes, groups=True)),
        Modifier("cf" + COMPARE_POINT, _on_every_part(_failures, groups=True)),
        Modifier("(?P<verb>[ds])f" + COMPARE_POINT, _on_every_part(_deduct)),
        Modifier("(?P<name>even|odd)", _on_every_part(_parity)),
        Modifier("ms" + COMPARE_POINT, _margin),
        Modifier(RANK, _on_every_part(_rank, groups=True)),
        Modifier("_+", _passed_over),
    ),
    ("floor", "ceil", "round", "abs", "min", "max"),
    ("%",),
    "braces",
    {"%": Die("d100", "1", "100"), "f": _FATE, "c": _COIN},
    _masked,
    _arranged,
)
