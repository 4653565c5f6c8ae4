"""Losses whose population risk is convex."""

import contextlib
from collections.abc import Sequence

import numpy as np

from riskbounds.losses import Assumption, Domain, Instance, RidgeLoss, linear, logistic, plus_linear
from riskbounds.losses.families.ridge_loss import bounded_ridge_loss
from riskbounds.numerics.arrays import Array
from riskbounds.strategies import extremes, parts
from riskbounds.strategies.choices import KIND, Chooser, searchable
from riskbounds.strategies.sharing import shared_instance
from riskbounds.support.errors import InvalidInput, SolverFailure

_CURVED = ("quadratic", "quadratic", "quadratic", "profile", "profile", "pseudo_huber", "logistic")
FAMILIES = (*_CURVED, "linear", "quartic", "maximum")
_USUAL_KINDS = 25
_GAP, _DEPTH = 2.0**-10, 2.0**-6


def _directions(choose: Chooser, d: int) -> Array:
    """Rows that span R^d, with a condition number of up to 1000."""
    spread = choose.scale("conditioning", 1, 1024) if choose.flag("ill-conditioned", matters=d > 1) else 1.0
    rows = spread ** -parts.ramp(d)[:, None] * parts.rotation(choose, d)
    return (
        np.vstack([rows, parts.direction(choose, "coupling", d) / 2])
        if choose.flag("coupled", 3, matters=d > 1)
        else rows
    )


def _shares(choose: Chooser, masses: Array, terms: int, indefinite: bool, varied: bool) -> Array:
    """How much of each curved term each atom has. Every term has a positive mean."""
    atoms = len(masses)
    options = ("split", "scaled") if varied else ("same", "same", "scaled", "split")
    sharing = choose.option("sharing", options) if atoms > 1 else "same"
    shares = np.ones((atoms, terms))
    if sharing == "scaled":
        shares[:-1] = choose.array("shares", shares[:-1], 0, 1)
    elif sharing == "split":
        shares *= (np.arange(terms) + 1) % atoms == (np.arange(atoms)[:, None] + 2) % atoms
    if indefinite and atoms > 1:
        deviation = parts.noise(choose, "curvature noise", atoms, terms, 1 / 4, 8, one_in=4)
        shares += deviation - masses @ deviation / masses.sum()
    return shares


def _profile(choose: Chooser, strict: bool, curved: bool = True) -> tuple[Array, Array]:
    """Knots on a logarithmic scale either side of zero, and levels that are often exactly least or 1."""
    least = choose.scale("least level", 2.0**-8, 1) if strict else 0.0

    def level(name: str, simplest: float) -> float:
        return least + (1 - least) * min(max(choose.real(name, -0.5, 1.5, simplest), 0), 1)

    knots, levels = [0.0], [max(level("level", 1), 1 / 16 if curved else 0)]
    for side in (1, -1):
        edge = 0.0
        for i in range(choose.integer(f"knots {side}", int(side > 0), 2)):
            edge += choose.scale(f"knot {side} {i}", 2.0**-8, 2)
            knots.append(side * edge)
            levels.append(level(f"level {side} {i}", 0))
    order = np.argsort(knots)
    return np.array(knots)[order], np.array(levels)[order]


def _well_specified(domain: Domain, directions: Array, minimum: Array) -> RidgeLoss:
    points = np.vstack([directions, -directions])
    return logistic(domain, 1 / (1 + np.exp(-points @ minimum)), points)


def _regression(choose: Chooser, family: str, domain: Domain) -> RidgeLoss:
    """Each atom bends along a direction of its own, at a place of its own. A steep one has a kink there.

    The Hessians need not commute, and the minimum may be anywhere, with a flat valley through it.
    """
    d, masses = domain.d, parts.masses(choose)
    atoms, axes = len(masses), np.eye(d)
    features = np.array([choose.array(f"feature {z}", axes[z % d]) for z in range(atoms)])
    targets = np.array([choose.real(f"target {z}", -1.25, 1.25, (-1) ** z / 2) for z in range(atoms)])
    steepness = 1.0
    if family in ("pseudo_huber", "logistic"):
        steepness = 256.0 if choose.flag("kinked") else choose.scale("sharpness", 1, 128)
    profile = _profile(choose, strict=False, curved=False) if family == "profile" else ()
    links = ("square" if family == "quadratic" else family,) * atoms
    directions, offsets = steepness * features / domain.radius, -steepness * targets
    loss = RidgeLoss(domain, masses, links, directions, offsets, np.eye(atoms) / steepness, *profile)
    return plus_linear(loss, parts.noise(choose, "slopes", atoms, d, 2.0**-6, 256))


