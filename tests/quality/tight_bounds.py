"""True bounds whose constants cannot be lowered by 5%, of every kind that the library is for."""

from riskbounds import (
    ERM,
    GD,
    SGD,
    E,
    P,
    claim,
    count_up,
    distance,
    dot,
    draw,
    exp,
    given,
    inf,
    log,
    mean,
    norm,
    running_total,
    sample_mean,
    sqrt,
    sup,
    total,
)
from riskbounds.strategies import (
    convex_functions,
    convex_problems,
    distributions,
    finite_sums,
    lipschitz_functions,
    noisy_gradients,
    pl_functions,
    points,
    reals,
    removals,
    replacements,
    sample_sizes,
    scales,
    sequences,
    smooth_functions,
    steps,
)

TIGHT = {}


def tight(**draws):
    """The claims are kept from pytest, which would check each at full size."""

    def declare(function):
        TIGHT[function.__name__] = lambda: claim(function.__name__, **draws)(function)
        return function

    return declare


def pairs(largest):
    return lambda problem: replacements(problem, max_n=largest)


# Smooth and convex.


@tight(f=convex_functions(), x0=points, t=steps(4, 64))
def drori_teboulle(f, x0, t):
    return f.gap(GD(1 / f.L1, x0).run(f, t)) <= f.L1 * distance(x0, f.minimum) ** 2 / (4 * t + 2)


@tight(f=convex_functions(), x0=points, t=steps(10_000, 100_000))
def long_drori_teboulle(f, x0, t):
    return drori_teboulle(f, x0, t)


@tight(f=convex_functions(), x0=points, h=reals(0.25, 1), t=steps(100, 1000))
def short_steps(f, x0, h, t):
    return f.gap(GD(h / f.L1, x0).run(f, t)) <= f.L1 * distance(x0, f.minimum) ** 2 / (4 * t * h + 2)


@tight(f=convex_functions(), x0=points, t=steps(1000, 10_000))
def last_gradient_from_distance(f, x0, t):
    return norm(f.gradient(GD(1 / f.L1, x0).run(f, t))) <= f.L1 * distance(x0, f.minimum) / (t + 1)


@tight(f=convex_functions(), x0=points, t=steps(4, 64))
def last_gradient_from_gap(f, x0, t):
    return norm(f.gradient(GD(1 / f.L1, x0).run(f, t))) ** 2 <= 2 * f.L1 * f.gap(x0) / (2 * t + 1)


@tight(f=convex_functions(), x0=points, t=steps(2, 6))
def optimized_gradient_method(f, x0, t):
    x, y, theta = x0, x0, 1
    for k in range(t):
        after, grown = x - f.gradient(x) / f.L1, (1 + sqrt(1 + (8 if k == int(t) - 1 else 4) * theta**2)) / 2
        x, y, theta = after + (theta - 1) / grown * (after - y) + theta / grown * (after - x), after, grown
    return f.gap(x) <= f.L1 * distance(x0, f.minimum) ** 2 / (2 * theta**2)


@tight(f=convex_functions(), x=points, y=points)
def cocoercivity(f, x, y):
    change = f.gradient(x) - f.gradient(y)
    return norm(change) ** 2 <= f.L1 * dot(change, x - y)


@tight(f=convex_functions(condition=100), x0=points, t=steps(20, 200))
def best_contraction(f, x0, t):
    x = GD(2 / (f.L1 + f.mu), x0).run(f, t)
    return distance(x, f.minimum) <= ((f.L1 - f.mu) / (f.L1 + f.mu)) ** t * distance(x0, f.minimum)


@tight(f=convex_functions(condition=10), x0=points, t=steps(4, 32))
def gap_contraction(f, x0, t):
    return f.gap(GD(1 / f.L1, x0).run(f, t)) <= (1 - f.mu / f.L1) ** (2 * t) * f.gap(x0)


@tight(f=convex_functions(condition=25), x=points)
def polyak_lojasiewicz(f, x):
    return f.gap(x) <= norm(f.gradient(x)) ** 2 / (2 * f.mu)


@tight(problem=convex_problems(max_d=8), x0=points, t=steps(2, 32))
def projected_descent(problem, x0, t):
    x = GD(1 / problem.L1, x0).run(problem, t)
    return problem.gap(x) <= problem.L1 * distance(x0, problem.minimum) ** 2 / (4 * t)


@tight(problem=convex_problems(max_d=8), x0=points, t=steps(5000, 20_000))
def long_projected_descent(problem, x0, t):
    return projected_descent(problem, x0, t)


# Not convex.


