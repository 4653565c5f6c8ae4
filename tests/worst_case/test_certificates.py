"""Certificates and counterexamples, as files that a user replays."""

import copy
import json
from fractions import Fraction

import numpy as np
import pytest

from riskbounds import InvalidInput, Options, check, claim
from riskbounds.claims.loading import load_claims
from riskbounds.losses import Interpolant, whole_space
from riskbounds.strategies import lipschitz_functions, points
from riskbounds.worst_case import certificates
from riskbounds.worst_case.settling import settle

CLAIMS = """
from riskbounds import GD, Nesterov, claim, distance, inf
from riskbounds.strategies import convex_functions, lipschitz_functions, points, steps

@claim("rate", f=convex_functions(), x=points, t=steps(1, 3))
def test_rate(f, x, t):
    return f.gap(GD(1 / f.L1, x).run(f, t)) <= f.L1 * distance(x, f.minimum) ** 2 / (4 * t + 2)

@claim("accelerated", f=convex_functions(), x=points, t=steps(1, 3))
def test_accelerated(f, x, t):
    return f.gap(Nesterov(1 / f.L1, x).run(f, t)) <= 2 * f.L1 * distance(x, f.minimum) ** 2 / (t + 1) ** 2

def subgradient(f, x):
    R = distance(x, f.minimum)
    return inf(f.gap(GD(R / f.L0 / 2, x).trajectory(f, 3)), over="steps") <= 0.4995 * f.L0 * R

test_free = claim("free", expect="refuted", f=lipschitz_functions(), x=points)(subgradient)
"""


@pytest.fixture(scope="module")
def claims(tmp_path_factory):
    (path := tmp_path_factory.mktemp("claims") / "test_certified.py").write_text(CLAIMS)
    return load_claims(path)


def checked(document, stated, folder):
    (path := folder / "proof.json").write_text(json.dumps(document))
    return certificates.read(path, stated).check()


@pytest.mark.parametrize("name", ["rate", "accelerated"])
def test_any_one_altered_weight_is_rejected(claims, name, tmp_path):
    proof = check(claims[name]).proof
    assert checked(proof["certificate"], claims[name], tmp_path) == proof["covers"]
    for fact in proof["certificate"]["proofs"][-1]["programs"][0]["weights"]:
        altered = copy.deepcopy(proof["certificate"])
        weights = altered["proofs"][-1]["programs"][0]["weights"]
        weights[fact] = str(Fraction(weights[fact]) * Fraction(1001, 1000))
        with pytest.raises(certificates.Rejected, match="at t = 3"):
            checked(altered, claims[name], tmp_path)


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (lambda one: one.update(scale_bound=0.999), certificates.Rejected),
        (lambda one: one["proofs"][0]["values"].update(t=2), certificates.Rejected),
        (lambda one: one["proofs"][0]["values"].update(t=[1]), certificates.Rejected),
        (lambda one: one["proofs"][0]["values"].clear(), certificates.Rejected),
        (lambda one: one["proofs"][0]["programs"].clear(), certificates.Rejected),
        (
            lambda one: one["proofs"][0]["programs"][0]["weights"].update({"f: descent lemma 0 1": "1"}),
            certificates.Rejected,
        ),
        (lambda one: one["proofs"][0]["programs"][0].update(factor="1/0"), InvalidInput),
        (lambda one: one["proofs"][0]["constants"]["f"].update(L1=-1), InvalidInput),
        (lambda one: one["proofs"].clear(), InvalidInput),
    ],
)
def test_so_is_a_certificate_that_claims_more(claims, change, error, tmp_path):
    change(document := check(claims["rate"]).proof["certificate"])
    with pytest.raises(error):
        checked(document, claims["rate"], tmp_path)


def test_the_command_saves_explains_and_replays(command, tmp_path):
    (tmp_path / "test_certified.py").write_text(CLAIMS)
    run = command("verify", "test_certified.py", "--report", "out")
    sentence = "proved for every convex, L1-smooth function, in every dimension, for t = 1 to 3"
    assert (run.returncode, f"rate: {sentence}" in run.stdout) == (0, True), run.stdout
    assert "interpolation for f" in (tmp_path / "out/index.html").read_text()
    results = {one["id"]: one for one in json.loads((tmp_path / "out/results.json").read_text())["claims"]}
    path = tmp_path / "out" / results["rate"]["proof"]["certificate"]
    assert results["free"]["proof"] is None
    assert command("replay", path).stdout == f"rate: {sentence}\n"
    assert (
        "counterexample confirmed" in command("replay", tmp_path / "out" / results["free"]["witness"]).stdout
    )

    path.write_text(path.read_text().replace('"rate"', '"accelerated"'))
    run = command("replay", path)
    assert (run.returncode, "accelerated: certificate rejected" in run.stdout) == (1, True)


def test_a_counterexample_is_a_table_in_the_dimensions_that_the_claim_allows(claims):
    def dimension(**limits):
        limited = claim("limited", f=lipschitz_functions(**limits), x=points)(claims["free"].function)
        found = settle(limited, Options()).witness
        return found and found.case.arguments["f"].d

    assert [dimension(), dimension(min_d=6, max_d=6), dimension(max_d=2)] == [4, 6, None]
    assert (
        "gradient"
        in settle(claims["free"], Options()).witness.case.arguments["f"].loss.describe().splitlines()[1]
    )


@pytest.mark.parametrize(("mu", "lowest"), [(0, False), (0, True), (0.25, False), (0.25, True), (-1, False)])
@pytest.mark.parametrize("seed", range(5))
def test_an_interpolant_is_in_its_class_whatever_its_table(mu, lowest, seed):
    rng = np.random.default_rng(seed)
    points, gradients = rng.normal(size=(2, 6, 3))
    gradients[0] = 0
    loss = Interpolant(whole_space(3), [1], points, gradients, rng.normal(size=6), mu, 1, lowest)
    x = np.vstack([points, rng.normal(size=(60, 3))])
    f, g = (loss.derivative(order, loss.probabilities, x) for order in (0, 1))
    steps = x[:, None] - x
    beyond = g[:, None] - g - mu * steps
    room = f[:, None] - f - np.vecdot(g + mu / 2 * steps, steps) - np.vecdot(beyond, beyond) / (2 * (1 - mu))
    assert room.min() > -1e-10
    assert f.argmin() == 0 and not g[0].any()


@pytest.mark.parametrize(("mu", "lowest"), [(0, False), (0, True), (0.25, False), (0.25, True), (-1, False)])
def test_an_interpolant_passes_through_a_table_that_its_class_allows(mu, lowest):
    points, curvatures = (
        np.vstack([np.zeros(2), np.random.default_rng(0).normal(size=(5, 2))]),
        np.array([0.3, 0.9]),
    )
    gradients, values = curvatures * points, (curvatures * points**2).sum(axis=1) / 2 + 7
    loss = Interpolant(whole_space(2), [1], points + 1, gradients, values, mu, 1, lowest)
    np.testing.assert_allclose(loss.derivative(0, loss.probabilities, points + 1), values, atol=1e-8)
    np.testing.assert_allclose(loss.derivative(1, loss.probabilities, points + 1), gradients, atol=1e-8)
