from sklearn.datasets import load_diabetes

from riskbounds import GD, claim, count_up, distance
from riskbounds.losses import linear_model
from riskbounds.strategies import points, steps, training_sets

# The data of Efron, Hastie, Johnstone and Tibshirani, "Least Angle Regression", as scikit-learn ships it.
LOSS = linear_model(load_diabetes(as_frame=True).frame, "target", "square", l2=1, radius=2, standardize=True)


@claim("own-data", problem=LOSS, S=training_sets, w0=points, t=steps(high=32))
def test_linear_convergence(problem, S, w0, t):
    """On ridge regression, each step of GD shrinks the distance to the minimum by 1 - mu / L1."""
    w = GD(1 / problem.L1, w0).trajectory(S, t)[1:]
    return distance(w, S.minimum) <= (1 - problem.mu / problem.L1) ** count_up(1, t) * distance(w0, S.minimum)
