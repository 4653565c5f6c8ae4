"""A claim's own draws, against plain enumeration and closed forms."""

import itertools
import random

import numpy as np
import pytest
import scipy.stats

from riskbounds import (
    SGD,
    Adam,
    E,
    HeavyBall,
    InvalidInput,
    Options,
    P,
    Problem,
    array,
    check,
    claim,
    coin,
    count_up,
    distance,
    draw,
    given,
    mean,
    norm,
    random_index,
    random_indices,
    random_sign,
    sequence,
    total,
    unit_vector,
)
from riskbounds.claims.inequalities import inequalities_of
from riskbounds.losses import Distribution, Instance, box, quadratic, whole_space
from riskbounds.model.means import random_number
from riskbounds.quantities.draws import distinct_indices
from riskbounds.quantities.refining import refine
from riskbounds.strategies import convex_problems, points, reals, training_sets
from riskbounds.trials.interruptions import TooCostly, Undecided
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

CENTERS = np.array([-1.0, 0.25, 1.0])


@pytest.fixture(autouse=True)
def trial():
    with Trial(Settings()).active() as one:
        yield one


def squares(domain=None, masses=(1, 1, 1)):
    """f_i(w) = w^2 / 2 - CENTERS[i] w."""
    return Problem(
        Instance(quadratic(domain or whole_space(1), masses, np.ones((3, 1, 1)), -CENTERS[:, None]))
    )


def encloses(quantity, truth, width=1e-11):
    assert quantity.low <= truth + 1e-13
    assert truth - 1e-13 <= quantity.high
    assert quantity.high - quantity.low <= width


def random_program(rng):
    """Draws, and sums and products that use them again in any order."""
    sizes = [rng.choice((1, 2, 3)) for _ in range(rng.randint(1, 5))]
    steps = [(rng.choice("+-*"), rng.random(), rng.random()) for _ in range(6)]

    def run(values):
        values = list(values)
        for sign, first, second in steps:
            a, b = (values[int(share * len(values))] for share in (first, second))
            values.append((a + b if sign == "+" else a - b if sign == "-" else a * b) / 2)
        return values[-1] + values[-2] * values[0]

    return sizes, run


@pytest.mark.parametrize("seed", range(40))
def test_random_programs_agree_with_plain_enumeration(seed):
    sizes, run = random_program(rng := random.Random(seed))
    table = np.array([run(one) for one in itertools.product(*map(range, sizes))]).reshape(sizes)
    result = run(draws := [random_index(size) for size in sizes])
    encloses(E(result), table.mean())
    some = tuple(i for i in range(len(sizes)) if rng.random() < 0.5)
    given_the_rest = E(result, over=[draws[i] for i in some])
    encloses(E(given_the_rest**2), (table.mean(axis=some) ** 2).mean())
    refine([again := E(given_the_rest * result)])
    encloses(again, (table.mean(axis=some, keepdims=True) * table).mean())


def test_a_draw_keeps_its_outcome_when_the_outcomes_become_too_many_to_list():
    signs = [random_sign() for _ in range(30)]
    early, late = sum(signs[:10]), sum(signs[10:])
    assert not np.any((sum(signs) - late - early).estimate)
    encloses(E(sum(signs) * signs[3]), 1, width=3)
    encloses(E(early**2), 10)


def test_chances_may_depend_on_the_past():
    for balls, width in ((6, 1e-9), (20, 0.1)):
        red = 1
        for k in range(balls):
            red = red + coin(red / sequence([k + 2])[0])
        # In Polya's urn, every number of red balls is equally likely.
        encloses(P(red <= 2), 2 / (balls + 1), width)


def test_an_outcome_without_a_chance_does_not_happen():
    i = random_index(chances=[0, 0.25, 0.75])
    assert inequalities_of(i >= 1, 1)[0].ratio <= 1
    encloses(E(i), 1.75)


