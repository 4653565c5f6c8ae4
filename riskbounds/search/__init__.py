"""Explore, polish, confirm: from a claim's strategies to its verdict."""
