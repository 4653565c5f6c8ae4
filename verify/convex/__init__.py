"""Section 3 and Appendix B: convex losses."""
