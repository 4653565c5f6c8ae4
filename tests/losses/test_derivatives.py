"""Every family against autograd, on the formula that its docstring gives."""

import math

import numpy as np
import pytest

from riskbounds import losses

torch = pytest.importorskip("torch")

MASSES = np.array([1.0, 2.0, 5.0])
WELLS = (2, 1, 3)
HEIGHT, WIDTH = 3.0, 0.25


def centred(noise):
    return torch.tensor(noise - np.average(noise, axis=0, weights=MASSES))


def linear(rng):
    b, c = rng.normal(size=(3, 3)), rng.normal(size=3)
    return losses.linear(losses.l2_ball(3), MASSES, b, c), lambda w, z: torch.tensor(b[z]) @ w + c[z]


def quadratic(rng):
    a, b, c = rng.normal(size=(3, 3, 3)), rng.normal(size=(3, 3)), rng.normal(size=3)
    a = a + a.mT
    loss = losses.quadratic(losses.l1_ball(3), MASSES, a, b, c)
    return loss, lambda w, z: w @ torch.tensor(a[z]) @ w / 2 + torch.tensor(b[z]) @ w + c[z]


def logistic(rng):
    x = rng.normal(size=(3, 3))
    loss = losses.logistic(losses.l2_ball(3, 4), MASSES, x)
    return loss, lambda w, z: torch.log(1 + torch.exp(-torch.tensor(x[z]) @ w))


def pseudo_huber(rng):
    x, y = rng.normal(size=(3, 3)), rng.normal(size=3)
    loss = losses.pseudo_huber(losses.box([1, 2, 3]), MASSES, x, y)
    return loss, lambda w, z: torch.sqrt(1 + (torch.tensor(x[z]) @ w - y[z]) ** 2) - 1


def profile(*knots):
    def family(rng):
        levels, b = rng.uniform(size=len(knots)), rng.normal(size=(3, 3))
        # phi'' is a constant plus one ramp per knot, so phi is a parabola plus truncated cubes.
        bends = np.diff(np.diff(levels) / np.diff(knots), prepend=0, append=0)

        def phi(u):
            total = levels[0] * u**2 / 2
            for knot, bend in zip(knots, bends, strict=True):
                past = max(-knot, 0)
                total = total + bend * (torch.relu(u - knot) ** 3 - past**3 - 3 * past**2 * u) / 6
            return total

        loss = losses.curvature_profile(losses.box([3, 3, 3]), MASSES, knots, levels, b)
        return loss, lambda w, z: phi(w).sum() + torch.tensor(b[z]) @ w

    family.__name__ = f"profile{list(knots)}"
    return family


def rank_one(d):
    def family(rng):
        basis, spectrum = np.linalg.qr(rng.normal(size=(d, d)))[0], np.array([0.5, *-np.arange(1.0, d)])
        v, b = rng.normal(size=(2, 3, d))
        a = torch.tensor(basis.T @ np.diag(spectrum) @ basis) + centred(v[:, :, None] * v[:, None, :])
        made = losses.RankOne(
            masses=MASSES, height=HEIGHT, width=WIDTH, domain=losses.l2_ball(d, 2),
            spectrum=spectrum, basis=basis, matrix_noise=v, slope_noise=b,
        )  # fmt: skip

        def f(w, z):
            w = w / WIDTH
            return HEIGHT * ((w @ w) ** 2 / 4 - w @ a[z] @ w / 2 + centred(b)[z] @ w)

        return made.loss, f

    family.__name__ = f"rank_one{d}"
    return family


def periodic(rng, kind, **more):
    a, b, c = rng.normal(size=(3, 3)), rng.normal(size=(3, 3)), rng.normal(size=3)
    made = kind(
        masses=MASSES, height=HEIGHT, width=WIDTH, wells=WELLS,
        gain_noise=a, slope_noise=b, coupling_noise=c, **more,
    )  # fmt: skip
    return made.loss, 1 + centred(a), centred(b), centred(c), torch.tensor((np.array(WELLS) - 1) / 2)


def cosines(rng):
    loss, a, b, c, periods = periodic(rng, losses.TiltedCosines, tilt=0.3)

    def f(w, z):
        w = w / WIDTH
        v = w + 2 * math.pi * periods
        return HEIGHT * (-a[z] @ torch.cos(v) - b[z] @ torch.sin(v) - c[z] * torch.cos(w.sum()) + 0.3 * w[0])

    return loss, f


def spline(rng):
    loss, a, b, c, periods = periodic(rng, losses.PeriodicSpline)

    def wave(v):
        v = v - 4 * torch.round(v / 4)
        return v**2 / 2 - v.abs() ** 3 / 6

    def f(w, z):
        w = w / WIDTH
        return HEIGHT * (a[z] @ wave(w + 4 * periods) + b[z] @ w + c[z] * wave(w.sum()))

    return loss, f


PROFILES = [profile(-2, -0.5, 0, 1), profile(-1, 0.5, 2), profile(1, 2), profile(-2, -1), profile(0.5)]
FAMILIES = [
    linear,
    quadratic,
    logistic,
    pseudo_huber,
    *PROFILES,
    *map(rank_one, (1, 2, 4, 5)),
    cosines,
    spline,
]


@pytest.mark.parametrize("family", FAMILIES)
def test_value_gradient_and_hessian_of_every_atom(family, rng, scatter):
    loss, f = family(rng)
    for point in scatter(loss.domain, 5):
        for z, atom in enumerate(np.eye(3)):
            w, of_w = torch.tensor(point), lambda w, z=z: f(w, z)
            autograd = torch.autograd.functional
            for order, expected in enumerate(
                [of_w(w), autograd.jacobian(of_w, w), autograd.hessian(of_w, w)]
            ):
                np.testing.assert_allclose(loss.derivative(order, atom, point), expected.numpy(), atol=1e-11)


@pytest.mark.parametrize("order", range(3))
def test_a_batch_of_mixtures_is_the_mixture_of_atoms(order, rng, scatter):
    loss, _ = pseudo_huber(rng)
    mixtures, points = rng.dirichlet(np.ones(3), 4), scatter(loss.domain, 4)
    for mixture, point, found in zip(mixtures, points, loss.derivative(order, mixtures, points), strict=True):
        atoms = [loss.derivative(order, atom, point) for atom in np.eye(3)]
        np.testing.assert_allclose(found, np.tensordot(mixture, atoms, 1), atol=1e-14)
