"""Finite sums, noisy gradients and the classes beyond convexity: their constants are true, and can be reached."""

import random

import numpy as np
import pytest

from riskbounds import SGD, E, Options, Problem, check, claim, distance, norm, random_index
from riskbounds.losses import Instance, InvalidInput, RidgeLoss, Spiral, whole_space
from riskbounds.model.noisy_gradient import NoisyGradient
from riskbounds.numerics.precision import high_precision, precise
from riskbounds.results.storage import decode, encode
from riskbounds.search.cases import random_source
from riskbounds.strategies import (
    convex_functions,
    finite_sums,
    generalized_smooth_functions,
    noisy_gradients,
    pl_functions,
    points,
    reals,
)
from riskbounds.strategies.choices import Chooser, builder
from riskbounds.strategies.membership import unmet_conditions

SLACK = 1 + 1e-8


def drawn(strategy, count=60):
    """Each has been stored as in a witness, and still belongs to its strategy."""
    rng = random.Random(0)
    for turn in range(count):
        value = decode(encode(builder(strategy)(Chooser(random_source(rng, 0.3, off_grid=turn % 2)))))
        assert unmet_conditions(strategy, value) == []
        yield value


def probes(f, count=600):
    """Around the minimum at all scales, and along single axes of the loss."""
    rng, loss = np.random.default_rng(0), f.loss
    headings = np.vstack(
        [
            rng.normal(size=(4, f.d)),
            *([loss.directions[loss.ridges.lengths > 0]] if isinstance(loss, RidgeLoss) else []),
        ]
    )
    headings = (headings / np.linalg.norm(headings, axis=1, keepdims=True))[
        rng.integers(len(headings), size=count)
    ]
    reach = f.domain.radius * 2.0 ** rng.uniform(-10, 4, count) * rng.choice((1, -1), count)
    return f.minima.points[0] + headings * reach[:, None]


def derivatives(f, x):
    return (f.loss.derivative(order, f.loss.probabilities, x) for order in range(3))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"strongly": True, "max_n": 9},
        {"condition": 10, "interpolating": True},
        {"strongly_on_average": True, "condition": 50},
        {"convex": False, "strongly_on_average": True, "min_n": 3},
        {"convex": False, "interpolating": True},
    ],
)
def test_finite_sums(settings):
    for f in drawn(finite_sums(**settings)):
        x, atoms, noise = probes(f), np.arange(f.loss.atoms)[:, None], f.loss.noise
        spectra = np.linalg.eigvalsh(f.loss.at_atoms(2, atoms, x))
        assert np.abs(spectra).max() <= f.L1 * SLACK
        assert spectra.min() >= (max(f.mu, 0) if settings.get("convex", True) else f.mu) - 1e-9 * f.L1
        values, _, hessians = derivatives(f, x)
        least, slope, _ = derivatives(f, f.minima.points[0])
        assert values.min() >= least - 4096 * noise[0]
        assert np.linalg.norm(slope) <= 16 * noise[1]
        if "lam" in f.declared:
            assert np.linalg.eigvalsh(hessians).min() * SLACK >= f.lam > 0


@pytest.mark.parametrize("condition", [None, 1, 3, 10**5])
def test_the_polyak_lojasiewicz_constant(condition):
    nearest, concave = [], 0
    for f in drawn(pl_functions(condition=condition)):
        values, gradients, hessians = derivatives(f, probes(f))
        gaps = values - next(derivatives(f, f.minima.points[0]))
        clear = gaps > 1e6 * f.loss.noise[0]
        nearest.append(
            np.min(np.vecdot(gradients, gradients)[clear] / (2 * f.pl * gaps[clear]), initial=np.inf)
        )
        concave += np.linalg.eigvalsh(hessians).min() < -f.L1 / 2
        assert f.minima.radii[0] < 1e-6 * f.domain.radius
    assert 1 - 1e-5 <= min(nearest) < 1.02
    assert concave > 3 or condition == 1


@pytest.mark.parametrize("convex", [False, True])
def test_generalized_smoothness(convex):
    shares, growths = [], []
    for f in drawn(generalized_smooth_functions(convex=convex)):
        values, gradients, hessians = derivatives(f, probes(f))
        sizes = np.abs(np.linalg.eigvalsh(hessians)).max(axis=1)
        shares.append(np.max(sizes / (f.H0 + f.H1 * np.linalg.norm(gradients, axis=1))))
        growths.append(sizes.max() / f.H0)
        assert values.min() >= next(derivatives(f, f.minima.points[0])) - 4096 * f.loss.noise[0]
    assert 0.98 < max(shares) <= SLACK
    assert max(growths) > 100


