"""An instance as formulas, for a reader who checks a counterexample by hand."""

import math
from fractions import Fraction

from riskbounds.losses.custom.black_box import BlackBoxLoss
from riskbounds.losses.families import links
from riskbounds.losses.families.ridge_loss import RidgeLoss
from riskbounds.losses.instance import Assumption, Instance
from riskbounds.numerics.arrays import Array

_MAX_SHOWN = 12


def number(value: float) -> str:
    """A small fraction where the value is one, and otherwise six digits."""
    if abs(value) < 1e6:
        fraction = Fraction(value).limit_denominator(64)
        if abs(fraction - value) <= 1e-12 * abs(value):
            return str(fraction)
    return f"{value:.6g}"


def vector(values: Array) -> str:
    return number(values[0]) if len(values) == 1 else f"({', '.join(map(number, values))})"


def _sum(terms: list[tuple[float, str]]) -> str:
    shown = [(weight, text) for weight, text in terms if weight]
    parts = [
        f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 and text else number(abs(weight))} {text}"
        for weight, text in shown[:_MAX_SHOWN]
    ]
    joined = " ".join(" ".join(parts).split()).removeprefix("+ ") or "0"
    return joined + (f" + {len(shown) - _MAX_SHOWN} more terms" if len(shown) > _MAX_SHOWN else "")


def _atom(loss: RidgeLoss, weights: Array) -> str:
    names = ["w"] if loss.d == 1 else [f"w{i + 1}" for i in range(loss.d)]
    straight = weights * (loss.ridges.kinds == links.LINEAR)
    terms = []
    for kind, direction, offset, weight in zip(
        loss.ridges.kinds, loss.directions, loss.offsets, weights, strict=True
    ):
        if kind != links.LINEAR:
            argument = _sum([*zip(direction, names, strict=True), (offset, "")])
            terms.append((weight, links.FORMULAS[kind].format(argument).replace("(w)^", "w^")))
    return _sum([*terms, *zip(straight @ loss.directions, names, strict=True), (straight @ loss.offsets, "")])


def _ridge_lines(loss: RidgeLoss) -> list[str]:
    lines = []
    for atom, (weights, chance) in enumerate(
        zip(loss.weights[:_MAX_SHOWN], loss.probabilities, strict=False)
    ):
        lines.append(f"f(w, z{atom + 1}) = {_atom(loss, weights)}, with probability {number(chance)}")
    if loss.atoms > _MAX_SHOWN:
        lines.append(f"and {loss.atoms - _MAX_SHOWN} more atoms")
    if "profile" in loss.links:
        corners = ", ".join(
            f"({number(u)}, {number(level)})" for u, level in zip(loss.knots, loss.levels, strict=True)
        )
        lines.append(
            f"profile(0) = profile'(0) = 0; the graph of profile'' joins {corners}, and is level beyond"
        )
    if "spline" in loss.links:
        lines.append("T(v) = v^2/2 - |v|^3/6 on [-2, 2], with period 4")
    return lines


def describe(instance: Instance) -> list[str]:
    loss = instance.loss
    assert isinstance(loss, RidgeLoss | BlackBoxLoss)
    lines = [
        f"W = {loss.domain}",
        *(_ridge_lines(loss) if isinstance(loss, RidgeLoss) else [loss.describe()]),
    ]
    constants = {name: instance.constant(name) for name in ("L0", "L1", "L2", "M", "D")}
    if instance.domain.bounded and instance.meets(Assumption.NONDEGENERATE):
        constants["lambda"] = instance.lam
    if not instance.domain.bounded:
        constants["mu"] = instance.mu
    if instance.meets(Assumption.STRICT_SADDLE):
        constants["alpha"] = instance.declared["alpha"]
    marks = {name: " (declared)" if instance.provenance(name) == "declared" else "" for name in constants}
    shown = (
        f"{name} = {number(value)}{marks[name]}" for name, value in constants.items() if math.isfinite(value)
    )
    return [*lines, ", ".join(shown)]
