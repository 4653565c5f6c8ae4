"""An instance as formulas, for a reader who checks a counterexample by hand."""

import math

from riskbounds.losses.formulas import number
from riskbounds.losses.instance import Assumption, Instance


def describe(instance: Instance, with_mu: bool = False) -> list[str]:
    lines = [f"W = {instance.domain}", *instance.loss.describe().splitlines()]
    constants = {name: instance.constant(name) for name in ("L0", "L1", "L2", "M", "D")}
    if "lam" in instance.declared or (instance.domain.bounded and instance.meets(Assumption.NONDEGENERATE)):
        constants["lambda"] = instance.lam
    if with_mu or not instance.domain.bounded:
        constants["mu"] = instance.mu
    if instance.meets(Assumption.STRICT_SADDLE):
        constants["alpha"] = instance.declared["alpha"]
    constants |= {name: instance.declared[name] for name in ("pl", "H0", "H1") if name in instance.declared}
    marks = {name: " (declared)" if instance.provenance(name) == "declared" else "" for name in constants}
    shown = (
        f"{name} = {number(value)}{marks[name]}" for name, value in constants.items() if math.isfinite(value)
    )
    return [*lines, ", ".join(shown)]