def _strips(choose: Chooser, d: int) -> RidgeLoss:
    """Curved on two strips that meet just outside a face of the box W. It has no convex extension with its L1."""
    masses, domain = parts.masses(choose), Domain("box", np.append(np.ones(d - 1), _DEPTH))
    slant = choose.real("slant", 0, 1, 0.25, usual=0.375)
    slants = np.array([slant, slant + choose.scale("opening", 1 / 4, 4)])
    directions = np.zeros((2, d))
    directions[:, 0], directions[:, -1] = 1, -slants
    # On the face, the strips are the two halves of the first axis.
    offsets, edge = np.array([0.5, -0.5]) - slants * _DEPTH, 0.5 - _GAP
    knots, levels = np.array([-edge, _GAP - edge, edge - _GAP, edge]), np.array([0.0, 1.0, 1.0, 0.0])
    weights = np.tile(1 / (1 + slants**2), (len(masses), 1))
    loss = RidgeLoss(domain, masses, ("profile",) * 2, directions, offsets, weights, knots, levels)
    return plus_linear(loss, parts.noise(choose, "slopes", len(masses), d, 2.0**-6, 256))


def _with_outliers(choose: Chooser, domain: Domain, interior: bool, strict: bool) -> RidgeLoss:
    """Two steep atoms that cancel, and a gentle one with less curvature. The curvature peaks at the minimum.

    A set with too many of the third has a small gradient and a poor Hessian, and the first two move its minimum most.
    """
    parts.lengthen(choose, 8)
    # Nearly every draw has the third atom, but a counterexample can shrink to do without.
    atoms = 2 + (choose.real("third atom", 0, 1, usual=1) > 0)
    d, masses = domain.d, np.array([1, 1, choose.scale("third mass", 1 / 4, 1, usual=1 / 4)])[:atoms]
    minimum, least = parts.point(choose, "minimum", domain, 15 / 16 if interior else 4.0), strict / 4
    shares = np.repeat([[1], [1], [choose.real("third share", least, 0.75, usual=0.5625)]], d, axis=1)[:atoms]
    width = choose.scale("peak width", 1 / 16, 1)
    peak = width * np.array([-1.0, 0.0, 1.0]), np.array([least, 1.0, least])
    curved = RidgeLoss(domain, masses, ("profile",) * d, np.eye(d), -minimum, shares, *peak)
    steep = 16 * choose.scale("outlier slope", 1, 16, usual=16)
    gentle = width * choose.scale("third slope", 1 / 8, 8, usual=5) / 8
    slopes = np.outer([steep, -steep, gentle][:atoms], np.eye(1, d))
    return plus_linear(curved, slopes - curved.probabilities @ slopes)


def population_convex_loss(
    choose: Chooser,
    family: str,
    domain: Domain,
    interior: bool,
    strict: bool = False,
    indefinite: bool = False,
    varied: bool = False,
) -> RidgeLoss:
    """`interior` puts a non-degenerate minimum inside the domain; `strict` makes every atom strongly convex."""
    if choose.flag("outliers", matters=family == "profile"):
        return _with_outliers(choose, domain, interior, strict)
    d, masses = domain.d, parts.masses(choose)
    atoms = len(masses)
    constants = parts.noise(choose, "constants", atoms, 1, 1 / 4, 256)[:, 0]
    if family == "linear":
        return linear(domain, masses, choose.array("slopes", parts.alternating(atoms, d)), constants)
    minimum = parts.point(choose, "minimum", domain, 15 / 16 if interior else 4.0)
    directions = _directions(choose, d)
    terms, shift, knots, levels = len(directions), 0.0, np.zeros(0), np.zeros(0)
    if family in ("logistic", "pseudo_huber"):
        directions = directions * choose.scale("steepness", 1 / 4, 8) / domain.radius
        if family == "logistic" and d <= 8 and not strict and choose.flag("well-specified"):
            return _well_specified(domain, directions, minimum)
        shift = choose.real("shift", -2, 2)
    elif family == "profile":
        knots, levels = _profile(choose, strict)
    shares = _shares(choose, masses, terms, indefinite and family == "quadratic", varied)
    if strict:
        shares = np.maximum(shares, 1 / 4)
    kinds = ("square" if family == "quadratic" else family,) * terms
    curved = RidgeLoss(domain, masses, kinds, directions, shift - directions @ minimum, shares, knots, levels)
    # Large slopes push empirical minima to the boundary. Their mean cancels the population gradient.
    slopes = parts.noise(choose, "slopes", atoms, d, 2.0**-6, 256, one_in=4 if atoms > 1 else 1)
    slopes -= curved.probabilities @ slopes
    if shift or family == "logistic":
        slopes -= curved.derivative(1, curved.probabilities, minimum)
    return plus_linear(curved, slopes, constants)


