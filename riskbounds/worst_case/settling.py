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
from riskbounds.claims.inequalities import LARGEST_RATIO
from riskbounds.results.provenance import origin_of, why_outside
from riskbounds.search.cases import Case
from riskbounds.search.evaluator import CONFIRM, Evaluator, Found
from riskbounds.support import watchdog
from riskbounds.support.options import EFFORTS, Options
from riskbounds.trials.interruptions import NoProgram
from riskbounds.worst_case import certificates, rounding, wording
from riskbounds.worst_case.certificates import Proved, Rejected
from riskbounds.worst_case.counterexamples import Realizer
from riskbounds.worst_case.data_counterexamples import DataRealizer
from riskbounds.worst_case.numbers import BITS
from riskbounds.worst_case.surveying import Survey, Tried
from riskbounds.worst_case.tracing import require_traceable
from riskbounds.worst_case.worst_cases import WorstCase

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
    are_exact: bool = False
    """Whether an instance has reached the highest ratio. Otherwise the ratios are upper limits."""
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


def _realizer(worst: WorstCase, index: int) -> Realizer | DataRealizer:
    return (DataRealizer if worst.programs.is_bounded else Realizer)(worst, index)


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
        programs = tried.worst.programs
        # With data, a program often leaves room that no loss fills. That is found out quickly, and does not count.
        has_counted = not programs.is_bounded
        for index in itertools.islice(
            indices, 0 if programs.is_bounded and programs.ignores_a_hypothesis else 2
        ):
            # A solver that has gone astray gives a table that is no function's, and then there is no counterexample.
            with contextlib.suppress(ValueError, NoProgram):
                for arguments in itertools.islice(
                    _realizer(tried.worst, index).violations(), _MOST_CANDIDATES
                ):
                    has_counted = True
                    if (case := self._case(tried, arguments)) and (
                        found := self._evaluator.confirm(case)
                    ).outcome.ratio > 1:
                        return found
        self._realized += has_counted
        return None

    def _sharpest(self, tried: Tried) -> Found | None:
        with contextlib.suppress(ValueError, NoProgram):
            if case := self._case(
                tried, _realizer(tried.worst, tried.worst.ratios.index(tried.worst.ratio)).sharpest()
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
                if worst.programs.ignores_a_hypothesis:
                    raise Rejected(
                        "one of its hypotheses is not a plain inequality, and a program cannot use it"
                    )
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

    def _survey_scalars(self) -> dict[str, Tried]:
        """By their scalars in words. It ends at the first counterexample."""
        found, tried = self.found, dict[str, Tried]()
        for one in self._survey:
            worst, where = one.worst, wording.where(one.worst.programs)
            if where in tried and (tried[where].is_listed or not one.is_listed):
                continue
            tried[where] = one
            if worst.seems_violated and self._realized < _MOST_REALIZED:
                by_ratio = np.argsort(worst.ratios)[::-1].tolist()
                if witness := self._realize(one, (index for index in by_ratio if worst.ratios[index] > 1)):
                    found.witness = witness
                    found.is_final = not one.drawn.choices and set(one.drawn.lengths.values()) <= {1}
                    break
        return tried

    def _prove_listed(self, tried: list[Tried]) -> bool:
        """Says whether all were proved."""
        unproved = [one for one in tried if one.is_listed and not self._prove(one)]
        for one in unproved[:1]:
            # Its ratio is no guide where the right side can be negative.
            if not (one.worst.seems_violated or one.worst.programs.is_strict):
                self.found.witness = self._realize(one, one.worst.exceeded())
        return not unproved

    def _reach_highest(self, tried: list[Tried]) -> None:
        found, finite = self.found, [one for one in tried if math.isfinite(one.worst.ratio)]
        if finite:
            highest = max(one.worst.ratio for one in finite)
            found.sharpest = self._sharpest(
                next(one for one in finite if one.worst.ratio >= highest * (1 - 1e-7))
            )
            is_reached = found.sharpest is not None and found.sharpest.outcome.ratio > 0.999 * highest
            found.are_exact = is_reached and (
                bool(found.witness) or not any(one.worst.seems_violated for one in tried)
            )

    def run(self) -> None:
        found, by_scalars = self.found, self._survey_scalars()
        tried = list(by_scalars.values())
        is_proved = not found.witness and self._prove_listed(tried)
        self._reach_highest(tried)
        if not found.witness:
            says_something = found.sharpest is not None and found.sharpest.outcome.informative
            found.is_final = self._survey.is_exhaustive and is_proved and says_something
        found.ratios = [
            {
                "at": where,
                "ratio": None
                if math.isnan(ratio := one.worst.ratio)
                else min(float(f"{ratio:.8g}"), LARGEST_RATIO),
            }
            for where, one in by_scalars.items()
            if one.is_listed or one.worst.seems_violated
        ]
        above = (one.worst for one in tried if one.worst.ratio > 1 + certificates.MOST_EXCESS)
        found.notes = [
            _unexplained(worst)
            for worst in itertools.islice(above, 1)
            if not worst.programs.ignores_a_hypothesis
        ]


def _unexplained(worst: WorstCase) -> str:
    size = f"{worst.ratio:.4g} times the bound" if worst.ratio < math.inf else "any multiple of the bound"
    return f"the inequalities of its class allow {size}{wording.at(worst.programs)}, but no such instance was found"


def settle(claim: Claim, options: Options) -> Settled:
    settling = _Settling(claim, options)
    try:
        require_traceable(claim)
        with ctx.workprec(BITS):
            settling.run()
    except NoProgram as obstacle:
        settling.found.obstacle = str(obstacle)
    return settling.found
