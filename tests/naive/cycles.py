"""Writes small games in which play can come back to a state, and solves them by brute force.

A game is a table. In each state one side picks an option, pays or earns its reward, and a die then
picks the next state or an ending. The solver tries every way for each side to fix its options.
"""

from fractions import Fraction
from itertools import product
from typing import NamedTuple

STATES = 3
ENDLESS = float("-inf")
"""The value of endless play. `random_table` makes every reward negative if play can be endless."""


class Option(NamedTuple):
    reward: int
    faces: tuple
    """A state, or `STATES + n` for an ending that pays n."""


class Table(NamedTuple):
    sides: list
    options: list
    step_reward: int | None
    """The reward of every option, if they all have the same."""


def random_table(random):
    can_stall = random.random() < 0.4
    same = random.choice([None, -1] if can_stall else [None, None, 0, 0, 1, -1])

    def option():
        faces = [random.randrange(STATES + 1) for _ in range(random.choice([1, 1, 2, 3]))]
        faces += [] if can_stall else [STATES + random.randrange(6)]
        reward = random.choice([-1, -2] if can_stall else [-1, 0, 1, 2])
        return Option(reward if same is None else same, tuple(faces))

    sides = [random.choice([1, 1, -1]) for _ in range(STATES)]
    return Table(sides, [[option(), option()] for _ in sides], same)


def wordings(table):
    """The same game in each way that the language can say it."""

    def turn(then):
        ways = []
        for side, options in zip(table.sides, table.options, strict=True):
            pick = "choose([0, 1])" if side > 0 else "opponent(choose([0, 1]))"
            first, second = [then(o.reward, f"sum(d({list(o.faces)}))") for o in options]
            ways.append(f"(if {pick} == 0 then {first} else {second})")
        return "".join(f"if s == {s} then {way} else " for s, way in enumerate(ways)) + "0"

    step = turn(lambda reward, die: f"{reward} + f({die})" if reward else f"f({die})")
    yield f"{{ def f(s) = if s >= {STATES} then s - {STATES} else {step}; f(0) }}"
    if table.step_reward is not None:
        result = f"s - {STATES}" + f" + {table.step_reward} * steps" * bool(table.step_reward)
        yield f"repeat s = 0 until s >= {STATES} do ({turn(lambda _, die: die)}) yield {result}"


def reached(faces_of, start):
    states = [start]
    for state in states:
        states += {face for face in faces_of(state) if face < STATES} - set(states)
    return states


def value_under(table, picks, start):
    """By Gauss-Jordan elimination. The equations are singular if play may never end."""
    taken = [options[pick] for options, pick in zip(table.options, picks, strict=True)]
    states = reached(lambda state: taken[state].faces, start)
    rows = []
    for state in states:
        reward, faces = taken[state]
        row = [(other == state) - Fraction(faces.count(other), len(faces)) for other in states]
        paid = sum(face - STATES for face in faces if face >= STATES)
        rows.append([*row, reward + Fraction(paid, len(faces))])
    for column, pivot in enumerate(rows):
        if not pivot[column]:
            return ENDLESS
        pivot[:] = [entry / pivot[column] for entry in pivot]
        for row in rows:
            if row is not pivot:
                row[:] = [a - row[column] * b for a, b in zip(row, pivot, strict=True)]
    return rows[0][-1]


def value_of(table, start=0):
    """The most that the player can make sure of, whatever the other side does."""

    def picks(mine, theirs):
        return [a if side > 0 else b for side, a, b in zip(table.sides, mine, theirs, strict=True)]

    ways = list(product([0, 1], repeat=STATES))
    return max(min(value_under(table, picks(a, b), start) for b in ways) for a in ways)


def may_never_end(table):
    """Whether some options lead to a state from which best play does not end."""
    states = reached(lambda s: [face for option in table.options[s] for face in option.faces], 0)
    return any(value_of(table, state) == ENDLESS for state in states)
