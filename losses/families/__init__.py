"""The built-in losses: weighted sums of ridge functions, with their derivatives and constants."""
