from riskbounds import GD, claim, given
from riskbounds.strategies import convex_functions, points, reals, steps


@claim("gd-curve-convex", expect="refuted", f=convex_functions(), x0=points, step=reals(0, 2), t=steps(2, 16))
def test_curve_is_convex(f, x0, step, t):
    """With any step below 2 / L1, each step of GD gains no more than the one before.

    Barzilai, Shamir and Zamani showed that this is true only up to 1.75 / L1.
    """
    given(step > 0, step < 2)
    values = f.risk(GD(step / f.L1, x0).trajectory(f, t))
    gains = (values[:-1] - values[1:]).named("gain")
    return gains[1:] <= gains[:-1]
