"""The loops around the peers' array code: NumPy, torch.compile, and JAX with jit, vmap and scan."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from riskbounds.bench.array_code import ArrayCode, adam_biases
from riskbounds.bench.problems import Setup
from riskbounds.bench.workload import Call
from riskbounds.numerics.arrays import Array

PEERS = ("JAX", "torch.compile", "NumPy")
Descent = Callable[[Array, Array], Array]


def torch_code(setup: Setup, device: str = "cpu") -> ArrayCode:
    import torch

    return ArrayCode(setup, torch, torch.sigmoid, device=device)


def _eager(peer: str, setup: Setup) -> tuple[ArrayCode, Callable[[Any], Any]]:
    """The code, and what makes a function of it fast."""
    if peer == "NumPy":
        return ArrayCode(setup, np, special.expit), lambda function: function
    import torch

    # Each workload is compiled for its own shapes, which would otherwise count as recompilations.
    torch.compiler.reset()
    return torch_code(setup), functools.partial(torch.compile, dynamic=False, fullgraph=True)


def _jax_code(setup: Setup) -> ArrayCode:
    import jax

    jax.config.update("jax_enable_x64", True)
    xp, code = jax.numpy, ArrayCode(setup, jax.numpy, jax.nn.sigmoid)

    def michelot(sizes: Any) -> Any:
        """XLA sorts slowly on a CPU."""

        def tighten(state: Any) -> Any:
            above = sizes > state[0]
            count = above.sum()
            return (xp.where(above, sizes, 0).sum() - setup.extent) / count, count, state[1]

        start = ((sizes.sum() - setup.extent) / setup.d, setup.d, setup.d + 1)
        return jax.lax.while_loop(lambda state: (state[1] < state[2]) & (state[0] > 0), tighten, start)[0]

    code.l1_threshold = michelot  # type: ignore[method-assign]
    return code


def first_order(peer: str, setup: Setup, method: str, rate: float, steps: int, visits: Array | None) -> Call:
    parts = 3 if method == "adam" else 1
    if peer == "JAX":
        import jax

        code = _jax_code(setup)

        def one(w: Any, frequencies: Any, atoms: Any) -> Any:
            mixture = code.mixture(frequencies)

            def step(state: Any, given: Any) -> Any:
                return code.step(method, rate, state, mixture if atoms is None else given[1], given[0]), None

            return jax.lax.scan(step, (w, 0 * w, 0 * w)[:parts], (adam_biases(steps), atoms))[0][0]

        run = jax.jit(jax.vmap(one, in_axes=(0, 0, 1)))
        arguments = jax.device_put((setup.starts, setup.frequencies, visits))
        return lambda: np.asarray(run(*arguments))

    code, accelerate = _eager(peer, setup)
    step = accelerate(lambda state, data, biases: code.step(method, rate, state, data, biases))
    w, frequencies, biases = map(code.array, (setup.starts, setup.frequencies, adam_biases(steps)))
    atoms, biases = None if visits is None else list(code.array(visits)), list(biases)

    def loop() -> Array:
        state, mixture = (w, 0 * w, 0 * w)[:parts], code.mixture(frequencies)
        for k in range(steps):
            state = step(state, mixture if atoms is None else atoms[k], biases[k])
        return np.asarray(state[0])

    return loop


def _descent(peer: str, setup: Setup, settings: Any) -> Descent:
    """Takes the steps of Algorithm 1 until every gradient is small."""
    if peer == "JAX":
        import jax

        code = _jax_code(setup)

        def one(w: Any, on_sphere: Any, mixture: Any) -> Any:
            return jax.lax.while_loop(
                lambda state: state[2],
                lambda state: code.seeking_step(settings, state[0], state[1], mixture),
                (w, on_sphere, True),
            )[0]

        run, mixture = jax.jit(jax.vmap(one)), code.array(setup.frequencies)
        return lambda w, on_sphere: np.array(run(w, on_sphere, mixture))

    code, accelerate = _eager(peer, setup)
    step, mixture = (
        accelerate(lambda *state: code.seeking_step(settings, *state)),
        code.array(setup.frequencies),
    )

    def loop(w: Any, on_sphere: Any) -> Array:
        w, on_sphere, steep = step(code.array(w), code.array(on_sphere), mixture)
        while steep.any():
            w, on_sphere, steep = step(w, on_sphere, mixture)
        return np.array(w.numpy() if peer != "NumPy" else w)

    return loop


def algorithm_1(peer: str, setup: Setup, settings: Any) -> Call:
    """A branch under vmap would decompose every Hessian at every step, so that is done between descents."""
    descend, code, A = _descent(peer, setup, settings), _eager("NumPy", setup)[0], setup.A

    def run() -> Array:
        w, rows = setup.starts, np.arange(setup.batch)
        on_sphere = np.abs(w).sum(axis=1) >= setup.extent * (1 - 1e-12)
        while len(rows):
            w, on_sphere = descend(w, on_sphere), np.zeros_like(on_sphere)
            hessians = -(A.T * setup.frequencies[rows, None]) @ A
            hessians.reshape(len(rows), -1)[:, :: setup.d + 1] += 3 * setup.d * w[rows] ** 2
            spectra, bases = np.linalg.eigh(hessians)
            rows, headings = (
                rows[spectra[:, 0] <= -settings.bent],
                bases[spectra[:, 0] <= -settings.bent, :, 0],
            )
            uphill = np.vecdot(headings, code.gradient(w[rows], setup.frequencies[rows])) > 0
            w[rows] -= np.where(uphill, settings.stride, -settings.stride)[:, None] * headings
        return w

    return run
