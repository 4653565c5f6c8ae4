"""Section 4 and Appendix C: non-convex losses."""
