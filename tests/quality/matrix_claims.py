"""Known statements about matrices and finite classes. Each is true, and false with its `slip`."""

from riskbounds import (
    E,
    P,
    claim,
    det,
    diagonal,
    dot,
    draw,
    eigenvalues,
    exp,
    for_all_posteriors,
    given,
    identity,
    inverse,
    kl,
    log,
    maximum,
    mutual_information,
    norm,
    ones,
    outer,
    rademacher_complexity,
    random_index,
    random_sign,
    sample_mean,
    sigma_max,
    sign,
    softmax,
    solve,
    sqrt,
    sup,
    sup_over_posteriors,
    total,
    trace,
)
from riskbounds.strategies import (
    convex_problems,
    distributions_of,
    matrices,
    points,
    probability_vectors,
    reals,
    sample_sizes,
    scales,
    sequences_of,
    smooth_functions,
    steps,
    symmetric_matrices,
    vectors,
)

STATEMENTS = {}


def with_slip(**draws):
    def keep(statement):
        STATEMENTS[statement.__name__] = statement, draws

    return keep


def declared(name, slip):
    statement, draws = STATEMENTS[name]
    return claim(name + "-slip" * slip, **draws)(lambda **drawn: statement(**drawn, slip=slip))


SYMMETRIC = {"A": symmetric_matrices(), "B": symmetric_matrices()}
DEFINITE = {"A": symmetric_matrices(2**-20, 1), "B": symmetric_matrices(2**-20, 1)}
CHANCES = {"p": probability_vectors(), "q": probability_vectors()}
TABLE = distributions_of(vectors(0, 1, max_d=4))


@with_slip(**SYMMETRIC)
def golden_thompson(A, B, slip):
    small, large = trace(exp(A + B)), trace(exp(A) @ exp(B))
    return large <= small if slip else small <= large


@with_slip(**SYMMETRIC)
def weyl(A, B, slip):
    return norm(eigenvalues(A + B) - eigenvalues(A), 2 if slip else float("inf")) <= norm(B)


@with_slip(**SYMMETRIC)
def hoffman_wielandt(A, B, slip):
    return norm(eigenvalues(A) - eigenvalues(B), 1 if slip else 2) <= norm(A - B, "frobenius")


@with_slip(**SYMMETRIC)
def logarithm_is_monotone(A, B, slip):
    given(0 < A, A <= B)
    return exp(3 * A) <= exp(3 * B) if slip else log(A) <= log(B)


@with_slip(**DEFINITE)
def inverse_is_convex(A, B, slip):
    power = -2 if slip else -1
    return ((A + B) / 2) ** power <= (A**power + B**power) / 2


@with_slip(**DEFINITE)
def minkowski_determinant(A, B, slip):
    power = 1 / (A.d + 1) if slip else 1 / A.d
    return det(A) ** power + det(B) ** power <= det(A + B) ** power


@with_slip(A=symmetric_matrices(2**-30, 1), u=vectors())
def sherman_morrison(A, u, slip):
    v = solve(A, u)
    return inverse(A + outer(u)) == inverse(A) - outer(v) / (1 + (u @ u if slip else u @ v))


@with_slip(X=matrices(rows=3), lam=scales(2**-20, 4))
def leverage(X, lam, slip):
    hat = X @ inverse(X.T @ X + lam * identity(X.d)) @ X.T
    return diagonal(hat) <= norm(X) ** 2 / (norm(X) ** 2 + (2 if slip else 1) * lam)


@with_slip(g=sequences_of(vectors(max_norm=1), max_length=12), eps=scales(2**-10, 4))
def online_newton_step(g, eps, slip):
    A, widths = eps * identity(g.d), 0
    for gradient in g:
        A = A + outer(gradient)
        widths += norm(gradient, inverse(A)) ** 2
    return widths <= (1 if slip else g.d) * log(len(g) / eps + 1)


@with_slip(g=sequences_of(vectors(), max_length=12), u=vectors(), eta=scales(1 / 16, 4))
def online_gradient_descent(g, u, eta, slip):
    x, regret = 0 * u, 0
    for gradient in g:
        regret += dot(gradient, x - u)
        x = x - eta * gradient
    return regret <= norm(u) ** 2 / (2 * eta) + eta / (3 if slip else 2) * total(norm(g) ** 2)


@with_slip(g=sequences_of(vectors(), max_length=12), eps=scales(2**-20, 1))
def adagrad(g, eps, slip):
    squares, spent = 0, 0
    for gradient in g:
        squares = squares + gradient**2
        spent += gradient @ (gradient / (sqrt(squares) + eps))
    return spent <= (1.5 if slip else 2) * sqrt(squares).sum()


@with_slip(g=sequences_of(vectors(), max_length=12), u=probability_vectors(), eta=scales(1 / 16, 4))
def entropic_mirror_descent(g, u, eta, slip):
    x, regret = ones(g.d) / g.d, 0
    bound = kl(u, x) / eta + eta / (4 if slip else 2) * total(norm(g, float("inf")) ** 2)
    for gradient in g:
        regret += dot(gradient, x - u)
        x = softmax(log(x) - eta * gradient)
    return regret <= bound