@pytest.mark.parametrize(("n", "b", "width"), [(4, 2, 1e-11), (5, 5, 1e-11), (12, 6, 0.3), (1000, 3, 0.3)])
def test_minibatches(n, b, width):
    x = (count_up(0, n - 1) - (n - 1) / 2) / n
    variance = (n * n - 1) / (12 * n * n)
    encloses(E(mean(x[random_indices(n, b)]) ** 2), variance * (n - b) / (b * (n - 1)), width)
    encloses(E(mean(x[random_indices(n, b, replace=True)]) ** 2), variance / b, width)


@pytest.mark.parametrize("n", [3, 9])
def test_distinct_indices_are_uniform(n):
    rows = distinct_indices(np.random.default_rng(0), n, 20_000, 2)
    counts = np.bincount(rows @ [n, 1], minlength=n * n).reshape(n, n)
    assert not counts.diagonal().any()
    assert scipy.stats.chisquare(counts[~np.eye(n, dtype=bool)]).pvalue > 1e-3


def test_a_condition_goes_with_the_right_outcomes():
    i, j = random_index(2), random_index(2)
    assert inequalities_of((i + j <= 1).on(j <= 0), 1)[0].ratio <= 1
    assert inequalities_of((i <= 0.5).on(j <= 0), 1)[0].ratio > 1


def test_a_loop_is_the_built_in_optimizer():
    f = squares(masses=(1, 2, 5))
    x = f.point([1.0])
    for _ in range(4):
        x = x - 0.5 * draw(f).gradient(x)
    encloses(E(norm(x) ** 2), E(norm(SGD(0.5, [1.0]).run(f, 4)) ** 2).estimate)
    assert E(x).value == pytest.approx(1 / 16 + 15 / 16 * CENTERS @ [1, 2, 5] / 8)


def test_a_random_coordinate():
    v, i = array([1, 2, 6]), random_index(3)
    encloses(E(v.coordinate(i)), 3)
    encloses(distance(3 * E(v.coordinate(i) * unit_vector(3, i)), v), 0)


def test_a_table_of_gradients():
    f = squares()
    table, i = f[count_up(0, 2)].gradient([0.0]), random_index(3)
    changed = table.replaced(i, f[i].gradient([1.0]))
    encloses(E(total(changed).coordinate(0)), 1 - CENTERS.sum())
    encloses(E(distance(changed[i], table[i])), 1)


@pytest.mark.parametrize(("n", "width"), [(3, 1e-11), (10**6, 0.5)])
def test_a_point_of_a_random_training_set_is_a_point_of_the_population(n, width):
    f = squares(box([1]), (1, 2, 5))
    S = f.samples(n)
    first, second = (S[i].gradient([0.0]).coordinate(0) for i in random_indices(n, 2))
    encloses(E(first * second), (CENTERS @ [1, 2, 5] / 8) ** 2, width)


def test_coupled_sets_differ_at_the_fewest_indices():
    f = squares(box([1]))
    S, T = f.coupled(f.training_set(3, 1, 0), f.training_set(1, 1, 2))
    i, sgd = random_index(4), SGD(1.0)
    encloses(E(distance(S[i].gradient([0.0]), T[i].gradient([0.0]))), 1)
    encloses(E(distance(sgd.run(S, 3), sgd.run(T, 3))), 1)
    encloses(E(S[i].risk([0.5])), S.risk([0.5]).estimate)


@pytest.mark.parametrize(("steps", "width"), [(2, 1e-9), (5, 0.3), (30, 0.3)])
def test_independent_runs(steps, width):
    f = squares(box([1]))
    x, y = (SGD(1.0, stream=stream).run(f, steps) for stream in (0, 1))
    encloses(E(distance(x, y) ** 2), 2 * CENTERS.var(), width)
    encloses(E(distance(x, SGD(1.0).run(f, steps)) ** 2), 0, width)
    with pytest.raises(InvalidInput, match="stream="):
        distance(x + y, SGD(1.0).run(f, steps + 1))


