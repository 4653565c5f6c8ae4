"""Sets, functions with corners and operators on R^d, and the points at which their sums vanish."""