@with_slip(f=smooth_functions(), x=points, s=scales(1 / 64, 1))
def sign_step(f, x, s, slip):
    g = f.gradient(x)
    eta = s * norm(g) / f.L1
    return f.gap(x - eta * sign(g)) + eta * norm(g, 1) <= f.gap(x) + f.L1 * eta**2 * (1 if slip else f.d) / 2


@with_slip(p=convex_problems(), w=points, v=vectors())
def hessian_is_bounded(p, w, v, slip):
    return norm(v, p.hessian(w)) ** 2 <= p.L1 * norm(v, float("inf") if slip else 2) ** 2


@with_slip(A=sequences_of(symmetric_matrices(), max_length=6))
def matrix_khintchine(A, slip):
    series = total([random_sign() * one for one in A])
    return E(sigma_max(series)) <= sqrt((1 / 2 if slip else 2) * norm(total(A @ A)) * log(A.d))


@with_slip(X=distributions_of(symmetric_matrices(0, 1)), n=steps(high=3))
def matrix_jensen(X, n, slip):
    Y = total([draw(X) for _ in range(n)])
    return E(Y) ** (3 if slip else 2) <= E(Y ** (3 if slip else 2))


@with_slip(**CHANCES)
def pinsker(p, q, slip):
    return norm(p - q, 1) ** 2 <= (1.9 if slip else 2) * kl(p, q)


@with_slip(p=reals(0, 1), q=reals(0.001, 1))
def refined_pinsker(p, q, slip):
    return (p - q) ** 2 / (2 * (q if slip else maximum(p, q))) <= kl(p, q)


@with_slip(prior=probability_vectors(), h=vectors(0, 4))
def donsker_varadhan(prior, h, slip):
    return log(prior @ exp(h)) == sup_over_posteriors(
        lambda Q: Q @ h - (1.2 if slip else 1) * kl(Q, prior), prior
    )


@with_slip(a=sequences_of(vectors(), max_length=8))
def massart(a, slip):
    radius = sqrt(total(a * a)).max()
    return rademacher_complexity(a) <= radius * sqrt((1 if slip else 2) * log(a.d)) / len(a)


@with_slip(loss=TABLE, prior=probability_vectors(), n=sample_sizes(8, 64), delta=scales(2**-10, 1 / 2))
def mcallester(loss, prior, n, delta, slip):
    gap, level = E(loss) - sample_mean(loss, n), log(2 * sqrt(n) / delta)
    holds = for_all_posteriors(
        lambda Q: Q @ gap <= sqrt((kl(Q, prior) + level) / ((8 if slip else 2) * n)), prior
    )
    return P(holds) >= 1 - delta


@with_slip(loss=TABLE, prior=probability_vectors(), n=sample_sizes(high=64), delta=scales(2**-10, 1 / 2))
def occam(loss, prior, n, delta, slip):
    width = sqrt(log(1 / (delta * (ones(prior.d) if slip else prior))) / (2 * n))
    return P(sup(E(loss) - sample_mean(loss, n) - width) > 0) <= delta


@with_slip(channel=distributions_of(probability_vectors(min_d=2)))
def information_is_below_the_divergence_from_any_prior(channel, slip):
    return mutual_information(channel) <= E(kl(channel, ones(channel.d) / channel.d)) * (0.9 if slip else 1)


@with_slip(channel=sequences_of(probability_vectors(), min_length=2, max_length=6))
def fano(channel, slip):
    messages = len(channel)
    best_guess = sup(channel, over="steps").sum() / messages
    information = mutual_information(channel[random_index(messages)])
    return best_guess <= (information + (1 / 3 if slip else 1) * log(2)) / log(messages)


@with_slip(X=matrices(rows=2), y=vectors(d=2), lam=scales(2**-20, 4))
def ridge_regression(X, y, lam, slip):
    primal = solve(X.T @ X + lam * identity(X.d), X.T @ y)
    return primal == X.T @ solve(X @ X.T + (2 if slip else 1) * lam * identity(2), y)


@with_slip(p=convex_problems(max_d=3), w=points, t=steps(high=24))
def adagrad_norms_on_a_problem(p, w, t, slip):
    given(p.L0 > 0)
    squares, spent = 0, 0
    for _ in range(t):
        g = p.gradient(w)
        squares = squares + g * g
        step = g / (sqrt(squares) + 0.001 * p.L0)
        spent += dot(g, step)
        w = p.project(w - p.D / 8 * step)
    return spent <= (1.2 if slip else 2) * sqrt(squares).sum()


@with_slip(loss=TABLE, n=sample_sizes(high=32), delta=scales(2**-6, 1 / 2))
def empirical_rademacher_bound(loss, n, delta, slip):
    gap = sup(E(loss) - sample_mean(loss, n))
    room = (1 / 2 if slip else 3) * sqrt(log(2 / delta) / (2 * n))
    return P(gap > 2 * rademacher_complexity(loss, n) + room) <= delta
