"""Proofs as a JSON document, and checking one against its claim. Nothing here uses a solver."""

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from flint import ctx, fmpq

from riskbounds.claims.declaration import Claim
from riskbounds.claims.locations import source_name
from riskbounds.results import witnesses
from riskbounds.results.storage import decode, encode
from riskbounds.support.documents import blaming, require_format, typed
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.interruptions import Excluded, NoProgram
from riskbounds.worst_case import checker, wording
from riskbounds.worst_case.numbers import BITS, rational
from riskbounds.worst_case.programs import Program, Programs
from riskbounds.worst_case.stand_ins import Scalars, is_scalar
from riskbounds.worst_case.tables import Fact
from riskbounds.worst_case.tracing import require_traceable, require_usual_meaning, trace

FORMAT = 1
MOST_EXCESS = 1e-4
"""A proof of lhs <= (1 + this) rhs is the weakest that counts."""

Weights = dict[Fact, fmpq]


class Rejected(Exception):
    """The weights do not prove the claim."""


class Proof(NamedTuple):
    """Of one program. `weights` prove that lhs <= factor * rhs, and unless the factor is 1, `sign` that 0 <= rhs."""

    factor: fmpq
    weights: Weights
    sign: Weights


class Proved(NamedTuple):
    """The claim at one choice of scalars, as the checker has accepted it."""

    scalars: Scalars
    programs: Programs
    proofs: Sequence[Proof]

    @property
    def digest(self) -> str:
        """Of the inequalities and points. Weights may happen to prove a weaker claim too, but are not for that one."""
        sides = [side for program in self.programs.each for side in (program.lhs, program.rhs)]
        points = [row.x for table in self.programs.each[0].tables.values() for row in table.rows]
        terms = [
            sorted((key, f"{float(one):z.7f}") for key, one in part.terms.items())
            for part in (*sides, *points)
        ]
        return hashlib.sha256(repr(terms).encode()).hexdigest()[:16]

    @property
    def factor(self) -> float:
        """At least 1, and above 1 if any proof's is, however slightly."""
        raised = (
            max(float(proof.factor) ** (1 / program.power), math.nextafter(1, 2))
            for program, proof in zip(self.programs.each, self.proofs, strict=True)
            if proof.factor > 1
        )
        return max(raised, default=1.0)


def _accepts(program: Program, proof: Proof) -> bool:
    try:
        steps, sign = ([program.step(*pair) for pair in part.items()] for part in (proof.weights, proof.sign))
    except LookupError:
        return False
    return (
        0 <= proof.factor <= rational(1 + MOST_EXCESS)
        and checker.proves(program.rhs * proof.factor - program.lhs, steps)
        and (proof.factor == 1 or checker.proves(program.rhs, sign))
    )


def checked(claim: Claim, scalars: Scalars, scale: float, proofs: Sequence[Proof]) -> Proved:
    """The programs are made anew on other stand-ins than the solver's, so a claim that tells them apart fails."""
    try:
        require_traceable(claim)
        programs = Programs(traced := trace(claim, scalars, variant=1), scalars, scale)
        require_usual_meaning(claim, traced)
    except Excluded as unmet:
        raise Rejected(f"its scalars do not meet the hypothesis {unmet}") from unmet
    except NoProgram as obstacle:
        raise Rejected(f"the claim has no program, as {obstacle}") from obstacle
    if programs.is_strict:
        raise Rejected("the inequality is strict, and weights cannot show that")
    if len(proofs) != len(programs.each) or not all(map(_accepts, programs.each, proofs, strict=True)):
        raise Rejected(f"its weights do not prove the claim{wording.at(programs)}")
    return Proved(Scalars(scalars.values, programs.scope.constants), programs, proofs)


def covers(proved: Sequence[Proved]) -> str:
    return wording.covers([one.programs for one in proved], max(one.factor for one in proved))


@dataclass
class _StoredProof:
    factor: str
    weights: dict[str, str]
    sign: dict[str, str]