def test_a_run_from_a_random_start_has_new_noise():
    f = squares(box([2]))
    x = random_sign() * f.point([1.0])
    for _ in range(3):
        x = SGD(0.5, f.project(x)).run(f, 1) + random_sign() * f.point([0.1])
    noise = CENTERS.var() / 4 + 0.01
    truth = 1 / 64 + noise * (1 + 1 / 4 + 1 / 16) + (7 / 8 * CENTERS.mean()) ** 2
    assert E(norm(x) ** 2).estimate == pytest.approx(truth, rel=0.05)


@pytest.mark.parametrize("steps", [2, 30])
def test_runs_stay_coupled_if_a_start_is_random(steps):
    f = squares(box([4]))
    shifted = SGD(0.5, random_sign() * f.point([1.0])).run(f, steps)
    apart = distance(shifted, SGD(0.5).run(f, steps))
    assert apart.estimate == pytest.approx(0.5**steps)


def test_workers_part_from_one_warm_start():
    f = squares(box([4]))
    warm = SGD(0.5).run(f, 2)
    x, y = (SGD(1.0, warm, stream=stream).run(f, 1) for stream in (1, 2))
    encloses(E(distance(x, y) ** 2), 2 * CENTERS.var(), 1e-9)
    encloses(E(x @ warm), E(x).value[0] * E(warm).value[0], 1e-9)


@pytest.mark.parametrize(("n", "steps"), [(2, 2), (5, 3), (500, 12)])
def test_a_loop_on_neighbouring_sets_is_the_built_in_optimizer(n, steps):
    f = squares(box([1]))
    S, T = f.neighbours(n)
    x = y = f.point([0.0])
    for _ in range(steps):
        i = random_index(n)
        x, y = (f.project(w - 0.5 * own[i].gradient(w)) for w, own in ((x, S), (y, T)))
    u, v = (SGD(0.5).run(own, steps) for own in (S, T))
    truth = (1 - 0.5**steps) * np.abs(CENTERS - CENTERS[:, None]).mean() / n
    for apart in (
        distance(x, y),
        distance(u, v) * 2 * coin(),
        distance(draw(S).gradient(u), draw(S).gradient(v)) * 0 + distance(u, v),
    ):
        encloses(E(apart), truth, 0.5)


def test_a_program_without_facts_gives_a_counterexample():
    def no_variance(p, S, w):
        return E(norm(draw(S).gradient(w)) ** 2) <= norm(S.gradient(w)) ** 2

    stated = claim("no-variance", p=convex_problems(), S=training_sets, w=points)(no_variance)
    assert check(stated, Options(effort="quick")).verdict == "refuted"


@pytest.mark.parametrize("n", [4, 10**6])
def test_limits_over_sets_and_draws_miss_no_more_often_than_they_may(n):
    f, misses = squares(box([1])), 0
    for seed in range(30):
        with Trial(Settings(seed=seed, rows=256, error_chance=0.2)).active():
            # The draws matter and the set hardly does, so draws that sets shared would give too narrow limits.
            chance = P(total(random_sign(13)) + 0 * f.samples(n).risk([0.0]) >= 0.5)
        misses += not chance.low <= 0.5 <= chance.high
        assert chance.high - chance.low < 0.7
    assert misses <= 6


def test_whole_number_arithmetic_on_an_index():
    encloses(E(sequence([1, 2, 6])[(random_index(2) + random_index(2) + 1) % 3]), (2 + 2 * 6 + 1) / 4)


@pytest.mark.parametrize(
    ("order", "share"),
    [("independent", 1 / 2), ("subsets", 1 / 4), ("reshuffled", 1 / 4), ("shuffled once", 1 / 4)],
)
@pytest.mark.parametrize(("steps", "width"), [(2, 1e-9), (25, 0.1)])
def test_the_variance_of_an_optimizer_s_minibatch(order, share, steps, width):
    S = squares(box([1])).training_set(1, 1, 1)
    x = SGD(1.0, order=order, batch_size=2).run(S, steps)
    encloses(E((x.coordinate(0) - CENTERS.mean()) ** 2), share * CENTERS.var(), width)


