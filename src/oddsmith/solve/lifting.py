"""Dixon's p-adic lifting: the exact solution of a dense system, from one inverse modulo a prime."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import isqrt
from operator import mul

from oddsmith.limits import check_bits, check_bytes, tick
from oddsmith.maths.polynomials import pack, unpack

_SLOT = 10  # bytes: room for 2^20 products of two 30-bit residues


def _primes() -> Iterator[int]:
    """Primes that fit one digit of a Python int, largest first."""
    yield 2**30 - 35
    for candidate in range(2**30 - 37, 2, -2):
        if all(candidate % divisor for divisor in range(3, isqrt(candidate) + 1, 2)):
            yield candidate


def _inverse(columns: list[list[int]], prime: int) -> list[int] | None:
    """The packed columns of the inverse modulo `prime`, or None if a pivot vanishes.

    Gauss-Jordan in place: each step shifts out the eliminated entry and appends the inverse's.
    """
    size, width = len(columns), 8 * _SLOT
    lowest = (1 << width) - 1
    packed = [pack([entry % prime for entry in column], _SLOT) for column in columns]
    for k in range(size):
        pivot, *rest = unpack(packed[k], _SLOT, size)
        if not pivot % prime:
            return None
        scale = pow(pivot, -1, prime)
        line = pack([entry * scale % prime for entry in [*rest, 1]], _SLOT)
        for i, other in enumerate(packed):
            tick()
            factor = -(other & lowest) % prime
            packed[i] = (other >> width) + factor * line if factor else other >> width
        packed[k] = line
    return [pack([entry % prime for entry in unpack(line, _SLOT, size)], _SLOT) for line in packed]


def _fraction(residue: int, modulus: int, largest: int) -> tuple[int, int]:
    """The fraction congruent to `residue` whose numerator is at most `largest`."""
    before, numerator, earlier, denominator = modulus, residue, 0, 1
    while numerator > largest:
        tick()
        quotient, rest = divmod(before, numerator)
        before, numerator = numerator, rest
        earlier, denominator = denominator, earlier - quotient * denominator
    return (numerator, denominator) if denominator > 0 else (-numerator, -denominator)


def _number(digits: Sequence[int], base: int) -> int:
    while len(digits) > 1:
        digits = [
            low + high * base for low, high in zip(digits[::2], [*digits[1::2], 0], strict=False)
        ]
        base *= base
    return digits[0]


def _reconstruct(
    digits: list[list[int]], prime: int, headroom: int
) -> tuple[list[int], int] | None:
    """Numerators and their common denominator, if the digits so far are enough."""
    modulus = prime ** len(digits)
    largest = 1 << (modulus.bit_length() + headroom) // 2
    numerators: list[int] = []
    denominator = 1
    for unknown in zip(*digits, strict=True):
        tick()
        numerator = _number(unknown, prime) * denominator % modulus
        if numerator > largest:
            numerator, more = _fraction(numerator, modulus, largest)
            denominator *= more
            if numerator < 0 or denominator * largest << 20 > modulus:
                return None
            numerators = [earlier * more for earlier in numerators]
        numerators.append(numerator)
    return numerators, denominator


def lift(
    diagonal: Sequence[int], rows: Sequence[Sequence[int]], sources: Sequence[int]
) -> Iterator[tuple[list[int], int]]:
    """Candidates for x in diagonal[i] x[i] = sources[i] + sum(rows[i][j] x[j]), ever more precise.

    Nothing given is negative. Each candidate is (numerators, denominator); the caller checks it.
    """
    size = len(diagonal)
    wide = max(map(max, rows)).bit_length() // 8 + _SLOT - 3
    check_bytes(size * size * (2 * _SLOT + wide + 50))
    columns = [list(column) for column in zip(*rows, strict=True)]
    inflow = [pack(column, wide) for column in columns]
    for i, column in enumerate(columns):
        column[:] = [-entry for entry in column]
        column[i] += diagonal[i]
    prime, inverse = next((p, found) for p in _primes() if (found := _inverse(columns, p)))

    residual = list(sources)
    headroom = max(0, max(sources).bit_length() - max(diagonal).bit_length())
    digits: list[list[int]] = []
    checkpoint = headroom // 30 + 4
    while True:
        tick()
        raw = unpack(sum(map(mul, [r % prime for r in residual], inverse)), _SLOT, size)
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
            checkpoint += (checkpoint - headroom // 30) // 6 + 4
            if candidate := _reconstruct(digits, prime, headroom):
                yield candidate
