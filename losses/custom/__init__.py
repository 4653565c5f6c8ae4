"""Losses that users bring: torch functions, and linear models of their tables."""