def test_a_spiral_agrees_with_autograd():
    torch = pytest.importorskip("torch")
    loss, x = Spiral(whole_space(3), [1], [0.1, 0.2, 0.3], 0.5, 8.0, 3.0, 1.0), np.array([0.7, -0.4, 1.0])

    def function(w):
        v = w - torch.tensor(loss.center)
        square = v[0] ** 2 + v[1] ** 2
        return (
            3 * (v @ v + 0.5 * square * torch.cos(2 * torch.atan2(v[1], v[0]) + 4 * torch.log(square))) / 2
            + 1
        )

    autograd = (function, torch.func.grad(function), torch.func.jacrev(torch.func.grad(function)))
    for order, reference in enumerate(autograd):
        expected = pytest.approx(reference(torch.tensor(x)).numpy())
        assert loss.at_atoms(order, np.array(0), x) == expected
        with high_precision():
            assert loss.at_atoms(order, np.array([0]), precise(x[None])).astype(float)[0] == expected


def points_outwards(f, x):
    return distance(x - f.gradient(x) / f.L1, f.minimum) <= distance(x, f.minimum)


def contracts_on_average(f, x):
    return E(distance(x - f[random_index(f.n)].gradient(x) / f.L1, f.minimum)) <= (
        1 - f.lam / f.L1
    ) * distance(x, f.minimum)


@pytest.mark.parametrize(
    ("function", "f"),
    [
        (points_outwards, pl_functions()),
        (points_outwards, generalized_smooth_functions()),
        (contracts_on_average, finite_sums(strongly_on_average=True, interpolating=True)),
    ],
)
def test_a_class_is_not_narrower_than_its_name(function, f):
    stated = claim(function.__name__, f=f, x=points)(function)
    assert check(stated, Options(search_only=True)).verdict == "refuted"


def test_a_constant_that_the_function_lacks_is_refused():
    ripples = RidgeLoss(whole_space(1), [1], ("square", "cosine"), [[1], [3]], [0, 0], [[1, 1]])
    with pytest.raises(InvalidInput, match="too large"):
        Instance(ripples, {"pl": 0.01})
    with pytest.raises(InvalidInput, match="too small"):
        Instance(ripples, {"H1": 1.0, "H0": 2.0})


@pytest.mark.parametrize("variance", ["bounded", "relative", "both"])
def test_noise_has_mean_zero_and_the_declared_variance(variance):
    shares = []
    for instance in drawn(convex_functions(), 8):
        f, x = Problem(instance), np.full(instance.d, instance.domain.radius / 2)
        for noise in drawn(noisy_gradients(instance, variance), 8):
            g = NoisyGradient(f, noise)
            assert distance(E(one := g(x), over=one), f.gradient(x)).low == 0
            allowed = g.sigma**2 + (g.rho - 1) * norm(f.gradient(x)) ** 2
            shares.append(E(distance(g(x), f.gradient(x)) ** 2).low / allowed.high)
    assert 0.999 < max(shares) <= 1


def pl_rate(f, x0):
    return f.gap(x0 - f.gradient(x0) / f.L1) <= (1 - f.pl / f.L1) * f.gap(x0)


def clipped_step(f, x, s):
    slope = norm(f.gradient(x))
    eta = s / (f.H0 + f.H1 * slope)
    return eta * slope**2 * (1 - s) <= f.risk(x) - f.risk(x - eta * f.gradient(x))


def unclipped_step(f, x):
    return f.gap(x - f.gradient(x) / f.H0) <= f.gap(x)


def noise_at_the_minimum(f, s):
    x = SGD(s / f.L1, f.minimum, batch_size=2).run(f, 1)
    noise = E(norm(f[random_index(f.n)].gradient(f.minimum)) ** 2)
    return E(f.gap(x)) <= s**2 * noise / (4 * f.L1)


def strong_growth(f, g, x):
    return norm(f.gradient(x)) ** 2 / (2 * g.rho * f.L1) <= f.risk(x) - E(f.risk(x - g(x) / (g.rho * f.L1)))


@pytest.mark.parametrize(
    ("function", "draws", "scale"),
    [
        (pl_rate, {"f": pl_functions(condition=4), "x0": points}, 0.72),
        (clipped_step, {"f": generalized_smooth_functions(), "x": points, "s": reals(0.01, 0.9)}, 0.95),
        (noise_at_the_minimum, {"f": finite_sums(), "s": reals(0.1, 1)}, 0.95),
        (
            strong_growth,
            {"f": convex_functions(), "g": lambda f: noisy_gradients(f, "relative"), "x": points},
            0.95,
        ),
    ],
)
def test_a_true_claim_holds_and_a_tighter_one_is_refuted(function, draws, scale):
    stated = claim(function.__name__, **draws)(function)
    assert check(stated, Options(effort="quick", search_only=True)).verdict == "holds"
    assert check(stated, Options(effort="quick", search_only=True, scale_bound=scale)).verdict == "refuted"


def test_a_step_must_be_clipped_where_the_curvature_grows():
    stated = claim("unclipped", f=generalized_smooth_functions(convex=True), x=points)(unclipped_step)
    assert check(stated, Options(effort="quick")).verdict == "refuted"
