"""Floats that are off by more than float64's rounding: estimates, and results of coarser types."""

import math
import struct

import numpy as np
import pytest
import torch
from hypothesis import strategies as st

from riskbounds import (
    GD,
    Adam,
    AMSGrad,
    E,
    InvalidInput,
    Options,
    check,
    claim,
    distance,
    exp,
    log,
    norm,
    sample_mean,
    total,
)
from riskbounds.claims.coarse_types import coarsest_spacing
from riskbounds.claims.mentions import mentioned
from riskbounds.strategies import (
    convex_functions,
    convex_problems,
    distributions,
    points,
    reals,
    sample_sizes,
    scales,
    sequences,
    smooth_functions,
    steps,
)

SAMPLED = {"X": distributions(0, 1), "n": sample_sizes(100, 100_000)}
SCORES, NUMBER = {"a": sequences(-5, 5, 2, 10)}, {"x": reals(-2, 2)}


def verdict_of(function, draws, scale=1.0):
    return check(claim("lossy", **draws)(function), Options(effort="quick", scale_bound=scale)).verdict


def hidden_float32(value):
    return struct.unpack("f", struct.pack("f", value))[0]


@pytest.mark.parametrize(
    ("function", "draws"),
    [
        (lambda a: torch.logsumexp(torch.tensor(a.value.tolist()), 0).item() == log(total(exp(a))), SCORES),
        (lambda x: float(np.log(np.cosh(np.float32(x.value)))) <= x**2 / 2, NUMBER),
        (lambda x: math.pi * hidden_float32(math.exp(x.value)) == math.pi * exp(x), NUMBER),
        (
            lambda x: x * (math.e * torch.tensor(1.05).log().item()) == x * exp(1) * log(1.05),
            {"x": scales(1, 9)},
        ),
        (lambda X, n: E(sample_mean(X, n)).value == E(X), SAMPLED),
        (lambda X, n: E(X) + E(sample_mean(X, n)).value - E(sample_mean(X, 2 * n)).value <= E(X), SAMPLED),
    ],
    ids=["torch", "numpy", "hidden", "constant", "sampled", "two sampled"],
)
def test_a_lossy_float_refutes_a_false_claim_and_no_true_one(function, draws):
    assert verdict_of(function, draws) != "refuted"
    assert verdict_of(function, draws, scale=0.95) == "refuted"


def integrals_by_parts(t):
    integral = 1 - math.exp(-1)
    for k in range(1, int(t) + 1):
        integral = 1 - k * integral
    return abs(integral) <= 1 / (t + 1)


def doubling_map(t):
    x = 0.1
    for _ in range(4 * int(t)):
        x = 2 * x % 1
    return x == 0.6 + 0 * t


@pytest.mark.parametrize("function", [integrals_by_parts, doubling_map])
def test_a_loop_that_amplifies_one_rounding_refutes_nothing(function):
    assert verdict_of(function, {"t": steps(high=40)}) != "refuted"
    assert verdict_of(function, {"t": steps(high=40)}, scale=0.5) == "refuted"


@pytest.mark.parametrize("kept", [[lambda x: x], {"step": (lambda x: x,)}], ids=["list", "dict"])
def test_a_function_in_a_collection_counts_as_the_claims_own_code(kept):
    inner = kept[0] if isinstance(kept, list) else kept["step"][0]
    assert inner.__code__ in mentioned(lambda x: kept)


def test_a_float32_in_a_list_is_noticed():
    tenths = [np.float32(0.1)]
    assert coarsest_spacing(lambda x: tenths[0] * x, {}, list) == np.finfo(np.float32).eps


def test_a_list_of_random_outcomes_refutes_nothing():
    with pytest.raises(InvalidInput, match="without their chances"):
        verdict_of(lambda X, n: np.mean(sample_mean(X, n).value) <= E(X), SAMPLED)


def test_a_tiny_violation_shows_in_the_printed_sides():
    declared = claim("tiny", x=st.just(22.5))(lambda x: x + 2e-8 <= x)
    assert "left  = 22.50000002" in str(check(declared, Options(effort="quick")).witness)


@pytest.mark.parametrize(
    "function",
    [
        lambda t: -np.log(0.5 ** int(t)) <= 0.7 * t,
        lambda t: math.log(math.prod([2.0] * int(t))) <= 0.7 * t,
        lambda t: 4**t / (2 * t**0.5) <= math.comb(2 * int(t), int(t)),
    ],
    ids=["underflow", "overflow", "huge integer"],
)
def test_a_number_beyond_the_range_of_floats_refutes_nothing(function):
    assert verdict_of(function, {"t": steps(high=5000)}) == "holds"
    assert verdict_of(function, {"t": steps(high=5000)}, scale=0.5) == "refuted"


