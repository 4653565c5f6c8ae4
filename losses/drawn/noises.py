"""The noise of a stochastic gradient."""

import math
from dataclasses import dataclass

from riskbounds.losses.formulas import number, vector
from riskbounds.losses.validation import finite_array
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput


@dataclass(eq=False)
class GradientNoise:
    """What a stochastic gradient adds to the true one, g. `noisy_gradients` draws these.

    It is a sum of independent terms (c - p) v, where c is a coin with the chance p. `chances` has each p, and `kinds`
    says how v comes from the term's row of `vectors`.

    For "fixed", v is the row. For "gated", it is the row times `gate[0] + gate[1] * g[0]`, cut to [0, 1]. For "across",
    it is the row times the length of g. For "along", it is g times the first number of the row.

    The declared variances are `slack` times the true ones.

        GradientNoise([0.5], [[2]], ("fixed",))  # 1 or -1
    """

    chances: Array
    vectors: Array
    kinds: tuple[str, ...]
    gate: tuple[float, float] = (1.0, 0.0)
    slack: float = 1.0

    def __post_init__(self) -> None:
        self.chances = finite_array(self.chances, "chances", (len(self.kinds),))
        self.vectors = finite_array(self.vectors, "vectors", (len(self.kinds), None))
        finite_array([*self.gate, self.slack], "gate and slack", (3,))
        if not (0 < self.chances.min() <= self.chances.max() < 1 and self.slack >= 1):
            raise InvalidInput("the chances must be between 0 and 1, and the slack at least 1")
        if unknown := set(self.kinds) - {"fixed", "gated", "across", "along"}:
            raise InvalidInput(f"unknown kind of noise {unknown.pop()!r}")

    def _variance(self, kinds: tuple[str, ...]) -> float:
        terms = zip(self.chances.tolist(), self.kinds, self.vectors.tolist(), strict=True)
        return self.slack * sum(
            p * (1 - p) * math.sumprod(row, row) for p, kind, row in terms if kind in kinds
        )

    @property
    def sigma(self) -> float:
        return math.sqrt(self._variance(("fixed", "gated")))

    @property
    def rho(self) -> float:
        return 1 + self._variance(("across", "along"))

    def _term(self, kind: str, row: Array) -> str:
        gate = f"clip({number(self.gate[0])} + {number(self.gate[1])} grad[0], 0, 1) "
        return (
            f"{number(row[0])} grad"
            if kind == "along"
            else {"gated": gate, "across": "|grad| "}.get(kind, "") + vector(row)
        )

    def __str__(self) -> str:
        terms = zip(self.chances, self.kinds, self.vectors, strict=True)
        noise = "".join(
            f" + (coin({number(p)}) - {number(p)}) * {self._term(kind, row)}" for p, kind, row in terms
        )
        return f"grad{noise}, with sigma = {number(self.sigma)} and rho = {number(self.rho)}"
