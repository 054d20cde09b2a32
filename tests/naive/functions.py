"""The built-in functions that neither roll nor look at odds."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

from naive.values import (
    Fields,
    Pool,
    Truth,
    a_list,
    as_pool,
    container,
    item_at,
    need,
    number,
    order,
    pick,
    plain,
    ranked,
    settle,
    stored,
    truth,
    without,
)


def longest_run(faces):
    faces = list(map(number, faces))
    lengths = range(len(faces) + 1)
    runs = [k for f in faces for k in lengths if all(f + i in faces for i in range(k))]
    return max(runs, default=0)


def some(faces):
    need(faces, "no dice")
    return faces


def set_sizes(faces):
    return tuple(sorted(Counter(map(plain, faces)).values(), reverse=True))


def mode(faces):
    counts = Counter(map(plain, some(faces)))
    return max(faces, key=lambda face: (counts[plain(face)], order(plain(face))))


def subsets(faces):
    every = {part for size in range(len(faces) + 1) for part in combinations(faces, size)}
    return tuple(sorted(every, key=lambda part: (len(part), order(part))))


def put(whole_value, place, value):
    if isinstance(whole_value, tuple):
        item_at(whole_value, place)
        items = list(whole_value)
        items[int(place)] = value
        return tuple(items)
    need(isinstance(whole_value, Fields) or whole_value == 0, "needs a list or a record")
    return Fields({**dict(whole_value or ()), place: value}.items())


ON_FACES = {
    "min": lambda faces: ranked(some(faces))[0],
    "max": lambda faces: ranked(some(faces))[-1],
    "len": len,
    "sorted": tuple,
    "matches": lambda faces: max(set_sizes(faces), default=0),
    "mode": mode,
    "sets": set_sizes,
    "straight": longest_run,
    "subsets": subsets,
    "any": lambda faces: Truth(any([*map(truth, faces)])),
    "all": lambda faces: Truth(all([*map(truth, faces)])),
}

ON_VALUES = {
    "abs": lambda x: abs(number(x)),
    "floor": lambda x: math.floor(number(x)),
    "ceil": lambda x: math.ceil(number(x)),
    "round": lambda x: math.floor(abs(number(x)) + Fraction(1, 2)) * (1 if x >= 0 else -1),
    "join": lambda *lists: sum(map(a_list, lists), ()),
    "reverse": lambda items: a_list(items)[::-1],
    "put": put,
}


BUILT_INS = {*ON_FACES, *ON_VALUES, "sum", "opponent"}


def built_in(name, first, *others):
    if name in ("join", "reverse"):
        return ON_VALUES[name](*map(container, [first, *others]))
    if name == "put":
        return put(container(first), settle(others[0]), stored(others[1]))
    if name == "without":
        return without(first, others[0])
    if name in ON_VALUES:
        return ON_VALUES[name](*map(settle, [first, *others]))
    if name == "len" and isinstance(first, tuple):
        return len(first)
    if name in ("min", "max") and others:
        first = tuple(map(settle, [first, *others]))
    pool = as_pool(first)
    if name in ON_FACES:
        return ON_FACES[name](pool.faces)
    if name in ("sum", "pool"):
        return settle(pool) if name == "sum" else pool
    if name == "unique":
        return Pool.of(pick(pool, set(map(plain, pool.faces)))[0])
    rival = as_pool(others[0]).faces
    pairs = zip(ranked(pool.faces)[::-1], ranked(rival)[::-1], strict=False)
    return sum(order(a) > order(b) for a, b in pairs)