@pytest.mark.parametrize("method", [SGD, HeavyBall, Adam])
def test_a_batch_of_all_points_is_the_full_gradient(method):
    S = squares(box([1])).training_set(2, 0, 1)
    ours, full = (
        method(0.1, **one).trace(S, 4) for one in ({"order": "subsets", "batch_size": 3}, {"order": "full"})
    )
    assert E(ours.w).value == pytest.approx(full.w.value)
    assert E(ours.losses).value == pytest.approx(full.losses.value)
    assert E(ours.regret).value == pytest.approx(full.regret.value)


def test_a_recurrence_along_the_steps_gives_an_optimizer_s_state():
    trace = Adam(0.1, beta1=0.5, order="independent").trace(squares(box([1])), 3)
    averages = list(itertools.accumulate(trace.gradients, lambda m, g: (m + g) / 2, initial=0))
    encloses(E(total(distance(sequence(averages[1:]), trace.state["m"]))), 0, 1e-9)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda f: draw(scipy.stats.norm()), "norm: a draw must have finitely many outcomes"),
        (lambda f: draw([1, 2]), r"x\[random_index"),
        (lambda f: [1, 2][random_index(2)], "sequence"),
        (lambda f: f[random_index(4)].risk([0.0]), "indices 0 to 2, but i1 can be 3"),
        (lambda f: f[random_index(3) / 2].risk([0.0]), "whole number"),
        (lambda f: squares(masses=(1, 2, 3))[0], "no finite sum"),
        (lambda f: f.samples(3)[0].risk([0.0]), "have no order"),
        (lambda f: random_indices(2, 3), "from 1 to 2"),
        (lambda f: random_index(chances=[0.5, 0.6]), "add up to 1"),
        (lambda f: coin(1.5), "from 0 to 1"),
        (lambda f: 1 if coin() else 0, "no single truth value"),
        (lambda f: E(x := coin() + coin(), over=x), "a draw such as"),
        (lambda f: E(coin((a := coin()) / 2), over=a), "keep a later one"),
        (lambda f: SGD(1.0, order="subsets", batch_size=4).run(f, 1), "does not fit"),
    ],
)
def test_a_slip_is_named(slip, message):
    with pytest.raises(InvalidInput, match=message):
        slip(squares())


def test_what_samples_cannot_show_is_left_open():
    walk = sum(random_sign() for _ in range(40))
    with pytest.raises(Undecided):
        given(walk <= 38)
    with pytest.raises(Undecided):
        E(walk * (sign := random_sign()), over=sign)
    given(walk <= 41)


def test_memory_is_bounded(trial):
    with pytest.raises(TooCostly):
        sum(random_sign() for _ in range(10_000))
    assert trial.findings.draws < 2000


def test_noise_from_numpy_is_refused_unless_it_is_a_constant():
    def stated(seed):
        return claim("noise", a=reals(1, 2))(lambda a: a * abs(np.random.default_rng(seed).normal()) <= 20)

    with pytest.raises(InvalidInput, match=r"draws with normal.*Gaussian"):
        check(stated(None), Options(effort="quick"))
    assert check(stated(0), Options(effort="quick")).verdict != "refuted"


@pytest.mark.parametrize(("length", "width"), [(5, 1e-11), (50, 0.1)])
def test_a_path_of_draws(length, width):
    X = random_number(Distribution([0, 1], [3, 1]), "X")
    encloses(
        P(total(draw(X, length)) <= length // 5), scipy.stats.binom.cdf(length // 5, length, 0.25), width
    )
    encloses(P(total(random_sign(length)) >= 1), scipy.stats.binom.sf(length // 2, length, 0.5), width)
