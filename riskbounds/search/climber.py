"""One climb: change a few choices at a time, and keep what is no worse."""

from riskbounds.claims.outcomes import Status
from riskbounds.search import moves
from riskbounds.search.cases import Key, random_source
from riskbounds.search.evaluator import Evaluator, Found
from riskbounds.search.moves import Changes
from riskbounds.search.objectives import Objective, by_ratio

_CONTINUOUS = ("real", "size")
_HALVINGS = 4
_SAME = 1e-9


class Climber:
    """It learns which choices matter, and its `interest` in those is high."""

    def __init__(self, evaluator: Evaluator, start: Found, objective: Objective = by_ratio) -> None:
        self.evaluator, self.objective = evaluator, objective
        self.best, self.score = start, objective(start.outcome)
        self.interest: dict[Key, float] = {}
        self._momentum: Changes = {}

    def offer(self, found: Found) -> bool:
        """Keep it if it is better."""
        if better := (score := self.objective(found.outcome)) > self.score:
            self.best, self.score = found, score
        return better

    def _some(self, keys: list[Key], count: int) -> list[Key]:
        return self.evaluator.rng.choices(keys, [self.interest.get(key, 1.0) for key in keys], k=count)

    def _changes(self) -> Changes:
        case, rng = self.best.case, self.evaluator.rng
        if self._momentum:
            return {key: case.choices[key][0] + 1.5 * step for key, step in self._momentum.items()}
        sizes = case.sizes
        if rng.random() < 0.15 and (scales := case.scales):
            return moves.together(case, sizes, self._some(scales, 2), rng)
        chosen = self._some(list(case.choices), rng.choice((1, 1, 1, 2, 2, 3)))
        chosen += [rng.choice(sizes)] if sizes and rng.random() < 0.2 else []
        return {key: moves.moved(*case.choices[key], rng) for key in chosen}

    def _to_the_edge(self, changes: Changes) -> None:
        """The changes broke a hypothesis. If part of the way is better, go on to where it starts to fail."""
        start, inside, outside = self.best.case, 0.0, 1.0
        for _ in range(_HALVINGS):
            share = (inside + outside) / 2
            between = {key: share * new + (1 - share) * start.choices[key][0] for key, new in changes.items()}
            if (case := self.evaluator.space.vary(start, between)) is None:
                return
            if (found := self.evaluator.guide(case)).outcome.status is Status.EXCLUDED:
                outside = share
            elif self.offer(found):
                inside = share
            else:
                return

    def step(self) -> None:
        evaluator, before, choices = self.evaluator, self.best, self.best.case.choices
        proposed, had_momentum, self._momentum = self._changes(), bool(self._momentum), {}
        changes = {key: new for key, new in proposed.items() if choices[key][1].clip(new) != choices[key][0]}
        case = (
            evaluator.space.vary(before.case, changes, random_source(evaluator.rng, 0.6)) if changes else None
        )
        if case is None:
            evaluator.spent += 0.05
            return
        after = evaluator.guide(case)
        score = self.objective(after.outcome)
        level = score[0] == self.score[0] and abs(score[1] - self.score[1]) <= _SAME * self.score[1]
        sizes = [key for key in changes if choices[key][1].kind == "size"]
        for key in changes.keys() - sizes:
            factor = 0.5 if level else (2.0 if score > self.score else 0.9 ** (1 / len(changes)))
            self.interest[key] = min(max(self.interest.get(key, 1.0) * factor, 0.1), 3.0)
        if level:
            # A ratio that is flat in n or t often has a way up at another size, so sizes drift freely.
            if sizes or case.complexity <= before.case.complexity or evaluator.rng.random() < 0.3:
                self.best, self.score = after, score
        elif score > self.score:
            self.best, self.score = after, score
            self._momentum = {
                key: case.choices[key][0] - choices[key][0]
                for key in changes
                if key in case.choices and case.choices[key][1].kind in _CONTINUOUS
            }
        elif had_momentum and after.outcome.status is Status.EXCLUDED and before.outcome.inequalities:
            self._to_the_edge(changes)

    def simplify(self, limit: float) -> None:
        """Try each choice at its simplest. Extreme instances tend to be plain, and plain ones climb faster."""
        self._momentum = {}
        for key in list(self.best.case.choices):
            if key not in self.best.case.choices or self.evaluator.spent > limit:
                continue
            position, span = self.best.case.choices[key]
            position = span.canonical(position)
            if position in (span.simplest, span.usual) or span.kind == "size":
                continue
            second = span.kind == "option" and span.canonical(1) not in (0, position)
            for simpler in (span.simplest if span.usual is None else span.usual, 1)[: 1 + second]:
                if case := self.evaluator.space.vary(self.best.case, {key: simpler}):
                    after = self.evaluator.guide(case)
                    if (score := self.objective(after.outcome)) >= (self.score[0], 0.98 * self.score[1]):
                        self.best, self.score = after, score
                        break

    def try_ends(self, limit: float) -> None:
        """Try each number at both ends of its range, or else halfway there."""
        choices = self.best.case.choices
        for key in sorted(choices, key=lambda key: choices[key][0] == choices[key][1].simplest):
            if key not in self.best.case.choices or choices[key][1].kind not in _CONTINUOUS:
                continue
            position, span = self.best.case.choices[key]
            for target in (span.high, (position + span.high) / 2, span.low, (position + span.low) / 2):
                if self.evaluator.spent > limit:
                    return
                case = target != position and self.evaluator.space.vary(self.best.case, {key: target})
                if case and self.offer(self.evaluator.guide(case)):
                    break

    def climb(self, budget: float, simplify: bool = False) -> None:
        limit = self.evaluator.spent + budget
        if simplify:
            self.simplify(limit + budget)
        while self.evaluator.spent < limit:
            self.step()
