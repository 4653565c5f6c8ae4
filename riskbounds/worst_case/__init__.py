"""Exact worst cases of first-order methods, as semidefinite programs, and their proofs. See docs/proofs.md."""
