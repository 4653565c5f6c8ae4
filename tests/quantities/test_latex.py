import pytest

from riskbounds import maximum, sqrt
from riskbounds.quantities.latex import latex
from riskbounds.quantities.quantity import constant

L1, lam, n = constant(2, "L1"), constant(3, "lambda"), constant(5, "n")


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (L1 / (lam * sqrt(n + 1)), r"\frac{L_{1}}{\lambda\,\sqrt{n+1}}"),
        (L1 - (n - 1), r"L_{1}-\left(n-1\right)"),
        ((L1 / n) ** (n + 1), r"{\left(\frac{L_{1}}{n}\right)}^{n+1}"),
        (n * 2 * -L1, r"n\cdot2\cdot-L_{1}"),
        (n * (1 / n) * 2, r"n\,\frac{1}{n}\cdot2"),
        (maximum(n, 1e-12) <= L1**2, r"\max\left(n,1\times10^{-12}\right)\le{L_{1}}^{2}"),
        (constant(1, "|grad R_S'(w*_S,0)|"), r"\vert\nablaR_{S^{\prime}}(w_{S,0}^{*})\vert"),
        (constant(1, r"\x{"), r"\unicode{x5C}x\unicode{x7B}"),
    ],
)
def test_a_formula_keeps_its_structure(formula, expected):
    assert latex(formula).replace(" ", "") == expected
