"""Checking a fast learner against the plain step, before a run is trusted to it."""

import torch
from torch import Tensor

from riskbounds.experiments.cifar.batches import epoch_plan
from riskbounds.experiments.cifar.learner import Learner
from riskbounds.support.errors import Refusal

# Wide enough for bf16, in which Adam's first steps are signs of noisy gradients. A stale batch, a frozen
# rate or a warm-up that was not undone is further off.
_SCORES, _LENGTH, _DIRECTION = 0.15, 0.25, 0.8


def _weights(learner: Learner) -> Tensor:
    return torch.cat([parameter.detach().flatten() for parameter in learner.model.parameters()])


def _apart(one: Tensor, reference: Tensor) -> float:
    return float((one - reference).norm() / reference.norm())


def differences(fast: Learner) -> list[tuple[float, float, float]]:
    """Take full and short batches, across a rate drop. Both learners start each step from the same state.

    For each step: how far the scores are apart, the ratio of the moves' lengths, and one minus their cosine.
    """
    run, data = fast.run, fast.data
    plain, found = Learner(run, data), []
    short = len(data.labels) % run.batch or run.batch
    schedule = [(run.batch, 1.0), (run.batch, 1.0), (short, 1.0), (run.batch, 0.2), (short, 0.2)]
    for turn, (size, drop) in enumerate(schedule):
        with fast.turn():
            plan = epoch_plan(run.seed, turn, len(data.labels))[:size].to(data.device)
            plain.restore(fast.state())
            start, scores, moves = _weights(plain), [], []
            for learner in (fast, plain):
                learner.set_rate(run.rate(0) * drop)
                each = learner.step(plan)
                scores.append(each - each.mean(dim=0) * (size > 1))
                moves.append(_weights(learner) - start)
            cosine = float(torch.cosine_similarity(*moves, dim=0))
            found.append((_apart(*scores), float(moves[0].norm() / moves[1].norm()), 1 - cosine))
    return found


def require_agreement(fast: Learner) -> None:
    """`fast` takes steps, and is of no use afterwards."""
    for turn, (scores, length, direction) in enumerate(differences(fast), 1):
        if not (scores <= _SCORES and abs(length - 1) <= _LENGTH and direction <= _DIRECTION):
            raise Refusal(
                f"on {fast.description}, step {turn} of {fast.run.name} differs from the plain step: the scores by "
                f"{scores:.0%}, and the move is {length:.2f} times as long, at a cosine of {1 - direction:.2f}; "
                "train with --plain (in pytest, --riskbounds-cifar-plain)"
            )
