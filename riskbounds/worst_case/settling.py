"""What the programs settle of a claim: a counterexample, or a proof and the sharpest instance."""

import contextlib
import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from flint import ctx

from riskbounds.claims.declaration import Claim
from riskbounds.results.provenance import origin_of, why_outside
from riskbounds.search.cases import Case
from riskbounds.search.evaluator import CONFIRM, Evaluator, Found
from riskbounds.support import watchdog
from riskbounds.support.errors import InvalidInput
from riskbounds.support.options import EFFORTS, Options
from riskbounds.trials.interruptions import NoProgram
from riskbounds.worst_case import certificates, rounding, wording
from riskbounds.worst_case.certificates import Proved, Rejected
from riskbounds.worst_case.counterexamples import Realizer
from riskbounds.worst_case.numbers import BITS
from riskbounds.worst_case.surveying import Survey, Tried
from riskbounds.worst_case.tracing import require_traceable

_SHARE_OF_BUDGET = 1 / 3
_MOST_REALIZED, _MOST_CANDIDATES = 4, 6
_SHOWN_WEIGHTS = 16


@dataclass
class Settled:
    witness: Found | None = None
    sharpest: Found | None = None
    proved: list[Proved] = field(default_factory=list)
    is_final: bool = False
    """Whether the claim has no other scalars, so that a climb could add nothing."""
    ratios: list[dict[str, Any]] = field(default_factory=list)
    are_exact: bool = True
    """Otherwise the ratios are upper limits, as no inequalities are known that describe the class exactly."""
    obstacle: str | None = None
    """Why there is no proof, or none for some of the scalars that were tried."""

    notes: list[str] = field(default_factory=list)
    """For a claim that holds."""

    @property
    def diagnostics(self) -> dict[str, Any]:
        return {"ratios": self.ratios, "exact": self.are_exact, "obstacle": self.obstacle}

    def proof(self, claim: Claim, scale: float) -> dict[str, Any] | None:
        """For results.json. It shows the weights of one program: the largest that is still short."""
        if not self.proved:
            return None
        parts = [
            (one, *pair) for one in self.proved for pair in zip(one.programs.each, one.proofs, strict=True)
        ]
        short = [part for part in parts if len(part[2].weights) <= _SHOWN_WEIGHTS]
        shown, program, proof = max(short, key=lambda part: len(part[2].weights)) if short else parts[0]
        used, rules = wording.inequalities(program, proof.weights)
        return {
            "covers": certificates.covers(self.proved),
            "certificate": certificates.document(claim, scale, self.proved),
            "shown_at": wording.where(shown.programs),
            "inequalities": used,
            "rules": rules,
        }


