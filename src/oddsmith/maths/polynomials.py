"""Fast products and powers of polynomials with integer coefficients.

To add independent dice is to multiply their polynomials, so `sums.py` rests on this file. A
polynomial is a list with the lowest degree first. Two coins that show 0 or 1 are `multiply([1, 1],
[1, 1])`, which is `[1, 2, 1]`.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import MAX_EMAX, MAX_PREC, Context, Decimal
from itertools import accumulate, chain, count, islice, repeat
from operator import add, mul, sub

from oddsmith.limits import tick

Polynomial = list[int]
Sparse = dict[int, int]
"""A polynomial with few terms, as a map from degree to coefficient."""

_FEW_TERMS = 10
"""Up to this many terms, multiplying term by term costs less than packing both polynomials."""
_DECIMAL_FROM_BITS = 200_000
"""From this length on, the faster multiplication of `decimal` repays the conversion to it."""
_LARGEST_PRODUCT_BITS = 20_000_000
"""A longer product is split in two. That is slower, but one multiplication cannot be interrupted
when the time is up.
"""
_MOST_RECURRENCE_TERMS = 400
"""The most terms in a recurrence that several dice share.

Sharing saves a large multiplication, but every coefficient then costs one step for each term.
"""


def pack(coefficients: Sequence[int], size: int) -> int:
    """Returns one integer with `size` bytes for each coefficient. The coefficients must not be
    negative.
    """
    return int.from_bytes(b"".join([c.to_bytes(size, "little") for c in coefficients]), "little")


def unpack(packed: int, size: int, count: int | None = None) -> Polynomial:
    """Returns the coefficients of a packed polynomial, padded to `count` if that is given."""
    length = size * (-(-packed.bit_length() // (8 * size)) if count is None else count)
    data, read = packed.to_bytes(length, "little"), int.from_bytes
    return [read(data[at : at + size], "little") for at in range(0, length, size)]


def multiply(a: Polynomial, b: Polynomial) -> Polynomial:
    """Returns the product, by the technique that suits the shorter polynomial."""
    tick()
    if len(a) < len(b):
        a, b = b, a
    if len(b) > 2 and b.count(b[0]) == len(b):
        return sliding_sum(a if b[0] == 1 else [c * b[0] for c in a], len(b))
    if len(b) - b.count(0) <= _FEW_TERMS or 8 * max(b).bit_length() * len(b) < max(a).bit_length():
        return term_by_term(a, b)
    return kronecker(a, b)


def sliding_sum(a: Polynomial, sides: int) -> Polynomial:
    """Returns `a` times 1 + x + ... + x^(sides-1), which adds one fair die, using prefix sums."""
    padding = [0] * sides
    return list(accumulate(map(sub, a + padding[1:], padding + a)))


def term_by_term(a: Polynomial, b: Polynomial) -> Polynomial:
    result = [0] * (len(a) + len(b) - 1)
    for degree, factor in enumerate(b):
        if factor:
            tick()
            window = slice(degree, degree + len(a))
            result[window] = map(add, result[window], a if factor == 1 else [factor * c for c in a])
    return result


def kronecker(a: Polynomial, b: Polynomial) -> Polynomial:
    """Returns the product by Kronecker substitution: pack both sides, multiply once, and unpack.

    In base 100, for example, [1, 2] times [3, 4] is 201 * 403 = 81003, which is [3, 10, 8].
    """
    if len(a) < len(b):
        a, b = b, a
    bits = max(a).bit_length() + max(b).bit_length() + len(b).bit_length()
    length = len(a) + len(b) - 1
    if len(a) * bits > _LARGEST_PRODUCT_BITS and len(a) > 1:
        half = len(a) // 2
        result = multiply(a[:half], b) + [0] * (len(a) - half)
        result[half:] = map(add, result[half:], multiply(a[half:], b))
        return result
    if len(b) * bits < _DECIMAL_FROM_BITS:
        size = bits // 8 + 1
        return unpack(pack(a, size) * pack(b, size), size, length)
    return _decimal_kronecker(a, b, bits * 30103 // 100000 + 1)


def _decimal_kronecker(a: Polynomial, b: Polynomial, digits: int) -> Polynomial:
    """Does Kronecker substitution in base 10, with `digits` digits for each coefficient.

    `decimal` multiplies long numbers by a number-theoretic transform, which is faster than `int`.
    """
    first, second = (
        Decimal("".join([str(Decimal(c)).zfill(digits) for c in side])) for side in (a, b)
    )
    tick()
    length = digits * (len(a) + len(b) - 1)
    text = str(Context(prec=MAX_PREC, Emax=MAX_EMAX, traps=[]).multiply(first, second)).zfill(
        length
    )
    pieces = [text[at : at + digits] for at in range(0, length, digits)]
    # Up to 640 digits, int() reads text under any setting of the interpreter.
    return list(map(int, pieces if digits <= 640 else map(Decimal, pieces)))


def product_of_powers(factors: Sequence[tuple[Polynomial, int]]) -> Polynomial:
    """Returns the product of each polynomial raised to its exponent.

    No polynomial may start or end with 0. The highest powers share one run of `miller`, as long as
    its recurrence stays short, and the others are multiplied in afterwards.
    """
    recurring: list[tuple[Polynomial, int]] = []
    singly: list[Polynomial] = []
    terms = 1
    for base, exponent in sorted(factors, key=lambda factor: -factor[1]):
        more = len(_sparse_form(base)[0])
        degree = sum(len(other) for other, _ in recurring) + len(base)
        grown = min(terms * more, degree)
        if exponent > 2 and (not recurring or grown <= min(_MOST_RECURRENCE_TERMS, 4 * exponent)):
            recurring.append((base, exponent))
            terms = grown
        elif exponent > 2 and more > 2:
            singly.append(miller([(base, exponent)]))
        else:
            singly += [base] * exponent
    result = miller(recurring) if recurring else [1]
    for base in singly:
        result = multiply(result, base)
    return result


def _sparse_form(base: Polynomial) -> tuple[Sparse, bool]:
    """Returns `base` as a sparse polynomial, and whether it was multiplied by 1 - x to shorten it.

    That helps a fair die: (1 + x + ... + x^5) (1 - x) is just 1 - x^6.
    """
    plain = {degree: c for degree, c in enumerate(base) if c}
    steps = {degree: c for degree, c in enumerate(map(sub, [*base, 0], [0, *base])) if c}
    return (steps, True) if 2 * len(steps) - 1 < len(plain) else (plain, False)


def _sparse_product(a: Sparse, b: Sparse, into: Sparse | None = None) -> Sparse:
    result = into or {}
    for i, first in a.items():
        tick()
        for j, second in b.items():
            result[i + j] = result.get(i + j, 0) + first * second
    return result


def miller(factors: Sequence[tuple[Polynomial, int]]) -> Polynomial:
    """Returns a product Q of powers P^n, by J.C.P. Miller's recurrence.

    Q'/Q is the sum of n P'/P over the factors. So A Q' = B Q for some short polynomials A and B,
    and each coefficient of Q follows from a few before it. For Q = (1 + x)^n that equation is (1 +
    x) Q' = n Q, which gives q[k] = q[k - 1] * (n - k + 1) / k.
    """
    pieces: list[tuple[Sparse, int]] = []
    divisions, first = 0, 1
    for base, exponent in factors:
        piece, stepped = _sparse_form(base)
        pieces.append((piece, exponent))
        divisions += exponent * stepped
        first *= base[0] ** exponent
    if divisions:
        pieces.append(({0: 1, 1: -1}, -divisions))
    a: Sparse = {0: 1}
    x_times_b: Sparse = {}
    for piece, exponent in pieces:
        slope = {degree: exponent * degree * c for degree, c in piece.items() if degree}
        x_times_b = _sparse_product(a, slope, _sparse_product(x_times_b, piece))
        a = _sparse_product(a, piece)

    length = sum((len(base) - 1) * exponent for base, exponent in factors) + 1
    symmetric = all(base == base[::-1] for base, _ in factors)
    half = solve_recurrence(a, x_times_b, first, (length + 1) // 2 if symmetric else length)
    return half + half[: length - len(half)][::-1]


def _with_fewest_terms(a: Sparse, b: Sparse) -> tuple[Sparse, Sparse, int]:
    """Multiplies both sides by the power of 1 - x that leaves the fewest terms.

    Returns both products and the exponent. Runs of equal weights need the first power, and evenly
    rising weights need the second.
    """
    best = a, b, 0
    if len(a) > _FEW_TERMS // 2 and max(a) < 4 * len(a):
        dense = [[side.get(j, 0) for j in range(max(*a, *b) + 1)] for side in (a, b)]
        for power in range(1, 4):
            dense = [list(map(sub, [*side, 0], [0, *side])) for side in dense]
            a, b = ({j: c for j, c in enumerate(side) if c} for side in dense)
            best = (a, b, power) if len(a | b) < len(best[0] | best[1]) else best
    return best


def solve_recurrence(
    a: Sparse, x_times_b: Sparse, first: int, length: int, source: Sequence[int] = ()
) -> Polynomial:
    """Returns the first `length` coefficients of the series Q for which A Q' = B Q + S'.

    `a` is A, `x_times_b` is x B, `source` is S, and `first` is the constant term of Q.
    """
    driving = [k * coefficient for k, coefficient in enumerate(source[:length])]
    a, x_times_b, differences = (
        _with_fewest_terms(a, x_times_b) if length > 4 * len(a) else (a, x_times_b, 0)
    )
    for _ in range(differences if driving else 0):
        driving = list(map(sub, [*driving, 0], [0, *driving]))
    terms = [(j, x_times_b.get(j, 0) + j * a.get(j, 0), a.get(j, 0)) for j in {*a, *x_times_b} if j]
    terms = [term for term in terms if term[1] or term[2]]
    reach = max([j for j, _, _ in terms], default=0)
    series = [0] * reach + [first]
    # Each stream reads the series as it grows, and multiplies it by evenly changing factors.
    streams = [
        map(mul, count(constant - slope, -slope), islice(series, reach + 1 - j, None))
        for j, constant, slope in terms
    ]
    sums = map(sum, zip(chain(driving[1:], repeat(0)), *streams, strict=False))
    for k, value in zip(range(1, length), sums, strict=False):
        if not k % 16:
            tick()
        series.append(value // (k * a[0]))
    return series[reach:]


def horner(counts: Sparse, base: Polynomial, lowest: int) -> Polynomial:
    """Returns the sum of `weight * (x^lowest * base)^count`, by Horner's rule.

    `counts` maps each count to its weight.
    """
    result = [counts[max(counts)]]
    for power in reversed(range(max(counts))):
        result = [0] * lowest + multiply(result, base)
        result[0] += counts.get(power, 0)
    return result