def test_a_step_that_jumps_at_a_computed_start_refutes_nothing():
    def stays(f, t):
        return distance(Adam(0.1, f.minimum).run(f, t), f.minimum) <= 0.001

    assert verdict_of(stays, {"f": convex_functions(strongly=True), "t": steps(high=100)}) != "refuted"


def test_runs_that_part_and_meet_again_on_the_boundary_refute_nothing():
    def stays(p):
        return p.gap(AMSGrad(0.5, p.minimum, order="full").run(p, 5)) <= 1e-9 * p.L1

    problems = convex_problems(strongly_convex=True, max_d=1)
    for seed in range(3):
        assert (
            check(claim("stays", p=problems)(stays), Options(effort="quick", seed=seed)).verdict != "refuted"
        )


LARGE = 1e16
LOST_AT_IMPORT = math.sqrt(LARGE + 1) - 1e8


def lost_in_a_helper():
    return (1e16 + 1) - 1e16


def muller(steps):
    """It tends to 6, and with any rounding to 100."""
    a, b = 2, -4
    for _ in range(steps):
        after = 111 - 1130 / b
        after += 3000 / (a * b)
        a, b = b, after
    return abs(a)


def in_float32(f, x, t):
    coarse = GD(1 / f.L1, x, schedule=lambda k: np.float32(1) / np.sqrt(np.float32(k + 1)))
    return norm(GD(1 / f.L1, x, 0.5).run(f, t)) == norm(coarse.run(f, t))


def through_a_schedule(f, x):
    method = GD(1 / f.L1, x, schedule=lambda k: 1e-12 / (1 - (1 - 1e-12) ** (k + 1)))
    return distance(method.run(f, 1), x) == norm(f.gradient(x)) / f.L1


@pytest.mark.parametrize(
    ("function", "draws"),
    [
        (lambda x: x * (math.sqrt(1e16 + 1) - 1e8) >= x / (2e8 + 1), {"x": reals(1, 2)}),
        (lambda x: x * LOST_AT_IMPORT >= x / (2e8 + 1), {"x": reals(1, 2)}),
        (lambda x: x * lost_in_a_helper() >= x, {"x": reals(1, 2)}),
        (through_a_schedule, {"f": convex_functions(), "x": points}),
        (in_float32, {"f": smooth_functions(), "x": points, "t": steps(1, 60)}),
        (
            lambda f, x: norm(GD(np.float32(0.3) / f.L1, x).run(f, 2)) == norm(GD(0.3 / f.L1, x).run(f, 2)),
            {"f": smooth_functions(), "x": points},
        ),
        (
            lambda x, t: x * abs(np.sign(np.sin(np.pi * int(t)))) <= 0 * x,
            {"x": reals(1, 2), "t": steps(1, 6)},
        ),
        (lambda x: x * (2 if math.cos(math.pi / 2) > 0 else 1) <= x, {"x": reals(1, 2)}),
        (lambda x, t: x * muller(t) <= 19 * x, {"x": reals(1, 2), "t": steps(1, 300)}),
        (lambda x: x * muller(60) <= 19 * x, {"x": reals(1, 2)}),
        (lambda x: x * math.ceil(0.07 * 100) <= 7 * x, {"x": reals(1, 2)}),
        (lambda x: x < x * (1 + 1e-17), {"x": reals(1, 2)}),
        (lambda x: x < x + 1e-200 * 1e-200, {"x": reals(1, 2)}),
        (lambda x: x < x * math.exp(1e-20), {"x": reals(1, 2)}),
    ],
    ids=[
        "compiled",
        "imported",
        "helper",
        "schedule",
        "coarse schedule",
        "coarse rate",
        "sign",
        "branch",
        "recurrence",
        "fixed recurrence",
        "ceiling",
        "tie",
        "underflow",
        "call",
    ],
)
def test_the_rounding_of_constants_and_settings_refutes_nothing(function, draws):
    assert verdict_of(function, draws) != "refuted"
    assert LOST_AT_IMPORT == lost_in_a_helper() == 0, "the file is left as it was"


def test_a_sum_of_constants_hides_no_violation():
    assert (
        verdict_of(lambda x, t: x * muller(t) <= 18 * x, {"x": reals(1, 2), "t": steps(1, 300)}) == "refuted"
    )
    assert verdict_of(lambda x: x < x * (1.5 - 0.5), {"x": reals(1, 2)}) == "refuted"
    assert verdict_of(lambda x: x * (1 - 1e-3) >= x * (math.sqrt(2) - 0.415), {"x": reals(1, 2)}) == "refuted"