class _Settling:
    def __init__(self, claim: Claim, options: Options) -> None:
        self._claim, self._evaluator, self.found = claim, Evaluator(claim, options), Settled()
        self._survey = Survey(
            claim,
            options.scale_bound,
            self._evaluator.rng.getrandbits(63),
            _SHARE_OF_BUDGET * EFFORTS[options.effort].evaluations,
        )
        self._realized = 0

    def _case(self, tried: Tried, arguments: dict[str, Any] | None) -> Case | None:
        """None unless the claim's strategies stand for these arguments."""
        if arguments is None:
            return None
        values = tried.drawn.scalars.values
        case = Case(arguments, {key: made for key, made in tried.drawn.choices.items() if key[0] in values})
        return None if why_outside(self._claim, arguments, origin_of(self._claim, case)) else case

    def _realize(self, tried: Tried, indices: Iterable[int]) -> Found | None:
        self._realized += 1
        for index in itertools.islice(indices, 2 * self.found.are_exact):
            # A solver that has gone astray gives a table that is no function's, and then there is no counterexample.
            with contextlib.suppress(InvalidInput, NoProgram, np.linalg.LinAlgError):
                for arguments in itertools.islice(
                    Realizer(tried.worst, index).violations(), _MOST_CANDIDATES
                ):
                    if (case := self._case(tried, arguments)) and (
                        found := self._evaluator.confirm(case)
                    ).outcome.ratio > 1:
                        return found
        return None

    def _sharpest(self, tried: Tried) -> Found | None:
        with contextlib.suppress(InvalidInput, NoProgram, np.linalg.LinAlgError):
            if case := self._case(
                tried, Realizer(tried.worst, tried.worst.ratios.index(tried.worst.ratio)).sharpest()
            ):
                found = self._evaluator.evaluate(case, CONFIRM.but(precise=True, always_narrow=True))
                return found if found.outcome.inequalities else None
        return None

    def _prove(self, tried: Tried) -> bool:
        worst, place = tried.worst, wording.at(tried.worst.programs)
        watchdog.next_step()
        try:
            if worst.programs.is_strict:
                raise Rejected("its inequality is strict, which a sum of others cannot show")
            if worst.ratio > 1 + certificates.MOST_EXCESS:
                raise Rejected(f"the inequalities of its class leave room above the bound{place}")
            proofs = []
            for numeric, solution in worst.solved:
                if (proof := rounding.prove(numeric, solution)) is None:
                    raise Rejected(f"the solver's weights could not be made exact{place}")
                proofs.append(proof)
            self.found.proved.append(
                certificates.checked(self._claim, worst.scalars, worst.programs.scale, proofs)
            )
        except Rejected as rejection:
            self.found.obstacle = self.found.obstacle or str(rejection)
            return False
        return True

    def _survey_scalars(self) -> list[Tried]:
        found, tried = self.found, dict[str, Tried]()
        for one in self._survey:
            worst, where = one.worst, wording.where(one.worst.programs)
            if where in tried and not (one.is_listed and not tried[where].is_listed):
                continue
            tried[where] = one
            found.are_exact = not any(
                problem.kind.bounded for problem in worst.programs.traced.arguments.problems.values()
            )
            if worst.seems_violated and self._realized < _MOST_REALIZED:
                violated = [
                    index for index in np.argsort(worst.ratios)[::-1].tolist() if worst.ratios[index] > 1
                ]
                if witness := self._realize(one, violated):
                    found.witness = witness
                    found.is_final = not one.drawn.choices and set(one.drawn.lengths.values()) <= {1}
                    break
        found.ratios = [
            {
                "at": where,
                "ratio": None if math.isnan(one.worst.ratio) else min(float(f"{one.worst.ratio:.8g}"), 1e300),
            }
            for where, one in tried.items()
            if one.is_listed or one.worst.seems_violated
        ]
        return list(tried.values())

    def run(self) -> None:
        found, tried = self.found, self._survey_scalars()
        unproved = [one for one in tried if one.is_listed and not found.witness and not self._prove(one)]
        for one in unproved[:1]:
            # Its ratio is no guide where the right side can be negative.
            if not one.worst.seems_violated and not one.worst.programs.is_strict:
                excessive = (
                    i
                    for i, (numeric, _) in enumerate(one.worst.solved)
                    if numeric.largest_excess().value > 1e-7
                )
                found.witness = self._realize(one, excessive)
        finite = [one for one in tried if math.isfinite(one.worst.ratio)]
        if finite and found.are_exact:
            highest = max(one.worst.ratio for one in finite)
            found.sharpest = self._sharpest(
                next(one for one in finite if one.worst.ratio >= highest * (1 - 1e-7))
            )
        if not found.witness:
            says_something = found.sharpest is not None and found.sharpest.outcome.informative
            found.is_final = self._survey.is_exhaustive and not unproved and says_something
        if violated := next((one for one in tried if one.worst.ratio > 1 + certificates.MOST_EXCESS), None):
            cause = (
                "no instance of the claim could be made from it"
                if found.are_exact
                else "it may not be reached"
            )
            size = (
                f"{violated.worst.ratio:.4g} times the bound"
                if violated.worst.ratio < math.inf
                else "unbounded"
            )
            found.notes = [
                f"its program's worst case{wording.at(violated.worst.programs)} is {size}, but {cause}"
            ]


def settle(claim: Claim, options: Options) -> Settled:
    settling = _Settling(claim, options)
    try:
        require_traceable(claim)
        with ctx.workprec(BITS):
            settling.run()
    except NoProgram as obstacle:
        settling.found.obstacle = str(obstacle)
    return settling.found
