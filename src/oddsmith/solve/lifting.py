"""Dixon's p-adic lifting, which solves a dense linear system exactly without using fractions.

The matrix is inverted once, modulo a prime p. Each round then uses that inverse to find one more
base-p digit of every unknown. When there are enough digits, the fractions are recovered from them.
For example, 3x = 1 with p = 5 gives the digits 2, 3, 1. So x = 42 modulo 125, and the small
fraction that is congruent to 42 is 1/3.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import isqrt
from operator import mul

from oddsmith.limits import check_bits, check_bytes, tick
from oddsmith.maths.polynomials import pack, unpack

_SLOT_BYTES = 10
"""The bytes for each entry of a packed column: room for 2^20 products of two 30-bit residues."""


def _primes() -> Iterator[int]:
    """Yields the primes that fit in one internal digit of a Python int, largest first."""
    yield 2**30 - 35
    for candidate in range(2**30 - 37, 2, -2):
        if all(candidate % divisor for divisor in range(3, isqrt(candidate) + 1, 2)):
            yield candidate


def _inverse(columns: list[list[int]], prime: int) -> list[int] | None:
    """Returns the packed columns of the inverse modulo `prime`, or None if a pivot is zero.

    This is Gauss-Jordan elimination in place. Each step shifts the eliminated entry out of every
    column, and appends an entry of the inverse.
    """
    size, width = len(columns), 8 * _SLOT_BYTES
    lowest = (1 << width) - 1
    packed = [pack([entry % prime for entry in column], _SLOT_BYTES) for column in columns]
    for k in range(size):
        pivot, *rest = unpack(packed[k], _SLOT_BYTES, size)
        if not pivot % prime:
            return None
        scale = pow(pivot, -1, prime)
        line = pack([entry * scale % prime for entry in [*rest, 1]], _SLOT_BYTES)
        for i, other in enumerate(packed):
            tick()
            factor = -(other & lowest) % prime
            packed[i] = (other >> width) + factor * line if factor else other >> width
        packed[k] = line
    return [
        pack([entry % prime for entry in unpack(line, _SLOT_BYTES, size)], _SLOT_BYTES)
        for line in packed
    ]


def _rational_reconstruction(residue: int, modulus: int, largest: int) -> tuple[int, int]:
    """Returns a fraction congruent to `residue`, with a numerator of at most `largest`."""
    before, numerator, earlier, denominator = modulus, residue, 0, 1
    while numerator > largest:
        tick()
        quotient, rest = divmod(before, numerator)
        before, numerator = numerator, rest
        earlier, denominator = denominator, earlier - quotient * denominator
    return (numerator, denominator) if denominator > 0 else (-numerator, -denominator)


def _from_digits(digits: Sequence[int], base: int) -> int:
    """Returns the number with these digits, lowest first. Joining them in pairs is faster."""
    while len(digits) > 1:
        digits = [
            low + high * base for low, high in zip(digits[::2], [*digits[1::2], 0], strict=False)
        ]
        base *= base
    return digits[0]


def _reconstruct(
    digits: list[list[int]], prime: int, extra_bits: int
) -> tuple[list[int], int] | None:
    """Returns the numerators and their common denominator, or None if more digits are needed.

    The numerators are expected to be about `extra_bits` longer than the denominator.
    """
    modulus = prime ** len(digits)
    largest = 1 << (modulus.bit_length() + extra_bits) // 2
    numerators: list[int] = []
    denominator = 1
    for unknown in zip(*digits, strict=True):
        tick()
        numerator = _from_digits(unknown, prime) * denominator % modulus
        if numerator > largest:
            numerator, more = _rational_reconstruction(numerator, modulus, largest)
            denominator *= more
            if numerator < 0 or denominator * largest << 20 > modulus:
                return None
            numerators = [earlier * more for earlier in numerators]
        numerators.append(numerator)
    return numerators, denominator


def lift(
    diagonal: Sequence[int], rows: Sequence[Sequence[int]], sources: Sequence[int]
) -> Iterator[tuple[list[int], int]]:
    """Yields candidates for x in `diagonal[i] * x[i] = sources[i] + sum(rows[i][j] * x[j])`.

    No argument may hold a negative number. Each candidate is (numerators, denominator), and rests
    on more digits than the last. The caller checks them, and stops at the first that is right.
    """
    size = len(diagonal)
    wide = max(map(max, rows)).bit_length() // 8 + _SLOT_BYTES - 3
    check_bytes(size * size * (2 * _SLOT_BYTES + wide + 50))
    columns = [list(column) for column in zip(*rows, strict=True)]
    inflow = [pack(column, wide) for column in columns]
    for i, column in enumerate(columns):
        column[:] = [-entry for entry in column]
        column[i] += diagonal[i]
    prime, inverse = next((p, found) for p in _primes() if (found := _inverse(columns, p)))

    residual = list(sources)
    extra_bits = max(0, max(sources).bit_length() - max(diagonal).bit_length())
    digits: list[list[int]] = []
    checkpoint = extra_bits // 30 + 4
    while True:
        tick()
        raw = unpack(sum(map(mul, [r % prime for r in residual], inverse)), _SLOT_BYTES, size)
        digit = [entry % prime for entry in raw]
        digits.append(digit)
        arriving = unpack(sum(map(mul, digit, inflow)), wide, size)
        residual = [
            (r + more - d * x) // prime
            for r, more, d, x in zip(residual, arriving, diagonal, digit, strict=True)
        ]
        if len(digits) >= checkpoint:
            check_bits(15 * len(digits))
            check_bytes(40 * size * len(digits))
            checkpoint += (checkpoint - extra_bits // 30) // 6 + 4
            if candidate := _reconstruct(digits, prime, extra_bits):
                yield candidate
