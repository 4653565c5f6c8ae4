"""Our kernels beside their peers, and a user's optimizer beside ours."""
