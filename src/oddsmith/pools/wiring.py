"""Builds the circuit with which a fold finds how many dice each pool has on the current face.

The inputs are *streams*: the fold says how many dice of each rolled batch show the face. Batches
that are used in the same way everywhere share a stream. Each clause adds a gate from `gates.py`. A
stream, or the output of a gate, is a *wire*. So `(3d6 + d8) keep highest 2` has one stream, and one
gate that lets the first two dice through.

A gate can keep something in a *slot* of the fold's state. It can also read a *trait*, which is a
property of the face, such as whether it passes a test.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from oddsmith.limits import check_length
from oddsmith.model.checks import particular
from oddsmith.model.conditions import Condition
from oddsmith.model.hand import Hand
from oddsmith.model.lazy_pools import (
    Batch,
    Beaten,
    Pool,
    Ranked,
    Rolled,
    Unique,
    Without,
    leaves_of,
    terms_of,
    unfiltered,
)
from oddsmith.model.values import Value, canonical, canonicals
from oddsmith.pools import gates


def most_dice(pool: Pool) -> int:
    """Returns an upper bound on the number of dice in a pool whose batches have known sizes."""
    return sum([leaf.size or 0 for leaf in leaves_of(pool, showing=True)])


class Wiring:
    """The streams, gates, slots and traits for some pools.

    `wire` adds the gates for one of them.
    """

    def __init__(self, pools: Sequence[Pool]) -> None:
        """Assigns the streams, and picks the order of the faces that needs the fewest guesses."""
        self._surveyed: dict[Pool, None] = {}
        self._roles: dict[Rolled, list[Hashable]] = {}
        for pool in pools:
            self._survey(pool)
        streams = list(dict.fromkeys(map(tuple, self._roles.values())))
        self.stream = {dice: streams.index(tuple(role)) for dice, role in self._roles.items()}
        self._streams = len(streams)

        cores = [unfiltered(term)[0] for pool in self._surveyed for term in terms_of(pool)]
        ranked = [core for core in cores if isinstance(core, Ranked)]
        guessed = [core.ranks.end for core in ranked if core.parts[0].size is None]
        duels = Beaten in map(type, cores)
        self.descending = duels or guessed.count("lowest") <= guessed.count("highest")
        self.ordered = duels or bool(ranked)
        self.tells_faces_apart = bool({Beaten, Unique, Without, Hand} & set(map(type, cores)))
        self.hands = [core for core in cores if isinstance(core, Hand)]

        self.traits: list[Callable[[Value], Hashable]] = []
        self.starts: list[Sequence[Hashable]] = []
        """For each slot, the values that it may start with."""
        self.sized: list[int] = []
        """The slots that hold a guess at a pool's size, which must turn out to be right."""
        self.gates: list[gates.Gate] = []
        self._pools: dict[Pool, int] = {}
        self._cores: dict[Pool, int] = {}

    @property
    def batches(self) -> list[Batch]:
        return [dice.batch for dice in self.stream]

    def _survey(self, pool: Pool) -> None:
        """Records each use of each batch in the pool.

        Batches with equal uses will share a stream.
        """
        if pool not in self._surveyed:
            self._surveyed[pool] = None
            number = len(self._surveyed)
            for term in terms_of(pool):
                core, tests = unfiltered(term)
                if isinstance(core, Rolled):
                    # Each hand of a deal has a stream of its own, after those of the earlier hands.
                    for hand in (*core.earlier, core) if core.earlier else ():
                        self._roles.setdefault(hand, []).append(hand)
                    self._roles.setdefault(core, []).append((number, tests))
                for part in () if isinstance(core, Hand) else core.parts:
                    self._survey(part)

    def trait(self, sees: Callable[[Value], Hashable]) -> int:
        """Adds a function of the face, and returns the index of its result among the traits."""
        self.traits.append(sees)
        return len(self.traits) - 1

    def slot(self, *starts: Hashable) -> int:
        """Adds a slot to the state, with a case for each of the `starts`, and returns its index."""
        self.starts.append(starts)
        return len(self.starts) - 1

    def _connect(self, gate: gates.Gate) -> int:
        self.gates.append(gate)
        return self._streams + len(self.gates) - 1

    def wire(self, pool: Pool) -> int:
        """Returns the index of the wire that counts the pool's dice, after adding any
        gates for it.
        """
        if pool not in self._pools:
            inputs, speaker = [], dict[int, Rolled]()
            for term in terms_of(pool):
                core, tests = unfiltered(term)
                if not isinstance(core, Rolled):
                    if core not in self._cores:
                        self._cores[core] = self._connect(self._gate(core))
                    inputs.append(self._tested(self._cores[core], tests))
                elif speaker.setdefault(self.stream[core], core) == core:
                    inputs.append(self._tested(self.stream[core], tests))
            single = len(inputs) == 1
            self._pools[pool] = inputs[0] if single else self._connect(gates.summed(inputs))
        return self._pools[pool]

    def _tested(self, wire: int, tests: Sequence[Condition]) -> int:
        if not tests:
            return wire
        trait = self.trait(lambda face: all(test.passes(face) for test in tests))
        return self._connect(gates.tested(wire, trait))

    def _gate(self, core: Pool) -> gates.Gate:
        if isinstance(core, Hand):
            faces = canonicals(core.faces)
            return gates.constant(self.trait(lambda face: faces.count(canonical(face))))
        self.trait(lambda face: particular(face) is None)  # a tail has no rank, and equals nothing
        first, last = self.wire(core.parts[0]), self.wire(core.parts[-1])
        if isinstance(core, Unique):
            return gates.at_most_one(first)
        if isinstance(core, Without):
            return gates.less(first, last)
        if isinstance(core, Ranked):
            return self._rank_gate(core, first)
        return gates.duel(first, last, self.slot(0))

    def _rank_gate(self, core: Ranked, source: int) -> gates.Gate:
        if core.ranks.end == ("highest" if self.descending else "lowest"):
            return gates.rank_from_the_near_end(core.ranks, source, self.slot(0))
        fewest = most = core.parts[0].size
        if fewest is None or most is None:
            fewest, most = 0, most_dice(core.parts[0])
            check_length(most, "dice")
        self.sized.append(self.slot(*[(size, 0) for size in range(fewest, most + 1)]))
        return gates.rank_by_size(core.ranks, source, self.sized[-1], descending=self.descending)
