"""Compiling kernels, running them in high precision, and the linear algebra that they share."""
