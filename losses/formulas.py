"""An instance as formulas, for a reader who checks a counterexample by hand."""

from fractions import Fraction

from riskbounds.losses import links
from riskbounds.losses.arithmetic import Array
from riskbounds.losses.instance import Assumption, Instance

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


def _atom(instance: Instance, weights: Array) -> str:
    loss = instance.loss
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


def describe(instance: Instance) -> list[str]:
    loss = instance.loss
    lines = [f"W = {loss.domain}"]
    for atom, (weights, chance) in enumerate(
        zip(loss.weights[:_MAX_SHOWN], loss.probabilities, strict=False)
    ):
        lines.append(f"f(w, z{atom + 1}) = {_atom(instance, weights)}, with probability {number(chance)}")
    if loss.atoms > _MAX_SHOWN:
        lines.append(f"and {loss.atoms - _MAX_SHOWN} more atoms")
    if "profile" in loss.links:
        lines.append(f"profile'' is {vector(loss.levels)} at {vector(loss.knots)}, and linear in between")
    if "spline" in loss.links:
        lines.append("T(v) = v^2/2 - |v|^3/6 on [-2, 2], with period 4")
    constants = {name: instance.constant(name) for name in ("L0", "L1", "L2", "M", "D")}
    if instance.meets(Assumption.NONDEGENERATE):
        constants["lambda"] = instance.lam
    if instance.meets(Assumption.STRICT_SADDLE):
        constants["alpha"] = instance.declared["alpha"]
    return [*lines, ", ".join(f"{name} = {number(value)}" for name, value in constants.items())]
