"""A program that cvxpy compiles once, and Clarabel then solves for many values of its parameters."""

import warnings
from collections.abc import Mapping
from typing import Any

import clarabel
import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import SolverFailure


class _Matrix:
    """A sparse matrix whose entries are linear in the parameters. `tensor` lists them column by column."""

    def __init__(self, tensor: Any, rows: int, columns: int, upper: bool = False) -> None:
        from scipy import sparse

        # The tensor has a row for every entry, zero or not, so it must never be listed by rows.
        listed = tensor.tocoo()
        kept = listed.row < rows * columns
        if upper:
            kept &= listed.row % rows <= listed.row // rows
        places, entry = np.unique(listed.row[kept], return_inverse=True)
        starts = np.searchsorted(places // rows, np.arange(columns + 1))
        self._entries = sparse.csr_array(
            (listed.data[kept], (entry, listed.col[kept])), (len(places), tensor.shape[1])
        )
        self._matrix = sparse.csc_array((np.ones(len(places)), places % rows, starts), (rows, columns))

    def at(self, parameters: Array) -> Any:
        self._matrix.data = self._entries @ parameters
        return self._matrix


class ConicProgram:
    """`Problem.solve` would take several times as long to hand over the numbers as Clarabel takes to solve."""

    def __init__(self, problem: Any, variable: Any) -> None:
        import cvxpy as cp
        from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import dims_to_solver_cones

        for parameter in problem.parameters():
            parameter.value = np.zeros(parameter.shape)
        with warnings.catch_warnings(action="ignore"):
            data, *_ = problem.get_problem_data(
                cp.CLARABEL, enforce_dpp=True, canon_backend=cp.CPP_CANON_BACKEND
            )
        compiled, (rows, columns) = data[cp.settings.PARAM_PROB], data["A"].shape
        self._names = [
            one.name()
            for one in sorted(problem.parameters(), key=lambda one: compiled.param_id_to_col[one.id])
        ]
        self._square = _Matrix(compiled.P, columns, columns, upper=True)
        self._cost = compiled.q.tocsr()[:columns]
        self._rows, self._sides = _Matrix(-compiled.A, rows, columns), compiled.A.tocsc()[rows * columns :]
        self._cones = dims_to_solver_cones(data["dims"])
        first = compiled.var_id_to_col[variable.id]
        self._wanted = slice(first, first + variable.size)

    def packed(self, values: Mapping[str, Any]) -> bytes:
        """The values of the parameters, which are given by name."""
        return np.concatenate([*(np.ravel(values[name], "F") for name in self._names), [1.0]]).tobytes()

    def solve(self, packed: bytes) -> Array:
        """The value of the variable at a minimum."""
        numbers, settings = np.frombuffer(packed), clarabel.DefaultSettings()
        settings.verbose = False
        cost, sides = (self._cost @ numbers).tolist(), (self._sides @ numbers).tolist()
        found = clarabel.DefaultSolver(
            self._square.at(numbers), cost, self._rows.at(numbers), sides, self._cones, settings
        ).solve()
        if str(found.status) not in ("Solved", "AlmostSolved"):
            raise SolverFailure(f"Clarabel stopped with status {found.status}")
        return np.array(found.x[self._wanted])
