"""Seeded instances, and a search over a domain that uses none of the derived constants."""

import numpy as np
import pytest

from riskbounds.strategies.choices import Chooser, builder


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def instances(rng):
    """Draws of a strategy with uniform choices, which are less tame than Hypothesis's first examples."""

    def source(_name, span):
        return span.simplest + span.step * int(rng.integers(*span.ticks, endpoint=True))

    return lambda strategy, count: [builder(strategy)(Chooser(source)) for _ in range(count)]


@pytest.fixture
def frequencies(rng):
    """Training sets of the given size. Uniform over the atoms, so that rare ones matter."""
    return lambda loss, n, rows: rng.multinomial(n, np.full(loss.atoms, 1 / loss.atoms), rows) / n


@pytest.fixture
def scatter(rng):
    """Points of a domain: many on its faces and corners, the rest at every depth."""

    def points(domain, count):
        far = domain.project(rng.normal(size=(count, domain.d)) * domain.extent * 4)
        return far * np.minimum(rng.uniform(0, 1.5, (count, 1)), 1)

    return points


@pytest.fixture
def climb(rng, scatter):
    """The greatest value of a batched function that a shrinking random search finds on a domain."""

    def greatest(function, domain, onto=None):
        onto = onto or domain.project
        points = onto(scatter(domain, 96))
        for step in np.geomspace(1 / 2, 1e-4, 10):
            best = points[np.argsort(function(points))[-6:]]
            moves = step * domain.extent * rng.normal(size=(48, domain.d))
            points = np.vstack([best, onto(np.tile(best, (8, 1)) + moves)])
        return function(points).max()

    return greatest


@pytest.fixture
def onto_boundary():
    return lambda domain: lambda points: points / domain.gauge(points)[:, None]
