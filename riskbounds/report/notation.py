"""The meaning of each symbol in a claim's formulas."""

import re
from collections.abc import Mapping

from riskbounds.report.counterexamples import taken_apart
from riskbounds.results.records import Result

ASSUMPTIONS = {
    "smoothness": "The loss, its gradient and its Hessian are Lipschitz on W, with L0, L1 and L2",
    "non-degenerate minima": "The local minima of R lie inside W, with a curvature of at least λ > 0",
    "convexity": "The loss is convex in w, for every z",
    "strict saddle": "Wherever the gradient of R is at most alpha long, the least curvature is at least λ away from 0",
}

_BASIC = ("R(w)", "R_S(w)", "W")
"""These are defined also where only another definition uses them."""

# A pattern, the symbol as it is listed, and its meaning.
_COMMON = [
    (r"f\(", "f(w, z)", "the loss of the point w on one data point z"),
    (
        r"(f_|z_)?i\d",
        "i1, i2",
        "random indices, numbered in the order of all draws. Each is independent of the others",
    ),
    (r"(f_)?B\d", "B1, B2", "lists of random indices, such as minibatches"),
    (r"f_", "f_i(w)", "the term or data point with the index i"),
    (r"z_k", "z_k", "the data point that step k uses"),
    (
        r"R(?![\w^])",
        "R(w)",
        "the risk: the mean loss over the population, or just the loss if there are no data",
    ),
    (r"R_S", "R_S(w)", "the empirical risk: the mean loss over a training set S"),
    (r"\w*S'|w'", "S'", "S with one point replaced. A prime marks what is computed from it"),
    (r"W\b|P_W", "W", "the domain: the set of points that are allowed"),
    (r"P_W", "P_W(w)", "the point of W nearest to w"),
    (r"prox_", "prox_h(x, s)", "the point u with the least h(u) + |u - x|^2 / (2 s)"),
    (r"J_", "J_A(x, s)", "the resolvent: the point u with u + s A(u) = x"),
    (r"P_(?!W\b)", "P_C(x)", "the point of the set C nearest to x"),
    (
        r"argmin_",
        "argmin_h(g)",
        "the point u with the least h(u) + <g, u>. A set is 0 inside and infinite outside",
    ),
    (r"linesearch_", "linesearch_f(x, g)", "the lowest point of f on the line through x along g"),
    (r"w\*_(?![S\d])", "w*_F", "a minimum of F, a zero if F is an operator, or a fixed point if it is a map"),
    (r"B\(", "B(w, r)", "the points of W within r of w"),
    (r"w\*(?!_)", "w*", "a minimum of R"),
    (r"w\*_\d", "w*_k", "the local minima of R, numbered from 0"),
    (r"w\*_S'?(?![('])", "w*_S", "a minimum of R_S"),
    (r"w\*_S'?\(", "w*_S(w)", "the lowest point of R_S near w"),
    (r"w'?_t", "w_t", "the point that the algorithm has reached after its last step"),
    (r"w'?_\{?k", "w_k", "the point that the algorithm has reached after k steps"),
    (r"eta_k", "eta_k", "the size of step k"),
    (r"g_k", "g_k", "the gradient that step k uses"),
    (r"lr\b", "lr", "the algorithm's first step size"),
    (r"decay\b", "decay", "how fast its step sizes fall"),
    (r"d\b", "d", "the dimension of w"),
    (r"n\b", "n", "the number of points in a training set"),
    (r"D\b", "D", "an upper limit of the diameter of W"),
    (r"M\b", "M", "an upper limit of |f| on W"),
    (r"K\b", "K", "the number of local minima of R"),
    (r"L0", "L0", "an upper limit of the length of the loss's gradient"),
    (r"L1", "L1", "an upper limit of the loss's curvature: its gradient is L1-Lipschitz"),
    (r"L2", "L2", "how fast the curvature can change: the loss's Hessian is L2-Lipschitz"),
    (r"mu\b", "mu", "a lower limit of the loss's curvature, on all of W"),
    (r"lambda\b", "lambda", "a lower limit of the curvature of R at its local minima"),
    (r"pl\b", "pl", "the Polyak-Lojasiewicz constant: |grad R|^2 is at least 2 pl times the gap"),
    (r"H[01]", "H0, H1", "the size of the Hessian is at most H0 + H1 |grad R|"),
    (r"alpha\b", "alpha", "the length of gradient below which R has no flat point"),
    (r"E_A", "E_A", "the mean over the algorithm's random draws alone"),
    (r"E_S\b", "E_S", "the mean over training sets alone"),
    (r"E_z", "E_z", "the mean over z alone"),
    (r"Hess ", "Hess", "the Hessian: the matrix of second derivatives"),
    (r"dist\(", "dist", "the distance from a point to a set"),
    (r"#minima", "#minima", "the number of local minima"),
    (r"f\(w[,)].* = .*\bw[12]\b", "w1, w2", "in the formula of a loss, the coordinates of w"),
    (r"\{\d+ x z", "{2 x z1}", "a training set with two copies of the data point z1"),
]
_OPERATORS = [
    (r"E\[", "E", "the mean over all that is random: samples, the algorithm's draws, or z"),
    (r"P\(", "P", "the probability of an event"),
    (r"sigma_m(in|ax)", "sigma_min", "the least eigenvalue of a matrix, and with max the greatest"),
    (
        r"(sum|max|min)_i\(",
        "max_i",
        "the largest entry of a vector. With min it is the least, and with sum their sum",
    ),
    (r"eig\(", "eig", "the eigenvalues of a matrix, from the least to the greatest"),
    (r"tr\(", "tr", "the trace: the sum of a matrix's diagonal"),
    (r"ones\b", "ones", "the vector whose entries are all 1"),
    (r"KL\(", "KL", "the Kullback-Leibler divergence between two distributions"),
    (r"kl\(", "kl", "the Kullback-Leibler divergence between two coins with these chances"),
    (
        r"MI\(",
        "MI",
        "the mutual information between the data and a hypothesis that is drawn with these chances",
    ),
    (r"Rad(_S)?\(", "Rad", "the empirical Rademacher complexity of a finite class"),
    (
        r"(soft|hard)max\(",
        "softmax",
        "chances in proportion to exp of each score. hardmax puts them all on the top scores",
    ),
    (r"mean_S", "mean_S", "the mean of a sample of n independent draws"),
    (
        r"\w+\[1:\]",
        "x[1:]",
        "a sequence without its first entry. With [:-1] it lacks its last, so each entry meets the next",
    ),
]


