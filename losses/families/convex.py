"""Families of convex losses, and quadratics whose atoms need not be."""

from typing import Any

import numpy as np

from riskbounds.losses.domains import Domain
from riskbounds.losses.families.ridge_loss import RidgeLoss
from riskbounds.losses.validation import finite_array
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.support.errors import InvalidInput


def _per_atom(constants: Any, atoms: int) -> Array:
    return np.zeros(atoms) + finite_array(constants, "constants", () if np.isscalar(constants) else (atoms,))


def linear(domain: Domain, masses: Any, slopes: Any, constants: Any = 0.0) -> RidgeLoss:
    """f(w, z) = <slopes[z], w> + constants[z], for w in `domain`.

    Atom z has a probability proportional to `masses[z]`. `constants` may be one number for all atoms.

        linear(box([1]), [1, 1], [[1], [-1]])  # w or -w, equally likely
    """
    atoms = len(masses)
    slopes = finite_array(slopes, "slopes", (atoms, domain.d))
    return RidgeLoss(domain, masses, ("linear",) * atoms, slopes, _per_atom(constants, atoms), np.eye(atoms))


def plus_linear(loss: RidgeLoss, slopes: Any, constants: Any = 0.0) -> RidgeLoss:
    """The built-in `loss` plus <slopes[z], w> + constants[z]. `constants` may be one number for all atoms."""
    slopes = finite_array(slopes, "slopes", (loss.atoms, loss.d))
    constants = _per_atom(constants, loss.atoms)
    if not (slopes.any() or constants.any()):
        return loss
    return loss.but(
        links=(*loss.links, *["linear"] * loss.atoms),
        directions=np.concatenate([loss.directions, slopes]),
        offsets=np.concatenate([loss.offsets, constants]),
        weights=np.concatenate([loss.weights, np.eye(loss.atoms)], axis=1),
    )


def quadratic(
    domain: Domain, masses: Any, hessians: Any, slopes: Any = None, constants: Any = 0.0
) -> RidgeLoss:
    """f(w, z) = w' hessians[z] w / 2 + <slopes[z], w> + constants[z], for w in `domain`.

    Atom z has a probability proportional to `masses[z]`. The matrices are symmetric, and may be indefinite.

        quadratic(box([2]), [1, 1], [[[1]], [[1]]], [[1], [-1]])  # w^2 / 2 + w or w^2 / 2 - w
    """
    atoms, d = len(masses), domain.d
    hessians = finite_array(hessians, "hessians", (atoms, d, d))
    if np.abs(hessians - hessians.mT).max() > 1e-12 * np.abs(hessians).max():
        raise InvalidInput("hessians must be symmetric")
    spectra, bases = np.linalg.eigh(hessians)
    spectra[np.abs(spectra) <= 4 * d * EPS * np.abs(spectra).max(axis=1, keepdims=True)] = 0
    weights = np.repeat(np.eye(atoms), d, axis=1) * spectra.ravel()
    loss = RidgeLoss(
        domain, masses, ("square",) * (atoms * d), bases.mT.reshape(-1, d), np.zeros(atoms * d), weights
    )
    return plus_linear(loss, np.zeros((atoms, d)) if slopes is None else slopes, constants)


def logistic(domain: Domain, masses: Any, points: Any) -> RidgeLoss:
    """f(w, z) = log(1 + exp(-<points[z], w>)), for w in `domain`.

    Each of `points` is a feature vector times its label, -1 or 1. Atom z has a probability proportional to
    `masses[z]`.
    """
    atoms = len(masses)
    directions = -finite_array(points, "points", (atoms, domain.d))
    return RidgeLoss(domain, masses, ("logistic",) * atoms, directions, np.zeros(atoms), np.eye(atoms))


def pseudo_huber(domain: Domain, masses: Any, features: Any, targets: Any) -> RidgeLoss:
    """f(w, z) = sqrt(1 + (<features[z], w> - targets[z])^2) - 1, for w in `domain`.

    It is like the square near the target, and like the absolute value far from it. Atom z has a probability
    proportional to `masses[z]`.
    """
    atoms = len(masses)
    features = finite_array(features, "features", (atoms, domain.d))
    offsets = -finite_array(targets, "targets", (atoms,))
    return RidgeLoss(domain, masses, ("pseudo_huber",) * atoms, features, offsets, np.eye(atoms))


def curvature_profile(domain: Domain, masses: Any, knots: Any, levels: Any, slopes: Any) -> RidgeLoss:
    """f(w, z) = sum_i phi(w_i) + <slopes[z], w>, for w in `domain`, with a convex phi that you shape.

    phi(0) = phi'(0) = 0. The graph of phi'' joins the values `levels` at the increasing `knots` by straight lines,
    and is level beyond. Atom z has a probability proportional to `masses[z]`.

        curvature_profile(box([2]), [1], [0, 1], [1, 0], [[0]])  # the curvature falls from 1 to 0 on [0, 1]
    """
    d = domain.d
    weights = np.ones((len(masses), d))
    return plus_linear(
        RidgeLoss(domain, masses, ("profile",) * d, np.eye(d), np.zeros(d), weights, knots, levels), slopes
    )
