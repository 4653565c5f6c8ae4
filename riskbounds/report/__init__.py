"""Saved results as a page, a summary, badges and figures."""
