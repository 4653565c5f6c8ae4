from riskbounds import claim, count_up, given, sqrt, total
from riskbounds.strategies import scales, sequences


@claim("adam-lemma-10-3", expect="refuted", G=scales(1 / 16, 16), g=lambda G: sequences(-G, G))
def test_weighted_gradient_sum(G, g):
    """Kingma and Ba, Lemma 10.3: if |g_t| <= G, then sum |g_t| / sqrt(t) <= 2 G |g_1..T|."""
    given(abs(g) <= G)
    return total(abs(g) / sqrt(count_up(1, len(g)))) <= 2 * G * sqrt(total(g**2))