@dataclass
class _StoredCase:
    values: dict[str, Any]
    constants: dict[str, dict[str, float]]
    programs: list[_StoredProof]
    digest: str


@dataclass
class _Stored:
    claim: str
    source: str | None
    scale_bound: float
    proofs: list[_StoredCase]


def _stored(proof: Proof) -> _StoredProof:
    weights, sign = (
        {"{}: {} {} {}".format(*fact): str(weight) for fact, weight in part.items()} for part in proof[1:]
    )
    return _StoredProof(str(proof.factor), weights, sign)


def document(claim: Claim, scale: float, proved: Sequence[Proved]) -> dict[str, Any]:
    cases = [
        _StoredCase(
            {name: encode(value) for name, value in one.scalars.values.items()},
            one.scalars.constants,
            list(map(_stored, one.proofs)),
            one.digest,
        )
        for one in proved
    ]
    stored = _Stored(claim.id, source_name(claim.source), scale, cases)
    return {"format": FORMAT, **asdict(stored), "text": [f"Proved {covers(proved)}."]}


def _fraction(text: str) -> fmpq:
    if not re.fullmatch(r"-?[0-9]+(/0*[1-9][0-9]*)?", text):
        raise InvalidInput(f"{text[:40]!r} is not a fraction")
    return rational(Fraction(text))


def _weights(stored: dict[str, str]) -> Weights:
    def fact(text: str) -> Fact:
        if not (found := re.fullmatch(r"([^:]*): (.+) ([0-9]+) ([0-9]+)", text)):
            raise InvalidInput(f"{text[:80]!r} does not name an inequality")
        return Fact(found[1], found[2], int(found[3]), int(found[4]))

    return {fact(text): _fraction(weight) for text, weight in stored.items()}


def _read_case(case: _StoredCase) -> tuple[Scalars, list[Proof]]:
    values = {name: decode(value) for name, value in case.values.items()}
    if not all(map(is_scalar, values.values())):
        raise InvalidInput("its values must be numbers")
    for constants in case.constants.values():
        if not all(0 < one < math.inf for one in constants.values()) or constants.get(
            "mu", 0
        ) >= constants.get("L1", math.inf):
            raise InvalidInput("its constants must be positive, with mu below L1")
    proofs = [
        Proof(_fraction(one.factor), _weights(one.weights), _weights(one.sign)) for one in case.programs
    ]
    return Scalars(
        values,
        {name: {key: float(one) for key, one in given.items()} for name, given in case.constants.items()},
    ), proofs


@dataclass
class Certificate:
    claim: Claim
    scale: float
    cases: list[tuple[Scalars, list[Proof]]]
    digests: list[str]

    def check(self) -> str:
        """What it proves. Raises Rejected unless every part of it is right."""
        with ctx.workprec(BITS):
            proved = [checked(self.claim, scalars, self.scale, proofs) for scalars, proofs in self.cases]
        if [one.digest for one in proved] != self.digests:
            raise Rejected("it was made for another claim, or before this one was changed")
        return covers(proved)


def is_certificate(data: Any) -> bool:
    return isinstance(data, dict) and "proofs" in data


def read(path: Path, source: Path | Claim | None = None) -> Certificate:
    """As for a witness, no code is run until the file has been found sound."""
    with blaming(path, "a valid certificate", error=InvalidInput):
        require_format(data := witnesses.read_document(path), FORMAT)
        stored = typed(_Stored, data)
        if not (stored.proofs and 0 <= stored.scale_bound < math.inf):
            raise InvalidInput("it needs a proof, and a scale_bound that is not negative")
        cases = list(map(_read_case, stored.proofs))
    claim = (
        source
        if isinstance(source, Claim)
        else witnesses.named_claim(path, stored.claim, stored.source, source)
    )
    return Certificate(claim, float(stored.scale_bound), cases, [case.digest for case in stored.proofs])
