"""Appendix D: Algorithm 1, as printed and as repaired."""
