from riskbounds import claim, sqrt
from riskbounds.strategies import symmetric_matrices

ORDERED = {"A": symmetric_matrices(0, 1), "B": lambda A: symmetric_matrices(above=A)}


@claim("operator-monotone", **ORDERED)
def test_operator_monotone(A, B):
    """0 <= A <= B implies sqrt(A) <= sqrt(B), in the semidefinite order."""
    return sqrt(A) <= sqrt(B)


@claim("operator-monotone-slip", expect="refuted", **ORDERED)
def test_operator_monotone_slip(A, B):
    """The same with squares."""
    return A**2 <= B**2
