from fractions import Fraction

from hypothesis import example, given
from hypothesis import strategies as st
from naive.mixes import neither_can_do_better

from oddsmith.solve.games.simplex import equilibrium

# So few values make most games degenerate.
ENTRIES = st.sampled_from([0, 0, 1, 1, -1, 2, Fraction(1, 3)])
MATRICES = st.integers(1, 7).flatmap(
    lambda width: st.lists(
        st.lists(ENTRIES, min_size=width, max_size=width), min_size=1, max_size=7
    )
)


def shares(weights):
    return [Fraction(weight, sum(weights)) for weight in weights]


@given(MATRICES)
@example([[int(i == j) for j in range(9)] for i in [*range(9), *range(9)]])
def test_neither_side_can_do_better(matrix):
    value, rows, columns = equilibrium(matrix)
    assert neither_can_do_better(matrix, shares(rows), shares(columns))
    assert value == max(sum(map(Fraction.__mul__, shares(columns), row)) for row in matrix)


@given(MATRICES)
def test_the_mixes_do_not_depend_on_what_was_earned_before(matrix):
    moved = [[entry * Fraction(7, 2) - 5 for entry in row] for row in matrix]
    assert equilibrium(moved)[1:] == equilibrium(matrix)[1:]
