"""A user's own class of loss goes through a check, its printing and its minima."""

from dataclasses import dataclass

import numpy as np
import pytest

from riskbounds import GD, Options, check, claim, distance
from riskbounds.losses import (
    Constants,
    Domain,
    Instance,
    InvalidInput,
    LinearModel,
    Loss,
    RankOne,
    RidgeLoss,
    TorchLoss,
    WrongConstant,
    box,
    minimize,
)
from riskbounds.losses.descriptions import describe
from riskbounds.losses.solvers.global_minima import global_minima
from riskbounds.strategies import points, steps

W = box([1])
ONE = np.ones((1, 1))


@dataclass
class Distance(Loss):
    domain: Domain
    masses: np.ndarray
    centers: np.ndarray

    @property
    def constants(self):
        far = self.domain.radius + np.linalg.norm(self.centers, axis=1).max()
        return Constants(M=far**2 / 2, L0=far, L1=1, L2=0, mu=1)

    def at_atoms(self, order, atoms, points):
        v = points - self.centers[atoms]
        return ((v * v).sum(axis=-1) / 2, v, np.eye(self.d) + 0 * v[..., None])[order]


@dataclass(eq=False)
class NamedRidges(RidgeLoss):
    name: str = "mine"


class Regression(LinearModel):
    pass


class DoubleWell(RankOne):
    pass


CENTERS = np.array([[0.0], [1.0]])
FAMILIES = {
    "Distance(masses=[1., 1.], centers=[[0.], [1.]])": Distance(W, [1, 1], CENTERS),
    "(w - 1)^2/2": NamedRidges(W, [1, 1], ("square",) * 2, [[1], [1]], [0, -1], np.eye(2)),
    "(<x, w> + b)^2/2": Regression("square", [[1], [1]], [0, -1], W, [1, 1]),
    "w^4/4": DoubleWell(
        masses=[1], domain=W, spectrum=[0.25], basis=ONE, matrix_noise=[[0]], slope_noise=[[0]]
    ),
}


@pytest.mark.parametrize(("formula", "family"), FAMILIES.items(), ids=FAMILIES)
def test_a_subclass_is_printed_solved_and_checked(formula, family):
    instance = Instance(family)
    assert formula in "\n".join(describe(instance))
    assert instance.minima.points[0] == pytest.approx([0.5])

    @claim("descent", problem=instance, w0=points, t=steps(high=4))
    def descent(problem, w0, t):
        return problem.risk(GD(1 / problem.L1, w0).run(problem, t)) <= problem.risk(w0) + problem.M / 8

    assert check(descent, Options(effort="quick")).verdict == "holds"


def test_minimize_takes_any_loss():
    assert minimize(Distance(W, [1, 1], CENTERS), [[0.75, 0.25]]).points[0] == pytest.approx([0.25])


class Understated(Distance):
    @property
    def constants(self):
        return super().constants._replace(L1=0.5, mu=0)


class Miscalculated(Distance):
    def at_atoms(self, order, atoms, points):
        return super().at_atoms(order, atoms, points) / (2 if order == 0 else 1)


def test_a_false_constant_is_no_refutation():
    @claim("smooth", problem=Understated(W, [1, 1], CENTERS), w=points, v=points)
    def smooth(problem, w, v):
        return distance(problem.gradient(w), problem.gradient(v)) <= problem.L1 * distance(w, v)

    with pytest.raises(WrongConstant, match=r"L1 = 0\.5 was declared"):
        check(smooth, Options(effort="quick"))


def test_a_gradient_that_does_not_fit_the_value_is_named():
    Distance(W, [1, 1], CENTERS).audit(CENTERS)
    with pytest.raises(WrongConstant, match=r"the gradient of atom z\d does not fit its value"):
        Miscalculated(W, [1, 1], CENTERS).audit(CENTERS)


@pytest.mark.parametrize("family", [RidgeLoss, NamedRidges, LinearModel, TorchLoss])
@pytest.mark.parametrize("method", ["at_atoms", "derivative", "constants"])
def test_a_family_cannot_be_given_another_function(family, method):
    mixin = type("Mixin", (), {method: lambda *_: 0.0})
    with pytest.raises(InvalidInput, match=rf"Other cannot override \w+\.{method}.*subclass Loss"):
        type("Other", (mixin, family), {})


def test_a_penalty_does_not_run_the_constructor_of_a_subclass_again():
    class Parabola(RidgeLoss):
        def __init__(self, lowest):
            super().__init__(W, [1], ("square",), [[1]], [-lowest], [[1]])

    assert global_minima(Parabola(0.5), ONE, l2=1.0).points[0] == pytest.approx([0.25])


def test_a_subclass_that_skips_the_setup_is_told_so():
    @dataclass
    class Hasty(Distance):
        def __post_init__(self):
            pass

    with pytest.raises(InvalidInput, match=r"Hasty must .* call super\(\).__post_init__\(\)"):
        Instance(Hasty(W, [1, 1], CENTERS))


def test_a_field_that_the_base_would_overwrite_is_refused():
    @dataclass
    class Clashing(Distance):
        atoms: np.ndarray

    with pytest.raises(InvalidInput, match="cannot have a field 'atoms'"):
        Clashing(W, [1, 1], CENTERS, CENTERS)