@tight(f=smooth_functions(), x=points, h=reals(0.25, 1.5))
def descent_lemma(f, x, h):
    gain = f.risk(x) - f.risk(GD(h / f.L1, x).run(f, 1))
    return h * (2 - h) / (2 * f.L1) * norm(f.gradient(x)) ** 2 <= gain


@tight(f=smooth_functions(), x=points, y=points)
def lower_model(f, x, y):
    return f.risk(y) + dot(x - y, f.gradient(y)) - f.risk(x) <= f.L1 / 2 * distance(x, y) ** 2


@tight(f=smooth_functions(), x0=points, t=steps(1, 4))
def least_gradient(f, x0, t):
    """Abbaszadehpeivasti, de Klerk and Zamani."""
    x = GD(1 / f.L1, x0).trajectory(f, t)
    return inf(norm(f.gradient(x)) ** 2, over="steps") <= 4 * f.L1 * f.gap(x0) / (3 * t + 2)


@tight(f=smooth_functions(), x0=points, t=steps(16, 48))
def long_least_gradient(f, x0, t):
    return least_gradient(f, x0, t)


@tight(f=smooth_functions(), x=points, y=points, h=reals(0.5, 1), t=steps(2, 4))
def expansion(f, x, y, h, t):
    return distance(GD(h / f.L1, x).run(f, t), GD(h / f.L1, y).run(f, t)) <= (1 + h) ** t * distance(x, y)


# Not smooth.


@tight(f=lipschitz_functions(), x0=points, t=steps(1, 3))
def best_subgradient_iterate(f, x0, t):
    R = distance(x0, f.minimum)
    x = GD(R / (f.L0 * sqrt(t + 1)), x0).trajectory(f, t)
    return inf(f.gap(x), over="steps") <= f.L0 * R / sqrt(t + 1)


@tight(f=lipschitz_functions(), x0=points, t=steps(2, 4))
def subgradient_regret(f, x0, t):
    R = distance(x0, f.minimum)
    return total(f.gap(GD(R / (f.L0 * sqrt(t)), x0).trajectory(f, t)[:-1])) <= f.L0 * R * sqrt(t)


@tight(f=lipschitz_functions(), x0=points, t=steps(200, 2000))
def tiny_subgradient_steps(f, x0, t):
    """Zamani and Glineur: the last iterate, for steps of up to R / (L0 s^2), where s^2 is about 2 t."""
    R = distance(x0, f.minimum)
    return f.gap(GD(R / (4 * t * f.L0), x0).run(f, t)) <= 3 / 4 * f.L0 * R


@tight(f=lipschitz_functions(), x=points, y=points)
def subgradient_jump(f, x, y):
    return distance(f.gradient(x), f.gradient(y)) <= 2 * f.L0


@tight(f=lipschitz_functions(), x=points, h=lambda f: scales(0.01, 1, unit=f.domain.radius / f.L0))
def subgradient_overshoot(f, x, h):
    after = GD(h, x).run(f, 1)
    return distance(after, f.minimum) ** 2 - distance(x, f.minimum) ** 2 + 2 * h * f.gap(x) <= (h * f.L0) ** 2


# Stochastic.


@tight(p=convex_problems(max_d=4), x=points, h=reals(0.25, 1))
def stochastic_descent(p, x, h):
    eta, after = h / p.L1, SGD(h / p.L1, x).run(p, 1)
    return E(p.risk(after) - p.risk(x) - dot(p.gradient(x), after - x)) <= p.L1 / 2 * (eta * p.L0) ** 2


@tight(p=convex_problems(max_d=4), x=points, n=sample_sizes(10, 1000))
def gradient_variance(p, x, n):
    return E(distance(p.samples(n).gradient(x), p.gradient(x)) ** 2) <= p.L0**2 / n


@tight(p=convex_problems(max_d=4), x0=points, t=steps(100, 1000))
def long_drift(p, x0, t):
    return E(distance(SGD(p.D / (2 * t * p.L0), x0).run(p, t), x0)) <= p.D / 2


@tight(p=convex_problems(max_d=4), h=scales(0.01, 0.1), t=steps(2, 6))
def diffusion(p, h, t):
    eta = h * p.D / p.L0
    given(eta <= 1 / p.L1)
    return E(distance(SGD(eta, p.minimum).run(p, t), p.minimum) ** 2) <= t * (eta * p.L0) ** 2


@tight(p=convex_problems(strongly_convex=True, max_d=4), n=sample_sizes(100, 10**5))
def mean_estimation(p, n):
    return E(distance(p.samples(n).minimum, p.minimum) ** 2) <= p.L0**2 / (p.mu**2 * n)


# Stability.


