"""The colours of plots and badges."""

BLUE, ORANGE, GREEN, RED, GREY = "#1f6fb2", "#d9730d", "#2e7d32", "#c62828", "#6b7280"
DARK_ORANGE = "#b45309"
"""For white text."""