def symbols(result: Result, defined_by_source: Mapping[str, str]) -> dict[str, str]:
    """The source's own definitions come first, then the claim's arguments, then the notation that is built in."""
    instance = taken_apart(result.witness["text"]).instance if result.witness else {}
    lines = [line for line in (*result.statement, *result.hypotheses) if line in result.latex]
    formulas = "\n".join([*lines, *instance])

    def occurs(pattern: str, text: str = formulas) -> bool:
        return bool(re.search(rf"(?<![\w*'])(?:{pattern})", text))

    own = result.arguments | {
        name: words
        for name, words in defined_by_source.items()
        if name not in ASSUMPTIONS and occurs(rf"{re.escape(name)}(?![\w*'])", "\n".join(lines))
    }
    # Without a problem, a name such as M or d is the claim's own.
    known = _OPERATORS if result.covered and not result.constants else _COMMON + _OPERATORS
    taken = {*own, *(line.partition(" = ")[0] for line in result.statement)}
    used = [words for pattern, _, words in known if occurs(pattern)]
    prose = "\n".join([*used, *own.values(), *(ASSUMPTIONS.get(line, "") for line in result.hypotheses)])
    return {
        name: words
        for pattern, name, words in known
        if name not in taken and (occurs(pattern) or (name in _BASIC and occurs(pattern, prose)))
    } | own