@tight(problem=convex_problems(max_d=4), pair=pairs(10**6), x0=points, h=scales(0.01, 2), t=steps(2, 6))
def sgd_stability(problem, pair, x0, h, t):
    (S, other), sgd = pair, SGD(h / problem.L1, x0)
    return E(distance(sgd.run(S, t), sgd.run(other, t))) <= 2 * problem.L0 * h * t / (problem.L1 * S.n)


@tight(problem=convex_problems(max_d=4), pair=pairs(10**6), x0=points, h=scales(0.01, 2), t=steps(50, 200))
def long_sgd_stability(problem, pair, x0, h, t):
    return sgd_stability(problem, pair, x0, h, t)


@tight(problem=convex_problems(max_d=4), pair=pairs(10**6), x0=points, h=scales(0.01, 2), t=steps(100, 1000))
def gd_stability(problem, pair, x0, h, t):
    (S, other), gd = pair, GD(h / problem.L1, x0)
    return distance(gd.run(S, t), gd.run(other, t)) <= 2 * problem.L0 * h * t / (problem.L1 * S.n)


@tight(problem=convex_problems(strongly_convex=True, max_d=4), pair=pairs(10**6))
def erm_stability(problem, pair):
    S, other = pair
    return distance(S.minimum, other.minimum) <= 2 * problem.L0 / (problem.mu * S.n)


@tight(
    problem=convex_problems(max_d=4),
    pair=lambda problem: removals(problem, max_n=10**6),
    l2=lambda problem: scales(2**-6, 2**6, unit=problem.L1),
)
def regularized_stability(problem, pair, l2):
    (S, smaller), f = pair, problem.f.risk
    w, v = ERM(l2=l2).run(S), ERM(l2=l2 * S.n / (S.n - 1)).run(smaller)
    return sup(abs(f(w) - f(v))) <= problem.L0**2 / (l2 * S.n)


# Concentration.


@tight(X=distributions(0, 1), level=reals(0.1, 0.9))
def markov(X, level):
    return P(X >= level) <= E(X) / level


@tight(X=distributions(-1, 1), gap=reals(0.1, 0.9))
def chebyshev(X, gap):
    return P(abs(X - E(X)) >= gap) <= E((X - E(X)) ** 2) / gap**2


@tight(X=distributions(0, 1), gap=reals(0.1, 0.9))
def cantelli(X, gap):
    variance = E((X - E(X)) ** 2)
    return P(X - E(X) >= gap) <= variance / (variance + gap**2)


@tight(X=distributions(0, 1), n=sample_sizes(10, 10**5))
def variance_of_a_mean(X, n):
    return E((sample_mean(X, n) - E(X)) ** 2) <= 1 / (4 * n)


@tight(X=distributions(0, 1), s=scales(0.1, 4))
def hoeffding_lemma(X, s):
    return log(E(exp(s * (X - E(X))))) <= s**2 / 8


@tight(X=distributions(0, 1), s=reals(0.5, 3))
def bennett_lemma(X, s):
    return log(E(exp(s * X))) - s * E(X) <= E(X**2) * (exp(s) - 1 - s)


@tight(X=distributions(0, 1), n=sample_sizes(20, 2000))
def fourth_moment(X, n):
    return E((sample_mean(X, n) - E(X)) ** 4) <= 3 / (16 * n**2)


# A claim's own draws.


@tight(f=finite_sums(min_n=2), x=points)
def expected_smoothness(f, x):
    term = draw(f)
    return E(distance(term.gradient(x), term.gradient(f.minimum)) ** 2) <= 2 * f.L1 * f.gap(x)


@tight(f=convex_functions(), g=noisy_gradients, h=reals(0.1, 1), t=steps(2, 8))
def random_walk_from_the_minimum(f, g, h, t):
    x = f.minimum
    for _ in range(t):
        x = x - h / f.L1 * g(x)
    return E(distance(x, f.minimum) ** 2) <= t * (h * g.sigma / f.L1) ** 2


@tight(f=pl_functions(), x=points)
def quadratic_growth(f, x):
    return f.pl / 2 * distance(x, f.minimum) ** 2 <= f.gap(x)


@tight(X=distributions(0, 1), t=steps(2, 8), a=scales(0.1, 4))
def kolmogorov(X, t, a):
    return P(sup(abs(running_total(draw(X, t) - E(X))), over="steps") >= a) <= t * E((X - E(X)) ** 2) / a**2


# Sequences.


@tight(a=sequences(0.001, 1, max_length=4000))
def adagrad_sum(a):
    return total(a / sqrt(running_total(a))) <= 2 * sqrt(total(a))


@tight(a=sequences(0.001, 1, min_length=8))
def weighted_cauchy_schwarz(a):
    k = count_up(1, len(a))
    return mean(a / k) ** 2 <= mean(a**2) * mean(1 / k**2)
