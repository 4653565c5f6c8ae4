"""Drawn vectors and matrices as a claim sees them."""

from riskbounds.losses import Entries
from riskbounds.model.means import law_of_z
from riskbounds.quantities.entrywise import UNBOUNDED
from riskbounds.quantities.laws import ATOMS, CERTAIN, STEPS, on_axis
from riskbounds.quantities.nodes import ALONG_STEPS, ALONG_Z
from riskbounds.quantities.operations import Op
from riskbounds.quantities.tensors import Matrix, Tensor, Vector


def drawn_tensor(entries: Entries, name: str) -> Tensor:
    listed = entries.values if entries.along else entries.values[None]
    center = on_axis(ATOMS if entries.along == "z" else STEPS, listed)
    laws, span, axes = CERTAIN, UNBOUNDED, ALONG_STEPS if entries.along else 0
    if entries.masses is not None:
        laws, span, axes = law_of_z(entries.masses), (float(listed.min()), float(listed.max())), ALONG_Z
    kind = Vector if listed.ndim == 2 else Matrix
    return kind.from_entries((center,) * 3, span, name, None, laws, op=Op.ENTRIES, axes=axes)
