"""Unknown vectors that may be taken to be 0, because some move of several at once changes nothing.

Douglas-Rachford's start can move against a tilt of its two functions, for example. Such a move would stall the solver.
"""

from collections.abc import Iterator, Sequence

from flint import fmpq

from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Quantity
from riskbounds.worst_case.forms import UNIT, Combination, Form
from riskbounds.worst_case.numbers import ONE, echelon
from riskbounds.worst_case.symbolic import Symbolic, on_axes


def _matrix_rows(form: Form) -> Iterator[Combination]:
    rows: dict[int, Combination] = {}
    for key, coefficient in form.terms.items():
        for row, column in (key, key[::-1]) if len(key) == 2 else ():
            rows.setdefault(row, Combination()).add(coefficient, Combination({column: ONE}))
    return iter(rows.values())


def _idle(seen: list[Combination]) -> set[int]:
    """One unknown for each move that changes none of these vectors."""
    # A move must not involve an unknown with an irrational coefficient, whose cancelling could not be checked.
    inexact = {axis for one in seen for axis, share in one.terms.items() if type(share) is not fmpq}
    axes = sorted({axis for one in seen for axis in one.terms} - inexact - {UNIT})
    return set(axes) - {
        axes[first] for first in echelon([[one.terms.get(axis, 0) for axis in axes] for one in seen])
    }


def _multiplied(symbolic: Symbolic) -> Iterator[Combination]:
    """The vectors of which the claim's inner products and values are made."""
    geometry = symbolic.geometry
    for node in symbolic.evaluated:
        for part in node.args if node.op in (Op.NORM, Op.DOT) else ():
            yield from on_axes(symbolic.value(part)).flat
        if isinstance(node, Quantity) and node.op in (Op.DERIVATIVE, Op.QUERY):
            yield from (table.tilt for table in geometry.tables.values())
    for form in (*geometry.facts.values(), *geometry.equalities.values()):
        yield from _matrix_rows(form)


def drop_idle_vectors(symbolic: Symbolic, forms: Sequence[Form]) -> None:
    """In place, in the tables and in these forms, which are all that the programs have."""
    tables = list(symbolic.geometry.tables.values())
    in_rules = [part for table in tables for row in table.rows for part in (row.x - table.rows[0].x, row.g)]
    idle = _idle(in_rules + [row for form in forms for row in _matrix_rows(form)])
    if not all(form.is_rational for form in forms):
        # An irrational factor hides what cancels in a form, but not in the vectors that it is made of.
        idle = max(idle, _idle([*in_rules, *_multiplied(symbolic)]), key=len)

    def kept(vector: Combination) -> Combination:
        return Combination({axis: share for axis, share in vector.terms.items() if axis not in idle})

    for table in tables if idle else ():
        table.rows = [row._replace(x=kept(row.x), g=kept(row.g)) for row in table.rows]
    for form in forms if idle else ():
        form.terms = {
            key: share for key, share in form.terms.items() if len(key) == 1 or idle.isdisjoint(key)
        }