def _with_parabola(instance: Instance) -> RidgeLoss:
    loss, curvature = bounded_ridge_loss(instance.loss), instance.L1 / 16
    slopes = np.tile(-curvature * instance.minima.points[0], (loss.atoms, 1))
    return plus_linear(loss.plus_squares(curvature), slopes)


def _extreme_kind(
    choose: Chooser, families: Sequence[str], curved: bool, has_others: bool, indefinite: bool
) -> str:
    """Empty for a loss of the usual families. A bound that rests on L2 is pressed by those alone."""
    if has_others and (indefinite or Assumption.SMOOTH in choose.assumed):
        return ""
    kinds = [
        kind
        for kind, family in extremes.FAMILY_OF.items()
        if family in families and not (curved and family == "linear")
    ]
    return choose.option(KIND, [""] * (_USUAL_KINDS * has_others) + kinds or [""])


@searchable
def convex_problems(
    choose: Chooser,
    *,
    nondegenerate: bool | None = None,
    strongly_convex: bool = False,
    varied_hessians: bool = False,
    families: Sequence[str] = FAMILIES,
    min_d: int = 1,
    max_d: int = 32,
) -> Instance:
    """Smooth losses with convex atoms.

    The population minimum may be on the boundary, or not unique. With `nondegenerate`, it is interior and has a
    positive definite Hessian. That is the default only in a claim that assumes it or uses `lam`. With
    `strongly_convex`, the loss is strongly convex at every atom. With `varied_hessians`, it leaves out the common
    case in which all atoms have one Hessian and differ only by a linear term. `families` picks among "quadratic",
    "profile", "pseudo_huber", "logistic", "linear", "quartic" and "maximum". The last are maxima of affine
    functions, with rounded corners and a vast L2. A claim that assumes `SMOOTH` draws them only if it names no other
    family. The dimension is from `min_d` to `max_d`.
    """
    parts.require_known(families, FAMILIES)
    parts.dimensions(min_d, max_d)
    if nondegenerate is None:
        nondegenerate = Assumption.NONDEGENERATE in choose.assumed
    curved = nondegenerate or strongly_convex
    allowed = [family for family in families if family in _CURVED or not (curved or family == "maximum")]
    indefinite = choose.dropped is Assumption.CONVEX
    if kind := _extreme_kind(choose, families, curved, bool(allowed), indefinite):
        needs = {"interior": nondegenerate, "strict": strongly_convex}
        return parts.loosened(
            choose, shared_instance(extremes.extreme_loss(choose, kind, min_d, max_d, **needs))
        )
    if not allowed:
        raise InvalidInput(
            f"a {families[0]} loss may have no curvature: pass nondegenerate=False, without strongly_convex"
        )
    family = "quadratic" if indefinite else choose.option("family", allowed)
    domain = parts.domain(choose, parts.dimension(choose, min_d, max_d))
    if family == "profile" and not curved and choose.flag("strips", matters=domain.d > 1):
        loss = _strips(choose, domain.d)
    elif family == "quartic" or (
        not (curved or indefinite or family == "linear") and choose.flag("regression", 4)
    ):
        loss = _regression(choose, family, domain)
    else:
        interior = nondegenerate or not choose.flag("minimum outside")
        loss = population_convex_loss(
            choose, family, domain, interior, strongly_convex, indefinite, varied_hessians
        )
    instance = shared_instance(loss.rescaled(*parts.rescaling(choose)))
    # A solver failure is for whoever uses the minimum to report, and must not stop the draw.
    with contextlib.suppress(SolverFailure):
        if nondegenerate and "conditioning" in choose.made and not instance.meets(Assumption.NONDEGENERATE):
            # Too ill-conditioned to be certified. A parabola around its minimum mends that.
            instance = shared_instance(_with_parabola(instance))
    return parts.loosened(choose, instance)
