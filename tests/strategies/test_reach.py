"""Plain Hypothesis draws reach the corners where bounds tend to break."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings

from riskbounds import strategies
from riskbounds.losses import PeriodicSpline, RankOne, TiltedCosines, minimize


def draws(strategy, count):
    drawn = []

    @settings(derandomize=True, deadline=None, database=None, max_examples=count, phases=[Phase.generate])
    @given(strategy)
    def collect(value):
        drawn.append(value)

    collect()
    return drawn


@pytest.fixture(scope="module")
def convex():
    return draws(strategies.convex_problems(nondegenerate=True), 1000)


@pytest.fixture(scope="module")
def saddles():
    return draws(strategies.strict_saddle_problems(), 1000)


def population_hessian(problem):
    return problem.loss.derivative(2, problem.loss.probabilities, problem.minima.points[0])


def atom_hessians(problem):
    return problem.loss.derivative(2, np.eye(problem.loss.atoms), problem.minima.points[0])


def off_diagonal(matrices):
    return np.abs(np.triu(matrices, 1)).max() > 0.01 * np.abs(matrices).max()


def has_an_empirical_minimum_on_the_boundary(problem):
    found = minimize(problem.loss, np.eye(problem.loss.atoms))
    return ((problem.domain.gauge(found.points) > 1 - 1e-9) & (found.radii < 1e-6 * problem.D)).any()


def loosens(name):
    return lambda p: p.derived(name) > 0 and abs(np.log2(p.constant(name) / p.derived(name))) >= 1


CONVEX_CORNERS = {
    "ill-conditioned": lambda p: np.linalg.cond(population_hessian(p)) > 1e5,
    "rare atom": lambda p: p.loss.probabilities.min() < 1e-3,
    "no atom strongly convex": lambda p: np.linalg.matrix_rank(atom_hessians(p)).max() < p.d,
    "empirical minimum on the boundary": has_an_empirical_minimum_on_the_boundary,
    "population minimum near the boundary": lambda p: p.domain.gauge(p.minima.points[0]) > 0.9,
    "rotated": lambda p: off_diagonal(population_hessian(p)),
} | {f"loosened {name}": loosens(name) for name in ("L0", "L1", "L2", "M", "D", "lam")}

SADDLE_CORNERS = {
    "indefinite atom": lambda p: p.K == 1 and np.linalg.eigvalsh(atom_hessians(p)).min() < -0.1 * p.lam,
    "unequal minima": lambda p: (
        np.ptp(p.loss.derivative(0, p.loss.probabilities, p.minima.points)) > p.M / 100
    ),
    "rotated": lambda p: isinstance(p.family, RankOne) and off_diagonal(p.family.basis),
    "coupled": lambda p: (
        isinstance(p.family, TiltedCosines | PeriodicSpline) and off_diagonal(atom_hessians(p))
    ),
    "Hessians that vary with z": lambda p: p.K > 1 and np.ptp(atom_hessians(p), axis=0).max() > p.lam,
    "several minima in several dimensions": lambda p: p.K >= 4 and p.d >= 3,
    "rare atom": CONVEX_CORNERS["rare atom"],
    "loosened L1": loosens("L1"),
}


@pytest.mark.parametrize("corner", CONVEX_CORNERS)
def test_convex_problems_reach(corner, convex):
    assert any(map(CONVEX_CORNERS[corner], convex))


@pytest.mark.parametrize("corner", SADDLE_CORNERS)
def test_strict_saddle_problems_reach(corner, saddles):
    assert any(map(SADDLE_CORNERS[corner], saddles))


def test_dimensions_and_numbers_of_minima(convex, saddles):
    assert {problem.d for problem in convex} >= {1, 2, 3, 8, 32}
    assert {problem.d for problem in saddles} >= {1, 2, 3, 8}
    assert {problem.K for problem in saddles} >= {1, 2, 3, 4, 8}


def test_every_domain_and_link(convex, saddles):
    for problems, links in (
        (convex, {"square", "profile", "logistic", "pseudo_huber"}),
        (saddles, {"square", "profile", "quartic", "cosine", "spline"}),
    ):
        assert {problem.domain.shape for problem in problems if problem.d > 1} == {
            "l2 ball",
            "l1 ball",
            "box",
        }
        assert {link for problem in problems for link in getattr(problem.loss, "links", ())} >= links


def test_f_and_w_are_rescaled_over_six_orders_of_magnitude(convex, saddles):
    for problems in (convex, saddles):
        for name in ("D", "M"):
            assert np.ptp(np.log10([problem.derived(name) for problem in problems])) >= 6


def test_degenerate_problems_include_linear_losses_and_minima_on_the_boundary():
    problems = draws(strategies.convex_problems(max_d=3), 200)
    assert any(set(problem.loss.links) == {"linear"} for problem in problems)
    assert any(p.derived("L1") and p.domain.gauge(p.minima.points[0]) > 1 - 1e-9 for p in problems)


def test_sample_sizes_run_from_one_to_the_limit():
    sizes = draws(strategies.sample_sizes(), 200)
    assert (min(sizes), max(sizes)) == (1, 10**15)
    assert {len(str(n)) for n in sizes} == set(range(1, 17))


def test_problems_have_kinks_flat_valleys_and_hessians_that_do_not_commute():
    problems = draws(strategies.convex_problems(min_d=2, max_d=3), 600)

    def commutes(problem):
        one, *_, other = atom_hessians(problem)
        return np.abs(one @ other - other @ one).max() <= 0.01 * np.abs(one).max() * np.abs(other).max()

    assert not all(commutes(p) for p in problems if p.loss.atoms > 1)
    assert any(p.derived("L1") * p.derived("D") > 100 * p.derived("L0") for p in problems)
    assert any(p.derived("L1") and p.minima.radii[0] >= p.derived("D") for p in problems)
    assert any(p.derived("L1") and not p.holds_everywhere("L1") for p in problems)
