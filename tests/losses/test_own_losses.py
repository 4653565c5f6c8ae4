import runpy

import cvxpy as cp
import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from riskbounds import GD, Options, check, claim, distance
from riskbounds.losses import (
    Assumption,
    Instance,
    InvalidInput,
    LinearModel,
    WrongConstant,
    box,
    curvature_profile,
    l1_ball,
    l2_ball,
    linear_model,
    logistic,
    quadratic,
    ridge,
    torch_loss,
)
from riskbounds.losses.solvers.global_minima import global_minima
from riskbounds.results import storage, witnesses
from riskbounds.results.records import Results, write_results
from riskbounds.strategies import points, ridge_problems, steps

RNG = np.random.default_rng(0)
ROWS = RNG.normal(size=(7, 3))
SQUARES = float((ROWS**2).sum(axis=1).max())
QUICK = Options(effort="quick")


def softplus(w, z):
    return torch.log1p(torch.exp(-z @ w))


def softplus_ridge(u):
    return torch.log1p(torch.exp(u))


@pytest.fixture(scope="module", params=["torch", "table", "ridge"])
def twin(request):
    """The built-in logistic loss on ROWS, written as a user would."""
    if request.param == "torch":
        return torch_loss(softplus, ROWS, l1_ball(3), convex=True, L1=SQUARES / 4, L2=SQUARES**1.5 / 10)
    link = (
        "logistic"
        if request.param == "table"
        else ridge(softplus_ridge, convex=True, L0=1, L1=1 / 4, L2=1 / 10)
    )
    return LinearModel(link, -ROWS, np.zeros(7), l1_ball(3), np.ones(7))


def test_it_agrees_with_the_built_in_loss(twin):
    built_in, w = logistic(l1_ball(3), np.ones(7), ROWS), l1_ball(3).project(RNG.normal(size=(4, 1, 3)))
    frequencies = RNG.multinomial(5, np.ones(7) / 7, 6) / 5
    for order in range(3):
        np.testing.assert_allclose(
            twin.derivative(order, frequencies, w), built_in.derivative(order, frequencies, w), atol=1e-14
        )
        np.testing.assert_allclose(
            twin.at_atoms(order, np.arange(7), w), built_in.at_atoms(order, np.arange(7), w), atol=1e-14
        )
    assert all(
        ours >= theirs * (1 - 1e-12)
        for ours, theirs in zip(twin.constants[:4], built_in.constants[:4], strict=True)
    )
    ours, theirs = global_minima(twin, frequencies, l2=0.1), global_minima(built_in, frequencies, l2=0.1)
    assert (np.linalg.norm(ours.points - theirs.points, axis=1) <= ours.radii + theirs.radii).all()
    assert ours.radii.max() < 1e-8


def test_the_minimum_of_a_table_is_scikit_learns_and_cvxpys():
    x = RNG.normal(size=(500, 4))
    y = x[:, 0] + RNG.logistic(size=500) > 0
    fitted = LogisticRegression(alpha=500 * 0.1, fit_intercept=False, tol=1e-12).fit(x, y).coef_[0]
    np.testing.assert_allclose(
        Instance(linear_model(x, y, "logistic", radius=5, l2=0.1)).minima.points[0], fitted, atol=1e-6
    )
    w = cp.Variable(4)
    cp.Problem(cp.Minimize(cp.sum_squares(x @ w - x[:, 1] - 1)), [cp.norm(w, 1) <= 0.5]).solve(cp.CLARABEL)
    np.testing.assert_allclose(
        Instance(linear_model(x, x[:, 1] + 1, domain=l1_ball(4, 0.5))).minima.points[0], w.value, atol=1e-5
    )


def test_separable_data_is_named_as_the_cause():
    separable = Instance(linear_model(ROWS, ROWS[:, 0] > 0, "logistic", radius=3))
    assert not separable.meets(Assumption.NONDEGENERATE)
    assert "linearly separable" in separable.why_not(Assumption.NONDEGENERATE)
    assert Instance(linear_model(ROWS, ROWS[:, 0] > 0, "logistic", radius=3, l2=0.5)).meets(
        Assumption.NONDEGENERATE
    )


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        (
            {"L1": 0.98 * SQUARES / 4},
            r"L1 = .* was declared, but atom z\d at w = \[.*\] and w' = \[.*\] needs at least",
        ),
        ({"L0": 0.5}, "L0 = 0.5 was declared"),
        ({"L1": 9, "L2": 0.01}, "L2 = 0.01 was declared"),
        ({"L1": 9, "M": 0.7}, "M = 0.7 was declared"),
        ({"L1": 9, "mu": 0.01}, "mu = 0.01 was declared"),
    ],
)
def test_a_wrong_constant_is_shown_by_two_points(declared, cause):
    with pytest.raises(WrongConstant, match=cause):
        torch_loss(softplus, ROWS, l2_ball(3), **declared)


