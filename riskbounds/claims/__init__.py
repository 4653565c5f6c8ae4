"""Declaring a claim, finding it, and evaluating it on one instance."""
