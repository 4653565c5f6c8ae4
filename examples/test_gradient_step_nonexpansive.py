from riskbounds import GD, claim, distance
from riskbounds.strategies import convex_functions, points, reals


@claim(
    "gradient-step-nonexpansive", expect="refuted", f=convex_functions(), x=points, y=points, step=reals(0, 4)
)
def test_any_step_is_nonexpansive(f, x, y, step):
    """A gradient step on a convex, smooth function brings no two points further apart. True up to 2 / L1."""
    after_x, after_y = (GD(step / f.L1, start).run(f, 1) for start in (x, y))
    return distance(after_x.named("x+"), after_y.named("y+")) <= distance(x, y)