def test_false_convexity_is_caught_for_losses_and_ridges():
    with pytest.raises(WrongConstant, match="not convex"):
        torch_loss(lambda w, z: torch.cos(z @ w), ROWS, l2_ball(3), convex=True, L1=SQUARES)
    with pytest.raises(WrongConstant, match="not convex"):
        ridge(torch.sin, convex=True, L1=1)


def test_a_wrong_constant_that_the_first_attack_misses_is_still_no_refutation():
    def spiked(w, z):
        return w @ w / 2 + 1e-9 * torch.exp(-(((w[0] - 0.3123456) / 1e-6) ** 2)) + 0 * z[0]

    loss = torch_loss(spiked, [[0]], box([1]), L1=1)

    @claim(
        "smooth",
        problem=loss,
        w=points,
        v=points,
        examples=[{"problem": loss, "w": np.array([0.3123456]), "v": np.array([0.3123463])}],
    )
    def declared(problem, w, v):
        return distance(problem.gradient(w), problem.gradient(v)) <= problem.L1 * distance(w, v)

    with pytest.raises(WrongConstant, match="L1 = 1 was declared"):
        check(declared, QUICK)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda w, z: w * z, r"one number, not the shape \(3,\)"),
        (lambda w, z: 1.0, "not float"),
        (lambda w, z: torch.sqrt(w @ z), "NaN or infinite at"),
        (lambda w, z: w[5], "raised IndexError"),
        (lambda w, z: (w @ z).float(), "float64"),
    ],
)
def test_a_bad_function_is_named(function, cause):
    with pytest.raises(InvalidInput, match=cause):
        torch_loss(function, ROWS, l2_ball(3), L0=100)


def test_a_claim_on_a_ridge_function_is_refuted_says_what_it_rests_on_and_replays(tmp_path):
    @claim(
        "too-fast",
        problem=ridge_problems(ridge(softplus_ridge, convex=True, L1=1 / 4), max_d=2),
        w0=points,
        t=steps(high=4),
    )
    def declared(problem, w0, t):
        return problem.gap(GD(1 / problem.L1, w0).run(problem, t)) <= problem.L1 * problem.D**2 / (100 * t)

    result = check(declared, QUICK)
    assert result.verdict == "refuted"
    assert (result.constants["L1"], result.constants["D"]) == ("derived from declared ones", "derived")
    write_results(tmp_path, Results([result], QUICK))
    assert witnesses.replay(witnesses.read(tmp_path / "witnesses/too-fast.json", declared)).ratio > 1


def test_constants_say_whether_they_hold_beyond_the_domain():
    parabola = Instance(quadratic(box([1]), [1], [[[2]]]))
    assert [parabola.holds_everywhere(name) for name in ("L1", "mu", "L0", "M")] == [True, True, False, False]
    steeper_outside = Instance(curvature_profile(box([1]), [1], [2, 3], [1, 5], [[0]]))
    assert not steeper_outside.holds_everywhere("L1")
    assert steeper_outside.declare(L1=5).holds_everywhere("L1")


def test_an_unknown_device_is_named():
    with pytest.raises(InvalidInput, match="cannot use the device 'gpu'"):
        torch_loss(softplus, ROWS, l2_ball(3), L0=100, device="gpu")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_cuda_gives_the_cpus_values():
    losses = [torch_loss(softplus, ROWS, l2_ball(3), L1=9, device=device) for device in ("cpu", "cuda")]
    np.testing.assert_allclose(
        *(loss.at_atoms(2, np.arange(7), np.full(3, 0.1)) for loss in losses), atol=1e-13
    )


def test_the_entries_of_a_gradient_share_no_memory():
    loss, frequencies = torch_loss(lambda w, z: w.sum(), [[0]], l2_ball(3), L0=2), np.ones(1)
    for gradient in (
        loss.derivative(1, frequencies, np.zeros(3)),
        loss.at_atoms(1, np.array(0), np.zeros(3)),
    ):
        gradient += [1, 2, 3]
        assert gradient.tolist() == [2, 3, 4]
    assert frequencies == 1


def test_a_witness_tells_apart_functions_that_differ_in_a_default():
    made = [torch_loss(lambda w, z, c=c: c * w[0], [[0]], box([1]), L0=3) for c in (1, 2)]
    reopened = [storage.decode(storage.encode(loss)) for loss in made]
    assert [loss.derivative(0, np.ones(1), np.ones(1)) for loss in reopened] == [1, 2]


def test_the_name_of_a_function_does_not_depend_on_other_files_or_on_earlier_runs(tmp_path):
    def names(stem, scale):
        (file := tmp_path / f"{stem}.py").write_text(f"def f(w, z, c=2): return {scale} * c * w[0]")
        return torch_loss(runpy.run_path(str(file))["f"], [[0]], box([1]), L0=9).function

    assert [names("one", 1), names("other", 2), names("one", 1)] == ["one.f", "other.f", "one.f"]
