from riskbounds import claim, identity, inverse, log_det, minimum, outer, running_total, total
from riskbounds.strategies import scales, sequences_of, vectors

DRAWS = {"x": sequences_of(vectors()), "lam": scales(2**-10, 16)}


def widths_and_growth(x, lam):
    """At each step x_t' inv(V_(t-1)) x_t, and log(det V_T / det V_0)."""
    start = lam * identity(x.d)
    V = (start + running_total(outer(x))).named("V")
    return x @ inverse(V - outer(x)) @ x, log_det(V[-1]) - log_det(start)


@claim("elliptical-potential", **DRAWS)
def test_elliptical_potential(x, lam):
    """The elliptical potential lemma of Abbasi-Yadkori, Pal and Szepesvari."""
    widths, growth = widths_and_growth(x, lam)
    return total(minimum(1, widths)) <= 2 * growth


@claim("elliptical-potential-slip", expect="refuted", **DRAWS)
def test_elliptical_potential_slip(x, lam):
    """The same without the minimum."""
    widths, growth = widths_and_growth(x, lam)
    return total(widths) <= 2 * growth
