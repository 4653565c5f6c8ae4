"""Finding and certifying the minima of risks."""
